"""A mood colours every choice of one case, which is where runs and duplicates come from."""

from __future__ import annotations

import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from math import floor, ldexp
from typing import Any, NamedTuple, TypeAlias, TypeVar

from propcheck.engine._domains import FORMATS, Bound, Floats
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


# Beside the slots of notable values, a number may be an earlier choice, near one, or any size.
EARLIER, NEARBY, SPREAD = -1, -2, -3
SLOTS = 512


def _slots(*shares: tuple[int, Sequence[int]]) -> list[int]:
    """`SLOTS` of them, taken from each sequence in proportion to its share of eight."""
    return [
        slots[step * len(slots) // (share * 64)]
        for share, slots in shares
        for step in range(share * 64)
    ]


_ANY = _slots((3, [EARLIER, NEARBY]), (1, [SPREAD]), (1, SMALL_SLOTS), (3, EDGE_SLOTS))


class Mood(NamedTuple):
    plain: float  # the share of choices that are drawn evenly from their range
    slots: Sequence[int] = _ANY  # what the other numbers are
    echo: float = 0.0  # how readily a choice repeats an earlier one of its kind
    drift: int = 0  # if not 0, an integer steps this way from the last one of its kind
    longest: int = 1 << 62  # how far a length may exceed its minimum


PLAIN = Mood(1.0)
_MIXED = Mood(0.55)
_SMALL_ONES = Mood(0.001, _slots((8, SMALL_SLOTS)))
_EDGES = Mood(0.1, _slots((8, EDGE_SLOTS)))
_COPIES = Mood(0.55, echo=0.5)
_FEW = Mood(0.6, echo=0.8)
_SAME = Mood(0.8, echo=1.0)
_RISING = Mood(0.75, echo=0.3, drift=1)
_FALLING = Mood(0.75, echo=0.3, drift=-1)


def _mix(*shares: int) -> list[Mood]:
    moods = (PLAIN, _MIXED, _SMALL_ONES, _EDGES, _COPIES, _FEW, _SAME, _RISING, _FALLING)
    return [mood for mood, share in zip(moods, shares, strict=True) for _ in range(share)]


# Moods find most of what they can find soon, and cost time, so a long run settles into plainer
# ones. Each mix has 256 entries.
EARLY_CASES, MIDDLE_CASES = 128, 1024
EARLY = _mix(12, 64, 40, 64, 32, 20, 8, 8, 8)
MIDDLE = _mix(144, 28, 28, 36, 6, 5, 3, 3, 3)
LATE = _mix(176, 22, 20, 30, 3, 2, 1, 1, 1)

# Simplest first: small failures are the cheapest to shrink. No mood rules any value out, or a
# loop that waits for a different one would never end.
SIMPLEST = Mood(0.001, _slots((8, SMALL_SLOTS[:1])), longest=0)
OPENING = [
    SIMPLEST,
    *(
        mood._replace(longest=2 + case // 2)
        for case, mood in enumerate(
            [_SMALL_ONES, _SMALL_ONES, _MIXED, _EDGES, _COPIES, _SMALL_ONES, _FEW, _EDGES]
        )
    ),
]


class Echo:
    """Repeats earlier choices of a case. Once started it tends to go on, and copies whole parts."""

    __slots__ = (
        "_kinds",
        "_latest",
        "_next",
        "_places",
        "_random",
        "_readiness",
        "_values",
        "_variation",
    )

    def __init__(self, random: Uniform, readiness: float) -> None:
        self._random, self._readiness = random, readiness
        self._variation = 0.22 if readiness < 1 else 0.0
        self._kinds: list[Hashable] = [None]
        self._values: list[Any] = [None]
        self._latest: dict[tuple[Bound, Bound], int] = {}
        self._places: dict[Hashable, list[int]] = {}
        self._next = 0  # the place to copy from, or 0 for none

    def repeat(self, kind: Hashable, value: T, vary: Callable[[T], T] | None = None) -> T:
        """An earlier choice of this kind, perhaps varied, or else `value`."""
        at, roll = self._next, self._random()
        if len(self._values) > 2000:
            return value  # a loop that waits for a different value must end
        if (places := self._places.get(kind)) is None:
            places = self._places[kind] = []
            at = 0
        elif roll < 0.1 or self._kinds[at] != kind:
            roll = self._random() / self._readiness
            # Parts begin at the first choice of a kind more often than at any other.
            start = 0 if roll < 0.2 else floor((roll - 0.2) * 1.25 * len(places))
            at = places[start] if start < len(places) else 0
        if at:
            value = self._values[at]
            if vary and self._random() < self._variation:
                value = vary(value)
        self._next = at and at + 1
        places.append(len(self._values))
        self._kinds.append(kind)
        self._values.append(value)
        return value

    def integer(self, low: Bound, high: Bound, fresh: int, drift: int) -> int:
        """With a `drift`, step on from the last integer of this range, which makes sorted runs."""
        roll = self._random()
        if drift:
            step = 1 if roll < 0.5 else floor(roll * 16) - 6
            latest = self._latest.get((low, high))
            if latest is not None and roll < 0.998 and low <= latest + drift * step <= high:
                fresh = latest + drift * step
            self._latest[low, high] = fresh
            return fresh
        value = self.repeat((low, high), fresh)
        if (
            roll < self._variation
            and self._next
            and low <= (nearby := near(value, self._random)) <= high
        ):
            value = self._values[-1] = nearby
        return value
