"""The search in one process: which job supplies the next case, and running it."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import partial
from time import monotonic
from types import FrameType
from typing import NamedTuple

from propcheck.checking._case import Args
from propcheck.checking._outcome import Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, Cases, Inputs, RandomSearch, Tally, run_cases
from propcheck.checking.guided._climb import Climb
from propcheck.checking.guided._corpus import LARGEST, MOST_KEPT, Counts, Peak
from propcheck.checking.guided._editable import Editable, Job, Trial, replaced
from propcheck.checking.guided._rewrite import rewrite
from propcheck.checking.guided._secant import Gaps, solve_numbers
from propcheck.checking.guided._state import Find, State
from propcheck.checking.guided._substitute import substitute
from propcheck.checking.guided._tracer import Comparison, Number
from propcheck.engine._domains import Choice
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import GaveUp, Rejected, Skip, Source
from propcheck.probes._functions import function_of, owner
from propcheck.probes._probes import Probes, profiling

_RANDOM = Trial()
_BATCH = 12  # cases in one job of random edits, or of random cases
_TRACED_COST = 3  # of a case whose comparisons are watched, in ordinary cases
_MOST_TRIMS = 24  # runs to make a find smaller
_MOST_HINTS = 48  # comparisons that a kept case remembers
_MOST_WAITING = 100  # kept cases whose comparisons have yet to be solved; the oldest give way
_PATIENCE = 300  # edits without a gain, after which a climb starts again from another case
_GLANCE, _LONGEST_STRIDE = 0.002, 128  # seconds, and cases, between looks at the clock
# These differ from run to run, and say nothing about the input.
_UNFOLLOWED = (
    "importlib",
    "asyncio",
    "selectors",
    "threading",
    "concurrent",
    "trio",
    "anyio",
    "random",
)


class _Running(NamedTuple):
    """The running case's own lists, which clearing it replaces and so leaves to us."""

    scores: dict[str, Number]
    labels: list[str]
    signals: list[BaseException]
    skipped: int  # in the tally, before this case


class _Kind(NamedTuple):
    """A kind of job."""

    share: Callable[[], float]  # of the cases, beside the others; 0 if it has nothing to do
    start: Callable[[], Job[None]]


