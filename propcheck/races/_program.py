"""Running a program once under a policy: setup, the actors, the last look, and clearing up."""

from __future__ import annotations

import asyncio
import gc
import inspect
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, NamedTuple

from propcheck.checking._asserts import asserts
from propcheck.checking._runner import run_now
from propcheck.checking._truth import passes
from propcheck.probes._functions import attributes
from propcheck.races import _clock, _loop, _threads, _tracing
from propcheck.races._gaps import Gaps
from propcheck.races._scheduler import (
    END,
    SECOND,
    Event,
    Outside,
    Policy,
    Run,
    Stopped,
    Thread,
    Wait,
    Waiting,
    Why,
    acquire,
    current,
    frames,
    untraced,
    unwatched,
)
from propcheck.races._sites import Kind, Site
from propcheck.reporting._show import show
from propcheck.reporting._traceback import place

# Real seconds with no step before a thread counts as blocked outside the scheduler: if it is idle,
# if it may be computing, and if the run has failed or its line has blocked before.
PATIENCE, _BUSY_PATIENCE, _GLANCE = 3.0, 30.0, 0.05
_IDLE_SHARE = 0.05  # of one core
# What the actors left running may tick for ever, so it is waited for through only so many timers.
_TIMERS_FOR_TASKS, _TIMERS_FOR_THREADS = 30, 1000
_SECONDS_TO_STOP = 600  # of virtual time, for a task that is cancelled at the end
_ORDER, _START = Site(Kind.WAIT, "start"), Site(Kind.DELAY, "start")
_SETTLE = Site(Kind.WAIT, "the actors")
_BETWEEN_CALLS = Site(Kind.CALL, "its next command")
_BETWEEN_TASK_CALLS = Site(Kind.DELAY, "its next command")
SETUP, FINALLY, CLOSE = "setup", "finally_", "close"


class Actor(NamedTuple):
    name: str
    function: Callable[[Any], Any]
    is_task: bool


class Program(NamedTuple):
    setup: Callable[[], Any]
    actors: Sequence[Actor] = ()
    holds: Callable[[Any], object] | None = None
    close: Callable[[Any], object] | None = None
    trace: Sequence[str] = ()
    lag: float = 0.1
    has_loop: bool = False  # as it must if an actor is a task
    inputs: Any = None  # whatever its subject made it from, for the report


class Untrue(Exception):
    """Stands for a false `finally_` among the ways that a run can fail. It holds the state."""


_installing = threading.RLock()
_users: list[object] = []
_installed = ExitStack()


@contextmanager
def installed(trace: Sequence[str]) -> Iterator[None]:
    """The patches are in place while anyone is inside this."""
    if current():
        raise RuntimeError(
            "A race was checked inside another.\nHint: check each alone, or join them with and_."
        )
    user = object()
    try:
        with _installing:
            _users.append(user)
            is_new = not set(trace) <= set(_tracing.traced)
            _tracing.traced += trace
            if len(_users) == 1:
                _installed.enter_context(_tracing.tracing())
                for module in (_threads, _clock, _loop):
                    for patch in module.patches():
                        _installed.enter_context(patch)
            if is_new or len(_users) == 1:
                _tracing.look_again()
        yield
    finally:
        with _installing:
            _users.remove(user)
            if not _users:
                _tracing.traced.clear()
                _installed.close()


def execute(program: Program, policy: Policy, outside: Outside, gaps: Gaps) -> Run:
    """One run, which must be inside `installed`. The calling thread only watches over it."""
    run = Run(policy, round(program.lag * SECOND), program.trace, outside, gaps)
    director = _Director(program, run)
    # The collector would run finalizers at other steps in a replay.
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        run.running = _threads.launch(run, SETUP, director.direct)
        run.running.go()
        _watch(run)
    except BaseException:
        run.fail(Stopped())
        run.limit = 0
        if run.threads and run.running is None:
            run.running, run.threads[0].must_stop = run.threads[0], True
            run.running.go()
        if run.live:
            _watch(run)
        raise
    finally:
        if was_collecting:
            gc.enable()
        _clear_up(run, director.pools)
    return run


