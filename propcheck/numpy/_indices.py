"""What may go between the brackets of an array of some shape."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from propcheck.generators._arbitrary import Arbitrary, DrawFunction, Gen
from propcheck.generators._base import Generator
from propcheck.numpy._arguments import MOST_DIMS, Shape, made, need_one_of, need_range, need_shape
from propcheck.numpy._arrays import arrays
from propcheck.numpy._shapes import shapes

_RARELY = Gen.frequency((3, Gen.of(False)), (1, Gen.of(True)))
_MORE_AXES = 2  # how many new axes an index may add beyond those that `min_dims` calls for


def indices(
    shape: int | Shape,
    *,
    kind: Literal["basic", "advanced"] | None = None,
    allow_newaxis: bool = True,
    allow_ellipsis: bool = True,
    min_dims: int = 0,
    max_dims: int | None = None,
    result_shape: Shape | Arbitrary[Shape] | None = None,
) -> Gen[Any]:
    """A valid index for an array of this shape. Shrinks towards a short basic one.

    A basic index has integers, slices, `...` and `None`. An advanced one has integer arrays or a
    boolean mask too. The bounds are on the dimensions of the result. With `result_shape`, it is
    always a tuple of an integer array for each axis, which selects a result of that shape.
    """
    sides = need_shape("indices", shape)
    need_one_of("indices", "kind", kind, "basic", "advanced", None)
    low, high = need_range("indices", "dims", min_dims, max_dims)
    if low > (MOST_DIMS if allow_newaxis else len(sides)):
        raise ValueError(
            f"indices cannot get {low} dimensions from the shape {sides}.\n"
            "Hint: lower min_dims, or allow new axes."
        )
    if high is not None and high < sides.count(0) and kind == "basic":
        raise ValueError(
            f"indices cannot get as few as {high} dimensions from the shape {sides}: no integer "
            "indexes an empty side.\nHint: raise max_dims."
        )
    if result_shape is not None:
        index = _selections(sides, result_shape, kind)
    else:
        parts = _Indexer(sides, allow_newaxis, allow_ellipsis, low, high)
        basic, advanced = Arbitrary.compose(parts.basic), Arbitrary.compose(parts.advanced)
        index = {"basic": basic, "advanced": advanced, None: Gen.one_of(basic, advanced)}[kind]
    if low or high is not None:
        blank, most = np.broadcast_to(False, sides), MOST_DIMS if high is None else high
        index = index.filter(lambda each: low <= np.ndim(blank[each]) <= most)
    allowed = {"allow_newaxis": allow_newaxis, "allow_ellipsis": allow_ellipsis}
    dims = {"min_dims": min_dims, "max_dims": max_dims, "result_shape": result_shape}
    return made(index._bind, indices, shape, kind=kind, **allowed, **dims)


# Building a generator costs more than drawing from it, so those made during a draw are kept.
@lru_cache(maxsize=256)
def _masks(shape: Shape) -> Gen[Any]:
    return arrays(np.bool_, shape, order="C")


@lru_cache(maxsize=256)
def _positions(side: int, shape: Shape) -> Gen[Any]:
    return arrays(np.intp, shape, Gen.integer(-side, max(side - 1, 0)), order="C")


def _selections(sides: Shape, result_shape: Any, kind: object) -> Arbitrary[Any]:
    if kind == "basic" or not sides or 0 in sides:
        raise ValueError(
            f"indices got a result_shape, with kind={kind!r} and the shape {sides}.\n"
            "Hint: it is for advanced indices into an array that has dimensions and cells."
        )
    if not isinstance(result_shape, Generator):
        result_shape = Gen.of(need_shape("indices", result_shape))
    results: Arbitrary[Shape] = result_shape
    shaped = results.map(lambda shape: need_shape("indices", shape))
    return shaped.flat_map(lambda shape: Gen.tuple(*(_positions(side, shape) for side in sides)))


@lru_cache(maxsize=256)
def _parts(side: int, allow_integer: bool, allow_slice: bool) -> Gen[Any]:
    """What may index one axis. The whole of it is simplest."""
    integer = [Gen.integer(-side, side - 1)] if allow_integer else []
    if not allow_slice:
        return Gen.one_of(*integer)
    # An end may lie one past either edge, which NumPy clips.
    end = Gen.one_of(Gen.of(None), Gen.integer(-side - 1, side + 1))
    step = Gen.integer(-max(side, 2), max(side, 2) - 1).map(lambda n: n + (n >= 0))
    slices = Gen.build(slice, end, end, Gen.one_of(Gen.of(None), step))
    return Gen.one_of(Gen.of(slice(None)), *integer, slices)


class _Indexer:
    def __init__(
        self, sides: Shape, newaxis: bool, ellipsis: bool, min_dims: int, max_dims: int | None
    ) -> None:
        self._sides, self._newaxis, self._ellipsis = sides, newaxis, ellipsis
        self._min_dims, self._max_dims = min_dims, MOST_DIMS if max_dims is None else max_dims
        self._selection = shapes(min_dims=1, max_dims=2, max_side=4)

    def basic(self, draw: DrawFunction) -> Any:
        return self._finish(draw, self._axes(draw))

    def advanced(self, draw: DrawFunction) -> Any:
        parts, sides = self._axes(draw), self._sides
        start = draw(Gen.integer(0, max(len(sides) - 1, 0)))
        if not sides or draw(Gen.boolean()):
            stop = draw(Gen.integer(start + 1, len(sides))) if sides else 0
            parts[start:stop] = [draw(_masks(sides[start:stop]))]
            return self._finish(draw, parts)
        axes = [axis for axis in range(len(sides)) if axis == start or draw(_RARELY)]
        # An empty side has no position, so nothing can be selected.
        shape = draw(self._selection) if all(sides[axis] for axis in axes) else (0,)
        for axis in axes:
            parts[axis] = draw(_positions(sides[axis], shape))
        return self._finish(draw, parts)

    def _axes(self, draw: DrawFunction) -> list[Any]:
        """An integer or a slice for each axis, with as many slices as the bounds allow."""
        parts: list[Any] = []
        kept = 0
        for axis, side in enumerate(self._sides):
            later = self._sides[axis + 1 :]
            must = not side or (not self._newaxis and kept + len(later) < self._min_dims)
            may = kept + later.count(0) < self._max_dims
            parts.append(draw(_parts(side, not must, must or may)))
            kept += isinstance(parts[-1], slice)
        return parts

    def _finish(self, draw: DrawFunction, parts: list[Any]) -> Any:
        """Add new axes, and leave out whole slices where NumPy would supply them."""
        if self._newaxis:
            kept = sum(isinstance(part, slice) for part in parts)
            fewest = max(self._min_dims - kept, 0)
            most = max(
                fewest, min(fewest + _MORE_AXES, self._max_dims - kept - 2 * _has_array(parts))
            )
            added = draw(Gen.integer(fewest, most)) if most > fewest and draw(_RARELY) else fewest
            for _ in range(added):
                parts.insert(draw(Gen.integer(0, len(parts))), None)
        has_ellipsis, is_spelt_out = self._ellipsis and draw(_RARELY), draw(_RARELY)
        if has_ellipsis:
            start = stop = draw(Gen.integer(0, len(parts)))
            while stop < len(parts) and _is_whole(parts[stop]):
                stop += 1
            parts[start:stop] = [...]
        elif not is_spelt_out:
            while parts and _is_whole(parts[-1]):
                parts.pop()
        return parts[0] if len(parts) == 1 and not draw(_RARELY) else tuple(parts)


def _has_array(parts: list[Any]) -> bool:
    return any(isinstance(part, np.ndarray) for part in parts)


def _is_whole(part: object) -> bool:
    return isinstance(part, slice) and part == slice(None)
