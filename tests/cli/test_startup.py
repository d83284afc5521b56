import ast
import subprocess
import sys

import click
import pytest

import tokviz
from tests.support import ROOT
from tokviz.cli import COMMANDS, main
from tokviz.formats.sources.samples import samples

LIBRARIES = {"numpy", "pydantic", "regex", "rapidfuzz", "rich", "pandas", "plotly", "streamlit", "tokenizers"}
LAYERS = {"tokviz.engine", "tokviz.analysis", "tokviz.views", "tokviz.ui", "tokviz.cli.commands"}


def loaded_by(code):
    code += "\nimport sys; print(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).splitlines()[-1].split()
    )


@pytest.mark.parametrize(
    "code", ["import tokviz", "from tokviz.cli import main; main(['--help'], standalone_mode=False)"]
)
def test_the_package_and_the_help_load_no_engine_and_no_large_library(code):
    loaded = loaded_by(code)
    assert "tokviz" in loaded
    assert not loaded & (LIBRARIES | LAYERS)


def test_encoding_loads_no_analysis_and_no_optional_library():
    loaded = loaded_by("import tokviz; tokviz.load('wordpiece').encode('a')")
    assert "tokviz.engine" in loaded
    optional = {"streamlit", "pandas", "plotly", "pyarrow", "tokenizers", "transformers", "huggingface_hub"}
    assert not loaded & {"tokviz.analysis", "tokviz.views", *optional}


@pytest.mark.parametrize("name", tokviz.__all__)
def test_each_public_name_is_listed_and_can_be_imported(name):
    assert name in dir(tokviz)
    assert getattr(tokviz, name).__name__ == name


def test_type_checkers_see_the_same_public_names():
    nodes = ast.walk(ast.parse((ROOT / "tokviz" / "__init__.py").read_text(encoding="utf-8")))
    exported = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(exported) == tokviz.__all__


def test_a_misspelled_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'lod'"):
        tokviz.lod  # noqa: B018


@pytest.mark.parametrize("name", COMMANDS)
def test_the_list_of_commands_agrees_with_each_command(name):
    command = main.get_command(click.Context(main), name)
    assert (command.name, command.help.splitlines()[0]) == (name, COMMANDS[name].summary)


def test_the_help_names_every_sample():
    assert all(sample.name in main.help for sample in samples())
