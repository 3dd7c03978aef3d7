"""Answers that are true by accident must not make a pass."""

import os
import subprocess
import sys

import pytest

from propcheck import Machine, Spec
from tests.spec.models import EXAMPLES, ring

RING = ring(2)
IDLE = Machine.def_("m", actual=list).command("size", actual=len)


def yes(*_):
    return True


def no(*_):
    return False


def error_of(spec):
    violation, sampled = spec.exhaustive().violation, spec.sample(tries=2, seed=0).violation
    assert bool(violation) == bool(sampled)
    return violation and violation.error


def conform_error(apply, **mode):
    violation = RING.conform(list, apply, **mode).violation
    return violation and violation.error


passing = pytest.mark.parametrize(
    "check",
    [
        lambda f: error_of(RING.invariant("X", f)),
        lambda f: error_of(RING.reachable("X", f)),
        lambda f: error_of(RING.rule("X", then=f)),
        lambda f: error_of(RING.response("X", trigger=yes, response=f, within=1)),
        lambda f: error_of(RING.response("X", trigger=yes, response=no, cancel=f, within=1)),
        lambda f: error_of(Spec.from_(0).action("no", abs, when=no).terminal(f)),
        lambda f: conform_error(f, exhaustive=True),
        lambda f: conform_error(f, tries=2, seed=0),
        lambda f: error_of(RING.eventually("X", f)),
        lambda f: error_of(RING.leads_to("X", yes, f)),
        lambda f: error_of(RING.settles("X", f)),
        lambda f: RING.check_log(["a"], f).violation.error,
        lambda f: IDLE.invariant("X", f).check(tries=2, seed=0).error,
    ],
)
selecting = pytest.mark.parametrize(
    "check",
    [
        lambda f: error_of(RING.action("X", abs, when=f)),
        lambda f: error_of(RING.rule("X", then=yes, when=f)),
        lambda f: error_of(RING.leads_to("X", f, yes)),
        lambda f: IDLE.command("X", actual=len, when=f).check(tries=9, seed=0).error,
    ],
)


@passing
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([False, False], "[False, False], which is true whatever it holds.\nHint: combine"),
        ((False, "why"), "(False, 'why'), which is true whatever it holds.\nHint: combine"),
        ({False}, "{False}, which is true whatever it holds.\nHint: combine"),
        ("".isdigit, "str.isdigit without calling it.\nHint: are the () missing?"),
        (bool, "bool without calling it."),
    ],
)
def test_an_answer_that_is_always_true_is_refused(check, answer, message):
    assert f" returned {message}" in str(check(lambda *_: answer))


@passing
@pytest.mark.parametrize("answer", [1, "too big", ("a", "b"), [0], map(bool, [0])])
def test_only_a_boolean_makes_a_pass(check, answer):
    assert "and not True or False" in str(check(lambda *_: answer))


@selecting
def test_a_guard_refuses_only_an_uncalled_function(check):
    assert "returned str.isdigit without calling it" in str(check(lambda *_: "".isdigit))
    assert check(lambda *_: (False, True)) is None
    assert check(lambda *_: ValueError) is None


@pytest.mark.parametrize(
    "spec",
    [
        RING.action("quit", lambda _: sys.exit(0)),
        RING.invariant("X", lambda _: sys.exit(0)),
        Spec.from_(0).action("no", abs, when=no).terminal(lambda _: sys.exit(0)),
    ],
)
def test_an_exit_is_a_violation(spec):
    assert isinstance(error_of(spec), SystemExit)


def test_a_function_whose_asserts_were_removed_is_refused(tmp_path):
    (script := tmp_path / "optimised.py").write_text(
        """
from propcheck import Spec

def of_state(state):
    assert False
    return True

def of_two(one, other):
    assert False
    return True

spec = Spec.from_(0).action("stay", abs)
for declare in (
    lambda: spec.invariant("X", of_state),
    lambda: spec.settles("X", of_state),
    lambda: spec.rule("X", then=of_two),
    lambda: spec.conform(list, of_two),
    lambda: spec.check_log([0], of_two),
):
    try:
        declare()
    except RuntimeError as error:
        print(error)
"""
    )
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES.parents[1])}
    output = subprocess.check_output([sys.executable, "-O", script], text=True, env=environment)
    assert output.count("removes assert statements") == 5


def test_a_walk_needs_a_step():
    with pytest.raises(ValueError, match="needs steps to be at least 1, but got 0"):
        RING.sample(steps=0)


def test_a_command_that_returns_a_generator_is_refused():
    result = IDLE.command("scan", actual=lambda items: (1 / 0 for _ in "x")).check(seed=0)
    assert 'The actual side of "scan" returned a generator' in str(result.error)


def test_only_the_asserts_that_a_verdict_rests_on_are_missed(tmp_path):
    (script := tmp_path / "optimised.py").write_text(
        """
from propcheck import Property, Spec

def positive(n):
    assert n >= 0

def mine(n):
    positive(n * n)
    assert isinstance(n, int)
    return n

def push(items, n):
    assert isinstance(items, list)
    items.append(n)

def pushes(n):
    push(items := [], n)
    return items == [n]

def holds(n):
    push([], n)
    assert n != n
    return True

def both(n):
    positive(n)
    return n == n

def calls(n):
    mine(n)

def outcome(declare):
    try:
        return "ran" if declare() else "failed"
    except RuntimeError as error:
        return "refused" if "removes assert" in str(error) else error

ints = Property.def_("p").for_all(int)
for rule in (lambda n: mine(n) == n, pushes, lambda n: mine(n) != n):
    print(outcome(lambda: ints.such_that(rule).check(tries=3, store=False)))
for rule in (lambda n: holds(n), lambda n: push([], n) is None, both):
    print(outcome(lambda: ints.such_that(rule).check(tries=3)))
print(outcome(lambda: ints.asserting(calls).check(tries=3)))
print(outcome(lambda: Spec.from_(0).action("go", lambda n: mine(n)).exhaustive()))
"""
    )
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES.parents[1])}
    output = subprocess.check_output([sys.executable, "-O", script], text=True, env=environment)
    assert output.split() == ["ran", "ran", "failed", *["refused"] * 5]
