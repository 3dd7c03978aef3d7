"""Whether a dtype holds a value exactly. NumPy itself would often wrap, round or cut it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from propcheck.engine._domains import narrow
from propcheck.reporting._show import show

NAT = -(2**63)  # dates and durations are drawn as counts of their unit, and this count is NaT
LAST_COUNT = 2**63 - 1


def fitter(call: str, dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """Gives the plain form of a value, as `Elements.array` takes it, or an error."""
    convert = _converter(dtype)

    def fit(value: Any) -> Any:
        try:
            return convert(value)
        except (TypeError, ValueError, OverflowError):
            raise misfit(call, dtype, value) from None

    return fit


def _converter(dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    match dtype.kind:
        case "b":
            return partial(_whole, 0, 1)
        case "i" | "u":
            return partial(_whole, np.iinfo(dtype).min, np.iinfo(dtype).max)
        case "f":
            return partial(_real, 8 * dtype.itemsize)
        case "c":
            part = partial(_real, 4 * dtype.itemsize)
            return lambda value: _complex(part, value)
        case "m" | "M":
            return partial(_count, dtype.newbyteorder("="))
        case "U" | "T":
            return partial(_text, str, dtype.itemsize // 4 if dtype.kind == "U" else 0)
        case "V" if dtype.names is not None:
            return partial(_record, [_converter(dtype[name]) for name in dtype.names])
        case "V" if dtype.subdtype:
            inner = _converter(np.dtype((dtype.base, dtype.shape[1:])))
            return lambda value: list(_record([inner] * dtype.shape[0], value))
        case "S" | "V":
            return partial(_text, bytes, dtype.itemsize)
    return lambda value: value


def _whole(low: int, high: int, value: Any) -> int:
    if not (low <= (whole := int(value)) <= high and whole == value):
        raise ValueError
    return whole


def _real(width: int, value: Any) -> Any:
    if isinstance(value, np.generic):
        if width > 64 and isinstance(value, np.longdouble):
            return value
        value = value.item()
    held = narrow(float(value), min(width, 64))
    if isinstance(value, str | bytes) or (held != value and held == held):
        raise ValueError
    return held


def _complex(part: Callable[[Any], Any], value: Any) -> complex:
    if isinstance(value, complex | np.complexfloating):
        return complex(part(value.real), part(value.imag))
    return complex(part(value))


def _count(dtype: np.dtype[Any], value: Any) -> int:
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return _whole(NAT, LAST_COUNT, value)
    if isinstance(value, str) and value.lower() == "nat":
        return NAT
    if getattr(value, "tzinfo", None):
        raise ValueError
    if isinstance(value, dt.timedelta) and not hasattr(value, "asm8"):
        # NumPy counts a timedelta's microseconds in 64 bits, and says nothing when they overflow.
        seconds, rest = divmod(value // dt.timedelta(microseconds=1), 1_000_000)
        micros = seconds * 1_000_000 + rest
        value = np.timedelta64(micros, "us") if rest else np.timedelta64(seconds, "s")
    exact = np.array(dtype.type(getattr(value, "asm8", value)))  # `asm8` keeps pandas' nanoseconds
    if np.isnat(exact):
        return NAT
    held = exact.astype(dtype)
    if held.astype(exact.dtype) != exact:
        raise ValueError
    return int(held.astype(np.int64))


def _text(kind: type[Any], longest: int, value: Any) -> Any:
    if isinstance(value, np.void):
        value = value.tobytes()
    if not isinstance(value, kind) or 0 < longest < len(value):
        raise ValueError
    return value


def _record(parts: list[Callable[[Any], Any]], value: Any) -> tuple[Any, ...]:
    return tuple(part(field) for part, field in zip(parts, value, strict=True))


def misfit(call: str, dtype: np.dtype[Any], value: object) -> ValueError:
    match dtype.kind:
        case "i" | "u":
            limits = np.iinfo(dtype)
            hint = f"it holds whole numbers from {limits.min} to {limits.max}. Keep within those"
        case "f" | "c" if isinstance(value, int | float | complex | np.number):
            hint = f"to round values, add .map(np.{dtype.type.__name__}). Or narrow their range"
        case "S" | "U":
            kind, length = ("bytes", 1) if dtype.kind == "S" else ("strings", 4)
            most = f" of length {dtype.itemsize // length} at most" if dtype.itemsize else ""
            hint = f"it holds {kind}{most}. Make only those"
        case "m" | "M":
            hint = "it holds whole counts of its unit, with no time zone. Make only those"
        case _:
            hint = "make only values that it holds"
    return ValueError(
        f"{call} got {show(value)}, which does not fit the dtype {dtype}.\n"
        f"Hint: {hint}, or use another dtype."
    )
