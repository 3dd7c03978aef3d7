"""Solve a numeric comparison, by the secant method on the difference of its operands."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from propcheck.checking.guided._corpus import State
from propcheck.checking.guided._editable import Editable, Job, Trial, Variable, assigned
from propcheck.checking.guided._substitute import repaired
from propcheck.checking.guided._tracer import Number, Trace, watching

Gaps: TypeAlias = dict[int, list[Number]]
Direction: TypeAlias = dict[Variable, Number]  # how far each variable turns in one step

_MOST_NUMBERS, _MOST_CHARACTERS = 12, 8  # that are tried in one case
_MOST_DIRECTIONS = 30
_MOST_GOALS = 6
_MOST_MODULI = 3
_MOST_STEPS = 80
_MOST_SETBACKS = 3  # steps in a row that come no nearer, before the root is bracketed
_GROWTH = 16  # of a step that has changed nothing, as with `n >> 16` or `n // 3600`
_MOST_GROWTHS = 12
_PRECISION = 2**20  # A float's first step is this share of it, and so is a gap that counts as none.
_NUDGE = 2**36  # and this share takes it from a root to either side
_VAST = Fraction(2**1023)


class _Place(NamedTuple):
    """One evaluation of a comparison."""

    site: int
    turn: int

    def gap(self, gaps: Gaps) -> Number | None:
        return found[self.turn] if len(found := gaps.get(self.site, ())) > self.turn else None


def solve_numbers(state: State, case: Editable, trace: Trace) -> Job[None]:
    """Turn each variable a little, and follow those that move an open comparison."""
    gaps, moduli = trace.gaps, trace.moduli[-_MOST_MODULI:]
    goals = _goals(state, gaps)
    equations = [site for site, found in gaps.items() if 0 in found][-_MOST_GOALS:]
    sites = watching([*equations, *(place.site for place in goals)])
    some = state.mutator.some
    variables = [
        *some(case.numbers + case.spelt_numbers(), _MOST_NUMBERS),
        *some(case.lengths, 2),
        *some(case.characters() if goals else [], _MOST_CHARACTERS),
    ]
    directions: deque[Direction] = deque(
        {variable: _small_step(variable)} for variable in variables
    )
    blocked: dict[_Place, list[tuple[Direction, Number]]] = defaultdict(list)
    for _ in range(_MOST_DIRECTIONS):
        if not (directions and goals):
            return
        direction = directions.popleft()
        line = _Line(state, direction, sites, case.fields)
        moved = yield from line.explore(gaps, [*goals])
        for place, (step, gap) in moved.items():
            points = place, gaps[place.site][place.turn], step, gap
            if (yield from line.solve_modulo(*points, moduli)) or (
                yield from line.find_root(*points)
            ):
                state.corpus.solve(goal := goals.pop(place))
                if goal != (place.site, "equal"):
                    state.promote(place.site)
        if line.spoils:
            # Two variables that spoil the same equation can turn together so that it still holds.
            place, slope = line.spoils
            for other, other_slope in blocked[place][-1:]:
                directions.append(_combined(direction, other_slope, other, -slope))
            blocked[place].append((direction, slope))
            # So can one alone, by a whole period.
            if len(direction) == 1 and all(type(by) is int for by in direction.values()):
                for period in moduli:
                    directions += [{it: by * period for it, by in direction.items()}]


def _goals(state: State, gaps: Gaps) -> dict[_Place, Hashable]:
    goals: dict[_Place, Hashable] = {}
    for site, found in reversed(gaps.items()):
        turn = min(range(len(found)), key=lambda at: abs(found[at]))
        goal: Hashable = site, "equal"
        if not found[turn]:
            if any(found[:-1]) or not found[-1]:
                continue
            turn = len(found) - 1  # A loop that goes on while its operands are equal has stopped.
            goal = site, "equal", turn
        if len(goals) < _MOST_GOALS and state.corpus.is_worth_trying((goal, "by secant")):
            goals |= {} if goal in state.corpus.solved else {_Place(site, turn): goal}
    return goals


def _small_step(variable: Variable) -> Number:
    step = 1 if type(variable.value) is int else max(abs(variable.value), 1.0) / _PRECISION
    return step if variable.value + step <= variable.high else -step


def _combined(one: Direction, times: Number, other: Direction, other_times: Number) -> Direction:
    if type(times) is int and type(other_times) is int:
        common = math.gcd(times, other_times)
        times, other_times = times // common, other_times // common
    sums = {
        variable: Fraction(one.get(variable, 0)) * Fraction(times)
        + Fraction(other.get(variable, 0)) * Fraction(other_times)
        for variable in one | other
    }
    return {variable: _like(variable, total) for variable, total in sums.items()}


def _like(variable: Variable, value: Fraction) -> Number:
    if type(variable.value) is int:
        return round(value)
    return float(min(max(value, -_VAST), _VAST))


class _Line:
    """The cases some number of steps away in one direction. Fractions keep long integers exact."""

    def __init__(
        self, state: State, direction: Direction, sites: set[int], fields: list[int]
    ) -> None:
        self._state, self._direction, self._sites = state, direction, sites
        self._fields = fields
        self._is_whole = all(type(variable.value) is int for variable in direction)
        self.spoils: tuple[_Place, Number] | None = None  # an equation that held, and by how much

    def _values(self, steps: Fraction) -> dict[Variable, Number]:
        return {
            variable: min(
                max(_like(variable, Fraction(variable.value) + steps * Fraction(by)), variable.low),
                variable.high,
            )
            for variable, by in self._direction.items()
        }

    def _gaps(self, steps: Fraction) -> Job[Gaps]:
        return (yield from self._run(self._values(steps)))

    def _run(self, values: dict[Variable, Number]) -> Job[Gaps]:
        has_run = yield from repaired(
            self._state, Trial(assigned(values), self._sites), self._fields
        )
        return self._state.tracer.gaps if has_run else {}

    def explore(
        self, before: Gaps, places: list[_Place]
    ) -> Job[dict[_Place, tuple[Fraction, Number]]]:
        """For each place that this direction moves: some number of steps, and its gap there."""
        moved: dict[_Place, tuple[Fraction, Number]] = {}
        steps, last = Fraction(1), None
        is_narrow = all(
            variable.form == "char" or variable.high - variable.low <= 255
            for variable in self._direction
        )
        for _ in range(1 if is_narrow else _MOST_GROWTHS):
            if not places or (values := self._values(steps)) == last:
                break
            gaps, last = (yield from self._run(values)), values
            reached = [(it, gap) for it in places if (gap := it.gap(gaps)) is not None]
            if steps == 1 and len(reached) < len(places):
                self.spoils = next(_spoilt(before, gaps), None)
                if not reached and not self.spoils:  # It is at the edge of what gets this far.
                    steps = -steps
                    gaps = yield from self._gaps(steps)
                    reached = [(it, gap) for it in places if (gap := it.gap(gaps)) is not None]
            moved |= {it: (steps, gap) for it, gap in reached if gap != it.gap(before)}
            places = [place for place, _ in reached if place not in moved]
            steps *= _GROWTH
        return moved

    def solve_modulo(
        self, place: _Place, first: Number, steps: Fraction, second: Number, moduli: list[int]
    ) -> Job[bool]:
        """Whether the operands were made equal, by taking their gap for linear in some modulus."""
        if not (self._is_whole and type(first) is int and type(second) is int):
            return False
        for modulus in moduli:
            common = math.gcd(second - first, modulus)
            if abs(first) < modulus and not first % common:
                period = modulus // common
                count = -first // common * pow((second - first) // common, -1, period) % period
                for at in (count, count - period):  # One of them may be out of bounds.
                    if place.gap((yield from self._gaps(at * steps))) == 0:
                        return True
        return False

    def find_root(self, place: _Place, first: Number, steps: Fraction, second: Number) -> Job[bool]:
        """Whether the operands were made equal. The cases on both sides of that are run too."""
        points = [(Fraction(0), Fraction(first)), (steps, Fraction(second))]
        tried = [self._values(at) for at, _ in points]
        setbacks = 0
        for count in range(_MOST_STEPS):
            best_at, best = min(points, key=lambda point: abs(point[1]))
            if not best:
                break
            at = self._next(points, must_halve=count % 3 == 2)
            if at is None or (values := self._values(at)) in tried:
                break
            tried.append(values)
            gap = place.gap((yield from self._run(values)))
            while gap is None and setbacks < _MOST_SETBACKS:  # An earlier check turned it away.
                at, setbacks = self._rounded((at + best_at) / 2), setbacks + 1
                gap = place.gap((yield from self._gaps(at)))
            if gap is None:
                break
            points.append((at, Fraction(gap)))
            setbacks = 0 if abs(gap) < abs(best) or _bracket(points) else setbacks + 1
            if setbacks >= _MOST_SETBACKS:
                break
        best_at, best = min(points, key=lambda point: abs(point[1]))
        if best and (yield from self._flip_bits(place, points[-1][0])):
            return True
        is_solved = not best or (type(first) is float and abs(best) < abs(first) / _PRECISION)
        if is_solved or abs(best) < abs(first):
            nudge = Fraction(1) if self._is_whole else max(abs(best_at), Fraction(1)) / _NUDGE
            for at in (best_at + nudge, best_at - nudge, best_at):
                yield from self._gaps(at)
        return is_solved

    def _flip_bits(self, place: _Place, steps: Fraction) -> Job[bool]:
        """The operand of the last case, at `steps`, may be a variable with some bits flipped."""
        (variable, now), *others = self._values(steps).items()
        for it in self._state.tracer.comparisons.values() if not others else ():
            if it.site == place.site and type(now) is type(it.value) is type(it.wanted[0]) is int:
                flipped = yield from self._run({variable: now ^ it.value ^ it.wanted[0]})
                return place.gap(flipped) == 0
        return False

    def _next(
        self, points: list[tuple[Fraction, Fraction]], *, must_halve: bool
    ) -> Fraction | None:
        (earlier, was), (later, now) = points[-2:]
        at = None if now == was else self._rounded(later - now * (later - earlier) / (now - was))
        if bracket := _bracket(points):
            low, high = bracket
            if must_halve or at is None or not low < at < high:
                return self._rounded((low + high) / 2)
        return at

    def _rounded(self, steps: Fraction) -> Fraction:
        steps = min(max(steps, -_VAST), _VAST)
        return Fraction(round(steps) if self._is_whole else float(steps))


def _bracket(points: list[tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction] | None:
    pairs = pairwise(sorted(points))
    return next(((a, b) for (a, one), (b, other) in pairs if (one < 0) != (other < 0)), None)


def _spoilt(before: Gaps, after: Gaps) -> Iterator[tuple[_Place, Number]]:
    for site, gaps in after.items():
        for turn, (was, now) in enumerate(zip(before.get(site, ()), gaps, strict=False)):
            if now and not was:
                yield _Place(site, turn), now
