"""Explains why text that looks like an added token was not extracted as one."""

from tokviz.analysis.explain.span import TracedSpan
from tokviz.engine.stages.added_tokens import AddedToken
from tokviz.errors import quote


def missed_added_token(span: TracedSpan) -> str | None:
    """Return why a span that looks like an added token was not extracted as one.

    Return None if it was extracted, or if no added token has that text.
    """
    added, words = span.trace.tokenizer.added, span.trace.words
    extracted = [id for id in words.ids[span.pieces(words)].tolist() if id >= 0]
    text = span.text.strip()
    same = [id for content, id in added.ids.items() if content.strip().lower() == text.lower()]
    if not text or not same or set(same) & set(extracted):
        return None
    id = min(same, key=lambda id: added.by_id[id].content.strip() != text)
    reason = _reason(span, id, added.by_id[id], extracted)
    return f"The added token {quote(added.by_id[id].content)} (id {id}) does not match here: {reason}."


def _reason(span: TracedSpan, id: int, token: AddedToken, extracted: list[int]) -> str:
    tokenizer = span.trace.tokenizer
    added, form = tokenizer.added, tokenizer.added.forms[id]
    if token.special and not tokenizer.dialect.matches_special_tokens:
        return f"{tokenizer.runtime} never searches the text for special tokens"
    if token.special and added.splits_special_tokens:
        return "split_special_tokens is on"
    if extracted:
        return (
            f"the added token {quote(added.by_id[extracted[0]].content)} overlaps it, and is extracted first"
        )
    if token.single_word:
        relaxed = {**token.model_dump(exclude={"id", "control"}), "single_word": False}
        trial = TracedSpan.of(tokenizer.add_tokens([relaxed]), span.source, (span.start, span.end))
        if id in trial.tokens.id:
            return "it is marked single_word, and a letter, a digit or _ is beside it"
    if form != token.content:
        return f"it is marked normalized, so the normalized text must contain {quote(form)}"
    searched = "normalized text" if token.normalized and tokenizer.parts.normalizers else "text"
    return f"the {searched} must contain exactly its characters, with the same case and spaces"
