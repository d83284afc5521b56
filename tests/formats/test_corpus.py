import codecs
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tokviz import TokvizError, limits
from tokviz.formats.corpus import ColumnError, Corpus, CorpusPass
from tokviz.formats.corpus.languages import language_sample

TEXTS = ["Hello, world", 'She said "hi"; twice', " café 東京 🤗"]
CSV = 'id,text,score\n1,"Hello, world",1.5\n2,"She said ""hi""; twice",2\n3, café 東京 🤗,3\n'
SEMICOLONS = 'id;text;score\n1;Hello, world;1,5\n2;"She said ""hi""; twice";2\n3; café 東京 🤗;3\n'
LINES = "\n".join(TEXTS) + "\n"
JSONL = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in TEXTS)


def reading(name, data, **options):
    return CorpusPass(Corpus(name, data.encode() if isinstance(data, str) else data, **options))


def texts(name, data, **options):
    return [text for _, text in reading(name, data, **options)]


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, row_group_size=2)
    return out.getvalue()


SAVED = {
    "as it is": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line ending": lambda text: text[:-1].encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize(("name", "clean"), [("a.txt", LINES), ("a.CSV", CSV), ("a.jsonl", JSONL)])
def test_every_way_of_saving_gives_the_same_texts(name, clean, how):
    assert texts(name, SAVED[how](clean)) == TEXTS


@pytest.mark.parametrize(
    "table",
    [
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "Reviews\n\n" + CSV,
        "Reviews, as exported, in May\n" + CSV,
        "Reviews;;\nExported;2024-05-01;\n;;\n" + SEMICOLONS + ";;\n",
        CSV.replace("\n", ",\n"),
        CSV.replace("id,text", ", Text "),
        CSV.replace("text", "utterance"),
        'text\nHello, world\n"She said ""hi""; twice"\n café 東京 🤗\n',
        'A title\n\ntext\nHello, world\n"She said ""hi""; twice"\n café 東京 🤗\n',
        'id, text\n1, "Hello, world"\n2, "She said ""hi""; twice"\n3, " café 東京 🤗"\n',
        "id\ttext\n" + "".join(f"1\t{text}\n" for text in TEXTS),
    ],
)
def test_tables_as_people_save_them(table):
    assert texts("a.csv", table) == TEXTS


def test_tsv_may_use_quotes_or_not():
    assert texts("a.tsv", 'id\ttext\n1\t"Hi," she said\n2\t"open\n') == ['"Hi," she said', '"open']
    assert texts("a.tsv", 'id\ttext\n1\t"a\tb"\n') == ["a\tb"]


def test_a_row_has_the_line_on_which_it_starts():
    assert list(reading("a.csv", 'Title\nid,text\n1,"a\r\nb"\n\n2,\n3,c\n')) == [(3, "a\nb"), (7, "c")]
    assert list(reading("a.txt", "a\n\nb\u2028c\x0cd\n")) == [(1, "a"), (3, "b\u2028c\x0cd")]


def test_a_document_keeps_its_line_endings():
    assert texts("a.csv", "a\r\n\nb\n", format="document") == ["a\n\nb\n"]


def test_nested_fields_bare_strings_and_nulls():
    records = [{"translation": {"en": "cat", "fr": "chat"}}, {"translation": {"en": "dog", "fr": None}}]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    assert texts("a.jsonl", lines, column="translation.fr") == ["chat"]
    columns = parquet(translation=[record["translation"] for record in records])
    assert texts("a.parquet", columns, column="translation.fr") == ["chat"]
    assert texts("a.jsonl", '"a"\n"b"\n') == ["a", "b"]


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.dictionary(pa.int32(), pa.string())], ids=str
)
def test_parquet_is_known_by_its_content(kind):
    data = parquet(id=[1, 2, 3, 4], words=pa.array([None, *TEXTS]).cast(kind))
    assert list(reading("no ending", data)) == list(enumerate(TEXTS, 2))


