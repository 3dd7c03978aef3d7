"""The values of one cell: all that a dtype can hold, or a user's, checked against the dtype."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

import numpy as np

from propcheck.engine._domains import FORMATS, Floats
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind, location_of, need_generator, need_order
from propcheck.generators._combinators import mapped, together
from propcheck.generators._numbers import floats
from propcheck.numpy._arguments import made, need_dtype
from propcheck.numpy._fit import LAST_COUNT, NAT, fitter, misfit

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

S = TypeVar("S", bound=np.generic)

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
            return Elements(dtype, mapped(_fields([part.plain] * 2), lambda pair: complex(*pair)))
        case "m" | "M":
            return _times(dtype, low, high, allow_nan)
        case "V" if dtype.names is not None:
            parts = [covering(dtype[name], None, None, *switches).plain for name in dtype.names]
            return Elements(dtype, _fields(parts))
        case "V" if dtype.subdtype:
            nested = covering(dtype.base, None, None, *switches).plain
            for side in reversed(dtype.shape):
                nested = _fields([nested] * side)
            return Elements(dtype, mapped(nested, partial(_as_lists, len(dtype.shape))))
    return Elements(dtype, _others(dtype.kind, dtype.itemsize)._bind)


def _fields(binds: list[Bind[Any]]) -> Bind[tuple[Any, ...]]:
    return lambda source: source.span(Span.FIELDS, together(binds, source))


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
    return Elements(dtype, _only(bind, lambda x: not 0 < abs(x) < least, "allow_subnormal=False"))


def _only(bind: Bind[Any], accept: Callable[[Any], bool], what: str) -> Bind[Any]:
    location = location_of(what)
    return lambda source: source.filtered(bind(source), accept, location)


def _times(dtype: np.dtype[Any], low: Any, high: Any, allow_nat: bool | None) -> Elements:
    if np.datetime_data(dtype)[0] == "generic":
        raise ValueError(
            f"{dtype} has no unit, so it cannot hold a value.\n"
            f"Hint: give it one, as in '{dtype.name}[s]'."
        )
    fit = fitter("scalars", dtype)
    last = LAST_COUNT // np.datetime_data(dtype)[1]  # NumPy cannot print more of a unit like "2D"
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
        return Elements(dtype, _only(mapped(bind, fit), lambda text: text[-1:] != padding, what))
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
            raise misfit(call, dtype, end)
    inner = cast(Floats, plain_range(floats(call, low, high, None, None, width)))
    held = Floats(inner.low, inner.high, domain.nan, width)
    bounds = (held.low, held.high) if width == _width(dtype) else None
    return Elements(dtype, lambda source: source.real(held), bounds)
