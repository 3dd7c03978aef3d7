"""`hypothesis.extra.array_api`: NumPy's strategies, with their values moved to another library."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from propcheck.generators._arbitrary import Arbitrary
from propcheck.hypothesis import _numpy as numpy
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import Made, defines, one_of, sampled_from
from propcheck.reporting._show import show

_SIZES = {"int": (8, 16, 32, 64), "uint": (8, 16, 32, 64), "float": (32, 64), "complex": (64, 128)}
_NAMES = ["bool", *(f"{kind}{size}" for kind, sizes in _SIZES.items() for size in sizes)]
_WITHOUT_COMPLEX = "2021.12"


def _name(xp: Any, dtype: Any) -> str:
    known = [name for name in _NAMES if hasattr(xp, name)]
    found = [it for it in known if dtype == (it if isinstance(dtype, str) else getattr(xp, it))]
    need(found, f"{show(dtype)} is not one of the Array API's dtypes in {xp.__name__}.")
    return found[0]


@defines
def _from_dtype(xp: Any, dtype: Any, **options: Any) -> Made:
    return numpy.from_dtype(np.dtype(_name(xp, dtype)), **options).map(lambda it: it.item())


@defines
def _arrays(xp: Any, dtype: Any, shape: Any, *, elements: Any = None, **options: Any) -> Made:
    if isinstance(dtype, Arbitrary):
        return dtype.flat_map(partial(_arrays, xp, shape=shape, elements=elements, **options))
    name = _name(xp, dtype)
    cells = _from_dtype(xp, name, **elements) if isinstance(elements, Mapping) else elements

    def moved(array: Any) -> Any:
        return xp.reshape(xp.asarray(array.ravel().tolist(), dtype=getattr(xp, name)), array.shape)

    return numpy.arrays(name, shape, elements=cells, **options).map(moved)


@defines
def _dtypes(xp: Any, kind: str, *, sizes: Any = None) -> Made:
    sizes = _SIZES[kind] if sizes is None else (sizes,) if isinstance(sizes, int) else sizes
    need(sizes and {*sizes} <= {*_SIZES[kind]}, f"sizes must be some of {_SIZES[kind]}.")
    return sampled_from([getattr(xp, name) for n in sizes if hasattr(xp, name := f"{kind}{n}")])


@defines
def _indices(shape: Any, **options: Any) -> Made:
    """The standard asks for an index for every axis, or else an ellipsis."""

    def completed(index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        missing = 0 if ... in parts else len(shape) - sum(part is not None for part in parts)
        return (*parts, *[slice(None)] * missing) if missing else index

    def is_within(index: Any) -> bool:
        """Nor does it say what a slice beyond the ends means."""
        parts = [it for it in (index if isinstance(index, tuple) else (index,)) if it is not None]
        if ... in parts:
            parts[(at := parts.index(...)) : at + 1] = [...] * (len(shape) - len(parts) + 1)
        return all(
            end is None or -side <= end <= side - ((part.step or 1) < 0)
            for part, side in zip(parts, shape, strict=True)
            if isinstance(part, slice)
            for end in (part.start, part.stop)
        )

    return numpy.basic_indices(shape, **options).map(completed).filter(is_within)  # type: ignore[no-any-return]


def make_strategies_namespace(xp: Any, *, api_version: str | None = None) -> SimpleNamespace:
    version = api_version or getattr(xp, "__array_api_version__", None)
    need(isinstance(version, str), f"Give an api_version, since {xp.__name__} states none.")
    integers, unsigned, floats, complexes = (partial(_dtypes, xp, kind) for kind in _SIZES)
    reals = one_of(integers(), unsigned(), floats())
    numbers = reals if version == _WITHOUT_COMPLEX else reals | complexes()
    return SimpleNamespace(
        name=xp.__name__,
        api_version=version,
        from_dtype=partial(_from_dtype, xp),
        arrays=partial(_arrays, xp),
        boolean_dtypes=lambda: sampled_from([xp.bool]),
        integer_dtypes=integers,
        unsigned_integer_dtypes=unsigned,
        floating_dtypes=floats,
        complex_dtypes=complexes,
        real_dtypes=lambda: reals,
        numeric_dtypes=lambda: numbers,
        scalar_dtypes=lambda: sampled_from([xp.bool]) | numbers,
        array_shapes=numpy.array_shapes,
        valid_tuple_axes=numpy.valid_tuple_axes,
        broadcastable_shapes=numpy.broadcastable_shapes,
        mutually_broadcastable_shapes=lambda num_shapes, **options: (
            numpy.mutually_broadcastable_shapes(num_shapes=num_shapes, **options)
        ),
        indices=_indices,
    )
