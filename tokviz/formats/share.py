"""Share links: what a visitor sees on a page, packed into one URL parameter.

A code is `<version>.<base64url of zlib of JSON>`. People keep links, so link format 1 must always open.
Add only optional fields, and raise `VERSION` for any other change. Unknown fields are ignored.

Anyone can write a link, so a link can load only a sample or a Hub id, never a path on the server.
"""

import base64
import json
import re
import zlib
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.json.paths import format_path
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.formats.sources.samples import samples

VERSION = 1
PARAMETER = "share"

_CODE = re.compile(r"(\d{1,6})\.([\w-]+)", re.ASCII)
_ASK_AGAIN = "Ask for the link again, and copy all of it."

Name = Annotated[str, Field(max_length=300)]
Number = Annotated[int, Field(ge=0, lt=2**32)]
Length = Annotated[int, Field(ge=0, le=1_000_000)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)


class Reference(_Record):
    """How a share link names a tokenizer: as a sample, a Hub id or a file.

    For a file, the link has only the name, to show to the reader.
    """

    kind: Literal["sample", "hub", "file"]
    name: Name
    #: The chosen reading, where it is not the default one.
    runtime: Name | None = None
    pattern: Annotated[str, Field(max_length=2_000)] | None = None

    @model_validator(mode="after")
    def _names_no_path(self) -> "Reference":
        if self.kind == "sample" and self.name not in [sample.name for sample in samples()]:
            raise ValueError(f"there is no sample {quote(self.name)}")
        if self.kind == "hub" and parse_hub_id(self.name) is None:
            raise ValueError(f"{quote(self.name)} is not a Hub id")
        return self


class Truncation(_Record):
    max_length: Annotated[Length, Field(ge=1)]
    stride: Length
    strategy: Literal["LongestFirst", "OnlyFirst", "OnlySecond"]
    direction: Literal["Right", "Left"]


class FixedLength(_Record):
    Fixed: Length


class Padding(_Record):
    strategy: FixedLength | Literal["BatchLongest"]
    direction: Literal["Right", "Left"]
    pad_to_multiple_of: Length | None
    pad_id: Number
    pad_type_id: Number
    pad_token: Annotated[str, Field(max_length=100)]


class Options(_Record):
    special_tokens: bool = True
    paired: bool = False
    pre_split: bool = False
    #: None turns the setting off, and "file" uses the tokenizer's own setting.
    truncation: Truncation | Literal["file"] | None = "file"
    padding: Padding | Literal["file"] | None = "file"


class Selection(_Record):
    start: Number
    end: Number
    index: Number | None = None
    id: Number | None = None


class Place(_Record):
    """The visitor's position in one view, such as the chosen step, panel and page."""

    step: Name | Number | None = None
    panel: Name | None = None
    page: Number | None = None
    show: Name | None = None
    stored: bool | None = None
    selection: Selection | None = None


class Link(_Record):
    """The content of a share link. The field names are part of the stored format."""

    page: Name
    a: Reference | None = None
    b: Reference | None = None
    text: str | None = None
    pair: str | None = None
    #: The texts of a page's own editors, such as a lesson's.
    texts: dict[Name, str] = {}
    options: Options = Options()
    #: What-if edits of A, as JSON path: value.
    edits: Annotated[dict[str, Any], Field(max_length=limits.MAX_LINK_EDITS)] = {}
    token_id: Number | None = None
    #: The tokenizer that the Vocabulary page shows.
    token_side: Literal["a", "b"] = "a"
    #: The open tab of each row of tabs, by title.
    sections: dict[Name, Name] = {}
    views: dict[Name, Place] = {}
    #: The settings of each page or section, by the key of its record.
    records: dict[Name, dict[Name, Any]] = {}
    #: The lessons' settings. Only tokviz 0.1.0 wrote this field and `search`.
    choices: dict[Name, bool | Number | Name] = {}
    #: The fields of the Vocabulary page's query.
    search: dict[Name, bool | str | tuple[Number, Number | None]] = {}
    left_out: list[Literal["text", "edits"]] = []

    @field_validator("edits")
    @classmethod
    def _is_json(cls, edits: dict[str, Any]) -> dict[str, Any]:
        json.dumps(edits, allow_nan=False)
        return edits


def pack(link: Link, *, room: int = limits.MAX_LINK_CHARS) -> tuple[str, Link]:
    """Return the link's code, of at most `room` characters, and the link that this code really contains.

    Texts and edits that do not fit are left out.
    """
    while (code := _code(link)) is None or len(code) > room:
        link = _without_longest(link)
    return code, link


def _code(link: Link) -> str | None:
    data = link.model_dump_json(exclude_defaults=True).encode()
    if len(data) > limits.MAX_LINK_BYTES:
        return None
    return f"{VERSION}.{base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip('=')}"


def _without_longest(link: Link) -> Link:
    """Return the link without its longest text, or without its edits if they are longer.

    A text is never truncated: the reader would see other tokens and would not know.
    """
    removals: list[tuple[int, str, dict[str, Any]]] = [
        (len(text), "text", {"texts": {k: v for k, v in link.texts.items() if k != key}})
        for key, text in link.texts.items()
    ]
    if link.text is not None:
        removals.append((len(link.text) + len(link.pair or ""), "text", {"text": None, "pair": None}))
    if link.edits:
        removals.append((len(json.dumps(link.edits)), "edits", {"edits": {}}))
    if not removals:
        raise LimitError(f"This page does not fit in a link of {limits.MAX_LINK_CHARS:,} characters.")
    _, part, changes = max(removals, key=lambda removal: removal[0])
    if part == "text":
        unselected = {"selection": None, "page": None}
        changes["views"] = {key: place.model_copy(update=unselected) for key, place in link.views.items()}
    return link.model_copy(update={**changes, "left_out": sorted({*link.left_out, part})})


def unpack(code: str) -> Link:
    if len(code) > limits.MAX_LINK_CHARS:
        raise LimitError(
            f"The link has {len(code):,} characters, and the limit is {limits.MAX_LINK_CHARS:,}. {_ASK_AGAIN}"
        )
    # Mail programs break long lines, and a link at the end of a sentence is copied with the full stop.
    match = _CODE.fullmatch("".join(code.split()).rstrip(".,;:!?)]>\"'="))
    if not match or not int(match[1]):
        raise TokvizError(f"The link is damaged: {quote(code, width=30)} is not a share code. {_ASK_AGAIN}")
    if int(match[1]) > VERSION:
        raise TokvizError(
            f"The link was made by a newer tokviz: its format is {match[1]}, "
            f"and this one reads up to {VERSION}. Update tokviz to open it."
        )
    try:
        return Link.model_validate_json(_inflate(match[2]))
    except ValidationError as error:
        detail = error.errors()[0]
        place = quote(format_path(detail["loc"][:3])) if detail["loc"] else "its content"
        problem = detail["msg"].removeprefix("Value error, ")
        raise TokvizError(
            f"The link is not one that tokviz made. In {place}: {problem}. {_ASK_AGAIN}"
        ) from None


def _inflate(encoded: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(f"{encoded}=="), limits.MAX_LINK_BYTES + 1)
    except (ValueError, zlib.error):
        data = b""
    if len(data) > limits.MAX_LINK_BYTES:
        raise LimitError(
            f"The link unpacks to more than the limit of {limits.MAX_LINK_BYTES:,} bytes, so tokviz did not "
            "make it. Ask for a new one."
        )
    if not inflater.eof:
        raise TokvizError(f"The link is damaged: it was cut short or changed. {_ASK_AGAIN}")
    return data
