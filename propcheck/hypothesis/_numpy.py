"""`hypothesis.extra.numpy`, over `propcheck.numpy`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from propcheck import numpy as native
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import nothing
from propcheck.hypothesis._collections import lists
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._numbers import complex_numbers, floats, integers
from propcheck.hypothesis._strategy import (
    Made,
    SearchStrategy,
    bind_of,
    defines,
    need_sizes,
    one_of,
    recursive,
    sampled_from,
)
from propcheck.hypothesis._text import binary, text
from propcheck.reporting._show import show

Shape = tuple[int, ...]
_Part = int | slice | EllipsisType | None
BasicIndex = _Part | tuple[_Part, ...]
_MOST_DIMS = 32
_UNITS = ["Y", "M", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"]


class BroadcastableShapes(NamedTuple):
    input_shapes: tuple[Shape, ...]
    result_shape: Shape


def _plain(dtype: np.dtype[Any], options: Mapping[str, Any]) -> Any:
    """The values of a dtype, within those of the options that apply to it."""

    def taking(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    specials = taking("allow_nan", "allow_infinity", "allow_subnormal")
    match dtype.kind:
        case "i" | "u":
            limits = {"min_value": np.iinfo(dtype).min, "max_value": np.iinfo(dtype).max}
            return integers(**limits | taking(*limits))
        case "f":
            bounds = taking("min_value", "max_value", "exclude_min", "exclude_max")
            return floats(width=min(8 * dtype.itemsize, 64), **bounds, **specials)
        case "c":
            bounds = taking("min_magnitude", "max_magnitude")
            return complex_numbers(width=min(8 * dtype.itemsize, 128), **bounds, **specials)
        case "S":
            sizes = {"max_size": dtype.itemsize or None} | taking("min_size", "max_size")
            return binary(**sizes).filter(lambda value: not value.endswith(b"\0"))
        case "U" | "T":
            longest = dtype.itemsize // 4 if dtype.kind == "U" else 0
            sizes = {"max_size": longest or None} | taking("alphabet", "min_size", "max_size")
            return text(**sizes).filter(lambda value: not value.endswith("\0"))
        case "m" | "M" if np.datetime_data(dtype)[0] == "generic":
            units = sampled_from(_UNITS).map(lambda unit: np.dtype(f"{dtype.kind}8[{unit}]"))
            return units.flatmap(partial(_plain, options=options))
        case "m" | "M":
            return native.scalars(dtype, **taking("min_value", "max_value", "allow_nan"))
        case "V" if dtype.names:
            return Gen.tuple(*(_plain(dtype[name], options) for name in dtype.names))
        case "V" if dtype.subdtype:
            return native.arrays(dtype.base, dtype.shape, _plain(dtype.base, options), order="C")
    return native.scalars(dtype)


_OPTIONS = {"alphabet", "min_size", "max_size", "allow_nan", "allow_infinity", "allow_subnormal"}
_OPTIONS |= {f"{end}_{what}" for end in ("min", "max") for what in ("value", "magnitude")}
_OPTIONS |= {"exclude_min", "exclude_max"}


@defines
def from_dtype(dtype: Any, **options: Any) -> Made:
    need(isinstance(dtype, np.dtype), "from_dtype needs an np.dtype, but got {}.", dtype)
    for name in options.keys() - _OPTIONS:
        need(False, f"from_dtype has no argument {name}.")
    values: Gen[Any] = _plain(dtype, options)
    return values.map(dtype.type) if dtype.kind in "iufcSU" else values


@defines
def arrays(
    dtype: Any, shape: Any, *, elements: Any = None, fill: Any = None, unique: bool = False
) -> Made:
    need(shape is not None, "arrays needs a shape.")
    given = {"elements": elements, "fill": fill, "unique": unique}
    if isinstance(dtype, Arbitrary):
        return Gen.tuple(dtype).flat_map(lambda drawn: arrays(drawn[0], shape, **given))
    dtype = np.dtype(dtype)
    is_open = dtype.kind in "mM" and np.datetime_data(dtype)[0] == "generic"
    if is_open and elements is None:
        return arrays(sampled_from(_UNITS).map(f"{dtype.kind}8[{{}}]".format), shape, **given)
    if isinstance(elements, Mapping):
        elements = from_dtype(dtype.base, **elements)
    if fill is not None and bind_of(fill, "fill") is not nothing:
        fill = fill.map(_need_nan) if unique else fill
        return native.arrays(dtype, shape, elements, fill=fill, unique=unique, order="C")
    # A large native array repeats a few values. Those that are built or drawn late must not be.
    if is_open or fill is not None or not (elements is None or _is_plain(elements)):
        cells = native.scalars(dtype.base) if elements is None else elements
        shapes = shape if isinstance(shape, Arbitrary) else Gen.of(shape)
        return Gen.tuple(shapes).flat_map(partial(_cell_by_cell, dtype, cells, unique))
    return native.arrays(dtype, shape, elements, unique=unique, order="C")


def _is_plain(elements: Any) -> bool:
    bind_of(elements, "elements")
    while elements._method == "filter":
        elements = elements._receiver
    if elements._receiver is one_of:
        return all(map(_is_plain, elements._args))
    name = getattr(elements._receiver, "__name__", "")
    return name in ("booleans", "floats", "from_dtype", "integers", "just", "sampled_from", "text")


def _cell_by_cell(dtype: np.dtype[Any], cells: Any, unique: bool, drawn: tuple[Any]) -> Any:
    shape = np.empty(drawn[0], np.dtype([])).shape + dtype.shape
    count = math.prod(shape)

    def build(values: list[Any]) -> Any:
        if dtype.kind == "O":
            return np.fromiter(values, object, count).reshape(shape).copy()
        array = np.array(values, dtype.base)
        for value, held in zip(values, array, strict=True) if dtype.kind in "biufcSU" else ():
            if held != value and held == held:
                need(False, f"The element {show(value)} does not fit the dtype {dtype}.")
        return array.reshape(shape).copy()

    return lists(cells, min_size=count, max_size=count, unique=unique).map(build)


def _need_nan(value: Any) -> Any:
    need(value != value, "A unique array can only be filled with NaN, and not {}.", value)
    return value


def _limits(dims: Any, most_dims: Any, side: Any, most_side: Any) -> dict[str, Any]:
    need_sizes(dims, most_dims, "dims")
    need_sizes(side, most_side, "side")
    need(most_dims <= _MOST_DIMS, f"A shape can have {_MOST_DIMS} dimensions at most.")
    return {"min_dims": dims, "max_dims": most_dims, "min_side": side, "max_side": most_side}


def _or(given: Any, default: int) -> Any:
    return default if given is None else given


@defines
def array_shapes(
    *, min_dims: int = 1, max_dims: Any = None, min_side: int = 1, max_side: Any = None
) -> Made:
    most = _or(max_dims, min(min_dims + 2, _MOST_DIMS))
    return native.shapes(**_limits(min_dims, most, min_side, _or(max_side, min_side + 5)))


def _around(
    base: Shape, dims: int, most_dims: Any, side: int, most_side: Any, *, is_strict: bool
) -> dict[str, Any]:
    """The limits on shapes that broadcast with `base`. If strict, the longest must be possible."""
    need(isinstance(base, tuple), "A shape must be a tuple, but got {}.", base)
    most = _or(most_dims, min(max(len(base), dims) + 2, _MOST_DIMS))
    most_side = _or(most_side, max((*base[-most:], side)) + 2)
    aligned = [size for size in base[::-1][: most if is_strict else dims] if size != 1]
    fits = all(side <= size <= most_side for size in aligned)
    is_possible = side <= 1 <= most_side or fits
    need(
        is_possible and side <= min(aligned, default=side), f"No such shape broadcasts with {base}."
    )
    return _limits(dims, most, side, most_side)


@defines
def broadcastable_shapes(
    shape: Shape,
    *,
    min_dims: int = 0,
    max_dims: Any = None,
    min_side: int = 1,
    max_side: Any = None,
) -> Made:
    is_strict = max_dims is None or max_side is None
    limits = _around(shape, min_dims, max_dims, min_side, max_side, is_strict=is_strict)
    return native.broadcastable(shape, **limits)


@defines
def mutually_broadcastable_shapes(
    *,
    num_shapes: Any = None,
    signature: Any = None,
    base_shape: Shape = (),
    min_dims: int = 0,
    max_dims: Any = None,
    min_side: int = 1,
    max_side: Any = None,
) -> Made:
    need((num_shapes is None) != (signature is None), "Give one of num_shapes and signature.")
    is_strict = max_dims is not None
    options = _around(base_shape, min_dims, max_dims, min_side, max_side, is_strict=is_strict)
    options["base"] = base_shape
    if signature is not None:
        return native.gufunc_shapes(signature, **options).map(BroadcastableShapes._make)
    need_sizes(num_shapes, None, "number of shapes")
    shapes: Gen[Any] = native.broadcastable(num_shapes, **options)
    return shapes.map(lambda each: BroadcastableShapes(each, _broadcast(base_shape, *each)))


def _broadcast(*shapes: Shape) -> Shape:
    """NumPy's own refuses a result that would be too large to allocate."""
    dims = max(map(len, shapes))
    axes = zip(*((1,) * (dims - len(shape)) + shape for shape in shapes), strict=True)
    return tuple(next((side for side in sides if side != 1), 1) for sides in axes)


