"""How the cost of shrinking grows when a failure needs ten times the items, steps or bits."""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from benchmarks._harness import Comparison, Run, parser, print_table
from benchmarks.cases._case import FILLER, Case
from benchmarks.shrinking import CPU_LIMIT, print_cases, shrink
from propcheck import Gen, Machine


def up_to_twice(g, count, collection):
    """A length first, as the peers' own lengths never come near a thousand."""
    return [g.flat_map(g.integers(0, 2 * count), lambda n: collection(min_size=n, max_size=n))]


def lists_of(count, items):
    return lambda g: up_to_twice(g, count, lambda **sizes: g.lists(items(g), **sizes))


def plain_list(count):
    def inputs(g):
        return [g.lists(g.integers(), max_size=2 * count)]

    return Case(f"{count:,} items, by max_size", inputs, lambda xs: len(xs) < count, [[0] * count])


def fixed_list(count):
    def inputs(g):
        return [g.lists(g.integers(0, 1000), min_size=count)]

    minimum = [0] * (count - 1) + [900]
    return Case(f"{count:,} items, one large", inputs, lambda xs: max(xs) < 900, [minimum])


def any_items(count):
    inputs = lists_of(count, lambda g: g.integers())
    return Case(f"{count:,} items, by flat_map", inputs, lambda xs: len(xs) < count, [[0] * count])


def nonzero_items(count):
    def holds(xs):
        return len(xs) - xs.count(0) < count

    inputs = lists_of(count, lambda g: g.integers(0, 1000))
    return Case(f"{count:,} nonzero items", inputs, holds, [[1] * count])


def distinct_items(count):
    def holds(xs):
        return len(set(xs)) < count

    inputs = lists_of(count, lambda g: g.integers(0, 10**9))
    return Case(f"{count:,} distinct items", inputs, holds, [list(range(count))], up_to=sorted)


def large_sum(count):
    def holds(xs):
        return sum(xs) < 10 * count

    def inputs(g):
        return up_to_twice(g, 2 * count, lambda **sizes: g.lists(g.integers(0, 10), **sizes))

    return Case(f"{count:,} items in a sum", inputs, holds, [[10] * count])


def long_text(count):
    def inputs(g):
        return up_to_twice(g, count, g.text)

    return Case(f"{count:,} characters", inputs, lambda text: len(text) < count, [FILLER * count])


def integer_above(bits):
    least = 2**bits * 2 // 3  # Alternating bits, so no guess at a round number finds it.

    def inputs(g):
        return [g.integers(0, 2 ** (bits + 8))]

    return Case(f"{bits} bits, above a threshold", inputs, lambda n: n < least, [least])


def integers_apart(bits):
    gap = 2**bits * 2 // 3

    def inputs(g):
        return [g.integers(0, 2 ** (bits + 8))] * 2

    return Case(f"{bits} bits, two far apart", inputs, lambda a, b: b - a < gap, [0, gap])


class Steps(NamedTuple):
    """A machine that fails once `count` steps have each added something to a collection."""

    name: str
    count: int
    collection: type
    add: Callable


def any_steps(count):
    return Steps(f"{count:,} steps", count, list, list.append)


def distinct_steps(count):
    return Steps(f"{count:,} steps, all different", count, set, set.add)


def shrink_steps(name: str, case: Steps, seed: int) -> Run:
    """Like `shrink`. A call is one run of the machine."""
    calls, failed_on, failed_at = 0, None, None

    def start():
        nonlocal calls
        calls += 1
        return case.collection()

    def has_room(items):
        nonlocal failed_on, failed_at
        if len(items) >= case.count and failed_on is None:
            failed_on, failed_at = calls, time.process_time()
        return len(items) < case.count

    result = (
        Machine.def_("benchmark", actual=start)
        .command("measure", actual=len)
        .command("add", Gen.choose(0, 10**9), actual=case.add, weight=5)
        .invariant("has room", has_room)
        .check(
            size=3 * case.count,
            seed=seed,
            shrink_time=CPU_LIMIT,
            progress=False,
            store=False,
            explain=False,
        )
    )
    numbers = [0] * case.count if case.collection is list else range(case.count)
    return {
        "found": True,
        "minimal": list(result.sample) == [("add", (number,)) for number in numbers],
        "ended": f"{len(result.sample)} steps",
        "calls": calls - failed_on,
        "seconds": time.process_time() - failed_at,
    }


MACHINES = [[family(100), family(1000)] for family in (any_steps, distinct_steps)]
COLLECTIONS = plain_list, fixed_list, any_items, nonzero_items, distinct_items, large_sum, long_text
FAMILIES = [
    *([family(1000), family(10_000)] for family in COLLECTIONS),
    *([family(50), family(500)] for family in (integer_above, integers_apart)),
]


def growth(comparison: Comparison, name: str, small: Case, large: Case) -> str:
    """The ratios of mean calls and time, which say nothing unless every run reached the minimum."""
    both = [comparison.runs(name, [case]) for case in (small, large)]
    if not all(runs and all(run["minimal"] for run in runs) for runs in both):
        return "-"
    means = ([fmean(run[key] for run in runs) for runs in both] for key in ("calls", "seconds"))
    return " / ".join(f"{many / few:.1f}" for few, many in means)


def main() -> None:
    comparison = Comparison(parser(__doc__, seeds=3).parse_args())
    families = [comparison.select(family) for family in (*FAMILIES, *MACHINES)]
    cases = [case for family in families for case in family]
    machines = [case for case in cases if isinstance(case, Steps)]
    if others := [case for case in cases if case not in machines]:
        comparison.measure(shrink, comparison.to_run, others)
    if machines or not others:
        comparison.measure(shrink_steps, {"propcheck"} & {*comparison.to_run}, machines)

    print_cases(comparison, cases)
    rows = [
        [large.name, *(growth(comparison, name, small, large) for name in comparison.libraries)]
        for family in families
        for small, large in pairwise(family)
    ]
    print_table(
        "Calls / time, relative to a tenth of the size", ["Case", *comparison.libraries], rows
    )


if __name__ == "__main__":
    main()
