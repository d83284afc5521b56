"""How long a light visitor waits while others run slow work, against the release that had no workers.

The light visitor types a sentence, and each key reruns the page through Streamlit. Four others keep the
server busy: with diagnoses, with a diff of a long text, with checks of new files and with a costly pattern.
"""

import asyncio
import itertools
import json
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np

from benchmarks.common import Sheet, english
from benchmarks.release import RELEASE, release_checkout
from benchmarks.server import server
from benchmarks.visitor import Visitor
from tests.support import DATA, ROOT, hub_file

QUIET_SECONDS, BUSY_SECONDS = 10, 60
#: The time for which each of the others looks at a result.
READING_SECONDS = 1
#: The most that the others' work may multiply the light visitor's median wait by.
SLOWDOWN = 2
SPEEDUP = 3

Task = Callable[[Visitor, int], Awaitable[None]]


async def diagnose(tab: Visitor, turn: int) -> None:
    await tab.open("")
    await tab.type(english()[200 * turn :][:150])
    await tab.open("mismatch")


async def diff(tab: Visitor, turn: int) -> None:
    if not turn:
        await tab.open("compare")
        await tab.section("Why they differ")
        await tab.wait_for_jobs()
    await tab.type(english()[1000 * turn :][:300_000])


async def check(tab: Visitor, turn: int) -> None:
    config = json.loads(hub_file("gpt2").read_bytes())
    config["added_tokens"][0]["content"] = f"<turn {turn}>"  # no result of an earlier file applies
    await tab.open("check" if turn else "")
    await tab.upload(f"{turn}.json", json.dumps(config).encode())
    await tab.open("check")


async def costly_pattern(tab: Visitor, turn: int) -> None:
    if not turn:
        await tab.upload("costly.json", (DATA / "faulty" / "regex-backtrack-exp-1000.json").read_bytes())
    await tab.type("a" * (1000 + turn) + "!")


async def arrive(port: int) -> Visitor:
    await (tab := Visitor(port, lambda *_: None)).arrive()
    return tab


async def repeat(task: Task, tab: Visitor, done: dict[str, int]) -> None:
    for turn in itertools.count():
        done[task.__name__] = turn
        await task(tab, turn)
        await tab.wait_for_jobs()
        await asyncio.sleep(READING_SECONDS)


async def light_waits(tab: Visitor, seconds: float) -> list[float]:
    """Type for this long, and return the seconds that each key waited for its page."""
    waits: list[float] = []
    end = time.monotonic() + seconds
    while (start := time.monotonic()) < end:
        await tab.type(english()[: 40 + len(waits) % 100])
        waits.append(time.monotonic() - start)
        await asyncio.sleep(0.2)
    return waits


async def hold(port: int) -> tuple[list[float], list[float], dict[str, int]]:
    """Return the light visitor's waits alone and among the others, and how often each task was finished."""
    light, done = await arrive(port), dict[str, int]()
    tabs = {task: await arrive(port) for task in (diagnose, diff, check, costly_pattern)}
    await light_waits(light, QUIET_SECONDS)  # meanwhile the server loads its modules and starts a worker
    quiet = await light_waits(light, QUIET_SECONDS)
    async with asyncio.TaskGroup() as group:
        others = [group.create_task(repeat(task, tab, done)) for task, tab in tabs.items()]
        busy = await light_waits(light, BUSY_SECONDS)
        for other in others:
            other.cancel()
    return quiet, busy, done


def measure(name: str, checkout: Path) -> tuple[float, float, float]:
    """Return the median wait alone, and the median and the 95th percentile among the others."""
    sources = hub_file("gpt2"), hub_file("bert-base-uncased")
    with (
        tempfile.TemporaryDirectory() as folder,
        server(checkout, Path(folder) / "server.log", *sources) as (process, port),
    ):
        quiet, busy, done = asyncio.run(hold(port))
        own = sum(process.cpu_times()[:2])
        elsewhere = sum(process.cpu_times()[2:4]) + sum(sum(w.cpu_times()[:4]) for w in process.children())
    alone, median, p95 = float(np.median(quiet)), float(np.median(busy)), float(np.percentile(busy, 95))
    print(f"{name}: {alone:.3f} s alone; {median:.3f} s among the others (p95 {p95:.3f} s)")
    print(f"  CPU time: {own:.0f} s in the server, {elsewhere:.0f} s in other processes")
    print("  the others finished: " + ", ".join(f"{task} {count}" for task, count in done.items()))
    return alone, median, p95


def main() -> int:
    sheet, (*_, p95_before) = Sheet(), measure(RELEASE, release_checkout())
    alone, median, p95 = measure("this checkout", ROOT)
    sheet.ratio("median among the others / alone", median, alone, SLOWDOWN)
    sheet.speedup(f"95th percentile, {RELEASE} / this checkout", p95, p95_before, SPEEDUP)
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
