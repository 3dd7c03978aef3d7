"""Checking a spec by random walks, and making a report of what the run loop found."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from propcheck.checking._checkable import check_subject
from propcheck.checking._result import CheckResult
from propcheck.checking._runner import run_now
from propcheck.spec._conform import Implementation
from propcheck.spec._declarations import DEADLOCK, Definition, Fault, Goal
from propcheck.spec._semantics import Semantics
from propcheck.spec._spec_report import SpecReport
from propcheck.spec._trace import CONFORM, Trace, Violation
from propcheck.spec._walk import confirm, retrace
from propcheck.spec._walker import MOST_STATES, Counts, Walker


def _walk(walker: Walker, settings: dict[str, Any]) -> CheckResult:
    return run_now(check_subject(walker, settings | {"max_failures": 1}, can_await=False))


@dataclass(frozen=True)
class Walks:
    """A deadlock ends a walk, and is only counted unless the walks `seek_deadlock`."""

    definition: Definition
    fault: Fault | None = None
    implementation: Implementation | None = None
    seek_deadlock: bool = False

    def _walker(self) -> Walker:
        return Walker(self.definition, self.fault, self.implementation, self.seek_deadlock)

    def report(self, settings: dict[str, Any]) -> SpecReport[Any]:
        walker = self._walker()
        result = _walk(walker, settings)
        if result.is_erroneous and result._details.problem:
            raise ValueError(result._details.problem)
        counts = Counts(result._details.counts)
        semantics = self._with_counts(counts)
        deadlocks, states = counts.distinct("deadlock"), counts.distinct("state")
        notes = list(result._details.remarks)
        if states == MOST_STATES:
            notes.append(f"Distinct states are counted only up to {MOST_STATES:,}.")
        if result.is_flaky:
            notes.append("Flaky: this walk did not fail on every replay.")
        if result._details.is_unfinished:
            notes.append("The walk is not fully shrunk: the time for that ran out.")
        return SpecReport(
            is_closed=False,
            states=states,
            depth=max(counts.by_number("depth"), default=0),
            pruned=counts.distinct("pruned"),
            violation=None if result.is_satisfied else self._violation(result),
            deadlocks=deadlocks,
            deadlock_trace=self._deadlock_trace(result, settings) if deadlocks else None,
            triggered=semantics.triggered(states),
            unresolved=semantics.unresolved(counts.by_number("owed")),
            fired=semantics.fired(),
            elapsed=result.elapsed,
            count=result.count,
            seed=result.seed,
            replay=result.replay,
            _definition=self.definition,
            _has_fault=bool(counts.distinct("fault")),
            _has_implementation=self.implementation is not None,
            _limit="0 walks" if result.is_exhausted else "",
            _notes=notes,
        )

    def _with_counts(self, counts: Counts) -> Semantics:
        """The spec as if it had taken every walk itself."""
        semantics = Semantics(self.definition)
        for move in semantics.moves:
            move.fired = counts.by_number("move")[move.index]
        for index, monitor in enumerate(semantics.monitors):
            if isinstance(monitor.requirement, Goal):
                monitor.triggered = counts.distinct(f"met{index}")
            else:
                monitor.triggered = counts.total(f"triggered{index}")
        return semantics

    def _violation(self, result: CheckResult) -> Violation[Any]:
        route, broken = result.sample or ([0], None)
        if broken and broken.culprit != CONFORM:
            return confirm(self.definition, self.fault, route, broken)
        walk, _ = retrace(self.definition, self.fault, route)
        culprit = CONFORM if self.implementation else "sample"
        return Violation(culprit, walk.trace(), result.error, result._details.compared)

    def _deadlock_trace(self, first: CheckResult, settings: dict[str, Any]) -> Trace[Any] | None:
        """Take the same walks again with a deadlock as the failure, to have it shrunk."""
        seeker = replace(self, implementation=None, seek_deadlock=True)
        settings = settings | {"seed": first.seed, "tries": first.count, "store": False}
        settings.pop("replay", None)
        route, broken = _walk(seeker._walker(), settings).sample or ((), None)
        if not broken or broken.culprit != DEADLOCK:
            return None
        return retrace(self.definition, self.fault, route)[0].trace()
