from tokviz import limits
from tokviz.ui.pages.compare.corpus_files import Uploads


def test_uploads_past_the_limits_are_refused_and_the_rest_stay(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_UPLOADS", 2)
    monkeypatch.setattr(limits, "MAX_CORPUS_UPLOAD_BYTES", 10)
    held = Uploads()
    for name, data in [("a", b"123456"), ("big", b"12345"), ("b", b"1"), ("third", b"1"), ("a", b"12345678")]:
        held.add(name, data)
    assert [(corpus.name, corpus.size) for corpus in held.corpora] == [("a", 8), ("b", 1)]
    assert [refusal.split()[0] for refusal in held.refusals] == ["big", "third"]
