"""A new `TestCase` instance for each case, and so a fresh `setUp` and event loop.

A decorated method first gets control after `setUp`, inside the event loop, which is too late. Nor
can a method's decorator reach its class. So this takes over where a runner starts the test.
"""

from __future__ import annotations

import unittest
from collections.abc import Callable
from functools import cache, partial, wraps
from inspect import iscoroutinefunction
from types import FunctionType
from typing import Any

from propcheck.testing._fresh_fixtures import Ending, never_ran, overriding, waiting_for

_Start = Callable[..., Any]  # `run` or `__call__`, which take an instance and a result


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


def _run_anew(cls: type[unittest.TestCase], name: str) -> BaseException | None:
    trouble = _Trouble()
    cls(name)(trouble)
    return trouble.first


class Takeover:
    """Wraps the ways to start a `TestCase`. A test that is not `@checked` goes straight through.

    `checked_test` gives the `CheckedTest` of a method that has one.
    """

    def __init__(self, checked_test: Callable[[object], Any]) -> None:
        self._checked_test = checked_test
        base: Any = unittest.TestCase
        self._plain_run = base.run
        # For a class that is given its methods later, as by a decorator that makes variants.
        base.run = wraps(base.run)(self._outside(self._run))
        plain_init_subclass = vars(base)["__init_subclass__"].__func__

        def init_subclass(cls: type, /, *args: Any, **kwargs: Any) -> None:
            plain_init_subclass(cls, *args, **kwargs)
            self.adopt(cls)

        base.__init_subclass__ = classmethod(init_subclass)

    def adopt(self, cls: Any) -> None:
        """Get outside a class's own `run` and `__call__`, where Django sets up, for example."""
        members = (member for base in cls.__mro__ for member in vars(base).values())
        functions = (it for it in members if type(it) in (FunctionType, classmethod, staticmethod))
        if issubclass(cls, unittest.TestCase) and any(map(self._checked_test, functions)):
            for name in ("run", "__call__"):
                setattr(cls, name, self._outside(vars(cls).get(name) or _inherited(cls, name)))

    def _outside(self, inside: _Start) -> _Start:
        def start(instance: unittest.TestCase, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            cls, name = type(instance), instance._testMethodName
            # On the class, since a runner may have put something else on the instance.
            test = self._checked_test(method := getattr(cls, name, None))
            if not test or waiting_for(test) or test.options(cls).fresh_fixtures is False:
                return inside(instance, *args, **kwargs)
            if not (names := test.candidates(method)) and not test.is_explicit:
                return inside(instance, *args, **kwargs)
            run_test = partial(_run_anew, cls, name)
            ending = test.check_with_fresh_fixtures(names, cls, run_test, "its TestCase and setUp")
            if not ending.final_run:
                return self._conclude(instance, ending, *args, **kwargs)
            with ending.final_run:
                return inside(instance, *args, **kwargs)

        return start

    def _run(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        """unittest's own `run`, which would pass an async test without awaiting it."""
        method = getattr(instance, instance._testMethodName, None)
        is_plain = type(instance)._callTestMethod is vars(unittest.TestCase)["_callTestMethod"]
        if is_plain and (test := self._checked_test(method)) and iscoroutinefunction(method):
            return self._conclude(instance, Ending(never_ran(str(test))), *args, **kwargs)
        return self._plain_run(instance, *args, **kwargs)

    def _conclude(self, instance: object, ending: Ending, *args: Any, **kwargs: Any) -> Any:
        """There is no case to set up for, but unittest still decides what the outcome means."""
        with overriding(
            instance,
            _callSetUp=lambda: None,
            _callTestMethod=lambda method: ending.conclude(),
            _callTearDown=lambda: None,
        ):
            return self._plain_run(instance, *args, **kwargs)


def _inherited(cls: Any, name: str) -> _Start:
    return lambda self, *args, **kwargs: getattr(super(cls, self), name)(*args, **kwargs)


install = cache(Takeover)
