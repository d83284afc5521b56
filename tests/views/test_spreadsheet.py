import csv
import io

import numpy as np
import pytest

from tokviz.views.core.spreadsheet import to_csv


def cells(*values):
    return list(csv.reader(io.StringIO(to_csv(["h"], [values]).decode("utf-8-sig"), newline="")))[1]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@SUM(A1)", " =1", "\tx", "\r=1", "'s", "＝1"])
def test_what_a_spreadsheet_would_run_or_hide_gets_an_apostrophe(text):
    assert cells(text) == [f"'{text}"]


def test_other_text_and_numbers_are_kept():
    assert cells('a,"b";=c\n東', " the", -1.5, np.int64(-3)) == ['a,"b";=c\n東', " the", "-1.5", "-3"]


def test_missing_values_are_empty_and_controls_are_with_positions():
    assert cells(None, float("nan"), "\x1b[31m\0") == ["", "", "\\x1b[31m\\x00"]
