"""Frames, series and indexes. Each is a list of rows, so that a row is deleted with its label."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Never, TypeAlias

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

from propcheck.engine._source import Draw, Location, Source, Span
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind, Generator, location_of, need_generator
from propcheck.generators._collections import Sizes, need_room, sizes
from propcheck.generators._combinators import together
from propcheck.generators._same import key_of
from propcheck.numpy._arguments import made
from propcheck.pandas._columns import Cells, cells_of, refuse_options
from propcheck.reporting._show import show

Row: TypeAlias = tuple[Any, ...]

_NUMBERED = object()  # in place of the values of labels, for a `RangeIndex`


def frames(
    columns: Mapping[Any, object] | pd.Series,
    *,
    index: object = None,
    min_size: int = 0,
    max_size: int | None = None,
    rows: Arbitrary[Any] | None = None,
) -> Gen[pd.DataFrame]:
    """A frame of `min_size` to `max_size` rows. Shrinks by whole rows, and then their values.

    `columns` maps each name to a dtype, a generator or a `column`. `index` is one of those for the
    labels, or an index or a generator of them. By default the rows are numbered. `rows` is for
    cells that depend on each other: it gives a tuple for all the columns, or a dict for some.
    """
    if isinstance(columns, pd.Series):  # a frame's `dtypes`
        columns = columns.to_dict()
    if isinstance(rows, int):
        raise TypeError(
            f"frames needs a generator of rows, but got rows={rows}.\n"
            f"Hint: for that many rows, pass min_size={rows} and max_size={rows}."
        )
    if not isinstance(columns, Mapping):
        raise TypeError(
            f"frames needs a dict of columns, but got {show(columns)}.\n"
            "Hint: map each name to a dtype or a generator, as in {'price': float}."
        )
    cells = [cells_of(f"frames (column {show(name)})", each) for name, each in columns.items()]
    names = list(columns)
    header = pd.Index(names, object if len(set(map(type, names))) > 1 else None)
    row = None if rows is None else _whole_rows(need_generator("frames", rows), names, cells)
    table = _table("frames", cells, index, sizes("frames", min_size, max_size), row)

    def build(arrays: list[Any], labels: pd.Index) -> pd.DataFrame:
        data = {at: _pinned(array, labels) for at, array in enumerate(arrays)}
        frame = pd.DataFrame(data, index=labels)
        frame.columns = header.copy()
        return frame

    options = {"index": index, "min_size": min_size, "max_size": max_size, "rows": rows}
    return made(table.making(build), frames, columns, **options)


def series(
    values: object,
    *,
    index: object = None,
    min_size: int = 0,
    max_size: int | None = None,
    unique: bool = False,
    name: Hashable | Arbitrary[Hashable] = None,
    **others: Never,
) -> Gen[pd.Series]:
    """A series of a dtype, a generator or a `column`. The rest is as for `frames`."""
    refuse_options("series", others)
    cells = cells_of("series", values)
    cells = replace(cells, unique=cells.unique or unique)
    table = _table("series", [cells], index, sizes("series", min_size, max_size))

    def build(arrays: list[Any], labels: pd.Index) -> pd.Series:
        return pd.Series(arrays[0], labels, _object_or_none(arrays[0]))

    options = {"index": index, "min_size": min_size, "max_size": max_size, "unique": unique}
    return made(_named(table.making(build), name), series, values, **options, name=name)


def indexes(
    values: object = "int64",
    *,
    min_size: int = 0,
    max_size: int | None = None,
    unique: bool = False,
    name: Hashable | Arbitrary[Hashable] = None,
) -> Gen[pd.Index]:
    """An index of a dtype, a generator or a `column`. Shrinks to fewer and simpler labels.

    Labels come unsorted, and repeated unless `unique`. A list of those makes a `MultiIndex`.
    """
    bind = _labels("indexes", values, sizes("indexes", min_size, max_size), unique, name)
    options = {"min_size": min_size, "max_size": max_size, "unique": unique}
    return made(bind, indexes, values, **options, name=name)


def range_indexes(
    *, min_size: int = 0, max_size: int | None = None, name: Hashable | Arbitrary[Hashable] = None
) -> Gen[pd.RangeIndex]:
    """A `RangeIndex` that numbers some rows from 0. Shrinks to fewer rows."""
    bind = _labels(
        "range_indexes", _NUMBERED, sizes("range_indexes", min_size, max_size), False, name
    )
    return made(bind, range_indexes, min_size=min_size, max_size=max_size, name=name)


def _object_or_none(array: Any) -> Any:
    """Given objects and no dtype, pandas would look for a narrower one."""
    return object if isinstance(array, np.ndarray) and array.dtype.kind == "O" else None


def _pinned(array: Any, labels: pd.Index) -> Any:
    is_open = _object_or_none(array) or (isinstance(array, list) and not array)
    return pd.Series(array, labels, object) if is_open else array


def _named(bind: Bind[Any], name: object) -> Bind[Any]:
    if name is None:
        return bind
    if not isinstance(name, Hashable):
        raise TypeError(
            f"A name must be hashable, but got {show(name)}.\nHint: use a string or a tuple."
        )

    def named(source: Source) -> Draw[Any]:
        value = bind(source)
        names = name._bind(source) if isinstance(name, Generator) else lambda: name

        def draw() -> pd.Series:
            made = value()
            made.name = names()
            return made

        return source.span(Span.FIELDS, draw)

    return named


@dataclass(frozen=True, eq=False)
class _Labels:
    """The `Bind` of `indexes`. A frame takes it apart, to draw each label with its row."""

    levels: list[Cells]  # none for a `RangeIndex`
    is_nested: bool
    sizes: Sizes
    unique: bool
    name: object
    location: Location

    def __call__(self, source: Source) -> Draw[pd.Index]:
        table = _Table([], self, self.sizes, self.location)
        return table.making(lambda arrays, labels: labels)(source)

    def build(self, labels: Sequence[Row]) -> pd.Index:
        if not self.levels:
            return pd.RangeIndex(len(labels))
        arrays = [level.pack([row[at] for row in labels]) for at, level in enumerate(self.levels)]
        levels = [pd.Index(each, _object_or_none(each), tupleize_cols=False) for each in arrays]
        return pd.MultiIndex.from_arrays(levels) if self.is_nested else levels[0]


def _labels(
    call: str, values: object, lengths: Sizes, unique: bool = False, name: object = None
) -> _Labels:
    is_nested = isinstance(values, list) and bool(values)
    several: Any = values if is_nested else [] if values is _NUMBERED else [values]
    levels = [cells_of(call, each) for each in several]
    if any(getattr(level.pack([]), "dtype", None) == np.float16 for level in levels):
        raise ValueError(
            f"{call} got the dtype float16, which pandas has no index of.\nHint: use float32."
        )
    return _Labels(levels, is_nested, lengths, unique, name, _collection("unique index", lengths))


def _collection(what: str, lengths: Sizes) -> Location:
    return location_of(f"{what} with min_size={lengths.low}")._replace(is_collection=True)


def _table(
    call: str, cells: list[Cells], index: Any, lengths: Sizes, row: Bind[Row] | None = None
) -> _Table:
    if isinstance(index, pd.Index):
        index = Gen.of(index)
    location = _collection("unique column or index", lengths)
    if isinstance(index, Generator) and isinstance(labels := index._bind, _Labels):
        return _Table(cells, labels, _both(call, lengths, labels.sizes), location, row)
    labels = _labels(f"{call} (index)", _NUMBERED if index is None else index, lengths)
    whole = index._bind if isinstance(index, Generator) else None
    return _Table(cells, labels, lengths, location, row, whole)


@dataclass(frozen=True)
class _Table:
    """Draws rows, each a label and a tuple of cells."""

    _cells: list[Cells]
    _index: _Labels
    _lengths: Sizes
    _location: Location
    _row: Bind[Row] | None = None
    _whole_index: Bind[Any] | None = None  # a user's generator, which may give whole indexes

    def making(self, build: Callable[[list[Any], pd.Index], Any]) -> Bind[Any]:
        def bind(source: Source) -> Draw[Any]:
            whole = self._whole_index
            table = self._indexed(source, whole) if whole else self._labelled(source)

            def draw() -> Any:
                rows, labels = table()
                columns = zip(*rows, strict=True) if rows else [()] * len(self._cells)
                return build([c.pack(v) for c, v in zip(self._cells, columns, strict=True)], labels)

            return draw

        return bind

    def _labelled(self, source: Source) -> Draw[tuple[list[Row], pd.Index]]:
        index = self._index
        rows = self._rows(source, index, *self._lengths.at(source))
        name = index.name._bind(source) if isinstance(index.name, Generator) else lambda: index.name

        def draw() -> tuple[list[Row], pd.Index]:
            drawn = rows()
            labels, named = index.build([label for label, _ in drawn]), name()
            if named is not None:
                labels = labels.set_names(named if index.is_nested else [named])
            return [row for _, row in drawn], labels

        return source.span(Span.FIELDS, draw)

    def _indexed(self, source: Source, whole: Bind[Any]) -> Draw[tuple[list[Row], pd.Index]]:
        """Only a drawn value tells whether a generator gives whole indexes or single labels."""
        low, high = self._lengths

        def fits(value: object) -> bool:
            if not isinstance(value, pd.Index):
                return True
            return low <= len(value) and (high is None or len(value) <= high)

        where = self._location._replace(what="limit on the rows of an index", is_collection=False)
        first = source.filtered(whole(source), fits, where)
        numbered = replace(self._index, levels=[])

        def draw() -> tuple[list[Row], pd.Index]:
            if not isinstance(index := first(), pd.Index):
                return self._labelled(source)()
            return [row for _, row in self._rows(source, numbered, len(index), len(index))()], index

        return source.span(Span.FIELDS, draw)

    def _rows(
        self, source: Source, index: _Labels, low: int, high: int
    ) -> Draw[list[tuple[Row, Row]]]:
        need_room(source, low * len(self._cells))
        label = together([level.bind for level in index.levels], source) if index.levels else tuple
        cells = self._row(source) if self._row else together([c.bind for c in self._cells], source)
        row = source.span(Span.FIELDS, lambda: (label(), cells()))
        keys = [
            *([lambda row: row[0]] if index.unique else []),
            *(_cell(0, at) for at, level in enumerate(index.levels) if level.unique),
            *(_cell(1, at) for at, column in enumerate(self._cells) if column.unique),
        ]
        if not keys:
            return source.sequence(row, low, high)

        def draw() -> list[tuple[Row, Row]]:
            return source.distinct(row, low, high, _clash(keys), self._location, ordered=True)()

        return draw


def _cell(part: int, at: int) -> Callable[[Any], Any]:
    return lambda row: row[part][at]


def _clash(keys: list[Callable[[Any], Any]]) -> Callable[[Any], int]:
    """One key for several: a row that is new by all of them gets the next number, from 1.

    Any other row gets the first row's number, and so counts as a repeat.
    """
    seen: list[set[object]] = [set() for _ in keys]

    def key(row: Any) -> int:
        values = [each(row) for each in keys]
        values = [None if pd.isna(value) is True else key_of(value) for value in values]
        if any(value in earlier for value, earlier in zip(values, seen, strict=True)):
            return 1
        for value, earlier in zip(values, seen, strict=True):
            earlier.add(value)
        return len(seen[0])

    return key


def _both(call: str, ours: Sizes, theirs: Sizes) -> Sizes:
    low = max(ours.low, theirs.low)
    high = min((end for end in (ours.high, theirs.high) if end is not None), default=None)
    if high is not None and low > high:
        raise ValueError(
            f"{call} and its index need at least {low} rows and at most {high}.\n"
            "Hint: give min_size and max_size to only one of them."
        )
    return Sizes(low, high)


def _whole_rows(rows: Bind[Any], names: list[Any], cells: list[Cells]) -> Bind[Row]:
    def bind(source: Source) -> Draw[Row]:
        whole, others = rows(source), [column.bind(source) for column in cells]

        def draw() -> Row:
            row = whole()
            if isinstance(row, tuple | list) and len(row) == len(names):
                row = dict(zip(names, row, strict=True))
            if not isinstance(row, Mapping) or not row.keys() <= set(names):
                raise ValueError(
                    f"frames got the row {show(row)}, and its columns are {show(names)}.\n"
                    "Hint: a row is a tuple with a value for each column, or a dict by their names."
                )
            return tuple(
                column.fit(row[name]) if name in row else other()
                for name, column, other in zip(names, cells, others, strict=True)
            )

        return source.span(Span.FIELDS, draw)

    return bind
