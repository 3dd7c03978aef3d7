"""What a search has learnt: the branches that it has reached, and the cases that reached them."""

from __future__ import annotations

import marshal
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from heapq import heappush
from itertools import repeat
from math import inf
from typing import NamedTuple

from propcheck.checking.guided._editable import Editable
from propcheck.checking.guided._mutate import Mutator
from propcheck.checking.guided._tracer import Comparison, Number, Tracer
from propcheck.engine._bias import any_of
from propcheck.engine._domains import Choice
from propcheck.engine._recording import Recording

MOST_KEPT = 2000
LARGEST = 5000  # choices in a case that is worth editing
_MOST_CHOICES = 200_000  # in all the kept cases together
_MOST_REMEMBERED = 50_000  # paths, exact counts and goals, each of which only saves time
_MOST_PROMOTED = 16  # cases that are kept only for how one comparison came out
_SLACK = 2  # choices, below which being half the size is not worth a second case
_COMMON = 60  # paths, for a case that has no branch of its own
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
        paths = min(map(self.paths_through.__getitem__, kept.branches), default=_COMMON)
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


class Find(NamedTuple):
    """A case that did something new, and has yet to be examined."""

    choices: list[Choice]
    counts: Counts  # what is new about it


def goal(comparison: Comparison, wanted: object) -> Hashable:
    return comparison.site, wanted, comparison.turn


def side(gap: Number) -> str:
    return "above" if gap > 0 else "below" if gap < 0 else "equal"


class State:
    """What the jobs of a search share: the last case that ran, and all that has been learnt."""

    def __init__(self, seed: int, size: int, recording: Callable[[], Recording]) -> None:
        self.tracer = Tracer()
        self.corpus = Corpus(lambda: self.mutator.random())
        self.mutator: Mutator = Mutator(seed, size, self.corpus.cases)
        self.finds: deque[Find] = deque(maxlen=MOST_KEPT)  # of new branches, or small cases
        self.lesser_finds: deque[Find] = deque(maxlen=MOST_KEPT // 10)  # of new counts
        self.promoted: list[tuple[int, int, Find]] = []  # a heap
        self._serial = 0
        self.drawn = self.work = 0  # the cases so far, and what they have cost
        self.fields: set[int] = set()  # sites that check a part of the input against the rest
        self.has_new_probes = False  # whether the last profiled case led to any
        self.choices: list[Choice] = []  # of the last case
        self.path: tuple[int, ...] = ()  # the branches of the last case, in order
        self.scores: dict[str, Number] = {}  # of the last case
        self.find: Find | None = None  # if the last case is among the finds
        self._recording = recording
        self._last: Editable | None = None
        self._reasons: Counter[Hashable] = Counter()

    @property
    def last(self) -> Editable:
        """The last case, unless it was a random one."""
        if self._last is None:
            self._last = Editable(self._recording())
        return self._last

    def begin(self) -> None:
        self._last, self.find = None, None
        self.drawn += 1
        self.mutator.begin()

    def observe(self) -> None:
        """Learn from the case that has just run."""
        choices = self.choices
        news = self.corpus.news(self.path, len(choices))
        if news and (len(choices) <= LARGEST or not self.corpus.kept):
            counts, is_major = news
            self.find = Find(choices, counts)
            (self.finds if is_major else self.lesser_finds).append(self.find)
        if self.tracer.is_on:
            self._note_peaks()

    def _note_peaks(self) -> None:
        peaks, solved = self.corpus.peaks, self.corpus.solved
        for site, gap in self.tracer.closest.items():
            if not gap:
                if peaks.pop(site, None):
                    self.promote(site)
                self.corpus.solve((site, "equal"))
            elif (site, "equal") not in solved:
                peak, height, size = peaks.get(site), -abs(gap), self.last.size
                if size <= LARGEST and (peak is None or height > peak.height):
                    peaks[site] = Peak(height, self.last)
                elif peak and height == peak.height and size < peak.case.size:
                    peak.case = self.last

    def promote(self, why: Hashable) -> None:
        """Have the last case kept though it took no new branch. Rare reasons come first."""
        self._reasons[why] += 1
        has_room = self._reasons[why] <= _MOST_PROMOTED and len(self.promoted) < MOST_KEPT
        if has_room and not self.find and self.last.size <= LARGEST:
            self.find = Find(self.last.recording.choices, {})
            self._serial -= 1  # Among equals, the newest.
            heappush(self.promoted, (self._reasons[why], self._serial, self.find))

    def forget_goals(self) -> None:
        """What was met in one case may lead further in another."""
        self.corpus.solved.clear()
        self.corpus.attempts.clear()
        self._reasons.clear()

    def goals_met(self) -> Iterator[Hashable]:
        """By the last case, which was traced."""
        for comparison in self.tracer.comparisons.values():
            for wanted in comparison.met():
                yield goal(comparison, wanted)
        for site, gaps in self.tracer.gaps.items():
            for gap in gaps:
                yield site, side(gap)
