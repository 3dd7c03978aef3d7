"""What another process or thread needs to run a check's cases, and the task that runs them."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias, TypeVar

from propcheck.checking._outcome import Failure
from propcheck.checking._runner import Around, Runner, run_now
from propcheck.checking._search import Cases, RandomSearch
from propcheck.checking._subject import Subject
from propcheck.checking._tally import Inputs
from propcheck.reporting._show import show

T = TypeVar("T")
IDLE = -1  # announced while no case is running, and so none can be late
# A module-level coroutine function that takes a `Job`, a `Connection` and arguments of its own.
Task: TypeAlias = Callable[..., Awaitable[Any]]


class Job(NamedTuple):
    subject: Subject
    around: Around
    size: int
    seed: int
    tries: int | None
    time: float | None
    can_await: bool
    decimals: Any  # the caller's decimal context, which is one to a thread

    def runner(self, size: int | None = None, example: int = 0) -> Runner:
        """One that shares nothing with any other thread's."""
        size = self.size if size is None else size
        return Runner(copy(self.subject), self.around, size, example, can_await=self.can_await)

    def search(self, inputs: Inputs | None) -> RandomSearch:
        return RandomSearch(self.runner(), self.seed, self.tries, self.time, inputs)

    def context(self) -> AbstractContextManager[object]:
        if self.decimals is None:
            return nullcontext()
        return import_module("decimal").localcontext(self.decimals)  # type: ignore[no-any-return]


def decimal_context() -> object:
    return sys.modules["decimal"].getcontext().copy() if "decimal" in sys.modules else None


class Connection:
    """How a task says what it is doing, in case it never returns. An executor does not listen."""

    def announce_planning(self) -> None:
        """Say that an input is about to be drawn only to be counted. Its time starts now."""

    def announce(self, case: int) -> None:
        """Say which case is about to be drawn. Its time starts now."""

    def ask(self, *args: Any) -> Any:
        """Have the caller answer a question, or take in some news, before going on."""

    def leave(self, note: bytes) -> None:
        """Keep something where the caller can read it, should this process die."""

    def announcing(self, cases: Cases, offset: int) -> Cases:
        """The same cases, each of which is announced."""
        return cases


class Death(NamedTuple):
    """How a worker ended without being asked to."""

    case: int  # the number that it last announced
    failure: Failure
    is_from_outside: bool = False  # as far as its signal tells
    is_planning: bool = False
    note: bytes = b""  # what it last left


class PackedJob:
    """A job that is pickled only if it has to travel: threads and forked processes share it."""

    def __init__(self, job: Job) -> None:
        self._can_await = job.can_await
        self._job: Job | None = job
        self._packed = b""
        self._serial = os.urandom(8)  # Dask would answer an equal call from its cache

    def pack(self) -> None:
        if self._job and not self._packed:
            self._packed = pack(self._job, f"The property {show(self._job.subject.name)}")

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

    async def do(self, task: Task, caller: Connection, *args: Any) -> Any:
        with (job := self.open()).context(), job.subject.running():
            return await task(job, caller, *args)

    def drive(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine for this job, away from the caller and its event loop."""
        return import_module("asyncio").run(coroutine) if self._can_await else run_now(coroutine)

    async def yield_to_loop(self) -> None:
        """Give the caller's event loop a turn, if there is one."""
        if self._can_await:
            await import_module("asyncio").sleep(0)


def pack(value: object, what: str) -> bytes:
    try:
        import cloudpickle  # type: ignore[import-untyped]
    except ImportError:
        raise ImportError(
            "Sending a property to a process that is not forked needs cloudpickle.\n"
            "Hint: install propcheck with its `parallel` extra, or run `pip install cloudpickle`."
        ) from None
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise TypeError(
            f"{what} cannot be sent to another process: {error}.\n"
            "Hint: make such objects inside the predicate, or in around=."
        ) from error
