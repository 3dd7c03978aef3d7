"""A progress bar for work that turns out to be slow. It starts no thread, because we fork."""

from __future__ import annotations

import sys
from time import monotonic
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from propcheck.reporting._progress_bars import NotebookBar, TerminalBar

_DELAY = 1.0
_INTERVAL = 0.1


class Progress:
    """A context manager that shows a bar once a second has passed, and removes it at the end.

    The work ends after `total` units or `seconds`, whichever is first; both may be unknown.
    With `enabled=None` the bar shows only on a terminal or in a notebook.
    """

    def __init__(
        self,
        title: str,
        *,
        total: int | None = None,
        seconds: float | None = None,
        enabled: bool | None = None,
    ) -> None:
        self._title = title
        self._total = total
        self._seconds = seconds
        self._enabled = enabled
        self._started = monotonic()
        self._due = self._started + _DELAY
        self._bar: NotebookBar | TerminalBar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.close()

    def update(self, done: int, detail: str = "") -> None:
        """Say how many units are done. Between redraws this costs one look at the clock."""
        if (now := monotonic()) < self._due:
            return
        self._bar = self._bar or self._open()
        self._due = now + _INTERVAL if self._bar else float("inf")
        if self._bar:
            self._bar.draw(self._title, *self._status(done, detail, now - self._started))

    def _open(self) -> NotebookBar | TerminalBar | None:
        # Whatever captures output replaces these streams, so captured runs get no bar.
        in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        on_terminal = all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr))
        if not (in_notebook or on_terminal if self._enabled is None else self._enabled):
            return None
        from propcheck.reporting._progress_bars import NotebookBar, TerminalBar

        return NotebookBar() if in_notebook else TerminalBar()

    def _status(self, done: int, detail: str, elapsed: float) -> tuple[float | None, str]:
        """The share that is finished, if known, and the figures to put beside the bar."""
        limits = ((done, self._total), (elapsed, self._seconds))
        finished = max((min(used / limit, 1) for used, limit in limits if limit), default=None)
        rate = done / elapsed
        figures = [
            f"{done:,}/{self._total:,}" if self._total else f"{done:,}",
            f"{rate:,.{0 if rate >= 10 else 1}f}/s",
            f"{_clock(elapsed / finished - elapsed)} left" if finished else _clock(elapsed),
            detail,
        ]
        return finished, "  ".join(figures).rstrip()


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
