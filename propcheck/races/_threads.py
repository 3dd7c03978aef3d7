"""Locks, queues, threads and pools that obey the scheduler in a run, and nowhere else.

All of `threading`, `queue` and `concurrent.futures` that blocks is built on the few things here.
The real lock is still taken, so a thread outside the race sees nothing amiss.
"""

from __future__ import annotations

import _thread
import copy
import importlib._bootstrap
import queue
import re
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from functools import partial
from traceback import walk_tb
from typing import Any

from propcheck.probes._functions import owner
from propcheck.races._clock import seconds_text
from propcheck.races._patches import around, attributes
from propcheck.races._scheduler import (
    ACTIVE,
    END,
    Event,
    Run,
    Stopped,
    Thread,
    Wait,
    Why,
    acquire,
    current,
    holders,
    is_lock,
    release,
    threads,
    untraced,
    unwatched,
)
from propcheck.races._sites import Kind
from propcheck.races._tracing import follow, site_here

_Lock: Any = _thread.LockType
_RLock: Any = vars(_thread)["RLock"]
_SimpleQueue: Any = queue.SimpleQueue
_ORIGINAL = {kind: dict(vars(kind)) for kind in (_Lock, _RLock, _SimpleQueue)}
_acquire_again, _release_once = _RLock.acquire, _RLock.release
_START = "_start_joinable_thread" if sys.version_info >= (3, 13) else "_start_new_thread"
MOST_THREADS = 500
_BRIEFLY = 0.05  # real seconds
_unscheduled_locks: list[object] = []


def _wait(
    thread: Thread,
    name: str,
    is_over: Callable[[], bool],
    seconds: float | None,
    lock: object = None,
) -> bool:
    """Block, and say so in the log."""
    run, site = thread.run, site_here(Kind.WAIT, name)
    is_foreign = isinstance(lock, _Lock | _RLock) and lock not in holders
    run.note(thread.who, site, f"waits in {site.name}")
    if seconds is not None and run.after(seconds) is not None:
        run.gaps.set_timeout(site, seconds)
    why = Why.OUTSIDE if is_foreign else Why.BLOCKED
    if run.block(thread, Wait(site, is_over, run.after(seconds), why, lock)):
        return True
    run.gaps.fired.add((site.file, site.line))
    run.note(thread.who, site, f"times out after {seconds_text(seconds or 0)}")
    return False


# Locks.


def _is_free(lock: Any) -> bool:
    if isinstance(lock, _Lock):
        return not lock.locked()
    if lock in holders or lock._is_owned() or not _acquire_again(lock, False):
        return False
    _release_once(lock)
    return True


@untraced
def _take(thread: Thread, lock: Any, blocking: bool, timeout: float) -> bool:
    attempt, name = (acquire, "Lock") if isinstance(lock, _Lock) else (_acquire_again, "RLock")
    if timeout != -1 or not blocking:
        acquire(_thread.allocate_lock(), blocking, timeout)  # raises what Python would
    site = site_here(Kind.LOCK, f"{name}.acquire")
    thread.run.step(thread, site)
    while not attempt(lock, False):
        if not blocking or timeout == 0:
            return False
        if lock not in holders and site.key not in thread.run.outside.held_long:
            # An outside thread that is soon done with it must not change the schedule.
            if attempt(lock, True, _BRIEFLY):
                break
            thread.run.outside.held_long.add(site.key)
        if not _wait(thread, f"{name}.acquire", partial(_is_free, lock), timeout, lock):
            return False
    if not thread.unwatched:
        holders[lock] = thread, Event(thread.who, site)
    return True


def _taker(lock: Any) -> Thread | None:
    """The current thread, unless the lock is none of the program's."""
    thread = current()
    if thread is None or lock in _unscheduled_locks:
        return None
    return None if sys._getframe(2).f_globals.get("__package__") == "coverage" else thread


def _acquire(lock: Any, blocking: bool = True, timeout: float = -1) -> bool:
    __tracebackhide__ = True
    if thread := _taker(lock):
        return _take(thread, lock, blocking, timeout)
    return acquire(lock, blocking, timeout)


def _acquire_reentrant(lock: Any, blocking: bool = True, timeout: float = -1) -> Any:
    __tracebackhide__ = True
    if (thread := _taker(lock)) and not lock._is_owned():
        return _take(thread, lock, blocking, timeout)
    return _acquire_again(lock, blocking, timeout)


