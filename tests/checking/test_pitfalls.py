"""Ways in which property-testing libraries have let their users down."""

import bdb
import io
import itertools
import re
import sys
import time
import unittest

import pytest
from rich.console import Console

from propcheck import Arbitrary, Gen, GenerationError, Property
from tests.helpers import claim

digits = Gen.choose(0, 9)
large = Gen.choose(0, 10**6)


def test_a_precondition_that_never_holds_is_no_pass():
    result = claim(lambda n: n > 9, digits).implies(lambda n: False).check(seed=1)
    assert (result.is_exhausted, result.skipped, bool(result)) == (True, 1000, False)
    with pytest.raises(AssertionError, match="Every input was skipped"):
        result.assert_satisfied()


def test_a_forgotten_return_points_to_asserting():
    assert "asserting" in str(claim(lambda n: None, digits).check(seed=1).assert_erroneous())


async def coroutine(n):
    return True


def generator(n):
    yield True


async def async_generator(n):
    yield True


@pytest.mark.parametrize("body", [coroutine, generator, async_generator])
@pytest.mark.parametrize("method", ["such_that", "asserting"])
def test_a_body_that_never_ran_points_to_check_async(body, method):
    prop = getattr(Property.def_("lazy").for_all(digits), method)(body)
    assert "check_async" in str(prop.check(seed=1).assert_erroneous())


@pytest.mark.parametrize("skip", [pytest.skip.Exception, unittest.SkipTest])
def test_a_failure_wins_over_a_skipped_test(skip):
    def skips_small(n):
        if n < 3:
            raise skip("small")
        return n < 5

    assert claim(skips_small, digits).check(seed=1).sample == (5,)
    with pytest.raises(skip):
        claim(skips_small, Gen.choose(0, 4)).check(seed=1)


def test_a_mutated_argument_is_reported_as_generated():
    def empties(xs):
        total = sum(xs)
        xs.clear()
        return total < 9

    result = claim(empties, Arbitrary.list(digits)).check(seed=1)
    assert result.sample == ([9],)
    assert sum(result.original_sample[0]) >= 9
    assert "xs = [9]" in str(result)


def test_a_filled_constant_is_empty_for_the_next_case():
    assert claim(lambda xs: xs.append(1) is None and xs == [1], Gen.of([])).check(tries=5)


@pytest.mark.parametrize(
    ("impossible", "name"),
    [
        (digits.filter(lambda n: False), "filter"),
        (Arbitrary.list(Arbitrary.string()).filter(lambda xs: False), "filter"),
        (Gen.boolean().exclude(True, False), r"exclude\(\)"),
        (Gen.optional(digits.filter(lambda n: False)), "filter"),
        (Arbitrary.list(Gen.boolean(), min_size=3, unique=True), "unique list with min_size=3"),
        (Arbitrary.set(Gen.boolean(), min_size=3), "set with min_size=3"),
        (Arbitrary.dict(Gen.boolean(), digits, min_size=3), "dict with min_size=3"),
    ],
)
def test_an_impossible_generator_is_named_with_its_place(impossible, name):
    result = claim(lambda value: True, impossible).check(tries=10**9, seed=1).assert_erroneous()
    assert re.match(rf"The {name} made at \S*test_pitfalls.py:\d+ ", str(result.error))


def test_a_filter_that_is_only_sometimes_impossible_skips():
    gen = digits.flat_map(lambda low: digits.filter(lambda n: n > low))
    result = claim(lambda n: n > 0, gen).check(tries=200, seed=1).assert_satisfied()
    assert 0 < result.skipped < 100


def test_when_shrinking_runs_out_of_time_the_best_so_far_is_marked():
    def slow(n):
        time.sleep(0.01)
        return n < 10**20

    result = claim(slow, Gen.choose(0, 10**30)).check(seed=1, shrink_time=0.02)
    assert result.sample[0] >= 10**20
    assert "not fully shrunk" in str(result)


