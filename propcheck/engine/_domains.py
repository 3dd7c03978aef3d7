"""The kinds of choice, and the order of simplicity within each."""

from __future__ import annotations

import math
import struct
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

# An integer, a float, one character, or a path of candidate numbers.
Choice: TypeAlias = Any
# An integer, or an infinity where there is no bound.
Bound: TypeAlias = Any


class Domain(ABC):
    """The values that one choice may take."""

    __slots__ = ("simplest",)
    simplest: Choice
    endless = False

    @property
    @abstractmethod
    def signature(self) -> str:
        """The kind and the bounds. Replay tokens hold a digest of it, so it must never change."""

    @abstractmethod
    def fit(self, value: object) -> Choice:
        """`value` itself if it is allowed, else something near it that is."""

    @abstractmethod
    def rank(self, value: Choice) -> int:
        """Lower is simpler, and no two values that can follow each other share a rank."""

    @abstractmethod
    def after(self, value: Choice) -> Choice | None:
        """The next value in order of simplicity. An `endless` domain never offers them all."""


class Ints(Domain):
    """Ordered by distance from an origin, upwards first: 0, 1, -1, 2."""

    __slots__ = ("high", "low")
    tag = "i"

    def __init__(self, low: Bound, high: Bound, origin: int = 0) -> None:
        self.low, self.high = low, high
        self.simplest = low if origin < low else high if origin > high else origin

    @property
    def endless(self) -> bool:  # type: ignore[override]
        return float in (type(self.low), type(self.high))

    @property
    def signature(self) -> str:
        # Hexadecimal, because Python refuses to write very long integers in decimal.
        bounds = (f"{end:x}" if type(end) is int else "" for end in (self.low, self.high))
        return self.tag + ":".join(bounds)

    def fit(self, value: object) -> Choice:
        if type(value) is not int:
            return self.simplest
        return self.low if value < self.low else self.high if value > self.high else value

    def rank(self, value: int) -> int:
        offset: int = value - self.simplest
        return 2 * offset - 1 if offset > 0 else -2 * offset

    def after(self, value: int) -> int | None:
        offset: int = value - self.simplest
        for step in (-offset, offset + 1) if offset > 0 else (1 - offset, offset - 1):
            if self.low <= self.simplest + step <= self.high:
                return int(self.simplest + step)
        return None


class Lengths(Ints):
    """How many of the parts that follow it in its span are drawn."""

    __slots__ = ()
    tag = "n"


class Options(Domain):
    """Which alternative the rest of its span belongs to. Those of weight 0 are ruled out."""

    __slots__ = ("allowed", "count")
    tag = "o"

    def __init__(self, weights: Sequence[float]) -> None:
        self.count = len(weights)
        self.allowed = [option for option, weight in enumerate(weights) if weight]
        self.simplest = self.allowed[0]

    @property
    def signature(self) -> str:
        return f"{self.tag}{self.count}"

    def fit(self, value: object) -> Choice:
        return value if type(value) is int and value in self.allowed else self.simplest

    def rank(self, value: int) -> int:
        return value

    def after(self, value: int) -> int | None:
        return next((option for option in self.allowed if option > value), None)


class Extras(Options):
    """0 for a generated value, or the number of a given one, which is never the simpler."""

    __slots__ = ()
    tag = "x"


class Paths(Domain):
    """The candidates followed in a user's own shrinker. Further along is simpler."""

    __slots__ = ()
    simplest = ()
    signature = "p"

    def fit(self, value: object) -> Choice:
        return value if type(value) is tuple else ()

    def rank(self, value: tuple[int, ...]) -> int:
        return -len(value)

    def after(self, value: Choice) -> None:
        return None


# For each width: the format for `struct`, the bits of precision, and the largest finite value.
FORMATS = {
    16: ("<e", 11, 65504.0),
    32: ("<f", 24, 3.4028234663852886e38),
    64: ("<d", 53, sys.float_info.max),
}
_FINEST = 1074


def narrow(value: float, width: int) -> float:
    """The nearest float that has `width` bits."""
    code, _, largest = FORMATS[width]
    if abs(value) > largest:
        return math.copysign(math.inf, value)
    return float(struct.unpack(code, struct.pack(code, value))[0])


def next_up(value: float, width: int) -> float:
    code = FORMATS[width][0]
    if value == 0:
        bits = 1
    else:
        bits = int.from_bytes(struct.pack(code, value), "little") + (1 if value > 0 else -1)
    return float(struct.unpack(code, bits.to_bytes(width // 8, "little"))[0])


def is_negative(value: float) -> bool:
    return math.copysign(1.0, value) < 0


def places(value: float) -> int:
    """How many binary digits a finite value has after the point."""
    return value.as_integer_ratio()[1].bit_length() - 1


def rounded(value: float, digits: int) -> tuple[float, float]:
    """The neighbours of `value` that have `digits` places: towards zero, and away from it."""
    top, bottom = abs(value).as_integer_ratio()
    inner, rest = divmod(top << digits, bottom)
    outer = inner + bool(rest)
    return math.copysign(inner / (1 << digits), value), math.copysign(outer / (1 << digits), value)


class Floats(Domain):
    """From `low` to `high`, where -0.0 lies below 0.0. Both must have `width` bits."""

    __slots__ = ("high", "low", "nan", "width")

    def __init__(self, low: float, high: float, nan: bool, width: int) -> None:
        self.low, self.high, self.nan, self.width = low, high, nan, width
        if is_negative(low) == is_negative(high):
            self.simplest = self._roundest(high if is_negative(high) else low)
        else:
            self.simplest = 0.0

    def _roundest(self, nearest: float) -> float:
        if math.isinf(nearest):
            return nearest
        candidates = (rounded(nearest, digits)[1] for digits in range(_FINEST + 1))
        return next(value for value in candidates if self.low <= value <= self.high)

    @property
    def endless(self) -> bool:  # type: ignore[override]
        return self.nan or self.low.hex() != self.high.hex()

    @property
    def signature(self) -> str:
        return f"f{self.low.hex()}:{self.high.hex()}:{self.nan:d}:{self.width}"

    def fit(self, value: object) -> float:
        if type(value) is not float:
            return float(self.simplest)
        if self.width != 64:
            value = narrow(value, self.width)
        if self.low < value < self.high:
            return value
        if value != value:
            return math.nan if self.nan else float(self.simplest)
        if value == self.low == self.high:
            return self.low if is_negative(value) else self.high
        if value == 0 and is_negative(self.low) and not is_negative(self.high):
            return value
        return self.low if value <= self.low else self.high

    def rank(self, value: float) -> int:
        if value == self.simplest and is_negative(value) == is_negative(self.simplest):
            return 0
        tier = places(value) if math.isfinite(value) else _FINEST + 1
        magnitude = int.from_bytes(struct.pack(">d", abs(value)))
        return 1 + (tier << 64 | magnitude << 1 | is_negative(value))

    def after(self, value: float) -> float | None:
        for step in (-value, value + 1) if value > 0 else (1 - value, value - 1):
            if self.low <= step <= self.high and self.rank(self.fit(step)) > self.rank(value):
                return self.fit(step)
        return None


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
