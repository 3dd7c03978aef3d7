"""Predicate calls per CPU second on six workloads, beside a hand-written `random` loop."""

import random
import time
from collections.abc import Callable, Sequence
from statistics import geometric_mean, median
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks import libraries
from benchmarks._harness import Comparison, Run, parser, print_table

BY_HAND = "by-hand"
LEAST_SECONDS = 0.2


class Workload(NamedTuple):
    name: str
    by_hand: Callable[[random.Random, Callable[..., bool], int], None]
    inputs: Callable[[libraries.Library], Sequence]


def two_integers(rng, holds, tries):
    for _ in range(tries):
        holds(rng.randint(-100, 100), rng.randint(-100, 100))


def twenty_integers(rng, holds, tries):
    for _ in range(tries):
        holds([rng.randint(0, 1000) for _ in range(20)])


def twenty_letters(rng, holds, tries):
    for _ in range(tries):
        holds("".join([rng.choice(ascii_lowercase) for _ in range(20)]))


def record(rng, holds, tries):
    for _ in range(tries):
        number = rng.randint(0, 10**6)
        name = "".join([rng.choice(ascii_lowercase) for _ in range(8)])
        age = rng.randint(0, 100) if rng.random() < 0.75 else None
        holds((number, name, rng.uniform(0, 1000), rng.random() < 0.5, age))


def low_then_high(rng, holds, tries):
    for _ in range(tries):
        low = rng.randint(0, 1000)
        holds((low, rng.randint(low, 1000)))


def nested_pairs(rng, holds, tries):
    for _ in range(tries):
        holds([[(rng.randint(0, 100), rng.random() < 0.5) for _ in range(5)] for _ in range(5)])


def record_inputs(g):
    name, age = g.words(min_size=8, max_size=8), g.optional(g.integers(0, 100))
    return [g.tuples(g.integers(0, 10**6), name, g.floats(0, 1000), g.booleans(), age)]


def low_then_high_inputs(g):
    def from_low(low):
        return g.integers(low, 1000).map(lambda high: (low, high))

    return [g.flat_map(g.integers(0, 1000), from_low)]


def nested_pairs_inputs(g):
    row = g.lists(g.tuples(g.integers(0, 100), g.booleans()), min_size=5, max_size=5)
    return [g.lists(row, min_size=5, max_size=5)]


WORKLOADS = [
    Workload("two integers", two_integers, lambda g: [g.integers(-100, 100)] * 2),
    Workload(
        "list of 20 integers",
        twenty_integers,
        lambda g: [g.lists(g.integers(0, 1000), min_size=20, max_size=20)],
    ),
    Workload("20 letters", twenty_letters, lambda g: [g.words(min_size=20, max_size=20)]),
    Workload("record of five fields", record, record_inputs),
    Workload("flat_map: low, then high", low_then_high, low_then_high_inputs),
    Workload("5 lists of 5 pairs", nested_pairs, nested_pairs_inputs),
]


def time_calls(name: str, workload: Workload, seed: int, tries: int) -> tuple[int, float]:
    """The calls that the predicate really got, and the CPU seconds that the whole run took."""
    calls = 0

    def holds(*args):
        nonlocal calls
        calls += 1
        return True

    library = None if name == BY_HAND else libraries.load(name)
    start = time.process_time()
    if library:
        library.falsify(workload.inputs(library), holds, tries=tries, seed=seed)
    else:
        workload.by_hand(random.Random(seed), holds, tries)
    return calls, time.process_time() - start


def measure(name: str, workload: Workload, seed: int) -> Run:
    """Lengthen the run until it is long enough to time."""
    tries = 1000
    while True:
        calls, seconds = time_calls(name, workload, seed, tries)
        if seconds >= LEAST_SECONDS:
            return {"rate": calls / seconds}
        tries *= 2


def median_rate(runs: list[Run]) -> float:
    return median(run["rate"] for run in runs)


def print_ratios(comparison: Comparison, workloads: list[Workload], baseline: str) -> None:
    def rates(name):
        return [median_rate(comparison.runs(name, [workload])) for workload in workloads]

    names = [n for n in comparison.libraries if all(comparison.runs(n, [w]) for w in workloads)]
    if baseline not in names or len(names) == 1:
        return
    names.remove(baseline)
    columns = []
    for name in names:
        ratios = [rate / base for rate, base in zip(rates(name), rates(baseline), strict=True)]
        columns.append(
            [
                f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
                for ratio in [*ratios, geometric_mean(ratios)]
            ]
        )
    titles = [*(workload.name for workload in workloads), "geometric mean"]
    print_table(f"Relative to {baseline}", ["Case", *names], [*zip(titles, *columns, strict=True)])


def main() -> None:
    comparison = Comparison(
        parser(__doc__, seeds=5, names=(BY_HAND, *libraries.NAMES)).parse_args()
    )
    workloads = comparison.select(WORKLOADS)
    comparison.measure(measure, comparison.to_run, workloads)

    title = "Median calls per CPU second"
    comparison.print_by_case(title, workloads, lambda runs: f"{median_rate(runs):,.0f}")
    for baseline in (BY_HAND, "hypothesis"):
        print_ratios(comparison, workloads, baseline)


if __name__ == "__main__":
    main()
