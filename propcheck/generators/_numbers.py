"""Integers, floats, decimals and fractions."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

from propcheck._validate import need_count, need_integer
from propcheck.engine._domains import FORMATS, Bound, Floats, is_negative, narrow, next_up
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import Bind, need_order
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from decimal import Decimal
    from fractions import Fraction

_MORE_PLACES = 30  # enough to pass the 28 digits that decimal arithmetic keeps by default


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


def _need_number(call: str, value: Any) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) or hasattr(value, "as_tuple")):
        raise TypeError(
            f"{call} needs numbers for bounds, but got {show(value)}.\n"
            "Hint: convert it to a number first."
        )
    if value != value:
        raise ValueError(
            f"{call} cannot have {show(value)} for a bound: no number is above or below it.\n"
            "Hint: leave a bound out to have none."
        )


def _at_least(bound: Any, width: int) -> float:
    """The lowest float of this width that is not below `bound`."""
    largest = FORMATS[width][2]
    if abs(bound) > largest:
        return -largest if -math.inf < bound < 0 else math.inf if bound > 0 else -math.inf
    nearest = narrow(float(bound), width)
    return nearest if nearest >= bound else next_up(nearest, width)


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
) -> Bind[float]:
    if width not in FORMATS:
        raise ValueError(f"{call} got width={show(width)}.\nHint: use 16, 32 or 64.")
    bounds = [bound for bound in (min_value, max_value) if bound is not None]
    for bound in bounds:
        _need_number(call, bound)
    need_order(call, min_value, max_value)
    low = -math.inf if min_value is None else _at_least(min_value, width)
    high = math.inf if max_value is None else -_at_least(-max_value, width)
    if max_value == 0:
        high = float(max_value)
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
    if low > high or (is_negative(high) and not is_negative(low)):
        raise ValueError(
            f"{call} has no {width}-bit value from {show(min_value)} to {show(max_value)}.\n"
            "Hint: widen the bounds. -0.0 counts as lower than 0.0."
        )
    domain = Floats(low, high, not bounds if allow_nan is None else bool(allow_nan), width)
    return lambda source: source.real(domain)


class _ExactRange:
    def __init__(self, call: str, min_value: Any, max_value: Any) -> None:
        self.low = self._exact(call, min_value, -math.inf)
        self.high = self._exact(call, max_value, math.inf)
        if self.low > self.high:
            need_order(call, *(self._parsed(call, bound) for bound in (min_value, max_value)))

    @staticmethod
    def _parsed(call: str, bound: Any) -> Any:
        from fractions import Fraction

        try:
            return Fraction(bound) if isinstance(bound, str) else bound
        except (ValueError, ZeroDivisionError):
            raise ValueError(
                f"{call} cannot read the bound {show(bound)}.\nHint: write it like '1.25' or '1/3'."
            ) from None

    def _exact(self, call: str, bound: Any, missing: float) -> Any:
        from fractions import Fraction

        if bound is None or (bound := self._parsed(call, bound)) == missing:
            return missing
        _need_number(call, bound)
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
    from decimal import Decimal

    bounds = _ExactRange("Gen.decimal", min_value, max_value)
    allowed = range(1100) if places is None else [need_count("Gen.decimal", "places", places)]
    fewest = next((count for count in allowed if bounds.has_multiple(10**count)), None)
    if fewest is None:
        raise ValueError(
            f"Gen.decimal has no value from {show(min_value)} to {show(max_value)} "
            f"with places={show(places)}.\nHint: widen the bounds, or allow more places."
        )

    def bind(source: Source) -> Draw[Decimal]:
        # Any number of places is possible, so `prove` must see this choice as endless.
        more = source.integer(0, math.inf if places is None else 0)
        more = source.favour(more, lambda random: [math.floor(random() * 5)])

        def draw() -> Decimal:
            count = fewest + more() % (_MORE_PLACES + 1)
            sign, digits, _ = Decimal(source.one_integer(*bounds.numerators(10**count))).as_tuple()
            return Decimal((sign, digits, -count))

        return source.span(Span.FIELDS, draw)

    return bind


def fractions(min_value: Any, max_value: Any) -> Bind[Fraction]:
    from fractions import Fraction

    bounds = _ExactRange("Gen.fraction", min_value, max_value)
    least = bounds.least_denominator()

    def bind(source: Source) -> Draw[Fraction]:
        denominators = source.integer(least, math.inf)

        def draw() -> Fraction:
            denominator = denominators()
            if not bounds.has_multiple(denominator):
                denominator *= least
            return Fraction(source.one_integer(*bounds.numerators(denominator)), denominator)

        return source.span(Span.FIELDS, draw)

    return bind
