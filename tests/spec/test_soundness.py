import itertools
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import pytest

from propcheck import Spec
from tests.spec.models import counter, example, ring

modes = pytest.mark.parametrize("check", [Spec.exhaustive, lambda s: s.sample(tries=20, seed=0)])


def test_equal_hashes_are_not_equal_states():
    spec = Spec.from_(0).action("down", lambda n: n - 1, when=lambda n: n > -5)
    assert spec.exhaustive().states == spec.sample(tries=1).states == 6


def test_python_equates_what_it_equates():
    class Pair(NamedTuple):
        first: int

    spec = Spec.from_(1, True, 1.0, (1,), Pair(1)).action("stay", lambda s: s)
    assert spec.exhaustive().states == 2


def test_identity_equality_is_pointed_out():
    class Box:
        def __init__(self):
            self.items = []

    report = Spec.from_(Box()).action("copy", lambda s: Box()).exhaustive(max_states=50)
    assert (report.is_closed, report.violation) == (False, None)
    assert "No state was ever revisited" in str(report)


def fails_at_two(*states):
    return 1 / (2 - states[0]) > 0


def none_at_two(*states):
    return None if states[0] == 2 else True


@modes
@pytest.mark.parametrize(
    ("bad", "error"), [(fails_at_two, ZeroDivisionError), (none_at_two, TypeError)]
)
@pytest.mark.parametrize(
    ("declare", "culprit", "length"),
    [
        (lambda bad: ring(5).action("X", abs, when=bad), "X", 2),
        (lambda bad: ring(5).action("X", lambda n: bad(n) and n), "X", 2),
        (lambda bad: ring(5).invariant("X", bad), "X", 2),
        (lambda bad: ring(5).reachable("X", bad), "X", 2),
        (lambda bad: ring(5).rule("X", then=bad), "X", 3),
        (lambda bad: ring(5).never("X", lambda b, a: False, when=bad), "X", 3),
        (lambda bad: ring(5).response("X", trigger=bad, response=min, within=9), "X", 3),
        (lambda bad: ring(5).boundary(bad), "boundary", 2),
        (lambda bad: ring(5).symmetry(lambda n: bad(n) and n), "symmetry", 2),
        (
            lambda bad: Spec.from_(2).action("no", abs, when=lambda n: 0).terminal(bad),
            "terminal",
            0,
        ),
    ],
)
def test_an_exception_or_none_is_a_violation(check, bad, error, declare, culprit, length):
    report = check(declare(bad))
    assert (report.violation.requirement, len(report.violation.trace)) == (culprit, length)
    with pytest.raises(AssertionError) as raised:
        report.assert_satisfied()
    assert isinstance(raised.value.__cause__, error)
    assert "<propcheck" not in str(report)
    assert "Broken" not in str(report)


@modes
@pytest.mark.parametrize("result", [None, [1]])
def test_a_bad_state_between_spot_checks_is_blamed_on_its_step(check, result):
    spec = Spec.from_(0).action("inc", lambda n: result if n == 40 else (n or 0) + 1)
    violation = check(spec).violation
    assert (violation.requirement, len(violation.trace)) == ("inc", 40)
    assert isinstance(violation.error, TypeError)


def test_a_generator_is_not_taken_for_true():
    violation = ring(2).invariant("X", lambda n: (False for _ in "a")).exhaustive().violation
    assert "needs all(...)" in str(violation.error)


class Plain:
    def __init__(self):
        self.n = 0


@dataclass(frozen=True)
class Hiding:
    log: list = field(default_factory=list, compare=False)
    seen: set = field(default_factory=set, compare=False)
    table: dict = field(default_factory=dict, compare=False)


@modes
@pytest.mark.parametrize(
    ("create", "mutate"),
    [
        (Plain, lambda s: setattr(s, "n", 1)),
        (lambda: (Plain(),), lambda s: setattr(s[0], "n", s[0].n + 1)),
        (Hiding, lambda s: s.log.append(1)),
        (Hiding, lambda s: s.seen.add(1)),
        (Hiding, lambda s: s.table.update(a=1)),
    ],
)
def test_a_step_that_mutates_is_caught(check, create, mutate):
    report = check(Spec.from_(create()).action("bump", lambda s: mutate(s) or s))
    assert "mutated" in str(report.violation.error)


def test_caches_enums_and_nan_are_not_mutations():
    class Lazy:
        def __init__(self):
            self.parts = Enum("Colour", "RED").RED, float("nan"), b"x"

        @cached_property
        def me(self):
            return self

    assert Spec.from_(Lazy()).action("look", lambda s: s.me).exhaustive().is_proved


@modes
def test_a_step_that_is_not_deterministic_is_caught(check):
    ticks = itertools.count()
    report = check(Spec.from_(0).action("read", lambda n: next(ticks) % 2))
    assert "not deterministic" in str(report.violation.error)


def test_a_counterexample_that_does_not_replay_is_not_believed():
    answers = itertools.chain([True, False], itertools.repeat(True))
    report = ring(3).invariant("X", lambda n: next(answers)).exhaustive()
    assert "'X' failed once, but not on a replay" in str(report.violation.error)


def test_a_guard_that_changes_its_mind_is_caught():
    answers = iter([True])
    spec = Spec.from_(0).action("go", lambda n: 1, when=lambda n: next(answers, False))
    assert "'go' was enabled once" in str(spec.exhaustive().violation.error)


@pytest.mark.parametrize(
    ("spec", "aspect"),
    [
        (counter(9).symmetry(lambda n: n % 2).invariant("X", lambda n: n < 2), "what holds"),
        (ring(4).symmetry(lambda n: n % 2).reachable("X", lambda n: n == 2), "what holds"),
        (counter(9).symmetry(lambda n: min(n, 0) if n == 2 else n), "where their steps lead"),
        (ring(4).symmetry(lambda n: n % 2).never("X", lambda b, a: b == 2), "where their steps"),
    ],
)
def test_a_wrong_symmetry_is_caught(spec, aspect):
    violation = spec.exhaustive().violation
    assert violation.requirement == "symmetry"
    assert aspect in str(violation.error)


def test_a_right_symmetry_shrinks_the_space_and_traces_show_real_states():
    commit = example("two_phase_commit")
    spec = commit["two_phase_commit"](3).symmetry(commit["unordered"])
    assert (spec.exhaustive().states, spec.exhaustive().is_proved) == (80, True)
    trace = spec.invariant("X", lambda s: s.decision != "committed").exhaustive().violation.trace
    assert len(trace) == 7
    assert all(one.after == two.before for one, two in itertools.pairwise(trace))
