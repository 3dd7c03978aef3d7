import itertools
import os
import re
import runpy
import threading
import unittest
from functools import partial

import pytest

from propcheck import Gen, Spec, WorkerCrashed, assume, draw, note
from propcheck.spec import _walks
from tests.spec.models import actions, counter, example, jugs, ring

NOISY = (
    Spec.from_(0)
    .action("idle", lambda n: n)
    .action("add", lambda n, k: n + k, over=[1, 2, 3])
    .action("reset", lambda n: 0, when=lambda n: n > 0)
)
SMALL = NOISY.invariant("SMALL", lambda n: n < 9)


@pytest.mark.parametrize("seed", range(5))
def test_a_failing_walk_is_shrunk_and_replays(seed):
    report = SMALL.sample(seed=seed)
    assert [step.arg for step in report.violation.trace] == [3, 3, 3]
    again = SMALL.sample(replay=report.replay, tries=0)
    assert again.violation == report.violation
    assert "NEVER" not in str(again)
    assert f'replay="{report.replay}"' in str(report)


def test_a_token_from_another_spec_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        jugs().sample(replay=SMALL.sample(seed=0).replay)


def test_walks_are_full_length_and_prove_nothing():
    report = ring(3).reachable("TWO", lambda n: n == 2).rule("R", then=lambda b, a: True)
    report = report.reachable("NINE", lambda n: n == 9).sample(tries=4, steps=10)
    assert (report.count, report.transitions, report.states, report.depth) == (4, 40, 3, 10)
    assert report.triggered == {"TWO": 1, "R": 40, "NINE": 0}
    assert (report.is_closed, report.is_proved) == (False, False)
    assert repr(report) == '<SpecReport Vacuous: no state meets "NINE">'
    report.assert_satisfied(allow=["vacuous"])


@pytest.mark.parametrize(
    "declare",
    [
        lambda spec: spec.reachable("X", lambda n: n == 30),
        lambda spec: spec.never("X", lambda b, a: False, when=lambda b, a: b == 30),
        lambda spec: spec.leads_to("X", lambda n: n == 30, lambda n: n == 0),
    ],
)
def test_what_walks_miss_is_vacuous_only_if_no_walk_could_meet_it(declare, monkeypatch):
    monkeypatch.setattr(_walks, "_SEARCHED_STATES", 100)
    assert declare(ring(30)).sample(tries=2, steps=3).to_dict()["findings"] == ["vacuous"]
    assert not declare(counter().boundary(lambda n: n < 20)).sample(tries=2, steps=3)
    skipping = ring(30).action("skip", lambda n: assume(n < 20) or n)
    for spec in (ring(31), Spec.from_(31).action("inc", lambda n: n + 1), skipping):
        assert declare(spec).sample(tries=2, steps=3).is_satisfied


def test_no_walks_is_no_pass():
    assert not ring(3).sample(tries=0)


def test_weights_are_for_actions_and_not_for_their_arguments():
    spec = Spec.from_(0).action("one", abs, weight=3).action("many", min, over=range(10))
    report = spec.sample(tries=300, seed=1)
    assert report.fired["one", None] / report.transitions == pytest.approx(0.75, abs=0.04)
    assert report.never_fired == ()


def test_a_deadlock_is_counted_and_its_walk_shrunk():
    spec = Spec.from_(0).action("idle", abs, when=lambda n: n < 4, weight=5)
    report = spec.action("inc", lambda n: n + 1, when=lambda n: n < 4).sample(tries=20, seed=1)
    assert (report.deadlocks, actions(report.deadlock_trace)) == (1, ["inc"] * 4)
    report.assert_satisfied(allow=["deadlock"])


def test_a_walk_ends_at_the_boundary():
    report = counter().boundary(lambda n: n <= 5).sample(tries=2)
    assert (report.states, report.pruned, report.transitions, report.deadlocks) == (6, 1, 12, 0)


def test_a_long_run_stops_counting_states(monkeypatch):
    monkeypatch.setattr(_walks, "MOST_STATES", 5)
    assert "counted only up to 5" in str(counter().sample(time=0.02))


