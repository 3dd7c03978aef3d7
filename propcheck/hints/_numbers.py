"""Numbers that meet their constraints by construction."""

import math
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._rules import BOUNDS, Rule, Rules, exact, require_room

_INT_LIMITS = [n for bits in (31, 63) for n in (-(2**bits), 2**bits - 1)]
_FLOAT_LIMITS = [
    sign * size
    for size in (0.0, math.ulp(0.0), sys.float_info.min, sys.float_info.max, math.inf)
    for sign in (1, -1)
]


def integers(cls: Any, rules: Rules) -> Arbitrary[Any]:
    rules.take("allow_inf_nan")
    step = _common_multiple([1, *rules.take("multiple_of")]).numerator
    counts = Gen.integer(*_take_counts(rules, step))
    return counts if step == 1 else counts.map(lambda count: count * step)


def floats(cls: Any, rules: Rules) -> Arbitrary[Any]:
    # Rounding can spoil a multiple or cross a bound, so these rules stay on as filters.
    if steps := rules.limits("multiple_of"):
        step = _common_multiple(steps)
        low, high = _take_counts(rules.remaining(), step)
        low = min(high or 0, 0) - 2**53 if low is None else low
        high = max(low, 0) + 2**53 if high is None else high
        return Gen.integer(low, high).map(lambda count: float(count * step))
    if math.isnan in rules.limits("func"):
        return Gen.of(math.nan)
    if math.isinf in rules.limits("func"):
        return Gen.of(math.inf, -math.inf)
    special = None if all(rules.take("allow_inf_nan")) else False
    return Gen.float(*_take_float_bounds(rules), allow_nan=special, allow_infinity=special)


def fractions(cls: Any, rules: Rules) -> Arbitrary[Any]:
    rules.take("allow_inf_nan")
    if steps := rules.take("multiple_of"):
        step = _common_multiple(steps)
        return Gen.integer(*_take_counts(rules, step)).map(lambda count: count * step)
    return Gen.fraction(*take_bounds(rules, exact))


def decimals(cls: Any, rules: Rules) -> Arbitrary[Any]:
    rules.take("allow_inf_nan")
    steps = rules.take("multiple_of")
    places = min(rules.take("decimal_places"), default=None)
    digits = min(rules.take("max_digits"), default=None)
    if places is None and digits is None:
        if not steps:
            return Gen.decimal(*take_bounds(rules, _decimal))
        places = max(len(f"{_decimal(step):f}".partition(".")[2]) for step in steps)
    elif places is not None and digits is not None:
        places = min(places, digits)  # Zeros just after the point count as digits.
    # With only a limit on digits, the point may stand anywhere among them.
    layouts = range((digits or 0) + 1) if places is None else [places]
    options = []
    for each in layouts:
        try:
            options.append(_fixed_point(rules.remaining(), steps, each, digits))
        except ValueError:
            if each == layouts[-1] and not options:
                raise
    for kind in BOUNDS:
        rules.take(kind)
    return Arbitrary.one_of(*options)


def take_bounds(rules: Rules, convert: Callable[[Any], Any]) -> tuple[Any, Any]:
    """The tightest bounds, both included. One that is to be left out stays on as a filter."""
    lows = [convert(low) for low in rules.take("ge") + rules.limits("gt") if low != -math.inf]
    highs = [convert(high) for high in rules.take("le") + rules.limits("lt") if high != math.inf]
    low, high = max(lows, default=None), min(highs, default=None)
    require_room(low, high)
    return low, high


def edges(cls: Any, rules: Rules) -> list[Any]:
    """What `Extra()` adds: the bounds and the limits of the type, where every rule allows them."""
    pending = Rules(rules.all)
    if cls is int:
        step = _common_multiple([1, *pending.take("multiple_of")]).numerator
        counts = _take_counts(pending, step)
        values: list[Any] = [n * step for n in counts if n is not None] + _INT_LIMITS
    elif cls is float:
        values = [*_take_float_bounds(pending), *_FLOAT_LIMITS, math.nan]
    else:
        converters: dict[Any, Callable[[Any], Any]] = {Decimal: _decimal, Fraction: exact}
        values = [*take_bounds(pending, converters.get(cls, lambda bound: bound))]
    distinct = {repr(value): value for value in values if value is not None}
    return list(filter(rules, distinct.values()))


def _fixed_point(rules: Rules, steps: list[Any], places: int, digits: int | None) -> Arbitrary[Any]:
    unit = Fraction(10) ** -places
    step = _common_multiple([unit, *steps])
    if digits is not None:
        limit = 10**digits * unit
        rules.unmet += [Rule("gt", -limit, None), Rule("lt", limit, None)]
    units = int(step / unit)
    # Text is the one way to make a Decimal that the current context does not round.
    return Gen.integer(*_take_counts(rules, step)).map(lambda n: Decimal(f"{n * units}e{-places}"))


def _common_multiple(steps: list[Any]) -> Fraction:
    if 0 in steps:
        raise ValueError("nothing but zero is a multiple of zero")
    numerators, denominators = zip(*(exact(step).as_integer_ratio() for step in steps), strict=True)
    return Fraction(math.lcm(*numerators), math.gcd(*denominators))


def _take_counts(rules: Rules, step: Any) -> tuple[int | None, int | None]:
    """The least and the greatest `n` for which `n * step` is within bounds."""

    def scaled(kind: str, unbounded: float) -> list[Any]:
        return [exact(_number(at)) / step for at in rules.take(kind) if at != unbounded]

    lows = [math.ceil(at) for at in scaled("ge", -math.inf)]
    lows += [math.floor(at) + 1 for at in scaled("gt", -math.inf)]
    highs = [math.floor(at) for at in scaled("le", math.inf)]
    highs += [math.ceil(at) - 1 for at in scaled("lt", math.inf)]
    low, high = max(lows, default=None), min(highs, default=None)
    require_room(low, high)
    return low, high


def _take_float_bounds(rules: Rules) -> tuple[float | None, float | None]:
    def nearest(kinds: tuple[str, str], inwards: float) -> list[float]:
        found = []
        for kind in kinds:
            for limit in rules.take(kind):
                value = float(_number(limit))
                is_inside = Rule(kind, limit, None).allows(value)
                found.append(value if is_inside else math.nextafter(value, inwards))
        return found

    low = max(nearest(("ge", "gt"), math.inf), default=None)
    high = min(nearest(("le", "lt"), -math.inf), default=None)
    require_room(low, high)
    return low, high


def _decimal(bound: Any) -> Decimal:
    return Decimal(str(_number(bound)))


def _number(bound: Any) -> Any:
    if not hasattr(bound, "__float__"):
        raise TypeError(f"{bound!r} is not a number")
    return bound
