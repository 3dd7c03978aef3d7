"""`Spec`: `exhaustive` beside a bare search and musil, and then liveness, walks and logs."""

import argparse
import importlib.util
import multiprocessing
import random
import resource
import sys
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from types import FunctionType
from typing import NamedTuple

from benchmarks._harness import print_table
from propcheck import Spec


class Model(NamedTuple):
    """Each action is `(name, step, guard, arguments)`. Every checker calls these functions."""

    name: str
    initial: tuple
    actions: list
    invariant: Callable
    rule: Callable
    trigger: Callable
    response: Callable
    per: str


def two_phase_commit(managers):
    """Lamport's model. A state is (coordinator, managers, prepared as seen, prepared as sent)."""
    everyone = range(managers)
    full = 2**managers - 1

    def become(s, i, phase):
        return (*s[1][:i], phase, *s[1][i + 1 :])

    def prepare(s, i):
        return s[0], become(s, i, "prepared"), s[2], s[3] | 1 << i

    def commit(s, i):
        return s[0], become(s, i, "committed"), s[2], s[3]

    def abort(s, i):
        return s[0], become(s, i, "aborted"), s[2], s[3]

    def hear(s, i):
        return s[0], s[1], s[2] | 1 << i, s[3]

    actions = [
        ("hear", hear, lambda s, i: s[0] == "init" and s[3] >> i & 1 == 1, everyone),
        ("commit", lambda s: ("commit", *s[1:]), lambda s: s[0] == "init" and s[2] == full, None),
        ("abort", lambda s: ("abort", *s[1:]), lambda s: s[0] == "init", None),
        ("prepare", prepare, lambda s, i: s[1][i] == "working", everyone),
        ("give up", abort, lambda s, i: s[1][i] == "working", everyone),
        ("learn commit", commit, lambda s, i: s[0] == "commit", everyone),
        ("learn abort", abort, lambda s, i: s[0] == "abort", everyone),
    ]
    return Model(
        f"two-phase commit, {managers} managers",
        ("init", ("working",) * managers, 0, 0),
        actions,
        invariant=lambda s: not ("committed" in s[1] and "aborted" in s[1]),
        rule=lambda b, a: b[0] == "init" or a[0] == b[0],
        trigger=lambda b, a: a[0] == "commit" and b[0] == "init",
        response=lambda b, a: "committed" in a[1],
        per="learn commit",
    )


def eight_puzzle():
    """A state lists the tiles row by row, with 0 for the gap."""

    def fits(s, offset):
        gap = s.index(0)
        return 0 <= gap + offset < 9 and (abs(offset) == 3 or gap // 3 == (gap + offset) // 3)

    def slide(s, offset):
        tiles, gap = list(s), s.index(0)
        tiles[gap], tiles[gap + offset] = tiles[gap + offset], 0
        return tuple(tiles)

    return Model(
        "8-puzzle",
        tuple(range(9)),
        [("slide", slide, fits, (-3, -1, 1, 3))],
        invariant=lambda s: sum(s) == 36,
        rule=lambda b, a: a != b,
        trigger=lambda b, a: a[4] == 0,
        response=lambda b, a: a[4] != 0,
        per="slide",
    )


def safety_spec(model):
    spec = Spec.from_(model.initial)
    for name, step, guard, over in model.actions:
        spec = spec.action(name, step, when=guard, over=over)
    return spec.invariant("invariant", model.invariant).rule("rule", then=model.rule)


def run_propcheck(model):
    spec = safety_spec(model).response(
        "response", trigger=model.trigger, response=model.response, within=1, per=model.per
    )
    report = spec.exhaustive(progress=False)
    assert report.is_proved
    return report.states


def run_bare(model):
    """The least that a search can do: it keeps no counts, countdowns or ways back."""
    invariant, rule, trigger, response = model.invariant, model.rule, model.trigger, model.response
    moves = [(step, guard, arg) for _, step, guard, over in model.actions for arg in over or [None]]
    seen, queue = {model.initial}, deque([model.initial])
    while queue:
        before = queue.popleft()
        for step, guard, arg in moves:
            if guard(before) if arg is None else guard(before, arg):
                after = step(before) if arg is None else step(before, arg)
                assert rule(before, after)
                if trigger(before, after):
                    response(before, after)
                if after not in seen:
                    assert invariant(after)
                    seen.add(after)
                    queue.append(after)
    return seen


def run_musil(model):
    """The same invariant and rule."""
    import musil

    def bound(function, arg):
        # Its actions take no argument. A default value, unlike a wrapper, costs it no extra call.
        return FunctionType(function.__code__, globals(), None, (arg,), function.__closure__)

    actions = [
        musil.Action(f"{name} {arg}", bound(guard, arg), bound(step, arg))
        for name, step, guard, over in model.actions
        for arg in over or [None]
    ]
    result = musil.check(
        musil.Model(
            init=[model.initial],
            actions=actions,
            invariants={"invariant": model.invariant},
            edge_invariants={"rule": lambda before, _, after: model.rule(before, after)},
        )
    )
    assert result.ok
    return result.states_explored


def cpu_seconds(runners, model, repeats):
    """The best time of each. They take turns, so that noise falls on all alike."""
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(repeats):
        for name, run in runners.items():
            started = time.process_time()
            run(model)
            best[name] = min(best[name], time.process_time() - started)
    return best


def bytes_per_state(model):
    """The size of the states alone, and what the search adds to it at its peak."""
    tracemalloc.start()
    states = run_bare(model)
    count, own = len(states), tracemalloc.get_traced_memory()[0] - sys.getsizeof(states)
    del states
    tracemalloc.reset_peak()
    assert run_propcheck(model) == count
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return count, own / count, (peak - own) / count


def largest_search():
    started = time.process_time()
    states = run_propcheck(two_phase_commit(8))
    return [f"{states:,}", f"{time.process_time() - started:.1f}", peak_megabytes()]


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f}"


