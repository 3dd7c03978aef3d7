"""The values of one cell: all that a dtype can hold, or a user's, checked against the dtype."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

import numpy as np

from propcheck.engine._domains import FORMATS, Floats, narrow
from propcheck.engine._source import Draw, Source
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind, need_generator, need_order
from propcheck.generators._combinators import fields, filtered, mapped
from propcheck.generators._numbers import floats
from propcheck.numpy._arguments import made, need_dtype
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

S = TypeVar("S", bound=np.generic)

NAT = -(2**63)  # dates and durations are drawn as counts of their unit, and this count is NaT
_LAST_COUNT = 2**63 - 1
_PRESENT_OR_MISSING = (7.0, 1.0)
_FEW_VALUES = 100  # so many given values are checked when the generator is made
_LONGEST_TEXT = 16  # for a dtype that sets no length


@dataclass(frozen=True, slots=True, eq=False)
class Elements:
    """Plain Python values that fit `dtype` exactly. As a `Bind`, it gives them as NumPy scalars."""

    dtype: np.dtype[Any]
    plain: Bind[Any]
    # If set, every value of the dtype from the first to the second may be drawn.
    bounds: tuple[Any, Any] | None = None
    count: float = math.inf  # how many values there are, where that is known

    def __call__(self, source: Source) -> Draw[Any]:
        draw = self.plain(source)
        return lambda: self.array([draw()])[0]

    def array(self, values: Sequence[Any]) -> NDArray[Any]:
        if self.dtype.kind == "O":
            return np.fromiter(values, object, len(values))  # `array` would look inside lists
        if self.dtype.kind in "mM":
            return np.array(values, f"{self.dtype.byteorder}i8").view(self.dtype)
        return np.array(values, self.dtype)


def or_missing(present: Bind[Any], missing: object) -> Bind[Any]:
    def bind(source: Source) -> Draw[Any]:
        # Without a choice of its own, a missing value would be simpler than 0.
        padding = source.integer(0, 0)
        return source.either(
            _PRESENT_OR_MISSING, [present(source), lambda: (padding(), missing)[1]]
        )

    return bind


@overload
def scalars(
    dtype: type[S] | np.dtype[S],
    min_value: Any = None,
    max_value: Any = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool = True,
) -> Gen[S]: ...
@overload
def scalars(
    dtype: DTypeLike,
    min_value: Any = None,
    max_value: Any = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool = True,
) -> Gen[Any]: ...
def scalars(
    dtype: Any,
    min_value: Any = None,
    max_value: Any = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool = True,
) -> Gen[Any]:
    """A NumPy scalar of any value that `dtype` holds. Shrinks towards zero.

    Bounds are inclusive, and are for real numbers, dates and durations. By default an infinity
    comes where a bound is missing, and NaN or NaT where both are. `allow_nan` covers NaT too.
    """
    kind = need_dtype("scalars", dtype)
    if kind.kind not in "iufmM" and not (min_value is None and max_value is None):
        raise TypeError(
            f"scalars got a bound, but values of {kind} have no range.\n"
            "Hint: bounds are for real numbers, dates and durations. Use .filter() for others."
        )
    if kind.subdtype:
        raise TypeError(
            f"scalars got {kind}, whose values are arrays.\nHint: use arrays(dtype, ()) for them."
        )
    elements = covering(kind, min_value, max_value, allow_nan, allow_infinity, allow_subnormal)
    allowed = {"allow_nan": allow_nan, "allow_infinity": allow_infinity}
    args = (dtype, min_value, max_value)
    return made(elements, scalars, *args, **allowed, allow_subnormal=allow_subnormal)


def covering(
    dtype: np.dtype[Any],
    low: Any = None,
    high: Any = None,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool = True,
) -> Elements:
    """Every value of `dtype` that the options allow."""
    switches = (allow_nan, allow_infinity, allow_subnormal)
    match dtype.kind:
        case "b":
            return Elements(dtype, Gen.boolean()._bind, count=2)
        case "i" | "u":
            return _integers(dtype, *_whole_bounds(dtype, low, high))
        case "f":
            return _floats(dtype, low, high, *switches)
        case "c":
            part = _floats(np.finfo(dtype).dtype, None, None, *switches)
            return Elements(dtype, mapped(fields([part.plain] * 2), lambda pair: complex(*pair)))
        case "m" | "M":
            return _times(dtype, low, high, allow_nan)
        case "V" if dtype.names is not None:
            parts = [covering(dtype[name], None, None, *switches).plain for name in dtype.names]
            return Elements(dtype, fields(parts))
        case "V" if dtype.subdtype:
            nested = covering(dtype.base, None, None, *switches).plain
            for side in reversed(dtype.shape):
                nested = fields([nested] * side)
            return Elements(dtype, mapped(nested, partial(_as_lists, len(dtype.shape))))
    return Elements(dtype, _others(dtype.kind, dtype.itemsize)._bind)


def _as_lists(depth: int, value: Any) -> Any:
    """NumPy reads a tuple as a record, so the axes of a field must be lists."""
    return [_as_lists(depth - 1, part) for part in value] if depth else value


@lru_cache(maxsize=128)
def _others(kind: str, itemsize: int) -> Arbitrary[Any]:
    # A string of fixed width cannot end with NUL, which is its padding.
    match kind:
        case "U":
            text = Arbitrary.string(max_size=itemsize // 4 or _LONGEST_TEXT)
            return text.map(lambda value: value.rstrip("\0"))
        case "S":
            data = Arbitrary.bytes(max_size=itemsize or _LONGEST_TEXT)
            return data.map(lambda value: value.rstrip(b"\0"))
        case "V":
            return Arbitrary.bytes(min_size=itemsize, max_size=itemsize)
        case "T":
            return Arbitrary.string(max_size=_LONGEST_TEXT)
        case "O":
            text = Arbitrary.string(max_size=_LONGEST_TEXT)
            return Gen.one_of(Gen.integer(), Gen.float(), text, Gen.of(None, False, True))
    raise TypeError(
        f"propcheck does not know the values of a dtype of kind {kind!r}.\n"
        "Hint: make an array of a built-in dtype, and convert it with .map()."
    )


def _integers(dtype: np.dtype[Any], low: int, high: int) -> Elements:
    return Elements(dtype, lambda source: source.integer(low, high), (low, high), high - low + 1)


def _whole_bounds(dtype: np.dtype[Any], low: Any, high: Any) -> tuple[int, int]:
    limits, fit = np.iinfo(dtype), fitter("scalars", dtype)
    ends = (limits.min if low is None else fit(low), limits.max if high is None else fit(high))
    need_order("scalars", *ends)
    return ends


def _width(dtype: np.dtype[Any]) -> int:
    return min(8 * dtype.itemsize, 64)  # what a long double holds beyond that varies by machine


def _floats(
    dtype: np.dtype[Any],
    low: Any,
    high: Any,
    allow_nan: bool | None,
    allow_infinity: bool | None,
    allow_subnormal: bool,
) -> Elements:
    low, high = (float(end) if isinstance(end, np.floating) else end for end in (low, high))
    bind = floats("scalars", low, high, allow_nan, allow_infinity, _width(dtype))
    if allow_subnormal:
        domain = cast(Floats, plain_range(bind))
        return Elements(dtype, bind, (domain.low, domain.high))
    least = float(np.finfo(f"f{_width(dtype) // 8}").smallest_normal)
    return Elements(
        dtype, filtered(bind, lambda x: not 0 < abs(x) < least, "allow_subnormal=False")
    )


def _times(dtype: np.dtype[Any], low: Any, high: Any, allow_nat: bool | None) -> Elements:
    if np.datetime_data(dtype)[0] == "generic":
        raise ValueError(
            f"{dtype} has no unit, so it cannot hold a value.\n"
            f"Hint: give it one, as in '{dtype.name}[s]'."
        )
    fit = fitter("scalars", dtype)
    last = _LAST_COUNT // np.datetime_data(dtype)[1]  # NumPy cannot print more of a unit like "2D"
    ends = (-last if low is None else fit(low), last if high is None else fit(high))
    if NAT in ends:
        raise ValueError(
            "scalars cannot have NaT for a bound: no time is before or after it.\n"
            "Hint: leave a bound out to have none."
        )
    if ends[0] > ends[1]:
        need_order("scalars", *np.array(ends).astype(dtype))
    counts = _integers(dtype, *ends)
    if allow_nat or (allow_nat is None and low is None and high is None):
        return Elements(dtype, or_missing(counts.plain, NAT), counts.bounds, counts.count + 1)
    return counts


class _NotPlain(Exception):
    """A generator asked for more than one number."""


class _Probe:
    """Stands in for a source, and answers a request for one choice with what was asked for."""

    def integer(self, low: Any, high: Any, origin: int = 0) -> tuple[Any, Any]:
        return low, high

    def real(self, domain: Floats) -> Floats:
        return domain

    def item(self, items: Sequence[Any]) -> list[Any]:
        if len(items) > _FEW_VALUES:
            raise _NotPlain
        return list(items)

    def __getattr__(self, name: str) -> Any:
        raise _NotPlain


def plain_range(bind: Bind[Any]) -> Floats | tuple[Any, Any] | list[Any] | None:
    """The floats, the ends of the integers, or the few values that are all `bind` gives."""
    with suppress(_NotPlain):
        answer: object = bind(cast(Source, _Probe()))
        if isinstance(answer, Floats | tuple | list):
            return answer
    return None


def given(call: str, dtype: np.dtype[Any], generator: object, role: str = "elements") -> Elements:
    """The values of a user's generator, each of which must fit `dtype`."""
    bind = need_generator(call, generator, f"a generator for {role}")
    if isinstance(bind, Elements) and bind.dtype == dtype:
        return bind
    fit, plain = fitter(call, dtype), plain_range(bind)
    few = [fit(value) for value in plain] if isinstance(plain, list) else None
    if isinstance(plain, tuple) and dtype.kind in "iu":
        if math.inf in map(abs, plain):
            raise ValueError(
                f"{call} got integers with no bound, which do not all fit the dtype {dtype}.\n"
                f"Hint: use scalars(np.{dtype.name}, low, high), whose bounds are optional."
            )
        return Elements(dtype, bind, (fit(plain[0]), fit(plain[1])), plain[1] - plain[0] + 1)
    if isinstance(plain, Floats) and dtype.kind == "f":
        return _narrowed(call, dtype, plain)
    if dtype.kind in "SU":
        padding = "\0" if dtype.kind == "U" else b"\0"
        what = "rule that a NumPy string does not end with NUL,"
        return Elements(dtype, filtered(mapped(bind, fit), lambda text: text[-1:] != padding, what))
    return Elements(dtype, mapped(bind, fit), count=math.inf if few is None else len(few))