BAD_ROWS = [
    ("a.txt", b"a\ncaf\xe9\nb\n", "line 2: byte 0xE9 is not UTF-8"),
    ("a.csv", "id,text\n1,a\n2,x,y\n3,b\n", "line 3: the header has 2 cells and this row has 3"),
    ("a.csv", "id,text\n1,a\nTotal\n3,b\n", "line 3: the header has 2 cells and this row has 1"),
    ("a.csv", 'id,text\n1,a\n2,"x"y\n3,b\n', "line 3: a quoted cell is not closed"),
    ("a.csv", 'id,text\n1,a\n3,b\n2,"x\n4,y\n', "line 4: a quoted cell .* runs on to line 5"),
    ("a.csv", "id,text\n1,a\nid,text\n3,b\n", "line 3: it repeats the header"),
    ("a.jsonl", '{"text":"a"}\n\n{"text":\n{"text":"b"}', "line 3: .* is not JSON"),
    ("a.jsonl", '{"text":"a"}\n{"txt":"x"}\n{"text":"b"}', 'line 2: .* has no field "text"'),
    ("a.jsonl", '{"text":"a"}\n{"text":[1]}\n{"text":"b"}', r'line 2: "text" is \[1\], not a text'),
    ("a.jsonl", '{"text":"a"}\n{"text":"\\ud83e"}\n{"text":"b"}', r"line 2: U\+D83E is half"),
    ("a.jsonl", '{"text":"a"}\n' + "[" * 100_000 + '\n{"text":"b"}', "line 2: .* too deep"),
    ("a.parquet", parquet(text=[b"a", b"\xff", b"b"]), "row 2: byte 0xFF"),
]


@pytest.mark.parametrize(("name", "data", "message"), BAD_ROWS, ids=[case[2] for case in BAD_ROWS])
def test_a_bad_row_is_reported_with_its_line_and_can_be_skipped(name, data, message):
    with pytest.raises(TokvizError, match=f"{name}, {message}"):
        texts(name, data)
    skipping = reading(name, data, skip_bad_rows=True)
    assert [text for _, text in skipping] == ["a", "b"]
    assert f"{message.partition(':')[0]} was skipped" in skipping.log.notices()[0]


@pytest.mark.parametrize(
    ("name", "data", "column", "message"),
    [
        ("a.csv", "question,answer\nWhy?,Because\n", None, "not clear which column"),
        ("a.csv", "1,Hello there\n2,Good day\n", None, "has no header"),
        ("a.csv", "Hello there.\nGood day.\n", None, "has no header"),
        ("a.csv", CSV, "txet", 'no column "txet".* Did you mean "text"'),
        ("a.csv", "text,text\na,b\n", None, "several columns called"),
    ],
)
def test_an_unclear_column_is_not_guessed(name, data, column, message):
    with pytest.raises(ColumnError, match=message):
        texts(name, data, column=column)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xlsx", b"PK\x03\x04\0\0", "Excel"),
        ("a.json", '[{"text": "a"}]', "not JSON Lines"),
        ("a.parquet", parquet(text=TEXTS)[:-20], "cannot be read as Parquet"),
        ("a.parquet", parquet(text=[1]), "not text"),
        ("a.txt.gz", gzip.compress(LINES.encode())[:-12], "cut off"),
        ("a.txt", LINES.encode("utf-16")[:-1], "cut off"),
        ("a.png", b"\x89PNG" + bytes(50), "NUL bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named_for_what_they_are(name, data, message):
    with pytest.raises(TokvizError, match=message):
        texts(name, data)


def test_records_and_unpacked_uploads_are_bounded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_RECORD_CHARS", 50)
    monkeypatch.setattr(limits, "MAX_UNPACKED_CORPUS_CHARS", 1000)
    with pytest.raises(TokvizError, match="line 2 is longer than the limit of 50"):
        texts("a.jsonl", f'"a"\n"{"a" * 60}"\n')
    for name, data in [("a.gz", gzip.compress(b"\n" * 2000)), ("a", parquet(text=["a" * 100] * 20))]:
        with pytest.raises(TokvizError, match="unpacks to more than the limit of 1,000"):
            texts(name, data)


def test_the_sample_has_as_many_sentences_in_each_language():
    assert [len(list(CorpusPass(corpus))) for corpus in language_sample()] == [8] * 16
