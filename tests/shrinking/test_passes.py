"""Each shrink pass alone: from a given case, to exactly the case that it should reach."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction

import pytest

from propcheck import Arbitrary, Gen
from propcheck.checking._runner import run_now
from propcheck.engine._replay import ReplaySource
from propcheck.shrinking import _delete as deleting
from propcheck.shrinking import _number_pairs as trading
from propcheck.shrinking import _reshape as restructuring
from propcheck.shrinking import _values as lowering
from propcheck.shrinking import _values as scanning
from propcheck.shrinking._passes import TIERS, keep_twins_equal
from propcheck.shrinking._shrinker import Shrinker

integer, digit, hundred = Gen.integer(), Gen.choose(0, 9), Gen.choose(0, 100)
integers, digits, text = Arbitrary.list(integer), Arbitrary.list(digit), Arbitrary.string()
pair, date = Gen.tuple(integer, integer), Gen.date()
tree = Arbitrary.recursive(digit, lambda child: Gen.tuple(child, child))
forest = Arbitrary.list(Arbitrary.recursive(digit, Arbitrary.list))
counted = digit.flat_map(lambda n: Arbitrary.list(digit, min_size=n, max_size=n))
looped = Arbitrary.compose(lambda draw: [draw(digit) for _ in range(draw(digit))])
indexed = Gen.tuple(digits, digit)
json_like = Gen.one_of(digits, Arbitrary.dict(digit, digit))
odd = Gen.choose(0, 1000).filter(lambda n: n % 2)


def after(shrink_pass, generator, choices, fails):
    source = ReplaySource(100)
    draw = generator._bind(source)
    source.load(choices, nested=False)
    seen = [draw()]
    assert fails(seen[0])
    assert source.choices == choices

    async def trial(plan, fill, wanted):
        source.load(plan, nested=True, fill=fill)
        value, trace = draw(), source.recording()
        if not wanted(trace):
            return None
        assert repr(value) not in map(repr, seen) or generator in NOT_ONE_TO_ONE
        seen.append(value)
        return trace if fails(value) else None

    shrinker = Shrinker(source.recording(), trial)
    run_now(shrink_pass(shrinker))
    source.load(shrinker.best.choices, nested=False)
    return draw()


def depth(node):
    return 1 + max(map(depth, node)) if isinstance(node, tuple) else 0


halving = hundred.shrink_with(lambda n: [n // 2, n - 1])
fraction, decimal = Gen.fraction(0, 1), Gen.decimal(0, 1)
NOT_ONE_TO_ONE = [halving, fraction]

# The pass, the generator, the choices to start from, what fails, and where the pass gets to.
CASES = [
    (deleting.truncate, digits, [9, *range(9)], lambda xs: 2 in xs, [0, 1, 2]),
    (deleting.delete_items, digits, [9, *range(9)], lambda xs: {2, 7} <= set(xs), [2, 7]),
    (deleting.delete_items, counted, [4, 4, 1, 2, 3, 4], lambda xs: 3 in xs, [3]),
    (deleting.delete_draws, looped, [4, 1, 2, 3, 4], lambda xs: 3 in xs, [3]),
    (
        keep_twins_equal,
        Gen.tuple(tree, tree),
        [1, 0, 3, 1, 0, 7, 0, 2] * 2,
        lambda p: p[0] == p[1] and "7" in str(p),
        (7, 7),
    ),
    (
        lowering.lower_columns,
        Gen.tuple(digits, digits),
        [2, 1, 1, 3, 1, 1, 0],
        lambda p: p[1][:-1] == p[0] and 1 in p[0],
        ([0, 1], [0, 1, 0]),
    ),
    (restructuring.hoist_deeper, forest, [1, 1, 1, 0, 7], lambda xs: "7" in str(xs), [7]),
    (deleting.delete_pairs, digits, [3, 1, 5, 1], lambda xs: len(xs) % 2 and 5 in xs, [5]),
    (
        deleting.delete_and_renumber,
        indexed,
        [3, 1, 2, 7, 2],
        lambda case: case[0][case[1] :][:1] == [7],
        ([7], 0),
    ),
    (
        deleting.delete_and_renumber,
        Gen.tuple(text, text),
        [2, "x", "y", 2, "X", "Y"],
        lambda case: case[0] == case[1].lower() != "",
        ("y", "Y"),
    ),
    (restructuring.blank_lists, digits, [3, 4, 5, 6], lambda xs: len(xs) == 3, [0, 0, 0]),
    (restructuring.blank_runs, digits, [5, 1, 2, 3, 4, 5], lambda xs: 4 in xs, [0, 0, 0, 4, 0]),
    (restructuring.hoist, tree, [1, 0, 1, 1, 0, 2, 0, 3], lambda t: "3" in str(t), 3),
    (
        restructuring.hoist_deeper,
        tree,
        [1, 0, 1, 1, 0, 2, 0, 3],
        lambda t: "3" in str(t) and depth(t) != 1,
        3,
    ),
    (restructuring.switch_branch, digit | text, [1, 1, "x"], lambda value: True, 0),
    (restructuring.switch_branch, pair | digit, [0, 5, 6], lambda value: value != (0, 0), 0),
    (restructuring.switch_branch, json_like, [1, 1, 2, 7], lambda v: "7" in str(v), [7]),
    (
        restructuring.switch_branch,
        Gen.one_of(*map(Gen.of, range(99))),
        [90, 0],
        lambda n: n > 50,
        51,
    ),
    (restructuring.redraw_branch, digit.extra(50), [1], lambda n: n >= 9, 9),
    (restructuring.sort_siblings, digits, [3, 5, 1, 3], lambda xs: True, [1, 3, 5]),
    (restructuring.swap_siblings, digits, [3, 5, 3, 1], lambda xs: xs[2] == 1, [3, 5, 1]),
    (restructuring.shift_items, digits, [3, 4, 5, 6], lambda xs: 5 in xs, [0, 4, 5]),
    (
        restructuring.move_items,
        Arbitrary.list(digits),
        [2, 1, 4, 2, 5, 6],
        lambda rows: sum(map(len, rows)) == 3,
        [[4, 5, 6]],
    ),
    (
        restructuring.move_items,
        Gen.tuple(digits, digits),
        [3, 1, 2, 3, 0],
        lambda rows: rows[0] and len(rows[0] + rows[1]) == 3,
        ([1], [2, 3]),
    ),
    (restructuring.follow_paths, halving, [90, ()], lambda n: n > 20, 21),
    (lowering.lower_each, integer, [-(10**30)], lambda n: abs(n) > 12345, 12346),
    (lowering.lower_each, odd, [999], lambda n: n > 500, 501),
    (lowering.lower_each, Gen.float(), [math.inf], lambda x: x > 1e20, math.nextafter(1e20, 2e20)),
    (lowering.lower_each, Gen.float(), [7.3], lambda x: x > 2 and x % 1, 2.5),
    (lowering.lower_each, Gen.float(), [0.19], lambda x: 0.1 < x < 0.2, 0.125),
    (lowering.lower_each, Gen.char(), ["\u0416"], str.isupper, "A"),
    (
        lowering.lower_each,
        Arbitrary.list(hundred),
        [30, *[77] * 30],
        lambda xs: min(xs) > 4,
        [5] * 30,
    ),
    (lowering.lower_equal, pair, [500, 500], lambda p: p[0] == p[1] > 9, (10, 10)),
    (lowering.relabel, integers, [3, 70, -4, 70], lambda xs: xs[0] == xs[2] != xs[1], [0, 1, 0]),
    (lowering.relabel, integers, [3, 70, 9, 30], lambda xs: xs[0] > xs[2] > xs[1], [1, -1, 0]),
    (lowering.relabel, text, [2, "t", "T"], lambda s: s[0] == s[1].lower() != s[1], "aA"),
    (trading.lower_close, pair, [900, 903], lambda p: p[1] - p[0] == 3 and p[0] > 9, (10, 13)),
    (trading.pack, digits, [3, 5, 5, 5], lambda xs: sum(xs) == 15, [0, 6, 9]),
    (trading.transfer, Gen.tuple(hundred, hundred), [70, 60], lambda p: sum(p) == 130, (30, 100)),
    (
        trading.transfer,
        Gen.tuple(*[Gen.choose(0, 255)] * 2),
        [200, 100],
        lambda p: sum(p) % 256 == 44,
        (0, 44),
    ),
    (trading.transfer, Gen.tuple(*[Gen.float()] * 2), [1.5, 2.0], lambda p: sum(p) > 3, (0.0, 3.5)),
    (trading.lower_together, pair, [1500, 500], lambda p: p[0] - p[1] == 1000 < p[0], (1001, 1)),
    (trading.lower_together, pair, [600, 200], lambda p: p[0] == 3 * p[1] > 20, (21, 7)),
    (trading.borrow, date, [2011, 1, 1], lambda d: d >= dt.date(2010, 6, 1), dt.date(2010, 6, 30)),
    (trading.borrow, Gen.tuple(odd, odd), [41, 51], lambda p: p[0] * p[1] > 2000, (3, 999)),
    (trading.borrow, pair, [17, 23], lambda p: p[0] * p[1] == 391, (1, 391)),
    (trading.borrow, fraction, [50, 31], lambda f: Fraction(1, 2) < f < 1, Fraction(2, 3)),
    (trading.borrow, decimal, [2, 51], lambda d: Decimal("0.5") < d < 1, Decimal("0.6")),
    (
        trading.compensate,
        date,
        [2006, 1, 13],
        lambda d: (d.day, d.weekday()) == (13, 4),
        dt.date(2000, 10, 13),
    ),
    (trading.concentrate, digits, [3, 2, 3, 4], lambda xs: math.prod(xs) > 20, [9, 9]),
    (scanning.scan_from_bottom, integer, [5000], lambda n: n in (40, 5000), 40),
    (scanning.scan_from_bottom, Gen.char(), ["|"], lambda c: c in ";|", ";"),
    (scanning.respell, integer, [-5177023], lambda n: "77" in str(n), -77),
    (scanning.respell, integer, [2**40 + 2**20 + 9], lambda n: n & 2**40 and n & 8, 2**40 + 8),
    (scanning.lower_in_strides, integer, [97013], lambda n: n > 1000 and n % 97 == 13, 1080),
]


@pytest.mark.parametrize(
    ("shrink_pass", "generator", "choices", "fails", "expected"),
    CASES,
    ids=[case[0].__name__ for case in CASES],
)
def test_pass(shrink_pass, generator, choices, fails, expected):
    assert repr(after(shrink_pass, generator, choices, fails)) == repr(expected)


def test_every_pass_has_a_case():
    assert {case[0] for case in CASES} == {each for tier in TIERS for each in tier}
