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

# Cases that are kept only for how one comparison came out. The input may supply endless values.
_MOST_FOR_A_SITE, _MOST_FOR_FIXED = 24, 200


class Find(NamedTuple):
    """A case that did something new, and has yet to be examined."""

    choices: list[Choice]
    case: Editable | None  # A random case records only its choices.
    counts: Counts  # what is new about it


def goal(comparison: Comparison, wanted: object) -> Hashable:
    return comparison.site, wanted


def side(gap: Number) -> str:
    return "above" if gap > 0 else "below" if gap < 0 else "equal"


class State:
    def __init__(self, seed: int, size: int, recording: Callable[[], Recording]) -> None:
        self.tracer = Tracer()
        self.corpus = Corpus(lambda: self.mutator.random())
        self.mutator: Mutator = Mutator(seed, size, self.corpus.cases)
        self.finds: deque[Find] = deque(maxlen=MOST_KEPT)  # of new branches
        self.lesser_finds: deque[Find] = deque(maxlen=MOST_KEPT // 10)  # of new counts
        self.path: tuple[int, ...] = ()  # the branches of the last case, in order
        self.scores: dict[str, Number] = {}  # of the last case
        self.is_found = False  # whether the last case is among the finds
        self._recording = recording
        self._last: Editable | None = None
        self._promoted: Counter[int] = Counter()

    @property
    def last(self) -> Editable:
        """The last case, unless it was a random one."""
        if self._last is None:
            self._last = Editable(self._recording())
        return self._last

    def begin(self) -> None:
        self._last, self.is_found = None, False
        self.mutator.begin()

    def observe(self, random_choices: Callable[[], list[Choice]] | None, is_traced: bool) -> None:
        """Learn from the case that has just run."""
        if news := self.corpus.news(self.path):
            counts, is_new_branch = news
            case = None if random_choices else self.last
            choices = random_choices() if random_choices else self.last.recording.choices
            if len(choices) <= LARGEST or not self.corpus.kept:
                self.is_found = True
                queue = self.finds if is_new_branch else self.lesser_finds
                queue.append(Find(choices, case, counts))
        if is_traced:
            self._note_peaks()

    def _note_peaks(self) -> None:
        peaks, solved = self.corpus.peaks, self.corpus.solved
        for site, gap in self.tracer.closest.items():
            if not gap:
                peaks.pop(site, None)
                self.corpus.solve((site, "equal"))
            elif (site, "equal") not in solved:
                is_nearer = site not in peaks or -abs(gap) > peaks[site].height
                if is_nearer and self.last.size <= LARGEST:
                    peaks[site] = Peak(-abs(gap), self.last)

    def promote(self, site: int, *, is_fixed: bool) -> None:
        """Have the last case kept, because of how a comparison came out in it."""
        self._promoted[site] += 1
        most = _MOST_FOR_FIXED if is_fixed else _MOST_FOR_A_SITE
        if not self.is_found and self._promoted[site] <= most and self.last.size <= LARGEST:
            self.is_found = True
            self.finds.append(Find(self.last.recording.choices, self.last, {}))

    def goals_met(self) -> Iterator[Hashable]:
        """By the last case, which was traced."""
        for comparison in self.tracer.comparisons.values():
            for wanted in comparison.met():
                yield goal(comparison, wanted)
        for site, gaps in self.tracer.gaps.items():
            for gap in gaps:
                yield site, side(gap)
        yield from self.tracer.matches
