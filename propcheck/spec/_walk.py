"""One path through a spec, taken a step at a time. Every trace is made here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from propcheck.checking._truth import SpecError
from propcheck.reporting._comparison import Watch
from propcheck.reporting._document import Phrase
from propcheck.spec._declarations import Definition, Fault, Invariant, Rule, State
from propcheck.spec._moves import Broken, Move
from propcheck.spec._purity import DETERMINISM_HINT
from propcheck.spec._semantics import Semantics
from propcheck.spec._trace import Step, Trace, Violation, call_text


class Walk:
    """`start` and `advance` raise `Broken`, and leave the step that broke in the trace."""

    def __init__(self, semantics: Semantics, initial: int) -> None:
        self.semantics = semantics
        self.state: State = semantics.definition.initial[initial]
        self.owed = 0
        self.is_inside = True
        self.steps: list[Step[Any]] = []
        self.route = [initial]
        self._owed_after: list[int] = []
        self._attempt: tuple[str, str] | None = None

    def start(self) -> None:
        self.semantics.key(self.state)
        self.semantics.visit(self.state, True)

    def enabled(self) -> list[Move]:
        try:
            return self.semantics.enabled(self.state) if self.is_inside else []
        except Broken as broken:
            self._record_error(broken.move, "guard")
            raise

    def advance(self, move: Move) -> None:
        self.route.append(move.index)
        try:
            after, owed = self.semantics.take(self.state, self.owed, move)
        except Broken as broken:
            if broken.after is None:
                self._record_error(move, "step")
                raise
            self._record(move, broken.after, self.owed)
            raise self._first_declared(broken) from None
        self._record(move, after, owed)
        self.is_inside = self.semantics.visit(after, True)

    def trace(self) -> Trace[Any]:
        trace = Trace(self.steps)
        trace._initial = self.semantics.definition.initial[self.route[0]]
        trace._owed = [self.semantics.countdowns(owed) for owed in self._owed_after]
        trace._has_fault = self.semantics.has_fault
        trace._attempt = self._attempt
        return trace

    def _record(self, move: Move, after: State, owed: int) -> None:
        self.steps.append(Step(move.action.name, move.arg, self.state, after))
        self._owed_after.append(owed)
        self.state, self.owed = after, owed

    def _record_error(self, move: Move | None, part: str) -> None:
        if move:
            self._attempt = call_text(move.action.name, move.arg), f"(an error in its {part})"

    def _first_declared(self, broken: Broken) -> Broken:
        """A step may break an invariant along with a rule. The one declared first is blamed."""
        try:
            self.semantics.visit(self.state, True)
        except Broken as other:
            ids = [requirement.id for requirement in self.semantics.definition.requirements]
            if other.culprit in ids[: ids.index(broken.culprit)]:
                return other
        return broken


def retrace(
    definition: Definition, fault: Fault | None, route: Sequence[int]
) -> tuple[Walk, Broken | None]:
    """Follow a route afresh: the index of an initial state, and then of each move."""
    walk = Walk(Semantics(definition, fault, is_careful=True), route[0])
    try:
        walk.start()
        for index in route[1:]:
            move = walk.semantics.moves[index]
            if move not in walk.enabled():
                return walk, _not_repeated(move.action.name, "was enabled")
            walk.advance(move)
    except Broken as broken:
        return walk, broken
    return walk, None


def confirm(
    definition: Definition, fault: Fault | None, route: Sequence[int], broken: Broken
) -> Violation[Any]:
    """The violation at the end of a route, which is believed only if it happens again."""
    walk, again = retrace(definition, fault, route)
    try:
        walk.semantics.key(walk.state)
        if not again and not walk.enabled() and walk.is_inside:
            walk.semantics.is_terminal(walk.state)
    except Broken as last:
        again = again or last
    # A spot check that failed need not fail again, and what it saw cannot be seen twice.
    if isinstance(broken.error, SpecError) and not (again and isinstance(again.error, SpecError)):
        again = broken
    again = again or _not_repeated(broken.culprit, "failed")
    _drop_our_context(again.error)
    return Violation(again.culprit, walk.trace(), again.error, _compared(walk, again))


def _compared(walk: Walk, broken: Broken) -> list[Phrase]:
    """Ask a broken invariant or rule once more, to see what it found to be false."""
    if broken.error and not isinstance(broken.error, AssertionError):
        return []
    requirements = {each.id: each for each in walk.semantics.definition.requirements}
    predicate: Callable[..., object]
    match requirements.get(broken.culprit):
        case Invariant(holds=predicate):
            states = [walk.state]
        case Rule(test=predicate, wanted=True) if walk.steps:
            states = [walk.steps[-1].before, walk.state]
        case _:
            return []
    with Watch(predicate, broken.error) as watch, suppress(Exception):
        predicate(*states)
    return watch.lines


def _drop_our_context(error: BaseException | None) -> None:
    """A replay runs while `Broken` is being handled, which is nothing for a report to tell."""
    while error is not None:
        if isinstance(error.__context__, Broken):
            error.__context__ = None
        error = error.__context__


def _not_repeated(culprit: str, what: str) -> Broken:
    message = f"The spec is not deterministic: {culprit!r} {what} once, but not on a replay.\n"
    return Broken(culprit, SpecError(message + DETERMINISM_HINT))
