"""What another process or thread needs to run a check's cases, and the function that runs them."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Coroutine
from copy import copy
from importlib import import_module
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from propcheck.checking._runner import Runner, run_now
from propcheck.checking._search import RandomSearch
from propcheck.checking._subject import Subject
from propcheck.checking._tally import Tally
from propcheck.reporting._show import show

T = TypeVar("T")


class Job(NamedTuple):
    subject: Subject
    around: Callable[[], Any] | None
    size: int
    seed: int
    can_await: bool

    def runner(self) -> Runner:
        """One that shares nothing with any other thread's."""
        return Runner(copy(self.subject), self.around, can_await=self.can_await)

    def search(self) -> RandomSearch:
        return RandomSearch(self.runner(), self.size, self.seed)


class Parcel:
    """A job that is pickled only if it has to travel: threads and forked processes share it."""

    def __init__(self, job: Job) -> None:
        self._can_await = job.can_await
        self._job: Job | None = job
        self._packed = b""
        self._serial = os.urandom(8)  # Dask would answer an equal call from its cache

    def pack(self) -> None:
        if self._job and not self._packed:
            self._packed = _pack(self._job)

    def __getstate__(self) -> dict[str, Any]:
        self.pack()
        return vars(self) | {"_job": None}

    def open(self) -> Job:
        try:
            self._job = self._job or pickle.loads(self._packed)
        except ImportError as error:
            raise ImportError(
                f"A worker could not load the property: {error}.\nHint: install that module where "
                "the workers run, or define the predicate inside a function, so that it is copied."
            ) from error
        return self._job

    def drive(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine for this job, away from the caller and its event loop."""
        return import_module("asyncio").run(coroutine) if self._can_await else run_now(coroutine)

    async def breathe(self) -> None:
        """Give the caller's event loop a turn, if there is one."""
        if self._can_await:
            await import_module("asyncio").sleep(0)


def _pack(job: Job) -> bytes:
    try:
        import cloudpickle  # type: ignore[import-untyped]
    except ImportError:
        raise ImportError(
            "Sending a property to a process that is not forked needs cloudpickle.\n"
            "Hint: install propcheck with its `parallel` extra, or run `pip install cloudpickle`."
        ) from None
    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise TypeError(
            f"The property {show(job.subject.name)} cannot be sent to another process: {error}.\n"
            "Hint: make such objects inside the predicate, or in around=."
        ) from error


class Batch(NamedTuple):
    """What comes home from a range of cases. The tally may cover only the first of them."""

    tally: Tally
    seconds: float  # that the cases took
    seeking: float  # the seconds spent on drawing up to the first one


async def run_batch(search: RandomSearch, cases: range, seconds: float) -> Batch:
    """Run cases until one fails or the time is up."""
    with search.runner.listening():
        arrived = monotonic()
        search.seek(cases.start)
        started = monotonic()
        await search.pace(cases.start, cases.stop, seconds)
    return Batch(search.tally.portable(), monotonic() - started, started - arrived)
