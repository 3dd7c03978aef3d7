"""The order of choices and their signatures, which stored tokens rest on."""

import math
from itertools import islice, pairwise

import pytest

from propcheck import Gen
from propcheck.engine._domains import (
    Alphabet,
    Extras,
    Floats,
    Ints,
    Lengths,
    Options,
    Paths,
    narrow,
    next_up,
)
from propcheck.shrinking._values import simplest_first
from tests.helpers import claim

ANY_FLOAT = Floats(-math.inf, math.inf, True, 64)


@pytest.mark.parametrize(
    ("domain", "signature", "values"),
    [
        (Ints(-math.inf, math.inf), "i:", [0, 1, -1, 2, -2, 3]),
        (Ints(-1, 16), "i-1:10", [0, 1, -1, 2, 3, 4]),
        (Ints(-3, 1), "i-3:1", [0, 1, -1, -2, -3]),
        (Ints(-9, -7), "i-9:-7", [-7, -8, -9]),
        (Ints(4, 7, origin=6), "i4:7", [6, 7, 5, 4]),
        (Lengths(2, 3), "n2:3", [2, 3]),
        (Options((0, 1, 0, 2)), "o4", [1, 3]),
        (Extras((1, 1)), "x2", [0, 1]),
        (Paths(), "p", [()]),
        (
            Alphabet([(9, 10), (48, 48), (97, 97), (200, 201)]),
            "c9:a,30:30,61:61,c8:c9",
            [*"a0\n\t\xc8\xc9"],
        ),
        (Alphabet([(65, 66)], name="upper"), "cupper", ["A", "B"]),
        (ANY_FLOAT, "f-inf:inf:1:64", [0.0, 1.0, -1.0, 2.0, -2.0, 3.0]),
    ],
)
def test_order_and_signature(domain, signature, values):
    assert domain.signature == signature
    assert list(islice(simplest_first(domain), 6)) == values
    assert all(domain.rank(a) < domain.rank(b) for a, b in pairwise(values))
    assert [domain.fit(value) for value in values] == values
    assert domain.fit([]) == values[0]


def test_floats_are_ordered_by_meaning():
    values = [0.0, -0.0, 1.0, -1.0, 1e300, 0.5, 1.5, 0.25, 0.1, math.inf, -math.inf, math.nan]
    assert all(ANY_FLOAT.rank(a) < ANY_FLOAT.rank(b) for a, b in pairwise(values))


@pytest.mark.parametrize(
    ("low", "high", "simplest", "zeros"),
    [
        (0.0, 1.0, "0.0", "[0.0, 0.0]"),
        (-1.0, -0.0, "-0.0", "[-0.0, -0.0]"),
        (-1.0, 0.0, "0.0", "[0.0, -0.0]"),
        (-0.0, 0.0, "0.0", "[0.0, -0.0]"),
        (0.3, 0.4, "0.375", "[0.3, 0.3]"),
        (-7.5, -2.5, "-3.0", "[-2.5, -2.5]"),
        (math.inf, math.inf, "inf", "[inf, inf]"),
    ],
)
def test_float_bounds_tell_the_zeros_apart(low, high, simplest, zeros):
    domain = Floats(low, high, False, 64)
    assert repr(domain.simplest) == repr(domain.fit(math.nan)) == simplest
    assert repr([domain.fit(0.0), domain.fit(-0.0)]) == zeros


def test_an_integer_fits_to_the_nearest_allowed():
    def fits(low, extent, value):
        allowed = range(low, low + extent + 1)
        return Ints(low, low + extent).fit(value) == min(allowed, key=lambda n: abs(n - value))

    small = Gen.choose(-6, 6)
    assert claim(fits, small, Gen.choose(0, 5), small).prove().is_proved


def test_no_two_floats_share_a_rank():
    near = [1.0, -1.0, 5e-324, -5e-324, 0.1, 2.0**60, math.inf]
    values = {step for x in near for step in (x, math.nextafter(x, 0), math.nextafter(x, 3 * x))}
    assert len(set(map(ANY_FLOAT.rank, values))) == len(values)
    assert ANY_FLOAT.rank(-5e-324) < ANY_FLOAT.rank(math.inf)


@pytest.mark.parametrize(
    ("low", "high", "values"),
    [(-1.0, 3.0, [0.0, 1.0, -1.0, 2.0, 3.0]), (-3.0, 0.5, [0.0, -1.0, -2.0, -3.0])],
)
def test_whole_floats_are_offered_up_to_each_bound(low, high, values):
    assert list(simplest_first(Floats(low, high, False, 64))) == values


@pytest.mark.parametrize(
    ("value", "following"), [(0.0, 2**-24), (1.0, 1 + 2**-10), (-1.0, 2**-11 - 1)]
)
def test_the_next_narrow_float(value, following):
    assert next_up(value, 16) == following


def test_the_largest_narrow_float_stays_finite():
    assert (narrow(65504.0, 16), narrow(-65600.0, 16)) == (65504.0, -math.inf)
