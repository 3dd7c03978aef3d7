"""A check leaves nothing behind, and what is outside the race neither suffers nor hangs it."""

import _thread
import asyncio
import datetime as dt
import gc
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

from propcheck import Race
from propcheck.races import _program, _scheduler

EMPTY = Race.def_("empty", list)
OWNERS = [
    *(_thread.LockType, _thread.RLock, queue.SimpleQueue, threading.Condition, threading.Thread),
    *(ThreadPoolExecutor, Future, asyncio.BaseEventLoop, asyncio.Lock, dt.datetime),
]


@pytest.fixture(autouse=True)
def leaves_nothing():
    def look():
        patched = [[it for it in vars(owner).values() if callable(it)] for owner in OWNERS]
        return patched, time.sleep.__self__, gc.isenabled(), sys.gettrace(), threading.enumerate()

    EMPTY.thread(len).thread(len).check(tries=1).assert_satisfied()
    before = look()
    yield
    assert look() == before
    assert (_scheduler.threads, _scheduler.holders) == ({}, {})


@pytest.mark.parametrize("make", [threading.Lock, threading.RLock])
def test_locks_that_a_run_kept_are_released(make):
    lock = make()
    race = EMPTY.thread(lambda _: lock.acquire()).thread(lambda _: lock.acquire())
    assert not race.check().assert_falsified().is_flaky
    assert lock.acquire(timeout=5)
    lock.release()


def test_an_outside_thread_has_real_time_and_may_serve_the_race(monkeypatch):
    monkeypatch.setattr(_scheduler, "_OUTSIDE_SECONDS", 10)
    monkeypatch.setattr(_scheduler, "_UNEXPECTED_SECONDS", 10)
    requests, naps = queue.Queue(), []

    def serve():
        while reply := requests.get():
            before = time.monotonic()
            time.sleep(0.002)
            naps.append(time.monotonic() - before)
            reply.set()

    def ask(_):
        requests.put(reply := threading.Event())
        assert reply.wait(30)
        time.sleep(3600)

    server = threading.Thread(target=serve)
    server.start()
    try:
        EMPTY.thread(ask).thread(ask).check(seed=0, tries=5).assert_satisfied()
    finally:
        requests.put(None)
        server.join()
    assert len(naps) == 10
    assert 0.002 <= min(naps) <= max(naps) < 3600


def test_a_pool_from_outside_works_during_and_after():
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(threading.current_thread).result()
        race = EMPTY.thread(lambda _: pool.submit(time.sleep, 3600).result())
        race.check(tries=3).assert_satisfied()
        assert pool.submit(threading.current_thread).result() is worker


def test_a_call_that_blocks_outside_is_named(monkeypatch):
    monkeypatch.setattr(_program, "PATIENCE", 0.1)
    monkeypatch.setattr(_program, "_BUSY_PATIENCE", 0.1)
    ours, theirs = socket.socketpair()

    def receive(_):
        ours.recv(1)

    with ours:
        with theirs:
            report = str(EMPTY.thread(receive).check().assert_erroneous())
        for thread in threading.enumerate():
            if thread.name == "receive":
                thread.join()
    assert "receive blocked outside the scheduler at " in report
    assert f"test_isolation.py:{receive.__code__.co_firstlineno + 1}.\n" in report


def test_a_task_that_waits_on_a_socket_is_named():
    ours, theirs = socket.socketpair()
    ours.setblocking(False)

    async def receive(_):
        await asyncio.get_running_loop().sock_recv(ours, 1)

    with ours, theirs:
        report = str(EMPTY.task(receive).check().assert_erroneous())
    assert f"test_isolation.py:{receive.__code__.co_firstlineno + 1}.\n" in report
    assert "deadlock" not in report


@pytest.mark.skipif(sys.platform == "win32", reason="A process cannot send itself SIGINT there.")
def test_ctrl_c_stops_every_thread():
    def interrupt(items):
        os.kill(os.getpid(), signal.SIGINT)
        while True:
            items.append(1)

    race = EMPTY.thread(lambda _: threading.Event().wait()).thread(interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            race.check()
    finally:
        signal.signal(signal.SIGINT, before)


def test_two_threads_can_check_at_once():
    def add(counts):
        counts[0] += 1

    race = Race.def_("adds", lambda: [0]).thread(add).thread(add).finally_(lambda it: it == [2])
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda seed: race.check(seed=seed), range(4)))
    assert [(it.schedule.preemptions, it.is_flaky) for it in results] == [(1, False)] * 4


def test_an_actor_is_an_ordinary_thread():
    def first(seen):
        seen.put(me := threading.current_thread())
        assert (me.name, me.daemon, me.is_alive()) == ("first", False, True)
        assert me in threading.enumerate()

    def second(seen):
        (other := seen.get()).join()
        assert not other.is_alive()

    Race.def_("threads", queue.SimpleQueue).thread(first).thread(second).prove(1).assert_satisfied()


def test_coverage_changes_no_verdict(tmp_path):
    pytest.importorskip("coverage")
    (tmp_path / "racing.py").write_text(
        "from propcheck import Race\n"
        "def add(counts): counts[0] += 1\n"
        "race = Race.def_('adds', lambda: [0]).thread(add).thread(add)\n"
        "print(race.finally_(lambda it: it == [2]).prove(1).schedule.preemptions)\n"
        "print(race.prove(2).is_proved)\n"
    )
    command = [sys.executable, "-m", "coverage", "run", "--include=racing.py", "racing.py"]
    environment = {"PYTHONPATH": str(Path(__file__).parents[2])}
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=60)
    assert output.split() == ["1", "True"]
