"""What a `Spec` is made of. Each kind of requirement checks and counts itself."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, ClassVar, TypeAlias, TypeVar

from propcheck.checking._truth import passes, truth
from propcheck.reporting._show import show

R = TypeVar("R")

DEADLOCK = "deadlock"

State: TypeAlias = Any
StatePredicate: TypeAlias = Callable[[State], object]
StepPredicate: TypeAlias = Callable[[State, State], object]
# A requirement after its `quick_test`, and then the rest. A list is slower to loop over.
Watchers: TypeAlias = "tuple[StepPredicate, bool, StepRequirement, Watchers] | None"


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

    def need_known(self, owner: str, actions: dict[str, Action]) -> None:
        need_names(owner, "on", self.on or (), actions)
        if self.arg and not any(actions[name].over for name in self.on or actions):
            raise ValueError(f"{owner!r} has arg=, but none of its actions has over=.")


@dataclass(frozen=True)
class Fault:
    name: str
    perturb: Callable[[State, State], State]
    when: StepPredicate | None
    scope: Scope
    caught_by: str | None


@dataclass(eq=False, slots=True)
class Move:
    """An action with one of its arguments, in one run of a spec."""

    index: int
    action: Action
    arg: Hashable
    step: Callable[..., State]
    has_arg: bool
    watchers: Watchers
    ticks: int  # the masks of the countdowns that it lowers
    fired: int = 0
    next_audit: int = 0

    def apply(self, state: State) -> State:
        return self.step(state, self.arg) if self.has_arg else self.step(state)

    def is_watched_by(self, requirement: StepRequirement) -> bool:
        rest = self.watchers
        while rest and rest[2] is not requirement:
            rest = rest[3]
        return rest is not None


@dataclass(eq=False)
class Broken(Exception):
    """`culprit`, a requirement's id or an action's name, does not hold or raised `error`.

    `move` is the move that was being tried, and `after` is its result if it had one.
    """

    culprit: str
    error: BaseException | None = None
    move: Move | None = None
    after: State = None

    @property
    def is_refusal(self) -> bool:
        """Whether the culprit answered no, as opposed to giving no answer."""
        return isinstance(self.error, AssertionError | None)


@dataclass
class Requirement:
    """Each run of a spec counts in copies of its own.

    A search meets a requirement millions of times, and nearly always has nothing to do. So it asks
    the predicate that `quick_test` names, and calls `check` only for an unusual answer.
    """

    kind: ClassVar[str]
    id: str
    text: str | None
    triggered: int = field(default=0, kw_only=True, compare=False)

    def quick_test(self) -> tuple[Callable[..., object], bool]:
        raise NotImplementedError

    def count(self, states: int, moves: list[Move]) -> int:
        """How often it had something to check, in a run with this many `states`."""
        return self.triggered

    def need_known(self, actions: dict[str, Action]) -> None:
        """Refuse to refer to an action that was never declared."""

    def question(self, before: State, after: State) -> tuple[Any, ...] | None:
        """The predicate that was false if this broke on a step, and then its arguments."""
        return None


@dataclass
class Invariant(Requirement):
    kind = "invariant"
    holds: StatePredicate

    def quick_test(self) -> tuple[StatePredicate, bool]:
        return self.holds, True

    def check(self, answer: object) -> None:
        if not passes(answer):
            raise Broken(self.id)

    def count(self, states: int, moves: list[Move]) -> int:
        return states

    def question(self, before: State, after: State) -> tuple[Any, ...]:
        return self.holds, after


@dataclass
class Goal(Requirement):
    """No one state can break it. It counts the states that meet its `goal`."""

    goal: StatePredicate

    def quick_test(self) -> tuple[StatePredicate, bool]:
        return self.goal, False

    def check(self, answer: object) -> None:
        self.triggered += answer is True or passes(answer)


class Reachable(Goal):
    kind = "reachable"


class Liveness(Goal):
    """A run breaks it by starting to wait, and then going round a fair loop for ever."""

    # Whether the goal ends the wait. If not, the loop need only pass a state that misses the goal.
    is_met_once: ClassVar[bool] = True
    is_due_at_start: ClassVar[bool] = False
    failure: ClassVar[str] = "The goal is never met."

    def triggers(self, positions: list[int], states: list[State]) -> list[int]:
        """Those of the positions whose states start a wait."""
        return []


class Eventually(Liveness):
    kind = "eventually"
    is_due_at_start = True


class Settles(Liveness):
    kind = "settles"
    is_met_once = False
    failure = "It does not come to hold for good."


@dataclass
class LeadsTo(Liveness):
    kind = "leads_to"
    failure = "The goal is never met after the trigger."
    trigger: StatePredicate

    def quick_test(self) -> tuple[StatePredicate, bool]:
        trigger, goal = self.trigger, self.goal

        def ask_both(state: State) -> object:
            if (answer := goal(state)) is not False and answer is not True:
                passes(answer)
            return trigger(state)

        return ask_both, False

    def check(self, answer: object) -> None:
        self.triggered += truth(answer)

    def triggers(self, positions: list[int], states: list[State]) -> list[int]:
        trigger = self.trigger
        return [position for position in positions if trigger(states[position])]


class StepRequirement(Requirement):
    mask = 0  # the bits of `owed` that hold its countdown

    def watches(self, action: Action, arg: Hashable) -> bool:
        return True

    def check(self, answer: object, before: State, after: State, owed: int, move: Move) -> int:
        """Raise `Broken`, or give what is owed now. It is called whenever its countdown runs."""
        raise NotImplementedError


@dataclass
class Rule(StepRequirement):
    kind = "rule"
    wanted: ClassVar[bool] = True
    test: StepPredicate
    when: StepPredicate | None
    scope: Scope

    def watches(self, action: Action, arg: Hashable) -> bool:
        return self.scope.includes(action, arg)

    def quick_test(self) -> tuple[StepPredicate, bool]:
        return (self.test, self.wanted) if self.when is None else (self.when, False)

    def check(self, answer: object, before: State, after: State, owed: int, move: Move) -> int:
        if self.when is not None:
            if answer is not True and not truth(answer):
                return owed
            self.triggered += 1
            answer = self.test(before, after)
        if answer is not self.wanted and (not passes(answer) if self.wanted else truth(answer)):
            raise Broken(self.id)
        return owed

    def count(self, states: int, moves: list[Move]) -> int:
        if self.when is not None:
            return self.triggered
        return sum(move.fired for move in moves if move.is_watched_by(self))

    def need_known(self, actions: dict[str, Action]) -> None:
        self.scope.need_known(self.id, actions)

    def question(self, before: State, after: State) -> tuple[Any, ...] | None:
        return (self.test, before, after) if self.wanted else None


class Never(Rule):
    kind = "never"
    wanted = False


@dataclass
class Response(StepRequirement):
    """All countdowns are packed in one integer, `owed`. This one's starts at the bit `unit`."""

    kind = "response"
    trigger: StepPredicate
    response: StepPredicate
    cancel: StepPredicate | None
    within: int
    per: tuple[str, ...] | None
    unit: int

    def __post_init__(self) -> None:
        self.mask = (self.unit << self.within.bit_length()) - self.unit

    def quick_test(self) -> tuple[StepPredicate, bool]:
        return self.trigger, False

    def check(self, answer: object, before: State, after: State, owed: int, move: Move) -> int:
        if owed & self.mask:
            if (
                (self.cancel is not None and passes(self.cancel(before, after)))
                or (reply := self.response(before, after)) is True
                or (reply is not False and passes(reply))
            ):
                owed &= ~self.mask
            elif move.ticks & self.mask:
                owed -= self.unit
                if not owed & self.mask:
                    raise Broken(self.id)
        if answer is False or not (answer is True or truth(answer)):
            return owed
        self.triggered += 1
        return owed if owed & self.mask else owed + self.within * self.unit

    def is_lowered_by(self, action: Action) -> bool:
        return self.per is None or action.name in self.per

    def need_known(self, actions: dict[str, Action]) -> None:
        need_names(self.id, "per", self.per or (), actions)


