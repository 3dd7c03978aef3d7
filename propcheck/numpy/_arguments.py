"""Reading the arguments that these generators have in common, and recording them for `repr`."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from propcheck._validate import need_count
from propcheck.generators._arbitrary import Gen
from propcheck.generators._base import Bind, Generator
from propcheck.reporting._show import show

T = TypeVar("T")
Shape: TypeAlias = tuple[int, ...]

MOST_DIMS = 32 if np.__version__.startswith("1.") else 64
MOST_CELLS = 100_000_000
_CONCRETE: tuple[type, ...] = (int, float, complex, str, bytes, *set(np.sctypeDict.values()))


def made(bind: Bind[T], function: Callable[..., Any], /, *args: Any, **options: Any) -> Gen[T]:
    """The generator that `function(*args, **options)` returns."""
    return Gen(bind, sys.modules[function.__module__], function.__name__, *args, **options)


def need_dtype(call: str, value: Any) -> np.dtype[Any]:
    hint = "pass a dtype, such as np.int8, float or 'U5'."
    if isinstance(value, Generator):
        hint = "pass one dtype. For several, go through flat_map."
    elif isinstance(value, type) and value is not object and not issubclass(value, _CONCRETE):
        # NumPy would take any class for `object`, and older versions `np.floating` for float64.
        hint = "name one dtype, such as np.float64 or object. dtypes('f') makes all of a kind."
    elif value is not None:
        try:
            dtype: np.dtype[Any] = np.dtype(value)
        except (TypeError, ValueError, SyntaxError):
            pass
        else:
            return dtype
    raise TypeError(f"{call} needs a dtype, but got {show(value)}.\nHint: {hint}")


def need_shape(call: str, value: Any) -> Shape:
    sides = value if isinstance(value, tuple | list) else (value,)
    try:
        shape = tuple(map(operator.index, sides))
    except TypeError:
        shape = None
    if shape is None or bool in map(type, sides):
        raise TypeError(
            f"{call} needs a shape, but got {show(value)}.\n"
            "Hint: pass a whole number or a tuple of them, such as (2, 3)."
        )
    if shape and min(shape) < 0:
        raise ValueError(
            f"{call} got the shape {show(value)}, which has a negative side.\n"
            "Hint: for a side of any length, put a generator in its place: (Gen.choose(0, 9), 3)."
        )
    if len(shape) > MOST_DIMS or math.prod(shape) > MOST_CELLS:
        raise ValueError(
            f"{call} got the shape {show(value)}, and the limits are {MOST_DIMS} dimensions "
            f"and {MOST_CELLS:,} cells.\nHint: use a smaller shape. Most bugs show in a few cells."
        )
    return shape


def need_range(
    call: str, name: str, low: object, high: object, least: int = 0
) -> tuple[int, int | None]:
    """The arguments `min_{name}` and `max_{name}`, the second of which may be `None`."""
    first = need_count(call, f"min_{name}", low, least)
    last = None if high is None else need_count(call, f"max_{name}", high, least)
    if last is not None and first > last:
        raise ValueError(
            f"{call} got min_{name}={first}, which is above max_{name}={last}.\n"
            "Hint: swap them. Both are included."
        )
    return first, last


def need_one_of(call: str, name: str, value: object, *allowed: object) -> None:
    if not isinstance(value, str | int | None) or value not in allowed:
        options = ", ".join(map(repr, allowed))
        raise ValueError(f"{call} got {name}={show(value)}.\nHint: use one of {options}.")
