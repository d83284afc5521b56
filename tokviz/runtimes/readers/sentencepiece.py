"""Reads a `.model` or `.spm` file as the `sentencepiece` library does."""

import base64
import json
from collections.abc import Iterator
from typing import Any, cast

from tokviz.errors import TokvizError
from tokviz.formats.json.schema import Json
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.model_info import ModelInfo, config_file
from tokviz.formats.vocabularies import sentencepiece as spm
from tokviz.formats.vocabularies.sentencepiece import SentencePieceFile
from tokviz.runtimes.readers.base import Reader, is_instance

_MODEL_TYPES = {
    spm.UNIGRAM: "SentencePieceUnigram",
    spm.BPE: "ScoreBPE",
    spm.WORD: "SentencePieceWord",
    spm.CHAR: "SentencePieceChar",
}
#: The bundle of a live object has this file, with the options that the object was created with.
_OPTIONS_FILE = "processor_options.json"
_IGNORED_OPTIONS = ("reverse", "enable_sampling")


def _find_file(bundle: Bundle) -> str | None:
    return bundle.find(spm.is_sentencepiece_model)


def _bundle_of(source: object) -> Bundle | None:
    if not is_instance(source, "sentencepiece", "SentencePieceProcessor"):
        return None
    name, data = type(source).__name__, cast(Any, source).serialized_model_proto()
    if not data:
        raise TokvizError(f"This {name} has no model. Create it with {name}(model_file=…).")
    options = {
        key: bool(getattr(source, f"_{key}", False)) for key in ("add_bos", "add_eos", *_IGNORED_OPTIONS)
    }
    return Bundle(name, {"tokenizer.model": data, _OPTIONS_FILE: json.dumps(options).encode()})


def _read(bundle: Bundle, file_name: str) -> Document:
    file = spm.read_sentencepiece_model(bundle.files[file_name], bundle.name)
    roles, options = _roles(file), config_file(bundle, _OPTIONS_FILE)
    config = {
        "version": "1.0",
        "added_tokens": [_control_token(id, file.texts[id]) for id in file.ids[spm.CONTROL]],
        "normalizer": {"type": "Sequence", "normalizers": list(_normalizers(file))},
        "model": _model(file),
        "post_processor": _post_processor(file, roles, options),
        "decoder": {"type": "Sequence", "decoders": list(_decoders(file))},
    }
    notices = tuple(_notices(bundle, file_name, file, options))
    config = with_runtime_key(config, runtime="sentencepiece")
    data = None if config["post_processor"] else bundle.files[file_name]  # the file alone adds no token
    return Document(bundle.name, config, notices, info=ModelInfo(roles=roles), data=data)


def _roles(file: SentencePieceFile) -> dict[str, str]:
    trainer, controls = file.proto.trainer_spec, file.pieces_of(spm.CONTROL)
    named = {
        "bos_token": trainer.bos_piece or "<s>",
        "eos_token": trainer.eos_piece or "</s>",
        "pad_token": trainer.pad_piece or "<pad>",
    }
    roles = {role: piece for role, piece in named.items() if piece in controls}
    return roles | dict(zip(["unk_token"], file.pieces_of(spm.UNKNOWN), strict=False))


def _control_token(id: int, piece: str) -> Json:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": id, "content": piece, **flags, "special": True}


def _normalizers(file: SentencePieceFile) -> Iterator[Json]:
    spec, as_suffix = file.proto.normalizer_spec, file.proto.trainer_spec.treat_whitespace_as_suffix
    user_defined = file.pieces_of(spm.USER_DEFINED)
    if spec.precompiled_charsmap or (spec.remove_extra_whitespaces and any("  " in p for p in user_defined)):
        yield {"type": "CharacterMap", **_charsmap(spec), "user_defined": user_defined}
    if spec.remove_extra_whitespaces:
        yield {
            "type": "RemoveExtraWhitespaces",
            "escape_whitespaces": spec.escape_whitespaces,
            "treat_whitespace_as_suffix": as_suffix,
        }
    if spec.add_dummy_prefix:
        yield {"type": "AddDummySuffix" if as_suffix else "AddDummyPrefix"}
    if spec.escape_whitespaces:
        yield {"type": "EscapeWhitespaces"}


