import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import loky
import pytest

from propcheck import Arbitrary, Gen, Machine, Property, WorkerCrashed, assume, label

NUMBER = Gen.choose(0, 999)


def claim(predicate, values=NUMBER):
    return Property.def_("p").for_all(values).such_that(predicate)


def processes():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module", params=["threads", "processes", "loky", "dask"])
def executor(request):
    if request.param == "dask":
        from distributed import Client, LocalCluster

        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        # With no dashboard the scheduler still serves HTTP, by default on one fixed, public port.
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
            yield client.get_executor()
    else:
        make = {"threads": ThreadPoolExecutor, "loky": loky.ProcessPoolExecutor}.get(request.param)
        with make(2) if make else processes() as pool:
            yield pool


@pytest.mark.parametrize("rarity", [2, 700])
def test_the_result_is_that_of_one_process(executor, rarity):
    def predicate(xs):
        assume(xs)
        label(str(len(xs)))
        return sum(xs) % rarity != 501

    sums = claim(predicate, Arbitrary.list(NUMBER, max_size=5))
    assert sums.check(seed=1, tries=5000, executor=executor) == sums.check(seed=1, tries=5000)


def test_values_and_exceptions_need_not_pickle(executor):
    def predicate(pair):
        if pair[0] >= 500:
            raise LookupError(pair[1])
        return True

    pairs = NUMBER.map(lambda n: (n, threading.Lock()))
    result = claim(predicate, pairs).check(executor=executor)
    assert (type(result.error), result.sample[0][0]) == (LookupError, 500)


def test_a_machine(executor):
    stack = Machine.def_("stack", actual=list).command("push", NUMBER, actual=list.append)
    stack = stack.invariant("short", lambda items, _: len(items) < 3)
    assert stack.check(seed=1, executor=executor) == stack.check(seed=1)


def test_a_timed_run(executor):
    result = claim(lambda n: True).check(time=0.2, executor=executor)
    assert (bool(result), result.elapsed >= 0.2) == (True, True)


def test_an_async_predicate(executor):
    below = claim(lambda n: asyncio.sleep(0, n < 500))
    assert asyncio.run(below.check_async(executor=executor)).sample == (500,)


def test_threads_need_no_pickling(monkeypatch):
    monkeypatch.setitem(sys.modules, "cloudpickle", None)
    lock, seen = threading.Lock(), []

    def predicate(n):
        with lock:
            seen.append(n)
        return True

    with ThreadPoolExecutor(3) as pool:
        assert claim(predicate).check(executor=pool).count == len(seen) == 1000


def test_a_failure_that_only_the_executor_has_is_flaky():
    with ThreadPoolExecutor(2) as pool:
        main = claim(lambda n: threading.current_thread() is threading.main_thread())
        result = main.check(executor=pool, seed=1)
    assert (result.is_falsified, result.is_flaky, result.sample) == (True, True, (0,))


def test_what_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with processes() as pool, pytest.raises(TypeError, match="cannot be sent to another process"):
        claim(lambda n: not lock.locked()).check(executor=pool)


def test_a_crash_that_breaks_the_executor_is_found_and_shrunk():
    with processes() as pool:
        result = claim(lambda n: n < 700 or os._exit(1)).check(executor=pool)
    assert (type(result.error), result.sample) == (WorkerCrashed, (700,))


def test_a_broken_executor_loses_no_case():
    with processes() as pool:
        assert pool.submit(signal.raise_signal, signal.SIGTERM).exception()
        result = claim(lambda n: True).check(executor=pool)
    assert (bool(result), result.count) == (True, 1000)
    assert "a local process took over" in str(result)


def test_an_executor_that_was_shut_down_raises():
    with ThreadPoolExecutor(1) as pool:
        pass
    with pytest.raises(RuntimeError, match="after shutdown"):
        claim(bool).check(executor=pool)


@pytest.mark.parametrize("setting", [{"timeout": 1}, {"workers": 2}])
def test_settings_that_need_our_own_workers_are_refused(setting):
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="used with executor="):
        claim(bool).check(executor=pool, **setting)
