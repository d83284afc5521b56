from tests.support.apptest import open_page, record_of, shown_text, visit_of
from tokviz.analysis.vocabulary.query import Query
from tokviz.ui.pages.vocabulary import VocabularyState


def test_every_list_works_on_a_tiny_vocabulary():
    at = open_page("vocabulary", a="wordlevel-stories")
    for name, size in (("longest", 88), ("partial", 0), ("unreachable", 0), ("special", 4)):
        at.pills(key="vocabulary-only").set_value(name).run()
        assert not at.exception
        assert len(visit_of(at).results["vocabulary-rows"][1]) == size


def test_an_id_of_another_tokenizer_is_a_message():
    assert "has no id 4000" in shown_text(open_page("vocabulary", a="wordlevel-stories", token_id=4000))


def test_another_tokenizer_keeps_the_search_and_drops_the_filters():
    at = open_page("vocabulary", a="wordpiece")
    at.text_input(key="vocabulary-text").set_value("a").run()
    at.selectbox(key="vocabulary-script").set_value("Han").run()
    at.session_state["workspace"].choose("wordlevel-stories")
    assert not at.run().exception
    assert record_of(at, VocabularyState).query == Query("a")


def test_a_file_that_does_not_load_says_so():
    assert "bpe-broken does not load" in shown_text(open_page("vocabulary", a="bpe-broken"))
