"""How long a key waits for its tokens when a whole room types, against the release before live typing.

Each visitor pastes a different text for gpt2, and then types at its end without a pause. The time of a key
runs until the answer that contains it arrives. No browser is involved, so drawing is not included.
"""

import asyncio
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import Sheet, english
from benchmarks.release import RELEASE, release_checkout
from benchmarks.server import server
from benchmarks.typist import LONGEST_WAIT_SECONDS, Typist
from benchmarks.visitor import Visitor
from tests.support import ROOT, hub_file

#: Long enough to include the runs by which pages catch up without a pause.
SECONDS = LONGEST_WAIT_SECONDS["quick"] + 15
#: The lengths of the pasted texts. Three of four visitors start with a sentence.
LENGTHS = (40, 40, 40, 1000)
SPEEDUP = 15


async def attend(port: int, number: int, keys_a_second: int, seated: asyncio.Barrier) -> list[float]:
    """Return the seconds that each key of one visitor waited."""
    chance, tab = random.Random(number), Visitor(port, lambda *_: None)
    passage, pasted = english()[5000 * number :][:5000], LENGTHS[number % len(LENGTHS)]
    await asyncio.sleep(number / 10)  # people do not come in at the same moment
    await tab.arrive()
    typist = Typist(tab)
    await typist.paste(passage[:pasted])
    await seated.wait()
    await asyncio.sleep(chance.uniform(0, 1))
    start, count = time.monotonic(), SECONDS * keys_a_second
    presses = [start + (key + chance.random()) / keys_a_second for key in range(count)]
    waits: list[float] = []
    while len(waits) < count:
        await asyncio.sleep(presses[len(waits)] - time.monotonic())
        typed = max(len(waits) + 1, int(np.searchsorted(presses, time.monotonic())))
        await typist.key(passage[: pasted + typed])
        waits += [time.monotonic() - press for press in presses[len(waits) : typed]]
    if pasted < 1000 and not typist.sees(passage[: pasted + count]):
        raise SystemExit(f"Visitor {number} was not shown the text that was typed.")
    await typist.leave()
    return waits


def slow_key(checkout: Path, visitors: int, keys_a_second: int) -> float:
    """Return the 95th percentile of the seconds that a key waits, on a new server."""

    async def hold(port: int) -> list[list[float]]:
        seated = asyncio.Barrier(visitors)
        return await asyncio.gather(*(attend(port, n, keys_a_second, seated) for n in range(visitors)))

    with (
        tempfile.TemporaryDirectory() as folder,
        server(checkout, Path(folder) / "server.log", hub_file("gpt2")) as (_, port),
    ):
        return float(np.percentile(np.concatenate(asyncio.run(hold(port))), 95))


def main() -> int:
    sheet, before = Sheet(), slow_key(release_checkout(), 30, 5)
    print(f"95th percentile of a key: {RELEASE} with 30 visitors / this checkout")
    sheet.speedup("30 visitors, 5 keys a second", slow_key(ROOT, 30, 5), before, SPEEDUP)
    sheet.speedup("100 visitors, 3 keys a second", slow_key(ROOT, 100, 3), before, SPEEDUP / 2)
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
