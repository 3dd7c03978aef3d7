"""The passes together, on whole checks."""

import math
import string
from itertools import count

import pytest

from benchmarks import scaling, shrinking
from benchmarks.cases import shrinking_challenge, shrinking_tuning
from benchmarks.cases._case import cases_in
from benchmarks.libraries import _propcheck as library
from propcheck import Arbitrary, Gen, assume, draw
from propcheck.shrinking._passes import shrink
from tests.helpers import claim, smallest
from tests.shrinking.support import run_now, shrinker_for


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

    return claim(holds, generator).check(seed=1, explain=False).sample[0], inputs


def test_only_the_final_case_is_run_more_than_once():
    sample, inputs = calls_to_shrink(Arbitrary.list(Gen.integer()), lambda xs: sum(xs[1:]) > 500)
    assert sample == [0, 501]
    others = [each for each in inputs if each != repr(sample)]
    assert len(others) == len(set(others)) > 20


@pytest.mark.parametrize(
    "family",
    [scaling.any_items, scaling.nonzero_items, scaling.distinct_items, scaling.large_sum],
)
def test_the_calls_do_not_grow_with_the_length_of_a_list(family):
    short, long = (shrinking.shrink("propcheck", family(count), 1) for count in (250, 1000))
    assert short["minimal"]
    assert long["minimal"]
    assert long["calls"] < 1.3 * short["calls"] + 20 < 600


def test_a_long_list_ends_with_its_remainder_in_front():
    numbers = Arbitrary.list(Gen.choose(0, 100), max_size=600)
    assert smallest(numbers, lambda xs: sum(xs) >= 25_050) == [50] + [100] * 250


def test_a_long_list_of_floats_is_filled_with_its_largest():
    floats = Arbitrary.list(Gen.float(0, 1), max_size=2000)
    sample, inputs = calls_to_shrink(floats, lambda xs: sum(xs) >= 300)
    assert sample == [1.0] * 300
    assert len(inputs) < 300


def test_a_long_dict_gets_the_shortest_keys():
    tables = Arbitrary.dict(Arbitrary.string(max_size=3), Gen.integer(), max_size=150)
    table = smallest(tables, lambda table: len(table) >= 53)
    assert table == dict.fromkeys(["", *string.ascii_letters], 0)


def test_a_plain_limit_is_not_searched_for_gaps():
    pair = Gen.tuple(Gen.choose(0, 10**6), Gen.choose(0, 10**6))
    sample, inputs = calls_to_shrink(pair, lambda p: p[0] >= 900 and p[1] >= 5000)
    assert sample == (900, 5000)
    assert len(inputs) < 70


@pytest.mark.parametrize(
    "fails",
    [
        lambda n: n % 7 == 3 and n > 100,
        lambda n: n % 97 == 13 and n > 1000,
        lambda n: n % 100 == 0 and n % 400 != 0,
        lambda n: n & 0x1010 == 0x1010,
        lambda n: "77" in str(n),
        lambda n: sum(map(int, str(n))) >= 30,
        lambda n: n == 7 or n > 500,
    ],
)
def test_failures_with_gaps_reach_what_counting_up_finds(fails):
    assert smallest(Gen.choose(0, 10**6), fails, tries=10_000) == next(filter(fails, count()))


@pytest.mark.parametrize(
    ("generator", "choices", "fails"),
    [
        (
            Arbitrary.list(Gen.integer(), max_size=9999),
            [3000, *[0] * 3000],
            lambda xs: len(xs) >= 3000,
        ),
        (
            Arbitrary.list(Gen.choose(0, 9), min_size=3000),
            [3000, *[9] * 3000],
            lambda xs: min(xs) == 9,
        ),
    ],
)
def test_no_pass_looks_at_every_item_of_a_long_list(generator, choices, fails):
    """Each look costs time in proportion to the length, whether or not it leads to a call."""
    looks = count()
    shrinker, _ = shrinker_for(generator, choices, fails, lambda: next(looks))
    run_now(shrink(shrinker))
    assert shrinker.best.choices == choices
    assert 20 < next(looks) < 8000


@pytest.mark.parametrize("is_counted", [False, True])
def test_a_long_loop_of_draws_is_not_run_once_for_each_round(is_counted):
    runs = count()

    def holds(_):
        next(runs)
        rounds = draw(Gen.choose(0, 600)) if is_counted else 300
        return sum([draw(Gen.choose(0, 9)) for _ in range(rounds)]) < 30 or rounds < 300

    result = claim(holds, Gen.boolean()).check(seed=1, explain=False)
    assert [value for _, value in result.draws[is_counted:]] == [0] * 296 + [3, 9, 9, 9]
    assert next(runs) < 300


def test_a_loop_of_draws_in_the_body_loses_its_rounds():
    failing = []

    def holds(_):
        rounds = []
        while draw(Gen.choose(0, 9)):
            rounds.append((draw(Gen.choose("abc")), draw(Gen.integer())))
        if any(name == "c" and number > 10 for name, number in rounds[1:]):
            failing.append(rounds)
            return False
        return True

    for seed in range(10):
        claim(holds, Gen.boolean()).check(seed=seed, explain=False).assert_falsified()
        assert failing[-1] == [("a", 0), ("c", 11)]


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
    results = [claim(lambda n: n < 1000, values).check(seed=seed) for seed in range(10)]
    assert any(result.shrinks for result in results)
    assert all(result.sample == result.original_sample for result in results)
