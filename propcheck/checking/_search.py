"""The search for a failure: draw a case, run it, and count it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from math import inf
from time import monotonic
from typing import NamedTuple, Protocol

from propcheck.checking._case import Args, too_early
from propcheck.checking._outcome import (
    Outcome,
    Reason,
    is_interruption,
)
from propcheck.checking._runner import Runner
from propcheck.checking._tally import Inputs, Tally, count_skip, count_use
from propcheck.engine._bias import GROUP
from propcheck.engine._domains import Choice
from propcheck.engine._enumeration import SweepingSource, count_inputs
from propcheck.engine._overrides import Constants
from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._recording import Recording
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import Draw, GaveUp, Rejected, Skip, Source
from propcheck.probes._constants import constants_of

_LONGEST_STRIDE = 128  # cases between looks at the clock
_QUICK_STRIDE = 0.001  # seconds, within which the next is made longer
_BEFORE_SWEEP = 128  # random cases that come first, because their bias finds most bugs sooner
_ENDLESS_SWEEP = 1000  # the most inputs that are tried whole, where only `time` limits a check


class Budget(NamedTuple):
    """The cases that a search may run, by number."""

    start: int
    stop: int | None
    deadline: float = inf  # by `monotonic`
    update: Callable[[int, str], None] = lambda count, detail: None  # for the progress bar


class Search(Protocol):
    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        """Run cases until one fails for a reason that is not in `findings`, or the budget ends.

        The tally covers this call alone. A check may call again, with the cases that come next.
        """


class Cases(NamedTuple):
    """Where a loop's cases come from."""

    begin: Callable[[int], object]  # called with the number of each
    draw: Draw[Args]
    choices: Callable[[], list[Choice]]  # those of the current arguments
    late: Callable[[int], Source]  # for what the case of this number draws after them
    is_shared: bool = False  # whether that is the arguments' source, whose choices then hold both


async def run_cases(
    runner: Runner, cases: Cases, numbers: range, tally: Tally, findings: Collection[Reason]
) -> None:
    """The run loop of every search. It adds to `tally`, and stops at a new kind of failure."""
    case, call, passes, begin, draw = runner.case, runner.call, runner.passes, *cases[:2]
    args: Args | None

    def choices() -> list[Choice]:
        return cases.choices() + (case.late.choices if case.late and not cases.is_shared else [])

    def late_source() -> Source:
        return too_early() if args is None else cases.late(number)

    case.clear()
    case.late_source = late_source
    case.is_replay = False
    with runner.running:
        for number in numbers:
            args = error = None
            try:
                begin(number)
                args = draw()
                if (returned := call(*args)) is passes and not case.is_used:
                    continue
                is_true = await runner.judge(returned)
            except BaseException as raised:
                error, is_true = raised, False
            try:
                failure = None if is_true else runner.failure(error, args)
            except (Skip, GaveUp, Rejected) as skip:
                tally.is_late |= case.late is not None
                count_skip(tally, skip, number)
            else:
                if case.is_used:
                    count_use(tally, runner, choices)
                if failure and failure.reason not in findings:
                    recording, is_late = Recording(choices(), [], []), case.late is not None
                    tally.found = Outcome(recording, failure, args, is_late, size=runner.size)
                    tally.count += number - numbers.start + 1
                    return
            if case.is_used:
                case.clear()
    tally.count += len(numbers)


