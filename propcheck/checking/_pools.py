"""The two places where ranges of cases can run: our own processes, or somebody's executor."""

from __future__ import annotations

import os
import platform
import threading
from collections.abc import Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from typing import Protocol

from propcheck.checking._child import Line
from propcheck.checking._job import Block, Job, Parcel, run_block
from propcheck.checking._worker import GLANCE, Death, Worker, await_news


class Pool(Protocol):
    seconds: float  # how long a range should take, for its journey to cost little

    @property
    def width(self) -> int:
        """How many ranges to have under way."""

    def running(self) -> list[range]: ...

    def submit(self, cases: range, seconds: float) -> None: ...

    def collect(self) -> Iterator[tuple[range, Block | Death]]:
        """The ranges that have ended, after a short wait for one."""

    def close(self) -> None: ...


class WorkerPool:
    seconds = 0.025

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

    def collect(self) -> Iterator[tuple[range, Block | Death]]:
        await_news(list(self._busy))
        for worker in list(self._busy):
            if (outcome := worker.poll()) is not ...:
                yield self._busy.pop(worker), outcome

    def first_in_predicate(self) -> int | None:
        """The lowest case that is being run and has got past its generators."""
        return min((w.slot.case for w in self._busy if w.slot.is_in_predicate), default=None)

    def close(self) -> None:
        with ExitStack() as stack:  # a second Ctrl-C must not spare the others
            for worker in self._workers:
                stack.callback(worker.close)


class ExecutorLost(Exception):
    """An executor's worker died, and the executor gave up."""


class ExecutorPool:
    seconds = 0.1

    def __init__(self, parcel: Parcel, executor: futures.Executor) -> None:
        self._parcel, self._executor = parcel, executor
        self._futures: dict[futures.Future[tuple[Block, object]], range] = {}
        self._threads: set[object] = set()

    @property
    def width(self) -> int:
        # No executor says how large it is, so keep it supplied with twice what it has shown.
        return max(4, 2 * len(self._threads))

    def running(self) -> list[range]:
        return list(self._futures.values())

    def submit(self, cases: range, seconds: float) -> None:
        with _noticing_loss():
            self._futures[self._executor.submit(_in_executor, self._parcel, cases, seconds)] = cases

    def collect(self) -> Iterator[tuple[range, Block | Death]]:
        for future in futures.wait(self._futures, GLANCE, futures.FIRST_COMPLETED).done:
            with _noticing_loss():
                block, thread = future.result()
            self._threads.add(thread)
            yield self._futures.pop(future), block

    def close(self) -> None:
        # A range that has begun ends by itself, and threads should not run on into the shrinking.
        futures.wait([future for future in self._futures if not future.cancel()], timeout=1)


@contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Dask has an exception of its own for this.
        if isinstance(error, futures.BrokenExecutor) or type(error).__name__ == "KilledWorker":
            raise ExecutorLost(type(error).__name__) from error
        raise


async def _in_worker(job: Job, line: Line, cases: range, seconds: float) -> Block:
    search = job.search()
    search.before_each_case(line.announce)
    search.after_each_draw(line.mark_drawn)
    return await run_block(search, cases, seconds)


def _in_executor(parcel: Parcel, cases: range, seconds: float) -> tuple[Block, object]:
    block = parcel.drive(run_block(parcel.open().search(), cases, seconds))
    return block, (platform.node(), os.getpid(), threading.get_ident())