@untraced
def _before_release(thread: Thread | None, lock: Any) -> tuple[Thread, Event] | None:
    """Forget who holds the lock, and return that."""
    holder = holders.get(lock)
    # Even a block with no shared access in it can make another thread's attempt fail.
    if thread and holder and is_lock(site := holder[1].site):
        if (log := thread.run.log) and log[-1].site is site:
            thread.run.step(thread, site_here(Kind.LOCK, "Lock.release"))
    elif thread and not holder and not thread.unwatched:
        thread.run.outside.is_involved = True  # It may be waking one.
    return holders.pop(lock, None)


def _release(lock: Any, *exception: object) -> None:
    __tracebackhide__ = True
    _before_release(_taker(lock), lock)
    release(lock)


def _release_reentrant(lock: Any, *exception: object) -> None:
    __tracebackhide__ = True
    holder = _before_release(_taker(lock), lock) if lock._is_owned() else None
    _release_once(lock)
    if holder and lock._is_owned():
        holders[lock] = holder


def _release_save(lock: Any) -> Any:
    _before_release(_taker(lock), lock)
    return _ORIGINAL[_RLock]["_release_save"](lock)


def _acquire_restore(lock: Any, state: tuple[int, int]) -> None:
    if thread := current():
        _take(thread, lock, True, -1)
        for _ in range(state[0] - 1):
            _acquire_again(lock)
    else:
        _ORIGINAL[_RLock]["_acquire_restore"](lock, state)


class _OfTheLock:
    """A condition keeps its lock's bound methods, which would be those of when it was made."""

    def __init__(self, name: str) -> None:
        self._name, self._default = name, vars(threading.Condition).get(name)

    def __get__(self, condition: Any, kind: type | None = None) -> Any:
        if condition is None:
            return self._default or self
        if self._name not in vars(condition):
            return self._default.__get__(condition)  # type: ignore[union-attr]
        kept = vars(condition)[self._name]
        is_built_in = isinstance(getattr(kept, "__self__", None), _Lock | _RLock)
        return getattr(kept.__self__, self._name) if is_built_in else kept

    def __set__(self, condition: Any, method: Any) -> None:
        lock = getattr(method, "__self__", None)
        for kind in (_Lock, _RLock):
            if type(lock) is kind:  # so that nothing of ours is left in it after the check
                method = _ORIGINAL[kind][self._name].__get__(lock)
        vars(condition)[self._name] = method


def release_all(run: Run) -> None:
    """Free what a run left locked, since the lock may be a global that the next run takes."""
    for lock, (thread, _) in list(holders.items()):
        if thread.run is run:
            holders.pop(lock, None)
            with suppress(
                RuntimeError, TypeError
            ):  # It is free, or an RLock for its owner to free.
                release(lock)


# Queues.


def _get(items: Any, block: bool = True, timeout: float | None = None) -> Any:
    __tracebackhide__ = True
    get = _ORIGINAL[_SimpleQueue]["get"]
    if (thread := current()) is None or (block and timeout is not None and timeout < 0):
        return get(items, block, timeout)
    thread.run.step(thread, site_here(Kind.LOCK, "SimpleQueue.get"))
    if block and timeout != 0 and items.empty():
        _wait(thread, "SimpleQueue.get", lambda: not items.empty(), timeout)
    return get(items, False)


# Threads.


def _enrol(run: Run, real: threading.Thread, name: str) -> Thread:
    """Make a thread that is about to start wait for its turn."""
    thread = Thread(run, real, name)
    body, own = real.run, "run" in vars(real)

    def scheduled() -> None:
        __tracebackhide__ = True
        if own:
            vars(real)["run"] = body
        else:
            del vars(real)["run"]
        thread.await_turn()
        threads[ident := _thread.get_ident()] = thread
        tracer = sys.gettrace()
        try:
            if not thread.must_stop:
                sys.set_coroutine_origin_tracking_depth(1)  # for a case to notice a missing await
                follow(thread)
                body()
                if sys.gettrace() is not tracer:
                    sys.settrace(tracer)
                run.note(thread.name, END, "ends")
        except SystemExit as error:
            if thread.is_actor and not isinstance(error, Stopped):
                fail(thread, error)
        except BaseException as error:
            fail(thread, error)
        finally:
            if sys.gettrace() is not tracer:
                sys.settrace(tracer)
            threads.pop(ident, None)
            _leave(thread)

    vars(real)["run"] = scheduled
    run.threads.append(thread)
    run.live.append(thread)
    return thread


