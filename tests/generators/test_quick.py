"""The generators with a shorter way through `flat_map` behave as they do anywhere else."""

import cloudpickle
import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, every_value

digit = Gen.choose(0, 9)
QUICK = [
    digit,
    Gen.integer(-2, 2),
    Gen.of("constant"),
    digit.map(str),
    digit.arbitrary().map(str),
    Gen.tuple(Gen.of(1), Arbitrary.list(Gen.boolean(), max_size=1), digit.map(str)),
    Arbitrary.tuple(),
]


@pytest.mark.parametrize("generator", QUICK, ids=repr)
def test_drawn_once_it_makes_the_same_values(generator):
    inside = Gen.of(None).flat_map(lambda _: generator)
    values = every_value(generator)
    assert every_value(inside) == values
    assert {repr(value) for value in inside.sample(2000, seed=1)} == set(map(repr, values))


@pytest.mark.parametrize("generator", QUICK, ids=repr)
def test_it_survives_pickling(generator):
    copy = cloudpickle.loads(cloudpickle.dumps(generator))
    assert (type(copy), repr(copy)) == (type(generator), repr(generator))
    assert copy.sample(seed=1) == generator.sample(seed=1)


def test_a_wide_dependent_range_keeps_its_bounds():
    def from_low(low):
        return Gen.choose(low, low + 2**70).map(lambda high: high - low)

    always(Gen.integer().flat_map(from_low), lambda gap: 0 <= gap <= 2**70)
