"""What takes the place of fresh random choices in some cases: repeats, constants and proposals."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from math import floor, isfinite
from sys import float_info
from typing import Any, TypeVar

from propcheck.engine._bias import Bias, any_of, near, near_float
from propcheck.engine._domains import Alphabet, Bound, Floats
from propcheck.engine._source import Uniform
from propcheck.engine._text_bias import BYTES, TextBias, nested
from propcheck.probes._constants import Constant

T = TypeVar("T")


class Override:
    """Lasts for one case at most. Each method gets a fresh choice, and returns the one to use."""

    random: Uniform

    def integer(self, low: Bound, high: Bound, fresh: int) -> int:
        return fresh

    def real(self, domain: Floats, fresh: float) -> float:
        return fresh

    def char(self, alphabet: Alphabet, fresh: str) -> str:
        return fresh

    def text(self, favoured: TextBias, low: int, high: int, fresh: str) -> str:
        """The caller keeps `fresh` if the result has the wrong length."""
        return fresh

    def length(self, low: int, high: int, fresh: int) -> int:
        """The caller cuts the result down to the room that it has."""
        return fresh

    def option(self, decision: Hashable, fresh: int) -> int:
        """This must leave the odds of each option as they are."""
        return fresh


class Proposal(Override):
    """The integers that a generator suggests, such as the fields of a leap day."""

    def __init__(self) -> None:
        self.values = iter(list[int]())

    def integer(self, low: Bound, high: Bound, fresh: int) -> int:
        value = next(self.values, fresh)
        return low if value < low else high if value > high else value


_LONGEST_MEMORY = 2000  # past this nothing repeats, so a loop that waits for a new value ends
_JUMPS = 0.1  # how often a copy that could go on starts somewhere else
_FROM_THE_FIRST = 0.2  # parts begin at the first choice of a kind more often than at any other


class Repeater(Override):
    """Repeats earlier choices of a case. Once started it tends to go on, and copies whole parts."""

    def __init__(self, random: Uniform, bias: Bias) -> None:
        self.random = random
        self._readiness, self._varies, self._drift = bias.repeats, bias.varies, bias.drift
        self._kinds: list[list[int] | None] = [None]  # for each value, the places of its kind
        self._values: list[Any] = [None]
        self._places: dict[Hashable, list[int]] = {}
        self._next = 0  # the place to copy from, or 0 for none
        self._latest: dict[tuple[Bound, Bound], int] = {}

    def option(self, decision: Hashable, fresh: T) -> T:
        """An earlier choice of the very same kind, or else `fresh`."""
        at, values = self._next, self._values
        if (end := len(values)) > _LONGEST_MEMORY:
            self._next = 0
            return fresh
        if (places := self._places.get(decision)) is None:
            places = self._places[decision] = []
            at = 0
        elif self._kinds[at] is not places or self.random() < _JUMPS:
            roll = (self.random() / self._readiness - _FROM_THE_FIRST) / (1 - _FROM_THE_FIRST)
            at = places[0] if roll < 0 else places[floor(roll * len(places))] if roll < 1 else 0
        if at:
            fresh = values[at]
            at += 1
        self._next = at
        places.append(end)
        self._kinds.append(places)
        values.append(fresh)
        return fresh

    def _changed(self, value: T) -> T:
        self._values[-1] = value
        return value

    def integer(self, low: Bound, high: Bound, fresh: int) -> int:
        if self._drift:
            return self._stepped(low, high, fresh)
        value = self.option((low, high), fresh)
        if self._next and self.random() < self._varies:
            nearby = near(value, self.random)
            return self._changed(nearby) if low <= nearby <= high else value
        return value

    def _stepped(self, low: Bound, high: Bound, fresh: int) -> int:
        """Step on from the last integer of this range, which makes sorted runs."""
        roll = self.random()
        if (latest := self._latest.get((low, high))) is not None and roll < 0.998:
            value = latest + self._drift * (1 if roll < 0.5 else floor(roll * 16) - 6)
            fresh = value if low <= value <= high else fresh
        self._latest[low, high] = fresh
        return fresh

    def real(self, domain: Floats, fresh: float) -> float:
        value = self.option(float, fresh)
        if self._next and self.random() < self._varies:
            return self._changed(near_float(value, domain, self.random))
        return domain.fit(value) if self._next else value

    def char(self, alphabet: Alphabet, fresh: str) -> str:
        return self.option(alphabet, fresh)

    def text(self, favoured: TextBias, low: int, high: int, fresh: str) -> str:
        text = self.option(favoured, fresh)
        if self._next and self.random() < self._varies:
            return self._changed(favoured.variant(text, self.random))
        return text

    def length(self, low: int, high: int, fresh: int) -> int:
        length = self.option((low, high, len), fresh)
        if self._next and self.random() < self._varies:
            return self._changed(max(low, length + (1 if self.random() < 0.5 else -1)))
        return length


_FEW_INTEGERS = 32  # chance alone reaches all of so small a range
_IN_ORDER = 64  # choices of a case. A loop that waits for another value must end.


class Constants(Override):
    """The constants of the code under test, most promising first, wherever they fit.

    The first turns go through them in order, so that none is missed by chance. Later turns mix
    them at random with each other, their neighbours and fresh values.
    """

    def __init__(self, constants: Sequence[Constant]) -> None:
        self._numbers = [it for it in constants if isinstance(it, int | float)]
        self._strings = [it for it in constants if isinstance(it, str | bytes)]
        self._fitting = lru_cache(maxsize=256)(lambda select, *domain: _unique(select(*domain)))
        self._turn = self._drawn = 0

    def start(self, turn: int, random: Uniform) -> None:
        self.random, self._turn, self._drawn = random, turn, 0

    def _integers(self, low: Bound, high: Bound) -> Iterable[int]:
        # Rounding a threshold such as 99.5 gives the integer that is next to it.
        whole = (floor(it) for it in self._numbers if type(it) is int or isfinite(it))
        return (it for it in whole if low <= it <= high)

    def _floats(self, domain: Floats) -> Iterable[float]:
        floats = (float(it) for it in self._numbers if abs(it) <= float_info.max)
        return (domain.fit(it) for it in floats if domain.low <= it <= domain.high)

    def _texts(self, alphabet: Alphabet, longest: int) -> Iterable[str]:
        for it in self._strings:
            if alphabet is BYTES:
                data = it.encode(errors="surrogatepass") if isinstance(it, str) else it
                text = data.decode("latin-1")
            else:
                text = it if isinstance(it, str) else it.decode(errors="replace")
            if len(text) <= longest and all(map(alphabet.__contains__, text)):
                yield text

    def _pick(self, constants: Sequence[T], fresh: T, vary: Callable[[T], T]) -> T:
        if not constants:
            return fresh
        self._drawn += 1
        if self._turn < len(constants) and self._drawn < _IN_ORDER:
            return constants[(self._turn + self._drawn - 1) % len(constants)]
        if (roll := self.random()) < 0.2:
            return fresh
        value = constants[floor(self.random() ** 1.5 * len(constants))]
        return value if roll < 0.65 else vary(value)

    def integer(self, low: Bound, high: Bound, fresh: int) -> int:
        if type(low) is int and high < low + _FEW_INTEGERS:
            return fresh
        constants = self._fitting(self._integers, low, high)
        value = self._pick(constants, fresh, lambda it: near(it, self.random))
        return value if low <= value <= high else fresh

    def real(self, domain: Floats, fresh: float) -> float:
        constants = self._fitting(self._floats, domain)
        return self._pick(constants, fresh, lambda it: near_float(it, domain, self.random))

    def char(self, alphabet: Alphabet, fresh: str) -> str:
        return self._pick(self._fitting(self._texts, alphabet, 1), fresh, str)

    def length(self, low: int, high: int, fresh: int) -> int:
        # Most numbers are not meant as lengths, and the items need their turn too.
        constants = self._fitting(self._integers, low, high)
        if not constants or self.random() < 0.7:
            return fresh
        return max(low, any_of(constants, self.random) + any_of((-1, 0, 0, 1), self.random))

    def text(self, favoured: TextBias, low: int, high: int, fresh: str) -> str:
        random = self.random
        constants: list[str] = self._fitting(self._texts, favoured.alphabet, high)

        def vary(text: str) -> str:
            if (roll := random()) < 0.2:
                return nested(text, random)
            if roll < 0.4:
                return favoured.variant(text, random)
            if roll < 0.55:
                return text + any_of(constants, random)
            rest = fresh[: high - len(text)]
            cut = any_of((0, len(rest), floor(random() * len(rest))), random)
            return rest[:cut] + text + rest[cut:]

        text = self._pick(constants, fresh, vary)
        if text is fresh and fresh and (length := self.length(low, high, len(fresh))) != len(fresh):
            return (fresh * (1 + length // len(fresh)))[:length]
        return text + fresh[len(text) : low]


def _unique(values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))
