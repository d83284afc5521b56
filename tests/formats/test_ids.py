import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokviz.errors import TokvizError
from tokviz.formats.ids import parse_ids

IDS = [101, 7592, 102]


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
    ],
)
def test_every_way_to_print_a_list_gives_the_same_ids(text):
    assert parse_ids(text) == IDS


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
        ("[[101, 102], [101, 103]]", "batch of 2"),
        ("{'ids': [1]}\n{'ids': [2]}", "2 lists"),
        ("[101, 102] [103]", "followed by"),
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
