import asyncio
import collections
import contextlib
import queue
import threading

import pytest

from propcheck import Gen, Machine, Saved, assume


class Counter:
    def __init__(self, lock=contextlib.nullcontext):
        self.n, self.lock = 0, lock()

    def add(self):
        with self.lock:
            self.n += 1

    def get(self):
        return self.n


def counter(actual=Counter):
    return Machine.def_("counter", actual=actual, model=Counter).command("add").command("get")


def names(result):
    return sorted(name for name, _ in result.sample)


def test_a_lost_update_has_no_order():
    machine = counter().concurrently()
    result = machine.check(seed=0, size=0).assert_falsified()
    assert (names(result), result.schedule.preemptions) == (["add", "add", "get"], 1)
    assert "      counter.get()  # returned 1\n" in str(result)
    assert (
        "  No order of these calls agrees with the model.\n"
        "  The nearest is add(), add(), get(), on whose last call:\n"
        "    actual returned 1\n"
        "    model  returned 2\n"
    ) in str(result)
    assert machine.check(replay=result.replay, tries=0, shrink=False).schedule == result.schedule


@pytest.mark.parametrize("threads", [2, 3])
def test_a_lock_gives_an_order(threads):
    machine = counter(lambda: Counter(threading.Lock)).concurrently(threads)
    assert set(machine.check(seed=0, tries=40).assert_satisfied().labels) == {"add", "get"}


def test_an_order_must_respect_real_time():
    class Stale(Counter):
        """Each thread sees only its own additions, which some order of the calls may explain."""

        def __init__(self):
            self.counts = collections.Counter()

        def add(self):
            self.counts[threading.get_ident()] = 1

        def get(self):
            return self.counts[threading.get_ident()]

    machine = Machine.def_("flag", actual=Stale, model=Counter).command("get")
    machine = machine.command("add", model=lambda model: setattr(model, "n", 1))
    result = machine.concurrently().check(seed=0, size=0).assert_falsified()
    assert (names(result), result.schedule.preemptions) == (["add", "get"], 0)


def test_invariants_hold_at_the_end_of_the_order():
    def agrees(actual, model):
        assert actual.n == model.n

    machine = Machine.def_("counter", actual=Counter, model=Counter).command("add")
    result = machine.invariant("agrees", agrees).concurrently().check(seed=0).assert_falsified()
    assert names(result) == ["add", "add"]
    assert 'The invariant "agrees" does not hold:\n    actual = Counter(n=1, ' in str(result)


def test_without_a_model_the_invariants_judge():
    def add(pair):
        pair[0].add()
        pair[1].append(1)

    machine = Machine.def_("pair", actual=lambda: (Counter(), [])).command("add", actual=add)
    loose = machine.invariant("some", lambda pair: pair[0].n >= 0).concurrently()
    assert "There is no model" in str(loose.check(tries=3).assert_satisfied())
    machine = machine.invariant("agree", lambda pair: pair[0].n == len(pair[1]))
    assert names(machine.concurrently().check(seed=0).assert_falsified()) == ["add", "add"]


class AsyncCounter(Counter):
    async def add(self):
        async with self.lock:
            n = self.n
            await asyncio.sleep(0.01)
            self.n = n + 1


def test_async_commands_run_as_tasks():
    result = counter(AsyncCounter).concurrently().check(seed=0).assert_falsified()
    assert (names(result), result.schedule.preemptions) == (["add", "add", "get"], 0)
    assert "  task 1:\n" in str(result)
    locked = Machine.def_("locked", actual=lambda: AsyncCounter(asyncio.Lock), model=Counter)
    locked = locked.command("bump", actual=lambda it: it.add(), model=Counter.add).command("get")
    locked.concurrently().check(seed=0, tries=20).assert_satisfied()


def take(model):
    assume(model)
    return model.popleft()