def _watch(run: Run) -> None:
    steps, since, used = -1, 0.0, 0.0
    while not acquire(run.is_over, True, _GLANCE):
        thread = run.running
        assert thread
        stack = list(frames(sys._current_frames().get(thread.real.ident or 0)))
        is_debugged = any(frame.f_globals.get("__name__") == "bdb" for frame in stack)
        if steps != (steps := run.steps + len(run.threads) - len(run.live)) or is_debugged:
            since, used = time.monotonic(), time.process_time()
            continue
        site, waited = _tracing.site_under(stack, Kind.WAIT, ""), time.monotonic() - since
        is_idle = time.process_time() - used < _IDLE_SHARE * waited
        is_known = (site.file, site.line) in run.outside.blocking or run.limit == 0
        if is_known or waited > (PATIENCE if is_idle else _BUSY_PATIENCE):
            run.outside.blocking.add((site.file, site.line))
            run.fail(run.stuck("outside", Waiting(thread.who, site))._replace(waits=[]))
            run.lose(thread)


def _clear_up(run: Run, pools: list[Any]) -> None:
    for thread in run.threads:
        if thread.lingers:
            thread.go()
    _threads.release_all(run)
    for thread in run.threads:
        if thread.has_ended:
            thread.real.join(_GLANCE if thread.is_lost else PATIENCE)
    _threads.reopen_pools(pools)
    for task in run.tasks if run.failure else ():  # asyncio would log those that were stopped
        task._log_traceback = task._log_destroy_pending = False
    for primitive in run.bound:
        primitive._loop = None


def _abandon_tasks(loop: asyncio.AbstractEventLoop) -> None:
    """A stopped run may leave tasks that never began, asyncio's own among them. Each would warn."""
    tasks: set[Any] = asyncio.all_tasks(loop)
    for task in tasks:
        task._log_destroy_pending, coroutine = False, task.get_coro()
        if type(coroutine) is CoroutineType and not coroutine.cr_suspended:
            coroutine.close()