class RandomSearch:
    """Random cases, among which every input is tried once if there are few enough."""

    def __init__(
        self,
        runner: Runner,
        seed: int,
        tries: int | None,
        time: float | None,
        inputs: Inputs | None = None,
    ) -> None:
        self.runner, self._seed, self._tries, self._time = runner, seed, tries, time
        self._stride = 1
        self._source = source = RandomSource(runner.size, GROUP)
        self._late: RandomSource | None = None
        self.is_planned = inputs is not None
        self._use(inputs or Inputs())
        self._random = Cases(
            source.begin,
            runner.arguments(source),
            lambda: source.choices[:],
            partial(self._late_source, source),
        )
        self._next = -1  # the random case that the source is ready for
        self._sweep: tuple[int, Cases] | None = None  # likewise, with the cases of the sweep
        # A worker says what it is doing, in case it never returns.
        self.watch: Callable[[Cases, int], Cases] = lambda cases, offset: cases

    def _use(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._source.constants = Constants(inputs.constants) if inputs.constants else None

    def _late_source(self, arguments: Source, number: int) -> Source:
        if (late := self._late) is None:
            late = self._late = RandomSource(self.runner.size)
            late.accepted, late.constants = self._source.accepted, self._source.constants
        late.follow(arguments, self._seed, number)
        return late

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        """Run cases in strides of about a millisecond, so that the clock costs next to nothing."""
        tally = Tally()
        tally.accepted = self._source.accepted
        start, stop, deadline, update = budget
        self.plan()
        stride, now, tally.inputs = self._stride, monotonic(), self.inputs
        with self.runner.running:
            while start != stop and now < deadline and not tally.is_decided:
                cases, offset, most = self.seek(start)
                count = min(stride, most, stride if stop is None else stop - start)
                numbers, before = range(start - offset, start - offset + count), tally.count
                had_skip = tally.test_skip
                await run_cases(self.runner, self.watch(cases, offset), numbers, tally, findings)
                tally.test_skip_case += offset if tally.test_skip and not had_skip else 0
                self._advance(start, done := tally.count - before)
                start, then, now = start + done, now, monotonic()
                is_quick = now - then < _QUICK_STRIDE
                stride = min(4 * stride, _LONGEST_STRIDE) if is_quick else max(1, stride // 2)
                update(start, "")
        self._stride = stride
        return tally

    def plan(self, before_each_draw: Callable[[], object] = tuple) -> None:
        """Read the code's constants and count the inputs, unless that has been done."""
        if self.is_planned:
            return
        self.is_planned, runner = True, self.runner
        most = _ENDLESS_SWEEP if self._tries is None else self._tries
        # Counting is to leave most of a limited time for the cases.
        deadline = inf if self._time is None else monotonic() + self._time / 4

        def bind(source: Source) -> Draw[object]:
            draw = runner.arguments(source)
            return lambda: (before_each_draw(), draw())

        count, is_sized = count_inputs(bind, runner.size, most, deadline)
        ends_early = runner.subject.options.counts_valid_cases
        inputs = Inputs(constants=constants_of(runner.subject.options.code))
        if count and (runner.subject.binds or ends_early):
            start = 0 if ends_early else min(_BEFORE_SWEEP, most - count)
            inputs = inputs._replace(sweep=range(start, start + count), is_sized=is_sized)
        self._use(inputs)

    def seek(self, number: int) -> tuple[Cases, int, int]:
        """Get ready for a case. Gives its source, the offset of its number, and how many follow."""
        sweep = self.inputs.sweep
        if number in sweep:
            if not self._sweep or self._sweep[0] > number:
                self._sweep = sweep.start, self._sweep_cases()
            ready, cases = self._sweep
            for earlier in range(ready, number):
                cases.begin(earlier)
            self._sweep = number, cases
            return cases, 0, sweep.stop - number
        offset = len(sweep) if number >= sweep.stop else 0
        first = (own := number - offset) - own % BLOCK
        if not first < self._next <= own:
            self._source.reseed(self._seed, first // BLOCK)
            self._next = first
        _skip_over(self._random, range(self._next, own))
        self._next = own
        most = first + BLOCK - own
        return self._random, offset, most if number >= sweep.stop else min(most, sweep.start - own)

    def _advance(self, start: int, count: int) -> None:
        if self._sweep and start in self.inputs.sweep:
            self._sweep = start + count, self._sweep[1]
        else:
            self._next += count

    def _sweep_cases(self) -> Cases:
        sweeper, source = SweepingSource(self.runner.size), ReplaySource(self.runner.size)
        plans = sweeper.shuffled(self.runner.arguments(sweeper), self._seed)

        def begin(number: int) -> None:
            # A generator that is not a function of its choices may have fewer this time.
            source.load(next(plans, []), nested=False)

        late = partial(self._late_source, source)
        return Cases(begin, self.runner.arguments(source), lambda: source.choices[:], late)

    def arguments(self, number: int) -> Args:
        """Draw a case without running it."""
        self.plan()
        cases, offset, _ = self.seek(number)
        self._advance(number, 1)
        cases.begin(number - offset)
        return cases.draw()


def _skip_over(cases: Cases, numbers: range) -> None:
    for number in numbers:
        cases.begin(number)
        try:
            cases.draw()
        except BaseException as error:
            if is_interruption(error):  # anything else is for whoever runs that case to report
                raise
