"""The manual's examples run, its links and paths exist, and its generated pages are current."""

import doctest
import re

import pytest

import tokviz
from scripts.write_docs import PAGES as GENERATED_PAGES
from tests.support import ROOT
from tokviz import limits
from tokviz.formats.sources.samples import samples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


@pytest.mark.parametrize("page", GENERATED_PAGES, ids=lambda page: page.name)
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
