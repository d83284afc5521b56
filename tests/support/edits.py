"""Chains of random edits, and a check that an incremental result equals a whole one."""

import random
from unittest import mock

import numpy as np

from tests.support.generated import FRAGMENTS
from tokviz.engine import decoded_blocks
from tokviz.engine.encoding import FIELDS
from tokviz.engine.incremental import retrace
from tokviz.engine.text.pieces import Pieces
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.views.trace.view import TraceViews

_WORDS = ["the", "test", "cab", "abc", "a", "Tower", "it's", "1234", "café", "中文", "b,", "c.\n"]
_ODD = [
    *FRAGMENTS,
    "     ",
    "\r\n",
    "\n\n",
    " . ",
    "\u0301\u0323",
    "\x01",
    "\u1100",
    "\u1161",
    "\u0600",
    "👩‍👧",
]


def edited_inputs(tok, seed, count=12, words=40):
    """Yield an input, and then that input after each of `count` edits in a row."""
    rng = random.Random(seed)
    added = [token.content for token in tok.added.by_id.values()]
    odd = [*_ODD, *rng.choices(added or [""], k=12), *(content[:-1] for content in added[:3])]

    def some_text(size):
        share = rng.choice([0.1, 0.3, 0.9])
        return "".join(
            rng.choice(odd) if rng.random() < share else f" {rng.choice(_WORDS)}" for _ in range(size)
        )

    texts = [some_text(words) for _ in range(rng.choice([1, 1, 2]))]
    for _ in range(count + 1):
        yield EncodeInput(*texts, add_special_tokens=rng.random() < 0.8)
        index = rng.randrange(len(texts))
        text = texts[index]
        start = rng.choice([0, len(text), *(rng.randint(0, len(text)) for _ in range(6))])
        end = start + rng.choice([0, 0, 0, 1, 1, 3, 30, 1000 * (rng.random() < 0.2)])
        texts[index] = text[:start] + some_text(rng.choice([0, 1, 1, 1, 2, 10])) + text[end:]


def outcome(call, *arguments, **options):
    """Return the result of a call, or the message of its error."""
    try:
        return call(*arguments, **options)
    except TokvizError as error:
        return str(error)


def described(trace):
    """Return everything that can be read from a trace, as plain values."""
    views = TraceViews(trace)
    return {
        "views": outcome(lambda: views.view(pages=100, causes=False).payload),
        "decoded": trace.decoded,
        "sources": trace.sources,
        "encoding": _fields(trace.encoding),
        "overflow": trace.encoding.overflow_count,
        "windows": list(map(_fields, trace.encoding.overflowing))
        if trace.encoding.overflow_count < 9
        else [],
    } | {f"step {number}": _step(step) for number, step in enumerate(trace.steps)}


def _fields(encoding):
    return {name: getattr(encoding, name) for name in FIELDS} | {"all": encoding.columns.numbers.tolist()}


def _step(step):
    output, state = step.pieces, step.pieces.state
    columns = (output.texts, output.starts, output.ends, output.sequences, output.ids, output.word_ids)
    chars = [
        (state.char_start[first:][: len(text)].tolist(), state.char_end[first:][: len(text)].tolist())
        for first, text in (
            zip(state.char_offset, state.texts, strict=True) if isinstance(state, Pieces) else ()
        )
    ]
    labels = (step.stage, step.component, step.path, step.config, step.summary, step.error, step.changed)
    return labels, [np.asarray(column).tolist() for column in columns], chars


def assert_retraces(tok, inputs):
    """Assert that each retrace equals a whole trace and leaves the one before it alone.

    Return how many of them were spliced.
    """
    previous, earlier, spliced = None, None, 0
    for given in inputs:
        whole = outcome(tok.trace, given.text, given.pair, add_special_tokens=given.add_special_tokens)
        trace = outcome(retrace, tok, previous, given)
        if isinstance(whole, str) or isinstance(trace, str):
            assert trace == whole
            continue
        with mock.patch.object(decoded_blocks, "BLOCK_TOKENS", 10**9):
            expected = described(whole)
        for name, value in described(trace).items():
            assert value == expected[name], (name, previous and previous.given, given)
        if previous:
            assert [_step(step) for step in previous.encoding_steps] == earlier
        previous, earlier = trace, [_step(step) for step in whole.encoding_steps]
        spliced += trace.is_spliced
    return spliced
