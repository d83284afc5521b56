"""The cause that is a difference between versions of the library."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.config.component import Component
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.json.schema import Format

C = TypeVar("C", bound=Component)

_VERSIONS = {"1.0": "0.23", "2.0": "1.x"}
_READ_TABLES = {
    *("BertNormalizer", "Lowercase", "StripAccents", "NFC", "NFD", "NFKC", "NFKD", "Precompiled"),
    *("BertPreTokenizer", "Punctuation", "Whitespace", "Digits", "UnicodeScripts"),
}


def _other(format: Format) -> Format:
    return "2.0" if format == "1.0" else "1.0"


def _switched(step: C) -> C:
    """Return the step with the Unicode tables of the library's other version."""
    if step.type not in _READ_TABLES:
        return step
    fields = {name: getattr(step, name) for name in type(step).model_fields}
    fields["dialect"] = DIALECT_OF_FORMAT[_other(step.format)]
    return step.model_construct(**fields)


def _with_other_tables(tokenizer: Tokenizer) -> Tokenizer:
    parts = tokenizer.parts
    normalizers, pre_tokenizers = (
        tuple(map(_switched, parts.normalizers)),
        tuple(map(_switched, parts.pre_tokenizers)),
    )
    return tokenizer.variant(replace(parts, normalizers=normalizers, pre_tokenizers=pre_tokenizers))


@cause(Level.PIPELINE)
def unicode_version(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """`tokenizers` 0.23 and `tokenizers` 1.x have different Unicode tables.

    Run the normalizer and the pre-tokenizer with the other version's tables.
    """
    parts = replay.tokenizer.parts
    paths = [step.path for step in (*parts.normalizers, *parts.pre_tokenizers) if step.type in _READ_TABLES]
    if paths and not replay.whole_text.isascii():
        ours, theirs = _VERSIONS[parts.format], _VERSIONS[_other(parts.format)]
        yield Trial(
            replay.with_override(_with_other_tables),
            f"The other side has the Unicode tables of tokenizers {theirs}, not those of {ours}.",
            f"Use tokenizers {ours}, or its Unicode tables.",
            f"Use tokenizers {theirs}. tokviz follows it for files in format {_other(parts.format)}.",
            ", ".join(paths),
        )
