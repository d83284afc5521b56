"""The tests that need Node: the scripts' unit tests, the payload types, and the bundler's output."""

import json
import shutil
import subprocess

import pytest

from tests.js.examples import example_views
from tests.support import ROOT, unavailable
from tokviz.views.core.bundle import VIEWS, bundle, bundle_files

pytestmark = pytest.mark.node

TSC = ROOT / "node_modules/typescript/bin/tsc"


def node(*arguments, script=None):
    if not (shutil.which("node") and TSC.exists()):
        unavailable("Node or its tools are missing; install Node and run `make test-js`")
    command = ["node", *map(str, arguments)]
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture(scope="module")
def views():
    return list(example_views())


def test_the_unit_tests_pass():
    files = sorted((ROOT / "tests/js").glob("*.test.js"))
    result = node("--test", *files)
    assert files and result.returncode == 0, result.stdout + result.stderr


def test_every_kind_of_view_has_an_example(views):
    entries = [path for path in VIEWS.rglob("*.js") if "export function render(" in path.read_text("utf-8")]
    kinds = {path.relative_to(VIEWS).with_suffix("").as_posix() for path in entries}
    assert {view.kind for view in views} == kinds


def typed(kind, payload):
    """Return TypeScript that compiles only if `payload` is exactly what the kind's `render` takes."""
    script = json.dumps((VIEWS / f"{kind}.js").as_posix())
    return f"export const payload: Parameters<typeof import({script}).render>[0] =\n{payload};\n"


def test_payloads_match_their_types(views, tmp_path):
    for number, view in enumerate(views):
        source = typed(view.kind, json.dumps(json.loads(view.to_json()), indent=1))
        (tmp_path / f"{view.kind.replace('/', '-')}-{number}.ts").write_text(source)
    # A key that is renamed here shows that the check works, even for an optional key in a nested record.
    tokens = next(view for view in views if view.kind == "encode/tokens")
    (tmp_path / "renamed.ts").write_text(typed(tokens.kind, tokens.to_json().replace('"offsets"', '"spans"')))
    options = {"allowJs": True, "checkJs": False, "strictNullChecks": True}
    config = {"extends": str(ROOT / "tsconfig.json"), "compilerOptions": options, "include": ["*.ts"]}
    (tmp_path / "tsconfig.json").write_text(json.dumps(config))

    errors = [line for line in node(TSC, "--project", tmp_path).stdout.splitlines() if "error TS" in line]

    assert not (real := [line for line in errors if "renamed.ts" not in line]), "\n".join(real[:20])
    assert any("spans" in line for line in errors)


def test_every_bundle_runs_and_declares_its_entry_point(views):
    scripts = [f"{bundle(kind).script}console.log(typeof render);" for kind in {view.kind for view in views}]
    scripts.append(
        bundle_files(ROOT / "tokviz/ui/widgets/editor.js").script + "console.log(typeof mountEditor);"
    )
    result = node(script="".join(f"{{\n{script}\n}}\n" for script in scripts))
    assert result.stdout.split() == ["function"] * len(scripts), result.stderr
