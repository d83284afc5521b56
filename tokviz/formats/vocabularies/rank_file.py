"""tiktoken's rank files. Each line has a token's bytes in base64, a space and the token's rank."""

import re
from binascii import a2b_base64, b2a_base64
from collections import Counter
from collections.abc import Mapping

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import MAX_ID
from tokviz.formats.text import decode_text

Ranks = Mapping[bytes, int]

_TOKEN = rb"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})"
_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:%b[ \t]+\d+[ \t]*[\r\n]\s*){2}" % _TOKEN)


def is_rank_file(data: bytes) -> bool:
    """Return whether a file starts with two lines of ranks.

    A list of word counts, such as `that 120`, can look the same, so some token must end in base64's `=`.
    """
    start = data[:4000].replace(b"\0", b"")  # UTF-16 has a NUL byte beside each ASCII character
    return bool(_START.match(start) and re.search(rb"=[ \t]", start))


def parse_ranks(data: bytes, *, name: str) -> Ranks:
    """Return the rank of each token. As in tiktoken, a token that is listed twice has its later rank."""
    lines = decode_text(data, name)[0].splitlines()
    try:
        ranks = {a2b_base64(token): int(rank) for token, rank in filter(None, map(str.split, lines))}
    except ValueError:
        number, line = next((number, line) for number, line in enumerate(lines, 1) if not _is_valid(line))
        advice = (
            "The file is cut off. Download it again." if number == len(lines) else "Correct or delete it."
        )
        raise TokvizError(
            f"{name}, line {number}: {quote(line)} is not a token in base64 followed by its rank. {advice}"
        ) from None
    _check_ranks(ranks, name)
    return ranks


def write_ranks(ranks: Ranks) -> bytes:
    """Return the rank file that tiktoken writes for these tokens."""
    tokens = sorted(ranks, key=ranks.__getitem__)
    return b"".join(b"%b %d\n" % (b2a_base64(t, newline=False) or b"=", ranks[t]) for t in tokens)


def _is_valid(line: str) -> bool:
    try:
        if fields := line.split():
            token, rank = fields
            a2b_base64(token), int(rank)
    except ValueError:
        return False
    return True


def _check_ranks(ranks: Ranks, name: str) -> None:
    for rank in (min(ranks.values(), default=0), max(ranks.values(), default=0)):
        if not 0 <= rank <= MAX_ID:
            raise TokvizError(f"{name} has the rank {quote(rank)}, but ranks run from 0 to {MAX_ID:,}.")
    if len(set(ranks.values())) < len(ranks):
        rank = Counter(ranks.values()).most_common(1)[0][0]
        raise TokvizError(
            f"{name} gives the rank {rank} to several tokens, so tiktoken refuses it. Give each token its "
            "own rank. If the last line is cut off, download the file again."
        )
