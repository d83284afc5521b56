import re
from collections import defaultdict

import pytest

from tokviz.views.core.bundle import VIEWS, BundleError, bundle, bundle_files

SCRIPTS = sorted(VIEWS.parent.rglob("*.js"))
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


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: str(path.relative_to(VIEWS.parent)))
def test_no_script_turns_strings_into_markup(path):
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|\beval\(", path.read_text(encoding="utf-8"))


def test_a_kind_gets_only_what_it_imports():
    assert ".stepper" in bundle("trace/view").css
    assert ".stepper" not in bundle("encode/tokens").css
    assert "stepper.js" not in bundle("encode/tokens").script


def bundled(folder, source, other="export const a = 1, hidden = 2;\n"):
    (folder / "other.js").write_text(other)
    (folder / "main.js").write_text(source)
    return bundle_files(folder / "main.js").script


@pytest.mark.parametrize(
    "literal",
    [
        '`one\n    // two\n\n  /* three */ \nexport const x = 1;\nimport y from "z";`',
        "`a ${[1].map((n) => { return `\n   ${n} }`; })} \\` $\n   b`",
        '"http://host/*  import  */"',
        "'export  `'",
        r"/[/`\"]\/\/  x/",
    ],
)
def test_literals_are_not_changed(literal, tmp_path):
    script = bundled(
        tmp_path, f"export const text = {literal}; // it's `gone\n    const half = 4 / 2; // gone\n"
    )
    assert f"const text = {literal};\nconst half = 4 / 2;\n" in script
    assert "gone" not in script


def test_an_import_may_span_lines_and_rename(tmp_path):
    assert "const { a: b } = modules[" in bundled(tmp_path, 'import {\n  a as b,\n} from "./other.js";\n')


@pytest.mark.parametrize(
    "statement",
    [
        'import * as all from "./other.js";',
        'import other from "./other.js";',
        'import other, { a } from "./other.js";',
        'import "./other.js";',
        'import { a } from "package";',
        'import { a } from "./other.js"',
        'import data from "./data.json";',
        'const later = import("./other.js");',
        "const here = import.meta.url;",
        "export default 1;",
        "export let a = 1;",
        "export const [a, b] = [1, 2];",
        "export function* numbers() {}",
        "export { a };",
        'export * from "./other.js";',
    ],
)
def test_an_unknown_form_is_refused(statement, tmp_path):
    with pytest.raises(BundleError, match=r"main\.js: cannot bundle `(import|export)"):
        bundled(tmp_path, f"{statement}\n")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('import { hidden } from "./other.js";', "imports hidden, but .* has no `export` of that name"),
        ('import { a } from "./absent.js";', "imports ./absent.js, which does not exist"),
        ('import { a } from "./main.js";\nexport const a = 1;', "import cycle: main.js -> main.js"),
    ],
)
def test_an_import_that_cannot_work_is_refused(source, message, tmp_path):
    with pytest.raises(BundleError, match=message):
        bundled(tmp_path, source)


def leading_classes(sheet):
    """Return the first class of each selector, ignoring the classes of a view's root element."""
    css = re.sub(r"/\*.*?\*/", "", sheet.read_text(encoding="utf-8"), flags=re.DOTALL)
    lists = [text for text in re.findall(r"([^{};]+)\{", css) if not text.strip().startswith("@")]
    selectors = [selector for text in lists for selector in re.split(r",(?![^(]*\))", text)]
    found = (re.search(r"\.(?!(?:tokviz|standalone|cards)\b)([a-z][\w-]*)", each) for each in selectors)
    return {match[1] for match in found if match}


def test_no_two_sheets_start_a_selector_with_the_same_class():
    sheets = defaultdict(list)
    for sheet in VIEWS.rglob("*.css"):
        for name in leading_classes(sheet):
            sheets[name].append(sheet.relative_to(VIEWS).as_posix())
    assert sheets["stepper"] == ["trace/stepper.css"]
    assert {name: files for name, files in sheets.items() if len(files) > 1} == {}
