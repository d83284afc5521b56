"""Record the README's animated tour of the real app. `take_screenshots` runs it.

The tour is a series of screenshots with fixed durations. Each is taken after the page has shown the expected
result, so the speed of the machine does not affect the recording. Only the pointer and the captions are drawn
here.
"""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Locator, expect

import tokviz
from tests.browser.harness import App

#: The window is narrow, so that its text stays readable at the width of a README.
SIZE = (1100, 720)
SAMPLE = "byte-bpe"
#: The text arrives in these parts.
TYPED = ("Un", "beli", "eva", "ble", " tok", "eniz", "ers", "!", " 東", "京")
CAPTION_HEIGHT = 44
POINTER = ((0, 0), (0, 21), (5, 16), (9, 25), (13, 23), (9, 15), (16, 15))
MOVE_FRAMES, MOVE_FRAME_MS = 5, 40
MAX_BYTES = 1_500_000

Point = tuple[float, float]


@dataclass(frozen=True)
class Shot:
    picture: Image.Image
    pointer: Point
    milliseconds: int


class Camera:
    """The shots of one visit, and the actions that lead from one shot to the next."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.caption = ""
        self.pointer: Point = (SIZE[0] * 0.7, 130)
        self.shots: list[Shot] = []

    def shoot(self, milliseconds: int) -> None:
        picture = Image.open(io.BytesIO(still_screenshot(self.app)))
        self.shots.append(Shot(with_caption(picture, self.caption), self.pointer, milliseconds))

    def point_at(self, target: Locator) -> None:
        target.hover()
        box = target.bounding_box()
        # The pointer stays near the top of a tall target, so that it does not hide a token's id.
        self.pointer = (box["x"] + box["width"] * 0.8, box["y"] + min(box["height"] * 0.6, 18))

    def click(self, target: Locator) -> None:
        self.point_at(target)
        target.click()


def still_screenshot(app: App) -> bytes:
    """Return a screenshot once the server is idle and two screenshots in a row are equal."""
    previous = None
    for _ in range(30):
        if (current := app.settle().page.screenshot(animations="disabled")) == previous:
            return current
        previous = current
    raise RuntimeError("The page keeps changing.")


def type_a_sentence(camera: Camera) -> None:
    app, tok = camera.app, tokviz.load(SAMPLE)
    camera.caption = "Type a text, and see its tokens and ids"
    app.open().pick(SAMPLE)
    for count in range(1, len(TYPED) + 1):
        text = "".join(TYPED[:count])
        ids = tok.encode(text).ids
        app.editor.fill(text)
        expect(tokens(app).nth(len(ids) - 1)).to_have_attribute("data-token-id", str(ids[-1]))
        camera.shoot(900 if count == len(TYPED) else 220)
    # A viewer that does not play the recording shows its first frame.
    camera.shots.insert(0, camera.shots[-1])
    camera.caption = "Point at a token to find its text at every step"
    for token in (tokens(app).filter(has_text="believ").first, tokens(app).nth(len(ids) - 2)):
        camera.point_at(token)
        camera.shoot(1000)


def step_through_the_pipeline(camera: Camera) -> None:
    camera.caption = "Step through the pipeline"
    for step in ("Input", "ByteLevel", "BPE"):
        tab = camera.app.main.get_by_role("tab", name=step).first
        camera.click(tab)
        expect(tab).to_have_attribute("aria-selected", "true")
        camera.shoot(1000)


def play_the_merges(camera: Camera) -> None:
    main = camera.app.main
    camera.caption = "See why a word is split there, merge by merge"
    camera.click(main.get_by_role("tab", name="Explain"))
    symbols = main.locator(".symbol-row > .symbol")
    explanation = tokviz.load(SAMPLE).explain("Unbelievable")
    expect(symbols).to_have_count(len(explanation.symbols))
    forward = main.get_by_role("button", name="Forward", exact=True)
    camera.app.settle()  # the page scrolls to the panel
    camera.point_at(forward)
    camera.shoot(900)
    for merges in range(1, len(explanation.decisions) + 1):
        camera.click(forward)
        expect(symbols).to_have_count(len(explanation.symbols) - merges)
        camera.shoot(1000 if merges == len(explanation.decisions) else 380)


def compare(camera: Camera) -> None:
    camera.caption = "Compare two tokenizers"
    open_page(camera, "Compare")
    if camera.app.chosen("b") != "wordpiece":
        camera.app.pick("wordpiece", "b")
    expect(tokens(camera.app).filter(has_text="[CLS]").first).to_be_visible()
    camera.shoot(3000)


def diagnose(camera: Camera) -> None:
    main = camera.app.main
    camera.caption = "Paste the ids of another program, and learn why they differ"
    open_page(camera, "Mismatch")
    box = main.get_by_role("textbox", name="Ids from elsewhere")
    camera.click(box)
    box.fill(str(tokviz.load(SAMPLE).encode("".join(TYPED).lower()).ids))
    expect(main).to_contain_text("Cause: lowercase")
    camera.shoot(3500)


def chat(camera: Camera) -> None:
    camera.caption = "See what a chat model reads, and what it is trained on"
    open_page(camera, "Chat")
    answer = tokens(camera.app).filter(has_text="piece").first
    expect(answer).to_be_visible()
    camera.shoot(1600)
    camera.point_at(answer)
    camera.shoot(2200)


def tokens(app: App) -> Locator:
    return app.main.locator("[data-token-id]")


def open_page(camera: Camera, title: str) -> None:
    camera.point_at(camera.app.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first)
    camera.app.goto(title)


def with_caption(picture: Image.Image, caption: str) -> Image.Image:
    canvas = Image.new("RGB", (picture.width, picture.height + CAPTION_HEIGHT), "#1c2033")
    canvas.paste(picture)
    centre = (picture.width / 2, picture.height + CAPTION_HEIGHT / 2)
    ImageDraw.Draw(canvas).text(centre, caption, "white", ImageFont.load_default(24), anchor="mm")
    return canvas


def with_one_palette(pictures: list[Image.Image]) -> list[Image.Image]:
    """Return the pictures with the same 250 colours, so that a GIF stores only the pixels that change."""
    width, height = pictures[0].size
    strip = Image.new("RGB", (width, height * len(pictures)))
    for index, picture in enumerate(pictures):
        strip.paste(picture, (0, index * height))
    strip = strip.quantize(250, Image.Quantize.MEDIANCUT, kmeans=1)
    return [strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)]


def with_pointer(picture: Image.Image, tip: Point) -> Image.Image:
    frame = picture.copy()
    corners = [(round(tip[0]) + x, round(tip[1]) + y) for x, y in POINTER]
    ImageDraw.Draw(frame).polygon(corners, fill=(0, 0, 0), outline=(255, 255, 255))
    return frame


def frames(shots: list[Shot]) -> Iterator[tuple[Image.Image, int]]:
    """Yield each frame with its duration. Between two shots, the pointer moves over the earlier one."""
    pictures = with_one_palette([shot.picture for shot in shots])
    for picture, shot, following in zip(pictures, shots, [*shots[1:], shots[-1]], strict=True):
        yield with_pointer(picture, shot.pointer), shot.milliseconds
        (x, y), (next_x, next_y) = shot.pointer, following.pointer
        if math.dist(shot.pointer, following.pointer) > 5:
            for step in range(1, MOVE_FRAMES + 1):
                share = step / MOVE_FRAMES
                yield (
                    with_pointer(picture, (x + (next_x - x) * share, y + (next_y - y) * share)),
                    MOVE_FRAME_MS,
                )


def record(app: App, path: Path) -> None:
    """Take the tour in `app`, whose window has `SIZE`, and save it as a GIF."""
    camera = Camera(app)
    for scene in (type_a_sentence, step_through_the_pipeline, play_the_merges, compare, diagnose, chat):
        scene(camera)
    (first, *rest), durations = zip(*frames(camera.shots), strict=True)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    size = path.stat().st_size
    print(f"{path.name}: {sum(durations) / 1000:.1f} s, {size:,} bytes")
    if size > MAX_BYTES:
        raise SystemExit(f"{path.name} is larger than {MAX_BYTES:,} bytes. Shorten the tour.")
