"""Load test of one server: `python -m benchmarks.classroom [--visitors 30] [--minutes 5] [--uploads 300]`.

Starts the app on loopback, and has everyone type at once. Every fourth visitor also uploads tokenizers, all
different, and the last one sends the costly files of tests/data/faulty. Now and then a visitor looks at
another page, or reloads. The exit status is 1 if anything in the verdict fails.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from huggingface_hub import hf_hub_download
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.server import server
from benchmarks.typist import Typist
from benchmarks.visitor import PATIENCE_SECONDS, Visitor
from tokviz import limits

ROOT = Path(__file__).resolve().parent.parent
FAULTY = ROOT / "tests" / "data" / "faulty"

KEYSTROKES_A_SECOND = 5
SLOWEST_P95_SECONDS = 5.0
GROWTH = 1.10
"""The most that memory's peak in the last quarter of the run may be, over its peak before that."""
SETTLING_MINUTES = 4
"""A shorter run ends before the cache is full and the first closed tabs are forgotten."""

# Llama 3's pattern can be slow, so unlike GPT-2's it runs under a time-out.
TIMED_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
DETOURS = [
    ("compare", None),
    ("mismatch", "Second opinion"),
    ("check", None),
    ("vocabulary", None),
    ("learn", None),
]
_MARK = re.compile(rb"pupil(\d+)x")


@dataclass
class Lesson:
    """The plan of one run, and what happened in it."""

    port: int
    visitors: int
    seconds: float
    uploads: int
    files: list[bytes]
    prose: str
    start: float = field(default_factory=time.monotonic)
    uploaded: int = 0
    waits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: Once a second: the megabytes of the server and of its workers, and the number of all child processes.
    samples: list[tuple[float, float, int]] = field(default_factory=list)

    @property
    def progress(self) -> float:
        return (time.monotonic() - self.start) / self.seconds

    def next_upload(self) -> int | None:
        """Return the number of the upload that is due, if any. Uploads are spread evenly over the run."""
        if self.uploaded >= self.uploads * min(1.05 * self.progress, 1):
            return None
        self.uploaded += 1
        return self.uploaded


