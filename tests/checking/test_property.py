import functools
import operator
import re
import time
from contextlib import contextmanager, suppress
from itertools import accumulate, cycle
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest

from propcheck import Arbitrary, Gen, Property, assume, note, when
from tests.helpers import claim

digits = Gen.choose(0, 9)
named = Property.def_("test")
unfinished = named.for_all(digits)
finished = unfinished.such_that(lambda n: True)


def test_a_true_property_uses_every_try_and_prints_nothing(capsys):
    calls = []
    result = claim(lambda n: calls.append(n) is None, digits).check()
    assert (result.count, len(calls), result.skipped) == (1000, 1000, 0)
    assert capsys.readouterr() == ("", "")


def test_size_and_tries_may_be_positional():
    assert claim(lambda size: size == 7, Arbitrary.sized(Gen.of)).check(7, 12).count == 12


def test_the_count_includes_the_failing_try_but_not_shrinking():
    seen = []
    result = claim(lambda n: seen.append(n) is None and n < 900, Gen.choose(0, 999)).check(seed=1)
    assert seen[result.count - 1] == result.original_sample[0] >= 900
    assert max(seen[: result.count - 1], default=0) < 900
    assert result.sample == (900,)


def test_shrinking_can_be_turned_off():
    result = claim(lambda n: n < 900, Gen.choose(0, 10**6)).check(seed=1, shrink=False)
    assert (result.sample, result.shrinks) == (result.original_sample, 0)


@pytest.mark.parametrize("count", [1, 2, 8, 12])
def test_any_number_of_generators(count):
    result = claim(lambda *args: args[-1] < 5, *[digits] * count).check(seed=1)
    assert result.sample == (0,) * (count - 1) + (5,)


def test_types_stand_for_generators_under_the_vavr_spellings():
    prop = named.forAll(int, list[bool]).suchThat(lambda n, xs: n < 3 or not xs)
    assert prop.check(seed=1).sample == (3, [False])


@pytest.mark.parametrize(
    ("returned", "such_that", "asserting"),
    [
        (True, "satisfied", "satisfied"),
        (False, "falsified", "falsified"),
        (np.True_, "satisfied", "satisfied"),
        (np.False_, "falsified", "falsified"),
        (None, "erroneous", "satisfied"),
        (1, "erroneous", "erroneous"),
        (0, "erroneous", "erroneous"),
        ([False], "erroneous", "erroneous"),
        (np.array([True]), "erroneous", "erroneous"),
        (re.match("", ""), "erroneous", "erroneous"),
    ],
)
def test_what_a_return_value_means(returned, such_that, asserting):
    def status(prop):
        return prop.check(tries=3, seed=1).to_dict()["status"]

    assert status(unfinished.such_that(lambda n: returned)) == such_that
    assert status(finished.implies(lambda n: returned)) == such_that
    assert status(unfinished.asserting(lambda n: returned)) == asserting


def test_failed_assertions_falsify():
    def asserts(n):
        assert n < 5

    def fails(n):
        if n >= 5:
            pytest.fail("too large")

    def expects(n):
        with pytest.raises(IndexError):
            [0][5 - n if n < 5 else 0]

    for body in (asserts, fails, expects):
        result = unfinished.asserting(body).check(seed=1).assert_falsified()
        assert result.sample == (5,)
        assert result.error is not None


def test_other_exceptions_are_errors_and_shrink():
    result = claim(lambda n: [True, True][n], digits).check(seed=1).assert_erroneous()
    assert (result.sample, type(result.error)) == ((2,), IndexError)


