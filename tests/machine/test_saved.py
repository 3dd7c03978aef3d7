"""Saved results, starting arguments, commands by name, and what keeps the two sides honest."""

import io
import itertools
import os
import pickle
import threading
from dataclasses import dataclass

import pytest
from pandas.testing import assert_series_equal

from propcheck import Arbitrary, Gen, Machine, Saved, WorkerCrashed, assume, draw
from propcheck.numpy import arrays
from propcheck.pandas import frames, series
from tests.helpers import SEEDS

digits = Gen.choose(0, 9)
keys = Saved("key")


class FakeStore:
    def __init__(self, capacity=99):
        self.items, self.capacity, self.serials = {}, capacity, itertools.count()

    def new_key(self):
        return next(self.serials)

    def add(self, value):
        self.items[key := self.new_key()] = value
        return key

    def get(self, key):
        return self.items[key]

    def drop(self, key):
        del self.items[key]


class Store(FakeStore):
    def new_key(self):
        return os.urandom(8)


class Forgetful(Store):
    def get(self, key):
        return self.items[key] if len(self.items) <= self.capacity else None


def store(actual):
    return (
        Machine.def_("store", actual=actual, model=FakeStore)
        .for_all(Gen.choose(2, 9))
        .command("add", int, saves=keys)
        .command("get", keys)
        .command("drop", keys.consumed())
    )


def script(result):
    return [line.strip() for line in str(result).split("\n\n")[1].splitlines()]


def test_random_ids_need_not_agree_and_a_consumed_one_is_gone():
    result = store(Store).check(seed=1, tries=200).assert_satisfied()
    assert {*result.labels} == {"add", "get", "drop"}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_script_names_saved_results_and_runs_as_printed(seed):
    result = store(Forgetful).check(seed=seed).assert_falsified()
    adds = [f"key{number} = store.add(0)" for number in (1, 2, 3)]
    assert script(result) == ["store = Forgetful(2)", *adds, "store.get(key3)"]
    assert (result.draws, result.is_flaky) == ((("capacity", 2),), False)
    names = {"Forgetful": Forgetful}
    exec("\n".join(script(result)[:-1]), names)
    assert eval(script(result)[-1], names) is None
    assert store(Forgetful).check(replay=result.replay, tries=0).sample == result.sample


def test_workers_give_the_same_run_and_its_sample_pickles():
    result = store(Forgetful).check(seed=1, workers=2)
    assert result == store(Forgetful).check(seed=1)
    assert pickle.loads(pickle.dumps(result.sample)) == result.sample


def test_a_command_that_consumes_two_needs_two():
    machine = Machine.def_("m", actual=Store).command("add", digits, saves=keys)

    def drop_both(real, a, b):
        real.drop(a), real.drop(b)

    machine.command("both", keys.consumed(), keys.consumed(), actual=drop_both).check(
        seed=1, tries=100
    ).assert_satisfied()


def test_compare_replaces_equality():
    def machine(**options):
        start = Machine.def_("m", actual=list, model=list)
        return start.command(
            "third",
            digits,
            actual=lambda _, n: n / 3,
            model=lambda _, n: round(n / 3, 5),
            **options,
        )

    assert machine().check(seed=1).sample == (("third", (1,)),)
    machine(compare=lambda a, b: abs(a - b) < 1e-4).check(seed=1, tries=20).assert_satisfied()
    assert "not True or False" in str(machine(compare=lambda a, b: None).check().error)


def test_an_arguments_function_may_take_those_before_it():
    def within(items, low, high):
        assert low <= high

    machine = Machine.def_("m", actual=list)
    machine.command("range", digits, lambda _, low: Gen.choose(low, 9), actual=within).check(
        seed=1, tries=50
    ).assert_satisfied()
    held = store(Store).command(
        "same",
        keys,
        lambda model, key: Gen.of(model.get(key)),
        actual=lambda s, key, n: s.get(key) == n,
        model=lambda *_: True,
    )
    held.check(seed=1, tries=50).assert_satisfied()