@pytest.mark.parametrize("spec", [SMALL, NOISY.boundary(lambda n: n < 9)])
def test_workers_change_nothing(spec):
    assert spec.sample(tries=60, seed=3, workers=2) == spec.sample(tries=60, seed=3)


class Adder:
    def __init__(self):
        self.total = 0

    def follows(self, step):
        self.total = 0 if step.action == "reset" else (self.total + (step.arg or 0)) % 7
        return self.total == step.after


def record(steps, step):
    steps.append(step)
    return True


modes = pytest.mark.parametrize("mode", [{"seed": 0, "tries": 30}, {"exhaustive": True}])


@modes
def test_conform_finds_a_shortest_departure_and_closes_every_instance(mode):
    made, closed = [], []
    spec = NOISY.boundary(lambda n: n < 20)
    report = spec.conform(
        lambda: made.append(Adder()) or made[-1], Adder.follows, close=closed.append, **mode
    )
    assert (report.violation.requirement, len(report.violation.trace)) == ("conform", 3)
    assert made == closed
    assert NOISY.boundary(lambda n: n < 4).conform(Adder, Adder.follows, **mode).is_satisfied


@modes
@pytest.mark.parametrize("fail", [lambda: 1 / 0, lambda: pytest.fail("no")])
def test_an_exception_fails(mode, fail):
    violation = ring(5).conform(list, lambda _, s: s.after != 2 or fail(), **mode).violation
    assert (len(violation.trace), violation.error is None) == (2, False)


class Tally:
    total = 0

    def add(self):
        assert self.total >= 0
        self.total = (self.total + 1) % 3

    def check(self, expected):
        assert self.total == expected

    def follow(self, step):
        self.add()
        self.agree(step)

    def agree(self, step):
        assert self.total == step.after


def expect_equal(one, other):
    assert one == other


def asserts(real, step):
    real.add()
    assert real.total == step.after


def uses_a_helper(real, step):
    real.add()
    expect_equal(real.total, step.after)


def uses_a_method(real, step):
    real.add()
    real.check(step.after)


def uses_unittest(real, step):
    real.add()
    unittest.TestCase().assertEqual(real.total, step.after)


def compares_nothing(real, step):
    real.add()


def forgets_its_return(real, step):
    assert step.action == "inc"
    real.add()
    real.total == step.after  # noqa: B015


def returns_on_one_branch(real, step):  # noqa: RET503
    real.add()
    if step.after == 1:
        return real.total == 1


class Driver(Tally):
    def inc(self, step):
        self.add()
        assert self.total == step.after

    def do_inc(self, expected):
        self.add()
        expect_equal(self.total, expected)

    def on_inc(self, step):
        self.add()
        return self.total == step.after

    def dispatch(self, move):
        getattr(self, move.action)(move)


def raises(real, step):
    real.add()
    if real.total != step.after:
        raise ValueError(real.total)


def need_equal(one, other):
    if one != other:
        raise ValueError(one)


def refuses_only_other_actions(real, step):
    if step.action != "inc":
        raise ValueError(step.action)
    real.add()


def keeps_its_answer(real, step):
    if step.action not in ("inc", "add"):
        raise ValueError(step.action)
    agrees = real.total == step.after  # noqa: F841


def through(handlers):
    def apply(real, step):
        handlers[step.action](real, step)

    return apply


HANDLERS = {"inc": asserts}


@modes
@pytest.mark.parametrize(
    "apply",
    [
        lambda real, step: getattr(real, step.action)(step),
        lambda real, step: getattr(real, f"do_{step.action}")(step.after),
        lambda real, step: real.dispatch(step),
        lambda real, step: HANDLERS[step.action](real, step),
        lambda real, step: real.add() or need_equal(real.total, step.after),
        through({"inc": raises}),
        through({"inc": partial(uses_a_helper)}),
        through({"inc": lambda real, step: real.add() or expect_equal(real.total, step.after)}),
        raises,
    ],
)
def test_an_apply_may_raise_or_leave_the_check_to_a_handler(mode, apply):
    assert ring(3).conform(Driver, apply, **mode).is_satisfied
    error = ring(4).conform(Driver, apply, **mode).violation.error
    assert isinstance(error, AssertionError | ValueError)


