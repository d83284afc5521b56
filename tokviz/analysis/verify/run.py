"""Runs the cases of a golden file, and diagnoses those that fail."""

import json
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tokviz.analysis.verify.common_causes import common_causes
from tokviz.analysis.verify.export import config_digest
from tokviz.analysis.verify.fields import decoded_text_matches, field_failures
from tokviz.analysis.verify.ids_only import check_without_text
from tokviz.analysis.verify.inferred_options import InferredOptions, ids_of, infer_options
from tokviz.analysis.verify.result import CaseResult, Verification
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, counted, quote
from tokviz.formats.golden.cases import Golden, GoldenCase, read_golden
from tokviz.formats.sources.files import RawFile, check_size, read_file
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer, check_runtime

#: Called with the number of finished cases and the number of all cases.
Progress = Callable[[int, int], None]
File = str | os.PathLike[str] | bytes


def verify(
    tok: Tokenizer | Source,
    golden: File,
    texts: File | Sequence[str] | None = None,
    *,
    model: str | None = None,
    ignore: str | Collection[str] = (),
    from_runtime: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Check a tokenizer against a golden file, and diagnose the cases that fail.

    If the file has only ids, `texts` gives their texts, as a second file or a list. If the file has cases for
    several models, `model` chooses one. Strings under an unknown key are an error, because they may be
    the texts, unless the key is in `ignore`. `from_runtime` names the program that gave the ids.
    """
    check_runtime(from_runtime)
    tok = as_tokenizer(tok)
    second = _companion_file(golden) if texts is None else texts
    file = read_golden(
        _read(golden, "The golden file"),
        None if second is None else _read(second, "The texts"),
        ignore=[ignore] if isinstance(ignore, str) else ignore,
    )
    return run_golden(tok, file, model=model, from_runtime=from_runtime, progress=progress)


def _read(file: File | Sequence[str], name: str) -> RawFile:
    if isinstance(file, str | os.PathLike):
        return read_file(file)
    if isinstance(file, list | tuple):
        file = json.dumps(file, default=lambda _: None).encode()
    if not isinstance(file, bytes):
        raise TokvizError(f"{quote(file)} is not a file. Give a path, or the file's bytes.")
    check_size(len(file), name=name)
    return RawFile(name, file)


def _companion_file(golden: File) -> Path | None:
    """Return the companion of a llama.cpp test file: NAME.inp for NAME.out, and the reverse."""
    if isinstance(golden, str | os.PathLike) and (path := Path(golden)).suffix in (".inp", ".out"):
        other = path.with_suffix(".inp" if path.suffix == ".out" else ".out")
        return other if other.is_file() else None
    return None


def likely_model(golden: Golden, tok: Tokenizer) -> str | None:
    """Return the only model in the golden file, or the model that has the tokenizer's name, or None."""
    names = set(tok.name.lower().split("/")) - {"tokenizer.json"}
    matching = [
        name for name in golden.models if len(golden.models) == 1 or name.lower().split("/")[-1] in names
    ]
    return matching[0] if len(matching) == 1 else None


def run_golden(
    tok: Tokenizer,
    golden: Golden,
    *,
    model: str | None = None,
    from_runtime: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Run the cases of a parsed golden file. The options are inferred separately for each key of the file."""
    model = likely_model(golden, tok) if model is None else model
    if model is None or model not in golden.models:
        have = f"{golden.name} has cases for {quote(list(golden.models), width=400)}"
        raise TokvizError(
            f"{golden.name} names no models, so leave the model out."
            if "" in golden.models
            else f"{have}. Choose one with --model, or with model= in Python."
        )
    cases, notes = golden.models[model], list(golden.notices)
    if model:
        notes.append(f"These are the cases of {quote(model)}.")
    options = {}
    for key in dict.fromkeys(case.key for case in cases):
        options[key], new_notes = infer_options(tok, [case for case in cases if case.key == key])
        notes += new_notes
    runner = _Runner(tok, cases)
    results = runner.run_all(options, from_runtime, progress or (lambda done, total: None))
    if any(result.status == "fail" for result in results):
        notes = [*_other_tokenizer(tok, golden), *notes]
    return Verification(tok, tuple(results), tuple(dict.fromkeys([*notes, *runner.notes(results)])))


def _other_tokenizer(tok: Tokenizer, golden: Golden) -> list[str]:
    """Return a note if the golden file says that it was made with another tokenizer."""
    made_with, ours = quote(golden.tokenizer, width=200), quote(tok.name, width=200)
    if golden.tokenizer_sha256:
        if golden.tokenizer_sha256 == config_digest(tok):
            return []
        note = (
            f"This file was exported from {made_with}, whose settings or vocabulary differ from {ours} here."
        )
    elif golden.tokenizer not in ("", tok.name):
        note = f"This file names the tokenizer {made_with}, but it was run on {ours}."
    else:
        return []
    return [f"{note} Check that you chose the right tokenizer."]


class _Runner:
    """Runs cases one at a time, and then explains all those whose ids differ."""

    def __init__(self, tok: Tokenizer, cases: Sequence[GoldenCase]) -> None:
        self._tok, self._cases = tok, cases
        self._bare = {case.number: case for case in cases if case.add_special_tokens is False}
        self._consistent_pairs = 0
        self._cause_notes: list[str] = []
        #: The indexes of the cases whose ids differ from ours, and of those whose ids do not.
        self._failing: list[int] = []
        self._passing: list[int] = []
        self._decoded_differently: list[int] = []

    def run_all(
        self, options: dict[str, InferredOptions], runtime: str | None, progress: Progress
    ) -> list[CaseResult]:
        results, total = [], len(self._cases)
        ours = ids_of(self._tok, [options[case.key].input(case) for case in self._cases])
        for index, (case, ids) in enumerate(zip(self._cases, ours, strict=True)):
            results.append(self._run(index, case, options[case.key], ids))
            if index not in self._failing[-1:]:
                progress(index + 1 - len(self._failing), total)

        def report(explained: int) -> None:
            progress(total - len(self._failing) + explained, total)

        found = common_causes(
            self._tok, results, self._failing, self._passing, runtime=runtime, progress=report
        )
        self._cause_notes = found.notes
        return [found.cases.get(index, result) for index, result in enumerate(results)]

    def _run(
        self, index: int, case: GoldenCase, options: InferredOptions, ids: tuple[int, ...] | None
    ) -> CaseResult:
        """Return the result of a case, without its causes. `ids` are ours, or None if encoding failed."""
        text, special = options.text(case), options.special(case)
        if text is None:
            bare = self._bare.get(case.number) if case.add_special_tokens else None
            result = check_without_text(self._tok, case, bare, special=special)
            self._consistent_pairs += bare is not None and result.status == "decoded"
            return result
        failed = CaseResult(case.number, case.key, "fail", text, case.pair, special, case.ids)
        if ids is not None:
            (self._passing if ids == case.ids else self._failing).append(index)
            if ids != case.ids or not case.fields:
                return replace(failed, status="pass") if ids == case.ids else failed
        try:
            encoding = options.encode(self._tok, case)
        except TokvizError as error:
            return replace(failed, message=f"The tokenizer fails on this text. {error}")
        if failures := list(field_failures(case, encoding)):
            causes = tuple(sorted(cause for each in failures for cause in each.causes))
            message = " ".join(["The ids match.", *(each.message for each in failures)])
            return replace(
                failed, causes=causes if all(each.causes for each in failures) else (), message=message
            )
        if not decoded_text_matches(case, encoding):
            self._decoded_differently.append(case.number)
        return replace(failed, status="pass")

    def notes(self, results: Sequence[CaseResult]) -> list[str]:
        notes = list(self._cause_notes)
        if any(result.text is None for result in results):
            notes.append(
                "Ids without a text cannot be matched, so they were decoded. Add their texts to match them."
            )
        if self._consistent_pairs:
            notes.append(
                f"For {counted(self._consistent_pairs, 'text')}, the lists with and without special tokens "
                "agree under the template."
            )
        if other := self._decoded_differently:
            notes.append(
                f"The file's decoded text differs in {counted(len(other), 'matching case')}, "
                f"first in case {other[0]}. That is not a failure: wrappers often clean up decoded text."
            )
        return notes