def test_ctrl_c_is_raised_with_the_input_and_the_seed():
    def interrupted(n):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        claim(interrupted, Gen.of(7)).check(seed=123)
    assert "seed 123" in raised.value.__notes__[0]
    assert "n = 7" in raised.value.__notes__[0]


def test_ctrl_c_while_shrinking_keeps_the_best_failure():
    failures = []

    def interrupted(n):
        if failures:
            raise KeyboardInterrupt
        failures.extend([n] * (n > 1000))
        return n <= 1000

    with pytest.raises(KeyboardInterrupt) as raised:
        claim(interrupted, large).check(seed=1)
    (told,) = raised.value.__notes__
    assert f"so far: n = {failures[0]}" in told
    token = re.search(r'Replay it with .*replay="(.+)"', told)[1]
    again = claim(lambda n: False, large).check(replay=token, shrink=False)
    assert again.sample == (failures[0],)


def overflow():
    return overflow()


@pytest.mark.parametrize(
    ("action", "kind"),
    [(sys.exit, SystemExit), (overflow, RecursionError), (iter(()).__next__, StopIteration)],
)
def test_leaving_abruptly_is_an_error_with_its_input(action, kind):
    result = claim(lambda n: n < 5 or action(), digits).check(seed=1).assert_erroneous()
    assert (result.sample, type(result.error)) == ((5,), kind)


def test_a_smaller_input_that_fails_differently_is_only_mentioned():
    seen = []

    def two_bugs(n):
        seen.append(n)
        if n < 100 and max(seen) >= 100:
            raise KeyError(n)
        return n < 100

    result = claim(two_bugs, large).check(seed=1).assert_falsified()
    assert result.sample == (100,)
    assert "KeyError" in str(result)


def test_an_assertion_shows_its_message_and_only_the_users_frames():
    def body(n):
        assert n < 5, "too large"

    report = str(Property.def_("small").for_all(digits).asserting(body).check(seed=1))
    assert "too large" in report
    assert set(re.findall(r"(\w+\.py):\d+", report)) == {"test_pitfalls.py"}


class Unprintable:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "value", [Unprintable(), "x" * 100_000, 10**5000, "\ud800"], ids=["repr", "long", "int", "text"]
)
def test_an_awkward_value_still_prints_and_is_kept_whole(value):
    result = claim(lambda value: False, Gen.of(value)).check(seed=1)
    assert result.sample[0] is value
    assert len(str(result).encode()) < 10_000
    assert len(repr(result).encode()) < 1000


def test_a_report_prints_on_an_ascii_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    print(claim(lambda text: False, Gen.of("é")).check(seed=1))
    assert rb"text = '\xe9'" in sys.stdout.buffer.getvalue()


def test_markup_stays_text():
    text = "[red]<script>\x1b[2J"
    result = Property.def_(text).for_all(Gen.of(text)).such_that(lambda s: False).check(seed=1)
    console = Console(file=io.StringIO())
    console.print(result)
    for shown in (str(result), console.file.getvalue()):
        assert shown.count("[red]<script>") == 2
        assert "\x1b" not in shown
    assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize(("values", "shrink"), [(Gen.of(1), True), (digits, False)])
def test_a_failure_that_comes_and_goes_is_still_a_failure(values, shrink):
    calls = itertools.count()
    result = claim(lambda n: next(calls) % 2 == 1, values).check(seed=1, shrink=shrink)
    assert result.assert_falsified().is_flaky
    assert "failed 10 of 20 replays" in str(result)


def test_an_impossible_filter_is_named_after_a_single_try():
    result = claim(lambda n: True, digits.filter(lambda n: False)).check(tries=1, seed=1)
    assert (type(result.assert_erroneous().error), result.count) == (GenerationError, 1)


def test_an_impossible_alternative_is_not_hidden_by_the_others():
    gen = digits | digits.filter(lambda n: False)
    result = claim(lambda n: True, gen).check(tries=40, seed=1)
    assert type(result.assert_erroneous().error) is GenerationError


