"""An exception as the user should see it: their frames, its message and its causes."""

from __future__ import annotations

import linecache
import os
import sys
import textwrap
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from os import getcwd  # by name, as a test may mock it
from types import TracebackType

from propcheck.probes._functions import PACKAGE
from propcheck.reporting._document import Block, Lines, Listing, Phrase, Text

_MAX_ERRORS = 6
_MAX_FRAMES = 10
_MAX_LINES = 60
_MAX_COLUMNS = 1000


def error_blocks(error: BaseException, compared: Sequence[Phrase] = ()) -> list[Block]:
    """One block for the error, and one for each error behind it.

    `compared` is what a `Watch` saw of the failing assert, and goes under that line.
    """
    return [
        Listing([*heading, *_explained(each, compared if each is error else ())])
        for heading, each in islice(_chain(error, [], set()), _MAX_ERRORS)
    ]


def note_lines(notes: Sequence[str]) -> Lines:
    """What `note` said in a failing case, which goes under its error."""
    return Lines(cut_lines("\n".join(f"Note: {note}" for note in notes)))


def error_summary(error: BaseException) -> str:
    """The error and where it was raised, in one line."""
    summary = cut_lines(_text(error))[0]
    for entry in user_frames(error)[-1:]:
        summary += f" at {place(entry.tb_frame.f_code.co_filename, entry.tb_lineno)}"
    return summary


def user_frames(error: BaseException) -> list[TracebackType]:
    """The traceback without propcheck's frames, or those that test frameworks hide."""
    entries = []
    entry = error.__traceback__
    while entry:
        frame = entry.tb_frame
        hidden = "__unittest" in frame.f_globals or "__tracebackhide__" in frame.f_code.co_varnames
        if not hidden and not frame.f_code.co_filename.startswith(PACKAGE):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def source_lines(path: str, first: int, last: int, function: str) -> list[Text]:
    """Where some code is, and the code itself if its file can be read."""
    source = "".join(linecache.getlines(path)[first - 1 : last]).expandtabs(4)
    code = [Text(f"  {line}", "code") for line in cut_lines(textwrap.dedent(source))]
    return [Text(f"{place(path, first)}, in {function}", "muted"), *code]


def _chain(
    error: BaseException, heading: list[Phrase], seen: set[int]
) -> Iterator[tuple[list[Phrase], BaseException]]:
    if id(error) in seen:
        return
    seen.add(id(error))
    yield heading, error
    if isinstance(error, BaseExceptionGroup):
        for number, member in enumerate(error.exceptions, 1):
            yield from _chain(member, [f"Error {number} of {len(error.exceptions)}:"], seen)
    if error.__cause__ is not None:
        yield from _chain(error.__cause__, ["Caused by:"], seen)
    elif error.__context__ is not None and not error.__suppress_context__:
        yield from _chain(error.__context__, ["Raised while handling:"], seen)


def _explained(error: BaseException, compared: Sequence[Phrase]) -> list[Phrase]:
    frames, text = _frames(error), _text(error)
    if text == "AssertionError\n" and frames and frames[-1].text.startswith("  assert "):
        text = ""  # The statement says as much.
    return [*frames, *compared, *(Text(line, "bad") for line in cut_lines(text))]


def _frames(error: BaseException) -> list[Text]:
    frames = [_frame(entry) for entry in user_frames(error)]
    if (extra := len(frames) - _MAX_FRAMES) > 1:
        frames[3 : 3 + extra] = [[Text(f"... ({extra:,} more frames)", "muted")]]
    return [line for frame in frames for line in frame]


def _frame(entry: TracebackType) -> list[Text]:
    code = entry.tb_frame.f_code
    _, last, _, _ = next(islice(code.co_positions(), entry.tb_lasti // 2, None))
    first = entry.tb_lineno or code.co_firstlineno
    return source_lines(code.co_filename, first, last or first, code.co_name)


def place(path: str, line: int) -> str:
    with suppress(KeyError, AttributeError, TypeError):
        # In a notebook, the path of a cell is a temporary one that means nothing to the user.
        path = " ".join(sys.modules["IPython"].get_ipython().compile.format_code_name(path))
    with suppress(OSError):  # the test may have removed its working folder
        path = path.removeprefix(getcwd() + os.sep)
    return f"{path}:{line}"


def _text(error: BaseException) -> str:
    text, module = "".join(traceback.format_exception_only(error)), type(error).__module__
    return text.removeprefix(f"{module}.") if module.startswith("propcheck.") else text


def cut_lines(text: str) -> list[str]:
    """The lines of the text, with a word on what is left out if they are too long or too many."""
    lines = [
        f"{line[:_MAX_COLUMNS]}... ({extra:,} more characters)"
        if (extra := len(line) - _MAX_COLUMNS) > 0
        else line
        for line in (text.rstrip("\n").split("\n") if text else [])
    ]
    if (extra := len(lines) - _MAX_LINES) > 1:
        lines[_MAX_LINES // 2 : -_MAX_LINES // 2] = [f"... ({extra:,} more lines)"]
    return lines
