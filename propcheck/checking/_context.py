"""What a predicate can say about the case that it is running."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from propcheck.engine._source import Skip
from propcheck.reporting._show import show

T = TypeVar("T")
LABEL, COUNT, NOTE = range(3)


class Remarks(list[tuple[int, str]]):
    """The labels, counts and notes of the running case, in one list that is usually empty."""

    # Set where a case may never return, to save what has been drawn so far.
    on_checkpoint: Callable[[], object] | None = None

    def notes(self) -> tuple[str, ...]:
        return tuple(text for kind, text in self if kind == NOTE)

    def labels(self) -> list[str]:
        once = dict.fromkeys(text for kind, text in self if kind == LABEL)
        return [*once, *(text for kind, text in self if kind == COUNT)]


running: ContextVar[Remarks | None] = ContextVar("propcheck_case", default=None)


def _remark(kind: int, text: object) -> None:
    if (remarks := running.get()) is not None:
        remarks.append((kind, str(text)))


def assume(condition: object) -> None:
    """Skip this case unless `condition` is true. It uses a try, and counts as skipped."""
    if not condition:
        raise Skip


def when(condition: object, then: Callable[[], T]) -> T:
    """`assume(condition)`, and then `then()`: a precondition that fits in a lambda."""
    if not callable(then):
        raise TypeError(
            f"when needs a function to call if the condition holds, but got {show(then)}.\n"
            "Hint: write when(condition, lambda: ...)."
        )
    assume(condition)
    return then()


def label(text: str) -> None:
    """Count this case under `text` in the result's `labels`, once however often it is called."""
    _remark(LABEL, text)


def note(text: object) -> None:
    """Add a line to the report, if this case turns out to be the final failure."""
    _remark(NOTE, text)


def count(text: str) -> None:
    """Like `label`, but every call counts."""
    _remark(COUNT, text)


def checkpoint() -> None:
    """Say that a step has been drawn and is about to run, in case it never returns."""
    if (remarks := running.get()) is not None and remarks.on_checkpoint:
        remarks.on_checkpoint()