@pytest.mark.parametrize(
    "apply",
    [
        lambda real, step: getattr(real, step.action.replace("inc", "add"))(),
        through({"inc": Driver.on_inc}),
        through({"inc": lambda real, step: real.total == step.after}),
        through({"inc": compares_nothing}),
        through({"inc": forgets_its_return, "other": asserts}),
        refuses_only_other_actions,
        keeps_its_answer,
    ],
)
def test_a_handler_that_checks_nothing_or_whose_answer_is_dropped_is_an_error(apply):
    report = ring(3).action("add", abs).conform(Tally, apply, exhaustive=True)
    assert "is a return missing?" in str(report.violation.error)


@modes
@pytest.mark.parametrize(
    "apply", [asserts, uses_a_helper, uses_a_method, uses_unittest, Tally.follow, partial(asserts)]
)
def test_an_apply_that_asserts_may_return_none(mode, apply):
    assert ring(3).conform(Tally, apply, **mode).is_satisfied
    assert isinstance(ring(4).conform(Tally, apply, **mode).violation.error, AssertionError)


@modes
@pytest.mark.parametrize("apply", [compares_nothing, forgets_its_return, returns_on_one_branch])
def test_none_from_an_apply_that_does_not_assert_is_an_error(mode, apply):
    assert "is a return missing?" in str(ring(3).conform(Tally, apply, **mode).violation.error)


@modes
def test_conformance_with_no_step_is_vacuous(mode):
    report = counter(0).conform(list, record, **mode)
    assert repr(report).startswith("<SpecReport Vacuous: no step was taken")
    assert (report.is_satisfied, report.is_proved) == (False, False)
    report.assert_satisfied(allow=["vacuous"])


@modes
def test_conformance_is_vacuous_if_no_state_enables_an_action(mode):
    def with_late(size):
        return ring(size).action("late", min, over=[0, 99], when=lambda n, k: n == 60 and not k)

    report = with_late(60).conform(list, record, **mode)
    assert repr(report) == '<SpecReport Vacuous: no state enables "late">'
    assert with_late(61).conform(list, record, **mode).is_satisfied


@modes
def test_an_async_apply_is_no_pass(mode):
    async def apply(implementation, step):
        return True

    assert "coroutine" in str(ring(2).conform(list, apply, **mode).violation.error)


@modes
def test_conform_checks_the_spec_too_and_can_be_interrupted(mode):
    def interrupt(implementation, step):
        raise KeyboardInterrupt

    assert SMALL.conform(list, record, **mode).violation.requirement == "SMALL"
    with pytest.raises(KeyboardInterrupt):
        ring(2).conform(list, interrupt, **mode)


def test_exhaustive_conformance_takes_every_transition_by_a_shortest_path():
    runs = []
    report = jugs().conform(list, record, close=runs.append, exhaustive=True)
    assert (report.is_proved, len(runs), len({run[-1] for run in runs})) == (True, 96, 96)
    assert max(map(len, runs)) == report.depth + 1


def test_exhaustive_conformance_keeps_to_its_limits():
    for limit in ({"max_states": 5}, {"time": 0.01}):
        assert not counter().conform(list, record, exhaustive=True, **limit).is_closed


def test_an_implementation_that_kills_its_worker_departs_from_the_spec():
    report = ring(5).conform(list, lambda _, s: s.after < 3 or os._exit(1), workers=2, seed=0)
    assert (len(report.violation.trace), type(report.violation.error)) == (3, WorkerCrashed)


def test_a_flaky_implementation_still_fails():
    answers = itertools.chain([False], itertools.repeat(True))
    report = ring(2).conform(list, lambda *_: next(answers), seed=0)
    assert report.violation
    assert "Flaky" in str(report)