def _narrowed(call: str, dtype: np.dtype[Any], domain: Floats) -> Elements:
    """Those floats of a range that `dtype` holds. Rounding each could carry it past a bound."""
    width = min(_width(dtype), domain.width)
    largest = FORMATS[width][2]
    low, high = (
        math.copysign(largest, end) if abs(end) == FORMATS[domain.width][2] else end
        for end in (domain.low, domain.high)
    )
    for end in (low, high):
        if largest < abs(end) < math.inf:
            raise _misfit(call, dtype, end)
    inner = cast(Floats, plain_range(floats(call, low, high, None, None, width)))
    held = Floats(inner.low, inner.high, domain.nan, width)
    bounds = (held.low, held.high) if width == _width(dtype) else None
    return Elements(dtype, lambda source: source.real(held), bounds)


def fitter(call: str, dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """Gives the plain form of a value, as `Elements.array` takes it, or an error.

    NumPy itself would often wrap, round or cut a value that the dtype does not hold exactly.
    """
    convert = _converter(dtype)

    def fit(value: Any) -> Any:
        try:
            return convert(value)
        except (TypeError, ValueError, OverflowError):
            raise _misfit(call, dtype, value) from None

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
        return _whole(NAT, _LAST_COUNT, value)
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


def _misfit(call: str, dtype: np.dtype[Any], value: object) -> ValueError:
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
