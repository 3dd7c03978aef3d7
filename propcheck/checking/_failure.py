"""From a first failure to the smallest one, and whether that fails every time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from propcheck.checking._outcome import Failure, Stop
from propcheck.checking._replayer import AFTER_A_SKIP, Replayer, Run
from propcheck.checking._subject import Args
from propcheck.checking._tally import Found
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected, Skip
from propcheck.engine._token import Token
from propcheck.reporting._comparison import Watch
from propcheck.reporting._document import Phrase
from propcheck.reporting._progress import Progress
from propcheck.shrinking._passes import shrink
from propcheck.shrinking._shrinker import Shrinker

_REPLAYS = 5  # to notice that a failure is flaky
_FLAKY_REPLAYS = 20  # to say how flaky
_MOST_OTHERS = 3


class _OutOfTime(Stop):
    """The time for shrinking is up."""


class Investigation:
    def __init__(self, replayer: Replayer, found: Found, seconds: float) -> None:
        self._replayer, self._found = replayer, found
        self._deadline = monotonic() + seconds
        self._progress: Progress | None = None
        self._calls = 0
        # Until it has been replayed, a case has choices but no known bounds.
        self.best = Run(Recording(found.choices, [], []), found.failure, found.args, [])
        self.failure = found.failure
        self.is_replayable = False
        self.original: Args | None = None
        self.shrinks = 0
        self.is_unfinished = False
        self.replays = self.failed_replays = 0
        self.others: dict[object, tuple[Args | None, Failure]] = {}  # by reason
        self.compared: list[Phrase] = []

    def sample(self) -> Args | None:
        return self._replayer.sample(self.best.recording.choices, self.best)

    def token(self, part: int) -> str | None:
        if not self.is_replayable:
            return None
        recording = self.best.recording
        return Token(self._replayer.size, part, 0, recording.digest, recording.choices).encode()

    @property
    def _is_lost(self) -> bool:
        """Whether a generator took its process down, and the choices with it."""
        return self.failure.is_fatal and self.failure.in_generator

    async def retrace(self) -> None:
        """Learn the structure of the first failure, and its exception if a worker found it."""
        if self._is_lost:
            return
        choices, args = self._found.choices, self._found.args
        draws_first = not self._replayer.runner.subject.draws_while_running
        run = ran = None
        with suppress(Rejected, Skip):
            run = self._replayer.draw(choices) if draws_first else None
            if not draws_first or self.failure.reported:
                ran = await self._replayer.run(choices)
        if self.failure.reported and ran and ran.failure:
            self.failure, args = ran.failure, ran.args
        if (run := run or ran) and len(run.recording.choices) >= len(choices):
            args = args or run.args
            self.best = Run(run.recording, self.failure, args, [])
            self.is_replayable = True
        # A generated function in the first run's arguments knows the calls that it answered.
        uses_memory = self.is_replayable and bool(self._replayer.source.memories)
        self.original = args if uses_memory else self.sample()

    async def shrink(self, progress: Progress) -> None:
        self._progress = progress
        try:
            await shrink(Shrinker(self.best.recording, self._trial))
        except _OutOfTime:
            self.is_unfinished = True

    async def _trial(
        self, plan: Plan, fill: Fill, wanted: Callable[[Recording], bool]
    ) -> Recording | None:
        if monotonic() >= self._deadline:
            raise _OutOfTime
        try:
            run = await self._replayer.run(plan, fill, wanted)
        except Skip:
            raise Rejected(AFTER_A_SKIP) from None
        if run is None:
            return None
        self._calls += 1
        if self._progress:
            self._progress.update(self._calls, f"{len(self.best.recording.choices):,} choices left")
        if run.failure is None:
            return None
        if (reason := run.failure.reason) == self.failure.reason:
            if run.recording.is_simpler_than(self.best.recording):
                self.best, self.failure = run, run.failure
                self.shrinks += 1
            return run.recording
        if reason in self.others or len(self.others) < _MOST_OTHERS:
            self.others[reason] = (self._replayer.sample(run.recording.choices, run), run.failure)
        if run.failure.in_generator:
            raise Rejected
        return None

    async def confirm(self) -> None:
        """Replay the best case, and watch one replay for what it compared."""
        if self._is_lost:
            return
        watch = Watch(self._replayer.runner.subject.watched(), self.failure.error)
        with watch:
            if await self._fails_again(keep=False):
                self.compared = watch.lines
        # Slow predicates get their replays too, unless the time is already up.
        while self.replays < (_FLAKY_REPLAYS if self.is_flaky else _REPLAYS):
            if self.replays > 1 and monotonic() >= self._deadline:
                break
            await self._fails_again(keep=True)

    @property
    def is_flaky(self) -> bool:
        return self.failed_replays < self.replays

    async def _fails_again(self, *, keep: bool) -> bool:
        self.replays += 1
        run = None
        with suppress(Rejected, Skip):
            run = await self._replayer.run(self.best.recording.choices)
        if run is None or run.failure is None or run.failure.reported:
            return False
        self.failed_replays += 1
        is_same = run.failure.reason == self.failure.reason
        if is_same and keep:
            self.best, self.failure = run, run.failure
        return is_same
