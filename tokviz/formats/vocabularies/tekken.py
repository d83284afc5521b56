"""tekken.json, the file of Mistral's tokenizers: a pattern, tiktoken's ranks and the special tokens."""

import re
from binascii import a2b_base64
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.json.schema import Count, FieldError, Spec, validate
from tokviz.formats.vocabularies.rank_file import Ranks

#: The versions that mistral-common 1.13 reads. Up to v7, a file need not list its special tokens.
_OLD_VERSIONS = ("v1", "v2", "v3", "v7")
_VERSIONS = (*_OLD_VERSIONS, "v11", "v13", "v15")
_OLD_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]"),
    *("[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_SIGNATURE = re.compile(rb'"(?:token_bytes"\s*:\s*"|default_num_special_tokens"\s*:)')
_SIGNATURE_BYTES = 300_000


class _Config(Spec):
    pattern: str
    default_vocab_size: Count
    default_num_special_tokens: Count
    version: str


class _SpecialToken(Spec):
    rank: Count
    token_str: str


class _File(Spec):
    config: _Config
    vocab: Any
    special_tokens: list[_SpecialToken] | None = None


@dataclass(frozen=True)
class Tekken:
    """The parts of a tekken.json that mistral-common uses for text."""

    pattern: str
    ranks: Ranks = field(repr=False)
    #: The special tokens in the order of their ids, which start at 0.
    special_tokens: list[str] = field(repr=False)
    notices: tuple[str, ...]


def is_tekken(data: bytes) -> bool:
    """Return whether a file has the keys of a tekken.json near its start."""
    return bool(_SIGNATURE.search(data[:_SIGNATURE_BYTES].replace(b"\0", b"")))


def parse_tekken(data: bytes, *, name: str) -> Tekken:
    """Read a tekken.json. Raise TokvizError if mistral-common would refuse its tokens."""
    parsed = parse_json(data, name=name)
    errors: list[FieldError] = []
    if (file := validate(_File, parsed.value, (), errors)) is None:
        raise _invalid(name, str(errors[0]))
    special_tokens, version = _special_tokens(file, name), file.config.version
    ranks = _ranks(file.vocab, file.config.default_vocab_size - len(special_tokens), name)
    unknown = f"mistral-common 1.13 refuses the version {quote(version)}. tokviz reads it as {_VERSIONS[-1]}."
    notices = parsed.notices if version in _VERSIONS else (*parsed.notices, unknown)
    return Tekken(file.config.pattern, ranks, special_tokens, notices)


def _special_tokens(file: _File, name: str) -> list[str]:
    """Return the listed special tokens, and then a placeholder for each unused id."""
    count, listed = file.config.default_num_special_tokens, file.special_tokens
    if count > limits.MAX_TEKKEN_SPECIAL_TOKENS:
        limit = f"{limits.MAX_TEKKEN_SPECIAL_TOKENS:,}"
        raise LimitError(f"{name}: config.default_num_special_tokens is {count:,}. The limit is {limit}.")
    if listed is None and file.config.version not in _OLD_VERSIONS:
        raise _invalid(name, f"special_tokens is missing, and version {quote(file.config.version)} needs it")
    for place, token in enumerate(listed or ()):
        if token.rank != place:
            raise _invalid(name, f"special_tokens[{place}].rank is {token.rank}, but should be {place}")
    tokens = list(_OLD_SPECIAL_TOKENS) if listed is None else [token.token_str for token in listed]
    if len(tokens) > count:
        raise _invalid(name, f"config.default_num_special_tokens is {count}, but there are {len(tokens)}")
    tokens += [f"<SPECIAL_{id}>" for id in range(len(tokens), count)]
    if len(set(tokens)) < count:
        raise _invalid(name, f"the special token {quote(Counter(tokens).most_common(1)[0][0])} occurs twice")
    if "<s>" not in tokens:
        raise _invalid(name, 'special_tokens lacks "<s>", which starts every text')
    return tokens


def _ranks(vocab: object, count: int, name: str) -> Ranks:
    """Return {token's bytes: rank} for the first `count` entries. mistral-common ignores the others."""
    if not isinstance(vocab, list):
        raise _invalid(name, "vocab should be a list")
    if not 0 < count <= len(vocab):
        raise _invalid(
            name, f"config.default_vocab_size needs {count:,} entries, but vocab has {len(vocab):,}"
        )
    ranks: dict[bytes, int] = {}
    for rank, entry in enumerate(vocab[:count]):
        try:
            token, stated = a2b_base64(entry["token_bytes"]), entry["rank"]
        except (KeyError, TypeError, ValueError):
            raise _invalid(name, f"vocab[{rank}] needs a rank, and token_bytes in base64") from None
        if stated != rank:
            raise _invalid(name, f"vocab[{rank}].rank is {quote(stated)}, but should be {rank}")
        if rank < 256 and token != bytes([rank]):
            raise _invalid(name, f"vocab[{rank}] should be the single byte {rank}")
        if ranks.setdefault(token, rank) != rank:
            raise _invalid(name, f"vocab[{rank}] repeats the token of vocab[{ranks[token]}]")
    return ranks


def _invalid(name: str, problem: str) -> TokvizError:
    return TokvizError(
        f"{name} is not a valid tekken.json: {problem.rstrip('.')}. Correct or download it again."
    )
