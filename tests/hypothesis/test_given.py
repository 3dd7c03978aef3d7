import inspect
import random
import re
import sys
import time
import unittest
from unittest import mock

import numpy as np
import pytest

from propcheck import Gen, Property
from tests.hypothesis.support import errors, failure, hypothesis, st, values_of

given, settings, example = hypothesis.given, hypothesis.settings, hypothesis.example
assume, Phase = hypothesis.assume, hypothesis.Phase


def test_a_failure_is_the_users_own_error_with_the_smallest_input():
    @given(st.lists(st.integers()), st.data())
    def test(xs, data):
        n = data.draw(st.integers(0, 99), label="limit")
        hypothesis.note(f"sum {sum(xs)}")
        hypothesis.note([n])
        if sum(xs) > 10 and n > 3:
            raise KeyError("too much")

    report = failure(test, KeyError)
    for line in ("xs = [11]", "limit = 4", "Note: sum 11", "Note: [4]"):
        assert re.search(re.escape(line).replace(r"\ =", " +="), report), report


def test_max_examples_counts_valid_cases():
    seen = []

    @settings(max_examples=70)
    @given(st.integers())
    def test(n):
        assume(n % 3 == 0)
        seen.append(n)

    test()
    assert len(seen) == 70


def test_inputs_are_seldom_repeated():
    assert len({*values_of(st.integers())}) >= 98
    assert len({*values_of(st.text())}) >= 98


def test_a_small_space_ends_early():
    assert sorted(values_of(st.booleans())) == [False, True]
    assert values_of(st.none()) == [None]


def test_draws_alone_get_every_case_even_if_the_first_is_skipped():
    seen = []

    @given(st.data())
    def test(data):
        seen.append(data.draw(st.booleans()))
        assume(len(seen) > 1)

    test()
    assert len(seen) == 101


@pytest.mark.parametrize(
    ("strategy", "mean"),
    [(st.lists(st.integers()), 6), (st.lists(st.integers(), max_size=10**6), 6), (st.text(), 8)],
)
def test_collections_are_mostly_short_and_sometimes_long(strategy, mean):
    lengths = [*map(len, values_of(strategy, 2000))]
    assert mean - 2 < sum(lengths) / len(lengths) < mean + 2
    assert 50 < max(lengths) <= 100


@pytest.mark.parametrize(
    "strategy", [st.nothing(), st.just(0).filter(bool), st.builds(hypothesis.reject)]
)
def test_a_test_with_no_valid_case_fails(strategy):
    failure(given(strategy)(lambda value: None), errors.Unsatisfiable)
    failure(strategy.example, errors.Unsatisfiable)


def test_a_filter_that_never_holds_is_harmless_beside_other_values():
    some = st.integers() | st.booleans().filter(lambda flag: False)
    assert len(values_of(some, 30)) == 30

    @settings(max_examples=30)
    @given(st.data())
    def test(data):
        data.draw(some)

    test()


def test_an_unsatisfied_assumption_may_be_raised_or_caught():
    @given(st.integers())
    def test(n):
        with pytest.raises(errors.UnsatisfiedAssumption):
            assume(False)
        if n < 5:
            raise errors.UnsatisfiedAssumption
        assert n < 5

    assert "n = 5" in failure(test)


def test_the_signature_keeps_only_what_is_not_generated():
    calls = []

    @given(y=st.just(2))
    def test(x, y, z, **more):
        calls.append((x, y, z, more))

    assert str(inspect.signature(test)) == "(x, z, **more)"
    test(1, 3, extra=4)
    assert calls == [(1, 2, 3, {"extra": 4})]
    assert hypothesis.is_hypothesis_test(test)
    assert not hypothesis.is_hypothesis_test(test.hypothesis.inner_test)


def test_strategies_are_inferred_from_hints():
    @given(...)
    def every(n: int, flags: "list[bool]"):
        assert n < 2 or not flags

    @given(n=hypothesis.infer)
    def unhinted(n): ...

    assert re.search(r"n += 2\n +flags = \[False\]", failure(every))
    assert "no strategy and no hint" in failure(unhinted, errors.InvalidArgument)


@pytest.mark.parametrize(
    ("decorator", "function", "message"),
    [
        (given(), lambda x: None, "at least one"),
        (given(st.none(), y=st.none()), lambda x, y: None, "one way"),
        (given(st.none()), lambda x=1: None, "no defaults"),
        (given(st.none(), st.none()), lambda x: None, "2 strategies"),
        (given(st.none()), lambda *xs: None, "by name"),
        (given(y=st.none()), lambda x: None, "got y"),
        (given(st.integers), lambda x: None, "Expected a strategy for x"),
        (given(st.integers(minimum=1)), lambda x: None, "minimum"),
        (given(st.integers(2, 1)), lambda x: None, r"integers\(2, 1\) is not valid"),
        (given(st.runner()), lambda x: None, "Give it a default"),
    ],
)
def test_a_mistake_fails_its_test_and_not_the_import(decorator, function, message):
    assert re.search(message, failure(decorator(function), errors.InvalidArgument))


