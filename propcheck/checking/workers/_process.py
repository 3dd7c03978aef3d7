"""A supervised process, which may crash, hang or be killed without harm to its caller."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from time import monotonic
from types import ModuleType
from typing import Any, NamedTuple

from propcheck.checking._case import Args
from propcheck.checking._outcome import CaseTimeout, Failure, WorkerCrashed
from propcheck.checking._search import Cases
from propcheck.checking._settings import start_method
from propcheck.checking.workers._job import IDLE, Connection, Death, PackedJob, Task, pack

RUNNING = object()  # what `poll` gives while a task is still running
POLL_SECONDS = 0.02  # the longest that a caller waits before it looks at the clock
_GRACE = 2.0  # the seconds that a process has to exit by itself
_KILLS = 6  # a case that is killed this many times in a row is taken to be the cause
OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")  # what others end a process with
_PR_SET_PDEATHSIG = 1
_LONGEST_NOTE = 2**18  # bytes, which hold some 40,000 choices


class Question(NamedTuple):
    """What a task needs to hear from its caller, or to have told it, before it goes on."""

    args: tuple[Any, ...]


class Slot(ctypes.Structure):
    """Shared memory, which outlives a worker's crash and can be read during its hang."""

    _fields_ = (
        ("case", ctypes.c_int64),
        ("is_in_predicate", ctypes.c_bool),
        ("is_planning", ctypes.c_bool),
        ("length", ctypes.c_int32),
        ("room", ctypes.c_ubyte * _LONGEST_NOTE),
    )

    @property
    def note(self) -> bytes:
        return ctypes.string_at(self.room, self.length)


class _Pipe(Connection):
    """A worker's connection to its caller."""

    def __init__(self, pipe: Any, slot: Slot) -> None:
        self.pipe, self.slot = pipe, slot

    def announce(self, case: int) -> None:
        self.slot.case, self.slot.is_in_predicate, self.slot.is_planning = case, False, False

    def announce_planning(self) -> None:
        self.slot.is_planning = True
        self.slot.case += 1

    def ask(self, *args: Any) -> Any:
        self.pipe.send(Question(args))
        return raising(self.pipe.recv())

    def leave(self, note: bytes) -> None:
        self.slot.length = 0  # Half a note is worse than none.
        if len(note) <= _LONGEST_NOTE:
            ctypes.memmove(self.slot.room, note, len(note))
            self.slot.length = len(note)

    def announcing(self, cases: Cases, offset: int) -> Cases:
        slot, begin, draw = self.slot, cases.begin, cases.draw

        def announced(number: int) -> None:
            slot.case, slot.is_in_predicate = number + offset, False
            begin(number)

        def marked() -> Args:
            args = draw()
            slot.is_in_predicate = True
            return args

        return cases._replace(begin=announced, draw=marked)


def raising(message: Any) -> Any:
    """An exception that comes down a pipe is raised at the other end."""
    if isinstance(message, BaseException):
        raise message
    return message


def worker_main(packed: PackedJob, caller: _Pipe, filters: bytes) -> None:
    """The life of a worker process. `filters` are the caller's, for warnings, unless it forked."""
    import faulthandler  # which a subinterpreter cannot load

    _die_with_parent()
    if filters:
        theirs = pickle.loads(filters)
        warnings.resetwarnings()
        warnings.filters.extend(theirs)  # type: ignore[attr-defined]
    # The caller reports a crash once, where shrinking would dump dozens.
    faulthandler.disable()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.setpgid(0, 0)  # so that whatever a case starts is stopped with it
    # The caller's handlers would turn a signal into an exception, which looks like a failure.
    signal.set_wakeup_fd(-1)
    for number in signal.Signals:
        if number.name in OUTSIDE and callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    packed.drive(_serve(packed, caller))


async def _serve(packed: PackedJob, caller: _Pipe) -> None:
    while request := caller.pipe.recv():
        task, args = request
        try:
            reply = await packed.do(task, caller, *args)
        except BaseException as error:
            reply = error
        caller.announce(IDLE)
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        caller.pipe.send(reply)


