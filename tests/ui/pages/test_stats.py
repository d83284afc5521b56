import pytest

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
