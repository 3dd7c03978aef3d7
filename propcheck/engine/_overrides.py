"""What takes the place of fresh random choices in some cases: repeats, constants and proposals."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from math import floor, isfinite
from sys import float_info
from typing import Any, TypeVar

from propcheck.engine._bias import Bias, any_of, near, near_float
from propcheck.engine._domains import Alphabet, Bound, Floats
from propcheck.engine._source import Uniform
from propcheck.engine._text_bias import BYTES, TextBias, nested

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
_STEPS = (*[1] * 8, *range(2, 10))  # along a sorted run
_UNBROKEN = 0.998  # a run starts afresh now and then, so that no value is ruled out
_NESTED = 0.1  # the share of new strings that are put inside themselves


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
        if (latest := self._latest.get((low, high))) is not None and roll < _UNBROKEN:
            value = latest + self._drift * _STEPS[floor(roll * len(_STEPS))]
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
        if not self._next and len(text) > 1 and self.random() < _NESTED:
            # A later string that repeats this one is then a pattern that reappears once removed.
            pattern = text[: 2 + len(text) % 3]  # two to four characters
            return nested(self._changed(pattern), self.random)
        return text

    def length(self, low: int, high: int, fresh: int) -> int:
        length = self.option((low, high, len), fresh)
        if self._next and self.random() < self._varies:
            return self._changed(max(low, length + (1 if self.random() < 0.5 else -1)))
        return length


_FEW_INTEGERS = 32  # chance alone reaches all of so small a range
_IN_ORDER = 64  # choices of a case. A loop that waits for another value must end.
_MOST_DOMAINS = 256  # for which the fitting constants are kept
# Out of order, a choice is fresh, a constant or else a variation of one, each up to its number.
_FRESH, _EXACT = 0.2, 0.65
_INSIDE_ITSELF, _CHANGED, _JOINED = 0.2, 0.4, 0.55  # likewise, the variations of a string
_AS_LENGTH = 0.12  # most numbers are not meant as lengths, and long values are slow
_NUDGES = (-1, 0, 0, 1)


class Constants(Override):
    """The constants of the code under test, most promising first, wherever they fit.

    The first turns go through them in order, so that none is missed by chance. Later turns mix
    them at random with each other, their neighbours and fresh values.
    """

    def __init__(self, constants: Sequence[int | float | str | bytes]) -> None:
        numbers = [it for it in constants if isinstance(it, int | float)]
        strings = [it for it in constants if isinstance(it, str | bytes)]
        kept = lru_cache(_MOST_DOMAINS)
        self._integers = kept(partial(_fitting_integers, numbers))
        self._floats = kept(partial(_fitting_floats, numbers))
        self._texts = kept(partial(_fitting_texts, strings))
        self.count = max(len(numbers), len(strings))
        self._turn = self._drawn = 0

    def start(self, turn: int, random: Uniform) -> None:
        self.random, self._turn, self._drawn = random, turn, 0

    def _pick(self, constants: Sequence[T], fresh: T) -> tuple[T, bool]:
        """A constant or `fresh`, and whether to vary it."""
        self._drawn += 1
        if self._turn < len(constants) and self._drawn < _IN_ORDER:
            return constants[(self._turn + self._drawn - 1) % len(constants)], False
        if (roll := self.random()) < _FRESH:
            return fresh, False
        # The power favours the first ones.
        return constants[floor(self.random() ** 1.5 * len(constants))], roll > _EXACT

    def integer(self, low: Bound, high: Bound, fresh: int) -> int:
        if not (constants := self._integers(low, high, _FEW_INTEGERS)):
            return fresh
        value, is_varied = self._pick(constants, fresh)
        value = near(value, self.random) if is_varied else value
        return value if low <= value <= high else fresh

    def real(self, domain: Floats, fresh: float) -> float:
        if not (constants := self._floats(domain)):
            return fresh
        value, is_varied = self._pick(constants, fresh)
        return near_float(value, domain, self.random) if is_varied else value

    def char(self, alphabet: Alphabet, fresh: str) -> str:
        constants = self._texts(alphabet, 1)
        return self._pick(constants, fresh)[0] if constants else fresh

    def length(self, low: int, high: int, fresh: int) -> int:
        if self.random() > _AS_LENGTH or not (constants := self._integers(low, high, 0)):
            return fresh
        return max(low, any_of(constants, self.random) + any_of(_NUDGES, self.random))

    def text(self, favoured: TextBias, low: int, high: int, fresh: str) -> str:
        constants = self._texts(favoured.alphabet, high)
        text, is_varied = self._pick(constants, fresh) if constants else (fresh, False)
        if is_varied:
            text = self._varied(text, constants, favoured, fresh[: high - len(text)])
        elif text is fresh and fresh:
            length = self.length(low, high, len(fresh))
            return (fresh * (1 + length // len(fresh)))[:length]
        return text + fresh[len(text) : low]

    def _varied(self, text: str, constants: Sequence[str], favoured: TextBias, rest: str) -> str:
        """`text` inside itself, changed a little, before another constant, or inside `rest`."""
        random = self.random
        if (roll := random()) < _INSIDE_ITSELF:
            return nested(text, random)
        if roll < _CHANGED:
            return favoured.variant(text, random)
        if roll < _JOINED:
            return text + any_of(constants, random)
        cut = any_of((0, len(rest), floor(random() * len(rest))), random)
        return rest[:cut] + text + rest[cut:]


def _fitting_integers(numbers: list[float], low: Bound, high: Bound, fewest: int) -> list[int]:
    if type(low) is int and high < low + fewest:
        return []
    # Rounding a threshold such as 99.5 gives the integer that is next to it.
    whole = (floor(it) for it in numbers if type(it) is int or isfinite(it))
    return [*dict.fromkeys(it for it in whole if low <= it <= high)]


def _fitting_floats(numbers: list[float], domain: Floats) -> list[float]:
    floats = (float(it) for it in numbers if abs(it) <= float_info.max)
    return [*dict.fromkeys(domain.fit(it) for it in floats if domain.low <= it <= domain.high)]


def _fitting_texts(strings: list[str | bytes], alphabet: Alphabet, longest: int) -> list[str]:
    if alphabet is BYTES:
        data = (it.encode(errors="surrogatepass") if isinstance(it, str) else it for it in strings)
        texts = [it.decode("latin-1") for it in data]
    else:
        texts = [it if isinstance(it, str) else it.decode(errors="replace") for it in strings]
    short = (it for it in dict.fromkeys(texts) if len(it) <= longest)
    return [it for it in short if all(map(alphabet.__contains__, it))]
