import io
import re
import sys
import threading

import IPython.display
import pytest

from propcheck.reporting._progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def run(monkeypatch):
    """Make each `(time, done, detail)` update with output going to `stream`."""

    def run(stream, updates, title="search", columns=80, **options):
        now = 0
        with monkeypatch.context() as patch:
            patch.setattr("propcheck.reporting._progress.monotonic", lambda: now)
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            patch.setenv("TERM", "xterm")
            patch.setenv("COLUMNS", str(columns))
            threads = threading.enumerate()
            with Progress(title, **options) as progress:
                for update in updates:
                    now, done, detail = update
                    progress.update(done, detail)
                assert set(threading.enumerate()) <= set(threads)
                assert sys.stdout is stream
        frames = re.sub(r"\x1b\[[\d;?]*\w|[━╸╺]", "", stream.getvalue()).replace("\n", "\r")
        return list(dict.fromkeys(" ".join(f.split()) for f in frames.split("\r") if f.strip()))

    return run


def test_nothing_shows_in_the_first_second(run):
    terminal = Terminal()
    run(terminal, [(0.99, 5, "")])
    assert terminal.getvalue() == ""


def test_rate_and_time_left_at_most_ten_times_a_second(run):
    terminal = Terminal()
    assert run(terminal, [(2, 2000, ""), (2.01, 2001, ""), (4, 5000, "depth 7")], total=10_000) == [
        "search 2,000/10,000 1,000/s 0:08 left",
        "search 5,000/10,000 1,250/s 0:04 left depth 7",
    ]
    assert terminal.getvalue().endswith("\x1b[2K")  # The bar is wiped.


def test_the_nearer_limit_counts(run):
    frames = run(Terminal(), [(10, 5, "")], total=10**6, seconds=7210)
    assert frames == ["search 5/1,000,000 0.5/s 2:00:00 left"]


def test_with_no_limit_it_shows_the_time_so_far(run):
    assert run(Terminal(), [(65, 6500, "")]) == ["search 6,500 100/s 1:05"]


def test_pipes_get_no_bar_unless_asked(run):
    assert run(io.StringIO(), [(2, 2, ""), (3, 3, "")]) == []
    assert run(Terminal(), [(2, 2, "")], enabled=False) == []
    assert run(io.StringIO(), [(2, 2, "")], enabled=True) == ["search 2 1.0/s 0:02"]


def test_a_title_stays_text_and_fits_one_line(run):
    frames = run(Terminal(), [(2, 2, "")], title="[red]\n" + "x" * 99, columns=40)
    assert frames == [r"[red]\nxxxxxxxxxx 2 1.0/s 0:02"]


def test_a_notebook_gets_one_output_that_is_emptied_at_the_end(run, monkeypatch):
    shown = []

    class Output:
        def update(self, data, raw):
            shown.append(data["text/html"])

    monkeypatch.setattr(IPython.display, "display", lambda *_, **__: Output())
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    run(stream, [(2, 2, "")], title="<b>", total=8)
    assert shown == [
        '<div>&lt;b&gt; <progress value="0.250"></progress> 2/8  1.0/s  0:06 left</div>',
        "",
    ]
