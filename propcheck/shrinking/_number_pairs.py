"""Shrink passes that change several numbers at once, where none can move alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

from propcheck.engine._domains import Choice, Floats, Ints
from propcheck.engine._recording import Edits, Part, Recording
from propcheck.engine._source import Span
from propcheck.shrinking._bisection import Descent, Ladder
from propcheck.shrinking._delete import items, lists, without
from propcheck.shrinking._shrinker import Shrinker
from propcheck.shrinking._values import (
    is_isolated,
    kinds,
    ladder,
    simplest_first,
    unsettled,
    values,
)


def _numbers(recording: Recording) -> list[Part]:
    return [
        leaf
        for leaf in values(recording)
        if type(leaf.domain) is Ints or (type(leaf.domain) is Floats and math.isfinite(leaf.plan))
    ]


def _integers(recording: Recording) -> list[Part]:
    return [leaf for leaf in unsettled(recording) if type(leaf.domain) is Ints]


def _offset(leaf: Part) -> Choice:
    return leaf.plan - leaf.domain.simplest


async def _shift(shrinker: Shrinker, leaves: list[Part]) -> None:
    """Move all the leaves by the same whole amount, the way that simplifies the first."""
    sign = 1 if _offset(leaves[0]) > 0 else -1
    top = int(abs(_offset(leaves[0])))
    for leaf in leaves[1:]:
        top = min(top, int(abs(leaf.domain.fit(leaf.plan - sign * top) - leaf.plan)))
    await Descent(
        shrinker, lambda step: {leaf: [leaf.plan - sign * (top - step)] for leaf in leaves}, top
    ).run()


async def lower_close(shrinker: Shrinker) -> None:
    """Lower large numbers that are close together by one amount, before they leapfrog down."""

    def clusters(recording: Recording) -> list[list[Part]]:
        found: list[list[Part]] = []
        for leaf in sorted(_integers(recording), key=lambda leaf: leaf.plan):
            if found and 8 * (leaf.plan - found[-1][-1].plan) < abs(_offset(leaf)):
                found[-1].append(leaf)
            else:
                found.append([leaf])
        return [sorted(c, key=lambda leaf: leaf.start) for c in found if c[0].plan != c[-1].plan]

    for cluster in islice(shrinker.each(clusters), 8):
        await _shift(shrinker, cluster)


async def pack(shrinker: Shrinker) -> None:
    """Gather the sum of all the integers of a kind in the last few, filling each to its bound."""
    for leaves in shrinker.each(kinds):
        domain = leaves[0].domain
        if type(domain) is Ints and len(leaves) > 2:
            left, edits = sum(map(_offset, leaves)), {}
            for leaf in reversed(leaves):
                edits[leaf] = [value := domain.fit(domain.simplest + left)]
                left -= value - domain.simplest
            await shrinker.attempt(edits)


def _pairs(shrinker: Shrinker) -> Iterator[tuple[Part, Part]]:
    """Each number that could be simpler, with a few later ones of its type."""
    for position, first in enumerate(shrinker.each(_numbers)):
        recording = shrinker.best
        if not _offset(first) or (shrinker.misses > 100 and position % 16):
            continue
        later = [
            leaf
            for leaf in _numbers(recording)
            if leaf.start > first.start and type(leaf.plan) is type(first.plan)
        ]
        # The last with room to grow comes first: amounts gather there in the simplest case.
        roomy = [leaf for leaf in later if leaf.plan < leaf.domain.high][-1:]
        alike = [leaf for leaf in later[:12] if leaf.domain.high == first.domain.high][:1]
        for second in dict.fromkeys(roomy + alike + later[:2]):
            if recording is shrinker.best:
                yield first, second


async def transfer(shrinker: Shrinker) -> None:
    """Move an amount from one number to a later one, which keeps their sum."""
    for giver, taker in _pairs(shrinker):
        domain, total = taker.domain, taker.plan + _offset(giver)
        emptied = {giver: [giver.domain.simplest]}
        if type(total) is float:
            await shrinker.attempt({**emptied, taker: [total]})
            continue
        # Sums of fixed-width integers wrap around.
        if domain.fit(total) != total and not domain.endless:
            count = domain.high - domain.low + 1
            wrapped = domain.low + (total - domain.low) % count
            if count % 256 == 0 and await shrinker.attempt({**emptied, taker: [wrapped]}):
                continue
        amount = domain.fit(total) - taker.plan
        await Descent(shrinker, partial(_moved, giver, taker, amount), abs(amount)).run()


def _moved(giver: Part, taker: Part, amount: int, step: int) -> Edits:
    moved = amount - step if amount > 0 else amount + step
    return {giver: [giver.plan - moved], taker: [taker.plan + moved]}


async def lower_together(shrinker: Shrinker) -> None:
    """Lower numbers by one amount or one factor, which keeps their difference or their ratio."""
    for first, second in _pairs(shrinker):
        await _shift(shrinker, [first, second])
    if len(leaves := _integers(shrinker.best)) > 2:
        await _shift(shrinker, leaves)
    if len(leaves := [leaf for leaf in _integers(shrinker.best) if leaf.plan]) > 1:
        unit = math.gcd(*(leaf.plan for leaf in leaves))
        unit = unit if unit > 1 else min(abs(leaf.plan) for leaf in leaves)

        def scaled(step: int) -> Edits:
            return {leaf: [leaf.plan * (step + 1) // unit] for leaf in leaves}

        await Descent(shrinker, scaled, unit - 1).run()


def _raised(leaf: Part, factor: Choice) -> list[Choice]:
    """Far from the simplest. Replay brings it back within bounds, which may depend on the rest."""
    far = (abs(leaf.plan) + 1) * 2**32
    if type(far) is int:
        far *= int(abs(factor)) + 1
    return [-far if _offset(leaf) < 0 else far]


async def _loan(shrinker: Shrinker, leaf: Part, factor: Choice) -> list[Choice]:
    """`_raised`, less what it takes to get through a filter. That costs no predicate call."""
    far = _raised(leaf, factor)
    if type(leaf.plan) is int and await shrinker.attempt({leaf: far}) is None:
        start = leaf.domain.fit(far[0])
        for value in range(start, leaf.plan, 1 if far[0] < 0 else -1)[
            : min(shrinker.patience, 200)
        ]:
            if await shrinker.attempt({leaf: [value]}) is not None:
                return [value]
    return far


def _joined(steps: Ladder, loan: Edits, step: int) -> Edits:
    return {**steps(step), **loan}


async def borrow(shrinker: Shrinker) -> None:
    """Lower one number while raising later ones, as when a date goes back a year."""
    if not shrinker.is_small or len(unsettled(shrinker.best)) > 12:
        return
    for leaf in shrinker.each(_numbers):
        later = [other for other in _numbers(shrinker.best) if other.start > leaf.start][:6]
        if not later or not _offset(leaf):
            continue
        steps, top = ladder([leaf])
        loans = {other: await _loan(shrinker, other, leaf.plan) for other in later}
        for lenders in (later, later[:1], later[1:2]):
            loan = {other: loans[other] for other in lenders}
            if loan and await Descent(shrinker, partial(_joined, steps, loan), top).run():
                break
        else:
            await shrinker.first(_rescaled(leaf, later[0]))


def _rescaled(leaf: Part, other: Part) -> Iterator[Edits]:
    """Keep the product of two numbers, or the amount that one makes on the scale of the other."""
    if type(leaf.plan) is not type(other.plan) or leaf.plan <= 0 or abs(other.plan) <= 1:
        return
    yield {leaf: [type(leaf.plan)(1)], other: [leaf.plan * other.plan]}
    if type(leaf.plan) is int and leaf.parent and leaf.parent.kind is Span.FIELDS:
        one_place_fewer = (leaf.plan - 1, other.plan // 10)
        denominators = [(d, other.plan * d // leaf.plan) for d in range(1, min(leaf.plan, 4))]
        for scale, amount in (one_place_fewer, *denominators):
            yield from ({leaf: [scale], other: [amount + up]} for up in (0, 1))


async def compensate(shrinker: Shrinker) -> None:
    """Lower a first field and try every value of a small one, as a day of the week needs."""
    for span in shrinker.each(lambda recording: recording.spans if shrinker.is_small else []):
        fields = [part for part in span.children if type(part.domain) is Ints]
        leaf = next(filter(_offset, fields), None)
        if span.kind is not Span.FIELDS or leaf is None:
            continue
        steps, top = ladder([leaf])
        later = [f for f in fields if f.start > leaf.start and f.domain.high < f.domain.low + 32]
        if later and await is_isolated(shrinker, [leaf]):
            await shrinker.first(
                {**steps(step), other: [value]}
                for step in (0, top - 1)
                for other in later[:2]
                for value in simplest_first(other.domain)
            )


async def concentrate(shrinker: Shrinker) -> None:
    """Delete an item while raising the others, where fewer large ones do the work of many."""
    for row in shrinker.each(lists):
        count = len(items(row))
        if count <= max(1, row.children[0].domain.low):
            continue
        inside = [leaf for leaf in values(shrinker.best) if row.start < leaf.start < row.end]
        numbers = [leaf for leaf in inside if type(leaf.domain) is Ints and _offset(leaf)]
        changes: list[dict[Part, list[Choice]]] = []
        if len(numbers) > 1:
            largest = max(abs(leaf.plan) for leaf in numbers)
            changes.append({leaf: _raised(leaf, largest) for leaf in numbers})
        # An item may be longer than its neighbours only in order to differ from them.
        if inside and (other := inside[-1].domain.after(inside[-1].plan)) is not None:
            changes.append({inside[-1]: [other]})
        await shrinker.first(c | without(row, (at,)) for c in changes for at in (0, count - 1))
