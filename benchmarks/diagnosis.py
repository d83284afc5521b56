"""Score `diagnose` on the ids of real programs, and time `verify`: `python -m benchmarks.diagnosis [-v]`.

A case is *right* if the first explanation has exactly its causes, *tied* if a later one has, *wrong* if none
has, and *unanswered* if there is no explanation. `-v` lists the cases that are not right, except those
that are held back from tuning.
"""

import functools
import json
import sys
import time
from collections import Counter
from typing import Any

import tokenizers

import tokviz
from benchmarks.common import english
from tests.support import DATA, hub_file

TARGET_SHARE = 0.95
TARGET_SECONDS = 3.0
OUTCOMES = ("right", "tied", "wrong", "unanswered")


@functools.cache
def _load(name: str, *, whole_folder: bool) -> tokviz.Tokenizer:
    return tokviz.load(name if whole_folder else hub_file(name))


def _outcome(case: dict[str, Any], *, whole_folder: bool) -> tuple[str, list[list[str]]]:
    tokenizer = _load(case["tokenizer"], whole_folder=whole_folder)
    diagnosis = tokviz.diagnose(
        tokenizer, case["text"], case["ids"], add_special_tokens=case["add_special_tokens"]
    )
    found = [list(each.causes) for each in diagnosis.explanations]
    if case["causes"] in found:
        return "right" if found[0] == case["causes"] else "tied", found
    return "wrong" if found else "unanswered", found


def score(title: str, cases: list[dict[str, Any]], *, whole_folder: bool) -> bool:
    counts: Counter[str] = Counter()
    for case in cases:
        outcome, found = _outcome(case, whole_folder=whole_folder)
        counts[outcome] += 1
        if "-v" in sys.argv and outcome != "right" and not case["held_back"]:
            print(f"  {outcome}: {case['name']} is {case['causes']}, found {found}")
    share = counts["right"] / len(cases)
    figures = ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)
    print(f"{title:<38}{figures} ({share:.0%}; target {TARGET_SHARE:.0%})", flush=True)
    return share >= TARGET_SHARE


def time_verify() -> bool:
    """Verify 1,000 lines of prose whose ids come from flan-t5 with an added WhitespaceSplit."""
    path = hub_file("flan-t5-small")
    library, steps = tokenizers.Tokenizer.from_file(str(path)), tokenizers.pre_tokenizers
    library.pre_tokenizer = steps.Sequence([steps.WhitespaceSplit(), library.pre_tokenizer])
    lines = [line for line in english().splitlines(keepends=True) if line.strip()][:1000]
    golden = json.dumps([{"text": line, "ids": library.encode(line).ids} for line in lines]).encode()
    tokenizer, start = tokviz.load(path), time.process_time()
    result = tokviz.verify(tokenizer, golden)
    seconds = time.process_time() - start
    print(f"verify: {result.summary} {seconds:.1f} s of CPU time (target {TARGET_SECONDS:g} s)")
    return seconds <= TARGET_SECONDS and result.causes == ("extra-whitespace",)


def main() -> int:
    cases = [json.loads(line) for line in (DATA / "mismatch" / "programs.jsonl").read_text().splitlines()]
    met = [time_verify()]
    for whole_folder, source in ((False, "tokenizer.json alone"), (True, "whole folder")):
        for held_back, part in ((False, "tuning"), (True, "held back"))[: 1 + ("--tuning" not in sys.argv)]:
            chosen = [case for case in cases if case["held_back"] == held_back]
            met.append(score(f"{source}, {part}", chosen, whole_folder=whole_folder))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
