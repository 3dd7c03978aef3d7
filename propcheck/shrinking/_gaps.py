"""Shrink passes for where there are gaps between the failing values, and bisecting stops short."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from itertools import islice

from propcheck.engine._domains import ASCII_CLASSES, Alphabet, Ints
from propcheck.engine._recording import Part, Recording
from propcheck.shrinking._descent import Descent, Ladder
from propcheck.shrinking._parts import equal_values, simplest_first, unsettled
from propcheck.shrinking._shrinker import Shrinker
from propcheck.shrinking._values import HUGE, ladder, try_values

_MOST_SUSPECTS = 12  # with more distinct values than this, searching each costs too much
# How many of the simplest values to try: at least, for a number that is alone or shows gaps, and
# where nothing else explains its gaps.
_GLANCE, _SHORT_SCAN, _LONG_SCAN = 4, 24, 100
_SHORT_STRIDES, _LONG_STRIDES = 16, 128  # every stride up to these is tried
_COMMON_STRIDES = (10, 60, 100, 1000, 1024, 3600)
_MOST_BITS = 130  # respelling a longer integer takes too many calls


def _suspects(recording: Recording) -> list[list[Part]]:
    """Equal values together, and where they are few, also one by one."""
    groups = equal_values(recording)
    singles = [[leaf] for group in groups if 1 < len(group) <= 3 for leaf in group]
    return groups + singles if len(groups) <= _MOST_SUSPECTS else []


class Gaps(IntEnum):
    """What the numbers a little further from the simplest show about a failing one."""

    NONE = auto()  # they fail too, so it is at a plain limit
    UNKNOWN = auto()  # they are out of bounds or rejected
    SOME = auto()  # the next fails, but not all do
    ALL_AROUND = auto()  # the next passes, as with a remainder or a hash


async def gaps(shrinker: Shrinker, leaves: list[Part]) -> Gaps:
    """A few calls here save the many that a search among gaps would waste on a plain limit."""
    domain, value = leaves[0].domain, leaves[0].plan
    steps, top = ladder(leaves)
    is_alone = len(unsettled(shrinker.best)) == 1
    if value in (domain.low, domain.high) or not steps(top):
        return Gaps.ALL_AROUND if is_alone and type(value) is int else Gaps.UNKNOWN
    # Of equal values that are at a plain limit together, one alone passes because it differs.
    equals = [
        leaf
        for leaf in unsettled(shrinker.best)
        if leaf.plan == value and leaf.domain.signature == domain.signature
    ]
    if len(equals) > len(leaves) and await shrinker.also_fails(ladder(equals)[0](top + 1)):
        return Gaps.NONE
    if (verdict := await shrinker.also_fails(steps(top + 1))) is None:
        return Gaps.UNKNOWN
    if not verdict:
        return Gaps.ALL_AROUND if type(value) is int else Gaps.SOME
    if type(value) is int and top > _SHORT_SCAN:
        # The next round numbers have the fewest digits and bits in common with this one.
        unit = 10 ** int(math.log10(top))
        for step in ((top // unit + 1) * unit, 1 << top.bit_length())[: 1 + is_alone]:
            if await shrinker.also_fails(steps(step)) is False:
                return Gaps.SOME
    return Gaps.NONE


async def scan_from_bottom(shrinker: Shrinker) -> None:
    """Try the simplest values one by one: 5000 to 9, if only those two fail."""
    for leaves in shrinker.each(_suspects):
        domain, value = leaves[0].domain, leaves[0].plan
        if type(domain) is Alphabet:
            await try_values(shrinker, leaves, next((c for c in ASCII_CLASSES if value in c), ""))
            continue
        rank, others = domain.rank(value), unsettled(shrinker.best)
        if type(value) is float:
            has_gaps = value.is_integer() and await gaps(shrinker, leaves) is Gaps.SOME
            count = _SHORT_SCAN if has_gaps else _GLANCE
        elif len(others) == 1 or rank <= _GLANCE:
            count = _SHORT_SCAN
        elif (found := await gaps(shrinker, leaves)) is Gaps.UNKNOWN:
            is_cheap = rank <= _SHORT_SCAN // 2 or all(leaf.plan == value for leaf in others)
            count = _SHORT_SCAN if is_cheap else 1
        else:
            count = 1 if found is Gaps.NONE else _SHORT_SCAN // 2
        values = list(islice(simplest_first(domain), count))
        if type(domain) is Ints:
            # The step just below a positive number is on the other side of the origin.
            values.append(2 * domain.simplest - value + 1)
        await try_values(shrinker, leaves, values)


def _respellings(number: int, base: int) -> Iterator[int]:
    """Smaller numbers with much the same digits."""
    places = [base**place for place in range(round(math.log(number, base)) + 1)]
    places = [place for place in reversed(places) if place <= number]
    digits = [number // place % base for place in places]
    yield sum(digit * place for digit, place in zip(sorted(digits), places, strict=True))
    for at, (place, digit) in enumerate(zip(places, digits, strict=True)):
        if digits[max(at - 2, 0) : at + 3] == [digit] * 5:
            continue  # the ends of a run of equal digits stand for its middle
        if base == 10:
            yield number // (place * base) * place + number % place  # without this digit
        if digit:
            yield number - digit * place
    # Borrow from the first digit to fill up the rest.
    yield digits[0] * places[0] - 1


async def respell(shrinker: Shrinker) -> None:
    """Drop, clear or sort the digits and bits of an integer: 5177023 to 77."""
    for leaves in shrinker.each(_suspects):
        value = leaves[0].plan
        if type(value) is not int or not _SHORT_SCAN <= abs(value) < 1 << _MOST_BITS:
            continue
        if await gaps(shrinker, leaves) < Gaps.SOME or await _known_stride(shrinker, leaves):
            continue
        sign, number = (1, value) if value > 0 else (-1, -value)
        for base in (2,) if _is_made_of_bits(number) else (10, 2):
            pending = _respellings(number, base)
            while (smaller := next(pending, None)) is not None:
                if 0 < smaller < number and await try_values(shrinker, leaves, [sign * smaller]):
                    number, pending = smaller, _respellings(smaller, base)
            if number != abs(value):
                break


def _is_made_of_bits(number: int) -> bool:
    """Whether under a quarter of a huge number's neighbouring bits differ, which is not chance."""
    return number > HUGE and 4 * (number ^ number >> 1).bit_count() <= number.bit_length()


