"""The run loop: draw a case, run it, and count it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from propcheck.checking._outcome import Failure, skips_the_test
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Args
from propcheck.engine._domains import Choice
from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._source import Draw, GaveUp, Site, Skip, Source
from propcheck.generators._sampling import is_hopeless


class Found(NamedTuple):
    choices: list[Choice]
    failure: Failure
    args: Args | None  # as the predicate left them


class Tally:
    """What some cases came to. A search stops at its first failure."""

    def __init__(self) -> None:
        self.count = 0
        self.skipped = 0
        self.labels = Counter[str]()
        self.gave_up = Counter[Site]()  # the skips that were a filter's doing
        self.wasted = 0.0  # the seconds that those took
        self.accepted: set[Site] = set()
        self.test_skip: BaseException | None = None  # the first `pytest.skip` or the like
        self.found: Found | None = None

    def impossible_site(self, *, is_final: bool) -> Site | None:
        """A filter or unique collection that seems unable to give any value."""
        nothing_ran = self.gave_up.total() == self.count
        for site, failures in self.gave_up.most_common():
            if nothing_ran or site not in self.accepted:
                if is_hopeless(failures, self.wasted) or (
                    is_final and (nothing_ran or failures >= 10)
                ):
                    return site
        return None


class Search:
    """Runs numbered cases. Subclasses say where they come from."""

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
                error, holds = raised, self._is_skip(raised)
            if not holds:
                tally.count += number - numbers.start + 1
                tally.found = Found(self.source.choices[:], runner.failure(error, args), args)
                return
            remarks.clear()
        tally.count += len(numbers)

    def _is_skip(self, error: BaseException) -> bool:
        tally = self.tally
        if isinstance(error, GaveUp):
            tally.gave_up[error.site] += 1
            tally.wasted += error.seconds
        elif not isinstance(error, Skip):
            if not skips_the_test(error):
                tally.labels.update(self.runner.remarks.labels())
                return False
            tally.test_skip = tally.test_skip or error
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
        self.draw = bound(runner, self.source)

    async def advance(self, start: int, stop: int) -> None:
        """Add the cases from `start` up to `stop` to the tally, until one fails."""
        while start < stop and not self.tally.found:
            self.seek(start)
            self._next = min(stop, start - start % self._block + self._block)
            await self.run(range(start, self._next), self.source.begin, self.draw)
            start = self._next

    def seek(self, number: int) -> None:
        first = number - number % self._block
        if not first < self._next <= number:
            self.source.reseed(self._seed, first // self._block)
            self._next = first
        for earlier in range(self._next, number):
            self.source.begin(earlier)
            try:
                self.draw()
            except (Exception, GaveUp, Skip):
                continue  # whoever runs that case reports it
        self._next = number


def bound(runner: Runner, source: Source) -> Draw[Args]:
    """The subject's draw. An error in binding is raised by each draw, like any generator's."""
    try:
        return runner.subject.bind(source)
    except RecursionError:
        failure: Exception = RecursionError(
            "The generator is nested more deeply than Python's stack allows.\n"
            "Hint: replace a long chain of filter or flat_map calls by one call, or by compose."
        )
    except Exception as error:
        failure = error

    def fail() -> Args:
        raise failure

    return fail
