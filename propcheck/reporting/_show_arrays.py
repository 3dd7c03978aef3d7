"""Arrays and frames as code that makes them again. Only such a value causes this to be imported."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from itertools import accumulate, groupby, islice
from typing import Any, NamedTuple

import numpy as np

_MANY = 32  # an array with more cells than this is written as runs, if it has few
_READABLE_DAYS = 100_000  # pandas cannot read the text of durations near its limits
_YEARS = range(1, 10_000)


class Code(NamedTuple):
    """Text around some values, each of which follows a prefix, or a dictionary's key in a tuple."""

    opening: str
    items: Iterable[tuple[Any, object]] = ()
    size: int = 0
    closing: str = ""


def as_code(value: Any, show: Callable[[object], str]) -> Code | None:
    """`None` for a value that its own `repr` serves better."""
    if isinstance(value, Code):
        return value
    if type(value) is np.ndarray:
        return _array(value)
    if isinstance(value, np.generic):
        return _scalar(value)
    if isinstance(value, np.dtype):
        return Code(f"np.dtypes.{value!r}" if value.kind == "T" else f"np.{value!r}")
    pd = sys.modules.get("pandas")
    if pd and type(value) is pd.DataFrame:
        return _frame(pd, value, show)
    if pd and (type(value) is pd.Series or isinstance(value, pd.Index)):
        return _labelled(pd, value, show)
    if pd and isinstance(value, pd.api.extensions.ExtensionArray):
        return _column(pd, pd.Series(value, dtype=value.dtype), "pd.array", ")", show)
    if pd and isinstance(value, pd.Timedelta) and abs(value.days) >= _READABLE_DAYS:
        return _listed("pd.Timedelta(", [value.asm8], 1, ")")
    if pd and (value is pd.NA or value is pd.NaT):
        return Code("pd.NA" if value is pd.NA else "pd.NaT")
    if pd and isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period | pd.Interval):
        return Code(f"pd.{value!r}")
    return None


def _listed(opening: str, values: Iterable[object], size: int, closing: str) -> Code:
    return Code(opening, (("", value) for value in values), size, closing)


def _dtype(dtype: np.dtype[Any]) -> str:
    if dtype.kind in "bO":
        return "bool" if dtype.kind == "b" else "object"
    if dtype.kind in "iufc" and dtype.isnative:
        return f"np.{dtype.type.__name__}"
    if dtype.names is not None:
        return f"np.{dtype!r}"
    if dtype.kind == "T":
        return f"np.dtypes.{dtype!r}"
    return repr(dtype.name if dtype.kind in "mM" and dtype.isnative else dtype.str.lstrip("|"))


def _float(value: Any) -> str:
    if not np.isfinite(value):
        return "np.nan" if value != value else "np.inf" if value > 0 else "-np.inf"
    # These are the fewest digits that tell it from its neighbours, whatever the print options.
    digits = np.format_float_scientific(value, unique=True)
    with np.errstate(all="ignore"):
        for number in (float(digits), float(value)):
            if type(value)(number) == value:
                return repr(number)
    return f"np.longdouble({digits!r})"


def _cell(value: Any, dtype: np.dtype[Any]) -> object:
    """What to write for a cell, in a list from which NumPy is to make an array of `dtype`."""
    match dtype.kind:
        case "O":
            return Code(_float(np.float64(value))) if type(value) is float else value
        case "T":
            return value
        case "f":
            return Code(_float(value))
        case "c":
            return Code(f"complex({_float(value.real)}, {_float(value.imag)})")
        case "m" | "M":
            if np.isnat(value):
                return "NaT"
            count = int(value.astype(np.int64))
            return _date(value) or count if dtype.kind == "M" else count
        case "V" if dtype.names is not None:
            return tuple(_cell(value[name], dtype[name]) for name in dtype.names)
        case "V" if dtype.subdtype:
            return _rows(value, "[", "]")
    return value.item()


