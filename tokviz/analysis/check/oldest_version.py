"""Finds the oldest `tokenizers` that reads a file correctly, and the edits that let older versions read it.

The versions were measured on the releases themselves, and the tests repeat that measurement.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tokviz.engine.config.component import Component
from tokviz.engine.models import BPE, Unigram
from tokviz.engine.stages.pre_tokenizers import MetaspaceOptions
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.json.patch import Edit, put
from tokviz.formats.json.paths import Keys

#: No older release was measured.
OLDEST_MEASURED = "0.13.2"
#: The release that introduced each component, by stage and type.
_INTRODUCED = {
    ("normalizer", "Prepend"): "0.13.3",
    **{("decoder", name): "0.13.3" for name in ("Replace", "ByteFallback", "Fuse", "Strip")},
    ("normalizer", "ByteLevel"): "0.20.0",
    ("pre_tokenizer", "FixedLength"): "0.21.2",
}


@dataclass(frozen=True)
class Requirement:
    """One part of a file that `tokenizers` releases before `version` refuse or ignore."""

    version: str
    keys: Keys
    what: str
    #: Older releases refuse the file. Otherwise they load it, and ignore this part.
    is_refused: bool = True
    #: An edit that removes the requirement and loses nothing.
    edit: Edit | None = None


def requirements(tok: Tokenizer) -> list[Requirement]:
    """Return the parts of a format 1.0 file that need a minimum `tokenizers` release, newest first."""
    found = [each for component in tok.parts.components for each in _of_component(component)]
    return sorted(found, key=lambda each: (_numbers(each.version), each.is_refused), reverse=True)


def newest(found: Iterable[Requirement]) -> str:
    return max((each.version for each in found), key=_numbers, default=OLDEST_MEASURED)


def oldest_version(tok: Tokenizer) -> str | None:
    """Return the oldest `tokenizers` release that reads the whole file, or None for other runtimes."""
    if tok.runtime != "tokenizers" or tok.parts.export_note:
        return None
    return "1.0.0" if tok.format == "2.0" else newest(requirements(tok))


def version_sentence(version: str) -> str:
    if version == OLDEST_MEASURED:
        return (
            f"The file needs nothing newer than tokenizers {version}, the oldest release that was measured."
        )
    return f"The file needs tokenizers {version} or later."


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _of_component(step: Component) -> Iterator[Requirement]:
    if version := _INTRODUCED.get((str(step.keys[0]), step.type)):
        yield Requirement(version, step.keys, f"the {step.type} {str(step.keys[0]).replace('_', '-')}")
    elif isinstance(step, MetaspaceOptions):
        yield from _of_metaspace(step)
    elif isinstance(step, BPE):
        yield from _of_bpe(step)
    elif isinstance(step, Unigram) and step.uses_byte_fallback:
        yield Requirement("0.14.0", ("model", "byte_fallback"), "byte_fallback in Unigram", False)


def _of_metaspace(step: MetaspaceOptions) -> Iterator[Requirement]:
    """Yield the requirements of a Metaspace step. Old releases have only the option `add_prefix_space`."""
    ignored, scheme = [], (*step.keys, "prepend_scheme")
    is_decoder = step.keys[0] == "decoder"
    if step.split is False and not is_decoder:
        ignored.append(Requirement("0.19.0", (*step.keys, "split"), "split in Metaspace", False))
    if step.prepend_scheme == "first" and not is_decoder:
        ignored.append(Requirement("0.15.0", scheme, "prepend_scheme in Metaspace", False))
    if step.prepend_scheme == "never" and step.add_prefix_space:
        ignored.append(
            Requirement("0.19.0" if is_decoder else "0.15.0", scheme, "prepend_scheme in Metaspace", False)
        )
    if step.add_prefix_space is None:
        # An old release that ignores an option would give wrong ids, which is worse than refusing the file.
        edit = None if ignored else put((*step.keys, "add_prefix_space"), step.prepend_scheme != "never")
        yield Requirement("0.19.0", step.keys, "a Metaspace without add_prefix_space", edit=edit)
    yield from ignored


def _of_bpe(model: BPE) -> Iterator[Requirement]:
    if model.merges and not isinstance(model.merges[0], str):
        texts = list(map(" ".join, model.merges))
        is_same = all(text.count(" ") == 1 and not text.startswith("#version") for text in texts)
        edit = put(("model", "merges"), texts) if is_same else None
        yield Requirement("0.20.0", ("model", "merges"), "merges that are written as pairs", edit=edit)
    if model.dropout == 0:
        yield Requirement(
            "0.20.0", ("model", "dropout"), "a dropout of 0", edit=put(("model", "dropout"), None)
        )
    if model.ignore_merges:
        yield Requirement("0.19.1", ("model", "ignore_merges"), "ignore_merges", False)
    if model.byte_fallback:
        yield Requirement("0.13.3", ("model", "byte_fallback"), "byte_fallback in BPE", False)
