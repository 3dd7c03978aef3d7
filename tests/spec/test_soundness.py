import itertools
import operator
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import attrs
import pytest

from propcheck import Gen, Property, Spec, draw
from tests.spec.models import counter, example, ring

modes = pytest.mark.parametrize("check", [Spec.exhaustive, lambda s: s.sample(tries=20, seed=0)])


def test_equal_hashes_are_not_equal_states():
    spec = Spec.from_(0).action("down", lambda n: n - 1, when=lambda n: n > -5)
    assert spec.exhaustive().states == spec.sample(tries=1).states == 6


class Open(NamedTuple):
    n: int


class Closed(NamedTuple):
    n: int


@dataclass(frozen=True)
class Box:
    item: object
    history: tuple = field(default=(), compare=False)


class Slotted:
    __slots__ = ("item",)

    def __init__(self, item):
        self.item = item

    def __eq__(self, other):
        return self.item == other.item

    def __hash__(self):
        return hash(self.item)


class Derived(Slotted):
    __slots__ = ()


class FrozenMap(dict):
    def __hash__(self):
        return hash(frozenset(self.items()))


def test_equal_initial_states_of_different_types_are_kept_apart():
    spec = Spec.from_(1, True, 1.0, (1,), Open(1), 1, Open(1)).action("stay", lambda s: s)
    assert spec.exhaustive().states == 5


@pytest.mark.parametrize(
    "twins",
    [(Open(0), Closed(0)), (1, True), (0, 0.0), (0.0, -0.0), (Decimal("1.0"), Decimal("1.00"))],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: ("a", (2, x)),
        lambda x: frozenset({x, "a"}),
        lambda x: Box((x,)),
        Derived,
        lambda x: FrozenMap(a=x),
        lambda x: FrozenMap({x: "a"}),
    ],
)
def test_equal_states_that_are_not_alike_are_kept_apart(twins, wrap):
    first, second = map(wrap, twins)
    spec = Spec.from_(first).action("go", lambda s: second)
    assert (spec.exhaustive().states, spec.exhaustive().is_proved) == (2, True)
    violation = spec.invariant("I", lambda s: s is first).exhaustive().violation
    assert (violation.requirement, len(violation.trace)) == ("I", 1)
    assert "nothing" not in str(violation.trace)
    assert spec.eventually("E", lambda s: s is second).exhaustive().is_proved
    assert spec.to_dot().count("->") == 2


def test_states_are_kept_apart_while_an_answer_is_owed():
    spec = Spec.from_("start").action("go", lambda s, to: to[1], over=[("a", 1), ("b", True)])
    spec = spec.response("R", trigger=lambda b, a: True, response=lambda b, a: True, within=1)
    assert spec.invariant("I", lambda s: s is not True).exhaustive().violation.requirement == "I"


@pytest.mark.parametrize(("size", "odd_one"), [(9_000, 8_765), (30_000, 29_999)])
def test_a_merge_is_found_anywhere_in_a_small_search_and_on_a_new_move_of_a_large_one(
    size, odd_one
):
    spec = Spec.from_(Open(0)).action("inc", lambda s: Open((s.n + 1) % size))
    if size < 10_000:
        spec = spec.action("shut", lambda s: Closed(s.n) if s.n == odd_one else s)
    else:
        spec = spec.action("shut", lambda s: Closed(s.n), when=lambda s: s.n == odd_one)
    assert spec.exhaustive().states == size + 1


def test_a_field_that_equality_leaves_out_splits_no_state():
    spec = Spec.from_(Box(0)).action("flip", lambda s: Box(1 - s.item, (*s.history, s.item)))
    assert (
        Spec.from_(Box(0), Box(False)).action("go", lambda s: Box(0, (s,))).exhaustive().states == 2
    )
    assert spec.exhaustive().states == 2


@dataclass(frozen=True)
class Hidden:
    x: int
    y: object = field(compare=False)


@attrs.frozen
class HiddenByAttrs:
    x: int
    y: object = attrs.field(eq=False)


@pytest.mark.parametrize("kind", [Hidden, HiddenByAttrs])
@pytest.mark.parametrize("wrap", [lambda x: (x,), lambda x: frozenset({x})])
@pytest.mark.parametrize(("old", "new"), [(0, 1), ([], [0]), ({"a": {1.0}}, {"a": {2.0}})])
def test_a_field_that_equality_leaves_out_hides_nothing(kind, wrap, old, new):
    def is_old(state):
        return next(iter(state)).y == old

    first, second = wrap(kind(1, old)), wrap(kind(1, new))
    spec = Spec.from_(first).action("go", lambda s: second)
    assert len(spec.invariant("I", is_old).exhaustive().violation.trace) == 1
    both = Spec.from_(first, second).action("stay", lambda s: s)
    assert len(both.invariant("I", is_old).exhaustive().violation.trace) == 0
    assert spec.symmetry(len).invariant("I", is_old).exhaustive().violation
    for declare in (spec.reachable, spec.eventually):
        report = declare("NEW", lambda s: not is_old(s)).exhaustive()
        assert (report.is_proved, report.states, report.spot_checks) == (True, 2, ())
    assert Spec.from_(first).action("go", lambda s: second, when=is_old).exhaustive().deadlocks == 1


