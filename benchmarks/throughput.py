"""CPU time of whole default checks, from building the generators to the result."""

import functools
import gc
import random
import time
from statistics import geometric_mean, mean, median

from benchmarks import libraries
from benchmarks._harness import Comparison, Run, parser, print_table
from benchmarks.cases.everyday import WORKLOADS, Workload, size_of

BY_HAND = "by-hand"
WITH_CONSTANTS = "with-constants"  # propcheck again, on a predicate that mentions some
CONSTANTS = {WITH_CONSTANTS: (100, 4096, 65_535, 0.25, "admin", "root", "utf-8")}
TRIES = 1000
LEAST_SECONDS = 0.1  # quicker checks are repeated, with other seeds
# The sizes of trees vary so much that a thousand give only a rough mean.
SEEDS_FOR_SIZE = {BY_HAND: 10, "propcheck": 10, WITH_CONSTANTS: 3}
SEEDS_APART = 1000  # so that the repeats of two runs share no seed


def run(name: str, workload: Workload, seed: int, see) -> None:
    if name == BY_HAND:
        workload.by_hand(random.Random(seed), see, TRIES, mean_size("propcheck", workload))
    else:
        library = libraries.load("propcheck" if name == WITH_CONSTANTS else name)
        workload.check(library, see, TRIES, seed)


@functools.cache
def mean_size(name: str, workload: Workload) -> float:
    """From checks that are not timed, and that pay what a process pays only once."""
    sizes, mentioned = [], CONSTANTS.get(name)

    def see(*args):
        sizes.append(sum(map(size_of, args)))
        return args is not mentioned

    for seed in range(SEEDS_FOR_SIZE.get(name, 1)):
        run(name, workload, seed, see)
    return mean(sizes)


def measure(name: str, workload: Workload, seed: int) -> Run:
    """The seconds for `TRIES` calls of the predicate, should a library make fewer or more."""
    if name in libraries.NAMES and name not in (workload.libraries or libraries.NAMES):
        return {}
    calls, seed, size = 0, seed * SEEDS_APART, mean_size(name, workload)
    mentioned = CONSTANTS.get(name)

    def see(*args):
        nonlocal calls
        calls += 1
        return args is not mentioned

    gc.collect()  # or one library would pay for what another left
    start = time.process_time()
    while (seconds := time.process_time() - start) < LEAST_SECONDS:
        run(name, workload, seed, see)
        seed += 1
    return {"seconds": seconds * TRIES / calls, "size": size}


def median_seconds(runs: list[Run]) -> float | None:
    return median(run["seconds"] for run in runs) if runs and all(runs) else None


def figure(number: float | None) -> str:
    return "" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def time_and_size(runs: list[Run]) -> str:
    seconds = median_seconds(runs)
    return f"{figure(1000 * seconds)} ({runs[0]['size']:.1f})" if seconds else ""


def print_ratios(comparison: Comparison, workloads: list[Workload]) -> None:
    def ratio(name, workload):
        ours, theirs = (median_seconds(comparison.runs(n, [workload])) for n in ("propcheck", name))
        return theirs / ours if ours and theirs else None

    columns = {}
    for name in comparison.libraries:
        ratios = [ratio(name, workload) for workload in workloads]
        if name != "propcheck" and any(ratios):
            columns[name] = [*map(figure, ratios), figure(geometric_mean(filter(None, ratios)))]
    if columns:
        titles = [*(workload.name for workload in workloads), "geometric mean"]
        rows = [*zip(titles, *columns.values(), strict=True)]
        print_table("How many times as fast propcheck is", ["Case", *columns], rows)


def main() -> None:
    names = (BY_HAND, *libraries.NAMES, WITH_CONSTANTS)
    comparison = Comparison(parser(__doc__, seeds=3, names=names).parse_args())
    workloads = comparison.select(WORKLOADS)
    comparison.measure(measure, comparison.to_run, workloads)

    title = f"Milliseconds for {TRIES:,} tries (mean size of an input)"
    comparison.print_by_case(title, workloads, time_and_size)
    print_ratios(comparison, workloads)


if __name__ == "__main__":
    main()
