"""The passes together, on whole checks."""

import math

import pytest

from benchmarks.cases import shrinking_challenge, shrinking_tuning
from benchmarks.cases._case import cases_in
from benchmarks.libraries import _propcheck as library
from propcheck import Arbitrary, Gen, assume
from tests.helpers import claim, smallest


@pytest.mark.parametrize(
    "case", cases_in(shrinking_challenge, shrinking_tuning), ids=lambda case: case.name
)
def test_reaches_the_known_minimum(case):
    def holds(*args):
        assume(case.assuming is None or case.assuming(*args))
        return case.passes(args)

    for seed in (1, 2):
        sample = library.falsify(case.inputs(library), holds, tries=10_000, seed=seed)
        assert case.is_minimal(sample, library), sample


def calls_to_shrink(generator, fails):
    inputs = []

    def holds(value):
        if inputs or fails(value):
            inputs.append(repr(value))
        return not fails(value)

    return claim(holds, generator).check(seed=1).sample[0], inputs


def test_only_the_final_case_is_run_more_than_once():
    sample, inputs = calls_to_shrink(Arbitrary.list(Gen.integer()), lambda xs: sum(xs[1:]) > 500)
    assert sample == [0, 501]
    others = [each for each in inputs if each != repr(sample)]
    assert len(others) == len(set(others)) > 20


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        (lambda xs: len(xs) >= 300, [0] * 300),
        (lambda xs: sum(map(bool, xs)) >= 300, [1] * 300),
        (lambda xs: sum(xs) >= 25_050, [50] + [100] * 250),
    ],
)
def test_a_long_list_costs_a_few_calls_for_each_item(fails, expected):
    sample, inputs = calls_to_shrink(Arbitrary.list(Gen.choose(0, 100), max_size=600), fails)
    assert sample == expected
    assert len(inputs) < 10 * len(expected)


def test_a_huge_integer_costs_about_a_call_for_each_bit():
    sample, inputs = calls_to_shrink(Gen.choose(0, 2**600), lambda n: n >= 3**315)
    assert sample == 3**315
    assert len(inputs) < 600


def test_failures_with_no_period_still_reach_the_first():
    def is_prime(n):
        return all(n % divisor for divisor in range(2, math.isqrt(n) + 1))

    assert smallest(Gen.choose(0, 10**6), lambda n: n > 1000 and is_prime(n)) == 1009


def test_a_wall_of_rejected_values_is_not_walked_through():
    assert smallest(Gen.integer().filter(lambda n: n > 10**7)) == 10**7 + 1


@pytest.mark.parametrize("seed", range(5))
def test_nothing_inside_an_unshrinkable_value_is_edited(seed):
    rows = Arbitrary.list(Gen.tuple(Gen.choose(0, 999), Gen.choose(0, 999)), min_size=1).no_shrink()
    result = claim(lambda n, xs, m: min(n, m, xs[0][0]) < 10, Gen.integer(), rows, Gen.integer())
    result = result.check(seed=seed)
    assert result.sample == (10, result.original_sample[1], 10)


def test_lowering_a_bound_does_not_change_an_unshrinkable_value():
    values = Gen.choose(0, 10**6).flat_map(lambda high: Gen.choose(0, high).no_shrink())
    result = claim(lambda n: n < 1000, values).check(seed=1)
    assert result.shrinks
    assert result.sample == result.original_sample
