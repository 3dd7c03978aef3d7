"""The search behind `prove`, which tries every input."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from propcheck._validate import need_count
from propcheck.checking._case import Args
from propcheck.checking._check import Check
from propcheck.checking._outcome import Outcome, Reason
from propcheck.checking._result import CheckResult
from propcheck.checking._runner import run_now
from propcheck.checking._search import Budget, Cases, Search, run_cases
from propcheck.checking._settings import resolve
from propcheck.checking._subject import Subject
from propcheck.checking._tally import Tally
from propcheck.engine._enumeration import EnumeratingSource
from propcheck.engine._source import Draw, GenerationError, Rejected, Skip
from propcheck.generators._sample import impossible

# Where no proof is possible, this many inputs are still searched for a counterexample.
_ENDLESS_LIMIT = 10_000
_ENDLESS = (
    "It cannot be proved, because it draws floats, numbers without end, or a type of which only "
    "some values are generated, such as a URL or a path.\n"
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


def prove(
    subject: Subject,
    size: int | None,
    limit: int,
    search: Callable[..., Search] | None = None,
    **settings: Any,
) -> CheckResult:
    """`search` takes what `ExhaustiveSearch` takes, and `settings` overrule the suite's."""
    size = None if size is None else need_count("prove", "size", size)
    config = resolve(subject.name, {"size": size or 0, "store": False})
    config = config._replace(workers=1, executor=None, tries=None, time=None, **settings)
    every = partial(
        search or ExhaustiveSearch, size=size, limit=need_count("prove", "limit", limit)
    )
    return run_now(Check(subject, config, can_await=False, search=every).run())._published()


class ExhaustiveSearch:
    """Inputs come from one queue, so there is nothing to share out among workers."""

    def __init__(self, check: Check, *, size: int | None, limit: int) -> None:
        self._runner, self._size, self._limit = check.local, size, limit
        self._guard = check.runner(check.config.size) if check.config.timeout else None
        self._source = source = EnumeratingSource(size)
        self._every = enumerate(source.every(self._runner.arguments(source)))
        self._lacks_functions = self._has_run = False

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        source, tally = self._source, Tally()
        with self._runner.running:
            for visited, draw in self._every:
                if visited >= self._limit or (source.endless and visited >= _ENDLESS_LIMIT):
                    tally.problem = _TOO_MANY.format(limit=self._limit)
                    break
                budget.update(budget.start + tally.count, "")
                if draw is not None:
                    await self._run_one(draw, tally, findings)
                if tally.found:
                    return self._with_failure(tally, tally.found)
                self._lacks_functions |= any(calls.are_too_many for calls in source.memories)
        if source.endless:
            tally.problem = _ENDLESS
        elif self._lacks_functions:
            tally.problem = tally.problem or _TOO_FEW_ANSWERS
        elif not self._has_run and source.culprit:
            tally.problem = tally.problem or impossible(source.culprit)
        tally.proof = f"up to size {self._size}" if source.size_was_used else ""
        return tally

    async def _run_one(self, draw: Draw[Args], tally: Tally, findings: Collection[Reason]) -> None:
        source = self._source
        self._has_run = True
        if self._guard:  # a case that would crash or hang must not run here
            with suppress(Rejected, Skip):
                outcome = await self._guard.run(source.plan, lambda domain: domain.simplest)
                if outcome and outcome.failure and outcome.failure.is_fatal:
                    tally.extend(Tally(1, outcome))
                    return
        cases = Cases(int, draw, lambda: source.choices[:], lambda number: source, is_shared=True)
        await run_cases(self._runner, cases, range(1), tally, findings)

    def _with_failure(self, tally: Tally, found: Outcome) -> Tally:
        error = found.failure and found.failure.error
        is_drawing = found.is_late or (found.failure and found.failure.in_generator)
        if isinstance(error, RecursionError) and not found.is_late and is_drawing:
            tally.found, tally.problem = None, _BOTTOMLESS
        elif isinstance(error, GenerationError) and is_drawing:
            tally.found, tally.problem = None, error  # a replay would have a size, and hide why
        return tally