@defines
def valid_tuple_axes(ndim: int, *, min_size: int = 0, max_size: Any = None) -> Made:
    need_sizes(min_size, most := _or(max_size, ndim))
    need(most <= ndim, f"There are only {ndim} axes, and max_size is {most}.")
    axes = integers(-ndim, max(ndim - 1, 0))
    return lists(axes, min_size=min_size, max_size=most, unique_by=lambda n: n % ndim).map(tuple)


@defines
def basic_indices(
    shape: Shape,
    *,
    min_dims: int = 0,
    max_dims: Any = None,
    allow_newaxis: bool = False,
    allow_ellipsis: bool = True,
) -> Made:
    need(isinstance(shape, tuple), "A shape must be a tuple, but got {}.", shape)
    most = _or(max_dims, max(len(shape), min_dims) + 2 if allow_newaxis else len(shape))
    _limits(min_dims, min(most, _MOST_DIMS) if max_dims is None else most, 0, None)
    most = most if allow_newaxis else min(most, len(shape))
    allowed = {"allow_newaxis": allow_newaxis, "allow_ellipsis": allow_ellipsis}
    return native.indices(shape, kind="basic", min_dims=min_dims, max_dims=most, **allowed)  # type: ignore[arg-type]


@defines
def integer_array_indices(
    shape: Shape,
    *,
    result_shape: Any = array_shapes(),  # noqa: B008
    dtype: Any = np.intp,
) -> Made:
    need(isinstance(shape, tuple) and shape and min(shape) > 0, "{} has no cells.", shape)
    need(np.dtype(dtype).kind in "iu", "An index needs an integer dtype, but got {}.", dtype)
    bind_of(result_shape, "result_shape")
    cells = [integers(-side * (np.dtype(dtype).kind == "i"), side - 1) for side in shape]
    return Gen.tuple(result_shape).flat_map(
        lambda drawn: Gen.tuple(*(arrays(dtype, drawn[0], elements=each) for each in cells))
    )


