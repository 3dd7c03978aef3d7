import json
import random
import tracemalloc
from collections import Counter

import pytest

from propcheck import Spec
from tests.spec.models import counter, example, ring


def by_action(entry, step):
    return entry == step.action


def by_state(entry, step):
    return entry == step.after


STACK = (
    Spec.from_(0)
    .action("push", lambda n: n + 1)
    .action("pop", lambda n: n - 1, when=lambda n: n > 0)
    .action("clear", lambda n: 0, when=lambda n: n > 1)
)


def explains(tables, silent, bad, log, *, must_be_safe):
    """The most entries that a run explains, by a search of all pairs of state and position."""
    found = set() if must_be_safe and 0 in bad else {(0, 0)}
    pending = list(found)
    for state, position in pending:
        for name, table in tables.items():
            after = table.get(state)
            if after is None or (must_be_safe and (after in bad or (state, after) in bad)):
                continue
            onward = {(after, position)} if name in silent else set()
            if log[position : position + 1] == [after % 2]:
                onward.add((after, position + 1))
            pending += onward - found
            found |= onward
    return max((position for _, position in found), default=0)


def test_verdicts_agree_with_a_naive_search():
    seen = Counter()
    for rng in map(random.Random, range(1500)):
        tables = {n: {s: rng.randrange(5) for s in range(5) if rng.random() < 0.6} for n in "abc"}
        bad = {rng.randrange(1, 9), (rng.randrange(5), rng.randrange(5))}
        silent = rng.sample("abc", rng.randrange(3))
        log = rng.choices([0, 1], k=rng.randint(1, 6))
        spec = Spec.from_(0).invariant("I", lambda s, bad=bad: s not in bad)
        spec = spec.never("N", lambda b, a, bad=bad: (b, a) in bad)
        for name, table in tables.items():
            spec = spec.action(name, table.get, when=table.__contains__)
        report = spec.check_log(iter(log), lambda e, step: step.after % 2 == e, silent=silent)
        safe = explains(tables, silent, bad, log, must_be_safe=True)
        unsafe = explains(tables, silent, bad, log, must_be_safe=False)
        assert (report.explained, report.is_satisfied) == (safe, safe == len(log))
        assert bool(report.violation) == (unsafe > safe)
        seen[report.is_satisfied, bool(report.violation)] += 1
    assert (len(seen), min(seen.values()) > 100) == (3, True)


def test_an_entry_that_no_step_explains():
    report = STACK.check_log(["push", "pop", "push", "pop", "pop", "push"], by_action)
    assert (report.explained, report.entry, report.possible) == (4, "pop", (0,))
    assert report.offered == (("push", None, 0, 1),)
    assert str(report) == (
        """\
Violated: no step explains entry 5

  Entry  Log
      2  'pop'
      3  'push'
      4  'pop'
      5  'pop'

  Possible state  Offered  Changed
  0               push     1

  Hint: if the system takes steps that write no entry, name them in silent=."""
    )
    assert json.loads(json.dumps(report.to_dict()))["findings"] == ["unexplained"]
    with pytest.raises(AssertionError, match="no step explains entry 5"):
        report.assert_satisfied(allow=["vacuous", "incomplete"])


def test_a_wide_choice_is_cut_short_in_the_report():
    spec = Spec.from_(*range(20)).action("set", lambda n, k: k, over=range(30), when=min)
    text = str(spec.check_log([-1], by_state))
    assert [part in text for part in ("nothing", "... 17 more", "... 12 more")] == [True] * 3