def test_a_body_that_never_ran_is_no_pass():
    async def waits(x): ...

    def yields(x):
        yield

    assert "needs a plugin" in failure(given(st.none())(waits), errors.InvalidArgument)
    failure(given(st.none())(yields), errors.FailedHealthCheck)
    failure(given(st.none())(lambda x: False), errors.FailedHealthCheck)


def test_examples_come_first_in_any_order_of_decorators():
    seen = []

    @example(1).via("a bug report")
    @settings(phases=[Phase.explicit])
    @given(st.integers())
    @example(n=2)
    @example(3).xfail(condition=False)
    def test(n):
        seen.append(n)

    test()
    assert seen == [1, 2, 3]


def test_examples_that_should_fail():
    def test(n):
        assume(n != 2)
        assert 1 / n

    def with_example(it):
        return it(given(st.just(1))(test))

    with_example(example(0).xfail(raises=ZeroDivisionError))()
    with_example(example(2).xfail())()
    failure(with_example(example(0).xfail(raises=KeyError)), ZeroDivisionError)
    assert "did not fail" in failure(with_example(example(1).xfail()))
    assert "on a given example" in failure(with_example(example(0)), ZeroDivisionError)
    assert "each of n" in failure(with_example(example(m=0)), errors.InvalidArgument)


def test_phases_turn_parts_off():
    @settings(phases=["generate"])
    @example(-1)
    @given(st.integers(min_value=0))
    def test(n):
        assert 0 <= n < 1000

    assert "shrunk" not in failure(test) and "n = -1" not in failure(test)
    failure(settings(phases=[])(given(st.none())(lambda x: None)), unittest.SkipTest)


def test_a_reports_last_line_reproduces_it():
    def test(n):
        assert n != 77

    line = failure(given(st.integers(0, 99))(test)).splitlines()[-1].partition("@")[2]
    replay = eval(f"hypothesis.{line}")
    assert "on the replayed case" in failure(replay(given(st.integers(0, 99))(test)))
    failure(replay(given(st.integers(0, 99))(lambda n: None)), errors.DidNotReproduce)
    assert "does not fit" in failure(replay(given(st.text())(test)))
    theirs = hypothesis.reproduce_failure("6.100.0", b"AEE=")
    assert "Use an @example" in failure(theirs(given(st.none())(test)), errors.InvalidArgument)


