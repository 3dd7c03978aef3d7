"""asyncio under the scheduler: an ordinary event loop, which waits in virtual time.

Callbacks and timers keep their order, since programs rely on it. What varies is what also varies
in real life: a sleep, which stands for any slow call, may take longer, and an actor start later.
"""

from __future__ import annotations

import asyncio
import asyncio.mixins
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from math import inf
from types import FrameType
from typing import Any

from propcheck.races._clock import seconds_text
from propcheck.races._patches import around, attributes
from propcheck.races._scheduler import LATENCY, SECOND, Event, Thread, Wait, Waiting, Why, current
from propcheck.races._sites import Kind, Site
from propcheck.races._tracing import site_here, site_under

_END_SLEEP = vars(asyncio.futures)["_set_result_unless_cancelled"]
_SELECT, _ITERATION = Site(Kind.WAIT, "select"), Site(Kind.FOR, "select")
_RESUME, _REACH = Site(Kind.RESUME, "a task"), Site(Kind.RESUME, "a timer")
_TIMEOUTS = ("_on_timeout", "_release_waiter")  # the callbacks of `timeout`, and of `wait`
_CLOSE_ITERATIONS = 8  # as many as a wake-up takes to pass through a few layers of futures
_STEPS_PER_ITERATION = 3  # about what it costs
_DELAY = [(1, 1)]


class _InOrder:
    """Hashed by number and not by address, so a set of these has the same order in every run."""

    def __init__(self, serial: int, *args: Any, **options: Any) -> None:
        self.serial = serial
        super().__init__(*args, **options)

    def __hash__(self) -> int:
        return self.serial


class Task(_InOrder, asyncio.Task[Any]):
    pass


class Future(_InOrder, asyncio.Future[Any]):
    pass


@dataclass
class _Delayed:
    """A callback that runs when the policy says so, or else when the task's `lag` is used up."""

    callback: Callable[[], object]
    owner: object
    event: Event
    since: int
    slack: int
    is_cancelled: Callable[[], bool]
    timer: asyncio.TimerHandle | None = None