def test_the_session_example(capsys):
    session = example("session_protocol", "__main__")
    output = capsys.readouterr().out
    assert "3 of 3 faults caught" in output
    assert "the implementation departs from the spec after 5 steps" in output
    report = session["spec"].conform(session["Session"], session["apply"], exhaustive=True)
    assert actions(report.violation.trace) == ["recv", "leave", "tick", "recv", "tick"]


def test_the_two_phase_commit_example(capsys):
    example("two_phase_commit", "__main__")
    assert "Proved: 314 states" in capsys.readouterr().out


def paragraphs(report):
    """Without the file and line above a piece of source."""
    return re.sub(r"\S*test_walks.py:\d+, ", "", str(report)).split("\n\n")


@modes
def test_a_departure_shows_what_apply_compared_and_no_counts(mode):
    def apply(items, step):
        items.append(step)
        return len(items) % 2 == step.after

    report = ring(3).action("no", abs, when=lambda n: False).conform(list, apply, **mode)
    assert paragraphs(report)[3:5] == [
        "  in apply\n    return len(items) % 2 == step.after\n    left:  0\n    right: 2",
        "  NEVER exercised so far: no",
    ]
    assert "Fired" not in str(report)


@modes
def test_a_departure_shows_what_an_assert_compared(mode, tmp_path):
    path = tmp_path / "plain.py"  # pytest rewrites the asserts in this file
    path.write_text("def apply(real, step):\n    assert step.after < 2\n")
    report = ring(3).conform(list, runpy.run_path(str(path))["apply"], **mode)
    assert "    assert step.after < 2\n    left:  2\n    right: 2" in str(report)


@pytest.mark.parametrize("check", [Spec.exhaustive, lambda spec: spec.sample(seed=1)])
def test_a_broken_invariant_or_rule_shows_what_it_compared(check):
    def is_small(n):
        return n * 10 < 15

    def grows(before, after):
        return after > before

    assert paragraphs(check(ring(3).invariant("I", is_small)))[3] == (
        "  in is_small\n    return n * 10 < 15\n    left:  20\n    right: 15"
    )
    assert paragraphs(check(ring(3).rule("R", then=grows)))[3] == (
        "  in grows\n    return after > before\n    left:  0\n    right: 2"
    )


@pytest.mark.parametrize("check", [Spec.exhaustive, lambda spec: spec.sample(seed=1)])
@pytest.mark.parametrize("part", ["step", "guard"])
def test_a_trace_ends_with_the_call_that_raised(check, part):
    def crash(n, k):
        return 1 // (n - k) * 0

    functions = {"step": crash} if part == "step" else {"step": min, "when": crash}
    report = check(ring(2).action("div", over=[1], **functions))
    assert paragraphs(report)[2].splitlines()[1:] == [
        "     1  inc     1",
        f"     2  div(1)  (an error in its {part})",
    ]


def test_a_passing_conform_claims_no_more_than_it_tried():
    class Tiring(list):
        def follows(self, step):
            self.append(step)
            return len(self) < 5

    report = ring(3).conform(Tiring, Tiring.follows, exhaustive=True)
    headline = "Conforms on all 3 transitions, each reached by one shortest path"
    assert (report.is_proved, repr(report)) == (True, f"<SpecReport {headline}>")
    assert paragraphs(report)[0] == headline
    assert str(report).endswith("Hint: run conform without exhaustive=True as well.")
    assert len(ring(3).conform(Tiring, Tiring.follows, seed=1).violation.trace) == 5
    assert paragraphs(ring(3).conform(Tiring, Tiring.follows, tries=2, steps=4, seed=1))[0] == (
        "Satisfied: the implementation conforms on 2 walks, 3 states, 8 transitions, depth 4"
    )
    bounded = counter().boundary(lambda n: n < 2).conform(Tiring, Tiring.follows, exhaustive=True)
    assert str(bounded).startswith("Conforms on all 2 transitions inside the boundary, each")


