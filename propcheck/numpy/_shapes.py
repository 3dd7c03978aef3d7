"""Shapes: alone, broadcasting together, or fitting the signature of a generalised ufunc."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple, overload

import numpy as np

from propcheck._validate import need_count
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._arbitrary import Gen
from propcheck.numpy._arguments import MOST_DIMS, Shape, made, need_range, need_shape
from propcheck.reporting._show import show

_MORE_DIMS = 3  # how far the dimensions may exceed their minimum, where they have no maximum
_CELLS_PER_SIZE = 10  # without a maximum side, a shape has about this many times `size` cells
_CORE = r"\((?:\w+\??(?:,\w+\??)*)?\)"


class _Limits(NamedTuple):
    min_dims: int
    max_dims: int | None
    min_side: int
    max_side: int | None

    def most_dims(self, source: Source, wanted: int = 0) -> int:
        if self.max_dims is not None:
            return self.max_dims
        more = _MORE_DIMS if self.max_side is not None else min(_MORE_DIMS, source.need_size())
        return min(max(self.min_dims + more, wanted), MOST_DIMS)

    def side(self, source: Source, dims: int) -> Draw[int]:
        """One of the `dims` sides of a shape. Most are short, since those are quick to test."""
        low, high = self.min_side, self.max_side
        if high is None:
            size = source.need_size()
            room = round((_CELLS_PER_SIZE * size) ** (1 / max(dims, 1))) - 1
            high = max(low, min(size, low + room))
        start, more = min(max(low, 1), high), high - max(low, 1)
        return source.favour(
            source.integer(low, high),
            lambda random: [start + math.floor((more + 2) ** random() ** 1.5) - 1],
        )

    def allows(self, side: int) -> bool:
        return self.min_side <= side and (self.max_side is None or side <= self.max_side)


def _limits(call: str, min_dims: Any, max_dims: Any, min_side: Any, max_side: Any) -> _Limits:
    dims = need_range(call, "dims", min_dims, max_dims)
    if (most := dims[1] or dims[0]) > MOST_DIMS:
        raise ValueError(
            f"{call} was asked for {most} dimensions, and NumPy allows {MOST_DIMS}.\n"
            "Hint: lower min_dims and max_dims."
        )
    return _Limits(*dims, *need_range(call, "side", min_side, max_side))


def shapes(
    *,
    min_dims: int = 0,
    max_dims: int | None = None,
    min_side: int = 0,
    max_side: int | None = None,
) -> Gen[Shape]:
    """A shape, which may have empty sides or no dimensions. Shrinks to fewer and shorter sides.

    By default it has up to three more dimensions than `min_dims`, and sides that grow with the
    size, to about 1,000 cells in all.
    """
    limits = _limits("shapes", min_dims, max_dims, min_side, max_side)

    def bind(source: Source) -> Draw[Shape]:
        most = limits.most_dims(source)
        length = source.length(limits.min_dims, most)
        sides = [limits.side(source, dims) for dims in range(most + 1)]

        def draw() -> Shape:
            dims = length()
            return tuple([sides[dims]() for _ in range(dims)])

        return source.span(Span.LIST, draw)

    return made(bind, shapes, **limits._asdict())


@overload
def broadcastable(
    what: int = 2,
    /,
    *,
    base: Shape = (),
    min_dims: int = 0,
    max_dims: int | None = None,
    min_side: int = 0,
    max_side: int | None = None,
) -> Gen[tuple[Shape, ...]]: ...
@overload
def broadcastable(
    what: Shape,
    /,
    *,
    min_dims: int = 0,
    max_dims: int | None = None,
    min_side: int = 0,
    max_side: int | None = None,
) -> Gen[Shape]: ...
def broadcastable(
    what: int | Shape = 2,
    /,
    *,
    base: Shape = (),
    min_dims: int = 0,
    max_dims: int | None = None,
    min_side: int = 0,
    max_side: int | None = None,
) -> Gen[Any]:
    """Given a count, that many shapes that broadcast together, and with `base`.

    Given a shape, one shape that broadcasts with it. Options and shrinking are as for `shapes`.
    """
    call = "broadcastable"
    limits = _limits(call, min_dims, max_dims, min_side, max_side)
    is_shape = isinstance(what, tuple | list)
    count = 1 if is_shape else need_count(call, "the count of shapes", what, 1)
    if is_shape and base != ():
        raise TypeError(
            f"{call} got both the shape {show(what)} and base={show(base)}.\n"
            "Hint: give a shape alone for one shape, or a count and a base for several."
        )
    fixed = need_shape(call, what if is_shape else base)
    # An axis where neither 1 nor the base's side is allowed ends every shape.
    blocked = (not limits.allows(1) and s != 1 and not limits.allows(s) for s in reversed(fixed))
    reach = next((axis for axis, is_blocked in enumerate(blocked) if is_blocked), MOST_DIMS)
    if reach < limits.min_dims:
        raise ValueError(
            f"{call} has no shape of {limits.min_dims} dimensions that broadcasts with {fixed} and "
            "has its sides within the bounds.\nHint: allow a side of 1, or lower min_dims."
        )

    def bind(source: Source) -> Draw[Any]:
        most = min(limits.most_dims(source, len(fixed)), reach)
        draw = _together(source, limits._replace(max_dims=most), fixed, count)
        return (lambda: draw()[0]) if is_shape else draw

    return made(bind, broadcastable, what, base=base, **limits._asdict())


def _together(source: Source, limits: _Limits, base: Shape, count: int) -> Draw[tuple[Shape, ...]]:
    most = limits.most_dims(source)
    length, free = source.length(limits.min_dims, most), limits.side(source, most)

    def side(common: dict[int, int], axis: int) -> int:
        if common.get(axis, 1) == 1:
            common[axis] = free()
            return common[axis]
        return source.item(sorted(filter(limits.allows, (1, common[axis]))))()

    def shape(common: dict[int, int]) -> Shape:
        # Broadcasting lines shapes up from the right, so their sides are drawn from there.
        sides = source.span(Span.LIST, lambda: [side(common, axis) for axis in range(length())])
        return tuple(reversed(sides()))

    def draw() -> tuple[Shape, ...]:
        common = dict(enumerate(reversed(base)))
        return tuple([shape(common) for _ in range(count)])

    return source.span(Span.FIELDS, draw)


def gufunc_shapes(
    signature: str | np.ufunc,
    *,
    base: Shape = (),
    min_dims: int = 0,
    max_dims: int | None = None,
    min_side: int = 0,
    max_side: int | None = None,
) -> Gen[tuple[tuple[Shape, ...], Shape]]:
    """The shapes of the inputs, and that of the result, for a signature such as "(m,n),(n)->(m)".

    A generalised ufunc stands for its signature. `base` and the bounds on dimensions are for the
    leading dimensions, which broadcast. An input that lacks an optional dimension has no leading
    ones. Shrinks as `shapes` does.
    """
    inputs, output = _parse(getattr(signature, "signature", signature))
    limits = _limits("gufunc_shapes", min_dims, max_dims, min_side, max_side)
    loops = broadcastable(len(inputs), base=base, **limits._asdict())._bind
    names = list(dict.fromkeys(name for core in inputs for name in core))
    dims = max(map(len, inputs)) + 2

    def bind(source: Source) -> Draw[tuple[tuple[Shape, ...], Shape]]:
        leading, side, is_absent = loops(source), limits.side(source, dims), source.pick(2)

        def draw() -> tuple[tuple[Shape, ...], Shape]:
            sides: dict[str, int] = {}
            absent = {name for name in names if name.endswith("?") and is_absent()}
            for name in (name.rstrip("?") for name in [*names, *output] if name not in absent):
                if name not in sides:
                    sides[name] = int(name) if name.isdecimal() else side()
            *cores, last = (
                tuple(sides[name.rstrip("?")] for name in core if name not in absent)
                for core in [*inputs, output]
            )
            # An optional dimension is only taken for absent in an input with no leading ones.
            starts = [
                start if absent.isdisjoint(core) else ()
                for start, core in zip(leading(), inputs, strict=True)
            ]
            whole = tuple(start + core for start, core in zip(starts, cores, strict=True))
            return whole, np.broadcast_shapes(base, *starts) + last

        return source.span(Span.FIELDS, draw)

    return made(bind, gufunc_shapes, signature, base=base, **limits._asdict())


def _parse(signature: object) -> tuple[list[list[str]], list[str]]:
    text = "".join(signature.split()) if isinstance(signature, str) else ""
    if re.fullmatch(f"{_CORE}(,{_CORE})*->{_CORE}", text):
        *inputs, output = (re.findall(r"\w+\??", core) for core in re.findall(_CORE, text))
        if all(name.isdecimal() or any(name in core for core in inputs) for name in output):
            return inputs, output
    raise ValueError(
        f"gufunc_shapes cannot use the signature {show(signature)}.\n"
        "Hint: write it like '(m,n),(n)->(m)', with one result whose names all occur in the inputs."
    )
