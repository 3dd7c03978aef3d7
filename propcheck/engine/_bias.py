"""Which numbers the random source favours, and how strongly in each case.

The shares here were tuned on `benchmarks/finding.py`. Any of them may change between releases.
"""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from math import floor, ldexp
from typing import NamedTuple, TypeAlias, TypeVar

from propcheck.engine._domains import FORMATS, Bound, Floats, next_up
from propcheck.engine._source import Uniform

T = TypeVar("T")
Bits: TypeAlias = Callable[[int], int]

# `floor(random() * n)` reaches every value evenly only while `n` is far below 2**53.
NARROW = 1 << 32


def any_of(items: Sequence[T], random: Uniform) -> T:
    return items[floor(random() * len(items))]


def table(size: int, shares: Iterable[tuple[float, Sequence[T]]]) -> list[T]:
    """`size` entries, taken evenly from each sequence in proportion to its share of 1.

    Looking one up at random is much quicker than a chain of random decisions.
    """
    entries: list[T] = []
    total = 0.0
    for share, items in shares:
        total += share
        count = round(total * size) - len(entries)
        entries += [items[step * len(items) // count] for step in range(count)]
    return entries


# Integers.

_USUAL_WIDTHS = (
    *(2, 3, 3, 4, 4, 5, 6, 7, 7, 8, 8, 10, 10, 12, 14, 16, 16),
    *(20, 24, 31, 32, 40, 54, 63, 64, 66),
)
_WIDTHS = table(128, [(0.95, _USUAL_WIDTHS), (0.05, (80, 100, 128, 128, 200, 640))])
# Adding the offset to that many random bits gives an integer of either sign, and of any magnitude.
SCALES = [(width, offset) for width in _WIDTHS for offset in (0, 1 - (1 << width))]
_ROUND = sorted(
    [1 << power for power in (*range(1, 17), 20, 24, 30, 53, 62, 127, 128)]
    + [1 << power for power in (7, 8, 15, 16, 31, 31, 31, 32, 32, 53, 63, 63, 63, 64, 64)]
    + [10**power for power in (1, 2, 2, 3, 3, 4, 5, 6, 6, 9, 12, 15, 16, 18, 20)]
    + [12, 24, 60, 360, 1024, 3600, 86400]
)
_NUDGES = (0, -1, 0, 1, 0, -1, 0)
_SMALL = (0, 0, 0, 1, 1, 1, -1, -1, 2, 2, -2, 3, 3, -3, 4, -4, 5, -5, 6, 7, 8, 9, 10, -7, -10)

# A slot says how to make a number that is not plain. Those of notable values always give the same
# value for one range, so it is worked out once.
SMALL_SLOTS = range(4 * len(_SMALL))
EDGE_SLOTS = range(SMALL_SLOTS.stop, SMALL_SLOTS.stop + 512)
EARLIER, NEARBY, SPREAD = -1, -2, -3  # an earlier choice, one near it, or one of any size
SLOT_BITS = 9


def _chance(slot: int, times: int, out_of: int) -> bool:
    """True for that share of the slots. Decisions are independent if `out_of` is coprime."""
    return slot % out_of < times


def below(count: int, bits: Bits) -> int:
    width = (count - 1).bit_length()
    while (value := bits(width)) >= count:
        pass
    return value


def spread(low: Bound, high: Bound, origin: int, random: Uniform, bits: Bits) -> int:
    """Any integer of a wide or unbounded range, with every magnitude well represented."""
    origin = low if origin < low else high if origin > high else origin
    if type(low) is int and type(high) is int:
        if high - low >= NARROW and random() < 0.5:
            return low + below(high - low + 1, bits)
        offset = bits(1 + floor(random() * (high - low or 1).bit_length()))
        offset = offset if random() < 0.5 else -offset
    else:
        width, offset = SCALES[bits(8)]
        offset += bits(width)
    if low <= origin + offset <= high:
        return origin + offset
    if low <= origin - offset <= high:
        return origin - offset
    return int(low + below(high - low + 1, bits))


def notable(low: Bound, high: Bound, origin: int, slot: int) -> int:
    """A small value, a bound, a round number or a neighbour of one."""
    origin = low if origin < low else high if origin > high else origin
    if slot in EDGE_SLOTS:
        slot -= EDGE_SLOTS.start
        ends = (low, high, high, origin, low, high, low + 1, high - 1)
        end = ends[slot % len(ends)]
        if _chance(slot, 2, out_of=5) and type(end) is int and low <= end <= high:
            return end
        fitting = bisect_right(_ROUND, (high if high > -low else -low) + 1)
        value = _ROUND[slot * fitting // len(EDGE_SLOTS)] + _NUDGES[slot % len(_NUDGES)]
        for candidate in (-value, value) if _chance(slot, 1, out_of=3) else (value, -value):
            if low <= candidate <= high:
                return int(candidate)
    offset = _SMALL[slot % len(_SMALL)]
    if low <= origin + offset <= high:
        return origin + offset
    return origin - offset if low <= origin - offset <= high else origin


def near(earlier: int, random: Uniform) -> int:
    """A close neighbour, or the negative."""
    step = any_of((1, -1, 1, -1, 2, -3, 0), random)
    return earlier + step if step else -earlier


# Floats.

_DECIMALS = (0.1, 0.2, 0.3, 0.7, 1 / 3, 2.675, 1.005, 1e-7, 1e-5, 1e16, 1e22, 1e23)


@cache
def _float_edges(width: int) -> list[float]:
    """Where arithmetic goes wrong, for floats of this width. A repeat is the likelier."""
    _, precision, largest = FORMATS[width]
    tiniest, epsilon = next_up(0.0, width), ldexp(1, 1 - precision)
    normal = tiniest / epsilon
    edges = [
        *(0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.5, 1.5, 2.5, *_DECIMALS),
        *(tiniest, tiniest, normal, normal / 200, math.sqrt(normal) / 1024, epsilon),
        *(1 - epsilon / 2, 1 + epsilon, 0.5 - epsilon / 4, 1 / epsilon + 1, 2 / epsilon),
        *(2.0**24 + 1, 2.0**31, 2.0**63, 3.5e38),  # too much for a narrower type
        *(math.sqrt(largest) * 8, largest * 0.56, largest, largest),  # squares and sums overflow
    ]
    return [edge for edge in edges if edge <= largest] + [math.inf] * 4 + [math.nan] * 4


_TENS = (1, 1, 10, 10, 100, 100, 1000, 10**6)
_PRECISE = 2.0**53
_FRACTIONS = table(
    256,
    [
        (0.35, [(_PRECISE, _PRECISE / ten) for ten in _TENS]),
        (0.29, [(100.0 * ten, places) for ten in _TENS for places in (10.0, 100.0, 100.0, 1000.0)]),
        (0.15, [(8.0 * ten, parts) for ten in _TENS for parts in (1.0, 1.0, 2.0, 4.0)]),
        (0.21, [(_PRECISE, ldexp(_PRECISE, power)) for power in range(-70, 70)]),
    ],
)
# A whole number below the count, divided by the divisor, is an everyday float of either sign.
_SIGNED_FRACTIONS = [(count, sign * divisor) for count, divisor in _FRACTIONS for sign in (1, -1)]
_EVERYDAY = 0.86  # the share of plain floats that are made so
_PER_FRACTION = len(_SIGNED_FRACTIONS) / _EVERYDAY
# For each width, the powers of two from subnormal to the largest.
_EXPONENTS = {16: range(-23, 17), 32: range(-148, 129), 64: range(-1073, 1025)}


def plain_float(kind: float, roll: float, width: int) -> float:
    """An everyday number, and now and then one of any magnitude, from two rolls below 1."""
    if kind < _EVERYDAY:
        count, divisor = _SIGNED_FRACTIONS[floor(kind * _PER_FRACTION)]
        return floor(roll * count) / divisor
    exponents = _EXPONENTS[width]
    exponent = exponents[floor((1 - kind) / (1 - _EVERYDAY) * len(exponents)) - 1]
    # From 0.5 to just under 1, with either sign. At -1 the largest exponent would overflow.
    return ldexp(roll if roll >= 0.5 else roll - 0.999, exponent)


_DIVISORS = (1, 1, 2, 10)  # make halves and tenths of small integers
_SIGNS = (1, -1, 1, -1, 1, -1, 1)
_TENTHS = [count / 10 for count in range(11)]  # where in its range a value goes that is outside it


def notable_float(domain: Floats, slot: int) -> float:
    """A small value, a bound, or one at which arithmetic goes wrong."""
    low, high = domain.low, domain.high
    if not slot:
        return float(domain.simplest)
    if slot in SMALL_SLOTS:
        value = abs(_SMALL[slot % len(_SMALL)]) / _DIVISORS[slot % len(_DIVISORS)]
    elif _chance(slot, 2 if high - low == math.inf else 8, out_of=17):
        ends = (low, high, low, high, next_up(low, domain.width), -next_up(-high, domain.width))
        return domain.fit(ends[slot % len(ends)])
    else:
        edges = _float_edges(domain.width)
        value = edges[(slot - EDGE_SLOTS.start) * len(edges) // len(EDGE_SLOTS)]
    return placed(_SIGNS[slot % len(_SIGNS)] * value, domain, _TENTHS[slot % len(_TENTHS)])


def near_float(earlier: float, domain: Floats, random: Uniform) -> float:
    """The negative, the next float on either side, or a little more, about equally often."""
    if (roll := random()) < 0.33:
        return domain.fit(-earlier)
    if roll < 0.67 and math.isfinite(fitted := domain.fit(earlier)):
        sign = 1 if roll < 0.5 else -1
        return domain.fit(sign * next_up(sign * fitted, domain.width))
    return domain.fit(earlier * (1 + 1e-9) if roll < 0.83 else earlier + 1)


def placed(value: float, domain: Floats, share: float) -> float:
    """Bring `value` into the domain without piling up on the bounds: if need be, `share` along."""
    low, high = domain.low, domain.high
    if low < value < high and domain.width == 64:
        return value
    largest = FORMATS[domain.width][2]
    if largest < abs(value) < math.inf:
        value = math.copysign(largest * share, value)
    if value != value and domain.nan:
        return math.nan
    for candidate in (value, -value, low + abs(value), high - abs(value)):
        if low <= candidate <= high:
            return domain.fit(candidate)
    return domain.fit(max(low, -largest) * (1 - share) + min(high, largest) * share)


# Lengths.

# The ways to choose one, each up to its number. The rest are round numbers.
_SHORT, _ON_A_LOG_SCALE, _FULL = 0.42, 0.9, 0.93
_SHORT_LENGTHS = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8)
_PER_SHORT_LENGTH = len(_SHORT_LENGTHS) / _SHORT
# On the log scale, the power of the room starts past the lengths that are common already, and its
# slope is rounded down so that it stays below 1.
_LEAST_POWER = 0.15
_POWER_SLOPE = floor(100 * (1 - _LEAST_POWER) / (_ON_A_LOG_SCALE - _SHORT)) / 100


def length_at(roll: float, low: int, room: int) -> int:
    """From `low` to `low + room`: mostly short, and now and then the longest or a round number."""
    if roll < _SHORT:
        return low + _SHORT_LENGTHS[floor(roll * _PER_SHORT_LENGTH)] % (room + 1)
    if roll < _ON_A_LOG_SCALE:
        return low + floor(math.pow(room + 2.0, _LEAST_POWER + (roll - _SHORT) * _POWER_SLOPE)) - 1
    if roll < _FULL:
        return low + room
    slot = EDGE_SLOTS[floor((roll - _FULL) / (1 - _FULL) * (len(EDGE_SLOTS) - 1))]
    return notable(low, low + room, low, slot)


@lru_cache(maxsize=256)
def length_table(low: int, room: int) -> list[int]:
    """A length for each value of a byte. With much room, it leaves some out."""
    return [length_at((byte + 0.5) / 256, low, room) for byte in range(256)]


# Cases.


def _slots(*shares: tuple[float, Sequence[int]]) -> list[int]:
    return table(1 << SLOT_BITS, shares)


_ANY_SLOT = _slots(
    (0.375, [EARLIER, NEARBY]), (0.125, [SPREAD]), (0.125, SMALL_SLOTS), (0.375, EDGE_SLOTS)
)


class Bias(NamedTuple):
    """Applies to every choice of a case, which is where runs and duplicates come from."""

    plain: float  # the share of choices that are drawn evenly from their range
    slots: Sequence[int] = _ANY_SLOT  # what the other numbers are
    repeats: float = 0.0  # how readily a choice repeats an earlier one of its kind
    varies: float = 0.22  # the share of repeats that are changed a little
    drift: int = 0  # if not 0, an integer steps this way from the last one of its kind
    longest: int = sys.maxsize  # how far a length may exceed its minimum


# No bias rules any value out, or a loop that waits for a different one would never end.
_HARDLY = 0.001

_PLAIN = Bias(1.0)
MIXED = Bias(0.55)
_SMALL_ONES = Bias(_HARDLY, _slots((1, SMALL_SLOTS)))
_EDGES = Bias(0.1, _slots((1, EDGE_SLOTS)))
_COPIES = Bias(0.55, repeats=0.5)
_FEW = Bias(0.6, repeats=0.8)
_ALIKE = Bias(0.8, repeats=1.0, varies=0.8)
_SAME = Bias(0.8, repeats=1.0, varies=0.0)
_RISING = Bias(0.75, repeats=0.3, drift=1)
_FALLING = Bias(0.75, repeats=0.3, drift=-1)

# Biases find most of what they can find soon, and cost time, so a long run gets plainer.
EARLY_CASES, MIDDLE_CASES = 128, 1024
_CASES_IN_256 = (
    # early, middle, late
    (_PLAIN, 4, 139, 174),
    (MIXED, 52, 28, 22),
    (_SMALL_ONES, 42, 28, 20),
    (_EDGES, 78, 42, 30),
    (_COPIES, 26, 4, 3),
    (_FEW, 22, 3, 2),
    (_ALIKE, 8, 5, 2),
    (_SAME, 8, 3, 1),
    (_RISING, 8, 2, 1),
    (_FALLING, 8, 2, 1),
)
EARLY, MIDDLE, LATE = (
    [bias for bias, *counts in _CASES_IN_256 for _ in range(counts[stage])] for stage in range(3)
)

# Simplest first: small failures are the cheapest to shrink.
SIMPLEST = Bias(_HARDLY, _slots((1, SMALL_SLOTS[:1])), longest=0)
_SHORT_FIRST = (_SMALL_ONES, _SMALL_ONES, MIXED, _EDGES, _COPIES, _SMALL_ONES, _FEW, _EDGES)
_OPENING = [SIMPLEST, *(it._replace(longest=2 + at // 2) for at, it in enumerate(_SHORT_FIRST))]

# After the early cases a bias lasts for a group, as changing it costs as much as a small case.
GROUP = 8
GOLDEN = 0.6180339887  # of a circle: steps of this size spread most evenly round it


def bias_of(case: int, start: float, group: int) -> Bias:
    """Each bias gets close to its share of any stretch of cases, whatever the random `start`."""
    if case < len(_OPENING):
        return _OPENING[case]
    biases = EARLY if case < EARLY_CASES else MIDDLE if case < MIDDLE_CASES else LATE
    return biases[floor((start + case // group * GOLDEN) * 256.0) & 255]


# One group in a round is for the constants of the code under test, and one for special words.
_GROUPS_IN_A_ROUND, _CONSTANTS_GROUP, _WORDS_GROUP = 8, 5, 7
_FEWEST_TURNS, _WORD_TURNS = 56, 128
_LATE_ROUNDS = 4  # once they have had the turns that they need, one round in this many has more


def turns_of(case: int, constants: int) -> tuple[int | None, int | None]:
    """The first turn of the case's group at so many constants, and at words, if it has one."""
    rounds, group = divmod(case // GROUP, _GROUPS_IN_A_ROUND)
    if group != _WORDS_GROUP and (group != _CONSTANTS_GROUP or not constants):
        return None, None
    turn = rounds * GROUP
    needed = _WORD_TURNS if group == _WORDS_GROUP else _FEWEST_TURNS + constants
    if turn >= needed and rounds % _LATE_ROUNDS:
        return None, None
    return (None, turn) if group == _WORDS_GROUP else (turn, None)
