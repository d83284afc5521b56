"""Unicode operations that use the library's tables, so results do not depend on Python's Unicode version."""

from tokviz.engine.unicode.classes import CharClass, char_class, script_codes
from tokviz.engine.unicode.forms import lowercase, normal_form
from tokviz.engine.unicode.points import Rewrite, code_points
from tokviz.engine.unicode.tables import Tables

__all__ = [
    "CharClass",
    "Rewrite",
    "Tables",
    "char_class",
    "code_points",
    "lowercase",
    "normal_form",
    "script_codes",
]
