"""Somebody's `concurrent.futures.Executor` as a pool."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager

from propcheck.checking.workers._job import Batch, Parcel, run_batch
from propcheck.checking.workers._pool import PoolLost
from propcheck.checking.workers._worker import GLANCE, Death


class ExecutorPool:
    seconds = 0.1

    def __init__(self, parcel: Parcel, executor: futures.Executor) -> None:
        self._parcel, self._executor = parcel, executor
        self.has_processes = not isinstance(executor, futures.ThreadPoolExecutor)
        self._futures: dict[futures.Future[tuple[Batch, object]], range] = {}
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

    def collect(self) -> Iterator[tuple[range, Batch | Death]]:
        for future in futures.wait(self._futures, GLANCE, futures.FIRST_COMPLETED).done:
            with _noticing_loss():
                batch, thread = future.result()
            self._threads.add(thread)
            yield self._futures.pop(future), batch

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
            raise PoolLost(type(error).__name__) from error
        raise


def _in_executor(parcel: Parcel, cases: range, seconds: float) -> tuple[Batch, object]:
    batch = parcel.drive(run_batch(parcel.open().search(), cases, seconds))
    return batch, (socket.gethostname(), os.getpid(), threading.get_ident())
