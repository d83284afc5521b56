"""`parity` finds the readings that differ, with a short text whose ids the real programs confirm."""

import json

import pytest
import tokenizers
from click.testing import CliRunner

import tokviz
from tests.support import hub_file
from tests.support.environments import TRANSFORMERS_4
from tokviz.cli import main
from tokviz.formats.sources.samples import read_sample

DATA = read_sample("wordpiece").data


def changed(**stages):
    return json.dumps(json.loads(DATA) | stages).encode()


def library_ids(data, text):
    return tokenizers.Tokenizer.from_str(data.decode()).encode(text).ids


CASED = changed(normalizer=json.loads(DATA)["normalizer"] | {"lowercase": False, "strip_accents": True})


def test_equal_files_agree_on_every_text():
    result = tokviz.parity("wordpiece", DATA)
    assert result.same and [row.agreeing for row in result.rows] == [result.total] * 2
    assert [(row.runtime, row.version, row.text, row.causes) for row in result.rows] == [
        ("tokenizers", "0.23", None, ())
    ] * 2


def test_a_difference_comes_with_a_short_natural_text_and_its_cause():
    texts = ["all lower case", "and then The boat sailed away from the mill", "still lower"]
    result = tokviz.parity(DATA, CASED, texts=iter(texts))
    row = result.rows[1]
    assert (result.same, row.same, row.agreeing, row.text, row.causes) == (
        False,
        False,
        2,
        "The",
        ("lowercase",),
    )
    assert row.disagreements[0].ids == library_ids(CASED, "The") != library_ids(DATA, "The")


def test_missing_special_tokens_do_not_hide_a_difference_in_the_splits():
    other = json.dumps(json.loads(CASED) | {"post_processor": None}).encode()
    row = tokviz.parity(DATA, other, texts=["a", "The boat"]).rows[1]
    assert [each.text for each in row.disagreements] == ["a", "The"]
    assert set(row.causes) == {"special-tokens-omitted", "lowercase"}


def test_a_difference_that_no_built_in_text_shows_is_searched_for():
    other = tokviz.load(DATA).edit(
        "normalizer",
        {
            "type": "Sequence",
            "normalizers": [
                {"type": "Replace", "pattern": {"String": "zqx"}, "content": "a"},
                json.loads(DATA)["normalizer"],
            ],
        },
    )
    row = tokviz.parity(DATA, other).rows[1]
    assert "zqx" in row.text and row.same is False


def test_one_reading_is_not_called_an_agreement():
    assert "nothing to compare" in tokviz.parity("wordpiece").summary


@pytest.mark.parametrize(("texts", "message"), [([], "no texts"), (["a", None], "Text 2 is a NoneType")])
def test_wrong_texts_are_refused(texts, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.parity("wordpiece", texts=texts)


def test_the_command_reads_a_corpus_and_exits_with_1_on_a_difference(tmp_path):
    (tmp_path / "cased.json").write_bytes(CASED)
    (tmp_path / "lower.txt").write_text("the boat\nthe mill\n")
    arguments = ["parity", "wordpiece", str(tmp_path / "cased.json")]
    agreed = CliRunner().invoke(main, [*arguments, "--corpus", str(tmp_path / "lower.txt"), "--json"])
    assert (agreed.exit_code, json.loads(agreed.stdout)["same"], json.loads(agreed.stdout)["total"]) == (
        0,
        True,
        2,
    )
    differed = CliRunner().invoke(main, arguments)
    assert differed.exit_code == 1 and "Cause: lowercase" in differed.stdout


@pytest.mark.hub
@pytest.mark.reference_env
def test_the_upgrade_check_finds_that_only_transformers_5_drops_the_digits_step():
    from transformers import AutoTokenizer

    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    rows = tokviz.parity(model, envs=[TRANSFORMERS_4.python()]).rows
    assert [(row.runtime, row.version, row.same) for row in rows] == [
        ("tokenizers", "0.23", True),
        ("transformers", "5.27.1", False),
        ("transformers", "4.57.6", True),
    ]
    found = rows[1].disagreements[0]
    assert found.ids == AutoTokenizer.from_pretrained(model)(found.text).input_ids
    assert found.first_ids == library_ids(hub_file(model).read_bytes(), found.text)
    assert "Digits" in found.reason
    assert "readings-differ" in {finding.code for finding in tokviz.check(model)}
