"""The manual's examples run, its links and paths exist, and its generated pages are current."""

import doctest
import importlib.util
import re

import pytest

import tokviz
from scripts.write_docs import PAGES as GENERATED_PAGES
from tests.support import ROOT
from tokviz import limits
from tokviz.formats.sources.samples import samples

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("[st]*/README.md")), *sorted((ROOT / "docs").rglob("*.md"))]
#: A path in the manual starts with a folder of the repository, or with a layer of the package.
FOLDERS = {
    **dict.fromkeys(
        [".ci", "benchmarks", "docs", "pages", "sample_configs", "scripts", "tests", "tokviz"], ROOT
    ),
    **dict.fromkeys(["analysis", "cli", "engine", "formats", "runtimes", "ui", "views"], ROOT / "tokviz"),
}


def read(page):
    return page.read_text(encoding="utf-8")


def example_page(page):
    """Return the page as a test parameter. It has the `hub` marker if its examples name a Hub model."""
    uses_hub = re.search(r'^(>>>|\.\.\.) .*"(gpt2|[\w-]+/[\w-]+)"', read(page), re.MULTILINE)
    return pytest.param(page, id=page.name, marks=[pytest.mark.hub] if uses_hub else [])


@pytest.mark.parametrize("page", [example_page(page) for page in PAGES if ">>> " in read(page)])
def test_python_examples(page):
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def missing_paths(text):
    """Return the paths, and the modules after `python -m`, that `text` names but that do not exist."""
    folders = "|".join(map(re.escape, FOLDERS))
    paths = re.findall(rf"(?<![\w./-])({folders})(/[\w./-]*)", text)
    modules = re.findall(r"python -m ([\w.]*\w)", text)
    return [
        *(
            folder + rest
            for folder, rest in paths
            if not (FOLDERS[folder] / (folder + rest.rstrip("."))).exists()
        ),
        *(module for module in modules if importlib.util.find_spec(module) is None),
    ]


def test_a_missing_path_is_noticed():
    text = "`tokviz/limits.py`, `engine/models/`, `engine/gone.py`, tests/gone/ and `python -m scripts.gone`."
    assert missing_paths(text) == ["engine/gone.py", "tests/gone/", "scripts.gone"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_path_exists(page):
    assert missing_paths(read(page)) == []


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.name == "rules.md")) for page in GENERATED_PAGES],
    ids=lambda page: page.name,
)
def test_generated_pages_are_current(page):
    assert read(page) == GENERATED_PAGES[page](), "Run `python -m scripts.write_docs`."


def test_the_limits_page_states_values_in_their_units():
    page = read(ROOT / "docs/reference/limits.md")
    assert "| 100 MB | `MAX_FILE_BYTES` |" in page
    assert "| `60 + size_bytes / 50,000` s | `hub_download_seconds` |" in page
    assert [name for name in vars(limits) if not name.startswith("_") and f"`{name}`" not in page] == []


def test_each_sample_has_its_origin_stated():
    origins = read(ROOT / "sample_configs/README.md")
    assert [sample.name for sample in samples() if f"`{sample.name}`" not in origins] == []


def test_the_reference_names_every_export():
    assert [name for name in tokviz.__all__ if name not in read(ROOT / "docs" / "reference" / "api.md")] == []
