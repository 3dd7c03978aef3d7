"""Climb a score, by editing the best case so far and keeping whatever is no worse."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

from propcheck.checking.guided._corpus import LARGEST, Peak, State
from propcheck.checking.guided._editable import Editable, Job, Trial, Variable, assigned
from propcheck.checking.guided._mutate import PRINTABLE
from propcheck.checking.guided._tracer import Number
from propcheck.engine._recording import Plan

_EDITS = 24  # at random, in one job
_VARIABLES = 6  # that are turned in one job
_MOST_STEPS = 40  # of one variable
_LETTERS = 64  # the longest first step of a character, which keeps it near ASCII
_VAST = 2.0**1000


class Climb:
    """`height` gives that of the case that has just run, or `None` if it has none."""

    def __init__(
        self,
        state: State,
        peak: Peak,
        height: Callable[[], Number | None],
        *,
        sites: Collection[int] = (),
    ) -> None:
        self._state, self.peak, self._height, self._sites = state, peak, height, sites
        self._steps: dict[int, Number] = {}  # the last that was useful, by a variable's position
        self._scanned = -1
        # Of turning variables, and of random edits. The first is the better bet for numbers.
        self._gains = [3, 1] if peak.case.numbers and not sites else [1, 2]

    def job(self) -> Job[None]:
        """One kind of move or the other, by how often each has led up."""
        peak, mutator = self.peak, self._state.mutator
        before, roll = peak.height, mutator.random()
        turns = bool(peak.case.variables) and roll < self._gains[0] / sum(self._gains)
        if turns:
            yield from self._turn_variables()
            if peak.height == before and not self._sites:
                yield from self._scan()
        else:
            for count in range(_EDITS):
                yield from self._try(mutator.mutate(peak.case, is_gentle=count % 3 > 0))
        self._gains[not turns] += peak.height > before

    def _try(self, plan: Plan, *, is_needed: bool = False) -> Job[int]:
        """1 if the case is higher, 0 if it is level, and -1 if it is lower."""
        peak, before = self.peak, self.peak.height
        peak.stale += 1
        trial = Trial(plan, self._sites, is_needed=is_needed)
        if not (yield trial) or (height := self._height()) is None:
            return -1
        if height < before or self._state.last.size > LARGEST:
            return -1
        if self._sites and height == before and self._state.last.size > peak.case.size:
            return 0
        peak.case, peak.height = self._state.last, height
        if height > before:
            peak.stale = 0
        return int(height > before)

    def _turn_variables(self) -> Job[None]:
        start = self.peak.case
        for position in self._state.mutator.some(range(len(start.variables)), _VARIABLES):
            yield from self._turn(position)
        yield from self._go_further(start)
        # On a ridge, only two variables together lead up.
        for _ in range(_VARIABLES if start.variables[1:] and self.peak.stale else 0):
            start, mutator = self.peak.case, self._state.mutator
            scale, values = mutator.pick((0.25, 1, 1, 8)), {}
            for position in mutator.some(range(len(start.variables)), mutator.pick((2, 3, 6))):
                variable = start.variables[position]
                step = self._steps.get(position, 1) * scale * mutator.pick((1, -1, 1, -1, 2, -2))
                values[variable] = _moved(variable, step) if abs(step) < _VAST else variable.value
            if values and (yield from self._try(assigned(values))) > 0:
                yield from self._go_further(start)

    def _turn(self, position: int) -> Job[None]:
        """Lengthen the step while it leads up. Otherwise try the other way, then a shorter one."""
        step, misses = self._steps.get(position), 0
        for _ in range(_MOST_STEPS):
            if position >= len(numbers := self.peak.case.variables):
                return
            variable = numbers[position]
            if not step or abs(step) > _VAST or _moved(variable, step) == _moved(variable, -step):
                step = self._first_step(variable)
            outcome = -1
            if (value := _moved(variable, step)) != variable.value:
                outcome = yield from self._try(assigned({variable: value}))
            if outcome > 0:
                step, misses = step * 2, 0
            elif (misses := misses + 1) % 2:
                step = -step
            else:
                step = step * 4 if outcome == 0 else _quarter(step)
            self._steps[position] = step
            if misses == (2 if len(numbers) > _VARIABLES else 4):
                return

    def _scan(self) -> Job[None]:
        """A character may be just right or wrong, with no slope. Try each in one that is wrong."""
        for _ in range(len(self.peak.case.characters())):
            if not (characters := self.peak.case.characters()):
                return
            self._scanned += 1
            variable = characters[self._scanned % len(characters)]
            codes = PRINTABLE.encode() if variable.form == "char" else range(256)
            others = (assigned({variable: code}) for code in codes if code != variable.value)
            if (yield from self._try(next(others), is_needed=True)) == 0:
                for plan in others:
                    if (yield from self._try(plan, is_needed=True)):
                        break
                return

    def _first_step(self, variable: Variable) -> Number:
        is_bounded = abs(variable.low) < _VAST > abs(variable.high)
        reach = (
            variable.high - variable.low if is_bounded else min(abs(variable.value) + 1000, _VAST)
        )
        reach = _LETTERS if variable.form == "char" else reach
        step = reach * self._state.mutator.pick((1, -1, 0.25, -0.25, 0.01, -0.01))
        return _whole(step) if type(variable.value) is int else float(step)

    def _go_further(self, start: Editable) -> Job[None]:
        """Repeat all that has changed since `start`, for as long as that leads up."""
        for _ in range(_MOST_STEPS):
            now = self.peak.case.variables
            if len(now) != len(start.variables):
                return
            pairs = zip(start.variables, now, strict=True)
            values = {
                new: _moved(new, new.value - old.value)
                for old, new in pairs
                if old.value != new.value and type(old.value) is type(new.value)
            }
            if len(values) < 2 or (yield from self._try(assigned(values))) <= 0:
                return


def _moved(variable: Variable, step: Number) -> Number:
    value = variable.value + (_whole(step) if type(variable.value) is int else step)
    return min(max(value, variable.low), variable.high) if value - value == 0 else variable.value


def _whole(step: Number) -> int:
    return math.ceil(step) if step > 0 else math.floor(step)


def _quarter(step: Number) -> Number:
    """An integer's step ends at 0, and is then chosen afresh."""
    if type(step) is int:
        return 0 if abs(step) == 1 else _whole(step / 4)
    return step / 4
