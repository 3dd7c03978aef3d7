"""The random source's single choices. This is the hot path of every check."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from math import floor, inf
from random import Random
from typing import TypeVar

from propcheck.engine import _number_bias as bias
from propcheck.engine._alphabet import Alphabet
from propcheck.engine._domains import Bound, Choice
from propcheck.engine._floats import Floats
from propcheck.engine._moods import EARLY, EARLY_CASES, LATER, OPENING, PLAIN, Echo, Mood, Taste
from propcheck.engine._number_bias import NARROW, edge, near, small, spread
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.engine._text_bias import BYTES, text_bias

T = TypeVar("T")
_MIXED, _SMALL, _EDGES, _SIMPLEST = Taste
_SHORT = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8)


class RandomChoices(Source):
    """Appends each choice to a flat list, and records nothing else.

    Only `random()` and `getrandbits()` are used, since Python may change its other methods.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._generator = Random(0)
        self.random, self.getrandbits = self._generator.random, self._generator.getrandbits
        self.append = self.choices.append
        self.case = 0
        self.crowd = 1  # the product of the lengths of the collections being drawn
        self._roomy = 4 * max(size, 50)  # how many items the collections of one level share
        self._proposed: Iterator[int] | None = None
        self._echo = Echo(self.random)
        self.feel(PLAIN)

    def reseed(self, seed: int, block: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | block)
        self.bound.clear()

    def begin(self, case: int) -> None:
        self.choices.clear()
        self.case, self.crowd = case, 1
        if case >= EARLY_CASES:
            mood = LATER[floor(self.random() * 64)]
        else:
            mood = OPENING[case] if case < len(OPENING) else EARLY[floor(self.random() * 32)]
        self.feel(mood)

    def feel(self, mood: Mood) -> None:
        self.mood = mood
        self.plain = mood.plain
        self.echo = mood.echo
        if mood.echo:
            self._echo = Echo(self.random)

    def _echoed(self, kind: Hashable, fresh: Draw[T], vary: Callable[[T], T] | None = None) -> T:
        value: T | None = self._echo.recall(kind, self.echo)
        if value is None:
            value = fresh()
        elif vary and self.random() < 0.3:
            value = vary(value)
        self._echo.record(kind, value)
        return value

    def _earlier(self) -> Choice:
        choices = self.choices
        return choices[floor(self.random() * len(choices))] if choices else None

    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        count = inf if type(low) is float or type(high) is float else high - low + 1

        def draw() -> int:
            random = self.random
            if random() >= self.plain:
                value = self._odd_integer(low, high, origin, count)
            elif count < 5000:
                value = low + floor(random() * count)
            else:
                start = low if origin < low else high if origin > high else origin
                value = spread(low, high, start, random, self.getrandbits)
            self.append(value)
            return value

        return draw

    def _odd_integer(self, low: Bound, high: Bound, origin: int, count: Bound) -> int:
        if self._proposed:
            return int(min(max(next(self._proposed), low), high))
        random, taste = self.random, self.mood.taste
        origin = low if origin < low else high if origin > high else origin
        if self.echo:
            return self._echoed_integer(low, high, origin, count)
        if taste is _MIXED:
            roll = random()
            if roll < 0.4 and type(value := self._earlier()) is int:
                value = near(value, random) if roll < 0.18 else value
                if low <= value <= high:
                    return value
            return (
                edge(low, high, origin, random) if roll < 0.8 else small(low, high, origin, random)
            )
        if taste is _EDGES:
            return edge(low, high, origin, random)
        # A mood wears off, or a loop that waits for some other value would never end.
        if len(self.choices) > (500 if taste is _SMALL else 20):
            self.feel(PLAIN)
        return small(low, high, origin, random) if taste is _SMALL else origin

    def _echoed_integer(self, low: Bound, high: Bound, origin: int, count: Bound) -> int:
        random, echo, kind = self.random, self._echo, (low, high)
        roll = random()
        value: int | None
        if self.mood.drift and (value := echo.latest(kind)) is not None:
            value += self.mood.drift * (1 if roll < 0.6 else floor(random() * 8))
        elif (value := echo.recall(kind, self.echo)) is not None and roll < 0.2:
            value = near(value, random)
        if value is None or not low <= value <= high:
            if random() < 0.2:
                value = edge(low, high, origin, random)
            elif count < 5000:
                value = low + floor(random() * count)
            else:
                value = spread(low, high, origin, random, self.getrandbits)
        echo.record(kind, value)
        return value

    def favour(self, draw: Draw[T], propose: Callable[[Uniform], Iterable[int]]) -> Draw[T]:
        def favoured() -> T:
            plain = self.plain
            if self.mood.taste is _SIMPLEST or self.random() < (0.75 if self.echo else 0.4):
                return draw()
            self.plain, self._proposed = 0.0, iter(propose(self.random))
            try:
                return draw()
            finally:
                self.plain, self._proposed = plain, None

        return favoured

    def even(self, count: int) -> Draw[int]:
        def draw() -> int:
            value = bias.below(count, self.getrandbits)
            self.append(value)
            return value

        return draw

    def pick(self, count: int) -> Draw[int]:
        if count >= NARROW:
            return self.integer(0, count - 1)

        def draw() -> int:
            value = floor(self.random() * count)
            if self.echo:
                value = self._repeated(count, value)
            self.append(value)
            return value

        return draw

    def _repeated(self, kind: Hashable, fresh: int) -> int:
        earlier: int | None = self._echo.recall(kind, self.echo)
        value = fresh if earlier is None else earlier
        self._echo.record(kind, value)
        return value

    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        sums = list(accumulate(weights))
        total = sums[-1]

        def draw() -> int:
            option = bisect_right(sums, self.random() * total)
            if self.echo:
                # Only the very same decision is repeated, which leaves its odds as they are.
                option = self._repeated(_Same(weights), option)
            self.append(option)
            return option

        return draw

    def extra(self, count: int) -> Draw[int]:
        def draw() -> int:
            roll = self.random()
            if self.case <= count and len(self.choices) < 8:
                option = self.case
            else:
                option = 1 + floor(roll * 4 * count) if roll < 0.25 else 0
            self.append(option)
            return option

        return draw

    def path(self) -> Draw[tuple[int, ...]]:
        def draw() -> tuple[int, ...]:
            self.append(())
            return ()

        return draw

    def real(self, domain: Floats) -> Draw[float]:
        random, low, extent = self.random, domain.low, domain.high - domain.low
        evenly = 0 < extent < 1e16 and domain.width == 64

        def plain() -> float:
            if evenly and low < (value := low + random() * extent) < domain.high:
                return value
            return bias.any_float(domain, random)

        def odd() -> float:
            taste, roll = self.mood.taste, random()
            if self.echo:
                fresh = plain if roll < 0.7 else lambda: bias.float_edge(domain, random)
                return domain.fit(self._echoed(float, fresh, vary))
            if taste is _SIMPLEST and len(self.choices) < 20:
                return float(domain.simplest)
            if taste is _SMALL:
                return bias.small_float(domain, random)
            if taste is _MIXED and roll < 0.3 and type(earlier := self._earlier()) is float:
                return vary(earlier)
            return (
                bias.float_edge(domain, random) if roll < 0.85 else bias.any_float(domain, random)
            )

        def vary(earlier: float) -> float:
            return bias.near_float(earlier, domain, random)

        def draw() -> float:
            value = plain() if random() < self.plain else odd()
            self.append(value)
            return value

        return draw

    def char(self, alphabet: Alphabet) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)
        usual, count = favoured.usual, len(favoured.usual)

        def draw() -> str:
            if random() < self.plain:
                value = usual[floor(random() * count)]
            elif self.echo:
                value = self._echoed(alphabet, lambda: usual[floor(random() * count)])
            else:
                value = self._earlier() if random() < 0.4 else None  # type: ignore[assignment]
                if type(value) is not str or value not in alphabet:
                    value = favoured.odd_char(random)
            self.append(value)
            return value

        return draw

    def some_length(self, low: int, high: int, share: int = 1) -> int:
        """On a log scale, within what the enclosing collections leave of the budget."""
        room = min(high - low, self.mood.longest)
        if self.crowd > 1:
            room = min(room, 2 + share * max(self._roomy, 4 * high) // self.crowd)
        roll = self.random()
        if roll < 0.42 and (length := _SHORT[floor(roll / 0.42 * 17)]) <= room:
            return low + length
        if roll < 0.9:
            return low + min(room, floor((room + 2) ** (0.15 + 0.85 * self.random())) - 1)
        return low + room if roll < 0.94 else edge(low, low + room, low, self.random)

    def length(self, low: int, high: int) -> Draw[int]:
        def draw() -> int:
            length = low
            if low < high:
                length = self.some_length(low, high)
            if self.echo:
                length = self._repeated((low, high, "length"), length)
            self.append(length)
            return length

        return draw

    def _string(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)

        def fresh() -> str:
            length = low if low == high else self.some_length(low, high, share=4)
            return favoured.string(length, low, high, random)

        def draw() -> str:
            if self.echo:
                text = self._echoed((alphabet,), fresh, lambda text: favoured.variant(text, random))
                if low <= len(text) <= high:
                    return text
            return fresh()

        return draw

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        string = self._string(alphabet, low, high)

        def draw() -> str:
            text = string()
            self.append(len(text))
            self.choices += text
            return text

        return draw

    def binary(self, low: int, high: int) -> Draw[bytes]:
        string = self._string(BYTES, low, high)

        def draw() -> bytes:
            data = string().encode("latin-1")
            self.append(len(data))
            self.choices += data
            return data

        return draw


class _Same:
    """Compares by the identity of what it holds."""

    __slots__ = ("held",)

    def __init__(self, held: object) -> None:
        self.held = held

    def __eq__(self, other: object) -> bool:
        return type(other) is _Same and other.held is self.held

    def __hash__(self) -> int:
        return id(self.held)