@pytest.mark.parametrize("side", ["actual", "model"])
def test_assume_skips_only_its_step(side):
    def pop(items):
        assume(items)
        return items.pop()

    machine = Machine.def_("m", actual=list, model=list).command("append", digits)
    result = machine.command("pop", **{side: pop}).check(seed=1, tries=100).assert_satisfied()
    assert (result.skipped, result.labels["pop"] <= result.labels["append"]) == (0, True)


def test_an_invariant_may_assert_but_not_forget_its_return():
    def short(items):
        assert len(items) < 3

    def forgetful(items):
        len(items) < 3  # noqa: B015

    machine = Machine.def_("m", actual=list).command("append", digits)
    assert len(machine.invariant("short", short).check(seed=1).assert_falsified().sample) == 3
    assert "is a return missing" in str(machine.invariant("short", forgetful).check().error)
    assert "not True or False" in str(
        machine.invariant("short", lambda xs: len(xs) < 3 or "long").check(seed=1).error
    )


def test_a_command_may_draw():
    machine = Machine.def_("m", actual=list).command(
        "grow", actual=lambda xs: xs.append(draw(digits, "n"))
    )
    result = machine.invariant("small", lambda xs: sum(xs) < 9).check(seed=1)
    assert script(result) == ["m = list()", "m.grow()  # drew n = 9"]


def test_a_crash_keeps_its_script():
    machine = store(Store).command("boom", keys, actual=lambda *_: os._exit(1), model=lambda *_: 0)
    result = machine.check(seed=1, workers=2)
    assert type(result.error) is WorkerCrashed
    assert script(result) == ["store = Store(2)", "key1 = store.add(0)", "store.boom(key1)"]


@dataclass
class Order:
    items: list


class Basket:
    def __init__(self, items):
        self.items = items


lists = Arbitrary.list(digits)


@pytest.mark.parametrize(
    ("values", "read"),
    [
        (lists.map(Order), lambda order: order.items),
        (lists.map(Basket), lambda basket: basket.items),
        (lists.map(lambda xs: [Basket(xs)]), lambda baskets: baskets[0].items),
        (lists.map(iter), list),
        (Arbitrary.string().map(io.StringIO), list),
    ],
)
def test_the_real_side_cannot_spoil_the_models_argument(values, read):
    def spoil(_, value):
        read(value).clear()
        return 0

    machine = Machine.def_("m", actual=list, model=list)
    count = lambda _, value: len(read(value))  # noqa: E731
    machine.command("count", values, actual=spoil, model=count).check(seed=1).assert_falsified()
    machine.command("count", values, actual=count, model=count).check(
        seed=1, tries=20
    ).assert_satisfied()


def test_an_untouched_object_is_equal_on_both_sides():
    machine = Machine.def_("m", actual=list, model=list).command("append", lists.map(Basket))
    machine.invariant("equal", lambda a, b: a == b).check(seed=1, tries=20).assert_satisfied()


def test_what_cannot_be_given_to_both_sides_is_refused():
    shared = []
    twice = Machine.def_("m", actual=lambda: shared, model=lambda: shared).command("append", digits)
    assert "very same object" in str(twice.check().error)
    once = Machine.def_("m", actual=list, model=list).command(
        "extend", lists.map(lambda xs: (x for x in xs))
    )
    assert "only one can read" in str(once.check().error)


