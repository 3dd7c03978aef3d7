import asyncio
import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, Spec, assume, label, note

NUMBER = Gen.choose(0, 9999)


def claim(predicate, values=NUMBER):
    return Property.def_("p").for_all(values).such_that(predicate)


@pytest.fixture(autouse=True)
def leaves_no_process():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


@pytest.fixture
def spawning(monkeypatch):
    real = multiprocessing.get_start_method
    monkeypatch.setattr(
        multiprocessing,
        "get_start_method",
        lambda allow_none=False: (allow_none and "spawn") or real(),
    )


def test_results_do_not_depend_on_the_number_of_workers():
    lists = Arbitrary.list(Gen.choose(0, 999).filter(lambda n: n % 3), max_size=6)

    def same(seed, tries, workers, rarity):
        def predicate(xs):
            assume(len(xs) != 1)
            label(str(len(xs)))
            note(sum(xs))
            return sum(xs) % rarity != 501

        alone = claim(predicate, lists).check(seed=seed, tries=tries)
        assert claim(predicate, lists).check(seed=seed, tries=tries, workers=workers) == alone

    runs = Property.def_("same").for_all(
        Gen.integer(), Gen.of(0, 1, 255, 257, 3000), Gen.choose(2, 4), Gen.of(2, 700)
    )
    runs.asserting(same).check(tries=25, seed=1, shrink=False).assert_satisfied()


def test_each_case_runs_once_and_all_workers_take_part(tmp_path):
    with (tmp_path / "pids").open("ab", buffering=0) as pids:
        claim(lambda n: pids.write(b"%d " % os.getpid()) > 0).check(tries=5000, workers=3)
    pids = (tmp_path / "pids").read_text().split()
    assert (len(pids), len({*pids} - {str(os.getpid())})) == (5000, 3)


def test_values_and_exceptions_need_not_pickle():
    class Local(Exception):
        pass

    def predicate(pair):
        if pair[0] >= 500:
            raise Local(pair[1])
        return True

    result = claim(predicate, NUMBER.map(lambda n: (n, threading.Lock()))).check(workers=2)
    assert (type(result.error), result.sample[0][0], result.is_flaky) == (Local, 500, False)


def test_the_first_failure_stops_the_rest():
    # The first case is the simplest, and whoever has a later one would never finish.
    result = claim(lambda n: n != 0 and time.sleep(600)).check(workers=3, seed=1)
    assert (result.sample, result.count) == ((0,), 1)


def test_a_failure_that_only_workers_have_is_flaky():
    here = os.getpid()
    elsewhere = claim(lambda n: n < 500 or os.getpid() == here or {}["key"])
    result = elsewhere.check(workers=2)
    assert (result.is_erroneous, result.is_flaky, result.sample) == (True, True, (500,))
    assert str(result.error) == "In a worker: KeyError: 'key'"
    given = elsewhere.example(777).check(workers=2, tries=0)
    assert (given.is_erroneous, given.is_flaky, given.sample) == (True, True, (777,))


def test_a_failing_example_has_its_real_exception():
    result = claim(lambda n: 1 / n != 0).example(1).example(0).check(workers=2)
    assert (type(result.error), result.sample, result.is_flaky) == (ZeroDivisionError, (0,), False)


def test_a_skipped_test_is_skipped_unless_a_case_fails():
    with pytest.raises(pytest.skip.Exception, match="too big"):
        claim(lambda n: n < 500 or pytest.skip("too big")).check(workers=2)
    mixed = claim(lambda n: pytest.skip() if n < 500 else False)
    assert mixed.check(workers=2).sample == (500,)


def test_an_interruption_in_a_worker_reaches_the_caller():
    def interrupt(n):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        claim(interrupt).check(workers=2)


def test_around_is_entered_in_the_worker():
    inside = []

    @contextmanager
    def around():
        inside.append(os.getpid())
        yield
        inside.clear()

    assert claim(lambda n: inside == [os.getpid()]).check(workers=2, around=around)


def test_machines_and_specs_give_the_same_results():
    stack = Machine.def_("stack", actual=list).command("push", NUMBER, actual=list.append)
    stack = stack.invariant("small", lambda items, _: sum(n > 9000 for n in items) < 3)
    assert stack.check(seed=1, workers=2) == stack.check(seed=1)
    spec = Spec.from_(0).action("add", lambda n, k: (n + k) % 40, over=[1, 7])
    for limit in (39, 40):
        below = spec.invariant("below", lambda n, limit=limit: n < limit)
        alone, spread = (below.sample(tries=50, seed=1, workers=n) for n in (1, 2))
        assert (spread.fired, spread.states) == (alone.fired, alone.states)
        assert spread.is_satisfied == alone.is_satisfied == (limit == 40)


