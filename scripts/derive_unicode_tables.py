"""Derive the engine's Unicode tables by probing the installed `tokenizers`.

Each component of the library carries its own Unicode version, so no published table matches them all. Run
this once in each environment; it writes the tables of the format that the installed version judges:

    .venv/bin/python scripts/derive_unicode_tables.py         # tokenizers 0.23.3, format 1.0
    .venv-next/bin/python scripts/derive_unicode_tables.py    # tokenizers 1.0.0, format 2.0

Python and `regex` only suggest what to ask (property names, case pairs). Every answer is the library's.
"""

import base64
import itertools
import json
import struct
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import regex
import tokenizers

Json = dict[str, Any]

FORMAT = "1.0" if tokenizers.__version__.startswith("0.") else "2.0"
TABLES = "tokenizers-" + ".".join(tokenizers.__version__.split(".")[:2])
FOLDER = Path(__file__).parent.parent / "tokviz" / "engine" / "unicode" / "data" / TABLES
SEPARATOR, SEPARATOR_ID = "<separator>", 256


def probed_points() -> list[int]:
    """Planes with characters in full; of the empty and private ones, the ends. The tests try the rest."""
    whole = (0, 1, 2, 3, 14)
    points = (p for p in range(0x110000) if p >> 16 in whole or not 0 < p & 0xFFFF < 0xFFFE)
    return [p for p in points if not 0xD800 <= p <= 0xDFFF]


POINTS = probed_points()
CHARS = [chr(point) for point in POINTS]


# Asking the library


def build(model: Json, **stages: Any) -> Any:
    config = {"version": "1.0", "model": model, **stages}
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(config))
    return tokenizer if FORMAT == "1.0" else tokenizer.compile()


def added_token(content: str, token_id: int, *, single_word: bool = False) -> Json:
    flags = dict.fromkeys(("lstrip", "rstrip", "normalized", "special"), False)
    return {"id": token_id, "content": content, "single_word": single_word, **flags}


def word_level(*tokens: str) -> Json:
    vocab = {token: i for i, token in enumerate(("<unk>", *tokens))}
    return {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"}


def encode_each(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """The ids of each text, from few calls: an added token keeps the texts apart."""
    separator = tokenizer.token_to_id(SEPARATOR)
    results: list[list[int]] = []
    for start in range(0, len(texts), 5000):
        results.append([])
        for token_id in tokenizer.encode(SEPARATOR.join(texts[start : start + 5000])).ids:
            if token_id == separator:
                results.append([])
            else:
                results[-1].append(token_id)
    return results


def normalize(normalizer: Json, texts: Sequence[str]) -> list[str]:
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True}
    tokenizer = build(model, normalizer=normalizer, added_tokens=[added_token(SEPARATOR, SEPARATOR_ID)])
    if FORMAT == "1.0":
        return list(map(tokenizer.normalizer.normalize_str, texts))
    return [bytes(ids).decode() for ids in encode_each(tokenizer, texts)]


def count_pieces(pre_tokenizer: Json, texts: Sequence[str]) -> list[int]:
    tokenizer = build(word_level(), pre_tokenizer=pre_tokenizer, added_tokens=[added_token(SEPARATOR, 1)])
    if FORMAT == "1.0":
        return [len(pieces) for pieces in map(tokenizer.pre_tokenizer.pre_tokenize_str, texts)]
    return [len(ids) for ids in encode_each(tokenizer, texts)]


def remover(text: str) -> Callable[[str], str | None]:
    """A function that deletes a pattern's matches from `text`, or gives None if the pattern is refused."""
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps({"version": "1.0", "model": word_level(text)}))

    def remove(pattern: str) -> str | None:
        try:
            tokenizer.decoder = tokenizers.decoders.Replace(tokenizers.Regex(pattern), "")
        except Exception:
            return None
        return str((tokenizer if FORMAT == "1.0" else tokenizer.compile()).decode([1]))

    return remove


def around(template: str) -> list[str]:
    before, after = template.split("_")
    return [before + char + after for char in CHARS]


# Storing answers


def runs(members: Iterable[bool]) -> str:
    """A set as the lengths of the stretches that are out of it and in it, by turns, from U+0000."""
    flips = np.flatnonzero(np.diff(np.fromiter(members, bool), prepend=False))
    return " ".join(map(str, np.diff([POINTS[i] for i in flips], prepend=0)))


def mapping(results: dict[str, str]) -> Json:
    lengths = "".join(chr(ord("0") + len(result)) for result in results.values())
    return {"keys": "".join(results), "lengths": lengths, "values": "".join(results.values())}


