"""Shrinking cases in the style of application code, written after the shrinker was tuned."""

import csv
import io
import json
import math
import textwrap
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby, pairwise

from benchmarks.cases._case import FILLER, shrinks


def _order_lines(g):
    return [g.lists(g.tuples(g.words(min_size=1), g.integers(1, 99), g.integers(0, 10_000)))]


@shrinks(_order_lines, to=[[("a", 1, 0), ("a", 1, 1)]])
def one_product_at_two_prices(lines):
    prices = {}
    return all(prices.setdefault(name, price) == price for name, _, price in lines)


@shrinks(_order_lines, to=[[("a", 25, 10_000)]])
def order_over_the_credit_limit(lines):
    return sum(count * price for _, count, price in lines) < 250_000


def _user(g):
    return [g.tuples(g.text(), g.integers(0, 120), g.optional(g.words()), g.booleans())]


@shrinks(_user, to=[("", 65, None, True)])
def retired_member_with_no_email(user):
    _, age, email, is_member = user
    return not (is_member and age >= 65 and email is None)


def _bookings(g):
    return [g.lists(g.tuples(g.integers(0, 1440), g.integers(1, 240)))]


@shrinks(_bookings, to=[[(0, 3), (1, 1)]], up_to=sorted)
def booking_inside_another(bookings):
    return not any(a < b and b + m < a + n for a, n in bookings for b, m in bookings)


@shrinks(lambda g: [g.integers(0, 10**6), g.integers(1, 500)], to=[22, 11])
def last_page_is_empty(total, size):
    return not (size > 10 and total > size and total % size == 0)


@shrinks(lambda g: [g.integers(), g.integers()], to=[1, -2], up_to=lambda a, b: (abs(a), abs(b)))
def division_that_truncates(a, b):
    return b == 0 or abs(a) > 10**9 or a // b == int(a / b)


@shrinks(lambda g: [g.integers(0, 2**31 - 1)] * 2, to=[1, 2**31 - 1])
def midpoint_that_overflows(low, high):
    return low + high < 2**31


@shrinks(lambda g: [g.integers(1, 9999)], to=[100])
def century_that_is_no_leap_year(year):
    return year % 100 != 0 or year % 400 == 0


@shrinks(lambda g: [g.integers(0, 10**7)], to=[86_437])
def seconds_past_an_odd_limit(seconds):
    return seconds < 86_437


@shrinks(lambda g: [g.lists(g.integers()), g.integers()], to=[[0, 0], 0])
def search_finds_a_later_copy(xs, x):
    return xs.count(x) < 2


