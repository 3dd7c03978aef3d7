import datetime as dt
import itertools

import numpy as np
import pandas as pd
import pytest

from propcheck import Arbitrary, Gen, from_type
from propcheck.numpy import scalars
from propcheck.pandas import column, frames, indexes, range_indexes, series
from propcheck.pandas._hints import from_hint
from tests.helpers import always, claim, every_value, sometimes
from tests.numpy.support import smallest

DIGITS = Gen.choose(0, 9)
GRADES = pd.CategoricalDtype(["low", "high"], ordered=True)
ZONED = "datetime64[ns, America/New_York]"
WITH_GAPS = [
    *("float32", "complex128", "object", "Int8", "UInt64", "Float32", "boolean", "string", GRADES),
    *("datetime64[s]", "datetime64[ns]", ZONED, "datetime64[us, UTC]", "timedelta64[ms]"),
    *("period[M]", "category"),
]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", *WITH_GAPS], ids=str)
def test_each_dtype_as_a_column_a_series_and_an_index(dtype):
    found = series(dtype, max_size=8).sample(30, seed=1)
    assert all(each.dtype == dtype for each in found)
    assert any(each.isna().any() for each in found) == (dtype in WITH_GAPS)
    for frame in frames({"a": dtype}, index=dtype, max_size=4).sample(15, seed=1):
        assert frame["a"].dtype == dtype
        assert frame.index.dtype == dtype
        repr(frame)
    full = series(column(dtype, allow_missing=False), max_size=8).sample(30, seed=1)
    assert not any(each.isna().any() for each in full)


def test_text_has_the_dtype_that_pandas_gives_it():
    expected = pd.Series(["a"], dtype=str).dtype
    assert all(each.dtype == expected for each in series(str).sample(20, seed=1))


def test_nullable_integers_keep_every_digit():
    found = smallest(series("Int64"), lambda s: s.isna().any() and (s > 2**60).any())
    assert found.dropna().tolist() == [2**60 + 1]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (DIGITS, "int64"),
        (Gen.float(), "float64"),
        (Gen.boolean(), "bool"),
        (scalars(np.float32), "float32"),
        (column(DIGITS, allow_missing=True), "Int64"),
        (column(DIGITS, dtype="uint8"), "uint8"),
        (column(Gen.optional(DIGITS), dtype="Int8"), "Int8"),
        (column(Gen.float(0, 1), dtype="Float32"), "Float32"),
        (column(Gen.of("low", None), dtype=GRADES), GRADES),
        (column(Arbitrary.string(), dtype="string"), "string"),
        (column(Gen.of(dt.date(2020, 1, 1), pd.NaT), dtype="datetime64[s]"), "datetime64[s]"),
        (column(Gen.of(dt.datetime(2020, 1, 1, tzinfo=dt.UTC)), dtype=ZONED), ZONED),
        (column(Gen.of(pd.Period("2020-01")), dtype="period[M]"), "period[M]"),
        (
            column(Gen.of(pd.Interval(0, 1)), dtype="interval[int64, right]"),
            "interval[int64, right]",
        ),
        (Arbitrary.list(DIGITS, max_size=2), "object"),
    ],
)
def test_a_generator_gives_a_steady_dtype_even_with_no_rows(values, dtype):
    for size in (0, 3):
        found = frames({"a": values}, min_size=size, max_size=size).sample(10, seed=1)
        assert all(frame["a"].dtype == dtype and len(frame) == size for frame in found)


def test_a_users_times_are_kept_exactly():
    moment = pd.Timestamp("2020-11-01 05:30:00.000000001", tz="UTC")
    assert series(column(Gen.of(moment), dtype=ZONED), min_size=1).sample(1)[0][0] == moment


def test_frames_are_independent_and_writable():
    first, second = frames({"a": DIGITS, ("b", 1): "Int8"}, min_size=1).sample(2, seed=1)
    first.iloc[0, 0], first.columns.name = 10, "changed"
    assert (second.columns.tolist(), second.columns.name) == (["a", ("b", 1)], None)


