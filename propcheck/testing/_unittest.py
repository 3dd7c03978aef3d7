"""A new `TestCase` instance for each case, and so a fresh `setUp` and event loop."""

from __future__ import annotations

import unittest
from functools import cache, partial, wraps
from inspect import iscoroutinefunction
from typing import Any

from propcheck.testing._call import hosted
from propcheck.testing._case import overriding, search
from propcheck.testing._test import checked_test


class _Trouble(unittest.TestResult):
    """Keeps the first exception of a run, and spends no time on formatting it."""

    first: BaseException | None = None

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.first = err[1] if self.first is None else self.first

    addFailure = addExpectedFailure = addError

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.addError(test, (None, unittest.SkipTest(reason), None))

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(test, err)


def _run_anew(instance: unittest.TestCase) -> BaseException | None:
    trouble = _Trouble()
    type(instance)(instance._testMethodName)(trouble)
    return trouble.first


def _nothing() -> None:
    pass


async def _nothing_async() -> None:
    pass


@cache
def install() -> None:
    """Wrap `TestCase.run`, once. Every test that is not `@checked` goes straight through.

    A decorated method first gets control after `setUp`, inside the event loop, which is too late.
    Nor can a method's decorator reach its class, or the classes that will inherit it.
    """
    plain_run = unittest.TestCase.run

    @wraps(plain_run)
    def run(self: unittest.TestCase, result: unittest.TestResult | None = None) -> Any:
        method: Any = getattr(self, self._testMethodName, None)
        test = checked_test(method)
        if not test or test.case:
            return plain_run(self, result)
        names, options = test.candidates(method), test.options(type(self))
        # Here nothing would await the test, which only the search notices.
        is_lost = iscoroutinefunction(method) and not hasattr(self, "asyncSetUp")
        if not names or (options.fresh_fixtures is False and not is_lost):
            return plain_run(self, result)
        with hosted(type(self), test.function):
            ending = search(test, names, options, partial(_run_anew, self))
        if ending.case:
            with overriding(test, case=ending.case):
                return plain_run(self, result)

        # There is no case to set up for, but unittest still decides what the outcome means.
        def conclude() -> None:
            ending.conclude()

        with overriding(
            self,
            setUp=_nothing,
            tearDown=_nothing,
            asyncSetUp=_nothing_async,
            asyncTearDown=_nothing_async,
            **{self._testMethodName: wraps(method)(conclude)},
        ):
            return plain_run(self, result)

    unittest.TestCase.run = run  # type: ignore[method-assign]
