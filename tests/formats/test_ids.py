import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import DATA
from tokviz.errors import TokvizError
from tokviz.formats.ids import SeveralListsError, find_id_lists, parse_ids

IDS = [101, 7592, 102]
TOKENS = ["[CLS]", "hello", "[SEP]"]
FRAME = pd.DataFrame({"token": TOKENS, "id": IDS, "start": [0, 0, 0], "end": [0, 5, 0]})
PRINTED = [json.loads(line) for line in (DATA / "inputs/pasted-ids.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "[101, 7592, 102]",
        "[[101,7592,102]]",
        "(101, 7592, 102,)",
        "101 7592 102",
        "101, 7592, 102",
        "101;7592;102",
        "101\t7592\xa0102",
        "\ufeff101\r\n7592\r\n102\r\n",
        '"101 7592 102"',
        '["101", "7592", "102"]',
        "`[101, 7592, 102]`",
        "```python\n[101, 7592, 102]\n```",
        "tensor([[ 101, 7592,\n          102]], device='cuda:0')",
        "tensor([101., 7592., 102.], dtype=torch.float32)",
        "torch.tensor([101, 7592, 102])",
        "[tensor([101, 7592, 102], device='cuda:0')]",
        "[tensor(101), tensor(7592), tensor(102, device='cuda:0')]",
        str(np.array([IDS])),
        repr(np.array(IDS, dtype=np.int32)),
        repr(list(np.array(IDS))),
        "array([101, 7592, 102], shape=(3,), dtype=int32)",
        "<tf.Tensor: shape=(1, 3), dtype=int32, numpy=array([[ 101, 7592,  102]], dtype=int32)>",
        "tf.Tensor([[ 101 7592  102]], shape=(1, 3), dtype=int32)",
        "{'input_ids': [101, 7592, 102], 'token_type_ids': [0, 0, 0], 'attention_mask': [1, 1, 1]}",
        "{'token_type_ids': tensor([[0, 0, 0]]), 'input_ids': tensor([[ 101, 7592,  102]], device='cuda:0')}",
        '{"type_ids": [0, 0, 0], "ids": [101, 7592, 102]}',
        ">>> tok('hello').input_ids\n[101, 7592, 102]",
        "Out[3]: [101, 7592, 102]",
        "Token IDs: 101 7592 102",
        "expected = [101, 7592, 102];",
        "BigInt64Array(3) [ 101n, 7592n, 102n ]",
        "vec![101, 7592, 102]",
        "new long[]{101L, 7592L, 102L}",
        "[]int64{101, 7592, 102}",
        # Counts and other lists beside the ids
        "3 [101, 7592, 102]",
        "[101, 7592, 102] 3",
        "[101, 7592, 102]\n3",
        "[101, 7592, 102] (3 tokens)",
        "101 7592 102 (3)",
        "3 tokens: 101 7592 102",
        "3 tokens\n101 7592 102",
        "Tokens (3): [101, 7592, 102]",
        "Tokens: 3\n101\n7592\n102",
        "Token count: 3\nTokens: [101, 7592, 102]",
        "Length: 3\n101 7592 102",
        "count: 3\n101\n7592\n102",
        "101\n7592\n102\nTotal: 3",
        "Tokens: 3\nCharacters: 5\n[101, 7592, 102]",
        "n_tokens = 3 [101, 7592, 102]",
        "ids=101,7592,102 mask=1,1,1",
        "Type IDs: 0 0 0\nInput IDs: 101 7592 102\nAttention mask: 1 1 1",
        "Text: room 101\nTokens: ['[CLS]', '101', '[SEP]']\nIDs: [101, 7592, 102]",
        "{'text': 'see [1, 2] (3)', 'input_ids': [101, 7592, 102], 'labels': [-100, 7592, 102]}",
        "{'input_ids': [101, 7592, 102], 'offset_mapping': [(0, 0), (0, 5), (0, 0)], 'length': [3]}",
        '{"id": 7, "word_ids": [null, 0, null], "token_ids": [101, 7592, 102]}',
        "torch.Size([1, 3])\ntensor([[ 101, 7592,  102]])",
        "(1, 3) input_ids: [[101 7592 102]]",
        "[101, 7592, 102]\n[101, 7592, 102]",
        # Consoles and logs
        "In [4]: tok.encode('a', 2)\nOut[4]: [101, 7592, 102]",
        "$ llama-tokenize -m 7B.gguf --ids\n[101, 7592, 102]\nTotal number of tokens: 3",
        "2026-01-05 12:00:01,123 - INFO - token ids: [101, 7592, 102]",
        "[2026-01-05 12:00:01] [info] ids = 101 7592 102",
        "\x1b[33m101\x1b[39m, \x1b[33m7592\x1b[39m, \x1b[33m102\x1b[39m",
        '"{\\"ids\\": [101, 7592, 102]}"',
        # Servers
        "load: n_vocab = 30522\n   101 -> '[CLS]'\n  7592 -> '\n'\n   102 -> '''\nTotal number of tokens: 3",
        "tokens: [ '<s>':101, 'Hello':7592, ',':102 ]",
        '{"tokens":[{"id":101,"piece":"a"},{"id":7592,"piece":[195]},{"id":102,"piece":"]"}]}',
        '{"count":3,"max_model_len":512,"tokens":[101,7592,102],"token_strs":null}',
        '{"id":101,"text":"a","start":0}\n{"id":7592,"text":"b","start":1}\n{"id":102,"text":"c","start":2}',
        # JavaScript
        "{ input_ids: Tensor { ort_tensor: Tensor { cpuData: BigInt64Array(3) [ 101n, 7592n, 102n ], "
        "dims: [ 1, 3 ], size: 3 } }, attention_mask: Tensor { data: BigInt64Array(3) [ 1n, 1n, 1n ] } }",
        "(3) [101, 7592, 102]",
        "Uint32Array(3) [101, 7592, 102, buffer: ArrayBuffer(12), byteLength: 12, byteOffset: 0, length: 3]",
        '{"0":101,"1":7592,"2":102}',
        "0: 101\n1: 7592\n2: 102\nlength: 3",
        "const ids: number[] = [101, 7592, 102];",
        # Other languages
        "Encoding { ids: [101, 7592, 102], type_ids: [0, 0, 0], words: [None, Some(0), None], "
        "offsets: [(0, 0), (0, 5), (0, 0)], overflowing: [], sequence_ranges: {0: 1..2} }",
        "Ok([LlamaToken(101), LlamaToken(7592), LlamaToken(102)])",
        '[Token { id: 101, value: "a", offsets: (0, 1) }, Token { id: 7592, value: "b", offsets: (1, 2) }, '
        'Token { id: 102, value: "c", offsets: (2, 3) }]',
        "let ids: Vec<u32> = vec![101u32, 7592, 102];",
        "[[ 101, 7592,  102]]\nTensor[[1, 3], u32]",
        "[101, 7592, 102], shape=[3], strides=[1], layout=CFcf (0xf), const ndim=1",
        "&{Ids:[101 7592 102] TypeIds:[0 0 0] Tokens:[[CLS] ) [SEP]] Offsets:[[0 0] [0 1] [0 0]]}",
        "List<int>(3) { 101, 7592, 102 }",
        "int[3] { 101, 7592, 102 }",
        "std::vector<int64_t> ids = {101, 7592, 102};",
        "$1 = std::vector of length 3, capacity 4 = {101, 7592, 102}",
        "(std::vector<int>) ids = size=3 {\n  [0] = 101\n  [1] = 7592\n  [2] = 102\n}",
        "Array\n(\n    [0] => 101\n    [1] => 7592\n    [2] => 102\n)",
        "array(3) {\n  [0]=>\n  int(101)\n  [1]=>\n  int(7592)\n  [2]=>\n  int(102)\n}",
        "[1]  101 7592\n[3]  102",
        "c(101L, 7592L, 102L)",
        "3-element Vector{Int64}:\n  101\n 7592\n  102",
        "▿ 3 elements\n  - 0 : 101\n  - 1 : 7592\n  - 2 : 102",
        "val res0: Array[Int] = Array(101, 7592, 102)",
        "input_ids:\n- 101\n- 7592\n- 102\nattention_mask:\n- 1\n- 1\n- 1",
        "\n".join(f"{id_:.18e}" for id_ in IDS),
        # One line or one tuple for each token
        str(pd.Series(IDS, name="input_ids")),
        str(pd.Series(IDS, index=[40, 7, 19])),
        pd.Series(IDS, index=[5, 6, 7]).to_string(),
        pd.Series(IDS, index=TOKENS).to_string(),
        str(pd.DataFrame(IDS)),
        str(pd.DataFrame([IDS])),
        str(pd.DataFrame({"input_ids": IDS, "attention_mask": 1})),
        str(pd.DataFrame({"text": ["hello"], "input_ids": [IDS]})),
        str(FRAME),
        FRAME.to_csv(),
        FRAME.to_csv().replace("\n", "\n,,,,\n"),
        FRAME.to_csv(index=False, sep="\t"),
        FRAME.to_json(orient="records"),
        "input_ids\n101\n7592\n102",
        "| # | Token | ID |\n|---|---|---|\n| 1 | [CLS] | 101 |\n| 2 | , | 7592 |\n| 3 | [SEP] | 102 |",
        "101\t[CLS]\n7592\t(\n102\t2024",
        "'[CLS]' -> 101\n' hello there' -> 7592\n'[SEP]' -> 102",
        "[CLS]: 101\nsize: 7592\n[SEP]: 102",
        "Token 0: 101\nToken 1: 7592\nToken 2: 102",
        "ids[0] = 101\nids[1] = 7592\nids[2] = 102",
        "id=101 start=0 end=0\nid=7592 start=0 end=5\nid=102 start=5 end=5",
        "1. 101\n2. 7592\n3. 102",
        str(list(zip(TOKENS, IDS, strict=True))),
        str(list(enumerate(IDS))),
    ],
)
def test_every_way_to_print_a_list_gives_the_same_ids(text):
    assert parse_ids(text) == IDS


