"""Formats a decode trace as JSON."""

from dataclasses import asdict

from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.views.trace.json import step_fields


def decode_trace_fields(trace: DecodeTrace) -> dict[str, object]:
    stream = [asdict(entry) | {"held": list(entry.held)} for entry in trace.stream]
    return {"steps": list(map(step_fields, trace.steps)), "stream": stream}
