"""The types that hold no other type, by name, so that none has to be imported to be known."""

import datetime as dt
import math
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from ipaddress import ip_interface, ip_network
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._constraints import (
    BOUNDS,
    LENGTHS,
    Constraint,
    Constraints,
    exact,
    require_room,
)

_INT_LIMITS = [n for bits in (31, 63) for n in (-(2**bits), 2**bits - 1)]
_FLOAT_LIMITS = [
    sign * size
    for size in (0.0, math.ulp(0.0), sys.float_info.min, sys.float_info.max, math.inf)
    for sign in (1, -1)
]


def integers(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    constraints.take("allow_inf_nan")
    step = _common_multiple([1, *constraints.take("multiple_of")]).numerator
    counts = Gen.integer(*_take_counts(constraints, step))
    return counts if step == 1 else counts.map(lambda count: count * step)


def floats(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    # Rounding can spoil a multiple or cross a bound, so these constraints stay on as filters.
    if steps := constraints.limits("multiple_of"):
        step = _common_multiple(steps)
        low, high = _take_counts(constraints.remaining(), step)
        low = min(high or 0, 0) - 2**53 if low is None else low
        high = max(low, 0) + 2**53 if high is None else high
        return Gen.integer(low, high).map(lambda count: float(count * step))
    if math.isnan in constraints.limits("func"):
        return Gen.of(math.nan)
    if math.isinf in constraints.limits("func"):
        return Gen.of(math.inf, -math.inf)
    special = None if all(constraints.take("allow_inf_nan")) else False
    return Gen.float(*_take_float_bounds(constraints), allow_nan=special, allow_infinity=special)


def fractions(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    constraints.take("allow_inf_nan")
    if steps := constraints.take("multiple_of"):
        step = _common_multiple(steps)
        return Gen.integer(*_take_counts(constraints, step)).map(lambda count: count * step)
    return Gen.fraction(*take_bounds(constraints, exact))


def decimals(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    constraints.take("allow_inf_nan")
    steps = constraints.take("multiple_of")
    places = min(constraints.take("decimal_places"), default=None)
    digits = min(constraints.take("max_digits"), default=None)
    if places is None and digits is None:
        if not steps:
            return Gen.decimal(*take_bounds(constraints, _decimal))
        places = max(len(f"{_decimal(step):f}".partition(".")[2]) for step in steps)
    elif places is not None and digits is not None:
        places = min(places, digits)  # Zeros just after the point count as digits.
    # With only a limit on digits, the point may stand anywhere among them.
    layouts = range((digits or 0) + 1) if places is None else [places]
    options = []
    for each in layouts:
        try:
            options.append(_fixed_point(constraints.remaining(), steps, each, digits))
        except ValueError:
            if each == layouts[-1] and not options:
                raise
    for kind in BOUNDS:
        constraints.take(kind)
    return Arbitrary.one_of(*options)


def take_bounds(constraints: Constraints, convert: Callable[[Any], Any]) -> tuple[Any, Any]:
    """The tightest bounds, both included. One that is to be left out stays on as a filter."""
    lows = [
        convert(low)
        for low in constraints.take("ge") + constraints.limits("gt")
        if low != -math.inf
    ]
    highs = [
        convert(high)
        for high in constraints.take("le") + constraints.limits("lt")
        if high != math.inf
    ]
    low, high = max(lows, default=None), min(highs, default=None)
    require_room(low, high)
    return low, high


def edges(cls: Any, constraints: Constraints) -> list[Any]:
    """What `Extra()` adds: the bounds and the type's limits, where the constraints allow them."""
    pending = Constraints(constraints.all)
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
    return list(filter(constraints, distinct.values()))


def _fixed_point(
    constraints: Constraints, steps: list[Any], places: int, digits: int | None
) -> Arbitrary[Any]:
    unit = Fraction(10) ** -places
    step = _common_multiple([unit, *steps])
    if digits is not None:
        limit = 10**digits * unit
        constraints.unmet += [Constraint("gt", -limit, None), Constraint("lt", limit, None)]
    units = int(step / unit)
    # Text is the one way to make a Decimal that the current context does not round.
    return Gen.integer(*_take_counts(constraints, step)).map(
        lambda n: Decimal(f"{n * units}e{-places}")
    )


def _common_multiple(steps: list[Any]) -> Fraction:
    if 0 in steps:
        raise ValueError("nothing but zero is a multiple of zero")
    numerators, denominators = zip(*(exact(step).as_integer_ratio() for step in steps), strict=True)
    return Fraction(math.lcm(*numerators), math.gcd(*denominators))


def _take_counts(constraints: Constraints, step: Any) -> tuple[int | None, int | None]:
    """The least and the greatest `n` for which `n * step` is within bounds."""

    def scaled(kind: str, unbounded: float) -> list[Any]:
        return [exact(_number(at)) / step for at in constraints.take(kind) if at != unbounded]

    lows = [math.ceil(at) for at in scaled("ge", -math.inf)]
    lows += [math.floor(at) + 1 for at in scaled("gt", -math.inf)]
    highs = [math.floor(at) for at in scaled("le", math.inf)]
    highs += [math.ceil(at) - 1 for at in scaled("lt", math.inf)]
    low, high = max(lows, default=None), min(highs, default=None)
    require_room(low, high)
    return low, high


def _take_float_bounds(constraints: Constraints) -> tuple[float | None, float | None]:
    def nearest(kinds: tuple[str, str], inwards: float) -> list[float]:
        found = []
        for kind in kinds:
            for limit in constraints.take(kind):
                value = float(_number(limit))
                is_inside = Constraint(kind, limit, None).allows(value)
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


# Hardly any text passes these as filters, so they choose the characters as well.
_ALPHABETS = {
    str.isdigit: ("0", "9"),
    str.isdecimal: ("0", "9"),
    str.isnumeric: ("0", "9"),
    str.islower: ("a", "z"),
    str.isupper: ("A", "Z"),
    str.isascii: ("\0", "\x7f"),
}


def strings(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    if patterns := constraints.limits("pattern"):
        return _containing(patterns[0], **constraints.remaining().take_sizes())
    predicates = constraints.limits("func") + [
        str.isascii for on in constraints.take("ascii_only") if on
    ]
    alphabet = next((ends for test, ends in _ALPHABETS.items() if test in predicates), ())
    for kind, change in (("to_lower", str.lower), ("to_upper", str.upper)):
        if any(
            constraints.limits(kind)
        ):  # A change of case can change the length, so lengths stay on.
            sizes = constraints.remaining().take_sizes()
            return Arbitrary.string(Gen.char(*alphabet), **sizes).map(change)
    return Arbitrary.string(Gen.char(*alphabet), **constraints.take_sizes())


def _containing(pattern: Any, min_size: int, max_size: int | None) -> Arbitrary[str]:
    """Text with a match in it. The constraints stay on, for the lengths and inner anchors."""
    match, written = Gen.regex(pattern), re.compile(pattern).pattern
    reach = min_size + 10 if max_size is None else min(min_size + 10, max_size)
    # `.` is never a newline, before which `$` matches in Python but not in pydantic.
    margin = Gen.of("") | Gen.regex(f".{{0,{reach}}}")
    before = Gen.of("") if written.startswith(("^", r"\A")) else margin
    after = Gen.of("") if re.search(r"(?<!\\)(\$|\\[Zz])$", written) else margin
    return Arbitrary.tuple(before, match, after).map("".join)


class Scalar(NamedTuple):
    """How to generate a class under some constraints, and which kinds make sense for it."""

    build: Callable[[Any, Constraints], Arbitrary[Any]]
    kinds: frozenset[str] = frozenset()


def _bytes(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    data = Arbitrary.bytes(**constraints.take_sizes())
    return data if cls is bytes else data.map(cls)


def _take_moments(
    cls: Any, constraints: Constraints, zone: dt.tzinfo | None = None
) -> tuple[Any, Any]:
    def naive(bound: Any) -> Any:
        if not isinstance(bound, cls) or isinstance(bound, dt.datetime) != (cls is dt.datetime):
            raise TypeError(f"{bound!r} is not a {cls.__name__}")
        if zone is None or bound.tzinfo is None:
            return bound
        return (bound.astimezone(zone) if cls is dt.datetime else bound).replace(tzinfo=None)

    return take_bounds(constraints, naive)


def _clock_readings(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    """Times or datetimes: naive, unless a constraint or a bound has a zone."""
    make: Any = Gen.datetime if cls is dt.datetime else Gen.time
    bounds = [bound for kind in sorted(BOUNDS) for bound in constraints.limits(kind)]
    bound_zones = [bound.tzinfo for bound in bounds if getattr(bound, "tzinfo", None)]
    zone = next(iter(constraints.limits("tz") + bound_zones), None)
    if zone is None:
        return make(*_take_moments(cls, constraints))  # type: ignore[no-any-return]
    if zone is ... and bound_zones:
        zone = bound_zones[0]
    if isinstance(zone, str):
        zone = ZoneInfo(zone)
    if bounds and not bound_zones:
        raise TypeError("a value with a time zone needs bounds with one")
    # Clocks change, so a reading between the bounds can be a moment outside: they stay on.
    low, high = _take_moments(cls, constraints.remaining(), None if zone is ... else zone)
    zones: Any = Gen.timezone() if zone is ... else Gen.of(zone)
    if cls is dt.datetime:
        return Gen.datetime(low, high, timezones=zones)
    zones = _offsets(dt.timezone) if zone is ... else zones
    return Gen.build(lambda time, zone: time.replace(tzinfo=zone), Gen.time(low, high), zones)


def _offsets(cls: Any) -> Arbitrary[Any]:
    return Gen.integer(-48, 56).map(lambda quarters: cls(dt.timedelta(minutes=15 * quarters)))


def _uuids(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    if not (versions := constraints.limits("uuid_version")):
        return Gen.uuid()
    keep = ~(0xF << 76 | 0b11 << 62)
    stamp = versions[0] << 76 | 0b10 << 62
    return Gen.uuid().map(lambda uuid: cls(int=uuid.int & keep | stamp))


def _paths(cls: Any) -> Arbitrary[Any]:
    """Relative paths that stay below the folder they are joined to, since tests write to them."""
    characters = Gen.choose("abcxyzABC019._- é")
    names = Arbitrary.string(characters, min_size=1, max_size=12).filter(lambda s: s.strip(". "))
    return Arbitrary.list(names, min_size=1, max_size=4).map(lambda parts: cls(*parts))


def _prefixed(make: Callable[[str], Any], *versions: Any) -> Scalar:
    """Networks or interfaces, which `make` reads from text such as "10.0.0.1/8"."""
    options = [
        Gen.build("{}/{}".format, Gen.ip_address(v), Gen.integer(0, 32 if v == 4 else 128))
        for v in versions
    ]
    return _plain(lambda cls: Gen.one_of(*options).map(make))


def _plain(build: Callable[[Any], Arbitrary[Any]]) -> Scalar:
    return Scalar(lambda cls, constraints: build(cls))


def _small_ranges(cls: Any) -> Arbitrary[Any]:
    return Gen.build(cls, Arbitrary.integer(), Arbitrary.integer(), Arbitrary.integer().exclude(0))


_NUMERIC = BOUNDS | {"multiple_of", "allow_inf_nan"}
_TEXTUAL = LENGTHS | {"pattern", "ascii_only", "strip_whitespace", "to_lower", "to_upper"}
_HOST = r"[a-z][a-z0-9]{0,9}\.example\.(com|org)"
_URLS = _plain(lambda cls: Gen.regex(rf"https?://{_HOST}(/[a-z0-9_-]{{1,8}}){{0,3}}").map(cls))
_NETWORK = partial(ip_network, strict=False)
_PATHS = ("Path", "PosixPath", "WindowsPath", "PurePath", "PurePosixPath", "PureWindowsPath")

SCALARS: dict[str, Scalar] = {
    "builtins.NoneType": _plain(lambda cls: Gen.of(None)),
    "builtins.bool": _plain(lambda cls: Gen.boolean()),
    "builtins.int": Scalar(integers, _NUMERIC),
    "builtins.float": Scalar(floats, _NUMERIC),
    "builtins.complex": _plain(lambda cls: Gen.complex()),
    "builtins.str": Scalar(strings, _TEXTUAL),
    "builtins.bytes": Scalar(_bytes, LENGTHS),
    "builtins.bytearray": Scalar(_bytes, LENGTHS),
    "builtins.memoryview": Scalar(_bytes, LENGTHS),
    "builtins.range": _plain(_small_ranges),
    "builtins.slice": _plain(_small_ranges),
    "decimal.Decimal": Scalar(decimals, _NUMERIC | {"decimal_places", "max_digits"}),
    "fractions.Fraction": Scalar(fractions, _NUMERIC),
    "numbers.Integral": Scalar(integers, _NUMERIC),
    "numbers.Rational": Scalar(fractions, _NUMERIC),
    "numbers.Real": Scalar(floats, _NUMERIC),
    "numbers.Number": _plain(lambda cls: Gen.integer() | Gen.float() | Gen.complex()),
    "datetime.date": Scalar(
        lambda cls, constraints: Gen.date(*_take_moments(cls, constraints)), BOUNDS
    ),
    "datetime.time": Scalar(_clock_readings, BOUNDS | {"tz"}),
    "datetime.datetime": Scalar(_clock_readings, BOUNDS | {"tz"}),
    "datetime.timedelta": Scalar(
        lambda cls, constraints: Gen.timedelta(*_take_moments(cls, constraints)), BOUNDS
    ),
    "datetime.tzinfo": _plain(lambda cls: Gen.timezone()),
    "datetime.timezone": _plain(_offsets),
    "zoneinfo.ZoneInfo": _plain(lambda cls: Gen.timezone().filter(lambda z: isinstance(z, cls))),
    "uuid.UUID": Scalar(_uuids, frozenset({"uuid_version"})),
    "ipaddress.IPv4Address": _plain(lambda cls: Gen.ip_address(4)),
    "ipaddress.IPv6Address": _plain(lambda cls: Gen.ip_address(6)),
    **{f"ipaddress.IPv{v}Network": _prefixed(_NETWORK, v) for v in (4, 6)},
    **{f"ipaddress.IPv{v}Interface": _prefixed(ip_interface, v) for v in (4, 6)},
    "random.Random": _plain(lambda cls: Gen.integer(0, 2**64 - 1).map(cls)),
    "_io.BytesIO": _plain(lambda cls: Arbitrary.bytes().map(cls)),
    "_io.StringIO": _plain(lambda cls: Arbitrary.string().map(cls)),
    "os.PathLike": _plain(lambda cls: _paths(Path)),
    **{f"pathlib.{name}": _plain(_paths) for name in _PATHS},
    "pydantic.ByteSize": _plain(lambda cls: Gen.integer(0, 2**53).map(cls)),
    "pydantic.SecretBytes": Scalar(_bytes, LENGTHS),
    "pydantic.SecretStr": Scalar(
        lambda cls, constraints: strings(cls, constraints).map(cls), LENGTHS
    ),
    "pydantic.IPvAnyAddress": _plain(lambda cls: Gen.ip_address()),
    "pydantic.IPvAnyNetwork": _prefixed(_NETWORK, 4, 6),
    "pydantic.IPvAnyInterface": _prefixed(ip_interface, 4, 6),
    "pydantic.EmailStr": _plain(lambda cls: Gen.regex(rf"[a-z][a-z0-9]{{0,9}}@{_HOST}")),
    **{f"pydantic.{name}": _URLS for name in ("AnyUrl", "AnyHttpUrl", "HttpUrl")},
}