@pytest.mark.parametrize("case", PRINTED, ids=[case["printed_by"] for case in PRINTED])
def test_the_output_of_other_programs_is_read(case):
    if case["ids"] is None:
        with pytest.raises(SeveralListsError, match="prompt_token_ids"):
            parse_ids(case["text"])
    else:
        assert parse_ids(case["text"]) == case["ids"]


@pytest.mark.parametrize(
    ("text", "lists"),
    [
        ("[[101, 102], [101, 103]]", {"row 1": [101, 102], "row 2": [101, 103]}),
        ("{'ids': [1]}\n{'ids': [2]}", {"ids row 1": [1], "ids row 2": [2]}),
        ("[101, 102] [103]", {"row 1": [101, 102], "row 2": [103]}),
        ("expected: [1, 5]\nactual: [1, 6]", {"expected": [1, 5], "actual": [1, 6]}),
        ("ids: 101\n7592\n102", {"the numbers after 101": [7592, 102], "ids": IDS}),
        ("3\n101 7592 102", {"the numbers after 3": IDS, "": [3, *IDS]}),
        ("Characters\n11\n101, 102", {"the numbers after 11": [101, 102], "": [11, 101, 102]}),
        ("2 101\n5 7592\n9 102", {"column 2": IDS, "all columns": [2, 101, 5, 7592, 9, 102]}),
        ("a 101 7\nb 7592 9", {"column 2": [101, 7592], "column 3": [7, 9]}),
    ],
)
def test_the_user_chooses_among_lists_that_could_be_the_ids(text, lists):
    assert {each.name: each.ids for each in find_id_lists(text)} == lists
    with pytest.raises(SeveralListsError, match="2 lists"):
        parse_ids(text)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("101 7592\n2088 102", [101, 7592, 2088, 102]),
        ("0, 581,\n8999, 2", [0, 581, 8999, 2]),
        ("0\n1\n2", [0, 1, 2]),
        ("100,101", [100, 101]),
        ("[3, 5, 6, 7]", [3, 5, 6, 7]),
        ("ids: 5", [5]),
        ("tensor(5)", [5]),
        ("5", [5]),
    ],
)
def test_an_id_is_not_dropped_for_looking_like_an_index_or_a_count(text, ids):
    assert parse_ids(text) == ids


