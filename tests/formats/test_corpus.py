import codecs
import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import DATA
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


@pytest.mark.parametrize(
    ("name", "options", "count", "column"),
    [
        ("header-with-spaces.csv", {}, 3, "Review text"),
        ("cell-named-like-a-column.csv", {}, 4, "Customer feedback"),
        ("cp1252.csv", {"encoding": "cp1252"}, 2, "Réponse"),
        ("array-of-texts.json", {}, 2, None),
        ("array-of-records.json", {}, 2, "text"),
        ("chat.jsonl", {}, 2, None),
    ],
)
def test_the_sample_tables(name, options, count, column):
    rows = CorpusPass(Corpus(name, DATA / "inputs/tables" / name, **options))
    assert (len(list(rows)), rows.log.column) == (count, column)
    assert column in (None, "text") or f'"{column}", whose header is on line 1' in rows.log.notices()[0]


@pytest.mark.parametrize(
    ("table", "column", "expected"),
    [
        ("Kind of note,What was said\ntext,Hello\nbody,Bye\n", "What was said", ["Hello", "Bye"]),
        ("Full name,Your answer,Score\nAl,Good,n/a\nBo,Bad,2\n", "Your answer", ["Good", "Bad"]),
        ("Feedback\nGreat\ncomment\nPoor\n", None, ["Great", "comment", "Poor"]),
        (
            "Name,What did you think of it?\nAl,comment\nBo,Fine\n",
            "what did you think of it?",
            ["comment", "Fine"],
        ),
        ("Survey of May 2024.,draft\nNo,Answer\n1,Good\n2,Bad\n", None, ["Good", "Bad"]),
        ("Exported by,Al\n\nname,text\nAl,Good\nBo,Bad\n", None, ["Good", "Bad"]),
        ("Review\nid,text\n1,Good\n2,Bad\n", None, ["Good", "Bad"]),
        (",text,,\n0,Good,x,y\n1,Bad,x,y\n", None, ["Good", "Bad"]),
        (",Feedback\n0,Good\n1,Bad\n", None, ["Good", "Bad"]),
        ("Name,2023,What was said\nAl,a,review\nBo,b,Bad\n", "What was said", ["review", "Bad"]),
        ("Name,Any remarks?,Score\nAl,Good,n/a\nBo,Bad,2\n", "Any remarks?", ["Good", "Bad"]),
        ("userId,说明\nu1,好\nu2,不好\n", None, ["好", "不好"]),
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(table, column, expected):
    assert texts("a.csv", table, column=column) == expected


def test_the_header_row_can_be_chosen():
    table = "one,two\nkind,said\nx,Good\n"
    assert texts("a.csv", table, header_row=2, column="said") == ["Good"]
    assert texts("a.csv", table, header_row=0, column="2") == ["two", "said", "Good"]
    assert texts("a.csv", "1,Hello there\n2,Good day\n", header_row=0) == ["Hello there", "Good day"]
    with pytest.raises(TokvizError, match="No row starts on line 9"):
        texts("a.csv", table, header_row=9)


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "C’est ça"), ("shift_jis", "表示"), ("utf-16-le", "é")]
)
def test_the_encoding_can_be_chosen(encoding, text):
    assert texts("a.csv", f"id,{text}\n1,{text}\n".encode(encoding), encoding=encoding, column=text) == [text]


def test_a_wrong_encoding_is_named_in_a_message_that_can_be_shown():
    for name, data in [("a.csv", "Numéro;Réponse\n1;a\n"), ("a.jsonl", '{"é": "a"}')]:
        with pytest.raises(
            TokvizError, match=r"byte 0xE9 is not UTF-8\. Choose the file's encoding"
        ) as error:
            texts(name, data.encode("cp1252"))
        assert not isinstance(error.value, ColumnError)
    for encoding in ("utf-9", "base64", ""):
        with pytest.raises(TokvizError, match="is not an encoding"):
            texts("a.txt", "a", encoding=encoding)


