"""Copies, so that what one function does to a value is hidden from the next."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy as shallow_copy
from copy import deepcopy
from functools import partial
from typing import Any, Generic, Self, TypeVar

from propcheck.reporting._show import show

T = TypeVar("T")
U = TypeVar("U")


class Stream(Generic[T]):
    """An iterator that can be copied, and can still show all its items once it is used up."""

    def __init__(self, items: list[T]) -> None:
        self._items, self._used = items, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if self._used == len(self._items):
            raise StopIteration
        self._used += 1
        return self._items[self._used - 1]

    def __repr__(self) -> str:
        return f"iter({show(self._items, limit=2000)})"


_MUTABLE: set[type] = {list, dict, set, bytearray, deque, defaultdict, OrderedDict, Counter, Stream}
_PLAIN: set[type] = {int, str, bool, float, bytes, type(None)}


def may_hold_containers(value: object) -> bool:
    if isinstance(value, tuple):
        return not _PLAIN.issuperset(map(type, value))
    return type(value) in _MUTABLE


def _contents(container: Any) -> Iterable[Any]:
    if isinstance(container, Stream):
        return container._items
    return [*container, *container.values()] if isinstance(container, dict) else container


def copier(value: T) -> Callable[[], T] | None:
    """Makes copies of the built-in containers in `value`, which share everything else in them.

    `None` if there is nothing mutable to copy.
    """
    if not may_hold_containers(value):
        return None
    if type(value) in _MUTABLE and not any(map(may_hold_containers, _contents(value))):
        return partial(shallow_copy, shallow_copy(value))
    shared: dict[int, Any] = {}
    containers: dict[int, type] = {}
    pending: list[Any] = [value]
    while pending:
        part = pending.pop()
        if type(part) not in _MUTABLE and not isinstance(part, tuple):
            shared[id(part)] = part
        elif id(part) not in containers:
            containers[id(part)] = type(part)
            pending += _contents(part)
    if _MUTABLE.isdisjoint(containers.values()):
        return None
    kept = deepcopy(value, dict(shared))
    return lambda: deepcopy(kept, dict(shared))


def fresh(value: T) -> T:
    make = copier(value)
    return make() if make else value


def sparing(look: Callable[[T], U]) -> Callable[[T], U]:
    """For a function that only looks at values, which for a stream means using it up."""
    return lambda value: look(shallow_copy(value) if type(value) is Stream else value)


class Uncopyable(TypeError):
    """A value can be changed or used up, and cannot be copied, as a generator object cannot."""


def copy(value: T, *, strict: bool = False) -> T:
    """A copy that shares nothing that can change. If there is none, the value, unless `strict`."""
    if _PLAIN.issuperset(map(type, value) if isinstance(value, tuple) else [type(value)]):
        return value
    try:
        return deepcopy(value)
    except Exception as error:
        if strict:
            raise Uncopyable(f"{show(value)} cannot be copied: {error}") from None
        return fresh(value)


def same(a: Any, b: Any) -> bool:
    """`a == b`, except that NaN is the same as NaN."""
    return bool(a == b) or (isinstance(a, float) and a != a and b != b)


def spare(example: T) -> T:
    """A copy of something that the user gave, as far as copies are equal."""
    with suppress(Exception):
        if (twin := deepcopy(example)) == example:
            return twin
    return fresh(example)
