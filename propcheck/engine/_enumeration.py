"""The sources that go through every list of choices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import islice
from math import inf
from random import Random
from time import monotonic
from typing import Any, TypeVar

from propcheck.engine._domains import Alphabet, Choice, Domain, Ints, Options
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import (
    Draw,
    GenerationError,
    Location,
    Rejected,
    Seen,
    Source,
    Span,
)

T = TypeVar("T")
_LONGEST = 100_000  # choices in one input
_LARGEST_SWEEP = 1_000_000  # inputs, since counting them all delays the first case
_VISITS = 20  # lists of choices that may be rejected, for each input that a sweep allows
_SHUFFLED = 4096  # inputs at a time, so that memory does not grow with their number
_PROBES = 40
_CERTAIN = 1e9  # the odds against a small space that are taken to rule it out


def _settled(draw: Draw[T]) -> Draw[T] | None:
    """A draw that repeats what `draw` did, or `None` if it was rejected."""
    try:
        value = draw()
    except Rejected:
        return None
    except BaseException as raised:
        error = raised
        if isinstance(error, KeyboardInterrupt):
            raise

        def fail() -> T:
            raise error

        return fail
    return lambda: value


class SweepingSource(ReplaySource):
    """Goes through the lists as an odometer does, which takes no memory."""

    def __init__(self, size: int | None) -> None:
        super().__init__(size)
        self.endless = False  # whether some choice had more values than can ever be offered
        self.culprit: Location | None = None  # the first filter or collection to reject anything

    def _simplest(self, domain: Domain) -> Choice:
        if len(self.choices) > _LONGEST:
            raise GenerationError(f"One input needs more than {_LONGEST:,} choices.")
        self.endless |= domain.endless
        return domain.simplest

    def every(self, draw: Draw[T]) -> Iterator[Draw[T] | None]:
        """For each list, a draw that repeats what `draw` did, or `None` if it was rejected."""
        prefix: list[Choice] = []
        while True:
            self.load(prefix, nested=False, fill=self._simplest)
            yield _settled(draw)
            for at in reversed(range(len(self.choices))):
                if (following := self._domains[at].after(self.choices[at])) is not None:
                    prefix = [*self.choices[:at], following]
                    break
            else:
                return

    def shuffled(self, draw: Draw[T], seed: int) -> Iterator[list[Choice]]:
        """The choices of each input: the simplest, and then the rest in random order.

        In the odometer's order, a bug that most large inputs have would be found last.
        """
        random, kept = Random(seed).random, 1
        lists = (self.choices[:] for repeat in self.every(draw) if repeat)
        while batch := [*islice(lists, _SHUFFLED)]:
            yield from batch[:kept] + sorted(batch[kept:], key=lambda _: random())
            kept = 0

    def _blaming(self, location: Location, draw: Draw[T]) -> Draw[T]:
        def blamed() -> T:
            try:
                return draw()
            except Rejected:
                self.culprit = self.culprit or location
                raise

        return blamed

    def filtered(self, draw: Draw[T], accept: Callable[[T], object], location: Location) -> Draw[T]:
        return self._blaming(location, super().filtered(draw, accept, location))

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
        if ordered:
            draw = super().distinct(item, low, high, key, location, ordered=True)
            return self._blaming(location, draw)
        length = self.length(low, high)

        def ascending() -> list[T]:
            items, seen, previous = [], Seen(), list[int]()
            for _ in range(length()):
                start = len(self.choices)
                items.append(item())
                drawn = zip(self._domains[start:], self.choices[start:], strict=True)
                ranks = [domain.rank(value) for domain, value in drawn]
                if ranks < previous or not seen.admit(key(items[-1])):
                    raise Rejected
                previous = ranks
            return items

        return self._blaming(location, self.span(Span.LIST, ascending))


class EnumeratingSource(SweepingSource):
    """Goes through the lists simplest first, and takes in what a case draws while it runs.

    Each list is an earlier one with a choice raised, and simplest ones after it.
    """

    plan: list[Choice]  # the current list, as far as that raised choice

    def every(self, draw: Draw[T]) -> Iterator[Draw[T] | None]:
        # An entry's length is a lower bound until it has been drawn. Endless choices come in by
        # magnitude, so that one of them cannot keep the others at their simplest for ever.
        queue: list[tuple[int, int, list[int], list[Choice]]] = [(0, 0, [], [])]
        while queue:
            magnitude, length, _, prefix = heappop(queue)
            self.load(prefix, nested=False, fill=self._simplest)
            self.plan = prefix
            value = _settled(draw)
            if value is not None and length < len(self.choices) and queue:
                place = (magnitude, len(self.choices), self.recording().ranks, prefix)
                if queue[0] < place:
                    heappush(queue, place)
                    continue
            yield value
            recording = self.recording()
            for at in range(max(len(prefix) - 1, 0), len(recording.choices)):
                domain = recording.domains[at]
                if (following := domain.after(recording.choices[at])) is not None:
                    ranks = [*recording.ranks[:at], domain.rank(following)]
                    raised = [*recording.choices[:at], following]
                    heappush(queue, (magnitude + domain.endless, at + 1, ranks, raised))


def count_inputs(
    bind: Callable[[Source], Draw[Any]], size: int, most: int, deadline: float = inf
) -> tuple[int, bool]:
    """How many inputs there are, or 0 if more than `most`, and whether the size limits them."""
    source = SweepingSource(size)
    draw, most = bind(source), min(most, _LARGEST_SWEEP)
    if _is_large(source, draw, most):
        return 0, False
    count = 0
    for visits, repeat in enumerate(source.every(draw)):
        count += repeat is not None
        # A generated function is more than its choices: its answers depend on what it is asked.
        is_open = source.endless or source.memories
        if count > most or visits > _VISITS * most or is_open or monotonic() > deadline:
            return 0, False
    return count, source.size_was_used


def _is_large(source: SweepingSource, draw: Draw[Any], most: int) -> bool:
    """Rule out most spaces in a draw or two, where counting them would take `most` draws.

    Along a path of even choices, the product of the numbers of options has the number of paths as
    its mean (Knuth, 1975). So in a small space the odds below have a mean of 1 at most, and reach
    `_CERTAIN` with a chance of less than its inverse (Ville's inequality).
    """
    random, paths = Random(0).random, 1.0

    def any_choice(domain: Domain) -> Choice:
        nonlocal paths
        count, at = _options(domain)
        paths *= min(count, _CERTAIN**2)
        if count > _VISITS * most or paths > _CERTAIN * most or len(source.choices) > _LONGEST:
            paths = inf
            raise Rejected
        return at(int(random() * count))

    too_many_inputs = too_many_visits = 1.0
    for probe in range(_PROBES):
        paths = 1.0
        source.load([], nested=False, fill=any_choice)
        is_input = _settled(draw) is not None
        # Half of each stake is kept back, or one rejection would lose it all.
        too_many_inputs *= (1 + (paths if is_input else 0) / (most or 1)) / 2
        too_many_visits *= (1 + paths / (_VISITS * most or 1)) / 2
        if max(too_many_inputs, too_many_visits) > _CERTAIN:
            return True
        if probe >= most or (probe >= 4 and max(too_many_inputs, too_many_visits) < 0.1):
            break  # it is likely to be small, and counting will tell
    return False


def _options(domain: Domain) -> tuple[float, Callable[[int], Choice]]:
    """How many values a domain has, and each of them by position."""
    if isinstance(domain, Options):
        return len(domain.allowed), domain.allowed.__getitem__
    if isinstance(domain, Alphabet):
        return domain.count, domain.at
    if isinstance(domain, Ints) and not domain.endless:
        return domain.high - domain.low + 1, domain.low.__add__
    return inf if domain.endless else 1, lambda position: domain.simplest
