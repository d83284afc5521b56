"""Generate the parts of the manual that come from the code. Run `python -m scripts.write_docs`."""

from collections.abc import Callable
from pathlib import Path

from scripts.write_docs import causes, limits, options, rules, samples

DOCS = Path(__file__).resolve().parents[2] / "docs"

#: Each generated page, and the function that returns its text.
PAGES: dict[Path, Callable[[], str]] = {
    DOCS / "reference/causes.md": causes.page,
    DOCS / "reference/limits.md": limits.page,
    DOCS / "reference/options.md": options.page,
    DOCS / "reference/rules.md": rules.page,
    DOCS / "reference/samples.md": samples.page,
}
