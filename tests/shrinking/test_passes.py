"""Each shrink pass alone: from a given case, to exactly the case that it should reach."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction

import pytest

from propcheck import Arbitrary, Gen
from propcheck.engine._replay import ReplaySource
from propcheck.shrinking import _delete, _number_pairs, _reshape, _values
from propcheck.shrinking._passes import TIERS, keep_lists_equal, keep_spans_equal
from tests.shrinking.support import run_now, shrinker_for

integer, digit, hundred = Gen.integer(), Gen.choose(0, 9), Gen.choose(0, 100)
integers, digits, text = Arbitrary.list(integer), Arbitrary.list(digit), Arbitrary.string()
long_digits = Arbitrary.list(digit, max_size=1000)
pair, date = Gen.tuple(integer, integer), Gen.date()
tree = Arbitrary.recursive(digit, lambda child: Gen.tuple(child, child))
forest = Arbitrary.list(Arbitrary.recursive(digit, Arbitrary.list))
counted = digit.flat_map(lambda n: Arbitrary.list(digit, min_size=n, max_size=n))
looped = Arbitrary.compose(lambda draw: [draw(digit) for _ in range(draw(digit))])
indexed = Gen.tuple(digits, digit)
json_like = Gen.one_of(digits, Arbitrary.dict(digit, digit))
odd = Gen.choose(0, 1000).filter(lambda n: n % 2)


def after(shrink_pass, generator, choices, fails):
    shrinker, seen = shrinker_for(generator, choices, fails)
    run_now(shrink_pass(shrinker))
    assert len(set(map(repr, seen))) == len(seen) or generator in NOT_ONE_TO_ONE
    source = ReplaySource(100)
    source.load(shrinker.best.choices, nested=False)
    return generator._bind(source)()


def depth(node):
    return 1 + max(map(depth, node)) if isinstance(node, tuple) else 0


halving = hundred.shrink_with(lambda n: [n // 2, n - 1])
fraction, decimal = Gen.fraction(0, 1), Gen.decimal(0, 1)
NOT_ONE_TO_ONE = [halving, fraction]

# The pass, the generator, the choices to start from, what fails, and where the pass gets to.
CASES = [
    (_delete.shorten_lists, digits, [9, *range(9)], lambda xs: 2 in xs, [2]),
    (_delete.shorten_lists, digits, [9, *range(9)], lambda xs: {2, 7} <= set(xs), [2, 7]),
    (_delete.shorten_lists, counted, [4, 4, 1, 2, 3, 4], lambda xs: 3 in xs, [3]),
    (_delete.delete_draws, looped, [4, 1, 2, 3, 4], lambda xs: 3 in xs, [3]),
    (
        keep_spans_equal,
        Gen.tuple(tree, tree),
        [1, 0, 3, 1, 0, 7, 0, 2] * 2,
        lambda p: p[0] == p[1] and "7" in str(p),
        (7, 7),
    ),
    (_reshape.hoist_deeper, forest, [1, 1, 1, 0, 7], lambda xs: "7" in str(xs), [7]),
    (_delete.delete_round_trips, digits, [3, 1, 5, 1], lambda xs: len(xs) % 2 and 5 in xs, [5]),
    (
        _delete.delete_and_renumber,
        indexed,
        [3, 1, 2, 7, 2],
        lambda case: case[0][case[1] :][:1] == [7],
        ([7], 0),
    ),
    (
        _delete.delete_and_renumber,
        Gen.tuple(text, text),
        [2, "x", "y", 2, "X", "Y"],
        lambda case: case[0] == case[1].lower() != "",
        ("y", "Y"),
    ),
    (_delete.shorten_lists, digits, [3, 4, 5, 6], lambda xs: len(xs) == 3, [0, 0, 0]),
    (_reshape.blank_runs, digits, [5, 1, 2, 3, 4, 5], lambda xs: 4 in xs, [0, 0, 0, 4, 0]),
    (_reshape.hoist, tree, [1, 0, 1, 1, 0, 2, 0, 3], lambda t: "3" in str(t), 3),
    (
        _reshape.hoist_deeper,
        tree,
        [1, 0, 1, 1, 0, 2, 0, 3],
        lambda t: "3" in str(t) and depth(t) != 1,
        3,
    ),
    (_reshape.switch_branch, digit | text, [1, 1, "x"], lambda value: True, 0),
    (_reshape.switch_branch, pair | digit, [0, 5, 6], lambda value: value != (0, 0), 0),
    (_reshape.switch_branch, json_like, [1, 1, 2, 7], lambda v: "7" in str(v), [7]),
    (
        _reshape.switch_branch,
        Gen.one_of(*map(Gen.of, range(99))),
        [90, 0],
        lambda n: n > 50,
        51,
    ),
    (_reshape.redraw_branch, digit.extra(50), [1], lambda n: n >= 9, 9),
    (_reshape.sort_siblings, digits, [3, 5, 1, 3], lambda xs: True, [1, 3, 5]),
    (_reshape.shift_items, digits, [3, 4, 5, 6], lambda xs: 5 in xs, [0, 4, 5]),
    (
        _reshape.move_items,
        Arbitrary.list(digits),
        [2, 1, 4, 2, 5, 6],
        lambda rows: sum(map(len, rows)) == 3,
        [[4, 5, 6]],
    ),
    (
        _reshape.move_items,
        Gen.tuple(digits, digits),
        [3, 1, 2, 3, 0],
        lambda rows: rows[0] and len(rows[0] + rows[1]) == 3,
        ([1], [2, 3]),
    ),
    (_reshape.follow_user_shrinker, halving, [90, ()], lambda n: n > 20, 21),
    (_values.lower_each, integer, [-(10**30)], lambda n: abs(n) > 12345, 12346),
    (_values.lower_each, odd, [999], lambda n: n > 500, 501),
    (_values.lower_each, Gen.float(), [math.inf], lambda x: x > 1e20, math.nextafter(1e20, 2e20)),
    (_values.lower_each, Gen.float(), [7.3], lambda x: x > 2 and x % 1, 2.5),
    (_values.lower_each, Gen.float(), [0.19], lambda x: 0.1 < x < 0.2, 0.125),
    (_values.lower_each, Gen.char(), ["\u0416"], str.isupper, "A"),
    (
        _values.lower_each,
        Arbitrary.list(hundred),
        [30, *[77] * 30],
        lambda xs: min(xs) > 4,
        [5] * 30,
    ),
    (_values.lower_equal, pair, [500, 500], lambda p: p[0] == p[1] > 9, (10, 10)),
    (_values.relabel, integers, [3, 70, -4, 70], lambda xs: xs[0] == xs[2] != xs[1], [0, 1, 0]),
    (_values.relabel, integers, [3, 70, 9, 30], lambda xs: xs[0] > xs[2] > xs[1], [1, -1, 0]),
    (_values.relabel, text, [2, "t", "T"], lambda s: s[0] == s[1].lower() != s[1], "aA"),
    (
        _number_pairs.lower_close,
        pair,
        [900, 903],
        lambda p: p[1] - p[0] == 3 and p[0] > 9,
        (10, 13),
    ),
    (_number_pairs.gather, digits, [3, 4, 7, 5], lambda xs: sum(xs) == 16, [0, 7, 9]),
    (
        _reshape.close_gaps,
        digits,
        [5, 1, 0, 0, 0, 1],
        lambda xs: "1, 0" in str(xs) and xs[-1] and sum(xs) == 2 and xs[-2] == 0,
        [0, 0, 1, 0, 1],
    ),
    (_delete.delete_round_trips, digits, [3, 1, 2, 5], lambda xs: len(xs) % 2 and 5 in xs, [5]),
    (
        _delete.delete_leftovers,
        long_digits,
        [601, *[1] * 300, 0, *[1] * 300],
        lambda xs: sum(xs) == 600,
        [1] * 600,
    ),
    (_delete.shorten_lists, digits, [8, *[2] * 8], lambda xs: sum(xs) == 16, [7, 9]),
    (
        keep_lists_equal,
        Gen.tuple(digits, digits),
        [3, 3, 7, 4] * 2,
        lambda p: p[0] == p[1] and 7 in p[0],
        ([7], [7]),
    ),
    (_number_pairs.delete_and_raise, digits, [3, 1, 1, 9], lambda xs: sum(xs) == 11, [2, 9]),
    (
        _number_pairs.transfer,
        Gen.tuple(hundred, hundred),
        [70, 60],
        lambda p: sum(p) == 130,
        (30, 100),
    ),
    (
        _number_pairs.transfer,
        Gen.tuple(*[Gen.choose(0, 255)] * 2),
        [200, 100],
        lambda p: sum(p) % 256 == 44,
        (0, 44),
    ),
    (
        _number_pairs.transfer,
        Gen.tuple(*[Gen.float()] * 2),
        [1.5, 2.0],
        lambda p: sum(p) > 3,
        (0.0, 3.5),
    ),
    (
        _number_pairs.lower_together,
        pair,
        [1500, 500],
        lambda p: p[0] - p[1] == 1000 < p[0],
        (1001, 1),
    ),
    (_number_pairs.lower_together, pair, [600, 200], lambda p: p[0] == 3 * p[1] > 20, (21, 7)),
    (
        _number_pairs.lower_and_raise_later,
        date,
        [2011, 1, 1],
        lambda d: d >= dt.date(2010, 6, 1),
        dt.date(2010, 6, 30),
    ),
    (
        _number_pairs.lower_and_raise_later,
        Gen.tuple(odd, odd),
        [41, 51],
        lambda p: p[0] * p[1] > 2000,
        (3, 999),
    ),
    (_number_pairs.lower_and_raise_later, pair, [17, 23], lambda p: p[0] * p[1] == 391, (1, 391)),
    (
        _number_pairs.round_ratios,
        fraction,
        [50, 31],
        lambda f: Fraction(1, 2) < f < 1,
        Fraction(2, 3),
    ),
    (
        _number_pairs.round_ratios,
        decimal,
        [2, 51],
        lambda d: Decimal("0.5") < d < 1,
        Decimal("0.6"),
    ),
    (
        _number_pairs.lower_and_scan_field,
        date,
        [2006, 1, 13],
        lambda d: (d.day, d.weekday()) == (13, 4),
        dt.date(2000, 10, 13),
    ),
    (
        _number_pairs.delete_and_raise,
        Arbitrary.list(Gen.of("end") | digit),
        [4, 0, 0, 1, 1, 1, 5, 0, 0],
        lambda xs: xs[0] == xs[-1] == "end" and sum(x for x in xs if x != "end") > 5,
        ["end", 9, "end"],
    ),
    (_number_pairs.delete_and_raise, digits, [3, 2, 3, 4], lambda xs: math.prod(xs) > 20, [9, 9]),
    (_values.scan_from_bottom, integer, [5000], lambda n: n in (9, 5000), 9),
    (
        _values.scan_from_bottom,
        date,
        [2000, 12, 31],
        lambda d: d.month == 12 > d.weekday() > 5,
        dt.date(2000, 12, 3),
    ),
    (_values.respell, integer, [10243], lambda n: len(set(str(abs(n)))) > 4, 10234),
    (
        _delete.shorten_lists,
        Arbitrary.list(digit, max_size=99),
        [40, *[1, 2, 3, 4] * 10],
        lambda xs: xs.count(2) > 2 and xs.count(3) > 1,
        [2, 3, 2, 3, 2],
    ),
    (
        _delete.delete_and_renumber,
        Arbitrary.list(text),
        [2, 2, "a", "a", 2, "a", "A"],
        lambda keys: len(set(keys)) > len({key.lower() for key in keys}),
        ["a", "A"],
    ),
    (_values.search_further, integer, [5000], lambda n: n in (40, 5000), 40),
    (_values.scan_from_bottom, Gen.char(), ["|"], lambda c: c in ";|", ";"),
    (_values.respell, integer, [-5177023], lambda n: "77" in str(n), -77),
    (_values.respell, integer, [2**40 + 2**20 + 9], lambda n: n & 2**40 and n & 8, 2**40 + 8),
    (_values.lower_in_strides, integer, [97011], lambda n: n > 1000 and n % 7 == 5, 1006),
    (_values.lower_in_strides, integer, [383], lambda n: n % 256 >= 127, 127),
    (_values.search_further, integer, [97013], lambda n: n > 1000 and n % 97 == 13, 1080),
]


@pytest.mark.parametrize(
    ("shrink_pass", "generator", "choices", "fails", "expected"),
    CASES,
    ids=[case[0].__name__ for case in CASES],
)
def test_pass(shrink_pass, generator, choices, fails, expected):
    assert repr(after(shrink_pass, generator, choices, fails)) == repr(expected)


@pytest.mark.parametrize("case", CASES, ids=[case[0].__name__ for case in CASES])
def test_the_clock_stops_a_pass_before_it_tries_anything(case):
    def heed_clock():
        raise TimeoutError

    shrinker, seen = shrinker_for(*case[1:4], heed_clock)
    with pytest.raises(TimeoutError):
        run_now(case[0](shrinker))
    assert len(seen) == 1


def test_every_pass_has_a_case():
    assert {case[0] for case in CASES} == {each for tier in TIERS for each in tier}
