"""A test or a state machine as the subject of a check, with Hypothesis's settings and errors."""

from __future__ import annotations

import os
import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest import SkipTest

from propcheck.checking._case import Args, Case, current_case
from propcheck.checking._checkable import check_subject
from propcheck.checking._current_test import CurrentTest, current_test, hosting
from propcheck.checking._outcome import Stop, skips_the_test
from propcheck.checking._result import CheckResult
from propcheck.checking._runner import run_now
from propcheck.checking._settings import given, suite_settings
from propcheck.checking._subject import Options, Subject
from propcheck.engine._random import RandomSource
from propcheck.engine._source import Draw, GaveUp, GenerationError, Location, Skip, Source
from propcheck.generators._base import Bind
from propcheck.hypothesis._control import Context, entered, seed_randoms
from propcheck.hypothesis._errors import (
    DeadlineExceeded,
    DidNotReproduce,
    FlakyFailure,
    Unsatisfiable,
)
from propcheck.hypothesis._modules import short
from propcheck.hypothesis._settings import InMemoryExampleDatabase, Phase, Said, settings
from propcheck.testing._verdict import failure_of, located, report_beside_error

OPTIONS = Options(counts_valid_cases=True, replay_call='@reproduce_failure("propcheck", {token})')
_GRACE = 1.25  # a search lets a case overrun its deadline by this, so that a replay does too
_REDRAWS = 12  # for a case that has been run before
_MOST_SKIPS = 100  # by `pytest.skip` or the like, of a test in which no case gets further
_FUTILE = 10  # skips for each case that was asked for, after which a check gives up
_MOST_SEEN = 100_000
_REPEATS = Location("check for repeats", __file__, 0, 0)


class _Skipped(Stop):
    """Carries a framework's skip out of the check."""


