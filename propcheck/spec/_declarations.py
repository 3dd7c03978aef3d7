"""What a `Spec` is made of, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from propcheck.checking._truth import truth

R = TypeVar("R")

DEADLOCK = "deadlock"

State: TypeAlias = Any
StatePredicate: TypeAlias = Callable[[State], object]
StepPredicate: TypeAlias = Callable[[State, State], object]


@dataclass(frozen=True)
class Action:
    name: str
    step: Callable[..., State]
    over: tuple[Hashable, ...] | None
    when: Callable[..., object] | None
    weight: float


@dataclass(frozen=True)
class Scope:
    """The steps that a rule or a fault is about."""

    on: tuple[str, ...] | None
    arg: Callable[[Any], object] | None

    def includes(self, action: Action, arg: Hashable) -> bool:
        if self.on is not None and action.name not in self.on:
            return False
        if self.arg is None:
            return True
        if action.over is None:
            return False
        return truth(self.arg(arg), f"For {action.name}({arg!r}), arg=")


@dataclass(frozen=True)
class Requirement:
    id: str
    text: str | None


@dataclass(frozen=True)
class Invariant(Requirement):
    holds: StatePredicate


@dataclass(frozen=True)
class Goal(Requirement):
    holds: StatePredicate


@dataclass(frozen=True)
class Rule(Requirement):
    """A `rule` wants `test` to be true, and a `never` wants it to be false."""

    test: StepPredicate
    wanted: bool
    when: StepPredicate | None
    scope: Scope


@dataclass(frozen=True)
class Response(Requirement):
    trigger: StepPredicate
    response: StepPredicate
    cancel: StepPredicate | None
    within: int
    per: tuple[str, ...] | None


@dataclass(frozen=True)
class Fault:
    name: str
    perturb: Callable[[State, State], State]
    when: StepPredicate | None
    scope: Scope
    caught_by: str | None


@dataclass(frozen=True)
class Definition:
    initial: tuple[State, ...]
    actions: tuple[Action, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    faults: tuple[Fault, ...] = ()
    terminals: tuple[StatePredicate, ...] = ()
    boundaries: tuple[StatePredicate, ...] = ()
    symmetry: Callable[[State], Hashable] | None = None

    def all(self, kind: type[R]) -> list[R]:
        """The requirements of one kind, in the order declared."""
        return [each for each in self.requirements if isinstance(each, kind)]
