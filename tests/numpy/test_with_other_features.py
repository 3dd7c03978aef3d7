"""Arrays and frames wherever values are compared, copied or reported."""

import asyncio
import io

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray
from rich.console import Console

from propcheck import Arbitrary, Gen, Property, from_type
from propcheck.numpy import arrays, dtypes, gufunc_shapes, indices
from propcheck.pandas import column, frames, indexes, range_indexes, series
from propcheck.reporting._show import show
from tests.helpers import always, claim, every_value

GAPS = Gen.of(0.0, np.nan)
# Each has four values, of which three hold something that is not equal to itself.
FOURS = [
    arrays(float, 2, GAPS, order="C"),
    series(GAPS, min_size=2, max_size=2),
    frames({"a": GAPS, "b": column(Gen.of(0, pd.NA), dtype="Int8")}, min_size=1, max_size=1),
]


@pytest.mark.parametrize("generator", FOURS)
def test_unique_and_exclude(generator):
    (four,) = Arbitrary.list(generator, min_size=4, max_size=4, unique=True).sample(1, seed=1)
    assert len(set(map(show, four))) == 4
    assert list(map(show, every_value(generator.exclude(*four[1:])))) == [show(four[0])]


def test_an_array_of_unique_arrays():
    (nested,) = arrays(object, 4, FOURS[0], unique=True).sample(1, seed=1)
    assert len(set(map(show, nested))) == 4


@pytest.mark.parametrize("value", [np.zeros(2), pd.Series([0.0, 0.0])])
def test_constants_and_examples_are_copied(value):
    def spoils(each):
        was_whole, each[0] = each[0] == 0, 1
        return bool(was_whole)

    always(Gen.of(value), spoils, tries=3)
    for _ in range(2):
        claim(spoils, Gen.of(value)).example(value).check(tries=1).assert_satisfied()
    assert value[0] == 0


def test_a_report_shows_an_array_as_it_was_drawn():
    result = claim(lambda a: a.fill(9) is not None, arrays(np.int8, 2)).check(seed=1)
    console = Console(file=io.StringIO(), width=100)
    console.print(result)
    assert "a = np.array([0, 0], dtype=np.int8)" in console.file.getvalue()


def test_hints_in_an_async_predicate():
    async def is_small(a, scalar):
        return bool((a < 200).all())

    prop = (
        Property.def_("small")
        .for_all(from_type(NDArray[np.uint8]), from_type(np.int8))
        .such_that(is_small)
    )
    assert show(asyncio.run(prop.check_async(seed=1)).sample) == (
        "(np.array(200, dtype=np.uint8), np.int8(0))"
    )


@pytest.mark.parametrize(
    "generator",
    [
        arrays(dtypes(), unique=True),
        indices((2, 3)),
        gufunc_shapes(np.matmul),
        frames({"a": column("Int8", unique=True), "b": "category"}, index=indexes([int, "string"])),
        series("datetime64[ns, UTC]", index=range_indexes()),
    ],
)
def test_generators_can_be_sent_to_workers(generator):
    sent = cloudpickle.loads(cloudpickle.dumps(generator))
    assert show(sent.sample(5, seed=1), 10**5) == show(generator.sample(5, seed=1), 10**5)
