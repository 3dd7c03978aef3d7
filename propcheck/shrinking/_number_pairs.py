"""Shrink passes that change several numbers at once, where none can move alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

from propcheck.engine._domains import Choice, Floats, Ints
from propcheck.engine._recording import Edits, Part, Recording
from propcheck.engine._source import Span
from propcheck.shrinking._shrinker import Descent, Invalid, Ladder, Shrinker, lists
from propcheck.shrinking._values import DAYS, Gaps, gaps, ladder, simplest_first

_BYTE = 256  # values
_CLOSE = 8  # two numbers are close if they are so many times larger than their difference
_MOST_CLUSTERS = 8  # among many random numbers, some are close by chance
_TINY = 4  # numbers up to here are lowered in fewer calls than it takes to gather them
_NEARBY = 12  # how many numbers ahead to look for one with the same bound
_FAR = 2**32  # times a number's size, which is beyond the limits that people write
_MOST_LOWERED, _MOST_RAISED = 12, 6  # enough for the fields of two dates and times
_LONGEST_WALK = 200  # through values that a filter rejects
_ROUNDINGS = 3  # coarser scales to try for a decimal or a fraction
_MONTHS = 12  # how many values of a small field to try


def _numbers(recording: Recording) -> list[Part]:
    return [
        leaf
        for leaf in recording.values
        if type(leaf.domain) is Ints or (type(leaf.domain) is Floats and math.isfinite(leaf.plan))
    ]


def _integers(recording: Recording) -> list[Part]:
    return [leaf for leaf in recording.unsettled if type(leaf.domain) is Ints]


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
    ).run_from_top()


async def lower_close(shrinker: Shrinker) -> None:
    """Lower large numbers that are close together by one amount: `(900, 903)` to `(10, 13)`.

    One at a time, each could only go a little way past the other.
    """

    def clusters(recording: Recording) -> list[list[Part]]:
        found: list[list[Part]] = []
        for leaf in sorted(_integers(recording), key=lambda leaf: leaf.plan):
            if found and _CLOSE * (leaf.plan - found[-1][-1].plan) < abs(_offset(leaf)):
                found[-1].append(leaf)
            else:
                found.append([leaf])
        return [sorted(c, key=lambda leaf: leaf.start) for c in found if c[0].plan != c[-1].plan]

    for cluster in islice(shrinker.each(clusters), _MOST_CLUSTERS):
        await _shift(shrinker, cluster)


def _wrapped(domain: Ints, total: int) -> int | None:
    """What a sum that is out of bounds wraps to, if they are those of a fixed-width integer."""
    if domain.endless or domain.fit(total) == total:
        return None
    count = domain.high - domain.low + 1
    return int(domain.low + (total - domain.low) % count) if count % _BYTE == 0 else None


def _merges(giver: Part, taker: Part) -> Iterator[Edits]:
    """As much of one integer as will fit moved to another."""
    total = taker.plan + _offset(giver)
    if (wrapped := _wrapped(taker.domain, total)) is not None:
        yield {giver: [giver.domain.simplest], taker: [wrapped]}
    if amount := taker.domain.fit(total) - taker.plan:
        yield _transferred(giver, taker, amount, 0)


async def gather(shrinker: Shrinker) -> None:
    """Add integers to the next of their kind, while that works: `[4, 7, 5]` to `[0, 7, 9]`.

    If only their sum matters, this saves a bisection for each of them.
    """
    for kind in shrinker.each(lambda best: best.kinds):
        leaves = [leaf for leaf in kind if type(leaf.domain) is Ints and _offset(leaf)]
        if shrinker.is_small and len(leaves) > 1 and any(abs(_offset(n)) > _TINY for n in leaves):
            await _gather(shrinker, [leaf.start for leaf in leaves])


async def _gather(shrinker: Shrinker, starts: list[int]) -> None:
    count, taker = len(shrinker.best.choices), starts[-1]
    for giver in reversed(starts[:-1]):
        at = {leaf.start: leaf for leaf in _numbers(shrinker.best) if type(leaf.plan) is int}
        if len(shrinker.best.choices) != count or not at.keys() >= {giver, taker}:
            return  # the case has changed its shape
        merges = list(_merges(at[giver], at[taker]))
        if merges and not await shrinker.first(merges):
            return
        if not merges or any(shrinker.best.ranks[giver : giver + 1]):
            taker = giver  # the other is full


def _pairs(shrinker: Shrinker) -> Iterator[tuple[Part, Part]]:
    """Each number that could be simpler, with a few later ones of its type."""
    for first in shrinker.each(lambda recording: list(filter(_offset, _numbers(recording)))):
        recording = shrinker.best
        shrinker.count_miss()
        later = [
            leaf
            for leaf in _numbers(recording)
            if leaf.start > first.start and type(leaf.plan) is type(first.plan)
        ]
        # The last with room to grow comes first: amounts gather there in the simplest case.
        roomy = [leaf for leaf in later if leaf.plan < leaf.domain.high][-1:]
        alike = [leaf for leaf in later[:_NEARBY] if leaf.domain.high == first.domain.high][:1]
        for second in dict.fromkeys(roomy + alike + later[:2]):
            if recording is shrinker.best:
                yield first, second


async def transfer(shrinker: Shrinker) -> None:
    """Move an amount to a later number, which keeps their sum: `(70, 60)` to `(30, 100)`."""
    for giver, taker in _pairs(shrinker):
        domain, total = taker.domain, taker.plan + _offset(giver)
        emptied = {giver: [giver.domain.simplest]}
        if type(total) is float:
            await shrinker.attempt({**emptied, taker: [total]})
            continue
        wrapped = _wrapped(domain, total)
        if wrapped is not None and await shrinker.attempt({**emptied, taker: [wrapped]}):
            continue
        amount = domain.fit(total) - taker.plan
        steps = partial(_transferred, giver, taker, amount)
        await Descent(shrinker, steps, abs(amount)).run_from_top()


def _transferred(giver: Part, taker: Part, amount: int, step: int) -> Edits:
    moved = amount - step if amount > 0 else amount + step
    return {giver: [giver.plan - moved], taker: [taker.plan + moved]}


async def lower_together(shrinker: Shrinker) -> None:
    """Lower numbers by one amount or one factor, which keeps their difference or their ratio.

    `(1500, 500)` goes to `(1001, 1)`, and `(600, 200)` to `(21, 7)`.
    """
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
    far = (abs(leaf.plan) + 1) * _FAR
    if type(far) is int:
        far *= int(abs(factor)) + 1
    return [-far if _offset(leaf) < 0 else far]


async def _highest_valid(shrinker: Shrinker, leaf: Part, factor: Choice) -> list[Choice]:
    """`_raised`, less what it takes to get through a filter. That costs no predicate call."""
    far = _raised(leaf, factor)
    if shrinker.has_filters and type(leaf.plan) is int:
        nearer = range(leaf.domain.fit(far[0]), leaf.plan, 1 if far[0] < 0 else -1)
        for tried, value in enumerate(nearer[:_LONGEST_WALK]):
            if not isinstance(verdict := await shrinker.attempt({leaf: [value]}), Invalid):
                return [value] if tried else far
            if tried >= verdict.patience:
                break
    return far


def _joined(steps: Ladder, raised: Edits, step: int) -> Edits:
    return {**steps(step), **raised}


async def lower_and_raise_later(shrinker: Shrinker) -> None:
    """Lower one number while raising later ones: 1 January 2011 to 30 June 2010."""
    if not shrinker.is_small or len(shrinker.best.unsettled) > _MOST_LOWERED:
        return
    for leaf in shrinker.each(_numbers):
        later = [it for it in _numbers(shrinker.best) if it.start > leaf.start][:_MOST_RAISED]
        if not later or not _offset(leaf):
            continue
        steps, top = ladder([leaf])
        # The first try may be what shows that there is a filter to get through. If not, the second
        # is a repeat and costs nothing.
        for others in (later, later, later[:1], later[1:2]):
            raised = {other: await _highest_valid(shrinker, other, leaf.plan) for other in others}
            descent = Descent(shrinker, partial(_joined, steps, raised), top)
            if raised and await descent.run_from_top():
                break
        else:
            other = later[0]  # perhaps it is their product that matters
            if type(leaf.plan) is type(other.plan) and leaf.plan > 1 and abs(other.plan) > 1:
                await shrinker.attempt(
                    {leaf: [type(leaf.plan)(1)], other: [leaf.plan * other.plan]}
                )


def _ratios(recording: Recording) -> list[Part]:
    """The spans laid out as `Gen.decimal` and `Gen.fraction` are: a scale, then a numerator.

    A decimal's scale is its extra places, from 0. A fraction's is its denominator, from 1 or more.
    """
    pairs = (span for span in recording.spans[1:] if span.kind is Span.FIELDS and span.count == 2)
    return [
        span
        for span in pairs
        if type(scale := span.children[0].domain) is type(span.children[1].domain) is Ints
        and 0 <= scale.low < span.plan[0] < scale.high == math.inf
    ]


def _roundings(scale: Part, numerator: Part) -> Iterator[Edits]:
    least = scale.domain.low
    for step in range(min(scale.plan - least, _ROUNDINGS)):
        if least:
            coarser, near = least + step, numerator.plan * (least + step) // scale.plan
        else:
            coarser, near = scale.plan - 1 - step, numerator.plan // 10 ** (step + 1)
        yield from ({scale: [coarser], numerator: [near + up]} for up in (0, 1))


async def round_ratios(shrinker: Shrinker) -> None:
    """Round a decimal or a fraction: `0.51` to `0.6`, and `31/50` to `2/3`."""
    for number in shrinker.positions(_ratios):
        while spans := _ratios(shrinker.best)[number : number + 1]:
            if not await shrinker.first(_roundings(*spans[0].children)):
                break


async def lower_and_scan_field(shrinker: Shrinker) -> None:
    """Lower a first field and try the values of a small one, as a day of the week needs.

    Friday 13 January 2006 goes to Friday 13 October 2000.
    """
    for span in shrinker.each(lambda best: best.spans if shrinker.is_small else []):
        fields = [part for part in span.children if type(part.domain) is Ints]
        leaf = next(filter(_offset, fields), None)
        if span.kind is not Span.FIELDS or leaf is None:
            continue
        steps, top = ladder([leaf])
        later = [f for f in fields if f.start > leaf.start and f.domain.high <= f.domain.low + DAYS]
        if later and await gaps(shrinker, [leaf]) is not Gaps.NONE:
            await shrinker.first(
                {**steps(step), other: [value]}
                for step in (0, top - 1)
                for other in later[:2]
                for value in islice(simplest_first(other.domain), _MONTHS)
            )


async def delete_and_raise(shrinker: Shrinker) -> None:
    """Delete an item and raise the others to make up for it: `[2, 3, 4]` to `[9, 9]`."""
    for row in shrinker.each(lists):
        count = row.count
        if count <= max(1, row.fewest):
            continue
        inside = [leaf for leaf in shrinker.best.values if row.start < leaf.start < row.end]
        numbers = [leaf for leaf in inside if type(leaf.domain) is Ints and _offset(leaf)]
        changes: list[Edits] = []
        if len(numbers) > 1:
            largest = max(abs(leaf.plan) for leaf in numbers)
            changes.append({leaf: _raised(leaf, largest) for leaf in numbers})
        # One more may make up for a small item, or let a value differ from its neighbours.
        bumps = ({leaf: [leaf.domain.after(leaf.plan)]} for leaf in reversed(inside))
        changes += islice((bump for bump in bumps if [None] not in bump.values()), 1)
        # Of a command that comes twice in a row, one larger one may do.
        commands = [item.plan[:1] if item.kind is Span.BRANCH else None for item in row.items]
        twice = [at for at in range(count - 1) if commands[at] and commands[at] == commands[at + 1]]
        positions = (0, count - 1, *twice[-1:])
        await shrinker.first(change | row.without((at,)) for change in changes for at in positions)
