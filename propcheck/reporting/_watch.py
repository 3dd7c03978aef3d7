"""See what a false condition compared, by watching a failing input run again.

Evaluating the operands afterwards would be wrong for `assert stack.pop() == x`. So for one run the
function's code is swapped for a copy that reports them at the moment they are compared.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections import defaultdict
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, Self, TypeVar

from propcheck.reporting._document import Phrase, Text, as_lines
from propcheck.reporting._errors import source_lines, user_frames
from propcheck.reporting._rewrite import OBSERVER, Condition, nested, rewrite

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
        from propcheck.reporting._diff import comparison_lines  # Only a failure needs difflib.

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
