"""Strategies for numbers, and for what is made from one."""

from __future__ import annotations

import math
from decimal import Context, Decimal
from fractions import Fraction
from functools import partial
from hashlib import blake2b
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from uuid import UUID

from propcheck.engine._domains import FORMATS, narrow
from propcheck.engine._source import Draw, Source
from propcheck.generators._arbitrary import Gen
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import Made, defines, just, need_sizes, sampled_from
from propcheck.reporting._show import show

_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}
_SHORT_ODDS, _LONG_DIGITS = 4, 40  # to one, against a decimal having this many digits
_FINITE_ODDS = 8  # to one, against a decimal being NaN or infinite


@defines
def booleans() -> Made:
    return sampled_from((False, True))


def _whole(bound: Any) -> int | None:
    if bound is None or type(bound) is int:
        return bound
    need(bound == int(bound), "integers needs whole numbers for bounds, but got {}.", bound)
    return int(bound)


@defines
def integers(min_value: Any = None, max_value: Any = None) -> Made:
    return Gen.integer(_whole(min_value), _whole(max_value))


def _exact(bound: Any, width: int) -> float | None:
    if bound is None:
        return None
    near = float(bound)
    fits = math.isinf(near) or (abs(near) <= FORMATS[width][2] and narrow(near, width) == near)
    need(fits and near == bound, f"The bound {show(bound)} is not a float of {width} bits.")
    return near


@defines
def floats(
    min_value: Any = None,
    max_value: Any = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    allow_subnormal: bool | None = None,
    width: Any = 64,
    exclude_min: bool = False,
    exclude_max: bool = False,
) -> Made:
    need(width in FORMATS, "floats got width={}, and not 16, 32 or 64.", width)
    low, high = _exact(min_value, width), _exact(max_value, width)
    for bound, is_open in ((low, exclude_min), (high, exclude_max)):
        need(isinstance(is_open, bool), "exclude_min and exclude_max must be True or False.")
        need(bound is not None or not is_open, "floats cannot exclude a bound that it lacks.")
    if allow_subnormal:
        normal = _SMALLEST_NORMAL[width]
        is_beyond = (low is not None and low >= normal) or (high is not None and high <= -normal)
        need(not is_beyond and not low == high == 0, "The bounds rule out allow_subnormal=True.")
    return Gen.float(
        low,
        high,
        allow_nan=allow_nan,
        allow_infinity=allow_infinity,
        width=width,
        exclude_min=exclude_min,
        exclude_max=exclude_max,
        allow_subnormal=allow_subnormal is None or bool(allow_subnormal),
    )


