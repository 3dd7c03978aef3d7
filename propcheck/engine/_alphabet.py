"""Characters as choices, ordered by how plain they look."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from propcheck.engine._domains import Domain

LOWER = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"
PUNCTUATION = "".join(c for c in map(chr, range(33, 127)) if not c.isalnum())
CONTROLS = "\n\t\r" + "".join(c for c in map(chr, [*range(32), 127]) if c not in "\n\t\r")
# Simplest first. All other characters follow, by code point.
ASCII_CLASSES = (LOWER, LOWER.upper(), DIGITS, " ", PUNCTUATION, CONTROLS)
LAST_CODE = 0x10FFFF


class Alphabet(Domain):
    """The characters in some inclusive, ascending ranges of code points.

    A `name` stands for the ranges in replay tokens, where they come from Unicode tables that
    differ between Pythons.
    """

    def __init__(self, ranges: Iterable[tuple[int, int]], name: str = "") -> None:
        self.ranges = tuple(ranges)
        self._name = name
        self._starts = [low for low, _ in self.ranges]
        self._ascii = [c for chars in ASCII_CLASSES for c in chars if c in self]
        self._ascii_ranks = {c: rank for rank, c in enumerate(self._ascii)}
        self._offsets = [0, *accumulate(high - low + 1 for low, high in self.ranges)]
        self.count = self._offsets[-1]
        self.simplest = self.at(0)

    def __contains__(self, char: str) -> bool:
        index = bisect_right(self._starts, ord(char)) - 1
        return index >= 0 and ord(char) <= self.ranges[index][1]

    def at(self, rank: int) -> str:
        if rank < len(self._ascii):
            return self._ascii[rank]
        index = bisect_right(self._offsets, rank) - 1
        return chr(self._starts[index] + rank - self._offsets[index])

    @cached_property
    def signature(self) -> str:
        return "c" + (self._name or ",".join(f"{low:x}:{high:x}" for low, high in self.ranges))

    def fit(self, value: object) -> str:
        if type(value) is str and (value in self._ascii_ranks or value in self):
            return value
        return str(self.simplest)

    def rank(self, value: str) -> int:
        if value in self._ascii_ranks:
            return self._ascii_ranks[value]
        index = bisect_right(self._starts, ord(value)) - 1
        return self._offsets[index] + ord(value) - self._starts[index]

    def after(self, value: str) -> str | None:
        rank = self.rank(value) + 1
        return self.at(rank) if rank < self.count else None