def test_a_list_describes_itself():
    [found] = find_id_lists(f"input_ids = {list(range(100, 120))}")
    assert str(found) == "20 ids from input_ids: [100, 101, 102, 103, 104, 105, …, 118, 119]"


@pytest.mark.parametrize("text", ["[]", "tensor([], dtype=torch.int64)", "{'input_ids': [[]]}"])
def test_an_empty_list_is_no_ids(text):
    assert parse_ids(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "no ids"),
        (repr(np.arange(2000)), "shortened"),
        (str(np.ones((2000, 2), dtype=int)), "shortened"),
        ("{'input_ids': tensor([[101, 7592,  ..., 0, 0]])}", "shortened"),
        ("101 7592 …", "shortened"),
        ("[101, 7592, ...", "shortened"),
        (str(pd.Series(range(100, 300))), "shortened"),
        ("[ 101, 7592, ... 900 more items ]", "shortened"),
        ("101, 7592]", "no opening bracket"),
        ("[[101, 7592], [101", "no closing bracket"),
        ('[{"id": 101}, {"id": 7592}', "no closing bracket"),
        ("101\n7,592\n102", "one id or several"),
        ("tensor([1.0100e+02, 7.5920e+03])", "Item 1"),
        ("101 7592 hello 102", 'Item 3, "hello"'),
        ("101 7592\n2088 oops", 'Item 4, "oops"'),
        ("System.Int32[]", "not a token id"),
        ("[CLS] 101\nhello 7592\nworld", "not a token id"),
        ("Tokens: 4", "not token ids"),
        ("Token type ids: [0, 0]", "not token ids"),
        ("0 [CLS]\n1 hello\n2 [SEP]", "not a token id"),
        ('[{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]', "not a token id"),
        ("Encoding(num_tokens=3, attributes=[ids, type_ids, tokens])", "encoding.ids"),
        ("[" * 1000, "levels of brackets"),
        ("[101, [102]]", "between lists"),
        ("[101, 7592", "no closing bracket"),
        ("[101, -100]", "labels"),
        ("[101, -1]", 'Item 2, "-1"'),
        ("[101, 1.5]", 'Item 2, "1.5"'),
        ("a" + " " * 200_000 + "b", "Item 1"),  # in one pass: a pattern that backtracks takes minutes
        ("9" * 5000, "Ids run from 0"),
        ("['hello', 'world']", "Item 1"),
        ("{'attention_mask': [1, 1]}", "attention_mask"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_exactly_is_named(text, message):
    with pytest.raises(TokvizError, match=message):
        parse_ids(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"[](){},:='\" \n.-1", "ids", "tensor", "23"])).map("".join))
def test_any_text_gives_ids_or_a_message(text):
    try:
        ids = parse_ids(text)
    except TokvizError as error:
        assert str(error).endswith(".")
    else:
        assert all(str(id_) in text for id_ in ids)
