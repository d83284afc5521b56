"""Random actions across the pages, checked against a simple model of what the visitor entered.

`TOKVIZ_SEED=7` tries another sequence.
"""

import os
import random

from playwright.sync_api import expect

from tests.support import ROOT
from tokviz.analysis.example_texts import EXAMPLES
from tokviz.ui.session.workspace import DEFAULT_TEXT

FILE = (ROOT / "sample_configs" / "unigram.json").read_bytes()
#: The editors of each page, by label, with the name of the text that each one shows.
EDITORS = {
    "Pipeline": {"Text": "shared"},
    "Compare": {"Text": "shared"},
    "Mismatch": {"Text": "shared", "Ids from elsewhere": "ids"},
    "Vocabulary": {},
    "Learn": {"Text": "lesson"},
}
SWITCHES = {"Special tokens": True, "Pre-split words": False}


class Visitor:
    """Acts on the app, and records what each action should change."""

    def __init__(self, app, chance):
        self.app, self.chance = app, chance
        self.history = ["Pipeline"]
        self.texts, self.switches = {"shared": DEFAULT_TEXT}, dict(SWITCHES)
        self.chosen, self.uploads, self.search = {"a": "wordpiece", "b": "byte-bpe"}, [], ""

    @property
    def page(self):
        return self.history[-1]

    @property
    def sides(self):
        return "ab" if self.page == "Compare" else "a"

    @property
    def has_switches(self):
        return self.page in ("Pipeline", "Compare", "Mismatch")

    def box(self, label):
        return self.app.main.get_by_role("textbox", name=label, exact=True)

    def type(self):
        number = self.chance.randrange(1000)
        for label, name in EDITORS[self.page].items():
            self.texts[name] = f"[{number}, 5]" if name == "ids" else f"text {number} é\n東京"
            self.box(label).fill(self.texts[name])
        if self.page == "Vocabulary":
            self.search = str(number)
            self.app.main.get_by_role("searchbox").fill(self.search)

    def switch_page(self):
        self.history.append(self.chance.choice([page for page in EDITORS if page != self.page]))
        self.app.goto(self.page)

    def go_back(self):
        if len(self.history) > 1:
            self.history.pop()
            self.app.page.go_back()

    def reload(self):
        self.app.reload()

    def pick(self):
        side = self.chance.choice(self.sides)
        self.chosen[side] = self.chance.choice(["wordpiece", "byte-bpe", *self.uploads])
        self.app.pick(self.chosen[side], side)

    def upload(self):
        side, name = self.chance.choice(self.sides), f"file {len(self.uploads)}.json"
        self.uploads.append(name)
        self.chosen[side] = name
        self.app.upload(FILE + b" " * len(self.uploads), side, name=name)

    def toggle(self):
        if self.has_switches:
            label = self.chance.choice(list(SWITCHES))
            self.switches[label] = not self.switches[label]
            self.app.toggle(label)

    def try_an_example_and_undo(self):
        if EDITORS[self.page]:
            self.type()
            title = self.chance.choice(list(EXAMPLES))
            self.app.main.get_by_role("combobox", name="Examples").select_option(title)
            self.app.main.get_by_role("button", name="Undo").click()

    def check(self):
        expect(self.app.page).to_have_title(f"{self.page} · tokviz")
        self.app.settle()
        for label, name in EDITORS[self.page].items():
            if name in self.texts:
                expect(self.box(label)).to_have_value(self.texts[name])
        for side in self.sides:
            expect(self.app.picker(side).get_by_role("combobox")).to_have_value(self.chosen[side])
        for label, is_on in self.switches.items() if self.has_switches else ():
            expect(self.app.page.get_by_label(label, exact=True)).to_be_checked(checked=is_on)
        if self.page == "Vocabulary":
            expect(self.app.main.get_by_role("searchbox")).to_have_value(self.search)


def test_nothing_entered_changes_unless_an_action_asks_for_it(app):
    chance = random.Random(int(os.environ.get("TOKVIZ_SEED", "0")))
    visitor = Visitor(app.open(), chance)
    counts = {"type": 8, "switch_page": 10, "go_back": 3, "reload": 5, "pick": 3, "upload": 2, "toggle": 3}
    actions = [name for name, count in counts.items() for _ in range(count)] + ["try_an_example_and_undo"] * 2
    chance.shuffle(actions)
    for action in actions:
        print(f"{action} on {visitor.page}")
        getattr(visitor, action)()
        visitor.check()
    for page in (page for page in EDITORS if page != visitor.page):
        visitor.history.append(page)
        app.goto(page)
        visitor.check()
