"""The source that walks every list of choices, simplest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import TypeVar

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import Draw, GenerationError, Location, Rejected, Seen, Span

T = TypeVar("T")
_LONGEST = 100_000


def _settled(draw: Draw[T]) -> Draw[T] | None:
    try:
        value = draw()
    except Rejected:
        return None
    except BaseException as raised:
        error = raised

        def fail() -> T:
            raise error

        return fail
    return lambda: value


class EnumeratingSource(ReplaySource):
    """Each list of choices is an earlier one with a choice raised, and simplest ones after it."""

    def __init__(self, size: int | None) -> None:
        super().__init__(size)
        self.endless = False  # whether some choice had more values than can ever be offered
        self.culprit: Location | None = None  # the first filter or collection to reject anything

    def _simplest(self, domain: Domain) -> Choice:
        if len(self.choices) > _LONGEST:
            raise GenerationError(f"One input needs more than {_LONGEST:,} choices.")
        return domain.simplest

    def every(self, draw: Draw[T]) -> Iterator[Draw[T] | None]:
        """For each list, a draw that repeats what `draw` did, or `None` if it was rejected."""
        # An entry's length is a lower bound until it has been drawn. Endless choices come in by
        # magnitude, so that one of them cannot keep the others at their simplest for ever.
        queue: list[tuple[int, int, list[int], list[Choice]]] = [(0, 0, [], [])]
        while queue:
            magnitude, length, _, prefix = heappop(queue)
            self.load(prefix, nested=False, fill=self._simplest)
            value = _settled(draw)
            recording = self.recording()
            place = (magnitude, len(recording.choices), recording.ranks, prefix)
            if value is not None and length < len(recording.choices) and queue and queue[0] < place:
                heappush(queue, place)
                continue
            for at in range(max(len(prefix) - 1, 0), len(recording.choices)):
                domain = recording.domains[at]
                self.endless |= domain.endless
                if (following := domain.after(recording.choices[at])) is not None:
                    ranks = [*recording.ranks[:at], domain.rank(following)]
                    entry = (
                        magnitude + domain.endless,
                        at + 1,
                        ranks,
                        [*recording.choices[:at], following],
                    )
                    heappush(queue, entry)
            yield value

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
            return self._blaming(
                location, super().distinct(item, low, high, key, location, ordered=True)
            )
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
