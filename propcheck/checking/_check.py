"""One check of one subject: known cases first, then the search, then the verdict."""

from __future__ import annotations

from contextlib import suppress
from time import monotonic
from typing import Any

from propcheck.checking._cover import doubts, shortfall
from propcheck.checking._failure import Investigation
from propcheck.checking._outcome import SkipsTheTest, is_interruption
from propcheck.checking._replayer import Replayer
from propcheck.checking._result import (
    CheckResult,
    Details,
    Erroneous,
    Exhausted,
    Falsified,
    Satisfied,
)
from propcheck.checking._runner import Runner
from propcheck.checking._search import RandomSearch
from propcheck.checking._settings import Config
from propcheck.checking._store import Entry
from propcheck.checking._subject import Args, Subject
from propcheck.checking._tally import Found, Tally
from propcheck.engine._source import GenerationError, Rejected, Skip
from propcheck.engine._token import Token
from propcheck.generators._sample import impossible
from propcheck.reporting._comparison import Watch
from propcheck.reporting._progress import Progress
from propcheck.reporting._show import show, show_named
from propcheck.reporting._traceback import place

MISFIT = (
    "The replay token does not fit this property: its generators have changed since the token was "
    "made, or it belongs to another.\nHint: remove replay= to search afresh."
)


class Check:
    """`part` is the number of the subject in a joined check, which its tokens carry."""

    def __init__(self, subject: Subject, config: Config, part: int, *, can_await: bool) -> None:
        self.subject, self.config, self.part = subject, config, part
        self.runner = Runner(subject, config.around, can_await=can_await)
        self.started = monotonic()
        self.entry = Entry(config.store, subject.name, part) if config.store else None
        self.examples_passed = 0
        self.remarks: list[str] = []
        method = "check_async" if can_await else "check"
        self._replay_call = subject.replay_call.replace("{check}", method)
        self._inquiry: Investigation | None = None
        self._test_skip: BaseException | None = None  # from a known case
        self._remote = None
        if config.workers > 1 or config.timeout or config.executor is not None:
            from propcheck.checking.workers._remote import Remote

            self._remote = Remote(self.runner, config, self.remarks.append)

    async def run(self) -> CheckResult:
        with self.runner.listening():
            try:
                result = await self._known_failure()
                return self.subject.conclude(await self.explore() if result is None else result)
            except BaseException as error:
                if is_interruption(error):
                    error.add_note(self._interruption_note())
                raise
            finally:
                if self._remote:
                    self._remote.close()

    def _interruption_note(self) -> str:
        subject = self.subject

        def shown(sample: Args) -> str:
            if subject.parameters and sample:
                return show_named(subject.parameters, sample)
            return show(sample, limit=1000)

        lines = [f"propcheck was checking {show(subject.name)} with seed {self.config.seed}."]
        if self.runner.interrupted:
            lines.append(f"Running input: {shown(subject.sample(self.runner.interrupted))}")
        if inquiry := self._inquiry:
            lines.append(f"Smallest failure so far: {shown(inquiry.sample() or ())}")
            if token := inquiry.token(self.part):
                lines.append("Replay it with " + self._replay_call.format(token=f'"{token}"'))
        return "\n".join(lines)

    async def _known_failure(self) -> CheckResult | None:
        if token := self.config.replay.get(self.part):
            try:
                if (result := await self._replay(token, "replay")) is not None:
                    return result
                self.remarks.append("The replayed case no longer fails.")
            except Rejected:
                return self.result(Erroneous, Tally(), Details(problem=MISFIT))
        stored = self.entry.load() if self.entry else None
        for number in range(len(self.subject.examples)):
            if (result := await self._example(number)) is not None:
                return result
        if self.entry and stored:
            try:
                if (result := await self._replay(stored, "store")) is not None:
                    return result
                if not self._test_skip:
                    self.entry.forget()
            except Rejected:
                self.remarks.append(
                    "A stored failure no longer fits the generators, and was not tried."
                )
        return None

    async def _replay(self, token: Token, origin: str) -> CheckResult | None:
        """Raises `Rejected` unless the token describes a case of this subject."""
        if token.example:
            if token.example > len(self.subject.examples):
                raise Rejected
            return await self._example(token.example - 1)

        try:
            run = await self.replayer(token.size).replay(token)
        except Skip as skip:
            self._skipped(skip)
            return None
        if run is None:
            raise Rejected
        if run.failure is None:
            return None
        return await self.failed(
            Tally(1), Found(run.recording.choices, run.failure, run.args), token.size, origin
        )

    async def _example(self, number: int) -> CheckResult | None:
        example, replayer = self.subject.examples[number], self.replayer(self.config.size)
        try:
            failure = await replayer.example(number)
        except Skip as skip:
            self._skipped(skip)
            return None
        if failure is None:
            self.examples_passed += 1
            return None
        again = None
        with Watch(self.subject.watched(), failure.error) as watch, suppress(Skip):
            again = await replayer.example(number)
        is_flaky = again is None or bool(again.reported)
        details = Details(origin="example", compared=watch.lines, replays=(int(not is_flaky), 1))
        return self.result(
            Falsified if failure.is_falsified else Erroneous,
            Tally(1),
            details,
            sample=example,
            original_sample=example,
            error=failure.error,
            notes=failure.notes,
            is_flaky=is_flaky,
            replay=Token(self.config.size, self.part, number + 1, 0, []).encode(),
        )

    def _skipped(self, skip: Skip) -> None:
        if isinstance(skip, SkipsTheTest):
            self._test_skip = self._test_skip or skip.args[0]

    def replayer(self, size: int) -> Replayer:
        return self._remote.replayer(size) if self._remote else Replayer(self.runner, size)

    async def explore(self) -> CheckResult:
        config = self.config
        with Progress(
            self.subject.name, total=config.tries, seconds=config.time, enabled=config.progress
        ) as progress:
            if self._remote:
                tally = await self._remote.search(progress.update)
            else:
                search = RandomSearch(self.runner, config.size, config.seed)
                await search.pace(0, config.tries, config.time, progress.update)
                tally = search.tally
        return await self.verdict(tally)

    async def verdict(self, tally: Tally, *, is_exact: bool = False) -> CheckResult:
        if tally.found:
            return await self.failed(tally, tally.found, self.config.size)
        if location := tally.impossible_location(is_final=True):
            return self.result(
                Erroneous, tally, Details(in_generator=True), error=impossible(location)
            )
        if test_skip := self._test_skip or tally.test_skip:
            raise test_skip
        if problem := shortfall(
            tally, self.config.max_skipped, self.subject.covers, is_exact=is_exact
        ):
            return self.result(Erroneous, tally, Details(problem=problem))
        for location, count in tally.gave_up.most_common(1):
            culprit = f"The {location.what} made at {place(location.file, location.line)}"
            self.remarks.append(f"{culprit} gave up on {count:,} of the skipped cases.")
        self.remarks += doubts(tally, self.subject.covers)
        is_tested = tally.count > tally.skipped or self.examples_passed
        return self.result(Satisfied if is_tested else Exhausted, tally, Details())

    async def failed(self, tally: Tally, found: Found, size: int, origin: str = "") -> CheckResult:
        config = self.config
        inquiry = self._inquiry = Investigation(self.replayer(size), found, config.shrink_time)
        await inquiry.retrace()
        self._keep(inquiry)
        # A generator that cannot make any value says the same however it is asked.
        is_futile = found.failure.in_generator and isinstance(
            found.failure.error, GenerationError | RecursionError
        )
        if config.shrink and inquiry.is_replayable and not is_futile:
            with Progress(f"Shrinking {self.subject.name}", enabled=config.progress) as progress:
                await inquiry.shrink(progress)
        await inquiry.confirm()
        self._keep(inquiry)
        failure, sample = inquiry.failure, inquiry.sample()
        details = Details(
            shown=None if sample is None else self.subject.show(sample),
            origin=origin,
            in_generator=failure.in_generator,
            is_unfinished=inquiry.is_unfinished,
            replays=(inquiry.failed_replays, inquiry.replays),
            others=list(inquiry.others.values()),
            compared=inquiry.compared,
        )
        return self.result(
            Falsified if failure.is_falsified else Erroneous,
            tally,
            details,
            sample=sample,
            original_sample=inquiry.original,
            error=failure.error,
            notes=failure.notes,
            shrinks=inquiry.shrinks,
            is_flaky=inquiry.is_flaky,
            replay=inquiry.token(self.part),
        )

    def _keep(self, inquiry: Investigation) -> None:
        if self.entry and (token := inquiry.token(self.part)):
            self.entry.save(token)

    def result(
        self, state: type[CheckResult], tally: Tally, details: Details, **members: Any
    ) -> CheckResult:
        problems = [self.entry.problem] if self.entry and self.entry.problem else []
        return state(
            property_name=self.subject.name,
            count=tally.count,
            skipped=tally.skipped,
            labels=tally.labels,
            seed=self.config.seed,
            elapsed=monotonic() - self.started,
            _details=details._replace(
                parameters=self.subject.parameters,
                replay_call=self._replay_call,
                examples=self.examples_passed,
                remarks=self.remarks + problems,
            ),
            **members,
        )