def liveness_cases():
    """Each is a name, a spec, that spec with liveness, and whether the liveness holds."""
    commit = safety_spec(two_phase_commit(7))
    decides = commit.eventually("done", lambda s: {"committed", "aborted"}.issuperset(s[1]))
    fair = decides.fair(["abort", "learn commit", "learn abort"])
    yield "two-phase commit, weakly fair", commit, fair, True
    yield "two-phase commit, unfair", commit, decides, False

    side = 548  # Steps this cheap leave nothing for the cost of liveness to hide behind.
    torus = (
        Spec.from_((0, 0))
        .action("right", lambda s: ((s[0] + 1) % side, s[1]))
        .action("up", lambda s: (s[0], (s[1] + 1) % side))
        .invariant("inside", lambda s: s[0] < side)
    )
    returns = torus.leads_to("returns", lambda s: s[0] == 1, lambda s: s[0] == 0)
    yield "torus, strongly fair", torus, returns.fair("right", strong=True), True
    settles = torus.fair(["right", "up"]).settles("away", lambda s: s != (300, 300))
    yield "torus, one component", torus, settles, False

    line = Spec.from_(0).action("next", lambda n: min(n + 1, 299_999))
    line = line.invariant("natural", lambda n: n >= 0)
    yield "one path", line, line.eventually("ends", lambda n: n == 299_999), True


def liveness_rows(repeats):
    for name, safety, liveness, holds in liveness_cases():
        reports = {}
        runners = {
            spec: lambda _, spec=spec, into=reports: into.update(
                {spec: spec.exhaustive(progress=False)}
            )
            for spec in (safety, liveness)
        }
        seconds = cpu_seconds(runners, None, repeats)
        assert (reports[safety].is_proved, reports[liveness].is_proved) == (True, holds)
        verdict = "proved" if holds else f"{len(reports[liveness].violation.trace):,} steps"
        ratio = seconds[liveness] / seconds[safety]
        yield [
            name,
            f"{reports[safety].states:,}",
            verdict,
            f"{seconds[safety]:.2f}",
            f"{ratio:.2f}",
        ]


def jugs():
    def pour(source, target, room):
        amount = min(source, room - target)
        return source - amount, target + amount

    actions = [
        ("fill", lambda s, i: (s[0], 5) if i else (3, s[1]), lambda s, i: s[i] < (3, 5)[i], (0, 1)),
        ("empty", lambda s, i: (s[0], 0) if i else (0, s[1]), lambda s, i: s[i] > 0, (0, 1)),
        ("to big", lambda s: pour(*s, 5), lambda s: s[0] > 0, None),
        ("to small", lambda s: pour(s[1], s[0], 3)[::-1], lambda s: s[1] > 0, None),
    ]
    return Model(
        "jugs", (0, 0), actions, lambda s: sum(s) <= 8, lambda b, a: a[1] <= 5, min, min, ""
    )


