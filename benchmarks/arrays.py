"""Arrays and frames, beside `hypothesis.extra`: cases a second, and how well failures shrink.

python -m benchmarks.arrays [--seeds N] [--parts speed shrinking isolation]
"""

import argparse
import math
import statistics
from contextlib import suppress
from time import process_time

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from hypothesis.extra import pandas as hpd

from benchmarks._harness import print_table
from propcheck import Arbitrary, Gen, Property
from propcheck.numpy import arrays, shapes
from propcheck.pandas import frames, indexes, series

LIBRARIES = ("propcheck", "hypothesis")


def run_propcheck(generator, holds, tries, seed):
    claim = Property.def_("benchmark").for_all(generator).such_that(holds)
    result = claim.check(tries=tries, seed=seed, store=False)
    return result.sample[0] if result.is_falsified else None


def run_hypothesis(strategy, holds, tries, seed):
    failures = [None]

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
    )
    @hypothesis.given(strategy)
    def test(value):
        if not holds(value):
            failures.append(value)
            raise AssertionError

    with suppress(AssertionError):
        test()
    return failures[-1]


RUNNERS = (run_propcheck, run_hypothesis)


def both_arrays(dtype, shape):
    return arrays(dtype, shape), hnp.arrays(dtype, shape)


def any_shape(dtype, dims, **options):
    bounds = {"min_dims": dims, "max_dims": dims, "min_side": 1, "max_side": 8}
    ours = arrays(dtype, shapes(**bounds), **options)
    return ours, hnp.arrays(dtype, hnp.array_shapes(**bounds), **options)


def both_frames(columns, low, high):
    theirs = [hpd.column(name, dtype=dtype) for name, dtype in columns.items()]
    index = hpd.range_indexes(low, high)
    return frames(columns, min_size=low, max_size=high), hpd.data_frames(theirs, index=index)


def array_inputs():
    for shape in [(10,), (25, 40), (250, 400)]:
        size = f"{math.prod(shape):,}"
        yield f"float64, {size}", *both_arrays(float, shape)
        yield f"int32, {size}", *both_arrays(np.int32, shape)
        ours, theirs = Gen.float(0, 1), st.floats(0, 1)
        unit = arrays(float, shape, ours), hnp.arrays(float, shape, elements=theirs)
        yield f"floats from 0 to 1, {size}", *unit


def frame_inputs():
    numbers = {"id": "int64", "price": "float64", "sold": "bool"}
    yield "3 columns, 5 rows", *both_frames(numbers, 5, 5)
    yield "3 columns, 30 rows", *both_frames(numbers, 30, 30)
    yield "10 floats, 10 rows", *both_frames(dict.fromkeys("abcdefghij", "float64"), 10, 10)
    text = {"name": (Arbitrary.string(max_size=8), st.text(max_size=8))}
    text["count"] = (Gen.choose(0, 99), st.integers(0, 99))
    theirs = [hpd.column(name, elements=pair[1]) for name, pair in text.items()]
    ours = frames({name: pair[0] for name, pair in text.items()}, min_size=10, max_size=10)
    yield "text and counts, 10 rows", ours, hpd.data_frames(theirs, index=hpd.range_indexes(10, 10))


def variety(value):
    """How many different values an array has, or a frame's columns have between them."""
    if isinstance(value, np.ndarray):
        return len(np.unique(value))
    return sum(len(set(map(repr, value[name]))) for name in value)


def speed(title, inputs, seeds, tries=100):
    rows, ratios = [], []
    for name, *generators in inputs:
        seconds, varieties = [0.0, 0.0], [[], []]
        for at, (run, generator) in enumerate(zip(RUNNERS, generators, strict=True)):
            # This run is not timed, so it also serves to warm the library up.
            run(generator, lambda v, seen=varieties[at]: seen.append(variety(v)) is None, tries, 0)
        for seed in range(seeds):
            for at, (run, generator) in enumerate(zip(RUNNERS, generators, strict=True)):
                started = process_time()
                run(generator, lambda value: True, tries, seed)
                seconds[at] += process_time() - started
        ratios.append(seconds[1] / seconds[0])
        rates = [f"{seeds * tries / each:,.0f}" for each in seconds]
        distinct = [f"{statistics.mean(each):,.0f}" for each in varieties]
        rows.append([name, *rates, f"{ratios[-1]:.1f}", *distinct])
    rows.append(["Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.1f}", "", ""])
    columns = ["Input", *LIBRARIES, "Ratio", *(f"Distinct values, {name}" for name in LIBRARIES)]
    print_table(f"{title}: cases a second", columns, rows)


