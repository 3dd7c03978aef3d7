"""The random source's single choices. This is the hot path of every check."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from math import floor
from random import Random
from typing import TypeVar

from propcheck.engine import _number_bias as bias
from propcheck.engine._alphabet import Alphabet
from propcheck.engine._domains import Bound, Choice
from propcheck.engine._floats import Floats
from propcheck.engine._moods import (
    EARLIER,
    EARLY,
    EARLY_CASES,
    LATER,
    OPENING,
    PLAIN,
    SIMPLEST,
    SLOTS,
    Echo,
    Mood,
)
from propcheck.engine._number_bias import EDGE_SLOTS, NARROW, near, notable, one, spread
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.engine._text_bias import BYTES, text_bias

T = TypeVar("T")
_SHORT = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8)
_PROPOSING = Mood(0.0, [EARLIER] * SLOTS)


class RandomChoices(Source):
    """Appends each choice to a flat list, and records nothing else.

    Only `random()` and `getrandbits()` are used, since Python may change its other methods.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._generator = Random(0)
        self.random, self.getrandbits = self._generator.random, self._generator.getrandbits
        self.case = 0
        self.crowd = 1  # the product of the lengths of the collections being drawn
        self._budget = 4 * max(size, 50)  # how many items the collections of one level share
        self._proposed: Iterator[int] | None = None
        self.feel(PLAIN)

    def reseed(self, seed: int, block: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | block)
        self.bound.clear()

    def begin(self, case: int) -> None:
        self.choices.clear()
        self.case = case
        self.crowd = 1
        if case >= EARLY_CASES:
            self.feel(LATER[self.getrandbits(6)])
        else:
            self.feel(OPENING[case] if case < len(OPENING) else EARLY[self.getrandbits(6)])

    def feel(self, mood: Mood) -> None:
        self.mood = mood
        self.plain = mood.plain
        self.echo = Echo(self.random, mood.echo) if mood.echo else None

    def _earlier(self) -> Choice:
        choices = self.choices
        return choices[floor(self.random() * len(choices))] if choices else None

    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        # 0 stands for a range too wide to scale a float to, or with no bound.
        count = high - low + 1.0 if -NARROW <= low and high <= NARROW else 0.0
        known: dict[int, int] = {}
        random, choices = self.random, self.choices

        def draw() -> int:
            value: int | None
            if random() < self.plain:
                if count:
                    value = low + floor(random() * count)
                else:
                    value = spread(low, high, origin, random, self.getrandbits)
            elif (slot := self.mood.slots[self.getrandbits(9)]) < 0:
                value = self._related_integer(low, high, origin, slot)
            elif (value := known.get(slot)) is None:
                value = known[slot] = notable(low, high, origin, slot)
            if self.echo:
                value = self._echoed_integer(self.echo, low, high, value)
            choices.append(value)
            return value

        return draw

    def _related_integer(self, low: Bound, high: Bound, origin: int, slot: int) -> int:
        if self._proposed:
            return int(min(max(next(self._proposed), low), high))
        if slot == EARLIER and type(value := self._earlier()) is int:
            value = near(value, self.random) if self.random() < 0.45 else value
            if low <= value <= high:
                return value
        return spread(low, high, origin, self.random, self.getrandbits)

    def _echoed_integer(self, echo: Echo, low: Bound, high: Bound, fresh: int) -> int:
        if self.mood.drift:
            return echo.step(
                (low, high), fresh, self.mood.drift, lambda value: low <= value <= high
            )

        def vary(earlier: int) -> int:
            return value if low <= (value := near(earlier, self.random)) <= high else earlier

        return echo.repeat((low, high), fresh, vary)

    def favour(self, draw: Draw[T], propose: Callable[[Uniform], Iterable[int]]) -> Draw[T]:
        def favoured() -> T:
            mood, echo = self.mood, self.echo
            if mood is SIMPLEST or self.random() < (0.75 if echo else 0.4):
                return draw()
            self.feel(_PROPOSING)
            self._proposed = iter(propose(self.random))
            try:
                return draw()
            finally:
                self.mood, self.plain, self.echo, self._proposed = mood, mood.plain, echo, None

        return favoured

    def even(self, count: int) -> Draw[int]:
        def draw() -> int:
            value = bias.below(count, self.getrandbits)
            self.choices.append(value)
            return value

        return draw

    def pick(self, count: int) -> Draw[int]:
        if count > 1000:
            return self.integer(0, count - 1)
        scale = float(count)

        def draw() -> int:
            value = floor(self.random() * scale)
            if self.echo:
                value = self.echo.repeat(count, value)
            self.choices.append(value)
            return value

        return draw

    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        sums = list(map(float, accumulate(weights)))
        total = sums[-1]

        def draw() -> int:
            option = bisect_right(sums, self.random() * total)
            if self.echo:
                # Only the very same decision is repeated, which leaves its odds as they are. The
                # kind holds the weights, so that no other tuple can take over their id.
                option = self.echo.repeat((id(weights), weights), option)
            self.choices.append(option)
            return option

        return draw

    def extra(self, count: int) -> Draw[int]:
        def draw() -> int:
            roll = self.random()
            if self.case <= count and len(self.choices) < 8:
                option = self.case
            else:
                option = 1 + floor(roll * 4 * count) if roll < 0.25 else 0
            self.choices.append(option)
            return option

        return draw

    def path(self) -> Draw[tuple[int, ...]]:
        def draw() -> tuple[int, ...]:
            self.choices.append(())
            return ()

        return draw

    def real(self, domain: Floats) -> Draw[float]:
        random, low, high = self.random, domain.low, domain.high
        extent = high - low if domain.width == 64 and high - low < 1e16 else 0.0

        def vary(earlier: float) -> float:
            return bias.near_float(earlier, domain, random)

        def odd() -> float:
            slot = self.mood.slots[self.getrandbits(9)]
            if slot >= 0:
                return bias.notable_float(domain, slot, random)
            if slot == EARLIER and type(earlier := self._earlier()) is float:
                return vary(earlier)
            return bias.any_float(domain, random)

        def draw() -> float:
            if random() >= self.plain:
                value = odd()
            elif not (extent and low < (value := low + random() * extent) < high):
                value = bias.any_float(domain, random)
            if self.echo:
                value = domain.fit(self.echo.repeat(float, value, vary))
            self.choices.append(value)
            return value

        return draw

    def char(self, alphabet: Alphabet) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)
        usual, count = favoured.usual, float(len(favoured.usual))

        def draw() -> str:
            if random() < self.plain:
                value = usual[floor(random() * count)]
            elif random() < 0.4 and type(earlier := self._earlier()) is str and earlier in alphabet:
                value = earlier
            else:
                value = favoured.odd_char(random)
            if self.echo:
                value = self.echo.repeat(alphabet, value)
            self.choices.append(value)
            return value

        return draw

    def some_length(self, low: int, high: int, share: int = 1) -> int:
        """On a log scale, within what the enclosing collections leave of the budget."""
        room = min(high - low, self.mood.longest)
        if self.crowd > 1:
            room = min(room, 2 + share * max(self._budget, 4 * high) // self.crowd)
        roll = self.random()
        if roll < 0.42 and (length := _SHORT[floor(roll / 0.42 * len(_SHORT))]) <= room:
            return low + length
        if roll < 0.9:
            return low + min(room, floor((room + 2) ** (0.15 + 0.85 * self.random())) - 1)
        if roll < 0.93:
            return low + room
        return notable(low, low + room, low, one(EDGE_SLOTS, self.random))

    def length(self, low: int, high: int) -> Draw[int]:
        def draw() -> int:
            length = low if low == high else self.some_length(low, high)
            if self.echo:
                length = self.echo.repeat((low, high, len), length)
            self.choices.append(length)
            return length

        return draw

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        random, favoured = self.random, text_bias(alphabet)

        def vary(earlier: str) -> str:
            return favoured.variant(earlier, random)

        def draw() -> str:
            length = low if low == high else self.some_length(low, high, share=4)
            text = favoured.string(length, low, high, random, self.getrandbits)
            if self.echo and low <= len(again := self.echo.repeat((alphabet,), text, vary)) <= high:
                text = again
            self.choices.append(len(text))
            self.choices += text.encode("latin-1") if alphabet is BYTES else text
            return text

        return draw

    def binary(self, low: int, high: int) -> Draw[bytes]:
        string = self.text(BYTES, low, high)
        return lambda: string().encode("latin-1")
