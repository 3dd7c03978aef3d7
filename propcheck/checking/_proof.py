"""`prove`: a check whose search tries every input."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from propcheck.checking._check import Check
from propcheck.checking._replayer import Replayer
from propcheck.checking._result import CheckResult, Details, Erroneous
from propcheck.checking._search import Search
from propcheck.checking._settings import Config
from propcheck.checking._subject import Subject
from propcheck.checking._tally import Found, Tally
from propcheck.engine._domains import Choice
from propcheck.engine._enumeration import EnumeratingSource
from propcheck.engine._source import GenerationError, Rejected, Skip
from propcheck.generators._callables import is_overasked
from propcheck.generators._sample import bound, impossible
from propcheck.reporting._progress import Progress

# Where no proof is possible, this many inputs are still searched for a counterexample.
_ENDLESS_LIMIT = 10_000
_ENDLESS = (
    "It cannot be proved, because it draws floats or other numbers without end.\n"
    "Hint: draw from a bounded range of integers or a list of values, or use check()."
)
_BOTTOMLESS = (
    "It cannot be proved, because a generator recurses without end.\n"
    "Hint: use Arbitrary.recursive, whose values the size bounds, or use check()."
)
_TOO_FEW_ANSWERS = (
    "It cannot be proved, because a generated function got more distinct arguments than its size, "
    "and so had to repeat its answers.\nHint: raise the size."
)
_TOO_MANY = (
    "It has more inputs than limit={limit:,} allows, counting those that filters rejected.\n"
    "Hint: narrow the generators, lower the size or raise the limit."
)


class Proof(Check):
    def __init__(self, subject: Subject, config: Config, size: int | None, limit: int) -> None:
        # Inputs come from one queue, so there is nothing to share out among workers.
        super().__init__(subject, config._replace(workers=1), 0, can_await=False)
        self._size, self._limit = size, limit
        self._lacks_functions = False

    async def explore(self) -> CheckResult:
        source = EnumeratingSource(self._size)
        search = Search(self.runner, source)
        tally, is_whole = search.tally, await self._enumerate(search, source)
        if tally.found:
            failure = tally.found.failure
            if failure.in_generator and isinstance(failure.error, RecursionError):
                return self.result(Erroneous, tally, Details(problem=_BOTTOMLESS))
            if failure.in_generator and isinstance(failure.error, GenerationError):
                # A replay would have a size, and so not say what is missing.
                return self.result(
                    Erroneous, tally, Details(in_generator=True), error=failure.error
                )
        elif source.endless or not is_whole:
            problem = _ENDLESS if source.endless else _TOO_MANY.format(limit=self._limit)
            return self.result(Erroneous, tally, Details(problem=problem))
        elif self._lacks_functions:
            return self.result(Erroneous, tally, Details(problem=_TOO_FEW_ANSWERS))
        elif not tally.count and source.culprit:
            error = impossible(source.culprit)
            return self.result(Erroneous, tally, Details(in_generator=True), error=error)
        result = await self.verdict(tally, is_exact=True)
        if not result or tally.count == tally.skipped:
            return result
        details = result._details._replace(proved_size=self._size if source.size_was_used else None)
        return replace(result, is_proved=True, _details=details)

    async def _enumerate(self, search: Search, source: EnumeratingSource) -> bool:
        """Run inputs until one fails. True if there are none left."""
        tally, guard = search.tally, self.config.timeout and self.replayer(self.config.size)
        with Progress(self.subject.name, enabled=self.config.progress) as progress:
            for visited, case in enumerate(source.every(bound(self.runner.subject.bind, source))):
                if visited >= self._limit or (source.endless and visited >= _ENDLESS_LIMIT):
                    return False
                progress.update(tally.count)
                if case is None:
                    continue
                if guard and (found := await _fatal(guard, source.choices)):
                    tally.extend(found)
                else:
                    await search.run(range(1), lambda _: None, case)
                if tally.found:
                    return False
                self._lacks_functions |= any(map(is_overasked, source.memories))
        return True


async def _fatal(guard: Replayer, choices: list[Choice]) -> Tally | None:
    """The tally of a case that would crash or hang if it were run here."""
    with suppress(Rejected, Skip):
        run = await guard.run(choices)
        if run and run.failure and run.failure.is_fatal:
            return Tally(1, Found(choices, run.failure, run.args))
    return None
