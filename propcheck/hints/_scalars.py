"""The types that hold no other type, by name, so that none has to be imported to be known."""

import datetime as dt
import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from ipaddress import ip_interface, ip_network
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.generators._arbitrary import Arbitrary, Gen, only_some
from propcheck.generators._numbers import MOST_DIGITS
from propcheck.generators._text import Chars, without_surrogates
from propcheck.hints._annotations import ARRAY_PACKAGES, package_of
from propcheck.hints._constraints import (
    BOUNDS,
    LENGTHS,
    Constraint,
    Constraints,
    exact,
    is_past_or_future,
    pydantic_validator,
    require_room,
)
from propcheck.hints._markers import instant
from propcheck.hints._patterns import matching

_WHOLE_FLOATS = 2**53  # Up to here, every whole number is a float.
_MOMENTS = (dt.date, dt.datetime, dt.time, dt.timedelta)
_HOST = r"[a-z][a-z0-9]{0,9}\.example\.(com|org)"  # reserved, since tests may connect to it
# Where there is no room for that, endings that no country or registry can be given.
_SHORT_TOP, _LONGEST_SHORT = r"\.zz?", 64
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
    if constraints.of("multiple_of"):
        return _float_multiples(constraints.remaining())
    if math.isnan in constraints.limits("func"):
        return Gen.of(math.nan)
    if math.isinf in constraints.limits("func"):
        return Gen.of(math.inf, -math.inf)
    special = None if all(constraints.take("allow_inf_nan")) else False
    return Gen.float(*_take_float_bounds(constraints), allow_nan=special, allow_infinity=special)


