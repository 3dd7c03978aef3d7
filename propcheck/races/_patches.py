"""Replacing things for the length of a check, also where Python would not allow it.

Replacing a name such as `threading.Lock` or `time.sleep` would miss the locks that exist already,
and a clock that was imported by name or is a default argument. So the objects themselves change.
"""

from __future__ import annotations

import ctypes
import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from types import BuiltinFunctionType, ModuleType
from typing import Any

_ABSENT = object()
_METH_O = 8  # the flag of a C function that takes one argument, as opposed to none


class _MethodDef(ctypes.Structure):
    """`PyMethodDef`, of the stable ABI."""

    _fields_ = (
        ("name", ctypes.c_void_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_void_p),
    )


def _api(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_type_modified = _api("PyType_Modified", None, ctypes.py_object)
_new_function = _api(
    "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)


@contextmanager
def attributes(owner: Any, **replacements: object) -> Iterator[None]:
    """Give a module, an instance or a class other attributes. The class may be written in C."""
    is_class = isinstance(owner, type)
    namespace = gc.get_referents(vars(owner))[0] if is_class else vars(owner)
    originals = {name: namespace.get(name, _ABSENT) for name in replacements}
    try:
        namespace.update(replacements)
        if is_class:
            _type_modified(owner)
        yield
    finally:
        for name, original in originals.items():
            if original is _ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = original
        if is_class:
            _type_modified(owner)


def around(owner: Any, **hooks: Callable[..., Any]) -> AbstractContextManager[None]:
    """Have functions or methods call their hooks, with the original as the first argument."""

    def wrap(hook: Callable[..., Any], original: Any) -> Callable[..., Any]:
        return lambda *args, **options: hook(original, *args, **options)

    return attributes(owner, **{name: wrap(it, vars(owner)[name]) for name, it in hooks.items()})


class _Redirection(ModuleType):
    """What a redirected function is bound to. As a module, it keeps its `repr` and its pickle."""

    def __init__(self, function: BuiltinFunctionType, replacement: Callable[..., Any]) -> None:
        super().__init__(function.__module__)
        # A built-in function starts with two pointers: to its definition, and to its module.
        self.fields: Any = (ctypes.c_void_p * 2).from_address(id(function) + object.__basicsize__)
        self.before: Any = self.fields[:]
        self.original = _new_function(self.fields[0], function.__self__, None)
        self.replacement = replacement
        self.definition = _MethodDef.from_buffer_copy(_MethodDef.from_address(self.before[0] or 0))
        caller = "PyObject_CallOneArg" if self.definition.flags & _METH_O else "PyObject_CallNoArgs"
        self.definition.function = ctypes.cast(ctypes.pythonapi[caller], ctypes.c_void_p)

    def __call__(self, *args: object) -> Any:
        return self.replacement(self.original, *args)


# Each is kept for good, since a thread may be inside one when the check ends.
_redirection = cache(_Redirection)


@contextmanager
def redirected(function: object, replacement: Callable[..., Any]) -> Iterator[None]:
    """Have a function of `time` call `replacement(original, *args)`, whoever holds it."""
    if not isinstance(function, BuiltinFunctionType) or function.__module__ != "time":
        yield  # The test has put a clock of its own there.
        return
    to = _redirection(function, replacement)
    # These functions ignore their module, so in this order each state between is a valid one.
    try:
        to.fields[1] = id(to)
        to.fields[0] = ctypes.addressof(to.definition)
        yield
    finally:
        to.fields[0] = to.before[0]
        to.fields[1] = to.before[1]
