"""Checking a test whose framework sets up and tears down around every case.

The framework runs the test once for each case, and the test's wrapper finds in `test.case` the
values to call the body with. If one fails, the run that the framework reports is the smallest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from propcheck.checking._background import Running
from propcheck.checking._case import Args, current_case
from propcheck.checking._current_test import current_test
from propcheck.checking._outcome import Stop, is_interruption, skip_in
from propcheck.checking._predicate import PropertySubject, Statement
from propcheck.checking._result import CheckResult
from propcheck.checking._runner import Runner, run_now
from propcheck.checking._subject import Stage
from propcheck.generators._copy import fresh
from propcheck.reporting._show import show
from propcheck.testing._test import CheckedTest, Options
from propcheck.testing._verdict import failure_of, located, report_beside_error, with_report

# Runs the test once, with its set-up and teardown, and returns what the framework saw go wrong.
RunTest = Callable[[], BaseException | None]
_HARMLESS = {"workers": 1, "executor": None, "timeout": None}  # these keep cases in this process


class Case:
    """A case of the search. Its outcome is kept from the framework, which is slow to format one."""

    def __init__(self, values: Args, options: Options) -> None:
        self._values, self._around = values, options.settings.get("around")
        self._case = current_case()
        self.has_run = self.holds = False
        self.error: BaseException | None = None

    async def run(self, stage: Stage, *, can_await: bool) -> BaseException | None:
        """Run the body, and return what the wrapper is to raise."""
        subject = PropertySubject(Statement("", (), stages=[stage]))
        runner = Runner(subject, self._around, 0, can_await=can_await)
        # An event loop's tasks need not share the context that the check is running in.
        if self._case:
            runner.case, runner.running = self._case, Running(self._case)
        self.has_run, could_await, runner.case.can_await = True, runner.case.can_await, can_await
        try:
            with runner.running:
                self.holds = await runner.judge(runner.call(*self._values))
        except BaseException as error:
            self.error = error
            if is_interruption(error):
                raise
        finally:
            runner.case.can_await = could_await
        return None

    @property
    def is_skipped(self) -> bool:
        return self.error is not None and skip_in(self.error) is not None


class FinalCase(Case):
    """The smallest failure, run for the framework to report. It fails even if its body passes."""

    def __init__(self, test: CheckedTest, result: CheckResult, options: Options) -> None:
        super().__init__(fresh(result.sample or ()), options)
        self.report = report_beside_error(result)
        self._verdict = failure_of(result, test.function)
        self._expected = type(result.error)

    async def run(self, stage: Stage, *, can_await: bool) -> BaseException | None:
        await super().run(stage, can_await=can_await)
        error = self.error
        if error is None or error is self._verdict or type(error) is not self._expected:
            return self._verdict
        return with_report(error, self.report)


class Ending(NamedTuple):
    """How the reported run ends: by running a case, or else at once, raising any `error`."""

    case: FinalCase | None = None
    error: BaseException | None = None

    def conclude(self) -> None:
        __tracebackhide__ = True
        if self.error is not None:
            raise self.error


class _CannotStart(Stop):
    """Stops the check, because the first case never got as far as the body."""


def search(test: CheckedTest, names: Sequence[str], options: Options, run_test: RunTest) -> Ending:
    """Check the test, calling `run_test` for each case."""
    has_started = False
    marked = host.marked if (host := current_test()) else {}
    own = {name: marked[name] for name in ("around", *_HARMLESS) if name in marked}
    options = options._replace(settings=own | options.settings)

    def holds(*values: object) -> bool:
        nonlocal has_started
        with overriding(test, case=(case := Case(values, options))):
            trouble = run_test()
        if trouble is None and not case.has_run:
            trouble = TypeError(
                f"The body of {test.function.__name__} never ran.\n"
                "Hint: an async test needs IsolatedAsyncioTestCase, pytest-asyncio or anyio."
            )
        if not (has_started := has_started or case.has_run):
            raise _CannotStart(trouble)
        # A failing teardown is a failure, but the body's own comes first.
        is_clean = case.holds or case.is_skipped or not case.has_run
        if trouble is not None and (is_clean or is_interruption(trouble)):
            raise trouble
        if case.error is not None:
            raise case.error
        return case.holds

    try:
        claim = test.claim(names, options, Stage(holds, may_return_none=False))
        result = run_now(claim._run(_in_one_process(options.settings), can_await=False))
    except _CannotStart as stopped:
        return Ending(error=located(stopped.args[0], test.function))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return Ending(error=located(error, test.function))
    if result.sample is None:
        return Ending(error=failure_of(result, test.function))
    return Ending(case=FinalCase(test, result, options))


def _in_one_process(settings: dict[str, Any]) -> dict[str, Any]:
    """Refuse a request for other processes, and override one that was made of the whole suite."""
    for name, harmless in _HARMLESS.items():
        if settings.get(name, harmless) != harmless:
            raise ValueError(
                f"This test was given {name}={show(settings[name])}, but it has fresh fixtures, "
                "setUp or an event loop for each case, which need the test's own process.\n"
                f"Hint: drop {name}=, or pass fresh_fixtures=False to share them between cases."
            )
    return settings | {"workers": 1, "timeout": None, "around": None}


@contextmanager
def overriding(target: object, **attributes: object) -> Iterator[None]:
    """Give one object some attributes of its own for a while."""
    own = vars(target)
    before = {name: own[name] for name in attributes if name in own}
    own.update(attributes)
    try:
        yield
    finally:
        for name in attributes:
            own.pop(name, None)
        own.update(before)
