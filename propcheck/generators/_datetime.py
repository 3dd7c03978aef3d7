"""Dates, times and durations, drawn field by field so that each field shrinks by itself."""

from __future__ import annotations

import calendar
import datetime as dt
import zlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from math import floor
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from propcheck.engine._bias import any_of
from propcheck.engine._source import Draw, Source, Span, Uniform
from propcheck.generators._base import Bind, need_order
from propcheck.generators._combinators import filtered, mapped
from propcheck.reporting._show import show

# Simplest first, then daylight saving in both hemispheres, odd offsets and skipped days. Replay
# tokens hold positions in this list, so it must not change.
_NOTABLE = """
    UTC Europe/London America/New_York Europe/Berlin Asia/Tokyo Asia/Kolkata Australia/Sydney
    America/Sao_Paulo America/St_Johns Asia/Kathmandu Europe/Dublin Australia/Lord_Howe
    Pacific/Apia Pacific/Kiritimati Pacific/Pago_Pago Africa/Monrovia
"""
_WEIGHTS = (2, 1)
_RING = 1 << 32


@cache
def _ring() -> list[tuple[int, str]]:
    """Every zone at a place that comes from its name, so that a new zone displaces few others."""
    names = available_timezones() - {"localtime", "Factory", "posixrules"}
    return sorted((zlib.crc32(name.encode()), name) for name in names)


def zones() -> Bind[ZoneInfo]:
    if not (ring := _ring()):
        raise ValueError(
            "Gen.timezone found no time zone data on this machine.\n"
            "Hint: install the tzdata package."
        )
    notable = [ZoneInfo(name) for name in _NOTABLE.split()]

    def bind(source: Source) -> Draw[ZoneInfo]:
        position, place = source.pick(len(notable)), source.even(_RING)
        return source.either(
            _WEIGHTS,
            [
                lambda: notable[position()],
                lambda: ZoneInfo(ring[bisect_left(ring, (place(), "")) % len(ring)][1]),
            ],
        )

    return bind


def near_clock_change(zone: dt.tzinfo, year: int, random: Uniform) -> dt.datetime | None:
    """A naive time in or next to a fold or gap of that year, if there is one."""
    if not 1 < year < 9999:
        return None
    start = dt.datetime(year, 1, 1, tzinfo=dt.UTC)

    def clock(second: int) -> dt.datetime:
        return (start + dt.timedelta(seconds=second)).astimezone(zone)

    month = 61 * 43_200
    offsets = [clock(number * month).utcoffset() for number in range(13)]
    changes = [number for number in range(12) if offsets[number] != offsets[number + 1]]
    if not changes:
        return None
    number = any_of(changes, random)
    seconds = range(number * month, (number + 1) * month)
    passed = bisect_left(seconds, True, key=lambda at: clock(at).utcoffset() != offsets[number])
    minutes = any_of((-60, -30, -30, -1, 0, 0, 15, 30, 60), random)
    return clock(seconds.start + passed).replace(tzinfo=None) + dt.timedelta(minutes=minutes)


Fields: TypeAlias = Sequence[int]
# A field's lowest, highest and simplest values. The highest day depends on the year and month.
_DATE = ((1, 9999, 2000), (1, 12, 1), (1, None, 1))
_TIME = ((0, 23, 0), (0, 59, 0), (0, 59, 0), (0, 999_999, 0))
_DURATION = ((-999_999_999, 999_999_999, 0), (0, 86_399, 0), (0, 999_999, 0))

# What the random source favours. A repeat makes a value more likely.
_MODERN_YEARS = (1968, 1969, 1970, 1999, 2000, 2020, 2024, 2038, 2069)
_YEARS = (1, 99, 999, 1582, 1899, 1900, *_MODERN_YEARS, 2100, 9999)
_DAYS = [(2, 29)] * 3 + [(12, 31)] * 2 + [(2, 28), (3, 1), (12, 30), (1, 1), (1, 2), (1, 31)]
_TIMES = [(0, 0, 0, 0)] * 2 + [(12, 0, 0, 0), (23, 59, 59, 999_999), (23, 59, 59, 0), (0, 0, 0, 1)]


def _year(low: int, high: int, random: Uniform) -> int:
    year = any_of(_YEARS, random) if random() < 0.3 else 1960 + floor(random() * 90)
    return year if low <= year <= high else low + floor(random() * (high - low + 1))


def _notable_date(low: int, high: int, random: Uniform) -> Fields:
    year = _year(low, high, random)
    if random() < 0.45:
        return year, 1 + floor(random() * 12), 31 if random() < 0.3 else 1 + floor(random() * 31)
    month, day = any_of(_DAYS, random)
    return year - year % 4 if day == 29 and year - year % 4 >= low else year, month, day


def _notable_time(random: Uniform) -> Fields:
    if random() < 0.45:
        return any_of(_TIMES, random)
    hour, minute, second = (floor(random() * limit) for limit in (24, 60, 60))
    return hour, *any_of(
        ((0, 0, 0), (minute, 0, 0), (minute, second, 0), (minute, second, 500_000)), random
    )


