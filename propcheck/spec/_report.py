"""What a check of a spec gives back: steps, traces, violations and the report itself."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar, get_args

from propcheck.checking._result import Result
from propcheck.checking._truth import SpecError
from propcheck.reporting._document import (
    Block,
    Document,
    Graph,
    Lines,
    Listing,
    Phrase,
    Table,
    Text,
    Values,
    counted,
    named_draws,
)
from propcheck.reporting._reportable import Reportable
from propcheck.reporting._show import show
from propcheck.reporting._traceback import error_blocks, note_lines
from propcheck.spec._declarations import Definition, Goal, LeadsTo, Liveness, Reachable
from propcheck.spec._states import alike, fields_of

S = TypeVar("S")

CONFORM = "conform"
_SHOWN_AT_EACH_END = 50
_STEPS_DRAWN = 20
NEVER = Text("NEVER", "warn")
_ARGUMENTS_LISTED = 8
_ONE_PATH = (
    "An implementation with state that the spec lacks may still fail on another path.",
    "Hint: run conform without exhaustive=True as well.",
)


class Step(NamedTuple, Generic[S]):
    """One transition: an action's name and argument, and the spec's states on each side of it.

    `arg` is `None` for an action without `over`.
    """

    action: str
    arg: Any
    before: S
    after: S


class Trace(Reportable, tuple[Step[S], ...]):
    """A tuple of steps from an initial state, which prints as a table."""

    def __init__(
        self,
        steps: Iterable[Step[S]],
        *,
        initial: S,
        owed: Sequence[Mapping[str, int]],
        has_fault: bool,
        attempt: tuple[str, str] | None,  # a last call that led to no state, and why
        loop: int | None,
    ) -> None:
        self._initial, self._owed, self._has_fault = initial, owed, has_fault
        self._attempt, self._loop = attempt, loop

    def _document(self) -> Document:
        return Document(Text("Trace"), counted(len(self), "step"), self._blocks())

    def _blocks(self, start: str = "initial state") -> list[Block]:
        rows: list[list[Phrase | int]] = []
        for part in (range(self._loop or 0), range(self._loop or 0, len(self))):
            if (hidden := len(part) - 2 * _SHOWN_AT_EACH_END) > 1:
                rows += map(self._row, part[:_SHOWN_AT_EACH_END])
                rows.append(["", Text(f"... {hidden:,} more", "muted"), "", "", ""])
                rows += map(self._row, part[-_SHOWN_AT_EACH_END:])
            else:
                rows += map(self._row, part)
        if self._attempt:
            call, why = self._attempt
            rows.append([len(self) + 1, Text(call, "code"), Text(why, "bad"), "", ""])
        columns = ["Step", "Action", "Changed", "Owed", "Loop"]
        shown = [True, True, True, any(self._owed), self._loop is not None]
        table = Table([*compress(columns, shown)], [[*compress(row, shown)] for row in rows])
        return [Values([(start, self._initial)]), *([table] if rows else [])]

    def _row(self, index: int) -> list[Phrase | int]:
        step, mark = self[index], ""
        owed = ", ".join(f"{id} within {left}" for id, left in self._owed[index].items())
        if self._loop is not None and index >= self._loop:
            mark = "starts" if index == self._loop else "|"
            if index == len(self) - 1:
                mark = "repeats" if index == self._loop else f"back to step {self._loop + 1:,}"
        call = Text(call_text(step.action, step.arg), "code")
        return [index + 1, call, changes(step.before, step.after), owed, Text(mark, "bad")]

    def _drawing(self) -> list[Block]:
        """The run as a graph with its loop marked, if it has one and is small."""
        if self._loop is None or len(self) > _STEPS_DRAWN:
            return []
        edges: list[tuple[int, int, Phrase]] = []
        for index, step in enumerate(self):
            call = call_text(step.action, step.arg)
            target = index + 1 if index + 1 < len(self) else self._loop
            edges.append((index, target, loop_label(call) if index >= self._loop else call))
        return [Graph([show(step.before) for step in self], edges)]

    def _to_list(self) -> list[dict[str, object]]:
        pairs = zip(self, self._owed, strict=True)
        return [step_to_dict(step) | {"owed": dict(owed)} for step, owed in pairs]


@dataclass(frozen=True)
class Violation(Generic[S]):
    """A requirement that does not hold, and the steps that show it.

    When a function raised, `error` is the exception, and `requirement` names its owner: a
    requirement, an action, `"terminal"`, `"boundary"` or `"symmetry"`. An implementation that
    departs from the spec violates `"conform"`.
    """

    requirement: str
    trace: Trace[S]
    error: BaseException | None = None
    _details: Sequence[Phrase] = field(default=(), compare=False, repr=False, kw_only=True)
    _notes: Sequence[str] = field(default=(), compare=False, repr=False, kw_only=True)
    _draws: Sequence[tuple[str, Any]] = field(default=(), compare=False, repr=False, kw_only=True)
    # For liveness: what went wrong, and for each step in `untaken`, whether it is always enabled.
    _failure: str = field(default="", repr=False, kw_only=True)
    _untaken: Mapping[tuple[str, Any], bool] = field(
        default_factory=dict, compare=False, repr=False, kw_only=True
    )

    @property
    def loop(self) -> int | None:
        """The index in `trace` where a fair loop starts, which the last step closes.

        It is `None` for a run that ends in a dead end, and for a requirement other than liveness.
        """
        return self.trace._loop

    @property
    def untaken(self) -> tuple[tuple[str, Any], ...]:
        """The `(action, arg)` pairs that are enabled somewhere in the loop, and never taken."""
        return tuple(self._untaken)

    def _headline(self) -> tuple[Text, str]:
        steps = len(self.trace) if self.loop is None else self.loop
        where = f"after {counted(steps, 'step')}" if steps else "at the start"
        if self._failure and self.loop is None:
            where = f"at a dead end {where}"
        elif self._failure:
            where = f"by a loop of {counted(len(self.trace) - steps, 'step')} {where}"
        if self.requirement == CONFORM and not isinstance(self.error, SpecError):
            return Text("Violated", "bad"), f"the implementation departs from the spec {where}"
        if self.error is None:
            return Text("Violated", "bad"), f'"{self.requirement}" {where}'
        return Text("Erroneous", "bad"), f'an error in "{self.requirement}" {where}'

    def _blocks(self, start: str = "initial state") -> list[Block]:
        why = error_blocks(self.error, self._details) if self.error else [Listing(self._details)]
        if self._failure:
            why = [*self.trace._drawing(), Lines([*self._why_it_waits()])]
        drawn = [Values(named_draws(self._draws))] if self._draws else []
        return [*self.trace._blocks(start), *drawn, *why, note_lines(self._notes)]

    def _why_it_waits(self) -> Iterator[str]:
        ending = "stays in this dead end" if self.loop is None else "can go round this loop"
        yield f"The run {ending} for ever. {self._failure}"
        hints: dict[str, str] = {}
        for is_always, when in ((True, "throughout the loop"), (False, "in part of the loop")):
            if moves := [move for move, it in self._untaken.items() if it == is_always]:
                calls = [call_text(*move) for move in moves]
                yield f"Enabled {when}, and never taken: {listed(calls)}."
            for name, _ in moves:
                hints.setdefault(name, f".fair({name!r}{'' if is_always else ', strong=True'})")
        if hints:
            declarations = listed([*hints.values()], " or ")
            yield f"Hint: if such an action must get its turn, add {declarations}."

    def _to_dict(self) -> dict[str, object]:
        return {
            "requirement": self.requirement,
            "trace": self.trace._to_list(),
            "error": None if self.error is None else show(self.error, 1000),
            "loop": self.loop,
            "untaken": [call_text(*move) for move in self.untaken],
        }


def step_to_dict(step: Step[Any]) -> dict[str, object]:
    return {
        "action": step.action,
        "arg": None if step.arg is None else show(step.arg),
        "before": show(step.before),
        "after": show(step.after),
    }


def listed(texts: Sequence[str], separator: str = ", ") -> str:
    more = len(texts) - _ARGUMENTS_LISTED
    return separator.join([*texts[:_ARGUMENTS_LISTED], *([f"{more:,} more"] if more > 0 else [])])


def loop_label(call: str) -> Text:
    return Text(f"{call} (loop)", "bad")


def call_text(action: str, arg: object) -> str:
    return action if arg is None else f"{action}({show(arg, 60)})"


def changes(before: object, after: object) -> str | Text:
    old, new = fields_of(before), fields_of(after)
    if not new or old.keys() != new.keys() or type(before) is not type(after):
        parts = [show(after)] if _differ(before, after) else []
    else:
        parts = [f"{name}={show(new[name])}" for name in new if _differ(old[name], new[name])]
    return ", ".join(parts) or Text("nothing", "muted")


def _differ(old: object, new: object) -> bool:
    return old is not new and (old != new or not alike(old, new))


Finding: TypeAlias = Literal["deadlock", "incomplete", "vacuous", "unresolved"]
FINDINGS: tuple[Finding, ...] = get_args(Finding)


class SpecResult(Result):
    """What the reports of a search, of faults and of a log have in common."""

    def _findings(self) -> list[str]:
        """The reasons why it is not satisfied. Only those among `FINDINGS` can be allowed."""
        raise NotImplementedError

    def _headline(self) -> tuple[Text, str]:
        raise NotImplementedError

    def _cause(self) -> BaseException | None:
        raise NotImplementedError

    def _passes(self, allow: Collection[str]) -> bool:
        return all(finding in allow for finding in self._findings())

    def _how_to_accept(self) -> Text:
        return Text(f"To accept this, use .assert_satisfied(allow={self._findings()}).", "muted")

    def __repr__(self) -> str:
        verdict, summary = self._headline()
        return f"<{type(self).__name__} {verdict.text}{summary and ': '}{summary}>"

    @property
    def is_satisfied(self) -> bool:
        """Whether `assert_satisfied()` would pass."""
        return self._passes(())

    def __bool__(self) -> bool:
        return self.is_satisfied

    def assert_satisfied(self, *, allow: Finding | Collection[Finding] = ()) -> Self:
        """Return this report, or raise `AssertionError` with its text.

        `allow` names the findings to tolerate: `"deadlock"`, `"incomplete"`, `"vacuous"` or
        `"unresolved"`.
        """
        __tracebackhide__ = True
        allowed = (allow,) if isinstance(allow, str) else tuple(allow)
        if unknown := [name for name in allowed if name not in FINDINGS]:
            raise ValueError(
                f"assert_satisfied cannot allow {unknown[0]!r}.\n"
                f"Hint: the findings that can be allowed are {', '.join(map(repr, FINDINGS))}."
            )
        if not self._passes(allowed):
            raise AssertionError(str(self)) from self._cause()
        return self


@dataclass(frozen=True, kw_only=True, repr=False)
class SpecReport(SpecResult, Generic[S]):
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
    spot_checks: tuple[str, ...] = ()
    """A sentence for each assumption of a search that was checked only in part."""
    _definition: Definition
    _idle: tuple[str, ...] = ()  # after walks, the requirements that a search shows to be idle
    _dead: tuple[str, ...] = ()  # likewise, the actions that no state enables
    _stuck: Mapping[str, Trace[S]] = field(default_factory=dict)
    _has_fault: bool = False
    _has_implementation: bool = False
    _skipped: int = 0  # of the walks
    _limit: str = ""
    _is_out_of_time: bool = False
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
        return tuple(it.id for it in self._definition.all(Reachable) if not self.triggered[it.id])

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
            "spot_checks": list(self.spot_checks),
        }

    @property
    def _is_whole(self) -> bool:
        return self.is_closed and not self.pruned

    @property
    def _is_final(self) -> bool:
        """Whether further checks would be of no use, or have no time."""
        return bool(self.violation or self._is_out_of_time)

    def _violated(self, violation: Violation[S]) -> Self:
        return replace(self, is_closed=False, violation=violation)

    def _timed_out(self, time: float | None) -> Self:
        return replace(self, is_closed=False, _limit=f"time={time}", _is_out_of_time=True)

    def _findings(self) -> list[str]:
        found = {
            "violation": self.violation,
            "unreached": self._is_whole and self.unreached,
            "deadlock": self.deadlocks,
            "unresolved": self._stuck,
            "vacuous": self._vacuity(),
            "incomplete": self._limit,
        }
        return [name for name, evidence in found.items() if evidence]

    def _vacuity(self) -> str:
        """What the check left with nothing to do, though it had every chance."""
        if self.violation:
            return ""
        if self._skipped and self._skipped == self.count:
            return "every walk was skipped, so nothing was tested"
        if self._has_implementation and not (self.transitions or self._limit):
            return "no step was taken, so the implementation was never tried"
        goals = {it.id for it in self._definition.all(Goal) if not isinstance(it, LeadsTo)}
        idle, dead = self._idle, self._dead
        if self.is_closed:
            idle, dead = self._never_exercised()
        parts = []
        if untriggered := [id for id in idle if id not in goals]:
            parts.append(f"nothing triggers {_quoted(untriggered)}")
        if not self._is_whole and (unmet := [id for id in idle if id in goals]):
            parts.append(f"no state meets {_quoted(unmet)}")
        if dead and self._has_implementation:
            parts.append(f"no state enables {_quoted(dead)}")
        return " and ".join(parts) + (" inside the boundary" if parts and self.pruned else "")

    def _never_exercised(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The ids of such requirements, and the names of such actions."""
        taken = {name for (name, _), count in self.fired.items() if count}
        actions = tuple(it.name for it in self._definition.actions if it.name not in taken)
        return tuple(id for id, count in self.triggered.items() if not count), actions

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        yield self.count or 0, self._skipped, {}

    def _cause(self) -> BaseException | None:
        return self.violation.error if self.violation else None

    def _document(self) -> Document:
        verdict, summary = self._headline()
        blocks = list(self._evidence())
        # A walk that is replayed, or that kills its worker, leaves nothing to count.
        if self.states or self.count is None:
            blocks += self._coverage()
        live = [it.id for it in self._definition.all(Liveness)]
        if live and not (self._is_whole or self.violation):
            undecided = f"Not proved: {_quoted(live)}. Liveness needs a search of every state."
            blocks.append(Lines([Text(undecided, "warn")]))
        if self.spot_checks and self.is_closed and not self.violation:
            lines = [
                *self.spot_checks,
                "Hint: also prove an instance small enough to be checked whole.",
            ]
            blocks.append(Lines([Text(line, "warn") for line in lines]))
        if self._notes:
            blocks.append(Lines(self._notes))
        if self.seed is not None:
            again = f' Take this walk again with replay="{self.replay}"' if self.replay else ""
            blocks.append(Lines([Text(f"Seed {self.seed}.{again}", "plain" if again else "muted")]))
        if not self.is_satisfied and self._passes(FINDINGS):
            blocks.append(Lines([self._how_to_accept()]))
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
        verdict = "Satisfied inside the boundary" if self.is_closed else "Satisfied"
        extent = self._extent() + (", with spot checks" if self.spot_checks else "")
        return Text("Proved" if self.is_proved else verdict, "good"), extent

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
            "vacuous": ("Vacuous", self._vacuity()),
            "incomplete": ("Incomplete", f"not closed, stopped at {self._limit}"),
        }[finding]
        return Text(verdict, "bad" if finding in ("unreached", "deadlock") else "warn"), summary

    def _evidence(self) -> Iterator[Block]:
        for position, finding in enumerate(self._findings()):
            if position:
                verdict, summary = self._problem(finding)
                yield Lines([Text(f"{verdict.text}: {summary}", verdict.tone)])
            if finding == "violation" and self.violation:
                if (it := self._definition.find(self.violation.requirement)) and it.text:
                    yield Lines([it.text])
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
            skipped = f" ({self._skipped:,} skipped)" if self._skipped else ""
            parts.insert(0, counted(self.count, "walk") + skipped)
        return ", ".join(parts)

    def _requirements_table(self) -> Table:
        columns = ["Requirement", "Kind", "Triggered", "Unresolved"][: 4 if self.unresolved else 3]
        rows: list[list[Phrase | int]] = [
            [it.id, it.kind, self.triggered[it.id] or NEVER, self.unresolved.get(it.id, "")]
            for it in self._definition.requirements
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


def _quoted(ids: Collection[str]) -> str:
    return ", ".join(f'"{id}"' for id in ids)
