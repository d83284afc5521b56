"""The character classes and scripts that normalizers, pre-tokenizers and added tokens test."""

import functools

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Bools
from tokviz.engine.unicode.points import CODE_SPACE, code_points
from tokviz.engine.unicode.tables import Tables, membership, stored


class CharClass:
    """A set of characters. Making one is free: its table is read on first use."""

    def __init__(self, name: str, unicode: Tables) -> None:
        self.name = name
        self.unicode = unicode

    @functools.cached_property
    def table(self) -> Bools:
        """One flag for each code point."""
        return membership(stored("classes", self.unicode)[self.name])

    def mask(self, text: str) -> Bools:
        """One flag for each character of `text`."""
        return self.table.take(code_points(text))

    def __contains__(self, char: str) -> bool:
        return bool(self.table[ord(char)])


@functools.cache
def char_class(name: str, unicode: Tables) -> CharClass:
    """Return the named class in the tables of `format`. docs/reference/unicode.md lists the names."""
    return CharClass(name, unicode)


def script_codes(text: str, unicode: Tables) -> NDArray[np.int16]:
    """A number for each character's script, as UnicodeScripts sees it: kana count as Han, and 0 is Any."""
    return _script_table(unicode).take(code_points(text))


@functools.cache
def _script_table(unicode: Tables) -> NDArray[np.int16]:
    scripts = stored("scripts", unicode)
    return np.array(scripts["codes"], np.int16).repeat(np.diff(scripts["starts"], append=CODE_SPACE))