def _in_order(endianness: str, names: Any) -> SearchStrategy[Any]:
    need(endianness in ("?", "<", "=", ">"), "endianness cannot be {}.", endianness)
    orders = sampled_from("<>" if endianness == "?" else endianness)
    return Gen.build(lambda name, order: np.dtype(order + name), names, orders)  # type: ignore[return-value]


def _numbers(kind: str, known: tuple[int, ...], endianness: str, sizes: Any) -> Made:
    sizes = (sizes,) if isinstance(sizes, int) else sizes
    need(sizes and {*sizes} <= {*known}, f"sizes must be some of {known}, but got {show(sizes)}.")
    return _in_order(endianness, sampled_from([f"{kind}{size // 8}" for size in sorted(sizes)]))


@defines
def boolean_dtypes() -> Made:
    return Gen.of(np.dtype("?"))


@defines
def integer_dtypes(*, endianness: str = "?", sizes: Any = (8, 16, 32, 64)) -> Made:
    return _numbers("i", (8, 16, 32, 64), endianness, sizes)


@defines
def unsigned_integer_dtypes(*, endianness: str = "?", sizes: Any = (8, 16, 32, 64)) -> Made:
    return _numbers("u", (8, 16, 32, 64), endianness, sizes)


@defines
def floating_dtypes(*, endianness: str = "?", sizes: Any = (16, 32, 64)) -> Made:
    return _numbers("f", (16, 32, 64, 96, 128), endianness, sizes)


