"""Parses the ways in which people name a model on the Hugging Face Hub."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_NAME = r"\w[\w.-]{0,95}"
_PATH = r"((?:/\w[\w.+%-]*)*)"
_ID = re.compile(rf"({_NAME}(?:/{_NAME})?){_PATH}(?:@(\w[\w./+-]*))?", re.ASCII)
_PAGE = re.compile(
    rf"(?i:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co|hf:/)/({_NAME}(?:/(?!(?:tree|blob|resolve|raw)/){_NAME})?)"
    rf"(?:/(?:tree|blob|resolve|raw)/(\w[\w.+%-]*))?{_PATH}/?(?:[?#].*)?",
    re.ASCII,
)


class HubId(NamedTuple):
    repo: str
    revision: str | None = None
    #: A subfolder or a file of the repository, or "" for its top level.
    path: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.repo, self.path))) + (f"@{self.revision}" if self.revision else "")


def parse_hub_id(text: str) -> HubId | None:
    """Return the parts of a Hub id or of a model page's address, or None for any other text.

    `"org/model/onnx@main"` gives `("org/model", "main", "onnx")`.
    """
    if page := _PAGE.fullmatch(text.strip()):
        repo, revision, path = page[1], page[2] and unquote(page[2]), unquote(page[3])
        # The address of a tokenizer.json means its model, so that the other files are read too.
        repo, path = (part.removesuffix("/tokenizer.json") for part in (repo, path))
    elif match := _ID.fullmatch(text.strip()):
        repo, path, revision = match.groups()
    else:
        return None
    if ".." in unquote(text) or "--" in repo or re.search(r"[.-](/|$)|\.git$", repo):
        return None
    return HubId(repo, revision, path.removeprefix("/"))


def is_hub_address(text: str) -> bool:
    """Return whether the text is the address of a model's page, with or without `https://`."""
    return _PAGE.fullmatch(text.strip()) is not None
