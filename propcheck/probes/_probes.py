"""Swap the code of functions for copies with probes in them, and swap it back."""

from __future__ import annotations

import gc
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType
from typing import Any, Self, TypeAlias

from propcheck.probes._functions import named_functions
from propcheck.probes._rewrite import Rewrite, filled, nested, recompiled

Namespace: TypeAlias = dict[str, Any]

_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}
# A closure that is gone before it can be found would cost a search of the heap whenever it ran.
_MOST_SEARCHES = 3


class Probes:
    """A context manager, inside which the functions that it is given run with probes.

    `objects` take the place of the stand-ins that `rewrite` puts in. A function that has another's
    probes, or no source, is left as it is. After leaving it, enter again to have the same probes.
    """

    def __init__(self, rewrite: Rewrite, objects: Mapping[str, object]) -> None:
        self._rewrite, self._objects = rewrite, objects
        self._swaps: dict[FunctionType, tuple[CodeType, CodeType]] = {}
        # By `id`, since code is slow to hash. Each entry keeps its code alive.
        self._copies: dict[int, tuple[CodeType, CodeType | None]] = {}
        self._originals: dict[int, tuple[CodeType, CodeType]] = {}
        self._inner: list[CodeType] = []
        self._searches: Counter[int] = Counter()
        self._ran: dict[int, tuple[CodeType, Namespace]] = {}

    def __enter__(self) -> Self:
        for function, (original, probed) in self._swaps.items():
            if function.__code__ is original:
                function.__code__ = probed
        return self

    def __exit__(self, *_: object) -> None:
        for function, (original, probed) in self._swaps.items():
            if function.__code__ is probed:
                function.__code__ = original
        # Closures that were made meanwhile may live on, in a cache say.
        for function in _holders(self._inner):
            function.__code__ = self._originals[id(function.__code__)][1]

    def add(self, function: FunctionType) -> bool:
        """Give the function probes, and all that is defined in it. False if nothing changed."""
        original = function.__code__
        if (probed := self._copy(original, function.__globals__)) is None:
            return False
        self._swaps[function] = original, probed  # first, in case of an interruption
        function.__code__ = probed
        return True

    def add_code(self, codes: Iterable[tuple[CodeType, Namespace]]) -> bool:
        """`add` the functions that have these codes and globals, as frames do."""
        changed, unnamed = False, []
        for code, namespace in codes:
            if self._searches[id(code)] < _MOST_SEARCHES and self._copy(code, namespace):
                named = [it for it in named_functions(code, namespace) if it.__code__ is code]
                changed |= any([*map(self.add, named)])
                if not named:
                    unnamed.append(code)
        for function in _holders(unnamed):
            changed |= self.add(function)
        self._searches.update(map(id, unnamed))
        return changed

    def has(self, code: CodeType) -> bool:
        """Whether this code is one of the copies."""
        return id(code) in self._originals

    def profiler(self, follows: Callable[[FrameType], bool]) -> Callable[..., None]:
        """For `sys.setprofile`: notes the functions that run, if `follows` accepts their frames."""
        ran, copies = self._ran, self._originals

        def notice(frame: FrameType, event: str, _: object) -> None:
            if event == "call" and (key := id(frame.f_code)) not in copies and key not in ran:  # noqa: SIM102
                if follows(frame):
                    ran[key] = frame.f_code, frame.f_globals

        return notice

    def follows(self, code: CodeType) -> bool:
        """Whether this code has probes, or has been noted by a `profiler`."""
        return id(code) in self._originals or id(code) in self._ran

    def catch_up(self) -> bool:
        """`add` the functions that a `profiler` has noted since the last time."""
        ran = [each for each in [*self._ran.values()] if _is_function(each[0])]
        self._ran.clear()
        return bool(ran) and self.add_code(ran)

    def _copy(self, code: CodeType, namespace: Namespace) -> CodeType | None:
        if id(code) not in self._copies:
            probed = None if self.has(code) else recompiled(code, namespace, self._rewrite)
            if probed:
                probed = filled(probed, self._objects)
                self._originals |= {id(new): (new, old) for new, old in _paired(probed, code)}
                self._inner += filter(_is_function, [*nested(probed)][1:])
            self._copies[id(code)] = code, probed
        return self._copies[id(code)][1]


@contextmanager
def profiling(profiler: Callable[..., None]) -> Iterator[None]:
    """Profile this thread and those that start meanwhile. Coverage and debuggers trace instead."""
    ours: Any = sys.getprofile()
    theirs = threading.getprofile()
    try:
        threading.setprofile(profiler)
        sys.setprofile(profiler)
        yield
    finally:
        sys.setprofile(ours if callable(ours) else None)
        threading.setprofile(theirs)
        if hasattr(
            ours, "enable"
        ):  # Before Python 3.12, cProfile sets a hook that is not callable.
            ours.enable()


def _is_function(code: CodeType) -> bool:
    """Modules and classes have no fast locals. Comprehensions get probes with what they are in."""
    return bool(code.co_flags & 1) and code.co_name not in _COMPREHENSIONS


def _holders(codes: list[CodeType]) -> list[FunctionType]:
    """No name leads to a closure or a lambda. Only the collector knows the way from its code."""
    wanted = set(map(id, codes))
    found = gc.get_referrers(*codes) if codes else []
    return [each for each in found if type(each) is FunctionType and id(each.__code__) in wanted]


def _paired(probed: CodeType, original: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    originals = defaultdict(list)
    for code in nested(original):
        originals[code.co_qualname, code.co_firstlineno].append(code)
    for code in nested(probed):
        if same := originals[code.co_qualname, code.co_firstlineno]:
            yield code, same.pop(0)
