"""Shrink passes that change several numbers at once, where none can move alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

from propcheck.engine._bisection import Descent, Ladder
from propcheck.engine._deleting import items, lists, without
from propcheck.engine._domains import Ints
from propcheck.engine._floats import Floats
from propcheck.engine._lowering import ladder, simplest_first, unsettled, values
from propcheck.engine._shrinker import Shrinker
from propcheck.engine._trace import Edits, Part, Plan, Trace


def _numbers(trace: Trace) -> list[Part]:
    return [
        leaf
        for leaf in values(trace)
        if type(leaf.domain) is Ints or (type(leaf.domain) is Floats and math.isfinite(leaf.plan))
    ]


def _offset(leaf: Part) -> Plan:
    return leaf.plan - leaf.domain.simplest


def _integers(trace: Trace) -> list[Part]:
    return [leaf for leaf in unsettled(trace) if type(leaf.domain) is Ints]


async def _shift(shrinker: Shrinker, leaves: list[Part]) -> None:
    """Move all the leaves by the same amount, the way that simplifies the first."""
    sign = 1 if _offset(leaves[0]) > 0 else -1
    top = abs(_offset(leaves[0]))
    room = min(sign * _offset(leaf) for leaf in leaves)
    if (
        room > 0
        and room != top
        and leaves[-1].domain.fit(leaves[-1].plan - sign * top) != leaves[-1].plan - sign * top
    ):
        top = room
    await Descent(
        shrinker, lambda step: {leaf: [leaf.plan - sign * (top - step)] for leaf in leaves}, top
    ).run()


async def lower_close(shrinker: Shrinker) -> None:
    """Lower large numbers that are close together by one amount, before they leapfrog down."""

    def clusters(trace: Trace) -> list[list[Part]]:
        found: list[list[Part]] = []
        for leaf in sorted(_integers(trace), key=lambda leaf: leaf.plan):
            if found and 8 * (leaf.plan - found[-1][-1].plan) < abs(_offset(leaf)):
                found[-1].append(leaf)
            else:
                found.append([leaf])
        return [sorted(c, key=lambda leaf: leaf.start) for c in found if c[0].plan != c[-1].plan]

    for cluster in islice(shrinker.each(clusters), 8):
        await _shift(shrinker, cluster)


def _pairs(shrinker: Shrinker, reach: int) -> Iterator[tuple[Part, Part]]:
    """Each number that could be simpler, with the next few of its type. Stops where nothing helps."""
    position = misses = 0
    trace, numbers = shrinker.best, _numbers(shrinker.best)
    while position < len(numbers) and misses < 24:
        first, later = numbers[position], numbers[position + 1 :]
        if _offset(first):
            later = [leaf for leaf in later if type(leaf.plan) is type(first.plan)]
            # The last with room to grow comes first: amounts gather there in the simplest case.
            roomy = [leaf for leaf in later if leaf.plan < leaf.domain.high][-1:]
            alike = [leaf for leaf in later[:12] if leaf.domain.high == first.domain.high][:1]
            for second in dict.fromkeys(roomy + alike + later[:reach]):
                yield first, second
                if trace is not shrinker.best:
                    break
        if trace is shrinker.best:
            position, misses = position + 1, misses + bool(_offset(first))
        else:
            trace, numbers = shrinker.best, _numbers(shrinker.best)
            moved_on = position >= len(numbers) or abs(_offset(numbers[position])) * 1.01 > abs(
                _offset(first)
            )
            position, misses = position + moved_on, 0


async def transfer(shrinker: Shrinker) -> None:
    """Move an amount from one number to a later one, which keeps their sum."""
    for giver, taker in _pairs(shrinker, reach=2):
        domain, total = taker.domain, taker.plan + _offset(giver)
        emptied = {giver: [giver.domain.simplest]}
        if type(total) is float:
            await shrinker.attempt({**emptied, taker: [total]})
            continue
        amount = domain.fit(total) - taker.plan
        # Sums of fixed-width integers wrap around.
        wraps = (
            amount != _offset(giver)
            and not domain.endless
            and (domain.high - domain.low) % 256 == 255
        )
        if wraps:
            wrapped = domain.low + (total - domain.low) % (domain.high - domain.low + 1)
            if await shrinker.attempt({**emptied, taker: [wrapped]}):
                continue
        await Descent(shrinker, _moving(giver, taker, amount), abs(amount)).run()


def _moving(giver: Part, taker: Part, amount: int) -> Ladder:
    def steps(step: int) -> Edits:
        moved = amount - step if amount > 0 else amount + step
        return {giver: [giver.plan - moved], taker: [taker.plan + moved]}

    return steps


async def lower_together(shrinker: Shrinker) -> None:
    """Lower numbers by one amount or one factor, which keeps their difference or their ratio."""
    for first, second in _pairs(shrinker, reach=2):
        if type(first.plan) is int:
            await _shift(shrinker, [first, second])
    if len(leaves := _integers(shrinker.best)) > 2:
        await _shift(shrinker, leaves)
    if len(leaves := _integers(shrinker.best)) > 1:
        unit = math.gcd(*map(_offset, leaves))
        unit = unit if unit > 1 else min(abs(_offset(leaf)) for leaf in leaves)

        def scaled(step: int) -> Edits:
            return {
                leaf: [leaf.domain.simplest + _offset(leaf) * (step + 1) // unit] for leaf in leaves
            }

        await Descent(shrinker, scaled, unit - 1).run()


def _raised(leaf: Part, factor: Plan) -> list[Plan]:
    """Far from the simplest. Replay brings it back within bounds, which may depend on the rest."""
    far = (
        max(abs(leaf.plan), 1) * (int(abs(factor)) + 1)
        if type(leaf.plan) is int
        else abs(leaf.plan) + 1
    )
    far = far << 32 if type(far) is int else far * 2.0**32
    return [-far if _offset(leaf) < 0 else far]


async def borrow(shrinker: Shrinker) -> None:
    """Lower one number while raising later ones, as when a date goes back a year."""
    for position, leaf in enumerate(shrinker.each(_numbers)):
        numbers = _numbers(shrinker.best) if shrinker.is_small else []
        later = numbers[position + 1 : position + 7]
        if not later or not _offset(leaf) or len(unsettled(shrinker.best)) > 12:
            continue
        steps, top = ladder([leaf])
        loans: list[Edits] = [{other: _raised(other, leaf.plan) for other in later}]
        loans += [{other: _raised(other, leaf.plan)} for other in later[:2] if len(later) > 1]
        for loan in loans:
            if await Descent(shrinker, _joined(steps, loan), top).run():
                break
        else:
            await shrinker.first(_rebalanced(leaf, later[0]))


def _joined(steps: Ladder, loan: Edits) -> Ladder:
    return lambda step: {**steps(step), **loan}


def _rebalanced(leaf: Part, other: Part) -> Iterator[Edits]:
    if type(leaf.plan) is type(other.plan) and abs(leaf.plan) > 1 and other.plan:
        yield {leaf: [type(leaf.plan)(1)], other: [leaf.plan * other.plan]}
    if type(leaf.plan) is type(other.plan) is int and abs(other.plan) > 1 and leaf.plan > 0:
        # A scale and an amount in it: one place fewer and a tenth, or a smaller denominator.
        coarser = [
            (leaf.plan - 1, 1, 10),
            *((d, d, leaf.plan) for d in range(1, min(leaf.plan, 4))),
        ]
        for scale, times, over in coarser:
            for up in (0, 1):
                yield {leaf: [scale], other: [other.plan * times // over + up]}
    if (
        type(other.domain) is Ints
        and not other.domain.endless
        and other.domain.high - other.domain.low < 32
    ):
        for value in simplest_first(other.domain):
            yield {leaf: [leaf.domain.simplest], other: [value]}


async def concentrate(shrinker: Shrinker) -> None:
    """Delete an item while raising the others, where fewer large ones do the work of many."""
    for row in shrinker.each(lists):
        inside = [leaf for leaf in _integers(shrinker.best) if row.start < leaf.start < row.end]
        count = len(items(row))
        if len(inside) > 1 and count > max(1, row.children[0].domain.low):
            largest = max(abs(leaf.plan) for leaf in inside)
            raised = {leaf: _raised(leaf, largest) for leaf in inside}
            await shrinker.first([raised | without(row, (at,)) for at in (0, count - 1)])
