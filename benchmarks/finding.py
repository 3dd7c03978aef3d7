"""How often each library finds a known bug with its default generators, on three budgets."""

import contextlib
import math
import time

from benchmarks import libraries
from benchmarks._harness import Comparison, Run, parser, share
from benchmarks.cases import (
    finding_beliefs,
    finding_held_out_beliefs,
    finding_held_out_structures,
    finding_structures,
)
from benchmarks.cases._case import Case, cases_in

TUNING = cases_in(finding_structures, finding_beliefs)
HELD_OUT = cases_in(finding_held_out_structures, finding_held_out_beliefs)

BUDGETS = {
    "100 calls": lambda run: run["calls"] <= 100,
    "1,000 calls": lambda run: run["calls"] <= 1000,
    "1 CPU second": lambda run: run["seconds"] <= 1,
}


def search(name: str, task: Case, seed: int) -> Run:
    """Run until the first failure, or until every budget is spent."""
    library = libraries.load(name)
    generators = task.inputs(library)
    calls, found, start = 0, False, time.process_time()

    def so_far() -> Run:
        return {"found": found, "calls": calls, "seconds": time.process_time() - start}

    def predicate(*args):
        nonlocal calls, found
        calls += 1
        found = not task.passes(args)
        # Reading the clock costs as much as a quick case, so most calls leave it alone.
        if found or (calls % 64 == 0 and not any(fits(so_far()) for fits in BUDGETS.values())):
            raise libraries.Stop
        return True

    with contextlib.suppress(libraries.Stop):
        library.falsify(generators, predicate, tries=10**9, seed=seed)
    return so_far()


def shares(runs: list[Run]) -> list[str]:
    return [f"{share(run['found'] and fits(run) for run in runs):.0%}" for fits in BUDGETS.values()]


def details(runs: list[Run]) -> str:
    calls = sorted(run["calls"] if run["found"] else math.inf for run in runs)
    return f"{' / '.join(shares(runs))} ({calls[len(calls) // 2]:,})"


def main() -> None:
    arguments = parser(__doc__, seeds=10)
    arguments.add_argument("--held-out", action="store_true", help="add the held-out tasks")
    options = arguments.parse_args()
    comparison = Comparison(options)
    groups = {"Tuning tasks": comparison.select(TUNING)}
    if options.held_out:
        groups["Held-out tasks"] = comparison.select(HELD_OUT)
    tasks = [task for group in groups.values() for task in group]

    # propcheck goes last: once it is imported, Hypothesis would borrow its edge values too.
    for name in sorted(comparison.to_run, key="propcheck".__eq__):
        comparison.measure(search, [name], tasks)

    legend = " / ".join(BUDGETS)
    comparison.print_by_case(f"Found within {legend} (median calls)", tasks, details)
    if options.held_out:
        groups["All tasks"] = tasks
    for title, group in groups.items():
        comparison.print_by_library(f"{title}: share found", BUDGETS, group, shares)


if __name__ == "__main__":
    main()