class _Director:
    """The first thread of a run. If there are tasks, it runs their loop."""

    def __init__(self, program: Program, run: Run) -> None:
        self._program, self._run = program, run
        self._has_tasks = program.has_loop
        self._made: list[Any] = []  # the state, once there is one
        self._unfinished = len(program.actors)
        self._first_thread = self._first_task = 0  # those before them are setup's
        self._timers_at_end = 0
        self.pools: list[Any] = []

    def direct(self) -> None:
        __tracebackhide__ = True
        run = self._run
        self._thread = thread = run.threads[0]
        loop = None
        try:
            if self._has_tasks:
                # It takes the lock of logging, where being stopped would leave it half made.
                make = partial(_threads.unscheduled, asyncio.SelectorEventLoop)
                with asyncio.Runner(debug=False, loop_factory=make) as runner:
                    loop = runner.get_loop()
                    self._attempt(runner.run, self._play)
                    self._look_at_tasks()
                    self._attempt(runner.run, self._close)
                    self._look_at_tasks()
                    run.is_exploring = False
                    if asyncio.all_tasks(loop):
                        self._attempt(runner.run, self._cancel_the_rest)
            else:
                self._attempt(run_now, self._play)
                run.on_idle = bool
                if self._program.close:
                    self._attempt(run_now, self._close)
        finally:
            run.is_exploring, run.on_idle = False, bool
            self.pools = _threads.retire_pools(run)
            if loop:
                _abandon_tasks(loop)
        if self._awaited():  # as Python waits for them before it exits
            run.block(thread, Wait(_SETTLE, lambda: not self._awaited()))
        self._look_at_tasks()

    def _attempt(self, drive: Callable[[Any], object], part: Callable[[], Any]) -> None:
        __tracebackhide__ = True
        try:
            drive(part())
        except BaseException as error:
            self._fail(self._thread, error)

    def _fail(self, thread: Thread, error: BaseException) -> None:
        if isinstance(cause := error, asyncio.CancelledError):
            error = RuntimeError(
                f"{thread.who} got a CancelledError, though nobody cancelled it.\nHint: it "
                "awaited a task or future that was cancelled. Catch that, or use asyncio.shield."
            ).with_traceback(cause.__traceback__)
        _threads.fail(thread, error)

    def _become(self, name: str) -> None:
        self._thread.name = name
        if isinstance(loop := self._thread.loop, _loop.Loop):
            loop.names[asyncio.current_task()] = name

    async def _settled(self, value: Any, who: str) -> Any:
        __tracebackhide__ = True
        if self._has_tasks and inspect.iscoroutine(value):
            return await value
        return _finished(value, who, "Hint: it may be async only if the race has a task.")

    async def _play(self) -> None:
        __tracebackhide__ = True
        program, run = self._program, self._run
        self._become(SETUP)
        state = await self._settled(program.setup(), SETUP)
        self._made.append(state)
        run.gaps.set_state(state)
        run.has_begun = True
        self._first_thread, self._first_task = len(run.threads), len(run.tasks)
        self._start_threads(state)
        if self._has_tasks:
            self._start_tasks(state)
        await self._until_all_have_ended()
        actors = len(run.threads) - 1 + len(run.tasks) + run.outside.is_involved
        has_timed = run.now or any(it.has_timed for it in run.threads)
        run.gaps.is_alone = run.gaps.is_alone is not False and actors < 2 and not has_timed
        if program.holds and run.failure is None:
            self._become(FINALLY)
            run.is_exploring = False
            answer = await self._settled(program.holds(state), FINALLY)
            kind: Any = type(state)
            has_asserted = answer is None and asserts(program.holds, kind)
            if not has_asserted and not passes(answer, FINALLY):
                with unwatched():
                    run.fail(Untrue(described(state)))  # before `close` changes it
            run.is_exploring = run.failure is None

    async def _close(self) -> None:
        __tracebackhide__ = True
        self._run.on_idle = bool
        if self._made and self._program.close:
            self._become(CLOSE)
            await self._settled(self._program.close(self._made[0]), CLOSE)

    # The actors.

    @untraced
    def _start_threads(self, state: object) -> None:
        for actor in self._program.actors:
            if not actor.is_task:
                _threads.launch(self._run, actor.name, partial(self._act, actor, state))

    def _act(self, actor: Actor, state: object) -> None:
        __tracebackhide__ = True
        thread = current()
        assert thread
        try:
            self._perhaps_start_late(thread)
            value = actor.function(state)
            _finished(value, actor.name, "Hint: add it with task, not with thread.")
            self._returned(actor, value)
        finally:
            self._has_ended()

    @untraced
    def _perhaps_start_late(self, thread: Thread) -> None:
        run, lag = self._run, self._program.lag
        may_be_late = lag and not thread.late and len(self._program.actors) > 1
        if may_be_late and run.decide(thread, _START, lambda: [(1, 1)]):
            thread.late = run.lag
            run.block(thread, Wait(_START, deadline=run.after(lag), why=Why.ASLEEP))
            run.note(thread.name, _START, f"starts {_clock.seconds_text(lag)} late")

    def _returned(self, actor: Actor, value: object) -> None:
        if value is False and not self._program.holds:
            self._run.gaps.false.add(actor.name)

    def _has_ended(self) -> None:
        self._unfinished -= 1
        self._timers_at_end = self._run.timers_fired

    def _start_tasks(self, state: object) -> None:
        run, thread, loop = self._run, self._thread, self._thread.loop
        assert isinstance(loop, _loop.Loop)
        waiting = {at: it for at, it in enumerate(self._program.actors) if it.is_task}
        while waiting:
            first, *others = waiting
            run.default = first
            choice = run.decide(thread, _ORDER, [(at, 0) for at in others].copy)
            actor = waiting.pop(first if choice is None else choice)
            start = partial(self._start_task, loop, actor, state)
            if len(self._program.actors) == 1:
                start()
            else:
                loop.now_or_later(start, start, Event(actor.name, _START, "starts"))

    def _start_task(self, loop: _loop.Loop, actor: Actor, state: object) -> None:
        task = asyncio.create_task(self._act_async(actor, state), name=actor.name)
        task.add_done_callback(lambda task: self._has_ended())

    async def _act_async(self, actor: Actor, state: object) -> None:
        __tracebackhide__ = True
        try:
            self._returned(actor, await _awaitable(actor.function(state), actor.name))
            self._run.note(actor.name, END, "ends")
        except Stopped:
            raise
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                self._run.note(actor.name, END, "is cancelled")
                raise
            self._fail(self._thread, error)

    async def _cancel_the_rest(self) -> None:
        """As `asyncio.run` would, but that waits for ever for a task that will not stop."""
        loop = self._thread.loop
        assert isinstance(loop, _loop.Loop)
        if rest := [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]:
            if loop.next_timer():  # Without one, they would never have gone on.
                for who, site, _ in loop.waits():
                    self._run.gaps.cut_off.setdefault((site.file, site.line), who)
            for task in rest:
                task.cancel()
            await asyncio.wait(rest, timeout=_SECONDS_TO_STOP)
        for who, site, _ in loop.waits():
            raise RuntimeError(
                f"{who} was cancelled at the end, and went on at {place(site.file, site.line)}.\n"
                "Hint: let CancelledError through. Otherwise asyncio.run would never return."
            )

    def _look_at_tasks(self) -> None:
        """An exception that nobody has read is the cause of whatever else went wrong."""
        run = self._run
        for task in run.tasks:
            error = task.done() and task._log_traceback and task.exception()
            is_cause = isinstance(run.failure, Untrue | tuple | None)
            if error and is_cause and not isinstance(error, Stopped) and not self._thread.stops:
                run.failure = None
                run.fail(error)

    # Their end.

    async def _until_all_have_ended(self) -> None:
        run, ended = self._run, list[bool]()
        loop = asyncio.get_running_loop() if self._has_tasks else None
        future = loop and loop.create_future()

        def on_idle() -> bool:
            if run.failure is None and (self._unfinished or self._is_busy()):
                return False
            run.on_idle = bool
            ended.append(True)
            if loop and future:
                loop.call_soon_threadsafe(future.set_result, None)
            return True

        run.on_idle = on_idle
        if future:
            await future
        else:
            run.block(self._thread, Wait(_SETTLE, ended.__len__))  # type: ignore[arg-type]

    def _awaited(self) -> list[Thread]:
        """The threads that work for the actors, and that are meant to end."""
        return [
            it
            for it in self._run.live
            if it.is_pooled or (it.index >= max(self._first_thread, 1) and not it.real.daemon)
        ]

    def _is_busy(self) -> bool:
        """Whether something that the actors started has a timer to wait for."""
        run, loop = self._run, self._thread.loop
        timers = run.timers_fired - self._timers_at_end
        has_timer = any(it.wait and it.wait.deadline is not None for it in self._awaited())
        if has_timer and (not self._program.close or timers < _TIMERS_FOR_THREADS):
            return True
        is_pending = not all(task.done() for task in run.tasks[self._first_task :])
        return bool(is_pending and timers < _TIMERS_FOR_TASKS and loop and loop.next_timer())


