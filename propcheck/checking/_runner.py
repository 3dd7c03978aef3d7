"""Running one case. Its callers are `async`, so that one loop serves both kinds of check."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any, TypeVar

from propcheck.checking._context import Remarks, running
from propcheck.checking._outcome import (
    Failure,
    SkipsTheTest,
    is_interruption,
    skip_in,
    skips_the_test,
)
from propcheck.checking._subject import Args, Subject
from propcheck.engine._source import Rejected, Skip
from propcheck.reporting._show import show

T = TypeVar("T")


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, which needs no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: T = finished.value
        return value
    raise RuntimeError("A synchronous check awaited something.\nHint: use check_async.")


class Runner:
    def __init__(
        self, subject: Subject, around: Callable[[], Any] | None, *, can_await: bool
    ) -> None:
        self.subject, self.around, self.can_await = subject, around, can_await
        self.remarks = Remarks()
        self.interrupted: Args | None = None  # the case that an interruption stopped

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Have `label` and `note` speak to this runner."""
        token = running.set(self.remarks)
        try:
            yield
        finally:
            running.reset(token)

    async def passes(self, args: Args) -> bool:
        if self.around is None:
            returned = self.subject.test(*args)
            return returned is self.subject.passes or await self.judge(returned)
        raised = None
        async with AsyncExitStack() as stack:
            await self._enter(stack, self.around())
            try:
                return await self.judge(self.subject.test(*args))
            except BaseException as error:
                raised = error
                raise
        # The context manager swallowed it, and a failure must not turn into a pass.
        raise raised

    async def judge(self, returned: object) -> bool:
        return await self.subject.judge(returned, can_await=self.can_await)

    async def _enter(self, stack: AsyncExitStack, manager: Any) -> None:
        if self.can_await and hasattr(manager, "__aenter__"):
            await stack.enter_async_context(manager)
        elif hasattr(manager, "__enter__"):
            stack.enter_context(manager)
        else:
            raise TypeError(
                f"around() must return a context manager, but returned {show(manager)}.\n"
                "Hint: use @contextlib.contextmanager. An async one needs check_async."
            )

    def failure(self, error: BaseException | None, args: Args | None) -> Failure:
        """Describe how the current case failed. `args` is `None` if drawing them did."""
        if error is not None and is_interruption(error):
            self.interrupted = args
            raise error
        if type(error) is RuntimeError and isinstance(error.__cause__, StopIteration):
            # Python wraps a StopIteration that passes through a coroutine, such as ours.
            error = error.__cause__ if "coroutine raised" in str(error) else error
        cause = None if args is None else self.subject.cause(error, args)
        return Failure(error, self.remarks.notes(), args is None, cause)

    async def run(self, args: Args) -> Failure | None:
        """`None` if the case passes. Raises `Skip` or `Rejected` if it says nothing."""
        try:
            return None if await self.passes(args) else self.failure(None, args)
        except (Skip, Rejected):
            raise
        except BaseException as error:
            if (skip := skip_in(error)) is not None:
                raise SkipsTheTest(skip) if skips_the_test(skip) else Skip from error
            return self.failure(error, args)
