"""Turns transformers' answer into a pipeline, and checks that pipeline against the real class's results."""

from collections.abc import Iterator

from tokviz.engine.dialects.transformers.untraced import RealClass
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import Json
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.model_info import ModelInfo, config_file
from tokviz.runtimes.readers.transformers import python_classes
from tokviz.runtimes.readers.transformers.ask import Answer, ClassInChild, DecodingProbe, EncodingProbe
from tokviz.runtimes.readers.transformers.changes import changes_of
from tokviz.runtimes.readers.transformers.decoding import with_decoding_steps
from tokviz.runtimes.readers.transformers.files import CONFIG, Folder
from tokviz.runtimes.readers.transformers.live import LiveBundle, LiveClass


def document_of(answer: Answer, folder: Folder) -> Document:
    """Return the pipeline that gives transformers' ids, with notices on what tokviz cannot trace."""
    _check_has_vocabulary(answer, folder)
    tok, notices = _traced(answer, folder), list(_notices(answer, folder))
    real, label = _real_class(answer, folder), f"transformers' {answer.class_name}"
    if tok is None:
        split = answer.splits_special_tokens or folder.bundle.reading.split_special_tokens
        tok = _build(python_classes.untraced_pipeline(answer, real, split=split), answer, folder)
        notices.append(
            f"{label} has steps in Python that tokviz cannot trace. The ids and the decoded text come from "
            "that class itself, and the offsets are estimates."
        )
        notices += _template_notices(tok, answer, folder)
    elif not all(_decodes_alike(tok, probe) for probe in answer.decodings):
        tok = tok.with_config({**tok.config, "decoder": python_classes.untraced_decoder(real)})
        notices.append(f"tokviz cannot trace how {label} decodes. The decoded text comes from that class.")
    info = ModelInfo(roles=answer.roles, changes=changes_of(tok, answer, folder))
    return Document(folder.bundle.name, tok.config, tuple(notices), info=info)


def _traced(answer: Answer, folder: Folder) -> Tokenizer | None:
    """Return a tokenizer whose steps tokviz can trace, or None if it differs from the class on a probe."""
    if not answer.backend and answer.class_name != python_classes.CTC_CLASS:
        return None
    config = answer.backend or python_classes.ctc_pipeline(answer)
    try:
        tok = _build(with_decoding_steps(config, answer), answer, folder)
    except TokvizError:
        return None
    keeps_ids = all(tok.token_to_id(token["content"]) == token["id"] for token in config["added_tokens"])
    return tok if keeps_ids and all(_encodes_alike(tok, p) for p in _probes(answer, folder)) else None


def _build(config: Json, answer: Answer, folder: Folder) -> Tokenizer:
    fields: Json = {"runtime": "transformers", "runtime_version": answer.version}
    if answer.splits_special_tokens or folder.bundle.reading.split_special_tokens:
        fields["split_special_tokens"] = True
    if answer.pipeline is None:
        fields["python_class"] = True
    if answer.class_name == python_classes.CTC_CLASS and answer.version.startswith("4."):
        fields["prefixes_pre_split_words"] = True
    if answer.class_name.startswith("WhisperTokenizer"):
        fields["skips_whisper_prompt"] = True
    # A call with no options never truncates or pads.
    return Tokenizer(with_runtime_key({**config, "truncation": None, "padding": None}, **fields))


def _probes(answer: Answer, folder: Folder) -> list[EncodingProbe]:
    """Return the test inputs that transformers encoded, with the user's `split_special_tokens` setting."""
    split = folder.bundle.reading.split_special_tokens
    return [probe for probe in answer.encodings if probe.ids is not None and probe.split == split]


def _encodes_alike(tok: Tokenizer, probe: EncodingProbe) -> bool:
    try:
        return (
            tok.encode(probe.text, probe.pair, add_special_tokens=probe.add_special_tokens).ids == probe.ids
        )
    except TokvizError:
        return False


def _decodes_alike(tok: Tokenizer, probe: DecodingProbe) -> bool:
    try:
        return probe.text is None or tok.decode(probe.ids, skip_special_tokens=probe.skip) == probe.text
    except TokvizError:
        return False


def _template_notices(tok: Tokenizer, answer: Answer, folder: Folder) -> list[str]:
    """Return a notice for each kind of input, such as pairs, on which `tok` differs from the class."""
    kinds = {_kind_of(probe) for probe in _probes(answer, folder) if not _encodes_alike(tok, probe)}
    return [
        f"For {kind}, the ids that tokviz shows may differ from those of transformers."
        for kind in sorted(kinds)
    ]


def _kind_of(probe: EncodingProbe) -> str:
    if probe.pair is not None:
        return "a pair" if probe.pair else "an empty second text"
    return "pre-split words" if isinstance(probe.text, list) else "the special tokens around a text"


def _notices(answer: Answer, folder: Folder) -> Iterator[str]:
    if "auto_map" in config_file(folder.bundle, CONFIG) and not isinstance(folder.bundle, LiveBundle):
        yield (
            "This model has its own tokenizer code, which tokviz never runs. These are the ids of "
            f"transformers' {answer.class_name}; with trust_remote_code=True they may differ."
        )
    if all(probe.ids is None for probe in answer.encodings if probe.text):
        yield (
            f"transformers' {answer.class_name} takes no plain text, so tokviz could not check its ids. "
            "This is the pipeline that the class built."
        )
    if answer.fill_token:
        yield (
            f"transformers' {answer.class_name} rearranges a text that contains {quote(answer.fill_token)}. "
            "tokviz does not, so the ids of such a text differ."
        )
    if answer.pipeline and not answer.library_version.startswith("0.23."):
        yield (
            f"transformers {answer.version} built this pipeline with tokenizers {answer.library_version}. "
            "tokviz runs it as tokenizers 0.23 does, and compared the two only on a few dozen hard texts."
        )


def _check_has_vocabulary(answer: Answer, folder: Folder) -> None:
    """Refuse the tokenizer that transformers builds when it finds no vocabulary file of the class's kind."""
    backend = answer.backend
    added = {token["content"] for token in (backend["added_tokens"] if backend else answer.added_tokens)}
    vocab = backend["model"]["vocab"] if backend else answer.vocab or {}
    tokens = (entry[0] if isinstance(entry, list) else entry for entry in vocab)
    if len(vocab) < 1000 and not set(tokens) - added - {"▁"} and "tokenizer.json" not in folder.bundle.files:
        raise TokvizError(
            f"{folder.bundle.name} has no vocabulary that {answer.class_name} reads, so transformers "
            f"{answer.version} builds a tokenizer with only special tokens. Add the model's vocabulary file."
        )


def _real_class(answer: Answer, folder: Folder) -> RealClass:
    if isinstance(folder.bundle, LiveBundle) and not folder.bundle.reading.env:
        live = LiveClass(answer.class_name)
        live.tokenizer = folder.bundle.tokenizer
        return live
    real = ClassInChild(answer.class_name)
    real.folder = folder
    return real
