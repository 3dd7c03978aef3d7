"""Time zones, and the moments at which their clocks change."""

from __future__ import annotations

import datetime as dt
import zlib
from bisect import bisect_left
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from propcheck.engine._number_bias import any_of
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.generators._base import Bind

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
