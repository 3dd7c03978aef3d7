"""The run loop: draw a case, run it, and count it."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import monotonic

from propcheck.checking._outcome import is_interruption, skip_in, skips_the_test
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Args
from propcheck.checking._tally import Found, Tally
from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._source import Draw, GaveUp, Skip, Source
from propcheck.generators._sample import bound

_LONGEST_STRIDE = 128  # cases between looks at the clock


class Search:
    """Runs numbered cases, wherever they come from."""

    def __init__(self, runner: Runner, source: Source) -> None:
        self.runner, self.source = runner, source
        self.tally = Tally()

    async def run(self, numbers: range, begin: Callable[[int], object], draw: Draw[Args]) -> None:
        runner, tally, remarks = self.runner, self.tally, self.runner.remarks
        test, passes, is_plain = runner.subject.test, runner.subject.passes, runner.around is None
        remarks.clear()
        for number in numbers:
            args = None
            try:
                begin(number)
                args = draw()
                if not is_plain:
                    holds = await runner.passes(args)
                else:
                    holds = (returned := test(*args)) is passes or await runner.judge(returned)
                if holds and not remarks:
                    continue
                tally.labels.update(remarks.labels())
                error = None
            except BaseException as raised:
                error, holds = raised, self._is_skip(raised, number)
            if not holds:
                tally.count += number - numbers.start + 1
                tally.found = Found(self.source.choices[:], runner.failure(error, args), args)
                return
            remarks.clear()
        tally.count += len(numbers)

    def _is_skip(self, error: BaseException, number: int) -> bool:
        tally = self.tally
        if type(error) is not Skip:
            if (skip := skip_in(error)) is None:
                tally.labels.update(self.runner.remarks.labels())
                return False
            if isinstance(skip, GaveUp):
                tally.gave_up[skip.location] += 1
                tally.wasted += skip.seconds
            elif skips_the_test(skip) and not tally.test_skip:
                tally.test_skip, tally.test_skip_case = skip, number
        tally.skipped += 1
        return True


class RandomSearch(Search):
    """A case depends only on the seed and its number, so any process can run any range of them."""

    source: RandomSource

    def __init__(self, runner: Runner, size: int, seed: int) -> None:
        super().__init__(runner, RandomSource(size))
        self.tally.accepted = self.source.accepted
        self._seed = seed
        # Such a subject cannot be drawn without being run, so its cases cannot be skipped over.
        self._block = 1 if runner.subject.draws_while_running else BLOCK
        self._next = -1  # the case that the source is ready for
        self._begin: Callable[[int], None] = self.source.begin
        self._draw = bound(runner.subject.bind, self.source)

    def before_each_case(self, action: Callable[[int], object]) -> None:
        begin = self._begin

        def announced(case: int) -> None:
            action(case)
            begin(case)

        self._begin = announced

    def after_each_draw(self, action: Callable[[], object]) -> None:
        draw = self._draw

        def reported() -> Args:
            args = draw()
            action()
            return args

        self._draw = reported

    def arguments(self, case: int) -> Args:
        """Draw a case without running it."""
        self.seek(case)
        self._next += 1
        self._begin(case)
        return self._draw()

    async def pace(
        self,
        start: int,
        stop: int | None,
        seconds: float | None,
        update: Callable[[int], None] = lambda count: None,
    ) -> None:
        """Run cases in strides of about a millisecond, so that the clock costs next to nothing."""
        stride, now = 1, monotonic()
        deadline = inf if seconds is None else now + seconds
        while start != stop and now < deadline and not self.tally.is_decided:
            end = start + stride if stop is None else min(start + stride, stop)
            await self.advance(start, end)
            start, before, now = end, now, monotonic()
            is_quick = now - before < 0.001
            stride = min(2 * stride, _LONGEST_STRIDE) if is_quick else max(1, stride // 4)
            update(self.tally.count)

    async def advance(self, start: int, stop: int) -> None:
        """Add the cases from `start` up to `stop` to the tally, until one fails."""
        while start < stop and not self.tally.found:
            self.seek(start)
            self._next = min(stop, start - start % self._block + self._block)
            await self.run(range(start, self._next), self._begin, self._draw)
            start = self._next

    def seek(self, number: int) -> None:
        first = number - number % self._block
        if not first < self._next <= number:
            self.source.reseed(self._seed, first // self._block)
            self._next = first
        for earlier in range(self._next, number):
            self._begin(earlier)
            try:
                self._draw()
            except BaseException as error:
                if is_interruption(error):  # anything else is for whoever runs that case to report
                    raise
        self._next = number
