import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import tokenizers

from tests.support import sweeps
from tests.support.sweeps import GPT2, LLAMA3, O200K, call_for_format
from tests.support.tiers import marked
from tokviz import TokvizError, limits
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT
from tokviz.engine.patterns import Pattern, cost, search
from tokviz.engine.patterns.oniguruma import Oniguruma
from tokviz.engine.patterns.sets import named
from tokviz.errors import LimitError

each_dialect = pytest.mark.parametrize(
    ("format", "syntax"),
    [("1.0", "oniguruma"), *marked("reference_env", ("2.0", "oniguruma"), ("2.0", "fancy_regex"))],
)

TEXTS = [
    "ab a\nb\n",
    "aab  AB-1 ²é\r\nÉ_\n\n",
    "ssßſK{1},]^[&b:\\a\t<#>",
    "a",
    "It'S 1234567 ba1ab2aa .x\x01\x00\x80\x9f東京 👩\u200d👧",
    "bbabaabéèéé",
]
CORNERS = r"""
    \p{N}{1,3}+ a{2}? a{1,2}+ a{,2} a{,} a{ a{2}{2} a** a?+ a++ a{100001}b
    ^ $ ^$ \A \z \Z \n^ (?<!^) \h \H \b \B
    \R \N \O \w [\w] \W [\W] \d \s (?i)ss (?i)ß (?i)[ß] (?i)k (?i)[^a-z] (?i)\p{Lu} (?i)[\p{Lu}] (?i:'s) (?m).
    (?m)^ (?s). (?U)a+ (?W)\w (?P)\p{Alpha} a(?i)b|A (?:(?i))A ((?i))A [[:alpha:]] [[:^upper:]] [[:punct:]]
    [[:foo:]] [a-z&&[^b]] [\p{L}&&[^\p{Han}]] [a[é]] [a-z--b] []] [] [^] [a-] [b-a] [\w-] [\w-.] [a-\d] \x41
    \xe9 \xc3\xa9 \x{e9} \u00e9 \u{e9} \x{110000} \ud800 [\x00-\x1f\x7f-\x9f] [^\x00-\x7F] \101 \0 \cA \e \i
    \p{Han} \p{^L} \P{^L} \pL \p{Latn} \p{IsL} \p{Script=Latin} \p{InBasicLatin} \p{Nope} \p{L (?<n>a)\k<n>
    (?P<n>a) (?'n'a) (?<1>a) (.)\1+ (a)\2 (?<n>a)\1 (?<=a+)b (?<=a|bb)a (?<!(a))b (?<=(?=a))a (?<=^|\s)a a\Kb
    (?#c)a (?#c (a a) * a|* \b+ (?=a)* (?:)+ (a*)* (|a)+ a*? a??b? |a a| (?>a|ab)b \<a \b{start} \
""".split()  # noqa: SIM905

ATOMS = r"""
    a b s ß A é 1 \. . \w \W \s \S \d \h \n \p{L} \P{Lu} \x41 [ab] [^a\s] [\w&&[^b]] [[:upper:]-]
""".split()  # noqa: SIM905
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\z", r"\Z", "(?<=a)", r"(?<!\s|ab)"]
REPEATS = ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "++", "?+", "{2}", "{1,2}", "{2,}", "{1,2}+"]


def generated(chance, depth=0):
    """Return a random pattern. Its repeated groups cannot be empty, because engines differ on those."""

    def item():
        kind = chance.random()
        if kind < 0.15:
            return chance.choice(ANCHORS)
        if kind < 0.25 and depth < 2:
            return f"({chance.choice(['?=', '?!', '?>', '?i:', '?m:'])}{generated(chance, depth + 1)})"
        if kind < 0.4 and depth < 2:
            body = f"(?:{generated(chance, depth + 1)}){chance.choice(ATOMS)}"
            return f"({body}){chance.choice(REPEATS)}"
        return chance.choice(ATOMS) + chance.choice(REPEATS)

    return "|".join("".join(item() for _ in range(chance.randint(1, 3))) for _ in range(chance.randint(1, 3)))


def spans(pattern, text, syntax="oniguruma"):
    _, starts, ends = Pattern(pattern, syntax=syntax, dialect=DIALECT_OF_FORMAT["1.0"]).find([text])
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def library_spans(pattern, text):
    splitter = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "removed", invert=True)
    return [span for _, span in splitter.pre_tokenize_str(text)]


@each_dialect
def test_corners_of_a_dialect_are_accepted_refused_and_matched_as_in_the_library(format, syntax):
    patterns = [*CORNERS, "(?x) a + # note", "(?x)[a b]", "", GPT2, LLAMA3, O200K]
    assert call_for_format(format, sweeps.different_matches, patterns, TEXTS, syntax) == []


@pytest.mark.reference_env
@pytest.mark.slow
@each_dialect
def test_generated_patterns_match_as_in_the_library(format, syntax):
    chance = random.Random(0)
    patterns = [generated(chance) for _ in range(300)]
    short = [text[at : at + 7] for text in TEXTS for at in range(0, len(text), 7)]  # some are exponential
    assert call_for_format(format, sweeps.different_matches, patterns, short, syntax) == []


