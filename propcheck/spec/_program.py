"""The meaning of a step and of each requirement, written once, as Python source for one spec.

A search runs this for each of millions of transitions, and looping over the requirements there
costs about as much as the user's own functions. So, as `dataclasses` does, we write the loop out.
The source holds no text of the user's: it refers to their objects by generated names.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from types import CodeType
from typing import Any

from propcheck.checking._truth import passes, truth
from propcheck.spec._declarations import Goal, Invariant, Response, Rule, State, StatePredicate
from propcheck.spec._moves import DEAD_END, Broken, Monitor, Move

_FUNCTION = """
def {signature}:
    move = after = None
    try:
{body}
    except Broken as broken:
        broken.move = move
        raise
    except (Exception, SystemExit) as error:
        __tracebackhide__ = True
        raise Broken(culprit, error, move, after) from None
"""

_VISIT = """
{invariants}
{boundaries}
{goals}
return True
"""

_BOUNDARY = """
culprit = "boundary"
if not {inside}:
    return False
"""

_INVARIANT = """
culprit = {id}
if is_new and not {holds}:
    raise Broken(culprit)
"""

_GOAL = """
culprit = {id}
if is_new and {holds}:
    {monitor}.triggered += 1
"""

_EACH_ENABLED = """
for move in {moves}:
    culprit = {name}
    if {guard}:
{body}
"""

_STEP = """
move.fired = fired = move.fired + 1
after = audit(move, before) if fired >= move.next_audit else {step}
left = owed
"""

_RULE = """
culprit = {id}
if {when}:
    {count}
    if {broken}:
        raise Broken(culprit, after=after)
"""

_RESPONSE = """
culprit = {id}
if left and left & {mask}:
    if {cancel} or {response}:
        left &= {others}
    elif {ticks}:
        left -= {unit}
        if not left & {mask}:
            raise Broken(culprit, after=after)
if {trigger}:
    {monitor}.triggered += 1
    if not left & {mask}:
        left += {within} * {unit}
"""

_PASS_ON = """
waiting = {waiting}
if left or after not in known:
    reach(after, left, move.index)
