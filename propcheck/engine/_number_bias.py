"""Which numbers the random source favours. Any of this may change between releases."""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import floor, ldexp
from typing import TypeAlias, TypeVar

from propcheck.engine._domains import Bound
from propcheck.engine._floats import FORMATS, Floats
from propcheck.engine._source import Uniform

T = TypeVar("T")
Bits: TypeAlias = Callable[[int], int]

# `floor(random() * n)` reaches every value evenly only while `n` is far below 2**53.
NARROW = 1 << 32

_USUAL_WIDTHS = (
    2,
    3,
    3,
    4,
    4,
    5,
    6,
    7,
    7,
    8,
    8,
    10,
    10,
    12,
    14,
    16,
    16,
    20,
    24,
    31,
    32,
    40,
    54,
    63,
    64,
    66,
)
_WIDTHS = [*_USUAL_WIDTHS * 4, 80, 100, 128, 128, 200, 640]
_ROUND = sorted(
    [1 << power for power in (*range(1, 17), 20, 24, 30, 53, 62, 127, 128)]
    + [1 << power for power in (7, 8, 15, 16, 31, 31, 31, 32, 32, 53, 63, 63, 63, 64, 64)]
    + [10**power for power in (1, 2, 2, 3, 3, 4, 5, 6, 6, 9, 12, 15, 16, 18, 20)]
    + [12, 24, 60, 360, 1024, 3600, 86400]
)
_NUDGES = (0, -1, 0, 1, 0, -1, 0)
_SMALL = (0, 0, 0, 1, 1, 1, -1, -1, 2, 2, -2, 3, 3, -3, 4, -4, 5, -5, 6, 7, 8, 9, 10, -7, -10)
# Notable values are numbered, so that a generator can remember them once it has worked them out.
SMALL_SLOTS = range(len(_SMALL))
EDGE_SLOTS = range(32, 32 + 512)


def any_of(items: Sequence[T], random: Uniform) -> T:
    return items[floor(random() * len(items))]


def below(count: int, getrandbits: Bits) -> int:
    bits = (count - 1).bit_length()
    while (value := getrandbits(bits)) >= count:
        pass
    return value


def spread(low: Bound, high: Bound, origin: int, random: Uniform, getrandbits: Bits) -> int:
    """Any integer of a wide or unbounded range, with every magnitude well represented."""
    origin = low if origin < low else high if origin > high else origin
    if type(low) is int and type(high) is int:
        if high - low >= NARROW and random() < 0.5:
            return low + below(high - low + 1, getrandbits)
        offset = getrandbits(1 + floor(random() * (high - low or 1).bit_length()))
    else:
        offset = getrandbits(_WIDTHS[floor(random() * len(_WIDTHS))])
    if random() < 0.45:
        offset = -offset
    if low <= origin + offset <= high:
        return origin + offset
    if low <= origin - offset <= high:
        return origin - offset
    return int(low + below(high - low + 1, getrandbits))


def notable(low: Bound, high: Bound, origin: int, slot: int) -> int:
    """A small value, a bound, a round number or a neighbour of one. The same for the same slot."""
    origin = low if origin < low else high if origin > high else origin
    if slot in EDGE_SLOTS:
        slot -= EDGE_SLOTS.start
        ends = (low, high, high, origin, low, high, low + 1, high - 1)
        if slot % 5 < 2 and type(value := ends[slot % 8]) is int and low <= value <= high:
            return value
        fitting = bisect_right(_ROUND, (high if high > -low else -low) + 1)
        value = _ROUND[slot * fitting // len(EDGE_SLOTS)] + _NUDGES[slot % 7]
        for candidate in (-value, value) if slot % 3 == 0 else (value, -value):
            if low <= candidate <= high:
                return int(candidate)
    offset = _SMALL[slot % len(_SMALL)]
    if low <= origin + offset <= high:
        return origin + offset
    return origin - offset if low <= origin - offset <= high else origin


def near(earlier: int, random: Uniform) -> int:
    step = (1, -1, 1, -1, 2, -3, 0)[floor(random() * 7)]
    return earlier + step if step else -earlier


_TINIEST, _LARGEST = 5e-324, sys.float_info.max
_FLOAT_EDGES = (
    *(0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.5, 1.5, 2.5, 0.1, 0.2, 0.3, 0.7, 1 / 3, 2.675, 1.005),
    *(_TINIEST, _TINIEST, sys.float_info.min, 1e-310, 1e-200, sys.float_info.epsilon, 1e-7, 1e-5),
    *(1 - 2**-53, 1 + 2**-52, 0.5 - 2**-54, 2.0**24 + 1, 2.0**31, 2.0**52 + 1, 2.0**53, 2.0**63),
    *(1e16, 1e22, 1e23, 3.5e38, 1e155, 1e308, _LARGEST, _LARGEST),
    *(math.inf,) * 4,
    *(math.nan,) * 4,
)
_POWERS_OF_TEN = (1, 1, 10, 10, 100, 100, 1000, 10**6)


def any_float(domain: Floats, random: Uniform) -> float:
    """Everyday numbers, and now and then one of any magnitude."""
    roll = random()
    scale = _POWERS_OF_TEN[floor(roll * 800) % 8]
    if roll < 0.3:
        value = random() * scale
    elif roll < 0.55:
        value = floor(random() * scale * 100) / (10, 100, 100, 1000)[floor(random() * 4)]
    elif roll < 0.68:
        value = floor(random() * scale * 8) / (1, 1, 2, 4)[floor(random() * 4)]
    elif roll < 0.86:
        value = ldexp(0.5 + random() / 2, floor(random() * 140) - 70)
    else:
        value = ldexp(0.5 + random() / 2, floor(random() * 2097) - 1073)
    return _placed(value, domain, random)


def notable_float(domain: Floats, slot: int, random: Uniform) -> float:
    if slot in SMALL_SLOTS:
        value = _placed(abs(_SMALL[slot]) / (1, 1, 2, 10)[floor(random() * 4)], domain, random)
        return value if slot else float(domain.simplest)
    low, high = domain.low, domain.high
    if random() < (0.12 if high - low == math.inf else 0.5):
        ends = (low, high, low, high, math.nextafter(low, high), math.nextafter(high, low))
        return domain.fit(ends[slot % 6])
    return _placed(_FLOAT_EDGES[floor(random() * len(_FLOAT_EDGES))], domain, random)


def near_float(earlier: float, domain: Floats, random: Uniform) -> float:
    step = math.nextafter(earlier, math.inf if random() < 0.5 else -math.inf)
    nearby = (-earlier, -earlier, step, step, earlier * (1 + 1e-9), earlier + 1)
    return domain.fit(nearby[floor(random() * 6)])


def _placed(magnitude: float, domain: Floats, random: Uniform) -> float:
    """Give `magnitude` a sign and a place in the domain, without piling up on the bounds."""
    low, high = domain.low, domain.high
    value = -magnitude if random() < 0.42 else magnitude
    if low < value < high and domain.width == 64:
        return value
    largest = FORMATS[domain.width][2]
    if largest < magnitude < math.inf:
        value = math.copysign(largest * random(), value)
    if value != value and domain.nan:
        return math.nan
    for candidate in (value, -value, low + magnitude, high - magnitude):
        if low <= candidate <= high:
            return domain.fit(candidate)
    share = random()
    return domain.fit(max(low, -largest) * (1 - share) + min(high, largest) * share)
