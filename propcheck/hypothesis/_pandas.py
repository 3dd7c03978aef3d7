"""`hypothesis.extra.pandas`, over `propcheck.pandas`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

from propcheck import pandas as native
from propcheck.generators._arbitrary import Gen
from propcheck.hypothesis._collections import lists
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._numpy import from_dtype
from propcheck.hypothesis._strategy import Made, bind_of, defines, need_sizes, none, one_of
from propcheck.reporting._show import show

_MORE_ROWS = 10  # than `min_size`, where there is no `max_size`


@dataclass
class column:
    name: Any = None
    elements: Any = None
    dtype: Any = None
    fill: Any = None
    unique: bool = False

    def _native(self) -> Any:
        values, dtype = self.elements, self.dtype
        need(values is not None or dtype is not None, "Give elements, a dtype or both.")
        if values is not None:
            bind_of(values, "elements")
        if dtype is not None:
            is_text = dtype in (str, bytes, "str")  # which mean NumPy's here, and hold no gaps
            dtype = np.dtype(dtype) if is_text else pd.api.types.pandas_dtype(dtype)
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            if values is None and dtype.kind in "SU":
                values = from_dtype(dtype)
            if values is not None:
                values = values.map(partial(_cast, dtype))
            dtype = None if dtype.kind in "SU" else dtype.newbyteorder("=")
        if self.fill is not None:
            bind_of(self.fill, "fill")
            if values is None and isinstance(dtype, np.dtype):
                values = from_dtype(dtype)
            values = one_of(values, self.fill) if values is not None else None
        if values is None:
            return native.column(dtype, unique=self.unique)
        return native.column(values, dtype=dtype, unique=self.unique)


def _cast(dtype: np.dtype[Any], value: object) -> Any:
    """Unlike in an array, a value is rounded to its column's dtype."""
    try:
        cell = np.array([value], dtype)[0]
    except (TypeError, ValueError, OverflowError):
        need(False, f"The element {show(value)} does not fit the dtype {dtype}.")
    return cell.item() if dtype.kind in "SU" else cell


def columns(names_or_number: Any, **options: Any) -> list[column]:
    is_count = isinstance(names_or_number, int | float)
    names = [None] * int(names_or_number) if is_count else names_or_number
    return [column(name, **options) for name in names]


def _sizes(low: int, high: int | None) -> dict[str, Any]:
    need_sizes(low, high)
    return {"min_size": low, "max_size": low + _MORE_ROWS if high is None else high}


def _name(name: Any) -> Any:
    bind_of(name, "name")
    return None if name is none() else name


@defines
def range_indexes(min_size: int = 0, max_size: Any = None, name: Any = none()) -> Made:  # noqa: B008
    return native.range_indexes(**_sizes(min_size, max_size), name=_name(name))


@defines
def indexes(
    *,
    elements: Any = None,
    dtype: Any = None,
    min_size: int = 0,
    max_size: Any = None,
    unique: bool = True,
    name: Any = none(),  # noqa: B008
) -> Made:
    labels = column(None, elements, dtype)._native()
    return native.indexes(labels, **_sizes(min_size, max_size), unique=unique, name=_name(name))


def _index(index: Any) -> Any:
    if index is None:
        return range_indexes()
    bind_of(index, "index")
    if index._receiver in (indexes, range_indexes):
        return index  # whose labels are then deleted together with their rows
    return index.map(lambda labels: labels if isinstance(labels, pd.Index) else pd.Index(labels))


@defines
def series(
    *,
    elements: Any = None,
    dtype: Any = None,
    index: Any = None,
    fill: Any = None,
    unique: bool = False,
    name: Any = none(),  # noqa: B008
) -> Made:
    values = column(None, elements, dtype, fill, unique)._native()
    return native.series(values, index=_index(index), name=_name(name))


def _as_dict(names: list[Any], row: Any) -> Any:
    if isinstance(row, Mapping):
        need(row.keys() <= {*names}, "The row {} has a key that is no column.", row)
        return dict(row)
    need(len(row) <= len(names), "The row {} has more values than there are columns.", row)
    return dict(zip(names, row, strict=False))


@defines
def data_frames(columns: Any = None, *, rows: Any = None, index: Any = None) -> Made:
    need(columns is not None or rows is not None, "data_frames needs columns, rows or both.")
    if rows is not None:
        bind_of(rows, "rows")
    if columns is None:

        def of_rows(labels: tuple[Any]) -> Any:
            some = lists(rows, min_size=len(labels[0]), max_size=len(labels[0]))
            return some.map(partial(pd.DataFrame, index=labels[0]))

        return Gen.tuple(_index(index)).flat_map(of_rows)
    cells = {}
    for at, each in enumerate(columns):
        need(isinstance(each, column), "Expected a column, but got {}.", each)
        name = at if each.name is None else each.name
        need(name not in cells, "Two columns have the name {}.", name)
        is_filled = rows is not None and each.fill is not None  # where a row has no value
        cells[name] = (replace(each, elements=each.fill) if is_filled else each)._native()
    whole = None if rows is None else rows.map(partial(_as_dict, [*cells]))
    return native.frames(cells, index=_index(index), rows=whole)
