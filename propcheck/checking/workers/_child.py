"""The life of a worker process, seen from inside."""

from __future__ import annotations

import ctypes
import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, NamedTuple

from propcheck.checking.workers._job import Parcel

IDLE = -1
OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")  # what others end a process with
_PR_SET_PDEATHSIG = 1


class Question(NamedTuple):
    """What a task needs to hear from its caller, or to have told it, before it goes on."""

    args: tuple[Any, ...]


class Slot(ctypes.Structure):
    """Shared memory, which outlives a worker's crash and can be read during its hang."""

    _fields_ = (("case", ctypes.c_int64), ("is_in_predicate", ctypes.c_bool))


class Line(NamedTuple):
    """A worker's connection to its caller."""

    pipe: Any
    slot: Slot

    def announce(self, case: int) -> None:
        """Say which case is about to be drawn. Its time starts now."""
        self.slot.case, self.slot.is_in_predicate = case, False

    def mark_drawn(self) -> None:
        self.slot.is_in_predicate = True

    def ask(self, *args: Any) -> Any:
        self.pipe.send(Question(args))
        return raising(self.pipe.recv())


def raising(message: Any) -> Any:
    """An exception that comes down a pipe is raised at the other end."""
    if isinstance(message, BaseException):
        raise message
    return message


def live(parcel: Parcel, line: Line) -> None:
    _die_with_parent()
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
    parcel.drive(_serve(parcel, line))


async def _serve(parcel: Parcel, line: Line) -> None:
    while request := line.pipe.recv():
        task, args = request
        try:
            reply = await task(parcel.open(), line, *args)
        except BaseException as error:
            reply = error
        line.announce(IDLE)
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        line.pipe.send(reply)


def _die_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()

    def follow() -> None:
        parent.join()
        os._exit(1)

    if sys.platform == "linux":
        # Unlike a thread, the kernel needs no turn from C code that holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent.pid:
            os._exit(1)
    else:
        threading.Thread(target=follow, daemon=True).start()
