"""The `tokviz diagnose` command."""

from collections.abc import Iterator
from typing import Any

import click

import tokviz
from tokviz.analysis.diagnose import Diagnosis, Opinion
from tokviz.analysis.diagnose.second_opinion import model_source
from tokviz.analysis.duplicate_special_tokens import duplicate_notice
from tokviz.cli import chat_options, options, output
from tokviz.cli import decoded as decoding
from tokviz.errors import TokvizError, quote
from tokviz.views.diagnose.terminal import diagnosis_text

_DID_NOT_RUN = ("not installed", "busy")
_NO_IDS: dict[str, Any] = {
    "matches": False,
    "first_difference": None,
    "explanations": [],
    "separating_text": None,
    "clues": None,
    "complete": True,
}


@click.command("diagnose")
@options.source
@options.text
@click.option(
    "--ids",
    metavar="IDS",
    help="The ids from the other program: numbers, a list, or a printed tensor or dict.",
)
@click.option("--ids-file", metavar="FILE", help="Read the ids from this file; - is standard input.")
@options.id_list
@options.from_runtime
@click.option(
    "--separating-ids", metavar="IDS", help="After a tie: the other program's ids for the separating text."
)
@click.option("--offsets", metavar="LIST", help="The other program's offsets, to compare if the ids match.")
@click.option("--word-ids", metavar="LIST", help="The other program's word ids, to compare if the ids match.")
@decoding.option
@click.option("--messages", metavar="FILE", help="Diagnose the ids of this conversation, in place of TEXT.")
@chat_options.template
@click.option("--add-generation-prompt", is_flag=True, help="Render --messages with the generation prompt.")
@click.option(
    "--against",
    type=click.Choice(["tokenizers", "transformers"]),
    multiple=True,
    help="Ask this library for a second opinion. Default without ids: every available library.",
)
@click.option("--python", metavar="PATH", help="Use the libraries installed for this Python interpreter.")
@click.option(
    "--other",
    "others",
    multiple=True,
    metavar="SOURCE",
    help="If no cause is found, check whether this tokenizer gives the ids.",
)
@options.encoding
@options.edits
@options.as_json
def command(
    source: str,
    text: str | None,
    file: str | None,
    ids: str | None,
    ids_file: str | None,
    list_number: int | None,
    from_runtime: str | None,
    separating_ids: str | None,
    offsets: str | None,
    word_ids: str | None,
    decoded: str | None,
    against: tuple[str, ...],
    python: str | None,
    others: tuple[str, ...],
    pair: str | None,
    pre_split: bool,
    special_tokens: bool,
    edits: tuple[str, ...],
    as_json: bool,
    messages: str | None,
    **rendering: Any,
) -> None:
    """Find why ids from another program differ.

    Without ids, the real libraries encode the text, and their ids are diagnosed. With --decoded, the decoded
    text is diagnosed.
    """
    is_piped = messages == "-" if messages else text is None and file in (None, "-")
    only_ids = decoded is not None and text is None and not (file or messages)
    given = _read_ids(ids, ids_file, list_number, text_is_piped=is_piped and not only_ids)
    if decoded is not None:
        decoded = options.read_text(decoded, None, what="--decoded")
        if against or python:
            raise TokvizError("--decoded takes no second opinion. Leave out --against and --python.")
        if only_ids and given is not None:
            decoding.report(options.load(source, edits), given, decoded, None, as_json=as_json)
    first: object
    if messages:
        if given is None or text is not None or any((file, pair, pre_split, against, python)):
            raise TokvizError(
                "--messages needs --ids or --ids-file, and takes no text and no second opinion."
            )
        first = chat = chat_options.rendered(source, messages, edits, **rendering)
        tokenizer, second = chat.tokenizer, None
    elif any(rendering.values()):
        raise TokvizError("--template, --var and --add-generation-prompt need --messages FILE.")
    else:
        tokenizer = options.load(source, edits)
        first, second = options.inputs(options.read_text(text, file), pair, pre_split)
    arguments: dict[str, Any] = {"tok": tokenizer, "text": first, "pair": second}
    arguments |= {"add_special_tokens": special_tokens, "others": [options.load(other) for other in others]}
    about_ids = {"from_runtime": from_runtime, "offsets": offsets, "word_ids": word_ids}
    diagnosis = _diagnosis(given, separating_ids, about_ids, arguments)
    if decoded is not None:
        if given is None:
            given = tokenizer.encode(arguments["text"], second, add_special_tokens=special_tokens).ids
        decoding.report(tokenizer, given, decoded, diagnosis, as_json=as_json)
    wants_opinions = given is None or against or python
    opinions = list(_opinions(source, against, python, arguments)) if wants_opinions else []
    found = [each for each in (diagnosis, *(opinion.diagnosis for opinion in opinions)) if each]
    if found and (notice := duplicate_notice(found[0].encoding)):
        output.note(notice)
    if as_json:
        main = diagnosis or min(found, key=lambda each: each.matches, default=None)
        fields = main.to_dict() if main else _NO_IDS
        output.print_json({**fields, "opinions": [opinion.to_dict() for opinion in opinions]})
    else:
        console = output.console()
        console.print(diagnosis_text(diagnosis, opinions, width=console.width), soft_wrap=True)
    if any(opinion.outcome in _DID_NOT_RUN for opinion in opinions):
        raise SystemExit(2)
    if diagnosis and diagnosis.field_differences:
        raise SystemExit(1)
    if not (all(each.matches for each in found) and all(opinion.confirmed for opinion in opinions)):
        raise SystemExit(1)


def _diagnosis(
    ids: list[int] | None, separating_ids: str | None, about_ids: dict[str, Any], arguments: dict[str, Any]
) -> Diagnosis | None:
    if ids is None:
        if separating_ids is not None or any(value is not None for value in about_ids.values()):
            raise TokvizError("--from, --separating-ids, --offsets and --word-ids need --ids or --ids-file.")
        return None
    diagnosis = tokviz.diagnose(ids=ids, **about_ids, **arguments)
    return diagnosis if separating_ids is None else diagnosis.narrowed(separating_ids)


def _read_ids(
    ids: str | None, ids_file: str | None, list_number: int | None, *, text_is_piped: bool
) -> list[int] | None:
    if ids == "-":
        ids, ids_file = None, ids_file or "-"
    if ids is not None and ids_file is not None:
        raise TokvizError("Both --ids and --ids-file were given. Give one of them.")
    if ids_file == "-" and text_is_piped:
        raise TokvizError("Standard input cannot hold both the text and the ids. Give TEXT or --file.")
    if ids is None and ids_file is None:
        return None
    return options.read_ids(ids, ids_file, list_number, what="--ids")


def _opinions(
    source: str, against: tuple[str, ...], python: str | None, arguments: dict[str, Any]
) -> Iterator[Opinion]:
    model = model_source(source)
    if "transformers" in against and model is None:
        raise TokvizError(
            f"transformers cannot load {quote(source, width=200)}. Give a Hub id or a model's folder."
        )
    if not against or "tokenizers" in against:
        yield tokviz.second_opinion(python=python, **arguments)
        if arguments["tok"].runtime == "transformers" and not against:
            return  # that opinion came from transformers already
    if model is not None and (not against or "transformers" in against):
        opinion = tokviz.second_opinion(transformers=model, python=python, **arguments)
        if against or opinion.outcome != "not installed":
            yield opinion
