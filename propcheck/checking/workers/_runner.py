"""Running known cases that may crash or hang: the caller runs only what a worker has survived."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from propcheck.checking._case import Case
from propcheck.checking._outcome import Failure, Outcome
from propcheck.checking._runner import Runner, Wanted, anything
from propcheck.checking.workers._job import Connection, Death, Job
from propcheck.checking.workers._process import Worker
from propcheck.engine._domains import Domain
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill, refuse
from propcheck.engine._source import Rejected, Skip


class WorkerRunner(Runner):
    """Runs each case in a worker, and again here if it fails there, to have the real exception."""

    def __init__(self, local: Runner, worker: Worker, *, always_repeats: bool) -> None:
        subject, can_await = local.subject, local.case.can_await
        super().__init__(subject, local.around, local.size, local.example, can_await=can_await)
        self._worker, self._always_repeats = worker, always_repeats

    async def run(
        self, plan: Plan, fill: Fill = refuse, wanted: Wanted = anything, *, nested: bool = False
    ) -> Outcome | None:
        heard, which = Listener(fill, wanted), (self.size, self.example)
        try:
            answer: Outcome | Death | None = await self._worker.call(
                _run, *which, plan, fill is not refuse, nested, answer=heard.answer
            )
        except Rejected:
            if fill is not refuse:
                raise
            return await super().run(plan, fill, wanted)  # a token's reader asks how far it got
        if isinstance(answer, Death):
            return await self._died(answer.failure, heard)
        if answer is None or not (answer.failure or self._always_repeats):
            return answer
        own = None
        with suppress(Rejected, Skip):
            own = await super().run(answer.recording.choices)
        return own if own and own.failure else answer._replace(args=own and own.args)

    async def _died(self, failure: Failure, heard: Listener) -> Outcome | None:
        recording = heard.recording()
        outcome = Outcome(recording, failure, None, heard.is_late, (), self.size, self.example)
        if not heard.checkpoints:
            return outcome._replace(failure=failure._replace(in_generator=True))
        if not heard.is_wanted():
            return None
        if not heard.is_late:
            return self.redraw(recording.choices)._replace(failure=failure)
        # What such a case draws is known only by running it, so run it up to the step that kills.
        short = (recording.choices, heard.checkpoints)
        if isinstance(await self._worker.call(_run_short, self.size, self.example, *short), Death):
            return outcome
        stopped = await _stop_short(self.like(self.size, self.example), *short)
        if not (stopped and stopped.failure):
            return outcome
        failure = failure._replace(draws=stopped.failure.draws, sample=stopped.failure.sample)
        return outcome._replace(failure=failure, args=stopped.args)


class Listener:
    """Keeps what a worker has drawn in case it dies, and answers it for the shrinker."""

    def __init__(self, fill: Fill = refuse, wanted: Wanted = anything) -> None:
        self._fill, self._wanted = fill, wanted
        self._columns: tuple[list[Any], ...] = ([], [], [])
        self._judged: tuple[int, bool] | None = None  # `wanted` says yes to a case only once
        self.checkpoints = 0
        self.is_late = False

    def recording(self) -> Recording:
        return Recording(*(column[:] for column in self._columns))

    def is_wanted(self) -> bool:
        count = len(self._columns[0])
        if not self._judged or self._judged[0] != count:
            self._judged = count, self._wanted(self.recording())
        return self._judged[1]

    def answer(
        self, news: Domain | list[list[Any]], is_late: bool = False, is_question: bool = False
    ) -> object:
        if isinstance(news, Domain):
            try:
                return self._fill(news)
            except Rejected as rejection:
                return rejection
        for column, more in zip(self._columns, news, strict=True):
            column.extend(more)
        self.is_late, self.checkpoints = is_late, self.checkpoints + (not is_question)
        return is_question and self.is_wanted()


class _StoppedShort(BaseException):
    """A case has come to the step that would kill its process."""


async def _stop_short(runner: Runner, plan: Plan, checkpoints: int) -> Outcome | None:
    def count_down() -> None:
        nonlocal checkpoints
        if (checkpoints := checkpoints - 1) <= 0:
            raise _StoppedShort

    runner.case.on_checkpoint = count_down
    with suppress(Skip, Rejected):
        return await runner.run(plan)
    return None


# The rest runs in the worker.


def choice_sender(
    caller: Connection, case: Case, recording: Callable[[], Recording]
) -> Callable[..., bool]:
    """Sends a `Listener` what has been drawn since the last time."""
    sent = [0, 0, 0]

    def tell(is_question: bool = False) -> bool:
        now = recording()
        columns: list[list[Any]] = [now.choices, now.domains, now.marks]
        news = [column[count:] for column, count in zip(columns, sent, strict=True)]
        sent[:] = map(len, columns)
        return bool(caller.ask(news, case.late is not None, is_question))

    return tell


async def _run(
    job: Job, caller: Connection, size: int, example: int, plan: Plan, can_fill: bool, nested: bool
) -> Outcome | None:
    caller.announce(0)
    runner = job.runner(size, example)
    runner.case.on_checkpoint = tell = choice_sender(caller, runner.case, runner.recording)
    fill = caller.ask if can_fill else refuse
    outcome = await runner.run(plan, fill, lambda _: tell(is_question=True), nested=nested)
    return outcome and outcome.portable()


async def _run_short(
    job: Job, caller: Connection, size: int, example: int, plan: Plan, steps: int
) -> None:
    caller.announce(0)
    await _stop_short(job.runner(size, example), plan, steps)