@pytest.mark.parametrize(
    "idle",
    [{"actual": len, "when": lambda _: False}, {"actual": lambda xs: xs.typo, "raises": Exception}],
)
def test_a_command_that_tested_nothing_is_no_pass(idle):
    machine = Machine.def_("m", actual=list).command("append", digits).command("idle", **idle)
    for checkable in (machine, machine & store(Store)):
        result = checkable.check(seed=1, tries=100, size=3)
        assert (result.is_satisfied, bool(result)) == (True, False)
        with pytest.raises(AssertionError, match=r"^Vacuous"):
            result.assert_satisfied()
        result.assert_satisfied(allow=["vacuous"])
    with pytest.raises(ValueError, match="cannot allow 'deadlock'"):
        result.assert_satisfied(allow="deadlock")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.command("gte", keys), "needs actual=, since Store has no method 'gte'"),
        (lambda m: m.command("get", keys).check(), "which no command saves"),
        (lambda m: m.command("add", int, saves="key"), "needs a Saved for saves"),
        (lambda m: m.command("add", int, compare=max), "has compare="),
        (lambda m: m.for_all(int, int), "needs actual to be a function of .arg0, arg1."),
        (lambda m: Saved("a key"), "a name that a script can use"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake(Machine.def_("m", actual=Store))


def test_raises_does_not_hide_a_missing_method():
    machine = Machine.def_("m", actual=lambda: Store()).command("gte", raises=Exception)
    assert "of type Store, has no method 'gte'" in str(machine.check().error)


@pytest.mark.parametrize(
    "values", [arrays(float, 2), series(float, min_size=2), frames({"a": float}, min_size=2)]
)
def test_arrays_and_frames_are_compared_whole(values):
    def echo(actual):
        machine = Machine.def_("echo", actual=object, model=object)
        return machine.command("echo", values, actual=actual, model=lambda _, x: x.copy())

    echo(lambda _, x: x).check(seed=1, tries=5, size=10).assert_satisfied()
    echo(lambda _, x: x[:1]).check(seed=1).assert_falsified()


def test_a_result_pickles_though_its_saved_handles_do_not():
    machine = Machine.def_("locks", actual=list)
    machine = machine.command("open", actual=lambda real: threading.Lock(), saves=keys)
    result = machine.command("use", keys, actual=lambda real, lock: 1 / 0).check(seed=1)
    copy = pickle.loads(pickle.dumps(result.assert_erroneous()))
    assert repr(copy.sample) == "(('open', ()), ('use', (key1,)))"


def test_prove_tries_every_sequence_with_every_saved_result():
    def sequences(length, kept):
        if not length:
            return 1
        adds, drops = 2 * sequences(length - 1, kept + 1), kept and sequences(length - 1, kept - 1)
        return adds + kept * drops

    machine = Machine.def_("store", actual=FakeStore, model=FakeStore)
    machine = machine.command("add", bool, saves=keys).command("drop", keys.consumed())
    result = machine.prove(4).assert_satisfied()
    assert (result.is_proved, result.count) == (True, sum(sequences(n, 0) for n in (1, 2, 3, 4)))
    small = machine.invariant("small", lambda real, model: len(real.items) < 3)
    assert small.prove(2).is_proved
    assert small.prove(3).sample == (("add", (False,)),) * 3
    assert not machine.prove(1)  # drop never ran


def test_compare_may_assert():
    def check(actual, **options):
        machine = Machine.def_("m", actual=list, model=list)
        sides = {"actual": lambda _, it: actual(it), "model": lambda _, it: it}
        return machine.command("get", series("int8"), **sides, **options).check(3, 9, seed=1)

    check(lambda it: it, compare=assert_series_equal).assert_satisfied()
    result = check(lambda it: it.astype(float), compare=assert_series_equal).assert_falsified()
    assert 'Attribute "dtype" are different' in str(result)
    assert "returned None" in str(check(lambda it: it, compare=lambda a, b: None).error)


def test_results_that_cannot_be_compared_ask_for_compare():
    class Vague:
        def __eq__(self, other):
            raise ValueError

    sides = {"actual": lambda _: Vague(), "model": lambda _: Vague()}
    result = Machine.def_("m", actual=list, model=list).command("get", **sides).check()
    assert str(result.error).endswith("Hint: give the command a compare= function.")


class Checked(list):
    def is_valid(self):
        assert self is not None
        return False

    def assertion_count(self):
        return 1

    def check(self):
        assert self is not None


def drops_a_verdict(real):
    real.is_valid()


def drops_a_comparison(real):
    assert real is not None
    real.assertion_count() == 0  # noqa: B015


@dataclass
class Unhashable:
    def __call__(self, real):
        real.check()


@pytest.mark.parametrize("holds", [drops_a_verdict, drops_a_comparison, Unhashable()])
def test_an_invariant_may_return_none_only_if_its_asserts_are_its_verdict(holds):
    result = Machine.def_("m", actual=Checked).command("clear").invariant("I", holds).check(3, 3)
    assert ("is a return missing?" in str(result)) is not isinstance(holds, Unhashable)
    assert result.is_satisfied is isinstance(holds, Unhashable)