def test_a_frame_shrinks_by_whole_rows():
    table = frames({"id": DIGITS, "price": float, "tag": "string"}, index=indexes(DIGITS))
    found = smallest(table, lambda f: ((f["id"] > 4) & (f["price"] < 0) & (f.index > 2)).any())
    assert found.to_dict("index") == {3: {"id": 5, "price": -1.0, "tag": ""}}


def test_labels_are_repeated_and_unsorted():
    assert smallest(indexes(), lambda index: index.has_duplicates).tolist() == [0, 0]
    unsorted = smallest(series(bool, index=DIGITS), lambda s: not s.index.is_monotonic_increasing)
    assert unsorted.index.tolist() == [1, 0]


def test_unique_columns_and_labels():
    columns = {"a": column(DIGITS, unique=True), "b": column("Float64", unique=True), "c": bool}
    table = frames(columns, index=indexes("boolean", unique=True))
    always(table, lambda f: f.a.is_unique and f.b.is_unique and f.index.is_unique, tries=40)
    sometimes(table, lambda f: len(f) == 3)
    always(series(float, unique=True), lambda s: s.isna().sum() <= 1 and s.is_unique, tries=40)
    both = frames({"a": column(DIGITS, unique=True), "b": column(DIGITS, unique=True)}, min_size=10)
    assert all(f.nunique().tolist() == [10, 10] for f in both.sample(5, seed=1))


def test_kinds_of_index():
    always(
        frames({}, index=range_indexes(min_size=2, max_size=3)),
        lambda f: 2 <= len(f) <= 3,
        tries=20,
    )
    nested = indexes([bool, bool], unique=True, min_size=4, name=("x", "y")).sample(1, seed=1)[0]
    assert (sorted(nested), nested.names) == (
        list(itertools.product([False, True], repeat=2)),
        ["x", "y"],
    )
    ordered = series(DIGITS, index=indexes(DIGITS).map(lambda i: i.sort_values()), max_size=5)
    always(ordered, lambda s: s.index.is_monotonic_increasing and len(s) <= 5, tries=30)
    assert smallest(ordered, lambda s: (s > 6).any()).to_dict() == {0: 7}


def test_a_given_index_is_used_as_it_is():
    found = series(bool, index=pd.Index(["x", "x"])).sample(5, seed=1)
    assert [each.index.tolist() for each in found] == [["x", "x"]] * 5


def test_names():
    named = series(int, index=indexes(name=Gen.of("i", "j")), name=Gen.of("x", None))
    found = {(each.name, each.index.name) for each in named.sample(50, seed=1)}
    assert found == set(itertools.product(["x", None], "ij"))
    assert series(int, name=len).sample(1)[0].name is len


def test_whole_rows():
    spans = Gen.tuple(DIGITS, DIGITS).map(sorted)
    always(
        frames({"start": int, "end": "Int8"}, rows=spans),
        lambda f: (f.start <= f.end).all(),
        tries=30,
    )
    some = frames({"a": float, "b": Gen.of(2)}, rows=Gen.of({"a": 1}), min_size=1, max_size=1)
    assert some.sample(1)[0].to_dict("list") == {"a": [1.0], "b": [2]}


def test_prove_tries_each_frame_once():
    found = every_value(frames({"a": bool, "b": "boolean"}), size=2)
    assert len({frame.to_csv() for frame in found}) == len(found) == 1 + 6 + 36


def test_workers_find_what_one_process_does():
    prop = claim(lambda f: bool(f["a"].notna().all()), frames({"a": ZONED}, index=indexes(GRADES)))
    assert len(prop.check(seed=1, workers=2).assert_falsified().sample[0]) == 1


