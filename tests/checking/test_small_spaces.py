"""Where there are no more inputs than tries, a check tries each."""

from collections import Counter
from itertools import combinations

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import claim, every_value

SPACES = [
    Gen.tuple(Gen.choose(0, 19), Gen.choose(0, 19)),
    Gen.choose(0, 999),
    Gen.choose(0, 43).flat_map(lambda n: Gen.choose(0, n).map(lambda k: (n, k))),
    Gen.choose(0, 2999).filter(lambda n: n % 4 == 0),
    Arbitrary.list(Gen.boolean(), max_size=8).map(tuple),
    Gen.permutation("abcdef").map(tuple),
    Gen.frequency((999, Gen.of(-1)), (1, Gen.choose(0, 900))),
    Arbitrary.set(Gen.choose(0, 5), max_size=3).map(frozenset),
]


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_each_input_is_tried(space):
    seen, everything = set(), every_value(space)
    result = claim(lambda value: seen.add(value) is None, space).check(seed=1)
    assert (seen, result.count, result.is_proved) == (set(everything), 1000, False)
    assert f"Every input was tried, {len(everything):,} in all." in str(result)


@pytest.mark.parametrize("space", [Gen.choose(0, 1000), int, float, str, list[bool]], ids=repr)
def test_a_larger_space_makes_no_such_claim(space):
    assert "Every input" not in str(claim(lambda value: True, space).check(seed=1))


def test_the_size_is_named_where_it_is_the_limit():
    report = str(claim(lambda xs: True, list[bool]).check(size=3, seed=1))
    assert "Every input up to size 3 was tried, 15 in all." in report


def test_the_other_tries_keep_the_odds():
    seen = Counter()
    odds = Gen.frequency((9, Gen.of("common")), (1, Gen.of("rare")))
    claim(lambda word: seen.update([word]) is None, odds).check(seed=1, tries=10_000)
    assert 850 < seen["rare"] < 1150


def test_workers_share_the_sweep():
    prop = claim(lambda a, b: (a * 31 + b) % 997 != 613, Gen.choose(0, 29), Gen.choose(0, 29))
    alone = prop.check(seed=1)
    assert (alone.sample, prop.check(seed=1, workers=2)) == ((19, 24), alone)


def test_a_large_space_is_ruled_out_in_a_few_draws():
    drawn = []
    triples = Gen.tuple(*[Gen.choose(0, 99)] * 3).peek(drawn.append)
    claim(lambda triple: True, triples).check(seed=1)
    assert len(drawn) <= 1005


def test_many_tries_do_not_wait_for_a_large_space_to_be_counted():
    drawn = []
    pairs = Gen.choose(0, 10**4).flat_map(lambda n: Gen.choose(0, n)).peek(drawn.append)
    claim(lambda n: False, pairs).check(tries=10**9, shrink=False, seed=1).assert_falsified()
    assert len(drawn) < 100


@pytest.mark.parametrize(("low", "high"), [(0, None), (3, 5), (9, 9)])
def test_every_small_set_is_tried_without_many_more_draws(low, high):
    drawn, tried = [], set()
    items = Gen.choose(-3, 5).peek(drawn.append)
    sets = Arbitrary.set(items, min_size=low, max_size=high)
    result = claim(lambda it: tried.add(frozenset(it)) is None, sets).check(tries=512, seed=1)
    sizes = range(low, (high or 9) + 1)
    assert tried == {frozenset(it) for size in sizes for it in combinations(range(-3, 6), size)}
    assert f"was tried, {len(tried)} in all" in str(result)
    drawn.clear()
    assert claim(lambda it: True, sets).prove(9).count == len(tried)
    assert len(drawn) <= 2 * sum(map(len, tried)) + 1


def test_a_chain_that_ends_only_with_the_stack_is_no_small_space():
    chains = Gen.of(None) | Gen.lazy(lambda: Gen.tuple(chains))
    assert "Every input" not in str(claim(lambda it: True, chains).check().assert_satisfied())


@pytest.mark.parametrize(
    ("generator", "count"),
    [
        (Arbitrary.dict(Gen.choose(0, 2), Gen.boolean()), 79),
        (Arbitrary.set(Gen.tuple(Gen.boolean(), Gen.choose(0, 2))), 64),
        (Arbitrary.list(Gen.choose(0, 3), unique=True), 65),
    ],
)
def test_a_collection_that_runs_out_of_distinct_items_is_a_small_space(generator, count):
    assert f"was tried, {count} in all" in str(claim(lambda it: True, generator).check())