@shrinks(lambda g: [g.lists(g.integers(-1000, 1000), min_size=1)], to=[[0, 0, 15]])
def mean_far_from_the_median(xs):
    return len(xs) % 2 == 0 or abs(sum(xs) / len(xs) - sorted(xs)[len(xs) // 2]) < 5


@shrinks(lambda g: [g.lists(g.integers(0, 255))], to=[[2, 1, 0]])
def two_descents(xs):
    return sum(a > b for a, b in pairwise(xs)) < 2


@shrinks(lambda g: [g.lists(g.integers()), g.integers(1, 20)], to=[[0] * 7, 3])
def short_third_chunk(xs, size):
    return size < 3 or len(xs) <= 2 * size or len(xs) % size == 0


@shrinks(lambda g: [g.text()], to=["ß"])
def upper_case_changes_the_length(text):
    return len(text.upper()) == len(text)


@shrinks(lambda g: [g.lists(g.text(), min_size=1)], to=[[","]])
def field_that_holds_the_separator(fields):
    return ",".join(fields).split(",") == fields


@shrinks(lambda g: [g.lists(g.text('ab",; '), min_size=2)], to=[["", '"']])
def row_that_needs_quotes(fields):
    out = io.StringIO()
    csv.writer(out).writerow(fields)
    return out.getvalue().rstrip("\r\n") == ",".join(fields)


@shrinks(lambda g: [g.text("ab1")], to=["a1"])
def digit_after_a_run(text):
    return not any(b == "1" != a for (a, _), (b, _) in pairwise(groupby(text)))


@shrinks(lambda g: [g.words(), g.integers(5, 40)], to=["a" * 11, 5])
def word_wrapped_over_three_lines(word, width):
    return len(textwrap.wrap(word, width)) < 3


@shrinks(lambda g: [g.text()], to=[FILLER * 5 + "\x80"])
def longer_in_bytes_than_in_characters(text):
    return len(text) < 6 or len(text.encode()) == len(text)


@shrinks(lambda g: [g.words(), g.words()], to=["aa", "b"])
def shorter_word_sorts_later(a, b):
    return not (a < b and len(a) > len(b))


@shrinks(lambda g: [g.binary()], to=[b"\x00\x00\x80"])
def high_byte_after_a_header(data):
    return all(byte < 128 for byte in data[2:])


@shrinks(lambda g: [g.floats(-500, 500)], to=[-274.0])
def colder_than_absolute_zero(celsius):
    return celsius + 273.15 >= 0


@shrinks(lambda g: [g.floats(0, 1)], to=[0.125])
def float_with_three_decimal_places(x):
    return round(x, 2) == x


@shrinks(lambda g: [g.floats(allow_nan=False, allow_infinity=False)], to=[2.0**53])
def adding_one_changes_nothing(x):
    return x + 1 != x


@shrinks(lambda g: [g.lists(g.floats())], to=[[math.nan]])
def list_that_differs_from_its_copy(xs):
    return all(x == x for x in xs)


@shrinks(lambda g: [g.floats(-90, 90), g.floats(-180, 180)], to=[67.0, -31.0])
def point_in_the_far_north_west(latitude, longitude):
    return not (latitude > 66.5 and longitude < -30)


@shrinks(lambda g: [g.decimals(0, 1000, places=2)], to=[Decimal("100.00")])
def price_with_three_digits(price):
    return price < 100


@shrinks(lambda g: [g.dates(date(2000, 1, 1))], to=[date(2000, 1, 30)])
def same_day_next_month(day):
    return day.month == 12 or bool(day.replace(month=day.month + 1))


@shrinks(lambda g: [g.dates(date(2000, 1, 1), date(2100, 1, 1))], to=[date(2038, 1, 20)])
def date_past_32_bits(day):
    return (day - date(1970, 1, 1)).total_seconds() < 2**31


@shrinks(lambda g: [g.datetimes(), g.integers(0, 600)], to=[datetime(2000, 1, 1, 14), 600])
def shift_that_ends_tomorrow(start, minutes):
    return (start + timedelta(minutes=minutes)).date() == start.date()


@shrinks(
    lambda g: [g.dicts(g.text("abAB"), g.integers())],
    to=[{"a": 0, "A": 0}],
    up_to=lambda headers: sorted((key.isupper(), len(key), n) for key, n in headers.items()),
)
def headers_that_differ_in_case(headers):
    return len({key.lower() for key in headers}) == len(headers)


@shrinks(lambda g: [g.dicts(g.words(), g.integers())] * 2, to=[{"": 0}, {"": 1}])
def merge_in_either_order(a, b):
    return a | b == b | a


def _documents(g):
    leaves = g.one_of(g.just(None), g.booleans(), g.integers(), g.text())
    return [g.recursive(leaves, lambda part: g.one_of(g.lists(part), g.dicts(g.words(), part)))]


@shrinks(_documents, to=["\x80"], up_to=lambda document: ascii(document).count("\\x"))
def document_that_is_not_ascii(document):
    return json.dumps(document, ensure_ascii=False).isascii()


def _depth(node):
    if isinstance(node, dict):
        node = list(node.values())
    return 1 + max(map(_depth, node), default=0) if isinstance(node, list) else 0


@shrinks(_documents, to=[[[[]]]])
def document_three_deep(document):
    return _depth(document) < 3


def _search_trees(g):
    return [g.recursive(g.just(None), lambda child: g.tuples(g.integers(0, 100), child, child))]


def _keys(tree):
    return [*_keys(tree[1]), tree[0], *_keys(tree[2])] if tree else []


@shrinks(_search_trees, to=[(0, (1, None, None), None)], up_to=lambda tree: sorted(_keys(tree)))
def tree_out_of_order(tree):
    return _keys(tree) == sorted(_keys(tree))


@shrinks(
    lambda g: [g.lists(g.tuples(g.integers(0, 7), g.integers(0, 7)))],
    to=[[(0, 1), (1, 2), (2, 0)]],
    up_to=lambda edges: sorted(sum(edges, ())),
)
def graph_with_a_triangle(edges):
    return not any(
        len({a, b, c}) == 3 and (c, a) in edges for a, b in edges for d, c in edges if b == d
    )
