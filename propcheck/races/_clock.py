"""Virtual time for the threads of a run. Every other thread gets the real thing."""

from __future__ import annotations

import datetime as dt
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from propcheck.races._patches import attributes, redirected
from propcheck.races._scheduler import LATENCY, SECOND, Run, Thread, Wait, Why, current
from propcheck.races._sites import Kind, Site
from propcheck.races._tracing import site_here

_TICK = 1000  # nanoseconds between two readings: programs divide by their difference
# What a site is named if the user's code reads the clock, and not a library for its own ends.
_READERS = ("the clock", "BaseEventLoop.time")
_NOW, _UTCNOW = (vars(dt.datetime)[name] for name in ("now", "utcnow"))


def _read(clock: str, is_exact: bool, original: Callable[[], float]) -> float:
    if (thread := current()) is None:
        return original()
    run, thread.has_read_clock = thread.run, True
    if clock not in run.origins:
        # From a whole second, floats round in the same way in every run.
        run.origins[clock] = (int(original() / (SECOND if is_exact else 1)) + 1) * SECOND
    site = site_here(Kind.DELAY, _READERS[0])
    if is_own := site.name in _READERS:
        _perhaps_stall(thread, site)
    run.readings += 1
    elapsed = _elapsed(run)
    if is_own:
        if run.retold:
            run.shift = run.retold.popleft() - elapsed
        elapsed += run.shift
        run.times[thread.who].append(elapsed)
    nanoseconds = run.origins[clock] + elapsed
    return nanoseconds if is_exact else nanoseconds / SECOND


def _elapsed(run: Run) -> int:
    return run.now + run.readings * _TICK


def _perhaps_stall(thread: Thread, site: Site) -> None:
    """A thread may lose what is left of its `lag` between two readings, with nobody else to run."""
    run = thread.run
    if not run.has_begun or thread.unwatched:
        return
    is_first, thread.has_timed = not thread.has_timed, True
    slack = run.lag - 2 * LATENCY - thread.late
    if is_first or slack <= 0 or (thread.loop and thread.loop.has_delayed()):
        return
    if run.decide(thread, site, lambda: [(1, 1)]):
        thread.late, thread.has_stalled = run.lag, True
        remark = f"is held up for {seconds_text(slack / SECOND)} before it reads the clock"
        run.note(thread.who, site, remark)
        wait = Site(Kind.WAIT, site.name, site.function, site.file, site.line)
        run.block(thread, Wait(wait, deadline=run.now + slack, why=Why.ASLEEP))


@contextmanager
def recorded(times: list[int]) -> Iterator[None]:
    """Fill `times` with what the current actor reads inside this, or else the time at the end."""
    __tracebackhide__ = True
    thread = current()
    assert thread
    read = thread.run.times[thread.who]
    start = len(read)
    yield
    times[:] = read[start:] or [_elapsed(thread.run)]


@contextmanager
def retold(times: Sequence[int]) -> Iterator[None]:
    """Inside this, the user's code reads these times, and the clock goes on from the last."""
    __tracebackhide__ = True
    thread = current()
    assert thread
    thread.run.retold.extend(times)
    try:
        yield
    finally:
        thread.run.retold.clear()
        thread.run.shift = 0


def seconds_text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def _sleep(original: Callable[[Any], None], seconds: Any) -> None:
    __tracebackhide__ = True
    thread = current()
    if thread is None:
        return original(seconds)
    seconds = seconds if isinstance(seconds, float) else operator.index(seconds)
    if not seconds >= 0:
        return original(seconds)  # which raises
    run: Run = thread.run
    site = site_here(Kind.WAIT, "sleep")
    run.note(thread.who, site, f"sleeps for {seconds_text(seconds)}")
    run.block(thread, Wait(site, deadline=run.after(seconds), why=Why.ASLEEP))
    return None


def _now(cls: type[dt.datetime], tz: dt.tzinfo | None = None) -> Any:
    return cls.fromtimestamp(time.time(), tz) if current() else _NOW(cls, tz)


def _utcnow(cls: type[dt.datetime]) -> Any:
    return _now(cls, dt.UTC).replace(tzinfo=None) if current() else _UTCNOW(cls)


_REPLACEMENTS: dict[str, Callable[..., Any]] = {"sleep": _sleep} | {
    clock + suffix: partial(_read, clock, bool(suffix))
    for clock in ("time", "monotonic", "perf_counter")
    for suffix in ("", "_ns")
}
_DATETIME = dt.datetime


def patches() -> Iterator[AbstractContextManager[None]]:
    for name, replacement in _REPLACEMENTS.items():
        yield redirected(getattr(time, name), replacement)
    yield attributes(_DATETIME, now=classmethod(_now), utcnow=classmethod(_utcnow))
