"""The parts of a running spec: its moves, its counters, and the way in which it breaks."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from propcheck.spec._declarations import Action, Requirement, State

# The countdowns of a search node are packed in one integer, `owed`. Its lowest bit is spare, so
# that the same integer can say that a node has no step at all.
DEAD_END = 1


@dataclass(eq=False, slots=True)
class Monitor:
    """A requirement at work. A response counts down in the bits of `mask`, by `unit`."""

    requirement: Requirement
    unit: int = 0
    mask: int = 0
    triggered: int = 0


@dataclass(eq=False, slots=True)
class Move:
    """An action with one of its arguments. `ticks` masks the countdowns that it lowers."""

    index: int
    action: Action
    arg: Hashable
    step: Callable[..., State]
    monitors: list[Monitor]
    ticks: int
    fired: int = 0
    next_audit: int = 0

    def apply(self, state: State) -> State:
        return self.step(state, self.arg) if self.action.over else self.step(state)


@dataclass(eq=False)
class Broken(Exception):
    """`culprit`, a requirement's id or an action's name, does not hold or raised `error`.

    `move` is the move that was being tried. From `take`, `after` is its result if it had one.
    """

    culprit: str
    error: BaseException | None = None
    move: Move | None = None
    after: State = None
