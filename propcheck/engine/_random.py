"""The random source: collections, filters and recursion, on top of single random choices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from math import floor
from time import perf_counter
from typing import TypeVar

from propcheck.engine import _bias as bias
from propcheck.engine._bias import (
    EARLY_CASES,
    length_at,
)
from propcheck.engine._random_choices import RandomChoices
from propcheck.engine._source import (
    Draw,
    GaveUp,
    GenerationError,
    Location,
    Seen,
    Share,
)

T = TypeVar("T")

# Seeding costs more than a small case, so it is done once for each block of this many.
BLOCK = 256

_ATTEMPTS = 1000  # redraws before a filter gives up on a case
_DISCARDS = 50_000  # and the same for the choices thrown away, where each attempt is large
_FEWEST_ATTEMPTS = 20  # however large they are
_SAME_BIAS, _SAME_BUDGET = 4, 10  # failed attempts before each of those is blamed, and changed
_MISSES = 8  # duplicates in a row that end a unique collection, plus one for every two items
_MISSES_PER_ITEM = 30  # the last of a few possible items is harder to hit, the more there are
_LENIENT, _LENIENT_IF_DEEP = 4, 100  # one in so many attempts at a base case
_DEEPEST = 32  # levels of recursion, which keeps replays well inside Python's stack
_BUSHY = 0.6  # the share of trees in which a subtree leaves some nodes for its siblings
_MOST_KEPT = 0.7  # and the largest share of the nodes that it leaves


class _NoBaseCase(BaseException):
    """While a base case was being drawn, this alternative led back into the recursion."""


class RandomSource(RandomChoices):
    """What is rejected is drawn again, and its choices are dropped, so a replay never sees it."""

    def __init__(self, size: int, group: int = 1) -> None:
        super().__init__(size, group)
        self.accepted: set[Location] = set()  # the locations that have let something through
        self.rejections = 0  # of single draws, by filters
        self.acceptances = 0
        self._depth = 0  # in the tree that is being drawn, if any
        self._nodes_left = 0  # how many more the current subtree may open freely
        self._is_bushy = False
        self._entered: list[object] | None = None  # the nodes entered since none were left
        self._avoids_key = True  # false in a lenient attempt, which takes the simplest way
        self._overflowed: set[object] = set()  # the keys of nodes that ran out of stack

    def _seed(self, seed: int, number: int) -> None:
        super()._seed(seed, number)
        self._overflowed.clear()

    def _undo(self, mark: int) -> None:
        del self.choices[mark:]
        if self.shared:
            for key, kept in list(self.shared.items()):
                if type(kept) is Share and kept.source is self and kept.start >= mark:
                    del self.shared[key]

    def _discard(self, mark: int, attempt: int) -> None:
        self._undo(mark)
        if (attempt + 1) % _SAME_BIAS == 0:
            # The bias, the opening or the budget may be what rules out every acceptable value.
            self._use(bias.MIDDLE[self.bits(8)])
            self._case, self._word_turn, self._steady_until = EARLY_CASES, None, 0
            self._outer_length = 1 if attempt > _SAME_BUDGET else self._outer_length

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], location: Location) -> Draw[T]:
        choices = self.choices

        def redraw(mark: int) -> T:
            started, discarded = perf_counter(), 0
            outer, nodes = self._outer_length, self._nodes_left
            try:
                for attempt in range(_ATTEMPTS):
                    self.rejections += 1
                    discarded += len(choices) - mark
                    if discarded > _DISCARDS and attempt > _FEWEST_ATTEMPTS:
                        break
                    self._discard(mark, attempt)
                    self._nodes_left = nodes
                    if accept(value := draw()):
                        return value
            finally:
                self._outer_length = outer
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
        length = self.length(low, high)

        def draw() -> list[T]:
            if not (count := length()):
                return []
            if self._depth:
                return self._gather(count, item, low)
            outer, items = self._outer_length, []
            self._outer_length = outer * count
            try:
                for _ in repeat(None, count):
                    items.append(item())
            finally:
                self._outer_length = outer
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
            if not low:
                return self._gather(count, item, 0, key) if (count := length()) else []
            started = perf_counter()
            items = self._gather(length(), item, low, key)
            if len(items) < low:
                raise GaveUp(location, perf_counter() - started)
            self.accepted.add(location)
            return items

        return draw

    def _gather(
        self, count: int, item: Draw[T], low: int, key: Callable[[T], object] | None = None
    ) -> list[T]:
        """The items after a length. They end early, if they may, when new ones or nodes run out."""
        choices, outer = self.choices, self._outer_length
        at, missing = len(choices) - 1, count if self._avoids_key else low
        self._outer_length = outer * missing
        admit = Seen().admit if key else bool
        items: list[T] = []
        misses = 0
        try:
            while missing:
                mark, nodes = len(choices), self._nodes_left
                value = item()
                if key is None or admit(key(value)):
                    items.append(value)
                    missing, misses = missing - 1, 0
                    used_a_node = self._nodes_left < nodes
                    if used_a_node and self._nodes_left <= 0 and len(items) >= low:
                        break
                else:
                    self._discard(mark, misses)
                    misses += 1
                    if len(items) >= low and misses > _MISSES + len(items) // 2:
                        break
                    if misses > _ATTEMPTS + _MISSES_PER_ITEM * max(low, len(items)):
                        break
        finally:
            self._outer_length = outer
        choices[at] = len(items)
        return items

    def either(self, weights: tuple[float, ...], draws: Sequence[Draw[T]]) -> Draw[T]:
        branch, choices = self.branch(weights), self.choices

        def back_out(mark: int, tried: list[int]) -> T:
            # Another at random, so that the last nodes of a tree vary, and then all in order.
            for option in [branch() if self._avoids_key else 0, *range(len(draws))]:
                if option not in tried:
                    self._undo(mark)
                    choices.append(option)
                    try:
                        return draws[option]()
                    except _NoBaseCase:
                        tried.append(option)
            raise _NoBaseCase

        def draw() -> T:
            if self._entered is None:
                return draws[branch()]()
            mark = len(choices)
            if self._avoids_key:
                option = branch()
            else:
                choices.append(option := 0)
            try:
                return draws[option]()
            except _NoBaseCase:
                pass
            return back_out(mark, [option])

        return draw

    def node(self, key: object, draw: Draw[T]) -> Draw[T]:
        def enter() -> T:
            kept = 0
            if not self._depth:
                room = self._room(0, (self.size or 0) // 2)
                self._nodes_left = 1 + length_at(self.random(), 0, room)
                self._is_bushy = self.random() < _BUSHY
            elif self._is_bushy:
                # A subtree that left nothing for its siblings would make every tree lean one way.
                kept = floor(self._nodes_left * self.random() * _MOST_KEPT)
            self._nodes_left -= kept + 1
            self._depth += 1
            try:
                if self._entered is None and self._nodes_left >= 0 and self._depth < _DEEPEST:
                    return draw()
                return self._draw_base_case(key, draw)
            finally:
                self._depth -= 1
                self._nodes_left += kept

        return enter

    def _draw_base_case(self, key: object, draw: Draw[T]) -> T:
        """Draw a node that does not contain itself, by backing out of alternatives that do."""
        if self._entered is not None:
            node = key if self._avoids_key else draw
            if node in self._entered:
                raise _NoBaseCase
            self._entered.append(node)
            try:
                return draw()
            finally:
                self._entered.pop()
        mark = len(self.choices)
        try:
            # A lenient attempt avoids only the very same node, and not all with its key.
            # It may still end with empty lists, by a depth limit, or by chance in a `flat_map`.
            for attempt in range(_ATTEMPTS):
                period = _LENIENT_IF_DEEP if key in self._overflowed else _LENIENT
                self._avoids_key = (attempt + 1) % period != 0
                self._entered = [key if self._avoids_key else draw]
                try:
                    return draw()
                except _NoBaseCase:
                    pass
                except RecursionError:
                    self._overflowed.add(key)  # such attempts are slow, so they become rare
                self._discard(mark, attempt)
        finally:
            self._entered, self._avoids_key = None, True
        raise GenerationError(
            "A recursive generator has no base case: every alternative contains itself.\n"
            "Hint: give it a way to end, such as a leaf in one_of, optional, "
            "or a list that may be empty."
        )