def _date(value: np.datetime64) -> str | None:
    try:
        text = str(value)
        is_exact = int(text[:4]) in _YEARS and np.array(text, value.dtype) == value
    except (ValueError, OverflowError):
        return None
    return text if is_exact and text[4:5] in ("", "-") else None


def _rows(array: Any, opening: str, closing: str) -> Code:
    rows = (_cell(row, array.dtype) if array.ndim == 1 else _rows(row, "[", "]") for row in array)
    return _listed(opening, rows, len(array), closing)


def _scalar(value: Any) -> Code:
    dtype = value.dtype
    if dtype.kind == "b":
        return Code(f"np.{bool(value)}_")
    cell = _cell(value, dtype)
    if dtype.kind == "V":
        return _listed("np.array(", [cell], 1, f", dtype={_dtype(dtype)})[()]")
    closing = ")"
    if dtype.kind in "mM" and (unit := dtype.name.partition("[")[2][:-1]):
        closing = f", {unit!r})"
    return _listed(f"np.{dtype.type.__name__}(", [cell], 1, closing)


def _array(array: Any) -> Code:
    """The layout is kept too, since it may be what the failure rests on."""
    flags = array.flags
    if flags.c_contiguous:
        return _contiguous(array, "")
    if flags.f_contiguous:
        return _contiguous(array, ".copy(order='F')")
    if array.strides[0] < 0:
        return _contiguous(array[::-1], "[::-1]")
    return _contiguous(array, ".repeat(2, axis=-1)[..., ::2]")


def _contiguous(array: Any, after: str) -> Code:
    dtype, shape = f"dtype={_dtype(array.dtype)}", array.shape
    reshape = "" if array.ndim == 1 else f".reshape({', '.join(map(str, shape)) or '()'})"
    if not array.size:
        if array.ndim == 1:
            return Code(f"np.array([], {dtype})")
        return Code(f"np.zeros({shape}, {dtype})")
    flat = array.ravel()
    if array.dtype.kind == "O":
        if any(isinstance(cell, Iterable) and not isinstance(cell, str | bytes) for cell in flat):
            # `array` would take such cells for rows.
            return _rows(flat, "np.fromiter([", f"], {dtype}){reshape}{after}")
    elif array.size > _MANY and not array.dtype.hasobject and array.dtype.itemsize:
        cells = np.ascontiguousarray(flat).view(np.uint8).reshape(array.size, -1)
        if not cells.any():
            return Code(f"np.zeros({shape}, {dtype}){after}")
        starts = np.flatnonzero([True, *(cells[1:] != cells[:-1]).any(axis=1)])
        if len(starts) == 1 and array.dtype.kind in "biufcSU":
            cell = _cell(flat[0], array.dtype)
            return _listed(f"np.full({shape}, ", [cell], 1, f", {dtype}){after}")
        if len(starts) <= min(array.size // 4, 4 * _MANY):
            counts = np.diff(starts, append=array.size).tolist()
            closing = f"], {dtype}).repeat({counts}){reshape}{after}"
            return _rows(flat[starts], "np.array([", closing)
    if not array.ndim:
        return _listed("np.array(", [_cell(flat[0], array.dtype)], 1, f", {dtype})")
    return _rows(array, "np.array([", f"], {dtype}){after}")


def _frame(pd: Any, frame: Any, show: Callable[[object], str]) -> Code:
    names = frame.columns
    if not len(names):
        return _listed("pd.DataFrame(index=", [frame.index], 1, ")")
    is_plain = names.is_unique and names.names == [None]
    after = _with_index(pd, frame, show) + ("" if is_plain else f".set_axis({show(names)}, axis=1)")
    columns = (
        ((name if is_plain else at,), _column(pd, frame.iloc[:, at], "pd.Series", ")", show))
        for at, name in enumerate(names)
    )
    return Code("pd.DataFrame({", columns, len(names), "})" + after)


def _with_index(pd: Any, value: Any, show: Callable[[object], str]) -> str:
    index = value.index
    is_default = isinstance(index, pd.RangeIndex) and index.identical(pd.RangeIndex(len(index)))
    return "" if is_default else f".set_axis({show(index)})"


def _labelled(pd: Any, value: Any, show: Callable[[object], str]) -> Code:
    if isinstance(value, pd.MultiIndex):
        levels = map(value.get_level_values, range(value.nlevels))
        return _listed("pd.MultiIndex.from_arrays([", levels, value.nlevels, "])")
    name = "" if value.name is None else f", name={show(value.name)}"
    if isinstance(value, pd.RangeIndex):
        if (value.start, value.step) == (0, 1):
            return Code(f"pd.RangeIndex({value.stop}{name})")
        return Code(f"pd.RangeIndex({value.start}, {value.stop}, {value.step}{name})")
    if isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex) and value.freq:
        closing = f", freq={value.freqstr!r}{name})"
        return _column(pd, value, f"pd.{type(value).__name__}", closing, show)
    if isinstance(value, pd.Index):
        has_tuples = value.dtype == "O" and any(isinstance(label, tuple) for label in value)
        flat = ", tupleize_cols=False" if has_tuples else ""
        return _column(pd, value, "pd.Index", f"{name}{flat})", show)
    code = _column(pd, value, "pd.Series", f"{name})", show)
    return code._replace(closing=code.closing + _with_index(pd, value, show))


