"""The search in one process: it runs the cases that its jobs ask for, with probes in the code."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from time import monotonic
from typing import NamedTuple

from propcheck.checking._case import Args
from propcheck.checking._outcome import Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, Cases, RandomSearch, run_cases
from propcheck.checking._tally import Inputs, Tally
from propcheck.checking.guided._corpus import Find, State
from propcheck.checking.guided._editable import Trial
from propcheck.checking.guided._following import FollowingProbes, profiling
from propcheck.checking.guided._jobs import Jobs
from propcheck.checking.guided._rewrite import rewrite
from propcheck.checking.guided._tracer import ALL_SITES, Number
from propcheck.engine._domains import Choice
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import GaveUp, Rejected, Skip, Source
from propcheck.probes._functions import function_of, owner

# Work is counted in branches taken. Unlike time, that is the same in every run.
_CASE_WORK, _CHOICE_WORK = 60, 2
_ALL_WATCHED, _SOME_WATCHED, _PROFILED = 10, 3, 4  # how many times as slow each makes the code
_GLANCE, _LONGEST_STRIDE = 0.002, 128  # seconds, and cases, between looks at the clock


class _Running(NamedTuple):
    """The running case's own lists, which clearing it replaces and so leaves to us."""

    scores: dict[str, Number]
    labels: list[str]
    signals: list[BaseException]
    skipped: int  # in the tally, before this case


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
        self._probes = FollowingProbes(
            rewrite, {"tracer": state.tracer, "hit": state.tracer.hits.append}
        )
        self._profiler = self._probes.profiler()
        self._profile = ExitStack()

        self._is_late = False
        self.jobs = Jobs(state, is_guided)
        self._trials = self.jobs.schedule()
        self._trial = next(self._trials)
        self._running: _Running | None = None
        self._tally = Tally()
        # A worker says what it is doing, in case it never returns.
        self.watch: Callable[[Cases], Cases] = lambda cases: cases

    def offer(self, cases: Iterable[list[Choice]]) -> None:
        self.jobs.offer(cases)

    def kept(self) -> list[list[Choice]]:
        return self.jobs.kept()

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
                cases.begin(0)
                then, now = now, monotonic()
                stride = (
                    min(2 * stride, _LONGEST_STRIDE) if now - then < _GLANCE else 1 + stride // 4
                )
                update(start + tally.count, "")
        return tally

    def _draw(self) -> Args:
        state = self.state
        while True:
            trial = self._trial
            state.begin()
            if trial.plan is None:
                return self._draw_random()
            self._random_cases = None
            self._source.load(trial.plan, nested=not trial.is_flat, fill=state.mutator.fill)
            try:
                args = self._draw_replay()
                if self._is_worth_running(trial):
                    break
            except (Rejected, Skip, GaveUp, RecursionError):
                pass
            state.work += _CASE_WORK
            self._trial = self._trials.send(False)
        self._begin_case()
        if trial.sites:
            state.tracer.switch_on(trial.sites)
        if trial.is_profiled:
            self._profile.enter_context(profiling(self._profiler))
        state.tracer.hits.clear()
        return args

    def _is_worth_running(self, trial: Trial) -> bool:
        if self._source.has_more() or self._is_late:  # Its arguments are not all of it.
            return True
        is_new = self.state.corpus.is_new(self._source.choices)
        return is_new or bool(trial.sites) or trial.is_flat or trial.is_needed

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
        self._is_late = True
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
        state.path = tuple(state.tracer.hits)
        self._profile.close()
        is_skipped = tally.skipped > skipped
        state.scores = {} if is_skipped else scores
        if trial.plan is not None:
            # Edits say nothing about the generators, so `max_skipped` and `cover` leave them out.
            tally.count, tally.skipped = tally.count - is_skipped, skipped
            tally.edited += not is_skipped
            if labels and not is_skipped:
                tally.edited_labels.update(set(labels))
        has_run = not (is_skipped and any(isinstance(each, Rejected) for each in signals))
        choices = state.choices = self._choices()
        if self._is_guided and has_run:
            state.observe()
        state.tracer.is_on = False
        if trial.is_profiled:
            state.has_new_probes = self._probes.catch_up()
            if state.has_new_probes and not trial.is_flat and not state.find:
                state.finds.append(Find(choices, {}))
        if state.scores and not self._random_cases:
            self.jobs.note_scores(trial.is_flat)
        slowdown = _ALL_WATCHED if trial.sites is ALL_SITES else _SOME_WATCHED if trial.sites else 1
        slowdown += _PROFILED * trial.is_profiled
        state.work += _CASE_WORK + _CHOICE_WORK * len(choices) + slowdown * len(state.path)
        self._trial = self._trials.send(has_run)
