"""What a race must not pass or blame by accident, and what its verdict says was left untested."""

import _thread
import asyncio
import collections
import gc
import itertools
import signal
import sqlite3
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace as State

import pytest

from propcheck import Machine, Race
from propcheck.races import _report, _scheduler, _threads
from propcheck.races._sites import Kind, Site


def many(race, actor, count):
    for _ in range(count):
        race = race.thread(actor)
    return race


def add(s):
    s.n += 1


def adders(count):
    return many(Race.def_("adds", lambda: State(n=0)), add, count).finally_(lambda s: s.n == count)


class Entry:
    def __init__(self):
        self.lock, self.made, self.end = threading.Lock(), time.monotonic(), 0

    def put(self):
        with self.lock:
            self.end = time.monotonic() + 0.05

    def get(self):
        with self.lock:
            return time.monotonic() < self.end, time.monotonic() - self.made


class AsyncEntry(Entry):
    async def get(self):
        await asyncio.sleep(0.02)
        return super().get()


@pytest.mark.parametrize("kind", [Entry, AsyncEntry])
def test_a_model_reads_the_times_that_the_real_calls_read(kind):
    machine = Machine.def_("entry", actual=kind, model=kind).command("put").command("get")
    machine.concurrently().check(seed=0, tries=40).assert_satisfied()


def wait_in_parts(s):
    end = time.monotonic() + 0.05
    while time.monotonic() < end:
        time.sleep(min(0.02, end - time.monotonic()))


async def read_twice(s):
    assert -time.monotonic() + time.monotonic() < 0.05


def test_time_may_pass_between_two_readings():
    race = Race.def_("parts", list).thread(wait_in_parts)
    for result in (race.prove(), race.check(seed=0)):
        assert (type(result.error), result.schedule.preemptions) == (ValueError, 1)
        assert "is held up for 0.1 s before it reads the clock" in str(result)
    Race.def_("twice", list).task(read_twice).prove().assert_falsified()
    assert Race.def_("twice", list, lag=0.04).task(read_twice).prove().is_proved


async def leak(s):
    try:
        async with asyncio.timeout(1):
            s.append(1)
            await asyncio.sleep(0.01)
            s.pop()
    except TimeoutError:
        pass


def test_a_timeout_that_never_fired_is_named():
    race = Race.def_("leak", list).task(leak).finally_(lambda s: not s)
    for result in (race.prove(), race.check(tries=3)):
        assert "The timeout of 1 s at " in str(result.assert_satisfied())
    result = Race.def_("leak", list, lag=1).task(leak).finally_(lambda s: not s).prove()
    assert "async with asyncio.timeout(1):  # times out after 1 s" in str(result.assert_falsified())
    waits = Race.def_("waits", threading.Event).thread(lambda event: event.wait(5))
    assert "The timeout of 5 s" in str(waits.thread(threading.Event.set).prove(0))
    assert "timeout" not in str(waits.prove(0).assert_satisfied())


def test_a_task_that_was_cut_off_is_named():
    async def ticks():
        while True:
            await asyncio.sleep(1)

    async def start(s):
        s.append(asyncio.create_task(ticks()))

    assert "(ticks) was still going at " in str(Race.def_("ticks", list).task(start).prove(0))


def test_an_exception_in_a_callback_of_a_future_is_erroneous():
    def finish(future):
        future.add_done_callback(lambda future: 1 / 0)
        future.set_result(1)

    result = Race.def_("callback", Future).thread(finish).prove()
    assert type(result.assert_erroneous().error) is ZeroDivisionError


def test_an_exception_in_a_future_that_nobody_read_is_erroneous():
    race = Race.def_("unread", ThreadPoolExecutor).thread(lambda pool: pool.submit(lambda: 1 / 0))
    assert type(race.prove(0).assert_erroneous().error) is ZeroDivisionError


def test_a_proof_names_the_modules_in_which_it_did_not_switch():
    race = many(Race.def_("counts", collections.Counter), lambda it: it.update("a"), 2)
    assert 'add trace=["collections"]' in str(race.prove(0))


