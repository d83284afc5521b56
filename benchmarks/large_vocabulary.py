"""How long xlm-roberta-base takes to list and to check: `python -m benchmarks.large_vocabulary`.

The base is the release. Times are CPU time, and the best of a few runs that take turns. Both sides run as an
installed copy does, with cached bytecode and buffered output. The exit status is 1 if a target is missed, or
if the two sides print different results.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import Sheet
from benchmarks.release import release_checkout
from tests.support import ROOT, hub_file

TARGET = 0.333
_RUNS = 3
_SLOW_RULES = """
import pathlib, sys, time
from tokviz.analysis.check import Checker

checker = Checker.of(pathlib.Path(sys.argv[1]))
list(checker.quick())
start = time.process_time()
findings = list(checker.slow())
print(time.process_time() - start, [(each.code, each.path, each.count, each.effect) for each in findings])
"""


def run(checkout: Path, bytecode: str, *arguments: str) -> tuple[float, bytes]:
    """Run Python on the code in `checkout`. Return its CPU time and its output."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment |= {"PYTHONPATH": str(checkout), "PYTHONPYCACHEPREFIX": bytecode}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([sys.executable, *arguments], cwd=checkout, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def listing(checkout: Path, bytecode: str, file: str) -> tuple[float, bytes]:
    return run(checkout, bytecode, "-m", "tokviz", "vocab", file)


def slow_rules(checkout: Path, bytecode: str, file: str) -> tuple[float, bytes]:
    seconds, _, findings = run(checkout, bytecode, "-c", _SLOW_RULES, file)[1].partition(b" ")
    return float(seconds), findings


def main() -> int:
    file, sides, sheet = str(hub_file("xlm-roberta-base")), (ROOT, release_checkout()), Sheet()
    with tempfile.TemporaryDirectory() as bytecode:
        for side in sides:
            listing(side, bytecode, "wordpiece")  # fills the bytecode cache
        for what, measure in {"tokviz vocab, the whole process": listing, "slow rules": slow_rules}.items():
            runs = [measure(side, bytecode, file) for _ in range(_RUNS) for side in sides]
            times, outputs = zip(*runs, strict=True)
            if len(set(outputs)) > 1:
                sys.exit(f"{what}: the result differs from the release's.")
            sheet.ratio(what, min(times[::2]), min(times[1::2]), TARGET)
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
