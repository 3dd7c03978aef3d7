"""One column: how to draw a cell, and how to turn the cells into an array of the right dtype."""

from __future__ import annotations

import datetime as dt
import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Never

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

from propcheck.engine._domains import Floats
from propcheck.engine._source import Draw, Source
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind, Generator, need_generator
from propcheck.generators._combinators import mapped, unprovable
from propcheck.numpy._elements import NAT, Elements, covering, fitter, or_missing, plain_range
from propcheck.numpy._elements import given as given_elements
from propcheck.reporting._show import show

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_DAY = 86_400
# In seconds. Times stay within Python's years and a Timedelta's range, outside which pandas cannot
# even print them all. Zoned ones stay two days clear of the ends, which the offset could cross.
_YEARS = (-62_135_596_800, 253_402_300_799)
_NANOSECOND_RANGE = (2**63 - 1) // 10**9
_RECENT = 2**31  # many times lie from 1970 to 2038, where the clock changes are
_CATEGORIES = ("a", "b", "c")  # for a categorical dtype that lists none
_TEXT = Arbitrary.string(max_size=16)
_OBJECTS = Gen.one_of(Gen.integer(), Gen.float(allow_nan=False), _TEXT, Gen.boolean())


@dataclass(frozen=True, slots=True, repr=False)
class Column:
    """What `column` returns."""

    values: Any
    dtype: Any
    unique: bool
    allow_missing: bool | None

    def __repr__(self) -> str:
        options = {"dtype": self.dtype, "unique": self.unique or None}
        options["allow_missing"] = self.allow_missing
        words = [f"{name}={show(value)}" for name, value in options.items() if value is not None]
        return f"column({', '.join([show(self.values), *words])})"


def column(
    values: object,
    *,
    dtype: object = None,
    unique: bool = False,
    allow_missing: bool | None = None,
    **others: Never,
) -> Column:
    """A dtype or a generator with options, for wherever `propcheck.pandas` takes one of those.

    `dtype` is the dtype for a generator's values. With `unique` no value comes twice. Missing
    values come by default where `values` is a dtype that can hold them, and not with a generator.
    """
    refuse_options("column", others)
    described = Column(values, dtype, unique, allow_missing)
    cells_of("column", described)  # so that a mistake is reported where it is made
    return described


def refuse_options(call: str, options: Mapping[str, object]) -> None:
    if options:
        raise TypeError(
            f"{call} has no option {show(next(iter(options)))}.\n"
            "Hint: to narrow the values, pass a generator such as Gen.float(0, 1). "
            "column(dtype, allow_missing=False) leaves out missing ones."
        )


@dataclass(frozen=True, slots=True)
class Cells:
    bind: Bind[Any]
    pack: Callable[[Sequence[Any]], Any]  # gives an array, or a list for pandas to find a dtype for
    fit: Callable[[Any], Any] = lambda value: value  # a user's value, as `pack` takes it
    missing: Any = None  # what `pack` takes for a missing value, or `...` if there is nothing
    unique: bool = False


def cells_of(call: str, values: Any) -> Cells:
    """For a dtype, a generator or a `Column`."""
    wanted = values if isinstance(values, Column) else Column(values, None, False, None)
    generator = wanted.values if isinstance(wanted.values, Generator) else None
    if generator is None and wanted.dtype is not None:
        raise TypeError(
            f"{call} got both {show(wanted.values)} and dtype={show(wanted.dtype)}.\n"
            "Hint: pass a dtype alone, or a generator and the dtype for its values."
        )
    dtype = wanted.values if generator is None else wanted.dtype
    if generator is not None and dtype is None:
        dtype = _evident_dtype(generator._bind, bool(wanted.allow_missing))
    if generator is not None and dtype is None:
        cells = Cells(generator._bind, list)
    else:
        cells = _typed(call, _need_dtype(call, dtype), generator)
    if wanted.allow_missing and cells.missing is ...:
        raise ValueError(
            f"{call} got allow_missing=True, but the dtype {dtype} has no missing value.\n"
            "Hint: use a nullable dtype, such as 'Int64' or 'boolean'."
        )
    has_gaps = generator is None if wanted.allow_missing is None else wanted.allow_missing
    if has_gaps and cells.missing is not ...:
        cells = replace(cells, bind=or_missing(cells.bind, cells.missing))
    return replace(cells, unique=wanted.unique)


