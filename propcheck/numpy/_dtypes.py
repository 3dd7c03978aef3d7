"""Dtypes of every kind, in both byte orders."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import need_generator
from propcheck.numpy._arguments import made, need_dtype, need_one_of, need_range
from propcheck.reporting._show import show

_ALL = "biufcmMSUOV"
_FIELD_KINDS = "biufcmMSU"
# Simplest first, which is the size that NumPy takes by default.
_BITS = {"i": (64, 32, 16, 8), "u": (64, 32, 16, 8), "f": (64, 32, 16), "c": (128, 64)}
_UNITS = ("s", "ms", "us", "ns", "D", "h", "m", "W", "M", "Y")
_FINER_UNITS = ("ps", "fs", "as")
_FIELD_SHAPES = [(), (1,), (2,), (3,), (2, 2)]


def dtypes(
    kinds: str = _ALL,
    *,
    sizes: int | Iterable[int] | None = None,
    byteorder: Literal["=", "<", ">"] | None = None,
    units: Iterable[str] | None = None,
    min_length: int = 1,
    max_length: int = 16,
) -> Gen[np.dtype[Any]]:
    """A dtype of one of the `kinds`, which are NumPy's letters. Shrinks towards the first kind.

    They are b (bool), i, u, f, c (numbers), m, M (durations, dates), S, U (bytes, text), O (object)
    and V (structured). `sizes` are the numbers' bits, `units` those of times, and the lengths those
    of strings. Both byte orders come unless one is given.
    """
    if not isinstance(kinds, str) or not kinds or not set(kinds) <= set(_ALL):
        raise ValueError(
            f"dtypes got the kinds {show(kinds)}.\n"
            f"Hint: use some of the letters {_ALL!r}, such as 'iuf' for real numbers."
        )
    need_one_of("dtypes", "byteorder", byteorder, "=", "<", ">", None)
    need_range("dtypes", "length", min_length, max_length, least=1)
    periods = _UNITS if units is None else _several(units)
    for unit in periods or [None]:
        need_one_of("dtypes", "units", unit, *_UNITS, *_FINER_UNITS)
    bits = None if sizes is None else _several(sizes)
    known: list[int | None] = [*sorted({size for kind in kinds for size in _BITS.get(kind, ())})]
    for size in () if bits is None else bits or [None]:
        need_one_of("dtypes", "sizes", size, *known or [None])

    def codes(kind: str) -> list[str]:
        if kind in _BITS:
            return [f"{kind}{size // 8}" for size in _BITS[kind] if bits is None or size in bits]
        if kind in "mM":
            return [f"{kind}8[{unit}]" for unit in periods]
        if kind in "SU":
            return [f"{kind}{length}" for length in range(min_length, max_length + 1)]
        return ["?" if kind == "b" else "O"]

    def of_kinds(kinds: str) -> list[Arbitrary[np.dtype[Any]]]:
        native = [[np.dtype(code) for code in codes(kind)] for kind in kinds if kind != "V"]
        return [_in_order(each, byteorder) for each in native if each]

    options = of_kinds(kinds)
    if "V" in kinds:
        fields = of_kinds("".join(kind for kind in kinds if kind in _FIELD_KINDS) or _FIELD_KINDS)
        options.append(structured_dtypes(Gen.one_of(*fields)))
    given = {"sizes": sizes, "byteorder": byteorder, "units": units}
    lengths = {"min_length": min_length, "max_length": max_length}
    return made(Gen.one_of(*options)._bind, dtypes, kinds, **given, **lengths)


def _several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _in_order(native: list[np.dtype[Any]], byteorder: Any) -> Gen[np.dtype[Any]]:
    """One choice whatever the kind, so that no kind is simpler for having fewer."""
    if byteorder:
        return Gen.choose([dtype.newbyteorder(byteorder) for dtype in native])
    swapped = [dtype.newbyteorder("S") for dtype in native if dtype.byteorder != "|"]
    return Gen.choose([*native, *swapped])


def structured_dtypes(
    fields: Arbitrary[Any] | None = None,
    *,
    min_size: int = 1,
    max_size: int = 4,
    allow_subarrays: bool = True,
) -> Gen[np.dtype[Any]]:
    """A dtype with the fields f0, f1 and so on, whose dtypes come from `fields`.

    Some fields are small arrays, unless `allow_subarrays` is false. Shrinks to fewer fields.
    """
    call = "structured_dtypes"
    need_range(call, "size", min_size, max_size, least=1)
    kinds = dtypes(_FIELD_KINDS) if fields is None else fields
    need_generator(call, kinds, "a generator of dtypes")
    plain = Gen.choose(_FIELD_SHAPES[:1])
    shape = Gen.frequency((3, plain), (1, Gen.choose(_FIELD_SHAPES[1:])))
    field = Gen.tuple(kinds, shape if allow_subarrays else plain)

    def build(parts: list[tuple[Any, tuple[int, ...]]]) -> np.dtype[Any]:
        return np.dtype([(f"f{n}", need_dtype(call, d), s) for n, (d, s) in enumerate(parts)])

    bind = Arbitrary.list(field, min_size=min_size, max_size=max_size).map(build)._bind
    sizes = {"min_size": min_size, "max_size": max_size}
    return made(bind, structured_dtypes, fields, **sizes, allow_subarrays=allow_subarrays)
