"""The Compare page's sections on the shared text."""

from tokviz.ui import safe, state
from tokviz.ui.editor import text_input
from tokviz.ui.guard import live


@live
def side_by_side() -> None:
    given = text_input()
    for tokenizer in (state.tokenizer("a"), state.tokenizer("b")):
        encoding = tokenizer.encode(given.text, given.pair, add_special_tokens=given.special_tokens)
        safe.text(f"{tokenizer.name}: {len(encoding):,} tokens")
