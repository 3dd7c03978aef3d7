"""pandas' types as hints."""

from __future__ import annotations

from typing import Any, get_origin

import pandas as pd  # type: ignore[import-untyped]

from propcheck.generators._arbitrary import Arbitrary, Gen, only_some
from propcheck.pandas._columns import column
from propcheck.pandas._frames import frames, indexes, range_indexes, series

_ZONED = "datetime64[ns, Europe/London]"
_SOME_DTYPES = Gen.of(
    *("int64", "float64", "bool", "Int64", "Float64", "boolean", "string", "category"),
    *("datetime64[ns]", _ZONED, "timedelta64[ns]"),
)
_DTYPES = only_some(_SOME_DTYPES)
_NAMES = "abcd"


def from_hint(hint: Any) -> Arbitrary[Any] | None:
    """The generator for one of pandas' containers or scalars, or `None` for any other hint."""
    match get_origin(hint) or hint:
        case pd.DataFrame:
            columns = Arbitrary.list(_DTYPES, max_size=len(_NAMES))
            return columns.flat_map(lambda dtypes: frames(dict(zip(_NAMES, dtypes, strict=False))))
        case pd.Series:
            return _DTYPES.flat_map(series)
        case pd.Index:
            return _DTYPES.flat_map(indexes)
        case pd.RangeIndex:
            return only_some(range_indexes())
        case pd.MultiIndex:
            return Arbitrary.list(_DTYPES, min_size=2, max_size=3).flat_map(indexes)
        case pd.DatetimeIndex:
            return indexes("datetime64[ns]") | indexes(_ZONED)
        case pd.TimedeltaIndex:
            return indexes("timedelta64[ns]")
        case pd.PeriodIndex:
            return indexes("period[D]")
        case pd.CategoricalIndex:
            return indexes("category")
        case pd.Categorical:
            return series("category").map(lambda each: each.array)
        case pd.Timestamp:
            return _scalars("datetime64[ns]")
        case pd.Timedelta:
            return _scalars("timedelta64[ns]")
        case pd.Period:
            return _scalars("period[D]")
        case pd.api.typing.NAType:
            return Gen.of(pd.NA)
        case pd.api.typing.NaTType:
            return Gen.of(pd.NaT)
    return None


def _scalars(dtype: str) -> Arbitrary[Any]:
    """NaT is left out, as it is no instance of these types."""
    one = indexes(column(dtype, allow_missing=False), min_size=1, max_size=1)
    return one.map(lambda index: index[0])
