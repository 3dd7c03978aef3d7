"""Which cases are still to be run, and what the finished ones add up to."""

from __future__ import annotations

from heapq import heappop, heappush

from propcheck.checking._tally import Tally
from propcheck.checking.workers._job import Batch
from propcheck.checking.workers._worker import Death
from propcheck.engine._random import BLOCK

_ENDLESS = 2**62
_LONGEST = 1.0  # seconds for one range


class Ledger:
    """Ranges end in any order, but count in case order, as if one process had run them."""

    def __init__(self, tries: int | None) -> None:
        self.tally = Tally()
        self._to_do = [] if tries == 0 else [(0, tries or _ENDLESS)]
        self._done: dict[int, Tally | Death] = {}  # by first case, waiting for earlier ones
        self._failing: set[int] = set()  # those of them after which nothing may count
        self._rate = 0.0  # cases a second, in the latest range
        self._seeking = 0.0

    def seconds(self, least: float) -> float:
        """How long a range should take. Slow generators make it costly to get to its start."""
        return min(max(least, 20 * self._seeking), _LONGEST)

    def take(self, seconds: float, width: int) -> range | None:
        """The first cases that are worth running, and few enough to leave some for the others."""
        if not self._to_do or self._to_do[0][0] > min(self._failing, default=_ENDLESS):
            return None
        start, stop = heappop(self._to_do)
        most = int(self._rate * seconds)
        # Near the end, ranges get shorter, but not so short that sending them is the main cost.
        end = min(stop, start + max(1, most // 2, min(most, (stop - start) // width)))
        if end - start > BLOCK:
            end -= end % BLOCK  # the next range then has nothing to seek past
        self.put_back(end, stop)
        return range(start, end)

    def put_back(self, start: int, stop: int) -> None:
        if start < stop:
            heappush(self._to_do, (start, stop))

    def enter(self, cases: range, outcome: Batch | Death) -> None:
        if isinstance(outcome, Death):
            # The counts of the cases before it died with the worker.
            case = max(outcome.case, cases.start)
            self.put_back(cases.start, case)
            self.put_back(case + 1, cases.stop)
            self.settle(case, outcome)
        else:
            self._rate = outcome.tally.count / max(outcome.seconds, 1e-6)
            self._seeking = max(self._seeking, outcome.seeking)
            self.put_back(cases.start + outcome.tally.count, cases.stop)
            self.settle(cases.start, outcome.tally)

    def settle(self, start: int, outcome: Tally | Death) -> None:
        self._done[start] = outcome
        self._failing.discard(start)
        if isinstance(outcome, Death) or outcome.found:
            self._failing.add(start)

    def add_up(self, *, over_gaps: bool) -> tuple[int, Death] | None:
        """Count what is ready, as far as a death, which the caller must settle."""
        while self._done and not self.tally.is_decided:
            start = min(self._done) if over_gaps else self.tally.count
            outcome = self._done.pop(start, None)
            if outcome is None:
                break
            if isinstance(outcome, Death):
                return start, outcome
            self.tally.extend(outcome)
        return None