def _runs(values: Any) -> list[int] | None:
    """The lengths of the runs of equal cells in a long column, if they are few."""
    if len(values) <= _MANY:
        return None
    most = min(len(values) // 4, 4 * _MANY)
    cells = values.tolist()
    if values.dtype == "O" and not {*map(type, cells)} <= {str, int, float, bool, type(None)}:
        return None  # a `repr` may not tell other objects apart
    counts = [len([*run]) for _, run in islice(groupby(cells, repr), most + 1)]
    return counts if len(counts) <= most else None


def _pandas_dtype(pd: Any, dtype: Any) -> str:
    """Its name, unless that stands for another way to store text."""
    name = str(dtype)
    if isinstance(dtype, pd.StringDtype) and pd.api.types.pandas_dtype(name) != dtype:
        missing = "" if dtype.na_value is pd.NA else ", np.nan"
        return f"pd.StringDtype({dtype.storage!r}{missing})"
    return (
        "object" if dtype == "O" else repr("utf8[pyarrow]" if name == "string[pyarrow]" else name)
    )


def _column(pd: Any, values: Any, call: str, closing: str, show: Callable[[object], str]) -> Code:
    dtype = values.dtype
    if counts := _runs(values):
        values = values.take([0, *accumulate(counts[:-1])])
        closing += f".repeat({counts})" + ".reset_index(drop=True)" * (call == "pd.Series")
    if isinstance(dtype, pd.CategoricalDtype):
        ordered = ", ordered=True" if dtype.ordered else ""
        spelling = f"pd.CategoricalDtype({show(dtype.categories)}{ordered})"
        categories = dtype.categories
        cells = (None if code < 0 else categories[code] for code in values.array.codes)
        cells = (cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in cells)
    else:
        spelling = _pandas_dtype(pd, dtype)
        cells = (_pandas_cell(pd, cell, dtype) for cell in values.array)
    return _listed(f"{call}([", cells, len(values), f"], dtype={spelling}{closing}")


def _pandas_cell(pd: Any, value: Any, dtype: Any) -> object:
    if dtype == "O":
        return _cell(value, dtype)
    if value is pd.NA or value is pd.NaT:
        return value
    if isinstance(value, pd.Timestamp):
        offset = value.utcoffset()
        # pandas cannot read an offset that has seconds, as those of the local mean times do.
        return str(value.tz_convert("UTC") if offset and offset.seconds % 60 else value)
    if isinstance(value, pd.Timedelta):
        return str(value) if abs(value.days) < _READABLE_DAYS else value.asm8
    if type(value) is float:
        return Code(_float(np.float64(value)))
    return _cell(value, value.dtype) if isinstance(value, np.generic) else value