def _charsmap(spec: Any) -> Json:
    return {"name": spec.name, "precompiled_charsmap": base64.b64encode(spec.precompiled_charsmap).decode()}


def _model(file: SentencePieceFile) -> Json:
    trainer = file.proto.trainer_spec
    return {
        "type": _MODEL_TYPES[trainer.model_type],
        "unk_id": next(iter(file.ids[spm.UNKNOWN]), None),
        "byte_fallback": trainer.byte_fallback,
        "treat_whitespace_as_suffix": trainer.treat_whitespace_as_suffix,
        "control_ids": file.ids[spm.CONTROL],
        "user_defined_ids": file.ids[spm.USER_DEFINED],
        "unused_ids": file.ids[spm.UNUSED],
        "vocab": file.vocab,
    }


def _post_processor(file: SentencePieceFile, roles: dict[str, str], options: Json) -> Json | None:
    """Return a template for the options `add_bos` and `add_eos` of a live object, or None if both are off."""
    bos, eos = (
        [roles[f"{r}_token"]] if options.get(f"add_{r}") and f"{r}_token" in roles else []
        for r in ("bos", "eos")
    )
    if not bos + eos:
        return None

    def template(sequence: str, type_id: int) -> list[Json]:
        before, after = (
            [{"SpecialToken": {"id": p, "type_id": type_id}} for p in side] for side in (bos, eos)
        )
        return [*before, {"Sequence": {"id": sequence, "type_id": type_id}}, *after]

    ids = dict(zip(file.pieces_of(spm.CONTROL), file.ids[spm.CONTROL], strict=True))
    return {
        "type": "TemplateProcessing",
        "single": template("A", 0),
        "pair": template("A", 0) + template("B", 1),
        "special_tokens": {
            piece: {"id": piece, "ids": [ids[piece]], "tokens": [piece]} for piece in bos + eos
        },
    }


def _decoders(file: SentencePieceFile) -> Iterator[Json]:
    trainer, spec, denormalizer = (
        file.proto.trainer_spec,
        file.proto.normalizer_spec,
        file.proto.denormalizer_spec,
    )
    for piece in file.pieces_of(spm.UNKNOWN):
        yield {"type": "UnknownSurface", "unk_piece": piece, "unk_surface": trainer.unk_surface}
    if trainer.byte_fallback:
        yield {"type": "BytePieces"}
    if spec.add_dummy_prefix or spec.remove_extra_whitespaces:
        yield {"type": "RemoveDummyPrefix", "remove_extra_whitespaces": spec.remove_extra_whitespaces}
    yield {"type": "UnescapeWhitespaces"}
    if denormalizer.precompiled_charsmap:
        flags = ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")
        yield {
            "type": "Denormalizer",
            **_charsmap(denormalizer),
            **{f: getattr(denormalizer, f) for f in flags},
        }


def _notices(bundle: Bundle, file_name: str, file: SentencePieceFile, options: Json) -> Iterator[str]:
    if others := sorted(
        n for n, data in bundle.files.items() if n != file_name and spm.is_sentencepiece_model(data)
    ):
        yield f"This is the SentencePiece model {file_name}. To read {' or '.join(others)}, open that file."
    if not file.proto.HasField("normalizer_spec"):
        yield (
            "The file has no normalizer settings, so it may be truncated. "
            "sentencepiece uses its defaults, and so does tokviz."
        )
    for option in filter(options.get, _IGNORED_OPTIONS):
        yield f"The processor was created with {option}=True; tokviz encodes without it."


READER = Reader("sentencepiece", "a SentencePiece .model or .spm file", _find_file, _read, _bundle_of)
