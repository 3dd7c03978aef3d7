"""`Spec.exhaustive` beside a bare breadth-first search and musil: CPU time and memory."""

import argparse
import importlib.util
import multiprocessing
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


def run_propcheck(model):
    spec = Spec.from_(model.initial)
    for name, step, guard, over in model.actions:
        spec = spec.action(name, step, when=guard, over=over)
    spec = spec.invariant("invariant", model.invariant).rule("rule", then=model.rule)
    spec = spec.response(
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
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return [f"{states:,}", f"{time.process_time() - started:.1f}", f"{peak / 1e6:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each (default: 3)")
    parser.add_argument("--quick", action="store_true", help="leave out the largest search")
    options = parser.parse_args()
    runners = {"propcheck": run_propcheck, "bare": run_bare}
    if importlib.util.find_spec("musil"):
        runners["musil"] = run_musil
    models = [two_phase_commit(7), eight_puzzle()]

    if not options.quick:
        # A process's peak memory includes its parent's at the fork, so this goes first.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            row = ["two-phase commit, 8 managers", *pool.submit(largest_search).result()]
        print_table("The largest search", ["Model", "States", "CPU seconds", "Peak MB"], [row])

    rows = []
    for model in models:
        seconds = cpu_seconds(runners, model, options.repeats)
        rows.append(
            [model.name, *(f"{s:.2f} ({s / seconds['bare']:.2f})" for s in seconds.values())]
        )
    print_table("CPU seconds (and against the bare search)", ["Model", *runners], rows)

    rows = [[model.name, *(f"{n:,.0f}" for n in bytes_per_state(model))] for model in models]
    print_table("Bytes a state", ["Model", "States", "The state", "The search, at its peak"], rows)


if __name__ == "__main__":
    main()