def test_the_token_of_a_fixed_machine_still_fits():
    def machine(limit):
        pushes = Machine.def_("stack", actual=list).command("push", NUMBER, actual=list.append)
        return pushes.invariant("short", lambda items, _: len(items) < limit)

    token = machine(3).check(seed=1, shrink=False).replay
    assert machine(999).check(replay=token, tries=5, workers=2).is_satisfied


def test_async_predicates_run_in_workers_while_the_loop_goes_on():
    async def predicate(n):
        await asyncio.sleep(0)
        return n < 500

    async def main():
        other = asyncio.create_task(asyncio.sleep(0))
        result = await claim(predicate).check_async(workers=2)
        return result.sample, other.done(), claim(lambda n: n < 9).check(workers=2).sample

    assert asyncio.run(main()) == ((500,), True, (9,))


def test_other_event_loops_are_refused():
    import trio

    with pytest.raises(ValueError, match="another kind of event loop"):
        trio.run(lambda: claim(bool).check_async(workers=2))


def test_suite_wide_workers_leave_async_and_inner_checks_where_they_are(monkeypatch):
    def stays():
        here = os.getpid()
        return claim(lambda n: os.getpid() == here)

    monkeypatch.setenv("PROPCHECK_WORKERS", "2")
    assert not stays().check(tries=1)
    assert asyncio.run(stays().check_async(tries=5))
    assert claim(lambda n: bool(stays().check(tries=2))).check(tries=4)


def test_a_thread_can_start_workers():
    results = []
    thread = threading.Thread(target=lambda: results.append(claim(bool).check(workers=2)))
    thread.start()
    thread.join()
    assert results[0].sample == (0,)


def test_closures_reach_spawned_workers(spawning):
    limit = 500
    result = claim(lambda n: n < limit or os._exit(3)).check(workers=2, shrink=False, seed=1)
    assert result.sample == claim(lambda n: n < limit).check(shrink=False, seed=1).sample


def test_spawning_says_that_it_needs_cloudpickle(spawning, monkeypatch):
    monkeypatch.setitem(sys.modules, "cloudpickle", None)
    with pytest.raises(ImportError, match="`parallel` extra"):
        claim(bool).check(workers=2)


def test_spawning_says_what_it_cannot_send(spawning):
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be sent to another process.*lock"):
        claim(lambda n: not lock.locked()).check(workers=2)


def test_spawning_says_what_a_worker_cannot_import(spawning, monkeypatch):
    module = type(sys)("only_here")
    exec("def holds(n): return True", vars(module))
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(ImportError, match=r"could not load the property.*only_here"):
        claim(module.holds).check(workers=2)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_script_needs_no_main_guard(tmp_path, method):
    script = f"""
        import multiprocessing
        from propcheck import Gen, Property
        multiprocessing.set_start_method({method!r})
        print("started")
        def holds(n):
            print("case\\n", end="")  # in one write, since two workers share the pipe
            return True
        claim = Property.def_("p").for_all(Gen.boolean()).such_that(holds)
        print(claim.check(tries=2, workers=2).count)
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    cases = ["case"] * (2 if method == "fork" else 4)  # the caller repeats a spawned worker's
    assert (sorted(done.stdout.split()), done.stderr) == (["2", *cases, "started"], "")


def test_a_skip_is_raised_from_its_own_line():
    def skips(n):
        assume(n > 0)
        return n < 9000 or pytest.skip("too big")

    # A SkipTest that got out would only skip this test.
    with pytest.raises(BaseException, match="too big") as raised:
        claim(skips).check(workers=2, seed=1)
    assert "skips" in [entry.name for entry in raised.traceback]


def test_a_crashing_generator_is_blamed_when_its_token_is_replayed():
    token = claim(lambda n: n < 700).check(seed=1).replay
    crashing = NUMBER.map(lambda n: os._exit(1))
    result = claim(lambda n: True, crashing).check(replay=token, timeout=30)
    assert "could not draw its input" in str(result.assert_erroneous())
