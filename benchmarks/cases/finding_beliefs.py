"""False beliefs and boundary mistakes, which the distributions are tuned on."""

import itertools
import math
import quopri
import re
import unicodedata
from datetime import UTC, date, datetime

from benchmarks.cases._case import finds


def _finite(g):
    return g.floats(allow_nan=False, allow_infinity=False)


@finds(lambda g: [g.text()])
def upper_then_lower_is_lower(text):
    """Fails on 'ß'"""
    return text.upper().lower() == text.lower()


@finds(lambda g: [g.text()])
def lower_keeps_the_length(text):
    """Fails on 'İ'"""
    return len(text.lower()) == len(text)


@finds(lambda g: [g.text()])
def int_reads_any_digits(text):
    """Fails on '²'"""
    return not text.isdigit() or int(text) >= 0


@finds(lambda g: [g.text()])
def lines_end_only_in_cr_or_lf(text):
    r"""Fails on 'a\x0bb'"""
    return len(text.splitlines()) == len(text.encode().splitlines())


@finds(lambda g: [g.text(), g.text()])
def normal_forms_concatenate(a, b):
    r"""Fails on 'e', '\u0301'"""
    joined = unicodedata.normalize("NFC", a) + unicodedata.normalize("NFC", b)
    return unicodedata.is_normalized("NFC", joined)


@finds(lambda g: [g.text()])
def one_replace_collapses_spaces(text):
    """Fails on ' ' * 3"""
    return "  " not in text.replace("  ", " ")


@finds(lambda g: [g.lists(g.text(), min_size=1)])
def escaping_only_the_comma_is_enough(fields):
    r"""Fails on ['\\', '']"""
    line = ",".join(field.replace(",", r"\,") for field in fields)
    return [field.replace(r"\,", ",") for field in re.split(r"(?<!\\),", line)] == fields


@finds(lambda g: [_finite(g), _finite(g)])
def midpoint_lies_between(a, b):
    """Fails on 1e308, 1e308"""
    return min(a, b) <= (a + b) / 2 <= max(a, b)


@finds(lambda g: [_finite(g)])
def halving_then_doubling_is_exact(x):
    """Fails on 5e-324"""
    return x / 2 * 2 == x


@finds(lambda g: [_finite(g)])
def adding_a_half_rounds_to_nearest(x):
    """Fails on 2.0**52 + 1"""
    return abs(math.floor(x + 0.5) - x) <= 0.5


@finds(lambda g: [g.floats(allow_nan=False), g.floats(allow_nan=False)])
def equal_floats_print_alike(a, b):
    """Fails on 0.0, -0.0"""
    return a != b or str(a) == str(b)


@finds(lambda g: [g.dates(max_value=date(9998, 12, 31))])
def every_date_has_an_anniversary(day):
    """Fails on date(2000, 2, 29)"""
    return day.replace(year=day.year + 1) > day


@finds(lambda g: [g.dates()])
def iso_year_is_the_year(day):
    """Fails on date(2000, 1, 1)"""
    return day.isocalendar().year == day.year


@finds(lambda g: [g.datetimes(datetime(1970, 1, 2), datetime(2037, 1, 1), timezones=g.timezones())])
def wall_clock_survives_utc(moment):
    """Fails on datetime(2021, 3, 28, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))"""
    return moment.astimezone(UTC).astimezone(moment.tzinfo).time() == moment.time()


@finds(lambda g: [g.text()])
def utf_8_sig_reads_any_utf_8(text):
    r"""Fails on '\ufeff'"""
    return text.encode().decode("utf-8-sig") == text


@finds(lambda g: [g.binary()])
def quoted_printable_round_trips(data):
    r"""Fails on b'\r\n\n'"""
    return quopri.decodestring(quopri.encodestring(data)) == data


@finds(lambda g: [g.words()])
def run_length_fits_one_digit(word):
    """Fails on 'a' * 10"""
    packed = "".join(f"{len(list(run))}{char}" for char, run in itertools.groupby(word))
    return "".join(char * int(count) for count, char in re.findall(r"(\d)(\D)", packed)) == word


@finds(lambda g: [g.integers(1)])
def log10_counts_digits(n):
    """Fails on 10**15 - 1"""
    return int(math.log10(n)) + 1 == len(str(n))


@finds(lambda g: [g.integers()])
def signed_width_is_off_by_one(n):
    """Fails on 2**31"""
    width = 4 if abs(n) <= 1 << 31 else n.bit_length() // 8 + 1
    return int.from_bytes(n.to_bytes(width, signed=True), signed=True) == n


@finds(lambda g: [g.lists(g.integers())])
def last_full_batch_is_lost(items):
    """Fails on [0] * 32"""
    size = 32
    full = [items[end - size : end] for end in range(size, len(items), size)]
    rest = items[len(items) - len(items) % size :]
    return [*itertools.chain(*full), *rest] == items


@finds(lambda g: [g.integers(), g.integers(), g.integers(), g.integers()])
def touching_ranges_overlap(a, b, c, d):
    """Fails on 0, 1, 1, 2"""
    return a >= b or c >= d or (a <= d and c <= b) == (max(a, c) < min(b, d))


@finds(lambda g: [g.floats(0, 1000), g.floats(0, 1000), g.floats(0, 1000)])
def addition_is_associative(a, b, c):
    """Fails on 0.1, 0.2, 0.3"""
    return (a + b) + c == a + (b + c)


@finds(lambda g: [g.text()])
def utf_8_can_be_cut_anywhere(text):
    """Fails on 'a' * 15 + 'é'"""
    return text.startswith(text.encode()[:16].decode())


@finds(lambda g: [g.integers()])
def floats_hold_every_integer(n):
    """Fails on 2**53 + 1"""
    return int(float(n)) == n