class Pupil:
    """A visitor whose texts, file names and vocabularies have a mark that no other visitor may receive."""

    def __init__(self, lesson: Lesson, number: int) -> None:
        self.lesson, self.number, self.mark = lesson, number, f"pupil{number}x"
        self.random = random.Random(number)
        self.detours = itertools.islice(itertools.cycle(DETOURS), number, None)

    async def attend(self) -> None:
        await asyncio.sleep(self.number / 10)
        try:
            while self.lesson.progress < 1:
                self.tab = Visitor(self.lesson.port, self._inspect)
                self.typist = Typist(self.tab)
                await self._timed("arrive", self.tab.arrive())
                await self.work()
                await self.typist.leave()
        except Exception as error:
            self.lesson.faults["unanswered"].append(f"{self.mark}: {error!r}")

    async def work(self) -> None:
        """What happens in one tab, until it is reloaded."""
        until = time.monotonic() + self.random.uniform(30, 120)
        while time.monotonic() < until and self.lesson.progress < 1:
            await self._type_a_passage()
            if self.random.random() < 0.2:
                await self._detour()

    async def _type_a_passage(self) -> None:
        """Paste a text, type for ten seconds, and pause. Keys gather while the server works."""
        prose, began = self.lesson.prose, time.monotonic()
        pasted = self.random.choices([40, 1_000, 100_000], [30, 10, 1])[0]
        passage = (prose * (2 + pasted // len(prose)))[self.random.randrange(len(prose)) :]
        await self._timed("paste", self.typist.paste(f"{self.mark} {passage[:pasted]}"))
        while (elapsed := time.monotonic() - began) < 10 and self.lesson.progress < 1:
            if self.number % 4 == 0 and (number := self.lesson.next_upload()):
                await self.typist.pause()
                await self._timed("upload", self.tab.upload(f"{self.mark}-{number}.json", self._file(number)))
            text = f"{self.mark} {passage[: pasted + int(elapsed * KEYSTROKES_A_SECOND)]}"
            pause = asyncio.create_task(asyncio.sleep(1 / KEYSTROKES_A_SECOND))
            await self._timed("keystroke" if pasted < 100_000 else "keystroke, 100 kB", self.typist.key(text))
            self._look_for_leaks(self.typist.payload.encode())
            # Of a long text, the view contains only the part around the edit.
            if not self.typist.sees(text if pasted < 1_000 else ""):
                self.lesson.faults["unanswered"].append(f"{self.mark} was not shown the text just typed")
            await pause
        await self._timed("catching up", self.typist.pause())
        self.lesson.faults["refused"] += self.tab.errors()

    def _file(self, number: int) -> bytes:
        """Return a file to upload. Every tenth is one that all visitors have, each under another name."""
        data = self.lesson.files[number % len(self.lesson.files)]
        return data if number % 10 == 0 else data.replace(b"OWNER", f"{self.mark}{number}".encode())

    async def _detour(self) -> None:
        page, section = next(self.detours)
        await self._timed("other page, all its work", self._finish("other page", self.tab.open(page)))
        if section:
            await self._timed("second opinion", self._finish("section", self.tab.section(section)))
        await self._timed("other page", self.tab.open(""))

    async def _finish(self, kind: str, action: Awaitable[None]) -> None:
        """Time the first answer to an action, and then wait for the jobs that it started."""
        await self._timed(kind, action)
        await self.tab.wait_for_jobs()

    async def _timed(self, kind: str, action: Awaitable[None]) -> None:
        began = time.monotonic()
        await action
        self.lesson.waits[kind].append(time.monotonic() - began)

    def _look_for_leaks(self, data: bytes) -> None:
        for other in {int(number) for number in _MARK.findall(data)} - {self.number}:
            self.lesson.faults["leaked"].append(f"{self.mark} received something of pupil{other}x")

    def _inspect(self, data: bytes, message: ForwardMsg) -> None:
        self._look_for_leaks(data)
        if (element := message.delta.new_element).HasField("exception"):
            self.lesson.faults["traceback"].append(f"{element.exception.type}: {element.exception.message}")


class Prankster(Pupil):
    """A visitor who sends each costly file with a text that makes it costly, also to the library."""

    def __init__(self, lesson: Lesson, number: int) -> None:
        super().__init__(lesson, number)
        cases = map(json.loads, (FAULTY / "index.jsonl").read_text(encoding="utf-8").splitlines())
        self.cases = itertools.cycle([case for case in cases if case["library"].startswith("costly")])

    async def work(self) -> None:
        case = next(self.cases)
        await self.tab.upload(f"{self.mark}-{case['file']}", (FAULTY / case["file"]).read_bytes())
        text = case["text"] * case.get("repeat", 1) + case.get("then", "")
        await self._timed("costly file", self.tab.type(text))
        await self.tab.open("mismatch")
        await self._timed(
            "costly second opinion", self._finish("section", self.tab.section("Second opinion"))
        )


def valid_files() -> list[bytes]:
    """Return GPT-2, BERT, and GPT-2 with Llama 3's pattern, each with an added token OWNER."""
    gpt2, bert = (
        json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())
        for name in ("openai-community/gpt2", "google-bert/bert-base-uncased")
    )
    split = {"type": "Split", "pattern": {"Regex": TIMED_PATTERN}, "behavior": "Isolated", "invert": False}
    steps = [split, {**gpt2["pre_tokenizer"], "use_regex": False}]
    files = []
    for config in (gpt2, bert, {**gpt2, "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}}):
        owner = {**config["added_tokens"][0], "id": len(config["model"]["vocab"]), "content": "OWNER"}
        text = json.dumps({**config, "added_tokens": [*config["added_tokens"], owner]}, ensure_ascii=False)
        files.append(text.encode())
    return files


def workers(process: psutil.Process) -> dict[psutil.Process, float]:
    """Return the workers of the server's pool, with the megabytes that each uses."""
    found = {}
    for child in process.children():
        with contextlib.suppress(psutil.Error):
            if any(Path(part).match("pool/worker.py") for part in child.cmdline()):
                found[child] = child.memory_info().rss / 1e6
    return found


async def hold(lesson: Lesson, process: psutil.Process) -> None:
    last = lesson.visitors - 1
    pupils = [*(Pupil(lesson, number) for number in range(last)), Prankster(lesson, last)]
    attending = [asyncio.create_task(pupil.attend()) for pupil in pupils]
    while lesson.progress < 1:
        megabytes = process.memory_info().rss / 1e6, sum(workers(process).values())
        lesson.samples.append((*megabytes, len(process.children(recursive=True))))
        await asyncio.sleep(1)
    if (await asyncio.wait(attending, timeout=PATIENCE_SECONDS))[1]:
        lesson.faults["unanswered"].append("some visitors were still waiting long after the end")
    await asyncio.sleep(limits.VISITOR_AWAY_SECONDS + 2 * limits.JOB_STOP_SECONDS)
    if set(process.children(recursive=True)) - workers(process).keys():
        lesson.faults["children"].append("a child process outlived its visitor")


def report(lesson: Lesson) -> None:
    print(f"{'seconds to an answer':<24}{'count':>7}{'p50':>8}{'p95':>8}{'p99':>8}{'max':>8}")
    for kind, waits in sorted(lesson.waits.items()):
        figures = "".join(f"{value:8.2f}" for value in np.percentile(waits, [50, 95, 99, 100]))
        print(f"{kind:<24}{len(waits):>7}{figures}")
    tenths = [part.max(axis=0) for part in np.array_split(np.array(lesson.samples), 10) if len(part)]
    print("\npeak in each tenth")
    for column, title in enumerate(("server, MB", "workers, MB", "child processes")):
        print(f"{title:<24}" + "".join(f"{tenth[column]:7.0f}" for tenth in tenths))
    print()


def verdict(lesson: Lesson) -> dict[str, list[str]]:
    """Return each requirement with the observations that violate it."""
    own, in_workers, children = np.array(lesson.samples).T
    memory = own + in_workers
    p95 = np.percentile(lesson.waits["keystroke"] or [np.inf], 95)
    slow = [] if p95 <= SLOWEST_P95_SECONDS else [f"p95 of keystrokes is {p95:.1f} s"]
    most = limits.MAX_CHILDREN + 2 * limits.MAX_WORKERS  # a second opinion gives its worker one child
    crowd = [] if children.max() <= most else [f"{children.max():.0f} at once"]
    behind = [] if lesson.uploaded >= 0.9 * lesson.uploads else [f"only {lesson.uploaded} uploads were made"]
    promises = {
        "nobody receives another's text or upload": lesson.faults["leaked"],
        "no traceback, on a page or in the log": lesson.faults["traceback"],
        "no time-out or other error on a sound file": lesson.faults["refused"],
        "everyone keeps getting answers": [*lesson.faults["unanswered"], *slow, *behind],
        "child processes are bounded": [*lesson.faults["children"], *crowd],
    }
    if lesson.seconds >= 60 * SETTLING_MINUTES:
        before, after = (part.max() for part in np.split(memory, [len(memory) * 3 // 4]))
        grew = f"from {before:.0f} to {after:.0f} MB in the last quarter"
        promises["memory levels off"] = [] if after <= GROWTH * before else [grew]
    else:
        print(f"Memory is judged only in a run of {SETTLING_MINUTES} minutes or more.")
    return promises


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--uploads", type=int, default=300)
    asked = parser.parse_args()
    if not (2 <= asked.visitors <= 200 and 0 < asked.minutes <= 120 and asked.uploads >= 0):
        parser.error("give 2 to 200 visitors, up to 120 minutes, and 0 or more uploads")
    files, prose = valid_files(), (ROOT / "sample_configs" / "languages.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "server.log"
        with server(ROOT, log) as (process, port):
            lesson = Lesson(port, asked.visitors, 60 * asked.minutes, asked.uploads, files, prose)
            asyncio.run(hold(lesson, process))
            used = sum(process.cpu_times()[:2])
        said = log.read_text(encoding="utf-8", errors="replace")
    lesson.faults["traceback"] += re.findall(r"Traceback .*\n(?:\s.*\n)*.*", said)
    print(
        f"{asked.visitors} visitors, {asked.minutes:g} min, {lesson.uploaded} uploads, {used:.0f} s of CPU\n"
    )
    report(lesson)
    promises = verdict(lesson)
    for promise, faults in promises.items():
        print(f"{'FAILED' if faults else 'ok':<8}{promise}")
        for fault in list(dict.fromkeys(faults))[:3]:
            print(f"        {fault[-1500:]}")
    return int(any(promises.values()))


if __name__ == "__main__":
    sys.exit(main())
