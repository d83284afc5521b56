"""Formats a trace as JSON."""

from dataclasses import asdict

from tokviz.analysis.decode.round_trip import RoundTripChange, round_trip_changes
from tokviz.engine.trace import Step, Trace
from tokviz.formats.sources.model_info import Change
from tokviz.views.encode.json import encoding_fields


def trace_fields(trace: Trace) -> dict[str, object]:
    steps = [step_fields(step) for step in trace.steps]
    changes = list(map(_change_fields, trace.tokenizer.info.changes))
    fields = {"steps": steps, "encoding": encoding_fields(trace.encoding), "decoded": trace.decoded}
    round_trip = list(map(_round_trip_fields, round_trip_changes(trace)))
    return {**fields, "changes": changes, "round_trip": round_trip}


def _change_fields(change: Change) -> dict[str, object]:
    diff = [line for edit in change.patch for line in edit.diff()]
    return {"stage": change.stage, "sentence": change.sentence, "cause": change.cause, "diff": diff}


def _round_trip_fields(change: RoundTripChange) -> dict[str, object]:
    fields = asdict(change)
    blame = fields.pop("blame")
    return {**fields, **blame}


def step_fields(step: Step) -> dict[str, object]:
    about = {
        name: getattr(step, name) for name in ("stage", "component", "path", "summary", "changed", "error")
    }
    names = ("text", "span", "sequence", "id", "word_id")
    return {**about, "pieces": [{name: getattr(piece, name) for name in names} for piece in step.pieces]}