@dataclass(frozen=True)
class Definition:
    initial: tuple[State, ...]
    actions: tuple[Action, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    faults: tuple[Fault, ...] = ()
    terminals: tuple[StatePredicate, ...] = ()
    boundaries: tuple[StatePredicate, ...] = ()
    symmetry: Callable[[State], Hashable] | None = None
    weakly_fair: tuple[str, ...] = ()
    strongly_fair: tuple[str, ...] = ()

    def all(self, kind: type[R]) -> list[R]:
        """The requirements of one kind, in the order declared."""
        return [each for each in self.requirements if isinstance(each, kind)]

    def find(self, id: str) -> Requirement | None:
        """The requirement with this id. A culprit that has none is an action, or the like."""
        return next((each for each in self.requirements if each.id == id), None)

    def need_complete(self) -> None:
        """Refuse the mistakes that show only once everything has been declared."""
        if not self.actions:
            raise ValueError("The spec has no actions.\nHint: add one with .action(name, step).")
        actions = {action.name: action for action in self.actions}
        for requirement in self.requirements:
            requirement.need_known(actions)
        need_names("Spec.fair", "action", self.weakly_fair + self.strongly_fair, actions)
        catchers = [*(requirement.id for requirement in self.requirements), DEADLOCK]
        for fault in self.faults:
            fault.scope.need_known(fault.name, actions)
            if fault.caught_by is not None:
                need_names(fault.name, "caught_by", [fault.caught_by], catchers)
        for state in self.initial:
            if not all(truth(inside(state)) for inside in self.boundaries):
                raise ValueError(
                    f"The boundary excludes the initial state {show(state)}.\n"
                    "Hint: a boundary says where to stay, so it must be true there."
                )


def need_names(owner: str, option: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = get_close_matches(str(name), known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"choose from {show(list(known))}."
            raise ValueError(f"{owner!r} has the unknown name {name!r} in {option}.\nHint: {hint}")
