"""Reads a tekken.json as the `Tekkenizer` of mistral-common does."""

from pathlib import Path

from tokviz.errors import TokvizError
from tokviz.formats.json.schema import Json
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.folder import read_path
from tokviz.formats.sources.model_info import ModelInfo
from tokviz.formats.vocabularies.tekken import is_tekken, parse_tekken
from tokviz.runtimes.readers.base import Reader, is_instance
from tokviz.runtimes.readers.tiktoken import rank_pipeline

RUNTIME = "mistral-common"
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


def _read(bundle: Bundle, file: str) -> Document:
    tekken = parse_tekken(bundle.files[file], name=bundle.name)
    special_ids = {token: id for id, token in enumerate(tekken.special_tokens)}
    config = rank_pipeline(tekken.ranks, tekken.pattern, special_ids, first_id=len(special_ids))
    config["post_processor"] = _start_with_bos(special_ids["<s>"])
    info = ModelInfo(roles={role: token for role, token in _ROLES.items() if token in special_ids})
    return Document(bundle.name, with_runtime_key(config, runtime=RUNTIME), tekken.notices, info=info)


def _start_with_bos(id: int) -> Json:
    """Return a template that puts `<s>` before each text. mistral-common itself encodes no pairs."""
    first, second = (
        [{"SpecialToken": {"id": "<s>", "type_id": type_id}}, {"Sequence": {"id": text, "type_id": type_id}}]
        for type_id, text in enumerate("AB")
    )
    special_tokens = {"<s>": {"id": "<s>", "ids": [id], "tokens": ["<s>"]}}
    return {
        "type": "TemplateProcessing",
        "single": first,
        "pair": first + second,
        "special_tokens": special_tokens,
    }


def _bundle_of(source: object) -> Bundle | None:
    """Return the file that a live `Tekkenizer`, or a `MistralTokenizer` around one, was loaded from."""
    if is_instance(source, "mistral_common", "MistralTokenizer"):
        source = vars(source)["instruct_tokenizer"].tokenizer
    if not is_instance(source, "mistral_common", "Tokenizer"):
        return None
    try:
        return read_path(Path(source.file_path))  # type: ignore[attr-defined]
    except ValueError:
        raise TokvizError(
            "This tokenizer was not loaded from a file. Give its tekken.json instead."
        ) from None


READER = Reader(RUNTIME, "a tekken.json", lambda bundle: bundle.find(is_tekken), _read, _bundle_of)
