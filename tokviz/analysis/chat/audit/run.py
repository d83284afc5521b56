"""Streams a dataset through a template, and keeps running totals."""

import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.chat.audit.result import Audit, Example, RowGroup
from tokviz.analysis.chat.audit.rows import RowAuditor, RowResult
from tokviz.analysis.chat.findings import RULES
from tokviz.analysis.chat.render import Renderer, Rendering, Request
from tokviz.analysis.chat.run import request_for
from tokviz.analysis.chat.template import choose_template
from tokviz.analysis.check.findings import SEVERITIES, Severity
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.chat.rows import ChatRow

_BATCH_CHARS = 500_000
_BATCH_ROWS = 500
_EXAMPLES = 5
#: An error's message may quote the row, so further reasons are counted together.
_MOST_REASONS = 20
_SUMMARIES = {rule.code: rule.summary for rule in RULES}

Audited = list[tuple[ChatRow, RowResult | TokvizError]]


@dataclass(frozen=True)
class ChatOptions:
    """The `template` and the `variables` of `tokviz.chat`, for every row."""

    template: str | os.PathLike[str] | None = None
    variables: Mapping[str, Any] | None = None


class Auditor:
    """Renders and checks the rows of a chat dataset with one tokenizer.

    Rows that have tools use the model's `tool_use` template, if it has one.
    """

    def __init__(self, tokenizer: Tokenizer, options: ChatOptions) -> None:
        self._tokenizer, self._options = tokenizer, options
        templates = [choose_template(tokenizer, options.template, has_tools=tools) for tools in (False, True)]
        auditors = {template: RowAuditor(tokenizer, Renderer(template)) for template in templates}
        self._plain, self._with_tools = (auditors[template] for template in templates)
        self.template = templates[0]

    def batches(self, rows: Iterable[ChatRow]) -> Iterator[Audited]:
        """Yield the rows with their results. The sandbox renders one batch while we encode the one before."""
        waiting: deque[tuple[list[ChatRow], list[Request], Future[list[Rendering]]]] = deque()
        with ThreadPoolExecutor(1) as sandbox:
            for batch in self._grouped(rows):
                requests = [
                    request_for(self._tokenizer, r.conversation, self._options.variables) for r in batch
                ]
                renderer = self._auditor(batch[0]).renderer
                waiting.append((batch, requests, sandbox.submit(renderer.render, requests)))
                if len(waiting) > 1:
                    yield self._finished(*waiting.popleft())
            for each in waiting:
                yield self._finished(*each)

    def _auditor(self, row: ChatRow) -> RowAuditor:
        return self._plain if row.conversation.tools is None else self._with_tools

    def _grouped(self, rows: Iterable[ChatRow]) -> Iterator[list[ChatRow]]:
        batch: list[ChatRow] = []
        size = 0
        for row in rows:
            is_full = size > _BATCH_CHARS or len(batch) == _BATCH_ROWS
            if batch and (is_full or self._auditor(row) is not self._auditor(batch[0])):
                yield batch
                batch, size = [], 0
            batch.append(row)
            size += row.chars
        if batch:
            yield batch

    def _finished(
        self, batch: list[ChatRow], requests: list[Request], rendered: Future[list[Rendering]]
    ) -> Audited:
        return list(zip(batch, self._auditor(batch[0]).audit(requests, rendered.result()), strict=True))


@dataclass
class AuditTally:
    """The totals of the rows that were added so far. Its memory does not grow with the dataset."""

    trained: int = 0
    starts: Counter[int] = field(default_factory=Counter)
    ends: Counter[int] = field(default_factory=Counter)
    #: By code and message. A rejected row has the code "rejected".
    rows: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], list[Example]] = field(default_factory=dict)
    severities: dict[str, Severity] = field(default_factory=dict)

    def add(self, corpus: str, row: ChatRow, result: RowResult | TokvizError) -> None:
        if isinstance(result, TokvizError):
            key = ("rejected", str(result))
            is_listed = key in self.rows or sum(code == "rejected" for code, _ in self.rows) < _MOST_REASONS
            self._count(key if is_listed else ("rejected", "Other reasons."), "error", corpus, row)
            return
        self.trained += result.trained
        self.starts[result.answer_start] += 1
        self.ends[result.answer_end] += 1
        for code, severity in dict(reversed(result.codes)).items():  # the most severe comes first
            self._count((code, _SUMMARIES[code]), severity, corpus, row)

    def _count(self, key: tuple[str, str], severity: Severity, corpus: str, row: ChatRow) -> None:
        self.rows[key] += 1
        self.severities[key[0]] = min(severity, self.severities.get(key[0], severity), key=SEVERITIES.index)
        if self.rows[key] <= _EXAMPLES:
            self.examples.setdefault(key, []).append(Example(corpus, row.line, row.conversation))

    def audit(self, auditor: Auditor) -> Audit:
        groups = [
            RowGroup(code, self.severities[code], message, rows, tuple(self.examples[code, message]))
            for (code, message), rows in self.rows.most_common()
        ]
        groups.sort(key=lambda group: SEVERITIES.index(group.severity))
        return Audit(
            template=auditor.template.name,
            mask_inferred=not auditor.template.generation_lines,
            trained_tokens=self.trained,
            findings=tuple(group for group in groups if group.code != "rejected"),
            rejected=tuple(group for group in groups if group.code == "rejected"),
            answer_starts=dict(sorted(self.starts.items())),
            answer_ends=dict(sorted(self.ends.items())),
        )
