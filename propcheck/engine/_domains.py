"""The kinds of choice, and the order of simplicity within each."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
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
