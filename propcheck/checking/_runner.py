"""Running one case. Its callers are `async`, so that one loop serves both kinds of check."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from functools import cached_property, partial
from typing import Any, TypeAlias, TypeVar

from propcheck.checking._background import Running
from propcheck.checking._case import Args, Case, too_early
from propcheck.checking._outcome import (
    Failure,
    Outcome,
    SkipsTheTest,
    is_interruption,
    skip_in,
    skips_the_test,
)
from propcheck.checking._subject import Body, Subject, Wrap
from propcheck.checking._truth import holds
from propcheck.engine._domains import Choice
from propcheck.engine._random import RandomSource
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill, ReplaySource, refuse
from propcheck.engine._source import Draw, GaveUp, Rejected, Skip, Source
from propcheck.generators._combinators import together
from propcheck.generators._copy import equal_copy
from propcheck.generators._sample import bound
from propcheck.reporting._show import show

T = TypeVar("T")
Wanted: TypeAlias = Callable[[Recording], bool]
Around: TypeAlias = Callable[[], Any] | None

AFTER_A_SKIP = 8  # the neighbours that are worth a try, each of which may cost a predicate call
_NEVER = object()


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, which needs no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: T = finished.value
        return value
    raise RuntimeError("A synchronous check awaited something.\nHint: use check_async.")


def anything(recording: Recording) -> bool:
    return True


class Runner:
    """Runs a subject's cases in this process, at one size. `example` numbers a given example.

    A case is `await runner.judge(runner.call(*args))`, inside `with runner.running`. A loop that
    is in a hurry leaves out `judge` where `call` gave `passes` and the case was not used.
    """

    def __init__(
        self, subject: Subject, around: Around, size: int, example: int = 0, *, can_await: bool
    ) -> None:
        self.subject, self.around, self.size, self.example = subject, around, size, example
        self.case = Case(can_await=can_await)
        self.running = Running(self.case)
        self.interrupted: Args | None = None  # the sample that an interruption stopped
        self._wraps = [*subject.options.wraps, *([_within(around)] if around else [])]
        self._predicate = None if self._wraps else subject.options.predicate
        self.call: Callable[..., Any] = self._wrapped
        self.passes: object = _NEVER
        if self._predicate:
            self.call = self._predicate.function
            self.passes = None if self._predicate.may_return_none else True

    def like(self, size: int, example: int) -> Runner:
        """Another for the same subject, in this process."""
        return Runner(self.subject, self.around, size, example, can_await=self.case.can_await)

    def _wrapped(self, *args: object) -> object:
        body: Body = partial(self.subject.test, self.case, args)
        for wrap in reversed(self._wraps):
            body = partial(wrap, self.case, body)
        return body()

    async def judge(self, returned: Any) -> bool:
        """Whether the case holds, given what `call` returned and all that happened beside it."""
        case = self.case
        if self._predicate:
            is_true = returned is self.passes or await holds(
                returned, may_return_none=self._predicate.may_return_none, can_await=case.can_await
            )
        else:
            is_true = await returned
        if case.started:
            await self.running.settle()
        if case.signals and (signal := self._swallowed()):
            raise signal
        if case.errors:
            raise case.errors[0]
        return bool(is_true)

    def _swallowed(self) -> BaseException | None:
        return next((it for it in self.case.signals if not getattr(it, "is_handled", False)), None)

    def failure(self, error: BaseException | None, args: Args | None) -> Failure:
        """Describe how the current case failed. `args` is `None` if drawing them did.

        Raises `Skip`, `GaveUp` or `Rejected` if it did not fail, but says nothing.
        """
        case = self.case
        sample = case.get_sample() if case.get_sample else None
        if error is not None:
            if is_interruption(error):
                self.interrupted = args if sample is None else sample
                raise error
            if isinstance(signal := self._swallowed() or error, Rejected):
                raise signal
            if (skip := skip_in(signal)) is not None:
                raise SkipsTheTest(skip) if skips_the_test(skip) else skip
        if type(error) is RuntimeError and isinstance(error.__cause__, StopIteration):
            # Python wraps a StopIteration that passes through a coroutine, such as ours.
            error = error.__cause__ if "coroutine raised" in str(error) else error
        notes, draws = tuple(case.notes), tuple(case.draws)
        return Failure(error, notes, args is None, case.cause, draws=draws, sample=sample)

    def arguments(self, source: Source) -> Draw[Args]:
        if self.example:
            return partial(equal_copy, self.subject.options.examples[self.example - 1])
        return bound(partial(together, self.subject.binds), source)

    @cached_property
    def source(self) -> ReplaySource:
        return ReplaySource(self.size)

    @cached_property
    def _draw(self) -> Draw[Args]:
        return self.arguments(self.source)

    def redraw(self, choices: list[Choice], memories: tuple[Any, ...] = ()) -> Outcome:
        """A case's arguments as they were drawn, without running it. May raise `Rejected`."""
        self.source.load(choices, nested=False, recall=memories)
        args = self._draw()
        return self._outcome(self.source.recording(), None, args)._replace(is_late=False)

    async def run(
        self, plan: Plan, fill: Fill = refuse, wanted: Wanted = anything, *, nested: bool = False
    ) -> Outcome | None:
        """Draw and run a case, or return `None` for one that is not wanted.

        Raises `Rejected` if the choices do not fit, and `Skip` if the predicate declines them.
        """
        source, case = self.source, self.case
        args: Args | None = None
        failure = drawn = None

        def late_source() -> Source:
            if args is None:
                too_early()
            return self._example_source() if self.example and not plan else source

        source.load(plan, nested=nested, fill=fill)
        case.clear()
        case.late_source, case.is_replay = late_source, True
        with self.running:
            try:
                args = self._draw()
                # With choices left over the case will draw more, and cannot be judged yet.
                if not source.has_more() and not wanted(drawn := source.recording()):
                    return None
                case.checkpoint()
                if not await self.judge(self.call(*args)):
                    failure = self.failure(None, args)
            except BaseException as error:
                try:
                    failure = self.failure(error, args)
                except Skip:
                    if args is None:
                        raise Rejected(AFTER_A_SKIP) from None
                    raise
                except GaveUp:
                    raise Skip from None
        if drawn is None or case.late:
            drawn = self.recording()
            if not wanted(drawn):
                return None
        return self._outcome(drawn, failure, args)

    def recording(self) -> Recording:
        """What the current or latest case has drawn."""
        late = self.case.late
        return (
            Recording(late.choices[:], [], [])
            if late and late is not self.source
            else self.source.recording()
        )

    def _example_source(self) -> Source:
        """An example gives only the arguments, so what its body draws is random."""
        source = RandomSource(self.size)
        source.reseed(0, self.example)
        source.begin(self.example)
        return source

    def _outcome(self, recording: Recording, failure: Failure | None, args: Args | None) -> Outcome:
        is_late, memories = self.case.late is not None, tuple(self.source.memories)
        return Outcome(recording, failure, args, is_late, memories, self.size, self.example)

    def sample(self, outcome: Outcome) -> Args | None:
        """A case's inputs as they were before it could change them."""
        if outcome.failure and outcome.failure.sample is not None:
            return outcome.failure.sample
        if self.example:
            return self.subject.options.examples[self.example - 1]
        if outcome.args is not None:
            # If the generator is not a function of its choices, these are all there is.
            with suppress(Exception, Rejected, Skip):
                return self.redraw(outcome.recording.choices, outcome.memories).args
        return outcome.args


def _within(around: Callable[[], Any]) -> Wrap:
    async def wrap(case: Case, body: Body) -> bool:
        async with AsyncExitStack() as stack:
            manager = around()
            if case.can_await and hasattr(manager, "__aenter__"):
                await stack.enter_async_context(manager)
            elif hasattr(manager, "__enter__"):
                stack.enter_context(manager)
            else:
                raise TypeError(
                    f"around() must return a context manager, but returned {show(manager)}.\n"
                    "Hint: use @contextlib.contextmanager. An async one needs check_async."
                )
            try:
                return await body()
            except BaseException as error:
                raised = error
                raise
        # The context manager swallowed it, and a failure must not turn into a pass.
        raise raised

    return wrap
