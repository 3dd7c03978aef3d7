import copy
import json
import pickle
from dataclasses import FrozenInstanceError

import pytest

from propcheck import Erroneous, Exhausted, Falsified, Gen, Satisfied
from tests.helpers import claim

digits = Gen.choose(0, 9)


def below_five(n):
    assert n < 5
    return True


@pytest.fixture
def results():
    made = {
        Satisfied: claim(lambda n: True, digits).classify(lambda n: "all").check(tries=10, seed=1),
        Exhausted: claim(lambda n: False, digits).implies(bool).check(tries=10, seed=1),
        Falsified: claim(below_five, digits).check(seed=1),
        Erroneous: claim(lambda n: 1 / n > 0, digits).check(seed=1),
    }
    assert all(result.count for result in made.values())  # or the unused ones would be unread
    return made


@pytest.mark.parametrize(
    ("state", "flags"),
    [
        (Satisfied, {"satisfied"}),
        (Exhausted, {"satisfied", "exhausted"}),
        (Falsified, {"falsified"}),
        (Erroneous, {"erroneous"}),
    ],
)
def test_flags(results, state, flags):
    result = results[state]
    assert [each for each in results if isinstance(result, each)] == [state]
    assert bool(result) is (state is Satisfied)
    for flag in ("satisfied", "exhausted", "falsified", "erroneous", "proved", "flaky"):
        assert getattr(result, f"is_{flag}") is result.to_dict()[f"is_{flag}"] is (flag in flags)


def test_members_of_a_pass(results):
    result = results[Satisfied]
    assert (result.property_name, result.count, result.skipped, result.seed) == ("test", 10, 0, 1)
    assert (result.sample, result.original_sample, result.error, result.replay) == (None,) * 4
    assert (result.shrinks, result.notes, result.parts) == (0, (), ())
    assert result.elapsed > 0
    assert repr(result) == "Satisfied('test', count=10)"
    assert repr(result.labels) == "{'all': 10}"


def test_no_tries_is_exhausted():
    assert claim(lambda n: False, digits).check(tries=0).is_exhausted


def test_the_error_is_from_the_run_on_the_sample():
    def raises(n):
        if n > 500:
            raise KeyError(n)
        return True

    result = claim(raises, Gen.choose(0, 10**6)).check(seed=1)
    assert repr(result).endswith("sample=(501,), error=KeyError(501))")


def test_match(results):
    def describe(result):
        match result:
            case Falsified((n,)):
                return n
            case Erroneous(ZeroDivisionError()):
                return "error"
            case Exhausted(skipped=skipped):
                return skipped
            case Satisfied():
                return "pass"

    assert [describe(result) for result in results.values()] == ["pass", 10, 5, "error"]


def test_a_result_is_a_frozen_value(results):
    result = results[Satisfied]
    with pytest.raises(FrozenInstanceError):
        result.count = 0
    with pytest.raises(TypeError):
        result.labels["all"] = 0
    assert len({*results.values(), claim(below_five, digits).check(seed=1)}) == 4
    for result in results.values():
        assert pickle.loads(pickle.dumps(result)) == copy.copy(result) == result


def test_assert_satisfied_raises_the_report(results):
    for result in (results[Falsified], results[Erroneous]):
        with pytest.raises(AssertionError) as raised:
            result.assert_satisfied()
        assert (str(raised.value), raised.value.__cause__) == (str(result), result.error)


def test_assert_satisfied_and_exhaustion(results):
    passed, exhausted = results[Satisfied], results[Exhausted]
    assert passed.assert_satisfied() is passed.assert_satisfied(exhausted=False) is passed
    assert exhausted.assert_satisfied(exhausted=True) is exhausted
    assert exhausted.assert_satisfied(exhausted=None) is exhausted
    assert passed.assert_satisfied(exhausted=None) is passed
    with pytest.raises(AssertionError, match=r"^Exhausted"):
        exhausted.assert_satisfied()
    with pytest.raises(AssertionError, match=r"^Expected an exhausted result"):
        passed.assert_satisfied(exhausted=True)


@pytest.mark.parametrize("expected", [Falsified, Erroneous])
def test_asserting_a_failure(results, expected):
    word = expected.__name__.lower()
    wanted = results.pop(expected)
    assert getattr(wanted, f"assert_{word}")() is wanted
    for result in results.values():
        with pytest.raises(AssertionError, match=f"^Expected an? {word} result"):
            getattr(result, f"assert_{word}")()


def test_to_dict_is_ready_for_json():
    prop = claim(lambda data, x: False, Gen.of(b"\xff"), Gen.of(float("nan")))
    data = (prop | prop).check(seed=1).to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    assert (data["status"], data["sample"]) == ("falsified", [r"b'\xff'", "nan"])
    assert [part["parameters"] for part in data["parts"]] == [["data", "x"]] * 2


def test_to_dict_shows_an_error_only_where_there_is_one(results):
    assert results[Satisfied].to_dict()["error"] is None
    assert results[Erroneous].to_dict()["error"] == "ZeroDivisionError('division by zero')"


def test_a_single_skipped_try_is_explained_and_fails_despite_an_example():
    prop = claim(lambda n: n > 9, digits).implies(lambda n: True)
    assert "Every generated input was skipped." in str(prop.example(10).check(tries=1))
    with pytest.raises(AssertionError, match=r"^Exhausted"):
        prop.example(10).check(tries=1).assert_satisfied()
