"""Explains why an id decodes differently on its own than after the ids before it."""

from collections.abc import Sequence

from tokviz.engine.config.component import Component
from tokviz.engine.decoding import decode
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.errors import quote


def explain_alone(
    parts: PipelineParts,
    before: Sequence[int],
    id: int,
    emitted: str,
    alone: str,
    *,
    skip: bool,
    dropped: int | None,
) -> str:
    """Return a sentence on why `id` decodes to `emitted` after the ids `before`, but to `alone` by itself.

    `dropped` is a special token that was skipped before `id`.
    """
    step = _responsible_step(parts, before, id, skip)
    if step == "no_decoder":
        return "With no decoder, tokens are joined with spaces. Alone, the token gets no space."
    name = f"The {step.type} decoder" if isinstance(step, Component) else "Decoding"
    if not emitted and before and before[-1] == id:
        if dropped is None:
            return f"{name} merges it with the same token before it. A double letter needs a blank between."
        return (
            f"{name} merges it with the same token before it, because skipping special tokens first removed "
            f"the {quote(parts.id_to_token(dropped))} between them. Keep special tokens to get both."
        )
    if emitted != alone and emitted.lstrip(" ") == alone.lstrip(" ") and len(emitted) > len(alone):
        return f"Alone, it loses its space. {name} gives no space at the start of a text."
    return f"{name} treats it differently after other tokens: {quote(emitted)}, not {quote(alone)}."


def _responsible_step(parts: PipelineParts, before: Sequence[int], id: int, skip: bool) -> Component | str:
    """Return the decoding step that treats `id` differently when the ids `before` precede it."""
    together, first, second = (_outputs(parts, ids, skip) for ids in ([*before, id], list(before), [id]))
    responsible = together[-1][0]
    for (step, whole), (_, left), (_, right) in reversed(list(zip(together, first, second, strict=True))):
        if whole == left + right:
            break
        responsible = step
    return responsible


def _outputs(parts: PipelineParts, ids: list[int], skip: bool) -> list[tuple[Component | str, str]]:
    outputs: list[tuple[Component | str, str]] = []

    def observe(_stage: object, step: Component | str, texts: object) -> None:
        assert isinstance(texts, list)
        outputs.append((step, "".join(texts)))

    decode(parts, ids, skip_special_tokens=skip, observe=observe)
    return outputs
