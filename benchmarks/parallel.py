"""What workers and a Dask cluster gain, what starting workers costs, and the speed of `time=`.

The first two are by the wall clock, so they need two idle cores.
"""

import argparse
from statistics import median
from time import perf_counter, process_time, thread_time

from benchmarks._harness import print_table
from propcheck import Arbitrary, Gen, Property

LISTS = Property.def_("holds").for_all(Arbitrary.list(Gen.integer(), max_size=10))


def one_millisecond(values):
    """Costs CPU time, so that workers which share a core gain nothing."""
    end = thread_time() + 0.001
    while thread_time() < end:
        pass
    return True


def rate(claim, clock, **settings):
    """Cases a second by `clock`, for a whole check."""
    started = clock()
    count = claim.check(seed=0, progress=False, **settings).assert_satisfied().count
    return count / (clock() - started)


def speed_up(tries, repeats, **settings):
    slow = LISTS.such_that(one_millisecond)
    return median(
        rate(slow, perf_counter, tries=tries, **settings) / rate(slow, perf_counter, tries=tries)
        for _ in range(repeats)
    )


def on_dask(tries, repeats):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its HTTP port is public
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        return speed_up(tries, repeats, executor=client.get_executor())


def start_up():
    """The milliseconds of a check that gives each of two workers one case."""
    return 2000 / rate(LISTS.such_that(lambda values: True), perf_counter, tries=2, workers=2)


def timed_against_counted(repeats):
    quick = LISTS.such_that(lambda values: True)
    return median(
        rate(quick, process_time, time=1) / rate(quick, process_time, tries=100_000)
        for _ in range(repeats)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3000, help="of 1 ms (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=7, help="(default: %(default)s)")
    options = parser.parse_args()
    runs = (options.tries, options.repeats)
    rows = [
        ["Starting two workers, with imports", f"{start_up():.0f} ms", "under 100 ms"],
        ["Starting two workers again", f"{start_up():.0f} ms", "under 100 ms"],
        ["Two workers against one process", f"{speed_up(*runs, workers=2):.2f}", "1.7"],
        ["Two Dask workers against one process", f"{on_dask(*runs):.2f}", "1.4"],
        ["time= against tries=, by CPU time", f"{timed_against_counted(runs[1]):.2f}", "1.0"],
    ]
    print_table("Parallel and timed runs", ["Measure", "Result", "Target"], rows)


if __name__ == "__main__":
    main()
