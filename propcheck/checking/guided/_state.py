"""What the jobs of a search share: the last case that ran, and all that has been learnt."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from propcheck.checking.guided._corpus import LARGEST, MOST_KEPT, Corpus, Counts, Peak
from propcheck.checking.guided._editable import Editable
from propcheck.checking.guided._mutate import Mutator
from propcheck.checking.guided._tracer import Comparison, Number, Tracer
from propcheck.engine._domains import Choice
from propcheck.engine._recording import Recording

_MOST_PROMOTED = 16  # cases that are kept only for how one comparison came out


class Find(NamedTuple):
    """A case that did something new, and has yet to be examined."""

    choices: list[Choice]
    case: Editable | None  # A random case records only its choices.
    counts: Counts  # what is new about it


def goal(comparison: Comparison, wanted: object) -> Hashable:
    return comparison.site, wanted, comparison.turn


def side(gap: Number) -> str:
    return "above" if gap > 0 else "below" if gap < 0 else "equal"


class State:
    def __init__(self, seed: int, size: int, recording: Callable[[], Recording]) -> None:
        self.tracer = Tracer()
        self.corpus = Corpus(lambda: self.mutator.random())
        self.mutator: Mutator = Mutator(seed, size, self.corpus.cases)
        self.finds: deque[Find] = deque(maxlen=MOST_KEPT)  # of new branches, or small cases
        self.lesser_finds: deque[Find] = deque(maxlen=MOST_KEPT // 10)  # of new counts
        self.path: tuple[int, ...] = ()  # the branches of the last case, in order
        self.scores: dict[str, Number] = {}  # of the last case
        self.find: Find | None = None  # if the last case is among the finds
        self._recording = recording
        self._last: Editable | None = None
        self._promoted: Counter[Hashable] = Counter()

    @property
    def last(self) -> Editable:
        """The last case, unless it was a random one."""
        if self._last is None:
            self._last = Editable(self._recording())
        return self._last

    def begin(self) -> None:
        self._last, self.find = None, None
        self.mutator.begin()

    def observe(self, choices: list[Choice], *, is_random: bool) -> None:
        """Learn from the case that has just run."""
        news = self.corpus.news(self.path, len(choices))
        if news and (len(choices) <= LARGEST or not self.corpus.kept):
            counts, is_major = news
            self.find = Find(choices, None if is_random else self.last, counts)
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
        """Have the last case kept, though it took no new branch."""
        self._promoted[why] += 1
        if not self.find and self._promoted[why] <= _MOST_PROMOTED and self.last.size <= LARGEST:
            self.find = Find(self.last.recording.choices, self.last, {})
            self.finds.append(self.find)

    def forget_goals(self) -> None:
        """What was met in one case may lead further in another."""
        self.corpus.solved.clear()
        self.corpus.attempts.clear()
        self._promoted.clear()

    def goals_met(self) -> Iterator[Hashable]:
        """By the last case, which was traced."""
        for comparison in self.tracer.comparisons.values():
            for wanted in comparison.met():
                yield goal(comparison, wanted)
        for site, gaps in self.tracer.gaps.items():
            for gap in gaps:
                yield site, side(gap)
        yield from self.tracer.matches
