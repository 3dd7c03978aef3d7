"""A check whose cases run somewhere else, because of `workers`, `executor` or `timeout`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import monotonic

from propcheck.checking._replayer import Replayer
from propcheck.checking._runner import Runner
from propcheck.checking._search import RandomSearch
from propcheck.checking._settings import Config
from propcheck.checking._tally import Found, Tally
from propcheck.checking.workers._child import Line
from propcheck.checking.workers._job import Job, Parcel
from propcheck.checking.workers._ledger import Ledger
from propcheck.checking.workers._pool import Pool, PoolLost, WorkerPool
from propcheck.checking.workers._rehearsal import Rehearser
from propcheck.checking.workers._worker import Death, Worker
from propcheck.engine._domains import Choice


class Remote:
    def __init__(self, runner: Runner, config: Config, remark: Callable[[str], None]) -> None:
        if runner.can_await:
            _need_asyncio()
        self._runner, self._config, self._remark = runner, config, remark
        job = Job(runner.subject, runner.around, config.size, config.seed, runner.can_await)
        self._parcel = Parcel(job)
        self._worker = Worker(self._parcel, config.timeout)  # for single cases
        self._pool: Pool = WorkerPool(self._parcel, config.workers, config.timeout)
        if config.executor is not None:
            from propcheck.checking.workers._executor import ExecutorPool

            self._pool = ExecutorPool(self._parcel, config.executor)

    def replayer(self, size: int) -> Replayer:
        if self._pool.has_processes:
            return Rehearser(self._runner, size, self._worker)
        return Replayer(self._runner, size)

    def close(self) -> None:
        self._worker.close()

    async def search(self, update: Callable[[int], None]) -> Tally:
        """What `RandomSearch` would come to in this process."""
        ledger = Ledger(self._config.tries)
        deadline = inf if self._config.time is None else monotonic() + self._config.time
        is_running = True
        try:
            while is_running and not ledger.tally.is_decided:
                is_running = self._exchange(ledger, deadline)
                # Once the time is up, the cases that nobody ran are left out.
                is_late = not is_running and monotonic() >= deadline
                while fatal := ledger.add_up(over_gaps=is_late):
                    case, death = fatal
                    ledger.settle(case, await self._rerun(case, death))
                update(ledger.tally.count)
                await self._parcel.breathe()
        except BaseException:
            self._recall_running_input()
            raise
        finally:
            self._pool.close()
        return await self._with_real_skip(ledger.tally)

    def _exchange(self, ledger: Ledger, deadline: float) -> bool:
        """Hand out ranges and take in those that have ended. False if there is nothing to do."""
        pool, cases = self._pool, None
        seconds = ledger.seconds(pool.seconds)
        try:
            while len(pool.running()) < pool.width and (left := deadline - monotonic()) > 0:
                if not (cases := ledger.take(seconds, pool.width)):
                    break
                pool.submit(cases, min(2 * seconds, left + 0.001))
                cases = None
            if not pool.running():
                return False
            for ended in pool.collect():
                ledger.enter(*ended)
        except PoolLost as loss:
            # Only a worker of our own can tell which case kills, if any does.
            self._remark(f"The executor lost a worker ({loss}), so a local process took over.")
            for lost in [*pool.running(), cases or range(0)]:
                ledger.put_back(lost.start, lost.stop)
            pool.close()
            self._pool = WorkerPool(self._parcel, 1, None)
        return True

    async def _rerun(self, case: int, death: Death) -> Tally:
        """Run the case of a death again in a fresh worker, which tells what it draws."""
        drawn: list[list[Choice]] = []
        self._worker.close()
        outcome: Tally | Death = await self._worker.call(_run_telling, case, answer=drawn.append)
        if isinstance(outcome, Death):
            death = outcome
        elif outcome.found or death.is_from_outside:
            return outcome
        # A crash or a hang that does not come back is flaky, which is still not a pass.
        failure = death.failure._replace(in_generator=not drawn)
        return Tally(1, Found(drawn[-1] if drawn else [], failure, None))

    def _local_search(self) -> RandomSearch:
        return RandomSearch(self._runner, self._config.size, self._config.seed)

    def _recall_running_input(self) -> None:
        """For the note on an interruption. A generator that is itself stuck is left alone."""
        if isinstance(self._pool, WorkerPool) and not self._runner.subject.draws_while_running:
            case = self._pool.first_in_predicate()
            with suppress(Exception):
                self._runner.interrupted = (
                    None if case is None else self._local_search().arguments(case)
                )

    async def _with_real_skip(self, tally: Tally) -> Tally:
        """Have the framework's own exception, with its place, instead of a description."""
        if tally.test_skip and not tally.found:
            search = self._local_search()
            await search.advance(tally.test_skip_case, tally.test_skip_case + 1)
            tally.test_skip = search.tally.test_skip or tally.test_skip
        return tally


async def _run_telling(job: Job, line: Line, case: int) -> Tally:
    search = job.search()

    def tell() -> None:
        line.ask(search.source.choices)

    search.before_each_case(line.announce)
    with search.runner.listening():
        search.seek(case)
        search.after_each_draw(tell)
        search.runner.remarks.on_checkpoint = tell
        await search.advance(case, case + 1)
    return search.tally.portable()


def _need_asyncio() -> None:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        raise ValueError(
            "workers=, executor= and timeout= run async predicates with asyncio, but this check "
            "is on another kind of event loop.\nHint: drop the setting, or run under asyncio."
        ) from None
