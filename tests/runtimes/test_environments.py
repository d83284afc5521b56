"""Environments that `env` names, and tokviz's own installation beside transformers."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from packaging.requirements import Requirement

import tokviz
from tests.support import ROOT
from tests.support.environments import TRANSFORMERS_4
from tokviz.errors import TokvizError
from tokviz.runtimes import environments


@pytest.mark.parametrize(
    ("env", "requirements"),
    [
        ("transformers==4.57.6", ["transformers==4.57.6"]),
        (" transformers >= 4.50, <5  ftfy", ["ftfy", "transformers>=4.50,<5"]),
        ("transformers==5.0.0, tokenizers==0.22.2", ["tokenizers==0.22.2", "transformers==5.0.0"]),
    ],
)
def test_requirements_are_read_as_people_type_them(env, requirements):
    assert environments.requirements_of(env) == requirements


@pytest.mark.parametrize("env", ["venv/bin/pyhton", "my-env", "4.57.6", "transformers==5.0 --no-deps", " "])
def test_a_missing_interpreter_is_never_installed_as_a_package(env):
    with pytest.raises(TokvizError, match="There is no environment"):
        tokviz.load("model-folder", env=env)


def test_the_folder_of_a_virtual_environment_names_its_interpreter():
    assert environments.interpreter(sys.prefix) == os.path.join(sys.prefix, "bin/python")
    assert environments.installed_versions(sys.prefix, ["tokenizers", "absent"]) == {"tokenizers": "0.23.3"}


@pytest.mark.slow
def test_an_interpreter_without_transformers_is_named(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    with pytest.raises(TokvizError, match=r"transformers is needed.*bin/python cannot import it"):
        tokviz.load("model-folder", env=tmp_path)


@pytest.mark.reference_env
def test_requirements_are_built_once_even_if_two_threads_ask(tmp_path, monkeypatch):
    builds, build = [], environments._build
    monkeypatch.setenv("TOKVIZ_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(environments, "_build", lambda *arguments: builds.append(build(*arguments)))
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(environments.interpreter, ["transformers==4.57.6"] * 2))) == 1
    assert tokviz.load("model-folder", env="transformers == 4.57.6").dialect.label == "transformers 4.57.6"
    assert len(builds) == 1


@pytest.mark.reference_env
def test_a_version_that_does_not_exist_is_an_error_and_leaves_no_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKVIZ_CACHE_DIR", str(tmp_path))
    with pytest.raises(TokvizError, match=r'uv cannot install "transformers==4\.57\.999"'):
        environments.interpreter("transformers==4.57.999")
    assert list(tmp_path.rglob("pyvenv.cfg")) == []


@pytest.mark.parametrize(
    ("package", "versions"),
    [
        # The lowest versions are those that transformers 4.57 allows.
        ("transformers", ["4.57.0", "5.0.0", "5.27.1"]),
        ("tokenizers", ["0.22.0", "0.23.3"]),
        ("huggingface_hub", ["0.34.0", "1.3.0", "2.8.0"]),
    ],
)
def test_the_requirements_allow_what_transformers_installs(package, versions):
    lines = [line.partition("#")[0].strip() for line in (ROOT / "requirements.txt").read_text().splitlines()]
    (ours,) = (each for each in map(Requirement, filter(None, lines)) if each.name == package)
    assert list(ours.specifier.filter(versions)) == versions


@pytest.mark.reference_env
def test_installing_beside_transformers_4_changes_none_of_its_packages():
    python = str(TRANSFORMERS_4.python())
    before = dict(
        line.split("==") for line in (TRANSFORMERS_4.folder / "before-tokviz.txt").read_text().split()
    )
    names = ["transformers", "tokenizers", "huggingface-hub"]
    assert environments.installed_versions(python, names) == {name: before[name] for name in names}


@pytest.mark.hub
@pytest.mark.reference_env
def test_tokviz_downloads_and_reads_a_model_beside_transformers_4(tmp_path):
    command = [TRANSFORMERS_4.python(), "-m", "tokviz", "encode", "--json", "dslim/bert-base-NER", "Hello"]
    variables = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["ids"] == [101, 8667, 102]  # the lines of its vocab.txt
