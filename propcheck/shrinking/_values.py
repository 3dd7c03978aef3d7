"""Shrink passes that make numbers and characters simpler."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from propcheck.engine._domains import (
    FORMATS,
    Alphabet,
    Choice,
    Domain,
    Floats,
    Ints,
    places,
    rounded,
)
from propcheck.engine._recording import Edits, Part
from propcheck.shrinking._descent import Descent, Ladder, stretch
from propcheck.shrinking._parts import (
    equal_values,
    kinds,
    setting,
    simplest_first,
    unsettled,
    values,
)
from propcheck.shrinking._shrinker import Shrinker

# The first character to have each property that code tends to treat specially.
_LANDMARKS = (
    "abA0 !\n\0\x80\x85\xa0\xa1\xaa\xb2\xb5\xbc\xc0\xdf\xe0"
    "\u0100\u0130\u0131\u0149\u01c5\u0300\u0660\u0800\u2028\u4e00\U00010000"
)
HUGE = 1 << 32  # from here a guess at the bits costs little beside a bisection
_FEW_STEPS = 16  # up to here a scan from the bottom finds what bisecting misses
_MOST_GROUPS = 50  # of equal values; among more than these, equality is chance
_MANY_VALUES = 16  # from here it pays to lower a run of values at once


def ladder(leaves: list[Part]) -> tuple[Ladder, int]:
    """The simpler values on the same side as the present one, and how many there are."""
    domain, value = leaves[0].domain, leaves[0].plan
    if type(domain) is Alphabet:
        return lambda step: setting(leaves, domain.at(step)), domain.rank(value)
    if type(domain) is Ints:
        sign = 1 if value > domain.simplest else -1
        return lambda step: setting(leaves, domain.simplest + sign * step), abs(
            value - domain.simplest
        )
    if not math.isfinite(value):
        return lambda step: {}, 0
    top, bottom = abs(value).as_integer_ratio()
    if bottom > 1:
        return lambda step: setting(leaves, math.copysign((2 * step + 1) / bottom, value)), top // 2
    # Past its precision a float skips whole numbers, so count only those that it can hold.
    bits = FORMATS[domain.width][1] - 1

    def whole(step: int) -> Edits:
        shift = max(0, (step >> bits) - 1)
        return setting(leaves, math.copysign((step - (shift << bits)) << shift, value))

    shift = max(0, top.bit_length() - bits - 1)
    return whole, (shift << bits) + (top >> shift)


def _leaps(domain: Domain, value: Choice) -> Iterator[Choice]:
    """Simpler values that are not on the ladder, or that bisecting it would miss."""
    yield domain.simplest
    if isinstance(domain, Alphabet):
        yield from (char for char in _LANDMARKS if char in domain)
    elif isinstance(domain, Floats):
        largest = FORMATS[domain.width][2]
        yield from (1.0, -1.0, abs(value))
        if not math.isfinite(value):
            yield from (largest, -largest, math.inf, -math.inf)
        elif not value.is_integer():
            yield from (*rounded(value, 0), 2.0, 0.5)
    elif isinstance(domain, Ints):
        origin, offset = domain.simplest, value - domain.simplest
        yield from (origin + 1, origin - 1) if offset < 0 or offset == 2 else (origin + 1,)
        yield origin - offset
        if offset > HUGE:
            yield origin + (1 << offset.bit_count()) - 1  # the same bits, with no gaps


async def try_values(shrinker: Shrinker, leaves: list[Part], values: Iterable[Choice]) -> bool:
    """Try those of the values that are allowed and simpler, until one is accepted."""
    domain, rank = leaves[0].domain, leaves[0].domain.rank(leaves[0].plan)
    simpler = (
        value for value in values if domain.fit(value) == value and domain.rank(value) < rank
    )
    return await shrinker.first(setting(leaves, value) for value in simpler)


async def _round_off(shrinker: Shrinker, leaves: list[Part]) -> bool:
    """Drop as many of a float's binary places as possible."""
    value = leaves[0].plan
    low, high = 0, places(value)
    while high - low > 1:
        digits = min((low + high) // 2, 2 * low + 1)
        if await shrinker.first([setting(leaves, near) for near in rounded(value, digits)]):
            high = digits
        else:
            low = digits
    return high < places(value)


async def _lower_once(shrinker: Shrinker, leaves: list[Part]) -> bool:
    """Returns whether the value jumped to where a new search is needed."""
    domain, value = leaves[0].domain, leaves[0].plan
    steps, top = ladder(leaves)
    origin = domain.simplest if type(domain) is Ints and 0 < domain.simplest < value else 0
    descent = Descent(shrinker, steps, top, origin)
    lowest = shrinker.lowest.setdefault(domain.signature, {})
    if type(domain) is Ints and domain.rank(value) in lowest:
        # A search has ended here before, so another needs a sign that there is room now.
        if value < domain.simplest and await try_values(
            shrinker, leaves, [2 * domain.simplest - value]
        ):
            return True
        await descent.run_from_top()
        return False
    if await try_values(shrinker, leaves, _leaps(domain, value)):
        return True
    if type(value) is float and math.isfinite(value) and await _round_off(shrinker, leaves):
        return True
    if top > HUGE and top & top + 1 == 0:
        # Where only the number of bits matters, this takes a few calls instead of one for each.
        bits = Descent(shrinker, lambda count: steps((1 << count) - 1), top.bit_length())
        if await bits.run_from_top():
            return True
    if await descent.probe(0):
        return False
    if await descent.step_down():
        # Values of one kind often have the same limit.
        if await try_values(shrinker, leaves, list(lowest.values())[-1:]):
            return True
        await descent.bisect()
    elif top > _FEW_STEPS:
        # Perhaps only odd or even values fail, or only those with certain bits.
        by_twos = Descent(shrinker, lambda step: steps(top % 2 + 2 * step), top // 2)
        if not await by_twos.run_from_top() and await descent.probe(top // 2):
            await descent.bisect()
    return False


async def lower(shrinker: Shrinker, leaves: list[Part]) -> None:
    """Make some equal values as simple as they can be together."""
    starts, count = {leaf.start for leaf in leaves}, len(shrinker.best.choices)
    has_jumped = True
    while has_jumped and leaves:
        before = shrinker.best
        has_jumped = await _lower_once(shrinker, leaves)
        if len(shrinker.best.choices) != count:
            return
        if shrinker.best is not before:
            leaves = [leaf for leaf in unsettled(shrinker.best) if leaf.start in starts]
    for leaf in leaves[:1]:
        lowest = shrinker.lowest.setdefault(leaf.domain.signature, {})
        lowest[leaf.domain.rank(leaf.plan)] = leaf.plan


async def lower_each(shrinker: Shrinker) -> None:
    """Make each value the simplest that still fails: `-10**30` to `12346`, or `7.3` to `2.5`."""
    for leaf in shrinker.each(values):
        before = shrinker.best
        if before.ranks[leaf.start]:
            await lower(shrinker, [leaf])
        if before is not shrinker.best and len(shrinker.best.choices) > leaf.start + _MANY_VALUES:
            await _follow(shrinker, leaf.start)


async def _follow(shrinker: Shrinker, start: int) -> None:
    """What one of many values could be lowered to, the next ones probably can."""
    recording = shrinker.best
    domain, value, rank = recording.domains[start], recording.choices[start], recording.ranks[start]
    later = [
        leaf
        for leaf in recording.leaves
        if leaf.domain is domain and leaf.start > start and recording.ranks[leaf.start] > rank
    ]
    await stretch(lambda count: shrinker.attempt(setting(later[:count], value)), len(later))


async def lower_equal(shrinker: Shrinker) -> None:
    """Lower equal values together, in case they must stay equal: `(500, 500)` to `(10, 10)`."""
    groups = [group for group in equal_values(shrinker.best) if len(group) > 1]
    for starts in [{leaf.start for leaf in group} for group in groups[:_MOST_GROUPS]]:
        leaves = [leaf for leaf in unsettled(shrinker.best) if leaf.start in starts]
        if len({type(leaf.domain) for leaf in leaves}) == 1:
            await lower(shrinker, leaves)


async def lower_columns(shrinker: Shrinker) -> None:
    """Of many equal values, lower those at one position together.

    `([1, 1], [1, 1, 0])` goes to `([0, 1], [0, 1, 0])`.
    """
    for group in shrinker.each(equal_values):
        recording, columns = shrinker.best, dict[int, list[Part]]()
        for leaf in group:
            columns.setdefault(leaf.index, []).append(leaf)
        for column in columns.values():
            if 1 < len(column) < len(group) and shrinker.is_small and recording is shrinker.best:
                await lower(shrinker, column)


def _relabellings(domain: Domain, old: list[Choice]) -> Iterator[tuple[list[Choice], list[Choice]]]:
    new = list(islice(simplest_first(domain), len(old)))
    if len(new) == len(old):
        yield old, new
        yield sorted(old), sorted(new)
    if type(domain) is Ints:
        yield sorted(old), [domain.simplest + step for step in range(len(old))]
    if type(domain) is Alphabet:
        yield (
            old,
            [
                "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c
                for c in old
            ],
        )


async def relabel(shrinker: Shrinker) -> None:
    """Swap all the values of a kind for the simplest ones that differ, or compare, as they do.

    `[70, -4, 70]` goes to `[0, 1, 0]`, and `"tT"` to `"aA"`.
    """
    for leaves in shrinker.each(kinds):
        rank = leaves[0].domain.rank
        distinct = list({rank(leaf.plan): leaf.plan for leaf in leaves}.values())
        for old, new in _relabellings(leaves[0].domain, distinct) if len(distinct) > 1 else ():
            labels = dict(zip(map(rank, old), new, strict=True))
            if await shrinker.attempt({leaf: [labels[rank(leaf.plan)]] for leaf in leaves}):
                break