def test_only_a_deadline_that_was_asked_for_applies(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("propcheck.hypothesis._run.perf_counter", lambda: now[0])

    def test(n):
        now[0] += n / 1000

    given(st.integers(0, 900))(test)()
    slow = settings(deadline=100.5)(given(st.integers(0, 900))(test))
    assert "n = 101" in failure(slow, errors.DeadlineExceeded)

    @settings(deadline=100)
    @given(st.integers())
    def warms_up(n):
        now[0] += cold.pop() if cold else 0

    cold = [5]
    warms_up()


def test_a_failure_that_does_not_repeat_is_flaky():
    first = [True]

    @given(st.integers())
    def test(n):
        assert not (first and first.pop())

    with pytest.raises(errors.Flaky) as raised:
        test()
    assert type(raised.value.exceptions[0]) is AssertionError


def test_a_skip_ends_the_test_early_but_never_hides_a_failure():
    seen = []

    @given(st.integers())
    def skips(n):
        seen.append(n)
        pytest.skip("not here")

    @example(5)
    @given(st.integers())
    def fails_first(n):
        assert n != 5
        pytest.skip("not here")

    failure(skips, pytest.skip.Exception)
    assert len(seen) == 100
    failure(fails_first)


@pytest.mark.parametrize("leave", [pytest.skip, pytest.xfail])
def test_a_failure_wins_over_another_cases_skip(leave):
    @example(0)
    @given(st.integers())
    def test(n):
        if n == 0:
            leave("zero")
        assert n < 10

    assert "n = 10" in failure(test)


def test_an_exit_keeps_its_type_unless_it_would_look_like_a_pass():
    assert "code = 2" in failure(given(st.just(2))(lambda code: sys.exit(code)), SystemExit)
    failure(given(st.just(0))(lambda code: sys.exit(code)))


def test_example_is_not_for_tests():
    test = given(st.none())(lambda _: st.none().example())
    assert "data()" in failure(test, errors.InvalidArgument)


def test_a_strategy_that_skips_skips_the_test_only_if_it_always_does():
    some = st.integers().map(lambda n: n if n % 2 else pytest.skip("even"))
    assert len(values_of(some)) == 100
    failure(lambda: values_of(st.builds(pytest.skip, st.just("never"))), pytest.skip.Exception)


@pytest.mark.propcheck(workers=2)
def test_workers():
    @given(st.integers(), st.data())
    def fails(n, data):
        assert n < 7 or data.draw(st.integers()) < 3

    assert re.search(r"(?s)n += 7\n.*draw 1 = 3", failure(fails))
    skips = given(st.integers())(lambda n: pytest.skip("not here"))
    failure(skips, (pytest.skip.Exception, unittest.SkipTest))


def test_global_random_generators_are_seeded_and_put_back():
    own, seen = random.Random(), set()
    hypothesis.register_random(own)
    before = random.getstate(), own.getstate(), np.random.get_state()[1].tolist()

    @example(0)
    @given(st.integers())
    def test(n):
        seen.add((random.random(), own.random(), np.random.random()))

    test()
    assert len(seen) == 1
    assert before == (random.getstate(), own.getstate(), np.random.get_state()[1].tolist())
    assert len({*values_of(st.random_module().map(lambda _: random.random()))}) > 90


def test_a_class_may_run_hooks_around_each_case():
    calls = []

    class Hooks:
        def setup_example(self):
            calls.append("set up")
            return "token"

        def teardown_example(self, token):
            calls.append(token)

        @given(st.runner())
        def test(self, runner):
            calls.append(runner is self)

    class Executor(Hooks):
        def execute_example(self, function):
            calls.append("executed")
            return function()

    Hooks().test()
    Executor().test()
    assert calls == ["set up", True, "token", "executed", True]


def test_mocks_and_subtests():
    class Case(unittest.TestCase):
        @given(st.integers())
        @mock.patch("time.sleep")
        def runTest(self, sleep, n):
            time.sleep(n)
            with self.subTest(n=n):
                sleep.assert_called_once_with(min(n, 8))

    @mock.patch("time.sleep")
    @given(st.none())
    def patched_outside(sleep, value):
        assert time.sleep is sleep

    assert "n = 9" in failure(Case().runTest)
    patched_outside()


def test_target_climbs():
    @settings(max_examples=3000)
    @given(st.integers(0, 10**6), st.integers(0, 10**6))
    def test(a, b):
        assert hypothesis.target(-abs(a - 271_000 - 828) - abs(b - 314_000 - 159)) < -10

    failure(test)
    twice = given(st.none())(lambda _: hypothesis.target(hypothesis.target(1)))
    assert "twice" in failure(twice, errors.InvalidArgument)
    assert "finite" in failure(lambda: hypothesis.target(float("inf")), errors.InvalidArgument)


def test_control_functions_need_a_test():
    assert not hypothesis.currently_in_test_context()
    assert values_of(st.builds(hypothesis.currently_in_test_context)) == [True]
    failure(lambda: hypothesis.event("x"), errors.InvalidArgument)
    (data, *_) = values_of(st.data())
    failure(lambda: data.draw(st.none()), errors.InvalidState)


def test_find():
    assert hypothesis.find(st.lists(st.integers()), lambda xs: sum(xs) >= 10) == [10]
    failure(lambda: hypothesis.find(st.booleans(), lambda _: False), errors.NoSuchExample)
    failure(lambda: hypothesis.find(st.nothing(), bool), errors.Unsatisfiable)
    failure(lambda: hypothesis.find(st.just(0), lambda n: 1 / n), ZeroDivisionError)


def test_profiles():
    settings.register_profile("long", max_examples=7, verbosity="quiet")
    before = given(st.integers())
    settings.load_profile("long")
    seen = []
    before(lambda n: seen.append(n))()
    assert len(seen) == 7
    assert settings(settings(deadline=None), derandomize=True).max_examples == 7
    assert repr(settings.get_profile("default")) == "settings()"
    assert "only default, ci, long" in failure(lambda: settings.load_profile("x"), TypeError)


@pytest.mark.parametrize(
    "options",
    [{"max_example": 1}, {"max_examples": 0}, {"backend": "crosshair"}, {"phases": ["x"]}],
)
def test_a_setting_that_cannot_be_used_is_named(options):
    assert next(iter(options)) in failure(lambda: settings(**options), errors.InvalidArgument)


def test_verbose_lists_the_cases(capsys):
    settings(verbosity=hypothesis.Verbosity.verbose)(given(st.just(3))(lambda n: None))()
    assert capsys.readouterr().out == "Trying <lambda> with n = 3\n"


def test_the_two_styles_mix():
    words = st.lists(Gen.choose(1, 9), min_size=2)
    result = (
        Property.def_("mixed")
        .for_all(words, st.data())
        .such_that(lambda xs, data: hypothesis.note("seen") or data.draw(st.sampled_from(xs)) < 5)
    )
    found = result.check(seed=1)
    assert (sorted(found.sample[0]), found.notes) == ([1, 5], ("seen",))
    assert "n = 5" in failure(given(Gen.choose(0, 9))(lambda n: 1 / (n < 5) and None), Exception)
