"""Turns ids back into text."""

from collections.abc import Iterable
from operator import index

from tokviz.engine.pipeline import Observer, errors_at, unobserved
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages.decoders import ByteLevel2, Verbatim
from tokviz.engine.text.byte_level import all_in_alphabet, to_alphabet
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import MAX_ID
from tokviz.limits import max_pipeline_chars


def checked_ids(ids: Iterable[int]) -> list[int]:
    """Return the ids as a list of ints. Raise TokvizError for a value that cannot be an id."""
    try:
        numbers = list(map(index, ids))
    except TypeError:
        raise TokvizError(
            f"{quote(ids)} is not a list of ids. Give whole numbers, as in [101, 102]."
        ) from None
    if numbers and not 0 <= min(numbers) <= max(numbers) <= MAX_ID:
        bad = next(number for number in numbers if not 0 <= number <= MAX_ID)
        hint = (
            "it marks an ignored label, so leave it out" if bad == -100 else f"ids run from 0 to {MAX_ID:,}"
        )
        raise TokvizError(f"{bad} is not an id: {hint}.")
    return numbers


def decode(
    parts: PipelineParts, ids: list[int], *, skip_special_tokens: bool, observe: Observer = unobserved
) -> str:
    """Run the decoders and return the text. Unknown ids are skipped, as in the library."""
    return run_decoders(parts, look_up(parts, ids, skip_special_tokens=skip_special_tokens), observe)


def is_dropped(parts: PipelineParts, id: int, *, skip_special_tokens: bool) -> bool:
    """Return whether an id gives the decoders no text, because it is unknown or a skipped special token."""
    token = parts.id_to_token(id)
    return token is None or (skip_special_tokens and parts.added.is_skipped_in_decoding(id, token))


def look_up(parts: PipelineParts, ids: list[int], *, skip_special_tokens: bool) -> list[str]:
    """Return the tokens that the decoders get for these ids."""
    if skip_special_tokens and parts.dialect.skips_whisper_prompt:
        ids = _without_prompt(parts, ids)
    known = {id: token for id in set(ids) if (token := parts.id_to_token(id)) is not None}
    if parts.dialect.marks_added_tokens_for_decoders:
        for id in known.keys() & parts.added.by_id.keys():
            if skip_special_tokens and parts.added.by_id[id].special:
                known[id] = Verbatim("")
            elif known[id] == parts.added.by_id[id].content:  # a normalized form, such as ▁x, is decoded
                known[id] = Verbatim(known[id])
    elif skip_special_tokens:
        known = {
            id: token for id, token in known.items() if not parts.added.is_skipped_in_decoding(id, token)
        }
    if parts.model.reads_bytes:
        known = {id: _in_alphabet(parts, id, token) for id, token in known.items()}
    return [known[id] for id in ids if id in known]


def run_decoders(parts: PipelineParts, tokens: list[str], observe: Observer = unobserved) -> str:
    if parts.model.reads_bytes:
        tokens = ByteLevel2(format="2.0", dialect=parts.dialect, keys=("decoder",)).decode(tokens)
        observe("decoder", "byte_level", tokens)
    elif parts.config.get("decoder") is None:
        tokens = [" ".join(tokens)]
        observe("decoder", "no_decoder", tokens)
    elif not parts.decoders:
        observe("decoder", "empty_decoder", tokens)
    else:
        limit = max_pipeline_chars(sum(map(len, tokens)))
        for decoder in parts.decoders:
            with errors_at(decoder.path):
                tokens = decoder.apply(tokens, limit)
                decoder.check_size(sum(map(len, tokens)), limit)
            observe("decoder", decoder, tokens)
    return "".join(tokens)


def _without_prompt(parts: PipelineParts, ids: list[int]) -> list[int]:
    """Return the ids from Whisper's `<|startoftranscript|>` on, if they start with a prompt."""
    start = parts.added.ids.get("<|startoftranscript|>", -1)
    if not ids or ids[0] != parts.added.ids.get("<|startofprev|>"):
        return ids
    return ids[ids.index(start) :] if start in ids else []


def _in_alphabet(parts: PipelineParts, id: int, added_form: str) -> str:
    """Return an id's token in byte-level characters, preferring the model's entry to an added token.

    tokenizers 1.0 decodes a byte-level model in this way, whatever decoder the file names.
    """
    token = parts.model.vocabulary.tokens.get(id)
    return to_alphabet(added_form.encode()) if token is None else all_in_alphabet(token)
