"""The numbers and strings that the code under test mentions, found without running it.

The walk follows only what that code names, so its result does not depend on what else has been
imported. It leaves out what the code writes to, which would differ from one check to the next.
"""

from __future__ import annotations

import dis
import functools
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, EnumType
from itertools import chain, islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, TypeAlias

from propcheck.probes._functions import attributes, owner

Constant: TypeAlias = int | float | str | bytes

_MOST_FUNCTIONS = 100
_MOST_CONSTANTS = 200  # of the numbers, and again of the strings
_MOST_ITEMS = 500  # a larger collection is data, and no list of special cases
_DEEPEST = 3  # levels of collections
_LONGEST = 1000  # characters, or bits of an integer
_COMMON = (-1, 0, 1, 2)  # the random source makes enough of these anyway

_LOADS = {"LOAD_CONST", "RETURN_CONST", "LOAD_SMALL_INT"}
_GLOBALS = {"LOAD_GLOBAL", "LOAD_NAME"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"}
_STORES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
_COMPARISONS = {"COMPARE_OP", "CONTAINS_OP"}
_MUTATORS = {"append", "appendleft", "add", "extend", "insert", "update", "setdefault", "pop"}
_COLLECTIONS = (tuple, frozenset, list, set, dict)
_PYTEST_TEXT = re.compile(r"(py|assert)\d+|.*%\((py|assert)\d+\)s.*", re.DOTALL)
# These only describe an object, so their text is no special case.
_DESCRIPTIONS = {"__repr__", "__str__", "__annotate__", "__annotate_func__"}


class _Mentions(NamedTuple):
    """What a function's code holds, along with the code that is defined inside it."""

    compared: list[Constant]  # the constants on lines that compare
    others: list[Constant]
    globals: list[str]
    attributes: list[str]
    assigned: set[str]
    changed: set[str]  # the names on lines that change a collection


def _instructions(code: CodeType) -> list[dis.Instruction]:
    """Less the messages of errors, and the names that only some Pythons keep as constants."""
    kept: list[dis.Instruction] = []
    inner: list[dis.Instruction] = []
    branch = 0  # where the instructions start that run straight up to this one
    is_explaining = False  # pytest's explanation of a failed assertion, which has branches in it
    for it in dis.get_instructions(code):
        is_explaining = is_explaining or it.argval == "@pytest_ar"
        if it.opname == "RAISE_VARARGS":
            del kept[branch:]
            is_explaining = False
        elif is_explaining or it.opname == "EXTENDED_ARG":
            continue
        elif isinstance(it.argval, CodeType):
            if it.argval.co_name not in _DESCRIPTIONS:
                inner += _instructions(it.argval)
            # What comes between a `def` and its code is the annotations.
            while kept and it.argval.co_name[0] != "<" and _line(kept[-1]) >= _line(it):
                kept.pop()
        elif it.opname in ("CALL_KW", "IMPORT_NAME") or (
            it.opname == "STORE_NAME" and it.argval.startswith("__")
        ):
            del kept[-1:]
        else:
            kept.append(it)
        if "JUMP" in it.opname or "RETURN" in it.opname or "STORE" in it.opname:
            branch = len(kept)
    return kept + inner


def _line(instruction: dis.Instruction) -> int:
    return (instruction.positions and instruction.positions.lineno) or 0


@functools.lru_cache(maxsize=4096)
def _mentions(code: CodeType) -> _Mentions:
    instructions, lines = _instructions(code), defaultdict(list)
    for it in instructions:
        lines[_line(it)].append(it)

    def operands(operations: set[str], among: Iterable[dis.Instruction]) -> list[Any]:
        return [it.argval for it in among if it.opname in operations]

    compared, others, changed = list[object](), list[object](), set[str]()
    for line in lines.values():
        operations = {it.opname for it in line}
        (compared if operations & _COMPARISONS else others).extend(operands(_LOADS, line))
        names = set(operands({*_GLOBALS, *_ATTRIBUTES, "LOAD_DEREF"}, line))
        if "STORE_SUBSCR" in operations or names & _MUTATORS:
            changed |= names
    return _Mentions(
        _constants(_flat(compared)),
        _constants(_flat(others)),
        sorted(set(operands(_GLOBALS, instructions))),
        sorted(set(operands(_ATTRIBUTES, instructions))),
        set(operands(_STORES, instructions)),
        changed,
    )


def _flat(values: Iterable[Any], depth: int = _DEEPEST) -> Iterator[Any]:
    """The values, with the contents of collections in their place."""
    for value in values:
        if type(value) in (range, slice):
            yield from (value.start, value.stop, value.step)
        elif not issubclass(type(value), _COLLECTIONS):
            yield value
        elif depth:
            # By the built-in's own methods, since a subclass's could do anything.
            kind: Any = next(it for it in _COLLECTIONS if issubclass(type(value), it))
            if kind.__len__(value) <= _MOST_ITEMS:
                items = [*kind.__iter__(value), *(dict.values(value) if kind is dict else ())]
                # The order of a set differs between processes, and only constants can be sorted.
                is_set = kind in (set, frozenset)
                inside = _flat(items, depth - 1)
                yield from _constants(inside) if is_set else inside


def _constants(values: Iterable[Any]) -> list[Constant]:
    """In an order that owes nothing to the compiler."""
    return sorted(filter(_is_constant, values), key=lambda it: (type(it).__name__, it))


def _is_constant(value: Any) -> bool:
    if type(value) is str:
        return 0 < len(value) <= _LONGEST and not _PYTEST_TEXT.fullmatch(value)
    if type(value) is bytes:
        return 0 < len(value) <= _LONGEST
    if type(value) is int:
        return value not in _COMMON and value.bit_length() <= _LONGEST
    return type(value) is float and value == value and value not in _COMMON


class _Walk:
    """Breadth first, so that the limits cut off what is furthest from the predicate."""

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self._read: list[_Mentions] = []
        # A value keeps its name until all the code that could write to it has been read.
        self._named: list[tuple[str, bool, list[Constant]]] = []
        self._changed: set[str] = set()
        self._attributes: set[str] = set()  # all so far, since any may belong to any scope
        self._scopes: list[Mapping[str, object]] = []  # of modules, classes and instances
        self._seen: dict[int, object] = {}

    def read(self, function: FunctionType) -> None:
        code = function.__code__
        self._read.append(mentions := _mentions(code))
        self._changed |= mentions.changed
        values = {name: function.__globals__.get(name) for name in mentions.globals}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the variable has no value yet
                values[name] = cell.cell_contents
        parameters = reversed(code.co_varnames[: code.co_argcount])
        values.update(zip(parameters, reversed(function.__defaults__ or ()), strict=False))
        for name, value in (values | (function.__kwdefaults__ or {})).items():
            self.add(value, name)
        for name in mentions.attributes:
            if name not in self._attributes:
                self._attributes.add(name)
                for scope in [it for it in self._scopes if name in it]:
                    self.add(scope[name], name)
        # The class of an argument has methods that the code calls, though it never names it.
        with suppress(Exception):  # from Python 3.14, reading annotations evaluates them
            for hint in function.__annotations__.values():
                self._add_hint(hint, function.__globals__)

    def _add_hint(self, hint: object, namespace: Mapping[str, object]) -> None:
        if isinstance(hint, str):
            for name in re.findall(r"\w+", hint):
                if isinstance(named := namespace.get(name), type):
                    self.add(named)
        elif isinstance(hint, type):
            self.add(hint)
        else:
            for argument in getattr(hint, "__args__", ()):
                self._add_hint(argument, namespace)

    def add(self, value: object, name: str = "") -> None:
        is_mutable = issubclass(type(value), list | set | dict)
        if value is None or (is_mutable and name in self._changed):
            return
        if name.startswith("__") and (name in _DESCRIPTIONS or type(value) is not FunctionType):
            return
        items = list(islice(_flat([value]), 2 * _MOST_ITEMS))
        self._named.append((name, is_mutable, _constants(items)))
        for item in items:
            if type(item) not in (int, float, str, bytes) and id(item) not in self._seen:
                self._seen[id(item)] = item
                self._follow(item)

    def _follow(self, value: Any) -> None:
        kind = type(value)  # `isinstance` could run the user's code, on a proxy
        if kind is FunctionType:
            is_generated = value.__code__.co_qualname.startswith("__create_fn__")  # by dataclasses
            if owner(value.__globals__) == "user" and not is_generated:
                self.functions.append(value)
        elif kind is MethodType:
            self.add((value.__func__, type(value.__self__)))
            self.add(None if issubclass(type(value.__self__), _COLLECTIONS) else value.__self__)
        elif kind is functools.partial:
            given = (value.func, *value.args, *value.keywords.values())
            self.add([it for it in given if not issubclass(type(it), list | set | dict)])
        elif kind in (staticmethod, classmethod):
            self.add(value.__func__)
        elif kind in (property, functools.cached_property):
            self.add(value.fget if kind is property else value.func)
        elif issubclass(kind, ModuleType):
            self._enter(attributes(value) if owner(attributes(value)) == "user" else {})
        elif issubclass(kind, type):
            return self._follow_class(value)
        else:
            # An instance's data may change, but the functions that it holds are code.
            self.add(kind)
            held = attributes(value).items()
            self._enter({name: it for name, it in held if type(it) in (FunctionType, MethodType)})
        return self.add(attributes(value).get("__wrapped__"))

    def _follow_class(self, cls: type) -> None:
        for base in cls.__mro__:
            module = sys.modules.get(base.__module__)
            if module is None or owner(attributes(module)) == "user":
                # Operators and calls run special methods, with no mention of their names.
                self._attributes.update(name for name in vars(base) if name.startswith("__"))
                self._enter(vars(base))
                if isinstance(base, EnumType):
                    members: Iterable[Enum] = base.__members__.values()
                    self.add(tuple(member._value_ for member in members))

    def _enter(self, scope: Mapping[str, object]) -> None:
        self._scopes.append(scope)
        for name in sorted(self._attributes.intersection(scope)):
            self.add(scope[name], name)

    def constants(self) -> Iterator[Constant]:
        assigned = set[str]().union(*(it.assigned for it in self._read))
        yield from chain.from_iterable(it.compared for it in self._read)
        for name, is_mutable, constants in self._named:
            if name not in assigned and not (is_mutable and name in self._changed):
                yield from constants
        yield from chain.from_iterable(it.others for it in self._read)


def constants_of(code: Iterable[object]) -> tuple[Constant, ...]:
    """From some functions or classes and all that they name, the most promising first."""
    walk = _Walk()
    for thing in code:
        walk.add(thing)
    for function in islice(walk.functions, _MOST_FUNCTIONS):  # the list grows meanwhile
        walk.read(function)
    unique = [value for _, value in dict.fromkeys((type(it), it) for it in walk.constants())]
    numbers = [it for it in unique if isinstance(it, int | float)]
    strings = [it for it in unique if isinstance(it, str | bytes)]
    return (*numbers[:_MOST_CONSTANTS], *strings[:_MOST_CONSTANTS])
