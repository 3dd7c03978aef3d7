"""Finding the functions that a case runs, so that they get probes too."""

from __future__ import annotations

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType
from typing import Any

from propcheck.probes._functions import functions_running, owner
from propcheck.probes._probes import Probes
from propcheck.probes._rewrite import Rewrite, is_function

# A function that nothing leads to would otherwise cost a search whenever it ran.
_MOST_VAIN_SEARCHES = 3
_MOST_CLOSURES = 8  # that are looked for at once, where several have one code, as wrappers do
# These differ from run to run, and say nothing about the input.
_UNFOLLOWED = {"importlib", "random", "threading", "concurrent"}
_UNFOLLOWED |= {"asyncio", "selectors", "trio", "anyio"}


class FollowingProbes(Probes):
    def __init__(self, rewrite: Rewrite, objects: Mapping[str, object]) -> None:
        super().__init__(rewrite, objects)
        self._vain_searches: Counter[int] = Counter()
        self._ran: dict[int, tuple[CodeType, list[FunctionType]]] = {}

    def profiler(self) -> Callable[..., None]:
        """For `sys.setprofile`: notes the functions that run."""
        ran, copies = self._ran, self._originals

        def notice(frame: FrameType, event: str, _: object) -> None:
            if event != "call" or (key := id(code := frame.f_code)) in copies:
                return
            if key not in ran:
                if self._is_wanted(frame):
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

    def catch_up(self) -> bool:
        """`add` the functions that a `profiler` has noted since the last time."""
        ran = [function for _, functions in [*self._ran.values()] for function in functions]
        self._ran.clear()
        return any([*map(self.add, ran)])

    def _is_wanted(self, frame: FrameType) -> bool:
        """The standard library counts only where the user's code has called it."""
        whose = owner(frame.f_globals)
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _UNFOLLOWED:
            return False
        if whose == "standard":
            caller = id(frame.f_back and frame.f_back.f_code)
            return caller in self._originals or caller in self._ran
        return whose == "user"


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