def test_a_pattern_that_tells_many_characters_apart_matches_as_in_the_library():
    chars = "".join(map(chr, range(0x4E00, 0x5000)))
    pattern = "|".join(sweeps.random_texts(chars, 600, 2))
    assert sweeps.different_matches([pattern], sweeps.random_texts(chars + "a", 50, 40), "oniguruma") == []


@pytest.mark.parametrize("literal", ["a", "aa", ".", "\0", "é東"])
def test_a_literal_is_found_as_in_the_library(literal):
    texts = sweeps.random_texts("aa.\0\x01é東", 200)
    counts, starts, ends = Pattern(literal, syntax="literal", dialect=DIALECT_OF_FORMAT["1.0"]).find(texts)
    splitter = tokenizers.pre_tokenizers.Split(literal, "removed", invert=True)
    expected = [[span for _, span in splitter.pre_tokenize_str(text)] for text in texts]
    assert counts.tolist() == list(map(len, expected))
    assert list(zip(starts, ends, strict=True)) == [span for found in expected for span in found]


def test_no_texts_have_no_matches():
    assert [
        len(column) for column in Pattern("a*", syntax="oniguruma", dialect=DIALECT_OF_FORMAT["1.0"]).find([])
    ] == [0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", [GPT2, LLAMA3, O200K])
@pytest.mark.parametrize("unit", [" ", "\n", "A", "東", "\u0301"])
def test_well_known_patterns_take_a_megabyte_of_one_character(pattern, unit):
    text = "\n" + unit * 1_000_000 + "a"
    assert spans(pattern, text) == library_spans(pattern, text)


@pytest.mark.parametrize(
    ("pattern", "linear"),
    [
        *((pattern, True) for pattern in (GPT2, LLAMA3, O200K, " {2,}", r"\w+|[^\w\s]+")),
        *((pattern, False) for pattern in (r"\s*[\r\n]+|\w+", " +$", "(a|aa)+b", "a*b|a", "a?" * 30 + "b")),
        *((pattern, False) for pattern in ("a*b|a+c", "(?=a+)a", "a+?b", "a{1,9}" * 5 + "b", r"(a)\1")),
    ],
)
def test_only_patterns_that_cannot_be_slow_run_without_a_clock(pattern, linear):
    assert cost.is_linear(Oniguruma(pattern).parse(), named(r"\s", "tokenizers-0.23")) == linear


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("(a|aa|a)+$|b", "a" * 1000 + "!"), (r"\s*[\r\n]+|\w+", " " * 100_000 + "a")],
    ids="ab",
)
def test_a_costly_pattern_is_stopped(pattern, text, monkeypatch):
    monkeypatch.setattr(limits, "max_pattern_seconds", lambda chars, matches: 0.2)
    with pytest.raises(LimitError, match=r"needs more than 0\.2 s.*simplify its repeats"):
        spans(pattern, text)


@pytest.mark.parametrize("pattern", [r"\w+(?=\s)|\d", "(?:a|b)*", "|a+b", r"\b(?=\w+ )"])
def test_a_search_that_is_interrupted_often_finds_the_same_matches(pattern, monkeypatch):
    monkeypatch.setattr(search, "_TURN_SECONDS", 0.000_005)
    assert sweeps.different_matches([pattern], ["baab 12 a é " * 300], "oniguruma") == []


def test_other_threads_do_not_use_up_a_pattern_s_time(monkeypatch):
    monkeypatch.setattr(limits, "max_pattern_seconds", lambda chars, matches: 0.3)
    pattern, text = r"\w+(?=\s)|\S", "The tide turns at five. " * 1500
    with ThreadPoolExecutor(30) as pool:
        found = list(pool.map(lambda _: spans(pattern, text), range(30)))
    assert found == [library_spans(pattern, text)] * 30


@pytest.mark.parametrize(
    "pattern",
    [
        "(?:(?:a{1000}){1000}){1000}",
        "(" * 5000 + "a" + ")" * 5000,
        "[" * 5000 + "a" + "]" * 5000,
        "(?:" * 30 + "a" + ")+" * 30,
        "a" + "{0,2}" * 5000,
        "(?:" * 30 + "a" + ("{0,2}" * 30 + ")") * 30,
        r"[\w\d]" * 5000,
        "a" * 200_000,
    ],
    ids=range(8),
)
def test_a_pattern_that_is_costly_to_compile_is_refused(pattern):
    with pytest.raises(LimitError, match="simplify it"):
        Pattern(pattern, syntax="oniguruma", dialect=DIALECT_OF_FORMAT["1.0"])


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a", r'"\(a" is not a valid pattern: a "\(" is never closed \(near character 2\); add'),
        ("(?P<x>a)", r"write a named group as \(\?<name>…\)"),
        (r"\p{Letterz}", '"letterz" is not a known property'),
        (r"(?<x>a\g<x>?)", "a call of a group is not supported by tokviz"),
    ],
)
def test_a_refusal_names_the_cause(pattern, message):
    with pytest.raises(TokvizError, match=message):
        Pattern(pattern, syntax="oniguruma", dialect=DIALECT_OF_FORMAT["1.0"])
