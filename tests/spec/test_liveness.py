import itertools
import json
import random
from collections import Counter
from typing import NamedTuple

import pytest

from propcheck import Spec
from tests.spec.models import actions, counter, ring


class Model(NamedTuple):
    """A small random graph, with one liveness requirement."""

    initial: list
    moves: dict  # by (action, arg), each state's successor where it is enabled
    fairness: dict  # by action: "weak", "strong" or ""
    kind: str
    trigger: set
    goal: set

    def enabled(self, state):
        return {move for move, table in self.moves.items() if state in table}

    def edges(self, state):
        return [(state, move, self.moves[move][state]) for move in self.enabled(state)]


def random_model(seed):
    rng = random.Random(seed)
    states = range(rng.randint(1, 5))
    density = rng.choice([0.3, 0.6, 0.9])
    moves = {
        move: {state: rng.choice(states) for state in states if rng.random() < density}
        for move in [("a", 0), ("a", 1), ("b", 0), ("c", 0)]
    }
    mixes = list(itertools.product(["", "weak", "strong"], repeat=3))
    return Model(
        rng.sample(states, min(len(states), rng.choice([1, 1, 2]))),
        moves,
        dict(zip("abc", mixes[seed // 3 % len(mixes)], strict=True)),
        ["eventually", "leads_to", "settles"][seed % 3],
        {state for state in states if rng.random() < 0.5},
        {state for state in states if rng.random() < (0.7 if seed % 3 == 2 else 0.3)},
    )


def spec_of(model):
    spec = Spec.from_(*model.initial).terminal(lambda s: True)
    for name, fairness in model.fairness.items():
        spec = spec.action(
            name,
            lambda s, arg, name=name: model.moves[name, arg][s],
            over=[arg for action, arg in model.moves if action == name],
            when=lambda s, arg, name=name: s in model.moves[name, arg],
        )
        spec = spec.fair(name, strong=fairness == "strong") if fairness else spec
    triggers = [model.trigger.__contains__] * (model.kind == "leads_to")
    return getattr(spec, model.kind)("L", *triggers, model.goal.__contains__)


def reachable(model, starts, among):
    found = set(starts) & among
    while more := {after for s in found for _, _, after in model.edges(s)} & among - found:
        found |= more
    return found


def is_fair(model, states, taken):
    """Whether a run that visits these states and takes these moves, again and again, counts."""
    for move in model.moves.keys() - taken:
        enabled = [move in model.enabled(state) for state in states]
        if {"weak": all(enabled), "strong": any(enabled), "": False}[model.fairness[move[0]]]:
            return False
    return True


def is_violated(model):
    """Try every set of states as the one that a run stays in."""
    everything = set(range(5))
    candidates, unmet = reachable(model, model.initial, everything), everything - model.goal
    if model.kind != "settles":
        starts = model.initial if model.kind == "eventually" else candidates & model.trigger
        candidates = reachable(model, starts, unmet)
    for size in range(1, len(candidates) + 1):
        for states in map(set, itertools.combinations(candidates, size)):
            edges = [edge for state in states for edge in model.edges(state)]
            taken = {move for _, move, after in edges if after in states}
            is_loop = taken and all(reachable(model, [s], states) == states for s in states)
            is_dead_end = size == 1 and not edges
            if (is_loop or is_dead_end) and states & unmet and is_fair(model, states, taken):
                return True
    return False


def breaks(model, start, edges, loop):
    """Whether the run that a trace stands for is real, fair, and breaks the requirement."""
    states = [start, *(after for _, _, after in edges)]
    is_real = start in model.initial and all(
        edge in model.edges(state) for edge, state in zip(edges, states, strict=False)
    )
    if loop is None:
        is_real, repeated = is_real and not model.enabled(states[-1]), states[-1:]
    else:
        repeated, taken = states[loop:-1], {move for _, move, _ in edges[loop:]}
        is_real = is_real and states[loop] == states[-1] and is_fair(model, repeated, taken)
    if not (is_real and repeated):
        return False
    if model.kind == "settles":
        return not model.goal.issuperset(repeated)
    run = states + repeated
    starts = [at for at, s in enumerate(states) if s in model.trigger]
    return any(
        model.goal.isdisjoint(run[at:]) for at in (starts if model.kind == "leads_to" else [0])
    )


def is_true_violation(model, violation):
    edges = [(step.before, (step.action, step.arg), step.after) for step in violation.trace]
    return breaks(model, violation.trace._initial, edges, violation.loop)


def shortest(model, most):
    """The length of a shortest violation, from all paths, or `most` if none is shorter."""
    paths = [(start, start, []) for start in model.initial]
    for length in range(most):
        for start, end, edges in paths:
            loops = [at for at, edge in enumerate(edges) if edge[0] == end]
            if any(breaks(model, start, edges, loop) for loop in [None, *loops]):
                return length
        paths = [(s, e[2], [*edges, e]) for s, end, edges in paths for e in model.edges(end)]
    return most


@pytest.mark.parametrize(
    ("seeds", "is_shortest"), [(range(2430), True), (range(2430, 3240), False)]
)
def test_verdicts_and_loops_agree_with_brute_force(monkeypatch, seeds, is_shortest):
    monkeypatch.setattr("propcheck.spec._search._TINY_REPEATS", 0)  # which would take most time
    if not is_shortest:  # as in a large graph
        monkeypatch.setattr("propcheck.spec._liveness._EDGES_TO_SHORTEN", -1)
    seen = Counter()
    for model in map(random_model, seeds):
        report = spec_of(model).exhaustive()
        violation = report.violation
        assert bool(violation) == is_violated(model), model
        seen[model.kind, violation and violation.loop is None] += 1
        if not violation:
            assert report.is_proved == (report.triggered["L"] > 0), model
            continue
        assert is_true_violation(model, violation), model
        loop = violation.trace[violation.loop :] if violation.loop is not None else ()
        enabled = {move for step in loop for move in model.enabled(step.before)}
        assert set(violation.untaken) == enabled - {step[:2] for step in loop}, model
        if is_shortest and len(violation.trace) <= 5:
            assert shortest(model, len(violation.trace)) == len(violation.trace), model
    assert (len(seen), min(seen.values()) > 3) == (9, True)


@pytest.mark.parametrize(
    "check",
    [
        lambda spec, model: spec.exhaustive(max_states=2),
        lambda spec, model: spec.exhaustive(max_states=3),
        lambda spec, model: spec.exhaustive(max_depth=1),
        lambda spec, model: spec.boundary(lambda s: s < 2 or s in model.initial).exhaustive(),
    ],
)
def test_a_search_that_is_cut_off_proves_nothing_and_invents_nothing(check):
    found = 0
    for model in map(random_model, range(400)):
        report = check(spec_of(model), model)
        if report.violation:
            found += not report.is_closed or report.pruned > 0
            assert is_true_violation(model, report.violation), model
        elif report.is_proved:
            assert not is_violated(model), model
    assert found


def test_walks_leave_liveness_open():
    spec = counter().eventually("E", lambda n: n == 70).leads_to("L", lambda n: n == 2, bool)
    report = spec.sample(tries=5)
    assert (report.violation, report.is_proved, report.triggered) == (None, False, {"E": 0, "L": 1})
    assert 'Not proved: "E", "L". Liveness needs a search of every state.' in str(report)


def test_walks_report_only_the_fair_loops_and_dead_ends_that_they_went_through():
    seen = Counter()
    for model in map(random_model, range(243)):
        report = spec_of(model).sample(tries=8, steps=12, seed=0, shrink=False, store=False)
        assert not report.is_proved
        assert not report.violation or is_true_violation(model, report.violation), model
        seen[is_violated(model), bool(report.violation)] += 1
    assert seen[True, True] > 5 * seen[True, False] > 0


@pytest.mark.parametrize("workers", [1, 2])
def test_a_loop_in_a_walk_is_shrunk_and_replays(workers):
    spec = ring(3).action("idle", lambda n: n).fair("inc").settles("S", lambda n: n > 0)
    report = spec.symmetry(lambda n: n).sample(seed=1, workers=workers)
    assert (actions(report.violation.trace), report.violation.loop) == (["inc"] * 3, 0)
    assert spec.sample(replay=report.replay, tries=0).violation == report.violation


def test_a_countdown_does_not_change_the_loops():
    spec = ring(3).response(
        "R", trigger=lambda b, a: a == 0, response=lambda b, a: a == 2, within=2
    )
    violation = spec.settles("S", lambda n: n > 0).exhaustive().violation
    assert (violation.loop, len(violation.trace)) == (0, 3)


def with_item(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def peterson():
    """A state is each process's line, their flags, and whose turn it is."""

    def is_free(s, i):
        lines, flags, turn = s
        return lines[i] not in ("idle", "wait") or (
            lines[i] == "wait" and (not flags[1 - i] or turn == i)
        )

    def go(s, i):
        lines, flags, turn = s
        line = {"idle": "flag", "flag": "yield", "yield": "wait", "wait": "in", "in": "idle"}[
            lines[i]
        ]
        flags = with_item(flags, i, line not in ("idle", "flag"))
        return with_item(lines, i, line), flags, 1 - i if line == "wait" else turn

    return (
        Spec.from_((("idle", "idle"), (False, False), 0))
        .action("want", go, over=[0, 1], when=lambda s, i: s[0][i] == "idle")
        .action("go", go, over=[0, 1], when=is_free)
        .invariant("MUTEX", lambda s: s[0] != ("in", "in"))
        .leads_to("0 ENTERS", lambda s: s[0][0] == "flag", lambda s: s[0][0] == "in")
        .leads_to("1 ENTERS", lambda s: s[0][1] == "flag", lambda s: s[0][1] == "in")
    )


def test_petersons_lock_starves_nobody():
    assert peterson().fair("go").exhaustive().is_proved
    assert peterson().exhaustive().violation.untaken == (("go", 0),)


def semaphore():
    def move(source, target, *, needs_lock=False):
        return {
            "step": lambda s, i: with_item(s, i, target),
            "when": lambda s, i: s[i] == source and not (needs_lock and "in" in s),
            "over": [0, 1],
        }

    return (
        Spec.from_(("idle", "idle"))
        .action("ask", **move("idle", "wait"))
        .action("enter", **move("wait", "in", needs_lock=True))
        .action("leave", **move("in", "idle"))
        .leads_to("SERVED", lambda s: s[0] == "wait", lambda s: s[0] == "in", text="0 gets in.")
    )


def test_a_weakly_fair_semaphore_starves_and_a_strongly_fair_one_does_not():
    assert semaphore().fair("enter", strong=True).exhaustive().is_proved
    assert semaphore().fair("enter", strong=True).fair("enter").exhaustive().is_proved
    report = semaphore().fair(["enter", "leave"]).exhaustive()
    assert str(report).split("\n\n  Explored")[0] == (
        """\
Violated: "SERVED" by a loop of 3 steps after 1 step

  0 gets in.

    initial state = ('idle', 'idle')

  Step  Action    Changed     Loop
     1  ask(0)    [0]='wait'
     2  ask(1)    [1]='wait'  starts
     3  enter(1)  [1]='in'    |
     4  leave(1)  [1]='idle'  back to step 2

  The run can go round this loop for ever. The goal is never met after the trigger.
  Enabled in part of the loop, and never taken: enter(0).
  Hint: if such an action must get its turn, add .fair('enter', strong=True)."""
    )
    data = json.loads(json.dumps(report.to_dict()))["violation"]
    assert (data["loop"], data["untaken"]) == (1, ["enter(0)"])
    assert "enter(1) (loop)" in report._repr_html_()


def dijkstras_ring(machines, values):
    def is_privileged(s, i):
        return (s[i] == s[i - 1]) == (i == 0)

    return (
        Spec.from_(*itertools.product(range(values), repeat=machines))
        .action(
            "move",
            lambda s, i: with_item(s, i, s[i - 1] if i else (s[0] + 1) % values),
            over=range(machines),
            when=is_privileged,
        )
        .settles("ONE TOKEN", lambda s: sum(is_privileged(s, i) for i in range(machines)) == 1)
    )


@pytest.mark.parametrize("machines", [4, 5])
def test_dijkstras_ring_stabilises_with_enough_values(machines):
    assert dijkstras_ring(machines, machines - 1).exhaustive().is_proved
    assert dijkstras_ring(machines, machines - 2).exhaustive().violation.loop == 0


def test_a_run_stays_in_a_dead_end_and_stutters_nowhere_else():
    assert counter(3).eventually("E", lambda n: n == 3).settles("S", bool).exhaustive().is_proved
    report = counter(3).leads_to("L", lambda n: n == 2, lambda n: n == 1).exhaustive()
    assert (report.violation.loop, actions(report.violation.trace)) == (None, ["inc"] * 3)
    assert repr(report) == '<SpecReport Violated: "L" at a dead end after 3 steps>'


def test_a_long_loop_needs_no_recursion():
    spec = ring(25_000).action("idle", abs).fair("inc").settles("S", lambda n: n != 7)
    violation = spec.exhaustive().violation
    assert (violation.loop, len(violation.trace)) == (0, 25_000)


def test_a_trigger_that_never_holds_is_vacuous():
    report = ring(2).leads_to("L", lambda n: n == 2, bool).exhaustive()
    assert (report.never_triggered, report.is_satisfied) == (("L",), False)


def test_faults_are_caught_by_liveness():
    spec = ring(3).eventually("TWO", lambda n: n == 2).leads_to("BACK", bool, lambda n: n == 0)
    spec = spec.fault("stuck", lambda b, a: b, when=lambda b, a: b == 1, caught_by="BACK")
    report = spec.fault("skips", lambda b, a: 2, when=lambda b, a: b == 0).faults()
    assert [(it.status, it.caught_by) for it in report.outcomes.values()] == [
        ("caught", "BACK"),
        ("missed", None),
    ]
    assert report.unexercised == ("TWO",)
    bounded = spec.fault("leaves", lambda b, a: -1).boundary(lambda n: n >= 0).faults()
    assert bounded.outcomes["leaves"].status == "inconclusive"


def test_the_graph_marks_the_loop():
    spec = ring(2).action("idle", abs, when=bool).leads_to("L", bool, lambda n: n == 0)
    assert spec.to_mermaid().splitlines()[-2:] == [
        '    s1 -->|"idle (loop)"| s1',
        "    linkStyle 2 stroke:#cf222e,stroke-width:3px",
    ]
    assert 's1 -> s1 [label="idle (loop)", color="#cf222e", penwidth=3];' in spec.to_dot()
    assert "(loop)" not in spec.fair("inc").to_dot()
    assert "Enabled throughout the loop, and never taken: inc." in str(spec.exhaustive())


def test_fairness_resolves_a_response_that_has_no_clock():
    spec = (
        ring(2)
        .action("idle", abs)
        .action("tick", abs, when=lambda n: False)
        .response(
            "R", trigger=lambda b, a: a > b, response=lambda b, a: a < b, within=1, per="tick"
        )
    )
    assert spec.exhaustive().unresolved == {"R": 1}
    assert spec.fair("inc").exhaustive().is_proved