def _float_multiples(constraints: Constraints) -> Arbitrary[float]:
    """One float for each multiple. Rounding can spoil one or cross a bound, so a filter follows."""
    multiples = Constraints(constraints.of("multiple_of"))
    step = _common_multiple([_simplest(each.limit) for each in multiples.all])
    low, high = _take_counts(constraints, step)
    most = min(_WHOLE_FLOATS, Fraction(sys.float_info.max) // step)
    low = min(high or 0, 0) - most if low is None else low
    high = max(low, 0) + most if high is None else high

    def multiple(count: int) -> float:
        # 0.7 / 0.1 is no whole number, but the next float up divides evenly.
        if multiples(nearest := count * step.numerator / step.denominator):
            return nearest
        beside = (math.nextafter(nearest, way) for way in (math.inf, -math.inf))
        return next(filter(multiples, beside), nearest)

    # Floats beside these may count as multiples too, as `0.1 * 3` does for pydantic.
    return only_some(Gen.integer(low, high).map(multiple))


def _simplest(step: Any) -> Fraction:
    """A third for `1 / 3`, whose digits would never add up to 1."""
    simple = exact(step).limit_denominator(1000)
    return simple if isinstance(step, float) and float(simple) == step else exact(step)


def array_scalars(cls: Any, constraints: Constraints) -> Arbitrary[Any] | None:
    """NumPy's integers and floats within bounds, which stay on for what converting may cross."""
    numpy, pending = sys.modules["numpy"], constraints.remaining()
    if not pending.of(*BOUNDS, "multiple_of") or cls not in numpy.sctypeDict.values():
        return None
    if numpy.dtype(cls).kind in "iu":
        limits = numpy.iinfo(cls)
        pending.unmet += [Constraint("ge", limits.min, cls), Constraint("le", limits.max, cls)]
        return integers(int, pending).map(cls)
    if numpy.dtype(cls).kind == "f" and not pending.of("multiple_of"):
        width: Any = min(64, numpy.finfo(cls).bits)
        return Gen.float(*_take_float_bounds(pending), width=width).map(cls)
    return None


def fractions(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    constraints.take("allow_inf_nan")
    if steps := constraints.take("multiple_of"):
        step = _common_multiple(steps)
        return Gen.integer(*_take_counts(constraints, step)).map(lambda count: count * step)
    return Gen.fraction(*take_bounds(constraints, exact))


def decimals(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    constraints.take("allow_inf_nan")
    constraints.take("whole_digits")
    # pydantic divides in the current context, and so turns down multiples with many digits.
    rounded = [each for each in constraints.of("multiple_of") if each.is_pydantic]
    steps = constraints.take("multiple_of")
    places = min(constraints.take("decimal_places"), default=None)
    digits = min(constraints.take("max_digits"), default=None)
    if max(places or 0, digits or 0) > MOST_DIGITS:
        raise ValueError(f"the limit is {MOST_DIGITS:,} digits")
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
    constraints.unmet += rounded
    return Arbitrary.one_of(*options)


def take_bounds(constraints: Constraints, convert: Callable[[Any], Any]) -> tuple[Any, Any]:
    """The tightest bounds, both included. One that is to be left out stays on as a filter."""
    lows = constraints.take("ge") + constraints.limits("gt")
    highs = constraints.take("le") + constraints.limits("lt")
    low = max((convert(at) for at in lows if at != -math.inf), key=instant, default=None)
    high = min((convert(at) for at in highs if at != math.inf), key=instant, default=None)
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
        pending = _with_moments(cls, pending) if cls in _MOMENTS else pending
        values = [*take_bounds(pending, converters.get(cls, lambda bound: bound))]
    if package_of(cls) in ARRAY_PACKAGES:  # A bound is often given as a plain number.
        values = [each for bound in values if bound is not None for each in _converted(cls, bound)]
    distinct = {repr(value): value for value in values if value is not None}
    return list(filter(constraints, distinct.values()))


def _converted(cls: Any, value: Any) -> list[Any]:
    numpy = sys.modules["numpy"]
    if numpy.dtype(cls).kind in "iu" and not numpy.iinfo(cls).min <= value <= numpy.iinfo(cls).max:
        return []  # NumPy 1 would wrap it round.
    try:
        return [cls(value)]
    except (OverflowError, TypeError):
        return []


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


# Hardly any text passes these as filters, so they choose the characters as well. With each is the
# name that replay tokens know its alphabet by, and what a character needs before it to pass.
_ALPHABETS = {
    str.isdigit: ("30:39", ""),
    str.isdecimal: ("30:39", ""),
    str.isnumeric: ("30:39", ""),
    str.islower: ("61:7a", "a"),
    str.isupper: ("41:5a", "A"),
    str.isascii: ("0:7f", ""),
}
_LAST_NOTABLE = 0x2FFFF  # No character after this is a digit or has a case.


def strings(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    changes = {"to_lower": str.lower, "to_upper": str.upper}
    change = next((f for kind, f in changes.items() if any(constraints.limits(kind))), None)
    if patterns := constraints.of("pattern"):
        everything = constraints.remaining()
        for kind in ("pattern", *changes):
            constraints.take(kind)
        constraints.unmet += patterns[1:]
        text = matching(patterns[0].limit, "search", **constraints.take_sizes())
        if change is None:
            return text
        # pydantic changes the case after it has matched, so the pattern may ask for the other one.
        return text.map(lambda value: changed if everything(changed := change(value)) else value)
    stated = constraints.limits("func") + [str.isascii] * any(constraints.take("ascii_only"))
    tests = tuple(test for test in _ALPHABETS if test in stated)
    chars = Gen.char()._same(_passing(tests), "filter", tests[0]) if tests else Gen.char()
    if change:  # A change of case can change the length, so lengths stay on.
        return Arbitrary.string(chars, **constraints.remaining().take_sizes()).map(change)
    return Arbitrary.string(chars, **constraints.take_sizes())


@cache
def _passing(tests: tuple[Any, ...]) -> Chars:
    """The characters that text which passes all these tests may hold."""
    last = 0x80 if str.isascii in tests else _LAST_NOTABLE
    chars = [*map(chr, range(last + 1))]
    verdicts = [map(test, map(_ALPHABETS[test][1].__add__, chars)) for test in tests]
    ranges, start = [], 0
    for passes, run in groupby(map(all, zip(*verdicts, strict=True))):
        stop = start + len([*run])
        ranges += [(start, LAST_CODE if stop > last else stop - 1)] * passes
        start = stop
    if not ranges:
        raise ValueError("no value meets them all")
    return Chars(Alphabet(without_surrogates(ranges), name=_ALPHABETS[tests[0]][0]))


class Scalar(NamedTuple):
    """How to generate a class under some constraints, and which kinds make sense for it."""

    build: Callable[[Any, Constraints], Arbitrary[Any]]
    kinds: frozenset[str] = frozenset()


def _bytes(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    data = Arbitrary.bytes(**constraints.take_sizes())
    return data if cls is bytes else data.map(cls)


def _with_moments(cls: Any, constraints: Constraints) -> Constraints:
    """The bounds as values of `cls`. pydantic takes a date for a datetime, and text for either."""
    bounds = []
    for each in constraints.of(*BOUNDS):
        limit = each.limit
        if not isinstance(limit, cls) or isinstance(limit, dt.datetime) != (cls is dt.datetime):
            if not each.is_pydantic:
                raise TypeError(f"{limit!r} is not a {cls.__name__}")
            limit = pydantic_validator(cls.__name__).validate_python(limit)
        bounds.append(replace(each, limit=limit))
    return Constraints(bounds)


def _moments(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    """Dates, times or durations: naive, unless a constraint or a bound has a zone."""
    make: Callable[..., Arbitrary[Any]] = getattr(Gen, cls.__name__)
    bounds = _with_moments(cls, constraints)
    zones = [getattr(each.limit, "tzinfo", None) for each in bounds.all]
    zone = next(iter([*constraints.limits("tz"), *filter(None, zones)]), None)
    zone = next(filter(None, zones), ...) if zone is ... else zone
    zone = ZoneInfo(zone) if isinstance(zone, str) else zone
    # Where only one of a value and its bound has a zone, pydantic compares their clock readings.
    for each, own in zip(bounds.all, zones, strict=True):
        if (own is None) != (zone is None) and not each.is_pydantic:
            word = "without" if zone is None else "with"
            raise TypeError(f"a value {word} a time zone needs bounds {word} one")

    def local(bound: Any) -> Any:
        if cls is dt.datetime and isinstance(zone, dt.tzinfo):
            return bound.astimezone(zone) if bound.tzinfo else bound.replace(tzinfo=zone)
        return bound.replace(tzinfo=None) if any(zones) else bound

    low, high = take_bounds(bounds, local)
    if zone is None:
        for kind in ("ge", "le"):
            constraints.take(kind)
        is_cut_off = any(is_past_or_future(each) for each in bounds.all)
        return only_some(make(low, high)) if is_cut_off else make(low, high)
    if cls is dt.datetime:
        return make(low, high, timezones=Gen.timezone() if zone is ... else Gen.of(zone))
    offsets = _offsets(dt.timezone) if zone is ... else Gen.of(zone)
    return Gen.build(lambda time, zone: time.replace(tzinfo=zone), make(low, high), offsets)


def _offsets(cls: Any) -> Arbitrary[Any]:
    quarters = Gen.integer(-48, 56)
    return only_some(quarters.map(lambda count: cls(dt.timedelta(minutes=15 * count))))


def _uuids(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    return Gen.uuid(*constraints.limits("uuid_version")[:1])


def _paths(cls: Any) -> Arbitrary[Any]:
    """Relative paths that stay below the folder they are joined to, since tests write to them."""
    characters = Gen.choose("abcxyzABC019._- é")
    names = Arbitrary.string(characters, min_size=1, max_size=12).filter(lambda s: s.strip(". "))
    return only_some(Arbitrary.list(names, min_size=1, max_size=4).map(lambda parts: cls(*parts)))


def _urls(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    if not constraints.unmet:
        return Gen.regex(rf"https?://{_HOST}(/[a-z0-9_-]{{1,8}}){{0,3}}").map(cls)
    own, sizes = cls._constraints, constraints.take_sizes()
    schemes = next(reversed(constraints.take("allowed_schemes")), None) or ["http", "https"]
    if own.max_length and sizes["max_size"]:
        sizes["max_size"] = min(sizes["max_size"], own.max_length)
    # There is always a path, since pydantic would add a "/" to the length.
    start = f"({'|'.join(map(re.escape, schemes))})://"
    pattern = start + rf"([a-z]\.test|{_HOST})/([a-z0-9_-][a-z0-9/_-]*)?"
    return _addresses(sizes, pattern, start + rf"[a-z]({_SHORT_TOP})?/").map(cls)


def _emails(cls: Any, constraints: Constraints) -> Arbitrary[Any]:
    if not constraints.unmet:
        return Gen.regex(rf"[a-z][a-z0-9]{{0,9}}@{_HOST}")
    # Within the limits of RFC 5321: 64 characters before the "@", 63 in a label and 254 in all.
    pattern = r"[a-z][a-z0-9]{0,63}@([a-z][a-z0-9]{0,57}\.){0,3}example\.(com|org)"
    return _addresses(constraints.take_sizes(), pattern, rf"[a-z][a-z0-9]*@[a-z]{_SHORT_TOP}")


def _addresses(sizes: dict[str, Any], usual: str, short: str) -> Arbitrary[Any]:
    with suppress(ValueError):
        return only_some(Gen.regex(usual, **sizes))
    if sizes["max_size"] is not None and sizes["max_size"] < _LONGEST_SHORT:
        with suppress(ValueError):
            return only_some(Gen.regex(short, **sizes))
    raise ValueError("propcheck can make no address of such a length")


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
_URLS = Scalar(_urls, LENGTHS | {"allowed_schemes"})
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
    "collections.Buffer": Scalar(lambda cls, constraints: _bytes(bytes, constraints), LENGTHS),
    "builtins.range": _plain(_small_ranges),
    "builtins.slice": _plain(lambda cls: only_some(_small_ranges(cls))),
    "decimal.Decimal": Scalar(
        decimals, _NUMERIC | {"decimal_places", "max_digits", "whole_digits"}
    ),
    "fractions.Fraction": Scalar(fractions, _NUMERIC),
    "numbers.Integral": Scalar(integers, _NUMERIC),
    "numbers.Rational": Scalar(fractions, _NUMERIC),
    "numbers.Real": Scalar(floats, _NUMERIC),
    "numbers.Number": _plain(lambda cls: Gen.integer() | Gen.float() | Gen.complex()),
    "datetime.date": Scalar(_moments, BOUNDS),
    "datetime.time": Scalar(_moments, BOUNDS | {"tz"}),
    "datetime.datetime": Scalar(_moments, BOUNDS | {"tz"}),
    "datetime.timedelta": Scalar(_moments, BOUNDS),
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
    "pydantic.EmailStr": Scalar(_emails, LENGTHS),
    **{f"pydantic.{name}": _URLS for name in ("AnyUrl", "AnyHttpUrl", "HttpUrl")},
}