"""


class Program:
    """The functions that run one spec, each made on first use. They raise `Broken`."""

    def __init__(
        self,
        moves: Sequence[Move],
        monitors: Sequence[Monitor],
        boundaries: Sequence[StatePredicate],
        audit: Callable[[Move, State], State],
    ) -> None:
        self._monitors, self._boundaries = monitors, boundaries
        self._masks = sum(monitor.mask for monitor in monitors)
        self._names: dict[str, Any] = {"Broken": Broken, "audit": audit}
        self._names |= {"truth": truth, "passes": passes}
        # Moves that differ only in their argument share their code.
        runs = groupby(moves, lambda move: (move.action, move.step, move.monitors))
        self._groups = [list(alike) for _, alike in runs]
        self._leaders = {move: alike[0] for alike in self._groups for move in alike}
        self._takers: dict[Move, Callable[[State, int, Move], tuple[State, int]]] = {}

    @cached_property
    def visit(self) -> Callable[[State, bool], bool]:
        """`visit(state, is_new)` checks a state, and says whether it is inside the boundary."""
        boundaries = [_BOUNDARY.format(inside=self._ask(it, "state")) for it in self._boundaries]
        invariants, goals = self._checks(Invariant, _INVARIANT), self._checks(Goal, _GOAL)
        body = _VISIT.format(invariants=invariants, boundaries="".join(boundaries), goals=goals)
        return self._define("visit(state, is_new)", body)

    @cached_property
    def enabled(self) -> Callable[[State], list[Move]]:
        """`enabled(before)` lists the moves whose guards hold."""
        loops = [self._each_enabled(alike, "found.append(move)") for alike in self._groups]
        return self._define("enabled(before)", "\n".join(["found = []", *loops, "return found"]))

    @cached_property
    def expand(self) -> Callable[[State, int, Any, Callable[[State, int, int], object]], int]:
        """`expand(before, owed, known, reach)` takes every enabled step.

        It calls `reach(after, owed, move.index)` unless `after` is `known` and nothing is owed,
        and returns the bits of `owed | DEAD_END` that no step could change.
        """
        lines = [f"waiting = owed | {DEAD_END}"]
        for alike in self._groups:
            unmoved = self._masks & ~alike[0].ticks
            pass_on = _PASS_ON.format(waiting=unmoved and f"waiting and waiting & {unmoved}")
            lines.append(self._each_enabled(alike, self._step(alike[0]) + pass_on))
        body = "\n".join([*lines, "return waiting"])
        return self._define("expand(before, owed, known, reach)", body)

    def take(self, before: State, owed: int, move: Move) -> tuple[State, int]:
        """Check one step. The state that it leads to, and what is owed there."""
        leader = self._leaders[move]
        if leader not in self._takers:
            body = (
                f"move, culprit = chosen, chosen.action.name{self._step(leader)}return after, left"
            )
            self._takers[leader] = self._define("take(before, owed, chosen)", body)
        return self._takers[leader](before, owed, move)

    def _checks(self, kind: type[Invariant | Goal], template: str) -> str:
        checks = [
            self._fill(template, monitor, holds=self._demand(monitor.requirement.holds, "state"))
            for monitor in self._monitors
            if isinstance(monitor.requirement, kind)
        ]
        return "".join(checks)

    def _each_enabled(self, moves: list[Move], body: str) -> str:
        action = moves[0].action
        return _EACH_ENABLED.format(
            moves=self._name(moves),
            name=self._name(action.name),
            guard=self._ask(action.when, _arguments(moves[0])),
            body=_indented(body),
        )

    def _step(self, move: Move) -> str:
        source = _STEP.format(step=f"{self._name(move.step)}({_arguments(move)})")
        for monitor in move.monitors:
            match monitor.requirement:
                case Rule(test=test, wanted=wanted, when=when):
                    broken = f"not {self._demand(test)}" if wanted else self._ask(test)
                    # Without `when`, the counts of its moves say how often it was triggered.
                    count = f"{self._name(monitor)}.triggered += 1" if when is not None else ""
                    source += self._fill(
                        _RULE, monitor, when=self._ask(when), count=count, broken=broken
                    )
                case Response() as it:
                    source += self._fill(
                        _RESPONSE,
                        monitor,
                        trigger=self._ask(it.trigger),
                        response=self._demand(it.response),
                        cancel=it.cancel is not None and self._demand(it.cancel),
                        ticks=bool(move.ticks & monitor.mask),
                        others=self._masks & ~monitor.mask,
                        within=int(it.within),
                    )
        return source

    def _fill(self, template: str, monitor: Monitor, **parts: object) -> str:
        id, name = self._name(monitor.requirement.id), self._name(monitor)
        return template.format(id=id, monitor=name, mask=monitor.mask, unit=monitor.unit, **parts)

    def _ask(self, predicate: object, arguments: str = "before, after") -> str:
        """An expression for `truth(predicate(...))` that spares a plain answer the second call."""
        if predicate is None:
            return "True"
        call = f"{self._name(predicate)}({arguments})"
        return f"((answer := {call}) is not False and (answer is True or truth(answer)))"

    def _demand(self, predicate: object, arguments: str = "before, after") -> str:
        """Likewise for `passes(predicate(...))`, whose usual answer is `True`."""
        call = f"{self._name(predicate)}({arguments})"
        return f"((answer := {call}) is True or (answer is not False and passes(answer)))"

    def _name(self, value: object) -> str:
        name = f"_{len(self._names)}"
        self._names[name] = value
        return name

    def _define(self, signature: str, body: str) -> Callable[..., Any]:
        defined: dict[str, Callable[..., Any]] = {}
        source = _FUNCTION.format(signature=signature, body=_indented(body))
        exec(_compiled(source), self._names, defined)
        return defined.popitem()[1]


def _indented(source: str) -> str:
    return f"\n{source}".replace("\n", "\n        ")


def _arguments(move: Move) -> str:
    return "before, move.arg" if move.action.over else "before"


@lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<propcheck spec>", "exec")
