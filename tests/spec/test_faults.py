import json

import pytest

from propcheck import Spec
from tests.spec.models import counter, ring

SMALL = ring(3).invariant("SMALL", lambda n: n < 3).rule("MOVES", then=lambda b, a: a != b)


def summary(report):
    return {name: (it.status, it.caught_by) for name, it in report.outcomes.items()}


def test_each_status():
    spec = (
        SMALL.fault("jump", lambda b, a: 7, when=lambda b, a: b == 1)
        .fault("backwards", lambda b, a: (b - 1) % 3)
        .fault("idle", lambda b, a: 7, when=lambda b, a: False)
        .fault("typo", lambda b, a: a.missing)
    )
    assert spec.exhaustive().is_proved
    report = spec.faults()
    assert summary(report) == {
        "jump": ("caught", "SMALL"),
        "backwards": ("missed", None),
        "idle": ("never applied", None),
        "typo": ("inconclusive", None),
    }
    assert [step.after for step in report.outcomes["jump"].trace] == [1, 7]
    assert (report.unexercised, bool(report)) == (("MOVES",), False)
    assert json.loads(json.dumps(report.to_dict()))["outcomes"]["jump"]["trace"][1]["after"] == "7"
    assert "AttributeError" in str(report)
    sampled = spec.sample_faults(tries=5, seed=1)
    assert summary(sampled) == summary(report) | {"backwards": ("inconclusive", None)}
    assert str(sampled).endswith("Seed 1.")


def test_the_named_requirement_must_be_the_one():
    SMALL.fault("stuck", lambda b, a: b, caught_by="MOVES").faults().assert_satisfied()
    with pytest.raises(AssertionError, match='Caught by "MOVES", where "SMALL" was expected'):
        SMALL.fault("stuck", lambda b, a: b, caught_by="SMALL").faults().assert_satisfied()


def test_a_new_deadlock_a_lost_goal_or_an_unanswered_request_catches_a_fault():
    spec = Spec.from_(0).action("inc", lambda n: (n + 1) % 3, when=lambda n: n < 3)
    stops = spec.fault("f", lambda b, a: 9)
    assert summary(stops.faults()) == {"f": ("caught", "deadlock")}
    assert summary(stops.sample_faults(tries=3)) == {"f": ("caught", "deadlock")}
    goal = spec.reachable("TWO", lambda n: n == 2).fault("f", lambda b, a: 9, caught_by="TWO")
    assert summary(goal.faults()) == {"f": ("caught", "TWO")}
    asks = spec.response("R", trigger=lambda b, a: b == 0, response=lambda b, a: True, within=1)
    assert summary(asks.terminal(bool).fault("f", lambda b, a: 9).faults()) == {
        "f": ("caught", "R")
    }


def test_an_old_deadlock_catches_nothing():
    spec = Spec.from_(0).action("inc", lambda n: n + 1, when=lambda n: n < 2)
    assert summary(spec.fault("f", lambda b, a: 2).faults()) == {"f": ("missed", None)}
    assert not spec.fault("f", lambda b, a: 2).sample_faults(tries=3).outcomes["f"].caught_by
    report = spec.fault("f", lambda b, a: 5).faults()
    assert not report
    report.assert_satisfied(allow=["deadlock"])


def test_the_unfaulted_spec_must_pass():
    report = SMALL.invariant("ZERO", lambda n: n == 0).fault("f", lambda b, a: 7).faults()
    assert summary(report) == {"f": ("inconclusive", None)}
    assert repr(report) == "<FaultReport Not satisfied: the spec fails without any fault>"
    with pytest.raises(AssertionError, match='Violated: "ZERO"'):
        report.assert_satisfied()


def test_a_limit_leaves_a_fault_inconclusive():
    report = counter(3).fault("f", lambda b, a: a + 10).faults(max_states=20)
    assert summary(report) == {"f": ("inconclusive", None)}


def test_a_fault_can_be_limited_to_an_argument():
    spec = (
        Spec.from_(0).action("set", lambda n, k: k, over=[0, 1, 2]).invariant("I", lambda n: n < 3)
    )
    report = spec.symmetry(abs).fault("f", lambda b, a: 3, on="set", arg=lambda k: k == 1).faults()
    assert report.outcomes["f"].trace == (("set", 1, 0, 3),)


def test_a_fault_caught_by_an_exception_shows_it():
    report = SMALL.fault("text", lambda b, a: str(a), caught_by="SMALL").faults().assert_satisfied()
    heading, error = str(report).split("\n\n")[2].splitlines()
    assert heading == '  "text" was caught by an exception in "SMALL":'
    assert error.startswith("    TypeError: '<' not supported between instances of 'str' and 'int'")
