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
_FEW = 256  # values for an item of a set, which are then listed
_FIRST_PROBES, _PROBES = 4, 80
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


class _Some(Domain):
    """Some of a domain's values, in its order."""

    def __init__(self, whole: Domain, values: list[Choice]) -> None:
        self.whole, self.values, self.simplest = whole, values, values[0]

    @property
    def signature(self) -> str:
        return self.whole.signature

    def fit(self, value: object) -> Choice:
        return value if value in self.values else self.simplest

    def rank(self, value: Choice) -> int:
        return self.whole.rank(value)

    def after(self, value: Choice) -> Choice | None:
        return None if value == self.values[-1] else self.whole.after(value)


class SweepingSource(ReplaySource):
    """Goes through the lists as an odometer does, which takes no memory."""

    def __init__(self, size: int | None) -> None:
        super().__init__(size)
        self.endless = False  # whether some choice had more values than can ever be offered
        self.culprit: Location | None = None  # the first filter or collection to reject anything
        self._only: _Some | None = None  # what the next choice is narrowed to
        # The positions of unique collections' lengths, and whether that many items were ever found.
        self._is_reached: dict[int, bool] = {}

    def _choose(self, domain: Domain) -> Choice:
        only, self._only = self._only, None
        return super()._choose(only or domain)

    def _simplest(self, domain: Domain) -> Choice:
        if len(self.choices) > _LONGEST:
            raise GenerationError(f"One input needs more than {_LONGEST:,} choices.")
        self.endless |= domain.endless
        return domain.simplest

    def every(self, draw: Draw[T]) -> Iterator[Draw[T] | None]:
        """For each list, a draw that repeats what `draw` did, or `None` if it was rejected."""
        prefix: list[Choice] = []
        self._is_reached.clear()
        while True:
            self.load(prefix, nested=False, fill=self._simplest)
            yield _settled(draw)
            for at in reversed(range(len(self.choices))):
                # Where there are not so many distinct items, there are not more either.
                is_open = self._is_reached.pop(at, True)
                if is_open and (following := self._domains[at].after(self.choices[at])) is not None:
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

    def _collecting(self, location: Location, draw: Draw[T]) -> Draw[T]:
        def collected() -> T:
            self._is_reached.setdefault(at := len(self.choices), False)
            items = draw()
            self._is_reached[at] = True
            return items

        return self._blaming(location, collected)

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
            return self._collecting(location, draw)
        # Each set is built in one order only. If its items are few, most lists of them would be
        # out of order or leave no room for the rest, so those are never offered.
        few = self._few_choices(item)
        few = few if few and len(few.values) >= low else None
        length = self.length(low, min(high, len(few.values)) if few else high)

        def ascending() -> list[T]:
            items, seen, previous, first = [], Seen(), list[int](), 0
            for to_come in reversed(range(length())):
                start = len(self.choices)
                if few:
                    self._only = _Some(few.whole, few.values[first : len(few.values) - to_come])
                items.append(item())
                first = few.values.index(self.choices[start]) + 1 if few else 0
                drawn = zip(self._domains[start:], self.choices[start:], strict=True)
                ranks = [domain.rank(value) for domain, value in drawn]
                if ranks < previous or not seen.admit(key(items[-1])):
                    raise Rejected
                previous = ranks
            return items

        return self._collecting(location, self.span(Span.LIST, ascending))

    def _few_choices(self, item: Draw[object]) -> _Some | None:
        """All that `item` can choose, if it makes one choice among few. A trial draw tells."""
        during = vars(self).copy()  # this may be the middle of a case
        self.shared, self._is_reached = {}, {}
        self.load([], nested=False, fill=self._simplest)
        _settled(item)
        domains, is_bare = self._domains, not self._marks and not self.shared
        vars(self).update(during)
        if not is_bare or len(domains) != 1 or _options(domains[0])[0] > _FEW:
            return None
        values = [domains[0].simplest]
        while (following := domains[0].after(values[-1])) is not None:
            values.append(following)
        return _Some(domains[0], values)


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
    inputs, most = bind(source), min(most, _LARGEST_SWEEP)

    def draw() -> object:
        try:
            return inputs()
        except RecursionError:
            source.endless = True  # a chain of recursive values, which ends only with the stack
            raise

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
    seems_small = True
    for probe in range(_PROBES):
        paths = 1.0
        source.load([], nested=False, fill=any_choice)
        is_input = _settled(draw) is not None
        # Half of each stake is kept back, or one rejection would lose it all.
        too_many_inputs *= (1 + (paths if is_input else 0) / (most or 1)) / 2
        too_many_visits *= (1 + paths / (_VISITS * most or 1)) / 2
        if max(too_many_inputs, too_many_visits) > _CERTAIN:
            return True
        seems_small = seems_small and is_input and paths <= most
        if probe >= most or (probe >= _FIRST_PROBES and seems_small):
            break  # it is likely to be small, and counting will tell
    return False


def _options(domain: Domain) -> tuple[float, Callable[[int], Choice]]:
    """How many values a domain has, and each of them by position."""
    if isinstance(domain, _Some):
        return len(domain.values), domain.values.__getitem__
    if isinstance(domain, Options):
        return len(domain.allowed), domain.allowed.__getitem__
    if isinstance(domain, Alphabet):
        return domain.count, domain.at
    if isinstance(domain, Ints) and not domain.endless:
        return domain.high - domain.low + 1, domain.low.__add__
    return inf if domain.endless else 1, lambda position: domain.simplest