def test_an_actor_that_is_alone_is_refused():
    async def add_in_task(s):
        add(s)

    race = Race.def_("alone", lambda: State(n=0))
    for result in (race.thread(add).prove(), race.task(add_in_task).check(tries=3)):
        assert "race = race.thread(fn)" in str(result.assert_erroneous())


def test_an_actor_that_returns_false_is_named():
    race = many(Race.def_("false", list), lambda s: len(s) == 9, 2)
    assert "thread 1 returned False" in str(race.prove(0))
    assert "returned False" not in str(race.finally_(lambda s: not s).prove(0))


def test_state_that_is_made_once_is_named():
    state = State(n=0)
    race = many(Race.def_("shared", lambda: state), add, 2).finally_(lambda s: s.n == 2)
    assert "setup returned the same object twice" in str(race.check(seed=0))
    assert "same object" not in str(adders(2).check(seed=0))


def test_a_token_of_another_race_is_named():
    token = adders(2).check(seed=0).replay
    other = many(Race.def_("other", list), lambda s: s.append(1), 2)
    assert "switches that were never reached" in str(other.check(replay=token, tries=1))


def borrow(s):
    with s.changed:
        if not s.free:
            s.changed.wait()
        s.free.pop()
    with s.changed:
        s.free.append(1)
        s.changed.notify()


@pytest.mark.parametrize("seed", range(4))
def test_a_third_thread_gets_in_before_a_waiter(seed):
    race = Race.def_("pool", lambda: State(changed=threading.Condition(), free=[1]))
    result = many(race, borrow, 3).check(seed=seed, shrink=False)
    assert type(result.error) is IndexError


def test_the_lock_of_sqlite_is_explained(tmp_path):
    def write(connections):
        connections.append(connection := connect())
        connection.execute("begin immediate")
        connection.execute("commit")

    def connect():
        return sqlite3.connect(tmp_path / "db", timeout=0, check_same_thread=False)

    race = Race.def_("sqlite", list, close=lambda made: [it.close() for it in made])
    assert "Share one connection" in str(many(race, write, 2).prove(1).assert_erroneous())
    site = Site(Kind.WAIT, "", "write", __file__, write.__code__.co_firstlineno + 2)
    stuck = _scheduler.Stuck("outside", [_scheduler.Waiting("write", site)], [])
    assert "Share one connection" in str(_report.error(stuck))


def test_threads_that_run_straight_through_share_a_column():
    shown = str(adders(8).check(seed=0).schedule)
    assert (shown.count("runs from start to end"), shown.count("s.n += 1")) == (6, 3)


def test_a_long_stretch_keeps_the_rows_that_explain_it():
    lines = [_report.Line("a", "f", at, "x", "is delayed" * (at == 9)) for at in range(20)]
    rows = _report._shortened(lines)
    assert [it.number for it in rows] == [0, 1, 2, 0, 9, 0, 16, 17, 18, 19]


@pytest.mark.parametrize("last", range(1, 13))
def test_ctrl_c_at_any_iteration_of_the_loop_is_silent(last, monkeypatch, recwarn):
    async def nap(s):
        await asyncio.sleep(1)

    def interrupt(run):
        _thread.interrupt_main()
        while run.limit:
            time.sleep(0.002)

    def step(run, thread, site, original=_scheduler.Run.step):
        if site.name == "select" and next(iterations) == last:
            _threads.unscheduled(lambda: interrupt(run))
        original(run, thread, site)

    iterations = itertools.count(1)
    monkeypatch.setattr(_scheduler.Run, "step", step)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    try:
        with pytest.raises(KeyboardInterrupt):
            Race.def_("naps", list).task(nap).task(nap).check(seed=0, tries=3)
    finally:
        signal.signal(signal.SIGINT, handler)
    gc.collect()
    assert [str(it.message) for it in recwarn] == []
