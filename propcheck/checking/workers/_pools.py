"""Where tasks run: in our own workers, or in somebody's `concurrent.futures.Executor`."""

from __future__ import annotations

import os
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any, Protocol

from propcheck.checking.workers._job import Connection, PackedJob, Task
from propcheck.checking.workers._process import POLL_SECONDS, RUNNING, Worker, wait_for_any

# Before 3.13, Windows waits on 63 handles at most, and a worker has two.
_MOST_WORKERS = 31 if sys.platform == "win32" and sys.version_info < (3, 13) else sys.maxsize
_PATIENCE = 0.5  # seconds past a deadline, for a task that an executor has not said it has begun


class PoolLost(Exception):
    """One of a pool's workers died, and the pool gave up."""


class Pool(Protocol):
    seconds: float  # how long a task should take, for its journey to cost little
    has_processes: bool  # so that a case may crash without harm to the caller

    @property
    def width(self) -> int:
        """How many tasks to have under way."""

    def running(self) -> list[Any]:
        """Their keys."""

    def submit(self, key: Any, task: Task, *args: Any) -> None: ...

    def collect(self, deadline: float) -> Iterator[tuple[Any, Any]]:
        """The key and the result or `Death` of each task that has ended, after a short wait."""

    def abandon(self) -> None:
        """Stop or forget the tasks that are under way."""

    def close(self) -> None: ...


class WorkerPool:
    seconds = 0.025
    has_processes = True

    def __init__(self, packed: PackedJob, count: int, timeout: float | None) -> None:
        self.width = min(count, _MOST_WORKERS)
        self._workers = [Worker(packed, timeout) for _ in range(self.width)]
        self._busy: dict[Worker, Any] = {}

    def running(self) -> list[Any]:
        return list(self._busy.values())

    def submit(self, key: Any, task: Task, *args: Any) -> None:
        worker = next(worker for worker in self._workers if worker not in self._busy)
        worker.begin(task, *args)
        self._busy[worker] = key

    def collect(self, deadline: float) -> Iterator[tuple[Any, Any]]:
        wait_for_any(list(self._busy))
        for worker in list(self._busy):
            if (outcome := worker.poll()) is not RUNNING:
                yield self._busy.pop(worker), outcome

    def first_in_predicate(self) -> int | None:
        """The lowest case that is being run and has got past its generators."""
        return min((w.slot.case for w in self._busy if w.slot.is_in_predicate), default=None)

    def abandon(self) -> None:
        self._close([*self._busy])

    def close(self) -> None:
        self._close(self._workers)

    def _close(self, workers: list[Worker]) -> None:
        self._busy.clear()
        with ExitStack() as stack:  # a second Ctrl-C must not spare the others
            for worker in workers:
                stack.callback(worker.close)


class ExecutorPool:
    seconds = 0.1

    def __init__(self, packed: PackedJob, executor: futures.Executor) -> None:
        self._packed_job, self._executor = packed, executor
        self.has_processes = not isinstance(executor, futures.ThreadPoolExecutor)
        self._futures: dict[futures.Future[tuple[Any, object]], tuple[Any, float]] = {}
        self._threads: set[object] = set()
        self._longest = 0.0  # the seconds that a task has taken, with its journey

    @property
    def width(self) -> int:
        # No executor says how large it is, so keep it supplied with twice what it has shown.
        return max(4, 2 * len(self._threads))

    def running(self) -> list[Any]:
        return [key for key, _ in self._futures.values()]

    def submit(self, key: Any, task: Task, *args: Any) -> None:
        # An executor that fails to pickle it would give a message of its own, without our hint.
        if self.has_processes or type(self._executor).__name__ == "InterpreterPoolExecutor":
            self._packed_job.pack()
        with _noticing_loss():
            future = self._executor.submit(_in_executor, self._packed_job, task, args)
        self._futures[future] = key, monotonic()

    def collect(self, deadline: float) -> Iterator[tuple[Any, Any]]:
        futures.wait(self._futures, POLL_SECONDS, futures.FIRST_COMPLETED)
        for future in [future for future in self._futures if future.done()]:
            with _noticing_loss():
                result, thread = future.result()
            self._threads.add(thread)
            key, submitted = self._futures.pop(future)
            self._longest = max(self._longest, monotonic() - submitted)
            yield key, result
        # Dask never says that a task has begun, so those that have get the time to end.
        if monotonic() > deadline + _PATIENCE + self._longest:
            self._futures = {it: about for it, about in self._futures.items() if not it.cancel()}

    def abandon(self) -> None:
        # A task that has begun ends by itself, and threads should not run on into the shrinking.
        futures.wait([future for future in self._futures if not future.cancel()], timeout=1)
        self._futures.clear()

    close = abandon


@contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Dask has an exception of its own for a death, and cancels tasks when it is restarted.
        is_lost = isinstance(error, futures.BrokenExecutor | futures.CancelledError)
        if is_lost or type(error).__name__ == "KilledWorker":
            raise PoolLost(type(error).__name__) from error
        raise


def _in_executor(packed: PackedJob, task: Task, args: tuple[Any, ...]) -> tuple[Any, object]:
    result = packed.drive(packed.do(task, Connection(), *args))
    return result, (socket.gethostname(), os.getpid(), threading.get_ident())
