"""Shrink passes for failures that are not monotonic, where bisecting stops short."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from propcheck.engine._alphabet import ASCII_CLASSES, Alphabet
from propcheck.engine._bisection import Descent, Ladder
from propcheck.engine._domains import Choice, Ints
from propcheck.engine._lowering import equal_values, ladder, setting, simplest_first, unsettled
from propcheck.engine._shrinker import Shrinker
from propcheck.engine._trace import Part, Trace


def _suspects(trace: Trace) -> list[list[Part]]:
    groups = equal_values(trace)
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
