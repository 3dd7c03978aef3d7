"""Running known cases that may crash or hang: the caller runs only what a worker has survived."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from propcheck.checking._outcome import Failure
from propcheck.checking._replayer import Replayer, Run
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Args
from propcheck.checking.workers._child import Line
from propcheck.checking.workers._job import Job
from propcheck.checking.workers._worker import Death, Worker
from propcheck.engine._domains import Choice, Domain
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected, Skip


class Rehearser(Replayer):
    """Runs each case in a worker, and again here if it fails there, to have the real exception."""

    def __init__(self, runner: Runner, size: int, worker: Worker) -> None:
        super().__init__(runner, size)
        self._worker = worker

    async def run(
        self,
        plan: Plan,
        fill: Fill | None = None,
        wanted: Callable[[Recording], bool] = lambda _: True,
    ) -> Run | None:
        heard = _Listener(fill, wanted)
        try:
            outcome = await self._worker.call(
                _run, self.size, plan, bool(fill), answer=heard.answer
            )
        except Rejected:
            if fill:
                raise
            return await super().run(plan, fill, wanted)  # `replay` asks our source how far it got
        recording = heard.recording()
        if isinstance(outcome, Death):
            return await self._died(outcome.failure, heard)
        if not heard.is_wanted:
            return None
        if outcome is None:
            return Run(recording, None, None, [])
        run = None
        with suppress(Rejected, Skip):
            run = await super().run(recording.choices)
        return run if run and run.failure else Run(recording, outcome, run and run.args, [])

    async def example(self, number: int) -> Failure | None:
        outcome = await self._worker.call(_run_example, number)
        if isinstance(outcome, Death):
            return outcome.failure
        failure: Failure | None = outcome
        if failure:
            with suppress(Skip):
                return await super().example(number) or failure
        return failure

    async def _died(self, failure: Failure, heard: _Listener) -> Run | None:
        recording = heard.recording()
        if not self.runner.subject.draws_while_running:
            if heard.is_wanted:
                return self.draw(recording.choices)._replace(failure=failure)
            return Run(recording, failure._replace(in_generator=True), None, [])
        if not (heard.is_wanted or heard.wanted(recording)):
            return None
        # Such a case has no sample until it has run, so run it up to the step that kills.
        steps = (recording.choices, heard.checkpoints)
        if isinstance(await self._worker.call(_run_short, self.size, *steps), Death):
            return Run(recording, failure, None, [])
        return Run(recording, failure, await _stop_short(self, *steps), [])


class _Listener:
    """Answers a worker for the shrinker, and keeps what the worker has drawn in case it dies."""

    def __init__(self, fill: Any, wanted: Callable[[Recording], bool]) -> None:
        self._fill, self.wanted = fill, wanted
        self._columns: tuple[list[Any], ...] = ([], [], [])
        self.checkpoints = 0
        self.is_wanted = False

    def recording(self) -> Recording:
        return Recording(*self._columns)

    def answer(self, news: Domain | list[list[Any]], is_complete: bool = False) -> object:
        if isinstance(news, Domain):
            try:
                return self._fill(news)
            except Rejected as rejection:
                return rejection
        for column, more in zip(self._columns, news, strict=True):
            column.extend(more)
        self.checkpoints += not is_complete
        self.is_wanted = is_complete and self.wanted(self.recording())
        return self.is_wanted


async def _stop_short(replayer: Replayer, choices: list[Choice], checkpoints: int) -> Args | None:
    """The arguments of a case that draws while running, as they are at one of its checkpoints."""
    runner, args = replayer.runner, replayer.draw(choices).args

    def count_down() -> None:
        nonlocal checkpoints
        if not (checkpoints := checkpoints - 1):
            raise Skip

    runner.remarks.on_checkpoint = count_down
    try:
        if checkpoints and args:
            with suppress(Skip, Rejected):
                await runner.run(args)
    finally:
        runner.remarks.on_checkpoint = None
    return args


# The rest runs in the worker.


async def _run(job: Job, line: Line, size: int, plan: Plan, can_fill: bool) -> Failure | None:
    line.announce(0)
    replayer = Replayer(job.runner(), size)
    sent = [0, 0, 0]

    def report(recording: Recording, is_complete: bool = True) -> bool:
        columns: list[list[Any]] = [recording.choices, recording.domains, recording.marks]
        news = [column[count:] for column, count in zip(columns, sent, strict=True)]
        sent[:] = map(len, columns)
        return bool(line.ask(news, is_complete))

    replayer.runner.remarks.on_checkpoint = lambda: report(replayer.source.recording(), False)
    with replayer.runner.listening():
        run = await replayer.run(plan, line.ask if can_fill else None, report)
    return run.failure.portable() if run and run.failure else None


async def _run_example(job: Job, line: Line, number: int) -> Failure | None:
    line.announce(0)
    replayer = Replayer(job.runner(), job.size)
    with replayer.runner.listening():
        failure = await replayer.example(number)
    return failure and failure.portable()


async def _run_short(job: Job, line: Line, size: int, choices: list[Choice], steps: int) -> None:
    line.announce(0)
    replayer = Replayer(job.runner(), size)
    with replayer.runner.listening():
        await _stop_short(replayer, choices, steps)
