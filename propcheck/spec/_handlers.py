"""Whether an `apply` that returns `None` checks its step, or has only forgotten its `return`.

This reads code and does not watch it run, so that the answer is the same whichever steps are taken.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dis import get_instructions
from functools import partial
from inspect import getattr_static
from itertools import islice
from types import FunctionType, MappingProxyType, MethodType
from typing import Any

from propcheck.checking._asserts import CHECKING, asserts, computes_a_value, drops_a_comparison
from propcheck.probes._functions import function_of, owner
from propcheck.probes._rewrite import nested

_STATES = {"before", "after"}
_LOOK_UPS = {"getattr", "attrgetter", "methodcaller", "globals", "vars", "__dict__"}
_MOST_HOPS = 6  # from `apply` to a handler, through calls, attributes and tables
_MOST_MEMBERS = 1000  # of a table, or of one hop
_LEAVES = (str, int, float, bytes, type(None))


def compares(apply: object, instance: object, actions: list[str]) -> bool:
    """Whether `apply`, or a handler that it may call, can fail on a step that `instance` misses."""
    if (own := function_of(apply)) is None:
        return False
    holder: Any = type(getattr(apply, "__self__", apply))
    kind: Any = type(instance)
    # The implementation's own asserts know nothing of the spec, and so compare nothing with it.
    handlers = [it for it in _callees(apply, instance, actions) if _is_handler(it, own)]
    if any(map(drops_a_comparison, [own, *handlers])):
        return False
    checks = [it for it in handlers if it.__name__ == "<lambda>" or not computes_a_value(it)]
    if asserts(own, holder) or _raises(own):
        return True
    return any(_raises(it) or asserts(it, holder, *_if_method(it, kind)) for it in checks)


def _if_method(function: FunctionType, kind: type) -> list[type]:
    return [kind] if function_of(getattr(kind, function.__name__, None)) is function else []


def _names(function: FunctionType) -> set[str]:
    return {name for code in nested(function.__code__) for name in code.co_names}


def _is_handler(function: FunctionType, apply: FunctionType) -> bool:
    """Whether it is given a step, or a state of the spec to expect."""
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount]
    if "step" in parameters or _STATES & _names(function):
        return True
    if function.__name__ in _names(apply) and CHECKING.match(function.__name__):
        return True
    # Of those that `apply` looks up, one with a parameter for it may be passed the state it reads.
    is_passed_more = bool(_STATES & _names(apply)) and len(parameters) > 1
    return is_passed_more and (function.__name__ not in _names(apply) or "self" not in parameters)


def _raises(function: FunctionType) -> bool:
    """Whether it raises on a departure, and not just on an action that it does not know."""
    names = _names(function)
    if computes_a_value(function) or ("action" in names and not _STATES & names):
        return False
    return any(op.opname == "RAISE_VARARGS" and op.arg for op in get_instructions(function))


def _callees(apply: object, instance: object, actions: list[str]) -> list[FunctionType]:
    """The user's functions that `apply` can get at by name, from a table, or by an action."""
    functions: list[FunctionType] = []
    objects: list[object] = []
    names: set[str] = set()
    seen: dict[int, object] = {}
    level = [apply, instance]
    for _ in range(_MOST_HOPS):
        new = {id(it): it for it in level if id(it) not in seen and not isinstance(it, _LEAVES)}
        seen |= new
        level = []
        for value in islice(new.values(), _MOST_MEMBERS):
            if type(value) is not FunctionType:
                objects.append(value)
            elif owner(value.__globals__) == "user":
                functions.append(value)
                names |= _names(value)
                level += map(value.__globals__.get, _wanted(value.__globals__, names, actions))
            level += _held(value)
        for each in objects:
            found = _wanted([*_attribute_names(each), "__call__"], names | {"__call__"}, actions)
            level += (getattr_static(each, name, None) for name in found)
    return [it for it in functions if it is not function_of(apply)]


def _attribute_names(value: Any) -> Iterable[str]:
    """Unlike `dir`, this runs none of the user's code."""
    names = type.__dir__(value) if issubclass(type(value), type) else object.__dir__(value)
    return [name for name in names if isinstance(name, str)]


def _wanted(known: Iterable[str], names: set[str], actions: list[str]) -> list[str]:
    words = [_letters(action) for action in actions] if names & _LOOK_UPS else []
    return [it for it in known if it in names or any(word in _letters(it) for word in words)]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _held(value: Any) -> Iterator[object]:
    kind = type(value)
    if kind is FunctionType:
        yield from value.__defaults__ or ()
        yield from (value.__kwdefaults__, vars(value))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # it is still empty
                yield cell.cell_contents
    elif kind in (MethodType, staticmethod, classmethod):
        yield from (value.__func__, getattr(value, "__self__", None))
    elif kind is partial:
        yield from (value.func, *value.args, value.keywords)
    elif issubclass(kind, dict | MappingProxyType):
        yield from islice(value.values(), _MOST_MEMBERS)
    elif issubclass(kind, list | tuple):
        yield from islice(value, _MOST_MEMBERS)
