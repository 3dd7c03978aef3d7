"""The random source: collections, redrawing and recursion, on top of its single choices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import repeat
from math import floor
from time import perf_counter
from typing import TypeVar

from propcheck.engine._moods import EARLY_CASES, MIDDLE
from propcheck.engine._random_choices import RandomChoices
from propcheck.engine._source import Draw, GaveUp, GenerationError, Seen, Site

T = TypeVar("T")

# Seeding costs more than a small case, so it is done once for each block of this many.
BLOCK = 256
_ATTEMPTS = 1000  # redraws before a filter gives up on a case
_DISCARDS = 50_000  # and the same for the choices thrown away, where each attempt is large
_DEEPEST = 32  # levels of recursion, which keeps replays well inside Python's stack


class _NoBaseCase(BaseException):
    """While a recursive value was being closed off, this alternative led back into it."""


class RandomSource(RandomChoices):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.accepted: set[Site] = set()  # the sites that have let something through
        self.rejections = 0  # of single draws, by filters
        self.acceptances = 0
        self._depth = 0
        self._fuel = 0  # how many more nodes the current subtree may open freely
        self._bushy = False
        self._closing: list[object] | None = None  # the nodes entered since the fuel ran out
        self._strict = True

    def _discard(self, mark: int, attempt: int) -> None:
        del self.choices[mark:]
        if attempt % 4 == 3:
            # The mood, the opening or the budget may be what rules out every acceptable value.
            self.feel(MIDDLE[self.getrandbits(8)])
            self.case = EARLY_CASES
            self.crowd = 1 if attempt > 10 else self.crowd

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], site: Site) -> Draw[T]:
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
            raise GaveUp(site, perf_counter() - started)

        def checked() -> T:
            mark = len(choices)
            if not accept(value := draw()):
                value = redraw(mark)
            self.acceptances += 1
            self.accepted.add(site)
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
        site: Site,
        *,
        ordered: bool,
    ) -> Draw[list[T]]:
        length = self.length(low, high)

        def draw() -> list[T]:
            started, seen = perf_counter(), Seen()
            items = self._gather(length, item, low, lambda value: seen.admit(key(value)))
            if len(items) < low:
                raise GaveUp(site, perf_counter() - started)
            self.accepted.add(site)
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
                self.choices[mark:] = [option]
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
        mark = len(self.choices)
        try:
            # After the first attempt only the very same node is avoided, and not all with its key.
            # It may still end with empty lists, by a depth limit, or by chance in a `flat_map`.
            for attempt in range(_ATTEMPTS):
                self._strict = not attempt
                self._closing = [key if self._strict else draw]
                with suppress(_NoBaseCase):
                    return draw()
                self._discard(mark, attempt)
        except RecursionError:
            pass
        finally:
            self._closing, self._strict = None, True
        raise GenerationError(
            "A recursive generator has no base case: every alternative contains itself.\n"
            "Hint: give it a way to end, such as a leaf in one_of, optional, "
            "or a list that may be empty."
        )
