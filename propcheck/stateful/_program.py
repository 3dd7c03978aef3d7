"""The meaning of a step and of each requirement, written once, as Python source for one spec.

A search runs this for each of millions of transitions, and looping over the requirements there
costs about as much as the user's own functions. So, as `dataclasses` does, we write the loop out.
The source holds no text of the user's: it refers to their objects by generated names.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from textwrap import indent
from types import CodeType
from typing import Any

from propcheck.stateful._declarations import Goal, Invariant, Response, Rule, State, StatePredicate
from propcheck.stateful._moves import DEAD_END, Broken, Monitor, Move
from propcheck.stateful._purity import truth

_FUNCTION = """
def {signature}:
    culprit = taking = after = None
    try:
{body}
    except Broken as broken:
        broken.move = taking
        raise
    except Exception as error:
        raise Broken(culprit, error, taking, after) from None
"""

_VISIT = """
if is_new:
    pass
{invariants}
culprit = "boundary"
if not ({inside}):
    return False
if is_new:
    pass
{goals}
return True
"""

_INVARIANT = """
culprit = {id}
if not {holds}:
    raise Broken(culprit)
"""

_GOAL = """
culprit = {id}
if {holds}:
    {monitor}.triggered += 1
"""

_EACH_ENABLED = """
for move in {moves}:
    culprit = {name}
    if {guard}:
{body}
"""

_STEP = """
taking = move
move.fired = fired = move.fired + 1
after = {step} if fired < move.next_audit else audit(move, before)
left = owed
"""

_RULE = """
culprit = {id}
if {when}:
    {monitor}.triggered += 1
    if {broken}:
        raise Broken(culprit, after=after)
"""

_RESPONSE = """
culprit = {id}
if left and left & {mask}:
    if {cancel} or {response}:
        left &= ~{mask}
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
waiting &= ~{ticks}
if left or after not in known:
    reach(after, left, move.index)
taking = after = None
"""


class Program:
    """The functions that run one spec. Each raises `Broken`.

    - `visit(state, is_new)` checks a state, and says whether it is inside the boundary.
    - `enabled(before)` lists the moves whose guards hold.
    - `takers[move.index](before, owed, move)` checks a step, and gives `(after, owed)`.
    - `expand(before, owed, known, reach)` takes every enabled step, and calls
      `reach(after, owed, move.index)` unless `after` is `known` and nothing is owed. It returns
      the bits of `owed | DEAD_END` that no step could change.
    """

    def __init__(
        self,
        moves: Sequence[Move],
        monitors: Sequence[Monitor],
        boundaries: Sequence[StatePredicate],
        audit: Callable[[Move, State], State],
    ) -> None:
        self._names: dict[str, Any] = {"Broken": Broken, "truth": truth, "audit": audit}
        self.visit: Callable[[State, bool], bool] = self._define(
            "visit(state, is_new)", self._visit(monitors, boundaries)
        )
        self.takers: list[Callable[[State, int, Move], tuple[State, int]]] = []
        enabled, expand = "found = []", f"waiting = owed | {DEAD_END}"
        for _, group in groupby(moves, lambda move: (move.action, move.step, move.monitors)):
            alike = list(group)
            step = self._step(alike[0])
            take = f"culprit = move.action.name{step}return after, left"
            self.takers += [self._define("take(before, owed, move)", take)] * len(alike)
            enabled += self._each_enabled(alike, "found.append(move)")
            expand += self._each_enabled(
                alike, step + _PASS_ON.format(ticks=alike[0].ticks | DEAD_END)
            )
        self.enabled: Callable[[State], list[Move]] = self._define(
            "enabled(before)", enabled + "return found"
        )
        self.expand: Callable[[State, int, Any, Callable[[State, int, int], object]], int] = (
            self._define("expand(before, owed, known, reach)", expand + "return waiting")
        )

    def _visit(self, monitors: Sequence[Monitor], boundaries: Sequence[StatePredicate]) -> str:
        def each(kind: type[Invariant | Goal], template: str) -> str:
            checks = [
                self._fill(template, monitor, holds=self._ask(monitor.requirement.holds, "state"))
                for monitor in monitors
                if isinstance(monitor.requirement, kind)
            ]
            return indent("".join(checks), "    ")

        inside = " and ".join(self._ask(boundary, "state") for boundary in boundaries) or "True"
        invariants, goals = each(Invariant, _INVARIANT), each(Goal, _GOAL)
        return _VISIT.format(invariants=invariants, inside=inside, goals=goals)

    def _each_enabled(self, moves: list[Move], body: str) -> str:
        action = moves[0].action
        return _EACH_ENABLED.format(
            moves=self._name(moves),
            name=self._name(action.name),
            guard=self._ask(action.when, _arguments(moves[0])),
            body=indent(body, " " * 8),
        )

    def _step(self, move: Move) -> str:
        source = _STEP.format(step=f"{self._name(move.step)}({_arguments(move)})")
        for monitor in move.monitors:
            match monitor.requirement:
                case Rule(test=test, wanted=wanted, when=when):
                    broken = ("not " if wanted else "") + self._ask(test)
                    source += self._fill(_RULE, monitor, when=self._ask(when), broken=broken)
                case Response() as it:
                    source += self._fill(
                        _RESPONSE,
                        monitor,
                        trigger=self._ask(it.trigger),
                        response=self._ask(it.response),
                        cancel=it.cancel is not None and self._ask(it.cancel),
                        ticks=bool(move.ticks & monitor.mask),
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

    def _name(self, value: object) -> str:
        name = f"_{len(self._names)}"
        self._names[name] = value
        return name

    def _define(self, signature: str, body: str) -> Any:
        defined: dict[str, Any] = {}
        source = _FUNCTION.format(signature=signature, body=indent(body, " " * 8))
        exec(_compiled(source), self._names, defined)
        return defined.popitem()[1]


def _arguments(move: Move) -> str:
    return "before, move.arg" if move.action.over else "before"


@lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    # Reports leave out the frames of files in this package.
    return compile(source, f"{__file__}:generated", "exec")
