"""A test framework's set-up and teardown around each case.

The framework runs the whole test once for each case. It calls the test as the user declared it,
because the decorators above `@checked` belong to the set-up. So the case waits here until
`@checked`'s wrapper brings it the fixtures.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import NamedTuple

from propcheck.checking._background import Running
from propcheck.checking._case import Case, current_case
from propcheck.checking._outcome import Stop, is_interruption, skip_in
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Body
from propcheck.engine._recording import Plan
from propcheck.engine._source import Rejected, Skip

# Runs the test once, with its set-up and teardown, and returns what the framework saw go wrong.
RunTest = Callable[[], BaseException | None]
# Given what the body of the final run raised, if anything, says what the test is to raise.
Verdict = Callable[[BaseException | None], BaseException]

# Not a context variable, since an event loop may be older than the case that runs on it.
_waiting: list[FreshFixtures] = []


def waiting_for(test: object) -> FreshFixtures | None:
    """The fixtures of the case that a framework is running `test` for, if there is one."""
    ours = [each for each in _waiting if each.test is test and not each.is_in_body]
    # Several threads may be running the same inherited method.
    return max(ours, key=lambda each: each.case is current_case(), default=None)


class CannotStart(Stop):
    """Stops a check whose first case never got as far as the body. The argument says why."""


class Ending(NamedTuple):
    """How the run that the framework reports is to go, once the cases have run."""

    error: BaseException | None = None
    final_run: ExitStack | None = None  # a failing case, inside which to run the test once more
    report: str = ""

    def conclude(self) -> None:
        __tracebackhide__ = True
        if self.error is not None:
            raise self.error


class FreshFixtures:
    """The `Wrap` that has a framework run `test` for each case, with values for `names`."""

    def __init__(self, test: object, names: Sequence[str], run_test: RunTest) -> None:
        self.test, self.names, self._run_test = test, names, run_test
        self.case: Case | None = None
        self.is_in_body = self._has_started = False
        self._verdict: Verdict | None = None

    async def __call__(self, case: Case, body: Body) -> bool:
        if case is not self.case:
            self.case, self._running = case, Running(case)
        self._body = body
        self._outcome: bool | BaseException | None = None  # of the body, once it has run
        _waiting.append(self)
        try:
            if self._verdict:
                await _Pause()
                return True  # the framework has reported it
            return self._holds(case, self._run_test())
        finally:
            _waiting.remove(self)

    def _holds(self, case: Case, trouble: BaseException | None) -> bool:
        outcome = self._outcome
        if outcome is None and trouble is None:
            raise CannotStart(never_ran(str(self.test)))
        # A set-up that draws or assumes may go better for another case.
        self._has_started |= outcome is not None or bool(case.late or case.signals)
        if not self._has_started:
            raise CannotStart(trouble)
        # A failing teardown is a failure, but the body's own comes first.
        has_failed = outcome is False or (
            isinstance(outcome, BaseException) and skip_in(outcome) is None
        )
        if trouble is not None and (not has_failed or is_interruption(trouble)):
            raise trouble
        if isinstance(outcome, BaseException):
            raise outcome
        return bool(outcome)

    def excuse(self, kinds: type | tuple[type, ...], skip: BaseException) -> None:
        """If the body of the current case failed with one of these errors, skip the case."""
        error = AssertionError() if self._outcome is False else self._outcome
        if isinstance(error, BaseException) and isinstance(error, kinds) and not skip_in(error):
            self._outcome = skip

    def predicate(self, *values: object) -> object:
        """The test's function, with the fixtures of the current case."""
        return self._function(*values)

    async def run_body(
        self, function: Callable[..., object], *, can_await: bool
    ) -> BaseException | None:
        """Called from inside the framework's run. Returns what the test is to raise there.

        That is nothing during the search, because a framework is slow to format a failure.
        """
        case = self.case
        assert case
        if self._outcome in (None, True):  # a decorator may call the test more than once
            self._function, self.is_in_body, case.can_await = function, True, can_await
            # An event loop may have a context, or a thread, of its own.
            is_inside = current_case() is case and not can_await
            try:
                with nullcontext() if is_inside else self._running:
                    self._outcome = bool(await self._body())
                    if case.started:  # its tasks must be seen to before their loop is closed
                        await self._running.settle()
            except BaseException as error:
                self._outcome = error
                if is_interruption(error):
                    raise
            finally:
                self.is_in_body = case.can_await = False
        raised = self._outcome if isinstance(self._outcome, BaseException) else None
        return self._verdict(raised) if self._verdict else None

    def final_run(self, runner: Runner, plan: Plan, verdict: Verdict) -> ExitStack | None:
        """Start to replay a case, and pause it for the run that the framework reports.

        The caller closes the result after that run. It is `None` if the case cannot be drawn again.
        """
        self._verdict = verdict
        replay, paused = runner.run(plan), ExitStack()

        def advance() -> bool:
            with suppress(StopIteration, Rejected, Skip):
                replay.send(None)
                return True
            return False

        if not advance():
            return None
        paused.callback(advance)
        return paused


class _Pause:
    def __await__(self) -> Generator[None, None, None]:
        yield


def never_ran(name: str) -> TypeError:
    return TypeError(
        f"The body of {name} never ran.\n"
        "Hint: an async test needs IsolatedAsyncioTestCase, pytest-asyncio or anyio."
    )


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
