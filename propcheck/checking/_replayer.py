"""Running a case again from its choices."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from propcheck.checking._examples import spare
from propcheck.checking._outcome import Failure
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Args
from propcheck.engine._domains import Choice
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill, ReplaySource, refuse
from propcheck.engine._source import Rejected, Skip
from propcheck.engine._token import Token
from propcheck.generators._sample import bound

AFTER_A_SKIP = 8  # the neighbours that are worth a try, each of which may cost a predicate call


class Run(NamedTuple):
    recording: Recording
    failure: Failure | None  # None if it passed, or was not run
    args: Args | None  # as the predicate left them; None if a generator raised
    memories: list[dict[Any, Any]]


class Replayer:
    def __init__(self, runner: Runner, size: int) -> None:
        self.runner, self.size = runner, size
        self.source = ReplaySource(size)
        self._draw = bound(runner.subject.bind, self.source)

    def draw(self, plan: Plan, fill: Fill | None = None, earlier: Run | None = None) -> Run:
        """Make the arguments. With `fill` the plan is nested, and without it flat and complete."""
        self.source.load(plan, nested=fill is not None, fill=fill or refuse)
        self.source.recalled = iter(earlier.memories if earlier else ())
        self.runner.remarks.clear()
        args, failure = None, None
        try:
            args = self._draw()
        except Rejected:
            raise
        except Skip:
            raise Rejected(AFTER_A_SKIP) from None
        except BaseException as error:
            failure = self.runner.failure(error, None)
        return Run(self.source.recording(), failure, args, self.source.memories)

    async def run(
        self,
        plan: Plan,
        fill: Fill | None = None,
        wanted: Callable[[Recording], bool] = lambda _: True,
    ) -> Run | None:
        """Draw and run a case, or return `None` for one that is not wanted.

        Raises `Rejected` if the choices do not fit, and `Skip` if the predicate declines them.
        """
        drawn = self.draw(plan, fill)
        draws_first = not self.runner.subject.draws_while_running
        if draws_first and not wanted(drawn.recording):
            return None
        if drawn.args is None:
            return drawn
        failure = await self.runner.run(drawn.args)
        ran = drawn._replace(
            failure=failure, recording=drawn.recording if draws_first else self.source.recording()
        )
        return ran if draws_first or wanted(ran.recording) else None

    async def replay(self, token: Token) -> Run | None:
        """Run a token's case, or return `None` if its generators have changed."""
        if not self.runner.subject.draws_while_running:
            return await self.run(token.choices, None, token.describes)

        # Once its bug is fixed, such a case goes on past the step where its choices end.
        def is_prefix(recording: Recording) -> bool:
            count = len(token.choices)
            return token.describes(
                Recording(recording.choices[:count], recording.domains[:count], [])
            )

        try:
            return await self.run(token.choices, None, is_prefix)
        except Rejected:
            return (
                Run(self.source.recording(), None, None, [])
                if is_prefix(self.source.recording())
                else None
            )

    async def example(self, number: int) -> Failure | None:
        """Run one of the subject's given examples. Raises `Skip` if the predicate declines it."""
        self.runner.remarks.clear()
        return await self.runner.run(spare(self.runner.subject.examples[number]))

    def sample(self, choices: list[Choice], run: Run) -> Args | None:
        """The inputs as they were before `run` could change them."""
        args = run.args
        if args is not None and not self.runner.subject.draws_while_running:
            # If the generator is not a function of its choices, these are all there is.
            with suppress(Rejected):
                args = self.draw(choices, earlier=run).args or args
        return None if args is None else self.runner.subject.sample(args)
