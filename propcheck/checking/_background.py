"""Failures beside a case's body: in its threads, tasks, futures, callbacks and coroutines.

Python at most prints these, so the case would pass. They are noticed by hooks, which are in place
while any case is running, and which leave alone whatever no case started.
"""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakSet

from propcheck.checking._case import Case, current_case, running, thread_cases
from propcheck.checking._outcome import is_assertion
from propcheck.generators._base import composing
from propcheck.reporting._traceback import place

_TASK_WAIT = 0.1  # the seconds that a case waits for tasks that its body left running
_MOST_LEFT = 100  # tasks from earlier cases that are still watched
_VAIN_WAITS = 3  # after so many, a check's tasks are taken to run for ever


def _note_started(started: object) -> Case | None:
    if case := current_case():
        case.started.append(started)
        case.is_used = True
    return case


def _start_thread(original: Callable[..., None], thread: threading.Thread) -> None:
    if case := _note_started(thread):
        for ended in [each for each in list(thread_cases) if _has_ended(each)]:
            thread_cases.pop(ended, None)
        thread_cases[thread] = case
    original(thread)


def _has_ended(thread: Any) -> bool:
    return thread.ident is not None and not thread.is_alive()


def _thread_raised(original: Callable[..., None], report: Any) -> None:
    case = thread_cases.get(report.thread)
    if case and report.thread in case.started and report.exc_type is not SystemExit:
        case.fail(report.exc_value)
    else:
        original(report)


def _note_result(original: Callable[..., Any], *args: Any, **options: Any) -> Any:
    _note_started(task := original(*args, **options))
    return task


def _make_future(original: Callable[..., None], future: Any, *args: Any, **options: Any) -> None:
    original(future, *args, **options)
    if _note_started(future) and not hasattr(future, "get_loop"):
        _unread.add(future)


def _read_future(original: Callable[..., Any], future: Any, *args: Any, **options: Any) -> Any:
    try:
        return original(future, *args, **options)
    finally:
        if future._exception is not None:  # or the wait ran out, and nothing has been read
            _unread.discard(future)


def _callback_raised(original: Callable[..., None], loop: Any, report: dict[str, Any]) -> None:
    case = report["handle"]._context.get(running) if "handle" in report else None
    if case and any(it._case is case for it in [*_users]) and is_assertion(report["exception"]):
        case.fail(report["exception"])
    else:
        original(loop, report)


def _never_awaited(original: Callable[..., None], coroutine: Any) -> None:
    # Only a coroutine that was made in a case has an origin. The collector may bring older ones.
    if (case := current_case()) and coroutine.cr_origin:
        file, line, _ = coroutine.cr_origin[0]
        case.fail(
            RuntimeError(
                f"{coroutine.__qualname__}() at {place(file, line)} was never awaited, "
                "so its code has not run.\nHint: add the missing await."
            )
        )
    else:
        original(coroutine)


def _hooks() -> list[tuple[Any, str, Callable[..., Any]]]:
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (threading.Thread, "start", _start_thread),
        (threading, "excepthook", _thread_raised),
        (warnings, "_warn_unawaited_coroutine", _never_awaited),
    ]
    if loop := getattr(sys.modules.get("asyncio.base_events"), "BaseEventLoop", None):
        hooks += [
            (loop, "create_task", _note_result),
            (loop, "run_in_executor", _note_result),
            (sys.modules["asyncio.tasks"]._GatheringFuture, "__init__", _make_future),
            (loop, "call_exception_handler", _callback_raised),
        ]
    if future := getattr(sys.modules.get("concurrent.futures._base"), "Future", None):
        hooks.append((future, "__init__", _make_future))
        hooks += [(future, name, _read_future) for name in ("result", "exception")]
    return hooks


def _around(hook: Callable[..., Any], original: Any) -> Callable[..., Any]:
    return wraps(original)(lambda *args, **options: hook(original, *args, **options))


_lock = threading.RLock()
_users: set[Running] = set()
_unread: WeakSet[Any] = WeakSet()  # the futures of executors
_installed: dict[tuple[Any, str], tuple[Any, Any]] = {}  # the original, and ours


class Running:
    """While this is entered, `case` is the current case, and hears of failures beside its body."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._left: list[Any] = []  # tasks that outlived their case
        self._vain_waits = 0
        self._outer: list[tuple[Any, Any, int]] = []

    def __enter__(self) -> None:
        depth = sys.get_coroutine_origin_tracking_depth()
        self._outer.append((running.get(), composing.get(), depth))
        running.set(self._case)
        composing.set(None)
        sys.set_coroutine_origin_tracking_depth(depth or 1)
        with _lock:
            _users.add(self)
            for owner, name, hook in _hooks():
                if (owner, name) not in _installed:
                    original = getattr(owner, name)
                    _installed[owner, name] = original, _around(hook, original)
                    setattr(owner, name, _installed[owner, name][1])

    def __exit__(self, *_: object) -> None:
        case, draw, depth = self._outer[-1]
        sys.set_coroutine_origin_tracking_depth(depth)
        composing.set(draw)
        running.set(case)
        if len(self._outer) == 1:
            with _lock:
                _users.discard(self)
                if not _users:
                    for (owner, name), (original, ours) in _installed.items():
                        if getattr(owner, name) is ours:
                            setattr(owner, name, original)
                    _installed.clear()
                    thread_cases.clear()
        self._outer.pop()

    def unwind(self) -> None:
        """Ctrl-C may land inside `__enter__` or `__exit__`, which is why both can be repeated."""
        while self._outer:
            self.__exit__()

    async def settle(self) -> None:
        """Fail the case for each of its tasks and futures with an exception that nobody read."""
        case = self._case
        for future in case.started:
            if future in _unread and future._exception is not None:
                case.fail(future._exception)
        tasks = self._left + [each for each in case.started if hasattr(each, "get_loop")]
        pending = [task for task in tasks if not task.done()]
        if pending and case.can_await and self._vain_waits < _VAIN_WAITS:
            asyncio = sys.modules["asyncio"]
            loop = asyncio._get_running_loop()
            if own := [task for task in pending if task.get_loop() is loop]:
                self._vain_waits += bool((await asyncio.wait(own, timeout=_TASK_WAIT))[1])
        self._left = [task for task in tasks if not task.done()][-_MOST_LEFT:]
        for task in tasks:
            if task.done() and task._log_traceback:
                case.fail(task.exception())
