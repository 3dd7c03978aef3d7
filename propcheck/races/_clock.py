"""Virtual time for the threads of a run. Every other thread gets the real thing."""

from __future__ import annotations

import datetime as dt
import operator
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from propcheck.races._patches import attributes, redirected
from propcheck.races._scheduler import SECOND, Run, Wait, Why, current
from propcheck.races._sites import Kind
from propcheck.races._tracing import site_here

_TICK = 1000  # nanoseconds between two readings: programs divide by their difference
_NOW, _UTCNOW = (vars(dt.datetime)[name] for name in ("now", "utcnow"))


def _read(clock: str, is_exact: bool, original: Callable[[], float]) -> float:
    if (thread := current()) is None:
        return original()
    run, thread.has_read_clock = thread.run, True
    if clock not in run.origins:
        # From a whole second, floats round in the same way in every run.
        run.origins[clock] = (int(original() / (SECOND if is_exact else 1)) + 1) * SECOND
    run.readings += 1
    nanoseconds = run.origins[clock] + run.now + run.readings * _TICK
    return nanoseconds if is_exact else nanoseconds / SECOND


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
