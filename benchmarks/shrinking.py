"""How often each library shrinks a failure to its known minimum, and at what cost."""

import contextlib
import time
from statistics import fmean

from benchmarks import libraries
from benchmarks._harness import Comparison, Run, parser, print_table, share
from benchmarks.cases import (
    shrinking_challenge,
    shrinking_everyday,
    shrinking_held_out,
    shrinking_tuning,
)
from benchmarks.cases._case import Case, cases_in

CHALLENGE = cases_in(shrinking_challenge)
TUNING = cases_in(shrinking_tuning)
HELD_OUT = cases_in(shrinking_held_out)
EVERYDAY = cases_in(shrinking_everyday)

TRIES = 10_000
CPU_LIMIT = 30  # Seconds for one run. A run that is cut off counts as a miss.


def shrink(name: str, case: Case, seed: int) -> Run:
    """Find a failure and shrink it. `calls` and `seconds` count from the first failure."""
    library = libraries.load(name)
    generators = case.inputs(library)
    calls, sample, start = 0, None, time.process_time()
    failed_on = failed_at = None

    def predicate(*args):
        nonlocal calls, failed_on, failed_at
        calls += 1
        if calls % 32 == 0 and time.process_time() - start > CPU_LIMIT:
            raise libraries.Stop
        if case.assuming and not case.assuming(*args):
            library.discard()
        passed = case.passes(args)
        if not passed and failed_on is None:
            failed_on, failed_at = calls, time.process_time()
        return passed

    with contextlib.suppress(libraries.Stop):
        sample = library.falsify(generators, predicate, tries=TRIES, seed=seed)
    end = time.process_time()
    if failed_on is None:
        return {"found": False, "minimal": False, "ended": "no failure found"}
    return {
        "found": True,
        "minimal": sample is not None and case.is_minimal(sample, library),
        "ended": "out of time" if sample is None else repr(list(sample))[1:-1][:100],
        "calls": calls - failed_on,
        "seconds": end - failed_at,
    }


def costs(runs: list[Run]) -> list[str]:
    """Mean calls and CPU time of the runs that had a failure to shrink."""
    found = [run for run in runs if run["found"]]
    if not found:
        return ["-", "-"]
    calls, seconds = (fmean(run[key] for run in found) for key in ("calls", "seconds"))
    return [f"{calls:,.0f}", f"{seconds * 1000:,.1f} ms"]


def summary(runs: list[Run]) -> list[str]:
    return [
        *(f"{share(run[key] for run in runs):.1%}" for key in ("found", "minimal")),
        *costs(runs),
    ]


def details(runs: list[Run]) -> str:
    if not any(run["found"] for run in runs):
        return "not found"
    return " / ".join([f"{share(run['minimal'] for run in runs):.0%}", *costs(runs)])


def print_cases(comparison: Comparison, cases: list[Case]) -> None:
    """Each case's figures, then where the libraries that just ran first fell short."""
    comparison.print_by_case("Minimal / mean calls / mean CPU time", cases, details)
    rows = []
    for name in comparison.to_run:
        for case in cases:
            misses = [run["ended"] for run in comparison.runs(name, [case]) if not run["minimal"]]
            if misses:
                rows.append([case.name, name, str(len(misses)), f"`{misses[0]}`"])
    print_table("Misses", ["Case", "Library", "Runs", "The first of them"], rows)


def main() -> None:
    arguments = parser(__doc__, seeds=20)
    arguments.add_argument("--held-out", action="store_true", help="add the held-out cases")
    options = arguments.parse_args()
    comparison = Comparison(options)
    groups = {
        "The shrinking challenge": comparison.select(CHALLENGE),
        "Tuning cases": comparison.select(TUNING),
        "Held-out cases": comparison.select(HELD_OUT) if options.held_out else [],
        "Everyday cases": comparison.select(EVERYDAY) if options.held_out else [],
    }
    cases = [case for group in groups.values() for case in group]
    comparison.measure(shrink, comparison.to_run, cases)

    print_cases(comparison, cases)
    columns = ["Found", "Minimal", "Mean calls", "Mean CPU time"]
    for title, group in groups.items():
        comparison.print_by_library(title, columns, group, summary)


if __name__ == "__main__":
    main()
