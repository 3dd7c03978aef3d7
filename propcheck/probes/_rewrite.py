"""Compile a changed copy of a function from its source."""

from __future__ import annotations
import __future__

import ast
import copy
import functools
import linecache
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any, TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# Changes the body of a function in place, given the name of its file. Results are cached under it.
Rewrite: TypeAlias = Callable[[Definition, str], object]

_STAND_IN = "<propcheck probe> "


def stand_in(name: str) -> ast.expr:
    """A constant that `filled` will replace with an object, since `compile` takes only literals.

    A constant, unlike a name, adds nothing to the user's globals, locals or closure.
    """
    return ast.Constant(_STAND_IN + name)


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


def recompiled(code: CodeType, namespace: Mapping[str, Any], rewrite: Rewrite) -> CodeType | None:
    """A copy of `code`, whose globals are `namespace`, as `rewrite` changes it.

    Gives `None` if no stand-in was put in, and unless the source compiles to exactly `code`. It
    does not if the file has been edited since it was loaded, or if `code` has probes already.
    """
    path = code.co_filename
    if path.startswith("<frozen "):  # such as posixpath, which is built into the interpreter
        path = namespace.get("__file__") or path
    pytest_hook = namespace.get("__loader__") if "@pytest_ar" in namespace else None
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

        statements = _around(self._module.body, code.co_firstlineno)
        # A notebook compiles each statement alone, and a module's imports change the bytecode.
        if code not in self._codes and code not in self._compiled(statements):
            return None
        statements = pickle.loads(pickle.dumps(statements))  # several times as fast as `deepcopy`
        if (function := _definition(statements, code)) is None:
            return None
        rewrite(function, self._name)
        for candidate in self._compiled([*map(ast.fix_missing_locations, statements)]):
            if _identity(candidate) == _identity(code) and any(
                _is_stand_in(each) for inner in nested(candidate) for each in inner.co_consts
            ):
                return candidate
        return None

    def _compiled(self, body: list[ast.stmt]) -> Iterator[CodeType]:
        return nested(compile(ast.Module(body, []), self._name, "exec", self._flags, True))


_file = functools.lru_cache(maxsize=16)(_File)


def _identity(code: CodeType) -> object:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


def _around(statements: list[ast.stmt], line: int) -> list[ast.stmt]:
    """The least that compiles as it did: the outermost function at `line`, within its classes."""
    found: list[ast.stmt] = []
    for node in statements:
        if not _first_line(node) <= line <= (node.end_lineno or node.lineno):
            continue
        if isinstance(node, ast.ClassDef) and (members := _around(node.body, line)):
            node = copy.copy(node)
            node.body = members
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