def test_a_run_that_broke_a_requirement_long_ago_is_blamed():
    spec = (
        Spec.from_("start")
        .action("fork", lambda s, to: to, over=["good", "bad"], when=lambda s, to: s == "start")
        .action("work", lambda s: "tainted" if s == "bad" else s, when=lambda s: s != "start")
        .action("leak", lambda s: s, when=lambda s: s == "tainted")
        .invariant("GOOD", lambda s: s != "bad", text="It never goes bad.")
    )
    assert spec.check_log(["fork", *["work"] * 9], by_action).is_satisfied
    report = spec.check_log(["fork", *["work"] * 9, "leak"], by_action)
    assert (report.explained, report.violation.requirement) == (10, "GOOD")
    assert report.violation.trace == (("fork", "bad", "start", "bad"),)
    assert "It never goes bad." in str(report)
    assert "on its way to entry 1:" in str(report)


def test_a_countdown_runs_across_entries():
    spec = STACK.response(
        "R", trigger=lambda b, a: b == 0, response=lambda b, a: a == 0, within=2, per="push"
    )
    assert spec.check_log(["push", "push", "clear", "push"], by_action).is_satisfied
    assert spec.check_log(["push"] * 3, by_action).violation.requirement == "R"


def test_an_unsafe_start_and_an_assert_refuse_a_log():
    def is_small(n):
        assert n < 2
        return True

    report = STACK.invariant("I", bool).check_log(["push"], by_action)
    assert repr(report) == '<LogReport Violated: "I" at the start>'
    report = STACK.invariant("I", is_small).check_log(["push"] * 2, by_action)
    assert repr(report) == '<LogReport Violated: "I", and no safe run explains entry 2>'


def test_only_safety_matters_to_a_log():
    spec = counter().boundary(lambda n: n < 2).symmetry(bool).eventually("E", lambda n: n < 0)
    report = spec.reachable("G", lambda n: n < 0).check_log(range(1, 9), by_state)
    assert repr(report) == "<LogReport Satisfied: a run of the spec explains 8 entries>"


def test_equal_states_of_different_types_are_kept_apart():
    spec = Spec.from_(1, True).action("say", lambda s: s)
    assert spec.check_log(["True"], lambda entry, step: entry == str(step.after)).is_satisfied


def test_an_empty_log_is_vacuous():
    report = STACK.check_log(iter([]), by_action)
    assert (report.is_satisfied, report.explained, bool(report)) == (False, 0, False)
    assert "Vacuous: the log is empty" in str(report.assert_satisfied(allow="vacuous"))


def test_endless_silent_steps_leave_the_check_incomplete():
    report = STACK.check_log(["pop"], by_action, silent="push", max_states=50)
    assert (report.is_satisfied, report.explained) == (False, 0)
    assert "stopped at entry 1, at max_states=50" in str(
        report.assert_satisfied(allow="incomplete")
    )
    bounded = STACK.invariant("I", lambda n: n < 9)
    assert bounded.check_log(["pop"] * 3, by_action, silent="push", max_states=50).is_satisfied


@pytest.mark.parametrize(
    ("spec", "matches", "culprit"),
    [
        (ring(5), lambda entry, step: 1 / (3 - entry) > 0, "matches"),
        (ring(5).action("X", lambda n: n // (2 - n)), by_state, "X"),
        (ring(5).action("X", abs, when=lambda n: 1 / (2 - n)), by_state, "X"),
        (ring(5).invariant("X", lambda n: 1 / (3 - n) > 0), by_state, "X"),
    ],
)
def test_an_error_stops_the_check(spec, matches, culprit):
    report = spec.check_log([1, 2, 3, 4], matches)
    assert repr(report) == f'<LogReport Erroneous: an error in "{culprit}" at entry 3>'
    with pytest.raises(AssertionError) as raised:
        report.assert_satisfied()
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_a_long_log_is_read_once_and_not_kept():
    def peak(length):
        tracemalloc.start()
        report = counter().check_log((n + 1 for n in range(length)), by_state)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert (report.explained, report.possible) == (length, (length,))
        return most

    assert peak(10_000) < peak(1_000) + 20_000


def test_the_logging_example(capsys):
    example("connection_pool_log", "__main__")
    output = capsys.readouterr().out
    assert output.startswith("Satisfied: a run of the spec explains")
    assert 'Violated: "EXCLUSIVE"' in output