def fail(thread: Thread, error: BaseException) -> None:
    if not thread.stops:  # Anything may go wrong in a thread that is being unwound.
        thread.run.note(thread.who, END, f"raises {type(error).__name__}")
        entry = error.__traceback__
        while entry and owner(entry.tb_frame.f_globals) != "user":
            entry = entry.tb_next  # How the thread was started is no news.
        thread.run.fail(error.with_traceback(entry or error.__traceback__))


def _leave(thread: Thread) -> None:
    kept = [it for it, (by, _) in list(holders.items()) if by is thread and isinstance(it, _RLock)]
    thread.lingers = bool(kept) and not thread.is_lost
    if not thread.is_lost:
        thread.run.end(thread)
    if thread.lingers:
        thread.await_turn()  # Only its owner can release an RLock, and must wait for the run.
    for lock in kept:
        while lock._is_owned():
            _release_once(lock)


def _name(real: threading.Thread, index: int) -> str:
    """Python numbers its names over the whole process, so they would differ from run to run."""
    if re.fullmatch(r"(ThreadPoolExecutor-\d+|asyncio)_\d+", real.name):
        return f"thread {index} (pool)"
    default = re.fullmatch(r"Thread-\d+( .*)?", real.name)
    return f"thread {index}{default[1] or ''}" if default else real.name


def unscheduled(call: Callable[[], Any]) -> Any:
    """Make a call that blocks only briefly, and for real."""
    thread = threads.pop(ident := _thread.get_ident(), None)
    try:
        return call()
    finally:
        if thread:
            threads[ident] = thread


class _Own(threading.Thread):
    """A thread of our own. `Thread.start` and `join` would take half the time of a short run."""

    def __init__(self, name: str, body: Callable[[], object]) -> None:
        super().__init__(target=copy_context().run, args=[body], name=name, daemon=False)
        self._is_running = _thread.allocate_lock()

    def start(self) -> None:
        acquire(self._is_running)
        _thread.start_new_thread(self._live, ())

    def _live(self) -> None:
        own: Any = self
        own._ident, own._native_id = _thread.get_ident(), _thread.get_native_id()
        own._started._flag = True
        ACTIVE[own._ident] = self
        # Even with None, each of these calls stops all the threads of a free-threaded build.
        if tracer := threading.gettrace():
            sys.settrace(tracer)
        if profiler := threading.getprofile():
            sys.setprofile(profiler)
        try:
            self.run()
        finally:
            del ACTIVE[own._ident]
            release(self._is_running)

    def join(self, timeout: float | None = None) -> None:
        _join(_Own._wait, self, timeout)

    def _wait(self, timeout: float | None) -> None:
        if acquire(self._is_running, True, -1 if timeout is None else max(timeout, 0)):
            release(self._is_running)

    def is_alive(self) -> bool:
        return bool(_is_alive(lambda _: self._is_running.locked(), self))


def launch(run: Run, name: str, body: Callable[[], object]) -> Thread:
    """Add an actor or the director, in the caller's context."""
    thread = _enrol(run, _Own(name, body), name)
    thread.is_actor = thread.is_unborn = True
    return thread


def _start(original: Callable[..., Any], bootstrap: Any, *args: Any, **options: Any) -> Any:
    """Stands for the call at the heart of `Thread.start`, which others may have wrapped."""
    parent = current()
    real: Any = getattr(bootstrap, "__self__", None)
    if parent is None or parent.unwatched or real is None:
        return original(bootstrap, *args, **options)
    if len(parent.run.live) >= MOST_THREADS:
        raise RuntimeError(
            f"A run has {MOST_THREADS} threads at once, which is the most that it may.\n"
            "Hint: give the code under test fewer. Nearly every race needs only two or three."
        )
    # A thread that blocks for good must not keep Python from exiting, so it starts as a daemon.
    is_daemon, real._daemonic = real.daemon, True
    thread = _enrol(parent.run, real, _name(real, len(parent.run.threads)))
    try:
        handle = original(bootstrap, *args, **options and options | {"daemon": True})
    except Exception:
        parent.run.live.remove(thread)
        raise
    unscheduled(real._started.wait)
    real._daemonic = is_daemon
    return handle


def _scheduled(real: threading.Thread) -> tuple[Thread, Thread] | None:
    """The current thread and `real`, if they are two of one run."""
    thread = current()
    other = thread and next((it for it in thread.run.threads if it.real is real), None)
    return (thread, other) if thread and other and other is not thread else None


def _join(original: Any, real: threading.Thread, timeout: float | None = None) -> None:
    __tracebackhide__ = True
    if pair := _scheduled(real):
        thread, other = pair
        seconds = None if timeout is None else max(timeout, 0)
        if not other.has_ended:
            _wait(thread, "Thread.join", lambda: other.has_ended, seconds, other)
        if not other.has_ended or other.lingers or other.is_lost:
            return
        timeout = None
    unscheduled(partial(original, real, timeout))


