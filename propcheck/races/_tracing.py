"""Has the threads of a run tell the scheduler of each site that they come to.

`Probes` would miss a function's first call, and code that has no source or has other probes. A busy
wait could then hang, a token see other sites in a fresh process, and a proof pass wrongly.
Instruction events have none of these gaps.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple

from propcheck.probes._functions import owner
from propcheck.races._scheduler import Thread, frames, threads
from propcheck.races._sites import Kind, Site, function_name, sites_in

_FREE_TOOLS = (4, 3)  # the identifiers that `sys.monitoring` reserves for no kind of tool
# The modules whose state is under locks that the scheduler sees, or is no actor's to share.
_SAFE = {"threading", "queue", "concurrent", "asyncio", "selectors", "logging", "contextlib"}
_SAFE |= {"enum", "typing", "abc", "random", "re", "importlib", "dataclasses", "warnings"}
_Tracer = Callable[[FrameType, str, Any], Any]


class _Code(NamedTuple):
    code: CodeType  # keeps its address from being reused
    is_tooling: bool
    module: str  # if it is in the standard library
    calls: dict[tuple[int, Kind, str], Site]  # see `site_under`


_known: dict[int, _Code] = {}  # by address, since equal code can be in different files
_followed: dict[int, dict[int, Site]] = {}
traced: list[str] = []  # the modules that the checks in progress name


def _about(frame: FrameType) -> _Code:
    code = frame.f_code
    if (known := _known.get(id(code))) is None:
        whose = owner(frame.f_globals)
        if str(frame.f_globals.get("__name__")).startswith("namedtuple_"):
            whose = "tools"  # Its generated `__new__` touches nothing, and may be the scheduler's.
        module = frame.f_globals["__name__"] if whose == "standard" else ""
        known = _known[id(code)] = _Code(code, whose in ("propcheck", "tools"), module, {})
    return known


def _is_followed(known: _Code, modules: Iterable[str]) -> bool:
    if not known.module:
        return not known.is_tooling
    return bool(modules) and any(f"{known.module}.".startswith(f"{name}.") for name in modules)


def _note_library(frame: FrameType, module: str) -> bool:
    """Keep the name of a module that an actor calls. True if there is no more to learn."""
    if (name := module.partition(".")[0]) in _SAFE or name.startswith("_"):
        return True
    if (thread := threads.get(get_ident())) is None:
        return False
    is_actor = thread.index and not thread.unwatched
    if is_actor and frame.f_back and _is_followed(_about(frame.f_back), ()):
        thread.run.gaps.modules.add(name)
    return name in thread.run.gaps.modules


def site_under(stack: Iterable[FrameType], kind: Kind, name: str) -> Site:
    """The innermost call in the user's code, named after the library function that it went to."""
    for frame in stack:
        known = _about(frame)
        if known.module:
            name = frame.f_code.co_qualname
        elif not known.is_tooling:
            if (site := known.calls.get(key := (frame.f_lasti, kind, name))) is None:
                code = frame.f_code
                site = Site(kind, name, function_name(code), code.co_filename, frame.f_lineno)
                known.calls[key] = site
            return site
    return Site(kind, "a library")


def site_here(kind: Kind, name: str) -> Site:
    return site_under(frames(sys._getframe(2)), kind, name)


# coverage.py cannot measure what runs inside a tracer.
if sys.version_info >= (3, 12):  # pragma: no cover

    @contextmanager
    def tracing() -> Iterator[None]:
        """For as long as any check is in progress."""
        monitoring, events = sys.monitoring, sys.monitoring.events
        tool = next((it for it in _FREE_TOOLS if monitoring.get_tool(it) is None), _FREE_TOOLS[0])

        def on_start(code: CodeType, offset: int) -> object:
            known = _about(frame := sys._getframe(1))
            if not _is_followed(known, traced):
                if known.module and not _note_library(frame, known.module):
                    return None
            elif id(code) not in _followed:
                if get_ident() not in threads:
                    return None
                _followed[id(code)] = sites_in(code)
                monitoring.set_local_events(tool, code, events.INSTRUCTION)
            return monitoring.DISABLE

        def on_instruction(code: CodeType, offset: int) -> object:
            if (site := _followed.get(id(code), {}).get(offset)) is None:
                return monitoring.DISABLE
            thread = threads.get(get_ident())
            if thread and _is_followed(_known[id(code)], thread.run.trace):
                thread.run.step(thread, site)
            return None

        monitoring.use_tool_id(tool, "propcheck races")
        try:
            monitoring.register_callback(tool, events.PY_START, on_start)
            monitoring.register_callback(tool, events.PY_RESUME, on_start)
            monitoring.register_callback(tool, events.INSTRUCTION, on_instruction)
            monitoring.set_events(tool, events.PY_START | events.PY_RESUME)
            yield
        finally:
            monitoring.set_events(tool, 0)
            for address in _followed:
                monitoring.set_local_events(tool, _known[address].code, 0)
            monitoring.free_tool_id(tool)
            _followed.clear()
            _known.clear()

    def look_again() -> None:
        """For each check, since an earlier one may have passed over code that this one follows."""
        sys.monitoring.restart_events()

    def follow(thread: Thread) -> None:
        """For each thread of a run, as it starts."""

else:

    @contextmanager
    def tracing() -> Iterator[None]:
        try:
            yield
        finally:
            _followed.clear()
            _known.clear()

    def look_again() -> None:
        pass

    def follow(thread: Thread) -> None:
        step, modules = thread.run.step, thread.run.trace
        other: Any = sys.gettrace()

        def on_call(frame: FrameType, event: str, arg: Any) -> _Tracer | None:  # pragma: no cover
            known = _known.get(id(frame.f_code)) or _about(frame)
            if known.is_tooling and not other:
                return None
            theirs: _Tracer | None = None
            if other:  # such as coverage.py's, which takes the thread back whenever it is called
                theirs = other(frame, event, arg)
                sys.settrace(on_call)
            if known.is_tooling or thread.unwatched:
                return theirs
            if known.module and not _is_followed(known, modules):
                if thread.index:
                    _note_library(frame, known.module)
                return theirs
            if (sites := _followed.get(id(known.code))) is None:
                sites = _followed[id(known.code)] = sites_in(known.code)
            frame.f_trace_opcodes, frame.f_trace_lines = True, theirs is not None

            def on_event(frame: FrameType, event: str, arg: object) -> _Tracer:
                if event != "opcode":
                    if theirs:
                        theirs(frame, event, arg)
                elif (site := sites.get(frame.f_lasti)) and threads.get(get_ident()) is thread:
                    if other:  # which would not see the scheduler, inside a tracer
                        sys.call_tracing(step, (thread, site))
                    else:
                        step(thread, site)
                return on_event

            return on_event

        sys.settrace(on_call)
