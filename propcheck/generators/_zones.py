"""Time zones, and the moments at which their clocks change."""

from __future__ import annotations

import datetime as dt
import os
import zlib
import zoneinfo
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from zoneinfo import ZoneInfo

from propcheck.engine._bias import any_of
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
_NOT_ZONES = {"localtime", "Factory", "posixrules"}

_STEP = dt.timedelta(minutes=15)  # how closely a clock change is located
_SEASON = 92 * 96  # in steps. Hardly any zone has changed and changed back within three months.
_SEASONS = [number * _SEASON * _STEP for number in range(5)]
_HALVES = [-(-_SEASON >> power) * _STEP for power in range(1, _SEASON.bit_length() + 1)]
# From the end of a repeated or skipped stretch, which is usually an hour long.
_NEARBY = [dt.timedelta(minutes=n) for n in (-120, -61, -60, -60, -30, -30, -15, -1, 0, 30)]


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


def zones() -> Bind[ZoneInfo]:
    if not (places := _ring()[0]):
        raise ValueError(
            "Gen.timezone found no time zone data on this machine.\n"
            "Hint: install the tzdata package."
        )
    notable = [ZoneInfo(name) for name in _NOTABLE.split()]

    def bind(source: Source) -> Draw[ZoneInfo]:
        place = source.even(_RING)
        return source.either(
            _WEIGHTS, [source.item(notable), lambda: _zone(bisect_left(places, place()))]
        )

    return bind


def near_clock_change(zone: dt.tzinfo, year: int, random: Uniform) -> dt.datetime | None:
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