def test_a_filter_that_has_held_may_give_up_often():
    gen = Gen.boolean().flat_map(lambda b: Gen.of(b).filter(bool))
    result = claim(lambda b: b, gen).check(tries=40, seed=1).assert_satisfied(exhausted=False)
    assert result.skipped >= 10
    assert f"gave up on {result.skipped} of the skipped cases" in str(result)


def test_two_assertions_in_one_helper_are_different_bugs():
    def verify(n):
        seen.append(n)
        assert n < 1000, "large"
        assert n < 10, "medium"

    # The first case is a large one, and after it the shrinker may try any.
    seen = []
    gen = large.filter(lambda n: n > 1000 or bool(seen))
    result = Property.def_("test").for_all(gen).asserting(lambda n: verify(n)).check(seed=1)
    assert result.sample == (1000,)


def test_a_replay_that_fails_differently_does_not_change_the_verdict():
    answers = iter([False])
    result = claim(lambda n: next(answers), Gen.of(1)).check(seed=1)
    assert (result.is_falsified, result.error) == (True, None)


def test_the_original_sample_is_as_generated():
    gen = Arbitrary.list(digits, min_size=3)
    result = claim(lambda xs: xs.clear() is not None, gen).check(seed=1, shrink=False)
    assert len(result.original_sample[0]) >= 3
    assert result.original_sample == result.sample


@pytest.mark.parametrize(
    "stop", [pytest.exit.Exception("stop"), bdb.BdbQuit(), pytest.xfail.Exception("known")]
)
def test_quitting_or_an_expected_failure_reaches_the_caller(stop):
    def stopping(n):
        raise stop

    with pytest.raises(type(stop)):
        claim(stopping, digits).check(tries=3, seed=1)


streams = Arbitrary.stream(Gen.boolean())


@pytest.mark.parametrize(
    "prop",
    [
        claim(all, streams).classify(lambda items: len([*items])),
        claim(lambda items: bool([*items]), streams).implies(all),
        claim(all, streams.filter(list)),
        claim(all, streams.peek(list)),
        claim(lambda lists: all(map(all, lists)), Arbitrary.list(streams, unique_by=tuple)),
    ],
)
def test_a_look_at_a_stream_does_not_use_it_up(prop):
    assert repr(prop.check(seed=1).assert_falsified().sample[0]).strip("[]") == "iter([False])"


def test_an_iterator_as_an_example_is_not_used_up():
    prop = claim(all, streams).example(n < 1 for n in range(2))
    for result in (prop.check(tries=0), prop.check(tries=0)):
        assert (repr(result.sample), result.is_flaky) == ("(iter([True, False]),)", False)


def test_an_example_does_not_hide_that_every_try_was_skipped():
    prop = claim(lambda n: n > 9, digits).implies(lambda n: True).example(10)
    with pytest.raises(AssertionError, match="Every generated input was skipped"):
        prop.check(seed=1).assert_satisfied()
    assert not prop.prove().is_proved


def test_a_skip_on_an_example_skips_the_test():
    prop = claim(lambda n: n < 10 or pytest.xfail("known"), digits).example(10)
    with pytest.raises(pytest.xfail.Exception):
        prop.check(seed=1)


@pytest.mark.parametrize("limit", [{}, {"tries": 1}, {"time": 0.05, "tries": 9}])
def test_a_covered_label_that_never_comes_is_an_error_within_any_limit(limit):
    result = claim(lambda n: True, digits).cover("typo", 0.01).check(seed=1, **limit)
    assert "The label 'typo' covers 0 of" in str(result.assert_erroneous())


def test_at_most_three_other_failures_are_mentioned():
    seen = []

    def fails(n):
        seen.append(n)
        if max(seen) > 1000:
            raise type(f"Bug{n}", (Exception,), {})
        return True

    result = claim(fails, large).check(seed=1).assert_erroneous()
    assert len(set(re.findall(r"Bug\d+", str(result))) - {type(result.error).__name__}) == 3