def _evident_dtype(bind: Bind[Any], is_nullable: bool) -> Any:
    """The dtype of a generator's values, if it shows without drawing. Empty columns get it too."""
    if isinstance(bind, Elements):
        return bind.dtype
    match plain_range(bind):
        case Floats():
            return "float64"
        case tuple((low, high)) if low >= -(2**63) and high < 2**63:
            return "Int64" if is_nullable else "int64"
        case list(values) if all(type(value) is bool for value in values):
            return "boolean" if is_nullable else "bool"
    return None


def _need_dtype(call: str, value: Any) -> Any:
    if inspect.isroutine(value):
        need_generator(call, value, "a dtype or a generator")
    try:
        # This is the dtype that pandas would store, which for `str` depends on its version.
        dtype = None if value is None else pd.api.types.pandas_dtype(value)
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    # pandas would take any class for `object`, and an array for its dtype.
    is_class = isinstance(value, type) and value is not object and dtype == "O"
    if dtype is None and (zoned := re.fullmatch(r"datetime64\[(?:[mun]?s), *(.*)\]", str(value))):
        raise ValueError(
            f"{call} got the dtype {show(value)}, but there is no time zone {show(zoned[1])}.\n"
            "Hint: use an IANA name, such as 'Europe/London', or 'UTC'."
        )
    if dtype is None or is_class or (hasattr(value, "__array__") and not isinstance(value, type)):
        raise TypeError(
            f"{call} needs a dtype or a generator, but got {show(value)}.\n"
            "Hint: pass a dtype such as 'int64', 'Int64' or 'string', or a generator such as "
            "Gen.choose(values) or from_type(T)."
        )
    if isinstance(dtype, np.dtype) and (
        dtype.kind == "V"
        or not dtype.isnative
        or (dtype.kind in "mM" and np.datetime_data(dtype)[0] not in _PER_SECOND)
    ):
        raise ValueError(
            f"{call} got the dtype {dtype}, which pandas cannot store.\n"
            "Hint: a column is in native byte order and not structured, and its times are in "
            "s, ms, us or ns, as in 'datetime64[ns]'."
        )
    return dtype


def _typed(call: str, dtype: Any, generator: Generator[Any] | None) -> Cells:
    """The cells of a dtype. None is missing, unless the user's generator makes such values."""
    if isinstance(dtype, np.dtype) and dtype.kind not in "mMSU":
        if generator is None:
            elements = covering(dtype, allow_nan=False)
        else:
            elements = given_elements(call, dtype, generator)
        missing = {"f": math.nan, "c": complex(math.nan), "O": None}.get(dtype.kind, ...)
        bind = _OBJECTS._bind if generator is None and dtype.kind == "O" else elements.plain
        return Cells(bind, elements.array, fitter(call, dtype), missing)
    cells = _nullable(call, dtype)

    def fit(value: Any) -> Any:
        return cells.missing if pd.isna(value) is True else cells.fit(value)

    if generator is None:
        return replace(cells, fit=fit)
    bind = generator._bind
    if hasattr(dtype, "numpy_dtype") and dtype.kind == "f" and type(plain_range(bind)) is Floats:
        bind = given_elements(call, dtype.numpy_dtype, generator).plain
    return replace(cells, bind=mapped(bind, fit), fit=fit)


