"""`@checked` tests that are called directly."""

import asyncio
import contextlib
import functools
import inspect
import os
import re
import sys
from typing import Annotated
from unittest import mock

import pytest

from propcheck import (
    Gen,
    GenerationError,
    Range,
    Registry,
    assume,
    checked,
    draw,
    note,
)

pytestmark = pytest.mark.propcheck(seed=1)


def report_of(test, kind=AssertionError):
    with pytest.raises(kind) as caught:
        test()
    return "\n".join([str(caught.value), *getattr(caught.value, "__notes__", [])])


def test_runs_the_body_once_for_each_try():
    seen = []

    @checked(tries=30)
    def body(n: Annotated[int, Range(1, 5)], flag: bool):
        seen.append((n, flag))

    assert body() is None
    assert len(seen) == 30
    assert {n for n, _ in seen} <= {1, 2, 3, 4, 5}


def test_raises_the_users_own_error_with_the_report():
    @checked
    def body(n: int):
        note("a note")
        if n > 6:
            raise KeyError(n)

    report = report_of(body, KeyError)
    assert report.startswith('7\n\nErroneous: "body"')
    assert "    n = 7\n" in report
    assert "Note: a note" in report
    assert "KeyError" not in report


def test_the_line_to_paste_runs_the_case_first():
    seen = []

    def body(n: int):
        seen.append(n)
        assert n < 77

    token = re.search(r'@checked\(replay="(.+)"\)', report_of(checked(body)))[1]
    seen.clear()
    assert "on the replayed case" in report_of(checked(replay=token)(body))
    assert seen[0] == 77


def test_returning_false_fails():
    @checked
    def body(n: int) -> bool:
        return n < 3

    assert "n = 3" in report_of(body)


def test_a_forgotten_return_fails():
    @checked
    def body(n: int) -> bool:
        pass

    assert "returned None" in report_of(body, TypeError)


def test_a_generator_function_does_not_pass():
    @checked
    def body(n: int):
        yield

    assert "its code has not run" in report_of(body, TypeError)


def test_exiting_is_not_a_pass():
    @checked
    def body(n: int):
        sys.exit(0)

    assert report_of(body).startswith("The test raised SystemExit.")


def test_exhaustion_and_too_many_skips_fail():
    def body(n: int):
        assume(n == 0)

    assert report_of(checked(tries=0)(body)).startswith("Exhausted")
    assert "max_skipped=0.1" in report_of(checked(max_skipped=0.1)(body))


def test_a_generator_that_fails_is_reported():
    @checked
    def body(n: Annotated[int, Gen.fail("no luck")]):
        pass

    assert "could not draw its input" in report_of(body, GenerationError)


def test_a_type_without_a_generator_is_named_before_any_case():
    @checked
    def body(n: int, things: "list[Missing]"):  # noqa: F821
        pytest.fail("ran")

    assert "things" in report_of(body, TypeError)


def test_hides_only_the_generated_parameters():
    @checked(tries=5)
    def body(n: int, plain, default: int = 2, *, keyword: "Missing"):  # noqa: F821
        assert (type(n), plain, default, keyword) == (int, "p", 2, "k")

    assert list(inspect.signature(body).parameters) == ["plain", "default", "keyword"]
    body("p", keyword="k")
    body(plain="p", keyword="k")


def test_supplied_parameters_are_not_generated():
    seen = []

    @checked(tries=4)
    def body(a: bool, /, b: int, c: bool):
        seen.append(b)

    body(b=9)
    body(True, 8, False)
    assert seen == [9, 9, 9, 9, 8]


def test_a_test_that_generates_nothing_is_an_error():
    @checked
    def with_a_default(n: int = 0): ...

    @checked
    def without_a_hint(n): ...

    assert "it never called draw" in report_of(with_a_default)
    assert "it never called draw" in report_of(lambda: without_a_hint(1))
    with pytest.raises(TypeError, match="this test has none"):
        checked(examples=[1])(lambda: None)


def test_examples_come_first_and_are_not_shrunk():
    seen = []

    @checked(tries=2, examples=[(40,), 50])
    def body(n: int):
        seen.append(n)

    @checked(examples=[(40, "x")])
    def failing(n: int, s: str):
        assert n < 5

    body()
    assert (seen[:2], len(seen)) == ([40, 50], 4)
    assert "on a given example\n\n    n = 40\n" in report_of(failing)


def test_examples_of_the_wrong_length_are_refused():
    def body(n: int, s: str):
        pass

    with pytest.raises(TypeError, match=r"a value for each of n, s, but one is \(1, 2, 3\)"):
        checked(examples=[(1, 2, 3)])(body)
    assert "but one is 1" in report_of(checked(examples=[1])(body), TypeError)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"trys": 1}, TypeError, "did you mean tries"),
        ({"fresh_fixture": 1}, TypeError, "did you mean fresh_fixtures"),
        ({"tries": -1}, ValueError, "@checked got tries=-1"),
        ({"registry": {}}, TypeError, "must be a Registry"),
        ({"examples": 100}, TypeError, "tries= sets the number"),
        ({"fresh_fixtures": "no"}, TypeError, "must be a bool"),
    ],
)
def test_bad_arguments_raise_at_once(arguments, kind, message):
    with pytest.raises(kind, match=message):
        checked(**arguments)


