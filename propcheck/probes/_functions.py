"""Whose code a function is, and the way to it from a callable or a code object."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Literal

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = os.path.dirname(os.__file__) + os.sep
_TOOLS = {
    "_pytest",
    "pytest",
    "pluggy",
    "unittest",
    "hypothesis",
    "coverage",
    "pdb",
    "bdb",
    "debugpy",
}


def owner(namespace: Mapping[str, Any]) -> Literal["propcheck", "tools", "standard", "user"]:
    """Whose module has these globals. Tools are test frameworks and debuggers.

    Installed packages count as the user's, and so does code that was never in a file.
    """
    name = str(namespace.get("__name__")).partition(".")[0]
    path = str(namespace.get("__file__") or _STANDARD)
    if path.startswith(_PACKAGE):
        return "propcheck"
    if name in _TOOLS:
        return "tools"
    return "standard" if name in sys.stdlib_module_names and path.startswith(_STANDARD) else "user"


def function_of(thing: object) -> FunctionType | None:
    """The function that calling `thing` comes down to, beneath any decorators."""
    match thing:
        case MethodType(__func__=inner) | functools.partial(func=inner):
            return function_of(inner)
        case FunctionType():
            return function_of(vars(thing).get("__wrapped__")) or thing
    method = type(thing).__call__
    return method if isinstance(method, FunctionType) else None


def named_functions(code: CodeType, namespace: Mapping[str, Any]) -> list[FunctionType]:
    """The functions that go by the name of `code`, or of the outermost function around it."""
    first, *rest = code.co_qualname.partition(".<locals>")[0].split(".")
    found = [namespace.get(first)]
    for name in rest:
        found = [vars(each).get(name) for each in found if isinstance(each, type)]
    for each in found:  # This grows as it goes. `getattr` could run the user's code.
        if issubclass(type(each), staticmethod | classmethod):
            found.append(each.__func__)  # type: ignore[union-attr]
        elif type(each) is property:
            found += [each.fget, each.fset, each.fdel]
        elif not issubclass(type(each), type | ModuleType):
            inner = attributes(each).get("__wrapped__")
            found += [inner] if all(inner is not other for other in found) else []
    return [each for each in found if type(each) is FunctionType]


def attributes(thing: object) -> Mapping[str, object]:
    """`vars(thing)`, if it has any, without running its code."""
    try:
        return object.__getattribute__(thing, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}