def test_an_error_in_a_generator_has_no_sample():
    result = claim(lambda n: True, digits.map(lambda n: 1 // n)).check(seed=1).assert_erroneous()
    assert (result.sample, type(result.error)) == (None, ZeroDivisionError)


def test_implies_skips_what_each_precondition_rejects():
    reached = []
    prop = claim(lambda n: n % 2 == 0, digits).implies(lambda n: n > 4)
    result = prop.implies(lambda n: reached.append(n) is None).check(seed=1)
    assert set(reached) == {6, 8}
    assert (result.count, result.skipped) == (1000, 1000 - len(reached))
    assert prop.implies(lambda n: False).check(seed=1).sample == (6,)


def test_a_precondition_that_returns_none_is_an_error():
    assert claim(lambda n: None, digits).implies(lambda n: True).check(seed=1).is_erroneous


def test_assume_and_when():
    def guarded(n):
        with suppress(Exception):
            assume(n)
        return 9 // n > 0

    for predicate in (guarded, lambda n: when(n, lambda: 9 // n > 0)):
        assert claim(predicate, digits).prove().assert_satisfied().skipped == 1


def test_max_skipped():
    prop = claim(lambda n: n < 5, digits).implies(lambda n: True)
    assert prop.check(seed=1, max_skipped=0.9)
    assert "max_skipped=0.1" in str(prop.check(seed=1, max_skipped=0.1).assert_erroneous())


def test_notes_come_from_the_final_failure():
    def noisy(n):
        note(f"n is {n}")
        return n < 5

    assert claim(noisy, digits).check(seed=1).notes == ("n is 5",)
    assert claim(noisy, Gen.of(1)).check(seed=1).notes == ()


def test_examples_run_first_on_top_of_the_tries():
    seen = []
    result = claim(lambda n: seen.append(n) is None, Gen.of(0)).example(7).example(8).check(tries=2)
    assert (seen, result.count) == ([7, 8, 0, 0], 2)


def test_a_failing_example_is_reported_as_given():
    prop = claim(lambda xs: xs.pop() < 5, Arbitrary.list(digits, min_size=1)).example([1, 99])
    assert [prop.check(seed=1).sample for _ in range(2)] == [([1, 99],)] * 2


def test_each_step_leaves_the_property_as_it_was():
    finished.implies(lambda n: False).example(1).classify(str).cover("none", 1)
    result = finished.check(tries=10)
    assert (bool(result), result.labels) == (True, {})


def test_around_wraps_each_case():
    events = []

    @contextmanager
    def around():
        events.append("(")
        yield
        events.append(")")

    claim(lambda n: events.append("x") is None, digits).check(tries=2, around=around)
    assert "".join(events) == "(x)(x)"


def test_of_reads_the_type_hints():
    def is_short(n: int, *rest, xs: list[bool], limit: int = 2):
        assert len(xs) < limit

    def forgets(n: int) -> bool:
        pass

    result = Property.of(is_short).check(seed=1)
    assert (result.property_name, result.sample) == ("is_short", (0, [False, False]))
    result = Property.of(forgets, name="other").check(seed=1).assert_erroneous()
    assert result.property_name == "other"


def decorated(function):
    return functools.wraps(function)(lambda *args: function(*args))


@pytest.mark.parametrize(
    ("predicate", "names"),
    [
        (lambda left, right, spare=1: True, ["left", "right"]),
        (lambda first, *rest: True, ["first", "rest[0]"]),
        (decorated(lambda x, y: True), ["x", "y"]),
        (functools.partial(lambda given, x, y: True, 0), ["x", "y"]),
        (operator.le, ["a", "b"]),
        (max, ["arg0", "arg1"]),
    ],
)
def test_inputs_are_named_by_the_predicate(predicate, names):
    assert claim(predicate, digits, digits).check(tries=1).to_dict()["parameters"] == names


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda: Property.def_(" "), ValueError, "needs a name"),
        (lambda: Property.def_(None), TypeError, "needs a name"),
        (lambda: Property.for_all(digits), TypeError, "start with Property.def_"),
        (lambda: Property.of(lambda: True), TypeError, "nothing to generate"),
        (lambda: named.for_all([1, 2]), TypeError, "Gen.choose(values)"),
        (lambda: named.for_all([digits, digits]), TypeError, "unpack them"),
        (lambda: named.for_all(Gen.integer), TypeError, "Gen.integer()"),
        (lambda: unfinished.such_that(True), TypeError, "such_that needs a function"),
        (lambda: unfinished.such_that(lambda a, b: True), TypeError, "takes (a, b)"),
        (lambda: unfinished.asserting(lambda: None), TypeError, "of 1 argument,"),
        (lambda: finished.implies(lambda: True), TypeError, "implies needs"),
        (lambda: finished.classify("odd"), TypeError, "classify needs"),
        (lambda: finished.example(1, 2), TypeError, "each of n, but got (1, 2)"),
        (lambda: finished.cover("odd", 10), ValueError, "at_least=10"),
        (lambda: finished.cover("odd", 1.5), ValueError, "at_least=1.5"),
        (lambda: finished.cover("odd", "10%"), TypeError, "at_least='10%'"),
        (lambda: finished.cover(0.5), TypeError, "cover needs a label"),
        (lambda: finished.check(tries=-1), ValueError, "tries=-1"),
        (lambda: finished.check(sead=1), TypeError, "did you mean seed?"),
        (lambda: finished.prove(-1), ValueError, "-1"),
        (lambda: when(True, True), TypeError, "when(condition, lambda: ...)"),
        (lambda: named.such_that, AttributeError, "next comes .for_all"),
        (lambda: named.check(), AttributeError, "next comes .for_all"),
        (lambda: unfinished.check(), AttributeError, ".such_that(predicate)"),
        (lambda: unfinished.for_all(digits), AttributeError, "it has its generators"),
        (lambda: bool(unfinished), TypeError, ".such_that(predicate)"),
        (lambda: finished.such_that, AttributeError, ".implies("),
        (lambda: finished.assert_satisfied(), AttributeError, "call .check()"),
    ],
)
def test_a_mistake_is_explained_at_the_call(mistake, kind, message):
    with pytest.raises(kind, match="\nHint: ") as raised:
        mistake()
    assert message in str(raised.value)


def test_other_missing_attributes_are_ordinary():
    with pytest.raises(AttributeError, match="'Claim' object has no attribute 'colour'"):
        _ = finished.colour
    assert repr(finished) == "<Property 'test'>"


@pytest.mark.parametrize(("example", "status"), [(-1, "falsified"), (0, "erroneous")])
def test_a_failing_example_has_its_own_verdict(example, status):
    result = claim(lambda n: 1 / n > 0, Gen.of(1)).example(example).check(seed=1)
    assert (result.to_dict()["status"], result.count, result.is_flaky) == (status, 1, False)


def test_an_example_that_fails_only_once_is_flaky():
    answers = iter([False, True])
    result = claim(lambda n: next(answers), digits).example(1).check(seed=1).assert_falsified()
    assert result.is_flaky
    assert "failed 0 of 1 replay" in str(result)


def test_only_examples_that_meet_the_precondition_count_as_tested():
    prop = claim(lambda n: n > 9, digits).implies(lambda n: True).example(0)
    assert prop.check(tries=5, seed=1).is_exhausted
    result = prop.example(10).example(11).check(tries=5, seed=1)
    assert "nothing but 2 examples" in str(result.assert_satisfied(exhausted=True))
    assert "and 2 examples" in str(prop.example(10).example(11).check(tries=0).assert_satisfied())


def test_around_cannot_swallow_the_error():
    result = claim(lambda n: 1 / n > 0, digits).check(seed=1, around=lambda: suppress(Exception))
    assert (type(result.error), result.sample) == (ZeroDivisionError, (0,))


def test_a_numpy_number_is_not_a_boolean():
    result = claim(lambda n: np.int64(1), digits).check(seed=1)
    assert type(result.assert_erroneous().error) is TypeError


def test_shrinks_counts_the_smaller_failures():
    failures = []

    def below_500(n):
        if n >= 500:
            failures.append(n)
        return n < 500

    result = claim(below_500, Gen.choose(0, 10**6).exclude(500)).check(seed=1)
    assert result.shrinks == len(set(accumulate(failures, min))) - 1 > 0


def test_elapsed_lies_within_the_call():
    started = time.monotonic()
    results = [prop.check(tries=1) for prop in (finished, finished & finished)]
    assert all(0 <= result.elapsed <= time.monotonic() - started for result in results)


def test_around_sees_the_error_of_its_case():
    seen = []

    @contextmanager
    def transaction():
        try:
            yield
        except ZeroDivisionError as error:
            seen.append(error)
            raise

    result = claim(lambda n: 1 / 0, digits).check(seed=1, around=transaction)
    assert result.assert_erroneous().error in seen


def test_around_must_give_a_context_manager():
    error = finished.check(seed=1, around=lambda: 5).assert_erroneous().error
    assert str(error).startswith("around() must return a context manager, but returned 5.")


def test_a_failing_example_has_only_its_own_notes():
    prop = claim(lambda n: note(n) or n != 11, digits).example(10).example(11)
    assert prop.check(seed=1).assert_falsified().notes == ("11",)


def test_an_example_of_any_class_is_fresh_for_each_run():
    given = SimpleNamespace(items=[])
    prop = claim(lambda box: box.items.append(1) or len(box.items) == 1, digits).example(given)
    assert [prop.check(tries=0).is_satisfied for _ in range(2)] == [True, True]
    assert given.items == []


def test_skipping_exactly_max_skipped_is_allowed():
    turns = cycle([True, False])
    prop = claim(lambda n: next(turns), digits).implies(lambda n: True)
    assert prop.check(tries=10, max_skipped=0.5).assert_satisfied().skipped == 5


def test_of_passes_each_kind_of_parameter_its_own_value():
    def mixed(a: Literal["a"], b: Literal["b"], /, *, c: Literal["c"]) -> bool:
        return (a, b, c) == ("a", "b", "c")

    assert Property.of(mixed).prove().is_proved
    with pytest.raises(TypeError, match=r"Property\.of .*5"):
        Property.of(5)