def test_a_positional_setting_is_refused():
    with pytest.raises(TypeError, match="give settings by name"):
        checked(200)


def test_the_nearest_settings_and_registry_win():
    seen = []
    far = Registry().register(int, Gen.of(1)).register(str, Gen.of("class"))

    class Mixin:
        def test_inherited(self, s: str):
            seen.append(s)

    @checked(tries=3, registry=far)
    class Suite(Mixin):
        test_data = (1, 2)

        @checked(tries=1, registry=Registry().register(int, Gen.of(2)))
        def test_own(self, n: int, s: str):
            seen.append((n, s))

        @staticmethod
        def test_static(n: int):
            seen.append(n)

        @classmethod
        def test_class(cls, n: int):
            seen.append(cls)

        def test_plain(self):
            return "as before"

    @checked(tries=2)
    class Sub(Suite):
        pass

    Suite().test_own(), Suite().test_inherited(), Suite.test_static(), Sub.test_class()
    assert seen == [(2, "class"), *["class"] * 3, 1, 1, 1, Sub, Sub]
    assert Suite().test_plain() == "as before"


def test_two_decorators_both_count():
    seen = []

    @checked(tries=3)
    @checked(examples=[7])
    def body(n: int):
        seen.append(n)

    body()
    assert (seen[0], len(seen)) == (7, 4)


def test_mock_patch_inside_and_outside():
    @checked(tries=3)
    @mock.patch("os.getpid")
    def inside(getpid: mock.Mock, n: int):
        assert (os.getpid() is getpid.return_value, getpid.call_count, type(n)) == (True, 1, int)

    @mock.patch("os.getpid")
    @checked(tries=3)
    def outside(getpid: mock.Mock, n: int):
        assert (os.getpid is getpid, type(n)) == (True, int)

    inside()
    outside()


def test_async_runs_on_the_callers_loop():
    loops = []

    @checked
    async def body(n: int):
        await asyncio.sleep(0)
        loops.append(asyncio.get_running_loop())
        assert n < 4

    assert inspect.iscoroutinefunction(body)
    assert "n = 4" in report_of(lambda: asyncio.run(body()))
    assert len(set(loops)) == 1
    assert asyncio.run(body(3)) is None
    assert asyncio.run(checked(tries=0, examples=[1])(body)()) is None


def test_an_async_body_behind_a_plain_decorator_does_not_pass():
    async def body(n: int):
        pass

    hidden = functools.wraps(body)(lambda n: body(n))
    assert "its code has not run" in report_of(checked(hidden), TypeError)


def test_around_wraps_each_case():
    events = []

    @checked(tries=3, around=lambda: contextlib.nullcontext(events.append("enter")))
    def body(n: int):
        events.append("body")

    body()
    assert events == ["enter", "body"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_workers_are_passed_through(tmp_path):
    @checked(tries=400, workers=2)
    def body(n: int):
        (tmp_path / str(os.getpid())).touch()

    body()
    assert {path.name for path in tmp_path.iterdir()} - {str(os.getpid())}


def test_checking_again_leaves_the_first_test_alone():
    seen = []

    @checked(tries=5)
    def base(n: int):
        seen.append(n)

    checked(tries=1)(base)()
    assert len(seen) == 1
    base()
    assert len(seen) == 6
    with pytest.raises(TypeError, match="base, which is checked under another decorator"):
        checked(tries=1)(functools.wraps(base)(lambda: base()))


def test_a_generator_as_a_default_is_refused():
    digit = Gen.choose(0, 9)
    with pytest.raises(TypeError, match=r"write n: Annotated\[T, Gen.choose\(0, 9\)\]"):

        @checked
        def body(n=digit): ...


def test_warns_if_only_the_examples_were_tested():
    @checked(tries=5, examples=[0.25])
    def body(n: bool):
        assume(n == 0.25)

    with pytest.raises(AssertionError, match="Every generated input was skipped"):
        body()


def test_a_body_may_draw_with_or_without_parameters():
    @checked
    def with_one(low: Annotated[int, Range(0, 9)]):
        assert draw(Gen.choose(low, 99), "high") < low + 5

    @checked
    def with_none():
        assert draw(int) < 7

    assert "    low = 0\n    high = 5\n" in report_of(with_one)
    assert "    draw 1 = 7\n" in report_of(with_none)


def test_a_test_that_only_draws_can_be_a_helper_of_another():
    seen = []

    @checked
    def helper():
        seen.append(draw(bool))

    @checked(tries=3)
    def body(n: int):
        helper()

    body()
    assert len(seen) == 3


def test_each_case_has_its_own_self_unless_the_caller_made_it():
    class Plain:
        @checked(tries=3)
        def test_it(self, n: int):
            assert not hasattr(self, "n")
            self.n = n

        @checked(tries=3)
        @mock.patch("os.getpid")
        def test_patched(self, getpid, n: int):
            assert vars(self) == {"colour": "red"}
            self.n = n

    class Made(Plain):
        def __init__(self): ...

    (plain := Plain()).test_it()
    plain.colour = "red"
    plain.test_patched()
    assert "hasattr" in report_of(Made().test_it)