async def between_calls() -> None:
    """A place where an actor may fall behind the others, though it touches nothing there."""
    thread = current()
    assert thread
    if isinstance(loop := thread.loop, _loop.Loop):
        future = asyncio.get_running_loop().create_future()
        event = Event(thread.who, _BETWEEN_TASK_CALLS, "goes on")
        loop.now_or_later(
            partial(future.set_result, None), asyncio.current_task(), event, future.done
        )
        await future
    else:
        thread.run.step(thread, _BETWEEN_CALLS)


def say(remark: str) -> None:
    """Add a row to the schedule, in the column of the current actor."""
    thread = current()
    assert thread
    thread.run.note(thread.who, _BETWEEN_CALLS, remark)


def described(state: object) -> str:
    """`show`, but with the attributes of an object whose `repr` tells nothing."""
    kind: Any = type(state)
    if kind.__repr__ is object.__repr__ and (own := attributes(state)):
        return f"{kind.__name__}({', '.join(f'{name}={show(it)}' for name, it in own.items())})"
    return show(state, 1000)


def _finished(value: Any, who: str, hint: str) -> Any:
    if type(value) is CoroutineType:
        value.close()
        raise TypeError(f"{who} is async, and its code has not run.\n{hint}")
    if who != SETUP and type(value) in (GeneratorType, AsyncGeneratorType):
        raise TypeError(
            f"{who} returned a generator, whose code has not run.\nHint: wrap it in list()."
        )
    return value


def _awaitable(value: object, who: str) -> Awaitable[object]:
    if not inspect.isawaitable(value):
        raise TypeError(
            f"{who} returned {show(value)}, which cannot be awaited.\n"
            "Hint: give task an async function. Add a plain one with thread."
        )
    return value
