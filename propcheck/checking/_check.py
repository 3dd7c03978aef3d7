"""One check of one subject, from its known failures to its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from time import monotonic
from typing import Any

from propcheck.checking._case import Args
from propcheck.checking._minimise import Minimiser
from propcheck.checking._outcome import Findings, Outcome, SkipsTheTest, is_interruption
from propcheck.checking._result import (
    CheckResult,
    Details,
    Erroneous,
    Exhausted,
    Falsified,
    Satisfied,
)
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, RandomSearch, Search
from propcheck.checking._settings import Config
from propcheck.checking._store import Entry
from propcheck.checking._subject import Subject
from propcheck.checking._tally import Tally, shortfall, undecided
from propcheck.engine._recording import Recording
from propcheck.engine._source import Rejected, Skip
from propcheck.engine._token import Token
from propcheck.generators._sample import impossible
from propcheck.reporting._document import Phrase, Text
from propcheck.reporting._progress import Progress
from propcheck.reporting._show import show, show_named
from propcheck.reporting._traceback import place

MISFIT = (
    "The replay token does not fit this property: its generators have changed since the token was "
    "made, or it belongs to another.\nHint: remove replay= to search afresh."
)
_PAUSES = (64, 256, 2048)  # after these many cases a check sees whether there is a score to climb
_IDLE_TRIES = 3  # cases that draw nothing are all the same, so more would tell nothing
_MORE_OTHERS = 3  # failures beyond `max_failures` that shrinking may come upon
_MOST_SKIPS = 10  # for each valid case that is asked for, where skips use no try
_PATIENCE = 1100  # tries that are allowed there, however few valid cases are asked for
_MOST_FOR_COVER = 1_000_000  # extra cases, to decide whether a label has its share


class Check:
    """`part` is the number of the subject in a joined check, which its tokens carry.

    `search` makes another search than the one that the settings ask for, such as a proof's.
    """

    def __init__(
        self,
        subject: Subject,
        config: Config,
        part: int = 0,
        *,
        can_await: bool,
        search: Callable[[Check], Search] | None = None,
    ) -> None:
        self.subject, self.config, self.part = subject, config, part
        self.local = Runner(subject, config.around, config.size, can_await=can_await)
        self.workers = None
        self._started, self._make_search = monotonic(), search
        self._entry = Entry(config.store, subject.name, part) if config.store else None
        self._findings: Findings = {}
        self._tally = Tally()
        self._examples_passed = 0
        self._remarks: list[Phrase] = []
        method = "check_async" if can_await else "check"
        self._replay_call = subject.options.replay_call.replace("{check}", method)
        self._latest = self.local  # the runner of known cases
        self._minimiser: Minimiser | None = None
        self._test_skip: BaseException | None = None  # from a known case
        if config.guided and subject.options.minds_probes:
            self.config = config = config._replace(guided=False)
            self._remarks.append(
                "The search was not guided: its probes would change the schedules."
            )
        if config.workers > 1 or config.timeout or config.executor is not None:
            from propcheck.checking.workers._search import WorkerSearch

            self.workers = WorkerSearch(self.local, config, self._remarks.append)

    async def run(self) -> CheckResult:
        try:
            with self.subject.running():
                return await self._story()
        except BaseException as error:
            if is_interruption(error):
                error.add_note(self._interruption_note())
            raise
        finally:
            self._latest.running.unwind()
            self.local.running.unwind()
            if self.workers:
                self.workers.close()

    async def _story(self) -> CheckResult:
        """Known failures, then the search, and then the smallest case of each failure."""
        config = self.config
        if not await self._replay_token():
            return self._result(Erroneous, Details(problem=MISFIT))
        for number in range(len(self.subject.options.examples)):
            if not self._has_enough():
                await self._try_example(number + 1)
        if not self._has_enough():
            await self._replay_stored()
        if not self._has_enough():
            await self._search()
        if not self._findings:
            return self.subject.conclude(self._verdict())

        deadline, results = monotonic() + config.shrink_time, list[CheckResult]()
        # Shrinking one failure may come upon another, which then gets its turn.
        while len(results) < min(len(self._findings), config.max_failures + _MORE_OTHERS):
            found = [*self._findings.values()][len(results)]
            runner = self.runner(found.size, found.example)
            self._minimiser = minimiser = Minimiser(runner, found, self._findings, deadline)
            await minimiser.retrace()
            unshrunk = self._store(minimiser)  # in case shrinking is interrupted
            if config.shrink:
                with Progress(f"Shrinking {self.subject.name}", enabled=config.progress) as bar:
                    await minimiser.shrink(bar)
            await minimiser.confirm()
            self._store(minimiser, instead_of=unshrunk)
            if config.shrink and config.explain:
                await minimiser.explain()
            results.append(self.subject.conclude(self._failed(minimiser)))
        results.sort(key=lambda it: it.schedule.preemptions if it.schedule else 0)
        return self._closed(replace(results[0], others=tuple(results[1:])))

    def runner(self, size: int, example: int = 0) -> Runner:
        """For known cases. Where cases may crash or hang, it tries them in a worker first."""
        runner = self.local
        if (size, example) != (runner.size, 0):
            runner = runner.like(size, example)
        self._latest = self.workers.guard(runner) if self.workers else runner
        return self._latest

    def _has_enough(self) -> bool:
        return len(self._findings) >= self.config.max_failures

    def _found(self, outcome: Outcome, origin: str) -> None:
        if outcome.failure:
            self._findings.setdefault(outcome.failure.reason, outcome._replace(origin=origin))

    # Known cases.

    async def _replay_token(self) -> bool:
        """False if the token that was given is not one of this subject's."""
        if token := self.config.replay.get(self.part):
            try:
                await self._replay(token, "on the replayed case", is_strict=True)
            except Rejected:
                return False
            if not self._findings:
                self._remarks.append("The replayed case no longer fails.")
        return True

    async def _replay_stored(self) -> None:
        for text, token in self._entry.load() if self._entry else ():
            try:
                origin = "on a case that failed in an earlier run"
                if await self._replay(token, origin, is_strict=False) and self._entry:
                    self._entry.forget(text)
            except Rejected:
                remark = "A stored failure no longer fits the generators, and was not tried."
                self._remarks += [remark] * (remark not in self._remarks)

    async def _replay(self, token: Token, origin: str, *, is_strict: bool) -> bool:
        """Whether a token's case passes. Raises `Rejected` if its choices do not fit.

        Unless `is_strict`, the bounds of the choices may have changed.
        """
        if token.example > len(self.subject.options.examples):
            raise Rejected
        runner = self.runner(token.size, token.example)

        def fits(recording: Recording) -> bool:
            return token.describes(recording, is_strict=is_strict)

        try:
            outcome = await runner.run(token.choices, wanted=fits)
        except Skip as skip:
            self._skipped(skip)
            return False
        except Rejected:
            # Once its bug is fixed, a case may go on drawing past the end of its choices.
            if runner.case.late is None or not fits(runner.recording()):
                raise
            return True
        if outcome is None:
            raise Rejected
        self._found(outcome, "on a given example" if token.example else origin)
        return outcome.failure is None

    async def _try_example(self, number: int) -> None:
        try:
            outcome = await self.runner(self.config.size, number).run([])
        except Skip as skip:
            self._skipped(skip)
        else:
            assert outcome
            self._examples_passed += outcome.failure is None
            self._found(outcome, "on a given example")

    def _skipped(self, skip: Skip) -> None:
        if isinstance(skip, SkipsTheTest):
            self._test_skip = self._test_skip or skip.args[0]

    def _store(self, minimiser: Minimiser, instead_of: str | None = None) -> str | None:
        """Returns the token if it is new to the store. A given example runs anyway."""
        token = minimiser.token(self.part)
        if not self._entry or not token or minimiser.best.example:
            return None
        return token if self._entry.save(token, instead_of) else None

    # The search.

    async def _search(self) -> None:
        """Give the search one budget after another, until enough has been found or tried."""
        config, tally = self.config, self._tally
        deadline = inf if config.time is None else monotonic() + config.time
        search: Search
        if self._make_search:
            search = self._make_search(self)
        else:
            search = self.workers or RandomSearch(
                self.local, config.seed, config.tries, config.time
            )
        may_guide = self._make_search is None
        with Progress(
            self.subject.name, total=config.tries, seconds=config.time, enabled=config.progress
        ) as progress:
            while budget := self._next_budget(deadline):
                if may_guide and (config.guided or tally.scores) and not self._is_sweeping():
                    from propcheck.checking.guided._search import GuidedSearch

                    search = GuidedSearch(self.local, config, self.part, tally, self.workers)
                    may_guide = False
                pauses = [at for at in _PAUSES if may_guide and at > tally.count]
                stop = min(filter(None, [budget.stop, *pauses]), default=None)
                budget = budget._replace(stop=stop, update=progress.update)
                tally.extend(await search.run(budget, self._findings))
                if found := tally.found:
                    self._found(found, f"on try {tally.count:,}")
                    tally.found = None
                    if self._has_enough():
                        return
                elif tally.count != stop and (tally.is_decided or monotonic() < budget.deadline):
                    return  # the search itself has come to an end

    def _is_sweeping(self) -> bool:
        """Whether every input is yet to be tried, which no guidance could better."""
        inputs = self._tally.inputs
        return inputs is None or self._tally.count < inputs.sweep.stop

    def _next_budget(self, deadline: float) -> Budget | None:
        """The cases that are still to be run, as far as can be told from those so far."""
        tally, options = self._tally, self.subject.options
        count, stop = tally.count, self._tries()
        if monotonic() < deadline and (stop is None or count < stop):
            return Budget(count, stop, deadline)
        # No limit may leave a verdict to chance, so the tries are doubled until it is not.
        if self._findings or count >= (stop or 0) + _MOST_FOR_COVER:
            return None
        if undecided(tally, options.covers):
            return Budget(count, 2 * count)
        is_undecided = options.is_undecided if monotonic() < deadline else None
        if is_undecided and is_undecided(tally.counts, count - tally.skipped, stop):
            return Budget(count, 2 * count, deadline)
        return None

    def _tries(self) -> int | None:
        """How many cases the whole check is to run, or `None` if only time limits it."""
        tally, tries = self._tally, self.config.tries
        if tries and self.subject.options.counts_valid_cases:
            if tally.inputs is None:
                return 1  # to learn how many inputs there are
            if tally.inputs.sweep and not tally.is_late:
                return len(tally.inputs.sweep)
            return min(tries + tally.skipped, max((1 + _MOST_SKIPS) * tries, _PATIENCE))
        if self.subject.binds or tally.is_late:
            return tries
        return _IDLE_TRIES if tries is None else min(_IDLE_TRIES, tries)

    # Results.

    def _verdict(self) -> CheckResult:
        """The result of a check that found no failure."""
        tally = self._tally
        if location := tally.impossible_location(is_final=True):
            tally.problem = impossible(location)
        if isinstance(tally.problem, BaseException):
            return self._result(Erroneous, Details(in_generator=True), error=tally.problem)
        if test_skip := self._test_skip or tally.test_skip:
            raise test_skip
        covers = self.subject.options.covers
        if problem := tally.problem or shortfall(tally, self.config.max_skipped, covers):
            return self._result(Erroneous, Details(problem=problem))
        self._remarks += self._remarks_on_a_pass()
        if tally.count == tally.skipped:
            is_tested = not tally.count and self._examples_passed
            return self._result(Satisfied if is_tested else Exhausted, Details())
        details = Details(bound=tally.proof or "")
        return self._result(Satisfied, details, is_proved=tally.proof is not None)

    def _remarks_on_a_pass(self) -> Iterator[Phrase]:
        tally = self._tally
        for location, count in tally.gave_up.most_common(1):
            culprit = f"The {location.what} made at {place(location.file, location.line)}"
            yield f"{culprit} gave up on {count:,} of the skipped cases."
        is_whole = not (self._is_sweeping() or tally.is_late) and tally.count > tally.skipped
        if tally.inputs and tally.inputs.sweep and is_whole:
            bound = f" up to size {self.config.size}" * tally.inputs.is_sized
            yield Text(
                f"Every input{bound} was tried, {len(tally.inputs.sweep):,} in all.", "muted"
            )
        for label, (score, choices) in tally.scores.items():
            inputs = ""
            with suppress(Exception, Rejected, Skip):
                args = self.local.redraw(choices).args
                inputs = f", for {self._shown(args)}" if args else ""
            yield f"Best score{f' for {show(label)}' * bool(label)}: {show(score)}{inputs}"

    def _failed(self, minimiser: Minimiser) -> CheckResult:
        failure, sample, count = minimiser.failure, minimiser.sample(), len(self.subject.binds)
        details = Details(
            shown=None if sample is None else self.subject.show(sample),
            origin=minimiser.best.origin,
            in_generator=failure.in_generator,
            is_unfinished=minimiser.is_unfinished,
            replays=(minimiser.failed_replays, minimiser.replays),
            compared=minimiser.compared,
            irrelevant_draws=[at - count for at in minimiser.irrelevant if at >= count],
        )
        return self._result(
            Falsified if failure.is_falsified else Erroneous,
            details,
            sample=sample,
            original_sample=minimiser.original,
            draws=tuple((drawn.label, drawn.value) for drawn in failure.draws),
            irrelevant=tuple(at for at in minimiser.irrelevant if at < count),
            error=failure.error,
            notes=failure.notes,
            shrinks=minimiser.shrinks,
            is_flaky=minimiser.is_flaky,
            replay=minimiser.token(self.part),
        )

    def _result(self, state: type[CheckResult], details: Details, **members: Any) -> CheckResult:
        tally = self._tally
        result = state(
            property_name=self.subject.name,
            count=tally.count or int(bool(self._findings)),
            skipped=tally.skipped,
            labels=tally.labels,
            scores={label: best[0] for label, best in tally.scores.items()},
            seed=self.config.seed,
            _details=details._replace(
                parameters=self.subject.options.parameters,
                replay_call=self._replay_call,
                examples=self._examples_passed,
                counts=tally.counts,
                is_late=tally.is_late,
            ),
            **members,
        )
        return result if self._findings else self._closed(result)

    def _closed(self, result: CheckResult) -> CheckResult:
        """With what is said once for a whole check, however many failures it has."""
        problems = [self._entry.problem] if self._entry and self._entry.problem else []
        remarks = [*self._remarks, *self._tally.remarks, *problems, *result._details.remarks]
        details = result._details._replace(remarks=remarks)
        return replace(result, elapsed=monotonic() - self._started, _details=details)

    def _shown(self, sample: Args) -> str:
        parameters = self.subject.options.parameters
        return show_named(parameters, sample) if parameters and sample else show(sample, limit=1000)

    def _interruption_note(self) -> str:
        lines = [f"propcheck was checking {show(self.subject.name)} with seed {self.config.seed}."]
        if sample := self.local.interrupted or self._latest.interrupted:
            lines.append(f"Running input: {self._shown(sample)}")
        if minimiser := self._minimiser:
            lines.append(f"Smallest failure so far: {self._shown(minimiser.sample() or ())}")
            if token := minimiser.token(self.part):
                lines.append("Replay it with " + self._replay_call.format(token=f'"{token}"'))
        return "\n".join(lines)
