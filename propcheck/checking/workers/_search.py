"""A search whose cases run somewhere else, because of `workers`, `executor` or `timeout`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

from propcheck.checking._case import Args
from propcheck.checking._outcome import Outcome, Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, Cases, RandomSearch
from propcheck.checking._settings import Config, start_method
from propcheck.checking._tally import Inputs, Tally
from propcheck.checking.workers._job import (
    Connection,
    Death,
    Job,
    PackedJob,
    Task,
    decimal_context,
)
from propcheck.checking.workers._pools import ExecutorPool, Pool, PoolLost, WorkerPool
from propcheck.checking.workers._process import Worker
from propcheck.checking.workers._ranges import Ranges, run_batch
from propcheck.checking.workers._runner import Listener, WorkerRunner, choice_sender
from propcheck.engine._recording import Recording

# A worker that is not forked lacks the caller's patches, so the first cases run in the caller too.
_REPEATED_SECONDS = 1.0


class WorkerSearch:
    """Comes to what `RandomSearch` would come to in this process."""

    def __init__(self, runner: Runner, config: Config, remark: Callable[[str], None]) -> None:
        if can_await := runner.case.can_await:
            _need_asyncio()
        self._runner, self._config, self._remark = runner, config, remark
        seed, tries, time = config.seed, config.tries, config.time
        job = Job(
            runner.subject,
            runner.around,
            runner.size,
            seed,
            tries,
            time,
            can_await,
            decimal_context(),
        )
        self._packed_job, self._ranges = PackedJob(job), Ranges()
        self.worker = Worker(self._packed_job, config.timeout)  # for single cases
        self._pool: Pool = WorkerPool(self._packed_job, config.workers, config.timeout)
        if config.executor is not None:
            self._pool = ExecutorPool(self._packed_job, config.executor)
        self.loss = ""  # how an executor lost a worker, if it has
        self._lacks_patches = config.executor is None and start_method() != "fork"
        self._repeat_seconds = _REPEATED_SECONDS if self._lacks_patches else 0.0

    @property
    def width(self) -> int:
        """How many tasks are worth having under way."""
        return self._pool.width

    def guard(self, runner: Runner) -> Runner:
        """A runner like this one, whose cases cannot take the caller down."""
        if not self._pool.has_processes:
            return runner
        return WorkerRunner(runner, self.worker, always_repeats=self._lacks_patches)

    def close(self) -> None:
        try:
            self._pool.close()
        finally:
            self.worker.close()

    async def each(self, task: Task, arguments: Sequence[Args], deadline: float = inf) -> list[Any]:
        """Run a task once for each tuple of arguments, and give each result or `Death`.

        It is `None` for a task that an executor had not begun by the deadline.
        """
        results, waiting = dict[int, Any](), [*range(len(arguments))]
        while waiting or self._pool.running():
            try:
                while waiting and len(self._pool.running()) < self.width:
                    self._pool.submit(waiting[0], task, *arguments[waiting[0]])
                    del waiting[0]
                results.update(self._pool.collect(deadline))
            except PoolLost as loss:
                waiting += self._take_over(loss)
            await self._packed_job.yield_to_loop()
        return [*map(results.get, range(len(arguments)))]

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        ranges, known, is_running = self._ranges, [*findings], True
        ranges.begin(budget.start, budget.stop)
        try:
            while is_running and not ranges.tally.is_decided:
                is_running = self._exchange(budget.deadline, known)
                # Once the time is up, the cases that nobody ran are left out.
                is_out_of_time = not is_running and monotonic() >= budget.deadline
                while fatal := ranges.add_up(over_gaps=is_out_of_time):
                    case, death = fatal
                    ranges.settle(case, await self._rerun(case, death, known))
                budget.update(budget.start + ranges.tally.count, "")
                await self._packed_job.yield_to_loop()
        except BaseException:
            self._recall_running_input()
            raise
        finally:
            self._pool.abandon()
        if not budget.start and not ranges.tally.count and self._config.executor is not None:
            self._remark("Nothing ran: the executor had no free worker before the time was up.")
        return await self._with_callers_view(budget.start, ranges.tally, known)

    def _exchange(self, deadline: float, known: list[Reason]) -> bool:
        """Hand out ranges and take in those that have ended. False if there is nothing to do."""
        pool, ranges, cases = self._pool, self._ranges, None
        seconds = ranges.seconds(pool.seconds)
        try:
            while len(pool.running()) < pool.width and (left := deadline - monotonic()) > 0:
                if not (cases := ranges.take(seconds, pool.width)):
                    break
                most = min(2 * seconds, left + 0.001)
                pool.submit(cases, run_batch, cases, most, ranges.inputs, known)
                cases = None
            if not pool.running():
                return False
            for ended in pool.collect(deadline):
                ranges.enter(*ended)
        except PoolLost as loss:
            for lost in [*self._take_over(loss), cases or range(0)]:
                ranges.put_back(lost.start, lost.stop)
        return True

    def _take_over(self, loss: PoolLost) -> list[Any]:
        """Only a worker of our own can tell which case kills, if any does. Gives the lost keys."""
        self._remark(f"The executor lost a worker ({loss}), so a local process took over.")
        lost, self.loss = self._pool.running(), str(loss)
        self._pool.close()
        self._pool = WorkerPool(self._packed_job, 1, None)
        return lost

    async def _rerun(self, case: int, death: Death, known: list[Reason]) -> Tally:
        """Run the case of a death again in a fresh worker, which tells what it draws."""
        self._ranges.inputs = self._ranges.inputs or await self._planned()
        heard = Listener()
        self.worker.close()
        args = (case, self._ranges.inputs, known)
        outcome: Tally | Death = await self.worker.call(_run_telling, *args, answer=heard.answer)
        if isinstance(outcome, Death):
            death = outcome
        elif outcome.found or death.is_from_outside:
            return outcome
        # A crash or a hang that does not come back is flaky, which is still not a pass.
        failure = death.failure._replace(in_generator=not heard.checkpoints)
        if failure.reason in known:
            return Tally(1)
        recording = Recording(heard.recording().choices, [], [])
        return Tally(1, Outcome(recording, failure, is_late=heard.is_late, size=self._runner.size))

    async def _planned(self) -> Inputs:
        inputs = await self.worker.call(_plan)
        return inputs if isinstance(inputs, Inputs) else Inputs()

    def _local_search(self) -> RandomSearch:
        config, inputs = self._config, self._ranges.inputs or Inputs()
        return RandomSearch(self._runner, config.seed, config.tries, config.time, inputs)

    def _recall_running_input(self) -> None:
        """For the note on an interruption. A generator that is itself stuck is left alone."""
        case = self._pool.first_in_predicate() if isinstance(self._pool, WorkerPool) else None
        if case is not None and self._runner.subject.options.parameters:
            search = self._local_search()
            search.is_planned = self._ranges.inputs is not None
            with suppress(Exception):
                self._runner.interrupted = search.arguments(case)

    async def _with_callers_view(self, start: int, tally: Tally, known: list[Reason]) -> Tally:
        """Run some of the cases that workers have survived here, where that can tell more."""
        stop = start + tally.count - bool(tally.found)
        if self._repeat_seconds > 0 and start < stop:
            began = monotonic()
            budget = Budget(start, stop, began + self._repeat_seconds)
            own = await self._local_search().run(budget, known)
            self._repeat_seconds -= monotonic() - began
            if own.found:
                return own
        if tally.test_skip and not tally.found:  # for the framework's own exception and its place
            budget = Budget(tally.test_skip_case, tally.test_skip_case + 1)
            own = await self._local_search().run(budget, known)
            tally.test_skip = own.test_skip or tally.test_skip
        return tally


# These run in a worker.


async def _plan(job: Job, caller: Connection) -> Inputs:
    search = job.search(None)
    search.plan(caller.announce_planning)
    return search.inputs


async def _run_telling(
    job: Job, caller: Connection, number: int, inputs: Inputs, known: list[Reason]
) -> Tally:
    search = job.search(inputs)
    case = search.runner.case

    def watch(cases: Cases, offset: int) -> Cases:
        def recording() -> Recording:
            return Recording(cases.choices() + (case.late.choices if case.late else []), [], [])

        def draw() -> Args:
            args = cases.draw()
            case.checkpoint()
            return args

        case.on_checkpoint = choice_sender(caller, case, recording)
        return caller.announcing(cases._replace(draw=draw), offset)

    search.watch = watch
    return (await search.run(Budget(number, number + 1), known)).portable()


def _need_asyncio() -> None:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        raise ValueError(
            "workers=, executor= and timeout= run async predicates with asyncio, but this check "
            "is on another kind of event loop.\nHint: drop the setting, or run under asyncio."
        ) from None
