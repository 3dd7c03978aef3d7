from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pytest

from propcheck import Gen
from propcheck.generators import _datetime
from tests.helpers import always, claim, every_value, smallest, sometimes

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("make", "low", "high", "simplest"),
    [
        (Gen.date, date(1999, 12, 30), date(2000, 3, 2), date(2000, 1, 1)),
        (Gen.date, date(2023, 2, 27), date(2023, 3, 1), date(2023, 2, 27)),
        (Gen.time, time(9, 30), time(9, 31, 0, 5), time(9, 30)),
        (Gen.timedelta, timedelta(seconds=-1), timedelta(hours=1), timedelta(0)),
        (Gen.datetime, datetime(2020, 2, 29, 23), datetime(2020, 3, 1), datetime(2020, 2, 29, 23)),
    ],
)
def test_bounds(make, low, high, simplest):
    gen = make(low, high)
    always(gen, lambda value: type(value) is type(low) and low <= value <= high)
    sometimes(gen, lambda value: value == low)
    sometimes(gen, lambda value: value == high)
    assert smallest(gen) == simplest


@pytest.mark.parametrize("make", [Gen.date, Gen.time, Gen.datetime, Gen.timedelta])
def test_any_two_values_serve_as_bounds(make):
    def is_within(bounds):
        low, high = sorted(bounds)
        inside = make(low, high).sample(10, seed=1)
        below, above = make(None, low).sample(3, seed=1), make(high).sample(3, seed=1)
        return max(below) <= low <= min(inside) and max(inside) <= high <= min(above)

    always(Gen.tuple(make(), make()), is_within, tries=30)


def test_date():
    sometimes(Gen.date(), lambda day: (day.month, day.day) == (2, 29), tries=200)
    sometimes(Gen.date(), lambda day: day.year < 1000)
    assert smallest(Gen.date(), lambda day: day >= date(2010, 5, 17)) == date(2010, 5, 17)
    assert smallest(Gen.date(), lambda day: day.day == 31) == date(2000, 1, 31)
    assert len(set(every_value(Gen.date(date(2024, 1, 1), date(2024, 12, 31))))) == 366


def test_time():
    sometimes(Gen.time(), lambda value: value == time.max)
    assert smallest(Gen.time(), lambda value: value.microsecond > 0) == time(0, 0, 0, 1)


def test_timedelta():
    sometimes(Gen.timedelta(), lambda value: timedelta(0) < value < timedelta(minutes=1))
    assert smallest(Gen.timedelta(), lambda value: value < timedelta(0)) == timedelta(-1)
    assert smallest(Gen.timedelta(), lambda value: value > timedelta(hours=1)) == timedelta(
        hours=1, microseconds=1
    )


def test_datetimes_are_naive_unless_given_zones():
    always(Gen.datetime(), lambda moment: moment.tzinfo is None)
    assert smallest(Gen.datetime()) == datetime(2000, 1, 1)
    aware = Gen.datetime(timezones=Gen.timezone())
    always(aware, lambda moment: moment.utcoffset() is not None, tries=100)
    assert smallest(aware) == datetime(2000, 1, 1, tzinfo=UTC)
    sometimes(Gen.datetime(timezones=Gen.of(UTC, None)), lambda moment: moment.tzinfo is None)


@pytest.mark.parametrize("sign", [1, -1], ids=["fold", "gap"])
def test_clock_changes_are_found(sign):
    def is_in_change(moment):
        shift = moment.replace(fold=0).utcoffset() - moment.replace(fold=1).utcoffset()
        return shift * sign > timedelta(0) and moment.fold == 1

    sometimes(Gen.datetime(timezones=Gen.timezone()), is_in_change)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (datetime(2021, 10, 31, 0, 45, tzinfo=UTC), datetime(2021, 10, 31, 1, 15, tzinfo=UTC)),
        (datetime(2021, 3, 28, 1, tzinfo=PARIS), datetime(2021, 3, 28, 4, tzinfo=PARIS)),
        (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)),
    ],
)
def test_aware_bounds_limit_the_instant(low, high):
    gen = Gen.datetime(low, high, timezones=Gen.of(PARIS) | Gen.timezone())
    result = claim(lambda moment: low <= moment <= high, gen).check(tries=200, seed=1)
    assert result.assert_satisfied().skipped == 0