def _is_alive(original: Any, real: threading.Thread) -> Any:
    if pair := _scheduled(real):
        return not pair[1].has_ended
    return unscheduled(partial(original, real))


# Pools.


class _Workers(dict[threading.Thread, None]):
    """A pool's set of threads, in an order that does not depend on their addresses."""

    def add(self, worker: threading.Thread) -> None:
        self[worker] = None
        if pair := _scheduled(worker):
            pair[1].is_pooled = True


class Future(futures.Future[Any]):
    """As the order in a set of these is the same in every run, so is that of `as_completed`."""

    serial: int

    def __hash__(self) -> int:
        return self.serial


def _make_future(original: Any, future: Any) -> None:
    if (thread := current()) and type(future) is futures.Future:
        thread.run.serial += 1
        vars(future)["serial"], future.__class__ = thread.run.serial, Future
    original(future)


def _log_callback(original: Any, *args: Any, **options: Any) -> None:
    """A future only logs what its callback raises."""
    thread, error = current(), sys.exception()
    stack = walk_tb(error.__traceback__) if error else ()
    if thread and error and any(owner(frame.f_globals) == "user" for frame, _ in stack):
        fail(thread, error)
    else:
        original(*args, **options)


def _submit(original: Any, pool: Any, /, *args: Any, **options: Any) -> Any:
    __tracebackhide__ = True
    if (thread := current()) is None or thread.unwatched:
        return original(pool, *args, **options)
    run = thread.run
    if pool not in run.pools:
        run.pools[pool] = own = copy.copy(pool) if pool._threads else pool
        if own is not pool:  # Its workers are outside the race, so a twin does the race's work.
            own._work_queue, own._idle_semaphore = queue.SimpleQueue(), threading.Semaphore(0)
        own._threads = _Workers()
    return original(run.pools[pool], *args, **options)


def _shutdown(original: Any, pool: Any, *args: Any, **options: Any) -> None:
    __tracebackhide__ = True
    thread = current()
    if thread and (own := thread.run.pools.get(pool, pool)) is not pool:
        original(own, *args, **options)
    original(pool, *args, **options)


def retire_pools(run: Run) -> list[Any]:
    """Have the workers of the pools that are still open finish their work and end."""
    pools = [pool for pool in run.pools.values() if not pool._shutdown]
    for pool in pools:
        pool._shutdown = True
        pool._work_queue.put(None)
    return pools


def reopen_pools(pools: list[Any]) -> None:
    """Leave them as they were made, since one may be a global that the next run uses."""
    for pool in pools:
        while not pool._work_queue.empty():
            pool._work_queue.get()
        pool._shutdown, pool._threads, pool._idle_semaphore = False, set(), threading.Semaphore(0)


def _import(original: Callable[..., Any], *args: object) -> Any:
    __tracebackhide__ = True
    with unwatched():
        return original(*args)


def patches() -> Iterator[AbstractContextManager[None]]:
    # Python takes the first two as a thread starts and exits, and coverage.py its own at any call.
    collector = getattr(sys.modules.get("coverage.collector"), "Collector", None)
    _unscheduled_locks[:] = [
        *map(vars(threading).get, ("_active_limbo_lock", "_shutdown_locks_lock")),
        *(getattr(it, "data_lock", None) for it in getattr(collector, "_collectors", ())),
    ]
    yield attributes(
        _Lock, acquire=_acquire, __enter__=_acquire, release=_release, __exit__=_release
    )
    yield attributes(
        _RLock,
        acquire=_acquire_reentrant,
        __enter__=_acquire_reentrant,
        release=_release_reentrant,
        __exit__=_release_reentrant,
        _release_save=_release_save,
        _acquire_restore=_acquire_restore,
    )
    kept = ("acquire", "release", "_release_save", "_acquire_restore")
    yield attributes(threading.Condition, **{name: _OfTheLock(name) for name in kept})
    yield attributes(_SimpleQueue, get=_get)
    yield around(threading, **{_START: _start})
    yield around(threading.Thread, join=_join, is_alive=_is_alive)
    yield around(futures.Future, __init__=_make_future)
    logger = futures._base.LOGGER
    yield attributes(logger, exception=partial(_log_callback, logger.exception))
    yield around(futures.ThreadPoolExecutor, submit=_submit, shutdown=_shutdown)
    yield around(importlib._bootstrap, _find_and_load=_import)
