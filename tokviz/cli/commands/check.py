"""The `tokviz check` command."""

import contextlib
import sys
from collections.abc import Iterable

import click
from rich.padding import Padding
from rich.progress import Progress
from rich.text import Text

from tokviz.analysis.check import Checker, Finding, Findings, Repair, repair
from tokviz.analysis.check.findings import in_order
from tokviz.analysis.check.oldest_version import version_sentence
from tokviz.analysis.check.repairs import known_codes
from tokviz.analysis.check.rules.versions import needs_newer_tokenizers
from tokviz.cli import options, output
from tokviz.cli.destination import destination
from tokviz.errors import TokvizError
from tokviz.views.check.json import finding_fields
from tokviz.views.check.terminal import applied_text, finding_text
from tokviz.views.check.view import tally
from tokviz.views.core.terminal import literal


@click.command("check")
@options.source
@click.option(
    "--fix", "out", metavar="OUT", help="Write a repaired copy to this file. SOURCE is never changed."
)
@click.option(
    "--only", multiple=True, metavar="CODE", help="Apply only the fixes of this rule. Can be repeated."
)
@click.option("--quick", is_flag=True, help="Skip the slow rules, and the comparison of runtimes.")
@options.as_json
def command(source: str, out: str | None, only: tuple[str, ...], quick: bool, as_json: bool) -> None:
    """List the problems in a tokenizer.json, with their fixes.

    The exit status is 1 if SOURCE has errors or warnings, even if --fix repairs them.
    """
    if only and out is None:
        raise TokvizError("--only chooses among the fixes, so it needs --fix OUT.")
    codes = known_codes(code for value in only for code in value.split(",")) or None
    copy = destination("--fix", out, sources=[source], as_json=as_json)
    bundle = options.open_files(source)
    for notice in bundle.notices:
        output.note(f"{bundle.name}: {notice}")
    # If standard output gets the repaired copy, the report goes to standard error.
    report = contextlib.redirect_stdout(sys.stderr if out == "-" else sys.stdout)
    with report:
        findings = _findings(checker := Checker.of(bundle), quick=quick, show=not as_json)
    oldest = checker.oldest_tokenizers(findings)
    repaired = None if copy is None else repair(bundle, codes, slow=False)
    if copy and repaired:
        copy.write(repaired.json.encode())
    if as_json:
        lists = {"applied": repaired.applied, "remaining": repaired.remaining} if repaired else {}
        lists = {"findings": findings, **lists}
        fields = {key: list(map(finding_fields, found)) for key, found in lists.items()}
        output.print_json({**fields, "oldest_tokenizers": oldest})
    else:
        with report:
            output.print_lines(_version_lines(oldest, findings, has_copy=bool(repaired)))
            _summarize(bundle.name, findings, repaired, "the copy" if out == "-" else out)
    if findings.of("error", "warning"):
        raise SystemExit(1)


def _findings(checker: Checker, *, quick: bool, show: bool) -> Findings:
    """Run the rules and return the findings. With `show`, print those of the quick rules without waiting."""
    first, later = in_order(list(checker.quick())), list[Finding]()
    _print_findings(first if show else ())
    if not quick:
        console = output.console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Looking for unreachable tokens", total=None)
            later += checker.slow(lambda done, total: bar.update(task, completed=done, total=total))
    _print_findings(later if show else ())
    return in_order([*first, *later])


def _version_lines(oldest: str | None, findings: Findings, *, has_copy: bool) -> list[str]:
    code = needs_newer_tokenizers.code
    can_copy = not has_copy and any(finding.code == code and finding.fix for finding in findings)
    hint = f" --fix OUT --only {code} writes a copy for older releases." * can_copy
    return [version_sentence(oldest) + hint] if oldest else []


def _print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        _print_block(finding_text(finding))


def _print_block(lines: list[Text]) -> None:
    console = output.console()
    console.print(lines[0], soft_wrap=True)
    for line in lines[1:]:
        # Lines are not wrapped in a pipe, so that grep finds them whole.
        if console.is_terminal:
            console.print(Padding.indent(line, 2))
        else:
            console.print(" ", line, soft_wrap=True)
    console.print()


def _summarize(name: str, findings: Findings, repaired: Repair | None, out: str | None) -> None:
    console = output.console()
    can_fix = not repaired and any(finding.fix and not finding.fix.optional for finding in findings)
    console.print(
        literal(f"{name}: {tally(findings)}.{' --fix OUT writes a repaired copy.' * can_fix}"), soft_wrap=True
    )
    if repaired is None:
        return
    console.print()
    for finding in repaired.applied:
        _print_block(applied_text(finding))
    left, count = repaired.remaining.of("error", "warning"), len(repaired.applied)
    done = f"with {count} {'fix' if count == 1 else 'fixes'}" if count else "unchanged"
    rest = f"It still has {tally(left)}:\n" if left else "It has no errors or warnings."
    console.print(literal(f"Wrote {out} {done}. {rest}"), soft_wrap=True)
    _print_findings(left)
