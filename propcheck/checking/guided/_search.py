"""The search behind `target` and `guided=True`: where it runs, what it saves and what it says."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Protocol

from propcheck.checking._outcome import Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget
from propcheck.checking._settings import Config
from propcheck.checking._store import Entry, _warn, replace_file
from propcheck.checking._tally import Inputs, Tally
from propcheck.checking.guided._corpus import MOST_KEPT
from propcheck.checking.guided._explorer import Explorer
from propcheck.engine._domains import Choice
from propcheck.engine._token import Token, decode
from propcheck.reporting._document import Phrase, Text, counted

if TYPE_CHECKING:
    from propcheck.checking.workers._search import WorkerSearch

_VERSION = 1
_LARGEST = 1_000_000  # bytes in a file of kept cases
_SAVE_EVERY = 10  # seconds, which is all that a killed process loses
_NOTHING_FOLLOWED = (
    "Guided search had no code to follow, so it was no better than a random one.\n"
    "Hint: it needs Python source, which compiled extensions and code given to exec do not have."
)


class _Explorers(Protocol):
    """One explorer in this process, or several in workers."""

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally: ...

    def offer(self, cases: Iterable[list[Choice]]) -> None:
        """Have these cases run soon, and kept if they are of use."""

    def kept(self) -> list[list[Choice]]:
        """The cases to go on from, the oldest first."""

    def branches(self) -> Collection[int]:
        """Those that have been reached."""


class GuidedSearch:
    """Takes over from the random search, whose cases `tally` has counted."""

    def __init__(
        self, runner: Runner, config: Config, part: int, tally: Tally, workers: WorkerSearch | None
    ) -> None:
        self._is_guided = config.guided
        inputs = (tally.inputs or Inputs())._replace(sweep=range(0))
        self._explorers: _Explorers
        if workers:
            from propcheck.checking.guided._rounds import Rounds

            self._explorers = Rounds(workers, runner, config, inputs)
        else:
            self._explorers = Explorer(runner, config.seed, tally.count, inputs, config.guided)
        self._explorers.offer(choices for _, choices in tally.scores.values())
        self._file, self._loaded = None, 0
        if config.guided and config.store:
            self._file = _File(Entry(config.store, runner.subject.name, part), config.size)
            self._explorers.offer(cases := self._file.load())
            self._loaded = len(cases)
        self._reached = self._gain_try = 0
        self._gain_time = self._saved = monotonic()

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        if not self._is_guided:
            return await self._explorers.run(budget, findings)

        def update(count: int, _: str) -> None:
            now, reached = monotonic(), len(self._explorers.branches())
            if reached > self._reached:
                self._reached, self._gain_try, self._gain_time = reached, count, now
            if now - self._saved > _SAVE_EVERY:
                self._save()
            ago = f"{now - self._gain_time:.0f}s ago"
            budget.update(count, f"{counted(reached, 'branch', 'branches')}, last new {ago}")

        try:
            tally = await self._explorers.run(budget._replace(update=update), findings)
        finally:
            self._save()
        tally.remarks = [*self._remarks(has_failed=bool(tally.found or findings))]
        return tally

    def _save(self) -> None:
        if self._file:
            self._file.save(self._explorers.kept())
        self._saved = monotonic()

    def _remarks(self, *, has_failed: bool) -> Iterable[Phrase]:
        if self._reached:
            start = f", going on from {counted(self._loaded, 'stored case')}" * bool(self._loaded)
            branches = counted(self._reached, "branch", "branches")
            when = f"by try {self._gain_try:,}, {monotonic() - self._gain_time:.1f}s before the end"
            yield Text(f"Guided search reached {branches}{start}.", "muted")
            yield Text(f"The last new one came {when}.", "muted")
        elif not has_failed:
            yield Text(_NOTHING_FOLLOWED, "warn")
        if self._file and self._file.problem:
            yield self._file.problem


class _File:
    """The kept cases of one property, as tokens, beside the file of its failures."""

    def __init__(self, entry: Entry, size: int) -> None:
        self._path, self._size = entry.path.with_suffix(".corpus.json"), size
        self.problem = ""

    def load(self) -> list[list[Choice]]:
        if not os.path.lexists(self._path):
            return []
        try:
            why = f"it is larger than {_LARGEST:,} bytes"
            if self._path.stat().st_size <= _LARGEST:
                record = json.loads(self._path.read_bytes())
                if record["version"] == _VERSION:
                    return [decode(text).choices for text in record["cases"][:MOST_KEPT]]
                why = f"its format, version {record['version']!a:.20}, is unknown to this release"
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            why = "it is damaged or cannot be read"
        self._give_up(
            f"The stored corpus {self._path} was left alone, because {why}. "
            "Delete it to have guided search store its cases again."
        )
        return []

    def save(self, cases: list[list[Choice]]) -> None:
        if self.problem or not cases:
            return
        # No digest: a case whose generators have changed is still a place to start from.
        tokens = [Token(self._size, 0, 0, 0, choices).encode() for choices in cases[-MOST_KEPT:]]
        length = inf
        while length > _LARGEST:
            content = json.dumps({"version": _VERSION, "cases": tokens}, indent=0).encode()
            length = len(content)
            del tokens[: 1 + len(tokens) // 10]
        try:
            replace_file(self._path, content)
        except OSError as error:
            self._give_up(
                f"The corpus could not be stored in {self._path.parent}: {error.strerror}. "
                "Set store= to another folder, or to false."
            )

    def _give_up(self, problem: str) -> None:
        self.problem = problem
        _warn(problem)
