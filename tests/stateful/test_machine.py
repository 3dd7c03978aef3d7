import asyncio
import inspect

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, VacuousCheckWarning
from tests.stateful.models import example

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
    idle = Machine.def_("m", actual=list).command("no", actual=len, when=bool)
    with pytest.warns(VacuousCheckWarning):
        assert idle.check(tries=3).is_exhausted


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
    example("sqlite_machine", "__main__")
    assert "table.put(0, '0')\n  table.get(0)\n" in capsys.readouterr().out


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


@pytest.mark.parametrize(
    ("arg", "hint"), [(int, "from_type"), (list[int], "from_type"), (Gen.integer, "call it")]
)
def test_a_type_or_an_uncalled_constructor_is_no_function_of_the_model(arg, hint):
    with pytest.raises(TypeError, match=f"Hint: {hint}"):
        stack().command("x", arg, actual=list.count, model=list.count)
