import decimal
import math
import struct
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, claim, every_value, smallest, sometimes


def is_negative_zero(x):
    return x == 0 and math.copysign(1, x) < 0


@pytest.mark.parametrize(
    ("low", "high", "simplest"),
    [
        (-5, 20, 0),
        (3, 9, 3),
        (-9, -3, -3),
        (7, 7, 7),
        (-(10**30), 10**30, 0),
        (2**64, 2**70, 2**64),
    ],
)
@pytest.mark.parametrize("make", [Gen.choose, Gen.integer])
def test_bounded_integers(make, low, high, simplest):
    gen = make(low, high)
    always(gen, lambda n: type(n) is int and low <= n <= high)
    sometimes(gen, lambda n: n == low)
    sometimes(gen, lambda n: n == high)
    assert smallest(gen) == simplest


def test_a_missing_bound_means_none():
    always(Gen.integer(min_value=5), lambda n: n >= 5)
    always(Gen.integer(max_value=-5), lambda n: n <= -5)
    assert smallest(Gen.integer(), lambda n: n > 2**64) == 2**64 + 1
    assert smallest(Gen.integer(), lambda n: n < -1000) == -1001


def test_integers_are_ordered_by_distance_from_zero():
    assert every_value(Gen.choose(-2, 3)) == [0, 1, -1, 2, -2, 3]


def test_a_wide_range_has_random_low_bits():
    assert len({n % 64 for n in Gen.choose(0, 2**80).sample(2000, seed=1) if n > 2**70}) == 64


def test_numpy_bounds_give_plain_integers():
    always(Gen.choose(np.int8(1), np.int64(3)), lambda n: type(n) is int and 1 <= n <= 3)


def test_integer_and_natural_follow_the_size():
    assert sorted(every_value(Arbitrary.integer(), 3)) == [-3, -2, -1, 0, 1, 2, 3]
    assert every_value(Arbitrary.natural(), 3) == [0, 1, 2, 3]
    always(Arbitrary.integer(), lambda n: n == 0, size=0)
    sometimes(Arbitrary.integer(), lambda n: n == -100)
    assert smallest(Arbitrary.natural(), lambda n: n > 41) == 42


def test_boolean():
    always(Gen.boolean(), lambda b: type(b) is bool)
    sometimes(Gen.boolean(), lambda b: b)
    assert smallest(Gen.boolean()) is False


@pytest.mark.parametrize(
    "condition",
    [
        math.isnan,
        is_negative_zero,
        lambda x: x == math.inf,
        lambda x: x == -math.inf,
        lambda x: 0 < abs(x) < sys.float_info.min,
        lambda x: abs(x) == sys.float_info.max,
    ],
)
def test_floats_reach_their_edges(condition):
    sometimes(Gen.float(), condition, tries=5000)


@pytest.mark.parametrize(
    ("low", "high", "simplest"),
    [
        (0, 1.0, 0.0),
        (0.1, 0.2, 0.125),
        (-7.5, -2.5, -3.0),
        (-1e308, 1e308, 0.0),
        (5e-324, 1e-323, 1e-323),
        (2.5, 2.5, 2.5),
    ],
)
@pytest.mark.parametrize("make", [Gen.choose, Gen.float])
def test_bounded_floats(make, low, high, simplest):
    gen = make(low, high)
    always(gen, lambda x: type(x) is float and low <= x <= high)
    sometimes(gen, lambda x: x == low)
    sometimes(gen, lambda x: x == high)
    assert smallest(gen) == simplest


def test_special_floats_follow_the_bounds_and_the_options():
    always(Gen.float(0), lambda x: x >= 0 and not is_negative_zero(x))
    always(Gen.float(max_value=-0.0), lambda x: math.copysign(1, x) < 0)
    sometimes(Gen.float(0), math.isinf)
    always(Gen.float(allow_nan=False), lambda x: not math.isnan(x))
    always(Gen.float(allow_infinity=False), lambda x: not math.isinf(x))
    always(Gen.float(-(10**400), 10**400), math.isfinite)
    always(Gen.float(2**53 + 1, 2**53 + 5), lambda x: 2**53 < x < 2**53 + 5)
    always(Gen.float(math.inf, math.inf), lambda x: x == math.inf)


@pytest.mark.parametrize(("width", "code"), [(16, "e"), (32, "f")])
def test_narrow_floats_survive_packing(width, code):
    def fits(x):
        return math.isnan(x) or struct.unpack(code, struct.pack(code, x)) == (x,)

    always(Gen.float(width=width), fits)
    always(Gen.float(0.1, 0.3, width=width), lambda x: fits(x) and 0.1 <= x <= 0.3)


def test_floats_shrink_to_round_numbers():
    assert smallest(Gen.float(), lambda x: x > 1.5) == 2.0
    assert smallest(Gen.float(), lambda x: math.isfinite(x) and x != int(x)) == 0.5
    assert smallest(Gen.float(), lambda x: not math.isfinite(x)) == math.inf


def test_complex():
    always(Gen.complex(), lambda z: type(z) is complex)
    sometimes(Gen.complex(), lambda z: math.isnan(z.imag))
    assert smallest(Gen.complex(), lambda z: z.imag >= 3) == 3j


