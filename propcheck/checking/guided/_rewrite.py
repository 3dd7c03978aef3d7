"""Put probes on a function's branches and comparisons.

Each branch starts with `hit(number)`, which is one call of a built-in. Comparisons cost more to
watch, so `a == b` becomes `left(7, a) == right(7, ..., b) if tracer.is_on else a == b`. Probes
return their last argument, so the function evaluates what it did before, in the same order.
"""

from __future__ import annotations

import ast
import builtins
import os
import zlib
from itertools import pairwise
from typing import Any, TypeVar

from propcheck.checking.guided._tracer import CLASSES, FUNCTIONS, LEFT, METHODS, RIGHT
from propcheck.probes._rewrite import Definition, stand_in

_Node = TypeVar("_Node", bound=ast.expr | ast.stmt)
_OPERATORS = {
    ast.Eq: "==",
    ast.NotEq: "==",
    ast.In: "in",
    ast.NotIn: "in",
    ast.Is: "",
    ast.IsNot: "",
}
_MOST_PATTERNS = 32  # of one `match`, each of which costs a call
_LOGIC = (ast.BoolOp, ast.UnaryOp)
# The ends of the names of calls that may give a `re.Match`, and of those that may take a start.
_MATCHES = ("match", "search")
_SEARCHES = (*_MATCHES, "startswith", "find", "index")
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Their text may be kept, or their form is fixed.
_UNTOUCHED = {"annotation", "returns", "type_params", "pattern", "ctx", "op", "ops"}


def rewrite(function: Definition, path: str) -> None:
    _Rewriter(os.path.basename(path)).visit(function)


class _Rewriter:
    def __init__(self, file: str) -> None:
        self._file = file

    def _number(self, node: Any, which: object = "") -> int:
        """The same in every process, so that workers can count branches together."""
        place = (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        return zlib.crc32(f"{self._file}{place}{which}".encode(errors="replace"))

    def visit(self, node: Any, *, is_inside: bool = False, is_tested: bool = False) -> Any:
        """`is_inside` a comparison, which has the switch for all those in it."""
        kind = type(node)
        if kind is ast.Name or kind is ast.Constant:
            return node
        is_watched = _is_watched(node)
        is_below = (is_inside or is_watched) and kind not in _SCOPES
        for name in node._fields:
            if name not in _UNTOUCHED:
                tested = name in ("test", "ifs", "guard") or (is_tested and kind in _LOGIC)
                if isinstance(child := getattr(node, name, None), ast.AST):
                    setattr(node, name, self.visit(child, is_inside=is_below, is_tested=tested))
                elif type(child) is list:
                    child[:] = [
                        self.visit(each, is_inside=is_below, is_tested=tested)
                        if isinstance(each, ast.AST)
                        else each
                        for each in child
                    ]
        self._add_hits(node)
        if is_watched and _name(node).endswith(_MATCHES):
            # A comparison around this finds the call beneath the probe, and watches it.
            inner = node if is_inside else self._switched(node)
            return _call("result", self._number(node, "result"), inner)
        if not is_watched or is_inside:
            return node
        switch = self._switched(node)
        if kind is ast.Compare and not is_tested:
            # No branch tells how `ok = a == b` came out.
            return _call("outcome", self._number(node, "outcome"), switch)
        return switch

    def _switched(self, node: ast.expr) -> ast.expr:
        return _at(node, ast.IfExp(_at(node, _tracer("is_on", node)), self._watched(node), node))

    # Branches.

    def _add_hits(self, node: Any) -> None:
        match node:
            case ast.If() | ast.While() | ast.For() | ast.AsyncFor():
                node.body.insert(0, self._hit_statement(node, "body"))
                if not (len(node.orelse) > 0 and type(node.orelse[0]) is ast.If):
                    node.orelse.insert(0, self._hit_statement(node, "else"))
            case ast.ExceptHandler():
                node.body.insert(0, self._hit_statement(node, "body"))
            # After a compound statement, coverage.py would take the probe for one of its exits.
            case ast.Try(handlers=[_, *_]) if not hasattr(node.body[-1], "body"):
                node.body.append(self._hit_statement(node.body[-1], "done"))
            case ast.Match():
                for case in node.cases:
                    case.body.insert(0, self._hit_statement(case.body[0], "case"))
                node.subject = self._watched_subject(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                start = int(ast.get_docstring(node, clean=False) is not None)
                if start < len(node.body):
                    node.body.insert(start, self._hit_statement(node.body[start], "start"))
            case ast.Lambda():
                node.body = self._after_hit(node.body, "start")
            case ast.BoolOp():
                node.values[1:] = [self._after_hit(each, "operand") for each in node.values[1:]]
            case ast.IfExp():
                node.body = self._after_hit(node.body, "body")
                node.orelse = self._after_hit(node.orelse, "else")
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                if not isinstance(node.elt, ast.Starred):
                    node.elt = self._after_hit(node.elt, "item")

    def _hit(self, node: ast.AST, which: str) -> ast.expr:
        number = _at(node, ast.Constant(self._number(node, which)))
        return _at(node, ast.Call(stand_in("hit", node), [number], []))

    def _hit_statement(self, node: ast.AST, which: str) -> ast.stmt:
        return _at(node, ast.Expr(self._hit(node, which)))

    def _after_hit(self, node: ast.expr, which: str) -> ast.expr:
        return _at(node, ast.BoolOp(ast.Or(), [self._hit(node, which), node]))

    # Comparisons.

    def _watched(self, node: Any) -> Any:
        """A copy of an expression, with probes on all that it compares."""
        if type(node) is list:
            return [self._watched(each) for each in node]
        if not isinstance(node, ast.expr) or isinstance(node, (ast.Name, ast.Constant, *_SCOPES)):
            return node
        new: Any = _at(node, type(node)(*[self._watched(getattr(node, f)) for f in node._fields]))
        if not _is_watched(node):
            return new
        site = self._number(node)
        match new:
            case ast.Compare():
                operands = [new.left, *new.comparators]
                for at, pair in enumerate(pairwise([node.left, *node.comparators])):  # type: ignore[attr-defined]
                    if kind := _OPERATORS.get(type(new.ops[at]), "<"):
                        operands[at : at + 2] = _pair(site + at, kind, pair, operands[at : at + 2])
                new.left, *new.comparators = operands
            case ast.BinOp():
                operator = type(new.op).__name__
                new.right = _call("divisor", site, operator, _is_literal(new.right), new.right)
            case ast.Subscript():
                pair = new.value, new.slice
                new.value, new.slice = _pair(site, "get", pair, pair)
            case ast.Call(func=ast.Attribute() as method, args=[]):
                method.value = _call("tested", site, CLASSES[method.attr], method.value)
            case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)) if name in FUNCTIONS:
                kind = FUNCTIONS[name]
                if kind == "number":
                    new.args[0] = _call("tested", site, ("1",), new.args[0])
                elif len(new.args) > 1:
                    new.args[:2] = _pair(site, kind, new.args[:2], new.args[:2])
            case ast.Call(func=ast.Attribute() as method):
                pair = method.value, new.args[0]
                method.value, new.args[0] = _pair(site, METHODS[method.attr], pair, pair)
            case ast.Call():
                # As in `match = pattern.match`, and then `match(text)`.
                pair = new.func, new.args[0]
                new.func, new.args[0] = _pair(site, "call", pair, pair)
        if isinstance(new, ast.Call) and len(new.args) > 1 and _name(node).endswith(_SEARCHES):
            new.args[1] = _call("start", site, new.args[1])
        return new

    def _watched_subject(self, node: ast.Match) -> ast.expr:
        subject = node.subject
        patterns = [each for case in node.cases for each in _alternatives(case.pattern)]
        for pattern in patterns[:_MOST_PATTERNS]:
            if (literals := _literals(pattern)) is not None:
                subject = _call("matched", self._number(pattern), literals, subject)
        return subject