@defines
def complex_number_dtypes(*, endianness: str = "?", sizes: Any = (64, 128)) -> Made:
    return _numbers("c", (64, 128, 192, 256), endianness, sizes)


def _times(kind: str, max_period: str, min_period: str, endianness: str) -> Made:
    need({max_period, min_period} <= {*_UNITS}, f"A period must be one of {', '.join(_UNITS)}.")
    units = _UNITS[_UNITS.index(max_period) : _UNITS.index(min_period) + 1]
    need(units, f"max_period={max_period!r} is shorter than min_period={min_period!r}.")
    return _in_order(endianness, sampled_from([f"{kind}8[{unit}]" for unit in units]))


@defines
def datetime64_dtypes(
    *, max_period: str = "Y", min_period: str = "ns", endianness: str = "?"
) -> Made:
    return _times("M", max_period, min_period, endianness)


@defines
def timedelta64_dtypes(
    *, max_period: str = "Y", min_period: str = "ns", endianness: str = "?"
) -> Made:
    return _times("m", max_period, min_period, endianness)


def _strings(kind: str, endianness: str, shortest: int, longest: int) -> Made:
    need(shortest >= 1, "A dtype of strings needs a length of 1 or more.")
    return _in_order(endianness, Gen.integer(shortest, longest).map(lambda n: f"{kind}{n}"))


@defines
def byte_string_dtypes(*, endianness: str = "?", min_len: int = 1, max_len: int = 16) -> Made:
    return _strings("S", endianness, min_len, max_len)


@defines
def unicode_string_dtypes(*, endianness: str = "?", min_len: int = 1, max_len: int = 16) -> Made:
    return _strings("U", endianness, min_len, max_len)


@defines
def scalar_dtypes() -> Made:
    numbers = (integer_dtypes, unsigned_integer_dtypes, floating_dtypes, complex_number_dtypes)
    kinds = (boolean_dtypes, *numbers, datetime64_dtypes, timedelta64_dtypes)
    return one_of(kind() for kind in kinds)


@defines
def array_dtypes(
    subtype_strategy: Any = scalar_dtypes(),  # noqa: B008
    *,
    min_size: int = 1,
    max_size: int = 5,
    allow_subarrays: bool = False,
) -> Made:
    field: Any = Gen.tuple(text(min_size=1), subtype_strategy)
    if allow_subarrays:
        field |= Gen.tuple(text(min_size=1), subtype_strategy, array_shapes(max_dims=2, max_side=2))
    fields = lists(field, min_size=min_size, max_size=max_size, unique_by=lambda each: each[0])
    return fields.map(np.dtype)


@defines
def nested_dtypes(
    subtype_strategy: Any = scalar_dtypes(),  # noqa: B008
    *,
    max_leaves: int = 10,
    max_itemsize: Any = None,
) -> Made:
    records = partial(array_dtypes, allow_subarrays=True)
    nested = recursive(subtype_strategy, records, max_leaves=max_leaves)
    return nested if max_itemsize is None else nested.filter(lambda it: it.itemsize <= max_itemsize)