def test_decimal():
    always(Gen.decimal(), lambda d: type(d) is Decimal and d.is_finite())
    sometimes(Gen.decimal(), lambda d: d + 0 != d)
    assert str(smallest(Gen.decimal(), lambda d: d >= 10)) == "10"
    assert str(smallest(Gen.decimal(), lambda d: d != int(d))) == "0.1"
    assert str(smallest(Gen.decimal("0.123", "0.135"))) == "0.13"
    always(Gen.decimal(-math.inf, Decimal("-1.5")), lambda d: d <= -1.5)


def test_decimal_places_are_exact():
    prices = Gen.decimal("0.01", 5, places=2)
    always(prices, lambda d: d.as_tuple().exponent == -2 and Decimal("0.01") <= d <= 5)
    sometimes(prices, lambda d: d == 5)
    assert str(smallest(prices, lambda d: d > 1)) == "1.01"
    assert list(map(str, every_value(Gen.decimal(0, "0.25", places=1)))) == ["0.0", "0.1", "0.2"]


def test_fraction():
    always(Gen.fraction(), lambda q: type(q) is Fraction)
    always(Gen.fraction("1/3", 0.34), lambda q: Fraction(1, 3) <= q <= 0.34)
    always(Gen.fraction("2/7", "2/7"), lambda q: q == Fraction(2, 7))
    sometimes(Gen.fraction(0, 1), lambda q: q.denominator > 1000)
    assert smallest(Gen.fraction(), lambda q: q.denominator > 1) == Fraction(1, 2)
    assert smallest(Gen.fraction(3.14, 3.15)) == Fraction(22, 7)


def test_the_simplest_fraction_has_the_least_denominator():
    def is_least(bounds):
        low, high = sorted(bounds)
        least = next(d for d in range(1, 100) if math.ceil(low * d) <= high * d)
        result = claim(lambda q: False, Gen.fraction(low, high)).check(seed=1)
        return result.sample[0].denominator == least

    bound = Gen.build(Fraction, Gen.choose(-40, 40), Gen.choose(20, 40))
    always(Gen.tuple(bound, bound), is_least, tries=20)


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({"exclude_min": True}, 5e-324, 1.0),
        ({"exclude_max": True}, 0.0, 1 - 2**-53),
        ({"exclude_min": True, "exclude_max": True, "width": 16}, 2**-24, 1 - 2**-11),
        ({"exclude_min": True, "allow_subnormal": False, "width": 32}, 2**-126, 1.0),
    ],
)
def test_open_bounds(options, low, high):
    values = Gen.float(0, 1, **options).sample(2000, seed=1)
    assert (min(values), max(values)) == (low, high)


def test_an_open_bound_leaves_out_both_zeros_or_an_infinity():
    always(Gen.float(-1, 0.0, exclude_max=True), lambda x: x < 0)
    always(Gen.float(-0.0, 1, exclude_min=True), lambda x: x > 0)
    always(Gen.float(-math.inf, 0, exclude_min=True), math.isfinite)
    always(Gen.float(allow_subnormal=False), lambda x: not 0 < abs(x) < 2**-1022)


@pytest.mark.parametrize("precision", [2, 28])
@pytest.mark.parametrize("high", ["1.26", "0." + "9" * 29])
def test_the_decimal_context_has_no_say(precision, high):
    with decimal.localcontext(prec=precision, traps=[decimal.FloatOperation, decimal.Inexact]):
        floats = Gen.float(0.5, Decimal(high)).sample(500, seed=1)
        decimals = Gen.decimal(Decimal("0.5"), Decimal(high), 30).sample(500, seed=1)
    assert max(floats) <= Fraction(high) < math.nextafter(max(floats), 2)
    assert max(decimals) == Decimal(high)


def test_numpy_scalars_are_bounds():
    np = pytest.importorskip("numpy")
    assert every_value(Gen.choose(np.int8(126), np.uint8(128))) == [126, 127, 128]
    for gen in (Gen.float, Gen.choose, Gen.fraction, Gen.decimal):
        values = gen(np.int8(-128), np.float32(0.5)).sample(1000, seed=1)
        assert (min(values), max(values)) == (-128, 0.5)
    assert max(Gen.float(np.uint8(0), np.uint8(9)).sample(500, seed=1)) == 9


def test_a_limit_on_the_denominator():
    found = set(every_value(Gen.fraction("1/3", "2/3", max_denominator=5)))
    assert found == set(map(Fraction, ["1/3", "2/5", "1/2", "3/5", "2/3"]))


def test_complex_options():
    always(Gen.complex(max_magnitude=2), lambda z: abs(z) <= 2)
    always(Gen.complex(allow_nan=False, allow_infinity=False, width=64), lambda z: abs(z) < 1e39)


def test_slices():
    found = every_value(Gen.slice(2))
    assert found[0] == slice(None)
    assert {"ab"[each] for each in found} == {"", "a", "b", "ab", "ba"}
    assert {each.step for each in found} == {None, -3, -2, -1, 1, 2, 3}
    assert smallest(Gen.slice(5), lambda each: "abcde"[each] == "edcba") == slice(None, None, -1)