def _notable_duration(random: Uniform) -> Fields:
    days = any_of((0, 0, 0, 0, -1, -1, 1, 7, 30, 365), random)
    seconds = any_of(
        (0, 1, 60, 3600, 86_399, floor(random() * 120), floor(random() * 86_400)), random
    )
    return days, seconds, any_of((0, 0, 0, 1, 1000, 500_000, 999_999), random)


def _fields(
    source: Source,
    layout: Sequence[Any],
    low: Fields,
    high: Fields,
    propose: Callable[[Uniform], Fields],
) -> Draw[list[Any]]:
    """Fields that lie from `low` to `high`, compared from the left."""

    def draw() -> list[int]:
        values: list[int] = []
        at_low = at_high = True
        for (first, last, simplest), lowest, highest in zip(layout, low, high, strict=True):
            last = calendar.monthrange(*values)[1] if last is None else last
            value = source.one_integer(
                lowest if at_low else first, highest if at_high else last, simplest
            )
            at_low, at_high = at_low and value == lowest, at_high and value == highest
            values.append(value)
        return values

    return source.span(Span.FIELDS, source.favour(draw, propose))


def _bounds(
    call: str, kind: Any, min_value: Any, max_value: Any, *, may_be_aware: bool = False
) -> tuple[Any, Any]:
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
    need_order(call, min_value, max_value)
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
    return mapped(
        lambda source: _fields(
            source, _DATE, low, high, lambda r: _notable_date(low[0], high[0], r)
        ),
        lambda values: dt.date(*values),
    )


def times(min_value: object, max_value: object) -> Bind[dt.time]:
    low, high = map(_time_fields, _bounds("Gen.time", dt.time, min_value, max_value))
    return mapped(
        lambda source: _fields(source, _TIME, low, high, _notable_time),
        lambda values: dt.time(*values),
    )


def durations(min_value: object, max_value: object) -> Bind[dt.timedelta]:
    bounds = _bounds("Gen.timedelta", dt.timedelta, min_value, max_value)
    low, high = ((bound.days, bound.seconds, bound.microseconds) for bound in bounds)
    return mapped(
        lambda source: _fields(source, _DURATION, low, high, _notable_duration),
        lambda values: dt.timedelta(*values),
    )


def _wall_clock(bound: dt.datetime, zone: dt.tzinfo | None) -> tuple[int, ...]:
    if bound.tzinfo:
        try:
            bound = bound.astimezone(zone)
        except OverflowError:
            bound = dt.datetime.min if bound.year == 1 else dt.datetime.max
    return _date_fields(bound) + _time_fields(bound)


def _moments(
    source: Source, first: dt.datetime, last: dt.datetime, zone: dt.tzinfo | None
) -> Draw[dt.datetime]:
    # Aware bounds on either side of a fold can change places on the clock.
    low, high = sorted([_wall_clock(first, zone), _wall_clock(last, zone)])

    def propose(random: Uniform) -> Fields:
        if zone and random() < 0.6:
            moment = near_clock_change(zone, _year(low[0], high[0], random), random)
            if moment:
                return _wall_clock(moment, None)
        return *_notable_date(low[0], high[0], random), *_notable_time(random)

    values = _fields(source, _DATE + _TIME, low, high, propose)
    return lambda: dt.datetime(*values())


def datetimes(min_value: Any, max_value: Any, zones: Bind[Any] | None) -> Bind[dt.datetime]:
    first, last = _bounds(
        "Gen.datetime", dt.datetime, min_value, max_value, may_be_aware=bool(zones)
    )
    if zones is None:
        return lambda source: _moments(source, first, last, None)
    is_aware = bool(first.tzinfo or last.tzinfo)

    def bind(source: Source) -> Draw[dt.datetime]:
        zones_drawn, fold = zones(source), source.pick(2)

        def draw() -> dt.datetime:
            zone = zones_drawn()
            if not isinstance(zone, dt.tzinfo) and (zone is not None or is_aware):
                raise TypeError(
                    f"Gen.datetime needs time zones from timezones=, but got {show(zone)}.\n"
                    "Hint: use Gen.timezone(), or Gen.of(ZoneInfo('Europe/Paris'))."
                )
            return _moments(source, first, last, zone)().replace(tzinfo=zone, fold=fold())

        return source.span(Span.FIELDS, draw)

    def is_within(moment: dt.datetime) -> bool:
        # Two values in one zone compare by their clocks, and others as instants. Both must agree.
        instant = moment.replace(tzinfo=dt.timezone(moment.utcoffset() or dt.timedelta()))
        return all(
            (min_value is None or min_value <= value) and (max_value is None or value <= max_value)
            for value in (moment, instant)
        )

    return filtered(bind, is_within, "range of datetimes") if is_aware else bind
