"""The search behind `target` and `guided=True`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from propcheck.checking._outcome import Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, RandomSearch, Tally
from propcheck.checking._settings import Config

if TYPE_CHECKING:
    from propcheck.checking.workers._search import WorkerSearch


class GuidedSearch:
    def __init__(
        self, runner: Runner, config: Config, part: int, tally: Tally, workers: WorkerSearch | None
    ) -> None:
        self._search = workers or RandomSearch(runner, config.seed, config.tries, config.time)

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        return await self._search.run(budget, findings)
