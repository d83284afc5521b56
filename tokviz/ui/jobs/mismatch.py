"""The jobs of the Mismatch page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tokviz.analysis.chat import Chat
from tokviz.analysis.decode.diagnosis import diagnose_decoded
from tokviz.analysis.diagnose import Diagnosis, Hypothesis, Opinion, diagnose, second_opinion
from tokviz.analysis.diagnose.evidence.separate import Separation
from tokviz.analysis.diagnose.replay import ReplayCache
from tokviz.analysis.verify import Verification, likely_model, run_golden
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.golden.cases import read_golden
from tokviz.formats.sources.files import RawFile
from tokviz.runtimes.pool.progress import report_count
from tokviz.ui.jobs.transfer import not_sent
from tokviz.ui.session.workspace import Choice, Entry
from tokviz.views.core.view import View
from tokviz.views.decode.diagnosis import diagnosis_view


@dataclass(frozen=True)
class Subject:
    """The tokenizer and the input that ids are compared with."""

    choice: Choice
    given: EncodeInput
    #: The visitor's other tokenizers, which may have given the ids.
    others: tuple[Entry, ...] = ()
    #: The conversation whose rendering is the input, if the Chat page sent one.
    chat: Chat | None = None

    def other_tokenizers(self) -> Iterator[Tokenizer]:
        """Yield the other tokenizers. Each loads only when it is needed."""
        return (entry.tokenizer() for entry in self.others if entry.problem is None)


def diagnosis(
    subject: Subject, ids: list[int], runtime: str | None, separating_ids: list[int] | None = None
) -> Diagnosis:
    """Diagnose the ids. With `separating_ids`, keep only the explanations that predict those too."""
    tokenizer, given = subject.choice.tokenizer(), subject.given
    if subject.chat:
        found = diagnose(tokenizer, subject.chat, ids)
    else:
        found = diagnose(
            tokenizer,
            given.text,
            ids,
            from_runtime=runtime,
            pair=given.pair,
            add_special_tokens=given.add_special_tokens,
            others=subject.other_tokenizers(),
        )
    return finished(found if separating_ids is None else found.narrowed(separating_ids))


def opinion(subject: Subject, model: str | Path | None) -> Opinion:
    """Ask the real library. With `model`, ask transformers."""
    found = second_opinion(
        subject.choice.tokenizer(),
        subject.given.text,
        pair=subject.given.pair,
        add_special_tokens=subject.given.add_special_tokens,
        transformers=model,
        others=subject.other_tokenizers(),
    )
    return replace(found, diagnosis=finished(found.diagnosis)) if found.diagnosis else found


def finished(found: Diagnosis) -> Diagnosis:
    """Return the diagnosis with its separating text already found, and without the state of its search."""
    explanations = tuple(map(_without_search, found.explanations))
    separate = partial(_known_separation, explanations, found.separation)
    return replace(found, explanations=explanations, separate=separate)


def _without_search(explanation: Hypothesis) -> Hypothesis:
    if replay := explanation.replay:
        (cache := ReplayCache(replay.cache.tokenizer)).close()
        replay = replace(replay, cache=cache, input_changes=(not_sent,) * len(replay.input_changes))
    return replace(explanation, replay=replay, find_forms=not_sent, find_parts=not_sent)


def _known_separation(
    explanations: Sequence[Hypothesis], separation: Separation | None, asked: Sequence[Hypothesis]
) -> Separation | None:
    return separation if asked == explanations else not_sent()


def decoded_view(choice: Choice, ids: list[int], decoded: str, skip_special_tokens: bool) -> View:
    found = diagnose_decoded(choice.tokenizer(), ids, decoded, skip_special_tokens=skip_special_tokens)
    return diagnosis_view(found)


def golden_models(
    choice: Choice, file: RawFile, texts: RawFile | None, ignore: tuple[str, ...]
) -> tuple[list[str], str | None]:
    """Return the models that a golden file has cases for, and the one that the tokenizer probably is."""
    golden = read_golden(file, texts, ignore=ignore)
    return list(golden.models), likely_model(golden, choice.tokenizer())


def golden_run(
    choice: Choice,
    file: RawFile,
    texts: RawFile | None,
    ignore: tuple[str, ...],
    model: str | None,
    runtime: str | None = None,
) -> Verification:
    golden = read_golden(file, texts, ignore=ignore)
    report = partial(report_count, "Case")
    return run_golden(choice.tokenizer(), golden, model=model, from_runtime=runtime, progress=report)
