"""Checking a recorded log: is there a run of the spec that could have written it?"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, Generic, NamedTuple, TypeVar

from propcheck.checking._truth import passes
from propcheck.reporting._document import Block, Document, Lines, Phrase, Table, Text, counted
from propcheck.reporting._show import show
from propcheck.spec._declarations import Broken, Definition, Goal, Move, State
from propcheck.spec._report import SpecResult, Step, Violation, call_text, changes, step_to_dict
from propcheck.spec._states import Exact
from propcheck.spec._step import Semantics, Tracer, first_declared, refusing_skips
from propcheck.spec._threads import Listener

S = TypeVar("S")

_AUDITS = 1_000
_ENTRIES_SHOWN = 3  # before the one that fails
_STATES_SHOWN, _STEPS_SHOWN = 8, 12
# Runs that broke a requirement are followed only to say why a log fails, so not at any cost.
_MOST_UNSAFE = 1_000


@dataclass(frozen=True, kw_only=True, repr=False)
class LogReport(SpecResult, Generic[S]):
    """Whether some run of a `Spec` explains a log."""

    explained: int
    """The number of entries explained, which is the index of the entry where the check stopped."""
    entry: Any = None
    """The entry where the check stopped, if it did."""
    possible: tuple[S, ...] = ()
    """The states that the system could be in before `entry`, or else after the last entry."""
    offered: tuple[Step[S], ...] = ()
    """If no step explains `entry`, the steps that the possible states offered."""
    violation: Violation[S] | None = None
    """The requirement that a run broke, or the function that raised. Its trace is that one step."""
    elapsed: float = field(default=0, compare=False)
    _finding: str = ""
    _max_states: int = 0
    _broken_at: int = 0
    _recent: Sequence[object] = ()
    _definition: Definition

    def to_dict(self) -> dict[str, Any]:
        """The report as data that `json.dumps` accepts. Entries and states become text."""
        return {
            "is_satisfied": self.is_satisfied,
            "explained": self.explained,
            "findings": self._findings(),
            "entry": None if self.entry is None else show(self.entry),
            "possible": [*map(show, self.possible)],
            "offered": [*map(step_to_dict, self.offered)],
            "violation": self.violation and self.violation._to_dict(),
            "elapsed": self.elapsed,
        }

    def _findings(self) -> list[str]:
        return [self._finding] if self._finding else []

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        yield 0, 0, {}

    def _cause(self) -> BaseException | None:
        return self.violation.error if self.violation else None

    def _headline(self) -> tuple[Text, str]:
        entry = f"entry {self.explained + 1:,}"
        if violation := self.violation:
            culprit = f'"{violation.requirement}"'
            if self._finding == "error":
                where = entry if self._broken_at else "the start"
                return Text("Erroneous", "bad"), f"an error in {culprit} at {where}"
            if not self._broken_at:
                return Text("Violated", "bad"), f"{culprit} at the start"
            return Text("Violated", "bad"), f"{culprit}, and no safe run explains {entry}"
        if self._finding == "unexplained":
            return Text("Violated", "bad"), f"no step explains {entry}"
        if self._finding == "incomplete":
            limit = f"max_states={self._max_states:_}"
            return Text("Incomplete", "warn"), f"stopped at {entry}, at {limit}"
        if self._finding == "vacuous":
            return Text("Vacuous", "warn"), "the log is empty"
        entries = counted(self.explained, "entry", "entries")
        return Text("Satisfied", "good"), f"a run of the spec explains {entries}"

    def _document(self) -> Document:
        blocks: list[Block] = []
        if self._recent:
            first = self.explained + 2 - len(self._recent)
            rows: list[list[Phrase | int]] = [
                [number, Text(show(entry), "bad" if number > self.explained else "plain")]
                for number, entry in enumerate(self._recent, first)
            ]
            blocks.append(Table(["Entry", "Log"], rows))
        if self.violation:
            blocks += self._violation_blocks(self.violation)
        elif self._finding == "unexplained":
            blocks += self._offers()
        elif self._finding:
            hint = (
                "check that the log was captured, and that nothing has already read it"
                if self._finding == "vacuous"
                else "give the silent actions guards that bound them, or raise max_states"
            )
            blocks.append(Lines([f"Hint: {hint}.", self._how_to_accept()]))
        return Document(*self._headline(), blocks)

    def _violation_blocks(self, violation: Violation[S]) -> Iterator[Block]:
        culprit = self._definition.find(violation.requirement)
        lines = [culprit.text] if culprit and culprit.text else []
        if self._finding == "violation" and self._broken_at:
            lines.append(
                "Every run that explains the log this far breaks a requirement. "
                f"This one does so on its way to entry {self._broken_at:,}:"
            )
        yield Lines(lines)
        yield from violation._blocks("state")

    def _offers(self) -> Iterator[Block]:
        rows: list[list[Phrase | int]] = []
        for state in self.possible[:_STATES_SHOWN]:
            steps = [step for step in self.offered if step.before is state]
            offers: list[list[Phrase | int]] = [
                [Text(call_text(step.action, step.arg), "code"), changes(state, step.after)]
                for step in steps[:_STEPS_SHOWN]
            ]
            if (hidden := len(steps) - _STEPS_SHOWN) > 0:
                offers.append([Text(f"... {hidden:,} more", "muted"), ""])
            if not offers:
                offers.append([Text("nothing", "muted"), ""])
            for position, offer in enumerate(offers):
                rows.append(["" if position else show(state), *offer])
        if (hidden := len(self.possible) - _STATES_SHOWN) > 0:
            rows.append([Text(f"... {hidden:,} more", "muted"), "", ""])
        yield Table(["Possible state", "Offered", "Changed"], rows)
        yield Lines(["Hint: if the system takes steps that write no entry, name them in silent=."])


class _Breach(NamedTuple):
    """Where a run broke, on its way to the entry with this `number`. The start has no move."""

    before: State
    owed: int
    move: Move | None
    broken: Broken
    number: int


class _Stopped(Exception):
    """Nothing more can be learnt: a function raised, or else too many states are possible."""

    def __init__(self, breach: _Breach | None = None) -> None:
        self.breach = breach


class _Runs:
    """Where the runs that explain the log so far can be. Runs that end alike are kept as one."""

    def __init__(self, most: int) -> None:
        self.safe: dict[tuple[Exact, int], None] = {}  # states, and what is owed there
        self.unsafe: dict[Exact, _Breach] = {}
        self._most = most

    def add(self, key: Exact, owed: int, breach: _Breach | None) -> bool:
        """Whether the run is a new one."""
        if breach:
            is_wanted = len(self.unsafe) < _MOST_UNSAFE and (key, 0) not in self.safe
            return is_wanted and self.unsafe.setdefault(key, breach) is breach
        count = len(self.safe)
        self.safe[key, owed] = None
        if len(self.safe) > self._most:
            raise _Stopped
        return len(self.safe) > count

    def states(self) -> tuple[State, ...]:
        return tuple(key.state for key in dict.fromkeys(key for key, _ in self.safe))


class LogCheck:
    """Follows every run that explains the entries read so far."""

    def __init__(
        self,
        definition: Definition,
        matches: Callable[[Any, Step[Any]], object],
        silent: Collection[str],
        max_states: int,
    ) -> None:
        # A boundary and a symmetry only make a search smaller, and no finite log can break a goal.
        safety = tuple(it for it in definition.requirements if not isinstance(it, Goal))
        self._definition = replace(definition, requirements=safety, boundaries=(), symmetry=None)
        self._listener = Listener()  # A log is read once, so there is no going back to find blame.
        blaming = self._listener.blaming(self._definition)
        self._semantics = Semantics(blaming, audits=_AUDITS)
        self._unchecked = Semantics(replace(blaming, requirements=()))
        self._matches = self._listener.raising(matches)
        self._silent, self._max_states = frozenset(silent), max_states
        self._runs = _Runs(max_states)
        self._recent = deque[object](maxlen=_ENTRIES_SHOWN + 1)
        self._number = 0  # of the entry being explained, from 1

    @refusing_skips()
    def run(self, entries: Iterable[object]) -> LogReport[Any]:
        started = monotonic()
        # What writes the log is no part of this check, and may draw from a case around it.
        entries = _read_in(copy_context(), iter(entries))
        with self._listener.running:
            try:
                report = self._read(entries)
            except _Stopped as stop:
                report = self._broken(stop.breach) if stop.breach else self._stop("incomplete")
        return replace(report, elapsed=monotonic() - started)

    def _report(self, finding: str) -> LogReport[Any]:
        return LogReport(
            explained=self._number,
            possible=self._runs.states(),
            _finding=finding,
            _max_states=self._max_states,
            _definition=self._definition,
        )

    def _stop(self, finding: str) -> LogReport[Any]:
        """The report of a check that got no further than the latest entry."""
        report, recent = self._report(finding), tuple(self._recent)
        if not recent:
            return report
        return replace(report, explained=self._number - 1, entry=recent[-1], _recent=recent)

    def _read(self, entries: Iterable[object]) -> LogReport[Any]:
        following = self._runs
        for state in self._definition.initial:
            following.add(Exact(state), 0, self._judge(state, 0, None, state, None))
        for entry in entries if following.safe else ():
            self._number += 1
            self._recent.append(entry)
            following = _Runs(self._max_states)
            self._follow_safe(entry, following)
            if self._runs.unsafe:
                self._follow_unsafe(entry, following)
            if not following.safe:
                break
            self._runs = following
        if following.safe:
            return self._report("" if self._number else "vacuous")
        if following.unsafe:
            return self._broken(max(following.unsafe.values(), key=lambda breach: breach.number))
        offered = [step for state in self._runs.states() for step in self._steps(state)]
        return replace(self._stop("unexplained"), offered=tuple(offered))

    def _follow_safe(self, entry: object, following: _Runs) -> None:
        """Add silent steps to the safe runs, and put those that write the entry in `following`."""
        semantics, pending = self._semantics, list(self._runs.safe)
        for key, owed in pending:
            before = key.state
            try:
                for move in semantics.enabled(before):
                    after, left, broken = self._take(before, owed, move)
                    is_match = self._is_match(entry, move, before, after)
                    is_silent = move.action.name in self._silent
                    if not (is_match or is_silent):
                        continue
                    onward = _key(after, move)
                    breach = self._judge(before, owed, move, after, broken)
                    if is_match:
                        following.add(onward, left, breach)
                    if is_silent and self._runs.add(onward, left, breach) and not breach:
                        pending.append((onward, left))
            except Broken as error:
                raise _Stopped(_Breach(before, owed, error.move, error, self._number)) from None

    def _follow_unsafe(self, entry: object, following: _Runs) -> None:
        """Likewise, without the requirements. An error only ends the run, which is lost anyway."""
        unsafe, semantics = self._runs.unsafe, self._unchecked
        pending = list(unsafe)
        for key in pending:
            before, breach = key.state, unsafe[key]
            with suppress(Broken):
                for move in semantics.enabled(before):
                    after, _ = semantics.take(before, 0, move)
                    onward = _key(after, move)
                    if self._is_match(entry, move, before, after):
                        following.add(onward, 0, breach)
                    is_new = move.action.name in self._silent and onward not in unsafe
                    if is_new and self._runs.add(onward, 0, breach):
                        pending.append(onward)
        if len(unsafe) == _MOST_UNSAFE and following.safe:
            following.unsafe.clear()

    def _take(self, before: State, owed: int, move: Move) -> tuple[State, int, Broken | None]:
        """A step that breaks a requirement does no harm unless the log needs it."""
        try:
            return *self._semantics.take(before, owed, move), None
        except Broken as broken:
            if broken.after is None:
                raise
            return broken.after, 0, first_declared(self._semantics, broken)

    def _is_match(self, entry: object, move: Move, before: State, after: State) -> bool:
        try:
            answer = self._matches(entry, Step(move.action.name, move.arg, before, after))
            return answer is not False and passes(answer, "matches")
        except (Exception, SystemExit) as error:
            raise Broken("matches", error, move) from None

    def _judge(
        self, before: State, owed: int, move: Move | None, after: State, broken: Broken | None
    ) -> _Breach | None:
        """How a step is unsafe, if it is. A requirement that cannot answer stops the check."""
        try:
            if not broken:
                self._semantics.visit(after)
                return None
        except Broken as invariant:
            broken = invariant
        breach = _Breach(before, owed, move, broken, self._number)
        if not broken.is_refusal:
            raise _Stopped(breach)
        return breach

    def _steps(self, state: State) -> Iterator[Step[Any]]:
        for move in self._unchecked.enabled(state):
            yield Step(move.action.name, move.arg, state, move.apply(state))

    def _broken(self, breach: _Breach) -> LogReport[Any]:
        tracer = Tracer(self._semantics, breach.before, breach.owed)
        with suppress(Broken):
            if breach.move and breach.move in tracer.enabled():
                tracer.advance(breach.move)
        is_refusal = breach.broken.is_refusal and self._definition.find(breach.broken.culprit)
        report = self._stop("violation" if is_refusal else "error")
        return replace(report, violation=tracer.violation(breach.broken), _broken_at=breach.number)


def _read_in(context: Context, entries: Iterator[object]) -> Iterator[object]:
    end = object()
    while (entry := context.run(next, entries, end)) is not end:
        yield entry


def _key(state: State, move: Move) -> Exact:
    try:
        return Exact(state)
    except TypeError as error:
        raise Broken(move.action.name, error, move) from None