def cells(value):
    return sorted(np.asarray(value).ravel().tolist(), key=repr)


def shrinking_cases():
    """Each has a name, its generators, a false belief, and what tells a minimal counterexample.

    Hypothesis takes a repeated value for simpler than zeros, so either counts as minimal.
    """
    yield (
        "a large element",
        any_shape(np.int64, 1),
        lambda a: (a < 1000).all(),
        lambda a: cells(a) == [1000],
    )
    yield (
        "a NaN in three dimensions",
        any_shape(float, 3),
        lambda a: not np.isnan(a).any(),
        lambda a: a.size == 1,
    )
    yield (
        "unsorted",
        any_shape(np.int32, 1),
        lambda a: (np.sort(a) == a).all(),
        lambda a: a.tolist() in ([1, 0], [0, -1]),
    )
    yield (
        "not symmetric",
        any_shape(np.int16, 2),
        lambda a: a.shape[0] != a.shape[1] or (a == a.T).all(),
        lambda a: a.size == 4 and set(a.flat) == {0, 1},
    )
    yield (
        "a sum that overflows",
        any_shape(np.uint8, 1),
        lambda a: a.sum(dtype=np.uint8) == a.sum(dtype=np.int64),
        lambda a: a.size == 2 and sum(a.tolist()) == 256,
    )
    yield (
        "a negative last cell",
        any_shape(np.int64, 2),
        lambda a: a[-1, -1] >= 0,
        lambda a: cells(a) == [-1],
    )
    yield (
        "three unique values",
        any_shape(np.uint16, 1, unique=True),
        lambda a: a.size < 3,
        lambda a: cells(a) == [0, 1, 2],
    )
    yield (
        "both signs in 30 by 30",
        both_arrays(np.int32, (30, 30)),
        lambda a: not a.min() < 0 < a.max(),
        lambda a: (a.min(), a.max()) == (-1, 1),
    )
    yield (
        "a bad row",
        both_frames({"id": "int64", "price": "float64"}, 0, 20),
        lambda f: not ((f["id"] > 10) & (f["price"] < 0)).any(),
        lambda f: f.to_numpy().tolist() == [[11, -1]],
    )
    labels = hpd.indexes(dtype="int64", unique=False, max_size=20)
    yield (
        "a repeated label",
        (series("int64", index=indexes(max_size=20)), hpd.series(dtype="int64", index=labels)),
        lambda s: s.groupby(level=0).nunique().le(1).all(),
        lambda s: s.index.tolist() == [0, 0] and cells(s) == [0, 1],
    )


def shrunk(run, generator, holds, seed):
    """The counterexample, and the calls from the first failure on."""
    verdicts = []

    def counted(value):
        verdicts.append(bool(holds(value)))
        return verdicts[-1]

    value = run(generator, counted, 1000, seed)
    return value, len(verdicts) - [*verdicts, False].index(False)


def shrinking(title, cases, seeds):
    rows = []
    for name, generators, holds, is_minimal in cases:
        rows.append([name])
        for run, generator in zip(RUNNERS, generators, strict=True):
            ends = [shrunk(run, generator, holds, seed) for seed in range(seeds)]
            minimal = sum(value is not None and bool(is_minimal(value)) for value, _ in ends)
            calls = [count for _, count in ends]
            rows[-1] += [f"{minimal}/{seeds}", f"{statistics.mean(calls):.0f}", str(max(calls))]
    figures = ("minimal", "mean calls", "most calls")
    print_table(title, ["Case", *(f"{name}: {f}" for name in LIBRARIES for f in figures)], rows)


def isolation_cases():
    integers, floats = both_arrays(np.int64, (100, 100)), both_arrays(float, (100, 100))

    def is_alone(array):
        return np.count_nonzero(array) == 1

    yield "an integer of 1,000 or more", integers, lambda a: (a < 1000).all(), is_alone
    yield "the same, in one given cell", integers, lambda a: a[37, 52] < 1000, is_alone
    yield "a NaN", floats, lambda a: not np.isnan(a).any(), is_alone
    yield "a float above 100", floats, lambda a: not (a > 100).any(), is_alone


def main():
    parts = ["speed", "shrinking", "isolation"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10, help="runs of each shrinking case")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if "speed" in options.parts:
        speed("Arrays", array_inputs(), math.ceil(options.seeds / 4))
        speed("Frames", frame_inputs(), math.ceil(options.seeds / 4))
    if "shrinking" in options.parts:
        shrinking("Shrinking", shrinking_cases(), options.seeds)
    if "isolation" in options.parts:
        shrinking("One bad cell in 100 by 100", isolation_cases(), options.seeds)


if __name__ == "__main__":
    main()
