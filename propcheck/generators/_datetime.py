"""Dates, times, durations and time zones. Each field is a choice, so that it shrinks by itself."""

from __future__ import annotations

import datetime as dt
import os
import sys
import zlib
import zoneinfo
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from math import floor
from operator import is_not
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from propcheck.engine._bias import any_of
from propcheck.engine._source import Draw, Source, Span, Uniform
from propcheck.generators._base import Bind, out_of_order
from propcheck.generators._combinators import filtered
from propcheck.reporting._show import show

Fields: TypeAlias = tuple[int, ...]
# A field's lowest, highest and simplest values. The highest day depends on the year and month.
# The shrink passes that use `DAYS` know a day or a month by these bounds.
_DATE = ((1, 9999, 2000), (1, 12, 1), (1, None, 1))
_TIME = ((0, 23, 0), (0, 59, 0), (0, 59, 0), (0, 999_999, 0))
_DURATION = ((-999_999_999, 999_999_999, 0), (0, 86_399, 0), (0, 999_999, 0))
_MONTH_LENGTHS = (0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_TICK = dt.timedelta(microseconds=1)

# What the random source favours. A repeat makes a value more likely. The shares in the functions
# below are rough: they only have to bring each kind of edge into a short check.
_MODERN_YEARS = (1968, 1969, 1970, 1999, 2000, 2020, 2024, 2038, 2069)
_YEARS = (1, 99, 999, 1582, 1899, 1900, *_MODERN_YEARS, 2100, 9999)
_DAYS = [(2, 29)] * 3 + [(12, 31)] * 2 + [(2, 28), (3, 1), (12, 30), (1, 1), (1, 2), (1, 31)]
_TIMES = [(0, 0, 0, 0)] * 2 + [(12, 0, 0, 0), (23, 59, 59, 999_999), (23, 59, 59, 0), (0, 0, 0, 1)]

# Simplest first, then daylight saving in both hemispheres, odd offsets and skipped days. Replay
# tokens hold positions in this list, so it must not change.
_NOTABLE_ZONES = """
    UTC Europe/London America/New_York Europe/Berlin Asia/Tokyo Asia/Kolkata Australia/Sydney
    America/Sao_Paulo America/St_Johns Asia/Kathmandu Europe/Dublin Australia/Lord_Howe
    Pacific/Apia Pacific/Kiritimati Pacific/Pago_Pago Africa/Monrovia
"""
_ZONE_WEIGHTS = (2, 1)  # of a notable zone, and of any
_RING = 1 << 32
_NOT_ZONES = {"localtime", "Factory", "posixrules"}

_STEP = dt.timedelta(minutes=15)  # how closely a clock change is located
_SEASON = 92 * 96  # in steps. Hardly any zone has changed and changed back within three months.
_SEASONS = [number * _SEASON * _STEP for number in range(5)]
_HALVES = [-(-_SEASON >> power) * _STEP for power in range(1, _SEASON.bit_length() + 1)]
# From the end of a repeated or skipped stretch, which is usually an hour long.
_NEARBY = [dt.timedelta(minutes=n) for n in (-120, -61, -60, -60, -30, -30, -15, -1, 0, 30)]


def _year(low: int, high: int, random: Uniform) -> int:
    # The rest of a roll that has decided one thing is still even, and decides the next.
    roll = random()
    year = _YEARS[floor(roll / 0.3 * len(_YEARS))] if roll < 0.3 else 1960 + floor(roll * 900) % 90
    return year if low <= year <= high else low + floor(random() * (high - low + 1))


def _notable_date(low: int, high: int, random: Uniform) -> Fields:
    year = _year(low, high, random)
    if (roll := random()) < 0.45:
        month, day = 1 + floor(random() * 12), 31 if roll < 0.135 else 1 + floor(random() * 31)
    else:
        month, day = _DAYS[floor(random() * len(_DAYS))]
        year = year - year % 4 if day == 29 and year - year % 4 >= low else year
    return year, month, day if day <= 28 or day < _MONTH_LENGTHS[month] else _days_in(year, month)


def _notable_time(random: Uniform) -> Fields:
    if (roll := random()) < 0.45:
        return _TIMES[floor(roll / 0.45 * len(_TIMES))]
    hour, minute, second = floor(random() * 24), floor(random() * 60), floor(random() * 60)
    if roll < 0.72:  # on the hour or the minute
        return hour, 0 if roll < 0.58 else minute, 0, 0
    return hour, minute, second, 0 if roll < 0.86 else 500_000


def _notable_duration(random: Uniform) -> Fields:
    days = any_of((0, 0, 0, 0, -1, -1, 1, 7, 30, 365), random)
    seconds = any_of(
        (0, 1, 60, 3600, 86_399, floor(random() * 120), floor(random() * 86_400)), random
    )
    return days, seconds, any_of((0, 0, 0, 1, 1000, 500_000, 999_999), random)


def _days_in(year: int, month: int) -> int:
    is_leap_month = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    return _MONTH_LENGTHS[month] + is_leap_month


class _Fields:
    """Draws fields that lie from `low` to `high`, compared from the left."""

    def __init__(self, source: Source, layout: Sequence[Any], low: Fields, high: Fields) -> None:
        self._source, self._layout = source, layout
        self.low, self.high = low, high
        self._ends = low[0], high[0]
        self._first = source.integer(*self._ends, layout[0][2])
        # Once a field is strictly inside its bounds, those after it have their whole ranges.
        self._free = [source.integer(*field) if field[1] else None for field in layout]
        self._has_days = None in self._free
        self._days = {n: source.integer(1, n, 1) for n in range(28, 32) if self._has_days}
        self._rest = [self._free[at:] for at in range(len(layout) + 1)]

    def draw(self) -> list[Any]:
        low, high = self.low, self.high
        if self._ends == (low[0], high[0]):
            values = [self._first()]
        else:
            values = [self._source.one_integer(low[0], high[0], self._layout[0][2])]
        at_low, at_high = values[0] == low[0], values[0] == high[0]
        while (at_low or at_high) and (at := len(values)) < len(low):
            first, last, simplest = self._layout[at]
            last = high[at] if at_high else last or _days_in(*values)
            values.append(self._source.one_integer(low[at] if at_low else first, last, simplest))
            at_low, at_high = at_low and values[at] == low[at], at_high and values[at] == high[at]
        for free in self._rest[len(values)]:
            values.append(free() if free else self._days[_days_in(*values)]())
        return values

    def favouring(self, propose: Callable[[Uniform], Fields]) -> Draw[list[Any]]:
        def fits(values: Fields) -> bool:
            return self.low <= values <= self.high

        return self._source.span(Span.FIELDS, self._source.favour(self.draw, propose, fits))


def _made(
    kind: type,
    layout: Sequence[Any],
    low: Fields,
    high: Fields,
    propose: Callable[[Uniform], Fields],
) -> Bind[Any]:
    def bind(source: Source) -> Draw[Any]:
        draw = _Fields(source, layout, low, high).favouring(propose)
        return lambda: kind(*draw())

    return bind


def _instant(moment: dt.datetime) -> dt.timedelta:
    """Two datetimes in one zone compare by their clocks, and `astimezone` can overflow."""
    return moment.replace(tzinfo=None) - dt.datetime.min - (moment.utcoffset() or dt.timedelta())


def _standard(bound: Any, kind: type, *, is_low: bool) -> Any:
    """One of NumPy's or pandas's times as the standard library's, rounded into the range."""
    if type(bound).__name__ in ("datetime64", "timedelta64"):
        unit = "D" if kind is dt.date else "us"
        rounded = bound.astype(f"{bound.dtype.kind}8[{unit}]")
        if is_low and rounded < bound:
            rounded += sys.modules["numpy"].timedelta64(1, unit)
        value = rounded.item()
        return value if isinstance(value, kind) else bound  # NaT, or out of Python's range
    if is_low and any(getattr(bound, name, None) for name in ("nanosecond", "nanoseconds")):
        bound += _TICK
    return bound.to_pydatetime(warn=False) if type(bound).__name__ == "Timestamp" else bound


def _bounds(
    call: str, kind: Any, min_value: Any, max_value: Any, *, may_be_aware: bool = False
) -> tuple[Any, Any]:
    min_value = _standard(min_value, kind, is_low=True)
    max_value = _standard(max_value, kind, is_low=False)
    given = [bound for bound in (min_value, max_value) if bound is not None]
    for bound in given:
        if not isinstance(bound, kind) or (kind is dt.date and isinstance(bound, dt.datetime)):
            raise TypeError(
                f"{call} needs {kind.__name__} values for bounds, but got {show(bound)}.\n"
                f"Hint: pass a datetime.{kind.__name__}, or leave the bound out."
            )
    aware = [bound for bound in given if getattr(bound, "tzinfo", None)]
    if aware and (not may_be_aware or aware != given):
        raise ValueError(
            f"{call} got the bounds {show(given)}, with a time zone.\n"
            "Hint: only Gen.datetime(timezones=...) takes aware bounds, and then both must be."
        )
    if len(given) == 2 and (
        _instant(min_value) > _instant(max_value) if aware else min_value > max_value
    ):
        raise out_of_order(call, min_value, max_value)
    return (
        kind.min if min_value is None else min_value,
        kind.max if max_value is None else max_value,
    )


def _date_fields(value: dt.date) -> tuple[int, ...]:
    return value.year, value.month, value.day


def _time_fields(value: dt.time | dt.datetime) -> tuple[int, ...]:
    return value.hour, value.minute, value.second, value.microsecond


def dates(min_value: object, max_value: object) -> Bind[dt.date]:
    low, high = map(_date_fields, _bounds("Gen.date", dt.date, min_value, max_value))
    return _made(dt.date, _DATE, low, high, partial(_notable_date, low[0], high[0]))


def _files(folder: str, prefix: str = "") -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield prefix + entry.name
            elif not entry.is_symlink() and prefix + entry.name not in ("posix", "right"):
                yield from _files(entry.path, f"{prefix}{entry.name}/")


@cache
def _ring() -> tuple[list[int], list[str]]:
    """Every zone at a place that comes from its name, so that a new zone displaces few others.

    `available_timezones` opens every file, which takes longer than a check. This lists the same
    places, and leaves the few files that are not zones to be found out when they are drawn.
    """
    names = set(chain.from_iterable(map(_files, zoneinfo.TZPATH)))
    with suppress(ImportError, OSError):
        import tzdata  # type: ignore[import-not-found, import-untyped, unused-ignore]

        names.update(tzdata.__loader__.get_data(f"{tzdata.__path__[0]}/zones").decode().split())
    ring = sorted((zlib.crc32(os.fsencode(name)), name) for name in names - _NOT_ZONES)
    return [place for place, _ in ring], [name for _, name in ring]


@cache  # `ZoneInfo` itself keeps only eight, and reads the others again
def _zone(position: int) -> ZoneInfo:
    names = _ring()[1]
    try:
        return ZoneInfo(names[position % len(names)])
    except (ValueError, OSError):
        return _zone(position + 1)


def time_zones() -> Bind[ZoneInfo]:
    if not (places := _ring()[0]):
        raise ValueError(
            "Gen.timezone found no time zone data on this machine.\n"
            "Hint: install the tzdata package."
        )
    notable = [ZoneInfo(name) for name in _NOTABLE_ZONES.split()]

    def bind(source: Source) -> Draw[ZoneInfo]:
        place = source.even(_RING)
        return source.either(
            _ZONE_WEIGHTS, [source.item(notable), lambda: _zone(bisect_left(places, place()))]
        )

    return bind


def _near_clock_change(zone: dt.tzinfo, year: int, random: Uniform) -> dt.datetime | None:
    """A time in or next to a fold or gap of that year, if there is one."""
    if not 1 < year < 9999:
        return None
    start = dt.datetime(year, 1, 1, tzinfo=zone)
    offsets = [zone.utcoffset(start + season) for season in _SEASONS]
    if offsets.count(offsets[0]) == len(offsets):
        return None
    number = any_of([n for n in range(4) if offsets[n] != offsets[n + 1]], random)
    before, offset = start + _SEASONS[number], offsets[number]
    for half in _HALVES:
        if zone.utcoffset(middle := before + half) == offset:
            before = middle
    return before + _STEP + any_of(_NEARBY, random)


def _need_zone(call: str, zone: object) -> None:
    if not isinstance(zone, dt.tzinfo):
        raise TypeError(
            f"{call} needs time zones from timezones=, but got {show(zone)}.\n"
            "Hint: use Gen.timezone(), or Gen.of(ZoneInfo('Europe/Paris'))."
        )


def times(min_value: object, max_value: object, zones: Bind[Any] | None) -> Bind[dt.time]:
    low, high = map(_time_fields, _bounds("Gen.time", dt.time, min_value, max_value))
    naive: Bind[dt.time] = _made(dt.time, _TIME, low, high, _notable_time)
    if zones is None:
        return naive

    def bind(source: Source) -> Draw[dt.time]:
        zones_drawn, clock = zones(source), naive(source)

        def draw() -> dt.time:
            if (zone := zones_drawn()) is not None:
                _need_zone("Gen.time", zone)
            return clock().replace(tzinfo=zone)

        return source.span(Span.FIELDS, draw)

    return bind


def durations(min_value: object, max_value: object) -> Bind[dt.timedelta]:
    bounds = _bounds("Gen.timedelta", dt.timedelta, min_value, max_value)
    low, high = ((bound.days, bound.seconds, bound.microseconds) for bound in bounds)
    return _made(dt.timedelta, _DURATION, low, high, _notable_duration)


def _clock_fields(moment: dt.datetime) -> Fields:
    return _date_fields(moment) + _time_fields(moment)


def _fixed(moment: dt.datetime) -> dt.datetime:
    """The same instant, in a zone where adding to the clock adds to the instant."""
    return moment.replace(tzinfo=dt.timezone(moment.utcoffset() or dt.timedelta()))


def _furthest_clock(bound: dt.datetime, zone: dt.tzinfo, furthest: Callable[..., Any]) -> Fields:
    """In a repeated hour, instants inside a bound have clocks that are outside it."""
    if not bound.tzinfo:
        return _clock_fields(bound)
    try:
        local = _fixed(bound).astimezone(zone)
        other = _instant(local) - _instant(local.replace(fold=1 - local.fold))
        return _clock_fields(local + furthest(dt.timedelta(), other))
    except OverflowError:
        return _clock_fields(dt.datetime.min if bound.year == 1 else dt.datetime.max)


def _brought_within(
    moment: dt.datetime, first: dt.datetime, last: dt.datetime
) -> dt.datetime | None:
    """Near a clock change few clocks may be in range, so the rest are wrapped round into it."""
    instant = _instant(moment)
    is_early = first.tzinfo and instant < _instant(first)
    if not is_early and not (last.tzinfo and instant > _instant(last)):
        return moment
    bound = first if is_early else last
    excess = abs(instant - _instant(bound)) % max(_TICK, _instant(last) - _instant(first) + _TICK)
    try:
        return (_fixed(bound) + (excess if is_early else -excess)).astimezone(moment.tzinfo)
    except OverflowError:
        return None


def _notable_moment(low: int, high: int, random: Uniform) -> Fields:
    return _notable_date(low, high, random) + _notable_time(random)


def datetimes(min_value: Any, max_value: Any, zones: Bind[Any] | None) -> Bind[Any]:
    first, last = _bounds(
        "Gen.datetime", dt.datetime, min_value, max_value, may_be_aware=bool(zones)
    )
    layout, low, high = _DATE + _TIME, _clock_fields(first), _clock_fields(last)
    if zones is None:
        return _made(dt.datetime, layout, low, high, partial(_notable_moment, low[0], high[0]))
    is_aware = bool(first.tzinfo or last.tzinfo)

    def bind(source: Source) -> Draw[dt.datetime | None]:
        zone: Any = None

        def propose(random: Uniform) -> Fields:
            if zone and random() < 0.6:
                moment = _near_clock_change(zone, _year(low[0], high[0], random), random)
                if moment:
                    return _clock_fields(moment)
            return _notable_moment(low[0], high[0], random)

        fields = _Fields(source, layout, low, high)
        zones_drawn, clock, fold = zones(source), fields.favouring(propose), source.pick(2)

        def draw() -> dt.datetime | None:
            nonlocal zone
            zone = zones_drawn()
            if not isinstance(zone, dt.tzinfo) and (zone is not None or is_aware):
                _need_zone("Gen.datetime", zone)
            if is_aware:
                ends = _furthest_clock(first, zone, min), _furthest_clock(last, zone, max)
                fields.low, fields.high = sorted(map(tuple, ends))
            moment = dt.datetime(*clock(), zone, fold=fold())  # type: ignore[misc]
            return _brought_within(moment, first, last) if is_aware else moment

        return source.span(Span.FIELDS, draw)

    return filtered(bind, partial(is_not, None), "range of datetimes") if is_aware else bind
