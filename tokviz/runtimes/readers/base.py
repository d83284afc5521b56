"""The `Reader` record, which each runtime fills in."""

from collections.abc import Callable
from dataclasses import dataclass

from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.document import Document


@dataclass(frozen=True)
class Reader:
    """The functions with which one runtime finds its file in a bundle and converts it to a pipeline."""

    runtime: str
    #: What the runtime needs, to complete the sentence "It needs …".
    needs: str
    #: Return the name of the bundle's file that this runtime starts from, or None. This must be quick.
    find_file: Callable[[Bundle], str | None]
    #: Return the pipeline for that file, with `bundle.reading` applied. Raise TokvizError for damaged files.
    read: Callable[[Bundle, str], Document]
    #: Return a bundle for a source that only this runtime knows, such as a live object. Otherwise None.
    bundle_of: Callable[[object], Bundle | None] = lambda source: None
    #: The fields of `Reading`, besides `runtime` and `split_special_tokens`, that this runtime uses.
    options: tuple[str, ...] = ()
    #: Return a bundle for a name that this runtime takes only if the user chose the runtime. Otherwise None.
    bundle_of_name: Callable[[str], Bundle | None] = lambda name: None


def is_instance(value: object, package: str, class_name: str) -> bool:
    """Return whether a value is an instance of a library's class, without importing the library."""
    classes = type(value).__mro__
    return any(cls.__name__ == class_name and cls.__module__.split(".")[0] == package for cls in classes)
