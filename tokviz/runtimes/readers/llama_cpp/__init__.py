"""Reads the header of a GGUF file as llama.cpp build 9222 does."""

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import Json
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.model_info import ModelInfo
from tokviz.formats.vocabularies.gguf import is_gguf, parse_header
from tokviz.runtimes.readers.base import Reader
from tokviz.runtimes.readers.llama_cpp import pipelines
from tokviz.runtimes.readers.llama_cpp.header import PREFIX, Header
from tokviz.runtimes.readers.llama_cpp.pipelines import Pipeline, role_id
from tokviz.runtimes.readers.llama_cpp.tokens import ADDED, Tokens

_TEMPLATE_KEY = "tokenizer.chat_template"
#: Later builds of llama.cpp read keys that start like this.
_NEWER_KEYS = (f"{PREFIX}normalizer.", f"{PREFIX}clean_spaces", f"{PREFIX}metaspace")


def _read(bundle: Bundle, file: str) -> Document:
    header = Header(bundle.name, parse_header(bundle.files[file], name=bundle.name))
    pipeline = _pipeline(header, bundle.reading.pattern)
    before, after = _inserted_roles(header, pipeline)
    config = {
        "version": "1.0",
        "added_tokens": pipeline.tokens.added_tokens(),
        "normalizer": _sequence("normalizers", pipeline.normalizers),
        "pre_tokenizer": _sequence("pretokenizers", pipeline.pre_tokenizers),
        "post_processor": _template(header, pipeline.tokens, before, after) if before else None,
        "decoder": _sequence("decoders", pipelines.decoders(header, pipeline)),
        "model": pipeline.model,
    }
    notices = [
        *pipeline.notices,
        *pipeline.tokens.notices,
        *_notices(header, adds_only_eos=bool(after and not before)),
    ]
    config = with_runtime_key(config, runtime="llama.cpp")
    info = _model_info(header, pipeline.tokens)
    return Document(bundle.name, config, tuple(notices), info=info, data=bundle.files[file])


def _pipeline(header: Header, pattern: str | None) -> Pipeline:
    kind = header.text("model")
    if kind in ("gpt2", "gemma4"):
        return pipelines.bpe(header, pattern)
    if kind not in pipelines.FIXED_PIPELINES:
        raise _refusal(header, kind)
    if pattern:
        raise TokvizError(
            f"{header.name} has a vocabulary of the type {quote(kind)}, for which llama.cpp has no choice of "
            "pre-tokenizer. Leave `pattern` out."
        )
    return pipelines.FIXED_PIPELINES[kind](header)


def _refusal(header: Header, kind: str) -> TokvizError:
    if kind not in ("", "none", "no_vocab"):
        return TokvizError(
            f"{header.name} has a vocabulary of the type {quote(kind)}, which tokviz cannot run. It "
            "runs gpt2, gemma4, llama, bert and t5. Open the model that the file was converted from."
        )
    if header.metadata.get("split.no"):
        advice = "It is a later part of a split model: open the part whose name has 00001-of."
    else:
        advice = "Adapters and image projectors (mmproj) have none: open the GGUF file of the main model."
    return TokvizError(f"{header.name} is a GGUF file without a tokenizer. {advice}")


def _inserted_roles(header: Header, pipeline: Pipeline) -> tuple[str | None, str | None]:
    """Return which tokens llama.cpp puts before and after a text, such as ("bos", None)."""
    adds_bos = pipeline.forces_bos or header.flag("add_bos_token", default=pipeline.add_bos)
    if pipeline.model["type"] == "WPM":
        return "bos" if adds_bos else None, "sep"
    return "bos" if adds_bos else None, "eos" if header.flag(
        "add_eos_token", default=pipeline.add_eos
    ) else None


def _template(header: Header, tokens: Tokens, before: str, after: str | None) -> Json:
    """Return the JSON of a post-processor that adds llama.cpp's tokens `before` and `after` a text.

    llama.cpp does not encode pairs. The pair template puts one text after the other, as in BERT.
    """
    ids = [role_id(header, tokens, role) for role in (before, after) if role]
    names = [tokens.texts[id] for id in ids]

    def items(sequence: str, type_id: int) -> list[Json]:
        first, *last = ({"SpecialToken": {"id": name, "type_id": type_id}} for name in names)
        return [first, {"Sequence": {"id": sequence, "type_id": type_id}}, *last]

    return {
        "type": "TemplateProcessing",
        "single": items("A", 0),
        "pair": items("A", 0) + items("B", 1)[after == "sep" :],
        "special_tokens": {
            name: {"id": name, "ids": [id], "tokens": [name]} for name, id in zip(names, ids, strict=True)
        },
    }


def _sequence(key: str, members: list[Json]) -> Json | None:
    return {"type": "Sequence", key: members} if len(members) > 1 else next(iter(members), None)


def _notices(header: Header, *, adds_only_eos: bool) -> list[str]:
    notices = []
    if adds_only_eos:
        notices.append(
            "The file asks for a token after the text, but not for BOS. llama-tokenize then adds neither, "
            "and tokviz follows it. A program that calls llama_tokenize with add_special adds the last token."
        )
    if newer := [key for key in header.metadata if key.startswith(_NEWER_KEYS)]:
        notices.append(f"llama.cpp build 9222 ignores {quote(newer, width=160)}, and so does tokviz.")
    return notices


def _model_info(header: Header, tokens: Tokens) -> ModelInfo:
    # A default id, such as 11 for the EOS of BPE, is often an ordinary token that has no such role.
    ids = {
        role: id
        for role, id in tokens.roles.items()
        if role in tokens.stated_roles or tokens.type_of(id) & ADDED
    }
    if header.text("model") == "bert" and "bos" in ids:
        ids["cls"] = ids.pop("bos")
    templates = {
        key.removeprefix(_TEMPLATE_KEY).removeprefix(".") or "default": header.text(key)
        for key in header.metadata
        if key == _TEMPLATE_KEY or key.startswith(f"{_TEMPLATE_KEY}.")
    }
    roles = ("bos", "eos", "unk", "sep", "pad", "cls", "mask", "eot")
    return ModelInfo(
        roles={f"{role}_token": tokens.texts[ids[role]] for role in roles if role in ids},
        chat_templates=templates,
        stop_ids=tokens.stop_ids,
        embedding_rows=len(tokens.texts),  # llama.cpp refuses a model with any other number of rows
    )


READER = Reader("llama.cpp", "a GGUF file", lambda bundle: bundle.find(is_gguf), _read, options=("pattern",))
