"""The cause that is a difference between versions of the library."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.config.component import Component
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT, TOKENIZERS_0_23, TOKENIZERS_1_0
from tokviz.engine.tokenizer import Tokenizer

C = TypeVar("C", bound=Component)

_OTHER = {TOKENIZERS_0_23: TOKENIZERS_1_0, TOKENIZERS_1_0: TOKENIZERS_0_23}
#: The steps whose result depends on the Unicode tables.
_READ_TABLES = {
    *("BertNormalizer", "Lowercase", "StripAccents", "NFC", "NFD", "NFKC", "NFKD", "Precompiled"),
    *("BertPreTokenizer", "Punctuation", "Whitespace", "Digits", "UnicodeScripts"),
}


def _switched(step: C) -> C:
    """Return the step with the Unicode tables of the library's other version."""
    if step.type not in _READ_TABLES:
        return step
    fields = {name: getattr(step, name) for name in type(step).model_fields}
    fields["dialect"] = _OTHER[step.dialect]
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
    """`tokenizers` 0.23 and `tokenizers` 1.0 have different Unicode tables.

    Run the normalizer and the pre-tokenizer with the other version's tables.
    """
    parts, dialect = replay.tokenizer.parts, replay.tokenizer.dialect
    paths = [step.path for step in (*parts.normalizers, *parts.pre_tokenizers) if step.type in _READ_TABLES]
    if paths and dialect in _OTHER and not replay.whole_text.isascii():
        ours, theirs = dialect.label, _OTHER[dialect].label
        format = next(format for format, each in DIALECT_OF_FORMAT.items() if each == _OTHER[dialect])
        yield Trial(
            replay.with_override(_with_other_tables),
            f"The other side has the Unicode tables of {theirs}, not those of {ours}.",
            f"Use {ours}, or its Unicode tables.",
            f"Use {theirs}. tokviz follows it for files in format {format}.",
            ", ".join(paths),
        )
