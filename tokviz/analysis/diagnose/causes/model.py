"""Causes in the model, which turns a word into tokens."""

from collections.abc import Iterator

from tokviz.analysis.diagnose import faulty_models
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import option
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.models import BPE, Unigram, WordPiece
from tokviz.errors import quote

_NO_OPTION = "Nothing: no option does this. The other side departs from the standard algorithm."


@cause(Level.PIPELINE, reports=5)
def byte_fallback(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side gives the unknown token, or nothing, instead of byte tokens such as `<0xE6>`.

    Turn byte fallback off, with and without an unknown token, or turn it on.
    """
    model = replay.tokenizer.model
    if "byte_fallback" not in model.option_names():
        return
    flip = option(model, "byte_fallback", not model.uses_byte_fallback)
    if not model.uses_byte_fallback:
        if any(id is not None for id in model.vocabulary.byte_ids):
            differs = "The other side encodes unknown characters as byte tokens."
            yield Trial(replay.edit(flip), differs, "Turn its byte fallback off.")
        return
    there = "Encode a character that has no token as <0xNN> tokens, one for each UTF-8 byte."
    unknown = "The other side gives the unknown token instead of byte tokens."
    nothing = "The other side drops the characters that need byte tokens."
    yield Trial(replay.edit(flip), nothing if model.unknown_id is None else unknown, there)
    if isinstance(model, Unigram):
        dropping = replay.edit(flip).with_override(faulty_models.using(faulty_models.DroppingUnigram))
        yield Trial(dropping, nothing, there, _NO_OPTION)
    elif getattr(model, "unk_token", None) is not None:
        yield Trial(replay.edit(flip, option(model, "unk_token", None)), nothing, there)
    elif "<unk>" in model.vocabulary.ids:
        yield Trial(replay.edit(flip, option(model, "unk_token", "<unk>")), unknown, there)


@cause(Level.PIPELINE, reports=2)
def fuse_unk(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side gives an unknown token for each character, and the other gives one for a whole run.

    Toggle `fuse_unk`. Unigram has no such option, so use a modified Unigram model.
    """
    model = replay.tokenizer.model
    each = "The other side gives one unknown token for each character.", "Fuse each run of unknown tokens."
    run = "The other side gives one unknown token for a whole run.", "Give one unknown for each character."
    if isinstance(model, BPE) and model.unk_token is not None:
        flipped = replay.edit(option(model, "fuse_unk", not model.fuse_unk))
        yield Trial(flipped, *(each if model.fuse_unk else run))
    elif isinstance(model, Unigram):
        yield Trial(
            replay.with_override(faulty_models.using(faulty_models.UnfusedUnigram)),
            *each,
            _NO_OPTION,
            "model",
        )


@cause(Level.PIPELINE, reports=3)
def ignore_merges(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side looks for the whole word in the vocabulary before it merges.

    Toggle `ignore_merges`.
    """
    model = replay.tokenizer.model
    if isinstance(model, BPE):
        merges = (
            "The other side always merges, even where the whole word is in the vocabulary.",
            "Look the whole word up before merging (ignore_merges).",
        )
        looks = "The other side takes a whole word from the vocabulary without merging.", "Always merge."
        flipped = replay.edit(option(model, "ignore_merges", not model.ignore_merges))
        yield Trial(flipped, *(merges if model.ignore_merges else looks))


@cause(Level.PIPELINE, reports=2)
def wordpiece_partial_unk(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The other side keeps the tokens that WordPiece matched before it failed on a word.

    Keep the longest prefix that can be encoded. Then give one unknown token for the rest, or one for each
    character that fails.
    """
    if isinstance(replay.tokenizer.model, WordPiece):
        for model_class in (faulty_models.PartialWordPiece, faulty_models.SkippingWordPiece):
            yield Trial(
                replay.with_override(faulty_models.using(model_class)),
                "Where part of a word has no match, the other side keeps the pieces that did match.",
                "Make the whole word one unknown token as soon as any part fails.",
                _NO_OPTION,
                "model",
                rare=model_class.continues,
            )


@cause(Level.PIPELINE)
def max_word_length(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The two sides have different limits on the length of a word, above which WordPiece gives up.

    Set `max_input_chars_per_word` to 100 or 200, or lift the limit.
    """
    model = replay.tokenizer.model
    longest = max(map(len, replay.whole_text.split()), default=0)
    if isinstance(model, WordPiece) and longest > min(own := model.max_input_chars_per_word or 100, 100):
        for limit in (limit for limit in (1_000_000, 200, 100) if limit != own):
            yield Trial(
                replay.edit(option(model, "max_input_chars_per_word", limit)),
                f"The other side splits words of more than {own:,} characters, which are unknown here."
                if limit > own
                else f"The other side makes a word of more than {limit} characters unknown.",
                f"Give the unknown token for exactly the words of more than {own:,} characters.",
                specific=True,
            )


@cause(Level.PIPELINE, reports=1)
def greedy_longest_match(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The other side uses longest-prefix matching instead of BPE or Unigram.

    Take the longest match in the same vocabulary at each position.
    """
    model = replay.tokenizer.model
    if isinstance(model, BPE | Unigram):
        is_bpe = isinstance(model, BPE)
        yield Trial(
            replay.with_override(
                faulty_models.using(faulty_models.GreedyBPE if is_bpe else faulty_models.GreedyUnigram)
            ),
            "The other side takes the longest vocabulary entry at each position.",
            "Apply the merges, lowest rank first." if is_bpe else "Use the highest-scoring split.",
            _NO_OPTION,
            "model.merges" if is_bpe else "model.vocab",
        )


@cause(Level.PIPELINE)
def merges_left_to_right(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The other side applies merges from left to right, not by rank.

    Always merge the leftmost pair, or pass over the word repeatedly until nothing merges.
    """
    if isinstance(replay.tokenizer.model, BPE):
        for model_class in (faulty_models.LeftmostBPE, faulty_models.SweepingBPE):
            yield Trial(
                replay.with_override(faulty_models.using(model_class)),
                "The other side merges pairs from left to right, whatever their rank.",
                "Of all neighbouring pairs, always merge the one with the lowest rank.",
                _NO_OPTION,
                "model.merges",
                rare=True,
            )


@cause(Level.PIPELINE)
def grapheme_iteration(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The other side reads a word by grapheme, as Swift's strings do, not by code point.

    Start BPE from graphemes, or let WordPiece split only between graphemes.
    """
    tokenizer, text = replay.tokenizer, replay.whole_text
    model_class = {"BPE": faulty_models.GraphemeBPE, "WordPiece": faulty_models.GraphemeWordPiece}.get(
        tokenizer.model.type
    )
    if model_class and not tokenizer.byte_level and (not text.isascii() or "\r\n" in text):
        yield Trial(
            replay.with_override(faulty_models.using(model_class)),
            "The other side treats a grapheme, such as a letter with its marks, as one character.",
            "Step through the word by code point (unicodeScalars in Swift).",
            _NO_OPTION,
            "model",
        )


@cause(Level.PIPELINE)
def end_of_word_suffix(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side does not mark the end of a word with a suffix such as `</w>`.

    Remove the suffix, or add the suffix that the vocabulary uses.
    """
    model = replay.tokenizer.model
    if isinstance(model, BPE) and (suffix := model.end_of_word_suffix):
        yield Trial(
            replay.edit(option(model, "end_of_word_suffix", None)),
            f"The other side does not end words with {quote(suffix)}.",
            f"Append {quote(suffix)} to each word's last character before merging.",
        )
    elif isinstance(model, BPE) and "e</w>" in model.vocabulary.ids:
        edited = replay.edit(option(model, "end_of_word_suffix", "</w>"))
        yield Trial(edited, 'The other side ends words with "</w>".', "Append no suffix.")
