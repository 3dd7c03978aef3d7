"""The front, the verdicts and the reports, and a race together with the other features."""

import asyncio
import collections
import contextlib
import pickle
import re
import runpy
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace as State

import pytest

from propcheck import Gen, Race, assume, draw, label, note, target
from propcheck.races import _scheduler


class Account:
    def __init__(self, balance=0):
        self.balance = balance

    def deposit(self, amount):
        self.balance += amount


DEPOSITS = (
    Race.def_("no lost deposit", Account)
    .thread(lambda account: account.deposit(1), name="one")
    .thread(lambda account: account.deposit(2), name="two")
)
LOST = DEPOSITS.finally_(lambda account: account.balance == 3)


def rows(result):
    return [(it.actor, it.source, it.remark) for it in result.schedule.lines if it.remark]


def test_a_lost_update_is_shown_line_by_line():
    result = DEPOSITS.finally_(lambda account: account.balance != 1).check(seed=0)
    result.assert_falsified()
    assert (result.sample, repr(result.schedule)) == ((), "<Schedule with 1 preemption>")
    (actor, source, remark), *rest = rows(result)
    assert (actor, source) == ("one", "self.balance += amount")
    assert remark.startswith("is preempted before it ")
    assert rest == [("two", "", "ends"), ("one", "", "ends")]
    heading, *lines = str(result.schedule).splitlines()
    starts = [line.index("self.balance") for line in lines if "self.balance" in line]
    assert starts == [heading.index(name) for name in ("one", "two", "one")]
    assert "finally_ returned False for this state:\n    Account(balance=1)" in str(result)
    assert "deadlock" not in str(result).lower()
    assert pickle.loads(pickle.dumps(result)).schedule == result.schedule


def test_a_pass_has_no_schedule():
    assert DEPOSITS.check(tries=5).assert_satisfied().schedule is None


def test_who_waits_for_what_is_told():
    def forth(s):
        with s.a:  # noqa: SIM117
            with s.b:
                pass

    def back(s):
        with s.b:  # noqa: SIM117
            with s.a:
                pass

    race = Race.def_("locks", lambda: State(a=threading.Lock(), b=threading.RLock()))
    report = str(race.thread(forth).thread(back).check(seed=0).assert_falsified())
    line = forth.__code__.co_firstlineno
    assert (
        "  It ends in a deadlock:\n"
        f"    forth waits in RLock.acquire at FILE:{line + 2}\n"
        "      with s.b:\n"
        f"      for a lock that back holds, since FILE:{line + 6}\n"
        f"    back waits in Lock.acquire at FILE:{line + 7}\n"
        "      with s.a:\n"
        f"      for a lock that forth holds, since FILE:{line + 1}\n"
    ) in re.sub(r"\S*test_race.py", "FILE", report)


def test_a_joined_thread_and_a_task_are_told_too():
    def main(event):
        child = threading.Thread(target=lambda: event.wait(), name="child")
        child.start()
        child.join()

    report = str(Race.def_("joins", threading.Event).thread(main).check().assert_falsified())
    assert "for child to end\n    child waits in Event.wait at " in report

    async def twice(lock):
        async with lock, lock:
            pass

    report = str(Race.def_("twice", asyncio.Lock).task(twice).check().assert_falsified())
    assert "twice waits in Lock.acquire at " in report
    assert "for a lock that it holds itself" in report


def divide():
    return 1 / 0


async def divide_later():
    await asyncio.sleep(1)
    divide()


async def forgets_a_task(tasks):
    tasks.append(asyncio.create_task(divide_later()))


async def schedules_a_callback(_):
    asyncio.get_running_loop().call_soon(divide)


EMPTY = Race.def_("empty", list)


