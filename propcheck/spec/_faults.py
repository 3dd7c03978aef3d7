"""Mutation testing of a spec: do its requirements notice each fault?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from propcheck.checking._truth import SpecError
from propcheck.reporting._document import (
    Block,
    Document,
    Lines,
    Phrase,
    Table,
    Text,
    Tree,
    counted,
)
from propcheck.reporting._show import show
from propcheck.reporting._traceback import error_blocks, error_summary
from propcheck.spec._declarations import DEADLOCK, Fault, Liveness
from propcheck.spec._report import FINDINGS, SpecReport, SpecResult, Trace

S = TypeVar("S")

Status: TypeAlias = Literal["caught", "missed", "never applied", "inconclusive"]

_ADVICE = {
    "missed": "No requirement notices it. Add one that forbids what the fault does.",
    "never applied": "No step matched its on=, arg= and when=.",
    "inconclusive": "It was not caught, but not every state was tried.",
}


@dataclass(frozen=True)
class FaultOutcome(Generic[S]):
    """What became of one fault."""

    status: Status
    caught_by: str | None = None
    """A requirement's id, `"deadlock"`, or the name of an action that raised."""
    trace: Trace[S] | None = None
    """The steps to where it was caught. A lost goal has none."""
    error: BaseException | None = None


@dataclass(frozen=True, repr=False)
class FaultReport(SpecResult, Generic[S]):
    """Whether the requirements of a `Spec` notice each of its faults."""

    outcomes: Mapping[str, FaultOutcome[S]]
    baseline: SpecReport[S]
    """The check without faults. `allow` applies to its findings."""

    @property
    def unexercised(self) -> tuple[str, ...]:
        """The ids of the requirements that caught nothing."""
        catchers = {outcome.caught_by for outcome in self.outcomes.values()}
        return tuple(id for id in self.baseline.triggered if id not in catchers)

    def to_dict(self) -> dict[str, Any]:
        """The report as data that `json.dumps` accepts. States and arguments become text."""
        outcomes = {
            name: {
                "status": outcome.status,
                "caught_by": outcome.caught_by,
                "trace": None if outcome.trace is None else outcome.trace._to_list(),
                "error": None if outcome.error is None else show(outcome.error, 1000),
            }
            for name, outcome in self.outcomes.items()
        }
        return {
            "is_satisfied": self.is_satisfied,
            "outcomes": outcomes,
            "unexercised": list(self.unexercised),
            "baseline": self.baseline.to_dict(),
        }

    def _escaped(self) -> list[Fault]:
        return [
            fault
            for fault in self.baseline._definition.faults
            if (outcome := self.outcomes[fault.name]).status != "caught"
            or fault.caught_by not in (None, outcome.caught_by)
        ]

    def _findings(self) -> list[str]:
        return [*self.baseline._findings(), *(["escaped"] if self._escaped() else [])]

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        return self.baseline._runs()

    def _cause(self) -> BaseException | None:
        return self.baseline._cause()

    def _headline(self) -> tuple[Text, str]:
        if not self.baseline.is_satisfied:
            return Text("Not satisfied", "bad"), "the spec fails without any fault"
        total = len(self.outcomes)
        summary = f"{total - len(self._escaped())} of {counted(total, 'fault')} caught as declared"
        return Text("Satisfied", "good") if self else Text("Not satisfied", "bad"), summary

    def _document(self) -> Document:
        blocks: list[Block] = []
        if not self.baseline.is_satisfied:
            blocks.append(Tree([self.baseline._document()]))
        rows: list[list[Phrase | int]] = [
            [
                name,
                Text(it.status, "good" if it.status == "caught" else "bad"),
                it.caught_by or "",
                "" if it.trace is None else len(it.trace),
            ]
            for name, it in self.outcomes.items()
        ]
        blocks.append(Table(["Fault", "Status", "Caught by", "Steps"], rows))
        blocks.append(Lines([*self._caught_by_errors()]))
        if not self.baseline.violation:
            for fault in self._escaped():
                blocks += self._explain(fault)
        if self.unexercised:
            blocks.append(Lines([Text(f"Caught nothing: {', '.join(self.unexercised)}", "warn")]))
        if self.baseline.seed is not None:
            blocks.append(Lines([Text(f"Seed {self.baseline.seed}.", "muted")]))
        return Document(*self._headline(), blocks)

    def _caught_by_errors(self) -> Iterator[Phrase]:
        """A fault may do no more than make a state that a requirement cannot read."""
        escaped = {fault.name for fault in self._escaped()}
        for name, it in self.outcomes.items():
            if it.error and name not in escaped:
                yield Text(f'"{name}" was caught by an exception in "{it.caught_by}":', "warn")
                yield f"  {error_summary(it.error)}"

    def _explain(self, fault: Fault) -> list[Block]:
        outcome = self.outcomes[fault.name]
        if outcome.status == "caught":
            why = f'Caught by "{outcome.caught_by}", where "{fault.caught_by}" was expected.'
        elif outcome.trace is not None:
            why = "The check failed, but not because a requirement noticed the fault."
        else:
            why = _ADVICE[outcome.status]
        return [
            Lines([f'"{fault.name}": {why}']),
            *(outcome.trace._blocks() if outcome.trace is not None else ()),
            *(error_blocks(outcome.error) if outcome.error else ()),
        ]


def try_faults(
    baseline: SpecReport[Any], check: Callable[[Fault], SpecReport[Any]]
) -> FaultReport[Any]:
    """`check` must report only the deadlocks that `baseline` does not have."""
    faults = baseline._definition.faults
    if not baseline._passes(FINDINGS):
        return FaultReport({fault.name: FaultOutcome("inconclusive") for fault in faults}, baseline)
    return FaultReport({f.name: _outcome(f, check(f), baseline) for f in faults}, baseline)


def _outcome(fault: Fault, report: SpecReport[Any], baseline: SpecReport[Any]) -> FaultOutcome[Any]:
    catchers: dict[str, Trace[Any] | None] = {}
    if violation := report.violation:
        if isinstance(violation.error, SpecError) or not violation.trace._has_fault:
            return FaultOutcome("inconclusive", None, violation.trace, violation.error)
        if not violation._failure:
            return FaultOutcome("caught", violation.requirement, violation.trace, violation.error)
        # Liveness is decided after the search, which may have found other signs of the fault.
        catchers[violation.requirement] = violation.trace
    lost_goals = [id for id in report.unreached if id not in baseline.unreached]
    if report.deadlock_trace is not None and report.deadlock_trace._has_fault:
        catchers[DEADLOCK] = report.deadlock_trace
    if report._is_whole:
        catchers |= dict.fromkeys(lost_goals)
    if baseline._is_whole:
        catchers |= {id: trace for id, trace in report._stuck.items() if id not in baseline._stuck}
    if catchers:
        catcher = fault.caught_by if fault.caught_by in catchers else next(iter(catchers))
        return FaultOutcome("caught", catcher, catchers[catcher])
    if not (report._has_fault or report._limit or report._skipped):
        return FaultOutcome("never applied")
    liveness = report._definition.all(Liveness)
    is_undecided = lost_goals or (report.pruned and liveness)
    return FaultOutcome("missed" if report.is_closed and not is_undecided else "inconclusive")
