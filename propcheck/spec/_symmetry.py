"""Spot checks of a symmetry key, since a wrong one hides states from the search."""

from __future__ import annotations

from collections.abc import Hashable

from propcheck.checking._truth import SpecError
from propcheck.reporting._show import show
from propcheck.spec._declarations import Definition, State
from propcheck.spec._moves import Broken, Move
from propcheck.spec._purity import next_spot_check
from propcheck.spec._semantics import Semantics

_ALWAYS_KEPT = 2000
_THEN_ONE_IN = 97


class CheckedSymmetry:
    """Gives the keys of states, and compares some of the states that turn out to share one."""

    def __init__(self, definition: Definition) -> None:
        self._semantics = Semantics(definition)
        self.witnesses: dict[Hashable, State] = {}
        self._passed_over = 0
        self._pairs = 0
        self._next_check = 0

    def key(self, state: State) -> Hashable:
        key = self._semantics.key(state)
        witness = self.witnesses.get(key)
        if witness is None:
            self._passed_over += 1
            if len(self.witnesses) < _ALWAYS_KEPT or self._passed_over % _THEN_ONE_IN == 0:
                self.witnesses[key] = state
        elif witness != state:
            self._pairs += 1
            if self._pairs >= self._next_check:
                self._next_check = next_spot_check(self._pairs, dense=512)
                self._compare(witness, state)
        return key

    def _compare(self, one: State, other: State) -> None:
        for aspect, describe in (
            ("what holds in them", self._requirements),
            ("where their steps lead", self._successors),
        ):
            if describe(one) != describe(other):
                error = SpecError(
                    f"The symmetry key merges two states that differ in {aspect}:\n"
                    f"  {show(one)}\n  {show(other)}\n"
                    "Hint: a key may drop only what no guard, step or requirement can tell apart."
                )
                raise Broken("symmetry", error)

    def _requirements(self, state: State) -> object:
        semantics = self._semantics
        for monitor in semantics.monitors:
            monitor.triggered = 0
        try:
            is_inside = semantics.visit(state, True)
            is_end = is_inside and not semantics.enabled(state) and semantics.is_terminal(state)
        except Broken as broken:
            return broken.culprit
        return is_inside, is_end, [monitor.triggered for monitor in semantics.monitors]

    def _successors(self, state: State) -> object:
        semantics = self._semantics
        try:
            moves = semantics.enabled(state) if semantics.visit(state, True) else []
        except Broken as broken:
            return broken.culprit
        all_owed = sum(monitor.mask for monitor in semantics.responses)
        return {self._outcome(state, owed, move) for owed in {0, all_owed} for move in moves}

    def _outcome(self, state: State, owed: int, move: Move) -> Hashable:
        try:
            after, left = self._semantics.take(state, owed, move)
            return owed, self._semantics.key(after), left
        except Broken as broken:
            return broken.culprit