class Loop:
    """What the scheduler adds to an event loop while one of its threads runs that."""

    def __init__(self, thread: Thread, loop: Any) -> None:
        self._thread, self._run, self._loop = thread, thread.run, loop
        self._select, self._call_later = loop._selector.select, loop.call_later
        self._call_at = loop.call_at
        self._delayed: list[_Delayed] = []
        self._close_call: tuple[_Delayed, asyncio.TimerHandle] | None = None
        self._iterations = 0  # for which that still holds
        self._late: dict[object, int] = {}
        self.names: dict[object, str] = {}
        self.holders: dict[object, Event] = {}  # of asyncio's locks
        self.wanted: dict[object, object] = {}  # the lock that each task waits for

    def run_forever(self, original: Callable[[Any], None]) -> None:
        __tracebackhide__ = True
        loop, self._thread.loop = self._loop, self
        hooks = {
            "call_later": self.call_later,
            "call_at": self.call_at,
            "create_future": self._future,
        }
        hooks["default_exception_handler"] = self._on_exception
        loop.set_task_factory(factory := loop.get_task_factory() or self._task)
        try:
            with attributes(loop, **hooks), attributes(loop._selector, select=self.select):
                original(loop)
        finally:
            self._thread.loop = None
            if factory == self._task == loop.get_task_factory():
                loop.set_task_factory(None)

    def _future(self) -> Future:
        self._run.serial += 1
        return Future(self._run.serial, loop=self._loop)

    def _task(self, loop: Any, coroutine: Any, **options: Any) -> Task:
        self._run.serial += 1
        task = Task(self._run.serial, coroutine, loop=loop, **options)
        self._run.tasks.append(task)
        return task

    def _on_exception(self, context: dict[str, Any]) -> None:
        # The rest are notices from the collector. Tasks are looked at when the run ends.
        if "handle" in context and (error := context.get("exception")):
            self._run.fail(error)

    def select(self, timeout: float | None = None) -> Any:
        __tracebackhide__ = True
        run, thread = self._run, self._thread
        run.steps += _STEPS_PER_ITERATION
        if resumed := self._resume_some(is_timer_due=False):
            if timeout and timeout > 0 and (timer := self._first_timer(self._loop.time())):
                self._close_call, self._iterations = (resumed, timer), _CLOSE_ITERATIONS
            run.step(thread, _ITERATION)
        elif timeout is not None and timeout <= 0:
            self._perhaps_reach_timer()
            run.step(thread, _ITERATION)
        elif not self._select(0):
            self._close_call = None
            # Unlike `timeout`, this is not capped at a day.
            due, why = self.next_timer() or (None, Why.BLOCKED)
            deadline = None if due is None else due + LATENCY
            # One of its sockets is the loop's own, by which other threads wake it.
            why = Why.SOCKET if len(self._loop._selector.get_map()) > 1 else why
            wait = Wait(_SELECT, lambda: bool(self._select(0)), deadline, why)
            self._resume_some(is_timer_due=not run.block(thread, wait))
        return self._select(0)

    def _first_timer(self, after: float = -inf) -> Any:
        timers = (it for it in self._loop._scheduled if not it.cancelled() and it.when() > after)
        return min(timers, default=None)

    def next_timer(self) -> tuple[int, Why] | None:
        if (first := self._first_timer()) is None:
            return None
        is_sleep = first._callback in (self._end_sleep, self._resume)
        deadline = self._run.after(max(0, first.when() - self._loop.time()))
        return None if deadline is None else (deadline, Why.ASLEEP if is_sleep else Why.BLOCKED)

    def call_at(self, when: float, callback: Any, *args: Any, **options: Any) -> Any:
        if getattr(callback, "__name__", "") in _TIMEOUTS:
            site = site_here(Kind.WAIT, "a timeout")
            if site.file:
                # The clock has ticked since `when` was worked out.
                seconds = max(0, round(when - self._loop.time(), 4))
                self._run.gaps.set_timeout(site, seconds)
                event = Event(self._thread.who, site, f"times out after {seconds_text(seconds)}")
                callback, args = self._time_out, (event, callback, *args)
        return self._call_at(when, callback, *args, **options)

    def _time_out(self, event: Event, callback: Callable[..., object], *args: object) -> None:
        self._run.gaps.fired.add((event.site.file, event.site.line))
        self._run.note(*event)
        callback(*args)

    # Delays.

    def has_delayed(self) -> bool:
        return bool(self._late or self._delayed)

    def call_later(self, delay: float, callback: Any, *args: Any, **options: Any) -> Any:
        if callback is _END_SLEEP:
            task, site = asyncio.current_task(self._loop), site_here(Kind.DELAY, "sleep")
            event = Event(self._thread.who, site, "wakes")
            self._run.note(event.who, site, f"sleeps for {seconds_text(delay)}")
            callback, args = self._end_sleep, (task, event, *args)
        return self._call_later(delay, callback, *args, **options)

    def _end_sleep(self, task: object, event: Event, future: Future, result: object) -> None:
        if not future.cancelled():
            self.now_or_later(partial(_END_SLEEP, future, result), task, event, future.cancelled)

    def now_or_later(
        self,
        callback: Callable[[], object],
        owner: object,
        event: Event,
        is_cancelled: Callable[[], bool] = bool,
    ) -> None:
        run = self._run
        slack = run.lag - 2 * LATENCY - self._late.get(owner, 0)
        may_be_late = slack > 0 and not self._thread.has_stalled  # which held up every task
        if not may_be_late or run.decide(self._thread, event.site, lambda: _DELAY) is None:
            callback()
            return
        run.note(event.who, event.site, "is delayed")
        delayed = _Delayed(callback, owner, event, run.now, slack, is_cancelled)
        delayed.timer = self._call_later(slack / SECOND, self._resume, delayed)
        self._delayed.append(delayed)

    def _resume_some(self, *, is_timer_due: bool) -> _Delayed | None:
        """Let the policy end delays in this iteration of the loop, ahead of its timers or after."""
        delayed = None
        while self._delayed:
            self._delayed = [it for it in self._delayed if not it.is_cancelled()]
            choices = range(0, 2 * len(self._delayed), 1 if is_timer_due else 2)
            options = [(choice, 0) for choice in choices]
            if (choice := self._run.decide(self._thread, _RESUME, options.copy)) is None:
                break
            delayed = self._delayed.pop(choice // 2)
            assert delayed.timer
            delayed.timer.cancel()
            if choice % 2:
                self._loop.call_soon(self._resume, delayed)
            else:
                self._loop.call_at(self._loop.time(), self._resume, delayed)
        return delayed

    def _perhaps_reach_timer(self) -> None:
        """A delay may end a hair before an idle loop's timer, which then fires amid the effects."""
        self._iterations -= 1
        if not self._close_call or self._iterations < 0:
            return
        run, (resumed, timer), due = self._run, self._close_call, self.next_timer()
        is_near = due and run.now < due[0] <= resumed.since + resumed.slack
        if not (due and is_near and timer is self._first_timer()):
            return
        if run.decide(self._thread, _REACH, [(1, 0)].copy):
            self._close_call = None
            self._late[resumed.owner] = self._late.get(resumed.owner, 0) + due[0] - run.now
            run.block(self._thread, Wait(_SELECT, deadline=due[0] + LATENCY, why=Why.ASLEEP))

    def _resume(self, delayed: _Delayed) -> None:
        self._delayed = [it for it in self._delayed if it is not delayed]
        late = self._run.now - delayed.since
        self._late[delayed.owner] = self._late.get(delayed.owner, 0) + late
        if not delayed.is_cancelled():
            who, site, verb = delayed.event
            self._run.note(
                who, site, f"{verb} {seconds_text(late / SECOND)} late" if late else verb
            )
            delayed.callback()

    # For the report.

    def running_task(self) -> str:
        task = asyncio.current_task(self._loop)
        return self._name(task) if task else "event loop"

    def _name(self, task: Any) -> str:
        if task not in self.names:
            name = task.get_name()
            if re.fullmatch(r"Task-\d+|None", name):  # whose number differs from run to run
                function = getattr(task.get_coro(), "__name__", "coroutine")
                tasks = self._run.tasks
                name = f"task {tasks.index(task) + 1} ({function})" if task in tasks else function
            self.names[task] = name
        return self.names[task]

    def waits(self) -> Iterator[Waiting]:
        for task in sorted(asyncio.all_tasks(self._loop), key=lambda it: getattr(it, "serial", 0)):
            stack = list(_frames_of(task.get_coro()))[::-1]
            site = site_under(stack, Kind.WAIT, "a future")
            if site.name.endswith(".__aenter__"):
                site = site_under(stack[:1] + _users(stack, site), Kind.WAIT, "")
            if site.file:
                yield Waiting(self._name(task), site, self.holders.get(self.wanted.get(task)))


def _frames_of(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await


def _users(stack: list[FrameType], site: Site) -> list[FrameType]:
    return [frame for frame in stack if frame.f_code.co_filename == site.file]


def _run_forever(original: Callable[[Any], None], loop: Any) -> None:
    __tracebackhide__ = True
    if (thread := current()) and hasattr(loop, "_selector") and not thread.loop:
        return Loop(thread, loop).run_forever(original)
    return original(loop)


def _acquire(original: Any, lock: asyncio.Lock) -> Any:
    thread = current()
    if thread is None or not isinstance(loop := thread.loop, Loop):
        return original(lock)
    site = site_here(Kind.LOCK, "Lock.acquire")

    async def acquire() -> bool:
        __tracebackhide__ = True
        task = asyncio.current_task()
        loop.wanted[task] = lock
        try:
            await original(lock)
        finally:
            del loop.wanted[task]
        loop.holders[lock] = Event(thread.who, site)
        return True

    return acquire()


def _get_loop(original: Any, primitive: Any) -> Any:
    __tracebackhide__ = True
    if (thread := current()) and primitive._loop is None:
        thread.run.bound.append(primitive)  # It may be a global, and the next run has a new loop.
    return original(primitive)


def _as_completed(original: Any, awaitables: Any, **options: Any) -> Any:
    """It would start coroutines in the order of their addresses."""
    if current() and isinstance(awaitables, list | tuple | Iterator):
        awaitables = [asyncio.ensure_future(it) for it in dict.fromkeys(awaitables)]
    return original(awaitables, **options)


def patches() -> Iterator[AbstractContextManager[None]]:
    yield around(asyncio.BaseEventLoop, run_forever=_run_forever)
    yield around(asyncio.Lock, acquire=_acquire)
    yield around(vars(asyncio.mixins)["_LoopBoundMixin"], _get_loop=_get_loop)
    yield around(asyncio, as_completed=_as_completed)