def walk_by_hand(model):
    """As many steps as `sample` takes, with no counts, shrinking or replay."""
    choice, invariant, rule = random.Random(0).choice, model.invariant, model.rule
    moves = [(step, guard, arg) for _, step, guard, over in model.actions for arg in over or [None]]
    for _ in range(1000):
        before = model.initial
        for _ in range(50):
            step, _, arg = choice(
                [m for m in moves if (m[1](before) if m[2] is None else m[1](before, m[2]))]
            )
            after = step(before) if arg is None else step(before, arg)
            assert rule(before, after)
            assert invariant(after)
            before = after


def walk_rows(repeats):
    def sample(model):
        report = safety_spec(model).sample(seed=0, progress=False, store=False)
        assert report.assert_satisfied().transitions == 50_000

    for model in (jugs(), eight_puzzle(), two_phase_commit(7)):
        seconds = cpu_seconds({"sample": sample, "hand": walk_by_hand}, model, repeats)
        speed = seconds["hand"] / seconds["sample"]
        yield [model.name, *(f"{1000 * s:.0f}" for s in seconds.values()), f"{speed:.2f}"]


def check_log(length):
    """A queue whose items are numbered, so that no state comes twice. Taking one is silent."""
    spec = (
        Spec.from_((0, 0))
        .action("put", lambda s: (s[0] + 1, s[1]), when=lambda s: s[0] - s[1] < 2)
        .action("take", lambda s: (s[0], s[1] + 1), when=lambda s: s[1] < s[0])
        .invariant("bounded", lambda s: 0 <= s[0] - s[1] <= 2)
    )
    entries = (("put", number + 1) for number in range(length))
    started = time.process_time()
    report = spec.check_log(
        entries, lambda e, step: e == (step.action, step.after[0]), silent="take"
    )
    assert report.assert_satisfied().explained == length
    seconds = time.process_time() - started
    return [f"{length:,}", f"{seconds:.2f}", f"{seconds / length * 1e6:.1f}", peak_megabytes()]


def in_a_new_process(function, *args):
    # A process's peak memory includes its parent's at the fork, so these calls must go first.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def print_search(repeats):
    runners = {"propcheck": run_propcheck, "bare": run_bare}
    if importlib.util.find_spec("musil"):
        runners["musil"] = run_musil
    rows = []
    for model in (two_phase_commit(7), eight_puzzle()):
        seconds = cpu_seconds(runners, model, repeats)
        rows.append(
            [model.name, *(f"{s:.2f} ({s / seconds['bare']:.2f})" for s in seconds.values())]
        )
    print_table("CPU seconds (and against the bare search)", ["Model", *runners], rows)


def main():
    parts = ["largest", "logs", "search", "memory", "liveness", "walks"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each (default: 3)")
    parser.add_argument("--quick", action="store_true", help="leave out the largest search and log")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the parts to run")
    options = parser.parse_args()

    if "largest" in options.only and not options.quick:
        row = ["two-phase commit, 8 managers", *in_a_new_process(largest_search)]
        print_table("The largest search", ["Model", "States", "CPU seconds", "Peak MB"], [row])
    if "logs" in options.only:
        lengths = [10_000, 100_000, 1_000_000][: 2 if options.quick else 3]
        rows = [in_a_new_process(check_log, length) for length in lengths]
        print_table("A log", ["Entries", "CPU seconds", "Microseconds each", "Peak MB"], rows)
    if "search" in options.only:
        print_search(options.repeats)
    if "memory" in options.only:
        models = [two_phase_commit(7), eight_puzzle()]
        rows = [[model.name, *(f"{n:,.0f}" for n in bytes_per_state(model))] for model in models]
        columns = ["Model", "States", "The state", "The search, at its peak"]
        print_table("Bytes a state", columns, rows)
    if "liveness" in options.only:
        columns = [
            "Model",
            "States",
            "Result",
            "Safety, CPU seconds",
            "With liveness, against that",
        ]
        print_table("Liveness", columns, list(liveness_rows(options.repeats)))
    if "walks" in options.only:
        columns = ["Model", "sample, ms", "By hand, ms", "Speed against the hand loop"]
        print_table("1,000 walks of 50 steps", columns, list(walk_rows(options.repeats)))


if __name__ == "__main__":
    main()
