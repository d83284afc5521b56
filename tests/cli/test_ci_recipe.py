"""Run the recipes of docs/guide/ci.md, as the page gives them, on a good model and on damaged ones."""

import json
import re
import shlex
import shutil

import pytest
import yaml

from tests.support import ROOT
from tests.support.cli import run, run_in_shell

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/guide/ci.md").read_text(encoding="utf-8")
RECORD, SCRIPT = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
[WORKFLOW] = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def update(path, **values):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | values))


def record_ids():
    status, _, errors = run_in_shell(RECORD)
    assert status == 0, errors


def run_workflow():
    """Run the workflow's tokviz steps, and return the exit status and output of each command that fails."""
    failures = {}
    for step in yaml.safe_load(WORKFLOW)["jobs"]["tokenizer"]["steps"]:
        is_skipped = failures and step.get("if") != "${{ !cancelled() }}"
        if step.get("run", "").startswith("tokviz ") and not is_skipped:
            _, command, *arguments = shlex.split(step["run"])
            if (result := run(command, *arguments)).exit_code:
                failures[command] = (result.exit_code, result.output)
    return failures


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Return the folder of a model that has no problem, in a project that has recorded its ids."""
    folder = shutil.copytree(ROOT / "sample_configs/model-folder", tmp_path / "model")
    update(folder / "tokenizer_config.json", add_prefix_space=False)  # the sample is wrong on purpose
    monkeypatch.chdir(tmp_path)
    record_ids()
    return folder


def too_few_embeddings(model):
    update(model / "config.json", vocab_size=2000)


def a_step_that_transformers_drops(model):
    update(model / "tokenizer.json", normalizer={"type": "Lowercase"})
    record_ids()


def two_ids_swapped(model):
    bpe = json.loads((model / "tokenizer.json").read_bytes())["model"]
    vocab = bpe["vocab"]
    vocab["Ġthe"], vocab["Ġand"] = vocab["Ġand"], vocab["Ġthe"]
    update(model / "tokenizer.json", model=bpe)


def test_a_good_model_passes(model):
    assert run_workflow() == {}
    assert run_in_shell(SCRIPT)[0] == 0


@pytest.mark.parametrize(
    ("damage", "command", "message"),
    [
        (too_few_embeddings, "check", "vocab_size is 2,000"),
        (a_step_that_transformers_drops, "parity", "Cause: lowercase"),
        (two_ids_swapped, "verify", "whose settings or vocabulary differ"),
    ],
)
def test_each_command_catches_a_fault_that_the_others_miss(model, damage, command, message):
    damage(model)
    failures = run_workflow()
    assert list(failures) == [command]
    status, output = failures[command]
    assert status == 1 and message in output, output
    assert run_in_shell(SCRIPT)[0] == 1


def test_a_missing_folder_fails_every_step_and_is_not_sought_on_the_hub(model):
    shutil.rmtree(model)
    failures = run_workflow()
    assert list(failures) == ["check", "parity", "verify"]
    assert all(status == 2 and "There is no file" in output for status, output in failures.values())
