"""Where ranges of cases run, and the pool of our own workers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Protocol

from propcheck.checking.workers._child import Line
from propcheck.checking.workers._job import Batch, Job, Parcel, run_batch
from propcheck.checking.workers._worker import SILENCE, Death, Worker, await_news


class PoolLost(Exception):
    """One of a pool's workers died, and the pool gave up."""


class Pool(Protocol):
    seconds: float  # how long a range should take, for its journey to cost little
    has_processes: bool  # so that a case may crash without harm to the caller

    @property
    def width(self) -> int:
        """How many ranges to have under way."""

    def running(self) -> list[range]: ...

    def submit(self, cases: range, seconds: float) -> None: ...

    def collect(self) -> Iterator[tuple[range, Batch | Death]]:
        """The ranges that have ended, after a short wait for one."""

    def close(self) -> None: ...


class WorkerPool:
    seconds = 0.025
    has_processes = True

    def __init__(self, parcel: Parcel, count: int, timeout: float | None) -> None:
        self.width = count
        self._workers = [Worker(parcel, timeout) for _ in range(count)]
        self._busy: dict[Worker, range] = {}

    def running(self) -> list[range]:
        return list(self._busy.values())

    def submit(self, cases: range, seconds: float) -> None:
        worker = next(worker for worker in self._workers if worker not in self._busy)
        worker.begin(_in_worker, cases, seconds)
        self._busy[worker] = cases

    def collect(self) -> Iterator[tuple[range, Batch | Death]]:
        await_news(list(self._busy))
        for worker in list(self._busy):
            if (outcome := worker.poll()) is not SILENCE:
                yield self._busy.pop(worker), outcome

    def first_in_predicate(self) -> int | None:
        """The lowest case that is being run and has got past its generators."""
        return min((w.slot.case for w in self._busy if w.slot.is_in_predicate), default=None)

    def close(self) -> None:
        with ExitStack() as stack:  # a second Ctrl-C must not spare the others
            for worker in self._workers:
                stack.callback(worker.close)


async def _in_worker(job: Job, line: Line, cases: range, seconds: float) -> Batch:
    search = job.search()
    search.before_each_case(line.announce)
    search.after_each_draw(line.mark_drawn)
    return await run_batch(search, cases, seconds)
