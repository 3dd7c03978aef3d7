"""What a search has learnt: the branches that it has reached, and the cases that reached them."""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import repeat
from math import inf

from propcheck.checking.guided._editable import Editable
from propcheck.checking.guided._tracer import Number
from propcheck.engine._bias import any_of
from propcheck.engine._domains import Choice

MOST_KEPT = 2000
LARGEST = 5000  # choices in a case that is worth editing
_MOST_CHOICES = 200_000  # in all the kept cases together
_MOST_REMEMBERED = 50_000  # paths, exact counts and goals, each of which only saves time
_SLACK = 2  # choices, below which being half the size is not worth a second case
_RIVALS = 4  # cases that are looked at, to pick the most promising

Counts = dict[int, int]  # how often a case took each of some branches


def bucket(count: int) -> int:
    """Rounds down to 1, 2, 3, 4, 6, 8, 16, 32 and so on. A count in a new bucket is news."""
    if count < 8:
        return count if count < 5 else count & ~1
    return 1 << count.bit_length() - 1


@dataclass(slots=True)
class Kept:
    case: Editable
    branches: list[int]  # some of those that it is kept for
    cost: int  # of running it, in branches taken
    edits: int = 0


@dataclass(slots=True)
class Peak:
    """The case with the best score, or that came nearest to the other side of a comparison."""

    height: Number
    case: Editable
    stale: int = 0  # the edits since it was last bettered


class Corpus:
    def __init__(self, random: Callable[[], float]) -> None:
        self._random = random
        self.kept: list[Kept] = []
        self.cases: list[Editable] = []  # of those, in the same order
        self.paths_through: Counter[int] = Counter()  # for each branch that has been reached
        self.smallest: dict[int, int] = {}  # the size of the smallest case known to reach each
        self.peaks: dict[int, Peak] = {}  # by the site of the comparison
        self.solved: set[Hashable] = set()  # goals, each an outcome of a comparison
        self.attempts: Counter[Hashable] = Counter()
        self._cases: set[int] = set()
        self._paths: set[int] = set()
        self._counts: set[tuple[int, int]] = set()
        self._buckets: set[tuple[int, int]] = set()
        self._choices = 0

    def is_new(self, choices: list[Choice]) -> bool:
        """Whether a case has not been asked about lately."""
        key = hash(marshal.dumps(choices, 2))  # Python's own hash takes -1 for -2.
        is_new = key not in self._cases
        _add(self._cases, key)
        return is_new

    def news(self, path: tuple[int, ...], size: int) -> tuple[Counts, bool] | None:
        """What is new in a case's path, if anything, and whether that is more than a count.

        A branch is new again in a case of under half the size, in which edits hit what matters.
        """
        if (key := hash((path, size.bit_length()))) in self._paths:
            return None
        _add(self._paths, key)
        counts, smallest = Counter(path), self.smallest
        self.paths_through.update(counts.keys())
        fresh: Counts = {}
        if not self._counts.issuperset(counts.items()):
            unusual = [item for item in counts.items() if item not in self._counts]
            fresh = {b: bucket(n) for b, n in unusual if (b, bucket(n)) not in self._buckets}
            for item in unusual:
                _add(self._counts, item)
            self._buckets.update(fresh.items())
        twice = 2 * size + _SLACK
        if max(map(smallest.get, counts, repeat(inf)), default=0) > twice:
            branches = [branch for branch in counts if smallest.get(branch, inf) > twice]
            smallest.update(dict.fromkeys(branches, size))
            return dict.fromkeys(branches, 1), True
        return (fresh, False) if fresh else None

    def keep(self, case: Editable, branches: list[int], path: tuple[int, ...]) -> None:
        for branch in set(path):
            self.smallest[branch] = min(self.smallest.get(branch, case.size), case.size)
        self.kept.append(Kept(case, branches[-_RIVALS:], len(path)))
        self.cases.append(case)
        self._choices += case.size
        while len(self.kept) > MOST_KEPT or self._choices > _MOST_CHOICES:
            rivals = [int(self._random() * len(self.kept)) for _ in range(4 * _RIVALS)]
            worst = max(rivals, key=lambda at: self._dullness(self.kept[at]))
            self._choices -= self.cases.pop(worst).size
            del self.kept[worst]

    def promising(self) -> Kept:
        return min([any_of(self.kept, self._random) for _ in range(_RIVALS)], key=self._dullness)

    def _dullness(self, kept: Kept) -> float:
        """Low for a small, quick case on a branch that few others take."""
        paths = min(map(self.paths_through.__getitem__, kept.branches), default=20)
        return (paths + kept.edits + 10) * (kept.case.size + 10) * (kept.cost + 50) ** 0.5  # type: ignore[no-any-return]

    def solve(self, goal: Hashable) -> None:
        _add(self.solved, goal)

    def is_worth_trying(self, goal: Hashable) -> bool:
        """Less and less often, as attempts at it fail."""
        if goal in self.solved:
            return False
        if len(self.attempts) >= _MOST_REMEMBERED:
            self.attempts.clear()
        if is_worth := self._random() * self.attempts[goal] ** 2 < 4:
            self.attempts[goal] += 1
        return is_worth


def _add(remembered: set, item: Hashable) -> None:  # type: ignore[type-arg]
    if len(remembered) >= _MOST_REMEMBERED:
        remembered.clear()
    remembered.add(item)
