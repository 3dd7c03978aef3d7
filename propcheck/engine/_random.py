"""The random source: collections, redrawing and recursion, on top of its single choices."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from math import floor
from random import Random
from time import perf_counter
from typing import TypeVar

from propcheck.engine import _bias as bias
from propcheck.engine._bias import (
    EARLIER,
    EARLY,
    EARLY_CASES,
    EDGE_SLOTS,
    LATE,
    MIDDLE,
    MIDDLE_CASES,
    NARROW,
    OPENING,
    PLAIN,
    SIMPLEST,
    SLOTS,
    SPREAD,
    Echo,
    Mood,
    any_of,
    near,
    notable,
    spread,
)
from propcheck.engine._domains import Alphabet, Bound, Choice, Floats
from propcheck.engine._source import (
    Draw,
    GaveUp,
    GenerationError,
    Location,
    Seen,
    Share,
    Source,
    Uniform,
)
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
        self._budget = 2 * min(max(size, 100), 10_000)  # the items that one level's lists share
        self._proposed: Iterator[int] | None = None
        self.feel(PLAIN)

    def reseed(self, seed: int, block: int) -> None:
        self._generator.seed((2 * abs(seed) + (seed < 0)) << 64 | block)
        self.scratch.clear()
        self.case, self.crowd = EARLY_CASES, 1
        self.feel(MIDDLE[self.getrandbits(8)])

    def begin(self, case: int) -> None:
        self.choices.clear()
        self.shared.clear()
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


# Seeding costs more than a small case, so it is done once for each block of this many.
BLOCK = 256
_ATTEMPTS = 1000  # redraws before a filter gives up on a case
_DISCARDS = 50_000  # and the same for the choices thrown away, where each attempt is large
_OVERFLOWS = 20  # attempts to end a recursive value that may run out of stack
_DEEPEST = 32  # levels of recursion, which keeps replays well inside Python's stack


class _NoBaseCase(BaseException):
    """While a recursive value was being closed off, this alternative led back into it."""


class RandomSource(RandomChoices):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.accepted: set[Location] = set()  # the locations that have let something through
        self.rejections = 0  # of single draws, by filters
        self.acceptances = 0
        self._depth = 0
        self._fuel = 0  # how many more nodes the current subtree may open freely
        self._bushy = False
        self._closing: list[object] | None = None  # the nodes entered since the fuel ran out
        self._strict = True

    def _undo(self, mark: int) -> None:
        del self.choices[mark:]
        if self.shared:
            for key, kept in list(self.shared.items()):
                if type(kept) is Share and kept.source is self and kept.start >= mark:
                    del self.shared[key]

    def _discard(self, mark: int, attempt: int) -> None:
        self._undo(mark)
        if attempt % 4 == 3:
            # The mood, the opening or the budget may be what rules out every acceptable value.
            self.feel(MIDDLE[self.getrandbits(8)])
            self.case = EARLY_CASES
            self.crowd = 1 if attempt > 10 else self.crowd

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], location: Location) -> Draw[T]:
        choices = self.choices

        def redraw(mark: int) -> T:
            started, crowd, fuel, discarded = perf_counter(), self.crowd, self._fuel, 0
            for attempt in range(_ATTEMPTS):
                self.rejections += 1
                discarded += len(choices) - mark
                if discarded > _DISCARDS and attempt > 20:
                    break
                self._discard(mark, attempt)
                self._fuel = fuel
                if accept(value := draw()):
                    self.crowd = crowd
                    return value
            self.crowd = crowd
            raise GaveUp(location, perf_counter() - started)

        def checked() -> T:
            mark = len(choices)
            if not accept(value := draw()):
                value = redraw(mark)
            self.acceptances += 1
            self.accepted.add(location)
            return value

        return checked

    def sequence(self, item: Draw[T], low: int, high: int) -> Draw[list[T]]:
        length, choices = self.length(low, high), self.choices
        many: Callable[[int], list[T]] | None = getattr(item, "many", None)

        def draw() -> list[T]:
            if self._depth:
                return self._gather(length, item, low)
            if low < high or self.echo:
                count = length()
            else:
                choices.append(count := low)
            if many and not self.echo:
                return many(count)
            crowd, items = self.crowd, []
            self.crowd = crowd * count
            try:
                for _ in repeat(None, count):
                    items.append(item())
            finally:
                self.crowd = crowd
            return items

        return draw

    def distinct(
        self,
        item: Draw[T],
        low: int,
        high: int,
        key: Callable[[T], object],
        location: Location,
        *,
        ordered: bool,
    ) -> Draw[list[T]]:
        length = self.length(low, high)

        def draw() -> list[T]:
            started, seen = perf_counter(), Seen()
            items = self._gather(length, item, low, lambda value: seen.admit(key(value)))
            if len(items) < low:
                raise GaveUp(location, perf_counter() - started)
            self.accepted.add(location)
            return items

        return draw

    def _gather(
        self, length: Draw[int], item: Draw[T], low: int, admit: Callable[[T], bool] | None = None
    ) -> list[T]:
        """A list that ends early, if it may, when new items or the fuel for nodes run out."""
        choices, crowd = self.choices, self.crowd
        at, count = len(choices), length()
        count = count if self._strict else low
        self.crowd = crowd * count
        items: list[T] = []
        misses = 0
        try:
            while len(items) < count:
                mark, fuel = len(choices), self._fuel
                value = item()
                if admit is None or admit(value):
                    items.append(value)
                    misses = 0
                    if fuel > self._fuel <= 0 and len(items) >= low:
                        break
                else:
                    self._discard(mark, misses)
                    misses += 1
                    if misses > (_ATTEMPTS + 30 * low if len(items) < low else 8 + len(items) // 2):
                        break
        finally:
            self.crowd = crowd
        choices[at] = len(items)
        return items

    def either(self, weights: tuple[float, ...], draws: Sequence[Draw[T]]) -> Draw[T]:
        branch = self.branch(weights)

        def draw() -> T:
            if self._closing is None:
                return draws[branch()]()
            mark = len(self.choices)
            preferred = [branch(), branch()] if self._strict else []
            for option in dict.fromkeys([*preferred, *range(len(draws))]):
                self._undo(mark)
                self.choices.append(option)
                try:
                    return draws[option]()
                except _NoBaseCase:
                    pass
            raise _NoBaseCase

        return draw

    def node(self, key: object, draw: Draw[T]) -> Draw[T]:
        def enter() -> T:
            if not self._depth:
                self._fuel = 1 + self.some_length(0, (self.size or 0) // 2)
                self._bushy = self.random() < 0.6
            # A subtree that left nothing for its siblings would make every tree lean one way.
            kept = floor(self._fuel * self.random() * 0.7) if self._bushy and self._depth else 0
            self._fuel -= kept + 1
            self._depth += 1
            try:
                if self._closing is None and self._fuel >= 0 and self._depth < _DEEPEST:
                    return draw()
                return self._close(key, draw)
            finally:
                self._depth -= 1
                self._fuel += kept

        return enter

    def _close(self, key: object, draw: Draw[T]) -> T:
        """Draw a node that does not contain itself, by backing out of alternatives that do."""
        if self._closing is not None:
            entered = key if self._strict else draw
            if entered in self._closing:
                raise _NoBaseCase
            self._closing.append(entered)
            try:
                return draw()
            finally:
                self._closing.pop()
        mark, overflows = len(self.choices), 0
        try:
            # Every fourth attempt avoids only the very same node, and not all with its key.
            # It may still end with empty lists, by a depth limit, or by chance in a `flat_map`.
            for attempt in range(_ATTEMPTS):
                self._strict = attempt % 4 != 3
                self._closing = [key if self._strict else draw]
                try:
                    return draw()
                except _NoBaseCase:
                    pass
                except RecursionError:
                    if (overflows := overflows + 1) > _OVERFLOWS:
                        break
                self._discard(mark, attempt)
        finally:
            self._closing, self._strict = None, True
        raise GenerationError(
            "A recursive generator has no base case: every alternative contains itself.\n"
            "Hint: give it a way to end, such as a leaf in one_of, optional, "
            "or a list that may be empty."
        )
