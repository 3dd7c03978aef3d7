"""See what a false condition compared, by watching a failing input run again.

Evaluating the operands afterwards would be wrong for `assert stack.pop() == x`. So for one run the
function's code is swapped for a copy that reports them at the moment they are compared.
"""

from __future__ import annotations

import difflib
import functools
import gc
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, Self, TypeVar

from propcheck.probes._rewrite import OBSERVER, Condition, nested, rewrite
from propcheck.reporting._document import Phrase, Text, Tone, as_lines
from propcheck.reporting._show import pretty, show
from propcheck.reporting._text import columns
from propcheck.reporting._traceback import source_lines, user_frames

_WIDTH = 80
_OBVIOUS = 24  # In values shorter than this, the eye finds the difference unaided.
_DIFF_LIMIT = 100_000
_MAX_LINES = 30
_TONES: dict[str, Tone] = {"-": "bad", "+": "good", " ": "plain"}


def comparison_lines(left: object, right: object, *, diff: bool) -> list[Phrase]:
    """Both values, and with `diff` the places where they are not alike."""
    one, other = show(left, 2 * _WIDTH), show(right, 2 * _WIDTH)
    lines: list[Phrase] = [f"left:  {one}", f"right: {other}"]
    longest = max(len(one), len(other))
    if not diff:
        return lines
    if longest > _WIDTH:
        return lines + _diff(pretty(left, 0, _DIFF_LIMIT), pretty(right, 0, _DIFF_LIMIT))
    if one == other:
        lines.append(Text("They print alike, but are not equal.", "muted"))
        return lines
    at = _alike(one, other)
    if at and longest >= _OBVIOUS:
        lines.append(Text(" " * columns(f"right: {one[:at]}") + "^", "bad"))
    if not (pair := one[at : at + 1] + other[at : at + 1]).isascii():
        # Different characters can look the same, as the micro sign and the Greek mu do.
        names = (f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() for char in pair)
        lines.append(Text(f"They first differ at {' and '.join(names)}.", "muted"))
    return lines


def _diff(left: list[str], right: list[str]) -> list[Phrase]:
    row = min(_alike(left, right), len(left) - 1, len(right) - 1)
    if left != right and (column := _alike(left[row], right[row])) > _WIDTH - _OBVIOUS:
        # Two long strings, say: start each just before they part.
        left[row], right[row] = ("..." + side[row][column - _OBVIOUS :] for side in (left, right))
    # The first three lines name the files and the first hunk.
    changes = list(difflib.unified_diff(left, right, n=2, lineterm=""))[3:]
    lines = [_diff_line(line) for line in changes[:_MAX_LINES]]
    if len(changes) > _MAX_LINES:
        lines.append(Text("  ... (and more)", "muted"))
    return [Text("diff (- left, + right):", "muted"), *lines] if lines else []


def _diff_line(line: str) -> Text:
    if line.startswith("@"):
        return Text("  ...", "muted")
    cut = "..." if len(line) > _WIDTH else ""
    return Text(f"{line[0]} {line[1:_WIDTH]}{cut}", _TONES[line[0]])


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters or lines the two have in common at their start."""
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


T = TypeVar("T")


class Watch:
    """A context manager for one run of `predicate`, which raised `error` before or gave False."""

    def __init__(self, predicate: object, error: BaseException | None) -> None:
        self._predicate = _function(predicate)
        self._error = error
        self._conditions: list[Condition] = []
        self._originals: dict[FunctionType, CodeType] = {}
        self._operands: dict[FrameType, list[object]] = defaultdict(list)
        self._falsehoods = 0
        self._lines: list[Phrase] = []

    @property
    def lines(self) -> list[Phrase]:
        """What was false. Nothing, if a retry or a recursion leaves doubt about which time."""
        return self._lines if self._falsehoods == 1 else []

    def __enter__(self) -> Self:
        if self._error is None and self._predicate:
            self._observe(self._predicate.__code__, None, [])
        elif isinstance(self._error, AssertionError) and (entries := user_frames(self._error)):
            frames = [entry.tb_frame for entry in entries]
            self._observe(frames[-1].f_code, entries[-1].tb_lineno, frames)
        return self

    def __exit__(self, *_: object) -> None:
        for function, code in self._originals.items():
            function.__code__ = code
        self._operands.clear()

    def keep(self, operand: T) -> T:
        self._operands[sys._getframe(1)].append(operand)
        return operand

    def judge(self, number: int, outcome: T) -> T:
        operands = self._operands.pop(sys._getframe(1), [])
        if not outcome:
            self._falsehoods += 1
            if self._falsehoods == 1:
                self._lines = self._explain(self._conditions[number], operands)
        return outcome

    def _observe(self, code: CodeType, line: int | None, frames: list[FrameType]) -> None:
        if not (rewritten := rewrite(code, code.co_filename, line)):
            return
        observed, self._conditions = rewritten
        observed = _replaced(observed, OBSERVER, self)
        for function in self._holders(code, frames):
            self._originals[function] = function.__code__
            function.__code__ = _replaced(function.__code__, code, observed)

    def _holders(self, code: CodeType, frames: list[FrameType]) -> list[FunctionType]:
        """The functions that run `code`, or that define it anew on each call."""
        named = (_function(frame.f_globals.get(frame.f_code.co_name)) for frame in frames)
        for function in (self._predicate, *named):
            if function and code in nested(function.__code__):
                return [function]
        # A traceback holds code but not functions, and only the collector knows the way back.
        holders = gc.get_referrers(*(frame.f_code for frame in frames))
        return [holder for holder in holders if type(holder) is FunctionType]

    def _explain(self, condition: Condition, operands: list[object]) -> list[Phrase]:
        from propcheck.reporting._comparison import (
            comparison_lines,  # Only a failure needs difflib.
        )

        lines: list[Phrase] = []
        text = condition.text
        if condition.links and len(operands) - 2 in range(len(condition.links)):
            # A chain stops at its first false link, so that one has the last two operands.
            text, is_equality = condition.links[len(operands) - 2]
            lines = comparison_lines(*operands[-2:], diff=is_equality)
        if not condition.is_whole:
            lines.insert(0, f"false: {text}")
        lines = [Text(f"  {line.text}", line.tone) for line in as_lines(lines)]
        if self._error is None and self._predicate:
            code, first, last = self._predicate.__code__, condition.first_line, condition.last_line
            return [*source_lines(code.co_filename, first, last, code.co_name), *lines]
        return lines


def _function(predicate: object) -> FunctionType | None:
    match predicate:
        case MethodType(__func__=inner) | functools.partial(func=inner):
            return _function(inner)
        case FunctionType():
            return _function(vars(predicate).get("__wrapped__")) or predicate
    method = type(predicate).__call__
    return method if isinstance(method, FunctionType) else None


def _replaced(code: Any, old: object, new: object) -> Any:
    """`code` with `new` in place of `old`, which is either itself or a constant at any depth."""
    if type(code) is type(old) and code == old:
        return new
    if isinstance(code, CodeType):
        return code.replace(co_consts=tuple(_replaced(each, old, new) for each in code.co_consts))
    return code