def test_a_field_that_equality_leaves_out_is_followed_among_states_of_several_types():
    spec = Spec.from_(Hidden(1, 0), Hidden(True, 0)).action("go", lambda s: Hidden(s.x, s.y + 1))
    assert len(spec.invariant("I", lambda s: s.y < 300).exhaustive().violation.trace) == 300


def test_a_proof_says_which_assumptions_had_only_spot_checks(monkeypatch):
    monkeypatch.setattr("propcheck.spec._search._STATES_WITHOUT_KEY", 50)
    monkeypatch.setattr("propcheck.spec._search.SMALL", 100)
    endless = Spec.from_(Hidden(0, 0)).action("go", lambda s: Hidden(0, s.y + 1))
    chained = Spec.from_(Hidden(0, ())).action("go", lambda s: Hidden(0, (s, s)))
    for spec, words in [
        (ring(101), "That steps are pure, and that equal states are the same, was checked on a"),
        (ring(52).symmetry(lambda n: n % 2), "key was checked only in the nearest 50 states"),
        (
            endless,
            "Hidden.y, which == leaves out, hides nothing was checked only in the nearest 50",
        ),
        (chained, "Hidden.y, which == leaves out"),
    ]:
        report = spec.exhaustive()
        assert report.is_proved
        assert repr(report).endswith(", with spot checks>")
        assert words in report.to_dict()["spot_checks"][0]
        assert words in " ".join(str(report).split())
    for spec in (ring(100), ring(50).symmetry(lambda n: n % 2)):
        assert "spot" not in str(spec.exhaustive())
    assert repr(endless.reachable("G", lambda s: s.y == 9).exhaustive()).count("Incomplete")


@pytest.mark.parametrize(("usual", "odd"), [(Open, Closed), (int, float)])
def test_a_state_of_another_type_is_kept_apart_between_spot_checks(monkeypatch, usual, odd):
    monkeypatch.setattr("propcheck.spec._search.SMALL", 100)
    following = {usual(n): usual((n + 1) % 3000) for n in range(3000)}
    spec = Spec.from_(usual(0)).action("inc", following.get)
    spec = spec.action("shut", lambda s: odd(2901) if s == usual(2901) else s)
    assert len(spec.invariant("I", lambda s: type(s) is usual).exhaustive().violation.trace) == 2902


def in_a_thread(function, n):
    (thread := threading.Thread(target=function, args=[n])).start()
    thread.join()
    return True


def in_a_future(function, n):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(function, n)
    return True


def is_not_two(n):
    assert n != 2


@modes
@pytest.mark.parametrize("beside", [in_a_thread, in_a_future])
@pytest.mark.parametrize(
    ("declare", "length"),
    [
        (lambda bad: ring(40).invariant("X", bad), 2),
        (lambda bad: ring(3).rule("X", then=lambda b, a: bad(a)), 2),
        (lambda bad: Spec.from_(0).action("X", lambda n: (n + bad(n)) % 3), 2),
        (lambda bad: ring(3).action("X", abs, when=bad), 2),
    ],
)
def test_an_assertion_beside_a_function_is_its_violation(check, beside, declare, length):
    violation = check(declare(lambda n: beside(is_not_two, n))).violation
    assert (violation.requirement, len(violation.trace)) == ("X", length)
    assert isinstance(violation.error, AssertionError)


def test_threads_that_pass_are_no_violation_and_one_that_fails_once_is():
    assert ring(2).invariant("X", lambda n: in_a_thread(is_not_two, n)).exhaustive().is_proved
    values = itertools.count()
    report = ring(2).invariant("X", lambda _: in_a_thread(is_not_two, next(values))).exhaustive()
    assert repr(report) == '<SpecReport Erroneous: an error in "a thread" at the start>'


def test_an_assertion_beside_a_check_of_a_log_fails_it():
    spec = ring(3).invariant("X", lambda n: in_a_thread(is_not_two, n))
    assert spec.check_log([1, 2], lambda n, step: True).violation.requirement == "X"
    report = ring(3).check_log([1, 2], lambda n, step: in_a_thread(is_not_two, n))
    assert (report.explained, report.violation.requirement) == (1, "matches")


