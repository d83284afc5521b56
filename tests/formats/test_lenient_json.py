import gc
import json

import pytest
import tokenizers

from tests.support import DATA, ROOT
from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.json.lenient import parse_json

VALUE = {
    "version": "1.0",
    "added_tokens": [{"id": 0, "content": "<|end|>"}, {"id": 1, "content": "東京 🤗"}],
    "pattern": "a|b\\|c",
    "merges": [["{", "}"], ["|", "\u2028"]],
    "scores": [1, -2.5e-3, None, True, False],
}
PRETTY = json.dumps(VALUE, indent=2, ensure_ascii=False)
FLAT = "\n".join(line.strip(" ") for line in PRETTY.split("\n"))
ONE_LINE = json.dumps(VALUE)


def parse(text, **options):
    return parse_json(text if isinstance(text, bytes) else text.encode(), name="t.json", **options)


def in_table(text):
    return "\n".join(f"| {line} |" for line in text.split("\n"))


@pytest.mark.parametrize("text", [PRETTY, ONE_LINE, PRETTY.replace("\n", "\r\n"), f"\n\n{PRETTY}\n"])
def test_clean_json_has_no_notices(text):
    assert (parse(text).value, parse(text).notices) == (VALUE, ())


@pytest.mark.parametrize(
    ("saved", "notice"),
    [
        (PRETTY.encode("utf-8-sig"), "BOM"),
        (PRETTY.encode("utf-16"), "UTF-16"),
        (PRETTY.encode("utf-16-be"), "UTF-16"),
        (f"tokenizer.json\r\n\r\n{PRETTY}".encode("utf-16"), "1 line before"),
        (f"[Download](x)\n[1] a note\n{{title}}\n[2024-01-01] 21.7 kB\n{FLAT}", "4 lines before"),
        (f"{PRETTY}\n© 2026\n[Terms](x)", "2 lines after"),
        (f"```json\n{PRETTY}\n```\n", "```json"),
        (f"const config = {ONE_LINE};", "const config"),
        (in_table(FLAT), "table bars"),
        (in_table(FLAT).replace("\n", "\r\n"), "table bars"),
        ("| |\n|---|\n" + in_table(FLAT.replace("|", "\\|")), "table bars"),
        ("\n".join(f"| {n} | {line} |" for n, line in enumerate(FLAT.split("\n"), 1)), "table bars"),
        (PRETTY.replace("  ", "\xa0 "), "no-break spaces"),
        (f"{FLAT}\n{FLAT[:90]}", "a cut-off second copy"),
        (f"{FLAT}\n{FLAT[:90]}\nShow more", "a cut-off second copy"),
        (ONE_LINE + ONE_LINE[:50], "a cut-off second copy"),
        (f"{PRETTY}\n{PRETTY}", "a second copy"),
    ],
    ids=range(17),
)
def test_a_copy_opens_with_a_notice_of_what_was_skipped(saved, notice):
    parsed = parse(saved)
    assert parsed.value == json.loads(parsed.text) == VALUE
    assert notice in " ".join(parsed.notices)


@pytest.mark.parametrize("path", sorted((DATA / "starter").iterdir()), ids=lambda path: path.stem)
def test_a_starter_file_equals_its_clean_sample(path):
    [clean] = (ROOT / "sample_configs").rglob(f"{path.stem}.json")
    assert parse(path.read_bytes()).value == json.loads(clean.read_bytes())


@pytest.mark.parametrize("text", [PRETTY, FLAT, ONE_LINE, f"title\n{FLAT}"], ids=range(4))
def test_a_file_cut_off_anywhere_is_called_that(text):
    data = text.encode()
    for end in range(data.index(b"{") + 1, len(data)):
        with pytest.raises(TokvizError, match="cut off"):
            parse(data[:end])


@pytest.mark.parametrize("text", [PRETTY, FLAT, ONE_LINE], ids=range(3))
def test_a_file_that_lost_its_start_never_opens_as_an_inner_value(text):
    for start in range(1, len(text)):
        with pytest.raises(TokvizError):
            parse(text[start:])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('title\n{\n"a": 1\n"b": [\n{"c": 2}\n]}', "line 4, column 1"),
        ('| { |\n| "a": oops |\n| } |', "line 2, column 8"),
        ('{"a": [1,\n]}', "comma"),
        ("{'a': 1}", "double quotes"),
        ('{"a": [1, ...]}', "shortened"),
        ('{"a": {}},\n"model": {}}', "closes too early"),
        ('{"a": 1}\n{"a": 2}', "2 JSON values"),
        ('{"a": "NaN",\n "b": NaN}', 'line 2, column 7: "NaN"'),
        ('{"a": -Infinity}', "-Infinity"),
        ('{"a": 1e999}', "1e999"),
        ('{"a": ' + "9" * 400 + "}", "column 7"),
        ('{"a": ' + "9" * 5000 + "}", "column 7"),
        ('x\n{"a": "\\ud83e"}', r"line 2, column 8: \\ud83e is half"),
        ('{"\\udd17": 1}', "half of a surrogate pair"),
        (b'{\n"caf\xe9": 1}', "line 2: byte 0xE9"),
        (b'{"a": "\xed\xa0\x80"}', "not valid UTF-8"),
        (" \n", "empty"),
        ("hello", "contains no JSON"),
    ],
    ids=range(18),
)
def test_an_error_names_its_place_and_cause(text, message):
    with pytest.raises(TokvizError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "literal",
    [
        "NaN",
        "1e999",
        "1e308",
        "9" * 400,
        "9" * 30,
        '"\\ud83e"',
        '"\\\\ud83e"',
        '"\\ud83e\\udd17"',
        f'"{"9" * 400}"',
    ],
    ids=lambda literal: literal[:14],
)
def test_odd_literals_are_refused_exactly_where_the_library_refuses_them(literal):
    text = '{"model": {"type": "WordLevel", "vocab": {}, "unk_token": "u", "extra": ' + literal + "}}"
    try:
        tokenizers.Tokenizer.from_str(text)
    except Exception:
        with pytest.raises(TokvizError):
            parse(text)
    else:
        assert parse(text).value == json.loads(text)


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(LimitError, match="200 levels"):
        parse('{"a": ' + "[" * depth + "]" * depth + "}")
    assert gc.isenabled()


def test_the_deepest_sequence_is_left_for_the_engine_to_name():
    assert parse((DATA / "faulty/nest-64.json").read_bytes()).value["normalizer"]["type"] == "Sequence"


def test_json_lines_become_a_list_and_lose_no_line():
    assert parse('title\n{"a": 1}\r\n\r\n{"a": 1}\n{"a": 2}\n', lines=True).value == [
        {"a": 1},
        {"a": 1},
        {"a": 2},
    ]
    with pytest.raises(TokvizError, match="cut off"):
        parse('{"a": 1}\n{"a": 2}\n{"a"', lines=True)
    with pytest.raises(TokvizError, match="line 2"):
        parse('{"a": 1}\noops"a": 2}\n{"a": 3}', lines=True)


def test_data_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(LimitError, match="limit"):
        parse(PRETTY)