def changes(kind: str) -> dict[str, str]:
    """What a normalizer does to each character alone. Hangul syllables follow a formula, so are left out."""
    results = zip(CHARS, normalize({"type": kind}, CHARS), strict=True)
    return {char: result for char, result in results if result != char and not "가" <= char <= "힣"}


# The tables


def classes() -> Json:
    def removed(normalizer: Json) -> list[bool]:
        return [not result for result in normalize(normalizer, CHARS)]

    def bert(**flags: bool) -> Json:
        names = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
        return {"type": "BertNormalizer", **dict.fromkeys(names, False), **flags}

    def cut(template: str, pieces: int, kind: str, **options: Any) -> list[bool]:
        return [count == pieces for count in count_pieces({"type": kind, **options}, around(template))]

    added = [added_token(SEPARATOR, 1), added_token("<word>", 2, single_word=True)]
    beside_added = encode_each(build(word_level(), added_tokens=added), around("<word>_"))
    members = {
        "whitespace": cut("a_a", 2, "WhitespaceSplit"),
        "bert_control": removed(bert(clean_text=True)),
        "nonspacing_mark": removed(bert(strip_accents=True)),
        "combining_mark": removed({"type": "StripAccents"}),
        "punctuation": cut("a_a", 3, "Punctuation", behavior="Isolated"),
        "merged_punctuation": cut("a_a", 2, "Punctuation", behavior="MergedWithPrevious"),
        "numeric": cut("a_a", 3, "Digits", individual_digits=True),
        "word": cut("a_a", 1, "Whitespace"),
        "added_word": [2 not in ids for ids in beside_added],
    }
    return {name: runs(flags) for name, flags in members.items()}


def graphemes() -> Json:
    """The classes of the grapheme rules, seen through a charsmap that maps every first byte to "x".

    Such a map turns a cluster of under six bytes into one "x", and a longer one into an "x" a character.
    """
    units = [256 << 10] + [0] * 767
    for byte in range(1, 256):
        units[256 ^ byte] = (256 ^ byte ^ 512) << 10 | 1 << 8 | byte
    units[512] = 1 << 31
    blob = struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + b"x\0"
    normalizer = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(blob).decode()}

    def gives(template: str, length: int) -> np.ndarray:
        return np.array([len(result) == length for result in normalize(normalizer, around(template))])

    attaches, prepend = gives("a_", 1), gives("_a", 1)
    base = ~attaches & ~prepend
    control = gives("\u0600\u0600_", 2)
    control[0] = True  # a charsmap cannot see NUL
    base &= ~control
    members = {
        "attaches": attaches,
        "prepend": prepend,
        "control": control,
        "extend": attaches & gives("©_\u200d©\u0301", 5),
        "pictograph": base & gives("©\u200d_", 3),
        "consonant": base & gives("_\u094dक\u0301", 4),
        "linker": attaches & gives("क_क\u0301", 4),
        "in_conjunct": attaches & gives("क\u094d_क\u0301", 5),
        "hangul_l": base & gives("_\u1100\u0301", 3),
        "before_hangul_v": base & gives("_\u1161\u0301", 3),
        "before_hangul_t": base & gives("_\u11a8\u0301", 3),
        "after_hangul_l": base & gives("\u0600\u1100_", 3),
        "after_hangul_v": base & gives("\u0600\u1161_", 3),
    }
    return {name: runs(flags) for name, flags in members.items()}


def scripts() -> Json:
    """Where each stretch of one script starts, and a number for its script: 0 for Any."""
    splitter = {"type": "UnicodeScripts"}
    is_any = [count == 0 for count in count_pieces(splitter, CHARS)]
    joined = count_pieces(splitter, [a + b for a, b in itertools.pairwise(CHARS)])
    starts = [0] + [i for i in range(1, len(CHARS)) if is_any[i] != is_any[i - 1] or joined[i - 1] == 2]
    codes = dict.fromkeys(starts, 0)
    left = [i for i in starts if not is_any[i]]
    for code in itertools.count(1):
        if not left:
            break
        counts = count_pieces(splitter, [CHARS[left[0]] + CHARS[i] for i in left])
        codes.update({i: code for i, count in zip(left, counts, strict=True) if count == 1})
        left = [i for i in left if not codes[i]]
    return {"starts": [POINTS[i] for i in starts], "codes": list(codes.values())}


