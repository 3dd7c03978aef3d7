"""A mood colours every choice of one case, which is where runs and duplicates come from."""

from __future__ import annotations

from collections.abc import Hashable
from enum import IntEnum
from math import floor
from typing import NamedTuple

from propcheck.engine._domains import Choice
from propcheck.engine._source import Uniform


class Taste(IntEnum):
    """What a number is when it is not drawn plainly."""

    MIXED = 0  # an earlier choice, an edge or a small value
    SMALL = 1
    EDGES = 2
    SIMPLEST = 3


class Mood(NamedTuple):
    plain: float  # the share of choices that are drawn evenly from their range
    taste: Taste = Taste.MIXED
    echo: float = 0.0  # how readily a choice repeats an earlier one of its kind
    drift: int = 0  # if not 0, an integer steps this way from the last one of its kind
    longest: int = 1 << 62  # how far a length may exceed its minimum


PLAIN = Mood(1.0)
_MIXED = Mood(0.7)
_SMALL = Mood(0.0, Taste.SMALL)
_EDGES = Mood(0.15, Taste.EDGES)
_COPIES = Mood(0.0, echo=0.45)
_FEW = Mood(0.0, echo=0.8)
_RISING = Mood(0.0, echo=0.3, drift=1)
_FALLING = Mood(0.0, echo=0.3, drift=-1)

# Moods find most of what they can find soon, and cost time, so a long run settles into plainer ones.
EARLY = (
    *[PLAIN] * 3, *[_MIXED] * 9, *[_SMALL] * 5, *[_EDGES] * 6,
    *[_COPIES] * 4, *[_FEW] * 3, _RISING, _FALLING,
)  # fmt: skip
LATER = (
    *[PLAIN] * 22, *[_MIXED] * 22, *[_SMALL] * 5, *[_EDGES] * 7,
    *[_COPIES] * 4, *[_FEW] * 2, _RISING, _FALLING,
)  # fmt: skip
EARLY_CASES = 256
# Simplest first: small failures are the cheapest to shrink.
OPENING = (
    Mood(0.0, Taste.SIMPLEST, longest=0),
    *(
        mood._replace(longest=2 + case // 2)
        for case, mood in enumerate(
            [_SMALL, _SMALL, _MIXED, _EDGES, _COPIES, _SMALL, _MIXED, _FEW, _EDGES]
        )
    ),
)


class Echo:
    """Repeats earlier choices of a case. Once started it tends to go on, which copies whole parts."""

    def __init__(self, random: Uniform) -> None:
        self._random = random
        self._log: list[tuple[Hashable, Choice]] = []
        self._places: dict[Hashable, list[int]] = {}
        self._next = -1

    def recall(self, kind: Hashable, readiness: float) -> Choice | None:
        at, roll = self._next, self._random()
        if at < 0 or roll < 0.1 or self._log[at][0] != kind:
            places = self._places.get(kind)
            if not places or (roll := self._random()) >= readiness:
                self._next = -1
                return None
            # Parts begin at the first choice of a kind more often than at any other.
            at = places[max(0, floor((roll / readiness * 1.25 - 0.25) * len(places)))]
        self._next = at + 1
        return self._log[at][1]

    def latest(self, kind: Hashable) -> Choice | None:
        places = self._places.get(kind)
        return self._log[places[-1]][1] if places else None

    def record(self, kind: Hashable, value: Choice) -> None:
        self._places.setdefault(kind, []).append(len(self._log))
        self._log.append((kind, value))
