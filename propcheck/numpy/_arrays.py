"""Arrays: a dtype, a shape, the cells, and how those are laid out in memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, overload

import numpy as np

from propcheck.engine._source import Draw, Location, Source, Span
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import MOST_ITEMS, Bind, Generator, location_of, need_generator
from propcheck.generators._collections import need_room
from propcheck.generators._combinators import mapped
from propcheck.numpy import _cells as cells
from propcheck.numpy._arguments import MOST_CELLS, Shape, made, need_dtype, need_one_of, need_shape
from propcheck.numpy._cells import Array
from propcheck.numpy._elements import Elements, covering, given
from propcheck.numpy._shapes import shapes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

S = TypeVar("S", bound=np.generic)
Side: TypeAlias = int | Arbitrary[int]
ShapeLike: TypeAlias = int | tuple[Side, ...] | Arbitrary[int | Shape] | None
Order: TypeAlias = Literal["C", "F"] | None


def _fortran(array: Array) -> Array:
    return array.copy(order="F")


def _strided(array: Array) -> Array:
    return array.repeat(2, axis=-1)[..., ::2]


def _reversed(array: Array) -> Array:
    return array[::-1].copy()[::-1]


_MOST_BYTES = 2_000_000_000
_LAYOUTS = [lambda: None, lambda: _fortran, lambda: _strided, lambda: _reversed]
_LAYOUT_ODDS = (6.0, 2.0, 1.0, 1.0)
_VECTOR_LAYOUT_ODDS = (8.0, 0.0, 1.0, 1.0)  # along one axis, Fortran order is C order


@overload
def arrays(
    dtype: type[S] | np.dtype[S] | Arbitrary[np.dtype[S]],
    shape: ShapeLike = None,
    elements: Arbitrary[Any] | None = None,
    *,
    unique: bool = False,
    fill: object = None,
    order: Order = None,
) -> Gen[NDArray[S]]: ...
@overload
def arrays(
    dtype: DTypeLike | Arbitrary[DTypeLike],
    shape: ShapeLike = None,
    elements: Arbitrary[Any] | None = None,
    *,
    unique: bool = False,
    fill: object = None,
    order: Order = None,
) -> Gen[NDArray[Any]]: ...
def arrays(
    dtype: Any,
    shape: ShapeLike = None,
    elements: Arbitrary[Any] | None = None,
    *,
    unique: bool = False,
    fill: object = None,
    order: Order = None,
) -> Gen[NDArray[Any]]:
    """A writable array. Shrinks towards a small shape, zeros and C order.

    `dtype`, `shape` or any side of the shape may be a generator. Without a shape it has any that
    `shapes()` gives, and without `elements` any values of its dtype. With `unique` no two cells
    are equal. With `fill`, a value or a generator, all but a few cells hold one such value.
    Some arrays are in Fortran order or are strided views, unless `order` is "C" or "F".
    """
    need_one_of("arrays", "order", order, "C", "F", None)
    if elements is not None:
        need_generator("arrays", elements, "a generator for elements")
    recipe = _Recipe(
        _shape_or_bind(shapes() if shape is None else shape),
        elements,
        fill if fill is None or isinstance(fill, Generator) else Gen.of(fill),
        location_of("unique array")._replace(is_collection=True) if unique else None,
        order,
    )
    if isinstance(dtype, Generator):
        bind = recipe.of_drawn_dtype(dtype._bind)
    else:
        bind = recipe.of_dtype(need_dtype("arrays", dtype))
    return made(bind, arrays, dtype, shape, elements, unique=unique, fill=fill, order=order)


def _shape_or_bind(shape: Any) -> Shape | Bind[Shape]:
    if isinstance(shape, tuple | list) and any(isinstance(side, Generator) for side in shape):
        sides: list[Any] = [s if isinstance(s, Generator) else Gen.of(s) for s in shape]
        shape = Gen.tuple(*sides)
    if isinstance(shape, Generator):
        return mapped(shape._bind, lambda drawn: need_shape("arrays", drawn))
    return need_shape("arrays", shape)


def _too_large(shape: Shape, limit: str) -> ValueError:
    return ValueError(
        f"arrays got the shape {shape}, and the limit is {limit}.\n"
        "Hint: use a smaller shape. Most bugs show in a few cells."
    )


class _Recipe:
    """All that `arrays` was given but the dtype."""

    def __init__(
        self,
        shape: Shape | Bind[Shape],
        elements: object,
        fill: object,
        unique: Location | None,
        order: Order,
    ) -> None:
        self._shape, self._elements, self._fill = shape, elements, fill
        self._unique, self._order = unique, order

    def of_drawn_dtype(self, dtypes: Bind[Any]) -> Bind[Array]:
        def bind(source: Source) -> Draw[Array]:
            dtype = dtypes(source)
            bound = lru_cache(maxsize=256)(lambda dtype: self.of_dtype(dtype)(source))
            return source.span(Span.FIELDS, lambda: bound(need_dtype("arrays", dtype()))())

        return bind

    def of_dtype(self, dtype: np.dtype[Any]) -> Bind[Array]:
        # As in NumPy, the axes of a dtype such as "(2,)i8" are added to the shape.
        shape, base, inner = self._shape, dtype.base, dtype.shape
        is_any = self._elements is None
        elements = covering(base) if is_any else given("arrays", base, self._elements)
        fill = None if self._fill is None else given("arrays", base, self._fill, "fill")
        most = elements.count if self._unique and fill is None else math.inf
        if isinstance(shape, tuple):
            if math.prod(shape + inner) > most:
                raise ValueError(
                    f"arrays cannot make {math.prod(shape + inner):,} unique cells from "
                    f"{most:,} values.\nHint: use a smaller shape, or elements with more values."
                )
            return lambda source: self._of_shape(source, elements, fill, shape + inner)

        def bind(source: Source) -> Draw[Array]:
            drawn = shape(source)
            if self._unique:
                drawn = source.filtered(drawn, lambda s: math.prod(s + inner) <= most, self._unique)
            bound = lru_cache(maxsize=256)(lambda s: self._of_shape(source, elements, fill, s))
            return source.span(Span.FIELDS, lambda: bound(drawn() + inner)())

        return bind

    def _of_shape(
        self, source: Source, elements: Elements, fill: Elements | None, shape: Shape
    ) -> Draw[Array]:
        array = self._cells(source, elements, fill, shape)
        layout = self._layout(source, shape)

        def draw() -> Array:
            made = array()
            return arrange(made) if (arrange := layout()) else made

        return source.span(Span.FIELDS, draw)

    def _cells(
        self, source: Source, elements: Elements, fill: Elements | None, shape: Shape
    ) -> Draw[Array]:
        count, unique = math.prod(shape), self._unique
        need_room(source, count, MOST_CELLS)
        if count * elements.dtype.itemsize > _MOST_BYTES:
            raise _too_large(shape, f"{_MOST_BYTES:,} bytes")
        if fill is not None:
            return cells.filled_cells(source, elements, fill, shape, unique)
        is_settled = count <= cells.SMALL and isinstance(self._shape, tuple)
        is_listed = unique and (is_settled or cells.spare_values(elements, count) is None)
        if (is_listed or elements.dtype.hasobject) and count > MOST_ITEMS:
            raise _too_large(shape, f"{MOST_ITEMS:,} cells where each is drawn by itself")
        if unique and is_listed:
            return cells.distinct_cells(source, elements, shape, unique)
        if is_settled:
            return cells.every_cell(source, elements, shape)
        return cells.spread_cells(source, elements, shape, unique)

    def _layout(self, source: Source, shape: Shape) -> Draw[Callable[[Array], Array] | None]:
        """What to do to an array in C order, if anything."""
        long_sides = 0 if 0 in shape else sum(side > 1 for side in shape)
        if self._order or not long_sides:
            return _LAYOUTS[self._order == "F"]
        return source.either(_LAYOUT_ODDS if long_sides > 1 else _VECTOR_LAYOUT_ODDS, _LAYOUTS)