def _die_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()

    def follow() -> None:
        parent.join()
        os._exit(1)

    if sys.platform == "linux":
        # Unlike a thread, the kernel needs no turn from C code that holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if not parent.is_alive():
            os._exit(1)
    # To the kernel, the parent of a process from a fork server is that server.
    if os.getppid() != parent.pid or sys.platform != "linux":
        threading.Thread(target=follow, daemon=True).start()


class Worker:
    """The caller's side. A process starts when it is first needed, and again after a death."""

    def __init__(self, packed: PackedJob, timeout: float | None) -> None:
        self._packed_job, self._timeout = packed, timeout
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
        """The task's result, a `Question` or a `Death`, or else `RUNNING`."""
        try:
            is_alive = self._process.is_alive()
            message = self._pipe.recv() if self._pipe.poll() else RUNNING
        except (EOFError, OSError):
            is_alive, message = False, RUNNING
        if message is RUNNING:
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
                _stop_all_from(self._process.pid)
                self._process.kill()
                self._process.join()
                self._pipe.close()
        self._process = None

    def _start(self) -> None:
        if (method := start_method()) is None:
            raise ValueError(
                "workers= and timeout= need a process of their own, which a daemonic process may "
                "not start. This one is daemonic, as in a multiprocessing.Pool or Django's "
                "--parallel.\nHint: drop the setting here, or run these tests without that pool."
            )
        filters = b""
        if not (is_forked := method == "fork"):
            self._packed_job.pack()  # while the main module is in its place
            filters = pack(warnings.filters, "A warning filter")
        context: Any = multiprocessing.get_context(method)
        self.slot: Slot = context.RawValue(Slot, IDLE)
        self._pipe, theirs = context.Pipe()
        args = (self._packed_job, _Pipe(theirs, self.slot), filters)
        self._process = context.Process(target=worker_main, args=args, name="propcheck")
        with theirs, _ignore_fork_warning() if is_forked else _without_main():
            self._process.start()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `poll` will find it dead
            self._pipe.send(message)

    async def _next(self) -> Any:
        while (message := self.poll()) is RUNNING:
            await self._packed_job.yield_to_loop()
            wait_for_any([self])
        return message

    def _overdue(self) -> Any:
        # Watching the number from here spares the worker a look at the clock for every case.
        if (case := self.slot.case) != self._case:
            self._case, self._since = case, monotonic()
        if case == IDLE or self._timeout is None or monotonic() - self._since < self._timeout:
            return RUNNING
        self.close()
        error = CaseTimeout(f"The case was stopped after timeout={self._timeout:g} seconds.")
        return self._death(Failure(error, is_fatal=True), is_from_outside=False)

    def _crashed(self) -> Death:
        process = self._process
        wait([process.sentinel], _GRACE)
        self.close()
        code = process.exitcode
        name = {-each: each.name for each in signal.Signals}.get(code)
        how = f"was killed by {name}" if name else f"exited with code {code}"
        failure = Failure(WorkerCrashed(f"The worker process {how}."), cause=code, is_fatal=True)
        return self._death(failure, is_from_outside=name in OUTSIDE)

    def _death(self, failure: Failure, *, is_from_outside: bool) -> Death:
        return Death(
            self.slot.case, failure, is_from_outside, self.slot.is_planning, self.slot.note
        )


def _stop_all_from(pid: int) -> None:
    """Stop a worker together with the processes that its cases started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def wait_for_any(workers: Sequence[Worker]) -> None:
    """Sleep until one of some busy workers speaks or dies, or for a glance at most."""
    wait([end for each in workers for end in (each._pipe, each._process.sentinel)], POLL_SECONDS)


@contextmanager
def _ignore_fork_warning() -> Iterator[None]:
    """Kernels and test runners have threads of their own, whose locks a worker never needs."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is multi-threaded", DeprecationWarning)
        yield


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process would run the main script again. The job has all that it needs of it."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
