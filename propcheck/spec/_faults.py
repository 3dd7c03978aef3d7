"""Mutation testing of a spec: do its requirements notice each fault?"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from propcheck.checking._truth import SpecError
from propcheck.spec._declarations import DEADLOCK, Fault
from propcheck.spec._fault_report import FaultOutcome, FaultReport
from propcheck.spec._spec_report import SpecReport
from propcheck.spec._trace import Trace
from propcheck.spec._verdict import FINDINGS


def try_faults(
    baseline: SpecReport[Any], check: Callable[[Fault], SpecReport[Any]]
) -> FaultReport[Any]:
    """`check` must report only the deadlocks that `baseline` does not have."""
    faults = baseline._definition.faults
    if not baseline._passes(FINDINGS):
        return FaultReport({fault.name: FaultOutcome("inconclusive") for fault in faults}, baseline)
    return FaultReport({f.name: _outcome(f, check(f), baseline) for f in faults}, baseline)


def _outcome(fault: Fault, report: SpecReport[Any], baseline: SpecReport[Any]) -> FaultOutcome[Any]:
    if violation := report.violation:
        if isinstance(violation.error, SpecError) or not violation.trace._has_fault:
            return FaultOutcome("inconclusive", None, violation.trace, violation.error)
        return FaultOutcome("caught", violation.requirement, violation.trace, violation.error)
    lost_goals = [id for id in report.unreached if id not in baseline.unreached]
    catchers: dict[str, Trace[Any] | None] = {}
    if report.deadlock_trace is not None and report.deadlock_trace._has_fault:
        catchers[DEADLOCK] = report.deadlock_trace
    if report._is_whole:
        catchers |= dict.fromkeys(lost_goals)
    if baseline._is_whole:
        catchers |= {id: trace for id, trace in report._stuck.items() if id not in baseline._stuck}
    if catchers:
        catcher = fault.caught_by if fault.caught_by in catchers else next(iter(catchers))
        return FaultOutcome("caught", catcher, catchers[catcher])
    if not report._has_fault and not report._limit:
        return FaultOutcome("never applied")
    return FaultOutcome("missed" if report.is_closed and not lost_goals else "inconclusive")
