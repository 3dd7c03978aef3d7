import asyncio
import inspect
import subprocess
import sys

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, VacuousCheckWarning
from tests.spec.models import example

digits = Gen.choose(0, 9)


class Forgetful(list):
    def append(self, item):
        if len(self) < 2:
            super().append(item)


def stack(actual=Forgetful):
    return (
        Machine.def_("stack", actual=actual, model=list)
        .command("append", digits, actual=actual.append, model=list.append)
        .command("pop", actual=list.pop, model=list.pop, when=lambda model: len(model) > 0)
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_failure_shrinks_within_its_guards_and_replays(seed):
    result = stack().check(seed=seed).assert_falsified()
    assert [name for name, _ in result.sample] == ["append"] * 3 + ["pop"]
    assert sorted(args for _, args in result.sample) == [(), (0,), (0,), (1,)]
    assert stack().check(replay=result.replay, tries=0).sample == result.sample


def test_the_report_is_a_program():
    machine = stack().invariant("same", lambda actual, model: actual == model)
    result = machine.check(seed=1)
    assert result.sample == (("append", (0,)),) * 3
    assert str(result).split("\n\n")[1:3] == [
        "  stack = Forgetful()\n" + "\n".join(["  stack.append(0)"] * 3),
        '  The invariant "same" does not hold:\n    actual = [0, 0]\n    model  = [0, 0, 0]',
    ]


def test_labels_count_commands_and_size_bounds_a_run():
    lengths = []
    machine = Machine.def_("m", actual=list, close=lambda items: lengths.append(len(items)))
    result = machine.command("add", digits, actual=list.append).check(7, 200, seed=1)
    assert (len(lengths), max(lengths), dict(result.labels)) == (200, 7, {"add": sum(lengths)})


def test_without_a_model_everything_sees_the_real_object():
    result = (
        Machine.def_("m", actual=list)
        .command("add", digits, actual=list.append)
        .command("remove", Gen.choose, actual=list.remove, when=lambda items: items)
        .invariant("short", lambda items: len(items) < 3)
        .check(seed=1)
    )
    assert result.assert_falsified().sample == (("add", (0,)),) * 3


def throw(kind):
    def side(_):
        raise kind

    return side


@pytest.mark.parametrize(
    ("actual", "model", "raises", "status"),
    [
        (throw(KeyError), throw(KeyError), LookupError, "satisfied"),
        (throw(KeyError), throw(IndexError), (KeyError, IndexError), "falsified"),
        (throw(KeyError), list.clear, KeyError, "falsified"),
        (throw(KeyError), throw(KeyError), (), "erroneous"),
        (throw(AssertionError), throw(AssertionError), Exception, "falsified"),
        (lambda _: float("nan"), lambda _: float("nan"), (), "satisfied"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Can it ever succeed")
def test_how_the_two_sides_are_compared(actual, model, raises, status):
    machine = Machine.def_("m", actual=list, model=list)
    result = machine.command("go", actual=actual, model=model, raises=raises).check(tries=5)
    assert result.to_dict()["status"] == status


def test_a_call_that_raised_as_declared_is_marked():
    calls = []
    machine = Machine.def_("a b", actual=lambda: calls.clear() or calls)
    machine = machine.command("go", actual=lambda c: c.append(1) or {}[0], raises=KeyError)
    text = str(machine.invariant("once", lambda c: not c).check())
    assert "actual.go()  # raises KeyError" in text


def test_each_side_and_the_sample_keep_their_own_arguments():
    def drain(_, items):
        return items.pop() < 5

    result = (
        Machine.def_("m", actual=list, model=list)
        .command(
            "go", Arbitrary.list(digits, min_size=1), actual=drain, model=lambda _, xs: bool(xs)
        )
        .check(seed=1)
    )
    assert result.sample == (("go", ([5],)),)


def test_a_command_that_never_runs_is_called_out():
    machine = stack(list).command("no", actual=len, model=len, when=lambda model: False)
    with pytest.warns(VacuousCheckWarning, match="NEVER run: no"):
        assert "NEVER run: no" in str(machine.check(tries=20, seed=1).assert_satisfied())


def test_an_exhausted_machine_fails_and_points_to_its_guards():
    idle = Machine.def_("m", actual=list).command("no", actual=len, when=bool)
    with pytest.raises(AssertionError) as caught:
        idle.check(tries=3, seed=1).assert_satisfied()
    assert str(caught.value) == (
        'Exhausted: "m" tested nothing in 3 tries\n\n'
        "  No command ever ran.\n"
        "  Hint: some command's when= must hold at the start, and size be above 0.\n\n"
        "  Seed 1."
    )


@pytest.mark.parametrize(
    "machine",
    [
        stack(list).invariant("forgot", lambda actual, model: None),
        stack(list).command("x", actual=len, model=len, when=lambda model: None),
        stack(list).command("x", lambda model: 3, actual=list.count, model=list.count),
    ],
)
def test_a_mistake_at_run_time_is_erroneous(machine):
    assert isinstance(machine.check(seed=1).assert_erroneous().error, TypeError)


def test_async_commands_need_check_async():
    async def take(queue):
        return await queue.get()

    machine = (
        Machine.def_("queue", actual=asyncio.LifoQueue, model=list)
        .command("put", digits, actual=asyncio.Queue.put, model=list.append)
        .command("get", actual=take, model=lambda items: items.pop(0), when=bool)
    )
    result = asyncio.run(machine.check_async(seed=1))
    assert result.sample == (("put", (0,)), ("put", (1,)), ("get", ()))
    assert "check_async" in str(machine.check(seed=1).assert_erroneous().error)


def test_a_machine_joins_with_properties_and_runs_on_workers():
    holds = Property.def_("p").for_all(digits).such_that(lambda n: n < 10)
    assert (holds & stack()).check(seed=1).property_name == "stack"
    assert stack().check(seed=1, workers=2).sample == stack().check(seed=1).sample


def test_the_sqlite_example(capsys):
    example("sqlite_service", "__main__")
    assert "key1 = notes.add('0')\n  notes.get(key1)\n" in capsys.readouterr().out


def test_the_warning_points_at_the_command_that_never_ran():
    line = inspect.currentframe().f_lineno + 1
    machine = stack(list).command("no", actual=len, model=len, when=lambda model: False)
    with pytest.warns(VacuousCheckWarning) as caught:
        machine.check(tries=20, seed=1)
        asyncio.run(machine.check_async(tries=20, seed=1))
    assert [(each.filename, each.lineno) for each in caught] == [(__file__, line)] * 2


@pytest.mark.parametrize(
    ("side", "sides"),
    [("actual", {"actual": list.pop, "model": len}), ("model", {"actual": len, "model": list.pop})],
)
def test_the_report_says_which_side_raised(side, sides):
    machine = Machine.def_("m", actual=lambda: [0][1:], model=list).command("pop", **sides)
    assert str(machine.check(seed=1)).split("\n\n")[1:4] == [
        "  m = ...  # a new list\n  m.pop()",
        f'  The {side} side raised on the last "pop".\n'
        "  Hint: if that is intended, list it in raises=, or avoid it with when=.",
        "  IndexError: pop from empty list",
    ]


def test_the_report_names_a_command_whose_arguments_cannot_be_drawn():
    machine = stack(list).command("find", Gen.choose, actual=list.index, model=list.index)
    report = str(machine.check(seed=1).assert_erroneous())
    assert 'The arguments of "find" could not be drawn.\n  Hint: if the command does' in report


@pytest.mark.parametrize(("actual", "has_hint"), [(iter, True), (len, False), (type, False)])
def test_answers_that_compare_by_identity_get_a_hint(actual, has_hint):
    machine = Machine.def_("m", actual=list, model=list).command("x", actual=actual, model=iter)
    assert ("by identity" in str(machine.check(seed=1).assert_falsified())) == has_hint


def test_an_uncalled_constructor_is_no_function_of_the_model():
    with pytest.raises(TypeError, match="Hint: call it"):
        stack().command("x", Gen.integer, actual=list.count, model=list.count)


@pytest.mark.parametrize(("kind", "smallest"), [(int, 0), (list[int], []), (str | None, None)])
def test_a_type_stands_for_its_generator(kind, smallest):
    machine = Machine.def_("m", actual=list).command("add", kind, actual=list.append)
    result = machine.invariant("empty", lambda items: not items).check(seed=1)
    assert result.sample == (("add", (smallest,)),)


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: it.map(lambda stream: [stream])])
def test_each_side_gets_its_own_stream(wrap):
    def drain(_, arg):
        return list(arg[0] if isinstance(arg, list) else arg)

    machine = Machine.def_("m", actual=list, model=list)
    machine = machine.command("drain", wrap(Arbitrary.stream(digits)), actual=drain, model=drain)
    assert machine.check(tries=30, seed=1)


def test_an_invariant_without_an_answer_is_named_with_its_line():
    line = inspect.currentframe().f_lineno + 1
    machine = Machine.def_("m", actual=list).invariant("sorted", lambda items: None)
    error = machine.command("size", actual=len).check(seed=1).assert_erroneous().error
    start, end = str(error).split("test_machine.py")
    assert start.startswith('The invariant "sorted" at ')
    assert end == (
        f":{line} returned None, not True or False.\n"
        "Hint: is a return missing? A function that uses assert must end with `return True`."
    )


def test_without_a_model_only_an_assert_checks_a_command():
    def is_long(items):
        assert items

    machine = Machine.def_("m", actual=list)
    ignored = machine.command("long", actual=bool)
    assert '"long" returned False' in str(ignored.check(seed=1).assert_erroneous().error)
    assert ignored.invariant("empty", lambda items: not items).check(tries=5, seed=1)
    assert machine.command("long", actual=is_long).check(seed=1).sample == (("long", ()),)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_report_gives_the_share_of_calls_that_raised(workers):
    machine = Machine.def_("m", actual=lambda: [0]).command(
        "pop", actual=list.pop, raises=IndexError
    )
    result = machine.check(5, 20, seed=1, workers=workers)
    (calls,) = result.labels.values()
    assert f"  pop raised in {(calls - 20) / calls:.0%} of {calls} calls.\n" in str(result)


def test_a_command_that_always_raises_is_called_out():
    line = inspect.currentframe().f_lineno + 1
    machine = Machine.def_("m", actual=list).command("pop", actual=list.pop, raises=IndexError)
    with pytest.warns(VacuousCheckWarning) as caught:
        result = machine.check(1, 20, seed=1).assert_satisfied()
    remark = "pop raised in 100% of 20 calls. Can it ever succeed?"
    assert [(str(it.message), it.filename, it.lineno) for it in caught] == [
        (f'"m": {remark}', __file__, line)
    ]
    assert remark in str(result)
    failed = machine.command("no", actual=throw(KeyError), weight=0.1).check(seed=1)
    assert set(failed.labels) <= {"pop", "no"}


def test_the_script_of_an_async_machine_awaits():
    async def connect():
        return asyncio.Queue()

    machine = (
        Machine.def_("queue", actual=connect, model=list)
        .command("put", digits, actual=asyncio.Queue.put, model=list.append)
        .command("qsize", actual=asyncio.Queue.qsize, model=lambda _: 0)
    )
    result = asyncio.run(machine.check_async(seed=1))
    assert str(result).split("\n\n")[1] == (
        "  queue = await connect()\n  await queue.put(0)\n  queue.qsize()"
    )
    assert str(result).endswith(f'.check_async(replay="{result.replay}")')


@pytest.mark.parametrize(
    ("zero_agrees", "reason"),
    [
        (False, 'The two sides disagree on the last "add"'),
        (True, 'The invariant "no zero" does not hold'),
    ],
)
def test_another_failure_met_in_shrinking_is_named(zero_agrees, reason):
    machine = Machine.def_("m", actual=list, model=list)
    machine = machine.invariant("no positive", lambda items, _: sum(items) == 0)
    sound = machine.command("add", digits, actual=list.append, model=list.append)
    machine = machine.invariant("no zero", lambda items, _: items != [0]).command(
        "add", digits, actual=list.append, model=lambda _, n: None if n or zero_agrees else "zero"
    )
    report = str(machine.check(replay=sound.check(seed=1).replay, seed=1))
    assert reason in report.partition("It also fails for another reason")[2]


def test_a_command_that_is_seldom_enabled_gets_more_runs():
    machine = stack(list).command("clear", when=lambda model: len(model) >= 8)
    counts = [machine.check(20, 100, seed=seed).assert_satisfied().count for seed in range(8)]
    assert min(counts) == 100 < max(counts)


def test_more_runs_have_a_limit():
    never = stack(list).command("clear", when=lambda model: False)
    assert 500 < never.check(2, 100, seed=1).count <= 1000
    always = Machine.def_("m", actual=list).command("pop", raises=IndexError)
    assert always.check(1, 1000, seed=1).count == 1000


def test_a_command_that_seldom_returns_gets_more_runs():
    machine = Machine.def_("m", actual=lambda: [int("117")]).command(
        "remove", Gen.choose(range(150)), raises=ValueError
    )
    counts = [machine.check(1, 100, seed=seed).assert_satisfied().count for seed in range(4)]
    assert 100 < max(counts) <= 1000


OPTIMISED = """
from propcheck import Machine

class K:
    def m(self, n):
        assert n != n

class Idle:
    def m(self, n):
        pass

def refuses(machine, **options):
    try:
        return "-O" in str(machine.command("m", int, **options).check(3, 3).assert_satisfied())
    except (RuntimeError, AssertionError) as error:
        return "-O" in str(error)

print(
    refuses(Machine.def_("m", actual=K)),
    refuses(Machine.def_("m", actual=lambda: K())),
    refuses(Machine.def_("m", actual=K), actual=lambda k, n: k.m(n)),
    refuses(Machine.def_("m", actual=K).invariant("any", lambda k: k is not None)),
    refuses(Machine.def_("m", actual=Idle, model=K)),
    refuses(Machine.def_("m", actual=K, model=Idle)),
)
"""


def test_a_method_whose_asserts_were_compiled_away_is_refused_unless_a_model_judges_it(tmp_path):
    (script := tmp_path / "optimised.py").write_text(OPTIMISED)
    said = subprocess.check_output([sys.executable, "-O", script], text=True, cwd=tmp_path)
    assert said.split() == ["True"] * 5 + ["False"]
