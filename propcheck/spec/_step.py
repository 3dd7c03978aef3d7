"""What a step of a spec means. Every way of checking takes its steps and makes its traces here."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import inf
from typing import Any, TypeAlias

from propcheck.checking._truth import SpecError, passes, truth
from propcheck.engine._source import Skip
from propcheck.reporting._comparison import Watch
from propcheck.reporting._document import Phrase
from propcheck.spec._declarations import (
    Action,
    Broken,
    Definition,
    Fault,
    Goal,
    Invariant,
    Move,
    Response,
    State,
    StatePredicate,
    StepRequirement,
    Watchers,
)
from propcheck.spec._report import Step, Trace, Violation, call_text
from propcheck.spec._states import DETERMINISM_HINT, Exact, need_state, run_twice

# Called for each step, and with no move for a dead end, before a search goes where it leads.
OnEdge: TypeAlias = Callable[[State, Move | None, State], None]
# A move, its guard, whether it has an argument, and that argument: quick to unpack.
_Offer: TypeAlias = tuple[Move, Callable[..., object] | None, bool, Hashable]
_Asked: TypeAlias = tuple[StatePredicate, bool, Invariant | Goal]

# Each move is audited on its first ten firings, and then with gaps that grow to this prime.
_FIRINGS_ALWAYS_AUDITED = 10
_WIDEST_GAP = 251


class Semantics:
    """A spec made ready to run, with counts of what it has exercised. Its methods raise `Broken`.

    An audit checks that a step is pure, and passes its result to `on_audit`. The first `audits`
    steps all get one, and a sample of the later steps. Any other result goes to `on_unusual` if its
    type is not `usual_type`.
    """

    def __init__(
        self,
        definition: Definition,
        fault: Fault | None = None,
        *,
        audits: float = 0,
        on_audit: Callable[[State], None] | None = None,
        on_unusual: Callable[[State], None] | None = None,
    ) -> None:
        self.definition = definition = replace(
            definition, requirements=tuple(map(replace, definition.requirements))
        )
        self.has_fault = False
        self.responses, self.goals = definition.all(Response), definition.all(Goal)
        invariants = definition.all(Invariant)
        self._invariants: list[_Asked] = [(*it.quick_test(), it) for it in invariants]
        self._goals: list[_Asked] = [(*it.quick_test(), it) for it in self.goals]
        self._boundaries = definition.boundaries
        self._has_only_invariants = not (self._boundaries or self.goals)
        self._audits, self._on_audit, self._on_unusual = audits, on_audit, on_unusual
        self.usual_type: type | None = type(definition.initial[0])
        self.moves: list[Move] = []
        for action in definition.actions:
            self._add_moves(action, fault)
        self.offers: list[_Offer] = [(it, it.action.when, it.has_arg, it.arg) for it in self.moves]

    def enabled(self, state: State) -> list[Move]:
        """The moves whose guards hold."""
        found = []
        try:
            for move, guard, has_arg, arg in self.offers:
                if guard is not None:
                    answer = guard(state, arg) if has_arg else guard(state)
                    if answer is False or not (answer is True or truth(answer)):
                        continue
                found.append(move)
        except (Exception, SystemExit) as error:
            raise Broken(move.action.name, error, move) from None
        return found

    def take(self, before: State, owed: int, move: Move) -> tuple[State, int]:
        """Take and check one step. The state that it leads to, and what is owed there."""
        return self.take_each(before, owed, ((move, None, move.has_arg, move.arg),))[:2]

    def take_each(
        self,
        before: State,
        owed: int,
        offers: Sequence[_Offer],
        reach: Callable[[State, int, int], None] | None = None,
        known: Container[State] = (),
        on_edge: OnEdge | None = None,
    ) -> tuple[State, int, int]:
        """`enabled` and `take` in one loop, which is where a search spends its time.

        It calls `reach(after, owed, move.index)`, unless `after` is `known` and nothing is owed.
        It returns the last step's state, or None if there was no step, what is owed there, and
        the countdowns that no step could lower.
        """
        after = None
        left = idle = owed
        try:
            for move, guard, has_arg, arg in offers:
                if guard is not None:
                    answer = guard(before, arg) if has_arg else guard(before)
                    if answer is False or not (answer is True or truth(answer)):
                        continue
                move.fired = fired = move.fired + 1
                if fired >= move.next_audit:
                    after = self._audit(move, before)
                else:
                    step = move.step
                    after = step(before, arg) if has_arg else step(before)
                    if type(after) is not self.usual_type:
                        if after is None:
                            need_state(after)
                        if self._on_unusual is not None:
                            self._on_unusual(after)
                if idle:
                    idle &= ~move.ticks
                left, watchers = owed, move.watchers
                try:
                    while watchers is not None:
                        ask, usual, requirement, watchers = watchers
                        answer = ask(before, after)
                        if answer is not usual or (owed and owed & requirement.mask):
                            left = requirement.check(answer, before, after, left, move)
                except (Exception, SystemExit) as error:
                    # `Broken` is only how a requirement says that it does not hold.
                    raised = None if isinstance(error, Broken) else error
                    raise Broken(requirement.id, raised, move, after) from None
                if on_edge is not None:
                    on_edge(before, move, after)
                if (left or after not in known) and reach is not None:
                    reach(after, left, move.index)
        except Broken as broken:
            broken.move = move
            raise
        except (Exception, SystemExit) as error:  # from the guard, the step or a hash
            raise Broken(move.action.name, error, move) from None
        return after, left, idle

    def visit(self, state: State) -> bool:
        """Check and count a state, and say whether it is inside the boundary."""
        try:
            for ask, usual, requirement in self._invariants:
                if (answer := ask(state)) is not usual:
                    requirement.check(answer)
            if self._has_only_invariants:
                return True
            if self._boundaries and not self.is_inside(state):
                return False
            for ask, usual, requirement in self._goals:
                if (answer := ask(state)) is not usual:
                    requirement.check(answer)
        except Broken:
            raise
        except (Exception, SystemExit) as error:
            raise Broken(requirement.id, error) from None
        return True

    def is_inside(self, state: State) -> bool:
        try:
            for inside in self._boundaries:
                if (answer := inside(state)) is not True and not truth(answer):
                    return False
        except (Exception, SystemExit) as error:
            raise Broken("boundary", error) from None
        return True

    def is_terminal(self, state: State) -> bool:
        try:
            return any(passes(ends(state)) for ends in self.definition.terminals)
        except (Exception, SystemExit) as error:
            raise Broken("terminal", error) from None

    def key(self, state: State) -> Hashable:
        """What tells this state from others."""
        if self.definition.symmetry is None:
            return Exact(state)
        try:
            need_state(key := self.definition.symmetry(state))
        except (Exception, SystemExit) as error:
            raise Broken("symmetry", error) from None
        return key

    def countdowns(self, owed: int) -> dict[str, int]:
        """The steps left for each response that is owed."""
        return {it.id: (owed & it.mask) // it.unit for it in self.responses if owed & it.mask}

    def unresolved(self, left_owing: Mapping[int, int]) -> dict[str, int]:
        """Counts by id, from counts by `owed`."""
        return {
            it.id: sum(n for owed, n in left_owing.items() if owed & it.mask)
            for it in self.responses
        }

    def triggered(self, states: int) -> dict[str, int]:
        return {it.id: it.count(states, self.moves) for it in self.definition.requirements}

    def fired(self) -> dict[tuple[str, Hashable], int]:
        return {(move.action.name, move.arg): move.fired for move in self.moves}

    def what_holds(self, state: State) -> object:
        """What the requirements make of a state, as a value to compare. It spoils the counts."""
        for requirement in self.goals:
            requirement.triggered = 0
        try:
            is_inside = self.visit(state)
            is_end = is_inside and not self.enabled(state) and self.is_terminal(state)
        except Broken as broken:
            return broken.culprit
        return is_inside, is_end, [requirement.triggered for requirement in self.goals]

    def where_steps_lead(self, state: State) -> object:
        """Likewise for its steps, both with nothing owed and with everything."""
        try:
            moves = self.enabled(state) if self.is_inside(state) else []
        except Broken as broken:
            return broken.culprit
        all_owed = sum(response.mask for response in self.responses)
        return {self._outcome(state, owed, move) for owed in {0, all_owed} for move in moves}

    def _outcome(self, state: State, owed: int, move: Move) -> Hashable:
        try:
            after, left = self.take(state, owed, move)
            return owed, self.key(after), left
        except Broken as broken:
            return broken.culprit

    def _audit(self, move: Move, before: State) -> State:
        after = run_twice(move.apply, before)
        self._audits -= 1
        if self._audits <= 0:
            gap = min(move.fired // _FIRINGS_ALWAYS_AUDITED + 1, _WIDEST_GAP)
            move.next_audit = move.fired + gap
        if self._on_audit:
            self._on_audit(after)
        return after

    def _add_moves(self, action: Action, fault: Fault | None) -> None:
        faulty = fault and self._with_fault(action.step, fault)
        ticks = sum(it.mask for it in self.responses if it.is_lowered_by(action))
        watching = [(*it.quick_test(), it) for it in self.definition.all(StepRequirement)]
        for index, arg in enumerate(action.over or [None], len(self.moves)):
            step = faulty if fault and faulty and fault.scope.includes(action, arg) else action.step
            watchers: Watchers = None
            for ask, usual, requirement in reversed(watching):
                if requirement.watches(action, arg):
                    watchers = ask, usual, requirement, watchers
            self.moves.append(Move(index, action, arg, step, bool(action.over), watchers, ticks))

    def _with_fault(self, step: Callable[..., State], fault: Fault) -> Callable[..., State]:
        def faulty(before: State, *arg: Hashable) -> State:
            after = step(before, *arg)
            try:
                if fault.when is None or truth(fault.when(before, after)):
                    self.has_fault = True
                    after = fault.perturb(before, after)
                    need_state(after)
            except (Exception, SystemExit) as error:
                raise SpecError(f"The fault {fault.name!r} itself failed.") from error
            return after

        return faulty


@contextmanager
def refusing_skips() -> Iterator[None]:
    """Around a check that follows every step, and so has no case to skip."""
    try:
        yield
    except Skip as skip:
        raise SpecError(
            "This check of a spec tries every step, so its functions cannot use assume or when.\n"
            "Hint: put the condition in an action's when=, or write `not condition or ...`."
        ).with_traceback(skip.__traceback__) from None


class Tracer:
    """Takes steps one at a time, and keeps a trace of them. One that raises `Broken` is kept."""

    def __init__(self, semantics: Semantics, state: State, owed: int = 0) -> None:
        self.semantics, self.state, self.owed = semantics, state, owed
        self.is_inside = True
        self.steps: list[Step[Any]] = []
        self._initial = state
        self._owed_after: list[int] = []
        self._attempt: tuple[str, str] | None = None

    def enabled(self) -> list[Move]:
        try:
            return self.semantics.enabled(self.state) if self.is_inside else []
        except Broken as broken:
            self.record_attempt(broken.move, "an error in its guard")
            raise

    def advance(self, move: Move) -> None:
        try:
            after, owed = self.semantics.take(self.state, self.owed, move)
        except Broken as broken:
            if broken.after is None:
                self.record_attempt(move, "an error in its step")
                raise
            self._record(move, broken.after, self.owed)
            raise first_declared(self.semantics, broken) from None
        self._record(move, after, owed)
        self.is_inside = self.semantics.visit(after)

    def trace(self, loop: int | None = None) -> Trace[Any]:
        return Trace(
            self.steps,
            initial=self._initial,
            owed=[*map(self.semantics.countdowns, self._owed_after)],
            has_fault=self.semantics.has_fault,
            attempt=self._attempt,
            loop=loop,
        )

    def violation(self, broken: Broken) -> Violation[Any]:
        """What broke where the trace now ends."""
        _drop_our_context(broken.error)
        return Violation(
            broken.culprit, self.trace(), broken.error, _details=self._compared(broken)
        )

    def _compared(self, broken: Broken) -> list[Phrase]:
        """Ask a broken requirement once more, to see what it found to be false."""
        culprit = self.semantics.definition.find(broken.culprit)
        before = self.steps[-1].before if self.steps else None
        question = culprit and culprit.question(before, self.state)
        if not question or not broken.is_refusal:
            return []
        predicate, *states = question
        with Watch(predicate, broken.error) as watch, suppress(Exception):
            predicate(*states)
        return watch.lines

    def _record(self, move: Move, after: State, owed: int) -> None:
        self.steps.append(Step(move.action.name, move.arg, self.state, after))
        self._owed_after.append(owed)
        self.state, self.owed = after, owed

    def record_attempt(self, move: Move | None, why: str) -> None:
        """End the trace with a call that led to no state."""
        if move:
            self._attempt = call_text(move.action.name, move.arg), f"({why})"


def first_declared(semantics: Semantics, broken: Broken) -> Broken:
    """A step may break an invariant along with a rule. The one declared first is blamed."""
    try:
        semantics.visit(broken.after)
    except Broken as other:
        ids = [requirement.id for requirement in semantics.definition.requirements]
        if other.culprit in ids[: ids.index(broken.culprit)]:
            return other
    return broken


def retrace(
    definition: Definition, fault: Fault | None, route: Sequence[int], *, audits: float = inf
) -> tuple[Tracer, Broken | None]:
    """Follow a route afresh: the index of an initial state, and then of each move."""
    semantics = Semantics(definition, fault, audits=audits)
    tracer = Tracer(semantics, definition.initial[route[0]])
    try:
        semantics.key(tracer.state)
        semantics.visit(tracer.state)
        for index in route[1:]:
            move = semantics.moves[index]
            if move not in tracer.enabled():
                return tracer, not_repeated(move.action.name, "was enabled")
            tracer.advance(move)
    except Broken as broken:
        return tracer, broken
    return tracer, None


def confirm(
    definition: Definition, fault: Fault | None, route: Sequence[int], broken: Broken
) -> Violation[Any]:
    """The violation at the end of a route, which is believed only if it happens again."""
    tracer, again = retrace(definition, fault, route)
    try:
        tracer.semantics.key(tracer.state)
        if not again and not tracer.enabled() and tracer.is_inside:
            tracer.semantics.is_terminal(tracer.state)
    except Broken as last:
        again = again or last
    # A spot check that failed need not fail again, and what it saw cannot be seen twice.
    if isinstance(broken.error, SpecError) and not (again and isinstance(again.error, SpecError)):
        again = broken
    return tracer.violation(again or not_repeated(broken.culprit, "failed"))


def not_repeated(culprit: str, what: str) -> Broken:
    message = f"The spec is not deterministic: {culprit!r} {what} once, but not on a replay.\n"
    return Broken(culprit, SpecError(message + DETERMINISM_HINT))


def _drop_our_context(error: BaseException | None) -> None:
    """A replay runs while `Broken` is being handled, which is nothing for a report to tell."""
    while error is not None:
        if isinstance(error.__context__, Broken):
            error.__context__ = None
        error = error.__context__