def combining_classes(decomposed: dict[str, str]) -> list[str]:
    """The marks that NFD reorders, in groups of one class, lowest first."""
    nfd = {"type": "NFD"}
    probes = around("\u0345_\u0334")  # the highest class and the lowest: only a starter keeps them apart
    moved = zip(CHARS, normalize(nfd, probes), strict=True)
    marks = "".join(c for c, result in moved if result[0] != "\u0345" and c not in decomposed)
    [ordered] = normalize(nfd, [marks])
    swapped = [b + a for a, b in itertools.pairwise(ordered)]
    groups = [ordered[0]]
    for pair, result in zip(swapped, normalize(nfd, swapped), strict=True):
        if result == pair:
            groups[-1] += pair[0]
        else:
            groups.append(pair[0])
    return groups


def normalization() -> Json:
    canonical, compatible, nfc = changes("NFD"), changes("NFKD"), {"type": "NFC"}
    excluded, excluded_k = changes("NFC"), changes("NFKC")
    composites = [char for char in canonical if char not in excluded]
    firsts = normalize(nfc, [canonical[char][:-1] for char in composites])
    triples = [first + canonical[char][-1] + char for first, char in zip(firsts, composites, strict=True)]
    assert all(len(triple) == 3 for triple in triples)
    return {
        "NFD": mapping(canonical),
        "NFKD": mapping(compatible),
        "never_in_NFC": "".join(excluded),
        "never_in_NFKC": "".join(excluded_k),
        "combining_classes": combining_classes(canonical),
        "compositions": "".join(triples),
    }


def lowercase() -> Json:
    return mapping(changes("Lowercase"))


def folding() -> Json:
    """The groups of characters that `(?i)` takes for one another, and those that fold to several."""
    lower = changes("Lowercase")
    suggested = {c for c in CHARS if c.casefold() != c or c.upper() != c}
    cased = sorted(suggested | set(lower) | {c for c in "".join(lower.values()) if c != "\u0307"})
    remove = remover("\n".join(cased))
    groups = {"".join(sorted(set(cased) - set(remove(f"(?i){char}") or ""))) for char in cased}
    long = {c: c.casefold() for c in cased if len(c.casefold()) > 1}
    return {
        "groups": sorted(group for group in groups if len(group) > 1),
        "long": {c: folded for c, folded in long.items() if remover(folded + "!")(f"(?i){c}") == "!"},
    }


def property_names() -> list[list[str]]:
    """Names to try in `\\p{…}`, in groups that mean the same."""
    known = regex._regex.get_properties()  # type: ignore[attr-defined]
    groups: dict[object, list[str]] = {}
    for prefix, name in (("", "GC"), ("", "SCRIPT"), ("in", "BLOCK"), ("scx=", "SCRIPT")):
        for value, number in known[name][1].items():
            groups.setdefault((prefix, name, number), []).append(prefix + value.lower())
    for name, (number, values) in known.items():
        if "TRUE" in values:
            groups.setdefault(number, []).append(name.lower())
    posix = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
    others = "any assigned newline posixpunct combiningmark l& lc casedletter cs surrogate"
    alone = [*posix.split(), *others.split()]
    return [[n for n in group if n not in alone] for group in groups.values()] + [[n] for n in alone]


def properties() -> Json:
    remove, accepts = remover("".join(CHARS)), remover("a")
    sets: dict[str, int] = {}
    names: dict[str, int] = {}
    spellings = [{name: rf"\p{{{name}}}" for name in group} for group in property_names()]
    spellings += [{escape: escape} for escape in (r"\w", r"[\w]", r"\d", r"\s")]
    for name in "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit".split():  # noqa: SIM905
        spellings.append({f"[:{name}:]": f"[[:{name}:]]"})
    for group in spellings:
        accepted = [name for name, pattern in group.items() if accepts(pattern) is not None]
        if accepted:
            rest = remove(group[accepted[0]] + "{1,50}") or ""
            outside = np.zeros(0x110000, bool)
            outside[np.frombuffer(rest.encode("utf-32-le"), np.uint32)] = True
            names.update(dict.fromkeys(accepted, sets.setdefault(runs(~outside[POINTS]), len(sets))))
    return {"names": dict(sorted(names.items())), "sets": list(sets)}


def main(wanted: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for derive in (classes, normalization, lowercase, scripts, folding, properties, graphemes):
        if not wanted or derive.__name__ in wanted:
            path = FOLDER / f"{derive.__name__}.json"
            rows = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in derive().items())
            path.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="ascii")
            print(f"{path}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
