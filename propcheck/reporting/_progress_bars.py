"""The two places where a progress bar can be drawn."""

from __future__ import annotations

import sys
from html import escape

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from propcheck.reporting._document import printable
from propcheck.reporting._text import encodable


class TerminalBar:
    def __init__(self) -> None:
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


class NotebookBar:
    """Updates one output of the cell. rich's own live display would need ipywidgets."""

    def __init__(self) -> None:
        self._output = sys.modules["IPython.display"].display({}, raw=True, display_id=True)

    def draw(self, title: str, finished: float | None, figures: str) -> None:
        title, figures = printable(title), printable(figures)
        value = "" if finished is None else f' value="{finished:.3f}"'
        html = f"<div>{escape(title)} <progress{value}></progress> {escape(figures)}</div>"
        self._output.update({"text/html": html, "text/plain": f"{title}  {figures}"}, raw=True)

    def close(self) -> None:
        self._output.update({"text/html": "", "text/plain": ""}, raw=True)
