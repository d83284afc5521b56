"""Write llama.cpp's Unicode tables, by asking its library about every code point.

    python scripts/derive_llama_cpp_tables.py .test-data/llama.cpp/lib/libllama.so

This calls internal C++ functions, so it needs a Linux build that exports them, as conda-forge's does.
"""

import ctypes
import json
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "tokviz" / "engine" / "unicode" / "data" / "llama.cpp-9222"
POINTS = range(0x110000)
#: The bit of each class in llama.cpp's `unicode_cpt_flags`.
FLAGS = {"number": 1, "letter": 2, "mark": 4, "punctuation": 5, "symbol": 6, "control": 7, "whitespace": 8}


def classes(library: ctypes.CDLL) -> dict[str, str]:
    """Return each class as the lengths of the ranges that are outside and inside it, by turns."""
    flags = np.array(list(map(library._Z26unicode_cpt_flags_from_cptj, POINTS)))
    edges = {name: np.flatnonzero(np.diff(flags >> bit & 1, prepend=0)) for name, bit in FLAGS.items()}
    return {name: " ".join(map(str, np.diff(points, prepend=0))) for name, points in edges.items()}


def mappings(library: ctypes.CDLL) -> dict[str, list[list[int]]]:
    """Return each mapping as ranges: [first code point, length, its result, step between the results]."""
    points = (ctypes.c_uint32 * len(POINTS))(*POINTS)
    start, end = ctypes.addressof(points), ctypes.addressof(points) + ctypes.sizeof(points)
    given, result = (ctypes.c_size_t * 3)(start, end, end), (ctypes.c_size_t * 3)()  # two std::vectors
    library._Z26unicode_cpts_normalize_nfdRKSt6vectorIjSaIjEE(result, given)
    return {
        "lowercase": _ranges(list(map(library._Z15unicode_tolowerj, POINTS))),
        "nfd": _ranges(list(type(points).from_address(result[0]))),
    }


def _ranges(results: list[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for point, result in enumerate(results):
        if result == point:
            continue
        first, length, base, step = ranges[-1] if ranges else (0, 0, 0, 0)
        step = result - base if length == 1 else step
        if point == first + length and result == base + step * length:
            ranges[-1] = [first, length + 1, base, step]
        else:
            ranges.append([point, 1, result, 0])
    return ranges


def main(path: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    library = ctypes.CDLL(path)
    for name, table in (("classes", classes(library)), ("mappings", mappings(library))):
        rows = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in table.items())
        (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="ascii")


if __name__ == "__main__":
    main(sys.argv[1])
