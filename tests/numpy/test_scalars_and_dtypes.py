import datetime as dt
from typing import Any, Literal

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

from propcheck import Gen, from_type
from propcheck.numpy import dtypes, scalars, structured_dtypes
from propcheck.numpy._hints import from_hint
from tests.helpers import always, claim, every_value, smallest, sometimes


@pytest.mark.parametrize(
    "code", ["?", "i1", ">u2", "f2", "c8", "M8[s]", "m8[ns]", "S2", "U2", "i1,f4"]
)
def test_a_scalar_has_the_type_of_its_dtype(code):
    dtype = np.dtype(code)
    assert {type(value) for value in scalars(dtype).sample(30, seed=1)} == {dtype.type}
    assert smallest(scalars(dtype)) == np.zeros((), dtype)[()]


def test_bounds_are_inclusive():
    assert every_value(scalars(np.int8, np.int8(-1), 1)) == [0, 1, -1]
    assert every_value(scalars(np.uint8, 254)) == [254, 255]
    days = every_value(scalars("M8[D]", dt.date(2020, 2, 28), "2020-03-01", allow_nan=True))
    assert sorted(map(str, days)) == ["2020-02-28", "2020-02-29", "2020-03-01", "NaT"]
    always(scalars(np.float16, np.float32(0.1), 0.3), lambda x: 0.1 <= float(x) <= 0.3)


def test_special_values_can_be_turned_off():
    always(scalars(complex, allow_nan=False, allow_infinity=False), np.isfinite)
    always(scalars("m8[s]", allow_nan=False), lambda x: not np.isnat(x))
    always(scalars("f2", 0, 1, allow_subnormal=False), lambda x: x == 0 or x >= 2**-14)
    sometimes(scalars("f2", 0, 1), lambda x: 0 < x < 2**-14)


def test_dtypes_are_of_every_kind_and_both_byte_orders():
    found = dtypes().sample(500, seed=1)
    assert {dtype.kind for dtype in found} == set("biufcmMSUOV")
    assert {dtype.isnative for dtype in found} == {True, False}
    assert smallest(dtypes()) == np.dtype(bool)
    assert smallest(dtypes("fi")) == np.dtype(float)


@pytest.mark.parametrize(
    ("generator", "codes"),
    [
        (dtypes("iuf", sizes=[8, 32], byteorder=">"), "i1 >i4 u1 >u4 >f4"),
        (dtypes("cf", sizes=128), "<c16 >c16"),
        (dtypes("M", units=["D", "as"], byteorder="="), "M8[D] M8[as]"),
        (dtypes("SU", min_length=2, max_length=3, byteorder="<"), "S2 S3 <U2 <U3"),
        (
            structured_dtypes(Gen.of(bool), min_size=2, max_size=3, allow_subarrays=False),
            "?,? ?,?,?",
        ),
    ],
)
def test_options_of_dtypes(generator, codes):
    assert sorted(map(str, every_value(generator))) == sorted(
        str(np.dtype(c)) for c in codes.split()
    )


def test_structured_dtypes_have_fields_that_are_arrays():
    assert smallest(structured_dtypes(), lambda d: d[0].shape != ()) == np.dtype(
        [("f0", "?", (1,))]
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: scalars("i1", 0, 200), "got 200, which does not fit"),
        (lambda: scalars("i1", 2, 1), "swap them"),
        (lambda: scalars("M8[D]", "2021", "2020"), "'2021-01-01'"),
        (lambda: scalars("M8[D]", "NaT"), "NaT for a bound"),
        (lambda: scalars("U2", "a"), "have no range"),
        (lambda: scalars("(2,)i1"), "whose values are arrays"),
        (lambda: scalars(dtypes()), "flat_map"),
        (lambda: dtypes("x"), "some of the letters"),
        (lambda: dtypes("f", sizes=8), "one of 16, 32, 64"),
        (lambda: dtypes("f", sizes=[]), "one of 16, 32, 64"),
        (lambda: dtypes(units="days"), "units='days'"),
        (lambda: dtypes(byteorder="big"), "byteorder='big'"),
        (lambda: dtypes(min_length=20), "above max_length=16"),
        (lambda: structured_dtypes(min_size=0), "at least 1"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize(
    ("hint", "holds"),
    [
        (NDArray[np.float32], lambda a: a.dtype == np.float32),
        (NDArray[np.integer[Any]], lambda a: a.dtype.kind in "iu" and a.dtype.isnative),
        (NDArray[np.int8 | np.datetime64], lambda a: a.dtype == np.int8 or a.dtype.kind == "M"),
        (NDArray[Any], lambda a: a.dtype.kind in "biufc"),
        (NDArray, lambda a: type(a) is np.ndarray),
        (np.ndarray, lambda a: type(a) is np.ndarray),
        (np.ndarray[tuple[int, int], np.dtype[np.bool_]], lambda a: (a.ndim, a.dtype) == (2, bool)),
        (np.ndarray[tuple[Literal[2], Literal[3]], Any], lambda a: a.shape == (2, 3)),
        (np.ndarray[tuple[int, Literal[3]], Any], lambda a: a.shape[1:] == (3,)),
        (ArrayLike, lambda value: np.asarray(value).dtype != object or type(value) is int),
        (np.int8, lambda x: type(x) is np.int8),
        (np.float64, lambda x: type(x) is np.float64),
        (np.str_, lambda x: type(x) is np.str_),
        (np.floating, lambda x: isinstance(x, np.floating)),
        (np.datetime64, lambda x: type(x) is np.datetime64),
        (np.dtype, lambda d: isinstance(d, np.dtype)),
        (np.dtype[np.uint8], lambda d: d == np.uint8),
    ],
    ids=lambda each: "" if getattr(each, "__name__", "") == "<lambda>" else str(each),
)
def test_hints(hint, holds):
    assert all(map(holds, from_type(hint).sample(30, seed=1)))


@pytest.mark.parametrize(
    "hint", [np.ufunc, np.matrix, NDArray[dt.date], NDArray[np.int8 | dt.date]]
)
def test_other_hints_are_left_alone(hint):
    assert from_hint(hint) is None


@pytest.mark.parametrize("hint", [np.dtype, np.ndarray[tuple[int, Literal[0]], np.dtype[np.bool_]]])
def test_a_hint_that_is_only_partly_generated_is_never_proved(hint):
    assert "cannot be proved" in str(claim(lambda _: True, hint).prove().assert_erroneous())


def test_a_hint_that_says_everything_is_proved():
    hint = np.ndarray[tuple[Literal[1]], np.dtype[np.bool_]]
    assert [array.tolist() for array in every_value(hint)] == [[False], [True]]
