"""What a check checks: a property, a machine, a walk through a spec, or a race."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeAlias

from propcheck.checking._case import Args, Case
from propcheck.checking._outcome import Outcome
from propcheck.checking._result import CheckResult
from propcheck.engine._recording import Plan, Recording
from propcheck.generators._base import Bind
from propcheck.reporting._document import Block
from propcheck.shrinking._shrinker import Trial

Body: TypeAlias = Callable[[], Awaitable[bool]]
# Runs a case's body inside something, such as `around=` or fresh fixtures.
Wrap: TypeAlias = Callable[[Case, Body], Awaitable[bool]]
Passes: TypeAlias = Callable[[Recording, Trial], Awaitable[None]]
RunHere: TypeAlias = Callable[[Plan], Awaitable[Outcome | None]]


class Stage(NamedTuple):
    """A precondition, or the final predicate."""

    function: Callable[..., Any]
    may_return_none: bool


class Options(NamedTuple):
    parameters: Sequence[str] = ()  # the names under which a sample is shown
    examples: Sequence[Args] = ()
    covers: Mapping[str, float] = {}
    wraps: Sequence[Wrap] = ()  # the outermost first, and all outside `around=`
    # If `test` would only call this and read its answer, a runner does that without a coroutine.
    predicate: Stage | None = None
    code: Sequence[object] = ()  # the user's functions, whose constants are worth drawing
    watched: object = None  # the user's function whose false comparison a report should explain
    replay_call: str = ".{check}(replay={token})"  # the line to paste
    counts_valid_cases: bool = False  # for Hypothesis: skips use no try, and a sweep ends it
    minds_probes: bool = False  # for a race, whose schedules change with probes in its code
    # Given the subject's counts, the valid cases and the tries: would a verdict now be chance?
    is_undecided: Callable[[Mapping[Hashable, int], int, int | None], bool] | None = None


class Subject(ABC):
    """Generators for a case's arguments, and a way to run it."""

    name: str
    binds: Sequence[Bind[Any]] = ()
    options = Options()

    @abstractmethod
    async def test(self, case: Case, args: Args) -> bool:
        """Run one case, which may draw more through `case`.

        False or a failed assertion falsifies, `Skip` skips, and any other exception is an error.
        The engine signals with `BaseException`s that are not `Exception`s, which must pass.
        Unless `case.can_await`, only coroutines that never suspend may be awaited.
        """

    def running(self) -> AbstractContextManager[object]:
        """Entered around many cases at once, in whichever process runs them."""
        return nullcontext()

    async def shrink(
        self, recording: Recording, trial: Trial, passes: Passes, run_here: RunHere
    ) -> None:
        """Look for smaller failures. `trial` keeps each that is simpler than the best so far.

        A trial that passes may run only in a worker. `run_here` shows a case to this process.
        """
        await passes(recording, trial)

    def show(self, sample: Args) -> Sequence[Block] | None:
        """A sample in a report, if not as values under `options.parameters`."""
        return None

    def conclude(self, result: CheckResult) -> CheckResult:
        """A last look at a result, in the caller's process."""
        return result
