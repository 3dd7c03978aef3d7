"""Shrink passes that simplify values, one at a time or all equal ones together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice

from propcheck.engine._alphabet import Alphabet
from propcheck.engine._bisection import Descent, Ladder, stretch
from propcheck.engine._domains import Choice, Domain, Ints
from propcheck.engine._floats import FORMATS, Floats, places, rounded
from propcheck.engine._shrinker import Shrinker
from propcheck.engine._trace import Edits, Part, Trace

# The first character to have each property that code tends to treat specially.
_LANDMARKS = (
    "abA0 !\n\0\x80\x85\xa0\xa1\xaa\xb2\xb5\xbc\xc0\xdf\xe0"
    "\u0100\u0130\u0131\u0149\u01c5\u0300\u0660\u0800\u2028\u4e00\U00010000"
)


def values(trace: Trace) -> list[Part]:
    """The leaves that stand for a value, as opposed to a length or a branch."""
    return [leaf for leaf in trace.leaves if type(leaf.domain) in (Ints, Floats, Alphabet)]


def unsettled(trace: Trace) -> list[Part]:
    return [leaf for leaf in values(trace) if trace.ranks[leaf.start]]


def equal_values(trace: Trace) -> list[list[Part]]:
    groups: dict[object, list[Part]] = {}
    for leaf in unsettled(trace):
        value = leaf.plan.hex() if type(leaf.plan) is float else leaf.plan
        groups.setdefault(value, []).append(leaf)
    return list(groups.values())


def kinds(trace: Trace) -> list[list[Part]]:
    """The values, grouped by their bounds."""
    groups: dict[str, list[Part]] = {}
    for leaf in values(trace):
        groups.setdefault(leaf.domain.signature, []).append(leaf)
    return list(groups.values())


def setting(leaves: list[Part], value: Choice) -> Edits:
    return {leaf: [value] for leaf in leaves}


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
        if offset > 1 << 32:
            yield origin + (1 << offset.bit_count()) - 1  # the same bits, with no gaps


async def _leap(shrinker: Shrinker, leaves: list[Part]) -> Choice | None:
    domain, value = leaves[0].domain, leaves[0].plan
    for leap in _leaps(domain, value):
        if (
            domain.fit(leap) == leap
            and domain.rank(leap) < domain.rank(value)
            and await shrinker.attempt(setting(leaves, leap))
        ):
            return leap
    return None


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
    value = leaves[0].plan
    if await _leap(shrinker, leaves) is not None:
        return True
    if type(value) is float and math.isfinite(value) and await _round_off(shrinker, leaves):
        return True
    steps, top = ladder(leaves)
    descent = Descent(shrinker, steps, top)
    if await descent.probe(0):
        return False
    if await descent.step_down() or (top > 16 and await descent.probe(top // 2)):
        await descent.bisect(0)
    return False


async def lower(shrinker: Shrinker, leaves: list[Part]) -> None:
    starts = {leaf.start for leaf in leaves}
    count = len(shrinker.best.choices)
    while await _lower_once(shrinker, leaves) and len(shrinker.best.choices) == count:
        leaves = [leaf for leaf in unsettled(shrinker.best) if leaf.start in starts]
        if not leaves:
            return


async def lower_each(shrinker: Shrinker) -> None:
    for leaf in shrinker.each(values):
        before = shrinker.best
        if before.ranks[leaf.start]:
            await lower(shrinker, [leaf])
        if before is not shrinker.best and len(shrinker.best.choices) > leaf.start + 16:
            await _follow(shrinker, leaf.start)


async def _follow(shrinker: Shrinker, start: int) -> None:
    """What one of many values could be lowered to, the next ones probably can."""
    trace = shrinker.best
    domain, value, rank = trace.domains[start], trace.choices[start], trace.ranks[start]
    later = [
        leaf
        for leaf in trace.leaves
        if leaf.domain is domain and leaf.start > start and trace.ranks[leaf.start] > rank
    ]
    await stretch(lambda count: shrinker.attempt(setting(later[:count], value)), len(later))


async def lower_equal(shrinker: Shrinker) -> None:
    """Lower equal values together, since their being equal is often what matters."""
    groups = [group for group in equal_values(shrinker.best) if len(group) > 1]
    for starts in [{leaf.start for leaf in group} for group in groups[:50]]:
        leaves = [leaf for leaf in unsettled(shrinker.best) if leaf.start in starts]
        if len({type(leaf.domain) for leaf in leaves}) == 1:
            await lower(shrinker, leaves)


async def lower_columns(shrinker: Shrinker) -> None:
    """Of many equal values, perhaps only those at the same position must stay equal."""
    for group in shrinker.each(equal_values):
        trace, columns = shrinker.best, dict[int, list[Part]]()
        for leaf in group:
            columns.setdefault(leaf.index, []).append(leaf)
        for column in columns.values():
            if 1 < len(column) < len(group) and shrinker.is_small and trace is shrinker.best:
                await lower(shrinker, column)


def simplest_first(domain: Domain) -> Iterator[Choice]:
    value = domain.simplest
    while value is not None:
        yield value
        value = domain.after(value)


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
    """Swap all the values of a kind for the simplest ones that differ, or compare, as they do."""
    for leaves in shrinker.each(kinds):
        rank = leaves[0].domain.rank
        distinct = list({rank(leaf.plan): leaf.plan for leaf in leaves}.values())
        for old, new in _relabellings(leaves[0].domain, distinct) if len(distinct) > 1 else ():
            labels = dict(zip(map(rank, old), new, strict=True))
            if await shrinker.attempt({leaf: [labels[rank(leaf.plan)]] for leaf in leaves}):
                break