def dies_at(fatal):
    return lambda n: n != fatal or os._exit(1)


@pytest.mark.parametrize(
    ("spec", "steps"),
    [
        (Spec.from_(0).action("inc", lambda n: n + dies_at(2)(n)), 2),
        (Spec.from_(0).action("inc", lambda n: n + 1, when=dies_at(3)), 2),
        (counter().invariant("I", dies_at(3)), 2),
        (counter().invariant("I", dies_at(0)), 0),
    ],
)
def test_the_caller_never_takes_a_step_that_ended_a_worker(spec, steps):
    report = spec.sample(workers=2, seed=0, steps=5)
    assert (len(report.violation.trace), type(report.violation.error)) == (steps, WorkerCrashed)
    assert ("was fatal" in str(report)) == bool(steps)


@modes
def test_an_assertion_in_a_thread_of_the_implementation_fails(mode):
    def compare(step):
        assert step.after != 2

    def apply(_, step):
        note(f"at {step.after}")
        thread = threading.Thread(target=compare, args=[step])
        thread.start()
        thread.join()
        return True

    report = ring(3).conform(list, apply, **mode)
    assert (len(report.violation.trace), type(report.violation.error)) == (2, AssertionError)
    assert "  Note: at 1\n  Note: at 2" in str(report)


@modes
def test_a_mistake_in_apply_is_not_blamed_on_the_implementation(mode):
    report = ring(3).conform(list, lambda real, step: "yes", **mode)
    assert repr(report) == '<SpecReport Erroneous: an error in "conform" after 1 step>'
    with pytest.raises(pytest.skip.Exception, match="no server"):
        ring(3).conform(partial(pytest.skip, "no server"), record, **mode)


def test_a_walk_shows_what_the_implementation_drew():
    report = ring(3).conform(list, lambda _, s: draw(Gen.choose(0, 99), "n") < 50, steps=1, seed=0)
    assert "\n    n = 50\n" in str(report)


@pytest.mark.parametrize("apply", [lambda _, s: draw(bool), lambda _, s: assume(False)])
def test_trying_every_transition_leaves_no_room_to_draw_or_skip(apply):
    with pytest.raises(TypeError, match="cannot use draw or assume"):
        ring(3).conform(list, apply, exhaustive=True)


def test_walks_that_are_all_skipped_are_vacuous():
    report = ring(3).conform(list, lambda _, step: assume(False), tries=5, seed=1)
    assert report.to_dict()["findings"] == ["vacuous"]
    assert repr(report) == "<SpecReport Vacuous: every walk was skipped, so nothing was tested>"
    with pytest.raises(AssertionError):
        report.assert_satisfied(allow=["incomplete"])


def test_a_report_counts_the_walks_that_were_skipped():
    skipped = []

    def apply(_, step):
        skipped.append(step.action == "idle")
        assume(step.action != "idle")
        return True

    report = NOISY.conform(list, apply, tries=40, steps=1, seed=1).assert_satisfied()
    assert 0 < sum(skipped) < 40
    assert f"conforms on 40 walks ({sum(skipped)} skipped)," in str(report)


@pytest.mark.parametrize(
    "check",
    [
        Spec.exhaustive,
        Spec.to_dot,
        lambda spec: spec.fault("stays", lambda b, a: b).faults(),
        lambda spec: spec.conform(list, record, exhaustive=True),
        lambda spec: spec.check_log(["stay"], lambda entry, step: True),
    ],
)
def test_only_walks_can_be_skipped_by_a_function_of_the_spec(check):
    with pytest.raises(TypeError, match="cannot use assume or when"):
        check(ring(3).action("stay", lambda n: assume(False)))


def test_a_fault_that_only_skipped_walks_met_is_inconclusive():
    spec = NOISY.invariant("POSITIVE", lambda n: assume(n >= 0) or True)
    report = spec.fault("negates", lambda b, a: -a, on="add").sample_faults(steps=1, seed=1)
    assert report.outcomes["negates"].status == "inconclusive"
