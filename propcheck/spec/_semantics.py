"""A spec made ready to run. Every mode of checking takes its steps through here."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping

from propcheck.checking._truth import SpecError, passes, truth
from propcheck.spec._declarations import (
    Action,
    Definition,
    Fault,
    Invariant,
    Response,
    Rule,
    State,
)
from propcheck.spec._moves import DEAD_END, Broken, Monitor, Move
from propcheck.spec._program import Program
from propcheck.spec._purity import next_spot_check, require_state, run_twice


class Semantics(Program):
    """The moves of a spec, with counts of what they have exercised.

    A careful one checks the purity of every step, and not only of a sample.
    """

    def __init__(
        self, definition: Definition, fault: Fault | None = None, *, is_careful: bool = False
    ) -> None:
        self.definition = definition
        self.has_fault = False
        self.monitors = list(_monitors(definition))
        self.responses = [monitor for monitor in self.monitors if monitor.mask]
        self.moves: list[Move] = []
        for action in definition.actions:
            self._add_moves(action, fault)
        self._is_careful = is_careful
        super().__init__(self.moves, self.monitors, definition.boundaries, self._audit)

    def is_terminal(self, state: State) -> bool:
        try:
            return any(passes(ends(state)) for ends in self.definition.terminals)
        except (Exception, SystemExit) as error:
            raise Broken("terminal", error) from None

    def key(self, state: State) -> Hashable:
        """What tells this state from others."""
        try:
            key = self.definition.symmetry(state) if self.definition.symmetry else state
            require_state(key)
        except (Exception, SystemExit) as error:
            raise Broken("symmetry", error) from None
        return key

    def countdowns(self, owed: int) -> dict[str, int]:
        """The steps left for each response that is owed."""
        return {
            m.requirement.id: (owed & m.mask) // m.unit for m in self.responses if owed & m.mask
        }

    def unresolved(self, left_owing: Mapping[int, int]) -> dict[str, int]:
        """Counts by id, from counts by `owed`."""
        return {
            each.requirement.id: sum(n for owed, n in left_owing.items() if owed & each.mask)
            for each in self.responses
        }

    def triggered(self, states: int) -> dict[str, int]:
        return {each.requirement.id: self._triggered(each, states) for each in self.monitors}

    def fired(self) -> dict[tuple[str, Hashable], int]:
        return {(move.action.name, move.arg): move.fired for move in self.moves}

    def _triggered(self, monitor: Monitor, states: int) -> int:
        match monitor.requirement:
            case Invariant():
                return states
            case Rule(when=None):
                return sum(move.fired for move in self.moves if monitor in move.monitors)
        return monitor.triggered

    def _audit(self, move: Move, before: State) -> State:
        was_careful, self._is_careful = self._is_careful, True
        after = run_twice(move.apply, before)
        # After a failed audit this stays careful, so that a shrinker meets the failure again.
        self._is_careful = was_careful
        if not was_careful:
            move.next_audit = next_spot_check(move.fired, dense=10)
        return after

    def _add_moves(self, action: Action, fault: Fault | None) -> None:
        faulty = fault and self._with_fault(action.step, fault)
        ticks = sum(each.mask for each in self.responses if _ticks(action, each))
        for arg in action.over or [None]:
            step = faulty if fault and faulty and fault.scope.includes(action, arg) else action.step
            monitors = [each for each in self.monitors if _watches(each, action, arg)]
            self.moves.append(Move(len(self.moves), action, arg, step, monitors, ticks))

    def _with_fault(self, step: Callable[..., State], fault: Fault) -> Callable[..., State]:
        def faulty(before: State, *arg: Hashable) -> State:
            after = step(before, *arg)
            try:
                if fault.when is None or truth(fault.when(before, after)):
                    self.has_fault = True
                    after = fault.perturb(before, after)
                    require_state(after)
            except (Exception, SystemExit) as error:
                raise SpecError(f"The fault {fault.name!r} itself failed.") from error
            return after

        return faulty


def _monitors(definition: Definition) -> Iterator[Monitor]:
    unit = DEAD_END << 1
    for requirement in definition.requirements:
        if isinstance(requirement, Response):
            next_unit = unit << requirement.within.bit_length()
            yield Monitor(requirement, unit, mask=next_unit - unit)
            unit = next_unit
        else:
            yield Monitor(requirement)


def _watches(monitor: Monitor, action: Action, arg: Hashable) -> bool:
    it = monitor.requirement
    return it.scope.includes(action, arg) if isinstance(it, Rule) else isinstance(it, Response)


def _ticks(action: Action, monitor: Monitor) -> bool:
    it = monitor.requirement
    return isinstance(it, Response) and (it.per is None or action.name in it.per)
