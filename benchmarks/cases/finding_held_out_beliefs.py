"""False beliefs and boundary mistakes, which the distributions are not tuned on."""

import calendar
import contextlib
import json
import math
import re
import shlex
import statistics
import struct
import urllib.parse
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

from benchmarks.cases._case import finds


@finds(lambda g: [g.text()])
def double_quotes_protect_a_shell_word(word):
    r"""Fails on '\x22'"""
    return shlex.split(f'"{word}"') == [word]


@finds(lambda g: [g.text()])
def dollar_matches_only_at_the_end(text):
    r"""Fails on 'a\n'"""
    return bool(re.match(r"\w+$", text)) == bool(re.fullmatch(r"\w+", text))


@finds(lambda g: [g.text()])
def xml_holds_any_text(text):
    r"""Fails on '\x00'"""
    element = ElementTree.Element("note", title=text)
    return ElementTree.fromstring(ElementTree.tostring(element)).get("title") == text


@finds(lambda g: [g.text()])
def unquoting_twice_is_harmless(text):
    """Fails on '%00'"""
    return urllib.parse.unquote(urllib.parse.unquote(urllib.parse.quote(text))) == text


@finds(lambda g: [g.text(), g.text(min_size=2)])
def rstrip_removes_a_suffix(stem, suffix):
    """Fails on 'a', 'ab'"""
    return (stem + suffix).rstrip(suffix) == stem


@finds(lambda g: [g.text(), g.text(min_size=1)])
def one_pass_removes_a_pattern(text, pattern):
    """Fails on 'aabb', 'ab'"""
    return pattern not in text.replace(pattern, "")


@finds(lambda g: [g.text()])
def title_case_is_upper_case_for_a_first_letter(text):
    """Fails on 'ǆ'"""
    first = text[:1]
    return len(first.upper()) != 1 or first.title() == first.upper()


@finds(lambda g: [g.floats(-1e6, 1e6), g.floats(1, 360)])
def remainder_is_below_the_modulus(angle, turn):
    """Fails on -1e-20, 360.0"""
    return angle % turn < turn


@finds(lambda g: [g.lists(g.floats(0, 1000), min_size=1)])
def mean_is_at_most_the_maximum(xs):
    """Fails on [0.1] * 3"""
    return statistics.fmean(xs) <= max(xs)


@finds(lambda g: [g.lists(g.floats())])
def maximum_ignores_order(xs):
    """Fails on [0.0, inf - inf]"""
    return not xs or math.isnan(max(xs)) == math.isnan(max(reversed(xs)))


@finds(lambda g: [g.floats(0, 1e6)])
def whole_cents_survive_scaling(price):
    """Fails on 0.29"""
    price = round(price, 2)
    return int(price * 100) == round(price * 100)


@finds(lambda g: [g.floats(0, 1)])
def probability_picks_a_bucket(p):
    """Fails on 1.0"""
    return int(p * 10) in range(10)


@finds(lambda g: [g.dates()])
def february_follows_the_julian_rule(day):
    """Fails on date(2100, 2, 1)"""
    return day.month != 2 or calendar.monthrange(day.year, 2)[1] == 28 + (day.year % 4 == 0)


@finds(lambda g: [g.dates()])
def a_year_has_365_days(day):
    """Fails on date(2000, 12, 31)"""
    return day.timetuple().tm_yday <= 365


@finds(lambda g: [g.timedeltas()])
def total_seconds_loses_nothing(duration):
    """Fails on timedelta(days=999_999, microseconds=1)"""
    return timedelta(seconds=duration.total_seconds()) == duration


@finds(lambda g: [g.datetimes(datetime(1980, 1, 1), datetime(2037, 1, 1), timezones=g.timezones())])
def tomorrow_is_24_hours_away(moment):
    """Fails on datetime(2021, 3, 27, 12, tzinfo=ZoneInfo("Europe/Paris"))"""
    day = timedelta(days=1)
    return (moment + day).astimezone(UTC) - moment.astimezone(UTC) == day


@finds(lambda g: [g.datetimes()])
def twelve_hour_clock_round_trips(moment):
    """Fails on datetime(2000, 1, 1, 12)"""
    hour, afternoon = moment.hour % 12 or 12, moment.hour > 12
    return hour % 12 + 12 * afternoon == moment.hour


@finds(lambda g: [g.text()])
def shift_jis_returns_what_it_accepts(text):
    """Fails on '¥'"""
    with contextlib.suppress(UnicodeEncodeError):
        return text.encode("shift_jis").decode("shift_jis") == text
    return True


@finds(lambda g: [g.binary()])
def slip_unescapes_in_any_order(packet):
    r"""Fails on b'\xdb\xdc'"""
    sent = packet.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc")
    return sent.replace(b"\xdb\xdd", b"\xdb").replace(b"\xdb\xdc", b"\xc0") == packet


@finds(lambda g: [g.binary(min_size=1)])
def padding_can_be_stripped_by_value(data):
    r"""Fails on b'\x0f'"""
    count = 16 - len(data) % 16
    padded = data + bytes([count]) * count
    return padded.rstrip(padded[-1:]) == data


@finds(lambda g: [g.dicts(g.one_of(g.integers(), g.text()), g.booleans())])
def json_keeps_keys_apart(mapping):
    """Fails on {0: True, "0": True}"""
    return len(json.loads(json.dumps(mapping))) == len(mapping)


@finds(lambda g: [g.binary(), g.binary()])
def checksum_continues_across_chunks(first, second):
    """Fails on b'a', b'a'"""

    def checksum(data):
        words = struct.iter_unpack(">H", data + bytes(len(data) % 2))
        return sum(word for (word,) in words)

    return checksum(first) + checksum(second) == checksum(first + second)


@finds(lambda g: [g.integers(0)])
def ordinal_suffix_forgets_111(n):
    """Fails on 111"""
    suffix = "th" if n in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return suffix == "th" or n // 10 % 10 != 1


@finds(lambda g: [g.integers(0, 10**12)])
def size_rounds_up_to_1000_units(size):
    """Fails on 999_999"""
    while size >= 1000:
        size /= 1000
    return f"{size:.1f}" != "1000.0"


@finds(lambda g: [g.integers(1, 100_000), g.integers(10, 500)])
def page_count_adds_an_empty_page(total, per_page):
    """Fails on 10, 10"""
    return total // per_page + 1 == math.ceil(total / per_page)


@finds(lambda g: [g.integers(0, 2**32 - 1), g.integers(1, 1500)])
def sequence_numbers_never_wrap(number, length):
    """Fails on 2**32 - 1, 1"""
    return (number + length) % 2**32 > number


@finds(lambda g: [g.lists(g.integers()), g.integers(0)])
def negative_slice_takes_the_last_n(items, count):
    """Fails on [0], 0"""
    return len(items[-count:]) == min(count, len(items))
