"""Reads a transformers tokenizer that is already in this process, with the user's changes to it."""

import copy
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokviz.engine.dialects.transformers.untraced import RealClass
from tokviz.errors import TokvizError
from tokviz.formats.sources.bundle import Bundle, Reading
from tokviz.formats.sources.model_files import is_model_file
from tokviz.runtimes.readers.base import is_instance
from tokviz.runtimes.readers.transformers import describe
from tokviz.runtimes.readers.transformers.files import LIVE_ANSWER


@dataclass(frozen=True, eq=False)
class LiveBundle(Bundle):
    """The saved files of a transformers tokenizer that was passed in Python, and a copy of that object."""

    tokenizer: Any = field(default=None, repr=False)


class LiveClass(RealClass):
    """Encodes and decodes with a transformers tokenizer that is already in this process."""

    tokenizer: Any

    def encode_texts(self, texts: list[str], *, split_special_tokens: bool) -> list[list[int]]:
        return describe.encode_texts(self.tokenizer, texts, split_special_tokens)

    def decode_tokens(self, tokens: list[str]) -> str:
        return describe.decode_tokens(self.tokenizer, tokens)


def bundle_of(source: Any) -> Bundle | None:
    """Return the bundle of a transformers tokenizer or processor, or None for any other source."""
    if is_instance(source, "transformers", "ProcessorMixin"):
        source = getattr(source, "tokenizer", None)
    if not is_instance(source, "transformers", "PreTrainedTokenizerBase"):
        return None
    name = type(source).__name__
    try:
        tokenizer = copy.deepcopy(source)  # a call changes the object's truncation and padding
        files = _saved_files(tokenizer)
        files[LIVE_ANSWER] = json.dumps(describe.describe(tokenizer)).encode()
    except Exception as error:
        raise TokvizError(
            f"This {name} cannot be copied and saved: {error}. Open its folder instead."
        ) from None
    return LiveBundle(name, files, reading=Reading("transformers"), tokenizer=tokenizer)


def _saved_files(tokenizer: Any) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        paths = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*")}
        return {name: path.read_bytes() for name, path in paths.items() if is_model_file(name)}
