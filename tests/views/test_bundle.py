import re

import pytest

from tokviz.views.core.bundle import VIEWS, bundle

SCRIPTS = sorted(VIEWS.rglob("*.js"))
KINDS = [
    path.relative_to(VIEWS).with_suffix("").as_posix()
    for path in SCRIPTS
    if "export function render(" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("kind", KINDS)
def test_a_bundle_is_plain_script_that_can_sit_in_a_page(kind):
    script = bundle(kind).script
    assert not re.search(r"^(import|export)\b", script, re.MULTILINE)
    assert not re.search("</script|<!--", script, re.IGNORECASE)


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: str(path.relative_to(VIEWS)))
def test_no_script_turns_strings_into_markup(path):
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|\beval\(", path.read_text(encoding="utf-8"))


def test_a_kind_gets_only_what_it_imports():
    assert ".stepper" in bundle("trace/view").css
    assert ".stepper" not in bundle("encode/tokens").css
    assert "stepper.js" not in bundle("encode/tokens").script
