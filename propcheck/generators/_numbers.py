"""Numbers of every kind, and slices."""

from __future__ import annotations

import math
from functools import cache
from numbers import Real
from typing import TYPE_CHECKING, Any

from propcheck._validate import need_count, need_integer
from propcheck.engine._domains import FORMATS, Bound, Floats, is_negative, narrow, next_up
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import Bind, need_order, out_of_order
from propcheck.generators._combinators import fields, filtered, mapped, optional, weighted
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from decimal import Decimal
    from fractions import Fraction

_MORE_PLACES = 30  # enough to pass the 28 digits that decimal arithmetic keeps by default
MOST_DIGITS = 10_000  # for places, and a bound's exponent: the work grows with their square
_FLOAT_PLACES = 1100  # enough for any float, written out exactly
_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}


def within_size(source: Source) -> Draw[int]:
    return source.integer(-source.need_size(), source.need_size())


def up_to_size(source: Source) -> Draw[int]:
    return source.integer(0, source.need_size())


def integers(call: str, low: Any, high: Any) -> Bind[int]:
    if type(low) is not int:
        low = -math.inf if low is None else need_integer(call, "min_value", low)
    if type(high) is not int:
        high = math.inf if high is None else need_integer(call, "max_value", high)
    need_order(call, low, high)
    return lambda source: source.integer(low, high)


def _exactly(call: str, value: Any) -> Any:
    """A bound as an `int`, a `float` or a `Fraction`, on which no context or dtype has a say."""
    is_decimal = hasattr(value, "as_tuple")
    if isinstance(value, bool) or not (is_decimal or isinstance(value, Real)):
        raise TypeError(
            f"{call} needs numbers for bounds, but got {show(value)}.\n"
            "Hint: convert it to a number first."
        )
    if value.is_nan() if is_decimal else value != value:
        raise ValueError(
            f"{call} cannot have {show(value)} for a bound: no number is above or below it.\n"
            "Hint: leave a bound out to have none."
        )
    if hasattr(value, "__index__"):
        return int(value)
    if isinstance(value, float) or not value or value in (math.inf, -math.inf):
        return float(value)
    if is_decimal and abs(value.adjusted()) > MOST_DIGITS:
        raise ValueError(
            f"{call} got the bound {show(value)}, and the limit is an exponent of "
            f"{MOST_DIGITS:,}.\nHint: leave a bound out to have none."
        )
    from fractions import Fraction

    return Fraction(*value.as_integer_ratio())


def _at_least(bound: Any, width: int, *, is_open: bool) -> float:
    """The lowest float of this width that is not below `bound`, nor equal to an open one."""
    largest = FORMATS[width][2]
    if is_open and bound == -math.inf:
        return -largest
    if abs(bound) > largest:
        return -largest if -math.inf < bound < 0 else math.inf if bound > 0 else -math.inf
    nearest = narrow(float(bound), width)
    return (
        nearest
        if nearest > bound or (nearest == bound and not is_open)
        else next_up(nearest, width)
    )


def floats_between(low: float, high: float) -> Bind[float]:
    """What `floats` does for two floats in strict order, which need none of its checks."""
    domain = Floats(low, high, False, 64)
    return lambda source: source.real(domain)


def floats(
    call: str,
    min_value: Any,
    max_value: Any,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    width: int = 64,
    *,
    exclude_min: bool = False,
    exclude_max: bool = False,
    allow_subnormal: bool = True,
) -> Bind[float]:
    if width not in FORMATS:
        raise ValueError(f"{call} got width={show(width)}.\nHint: use 16, 32 or 64.")
    bounds = [bound for bound in (min_value, max_value) if bound is not None]
    first = -math.inf if min_value is None else _exactly(call, min_value)
    last = math.inf if max_value is None else _exactly(call, max_value)
    if first > last:
        raise out_of_order(call, min_value, max_value)
    low = _at_least(first, width, is_open=exclude_min)
    high = -_at_least(-last, width, is_open=exclude_max)
    if last == 0 and not exclude_max:
        high = float(last)
    if allow_nan and bounds:
        raise ValueError(
            f"{call} got allow_nan=True, but NaN is not within the bounds {show(bounds)}.\n"
            "Hint: add it with .extra(math.nan)."
        )
    if allow_infinity and math.isfinite(low) and math.isfinite(high):
        raise ValueError(
            f"{call} got allow_infinity=True and the finite bounds {show(bounds)}.\n"
            "Hint: leave a bound out, or add .extra(math.inf)."
        )
    if allow_infinity is not None and not allow_infinity:
        low, high = max(low, -FORMATS[width][2]), min(high, FORMATS[width][2])
    normal = _SMALLEST_NORMAL[width]
    if not allow_subnormal:
        low = normal if 0 < low < normal else -0.0 if -normal < low < 0 else low
        high = -normal if -normal < high < 0 else 0.0 if 0 < high < normal else high
    is_shut = (exclude_min and first == math.inf) or (exclude_max and last == -math.inf)
    if is_shut or low > high or (is_negative(high) and not is_negative(low)):
        raise ValueError(
            f"{call} has no {width}-bit value from {show(min_value)} to {show(max_value)}.\n"
            "Hint: widen the bounds, or exclude less. -0.0 counts as lower than 0.0."
        )
    domain = Floats(low, high, not bounds if allow_nan is None else bool(allow_nan), width)

    def bind(source: Source) -> Draw[float]:
        return source.real(domain)

    return bind if allow_subnormal else mapped(bind, lambda x: x * 0 if abs(x) < normal else x)