async def _known_stride(shrinker: Shrinker, leaves: list[Part]) -> int | None:
    """The stride found earlier, or else 2, if the values that fail above this one keep to it."""
    steps, top = ladder(leaves)
    stride = shrinker.strides.get(leaves[0].start, 2)
    for distance in (1, stride, 2 * stride, 3 * stride):
        if await shrinker.also_fails(steps(top + distance)) is not (distance > 1):
            return None
    return stride


async def lower_in_strides(shrinker: Shrinker) -> None:
    """Where every so many values fail, find the stride and go down by it: 97011 to 1006, by 7."""
    for leaves in shrinker.each(_suspects):
        # Parity, and the wrapping of a byte, leave gaps that `gaps` can miss.
        strides = {2, 256} if type(leaves[0].plan) is int else {2}
        if type(leaves[0].plan) is int and ladder(leaves)[1] > _COMMON_STRIDES[0]:
            if (found := await gaps(shrinker, leaves)) is not Gaps.NONE:
                strides.update(_COMMON_STRIDES)
            if found is Gaps.ALL_AROUND:
                # Other remainders may fail too, and one stride down passes all of them.
                reach = await _known_stride(shrinker, leaves) or _SHORT_STRIDES
                strides.update(range(2, min(reach, _LONG_STRIDES) + 1))
        await _try_strides(shrinker, leaves, sorted(strides))


async def search_further(shrinker: Shrinker) -> None:
    """Scan and stride much further, where nothing explains the gaps: 97013 to 1080, by 97."""
    for leaves in shrinker.each(_suspects):
        domain, value = leaves[0].domain, leaves[0].plan
        if (
            type(value) is not int
            or shrinker.scan_calls <= 0
            or domain.rank(value) <= _SHORT_SCAN // 2
        ):
            continue
        if _is_made_of_bits(value):
            continue
        if await gaps(shrinker, leaves) is Gaps.ALL_AROUND and not await _known_stride(
            shrinker, leaves
        ):
            shrinker.scan_calls -= min(domain.rank(value), _LONG_SCAN + _LONG_STRIDES)
            if not await try_values(shrinker, leaves, islice(simplest_first(domain), _LONG_SCAN)):
                await _try_strides(shrinker, leaves, range(2, _LONG_STRIDES + 1))


async def _try_strides(shrinker: Shrinker, leaves: list[Part], strides: Iterable[int]) -> None:
    steps, top = ladder(leaves)
    for stride in strides:
        if stride <= top and await shrinker.attempt(steps(top - stride)):
            shrinker.strides[leaves[0].start] = stride
            await _descend_by(shrinker, steps, top - stride, stride)
            return


async def _descend_by(shrinker: Shrinker, steps: Ladder, top: int, stride: int) -> None:
    base = top % stride
    if await Descent(shrinker, lambda step: steps(base + step * stride), top // stride).run():
        return
    # The stride held once by chance, as between primes. Bisect anyway, and let each probe try
    # enough values in a row to cross a few such gaps.
    low, high, width = 0, top, min(3 * stride + 8, _LONG_SCAN)
    while high - low > width:
        # Go up by doubling while the numbers are small, and then look for the magnitude.
        is_small = low < 10 * _LONG_SCAN
        middle = min((low + high) // 2, 2 * low + width) if is_small else math.isqrt(low * high)
        if await shrinker.first(map(steps, range(middle, min(middle + width, high)))):
            high = middle
        else:
            low = middle + width
