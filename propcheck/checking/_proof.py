"""`prove`: a check whose search tries every input."""

from __future__ import annotations

from dataclasses import replace

from propcheck.checking._check import Check
from propcheck.checking._configuration import Config
from propcheck.checking._result import CheckResult, Erroneous, Story
from propcheck.checking._search import Search, bound
from propcheck.checking._subject import Subject
from propcheck.engine._enumeration import EnumeratingSource
from propcheck.reporting._progress import Progress

# Where no proof is possible, this many inputs are still searched for a counterexample.
_ENDLESS_LIMIT = 10_000


class Proof(Check):
    def __init__(self, subject: Subject, config: Config, size: int | None, limit: int) -> None:
        super().__init__(subject, config, 0, can_await=False)
        self._size, self._limit = size, limit

    async def explore(self) -> CheckResult:
        source = EnumeratingSource(self._size)
        search = Search(self.runner, source)
        tally = search.tally
        with Progress(self.subject.name, enabled=self.config.progress) as progress:
            for visited, case in enumerate(source.every(bound(self.runner, source))):
                if visited >= self._limit or (source.endless and visited >= _ENDLESS_LIMIT):
                    return self._unfinished(search, source.endless)
                if case is not None:
                    await search.run(range(1), lambda _: None, case)
                    if tally.found:
                        break
                    progress.update(tally.count)
        if source.endless and not tally.found:
            return self._unfinished(search, True)
        result = await self.verdict(tally, is_exact=True)
        if not result:
            return result
        story = result._story._replace(proved_size=self._size if source.size_was_used else None)
        return replace(result, is_proved=True, _story=story)

    def _unfinished(self, search: Search, is_endless: bool) -> CheckResult:
        problem = (
            "It cannot be proved, because it draws floats or other numbers without end.\n"
            "Hint: draw from a bounded range of integers or a list of values, or use check()."
            if is_endless
            else f"It has more inputs than limit={self._limit:,} allows, counting those that filters rejected.\n"
            "Hint: narrow the generators, lower the size or raise the limit."
        )
        return self.result(Erroneous, search.tally, Story(problem=problem))