@pytest.mark.parametrize(
    "get", [{"model": collections.deque.popleft, "when": len}, {"model": take}]
)
def test_a_guard_holds_in_every_order(get):
    machine = (
        Machine.def_("jobs", actual=queue.Queue, model=collections.deque)
        .command("put", Gen.choose(0, 9), model=collections.deque.append)
        .command("get", **get)
    )
    assert machine.concurrently().check(seed=0, tries=40).assert_satisfied().labels["get"] > 0


class Table:
    def __init__(self, first, lock=contextlib.nullcontext):
        self.rows, self.next, self.lock = {}, first, lock()

    def create(self, value):
        with self.lock:
            key = self.next
            self.next += 1
        self.rows[key] = value
        return key

    def delete(self, key):
        return self.rows.pop(key)


def table(lock, close=None):
    keys = Saved("key")
    return (
        Machine.def_("table", actual=lambda first: Table(first, lock), model=Table, close=close)
        .for_all(Gen.choose(0, 9))
        .command("create", Gen.choose(0, 9), saves=keys)
        .command("delete", keys.consumed(), raises=KeyError)
        .concurrently()
    )


def test_saved_results_and_allowed_exceptions():
    closed = []
    table(threading.Lock, closed.append).check(seed=0, tries=30).assert_satisfied()
    assert len(closed) >= 30
    report = str(table(contextlib.nullcontext).check(seed=0, shrink=False).assert_falsified())
    assert " = table.create(" in report


def test_commands_that_never_meet_are_no_pass():
    machine = Machine.def_("once", actual=Counter, model=Counter)
    machine = machine.command("add", when=lambda model: model.n == 0).concurrently()
    assert "No two commands ever ran at once" in str(machine.check(tries=100).assert_erroneous())


def test_slips_are_refused():
    with pytest.raises(ValueError, match="at least 2"):
        counter().concurrently(1)
    with pytest.raises(ValueError, match="at most 6 threads"):
        counter().concurrently(7)
    with pytest.raises(TypeError, match="no model, invariant or assert"):
        Machine.def_("bare", actual=Counter).command("add").concurrently()
    with pytest.raises(TypeError, match="too many runs to prove"):
        counter().concurrently().prove()
    one = Counter()
    same = Machine.def_("same", actual=lambda: one, model=lambda: one).command("get")
    assert "the very same object" in str(same.concurrently().check().assert_erroneous())
    hidden = counter().command("nap", actual=lambda _: asyncio.sleep(0), model=lambda _: None)
    assert "has not run" in str(
        hidden.concurrently().check(seed=0, shrink=False).assert_erroneous()
    )


class Box:
    def __init__(self, content):
        self.content = content


def test_neither_side_sees_what_the_other_did_to_an_argument():
    def empty(_, box):
        box.content = 0
        return box.content

    machine = Machine.def_("boxes", actual=tuple, model=tuple)
    boxes = Gen.choose(1, 9).map(Box)
    broken = machine.command("look", boxes, actual=empty, model=lambda _, box: box.content)
    assert len(broken.concurrently().check(seed=0).assert_falsified().sample) == 1
    same = machine.command("echo", boxes, actual=lambda _, box: box, model=lambda _, box: box)
    same.concurrently().check(seed=0, tries=10).assert_satisfied()


def test_the_rules_of_a_command_are_those_in_sequence():
    def refuses(*_):
        assert not _, "what the assert says"

    def accepts(actual):
        assert actual

    bare = Machine.def_("bare", actual=Counter).command("get", actual=accepts)
    result = bare.command("no", actual=lambda _: False).concurrently().check(seed=0, shrink=False)
    assert '"no" returned False' in str(result.assert_erroneous())
    machine = Machine.def_("counter", actual=Counter, model=Counter)
    for one in (machine.command("get", compare=refuses), counter().invariant("I", refuses)):
        result = one.concurrently().check(seed=0, shrink=False)
        assert "what the assert says" in str(result.assert_falsified())


def test_a_vacuous_machine_is_not_proved():
    machine = counter().command("never", actual=len, model=len, when=lambda _: False)
    assert not machine.prove(2).is_proved