def _nullable(call: str, dtype: Any) -> Cells:
    if isinstance(dtype, np.dtype) and dtype.kind in "SU":
        # pandas keeps these as Python objects.
        elements = covering(dtype)
        return Cells(elements.plain, covering(np.dtype(object)).array, fitter(call, dtype))
    if isinstance(dtype, np.dtype | pd.DatetimeTZDtype):
        return _times(call, dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(call, dtype)
    if isinstance(dtype, pd.PeriodDtype):
        return _periods(call, dtype)
    pack = partial(_extension_array, dtype)
    if isinstance(dtype, pd.StringDtype) or dtype.type is str:
        return Cells(_TEXT._bind, pack, partial(_instance, call, dtype, str))
    if hasattr(dtype, "numpy_dtype") and dtype.numpy_dtype.kind in "biuf":
        numbers = covering(dtype.numpy_dtype, allow_nan=False)
        fit = fitter(call, dtype.numpy_dtype)
        return Cells(numbers.plain, partial(_masked, dtype, numbers), fit)
    return Cells(partial(_unknown, call, dtype), pack)


def _unknown(call: str, dtype: Any, source: Source) -> Draw[Any]:
    raise TypeError(
        f"{call} does not know the values of the dtype {dtype}.\n"
        "Hint: give them with column(generator, dtype=...)."
    )


def _extension_array(dtype: Any, values: Sequence[Any]) -> Any:
    return pd.array(list(values), dtype=dtype)


def _masked(dtype: Any, numbers: Elements, values: Sequence[Any]) -> Any:
    if isinstance(dtype, pd.ArrowDtype):
        return _extension_array(dtype, values)
    # Given a list with gaps, older versions of pandas pass integers through floats.
    data = numbers.array([0 if value is None else value for value in values])
    mask = np.array([value is None for value in values], bool)
    return dtype.construct_array_type()(data, mask)


def _instance(call: str, dtype: Any, kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise ValueError(
            f"{call} got {show(value)}, which does not fit the dtype {dtype}.\n"
            f"Hint: it holds values of the type {kind.__name__}. Convert them with .map()."
        )
    return value


def _categories(call: str, dtype: Any) -> Cells:
    if dtype.categories is None:
        # pandas finds the categories in a user's values.
        return Cells(unprovable(Gen.of(*_CATEGORIES)._bind), partial(_extension_array, dtype))
    codes = {category: code for code, category in enumerate(dtype.categories)}

    def fit(value: Any) -> int:
        if value not in codes:
            raise ValueError(
                f"{call} got {show(value)}, which is not one of the categories "
                f"{show(list(codes))}.\nHint: add it to the dtype, or leave it out of the values."
            )
        return codes[value]

    bind = Gen.choose(range(len(codes)) or [-1])._bind
    return Cells(bind, lambda values: pd.Categorical.from_codes(values, dtype=dtype), fit, -1)


def _periods(call: str, dtype: Any) -> Cells:
    ends = (pd.Period(f"{year}-01-01", dtype.freq).ordinal for year in (1900, 2200))

    def fit(value: Any) -> int:
        if not isinstance(value, pd.Period) or value.freq != dtype.freq:
            raise ValueError(
                f"{call} got {show(value)}, which does not fit the dtype {dtype}.\n"
                "Hint: it holds periods of that frequency. Convert values with .map()."
            )
        return int(value.ordinal)

    def pack(values: Sequence[int]) -> Any:
        return pd.arrays.PeriodArray(np.array(values, np.int64), dtype=dtype)

    return Cells(unprovable(Gen.integer(*ends)._bind), pack, fit, NAT)


def _times(call: str, dtype: Any) -> Cells:
    zone = getattr(dtype, "tz", None)
    naive = np.dtype(f"M8[{dtype.unit}]") if zone else dtype
    scale = _PER_SECOND[np.datetime_data(naive)[0]]
    low, high = _YEARS
    # With a time zone, pandas 2 can crash on a time that nanoseconds do not reach.
    if naive.kind == "m" or zone or scale == _PER_SECOND["ns"]:
        high = _NANOSECOND_RANGE - (2 * _DAY if zone else 0)
        low = -high
    counts, fit_naive = covering(naive, low * scale, high * scale), fitter(call, naive)

    def bind(source: Source) -> Draw[int]:
        def everyday(random: Callable[[], float]) -> list[int]:
            step = (1, 1, 1800, _DAY)[math.floor(random() * 4)]
            return [math.floor(random() * _RECENT / step) * step * scale]

        return source.favour(counts.plain(source), everyday)

    def fit(value: Any) -> Any:
        if not zone:
            return fit_naive(value)
        if not isinstance(value, dt.datetime) or value.tzinfo is None:
            raise ValueError(
                f"{call} got {show(value)}, which does not fit the dtype {dtype}.\n"
                "Hint: it holds datetimes that have a time zone. See Gen.datetime(timezones=)."
            )
        return fit_naive(pd.Timestamp(value).asm8)

    def pack(values: Sequence[int]) -> Any:
        array = counts.array(values)
        return pd.array(array).tz_localize("UTC").tz_convert(zone) if zone else array

    return Cells(bind, pack, fit, NAT)
