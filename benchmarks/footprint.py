"""What an import and a first check cost, and whether propcheck's memory grows with `tries`."""

import os
import subprocess
import sys
from statistics import median
from typing import NamedTuple

from benchmarks._harness import Comparison, Run, parser, print_table

TIME_AN_IMPORT = """
import time
start = time.process_time()
{statement}
print(time.process_time() - start)
"""

TIME_A_FIRST_CHECK = """
import time
before_import = time.process_time()
from propcheck import Arbitrary, Gen, Property
after_import = time.process_time()
assert Property.def_("holds").for_all({generator}).such_that(lambda value: True).check(seed={seed})
print(time.process_time() - after_import, time.process_time() - before_import)
"""
FIRST_GENERATORS = [
    "Gen.integer()",
    "Arbitrary.string()",
    'Gen.char(categories=["L"])',
    r'Gen.regex(r"\w")',
    "Gen.timezone()",
    "Gen.datetime(timezones=Gen.timezone())",
]

# On Linux a child inherits its parent's `ru_maxrss`, which could hide growth. VmHWM is its own.
PEAK_KILOBYTES = """
from propcheck import Arbitrary, Gen, Property
claim = Property.def_("holds").for_all(Gen.integer(), Arbitrary.list(Gen.boolean(), max_size=3))
assert claim.such_that(lambda n, flags: True).check(tries={tries}, seed=0).count == {tries}
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


class Import(NamedTuple):
    name: str
    statements: dict[str, str]


IMPORTS = [
    Import(
        "import the package",
        {
            "propcheck": "import propcheck",
            "hypothesis": "import hypothesis",
            "hegel": "import hegel",
        },
    ),
    Import(
        "import what a test needs",
        {
            "propcheck": "from propcheck import Gen, Property",
            "hypothesis": "from hypothesis import given, strategies",
            "hegel": "from hegel import generators, test",
        },
    ),
]


def printed_by(program: str) -> list[float]:
    """The numbers that a program prints in a fresh interpreter."""
    # Installed packages come with bytecode, so a checkout must be free to cache its own.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    return [float(word) for word in output.split()]


def time_import(name: str, case: Import, seed: int) -> Run:
    return {"seconds": printed_by(TIME_AN_IMPORT.format(statement=case.statements[name]))[0]}


def milliseconds(runs: list[Run]) -> float:
    return 1000 * median(run["seconds"] for run in runs)


def print_imports(comparison: Comparison, cases: list[Import]) -> None:
    comparison.print_by_case("Median CPU time", cases, lambda runs: f"{milliseconds(runs):.1f} ms")
    rows = []
    for case in cases:
        ours, theirs = (comparison.runs(name, [case]) for name in ("propcheck", "hypothesis"))
        if ours and theirs:
            rows.append([case.name, f"{milliseconds(ours) / milliseconds(theirs):.2f}"])
    print_table("Relative to Hypothesis", ["Case", "propcheck"], rows)


def print_first_checks(seeds: int) -> None:
    runs = {generator: [] for generator in FIRST_GENERATORS}
    for seed in range(seeds):
        for generator, times in runs.items():
            times.append(printed_by(TIME_A_FIRST_CHECK.format(generator=generator, seed=seed)))
    medians = {name: [*map(median, zip(*times, strict=True))] for name, times in runs.items()}
    on_integers = medians[FIRST_GENERATORS[0]]

    def cell(seconds: float, usual: float) -> str:
        return f"{1000 * seconds:.1f} ms ({seconds / usual:.2f})"

    rows = [[f"`{name}`", *map(cell, times, on_integers)] for name, times in medians.items()]
    columns = ["Generator", "The check", "With the import"]
    print_table("The first check of a process (relative to integers)", columns, rows)


def print_memory(counts: list[int]) -> None:
    peaks = {tries: printed_by(PEAK_KILOBYTES.format(tries=tries))[0] for tries in counts}
    rows = [[f"{tries:,}", f"{kilobytes / 1024:.1f} MiB"] for tries, kilobytes in peaks.items()]
    print_table("Peak memory of a whole process", ["Tries", "propcheck"], rows)


def main() -> None:
    arguments = parser(__doc__, seeds=15)
    arguments.add_argument(
        "--tries",
        nargs="*",
        type=int,
        default=[100_000, 10_000_000],
        help="the checks whose memory is measured, on Linux (default: %(default)s)",
    )
    options = arguments.parse_args()
    comparison = Comparison(options)
    cases = comparison.select(IMPORTS)
    comparison.measure(time_import, comparison.to_run, cases)

    print_imports(comparison, cases)
    if "propcheck" in comparison.to_run:
        print_first_checks(options.seeds)
        print_memory(options.tries)


if __name__ == "__main__":
    main()
