"""From a first failure to the smallest one: what matters in it, and whether it fails every time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from time import monotonic

from propcheck.checking._case import MOST_DRAWS
from propcheck.checking._outcome import Failure, Findings, Outcome, Stop
from propcheck.checking._runner import AFTER_A_SKIP, Runner, Wanted
from propcheck.engine._domains import Choice, Domain
from propcheck.engine._random import RandomSource
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill, ReplaySource, refuse
from propcheck.engine._source import GenerationError, Rejected, Skip
from propcheck.engine._token import Token
from propcheck.generators._base import Bind
from propcheck.generators._sample import values
from propcheck.reporting._comparison import Watch
from propcheck.reporting._document import Phrase
from propcheck.reporting._progress import Progress
from propcheck.shrinking._passes import shrink
from propcheck.shrinking._shrinker import Shrinker

_REPLAYS = 3  # to notice that a failure is flaky
_FLAKY_REPLAYS = 20  # to say how flaky
_VARIATIONS = 48  # the calls that all the inputs of a case share, to see which of them matter
_FEWEST_VARIATIONS = 10  # for each input
_MOST_EXPLAINED = 12  # inputs, so that a body with hundreds of draws costs no more


class _OutOfTime(Stop):
    """The time for shrinking is up."""


class Minimiser:
    """Holds the smallest case so far that fails for one reason. Others go to `findings`."""

    def __init__(self, runner: Runner, found: Outcome, findings: Findings, deadline: float) -> None:
        assert found.failure
        self._runner, self._findings, self._deadline = runner, findings, deadline
        self.best, self.failure = found, found.failure
        self.is_replayable = False
        self.original = found.args
        self.shrinks = self.replays = self.failed_replays = 0
        self.is_unfinished = False
        self.compared: list[Phrase] = []
        self.irrelevant: list[int] = []  # positions among the arguments, and then the draws

    def sample(self) -> tuple[object, ...] | None:
        return self._runner.sample(self.best)

    def token(self, part: int) -> str | None:
        if not self.is_replayable:
            return None
        best = self.best.recording
        return Token(self.best.size, part, self.best.example, best.digest, best.choices).encode()

    def _keep(self, outcome: Outcome, failure: Failure) -> None:
        self.best = outcome._replace(failure=failure, origin=self.best.origin)
        self.failure = failure

    @property
    def _is_lost(self) -> bool:
        """Whether a generator took its process down, and the choices with it."""
        return self.failure.is_fatal and self.failure.in_generator

    async def retrace(self) -> None:
        """Learn the structure of the first failure, and its exception if a worker found it."""
        if self._is_lost or len(self.failure.draws) >= MOST_DRAWS:
            return  # the second would have a token of many pages, and could never shrink
        found, choices = self.best, self.best.recording.choices
        again, failure = found if len(found.recording.domains) == len(choices) > 0 else None, None
        with suppress(Rejected, Skip):
            if not again and not found.is_late and not self.failure.in_generator:
                with suppress(Exception):
                    again = self._runner.redraw(choices)
            if self.failure.reported or not again:
                ran = await self._runner.run(choices)
                again, failure = again or ran, ran and ran.failure
        if again and len(again.recording.choices) >= len(choices):
            is_better = failure and (self.failure.reported or failure.reason == self.failure.reason)
            # A generated function in the first run's arguments knows the calls that it answered.
            args = again.args if found.args is None else found.args
            self._keep(
                again._replace(args=args), failure if failure and is_better else self.failure
            )
            self.is_replayable = True
        self.original = self.best.args if again and again.memories else self.sample()

    async def shrink(self, progress: Progress) -> None:
        # A generator that cannot make any value says the same however it is asked.
        is_futile = isinstance(self.failure.error, GenerationError | RecursionError)
        if not self.is_replayable or (is_futile and self.failure.in_generator):
            return
        calls, here = 0, self._runner.like(self._runner.size, self._runner.example)

        def heed_clock() -> None:
            if monotonic() >= self._deadline:
                raise _OutOfTime

        async def trial(plan: Plan, fill: Fill, wanted: Wanted) -> Recording | None:
            nonlocal calls
            heed_clock()
            try:
                outcome = await self._runner.run(plan, fill, wanted, nested=True)
            except Skip:
                raise Rejected(AFTER_A_SKIP) from None
            if outcome is None:
                return None
            calls += 1
            progress.update(calls, f"{len(self.best.recording.choices):,} choices left")
            return self._consider(outcome)

        async def run_here(plan: Plan) -> Outcome | None:
            heed_clock()
            return await here.run(plan, lambda domain: domain.simplest, nested=True)

        try:
            await self._runner.subject.shrink(
                self.best.recording,
                trial,
                lambda best, judge: shrink(Shrinker(best, judge, heed_clock)),
                run_here,
            )
        except _OutOfTime:
            self.is_unfinished = True

    def _consider(self, outcome: Outcome) -> Recording | None:
        """The recording, if the case fails for this one's reason."""
        if outcome.failure is None:
            return None
        if (reason := outcome.failure.reason) == self.failure.reason:
            if outcome.recording.is_simpler_than(self.best.recording):
                self._keep(outcome, outcome.failure)
                self.shrinks += 1
            return outcome.recording
        known = self._findings.get(reason)
        if known is None or (
            known.origin == "while shrinking" and outcome.recording.is_simpler_than(known.recording)
        ):
            self._findings[reason] = outcome._replace(origin="while shrinking")
        if outcome.failure.in_generator:
            raise Rejected
        return None

    async def confirm(self) -> None:
        """Replay the best case, and watch one replay for what it compared."""
        if self._is_lost:
            return
        with Watch(self._runner.subject.options.watched, self.failure.error) as watch:
            if await self._fails_again(keep=False):
                self.compared = watch.lines
        if self._runner.subject.options.minds_probes:
            self.replays = self.failed_replays = 0
        if self.best.example:
            return  # it is in the user's hands already, to run as often as they like
        # Slow predicates get their replays too, unless the time is already up.
        while self.replays < (_FLAKY_REPLAYS if self.is_flaky else _REPLAYS):
            if self.replays > 1 and monotonic() >= self._deadline:
                break
            await self._fails_again(keep=True)

    @property
    def is_flaky(self) -> bool:
        return self.failed_replays < self.replays

    async def _fails_again(self, *, keep: bool) -> bool:
        self.replays += 1
        outcome = None
        with suppress(Rejected, Skip):
            outcome = await self._runner.run(self.best.recording.choices)
        if outcome is None or outcome.failure is None or outcome.failure.reported:
            return False
        self.failed_replays += 1
        is_same = outcome.failure.reason == self.failure.reason
        if is_same and keep:
            self._keep(outcome, outcome.failure)
        return is_same

    async def explain(self) -> None:
        """Find the inputs whose other values all fail too, with the rest left as they are."""
        failure = self.failure
        is_plain = failure.sample is None and not failure.in_generator and not self.best.example
        if not is_plain or self.is_flaky or failure.is_fatal or not self.is_replayable:
            return
        if len(self._runner.subject.binds) + len(failure.draws) < 2:
            return
        with suppress(Exception, Rejected, Skip):  # a generator that is itself flaky
            inputs = [*self._arguments(), *((it.bind, it.choices) for it in failure.draws)]
            most = max(_FEWEST_VARIATIONS, _VARIATIONS // len(inputs))
            for position, (bind, own) in enumerate(inputs[:_MOST_EXPLAINED]):
                plans = self._variations(bind, own, [span for _, span in inputs], most)
                if await self._always_fails(islice(plans, most)):
                    self.irrelevant.append(position)

    def _arguments(self) -> Iterator[tuple[Bind[object], range]]:
        source = ReplaySource(self.best.size)
        source.load(self.best.recording.choices, nested=False)
        for bind in self._runner.subject.binds:
            start = len(source.choices)
            bind(source)()
            yield bind, range(start, len(source.choices))

    def _variations(
        self, bind: Bind[object], own: range, every: list[range], most: int
    ) -> Iterator[list[Choice]]:
        """The best case's choices, with those in `own` drawn anew.

        Values that chance seldom draws come first: the simplest, since shrinking stops just above
        it, and those of the other inputs, since a failure often needs two of them to differ.
        """
        choices, source = self.best.recording.choices, RandomSource(self.best.size)
        likely = _completed(
            bind, self.best.size, [[], *(choices[it.start : it.stop] for it in every)]
        )
        seen = {repr(choices[own.start : own.stop])}
        drawn = (source.choices[:] for _ in islice(values(bind, source, own.start), 4 * most))
        for new in chain(likely, drawn):
            if (text := repr(new)) not in seen:
                seen.add(text)
                yield [*choices[: own.start], *new, *choices[own.stop :]]

    async def _always_fails(self, plans: Iterator[list[Choice]]) -> bool:
        has_failed = False
        for plan in plans:
            if monotonic() >= self._deadline:
                return False
            try:
                outcome = await self._runner.run(plan)
            except (Rejected, Skip):
                return False  # its value decides whether the rest is a case at all
            if not outcome or not outcome.failure or outcome.failure.reason != self.failure.reason:
                return False
            has_failed = True
        return has_failed


def _completed(bind: Bind[object], size: int, plans: list[list[Choice]]) -> Iterator[list[Choice]]:
    """Those of the plans that fit a generator, with the simplest choices for any that they lack."""
    source, most = ReplaySource(size), sum(map(len, plans))

    def fill(domain: Domain) -> Choice:
        return domain.simplest if len(source.choices) <= most else refuse(domain)

    for plan in plans:
        source.load(plan, nested=False, fill=fill)
        with suppress(Rejected, Skip):
            bind(source)()
            yield source.choices[:]
