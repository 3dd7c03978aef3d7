"""A concurrent program, written against no tool, and the lists of them that a module holds."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import NamedTuple


class Program(NamedTuple):
    """Each actor is called with what `setup` returns. An async one is a task."""

    setup: Callable
    actors: Sequence[Callable]
    holds: Callable = lambda state: True


class Bug(NamedTuple):
    """`make(fixed)` gives the program, which needs `preemptions` to fail unless it is fixed."""

    name: str
    make: Callable[[bool], Program]
    preemptions: int


class Correct(NamedTuple):
    name: str
    make: Callable[[], Program]


def bug(preemptions: int) -> Callable[[Callable], Bug]:
    return lambda make: Bug(make.__name__.replace("_", " "), make, preemptions)


def correct(make: Callable) -> Correct:
    return Correct(make.__name__.replace("_", " "), make)


def found_in(kind: type, *modules: ModuleType) -> list:
    return [it for module in modules for it in vars(module).values() if isinstance(it, kind)]


def lock_if(fixed: bool, make: Callable = threading.Lock):
    """The lock that the fix adds."""
    return make() if fixed else contextlib.nullcontext()
