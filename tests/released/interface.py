"""Describes the public interface of whichever tokviz is imported, as a set of one-line facts.

To record a release, check it out and run `python -m tests.released.interface > tests/released/VERSION.txt`.
"""

import dataclasses
import inspect
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
from click.testing import CliRunner

import tokviz
from tokviz.cli import main

TEXT = "Héllo, unbelievable 東京!"
WRONG_IDS = b'[{"text": "The boat", "ids": [1279, 3239], "tokens": ["the", "boat"]}]'

# These attributes lead into the engine's own objects, whose members are not promised.
INTERNAL = {
    *("added", "columns", "model", "origin", "padding", "parts", "run", "spelling", "state", "truncation"),
    *("edits", "lattice", "replay", "table", "tables"),
}
# These attributes lead to objects that `results` lists by themselves.
LISTED_ELSEWHERE = (tokviz.Tokenizer, tokviz.Encoding, tokviz.Trace)


def results():
    """Return one result of each public function, by the expression that names it in the facts."""
    tok, bpe = tokviz.load("wordpiece"), tokviz.load("byte-bpe")
    opcodes = tokviz.load("wordpiece-opcodes")
    lower = opcodes.edit("normalizer", {"type": "Lowercase"})
    vocabulary = tokviz.vocabulary(bpe)
    return {
        "Tokenizer": tok,
        "Encoding": tok.encode(TEXT),
        "Trace": tok.trace(TEXT),
        "explain(BPE)": bpe.explain("Ġunbelievable"),
        "explain(WordPiece)": tok.explain("unbelievable"),
        "explain(Unigram)": tokviz.load("unigram").explain("▁unbelievable"),
        "explain(WordLevel)": tokviz.load("wordlevel-stories").explain("boats"),
        "explain(added)": tok.explain("[CLS]"),
        "check()": tokviz.check("bpe-broken", slow=False),
        "repair()": tokviz.repair("bpe-broken"),
        "compare()": tokviz.compare(tok, bpe, TEXT),
        "compare_vocabularies()": tokviz.compare_vocabularies(tok, bpe),
        "diagnose()": tokviz.diagnose(bpe, "The boat", [1279, 3239]),
        "diagnose(no cause)": tokviz.diagnose(opcodes, "push", [900, 17, 400]),
        "diff()": tokviz.diff(opcodes, lower, "push mov MOV"),
        "ladder()": tokviz.ladder(bpe, "é"),
        "second_opinion()": tokviz.second_opinion(opcodes, "push"),
        "stats()": tokviz.stats([opcodes], engine="tokviz"),
        "verify()": tokviz.verify(bpe, WRONG_IDS),
        "vocabulary()": vocabulary,
        "vocabulary().card()": vocabulary.card(3239),
        "why_not_one_token()": tokviz.why_not_one_token(bpe, "unbelievable boat"),
    }


def signature_facts(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at position {position}"
        yield f"{name} takes {parameter.name} {place}"
        if parameter.default is not parameter.empty:
            yield f"{name} has the default {parameter.name}={parameter.default!r}"


def attribute_facts(name, value, parents=()):
    """Yield the public attributes of a result, and of the tokviz objects that those contain."""
    if isinstance(value, Sequence | Mapping) and not isinstance(value, str | bytes):
        items = list(value.values())[:20] if isinstance(value, Mapping) else value[:20]
        for item in items:
            yield from attribute_facts(f"{name}[]", item, parents)
    kind = type(value)
    is_ours = kind.__module__.startswith("tokviz.") and not isinstance(value, int | str)
    if not is_ours or kind in parents or (parents and isinstance(value, LISTED_ELSEWHERE)):
        return
    fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for attribute in {*dir(value), *fields}:
        if attribute.startswith("_") and attribute != "_repr_html_":
            continue
        member, path = getattr(value, attribute), f"{name}.{attribute}"
        yield f"{path} exists"
        if inspect.ismethod(member) and member.__module__.startswith("tokviz."):
            yield from signature_facts(path, member)
        elif attribute not in INTERNAL:
            yield from attribute_facts(path, member, (*parents, kind))


def python_facts():
    for name in tokviz.__all__:
        yield f"tokviz.{name} exists"
        if inspect.isfunction(value := getattr(tokviz, name)) or value is tokviz.Tokenizer:
            yield from signature_facts(f"tokviz.{name}", value)
    for name, result in results().items():
        yield from attribute_facts(name, result)


def flag_facts():
    context = click.Context(main)
    for name in [*main.list_commands(context), "app"]:
        for parameter in main.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                takes = "no value" if parameter.is_flag else "a value"
                for flag in (*parameter.opts, *parameter.secondary_opts):
                    yield f"tokviz {name} {flag} takes {takes}"
                    for choice in getattr(parameter.type, "choices", ()):
                        yield f"tokviz {name} {flag} accepts {choice}"


def json_runs(folder):
    """Return the arguments of a run for each shape of `--json` output."""
    golden, corpus = folder / "golden.json", folder / "corpus.txt"
    golden.write_bytes(WRONG_IDS)
    corpus.write_text(f"{TEXT}\npush mov\n", encoding="utf-8")
    short = 'truncation={"max_length": 4, "strategy": "LongestFirst", "stride": 0}'
    return {
        "encode": ["wordpiece", TEXT, "--set", short],
        "decode": ["wordpiece", "2", "2068"],
        "trace (BPE)": ["byte-bpe", "unbelievable", "--word", "unbelievable"],
        "trace (WordPiece)": ["wordpiece", "unbelievable", "--explain"],
        "trace (Unigram)": ["unigram", "unbelievable", "--explain"],
        "trace (WordLevel)": ["wordlevel-stories", "boats", "--explain"],
        "diagnose": ["byte-bpe", "The boat", "--ids", "1279 3239", "--against", "tokenizers"],
        "diagnose (no cause)": ["wordpiece-opcodes", "push", "--ids", "900 17 400"],
        "check": ["bpe-broken", "--quick", "--fix", str(folder / "fixed.json")],
        "diff": ["wordpiece-opcodes", "wordlevel-stories", "push"],
        "verify": ["byte-bpe", str(golden)],
        "golden": ["wordpiece"],
        "vocab": ["byte-bpe"],
        "vocab (search)": ["byte-bpe", "--search", "boat"],
        "vocab (card)": ["byte-bpe", "--card", "3239"],
        "vocab (compare)": ["wordpiece-opcodes", "--compare", "wordlevel-stories"],
        "stats": [
            "wordpiece",
            "byte-bpe",
            "--corpus",
            str(corpus),
            "--max-length",
            "4",
            "--engine",
            "tokviz",
        ],
    }


def key_facts(name, value):
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{name}.{key} exists"
            yield from key_facts(f"{name}.{key}", member)
    elif isinstance(value, list):
        for item in value:
            yield from key_facts(f"{name}[]", item)


def json_facts():
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in json_runs(Path(folder)).items():
            result = CliRunner().invoke(main, [name.split()[0], *arguments, "--json"], catch_exceptions=False)
            assert result.stdout, result.stderr
            yield f"tokviz {name} --json exits with {result.exit_code}"
            yield from key_facts(f"tokviz {name} --json: ", json.loads(result.stdout))


def facts():
    return {*python_facts(), *flag_facts(), *json_facts()}


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
