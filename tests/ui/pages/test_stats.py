import pytest

from tests.support.apptest import open_page, view_payloads
from tokviz import limits
from tokviz.errors import LimitError
from tokviz.ui.pages.compare.corpus_files import Uploads


def test_uploads_past_the_limits_are_refused_and_the_rest_stay(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_UPLOADS", 2)
    monkeypatch.setattr(limits, "MAX_CORPUS_UPLOAD_BYTES", 10)
    uploads = Uploads()
    uploads.add("a", b"123456")
    with pytest.raises(LimitError, match="big would exceed"):
        uploads.add("big", b"12345")
    uploads.add("b", b"1")
    with pytest.raises(LimitError, match="third would exceed"):
        uploads.add("third", b"1")
    assert [(corpus.name, corpus.size) for corpus in uploads.corpora] == [("a", 6), ("b", 1)]


def test_two_uploads_of_one_name_are_both_kept_and_one_file_is_kept_once():
    uploads = Uploads()
    for data in (b"first", b"second", b"first", b"second"):
        uploads.add("data.csv.gz", data)
    assert [(c.name, c.source) for c in uploads.corpora] == [
        ("data.csv.gz", b"first"),
        ("data (2).csv.gz", b"second"),
    ]


def test_a_cleared_max_length_means_no_truncation():
    at = open_page("compare", sections={"compare": "Corpus"})
    assert "Tokens lost at" in str(view_payloads(at))
    at.number_input(key="stats-max_length").set_value(None).run()
    assert at.number_input(key="stats-max_length").value is None
    assert "Tokens lost at" not in str(view_payloads(at))
