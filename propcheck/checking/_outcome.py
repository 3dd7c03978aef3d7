"""How a case ended, and what an exception means: a failure, an error, a skip or an interruption."""

from __future__ import annotations

import sys
import traceback
from typing import NamedTuple, TypeAlias

from propcheck.checking._case import Args, Drawn
from propcheck.engine._recording import Recording
from propcheck.engine._source import GaveUp, Skip
from propcheck.reporting._traceback import user_frames

Reason: TypeAlias = tuple[object, ...]


class WorkerCrashed(Exception):
    """A case ended the process that ran it, with a segmentation fault or `os._exit`, say."""


class CaseTimeout(Exception):
    """A case ran for longer than `timeout`, and its process was stopped."""


class Failure(NamedTuple):
    """How one run of one case failed."""

    error: BaseException | None  # None if the predicate returned False
    notes: tuple[str, ...] = ()
    in_generator: bool = False
    cause: object = None  # from `Case.cause`
    is_fatal: bool = False  # whether it ended the process that ran it
    reported: Reason | None = None  # the reason, if only another process has seen it
    draws: tuple[Drawn, ...] = ()
    sample: Args | None = None  # from `Case.get_sample`

    @property
    def is_falsified(self) -> bool:
        return not self.in_generator and (self.error is None or is_assertion(self.error))

    @property
    def reason(self) -> Reason:
        """Equal for two failures that are the same bug, as far as can be told."""
        if self.reported:
            return self.reported
        error, place = self.error, None
        # A stack overflows wherever it happens to be.
        if (
            error is not None
            and not isinstance(error, RecursionError)
            and (frames := user_frames(error))
        ):
            place = (frames[-1].tb_frame.f_code.co_filename, frames[-1].tb_lineno)
        return type(error).__qualname__, place, self.in_generator, self.cause

    def portable(self) -> Failure:
        """The same failure for another process, with a description in place of the exception."""
        error = self.error
        if error is not None:
            text = "".join(traceback.format_exception_only(error)).rstrip()
            error = (AssertionError if is_assertion(error) else RuntimeError)(
                f"In a worker: {text}"
            )
        return self._replace(error=error, reported=self.reason, draws=(), sample=None)


class Outcome(NamedTuple):
    """One run of one case."""

    recording: Recording  # after a random search, its choices alone
    failure: Failure | None = None  # None if it passed
    args: Args | None = None  # as the predicate left them; None if a generator raised
    is_late: bool = False  # whether it drew anything after its arguments
    memories: tuple[object, ...] = ()  # what its generated functions were asked
    size: int = 0
    example: int = 0  # the number of a given example, or 0 for a generated case
    origin: str = ""  # how the check came upon it, as in "on try 12"

    def portable(self) -> Outcome:
        """Without the values and exceptions, which may not survive pickling."""
        failure = self.failure and self.failure.portable()
        return self._replace(failure=failure, args=None, memories=())


Findings: TypeAlias = dict[Reason, Outcome]  # the simplest failure so far for each reason


def _is_a(error: BaseException, module: str, name: str) -> bool:
    """A framework that was never imported cannot have raised anything."""
    return isinstance(error, getattr(sys.modules.get(module), name, ()))


def is_assertion(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(map(is_assertion, error.exceptions))
    return isinstance(error, AssertionError) or _is_a(error, "_pytest.outcomes", "Failed")


def skips_the_test(error: BaseException) -> bool:
    return (
        _is_a(error, "unittest.case", "SkipTest")
        or _is_a(error, "_pytest.outcomes", "Skipped")
        or _is_a(error, "_pytest.outcomes", "XFailed")
    )


def skip_in(error: BaseException) -> BaseException | None:
    """The exception that skips the case, which a task group may have wrapped."""
    if isinstance(error, BaseExceptionGroup):
        skips = [*map(skip_in, error.exceptions)]
        return None if None in skips else skips[0]
    return error if isinstance(error, Skip | GaveUp) or skips_the_test(error) else None


class SkipsTheTest(Skip):
    """A case is skipped by a framework's exception, the argument, which is for the whole test."""

    def __reduce__(self) -> tuple[object, ...]:
        return SkipsTheTest, (portable_skip(self.args[0]),)


def portable_skip(skip: BaseException) -> BaseException:
    """One that every framework knows, and that survives pickling."""
    from unittest import SkipTest

    return SkipTest(str(skip))


def is_interruption(error: BaseException) -> bool:
    """Whether something outside the case wants the whole check to stop."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_interruption, error.exceptions))
    if _is_a(error, "asyncio", "CancelledError"):
        return _is_being_cancelled()
    if _is_a(error, "_pytest.outcomes", "Failed"):
        # pytest-timeout's alarm calls `pytest.fail` from wherever the case happens to be.
        frames = traceback.walk_tb(error.__traceback__)
        return any(frame.f_globals.get("__name__") == "pytest_timeout" for frame, _ in frames)
    return (
        isinstance(error, KeyboardInterrupt | Stop)
        or _is_a(error, "_pytest.outcomes", "Exit")
        or _is_a(error, "bdb", "BdbQuit")
        or _is_a(error, "trio", "Cancelled")
    )


def _is_being_cancelled() -> bool:
    """As opposed to the predicate having awaited some other task that was."""
    import asyncio

    try:
        task = asyncio.current_task()
    except RuntimeError:
        return False
    return task is not None and task.cancelling() > 0


class Stop(BaseException):
    """An interruption of propcheck's own."""
