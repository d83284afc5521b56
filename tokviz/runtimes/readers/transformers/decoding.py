"""Expresses transformers' clean-up of a decoded text as ordinary decoder steps."""

from tokviz.formats.json.schema import Json
from tokviz.runtimes.readers.transformers.ask import Answer


def _replace(expression: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": expression}, "content": content}


#: These three steps equal the ten replacements of `clean_up_tokenization`.
CLEAN_UP = (_replace(" (?=[.?!,])", ""), _replace(" ' ", "'"), _replace(" (?=n't|'m|'s|'ve|'re)", ""))
TIMESTAMPS = _replace(r"<\|\d+\.\d+\|>", "")
_SPACE = r"[\s\x1c-\x1f]"
CLIP = (_replace("</w>", " "), _replace(rf"\A{_SPACE}+|(?<!{_SPACE}){_SPACE}+\z", ""))
FUSE = {"type": "Fuse"}
#: The library joins tokens with spaces if there is no decoder.
_JOIN = (_replace(r"\A", " "), FUSE, {"type": "Strip", "content": " ", "start": 1, "stop": 0})


def later_steps(answer: Answer) -> list[Json]:
    """Return the steps that transformers runs on the text that the decoder returns."""
    family = answer.class_name.removesuffix("Fast") if answer.pipeline else ""
    return [
        *(CLIP if family == "CLIPTokenizer" else ()),
        *(CLEAN_UP if answer.cleans_up_spaces else ()),
        *([TIMESTAMPS] if family == "WhisperTokenizer" else ()),
    ]


def with_decoding_steps(config: Json, answer: Answer) -> Json:
    """Return the pipeline with `later_steps` at the end of its decoder."""
    if not (later := later_steps(answer)):
        return config
    decoder = config.get("decoder")
    steps = list(_JOIN) if decoder is None else decoder.get("decoders", [decoder])
    is_joined = decoder is None or any(step["type"] in ("Fuse", "ByteLevel", "CTCCollapse") for step in steps)
    return {**config, "decoder": {"type": "Sequence", "decoders": [*steps, *[FUSE][is_joined:], *later]}}