def complexes(
    max_magnitude: Any, allow_nan: bool | None, allow_infinity: bool | None, width: int
) -> Bind[complex]:
    call = "Gen.complex"
    if width not in (64, 128):
        raise ValueError(f"{call} got width={show(width)}.\nHint: use 64 or 128, for both parts.")
    most = None if max_magnitude is None else _exactly(call, max_magnitude)
    if most is not None and most < 0:
        raise ValueError(f"{call} got max_magnitude={show(max_magnitude)}.\nHint: use 0 or more.")
    part = floats(call, most and -most, most, allow_nan, allow_infinity, width // 2)
    bind = mapped(fields([part, part]), lambda parts: complex(*parts))
    if most is None:
        return bind
    return filtered(bind, lambda z: math.hypot(z.real, z.imag) <= most, "limit on the magnitude")


def slices(length: object) -> Bind[slice]:
    reach = need_count("Gen.slice", "length", length) + 1
    end = optional(lambda source: source.integer(-reach, reach))
    steps = mapped(
        lambda source: source.integer(1 - reach, reach, 1), lambda n: n if n > 0 else n - 1
    )
    step = weighted([1, 1], [lambda source: lambda: None, steps])
    return mapped(fields([end, end, step]), lambda parts: slice(*parts))


class _ExactRange:
    def __init__(self, call: str, min_value: Any, max_value: Any) -> None:
        self.low = self._exact(call, min_value, -math.inf)
        self.high = self._exact(call, max_value, math.inf)
        if self.low > self.high:
            raise out_of_order(call, min_value, max_value)

    @staticmethod
    def _parsed(call: str, bound: Any) -> Any:
        from decimal import Decimal
        from fractions import Fraction

        if not isinstance(bound, str):
            return bound
        try:
            return Fraction(bound) if "/" in bound else Decimal(bound)
        except (ValueError, ArithmeticError):
            raise ValueError(
                f"{call} cannot read the bound {show(bound)}.\nHint: write it like '1.25' or '1/3'."
            ) from None

    def _exact(self, call: str, bound: Any, missing: float) -> Any:
        from fractions import Fraction

        if bound is None or (bound := _exactly(call, self._parsed(call, bound))) == missing:
            return missing
        if bound == -missing:
            raise ValueError(
                f"{call} makes finite values, but got the bound {show(bound)}.\n"
                "Hint: add infinities with .extra(...)."
            )
        return Fraction(bound)

    def numerators(self, denominator: int) -> tuple[Bound, Bound]:
        low = self.low if type(self.low) is float else math.ceil(self.low * denominator)
        high = self.high if type(self.high) is float else math.floor(self.high * denominator)
        return low, high

    def has_multiple(self, denominator: int) -> bool:
        low, high = self.numerators(denominator)
        return bool(low <= high)

    def least_denominator(self) -> int:
        """By the continued fraction that the two bounds have in common."""
        if self.has_multiple(1):
            return 1
        low, high, before, last = self.low, self.high, 1, 0
        while math.ceil(low) > high:
            whole = math.floor(low)
            low, high = 1 / (high - whole), 1 / (low - whole)
            before, last = last, whole * last + before
        return int(math.ceil(low) * last + before)


def decimals(min_value: Any, max_value: Any, places: object) -> Bind[Decimal]:
    import decimal

    bounds = _ExactRange("Gen.decimal", min_value, max_value)
    wanted = None if places is None else need_count("Gen.decimal", "places", places)
    if wanted and wanted > MOST_DIGITS:
        raise ValueError(
            f"Gen.decimal got places={show(places)}, and the limit is {MOST_DIGITS:,}.\n"
            "Hint: draw fewer places, and scale the value with .map()."
        )
    allowed = range(_FLOAT_PLACES) if wanted is None else [wanted]
    fewest = next((count for count in allowed if bounds.has_multiple(10**count)), None)
    if fewest is None:
        raise ValueError(
            f"Gen.decimal has no value from {show(min_value)} to {show(max_value)} "
            f"with places={show(places)}.\nHint: widen the bounds, or allow more places."
        )

    # The shrink pass `round_ratios` knows a decimal by the bounds and order of its two choices.
    def bind(source: Source) -> Draw[Decimal]:
        # A context of its own, which never rounds, whatever the caller's does.
        scaled = decimal.Context(decimal.MAX_PREC, None, decimal.MIN_EMIN, decimal.MAX_EMAX).scaleb
        digits = cache(lambda count: source.integer(*bounds.numerators(10**count)))
        if places is not None:
            no_more, only, exponent = source.integer(0, 0), digits(fewest), decimal.Decimal(-fewest)
            return source.span(Span.FIELDS, lambda: scaled(no_more() or only(), exponent))
        # Any number of places is possible, so `prove` must see this choice as endless.
        more = source.favour(source.integer(0, math.inf), lambda random: [math.floor(random() * 5)])

        def draw() -> Decimal:
            count = fewest + more() % (_MORE_PLACES + 1)
            return scaled(digits(count)(), -count)

        return source.span(Span.FIELDS, draw)

    return bind


def fractions(min_value: Any, max_value: Any, max_denominator: object) -> Bind[Fraction]:
    from fractions import Fraction

    bounds = _ExactRange("Gen.fraction", min_value, max_value)
    least, most = bounds.least_denominator(), math.inf
    if max_denominator is not None:
        most = need_count("Gen.fraction", "max_denominator", max_denominator, least)

    # The shrink pass `round_ratios` knows a fraction by the bounds and order of its two choices.
    def bind(source: Source) -> Draw[Fraction]:
        denominators = source.integer(least, most)

        def draw() -> Fraction:
            denominator = denominators()
            if not bounds.has_multiple(denominator):
                denominator = least if denominator * least > most else denominator * least
            return Fraction(source.one_integer(*bounds.numerators(denominator)), denominator)

        return source.span(Span.FIELDS, draw)

    return bind
