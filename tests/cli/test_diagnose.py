import json

import pytest
import tokenizers
from click.testing import CliRunner

from tests.support import ROOT
from tests.support.environments import TOKENIZERS_1
from tokviz.cli import main


def diagnose(*arguments, **options):
    return CliRunner().invoke(main, ["diagnose", *map(str, arguments)], catch_exceptions=False, **options)


def ids_of(text):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / "byte-bpe.json")).encode(text).ids


def test_the_status_and_the_json_tell_a_match_from_a_cause():
    same = diagnose("byte-bpe", "The boat", "--ids", ids_of("The boat"), "--json")
    assert (same.exit_code, json.loads(same.stdout)["matches"]) == (0, True)
    other = diagnose("byte-bpe", "--ids", ids_of("The boat"), "--json", input="The boat\n")
    printed = json.loads(other.stdout)
    assert (other.exit_code, printed["matches"]) == (1, False)
    assert printed["explanations"][0]["causes"] == ["trailing-newline"]


def test_unexplained_ids_name_the_tokenizer_that_gives_them_and_cannot_act_on_the_terminal():
    text = "the \x1b[2J boat"
    result = diagnose("wordpiece", text, "--ids-file", "-", "--other", "byte-bpe", input=str(ids_of(text)))
    assert (
        'another vocabulary: "byte-bpe" gives exactly these.' in result.stdout and "\x1b" not in result.stdout
    )


@pytest.mark.reference_env
def test_without_ids_the_library_of_the_named_python_is_asked():
    result = diagnose("byte-bpe", "The boat", "--python", TOKENIZERS_1.python())
    assert (result.exit_code, result.stdout.splitlines()) == (
        0,
        [
            "The ids are confirmed by tokenizers 1.0.0.",
            "Also equal: decoded text. Not compared: offsets, word ids.",
        ],
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--ids", "tensor([1, 2, ..., 9])"], "shortened"),
        (["--ids", "1", "--ids-file", "ids.txt"], "Give one of them"),
        (["--against", "transformers"], "Give a Hub id"),
        (["--python", "no/such/python"], "no/such/python"),
    ],
)
def test_what_cannot_run_has_status_2_and_a_message(arguments, message):
    result = diagnose("byte-bpe", "a", *arguments)
    assert result.exit_code == 2 and message in result.output
