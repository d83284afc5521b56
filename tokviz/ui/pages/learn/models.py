"""The lessons on how each model splits a word. They show the same explanations as the Pipeline page."""

from tokviz.analysis.explain.span import TracedSpan, pick_example_word
from tokviz.engine.trace import Trace
from tokviz.ui.pages.learn.layout import credit, lesson_text, lesson_tokenizer, prose
from tokviz.ui.pages.pipeline.explain import explain
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.views.core.names import algorithm_name
from tokviz.views.core.paging import Axis
from tokviz.views.learn.lessons import words_view
from tokviz.views.trace.selection import Selection, read_selection


@guarded_fragment
def bpe() -> None:
    prose(
        """*Byte-pair encoding* starts with a word as single symbols, and a ranked list of *merges* that it
        learned in training. Of all neighbouring pairs, it joins the one with the *lowest rank*, wherever in
        the word that is, and looks again. It stops when no pair is in the list. Only ranks decide: not a
        token's length, nor how often a pair is in your text."""
    )
    _explained("BPE", "byte-bpe", "We keep replaying the lowest note")


@guarded_fragment
def wordpiece() -> None:
    prose(
        """*WordPiece* reads a word from the left and takes the *longest* piece that is in its vocabulary:
        it tries all that is left, then one character less, until something matches. Pieces after the first
        are looked up with `##` in front. It never goes back, so if nothing matches at some point, the
        *whole word* becomes unknown. One odd character is enough."""
    )
    _explained("WordPiece", "wordpiece", "Snowboards cost 50€")


@guarded_fragment
def unigram() -> None:
    prose(
        """*Unigram* gives every token a *score*, the logarithm of its probability. All the tokens that fit
        the word form a *lattice*, and each path through it is one way to split the word. The path with the
        *highest total* wins; the Viterbi algorithm finds it in one pass. There are no merges, and the
        longest piece need not win. `▁` represents a space."""
    )
    _explained("Unigram", "unigram", "It came out of nowhere")


def _explained(model: str, sample: str, default: str) -> None:
    key = f"learn-{model.lower()}"
    tokenizer = lesson_tokenizer(sample, lambda tokenizer: algorithm_name(tokenizer) == model)
    text = lesson_text(model.lower(), default, tokenizer)
    trace = state.remember(
        "lesson-trace", (tokenizer, text), lambda: tokenizer.trace(text, add_special_tokens=False)
    )
    if word := _chosen_word(trace, view_state(key).get("selection")):
        show(words_view(trace.encoding, (word.start, word.end)), key=key)
        explain(trace, Selection(0, word.start, word.end, word.text), scroll=False)
    else:
        safe.notice("Type a word above to see how it is split.")
    credit(tokenizer, f"{model} tokenizer", text)


def _chosen_word(trace: Trace, sent: object) -> TracedSpan | None:
    """Return the word at the clicked position. If there is none, return a good example word."""
    if (clicked := read_selection(trace, Axis.of(trace.sources), sent)) and not clicked.origin:
        word = TracedSpan(trace, clicked.start, clicked.start + 1).whole_word()
        if len(word.tokens):
            return word
    return pick_example_word(trace)
