"""Ranges of random cases: running one, which are still to be run, and what they add up to."""

from __future__ import annotations

from heapq import heappop, heappush
from time import monotonic
from typing import NamedTuple

from propcheck.checking._outcome import Reason
from propcheck.checking._search import Budget
from propcheck.checking._tally import Inputs, Tally
from propcheck.checking.workers._job import IDLE, Connection, Death, Job
from propcheck.engine._random import BLOCK

_ENDLESS = 2**62
_LONGEST = 1.0  # seconds for one range
_WORTH_SEEKING = 20  # a range takes this many times as long as getting to its start


class Batch(NamedTuple):
    """What comes home from a range of cases. The tally may cover only the first of them."""

    tally: Tally
    seconds: float  # that the cases took
    seeking: float  # the seconds spent on drawing up to the first one


async def run_batch(
    job: Job,
    caller: Connection,
    cases: range,
    seconds: float,
    inputs: Inputs | None,
    known: list[Reason],
) -> Batch:
    """Run cases until one fails for a new reason, or the time is up."""
    search, arrived = job.search(inputs), monotonic()
    search.watch = caller.announcing
    with search.runner.running:
        search.plan(caller.announce_planning)
        caller.announce(IDLE)
        search.seek(cases.start)
    started = monotonic()
    tally = await search.run(Budget(cases.start, cases.stop, started + seconds), known)
    return Batch(tally.portable(), monotonic() - started, started - arrived)


class Ranges:
    """Ranges end in any order, but count in case order, as if one process had run them."""

    def __init__(self) -> None:
        self.inputs: Inputs | None = None  # once some worker has planned them
        self._rate = 0.0  # cases a second, in the latest range
        self._seeking = 0.0
        self.begin(0, 0)

    def begin(self, start: int, stop: int | None) -> None:
        self.tally, self._start = Tally(), start
        self._to_do = [] if start == stop else [(start, stop or _ENDLESS)]
        self._done: dict[int, Tally | Death] = {}  # by first case, waiting for earlier ones
        self._failing: set[int] = set()  # those of them after which nothing may count

    def seconds(self, least: float) -> float:
        """How long a range should take. Slow generators make it costly to get to its start."""
        return min(max(least, _WORTH_SEEKING * self._seeking), _LONGEST)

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
        if isinstance(outcome, Death) and outcome.is_planning:
            # Counting the inputs killed it. Random cases will show which of them does.
            self.inputs = self.inputs or Inputs()
            self.put_back(cases.start, cases.stop)
        elif isinstance(outcome, Death):
            # The counts of the cases before it died with the worker.
            case = max(outcome.case, cases.start)
            self.put_back(cases.start, case)
            self.put_back(case + 1, cases.stop)
            self.settle(case, outcome)
        else:
            self._rate = outcome.tally.count / max(outcome.seconds, 1e-6)
            self._seeking = max(self._seeking, outcome.seeking if self.inputs else 0)
            self.inputs = self.inputs or outcome.tally.inputs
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
            start = min(self._done) if over_gaps else self._start + self.tally.count
            outcome = self._done.pop(start, None)
            if outcome is None:
                break
            if isinstance(outcome, Death):
                return start, outcome
            self.tally.extend(outcome)
        return None
