"""What a search does next. Each job yields cases, and looks at how each went."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from functools import partial
from heapq import heappop
from typing import NamedTuple

from propcheck.checking.guided._climb import Climb
from propcheck.checking.guided._corpus import LARGEST, MOST_KEPT, Counts, Find, Peak, State
from propcheck.checking.guided._editable import Editable, Job, Trial, replaced
from propcheck.checking.guided._secant import solve_numbers
from propcheck.checking.guided._substitute import repaired, substitute
from propcheck.checking.guided._tracer import ALL_SITES, Number, Trace, watching
from propcheck.engine._domains import Choice

_RANDOM = Trial()
_BATCH = 12  # cases in one job of random edits, or of random cases
_REVISIT = 2  # Goals are tried afresh once the search is this many times as old as its last gain.
_RIVALS = 32  # finds, of which the smallest is examined first
_MOST_TRIMS = 24  # runs to make a find smaller
_MOST_HINTS = 48  # comparisons that a kept case remembers
_MOST_WAITING = 300  # kept cases whose comparisons have yet to be solved; the oldest give way
_PATIENCE = 300  # edits without a gain, after which a climb starts again from another case
_PATIENCE_A_CHOICE = 50  # and more for a larger case
# How often a function with no probes is looked for: in this many of the first random cases,
_EARLY_LOOKS = 20
_LOOK, _WATCH = 0.1, 0.2  # and after this share of batches of edits. This share ends with a watch.


class _Kind(NamedTuple):
    """A kind of job."""

    share: Callable[[], float]  # of the work, beside the others; 0 if it has nothing to do
    start: Callable[[], Job[None]]


class Jobs:
    """Unless `is_guided`, there are no branches to go by, and these only climb scores."""

    def __init__(self, state: State, is_guided: bool) -> None:
        self.state, self._is_guided = state, is_guided
        self._offered: deque[list[Choice]] = deque(maxlen=MOST_KEPT)  # from elsewhere, yet to run
        self._fresh: deque[list[Choice]] = deque(maxlen=MOST_KEPT)  # kept, and not from elsewhere
        self._climbs: dict[str, Climb] = {}
        self._best: dict[str, Peak] = {}
        self._waiting: deque[tuple[Editable, Trace]] = deque(maxlen=_MOST_WAITING)
        self._last_gain = 0

    def offer(self, cases: Iterable[list[Choice]]) -> None:
        self._offered += cases

    def kept(self) -> list[list[Choice]]:
        cases = [case.recording.choices for case in self.state.corpus.cases]
        return [*self._offered, *cases, *self._best_cases()]

    def take_finds(self) -> list[list[Choice]]:
        """What other explorers would want to hear of, since the last time."""
        finds = [*self._fresh, *self._best_cases()]
        self._fresh.clear()
        return finds

    def _best_cases(self) -> list[list[Choice]]:
        return [peak.case.recording.choices for peak in self._best.values()]

    def schedule(self) -> Job[None]:
        """Give each kind of job that has something to do its share of the work."""
        state, corpus = self.state, self.state.corpus
        kinds = [
            _Kind(lambda: 24 * bool(self._offered), self._adopt),
            # These two find what no branch points to, so they get more when the others stall.
            _Kind(lambda: 3 if self._is_stalled() else 1, self._run_random),
            _Kind(lambda: (10 if self._is_stalled() else 0.5) * bool(corpus.peaks), self._approach),
            _Kind(lambda: 8 * bool(state.finds), self._examine_find),
            _Kind(lambda: 2 * bool(state.promoted), self._examine_promoted),
            _Kind(lambda: 1 * bool(state.lesser_finds), self._examine_lesser),
            _Kind(lambda: 8 * bool(self._waiting), self._solve),
            _Kind(lambda: 8 * bool(corpus.kept), self._edit),
            _Kind(lambda: 6 * bool(self._climbs), self._climb),
        ]
        due, now, reached, forgotten = [0.0] * len(kinds), 0.0, 0, 0
        yield _RANDOM  # so that nothing is decided before the caller has offered its cases
        while True:
            shares = [kind.share() for kind in kinds]
            now, at = min((max(due[at], now), at) for at, share in enumerate(shares) if share)
            before = state.work
            yield from kinds[at].start()
            due[at] = now + max(1, state.work - before) / shares[at]
            if len(corpus.smallest) > reached:
                reached, self._last_gain = len(corpus.smallest), state.drawn
            if state.drawn > _REVISIT * max(forgotten, self._last_gain, _PATIENCE):
                forgotten = state.drawn
                state.forget_goals()

    def _is_stalled(self) -> bool:
        return self.state.drawn - self._last_gain > max(_PATIENCE, self.state.drawn / 2)

    def _run_random(self) -> Job[None]:
        state = self.state
        for _ in range(_BATCH if state.drawn > _PATIENCE else 2):
            yield _RANDOM
            if any(self._is_gain(label, score) for label, score in state.scores.items()):
                yield Trial(state.choices, is_flat=True)
            elif (
                self._is_guided
                and not state.find
                and state.mutator.below(state.drawn) < _EARLY_LOOKS
            ):
                yield from self._look_for_functions()

    def _look_for_functions(self) -> Job[None]:
        """A case may have called a function without probes, by way of no new branch."""
        choices, self.state.has_new_probes = self.state.choices, False
        yield Trial(choices, is_flat=True, is_profiled=True)
        if self.state.has_new_probes or not self.state.corpus.kept:
            self.state.finds.append(Find(choices, {}))

    def _adopt(self) -> Job[None]:
        choices, state = self._offered.popleft(), self.state
        if not self._is_guided:
            yield Trial(choices, is_flat=True)
        elif (counts := (yield from self._run_with_probes(choices, {}))) is not None:
            # Whoever found it has made it small already.
            has_run = yield Trial(choices, ALL_SITES, is_flat=True)
            if has_run and (counts or not state.corpus.solved.issuperset(state.goals_met())):
                self._keep_watched(counts)

    def _run_with_probes(self, choices: list[Choice], counts: Counts) -> Job[Counts | None]:
        """Run a case until all that it calls has probes. Gives `counts`, with what that showed."""
        state = self.state
        for is_profiled in (True, False):
            if not (yield Trial(choices, is_flat=True, is_profiled=is_profiled)):
                return None
            if state.find:
                is_major = bool(state.finds) and state.finds[-1] is state.find
                (state.finds if is_major else state.lesser_finds).pop()
                counts = counts | state.find.counts if is_major or not counts else counts
            if not state.has_new_probes:
                break
        else:  # What only filled a cache will not be seen again, and must not stop the trimming.
            yield Trial(choices, is_flat=True)
        taken = Counter(state.path)
        return {branch: count for branch, count in counts.items() if taken[branch] >= count}

    def _examine_find(self) -> Job[None]:
        """The smallest comes first, since it may leave nothing new in the others."""
        finds, smallest = self.state.finds, self.state.corpus.smallest
        at = min(range(min(len(finds), _RIVALS)), key=lambda at: len(finds[at].choices))
        choices, was_new = finds[at]
        del finds[at]
        still_new = {branch: 1 for branch in was_new if smallest[branch] >= len(choices)}
        if still_new or not was_new:
            yield from self._examine(choices, still_new)

    def _examine_promoted(self) -> Job[None]:
        yield from self._examine(*heappop(self.state.promoted)[-1])

    def _examine(self, choices: list[Choice], new: Counts) -> Job[None]:
        state = self.state
        counts = yield from self._run_with_probes(choices, new)
        if counts is None:
            return
        case = state.last
        if counts:
            case = yield from self._trim(case, partial(self._reaches, counts), _MOST_TRIMS)
        if (yield Trial(case.plan, ALL_SITES)):
            self._keep_watched(counts)
            self._fresh.append(state.last.recording.choices)

    def _examine_lesser(self) -> Job[None]:
        state = self.state
        choices, counts = state.lesser_finds.pop()
        if (yield Trial(choices, is_flat=True)) and self._reaches(counts):
            case, path = state.last, state.path
            case = yield from self._trim(case, partial(self._reaches, counts), _MOST_TRIMS // 4)
            state.corpus.keep(case, [*counts], path if case.size == len(choices) else ())
            self._fresh.append(case.recording.choices)

    def _reaches(self, counts: Counts) -> bool:
        taken = Counter(self.state.path)
        return all(taken[branch] >= count for branch, count in counts.items())

    def _trim(
        self, case: Editable, is_as_good: Callable[[], bool], runs: int, sites: Collection[int] = ()
    ) -> Job[Editable]:
        """Delete what is not needed, in ever smaller chunks, each time from the end."""
        position = 0
        while runs and position < len(case.lists):
            end = case.lists[position].plan[0]
            chunk = (end + 1) // 2
            while chunk and runs and position < len(case.lists):
                span = case.lists[position]
                items, start = span.plan[1:], max(0, end - chunk)
                del items[start:end]
                # An empty text would not show that it is one.
                if len(items) >= max(span.children[0].domain.low, 1):
                    runs -= 1
                    trial = Trial(replaced(span, [len(items), *items]), sites, is_needed=True)
                    if (yield trial) and is_as_good() and self.state.last.size < case.size:
                        case = self.state.last
                if not (end := start) and position < len(case.lists):
                    end = case.lists[position].plan[0]
                    chunk = (min(chunk, end) + 1) // 2 if chunk > 1 else 0
            position += 1
        return case

    def _keep_watched(self, counts: Counts) -> None:
        """Keep the last case, all of whose comparisons were watched."""
        self._learn()
        self.state.corpus.keep(self.state.last, [*counts], self.state.path)

    def _learn(self) -> None:
        state, case = self.state, self.state.last
        trace = state.tracer.trace()
        text = "\0".join(each.value for each in case.texts)
        for comparison in trace.comparisons:
            state.mutator.learn(comparison, text)
        for goal in state.goals_met():
            state.corpus.solve(goal)
        hints = [
            it
            for it in trace.comparisons
            if it.is_fixed or (type(it.value) is str and it.value in text and not it.met())
        ]
        case.comparisons = hints[-_MOST_HINTS // 2 :] + state.mutator.some(hints, _MOST_HINTS // 2)
        case.fields = [it.site for it in trace.comparisons if it.site in state.fields and it.met()]
        self._waiting.append((case, trace))

    def _solve(self) -> Job[None]:
        state, waiting = self.state, self._waiting
        rivals = [len(waiting) - 1, *state.mutator.some(range(len(waiting)), 2)]
        case, trace = waiting[at := min(rivals, key=lambda at: waiting[at][0].size)]
        del waiting[at]
        yield from substitute(state, case, trace.comparisons)
        for text in case.texts[-1:]:  # Parsers often forget that the input may end anywhere.
            for end in range(1, len(text.value))[-_BATCH:]:
                yield Trial(text.put(text.value[:end]))
        yield from solve_numbers(state, case, trace)

    def _edit(self) -> Job[None]:
        state, kept = self.state, self.state.corpus.promising()
        kept.edits += _BATCH
        for count in range(_BATCH):
            fields = kept.case.fields if count % 4 else []  # The bug may be in a wrong field.
            yield from repaired(state, Trial(state.mutator.mutate(kept.case)), fields)
        # A fresh edit, since a cache in the code would hide what a case did before.
        if (roll := state.mutator.random()) < _LOOK:
            yield Trial(state.mutator.mutate(kept.case), is_profiled=True)
        elif roll < _LOOK + _WATCH and not self._waiting:
            plan = kept.case.plan if roll < _LOOK + _WATCH / 4 else state.mutator.mutate(kept.case)
            if (yield Trial(plan, ALL_SITES)):
                self._learn()  # What one case could not get past may be easy from another.

    def _approach(self) -> Job[None]:
        """Climb towards the other side of a numeric comparison."""
        state, peaks = self.state, self.state.corpus.peaks
        site = min(state.mutator.some([*peaks], 4), key=lambda site: peaks[site].stale)
        peak, sites = peaks[site], watching([site])

        def height() -> Number | None:
            return None if (gap := state.tracer.closest.get(site)) is None else -abs(gap)

        def is_level() -> bool:
            return (now := height()) is not None and now >= peak.height

        if not peak.stale:
            peak.case = yield from self._trim(peak.case, is_level, _MOST_TRIMS, sites)
        yield from Climb(state, peak, height, sites=sites).job()

    # Scores.

    def _is_gain(self, label: str, score: Number) -> bool:
        climb = self._climbs.get(label)
        return (
            climb is None
            or score > climb.peak.height
            or climb.peak.stale > _PATIENCE + _PATIENCE_A_CHOICE * climb.peak.case.size
        )

    def note_scores(self, is_fresh: bool) -> None:
        """Of the last case, which `is_fresh` if it is no edit, and so may start a climb."""
        state = self.state
        for label, score in state.scores.items():
            if label not in self._best or score > self._best[label].height:
                self._best[label], self._last_gain = Peak(score, state.last), state.drawn
            if is_fresh and self._is_gain(label, score) and state.last.size <= LARGEST:
                # Every other fresh start is from the best, in case it was left too soon.
                best = self._best[label]
                start = (
                    Peak(score, state.last)
                    if state.mutator.random() < 0.5
                    else Peak(best.height, best.case)
                )
                self._climbs[label] = Climb(state, start, partial(self._score, label))
            elif label in self._climbs and score > (peak := self._climbs[label].peak).height:
                peak.height, peak.case, peak.stale = score, state.last, 0

    def _score(self, label: str) -> Number | None:
        return self.state.scores.get(label)

    def _climb(self) -> Job[None]:
        label = self.state.mutator.pick([*self._climbs])
        peak, stale = self._climbs[label].peak, self._climbs[label].peak.stale

        def is_level() -> bool:
            return (score := self._score(label)) is not None and score >= peak.height

        yield from self._climbs[label].job()
        if stale < _PATIENCE // 2 <= peak.stale:  # Most edits may be falling on what is no matter.
            peak.case = yield from self._trim(peak.case, is_level, _MOST_TRIMS)
