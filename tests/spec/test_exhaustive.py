from typing import NamedTuple

import pytest

from benchmarks.stateful import eight_puzzle
from propcheck import Spec, Step
from tests.spec.models import actions, counter, example, jugs, ring


def test_two_phase_commit_has_the_published_counts():
    commit = example("two_phase_commit")["two_phase_commit"]
    three = commit(3).exhaustive()
    assert (three.states, three.transitions, three.is_proved) == (288, 1145, True)
    assert commit(5).exhaustive().states == 8832


def test_the_jugs_have_the_published_counts_and_a_shortest_solution():
    report = jugs().exhaustive()
    assert (report.states, report.transitions) == (16, 96)
    violation = jugs().invariant("NOT-FOUR", lambda s: s[1] != 4).exhaustive().violation
    assert (violation.requirement, len(violation.trace), violation.error) == ("NOT-FOUR", 6, None)
    assert violation.trace[0] == Step("fill big", None, (0, 0), (0, 5))


def test_the_eight_puzzle_has_the_published_counts():
    model = eight_puzzle()
    [(name, step, guard, over)] = model.actions
    report = Spec.from_(model.initial).action(name, step, when=guard, over=over).exhaustive()
    assert (report.states, report.depth) == (181_440, 31)


def test_an_invariant_is_checked_in_every_initial_state():
    spec = Spec.from_(1, 0, 1).action("stay", lambda n: n)
    assert spec.exhaustive().states == 2
    assert spec.invariant("POSITIVE", lambda n: n > 0).exhaustive().violation.trace == ()


def test_rules_see_self_loops_and_steps_into_known_states():
    back = ring(3).never("WRAPS", lambda b, a: a < b).exhaustive()
    loop = ring(1).rule("MOVES", then=lambda b, a: a != b).exhaustive()
    assert (len(back.violation.trace), len(loop.violation.trace)) == (3, 1)


def test_the_requirement_declared_first_is_blamed():
    def rule(spec):
        return spec.rule("RULE", then=lambda b, a: False)

    def invariant(spec):
        return spec.invariant("INVARIANT", lambda n: n == 0)

    assert rule(invariant(ring(3))).exhaustive().violation.requirement == "INVARIANT"
    assert invariant(rule(ring(3))).exhaustive().violation.requirement == "RULE"


def test_counts_follow_on_arg_and_when():
    report = (
        ring(4)
        .action("add", lambda n, k: (n + k) % 4, over={2, 1, 3}, when=lambda n, k: k < 3)
        .invariant("ALL", lambda n: True)
        .rule("ON", on=["add"], then=lambda b, a: True)
        .rule("ARG", arg=lambda k: k == 2, then=lambda b, a: a == (b + 2) % 4)
        .never("WHEN", lambda b, a: 0, when=lambda b, a: b == 0)
        .reachable("ODD", lambda n: n % 2 == 1)
        .exhaustive()
    )
    assert report.triggered == {"ALL": 4, "ON": 8, "ARG": 4, "WHEN": 3, "ODD": 2}
    assert report.fired == {("inc", None): 4, ("add", 1): 4, ("add", 2): 4, ("add", 3): 0}
    assert (report.never_fired, report.is_proved) == ((("add", 3),), True)


def test_a_boundary_prunes_after_checking_the_step_that_leaves():
    spec = counter().boundary(lambda n: n <= 5)
    report = spec.reachable("NEAR", lambda n: n == 5).exhaustive()
    assert (report.states, report.transitions, report.pruned, report.deadlocks) == (6, 6, 1, 0)
    assert (report.is_closed, report.is_satisfied, report.is_proved) == (True, True, False)
    assert len(spec.never("SIX", lambda b, a: a == 6).exhaustive().violation.trace) == 6


@pytest.mark.parametrize(
    ("declare", "summary"),
    [
        (lambda spec: spec.reachable("X", lambda n: n == 9), 'no state meets "X"'),
        (lambda spec: spec.eventually("X", lambda n: n == 9), 'no state meets "X"'),
        (lambda spec: spec.never("X", min, when=lambda b, a: b == 9), 'nothing triggers "X"'),
        (lambda spec: spec.leads_to("X", lambda n: n == 9, bool), 'nothing triggers "X"'),
    ],
)
def test_a_requirement_that_the_boundary_leaves_idle_is_vacuous(declare, summary):
    report = declare(counter().boundary(lambda n: n <= 5)).exhaustive()
    assert repr(report) == f"<SpecReport Vacuous: {summary} inside the boundary>"
    assert not report
    report.assert_satisfied(allow=["vacuous"])


def test_deadlocks_do_not_stop_the_search():
    spec = Spec.from_(0).action("go", lambda n, k: n + k, over=[1, 3], when=lambda n, k: n < 2)
    report = spec.terminal(lambda n: n == 4).exhaustive()
    assert (report.deadlocks, report.is_closed, actions(report.deadlock_trace)) == (2, True, ["go"])


@pytest.mark.parametrize(
    ("finding", "check"),
    [
        ("deadlock", Spec.from_(0).action("no", abs, when=lambda n: False).exhaustive),
        ("incomplete", lambda: counter().exhaustive(max_states=5)),
        ("vacuous", ring(2).never("N", lambda b, a: True, when=lambda b, a: False).exhaustive),
    ],
)
def test_a_finding_fails_unless_allowed(finding, check):
    report = check()
    assert not report
    with pytest.raises(AssertionError, match=finding):
        report.assert_satisfied(allow=["unresolved"])
    assert report.assert_satisfied(allow=finding) is report


def test_an_unreached_goal_cannot_be_allowed():
    report = ring(2).reachable("TWO", lambda n: n == 2).exhaustive()
    assert (report.unreached, report.never_triggered) == (("TWO",), ())
    with pytest.raises(AssertionError, match='no state meets "TWO"'):
        report.assert_satisfied(allow=["vacuous"])
    with pytest.raises(ValueError, match="cannot allow 'unreached'"):
        report.assert_satisfied(allow=["unreached"])


@pytest.mark.parametrize("limit", [{"max_states": 4}, {"max_depth": 3}])
def test_a_limit_is_closure_only_when_nothing_is_left(limit):
    assert ring(4).exhaustive(**limit).is_proved
    report = ring(5).exhaustive(**limit)
    assert (report.is_closed, report.states, report.depth) == (False, 4, 3)


def test_nothing_past_max_depth_is_reported():
    report = ring(4).never("WRAPS", lambda b, a: a < b).exhaustive(max_depth=3)
    assert (report.violation, report.is_closed) == (None, False)


def test_an_infinite_model_says_which_field_grows():
    class State(NamedTuple):
        flag: bool
        seq: int

    spec = (
        Spec.from_(State(False, 0))
        .action("flip", lambda s: s._replace(flag=not s.flag))
        .action("send", lambda s: s._replace(seq=s.seq + 1))
    )
    for each in (spec, spec.symmetry(tuple)):
        text = str(each.exhaustive(max_states=100))
        assert "not closed" in text
        assert "seq (51), flag (2)" in text
        assert "revisited" not in text
    assert "stopped at time=0.01" in str(spec.exhaustive(time=0.01))