def test_naive_bounds_limit_the_clock():
    low, high = datetime(2020, 1, 1), datetime(2020, 1, 2)
    gen = Gen.datetime(low, high, timezones=Gen.timezone())
    always(gen, lambda moment: low <= moment.replace(tzinfo=None) <= high, tries=50)


def test_timezones_must_be_zones():
    result = claim(lambda moment: True, Gen.datetime(timezones=Gen.of("UTC"))).check(seed=1)
    assert "needs time zones" in str(result.assert_erroneous().error)


def test_timezone():
    assert len({zone.key for zone in Gen.timezone().sample(1000, seed=1)}) > 100
    assert smallest(Gen.timezone()) == ZoneInfo("UTC")
    assert smallest(Gen.timezone(), lambda zone: zone.key != "UTC").key == "Europe/London"


def test_no_zone_data(monkeypatch):
    monkeypatch.setattr(_datetime, "_ring", lambda: ([], []))
    with pytest.raises(ValueError, match="install the tzdata package"):
        Gen.timezone()


@pytest.mark.parametrize("zone", ["Europe/London", "UTC", "Australia/Lord_Howe"])
@pytest.mark.parametrize("change", [(2020, 10, 25, 1), (2020, 3, 29, 1), (2021, 4, 3, 15)])
@pytest.mark.parametrize(
    ("before", "after"), [(600, 600), (0, 0), (1, 0), (9000, 9000), (-60, 600)]
)
def test_aware_bounds_limit_the_instant_around_a_clock_change(zone, change, before, after):
    middle, zone = datetime(*change, tzinfo=UTC).timestamp(), ZoneInfo(zone)
    first, last = (datetime.fromtimestamp(middle + n, zone) for n in (-before, after))
    offsets = [
        m.timestamp() - middle for m in Gen.datetime(first, last, Gen.of(zone)).sample(150, seed=1)
    ]
    assert -before <= min(offsets) <= -before + (before + after) / 4
    assert after - (before + after) / 4 <= max(offsets) <= after


def test_every_instant_in_a_repeated_hour_is_reached():
    zone = ZoneInfo("Europe/London")
    gen = Gen.datetime(
        datetime(2020, 10, 25, 1, 50, tzinfo=zone),
        datetime(2020, 10, 25, 9, tzinfo=zone),
        Gen.of(zone),
    )
    sometimes(gen, lambda moment: (moment.hour, moment.fold) == (1, 1) and moment.minute < 40)


def test_times_with_zones():
    gen = Gen.time(timezones=Gen.of(None, UTC))
    assert smallest(gen, lambda clock: clock.tzinfo is not None) == time(tzinfo=UTC)


def test_zones_are_those_that_python_lists():
    found = {_datetime._zone(position).key for position in range(len(_datetime._ring()[0]))}
    assert found == available_timezones() - {"localtime", "Factory", "posixrules"}


@pytest.mark.parametrize(
    ("make", "kind", "low", "high", "count"),
    [
        (Gen.date, np.datetime64, "2020-01-01T12", "2020-01-03T12", 2),
        (
            Gen.datetime,
            np.datetime64,
            "2020-01-01T00:00:00.0000001",
            "2020-01-01T00:00:00.0000029",
            2,
        ),
        (
            Gen.datetime,
            pd.Timestamp,
            "2020-01-01T00:00:00.0000001",
            "2020-01-01T00:00:00.0000029",
            2,
        ),
        (Gen.timedelta, lambda n: np.timedelta64(n, "ns"), -1500, 1500, 3),
        (Gen.timedelta, pd.Timedelta, -1500, 1500, 3),
    ],
)
def test_numpys_and_pandas_bounds_are_rounded_inwards(make, kind, low, high, count):
    values = every_value(make(kind(low), kind(high)))
    exact = pd.Timedelta if make is Gen.timedelta else pd.Timestamp
    assert len(values) == count
    assert all(exact(low) <= exact(value) <= exact(high) for value in values)


def test_a_zoned_timestamp_is_a_bound():
    first = pd.Timestamp("2020-10-25 01:30", tz="UTC").tz_convert("Europe/London")
    always(
        Gen.datetime(first, timezones=Gen.timezone()),
        lambda value: value.year > 2020 or value.timestamp() >= first.timestamp(),
        tries=50,
    )