@pytest.mark.parametrize(
    "race",
    [
        EMPTY.thread(lambda _: divide()),
        EMPTY.thread(lambda _: threading.Thread(target=divide).start()),
        EMPTY.task(lambda _: divide_later()),
        EMPTY.task(forgets_a_task),
        EMPTY.task(schedules_a_callback),
        EMPTY.thread(len).finally_(lambda _: divide()),
        Race.def_("setup", divide).thread(len),
        Race.def_("close", list, close=lambda _: divide()).thread(len),
    ],
)
def test_an_exception_anywhere_is_erroneous(race):
    assert type(race.check(tries=3).assert_erroneous().error) is ZeroDivisionError


def test_assertions_falsify():
    def is_full(items):
        assert items

    def submit(items):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(is_full, items)

    for race in (EMPTY.thread(is_full), EMPTY.thread(len).finally_(is_full), EMPTY.thread(submit)):
        assert type(race.check(tries=3).assert_falsified().error) is AssertionError
    filled = EMPTY.thread(lambda items: items.append(1)).thread(len)
    filled.finally_(is_full).check(tries=3).assert_satisfied()


async def leaves_a_stubborn_task(tasks):
    async def go_on():
        while True:
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.sleep(100)

    tasks.append(asyncio.create_task(go_on()))


def test_an_endless_sleep_is_no_timer():
    race = EMPTY.task(lambda _: asyncio.sleep(float("inf")))
    assert "deadlock" in str(race.check().assert_falsified())


async def forgets_to_await(_):
    divide_later()


@pytest.mark.parametrize(
    ("race", "message"),
    [
        (EMPTY.thread(lambda _: divide_later()), "add it with task"),
        (EMPTY.thread(lambda items: (it for it in items)), "returned a generator"),
        (EMPTY.task(len), "which cannot be awaited"),
        (EMPTY.task(leaves_a_stubborn_task), "was cancelled at the end, and went on"),
        (EMPTY.task(forgets_to_await), "was never awaited"),
        (EMPTY.thread(len).finally_(lambda _: None), "returned None"),
        (EMPTY.thread(lambda _: LOST.check()), "inside another"),
        (Race.def_("async", divide_later).thread(len), "only if the race has a task"),
    ],
)
def test_a_slip_is_no_pass(race, message):
    assert message in str(race.check(tries=3).assert_erroneous())


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Race(list), "use Race.def_"),
        (lambda: Race.def_("x", []), "needs setup to be a function"),
        (lambda: Race.def_("x", list, lag=-1), "got lag=-1"),
        (lambda: Race.def_("x", list, trace=["rich"]), "no module of the standard library"),
        (lambda: Race.def_("x", list, trace=["threading"]), "cannot trace threading"),
        (lambda: EMPTY.check(), "has no actors"),
        (lambda: EMPTY.thread(forgets_a_task), "add it with task"),
        (lambda: EMPTY.thread(divide), r"a function of \(state\)"),
        (lambda: EMPTY.thread(len, "a").thread(len, "a"), "duplicate name"),
        (lambda: LOST.finally_(bool), "has a finally_ already"),
        (lambda: Race.def_("x", divide).for_all(int), "a function of 1 argument"),
        (lambda: LOST.prove(-1), "at least 0"),
    ],
)
def test_bad_declarations_are_refused(declare, message):
    with pytest.raises((TypeError, ValueError), match=message):
        declare()


def test_a_run_that_never_ends_is_cut_off(monkeypatch):
    monkeypatch.setattr(_scheduler, "MOST_STEPS", 2000)

    def spin(s):
        while not s:
            # Python 3.11 drops a tracer that raises, so there a thread can resist being stopped.
            with contextlib.suppress(BaseException if sys.version_info >= (3, 12) else Exception):
                time.sleep(1)

    report = str(EMPTY.thread(spin).check().assert_erroneous())
    assert re.search(r"did not end within 2,000 steps\. spin was at \S*test_race.py", report)
    assert "spin" not in [thread.name for thread in threading.enumerate()]


