"""What a `@checked` test raises for a result."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from types import FunctionType, TracebackType

from propcheck.checking._outcome import is_assertion
from propcheck.checking._result import CheckResult
from propcheck.reporting._document import Listing
from propcheck.reporting._traceback import user_frames


def report_beside_error(result: CheckResult) -> str:
    """The report, less the traceback that the framework is about to print anyway."""
    from propcheck.reporting._text import to_text

    document = result._document()
    if not result._details.compared:
        blocks = [block for block in document.blocks if not isinstance(block, Listing)]
        document = document._replace(blocks=blocks)
    return "\n" + to_text(document)


def with_report(error: BaseException, report: str) -> BaseException:
    """The user's own exception, starting at their own code."""
    if not isinstance(error, Exception) and not is_assertion(error):
        # A SystemExit, say, which would end a script as if all were well.
        cause, error = error, AssertionError(f"The test raised {type(error).__name__}.")
        error.__cause__ = cause
    if hasattr(error, "pytrace"):
        error.pytrace = True  # or else pytest prints no notes
    error.add_note(report)
    return error.with_traceback(next(iter(user_frames(error)), None))


def failure_of(result: CheckResult, function: Callable[..., object]) -> BaseException | None:
    if result:
        return None
    if result.error is None:
        return located(AssertionError(str(result)), function)
    return located(with_report(result.error, report_beside_error(result)), function)


def final_failure(
    result: CheckResult, failure: BaseException, raised: BaseException | None
) -> BaseException:
    """For the run that a framework reports, which fails even if its body passes this time."""
    if raised is None or raised is failure or type(raised) is not type(result.error):
        return failure
    return with_report(raised, report_beside_error(result))


def located(error: BaseException, function: Callable[..., object]) -> BaseException:
    """Point an error that has no frame of the user's at the test, or pytest shows its own code."""
    place = getattr(inspect.unwrap(function), "__code__", None)
    if place is None or user_frames(error):
        return error
    code = (lambda: sys._getframe()).__code__.replace(
        co_filename=place.co_filename, co_firstlineno=place.co_firstlineno, co_name=place.co_name
    )
    frame = FunctionType(code, {"sys": sys})()
    return error.with_traceback(TracebackType(None, frame, 0, place.co_firstlineno))
