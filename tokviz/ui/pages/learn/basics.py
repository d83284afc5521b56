"""The lessons on what a token is made of: subwords, and bytes."""

from dataclasses import replace

from tokviz.analysis.explain.ladder import ladder
from tokviz.analysis.learn.units import three_segmentations
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.pages.learn.layout import credit, lesson_text, lesson_tokenizer, prose
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.charts import chart
from tokviz.views.explain.ladder import SHOWN_POINTS, ladder_view
from tokviz.views.learn.cuts import cuts_chart, cuts_view
from tokviz.views.learn.lessons import alphabet_view


@guarded_fragment
def why_subwords() -> None:
    prose(
        """A model reads numbers, so text is split into *tokens* from a fixed list, the *vocabulary*.
        *Characters* need only a short list, but make long sequences. *Words* make short ones, but no list
        has every word, and all the missing ones become the same unknown token. *Subwords* keep common words
        whole and build the rest from parts."""
    )
    tokenizer = lesson_tokenizer("wordpiece", _splits_words)
    text = lesson_text("subwords", "The children went snowboarding in unbelievable weather.", tokenizer)
    encoding = state.remember(
        "lesson-cuts", (tokenizer, text), lambda: tokenizer.encode(text, add_special_tokens=False)
    )
    cuts = three_segmentations(encoding)
    show(cuts_view(encoding, cuts), key="learn-cuts")
    chart(cuts_chart(cuts), key="learn-cuts-chart", alt="The tokens that characters, words and subwords need")
    if cuts[-1].unknown.any():
        safe.text("Even these subwords lack some of your characters. The next lesson solves that with bytes.")
    safe.caption("Here a word counts as known if the subword vocabulary contains the whole word.")
    credit(tokenizer, "subword tokenizer that splits words", text)


def _splits_words(tokenizer: Tokenizer) -> bool:
    return tokenizer.model.splits_words and len(tokenizer.trace("two words").words) > 1


@guarded_fragment
def byte_level() -> None:
    prose(
        """In UTF-8, every character is one to four *bytes*, and there are only 256 different bytes. A
        vocabulary that has them all can represent any text, so nothing is unknown. The file writes each
        byte as one visible character: a space, byte `20` in hex, is `Ġ`, and the two bytes of `é` are `Ã©`.
        It looks garbled, but decoding gives the text back."""
    )
    tokenizer = lesson_tokenizer("byte-bpe", lambda tokenizer: tokenizer.byte_level)
    text = lesson_text("bytes", "a café 京🤗", tokenizer)
    if text:
        # The rest of a long text cannot change its first tokens, unless all of it is one word.
        rungs = ladder(tokenizer, text[:10_000], span=(0, min(len(text), SHOWN_POINTS)))
        view = ladder_view(rungs, selected=len(text))
        show(replace(view, payload={**view.payload, "notes": []}), key="learn-ladder")
    show(alphabet_view(text), key="learn-alphabet")
    credit(tokenizer, "byte-level tokenizer", text)
