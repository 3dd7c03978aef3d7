"""A progress bar for work that turns out to be slow. It starts no thread, because we fork."""

from __future__ import annotations

import sys
from time import monotonic
from typing import Self

from propcheck.reporting._document import printable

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
        self._bar: _NotebookBar | _TerminalBar | None = None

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

    def _open(self) -> _NotebookBar | _TerminalBar | None:
        # Whatever captures output replaces these streams, so captured runs get no bar.
        in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        on_terminal = all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr))
        if not (in_notebook or on_terminal if self._enabled is None else self._enabled):
            return None
        return _NotebookBar() if in_notebook else _TerminalBar()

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


class _TerminalBar:
    """It imports rich only when it is shown, since every check loads this module."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._live = Live(
            console=Console(stderr=True, force_terminal=True),
            auto_refresh=False,
            transient=True,
            # The code under test must keep the streams that it was given.
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def draw(self, title: str, finished: float | None, figures: str) -> None:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        from propcheck.reporting._text import encodable

        console = self._live.console
        name, status = (Text(encodable(printable(s), console.encoding)) for s in (title, figures))
        # One line, whatever the width: the figures matter most, then the title.
        status.truncate(console.width * 3 // 4)
        name.truncate((console.width - status.cell_len) * 2 // 3)
        width = min(30, console.width - status.cell_len - name.cell_len - 2)
        bar = ProgressBar(None if finished is None else 1, finished or 0, max(width, 1))
        row = Table.grid(padding=(0, 1))
        row.add_row(name, bar, status)
        self._live.update(row, refresh=True)

    def close(self) -> None:
        self._live.stop()


class _NotebookBar:
    """Updates one output of the cell. rich's own live display would need ipywidgets."""

    def __init__(self) -> None:
        self._output = sys.modules["IPython.display"].display({}, raw=True, display_id=True)

    def draw(self, title: str, finished: float | None, figures: str) -> None:
        from html import escape

        title, figures = printable(title), printable(figures)
        value = "" if finished is None else f' value="{finished:.3f}"'
        html = f"<div>{escape(title)} <progress{value}></progress> {escape(figures)}</div>"
        self._output.update({"text/html": html, "text/plain": f"{title}  {figures}"}, raw=True)

    def close(self) -> None:
        self._output.update({"text/html": "", "text/plain": ""}, raw=True)
