"""A trace as JSON."""

from tokviz.engine.trace import Step, Trace
from tokviz.views.encode.json import encoding_fields


def trace_fields(trace: Trace) -> dict[str, object]:
    steps = [_step_fields(step) for step in trace.steps]
    return {"steps": steps, "encoding": encoding_fields(trace.encoding), "decoded": trace.decoded}


def _step_fields(step: Step) -> dict[str, object]:
    about = {
        name: getattr(step, name) for name in ("stage", "component", "path", "summary", "changed", "error")
    }
    names = ("text", "span", "sequence", "id", "word_id")
    return {**about, "pieces": [{name: getattr(piece, name) for name in names} for piece in step.pieces]}
