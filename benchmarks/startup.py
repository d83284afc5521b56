"""How soon `tokviz --help` answers: `python -m benchmarks.startup`.

The base is a process that imports all of the public API, as `--help` did in tokviz 0.1.0. Times are CPU time.
"""

import resource
import subprocess
import sys

from benchmarks.common import Sheet

HELP_RATIO = 0.25
_RUNS = 5


def cpu_seconds(*arguments: str) -> float:
    """Return the CPU time of one Python process that is started with these arguments."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    help_time = min(cpu_seconds("-m", "tokviz", "--help") for _ in range(_RUNS))
    import_time = min(cpu_seconds("-c", "from tokviz import *") for _ in range(_RUNS))
    sheet = Sheet()
    sheet.ratio("--help, against importing the whole API", help_time, import_time, HELP_RATIO)
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
