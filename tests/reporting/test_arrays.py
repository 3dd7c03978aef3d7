"""A report's text for an array or a frame is code that makes the same one again."""

import html
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from propcheck import Gen
from propcheck.numpy import arrays, dtypes, scalars, shapes
from propcheck.pandas import frames, indexes, series
from propcheck.reporting._show import pretty, show
from tests.helpers import claim

PLENTY = 10**6
COLUMNS = [
    *("bool", "uint64", "float32", "complex128", "object", "Int64", "Float64", "boolean", "string"),
    *(str, "category", pd.CategoricalDtype([3, 1], ordered=True), "period[D]"),
    *("datetime64[s]", "datetime64[ns]", "timedelta64[ns]", "timedelta64[s]"),
    *("datetime64[ns, Europe/Amsterdam]", "datetime64[us, America/New_York]"),
]


def pasted(value):
    return eval("\n".join(pretty(value, limit=PLENTY)), {"np": np, "pd": pd})


def facts(array):
    flags = array.flags
    cells = repr(array.tolist()) if array.dtype.hasobject else array.tobytes()
    return array.dtype, array.shape, flags.c_contiguous, flags.f_contiguous, cells


@pytest.mark.parametrize("kind", "biufcmMSUOV")
def test_arrays_and_scalars_can_be_pasted(kind):
    for array in arrays(dtypes(kind), shapes(max_side=5)).sample(60, seed=1):
        assert facts(pasted(array)) == facts(array)
    for scalar in dtypes(kind).flat_map(scalars).sample(40, seed=1) if kind != "O" else ():
        assert facts(np.array(pasted(scalar))) == facts(np.array(scalar))


def test_a_long_double_keeps_its_digits():
    third = np.ones(1, np.longdouble) / 3
    assert pasted(third) == third


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([0.1, -0.0, np.nan], "f4"), "np.array([0.1, -0.0, np.nan], dtype=np.float32)"),
        (np.array([0.1 + 0.2]), "np.array([0.30000000000000004], dtype=np.float64)"),
        (np.array(1, ">i2"), "np.array(1, dtype='>i2')"),
        (np.zeros((0, 3), bool), "np.zeros((0, 3), dtype=bool)"),
        (np.zeros((99, 99), "i1"), "np.zeros((99, 99), dtype=np.int8)"),
        (np.full(99, -0.0), "np.full((99,), -0.0, dtype=np.float64)"),
        (np.eye(2, dtype="i1").T, "np.array([[1, 0], [0, 1]], dtype=np.int8).copy(order='F')"),
        (np.arange(2, dtype="i1")[::-1], "np.array([0, 1], dtype=np.int8)[::-1]"),
        (
            np.pad(np.int8([[7]]), (1, 98)),
            "np.array([0, 7, 0], dtype=np.int8).repeat([101, 1, 9898]).reshape(100, 100)",
        ),
        (np.fromiter([[1], [2]], object), "np.fromiter([[1], [2]], dtype=object)"),
        (np.array(["2020", "NaT"], "M8[Y]"), "np.array(['2020', 'NaT'], dtype='datetime64[Y]')"),
        ([np.int8(1), np.True_], "[np.int8(1), np.True_]"),
        (np.dtype(">i2"), "np.dtype('>i2')"),
        (pd.Series([1, None], dtype="Int8"), "pd.Series([1, pd.NA], dtype='Int8')"),
        (pd.Timestamp("2020-01-01"), "pd.Timestamp('2020-01-01 00:00:00')"),
        (pd.RangeIndex(1, 9, 2, name="n"), "pd.RangeIndex(1, 9, 2, name='n')"),
        (
            pd.DataFrame({"a": [0.5]}, index=[3]),
            "pd.DataFrame({'a': pd.Series([0.5], dtype='float64')})"
            ".set_axis(pd.Index([3], dtype='int64'))",
        ),
    ],
    ids=lambda each: each if type(each) is str else "",
)
def test_spelling_whatever_the_print_options(value, text):
    with np.printoptions(precision=1, threshold=1, legacy="1.13"):
        assert show(value) == text


def test_a_large_varied_array_is_cut_but_keeps_its_dtype():
    assert show(np.arange(10**6, dtype="i4")).endswith(" more)], dtype=np.int32)")


def test_a_subclass_keeps_its_own_repr():
    assert show(np.ma.array([1], mask=[True])).startswith("masked_array(")


@pytest.mark.parametrize("dtype", COLUMNS, ids=str)
def test_series_can_be_pasted(dtype):
    for each in series(dtype, index=dtype, max_size=6, name=Gen.of(None, "x")).sample(25, seed=1):
        pd.testing.assert_series_equal(pasted(each), each, check_exact=True)


@pytest.mark.parametrize(
    "frame",
    [
        *frames(dict(enumerate(COLUMNS)), index=indexes([int, "string"]), max_size=3).sample(
            4, seed=1
        ),
        pd.DataFrame([[1, 2.0]], columns=["a", "a"]),
        pd.DataFrame({"a": [1]}, index=pd.Index([(1, 2)], tupleize_cols=False)),
        pd.DataFrame(index=[1, 1]),
    ],
)
def test_frames_can_be_pasted(frame):
    pd.testing.assert_frame_equal(pasted(frame), frame, check_exact=True, check_column_type=False)


def test_reports_hold_the_code():
    result = claim(lambda a: bool(a[1] < 5), arrays(np.int8, 2)).check(seed=1)
    code = "a = np.array([0, 5], dtype=np.int8)"
    assert code in str(result)
    assert code in html.unescape(result._repr_html_())


def test_other_values_do_not_import_numpy():
    code = (
        "import sys; from propcheck import Gen, Property\n"
        "str(Property.def_('p').for_all(Gen.of([1.5])).such_that(lambda x: False).check())\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype", COLUMNS, ids=str)
def test_long_columns_are_written_as_runs(dtype):
    for short in series(dtype, min_size=2, max_size=2).sample(3, seed=1):
        long = short.repeat([40, 3])
        assert ".repeat([4" in show(long, PLENTY)
        pd.testing.assert_series_equal(pasted(long), long, check_exact=True)
        pd.testing.assert_extension_array_equal(pasted(long.array), long.array)


def test_frequencies_and_the_lowest_duration_can_be_pasted():
    for index in (pd.date_range("2020", periods=2, tz="UTC"), pd.timedelta_range(0, periods=2)):
        assert (pasted(index).freq, list(pasted(index))) == (index.freq, list(index))
    assert pasted(pd.Timedelta.min) == pd.Timedelta.min


def test_each_column_of_a_frame_that_is_cut_gets_a_share():
    frame = pd.DataFrame({"a": range(999), "b": range(999), "price": [0.0] * 998 + [-1.0]})
    text = show(frame, 1000)
    assert "'b': pd.Series([0, 1, 2" in text
    assert "'price': pd.Series([0.0, -1.0], dtype='float64').repeat([998, 1])" in text


def test_describing_arrays_and_frames():
    assert "size 1 " in str(arrays(bool).describe(200, seed=1))
    text = str(frames(dict.fromkeys("abc", "int8"), min_size=50, max_size=50).describe(30, seed=1))
    assert ("commonest" in text, "'c': pd.Series([" in text) == (False, True)
