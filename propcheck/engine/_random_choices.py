"""The random source's single choices. This is the hot path of every check."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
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
    LATE,
    MIDDLE,
    MIDDLE_CASES,
    OPENING,
    PLAIN,
    SIMPLEST,
    SLOTS,
    SPREAD,
    Echo,
    Mood,
)
from propcheck.engine._number_bias import EDGE_SLOTS, NARROW, any_of, near, notable, spread
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.engine._text_bias import BYTES, text_bias

T = TypeVar("T")
_SHORT = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8)
_FEW_ITEMS = 1000  # among more than these, the ends and earlier positions are favoured
_PROPOSING = Mood(1e-300, [EARLIER] * SLOTS)


@lru_cache(maxsize=64)
def _known_values(low: Bound, high: Bound, origin: int) -> dict[int, int]:
    """The notable values of a range by slot, as far as any source has needed them."""
    return {}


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
        self._budget = 2 * max(size, 100)  # how many items the collections of one level share
        self._proposed: Iterator[int] | None = None
        self.feel(PLAIN)

    def reseed(self, seed: int, block: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | block)
        self.scratch.clear()
        self.case, self.crowd = EARLY_CASES, 1
        self.feel(MIDDLE[self.getrandbits(8)])

    def begin(self, case: int) -> None:
        self.choices.clear()
        # Later on a mood lasts for several cases, as changing it costs as much as a small case.
        if case < EARLY_CASES:
            self.case = case
            self.feel(OPENING[case] if case < len(OPENING) else EARLY[self.getrandbits(8)])
        elif not case & (3 if case < MIDDLE_CASES else 15):
            self.feel((MIDDLE if case < MIDDLE_CASES else LATE)[self.getrandbits(8)])
        elif self.echo:
            self.feel(self.mood)

    def feel(self, mood: Mood) -> None:
        self.mood = mood
        plain, self.slots, readiness, _, _ = mood
        # Scaled by this, a roll below 1 means a plain choice, and is still evenly spread.
        self.oddness = 1 / plain
        self.echo = Echo(self.random, readiness) if readiness else None

    def _earlier(self) -> Choice:
        choices = self.choices
        return choices[floor(self.random() * len(choices))] if choices else None

    def one_integer(self, low: Bound, high: Bound, origin: int = 0) -> int:
        value: int
        random = self.random
        if low == high and not self._proposed:
            self.choices.append(low)
            return low  # type: ignore[no-any-return]
        if (roll := random() * self.oddness) >= 1.0:
            value = self._odd_integer(low, high, origin, self.slots[self.getrandbits(9)], {})
        elif low >= -NARROW and high <= NARROW:
            value = low + floor(roll * (high - low + 1))
        else:
            value = spread(low, high, origin, random, self.getrandbits)
        if self.echo:
            value = self.echo.integer(low, high, value, self.mood.drift)
        self.choices.append(value)
        return value

    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        """`one_integer`, with what can be worked out once worked out once."""
        # 0 stands for a range too wide to scale a float to, or with no bound.
        count = high - low + 1.0 if low >= -NARROW and high <= NARROW else 0.0
        random, bits, choices = self.random, self.getrandbits, self.choices
        known = _known_values(low, high, origin)

        def draw() -> int:
            value: int | None
            if (roll := random() * self.oddness) < 1.0:
                value = (
                    low + floor(roll * count) if count else spread(low, high, origin, random, bits)
                )
            elif (value := known.get(slot := self.slots[bits(9)])) is None:
                value = self._odd_integer(low, high, origin, slot, known)
            if self.echo:
                value = self.echo.integer(low, high, value, self.mood.drift)
            choices.append(value)
            return value

        def many(length: int) -> list[int]:
            if self.mood is PLAIN:
                values = [low + floor(random() * count) for _ in repeat(None, length)]
                choices.extend(values)
                return values
            start, oddness, slots = len(choices), self.oddness, self.slots
            for _ in repeat(None, length):
                if (roll := random() * oddness) < 1.0:
                    choices.append(low + floor(roll * count))
                elif (slot := slots[bits(9)]) in known:
                    choices.append(known[slot])
                else:
                    choices.append(self._odd_integer(low, high, origin, slot, known))
            return choices[start:]

        if count:
            vars(draw)["many"] = many  # for `sequence`, in moods with no echo
        return draw

    def _odd_integer(
        self, low: Bound, high: Bound, origin: int, slot: int, known: dict[int, int]
    ) -> int:
        if slot >= 0:
            value = known[slot] = notable(low, high, origin, slot)
            return value
        if self._proposed:
            return int(min(max(next(self._proposed), low), high))
        random, choices = self.random, self.choices
        if (
            slot != SPREAD
            and choices
            and type(value := choices[floor(random() * len(choices))]) is int
        ):
            value = value if slot == EARLIER else near(value, random)
            if low <= value <= high:
                return value
        return spread(low, high, origin, random, self.getrandbits)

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
                self.feel(mood)
                self.echo, self._proposed = echo, None

        return favoured

    def even(self, count: int) -> Draw[int]:
        def draw() -> int:
            value = bias.below(count, self.getrandbits)
            self.choices.append(value)
            return value

        return draw

    def pick(self, count: int) -> Draw[int]:
        return self.item(range(count)) if count <= _FEW_ITEMS else self.integer(0, count - 1)

    def item(self, items: Sequence[T]) -> Draw[T]:
        if len(items) > _FEW_ITEMS:
            return super().item(items)
        random, choices, count = self.random, self.choices, float(len(items))

        def draw() -> T:
            position = floor(random() * count)
            if self.echo:
                position = self.echo.repeat(count, position)
            choices.append(position)
            return items[position]

        return draw

    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        sums = list(map(float, accumulate(weights)))
        random, choices, total = self.random, self.choices, sums[-1]

        def draw() -> int:
            option = bisect_right(sums, random() * total)
            if self.echo:
                # Only the very same decision is repeated, which leaves its odds as they are. The
                # kind holds the weights, so that no other tuple can take over their id.
                option = self.echo.repeat((id(weights), weights), option)
            choices.append(option)
            return option

        return draw

    def extra(self, count: int) -> Draw[int]:
        def draw() -> int:
            roll = self.random()
            if self.case <= min(count, EARLY_CASES - 2) and len(self.choices) < 8:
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
            slot = self.slots[self.getrandbits(9)]
            if slot >= 0:
                return bias.notable_float(domain, slot, random)
            if slot != SPREAD and type(earlier := self._earlier()) is float:
                return domain.fit(earlier) if slot == EARLIER else vary(earlier)
            return bias.any_float(domain, random)

        def draw() -> float:
            if (roll := random() * self.oddness) >= 1.0:
                value = odd()
            elif not (extent and low < (value := low + roll * extent) < high):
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
            if (roll := random() * self.oddness) < 1.0:
                value = usual[floor(roll * count)]
            elif random() < 0.4 and type(earlier := self._earlier()) is str and earlier in alphabet:
                value = earlier
            else:
                value = favoured.odd_char(random)
            if self.echo:
                value = self.echo.repeat(alphabet, value)
            self.choices.append(value)
            return value

        return draw

    def _room(self, low: int, high: int, share: int = 1) -> int:
        """How far a length may exceed `low`, given what the enclosing collections have taken."""
        # A vast maximum stands for "no limit", and trying it would only exhaust the memory.
        room = high - low if high - low <= 100_000 else 10_000
        if self.crowd > 1:
            room = min(room, 1 + share * max(self._budget, 2 * room) // self.crowd)
        return min(room, self.mood.longest)

    def some_length(self, low: int, high: int, share: int = 1) -> int:
        """On a log scale, with the maximum and round numbers now and then."""
        room = self._room(low, high, share)
        roll = self.random()
        if roll < 0.42 and (length := _SHORT[floor(roll / 0.42 * len(_SHORT))]) <= room:
            return low + length
        if roll < 0.9:
            return low + min(room, floor((room + 2) ** (0.15 + 0.85 * self.random())) - 1)
        if roll < 0.93:
            return low + room
        return notable(low, low + room, low, any_of(EDGE_SLOTS, self.random))

    def length(self, low: int, high: int) -> Draw[int]:
        def vary(earlier: int) -> int:
            return max(low, earlier + (1 if self.random() < 0.5 else -1))

        def draw() -> int:
            length = low if low == high else self.some_length(low, high)
            if self.echo:
                length = self.echo.repeat((low, high, len), length, vary)
                length = min(length, low + self._room(low, high))
            self.choices.append(length)
            return length

        return draw

    def full_length(self, high: int) -> Draw[int]:
        def draw() -> int:
            self.choices.append(high)
            return high

        return draw

    def text(self, alphabet: Alphabet, low: int, high: int) -> Draw[str]:
        random, bits, favoured = self.random, self.getrandbits, text_bias(alphabet)
        choices = self.choices

        def vary(earlier: str) -> str:
            return favoured.variant(earlier, random)

        def draw() -> str:
            length = low if low == high else self.some_length(low, high, share=8)
            text = favoured.string(length, low, high, random, bits)
            if self.echo and low <= len(again := self.echo.repeat((alphabet,), text, vary)) <= high:
                text = again
            choices.append(len(text))
            choices.extend(text.encode("latin-1") if alphabet is BYTES else text)
            return text

        return draw

    def binary(self, low: int, high: int) -> Draw[bytes]:
        string = self.text(BYTES, low, high)
        return lambda: string().encode("latin-1")
