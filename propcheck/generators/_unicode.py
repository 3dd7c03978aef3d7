"""Sets of characters as ranges of code points, worked out without visiting all of Unicode."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import TypeAlias

from propcheck.engine._domains import LAST_CODE

Ranges: TypeAlias = list[tuple[int, int]]  # inclusive and ascending

_ROW, _PLANE = 0x100, 0x10000
_SURROGATES = [(0xD800, 0xDFFF)]
# Stretches that have one category each, and are 95% of all code points: ideographs, Hangul,
# surrogates, private use, and empty planes.
_UNIFORM = [
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3), *_SURROGATES, (0xE000, 0xF8FF)),
    *((0x17000, 0x187F7), (0x20000, 0x2A6DF), (0x2A700, 0x2B738), (0x2B820, 0x2CEA1)),
    *((0x2CEB0, 0x2EBE0), (0x30000, 0x3134A), (0x40000, 0xDFFFF), (0xE0200, 0xEFFFF)),
    *((0xF0000, 0xFFFFD), (0x100000, 0x10FFFD)),
]
if sys.version_info < (3, 15):  # A later Unicode may fill these gaps.
    _GAPS = [(0x14680, 0x160FF), (0x18E00, 0x1AFCF), (0x2EE60, 0x2F7FF), (0x32400, 0x3FFFF)]
    _UNIFORM = sorted(_UNIFORM + _GAPS)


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
def _characters(low: int, high: int) -> str:
    # Written as UTF-32 a column at a time, which is ten times as quick as `chr` for each.
    rows = range(low // _ROW, high // _ROW + 1)
    data = bytearray(4 * _ROW * len(rows))
    data[0::4] = bytes(range(_ROW)) * len(rows)
    data[1::4] = b"".join([bytes([row % _ROW]) * _ROW for row in rows])
    data[2::4] = b"".join([bytes([row // _ROW]) * _ROW for row in rows])
    return data.decode("utf-32-le", "surrogatepass")[low % _ROW :][: high + 1 - low]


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
    if codecs.lookup(codec).name.startswith("utf-"):
        return complement(_SURROGATES)
    # An encoder stops at each character that it lacks, so they are found through what it keeps.
    ranges: Ranges = []
    for first in range(0, LAST_CODE, _PLANE):
        for low, high in without_surrogates([(first, first + _PLANE - 1)]):
            text = _characters(low, high)
            kept = text.encode(codec, "ignore").decode(codec, "ignore")
            ranges += [(low, high)] if kept == text else [(ord(char), ord(char)) for char in kept]
    return merged(ranges)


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
