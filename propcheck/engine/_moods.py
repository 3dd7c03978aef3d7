"""A mood colours every choice of one case, which is where runs and duplicates come from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from math import floor
from typing import Any, NamedTuple, TypeVar

from propcheck.engine._domains import Bound
from propcheck.engine._number_bias import EDGE_SLOTS, SMALL_SLOTS, near
from propcheck.engine._source import Uniform

T = TypeVar("T")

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
_SMALL = Mood(0.001, _slots((8, SMALL_SLOTS)))
_EDGES = Mood(0.1, _slots((8, EDGE_SLOTS)))
_COPIES = Mood(0.55, echo=0.5)
_FEW = Mood(0.6, echo=0.8)
_SAME = Mood(0.8, echo=1.0)
_RISING = Mood(0.75, echo=0.3, drift=1)
_FALLING = Mood(0.75, echo=0.3, drift=-1)


def _mix(*shares: int) -> list[Mood]:
    moods = (PLAIN, _MIXED, _SMALL, _EDGES, _COPIES, _FEW, _SAME, _RISING, _FALLING)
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
        for case, mood in enumerate([_SMALL, _SMALL, _MIXED, _EDGES, _COPIES, _SMALL, _FEW, _EDGES])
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