def test_inputs_shrink_with_the_schedule():
    def deposit_all(s):
        for amount in s.amounts:
            s.account.deposit(amount)

    race = (
        Race.def_("amounts", lambda amounts: State(amounts=amounts, account=Account()))
        .for_all(Gen.list(Gen.choose(0, 99), max_size=8))
        .thread(deposit_all)
        .thread(deposit_all)
        .finally_(lambda s: s.account.balance == 2 * sum(s.amounts))
    )
    for seed in range(3):
        result = race.check(seed=seed).assert_falsified()
        assert (result.sample, result.schedule.preemptions) == (([1],), 1)
    assert "\n    amounts = [1]\n" in str(result)


def test_actors_can_draw_note_label_and_assume():
    def deposit(account):
        account.deposit(amount := draw(Gen.choose(0, 50), "amount"))
        assume(amount != 1)
        label("deposited")
        note(f"got {amount}")

    race = Race.def_("draws", Account).thread(deposit).thread(id)
    result = race.finally_(lambda account: account.balance < 10).check(seed=0).assert_falsified()
    assert (result.draws, result.notes) == ((("amount", 10),), ("got 10",))
    passed = race.check(seed=0, tries=60).assert_satisfied()
    assert passed.labels["deposited"] == passed.count - passed.skipped


def test_scores_and_guidance_do_no_harm():
    def holds(account):
        target(account.balance)
        return account.balance > 0

    DEPOSITS.finally_(holds).check(seed=0, tries=100).assert_satisfied()
    assert not LOST.check(seed=0, guided=True).assert_falsified().is_flaky


def test_trace_switches_inside_the_standard_library():
    def race(**options):
        counter = Race.def_("counts", collections.UserDict, **options)
        counter = counter.thread(lambda d: d.setdefault("a", 1)).thread(lambda d: d.update(a=2))
        return counter.finally_(lambda d: d["a"] == 2)

    assert race().prove(1).is_proved
    race(trace=["collections"]).check(seed=0).assert_falsified()


@pytest.mark.parametrize(("timeout", "lag", "fires"), [(0.1, 0.1, 1), (0.11, 0.1, 0), (1, 2, 1)])
def test_a_timer_overtakes_by_at_most_lag(timeout, lag, fires):
    def wait(event):
        assert event.wait(timeout)

    race = Race.def_("waits", threading.Event, lag=lag).thread(wait).thread(threading.Event.set)
    assert race.prove(2).is_falsified == fires


def test_close_follows_every_run():
    made, closed = [], []
    race = Race.def_("closes", lambda: made.append(1), close=closed.append)
    race.thread(lambda _: threading.Event().wait()).check().assert_falsified()
    assert len(closed) == len(made) > 1


def test_it_joins_stores_and_wraps(tmp_path):
    entered = []

    @contextlib.contextmanager
    def around():
        entered.append(1)
        yield

    DEPOSITS.check(tries=4, around=around).assert_satisfied()
    assert len(entered) == 4
    joined = (DEPOSITS & LOST).check(seed=0, tries=30, store=tmp_path).assert_falsified()
    again = (DEPOSITS & LOST).check(tries=0, store=tmp_path).assert_falsified()
    assert again.schedule == joined.schedule


@pytest.mark.parametrize("settings", [{"workers": 2}, {"timeout": 30}])
def test_it_runs_in_workers(settings):
    result = LOST.check(seed=0, **settings).assert_falsified()
    assert (result.schedule.preemptions, result.is_flaky) == (1, False)


def test_it_can_be_checked_inside_a_running_loop():
    async def main():
        tasks = EMPTY.task(lambda _: asyncio.sleep(3600))
        return await LOST.check_async(seed=0), tasks.check(tries=2)

    assert [result.is_falsified for result in asyncio.run(main())] == [True, False]


def test_the_example_finds_the_race_in_cachetools():
    pytest.importorskip("cachetools")
    example = runpy.run_path(Path(__file__).parents[2] / "docs/examples/cachetools_race.py")
    assert example["unlocked"].check(seed=0, shrink=False).is_satisfied is False
    example["locked"].check(seed=0, tries=30).assert_satisfied()