@defines
def complex_numbers(
    *,
    min_magnitude: Any = 0,
    max_magnitude: Any = None,
    allow_infinity: bool | None = None,
    allow_nan: bool | None = None,
    allow_subnormal: bool = True,
    width: int = 128,
) -> Made:
    need(width in (32, 64, 128), "complex_numbers got width={}.", width)
    least, most = min_magnitude, math.inf if max_magnitude is None else max_magnitude
    need(0 <= least <= most, "Magnitudes must be in order, from 0 up.")
    need(not allow_infinity or most == math.inf, "max_magnitude rules out allow_infinity=True.")
    is_free = not least and most == math.inf
    need(not allow_nan or is_free, "A bound on the magnitude rules out allow_nan=True.")
    options: dict[str, Any] = {"width": width // 2, "allow_subnormal": allow_subnormal}
    if is_free:
        part = Gen.float(allow_nan=allow_nan, allow_infinity=allow_infinity, **options)
        return Gen.build(complex, part, part)
    options["allow_infinity"] = allow_infinity

    def other_side(magnitude: float, side: float) -> float:
        """Of a right triangle, without squaring anything large."""
        if magnitude == math.inf or not side:
            return magnitude
        ratio = min(1.0, abs(side) / magnitude) if magnitude else 1.0
        return magnitude * math.sqrt((1 - ratio) * (1 + ratio))

    def with_real_part(imaginary: float) -> Any:
        low, high = other_side(least, imaginary), other_side(most, imaginary)
        try:
            size = Gen.float(low, high, **options)
        except ValueError:  # no float of this width is between them
            size = Gen.of(narrow(low, width // 2))
        return Gen.build(lambda real, sign: complex(real * sign, imaginary), size, Gen.of(1, -1))

    return Gen.float(-most, most, **options).flat_map(with_real_part)


@defines
def fractions(
    min_value: Any = None, max_value: Any = None, *, max_denominator: int | None = None
) -> Made:
    low, high = (None if end is None else Fraction(end) for end in (min_value, max_value))
    for end in (low, high):
        is_too_fine = end and max_denominator and end.denominator > max_denominator
        need(not is_too_fine, f"The bound {end} has a denominator above {max_denominator}.")
    return Gen.fraction(low, high, max_denominator=max_denominator)


def _decimal(bound: Any, no_limit: float) -> Decimal | None:
    if bound is None:
        return None
    exact = Decimal(bound.numerator) / bound.denominator if type(bound) is Fraction else bound
    need(type(bound) is not Fraction or exact == bound, f"{bound} has no exact decimal.")
    exact = Decimal(exact)
    need(exact.is_finite() or exact == no_limit, "decimals cannot have the bound {}.", bound)
    return exact if exact.is_finite() else None


def _written_out(low: Decimal | None, high: Decimal | None, ratio: Fraction) -> Decimal:
    """With more digits than arithmetic keeps by default."""
    near = Context(_LONG_DIGITS).divide(ratio.numerator, ratio.denominator)
    return min(max(near, near if low is None else low), near if high is None else high)


@defines
def decimals(
    min_value: Any = None,
    max_value: Any = None,
    *,
    allow_nan: bool | None = None,
    allow_infinity: bool | None = None,
    places: int | None = None,
) -> Made:
    low, high = _decimal(min_value, -math.inf), _decimal(max_value, math.inf)
    finite = Gen.decimal(low, high, places)
    if places is None:
        long = Gen.fraction(low, high).map(partial(_written_out, low, high))
        finite = Gen.frequency((_SHORT_ODDS, finite), (1, long))
    infinities = ["Infinity"] * (high is None) + ["-Infinity"] * (low is None)
    need(infinities or not allow_infinity, "Two bounds rule out allow_infinity=True.")
    is_named = (low is None and min_value is not None) or (high is None and max_value is not None)
    need(not is_named or allow_infinity is not False, "An infinite bound needs allow_infinity.")
    special = infinities if allow_infinity or allow_infinity is None else []
    if allow_nan or (allow_nan is None and infinities):
        special = [*special, "NaN", "-NaN", "sNaN", "-sNaN"]
    if not special:
        return finite
    return Gen.frequency((_FINITE_ODDS, finite), (1, sampled_from(special).map(Decimal)))


@defines
def slices(size: int) -> Made:
    need_sizes(size, None)
    steps = Gen.optional(Gen.integer(1, max(size, 1)))

    def build(start: Any, stop: Any, step: Any, is_backwards: bool) -> slice:
        """Steps go from the start towards the stop, and either way where one of those is open."""
        if start is not None and stop is not None:
            is_backwards = stop + size * (stop < 0) < start % size
        elif stop is not None:
            is_backwards = stop in (0, -size) or (is_backwards and stop not in (-1, size - 1, size))
        return slice(start, stop, -(step or 1) if is_backwards else step)

    if not size:
        return Gen.build(build, just(None), just(None), steps, booleans())
    starts, stops = Gen.integer(-size, size - 1), Gen.integer(-size, size)
    return Gen.build(build, Gen.optional(starts), Gen.optional(stops), steps, booleans())


@defines
def uuids(*, version: int | None = None, allow_nil: bool = False) -> Made:
    need(version in (None, 1, 2, 3, 4, 5), "uuids got version={}, and not 1 to 5.", version)
    need(not (allow_nil and version), "The nil UUID has no version.")

    def bind(source: Source) -> Draw[UUID]:
        number = source.even(1 << 128)

        def draw() -> UUID:
            # Counting them keeps those of one case apart, however far their choices shrink.
            count = source.shared[UUID] = source.shared.get(UUID, 0) + 1
            digest = blake2b(b"%d %d" % (count, number()), digest_size=16).digest()
            return UUID(bytes=digest, version=version)

        return draw

    return just(UUID(int=0)) | uuids() if allow_nil else bind


@defines
def ip_addresses(*, v: int | None = None, network: Any = None) -> Made:
    if network is None:
        return Gen.ip_address(v)
    need(isinstance(network, str | IPv4Network | IPv6Network), "{} is no network.", network)
    block = ip_network(network)
    need(v in (None, block.version), f"The network {block} is not of version {v}.")
    return Gen.integer(0, block.num_addresses - 1).map(block.__getitem__)
