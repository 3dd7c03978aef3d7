"""The types that hold no other type, by name, so that none has to be imported to be known."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from ipaddress import ip_interface, ip_network
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._numbers import decimals, floats, fractions, integers, take_bounds
from propcheck.hints._rules import BOUNDS, LENGTHS, Rules
from propcheck.hints._text import strings


class Scalar(NamedTuple):
    """How to generate a class under some rules, and which kinds of rule make sense for it."""

    build: Callable[[Any, Rules], Arbitrary[Any]]
    kinds: frozenset[str] = frozenset()


def _bytes(cls: Any, rules: Rules) -> Arbitrary[Any]:
    data = Arbitrary.bytes(**rules.take_sizes())
    return data if cls is bytes else data.map(cls)


def _take_moments(cls: Any, rules: Rules, zone: dt.tzinfo | None = None) -> tuple[Any, Any]:
    def naive(bound: Any) -> Any:
        if not isinstance(bound, cls) or isinstance(bound, dt.datetime) != (cls is dt.datetime):
            raise TypeError(f"{bound!r} is not a {cls.__name__}")
        if zone is None or bound.tzinfo is None:
            return bound
        return (bound.astimezone(zone) if cls is dt.datetime else bound).replace(tzinfo=None)

    return take_bounds(rules, naive)


def _clock_readings(cls: Any, rules: Rules) -> Arbitrary[Any]:
    """Times or datetimes: naive, unless a rule or a bound has a zone."""
    make: Any = Gen.datetime if cls is dt.datetime else Gen.time
    bounds = [bound for kind in sorted(BOUNDS) for bound in rules.limits(kind)]
    bound_zones = [bound.tzinfo for bound in bounds if getattr(bound, "tzinfo", None)]
    zone = next(iter(rules.limits("tz") + bound_zones), None)
    if zone is None:
        return make(*_take_moments(cls, rules))  # type: ignore[no-any-return]
    if zone is ... and bound_zones:
        zone = bound_zones[0]
    if isinstance(zone, str):
        zone = ZoneInfo(zone)
    if bounds and not bound_zones:
        raise TypeError("a value with a time zone needs bounds with one")
    # Clocks change, so a reading between the bounds can be a moment outside: the rules stay on.
    low, high = _take_moments(cls, rules.remaining(), None if zone is ... else zone)
    zones: Any = Gen.timezone() if zone is ... else Gen.of(zone)
    if cls is dt.datetime:
        return Gen.datetime(low, high, timezones=zones)
    zones = _offsets(dt.timezone) if zone is ... else zones
    return Gen.build(lambda time, zone: time.replace(tzinfo=zone), Gen.time(low, high), zones)


def _offsets(cls: Any) -> Arbitrary[Any]:
    return Gen.integer(-48, 56).map(lambda quarters: cls(dt.timedelta(minutes=15 * quarters)))


def _uuids(cls: Any, rules: Rules) -> Arbitrary[Any]:
    if not (versions := rules.limits("uuid_version")):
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
    return Scalar(lambda cls, rules: build(cls))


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
    "datetime.date": Scalar(lambda cls, rules: Gen.date(*_take_moments(cls, rules)), BOUNDS),
    "datetime.time": Scalar(_clock_readings, BOUNDS | {"tz"}),
    "datetime.datetime": Scalar(_clock_readings, BOUNDS | {"tz"}),
    "datetime.timedelta": Scalar(
        lambda cls, rules: Gen.timedelta(*_take_moments(cls, rules)), BOUNDS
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
    "pydantic.SecretStr": Scalar(lambda cls, rules: strings(cls, rules).map(cls), LENGTHS),
    "pydantic.IPvAnyAddress": _plain(lambda cls: Gen.ip_address()),
    "pydantic.IPvAnyNetwork": _prefixed(_NETWORK, 4, 6),
    "pydantic.IPvAnyInterface": _prefixed(ip_interface, 4, 6),
    "pydantic.EmailStr": _plain(lambda cls: Gen.regex(rf"[a-z][a-z0-9]{{0,9}}@{_HOST}")),
    **{f"pydantic.{name}": _URLS for name in ("AnyUrl", "AnyHttpUrl", "HttpUrl")},
}