def _alternatives(pattern: ast.pattern) -> list[ast.pattern]:
    match pattern:
        case ast.MatchOr(patterns=patterns):
            return [each for inner in patterns for each in _alternatives(inner)]
        case ast.MatchAs(pattern=ast.pattern() as inner):
            return _alternatives(inner)
    return [pattern]


def _literals(pattern: ast.pattern) -> object:
    """The value that a pattern asks for, with `None` where anything would do."""
    match _alternatives(pattern)[0]:
        case ast.MatchValue(value=ast.Constant(value=value)):
            return value
        case ast.MatchSequence(patterns=items):
            return tuple(_literals(it) for it in items if not isinstance(it, ast.MatchStar))
    return None


def _name(node: ast.AST) -> str:
    """That of the function or method, if this is a call."""
    match node:
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_watched(node: ast.AST) -> bool:
    match node:
        case ast.Compare():
            return any(_OPERATORS.get(type(op), "<") for op in node.ops)
        case ast.BinOp(left=ast.Constant(value=str() | bytes())):
            return False
        case ast.BinOp(op=ast.Div() | ast.FloorDiv()):
            return not _is_literal(node.right)
        case ast.BinOp(op=ast.Mod() | ast.BitAnd()):
            return True
        case ast.Subscript(slice=ast.Constant(value=key), ctx=ast.Load()):
            return isinstance(key, str | bytes)
        case ast.Subscript(ctx=ast.Load()):
            return isinstance(node.slice, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        case ast.Call(func=ast.Attribute(attr=name), args=[]):
            return name in CLASSES
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name), args=[_, *_]):
            if any(isinstance(each, ast.Starred) for each in node.args):
                return False
            if isinstance(node.func, ast.Attribute):
                return name in METHODS or name in FUNCTIONS
            return name in FUNCTIONS or not hasattr(builtins, name)
    return False


def _is_literal(node: ast.expr) -> bool:
    match node:
        case ast.Tuple() | ast.List() | ast.Set():
            return all(map(_is_literal, node.elts))
        case ast.UnaryOp():
            return _is_literal(node.operand)
    return isinstance(node, ast.Constant)


def _pair(site: int, kind: str, written: Any, operands: Any) -> list[ast.expr]:
    literal = LEFT * _is_literal(written[0]) | RIGHT * _is_literal(written[1])
    return [_call("left", site, operands[0]), _call("right", site, kind, literal, operands[1])]


def _call(method: str, *arguments: Any) -> ast.expr:
    *data, node = arguments
    constants = [_at(node, ast.Constant(each)) for each in data]
    return _at(node, ast.Call(_at(node, _tracer(method, node)), [*constants, node], []))


def _tracer(name: str, node: ast.AST) -> ast.expr:
    return ast.Attribute(stand_in("tracer", node), name, ast.Load())


def _at(old: Any, new: _Node) -> _Node:
    """Quicker than `ast.copy_location`."""
    new.lineno, new.col_offset = old.lineno, old.col_offset
    new.end_lineno, new.end_col_offset = old.end_lineno, old.end_col_offset
    return new
