"""The result of `exhaustive`, `sample` and `conform`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from propcheck.reporting._document import Block, Document, Lines, Phrase, Table, Text, counted
from propcheck.reporting._show import show
from propcheck.spec._declarations import (
    Definition,
    Goal,
    Invariant,
    Requirement,
    Response,
    Rule,
)
from propcheck.spec._trace import CONFORM, Trace, Violation, call_text
from propcheck.spec._verdict import FINDINGS, Verdict

S = TypeVar("S")

NEVER = Text("NEVER", "warn")
_ARGUMENTS_LISTED = 8
_ONE_PATH = (
    "An implementation with state that the spec lacks may still fail on another path.",
    "Hint: run conform without exhaustive=True as well.",
)


@dataclass(frozen=True, kw_only=True, repr=False)
class SpecReport(Verdict, Generic[S]):
    """What a check of a `Spec` found, and how much of the spec it exercised."""

    is_closed: bool
    """Every state inside the boundary was visited. Never true of random walks."""
    states: int
    """The distinct states visited."""
    depth: int
    """The steps to the farthest state, or the length of the longest walk."""
    pruned: int
    """The distinct states met outside the boundary."""
    violation: Violation[S] | None
    deadlocks: int
    """The distinct dead ends that are not terminal."""
    deadlock_trace: Trace[S] | None
    triggered: Mapping[str, int]
    """By id, how often each requirement had something to check."""
    unresolved: Mapping[str, int]
    """By id, how often each response was left owing."""
    fired: Mapping[tuple[str, Any], int]
    """By `(action, arg)`, how often each step was taken."""
    elapsed: float = field(compare=False)
    count: int | None = None
    """The number of random walks, if any were asked for."""
    seed: int | None = None
    replay: str | None = None
    """A token for `replay=`, which takes the failing walk first."""
    _definition: Definition
    _stuck: Mapping[str, Trace[S]] = field(default_factory=dict)
    _has_fault: bool = False
    _has_implementation: bool = False
    _limit: str = ""
    _notes: Sequence[Phrase] = ()

    @property
    def transitions(self) -> int:
        """The enabled steps taken."""
        return sum(self.fired.values())

    @property
    def is_proved(self) -> bool:
        """Closed, unpruned and satisfied.

        From `conform`, this proves the spec. The implementation took each transition by one path.
        """
        return self._is_whole and self.is_satisfied

    @property
    def never_triggered(self) -> tuple[str, ...]:
        """The ids of the requirements, goals aside, that had nothing to check."""
        return tuple(id for id, n in self.triggered.items() if not n and id not in self.unreached)

    @property
    def never_fired(self) -> tuple[tuple[str, Any], ...]:
        """The `(action, arg)` pairs that were never taken."""
        return tuple(move for move, count in self.fired.items() if not count)

    @property
    def unreached(self) -> tuple[str, ...]:
        """The ids of the goals that held in no state."""
        return tuple(goal.id for goal in self._definition.all(Goal) if not self.triggered[goal.id])

    def to_dict(self) -> dict[str, Any]:
        """The report as data that `json.dumps` accepts. States and arguments become text."""
        figures = "is_satisfied is_closed is_proved states transitions depth pruned deadlocks"
        figures += " count seed replay elapsed"
        deadlock = self.deadlock_trace
        return {name: getattr(self, name) for name in figures.split()} | {
            "findings": self._findings(),
            "violation": self.violation and self.violation._to_dict(),
            "deadlock_trace": None if deadlock is None else deadlock._to_list(),
            "triggered": dict(self.triggered),
            "unresolved": dict(self.unresolved),
            "fired": {call_text(*move): count for move, count in self.fired.items()},
            "never_triggered": list(self.never_triggered),
            "never_fired": [call_text(*move) for move in self.never_fired],
            "unreached": list(self.unreached),
        }

    def __repr__(self) -> str:
        verdict, summary = self._headline()
        return f"<SpecReport {verdict.text}{summary and ': '}{summary}>"

    @property
    def _is_whole(self) -> bool:
        return self.is_closed and not self.pruned

    def _findings(self) -> list[str]:
        found = {
            "violation": self.violation,
            "unreached": self._is_whole and self.unreached,
            "deadlock": self.deadlocks,
            "unresolved": self._stuck,
            "vacuous": self._is_whole and self.never_triggered,
            "incomplete": self._limit,
        }
        return [name for name, evidence in found.items() if evidence]

    def _passes(self, allow: Collection[str]) -> bool:
        return all(finding in allow for finding in self._findings())

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        yield self.count or 0, 0, {}

    def _cause(self) -> BaseException | None:
        return self.violation.error if self.violation else None

    def _document(self) -> Document:
        verdict, summary = self._headline()
        blocks = list(self._evidence())
        # A walk that is replayed, or that kills its worker, leaves nothing to count.
        if self.states or self.count is None:
            blocks += self._coverage()
        if self._notes:
            blocks.append(Lines(self._notes))
        if self.seed is not None:
            again = f' Take this walk again with replay="{self.replay}"' if self.replay else ""
            blocks.append(Lines([Text(f"Seed {self.seed}.{again}", "plain" if again else "muted")]))
        if not self.is_satisfied and self._passes(FINDINGS):
            hint = f"To accept this, use .assert_satisfied(allow={self._findings()})."
            blocks.append(Lines([Text(hint, "muted")]))
        return Document(verdict, summary, blocks)

    def _coverage(self) -> Iterator[Block]:
        tables = [self._requirements_table()] if self._definition.requirements else []
        tables.append(Table(["Action", "Fired"], list(self._action_rows())))
        if self.violation and self.violation.requirement == CONFORM:
            # The counts are of the spec, and say nothing of what the implementation did wrong.
            if never := [str(row[0]) for table in tables for row in table.rows if NEVER in row]:
                yield Lines([Text(f"NEVER exercised so far: {', '.join(never)}", "muted")])
            return
        if not self.is_satisfied:
            yield Lines([f"Explored {self._extent()}."])
        yield from tables
        if self._has_implementation and self.is_closed:
            yield Lines([Text(line, "muted") for line in _ONE_PATH])

    def _headline(self) -> tuple[Text, str]:
        if findings := self._findings():
            return self._problem(findings[0])
        if self._has_implementation:
            return self._conformance()
        if self.is_proved:
            return Text("Proved", "good"), self._extent()
        verdict = "Satisfied inside the boundary" if self.is_closed else "Satisfied"
        return Text(verdict, "good"), self._extent()

    def _conformance(self) -> tuple[Text, str]:
        if not self.is_closed:
            return Text("Satisfied", "good"), f"the implementation conforms on {self._extent()}"
        where = " inside the boundary" if self.pruned else ""
        verdict = f"Conforms on all {counted(self.transitions, 'transition')}{where}"
        return Text(f"{verdict}, each reached by one shortest path", "good"), ""

    def _problem(self, finding: str) -> tuple[Text, str]:
        if self.violation and finding == "violation":
            return self.violation._headline()
        verdict, summary = {
            "unreached": ("Unreachable", f"no state meets {_quoted(self.unreached)}"),
            "deadlock": ("Deadlock", f"no action is enabled in {counted(self.deadlocks, 'state')}"),
            "unresolved": ("Unresolved", f"{_quoted(self._stuck)} can stay unanswered for ever"),
            "vacuous": ("Vacuous", f"nothing triggers {_quoted(self.never_triggered)}"),
            "incomplete": ("Incomplete", f"not closed, stopped at {self._limit}"),
        }[finding]
        return Text(verdict, "bad" if finding in ("unreached", "deadlock") else "warn"), summary

    def _evidence(self) -> Iterator[Block]:
        for position, finding in enumerate(self._findings()):
            if position:
                verdict, summary = self._problem(finding)
                yield Lines([Text(f"{verdict.text}: {summary}", verdict.tone)])
            if finding == "violation" and self.violation:
                for requirement in self._definition.requirements:
                    if requirement.id == self.violation.requirement and requirement.text:
                        yield Lines([requirement.text])
                yield from self.violation._blocks()
            elif finding == "deadlock" and self.deadlock_trace is not None:
                yield from self.deadlock_trace._blocks()
                yield Lines(["Hint: if this dead end is intended, say so with .terminal(...)."])
            elif finding == "unresolved":
                for trace in self._stuck.values():
                    yield from trace._blocks()

    def _extent(self) -> str:
        parts = [counted(self.states, "state"), counted(self.transitions, "transition")]
        parts.append(f"depth {self.depth:,}")
        if self.pruned:
            parts.append(f"{self.pruned:,} pruned")
        if self.count is not None:
            parts.insert(0, counted(self.count, "walk"))
        return ", ".join(parts)

    def _requirements_table(self) -> Table:
        columns = ["Requirement", "Kind", "Triggered", "Unresolved"][: 4 if self.unresolved else 3]
        rows: list[list[Phrase | int]] = [
            [
                each.id,
                _kind(each),
                self.triggered[each.id] or NEVER,
                self.unresolved.get(each.id, ""),
            ]
            for each in self._definition.requirements
        ]
        return Table(columns, [row[: len(columns)] for row in rows])

    def _action_rows(self) -> Iterator[list[Phrase | int]]:
        for action in self._definition.actions:
            fired = {arg: self.fired[action.name, arg] for arg in action.over or [None]}
            if len(fired) <= _ARGUMENTS_LISTED:
                yield from ([call_text(action.name, arg), n or NEVER] for arg, n in fired.items())
                continue
            yield [f"{action.name}(any of {len(fired):,})", sum(fired.values()) or NEVER]
            if (never := [arg for arg, n in fired.items() if not n]) and any(fired.values()):
                yield [f"{action.name}(any of {show(never, 40)})", NEVER]


def _kind(requirement: Requirement) -> str:
    if isinstance(requirement, Rule):
        return "rule" if requirement.wanted else "never"
    return {Invariant: "invariant", Goal: "reachable", Response: "response"}[type(requirement)]


def _quoted(ids: Collection[str]) -> str:
    return ", ".join(f'"{id}"' for id in ids)
