"""Compile a changed copy of a function from its source."""

from __future__ import annotations
import __future__

import ast
import copy
import functools
import inspect
import linecache
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any, TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# Changes the body of a function in place, given the name of its file. Results are cached under it.
# Each new node needs a location.
Rewrite: TypeAlias = Callable[[Definition, str], object]

_STAND_IN = "<propcheck probe> "
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}
MADE = "made"  # the stand-in that is given each function that a copy defines, and returns it


def stand_in(name: str, at: ast.AST) -> ast.expr:
    """A constant that `filled` will replace with an object, since `compile` takes only literals.

    A constant, unlike a name, adds nothing to the user's globals, locals or closure.
    """
    return ast.copy_location(ast.Constant(_STAND_IN + name), at)


def filled(code: CodeType, objects: Mapping[str, object]) -> CodeType:
    """`code` with objects in place of their stand-ins. They must be hashable, as code is."""

    def constant(old: object) -> object:
        if isinstance(old, CodeType):
            return filled(old, objects)
        return objects[str(old).removeprefix(_STAND_IN)] if _is_stand_in(old) else old

    return code.replace(co_consts=tuple(map(constant, code.co_consts)))


def _is_stand_in(constant: object) -> bool:
    return type(constant) is str and constant.startswith(_STAND_IN)


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code and all that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def is_function(code: CodeType) -> bool:
    """Modules and classes have no fast locals. Comprehensions get probes with what they are in."""
    return bool(code.co_flags & inspect.CO_OPTIMIZED) and code.co_name not in _COMPREHENSIONS


def recompiled(code: CodeType, namespace: Mapping[str, Any], rewrite: Rewrite) -> CodeType | None:
    """A copy of `code`, whose globals are `namespace`, as `rewrite` changes it.

    Gives `None` if no stand-in was put in, and unless the source compiles to exactly `code`. It
    does not if the file has been edited since it was loaded, or if `code` has probes already.
    """
    path = code.co_filename
    # Such as posixpath, which is built into the interpreter, and what cloudpickle has copied.
    if path.startswith(("<frozen ", "<dynamic-code>")):
        path = namespace.get("__file__") or path
    # A function that was sent to a worker has come without its module's loader.
    pytest_hook = namespace.get("__loader__", True) if "@pytest_ar" in namespace else None
    return _recompiled(code, path, pytest_hook, rewrite)


@functools.lru_cache(maxsize=4096)
def _recompiled(code: CodeType, path: str, pytest_hook: Any, rewrite: Rewrite) -> CodeType | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            source = "".join(linecache.getlines(path))
            return _file(source, code.co_filename, _flags(code), pytest_hook).copy(code, rewrite)
    except (SyntaxError, RecursionError):
        return None


def _flags(code: CodeType) -> int:
    return code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class _File:
    def __init__(self, source: str, name: str, flags: int, pytest_hook: Any) -> None:
        self._name, self._flags = name, flags
        self._module = ast.parse(source)
        if pytest_hook is not None:
            config = getattr(pytest_hook, "config", None)
            rewrite_asserts = sys.modules["_pytest.assertion.rewrite"].rewrite_asserts
            rewrite_asserts(self._module, source.encode(), name, config)
        self._codes = set(self._compiled(self._module.body))

    def copy(self, code: CodeType, rewrite: Rewrite) -> CodeType | None:
        import pickle

        statements = [it for it in self._module.body if _holds(it, code.co_firstlineno)]
        # A notebook compiles each statement alone, and a module's imports change the bytecode.
        if code not in self._codes and code not in self._compiled(statements):
            return None
        # Several times as fast as `deepcopy`.
        statements = pickle.loads(pickle.dumps(_pruned(statements, code)))
        if (function := _definition(statements, code)) is None:
            return None
        rewrite(function, self._name)
        if any(is_function(inner) for inner in nested(code) if inner is not code):
            _Announcer().generic_visit(function)
        for candidate in self._compiled(statements):
            if _identity(candidate) == _identity(code) and any(
                _is_stand_in(each) and each != _STAND_IN + MADE
                for inner in nested(candidate)
                for each in inner.co_consts
            ):
                return candidate
        return None

    def _compiled(self, body: list[ast.stmt]) -> Iterator[CodeType]:
        return nested(compile(ast.Module(body, []), self._name, "exec", self._flags, True))


_file = functools.lru_cache(maxsize=16)(_File)


class _Announcer(ast.NodeTransformer):
    """A closure may outlive the probes, in a cache say, and must then be found to lose them."""

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.generic_visit(node)
        return ast.copy_location(ast.Call(stand_in(MADE, node), [node], []), node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        self.generic_visit(node)
        node.decorator_list.append(stand_in(MADE, node))
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


def _identity(code: CodeType) -> object:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


def _holds(node: ast.stmt, line: int) -> bool:
    return _first_line(node) <= line <= (node.end_lineno or node.lineno)


def _pruned(statements: list[ast.stmt], code: CodeType) -> list[ast.stmt]:
    """The least that compiles to `code`: its definition, within emptied classes and functions."""
    line, found = code.co_firstlineno, list[ast.stmt]()
    for node in (each for each in statements if _holds(each, line)):
        is_def = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        # A lambda's statement may need more of its function, such as a loop to break from.
        is_outer = is_def and code.co_name != "<lambda>" and _first_line(node) < line
        if (is_outer or isinstance(node, ast.ClassDef)) and (body := _pruned(node.body, code)):  # type: ignore[attr-defined]
            # To delete a name makes it a local, as it was before the rest of the body went.
            names = [name for name in code.co_freevars if is_outer and name != "__class__"]
            node = copy.copy(node)
            node.body = [*ast.parse("\n".join(f"del {name}" for name in names)).body, *body]  # type: ignore[attr-defined]
        found.append(node)
    return found


def _definition(statements: list[ast.stmt], code: CodeType) -> Definition | None:
    """The function that `code` was compiled from."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    if code.co_name != "<lambda>":
        named = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        return next((node for node in named if _first_line(node) == code.co_firstlineno), None)
    # Lambdas can share a line: take the innermost whose body holds one of the instructions.
    at = max((line or 0, column or 0) for line, _, column, _ in code.co_positions())
    for node in reversed([*nodes]):
        if isinstance(node, ast.Lambda):
            end = (node.end_lineno, node.end_col_offset)
            if (node.body.lineno, node.body.col_offset) <= at < end:
                return node
    return None


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
