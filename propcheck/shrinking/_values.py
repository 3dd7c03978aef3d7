"""Shrink passes that make numbers and characters simpler.

The first ones bisect. That stops short where there are gaps between the values that fail, and the
passes from `scan_from_bottom` on are for those.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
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
from propcheck.engine._recording import Edits, Part, Recording, grouped
from propcheck.shrinking._shrinker import Descent, Ladder, Shrinker, stretch

# The first character to have each property that code tends to treat specially.
_LANDMARKS = (
    "abA0 !\n\0\x80\x85\xa0\xa1\xaa\xb2\xb5\xbc\xc0\xdf\xe0"
    "\u0100\u0130\u0131\u0149\u01c5\u0300\u0660\u0800\u2028\u4e00\U00010000"
)
_HUGE = 1 << 32  # from here a guess at the bits costs little beside a bisection
_FEW_STEPS = 16  # up to here a scan from the bottom finds what bisecting misses
_MOST_GROUPS = 50  # of equal values; among more than these, equality is chance
_MANY_VALUES = 16  # from here it pays to lower a run of values at once

_FEW_EQUALS = 3  # up to here, equal values are also searched one by one
_MOST_SUSPECTS = 12  # with more distinct values than this, searching each costs too much
# How many of the simplest values to try: at least, for a number that is alone or shows gaps, and
# where nothing else explains its gaps.
_GLANCE, _SHORT_SCAN, _LONG_SCAN = 4, 24, 100
_SHORT_STRIDES, _LONG_STRIDES = 16, 128  # every stride up to these is tried
_LONG_SEARCHES = 2  # numbers in a case that get the long scan and the long strides
_COMMON_STRIDES = (10, 60, 100, 1000, 1024, 3600)
DAYS, _WEEK = 31, 7  # a number with no more values than a month has days may be part of a date
_MOST_BITS = 130  # respelling a longer integer takes too many calls


def simplest_first(domain: Domain) -> Iterator[Choice]:
    value = domain.simplest
    while value is not None:
        yield value
        value = domain.after(value)


def _setting(leaves: list[Part], value: Choice) -> Edits:
    return {leaf: [value] for leaf in leaves}


def _equal_values(recording: Recording) -> list[list[Part]]:
    return grouped(
        recording.unsettled, lambda leaf: leaf.plan.hex() if type(leaf.plan) is float else leaf.plan
    )


def ladder(leaves: list[Part]) -> tuple[Ladder, int]:
    """The simpler values on the same side as the present one, and how many there are."""
    domain, value = leaves[0].domain, leaves[0].plan
    if type(domain) is Alphabet:
        return lambda step: _setting(leaves, domain.at(step)), domain.rank(value)
    if type(domain) is Ints:
        origin = domain.simplest
        sign = 1 if value > origin else -1
        return lambda step: _setting(leaves, origin + sign * step), abs(value - origin)
    if not math.isfinite(value):
        return lambda step: {}, 0
    top, bottom = abs(value).as_integer_ratio()
    if bottom > 1:
        return lambda step: _setting(
            leaves, math.copysign((2 * step + 1) / bottom, value)
        ), top // 2
    # Past its precision a float skips whole numbers, so count only those that it can hold.
    bits = FORMATS[domain.width][1] - 1

    def whole(step: int) -> Edits:
        shift = max(0, (step >> bits) - 1)
        return _setting(leaves, math.copysign((step - (shift << bits)) << shift, value))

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
        if offset > _HUGE:
            yield origin + (1 << offset.bit_count()) - 1  # the same bits, with no gaps


async def _try_values(shrinker: Shrinker, leaves: list[Part], values: Iterable[Choice]) -> bool:
    """Try those of the values that are allowed and simpler, until one is accepted."""
    domain, rank = leaves[0].domain, leaves[0].domain.rank(leaves[0].plan)
    simpler = (
        value for value in values if domain.fit(value) == value and domain.rank(value) < rank
    )
    return await shrinker.first(_setting(leaves, value) for value in simpler)


async def _round_off(shrinker: Shrinker, leaves: list[Part]) -> bool:
    """Drop as many of a float's binary places as possible."""
    value = leaves[0].plan
    low, high = 0, places(value)
    while high - low > 1:
        digits = min((low + high) // 2, 2 * low + 1)
        if await shrinker.first([_setting(leaves, near) for near in rounded(value, digits)]):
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
        if await _try_values(shrinker, leaves, [2 * domain.simplest - value]):
            return True
        await descent.run_from_top()
        return False
    if await _try_values(shrinker, leaves, _leaps(domain, value)):
        return True
    if type(value) is float and math.isfinite(value) and await _round_off(shrinker, leaves):
        return True
    if top > _HUGE and top & top + 1 == 0:
        # Where only the number of bits matters, this takes a few calls instead of one for each.
        bits = Descent(shrinker, lambda count: steps((1 << count) - 1), top.bit_length())
        if await bits.run_from_top():
            return True
    if await descent.probe(0):
        return False
    if await descent.step_down():
        # Values of one kind often have the same limit.
        if await _try_values(shrinker, leaves, list(lowest.values())[-1:]):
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
            leaves = [leaf for leaf in shrinker.best.unsettled if leaf.start in starts]
    for leaf in leaves[:1]:
        lowest = shrinker.lowest.setdefault(leaf.domain.signature, {})
        lowest[leaf.domain.rank(leaf.plan)] = leaf.plan


async def lower_each(shrinker: Shrinker) -> None:
    """Make each value the simplest that still fails: `-10**30` to `12346`, or `7.3` to `2.5`."""
    for leaf in shrinker.each(lambda best: best.values):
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
    await stretch(lambda count: shrinker.attempt(_setting(later[:count], value)), len(later))


async def lower_equal(shrinker: Shrinker) -> None:
    """Lower equal values together, in case they must stay equal: `(500, 500)` to `(10, 10)`."""
    groups = [group for group in _equal_values(shrinker.best) if len(group) > 1]
    for starts in [{leaf.start for leaf in group} for group in groups[:_MOST_GROUPS]]:
        leaves = [leaf for leaf in shrinker.best.unsettled if leaf.start in starts]
        if len({type(leaf.domain) for leaf in leaves}) == 1:
            await lower(shrinker, leaves)


def _relabellings(domain: Domain, old: list[Choice]) -> Iterator[tuple[list[Choice], list[Choice]]]:
    new = list(islice(simplest_first(domain), len(old)))
    if len(new) == len(old):
        yield old, new
        yield sorted(old), sorted(new)
    if type(domain) is Ints:
        yield sorted(old), [domain.simplest + step for step in range(len(old))]
    if type(domain) is Alphabet:
        firsts = ((str.isupper, "A"), (str.isalpha, "a"), (str.isdigit, "0"))
        yield old, [next((first for fits, first in firsts if fits(c)), c) for c in old]


async def relabel(shrinker: Shrinker) -> None:
    """Swap all the values of a kind for the simplest ones that differ, or compare, as they do.

    `[70, -4, 70]` goes to `[0, 1, 0]`, and `"tT"` to `"aA"`.
    """
    for leaves in shrinker.each(lambda best: best.kinds):
        rank = leaves[0].domain.rank
        distinct = list({rank(leaf.plan): leaf.plan for leaf in leaves}.values())
        for old, new in _relabellings(leaves[0].domain, distinct) if len(distinct) > 1 else ():
            labels = dict(zip(map(rank, old), new, strict=True))
            if await shrinker.attempt({leaf: [labels[rank(leaf.plan)]] for leaf in leaves}):
                break


def _suspects(recording: Recording) -> list[list[Part]]:
    """The values whose gaps are worth a search: equal ones together, and then one by one."""
    groups = _equal_values(recording)
    singles = [[leaf] for group in groups if 1 < len(group) <= _FEW_EQUALS for leaf in group]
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
    is_alone = len(shrinker.best.unsettled) == 1
    if value in (domain.low, domain.high) or not steps(top):
        return Gaps.ALL_AROUND if is_alone and type(value) is int else Gaps.UNKNOWN
    kind = [leaf for leaf in shrinker.best.unsettled if leaf.domain.signature == domain.signature]
    # Of equal values that are at a plain limit together, one alone passes because it differs.
    equals = [leaf for leaf in kind if leaf.plan == value]
    if len(equals) > len(leaves) and await shrinker.also_fails(ladder(equals)[0](top + 1)):
        return Gaps.NONE
    if (verdict := await shrinker.also_fails(above := steps(top + 1))) is None:
        return Gaps.UNKNOWN
    if not verdict:
        # It may pass only because it has caught up with another value.
        is_crowded = any([leaf.plan] == above[leaves[0]] for leaf in kind)
        return Gaps.ALL_AROUND if type(value) is int and not is_crowded else Gaps.SOME
    if type(value) is int and top > _FEW_STEPS:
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
            await _try_values(shrinker, leaves, next((c for c in ASCII_CLASSES if value in c), ""))
            continue
        rank, others = domain.rank(value), shrinker.best.unsettled
        if type(value) is float:
            has_gaps = value.is_integer() and await gaps(shrinker, leaves) is Gaps.SOME
            count = _SHORT_SCAN if has_gaps else _GLANCE
        elif len(others) == 1 or rank <= _GLANCE:
            count = _SHORT_SCAN
        elif (found := await gaps(shrinker, leaves)) is Gaps.UNKNOWN:
            is_cheap = rank <= _SHORT_SCAN // 2 or all(leaf.plan == value for leaf in others)
            # The last day of a month may fail only for its day of the week.
            is_day = domain.low == 1 and DAYS - _WEEK < domain.high <= DAYS
            count = _SHORT_SCAN if is_cheap else _WEEK if is_day else 1
        else:
            count = 1 if found is Gaps.NONE else _SHORT_SCAN // 2
        values = list(islice(simplest_first(domain), count))
        if type(domain) is Ints:
            # The step just below a positive number is on the other side of the origin.
            values.append(2 * domain.simplest - value + 1)
        await _try_values(shrinker, leaves, values)


def _respellings(number: int, base: int) -> Iterator[int]:
    """Smaller numbers with much the same digits."""
    powers = [base**exponent for exponent in range(round(math.log(number, base)) + 1)]
    powers = [power for power in reversed(powers) if power <= number]
    digits = [number // power % base for power in powers]
    for ordered in (sorted(digits), [digits[0], *sorted(digits[1:])]):
        yield sum(digit * power for digit, power in zip(ordered, powers, strict=True))
    for at, (power, digit) in enumerate(zip(powers, digits, strict=True)):
        if digits[max(at - 2, 0) : at + 3] == [digit] * 5:
            continue  # the ends of a run of equal digits stand for its middle
        if base == 10:
            yield number // (power * base) * power + number % power  # without this digit
        if digit:
            yield number - digit * power
    # Borrow from the first digit to fill up the rest.
    yield digits[0] * powers[0] - 1


async def respell(shrinker: Shrinker) -> None:
    """Drop, clear or sort the digits and bits of an integer: 5177023 to 77."""
    for leaves in shrinker.each(_suspects):
        value = leaves[0].plan
        if type(value) is not int or not _SHORT_SCAN <= abs(value) < 1 << _MOST_BITS:
            continue
        if await gaps(shrinker, leaves) < Gaps.SOME:
            continue
        if abs(value) > _HUGE and await _known_stride(shrinker, leaves):
            continue  # its many digits cost many calls, and something else explains the gaps
        sign, number = (1, value) if value > 0 else (-1, -value)
        for base in (2,) if _is_made_of_bits(number) else (10, 2):
            pending = _respellings(number, base)
            while (smaller := next(pending, None)) is not None:
                if 0 < smaller < number and await _try_values(shrinker, leaves, [sign * smaller]):
                    number, pending = smaller, _respellings(smaller, base)
            if number != abs(value):
                break


def _is_made_of_bits(number: int) -> bool:
    """Whether under a quarter of a huge number's neighbouring bits differ, which is not chance."""
    return number > _HUGE and 4 * (number ^ number >> 1).bit_count() <= number.bit_length()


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
    searches = 0
    for leaves in shrinker.each(_suspects):
        domain, value = leaves[0].domain, leaves[0].plan
        is_far = type(value) is int and domain.rank(value) > _SHORT_SCAN // 2
        if searches == _LONG_SEARCHES or not is_far or _is_made_of_bits(value):
            continue
        is_isolated = await gaps(shrinker, leaves) is Gaps.ALL_AROUND
        if is_isolated and not await _known_stride(shrinker, leaves):
            searches += 1
            if not await _try_values(shrinker, leaves, islice(simplest_first(domain), _LONG_SCAN)):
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
