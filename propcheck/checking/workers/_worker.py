"""A supervised process, which may crash, hang or be killed without harm to its caller."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from time import monotonic
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from propcheck.checking._outcome import CaseTimeout, Failure, WorkerCrashed
from propcheck.checking.workers._child import IDLE, OUTSIDE, Line, Question, Slot, live, raising
from propcheck.checking.workers._job import Parcel

# A module-level coroutine function that takes a `Job`, a `Line` and arguments of its own.
Task: TypeAlias = Callable[..., Awaitable[Any]]

SILENCE = object()  # what `poll` gives while a task is still running
GLANCE = 0.02  # the longest that a caller waits before it looks at the clock
_GRACE = 2.0  # the seconds that a process has to exit by itself
_KILLS = 6  # a case that is killed this many times in a row is taken to be the cause


class Death(NamedTuple):
    """How a worker ended without being asked to."""

    case: int  # the number that it last announced
    failure: Failure
    is_from_outside: bool = False  # as far as its signal tells


class Worker:
    """The caller's side. A process starts when it is first needed, and again after a death."""

    def __init__(self, parcel: Parcel, timeout: float | None) -> None:
        self._parcel, self._timeout = parcel, timeout
        self._process: Any = None
        self._is_busy = False

    def begin(self, task: Task, *args: Any) -> None:
        """Start a task, which `poll` then follows."""
        if self._process and not self._process.is_alive():
            self.close()
        if not self._process:
            self._start()
        self._is_busy, self._case, self._since = True, IDLE, monotonic()
        self._send((task, args))

    def poll(self) -> Any:
        """The task's result, a `Question` or a `Death`, or else `SILENCE`."""
        try:
            is_alive = self._process.is_alive()
            message = self._pipe.recv() if self._pipe.poll() else SILENCE
        except (EOFError, OSError):
            is_alive, message = False, SILENCE
        if message is SILENCE:
            return self._overdue() if is_alive else self._crashed()
        self._is_busy = isinstance(message, Question)
        return raising(message)

    async def call(self, task: Task, *args: Any, answer: Any = None) -> Any:
        """Run a task to its result or a `Death`, starting again if it is killed from outside."""
        answers: list[Any] = []  # a second attempt asks the same, and `answer` may have a memory
        for _ in range(_KILLS):
            self.begin(task, *args)
            asked = 0
            while isinstance(message := await self._next(), Question):
                if asked == len(answers):
                    answers.append(answer(*message.args))
                self._send(answers[asked])
                asked += 1
            if not (isinstance(message, Death) and message.is_from_outside):
                break
        return message

    def close(self) -> None:
        if self._process and self._process.pid:
            try:
                if not self._is_busy:
                    self._send(None)  # so that it can save what it has measured, such as coverage
                    wait([self._process.sentinel], _GRACE)
            finally:
                with suppress(OSError, AttributeError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()
                self._process.join()
                self._pipe.close()
        self._process = None

    def _start(self) -> None:
        is_forked = (
            sys.platform == "linux" and multiprocessing.get_start_method(allow_none=True) != "spawn"
        )
        if not is_forked:
            self._parcel.pack()  # while the main module is in its place
        context: Any = multiprocessing.get_context("fork" if is_forked else "spawn")
        self.slot: Slot = context.RawValue(Slot, IDLE)
        self._pipe, theirs = context.Pipe()
        line = Line(theirs, self.slot)
        self._process = context.Process(target=live, args=(self._parcel, line), name="propcheck")
        with theirs, _despite_threads() if is_forked else _without_main():
            self._process.start()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `poll` will find it dead
            self._pipe.send(message)

    async def _next(self) -> Any:
        while (message := self.poll()) is SILENCE:
            await self._parcel.breathe()
            await_news([self])
        return message

    def _overdue(self) -> Any:
        # Watching the number from here spares the worker a look at the clock for every case.
        if (case := self.slot.case) != self._case:
            self._case, self._since = case, monotonic()
        if case == IDLE or self._timeout is None or monotonic() - self._since < self._timeout:
            return SILENCE
        self.close()
        error = CaseTimeout(f"The case was stopped after timeout={self._timeout:g} seconds.")
        return Death(case, Failure(error, is_fatal=True))

    def _crashed(self) -> Death:
        process = self._process
        wait([process.sentinel], _GRACE)
        self.close()
        code = process.exitcode
        name = {-each: each.name for each in signal.Signals}.get(code)
        how = f"was killed by {name}" if name else f"exited with code {code}"
        failure = Failure(WorkerCrashed(f"The worker process {how}."), cause=code, is_fatal=True)
        return Death(self.slot.case, failure, name in OUTSIDE)


def await_news(workers: Sequence[Worker]) -> None:
    """Sleep until one of some busy workers speaks or dies, or for a glance at most."""
    wait([end for each in workers for end in (each._pipe, each._process.sentinel)], GLANCE)


@contextmanager
def _despite_threads() -> Iterator[None]:
    """Kernels and test runners have threads of their own, whose locks a worker never needs."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is multi-threaded", DeprecationWarning)
        yield


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process would run the main script again. The parcel has all that it needs of it."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
