"""What the run loop checks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from propcheck.engine._source import Draw, Source

if TYPE_CHECKING:
    from propcheck.checking._result import CheckResult
    from propcheck.reporting._document import Block

Args = tuple[Any, ...]


class Subject(ABC):
    """A way to draw a case, and a way to run it.

    The loop calls `test(*draw())`. If that returns the very object `passes`, the case has passed.
    Anything else goes to `judge`, which may await it. A false judgement or a failed assertion
    falsifies, `Skip` skips, and any other exception is an error.

    A subject that `draws_while_running` returns from `draw` some object that holds the source, and
    `test` takes its choices as it goes: `source.open(Span.LIST)`, a `source.length`, and then one
    span for each step, such as `source.open(Span.BRANCH)`, a `source.branch`, the step's arguments
    and `source.close()`. It calls `checkpoint()` between drawing a step and running it, and must
    let `BaseException`s that are not `Exception`s pass, since the engine signals with them.
    """

    name: str
    test: Callable[..., object]
    passes: object = True
    draws_while_running = False
    parameters: Sequence[str] = ()  # the names under which a sample is shown
    examples: Sequence[Args] = ()
    covers: Mapping[str, float] = {}
    replay_call = ".{check}(replay={token})"  # the line to paste

    @abstractmethod
    def bind(self, source: Source) -> Draw[Args]: ...

    @abstractmethod
    async def judge(self, returned: object, *, can_await: bool) -> bool:
        """Unless `can_await`, only coroutines that never suspend may be awaited."""

    def sample(self, args: Args) -> Args:
        """The result's `sample`: from untouched arguments, or else from those of the final run."""
        return args

    def show(self, sample: Args) -> Sequence[Block] | None:
        """A sample in a report, if not as values under `parameters`."""
        return None

    def cause(self, error: BaseException | None, args: Args) -> object:
        """What tells two failures apart beyond their type and place. It must pickle.

        A check's report prints it for a failure that has no exception.
        """
        return None

    def watched(self) -> object:
        """The user's function whose false comparison a report should explain."""
        return None

    def conclude(self, result: CheckResult) -> CheckResult:
        """A last look at the result, in the caller's process."""
        return result
