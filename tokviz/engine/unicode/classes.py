"""The character classes and scripts that normalizers, pre-tokenizers and added tokens use."""

import functools

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Bools
from tokviz.engine.unicode.points import CODE_SPACE, code_points
from tokviz.engine.unicode.tables import Tables, membership, stored


class CharClass:
    """A named set of characters. Its table is read on first use."""

    def __init__(self, name: str, unicode: Tables) -> None:
        self.name = name
        self.unicode = unicode

    @functools.cached_property
    def table(self) -> Bools:
        """One flag for each code point, which is true for members of the class."""
        return membership(stored("classes", self.unicode)[self.name])

    def mask(self, text: str) -> Bools:
        """Return one flag for each character of `text`, which is true for members of the class."""
        return self.table.take(code_points(text))

    def __contains__(self, char: str) -> bool:
        return bool(self.table[ord(char)])


@functools.cache
def char_class(name: str, unicode: Tables) -> CharClass:
    """Return the class with this name. docs/reference/unicode.md lists the names."""
    return CharClass(name, unicode)


def script_codes(text: str, unicode: Tables) -> NDArray[np.int16]:
    """Return a number for the script of each character.

    As in UnicodeScripts, kana count as Han. 0 means the script Any.
    """
    return _script_table(unicode).take(code_points(text))


@functools.cache
def _script_table(unicode: Tables) -> NDArray[np.int16]:
    scripts = stored("scripts", unicode)
    return np.array(scripts["codes"], np.int16).repeat(np.diff(scripts["starts"], append=CODE_SPACE))