class Explorer:
    """`first` is the number of its first random case. Unless `is_guided`, it only climbs scores."""

    def __init__(
        self, runner: Runner, seed: int, first: int, inputs: Inputs, is_guided: bool
    ) -> None:
        self._runner, self._is_guided = runner, is_guided
        self._source = ReplaySource(runner.size)
        self._draw_replay = runner.arguments(self._source)
        self._blind, self._next_random = RandomSearch(runner, seed, None, None, inputs), first
        self._random_cases: tuple[Cases, int] | None = None  # if the current case is random
        self._random_late: Source | None = None
        self.state = state = State(seed ^ first << 64, runner.size, self._source.recording)
        self._probes = Probes(rewrite, {"tracer": state.tracer, "hit": state.tracer.hits.append})
        self._profiler = self._probes.profiler(self._follows)
        self._profile = ExitStack()
        self._has_new_probes = False  # since the last case began

        self._offered: deque[list[Choice]] = deque(maxlen=MOST_KEPT)  # from elsewhere, yet to run
        self._fresh: deque[list[Choice]] = deque(maxlen=MOST_KEPT)  # kept, and not from elsewhere
        self._climbs: dict[str, Climb] = {}
        self._best: dict[str, Peak] = {}
        self._waiting: deque[tuple[Editable, list[Comparison], Gaps]] = deque(maxlen=_MOST_WAITING)
        self._spent = 0  # in ordinary cases
        self._last_gain = 0
        self._jobs = self._schedule()
        self._trial = next(self._jobs)
        self._running: _Running | None = None
        self._tally = Tally()
        # A worker says what it is doing, in case it never returns.
        self.watch: Callable[[Cases], Cases] = lambda cases: cases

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

    def branches(self) -> Collection[int]:
        return self.state.corpus.paths_through.keys()

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        """As `Search.run`. The user's code has probes only until this returns."""
        start, stop, deadline, update = budget
        self._tally = tally = await self._blind.run(Budget(0, 0), findings)
        tally.inputs = None  # The check has them already, with the sweep that it has made.
        cases = self.watch(Cases(self._end_case, self._draw, self._choices, self._late, True))
        stride, now = 1, monotonic()
        with self._runner.running, self._probes:
            for function in map(function_of, self._runner.subject.options.code):
                if self._is_guided and function and owner(function.__globals__) == "standard":
                    self._probes.add(function)
            while (done := start + tally.count) != stop and now < deadline and not tally.is_decided:
                numbers = range(done, done + stride if stop is None else min(done + stride, stop))
                try:
                    await run_cases(self._runner, cases, numbers, tally, findings)
                finally:
                    self._profile.close()
                    self.state.tracer.is_on = False
                cases.begin(0)
                then, now = now, monotonic()
                stride = (
                    min(2 * stride, _LONGEST_STRIDE) if now - then < _GLANCE else 1 + stride // 4
                )
                update(start + tally.count, "")
        return tally

    # Running a case.

    def _draw(self) -> Args:
        state = self.state
        while True:
            plan, is_traced, is_flat, is_profiled = self._trial
            state.begin()
            self._spent += _TRACED_COST if is_traced else 1
            if plan is None:
                return self._draw_random()
            self._random_cases = None
            self._source.load(plan, nested=not is_flat, fill=state.mutator.fill)
            try:
                args = self._draw_replay()
                break
            except (Rejected, Skip, GaveUp, RecursionError):
                self._trial = self._jobs.send(False)
        self._begin_case()
        if is_traced:
            state.tracer.switch_on()
        if is_profiled:
            self._profile.enter_context(profiling(self._profiler))
        state.tracer.hits.clear()
        return args

    def _draw_random(self) -> Args:
        number, self._next_random = self._next_random, self._next_random + 1
        cases, offset, _ = self._blind.seek(number)
        self._random_cases, self._random_late = (cases, number - offset), None
        self._begin_case()  # first, so that it is over even if a filter gives up
        try:
            return self._blind.arguments(number)
        finally:
            self.state.tracer.hits.clear()

    def _begin_case(self) -> None:
        case = self._runner.case
        self._running = _Running(case.scores, case.labels, case.signals, self._tally.skipped)

    def _late(self, _: int) -> Source:
        if self._random_cases is None:
            return self._source
        cases, number = self._random_cases
        self._random_late = cases.late(number)
        return self._random_late

    def _choices(self) -> list[Choice]:
        if self._random_cases is None:
            return self._source.choices[:]
        late = self._random_late
        return self._random_cases[0].choices() + (late.choices if late else [])

    def _end_case(self, _: int) -> None:
        """Learn from the case before, which the run loop has finished with, and pick the next."""
        if self._running is None:
            return
        (scores, labels, signals, skipped), self._running = self._running, None
        state, trial, tally = self.state, self._trial, self._tally
        state.path, state.tracer.is_on = tuple(state.tracer.hits), False
        is_skipped = tally.skipped > skipped
        state.scores = {} if is_skipped else scores
        if trial.plan is not None:
            # Edits say nothing about the generators, so `max_skipped` and `cover` leave them out.
            tally.count, tally.skipped = tally.count - is_skipped, skipped
            tally.edited += not is_skipped
            if labels and not is_skipped:
                tally.edited_labels.update(set(labels))
        if trial.is_profiled:
            self._profile.close()
            self._has_new_probes = self._probes.catch_up()
        has_run = not (is_skipped and any(isinstance(each, Rejected) for each in signals))
        if self._is_guided and has_run:
            state.observe(self._choices if self._random_cases else None, trial.is_traced)
        if state.scores and not self._random_cases:
            self._note_scores()
        self._trial = self._jobs.send(has_run)

    def _follows(self, frame: FrameType) -> bool:
        """The standard library counts only where the user's code has called it."""
        whose = owner(frame.f_globals)
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _UNFOLLOWED:
            return False
        if whose == "standard":
            return frame.f_back is not None and self._probes.follows(frame.f_back.f_code)
        return whose == "user"

    # The jobs.

    def _schedule(self) -> Job[None]:
        state, corpus = self.state, self.state.corpus
        kinds = [
            _Kind(lambda: 8 * bool(self._offered), self._adopt),
            _Kind(self._random_share, self._random_job),
            _Kind(
                lambda: 4 * bool(state.finds), lambda: self._examine(state.finds.popleft(), True)
            ),
            _Kind(
                lambda: bool(state.lesser_finds),
                lambda: self._examine(state.lesser_finds.pop(), False),
            ),
            _Kind(lambda: 4 * bool(self._waiting), self._solve),
            _Kind(lambda: 6 * bool(corpus.kept), self._edit),
            _Kind(lambda: bool(corpus.peaks), self._approach),
            _Kind(lambda: 6 * bool(self._climbs), self._climb),
        ]
        due, now = [0.0] * len(kinds), 0.0
        yield _RANDOM  # so that nothing is decided before the caller has offered its cases
        while True:
            shares = [kind.share() for kind in kinds]
            now, at = min((max(due[at], now), at) for at, share in enumerate(shares) if share)
            before = self._spent
            yield from kinds[at].start()
            due[at] = now + max(1, self._spent - before) / shares[at]

    def _random_share(self) -> float:
        """Random cases find what nothing points to, so they get more when the others stall."""
        return 1.5 if self._spent - self._last_gain < max(500, self._spent / 2) else 4

    def _random_job(self) -> Job[None]:
        state = self.state
        for _ in range(_BATCH if self._spent > 100 else 2):
            yield _RANDOM
            if any(self._is_gain(label, score) for label, score in state.scores.items()):
                yield Trial(self._choices(), is_flat=True)
            elif self._is_guided and not state.is_found and state.mutator.below(self._spent) < 20:
                yield from self._look_for_functions()

    def _look_for_functions(self) -> Job[None]:
        """A case may have called a function without probes, by way of no new branch."""
        choices = self._choices()
        yield Trial(choices, is_flat=True, is_profiled=True)
        if self._has_new_probes or not self.state.corpus.kept:
            self.state.finds.append(Find(choices, None, {}))

    def _adopt(self) -> Job[None]:
        trial = Trial(self._offered.popleft(), self._is_guided, True, self._is_guided)
        state, waiting = self.state, (len(self.state.finds), len(self.state.lesser_finds))
        if (yield from self._run_with_probes(trial)) and self._is_guided:
            # Whoever found it has made it small already.
            counts: Counts = {}
            for queue, length in zip((state.finds, state.lesser_finds), waiting, strict=True):
                while len(queue) > length:
                    counts |= queue.pop().counts
            if counts or any(goal not in state.corpus.solved for goal in state.goals_met()):
                self._keep(counts)

    def _run_with_probes(self, trial: Trial) -> Job[bool]:
        """Run a case until all that it calls has probes."""
        self._has_new_probes = False
        if not (yield trial):
            return False
        return not self._has_new_probes or (yield trial._replace(is_profiled=False))

    def _examine(self, find: Find, is_new_branch: bool) -> Job[None]:
        state, case, counts = self.state, find.case, find.counts
        if is_new_branch or case is None:
            trial = Trial(find.choices, is_flat=True, is_profiled=is_new_branch)
            if not (yield from self._run_with_probes(trial)):
                return
            if state.is_found:  # New probes have shown more, so it is among the finds again.
                queue = (
                    state.finds
                    if state.finds and state.finds[-1].case is state.last
                    else state.lesser_finds
                )
                counts = counts | queue.pop().counts
            if not self._reaches(counts):
                return  # It filled a cache, say.
            case = state.last
        if counts:
            case = yield from self._trim(case, counts, _MOST_TRIMS if is_new_branch else 4)
        if (yield Trial(case.plan, is_traced=True)):
            self._keep(counts)
            self._fresh.append(state.last.recording.choices)
            self._last_gain = self._spent if is_new_branch else self._last_gain

    def _reaches(self, counts: Counts) -> bool:
        taken = Counter(self.state.path)
        return all(taken[branch] >= count for branch, count in counts.items())

    def _trim(self, case: Editable, counts: Counts, runs: int) -> Job[Editable]:
        """Delete what the news does not need. An edit is then likelier to hit what matters."""
        position = 0
        while position < len(case.lists):
            length = case.lists[position].plan[0]
            chunk = end = length
            while chunk and runs and position < len(case.lists):
                span = case.lists[position]
                items, least = span.plan[1:], span.children[0].domain.low
                if end <= 0 or chunk == length > 1:
                    chunk, end = chunk // 2, len(items)
                    continue
                start = max(0, end - chunk)
                del items[start:end]
                end = start
                # An empty text would not show that it is one.
                if len(items) >= max(least, 1):
                    runs -= 1
                    if (yield Trial(replaced(span, [len(items), *items]))) and self._reaches(
                        counts
                    ):
                        case = self.state.last
            position += 1
        return case

    def _keep(self, counts: Counts) -> None:
        """Keep the last case, which was traced."""
        state, case = self.state, self.state.last
        comparisons = [*state.tracer.comparisons.values()]
        text = "\0".join(each.value for each in case.texts)
        for comparison in comparisons:
            state.mutator.learn(comparison, text)
        for goal in state.goals_met():
            state.corpus.solve(goal)
        hints = [
            it
            for it in comparisons
            if it.is_fixed
            or (type(it.value) is str and it.value in text and it.wanted[0] != it.value)
        ]
        case.comparisons = hints[-_MOST_HINTS // 2 :] + state.mutator.some(hints, _MOST_HINTS // 2)
        state.corpus.keep(case, [*counts], len(state.path))
        self._waiting.append((case, comparisons, state.tracer.gaps))

    def _solve(self) -> Job[None]:
        is_newest = self.state.mutator.random() < 0.5
        case, comparisons, gaps = self._waiting.pop() if is_newest else self._waiting.popleft()
        yield from substitute(self.state, case, comparisons)
        yield from solve_numbers(self.state, case, gaps)

    def _edit(self) -> Job[None]:
        state, kept = self.state, self.state.corpus.promising()
        kept.edits += _BATCH
        mutate, case = state.mutator.mutate, kept.case
        for _ in range(_BATCH):
            has_run = yield Trial(mutate(case))
        if has_run and not state.is_found and (roll := state.mutator.random()) < 0.25:
            if roll < 0.1:
                yield from self._look_for_functions()
            elif not self._waiting and (yield Trial(state.last.plan, is_traced=True)):
                # A comparison that one case could not get past may be easy from another.
                comparisons = [*state.tracer.comparisons.values()]
                self._waiting.append((state.last, comparisons, state.tracer.gaps))

    def _approach(self) -> Job[None]:
        """Climb towards the other side of a numeric comparison."""
        state, peaks = self.state, self.state.corpus.peaks
        site = min(state.mutator.some([*peaks], 4), key=lambda site: peaks[site].stale)

        def height() -> Number | None:
            return None if (gap := state.tracer.closest.get(site)) is None else -abs(gap)

        climb = Climb(
            state, peaks[site], height, is_traced=True, turns_first=state.mutator.random() < 0.3
        )
        yield from climb.job()
        self._spent += climb.peak.stale // 10  # Most comparisons can never come out otherwise.

    # Scores.

    def _is_gain(self, label: str, score: Number) -> bool:
        climb = self._climbs.get(label)
        return (
            climb is None
            or score > climb.peak.height
            or climb.peak.stale > _PATIENCE + 20 * climb.peak.case.size
        )

    def _note_scores(self) -> None:
        state = self.state
        for label, score in state.scores.items():
            if label not in self._best or score > self._best[label].height:
                self._best[label], self._last_gain = Peak(score, state.last), self._spent
            if self._trial.is_flat and self._is_gain(label, score) and state.last.size <= LARGEST:
                # Every other fresh start is from the best, in case it was left too soon.
                best = self._best[label]
                start = (
                    Peak(score, state.last)
                    if state.mutator.random() < 0.5
                    else Peak(best.height, best.case)
                )
                self._climbs[label] = Climb(
                    state, start, partial(self._score, label), is_traced=False
                )
            elif label in self._climbs and score > (peak := self._climbs[label].peak).height:
                peak.height, peak.case, peak.stale = score, state.last, 0

    def _score(self, label: str) -> Number | None:
        return self.state.scores.get(label)

    def _climb(self) -> Job[None]:
        climbs = self.state.mutator.some([*self._climbs.values()], 1)
        yield from climbs[0].job()
