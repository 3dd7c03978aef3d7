"""Strategies for dates, times and time zones."""

from __future__ import annotations

import datetime as dt
from contextlib import suppress
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from propcheck.generators._arbitrary import Gen
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import Made, bind_of, defines, none, sampled_from
from propcheck.reporting._show import show


def _need_all(kind: type, *bounds: object) -> None:
    for bound in bounds:
        need(isinstance(bound, kind), f"A bound must be a {kind.__name__}, but got {show(bound)}.")


@defines
def dates(min_value: dt.date = dt.date.min, max_value: dt.date = dt.date.max) -> Made:
    _need_all(dt.date, min_value, max_value)
    return Gen.date(min_value, max_value)


@defines
def timedeltas(
    min_value: dt.timedelta = dt.timedelta.min, max_value: dt.timedelta = dt.timedelta.max
) -> Made:
    _need_all(dt.timedelta, min_value, max_value)
    return Gen.timedelta(min_value, max_value)


def _in_zone(naive: Any, zone: Any, is_second: bool) -> Any:
    if hasattr(zone, "localize") and isinstance(naive, dt.datetime):  # pytz ignores the fold
        try:
            return zone.localize(naive, is_dst=not is_second)
        except OverflowError:
            return None
    return naive.replace(tzinfo=zone, fold=is_second)


@defines
def times(
    min_value: dt.time = dt.time.min,
    max_value: dt.time = dt.time.max,
    *,
    timezones: Any = none(),  # noqa: B008
) -> Made:
    _need_all(dt.time, min_value, max_value)
    need(not min_value.tzinfo and not max_value.tzinfo, "The bounds of times must be naive.")
    return Gen.build(_in_zone, Gen.time(min_value, max_value), timezones, Gen.boolean())


def _exists(moment: dt.datetime) -> bool:
    if moment.tzinfo is None:
        return True
    with suppress(OverflowError):
        again = moment.astimezone(dt.UTC).astimezone(moment.tzinfo)
        return again.replace(tzinfo=None) == moment.replace(tzinfo=None)
    return False


@defines
def datetimes(
    min_value: dt.datetime | None = None,
    max_value: dt.datetime | None = None,
    *,
    timezones: Any = None,
    allow_imaginary: bool = True,
) -> Made:
    bounds = [bound for bound in (min_value, max_value) if bound is not None]
    _need_all(dt.datetime, *bounds)
    are_aware = {bound.tzinfo is not None for bound in bounds}
    need(len(are_aware) < 2, "One bound of datetimes has a time zone, and the other has none.")
    if timezones is None and True not in are_aware:
        return Gen.build(_in_zone, Gen.datetime(min_value, max_value), none(), Gen.boolean())
    bind_of(zones := Gen.timezone() if timezones is None else timezones, "timezones")
    moments = Gen.datetime(min_value, max_value, zones)
    if True not in are_aware:
        moments = Gen.build(_localized, moments, Gen.boolean())
    return moments.filter(lambda it: it is not None and (allow_imaginary or _exists(it)))


def _localized(moment: dt.datetime, is_second: bool) -> Any:
    return _in_zone(moment.replace(tzinfo=None), moment.tzinfo, is_second)


@defines
def timezones(*, no_cache: bool = False) -> Made:
    return timezone_keys().map(ZoneInfo.no_cache if no_cache else ZoneInfo)


def _prefixed(key: str, prefix: str) -> str:
    """Only some systems have these copies of the zones."""
    with suppress(LookupError, OSError, ValueError):
        return ZoneInfo(prefix + key).key
    return key


@defines
def timezone_keys(*, allow_prefix: bool = True) -> Made:
    keys = Gen.timezone().map(lambda zone: zone.key)
    prefixes = sampled_from(["", "", "posix/", "right/"])
    return Gen.build(_prefixed, keys, prefixes) if allow_prefix else keys


@defines
def pytz_timezones() -> Made:
    pytz = import_module("pytz")
    keys = timezone_keys(allow_prefix=False).filter(pytz.all_timezones_set.__contains__)
    return keys.map(pytz.timezone)  # type: ignore[no-any-return]


@defines
def dateutil_timezones() -> Made:
    tz = import_module("dateutil.tz")
    zones = timezone_keys(allow_prefix=False).map(lambda k: tz.UTC if k == "UTC" else tz.gettz(k))
    return zones.filter(bool)  # type: ignore[no-any-return]
