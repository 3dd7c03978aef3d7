"""Recompile a function so that its conditions tell an observer why they are false.

`assert a == b` becomes `assert observer.judge(0, observer.keep(a) == observer.keep(b))`. Both
methods return their last argument, so everything is still evaluated once, in the same order.
"""

from __future__ import annotations
import __future__

import ast
import functools
import linecache
import warnings
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

OBSERVER = "<propcheck observer>"
"""A constant that stands for the observer, because `compile` takes only literals."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Condition(NamedTuple):
    """An expression that, by being false, makes its assert or its return value false."""

    first_line: int
    last_line: int
    is_whole: bool
    links: list[tuple[str, bool]]
    """For each comparison in a chain such as `a < b == c`: its text, and whether it is `==`."""
    text: str


@functools.lru_cache(maxsize=64)
def rewrite(code: CodeType, path: str, line: int | None) -> tuple[CodeType, list[Condition]] | None:
    """Observe the assert at `line`, or with no line, whatever the function returns.

    Gives `None` unless the source compiles to exactly `code`. It does not if the file has been
    edited since it was loaded, or if pytest has rewritten these asserts, and so explains them.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            return _rewrite(code, ast.parse("".join(linecache.getlines(path))), line)
    except (SyntaxError, RecursionError):
        return None


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code and all that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def _rewrite(
    code: CodeType, module: ast.Module, line: int | None
) -> tuple[CodeType, list[Condition]] | None:
    # A notebook compiles each statement alone, and a module's imports change the bytecode.
    alone = [node for node in module.body if _spans(node, code.co_firstlineno)]
    body = next((body for body in (alone, module.body) if code in _compiled(body, code)), None)
    if body is None or (function := _definition(alone, code)) is None:
        return None
    rewriter = _Rewriter(line)
    if isinstance(function, ast.Lambda):
        function.body = rewriter.observed(function.body, function)
    else:
        rewriter.generic_visit(function)
    for candidate in _compiled(body, code):
        if any(OBSERVER in inner.co_consts for inner in nested(candidate)):
            return candidate, rewriter.conditions
    return None


def _compiled(body: list[ast.stmt], like: CodeType) -> list[CodeType]:
    """The functions in these statements that have the name of `like`."""
    flags = like.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    module = compile(ast.Module(body, []), like.co_filename, "exec", flags, dont_inherit=True)
    return [code for code in nested(module) if code.co_qualname == like.co_qualname]


def _definition(statements: list[ast.stmt], code: CodeType) -> _Function | None:
    """The function that `code` was compiled from."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    if code.co_name != "<lambda>":
        named = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        return next((node for node in named if _first_line(node) == code.co_firstlineno), None)
    # Lambdas can share a line: take the innermost whose body holds one of the instructions.
    at = max((line or 0, column or 0) for line, _, column, _ in code.co_positions())
    for node in reversed(nodes):
        if isinstance(node, ast.Lambda):
            end = (node.end_lineno, node.end_col_offset)
            if (node.body.lineno, node.body.col_offset) <= at < end:
                return node
    return None


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _spans(node: ast.stmt, line: int) -> bool:
    return _first_line(node) <= line <= (node.end_lineno or node.lineno)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, line: int | None) -> None:
        self.line = line
        self.conditions: list[Condition] = []

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Assert() if self.line and _spans(node, self.line):
                node.test = self.observed(node.test, node)
                # It must fail at the same line as before, and Python 3.11 picks that by the test.
                node.lineno, node.col_offset = self.line, 0
            case ast.Return(value=ast.expr() as value) if self.line is None:
                node.value = self.observed(value, node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.expr():
                pass
            case _:
                self.generic_visit(node)
        return node

    def observed(self, node: ast.expr, owner: ast.stmt | ast.expr, whole: bool = True) -> ast.expr:
        """Go down to the parts that settle the matter: no other is sure to be to blame."""
        match node:
            case ast.BoolOp(op=ast.And()):
                node.values = [self.observed(value, owner, False) for value in node.values]
            case ast.BoolOp():
                node.values[-1] = self.observed(node.values[-1], owner, False)
            case ast.IfExp():
                node.body = self.observed(node.body, owner, False)
                node.orelse = self.observed(node.orelse, owner, False)
            case ast.Call(func=ast.Name("all"), args=[ast.GeneratorExp() as each]):
                each.elt = self.observed(each.elt, owner, False)
            case _:
                return self._judged(node, owner, whole)
        return node

    def _judged(self, node: ast.expr, owner: ast.stmt | ast.expr, whole: bool) -> ast.expr:
        text, links = ast.unparse(node), []
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
            for op, (left, right) in zip(node.ops, pairwise(operands), strict=True):
                links.append((ast.unparse(ast.Compare(left, [op], [right])), type(op) is ast.Eq))
            node.left, *node.comparators = (_call("keep", operand) for operand in operands)
        last_line = owner.end_lineno or owner.lineno
        whole = whole and len(links) < 2
        self.conditions.append(Condition(owner.lineno, last_line, whole, links, text))
        return _call("judge", ast.Constant(len(self.conditions) - 1), node)


def _call(method: str, *arguments: ast.expr) -> ast.expr:
    call = ast.Call(ast.Attribute(ast.Constant(OBSERVER), method, ast.Load()), [*arguments], [])
    return ast.fix_missing_locations(ast.copy_location(call, arguments[-1]))
