"""Sets of characters as ranges of code points, worked out without visiting all of Unicode."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import TypeAlias

from propcheck.engine._domains import LAST_CODE

Ranges: TypeAlias = list[tuple[int, int]]  # inclusive and ascending

_PLANE = 0x10000
_SURROGATES = [(0xD800, 0xDFFF)]
# Stretches that have one category each: ideographs, Hangul, surrogates, private use, and planes
# that are empty. They are nine tenths of all code points.
_UNIFORM = [
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3), *_SURROGATES, (0xE000, 0xF8FF)),
    *((0x20000, 0x2A6DF), (0x34000, 0xDFFFF), (0xE0200, 0xEFFFF)),
    *((0xF0000, 0xFFFFD), (0x100000, 0x10FFFD)),
]


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined: Ranges = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined


def complement(ranges: Ranges) -> Ranges:
    ends = pairwise([(-1, -1), *ranges, (LAST_CODE + 1, 0)])
    return [(high + 1, low - 1) for (_, high), (low, _) in ends if high + 1 < low]


def common(these: Ranges, those: Ranges) -> Ranges:
    return complement(merged([*complement(these), *complement(those)]))


def without_surrogates(ranges: Iterable[tuple[int, int]]) -> Ranges:
    """Most code cannot encode them, so they come only when nothing else was asked for."""
    ranges = list(ranges)
    return common(ranges, complement(_SURROGATES)) or ranges


@cache
def _plane(number: int) -> str:
    # Written as UTF-32 a column at a time, which is ten times as quick as `chr` for each.
    data = bytearray(4 * _PLANE)
    data[0::4] = bytes(range(256)) * 256
    data[1::4] = b"".join([bytes([row]) * 256 for row in range(256)])
    data[2::4] = bytes([number]) * _PLANE
    return data.decode("utf-32-le", "surrogatepass")


def _characters(low: int, high: int) -> str:
    planes = range(low // _PLANE, high // _PLANE + 1)
    return "".join(_plane(n)[max(0, low - n * _PLANE) : high + 1 - n * _PLANE] for n in planes)


def every_character() -> str:
    return _characters(0, LAST_CODE)


@cache
def category_runs() -> list[tuple[str, int, int]]:
    from unicodedata import category

    runs = [(category(chr(low)), low, high) for low, high in _UNIFORM]
    for start, last in complement(_UNIFORM):
        for name, run in groupby(map(category, _characters(start, last))):
            end = start + len(list(run))
            runs.append((name, start, end - 1))
            start = end
    return runs


def in_categories(names: tuple[str, ...]) -> Ranges:
    return merged((low, high) for name, low, high in category_runs() if name.startswith(names))


@lru_cache(maxsize=32)
def encodable(codec: str) -> Ranges:
    """Raises `LookupError` for what is not the name of a text encoding."""
    # An encoder stops at each character that it lacks, so they are found through what it keeps.
    kept = (_plane(n).encode(codec, "ignore").decode(codec, "ignore") for n in range(17))
    ranges: Ranges = []
    for number, text in enumerate(kept):
        if text == _plane(number):
            ranges.append((number * _PLANE, (number + 1) * _PLANE - 1))
        else:
            ranges += [(ord(char), ord(char)) for char in text]
    return common(merged(ranges), complement(_SURROGATES))


@lru_cache(maxsize=1024)
def matching(expression: str, flags: int) -> Ranges:
    """Ask `re` which characters match, so that its rules for case and classes apply.

    The expression must write every character that it names as `\\UXXXXXXXX`.
    """
    pattern = re.compile(f"{expression}+", flags)
    is_literal = not flags & re.IGNORECASE and not re.search(r"\\[dsw]", expression, re.IGNORECASE)
    # Within these stretches, the answer can change only beside a character that was named.
    even = [(0, LAST_CODE)] if is_literal else _UNIFORM
    named = [ord("\n"), *(int(code, 16) for code in re.findall(r"\\U(\w{8})", expression))]
    ranges = [
        (start + run.start(), start + run.end() - 1)
        for start, last in complement(even)
        for run in pattern.finditer(_characters(start, last))
    ]
    for first, last in even:
        cuts = {code + step for code in named if first <= code <= last for step in (0, 1)}
        stretches = pairwise(sorted({first, last + 1, *cuts}))
        ranges += [(start, end - 1) for start, end in stretches if pattern.match(chr(start))]
    return merged(ranges)
