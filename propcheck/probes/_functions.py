"""Whose code a function is, and the way to it from a callable, a code object or a frame."""

from __future__ import annotations

import functools
import os
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from types import (
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, Literal

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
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
# How far the search for a function with no name goes, which takes some milliseconds at most.
_CALLERS, _MOST_OBJECTS, _MOST_MEMBERS = 4, 10_000, 1000
_CONTAINERS: list[tuple[type, Any]] = [
    (dict, dict.values),
    *((kind, kind.__iter__) for kind in (list, tuple, set, frozenset, deque)),
]
_EMPTY_CELL = CellType()
_LEAVES = (str, int, float, bytes, bool, type(None))


def owner(namespace: Mapping[str, Any]) -> Literal["propcheck", "tools", "standard", "user"]:
    """Whose module has these globals. Tools are test frameworks and debuggers.

    Installed packages count as the user's, and so does code that was never in a file.
    """
    name = str(namespace.get("__name__")).partition(".")[0]
    path = str(namespace.get("__file__") or _STANDARD)
    if path.startswith(PACKAGE):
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


def functions_running(frame: FrameType) -> list[FunctionType]:
    """The function of a frame, which a frame does not tell. Empty, if nothing nearby leads to it.

    A closure or a lambda has no name of its own, so it is looked for in what its callers can see.
    """
    code = frame.f_code
    if named := [it for it in named_functions(code, frame.f_globals) if it.__code__ is code]:
        return named
    queue: list[object] = []
    near: FrameType | None = frame
    for _ in range(_CALLERS):
        if near:
            queue += [*near.f_locals.values(), *map(near.f_globals.get, near.f_code.co_names)]
            near = near.f_back
    queue.append(frame.f_globals)
    seen = set()
    for thing in islice(queue, _MOST_OBJECTS):  # This grows as it goes.
        if type(thing) is FunctionType and thing.__code__ is code and _is_at(thing, frame):
            return [thing]
        if type(thing) not in _LEAVES and id(thing) not in seen and len(queue) < _MOST_OBJECTS:
            seen.add(id(thing))
            queue += islice(_contents(thing), _MOST_MEMBERS)
    return []


def _is_at(function: FunctionType, frame: FrameType) -> bool:
    """Whether the frame has this function's closure, and not that of another with its code."""
    cells = zip(frame.f_code.co_freevars, function.__closure__ or (), strict=True)
    return all(it is frame.f_locals.get(name) for name, cell in cells for it in _contents(cell))


def _contents(thing: Any) -> Iterable[object]:
    """What an object holds, as far as can be seen without running the user's code."""
    kind = type(thing)
    if kind is FunctionType:
        return [*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__, vars(thing)]
    if kind is CellType:
        return [] if thing == _EMPTY_CELL else [thing.cell_contents]
    if issubclass(kind, type):
        return [*attributes(thing).values(), *type.__getattribute__(thing, "__bases__")]
    if issubclass(kind, ModuleType):
        return []
    held: list[object] = []
    for base, items in _CONTAINERS:
        if issubclass(kind, base):
            held += islice(items(thing), _MOST_MEMBERS)
            if kind is base:
                return held
    held = [kind, *attributes(thing).values(), *held]
    # Slots, which is also how methods, properties and partials hold their functions.
    for slot in [it for base in kind.__mro__ for it in vars(base).values()]:
        if type(slot) is MemberDescriptorType:
            with suppress(AttributeError):
                held.append(slot.__get__(thing))
    return held


def attributes(thing: object) -> Mapping[str, object]:
    """`vars(thing)`, if it has any, without running its code."""
    try:
        return object.__getattribute__(thing, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}