class LayerSubject(Subject):
    def __init__(
        self, name: str, chosen: settings, runner: object, binds: Sequence[Bind[Any]] = ()
    ) -> None:
        self.name, self.settings = name, chosen
        self.context = Context(runner, uses_targets=Phase.target in chosen.phases)
        self.binds = [
            self._argument(bind, at == 0, at == len(binds) - 1) for at, bind in enumerate(binds)
        ]
        deadline = chosen._asked.get("deadline")
        self._deadline = deadline.total_seconds() if deadline else None
        self._is_seeded = self._has_passed = self._has_failed = False
        self._process, self._skips = os.getpid(), 0
        self.strategys_skip: BaseException | None = None  # for the test, if no case is left

    def running(self) -> AbstractContextManager[object]:
        return entered(self.context)

    def _argument(self, inner: Bind[Any], is_first: bool, is_last: bool) -> Bind[Any]:
        context = self.context

        def bind(source: Source) -> Draw[Any]:
            draw = inner(source)
            if is_last and isinstance(source, RandomSource):
                draw = _seldom_repeated(draw, source)

            def argument() -> Any:
                if is_first:
                    seed_randoms(0)
                    context.case, self._is_seeded = current_case(), True
                context.early = source
                try:
                    return draw()
                except GaveUp:
                    # A filter that never holds is no error as long as other cases get past it.
                    if self._has_passed:
                        raise Skip from None
                    raise
                except BaseException as error:
                    if not skips_the_test(error) or os.getpid() != self._process:
                        raise
                    # Or it would be left to chance whether the test is skipped or passes.
                    self.strategys_skip = error
                    raise Skip from None
                finally:
                    context.early = None

            return argument

        return bind

    @abstractmethod
    def body(self, case: Case, args: Args) -> None: ...

    async def test(self, case: Case, args: Args) -> bool:
        self.context.case = case
        if not self._is_seeded:
            seed_randoms(0)
        self._is_seeded = False
        try:
            self.body(case, args)
        except Skip:
            raise
        except GaveUp as signal:
            if not self._has_passed:
                raise
            case.signals[:] = [each for each in case.signals if each is not signal]
            raise Skip from None
        except BaseException as error:
            # The check goes on after a skip, since a failure in another case wins.
            self._skips += (is_skip := skips_the_test(error))
            self._has_failed |= not is_skip
            is_futile = self._skips >= _MOST_SKIPS and not (self._has_passed or self._has_failed)
            if is_futile and os.getpid() == self._process:  # a worker has its own way
                raise _Skipped(error) from None
            raise
        self._has_passed = True
        return True

    def timed(self, case: Case, call: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        if self._deadline is None:
            return call(*args, **named)
        self.context.drawing_time, started = 0.0, perf_counter()
        returned = call(*args, **named)
        seconds = perf_counter() - started - self.context.drawing_time
        if seconds > self._deadline * (1 if case.is_replay else _GRACE):
            raise DeadlineExceeded(
                f"This case took {seconds * 1000:,.0f} ms, and its deadline is "
                f"{self._deadline * 1000:,.0f} ms.\nHint: raise it, or set deadline=None."
            )
        return returned


def _seldom_repeated(draw: Draw[Any], source: Source) -> Draw[Any]:
    """Hypothesis never runs an input twice, so repeats would make its 100 cases count for less."""
    seen: set[int] = set()
    start = redraws = 0

    def is_new(value: object) -> bool:
        nonlocal redraws
        key = hash(tuple(source.choices))
        if key in seen and redraws < _REDRAWS and len(source.choices) > start:
            redraws += 1
            return False
        if len(seen) < _MOST_SEEN:
            seen.add(key)
        return True

    filtered = source.filtered(draw, is_new, _REPEATS)

    def new() -> Any:
        nonlocal start, redraws
        start, redraws = len(source.choices), 0
        return filtered()

    return new


def seed_of(value: object) -> int:
    return value if type(value) is int else zlib.crc32(repr(value).encode())


def _arguments(subject: LayerSubject, said: Said) -> dict[str, Any]:
    """As with `check`, what a test says for itself wins over propcheck's options for a suite."""
    chosen, test = subject.settings, current_test()
    suite = {**suite_settings(test.root), **test.options, **test.marked} if test else {}
    arguments: dict[str, Any] = {"seed": said.seed, "replay": said.token}
    if "max_examples" in chosen._own or not {"tries", "time"} & suite.keys():
        arguments["tries"] = chosen.max_examples
    if Phase.generate not in chosen.phases or said.token:
        arguments["tries"] = 0
    if chosen.derandomize and said.seed is None and "seed" not in suite:
        arguments |= {"seed": seed_of(subject.name), "store": None if "store" in suite else True}
    is_kept = chosen.database and not isinstance(chosen.database, InMemoryExampleDatabase)
    if not is_kept or Phase.reuse not in chosen.phases:
        arguments["store"] = False
    if Phase.shrink not in chosen.phases:
        arguments["shrink"] = False
    if Phase.explain not in chosen.phases:
        arguments["explain"] = False
    return given("reproduce_failure", arguments)


def check(subject: LayerSubject, said: Said) -> CheckResult:
    arguments = _arguments(subject, said)
    try:
        result = run_now(check_subject(subject, arguments, can_await=False))
        if isinstance(result.error, DeadlineExceeded) and result.is_flaky:
            # The machine was busy, or the first call had to warm something up.
            result = run_now(check_subject(subject, arguments, can_await=False))
    except _Skipped as stop:
        skip = stop.args[0]
    else:
        return result
    raise skip


def run(subject: LayerSubject, said: Said, function: Callable[..., object]) -> None:
    """Check, and raise what Hypothesis would, with our report as a note."""
    __tracebackhide__ = True
    # Without a test to belong to, as under unittest, a check would keep no failures.
    is_hosted = current_test() or current_case()
    name = f"{function.__module__}.{getattr(function, '__qualname__', '')}"
    with nullcontext() if is_hosted else hosting(CurrentTest(name, Path.cwd(), {})):
        result = check(subject, said)._published()
    valid, wanted = result.count - result.skipped, subject.settings.max_examples
    if result and valid < wanted and result.skipped >= _FUTILE * max(wanted, valid):
        test = current_test()
        short.add(f"{test.test if test else name} ({valid} of {wanted})")
    error: BaseException | None
    if said.token and result.is_satisfied:
        error = DidNotReproduce("The case of @reproduce_failure does not fail. Remove it.")
    elif result.is_exhausted and subject.strategys_skip:
        raise subject.strategys_skip
    elif result.is_exhausted and not result.count:
        raise SkipTest("The settings leave this test no phase that has a case to run.")
    elif result.is_exhausted or (not result.count - result.skipped and _is_hopeless(result)):
        error = Unsatisfiable(str(result))
    elif (
        isinstance(result.error, SystemExit) and result.error.code
    ):  # so it cannot look like a pass
        error = result.error
        error.add_note(report_beside_error(result))
    else:
        error = failure_of(result, function)
    if result.is_flaky and isinstance(error, Exception):
        error = FlakyFailure("This input failed, but not every time that it was run.", [error])
    if error:
        raise located(error, function)


def _is_hopeless(result: CheckResult) -> bool:
    return isinstance(result.error, GenerationError)