def one(values):
    return series(values, min_size=1).sample(1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: frames(["a", "b"]), "needs a dict of columns"),
        (lambda: frames({"a": "int7"}), r"frames \(column 'a'\) needs a dtype or a generator"),
        (lambda: frames({"a": [1, 2]}), "needs a dtype or a generator"),
        (lambda: frames({"a": dt.date}), r"from_type\(T\)"),
        (lambda: frames({"a": "datetime64[D]"}), "pandas cannot store"),
        (
            lambda: frames({}, min_size=3, index=indexes(max_size=2)),
            "at least 3 rows and at most 2",
        ),
        (lambda: frames({"a": int}, rows=Gen.of({"b": 1}), min_size=1).sample(), "got the row"),
        (lambda: frames({"a": "int8"}, rows=Gen.of((300,)), min_size=1).sample(), "does not fit"),
        (lambda: series(pd.Series([1])), "needs a dtype or a generator"),
        (lambda: series(np.dtype(int).newbyteorder()), "pandas cannot store"),
        (lambda: indexes("float16"), "no index of"),
        (lambda: series(int, name=[]), "must be hashable"),
        (lambda: column(int, dtype=float), "got both"),
        (lambda: column(int, allow_missing=True), "has no missing value"),
        (lambda: one("interval"), "does not know the values"),
        (lambda: one(column(Gen.of(300), dtype="Int8")), "300, which does not fit"),
        (lambda: one(column(Gen.of(1), dtype="string")), "1, which does not fit"),
        (lambda: one(column(Gen.of("mid"), dtype=GRADES)), "not one of the categories"),
        (lambda: one(column(Gen.of(1), dtype="period[M]")), "periods of that frequency"),
        (lambda: one(column(Gen.datetime(), dtype=ZONED)), "that have a time zone"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        make()
    assert "\nHint: " in str(raised.value)


def test_repr():
    assert repr(series(column("Int8", unique=True), max_size=3)) == (
        "series(column('Int8', unique=True), max_size=3)"
    )


@pytest.mark.parametrize(
    "hint",
    [
        *(pd.DataFrame, pd.Series, pd.Index, pd.RangeIndex, pd.MultiIndex, pd.DatetimeIndex),
        *(pd.TimedeltaIndex, pd.PeriodIndex, pd.CategoricalIndex, pd.Categorical),
        *(pd.Timestamp, pd.Timedelta, pd.Period, type(pd.NA), type(pd.NaT)),
    ],
)
def test_hints(hint):
    assert all(isinstance(value, hint) for value in from_type(hint).sample(15, seed=1))


def test_other_hints_are_left_alone():
    assert from_hint(pd.Grouper) is None


def test_the_cells_of_a_frame_have_a_limit():
    with pytest.raises(ValueError, match="need 100,000,000 items"):
        frames(dict.fromkeys(range(100), int), min_size=10**6).sample(1)


@pytest.mark.parametrize("dtype", ["category", "period[Y]"])
def test_a_dtype_that_is_only_partly_generated_is_never_proved(dtype):
    result = claim(lambda _: True, series(dtype, max_size=1)).prove()
    assert "cannot be proved" in str(result.assert_erroneous())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: frames({"a": int}, rows=10), "min_size=10 and max_size=10"),
        (lambda: frames({"a": Gen.float}), "call it, as in Gen.float"),
        (lambda: series("datetime64[ns, Europe/Lundon]"), "no time zone 'Europe/Lundon'"),
        (lambda: series(float, allow_nan=False), "no option 'allow_nan'.\nHint: .* a generator"),
        (lambda: column(float, min_value=0), "no option 'min_value'"),
    ],
)
def test_slips_of_a_new_user(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_dtypes_of_a_frame_serve_as_columns():
    model = pd.DataFrame({"a": [1], "b": pd.Categorical(["x"])})
    always(frames(model.dtypes), lambda frame: frame.dtypes.equals(model.dtypes), tries=5)
