"""See what a false condition compared, by watching a failing input run again.

Evaluating the operands afterwards would be wrong for `assert stack.pop() == x`. So for one run the
function's code is swapped for a copy that reports them at the moment they are compared.
"""

from __future__ import annotations

import ast
import difflib
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from types import FrameType
from typing import Any, NamedTuple, Self, TypeVar

from propcheck.probes._functions import function_of, functions_running, named_functions
from propcheck.probes._probes import Probes
from propcheck.probes._rewrite import Definition, nested, stand_in
from propcheck.reporting._document import Phrase, Text, Tone, as_lines
from propcheck.reporting._show import pretty, show
from propcheck.reporting._text import columns
from propcheck.reporting._traceback import source_lines, user_frames

T = TypeVar("T")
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


class _Condition(NamedTuple):
    """An expression that, by being false, makes its assert or its return value false."""

    first_line: int
    last_line: int
    is_whole: bool
    # For each comparison in a chain such as `a < b == c`: its text, and whether it is `==`.
    links: tuple[tuple[str, bool], ...]
    text: str


class Watch:
    """A context manager for one run of `predicate`, which raised `error` before or gave False."""

    def __init__(self, predicate: object, error: BaseException | None) -> None:
        self._predicate = function_of(predicate)
        self._error = error
        self._frames = user_frames(error) if isinstance(error, AssertionError) else []
        line = self._frames[-1].tb_lineno if self._frames else None
        self._probes = Probes(_Rewrite(line), {"watch": self})
        self._operands: dict[FrameType, list[object]] = defaultdict(list)
        self._falsehoods = 0
        self._lines: list[Phrase] = []

    @property
    def lines(self) -> list[Phrase]:
        """What was false. Nothing, if a retry or a recursion leaves doubt about which time."""
        return self._lines if self._falsehoods == 1 else []

    def __enter__(self) -> Self:
        if self._error is None and self._predicate:
            self._probes.add(self._predicate)
        elif self._frames:
            self._observe([entry.tb_frame for entry in self._frames])
        return self

    def __exit__(self, *_: object) -> None:
        self._probes.__exit__()
        self._operands.clear()

    def keep(self, operand: T) -> T:
        self._operands[sys._getframe(1)].append(operand)
        return operand

    def judge(self, condition: tuple[Any, ...], outcome: T) -> T:
        operands = self._operands.pop(sys._getframe(1), [])
        if not outcome:
            self._falsehoods += 1
            if self._falsehoods == 1:
                self._lines = self._explain(_Condition(*condition), operands)
        return outcome

    def _observe(self, frames: list[FrameType]) -> None:
        """Reach the functions that ran the last frame, or that define it anew on each call."""
        code = frames[-1].f_code
        for function in (self._predicate, *named_functions(code, frames[-1].f_globals)):
            if function and code in nested(function.__code__):
                self._probes.add(function)
                if function is self._predicate:
                    return
        for frame in frames:
            for function in functions_running(frame) if code in nested(frame.f_code) else ():
                self._probes.add(function)

    def _explain(self, condition: _Condition, operands: list[object]) -> list[Phrase]:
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


@dataclass(frozen=True)
class _Rewrite:
    """Observes the assert at `line`, or with no line, whatever the function returns.

    `assert a == b` becomes `assert watch.judge(..., watch.keep(a) == watch.keep(b))`. Both methods
    return their last argument, so everything is still evaluated once, in the same order. An assert
    that pytest has rewritten is no longer one, and pytest explains it.
    """

    line: int | None

    def __call__(self, function: Definition, path: str) -> None:
        if self.line is not None:
            for node in ast.walk(function):
                if isinstance(node, ast.Assert) and node.lineno <= self.line <= _last_line(node):
                    node.test = _observed(node.test, node)
                    # It must fail at the same line as before, and 3.11 picks that by the test.
                    node.lineno, node.col_offset = self.line, 0
        elif isinstance(function, ast.Lambda):
            function.body = _observed(function.body, function)
        else:
            _observe_returns(function)
        ast.fix_missing_locations(function)


def _observe_returns(parent: ast.AST) -> None:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Return) and node.value:
            node.value = _observed(node.value, node)
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            _observe_returns(node)


def _observed(node: ast.expr, owner: ast.stmt | ast.expr, whole: bool = True) -> ast.expr:
    """Go down to the parts that settle the matter: no other is sure to be to blame."""
    match node:
        case ast.BoolOp(op=ast.And()):
            node.values = [_observed(value, owner, False) for value in node.values]
        case ast.BoolOp():
            node.values[-1] = _observed(node.values[-1], owner, False)
        case ast.IfExp():
            node.body = _observed(node.body, owner, False)
            node.orelse = _observed(node.orelse, owner, False)
        case ast.Call(func=ast.Name("all"), args=[ast.GeneratorExp() as each]):
            each.elt = _observed(each.elt, owner, False)
        case _:
            return _judged(node, owner, whole)
    return node


def _judged(node: ast.expr, owner: ast.stmt | ast.expr, whole: bool) -> ast.expr:
    text, links = ast.unparse(node), []
    if isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
        for op, (left, right) in zip(node.ops, pairwise(operands), strict=True):
            links.append((ast.unparse(ast.Compare(left, [op], [right])), type(op) is ast.Eq))
        node.left, *node.comparators = (_call("keep", operand) for operand in operands)
    condition: Any = (owner.lineno, _last_line(owner), whole and len(links) < 2, (*links,), text)
    return _call("judge", ast.Constant(condition), node)


def _last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def _call(method: str, *arguments: ast.expr) -> ast.expr:
    call = ast.Call(
        ast.Attribute(stand_in("watch", arguments[-1]), method, ast.Load()), [*arguments], []
    )
    return ast.copy_location(call, arguments[-1])