def test_a_log_may_draw_from_the_case_around_it_and_a_search_may_not():
    def is_explained():
        entries = (draw(Gen.of(n)) for n in (1, 2))
        return ring(3).check_log(entries, lambda n, step: step.after == n).is_satisfied

    Property.def_("log").for_all().such_that(is_explained).check(tries=2).assert_satisfied()
    report = ring(2).invariant("X", lambda n: draw(bool)).exhaustive()
    assert "cannot use draw" in str(report.violation.error)


def test_identity_equality_is_pointed_out():
    report = Spec.from_(Plain()).action("copy", lambda s: Plain()).exhaustive(max_states=50)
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
        (
            lambda bad: ring(5).response("X", trigger=bad, response=lambda b, a: True, within=9),
            "X",
            3,
        ),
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


def test_every_step_of_a_small_spec_is_run_twice():
    ticks = itertools.count()
    spec = Spec.from_(0).action("inc", lambda n: next(ticks) % 2 if n == 777 else (n + 1) % 900)
    assert "not deterministic" in str(spec.exhaustive().violation.error)


@pytest.mark.parametrize("seed", range(20))
def test_a_tiny_spec_that_tosses_a_coin_is_not_proved(seed):
    coin = random.Random(seed).random
    report = Spec.from_(0).action("toss", lambda n: int(coin() < 0.5)).exhaustive()
    assert "not deterministic" in str(report.violation.error)


@pytest.mark.parametrize(
    "declare",
    [
        lambda late: ring(1).action("X", lambda n: n + 1, when=lambda n: late() and n == 0),
        lambda late: ring(1).action("X", lambda n: int(late())),
        lambda late: ring(1).reachable("X", lambda n: not late()),
        lambda late: ring(1).invariant("X", lambda n: not late()),
    ],
)
def test_a_function_that_changes_its_answer_later_is_caught(declare):
    calls = itertools.count()
    assert declare(lambda: next(calls) > 3).exhaustive().violation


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


def test_a_search_without_the_key_finds_what_a_wrong_key_hid():
    report = counter(10).symmetry(lambda n: n % 2).invariant("X", lambda n: n != 7).exhaustive()
    assert (report.violation.requirement, len(report.violation.trace)) == ("X", 7)
    assert "The symmetry key hid this" in str(report)


def test_a_wrong_key_cannot_hide_a_deadlock():
    spec = Spec.from_(0).action("inc", lambda n: n + 1, when=lambda n: n < 2000)
    violation = spec.symmetry(lambda n: n % 2).exhaustive().violation
    assert (violation.requirement, len(violation.trace)) == ("symmetry", 2000)


def test_a_right_key_proves_an_infinite_spec():
    spec = counter().symmetry(lambda n: n % 2).rule("R", then=lambda b, a: (a - b) % 2 == 1)
    assert (spec.exhaustive().is_proved, spec.exhaustive().states) == (True, 2)


def test_a_right_symmetry_shrinks_the_space_and_traces_show_real_states():
    commit = example("two_phase_commit")
    spec = commit["two_phase_commit"](3).symmetry(commit["unordered"])
    assert (spec.exhaustive().states, spec.exhaustive().is_proved) == (80, True)
    trace = spec.invariant("X", lambda s: s.decision != "committed").exhaustive().violation.trace
    assert len(trace) == 7
    assert all(one.after == two.before for one, two in itertools.pairwise(trace))


def nested(depth):
    value = ()
    for _ in range(depth):
        value = (value,)
    return value


def test_tuples_nest_only_as_deep_as_python_can_compare():
    assert Spec.from_(nested(500)).action("same", lambda s: nested(500)).exhaustive().is_proved
    with pytest.raises(TypeError, match="nested more than 500 deep"):
        Spec.from_(nested(5000), nested(5000))
    with pytest.raises(TypeError, match="nested more than 500 deep"):
        ring(2).action("a", lambda n, arg: n, over=[nested(5000), nested(5000)])
    violation = Spec.from_(()).action("wrap", lambda s: (s,)).exhaustive().violation
    assert (len(violation.trace), "more than 500 deep" in str(violation.error)) == (501, True)


def test_a_countdown_that_is_too_long_to_search_leaves_the_search_incomplete(monkeypatch):
    monkeypatch.setattr("propcheck.spec._search._MOST_COUNTDOWNS", 50)
    spec = ring(1).response("R", trigger=lambda b, a: True, response=operator.ne, within=10**9)
    assert repr(spec.exhaustive()) == (
        "<SpecReport Incomplete: not closed, stopped at 50 values of the countdowns of responses>"
    )


def test_a_step_that_makes_a_deep_tuple_at_once_is_refused_too():
    violation = Spec.from_(0).action("deep", lambda s: nested(5000)).exhaustive().violation
    assert "more than 500 deep" in str(violation.error)
