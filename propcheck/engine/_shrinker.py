"""Holds the smallest failing case so far, and judges candidates for the passes."""

from __future__ import annotations

import marshal
from collections.abc import Awaitable, Callable, Iterator, Sequence
from hashlib import blake2b
from typing import TypeAlias, TypeVar

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected
from propcheck.engine._trace import Edits, Plan, Trace, edited

T = TypeVar("T")

# Replays a nested plan. If the third argument wants the trace, runs the predicate, and returns the
# trace where that fails in the same way. Raises `Rejected` for a plan that makes no valid input.
Trial: TypeAlias = Callable[[Plan, Fill, Callable[[Trace], bool]], Awaitable[Trace | None]]
# True: it is the new best. False: it is no smaller, or does not fail. None: it says nothing.
Verdict: TypeAlias = bool | None


def _fingerprint(plan: Plan) -> bytes:
    # Unlike `==`, marshalling tells 0.0 from -0.0. Version 2 does not depend on object identity.
    return blake2b(marshal.dumps(plan, 2), digest_size=12).digest()


class Shrinker:
    def __init__(self, trace: Trace, trial: Trial) -> None:
        self.best = trace
        self.patience = 0  # from the last rejection
        self.thresholds: set[Choice] = set()  # values that ended a run of failing neighbours
        self.scans_left = 400  # predicate calls for long shots
        self._trial = trial
        self._plans: dict[bytes, int | None] = {}  # those tried, with the patience if rejected
        self._cases: set[bytes] = set()

    @property
    def is_small(self) -> bool:
        """Whether there are few enough choices for passes whose cost grows faster than they do."""
        return len(self.best.choices) <= 200

    def each(self, select: Callable[[Trace], Sequence[T]]) -> Iterator[T]:
        """Go through `select(best)` by position, following `best` as it changes."""
        position, trace, found = 0, self.best, select(self.best)
        while True:
            if trace is not self.best:
                trace, found = self.best, select(self.best)
            if position >= len(found):
                return
            yield found[position]
            position += 1

    async def attempt(self, edits: Edits, invent: Fill | None = None) -> Verdict:
        """Try the edits. Choices that they leave open are the simplest, or come from `invent`."""
        if not edits:
            return False
        plan = edited(edits)
        key = _fingerprint(plan)
        if invent or key not in self._plans:
            try:
                trace = await self._trial(plan, self._limited(invent), self._wants)
            except Rejected as rejection:
                self._plans[key] = rejection.patience
            else:
                self._plans[key] = None
                if trace:
                    self.best = trace
                    return True
        if (patience := self._plans[key]) is None:
            return False
        self.patience = patience
        return None

    async def first(self, candidates: Iterator[Edits] | Sequence[Edits]) -> bool:
        for edits in candidates:
            if await self.attempt(edits):
                return True
        return False

    def _limited(self, invent: Fill | None) -> Fill:
        # Simplest choices can recurse or loop for ever, and a longer case is of no use anyway.
        left = len(self.best.choices) + (1000 if self.best.complexity[0] else 8)

        def fill(domain: Domain) -> Choice:
            nonlocal left
            left -= 1
            if left < 0:
                raise Rejected
            return invent(domain) if invent else domain.simplest

        return fill

    def _wants(self, trace: Trace) -> bool:
        if trace.complexity >= self.best.complexity:
            return False
        kept = iter(self.best.frozen)
        if not all(span in kept for span in trace.frozen):
            return False
        key = _fingerprint(trace.choices)
        if key in self._cases:
            return False
        self._cases.add(key)
        return True
