"""The source that rebuilds a value from given choices, and records how it went."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import length_hint
from typing import Any, TypeAlias, TypeVar

from propcheck.engine._domains import (
    Alphabet,
    Bound,
    Choice,
    Domain,
    Extras,
    Floats,
    Ints,
    Lengths,
    Options,
    Paths,
)
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._source import Draw, Location, Rejected, Seen, Source, Span

T = TypeVar("T")
# Supplies a choice that the plan lacks, or raises `Rejected`.
Fill: TypeAlias = Callable[[Domain], Choice]

_NOTHING: Iterator[Plan] = iter(())
# How many neighbours of a rejected value are worth a try. A filter on one choice often accepts a
# value some way off, but a filter on several is rarely met by changing only one of them.
_SPARSE, _BRIEF = 4096, 6


def refuse(domain: Domain) -> Choice:
    raise Rejected


class ReplaySource(Source):
    """Follows a plan, forcing each choice into the bounds that are asked for.

    A flat plan is a plain list of choices. In a nested one each span reads only from its own list,
    so an edit inside a span does not shift what comes after it.
    """

    def __init__(self, size: int | None) -> None:
        super().__init__(size)
        self.load([], nested=False)

    def load(
        self, plan: list[Plan], *, nested: bool, fill: Fill = refuse, recall: Iterable[Any] = ()
    ) -> None:
        """Start a case.

        Pass the `memories` of an earlier run of the same choices as `recall`, to get fresh values
        whose generated functions still know the calls that they answered in that run.
        """
        self.choices = []
        self.forget_case()
        self.memories: list[Any] = []  # how the predicate used each generated function
        self._recalled = iter(recall)
        self._domains: list[Domain] = []
        self._marks: list[tuple[int, Span | None]] = []
        self._feed = iter(plan)
        self._outer_feeds: list[Iterator[Plan]] = []
        self._nested, self._fill = nested, fill

    def has_more(self) -> bool:
        """Whether the plan goes on after what has been drawn."""
        return length_hint(self._feed) > 0

    def recording(self) -> Recording:
        """What has been drawn since `load`."""
        return Recording(self.choices[:], self._domains[:], self._marks[:])

    def _choose(self, domain: Domain) -> Choice:
        planned = next(self._feed, None)
        value = self._fill(domain) if planned is None else domain.fit(planned)
        self.choices.append(value)
        self._domains.append(domain)
        return value

    def _chooser(self, domain: Domain) -> Draw[Any]:
        return partial(self._choose, domain)

    def integer(self, low: Bound, high: Bound, origin: int = 0) -> Draw[int]:
        return self._chooser(Ints(low, high, origin))

    def real(self, domain: Floats) -> Draw[float]:
        return self._chooser(domain)

    def char(self, alphabet: Alphabet) -> Draw[str]:
        return self._chooser(alphabet)

    def length(self, low: int, high: int) -> Draw[int]:
        return self._chooser(Lengths(low, high))

    def branch(self, weights: tuple[float, ...]) -> Draw[int]:
        return self._chooser(Options(weights))

    def extra(self, count: int) -> Draw[int]:
        return self._chooser(Extras((1,) * (count + 1)))

    def path(self) -> Draw[tuple[int, ...]]:
        return self._chooser(Paths())

    def memory(self, empty: T) -> T:
        memory: T = next(self._recalled, empty)
        self.memories.append(memory)
        return memory

    def open(self, kind: Span) -> None:
        self._marks.append((len(self.choices), kind))
        if self._nested:
            planned = next(self._feed, None)
            self._outer_feeds.append(self._feed)
            self._feed = iter(planned) if type(planned) is list else _NOTHING

    def close(self) -> None:
        self._marks.append((len(self.choices), None))
        if self._nested:
            self._feed = self._outer_feeds.pop()

    def span(self, kind: Span, draw: Draw[T]) -> Draw[T]:
        def spanned() -> T:
            self.open(kind)
            try:
                return draw()
            finally:
                self.close()

        return spanned

    def sequence(self, item: Draw[T], low: int, high: int) -> Draw[list[T]]:
        if not (isinstance(item, partial) and item.func == self._choose):
            return super().sequence(item, low, high)
        domain, length = item.args[0], self.length(low, high)

        # Long lists are mostly of single choices, and take most of the time spent on replays.
        def draw() -> list[T]:
            count = length()
            items = list(map(domain.fit, islice(self._feed, count)))
            self.choices += items
            self._domains += [domain] * len(items)
            return items + [item() for _ in range(count - len(items))]

        return self.span(Span.LIST, draw)

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], location: Location) -> Draw[T]:
        def checked() -> T:
            start = len(self.choices)
            value = draw()
            if not accept(value):
                raise Rejected(_SPARSE if len(self.choices) == start + 1 else _BRIEF)
            return value

        return checked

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
            items, seen = [], Seen()
            for _ in range(length()):
                items.append(item())
                if not seen.admit(key(items[-1])):
                    raise Rejected(_BRIEF)
            return items

        return self.span(Span.LIST, draw)
