"""Swap the code of functions for copies with probes in them, and swap it back."""

from __future__ import annotations

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType
from typing import Any, Self
from weakref import ref

from propcheck.probes._functions import functions_running
from propcheck.probes._rewrite import MADE, Rewrite, filled, is_function, nested, recompiled

# A function that nothing leads to would otherwise cost a search whenever it ran.
_MOST_VAIN_SEARCHES = 3
_MOST_CLOSURES = 8  # that are looked for at once, where several have one code, as wrappers do


class Probes:
    """A context manager, inside which the functions that it is given run with probes.

    `objects` take the place of the stand-ins that `rewrite` puts in. A function that has another's
    probes, or no source, is left as it is. After leaving it, enter again to have the same probes.
    """

    def __init__(self, rewrite: Rewrite, objects: Mapping[str, object]) -> None:
        self._rewrite, self._objects = rewrite, {**objects, MADE: self._remember}
        self._functions: set[ref[FunctionType]] = set()
        # By `id`, since code is slow to hash. Each entry keeps its code alive.
        self._copies: dict[int, tuple[CodeType, CodeType | None]] = {}
        self._originals: dict[int, tuple[CodeType, CodeType | None]] = {}
        self._vain_searches: Counter[int] = Counter()
        self._ran: dict[int, tuple[CodeType, list[FunctionType]]] = {}

    def __enter__(self) -> Self:
        self._swap(self._copies)
        return self

    def __exit__(self, *_: object) -> None:
        self._swap(self._originals)

    def _swap(self, codes: dict[int, tuple[CodeType, CodeType | None]]) -> None:
        for reference in [*self._functions]:
            if (function := reference()) and (
                new := codes.get(id(function.__code__), (0, None))[1]
            ):
                function.__code__ = new

    def _remember(self, function: FunctionType) -> FunctionType:
        self._functions.add(ref(function, self._functions.discard))
        return function

    def add(self, function: FunctionType) -> bool:
        """Give the function probes, and all that is defined in it. False if nothing changed."""
        if (probed := self._copy(function.__code__, function.__globals__)) is None:
            return False
        self._remember(function).__code__ = probed
        return True

    def has(self, code: CodeType) -> bool:
        """Whether this code is one of the copies."""
        return id(code) in self._originals

    def profiler(self, follows: Callable[[FrameType], bool]) -> Callable[..., None]:
        """For `sys.setprofile`: notes the functions that run, if `follows` accepts their frames."""
        ran, copies = self._ran, self._originals

        def notice(frame: FrameType, event: str, _: object) -> None:
            if event != "call" or (key := id(code := frame.f_code)) in copies:
                return
            if key not in ran:
                if follows(frame):
                    ran[key] = code, self._search(frame)
            elif code.co_freevars and 0 < len(found := ran[key][1]) < _MOST_CLOSURES:
                found += self._search(frame)

        return notice

    def _search(self, frame: FrameType) -> list[FunctionType]:
        code, key = frame.f_code, id(frame.f_code)
        has_no_source = self._copies.get(key) == (code, None)
        if has_no_source or not is_function(code):
            return []
        if self._vain_searches[key] >= _MOST_VAIN_SEARCHES:
            return []
        found = functions_running(frame)
        self._vain_searches[key] += not found
        return found

    def follows(self, code: CodeType) -> bool:
        """Whether this code has probes, or has been noted by a `profiler`."""
        return id(code) in self._originals or id(code) in self._ran

    def catch_up(self) -> bool:
        """`add` the functions that a `profiler` has noted since the last time."""
        ran = [function for _, functions in [*self._ran.values()] for function in functions]
        self._ran.clear()
        return any([*map(self.add, ran)])

    def _copy(self, code: CodeType, namespace: Mapping[str, Any]) -> CodeType | None:
        if id(code) not in self._copies:
            self._copies[id(code)] = code, None
            if not self.has(code) and (probed := recompiled(code, namespace, self._rewrite)):
                for new, old in _paired(filled(probed, self._objects), code):
                    self._originals[id(new)], self._copies[id(old)] = (new, old), (old, new)
        return self._copies[id(code)][1]


@contextmanager
def profiling(profiler: Callable[..., None]) -> Iterator[None]:
    """Profile this thread and those that start meanwhile. Coverage and debuggers trace instead."""
    ours: Any = sys.getprofile()
    theirs = threading.getprofile()
    is_over = False

    def in_thread(*event: object) -> None:
        """A thread may outlive this, and only it can change its own profiler."""
        sys.setprofile(theirs) if is_over else profiler(*event)

    try:
        threading.setprofile(in_thread)
        sys.setprofile(profiler)
        yield
    finally:
        is_over = True
        sys.setprofile(ours if callable(ours) else None)
        threading.setprofile(theirs)
        # Before Python 3.12, cProfile sets a hook that is not callable.
        if hasattr(ours, "enable"):
            ours.enable()


def _paired(probed: CodeType, original: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    originals = defaultdict(list)
    for code in nested(original):
        originals[code.co_qualname, code.co_firstlineno].append(code)
    for code in nested(probed):
        if same := originals[code.co_qualname, code.co_firstlineno]:
            yield code, same.pop(0)