@pytest.mark.parametrize("rows_before", [0, 300])
def test_a_stray_quote_in_a_tsv_joins_no_rows(rows_before):
    cells = ["x"] * rows_before + ['"It is open', "between", 'a 12"', "z"]
    rows = reading("a.tsv", "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells))
    assert [text for _, text in rows] == cells
    assert f"line {rows_before + 2}: A quote was read as text" in rows.log.notices()[0]


@pytest.mark.parametrize(
    ("name", "table"), [("a.tsv", 'id\ttext\n1\t"a\nb"\n'), ("a.csv", 'id,text\n1,"a\n2,b"\n')]
)
def test_quotes_that_may_join_rows_get_a_notice(name, table):
    rows = reading(name, table)
    assert len(list(rows)) == 1
    assert "Quotes join lines 2 to 3" in rows.log.notices()[0]


FRAME = pd.DataFrame({"id": ["a", "b", "c"], "text": TEXTS, "score": [1, None, 3]})


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(TEXTS),
        json.dumps([None, *TEXTS], indent=1),
        json.dumps(FRAME.to_dict("records")),  # with NaN
        json.dumps(FRAME.to_dict("list"), indent=2),
        json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
        "\n".join(json.dumps(record, indent=2) for record in FRAME.to_dict("records")),
        FRAME.to_json(),
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="records", indent=2),
        FRAME.to_json(orient="table"),
    ],
    ids=range(10),
)
def test_a_json_document_is_a_corpus(data):
    assert texts("a.json", data) == TEXTS


MESSAGES = [{"role": "user", "content": "Name a river."}, {"role": "assistant", "content": "The Ebro."}]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": MESSAGES},
        {"prompt": "Name a river.", "messages": MESSAGES},
        {"conversations": [{"from": each["role"], "value": each["content"]} for each in MESSAGES]},
        {"messages": [{**each, "content": [{"type": "text", "text": each["content"]}]} for each in MESSAGES]},
        {"messages": [*MESSAGES, {"role": "assistant", "content": None}]},
        {"prompt": "Name a river.", "completion": "The Ebro."},
        {"prompt": MESSAGES[:1], "completion": MESSAGES[1:]},
        {"instruction": "Name a river.", "input": "", "output": "The Ebro."},
    ],
    ids=range(8),
)
def test_a_conversation_is_measured_by_its_messages(record):
    records = [{"id": "a1", **record}, {"id": "a2", **record}]
    files = {"a.jsonl": "\n".join(map(json.dumps, records)), "a.json": json.dumps(records)}
    files["a.parquet"] = parquet(**{key: [each[key] for each in records] for key in records[0]})
    for name, data in files.items():
        rows = reading(name, data)
        assert [text for _, text in rows] == ["Name a river.\nThe Ebro."] * 2
        assert "contains conversations" in rows.log.notices()[0]


def test_a_nested_conversation_is_preferred_to_the_fields_around_it():
    request = json.dumps({"custom_id": "a", "method": "POST", "body": {"messages": MESSAGES}})
    assert texts("a.jsonl", f"{request}\n{request}") == ["Name a river.\nThe Ebro."] * 2


def test_json_that_is_read_as_plain_text_gets_a_notice():
    rows = reading("standard input", JSONL)
    assert len(list(rows)) == 3
    assert "looks like JSON" in rows.log.notices()[0]


def test_a_field_of_chat_data_can_be_chosen():
    record = json.dumps({"prompt": "a", "completion": "b", "chosen": MESSAGES})
    assert texts("a.jsonl", record, column="completion") == ["b"]
    assert texts("a.jsonl", record, column="chosen") == texts("a.json", json.dumps(MESSAGES))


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
        ("a.csv", "review,Feedback\nyes,It works very well\n", None, "not clear which column"),
        ("a.jsonl", '{"id": "a1", "turns": ["Hi"]}\n' * 2, None, "not clear which column"),
        ("a.jsonl", '{"source": "web", "turns": [{"said": "Name a river"}]}\n' * 2, None, "not clear which"),
        ("a.csv", "ham,Ok then\nspam,Win a prize now\nham,See you at six\n", None, "has no header"),
        ("a.jsonl", '{"source": "web", "contents": [{"parts": ["Hi"]}]}\n' * 2, None, "not clear which"),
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
        ("a.json", '[{"text": "a"},', "cut off"),
        ("a.parquet", parquet(text=TEXTS)[:-20], "cannot be read as Parquet"),
        ("a.parquet", parquet(text=[1]), "not text"),
        ("a.txt.gz", gzip.compress(LINES.encode())[:-12], "cut off"),
        ("a.txt", LINES.encode("utf-16")[:-1], "cut off"),
        ("a.png", b"\x89PNG\r\n" + bytes(50), "a PNG image"),
        ("a.bin", b"\x7fELF" + bytes(50), "NUL bytes"),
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
