"""NumPy's types as hints."""

from __future__ import annotations

from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from propcheck.generators._arbitrary import Arbitrary, Gen, only_some
from propcheck.numpy._arrays import arrays
from propcheck.numpy._dtypes import dtypes
from propcheck.numpy._elements import scalars
from propcheck.numpy._shapes import shapes

# The types that stand for more than one dtype. A hint says nothing of byte order, and code that is
# given another than the native one rarely expects it.
_KINDS: dict[object, str] = {
    np.generic: "biufcmMSU",
    np.number: "iufc",
    np.integer: "iu",
    np.signedinteger: "i",
    np.unsignedinteger: "u",
    np.inexact: "fc",
    np.floating: "f",
    np.complexfloating: "c",
    np.datetime64: "M",
    np.timedelta64: "m",
    np.flexible: "SUV",
    np.character: "SU",
    np.void: "V",
}
_UNSTATED = "biufc"
_SIDE = only_some(Gen.integer(0, 6))  # where other sides of the shape are stated


def from_hint(hint: Any) -> Arbitrary[Any] | None:
    """The generator for an array, scalar or dtype type, or `None` for any other hint."""
    origin, args = get_origin(hint) or hint, get_args(hint)
    if origin is np.ndarray or origin is NDArray:
        if origin is NDArray:
            args = (Any, np.dtype[args[0]] if args else Any)  # type: ignore[valid-type]
        shape, dtype = (*args, Any, Any)[:2]
        found = _dtypes(*get_args(dtype)[:1])
        return None if found is None else arrays(found, _shape(shape))
    if origin is np.dtype:
        found = _dtypes(*args)
        return found if found is None or isinstance(found, Arbitrary) else Gen.of(found)
    if isinstance(origin, type) and issubclass(origin, np.generic):
        found = _dtypes(origin)
        return found.flat_map(scalars) if isinstance(found, Arbitrary) else scalars(origin)
    return _array_like(getattr(origin, "__name__", ""), args)


def _array_like(name: str, args: tuple[Any, ...]) -> Arbitrary[Any] | None:
    """The private protocols in the union that `ArrayLike` stands for."""
    if name == "_SupportsArray":
        return from_hint(np.ndarray[Any, args[0]])  # type: ignore[valid-type]
    if name == "_NestedSequence":
        return arrays(dtypes("bif", sizes=64, byteorder="="), shapes(min_dims=1)).map(
            np.ndarray.tolist
        )
    return Arbitrary.bytes() if name == "_Buffer" else None


def _dtypes(scalar: Any = Any) -> Any:
    """The one dtype of a scalar type, a generator of its several, or `None`."""
    origin = get_origin(scalar) or scalar
    if origin in (Union, UnionType):
        found = [_dtypes(option) for option in get_args(scalar)]
        if any(each is None for each in found):
            return None
        return Gen.one_of(
            *(each if isinstance(each, Arbitrary) else Gen.of(each) for each in found)
        )
    if origin is Any or not isinstance(origin, type):
        return only_some(dtypes(_UNSTATED, byteorder="="))
    if origin in _KINDS:
        return only_some(dtypes(_KINDS[origin], byteorder="="))
    is_scalar = issubclass(origin, np.generic) or origin in (bool, int, float, complex, str, bytes)
    return np.dtype(origin) if is_scalar or origin is object else None


def _shape(hint: Any) -> Any:
    sides = get_args(hint)
    if get_origin(hint) is not tuple or ... in sides:
        return only_some(shapes())
    stated = [get_args(side) if get_origin(side) is Literal else () for side in sides]
    if not any(stated):
        return only_some(shapes(min_dims=len(sides), max_dims=len(sides)))
    if all(len(side) == 1 for side in stated):
        return tuple(side[0] for side in stated)
    return tuple(Gen.of(*side) if side else _SIDE for side in stated)
