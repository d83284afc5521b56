"""Formats an encoding as JSON."""

from tokviz.engine.encoding import FIELDS, Encoding


def encoding_fields(encoding: Encoding) -> dict[str, object]:
    """Return the fields of the `tokenizers` library's `Encoding`, under the same names."""
    return {name: getattr(encoding, name) for name in FIELDS}
