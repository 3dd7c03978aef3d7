"""Shrink passes for failures that are not monotonic, where bisecting stops short."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from propcheck.engine._domains import (
    ASCII_CLASSES,
    FORMATS,
    Alphabet,
    Choice,
    Domain,
    Floats,
    Ints,
    places,
    rounded,
)
from propcheck.engine._recording import Edits, Part, Recording
from propcheck.shrinking._bisection import Descent, Ladder, stretch
from propcheck.shrinking._shrinker import Shrinker

# The first character to have each property that code tends to treat specially.
_LANDMARKS = (
    "abA0 !\n\0\x80\x85\xa0\xa1\xaa\xb2\xb5\xbc\xc0\xdf\xe0"
    "\u0100\u0130\u0131\u0149\u01c5\u0300\u0660\u0800\u2028\u4e00\U00010000"
)


def values(recording: Recording) -> list[Part]:
    """The leaves that stand for a value, as opposed to a length or a branch."""
    return [leaf for leaf in recording.leaves if type(leaf.domain) in (Ints, Floats, Alphabet)]


def unsettled(recording: Recording) -> list[Part]:
    return [leaf for leaf in values(recording) if recording.ranks[leaf.start]]


def equal_values(recording: Recording) -> list[list[Part]]:
    groups: dict[object, list[Part]] = {}
    for leaf in unsettled(recording):
        value = leaf.plan.hex() if type(leaf.plan) is float else leaf.plan
        groups.setdefault(value, []).append(leaf)
    return list(groups.values())


def kinds(recording: Recording) -> list[list[Part]]:
    """The values, grouped by their bounds."""
    groups: dict[str, list[Part]] = {}
    for leaf in values(recording):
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
    recording = shrinker.best
    domain, value, rank = recording.domains[start], recording.choices[start], recording.ranks[start]
    later = [
        leaf
        for leaf in recording.leaves
        if leaf.domain is domain and leaf.start > start and recording.ranks[leaf.start] > rank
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
        recording, columns = shrinker.best, dict[int, list[Part]]()
        for leaf in group:
            columns.setdefault(leaf.index, []).append(leaf)
        for column in columns.values():
            if 1 < len(column) < len(group) and shrinker.is_small and recording is shrinker.best:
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


def _suspects(recording: Recording) -> list[list[Part]]:
    groups = equal_values(recording)
    singles = [[leaf] for group in groups if 1 < len(group) <= 3 for leaf in group]
    return groups + singles if len(groups) <= 12 else []


async def is_isolated(shrinker: Shrinker, leaves: list[Part]) -> bool:
    """Whether an integer fails while the next does not, as with a remainder or a hash."""
    domain, value = leaves[0].domain, leaves[0].plan
    if type(domain) is not Ints:
        return False
    if value in (domain.low, domain.high):
        return len(unsettled(shrinker.best)) == 1
    steps, top = ladder(leaves)
    return not await shrinker.also_fails(steps(top + 1))


async def _try_values(shrinker: Shrinker, leaves: list[Part], values: Iterable[Choice]) -> bool:
    domain, rank = leaves[0].domain, leaves[0].domain.rank(leaves[0].plan)
    simpler = (
        value for value in values if domain.fit(value) == value and domain.rank(value) < rank
    )
    return await shrinker.first(setting(leaves, value) for value in simpler)


async def scan_from_bottom(shrinker: Shrinker) -> None:
    """Try the simplest values one by one, or for a character those of its own class."""
    for leaves in shrinker.each(_suspects):
        domain, value = leaves[0].domain, leaves[0].plan
        count = 24 if len(unsettled(shrinker.best)) <= 2 else 10
        is_far = domain.rank(value) > count
        if is_far and shrinker.long_shots > 0 and await is_isolated(shrinker, leaves):
            count = 100
            shrinker.long_shots -= min(count, domain.rank(value))
        values = list(islice(simplest_first(domain), count))
        if type(domain) is Alphabet:
            values = next((list(chars) for chars in ASCII_CLASSES if value in chars), [])
        elif type(domain) is Ints:
            # The step just below a positive number is on the other side of the origin.
            values.append(2 * domain.simplest - value + 1)
        await _try_values(shrinker, leaves, values)


def _respellings(number: int, base: int) -> Iterator[int]:
    """Smaller numbers with much the same digits."""
    places = [base**place for place in range(round(math.log(number, base)) + 1)]
    places = [place for place in reversed(places) if place <= number]
    digits = [number // place % base for place in places]
    yield sum(digit * place for digit, place in zip(sorted(digits), places, strict=True))
    for place, digit in zip(places, digits, strict=True):
        if base == 10:
            yield number // (place * base) * place + number % place  # without this digit
        if digit:
            yield number - digit * place
    # Borrow from the first digit to fill up the rest.
    yield digits[0] * places[0] - 1


async def respell(shrinker: Shrinker) -> None:
    """Drop, clear or sort the digits and bits of an integer, for code that looks at those."""
    for leaves in shrinker.each(_suspects):
        value = leaves[0].plan
        if type(value) is not int or not 64 <= abs(value) < 1 << 130:
            continue
        bases = (10, 2) if abs(value) > 10_000 or await is_isolated(shrinker, leaves) else (10,)
        numbers = [abs(value)]
        for number in numbers:
            for smaller in (each for base in bases for each in _respellings(number, base)):
                if 0 < smaller < number and await _try_values(
                    shrinker, leaves, [smaller if value > 0 else -smaller]
                ):
                    numbers.append(smaller)
                    break


async def lower_in_strides(shrinker: Shrinker) -> None:
    """Where only every so many values fail, find the stride and go down by it."""
    for leaves in shrinker.each(_suspects):
        steps, top = ladder(leaves)
        strides = [2, 10, 100, 256, 1000] if type(leaves[0].plan) is int else [2]
        if top > 50 and await is_isolated(shrinker, leaves):
            reach = 128 if shrinker.long_shots > 0 else 16
            shrinker.long_shots -= reach
            strides = [*range(2, reach + 1), 256, 1000, 1024, 3600]
        for stride in strides:
            if stride <= top and await shrinker.attempt(steps(top - stride)):
                await _descend_by(shrinker, steps, top - stride, stride)
                break


async def _descend_by(shrinker: Shrinker, steps: Ladder, top: int, stride: int) -> None:
    base = top % stride
    if await Descent(shrinker, lambda step: steps(base + step * stride), top // stride).run():
        return
    # The stride was a fluke, as between primes. Bisect anyway, with a few strides for each probe.
    low, high, width = 0, top, min(3 * stride + 8, 100)
    while high - low > width:
        middle = min((low + high) // 2, 2 * low + width) if low < 1000 else math.isqrt(low * high)
        if await shrinker.first(map(steps, range(middle, min(middle + width, high)))):
            high = middle
        else:
            low = middle + width
