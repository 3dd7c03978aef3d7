"""`target` makes any check climb a score."""

import asyncio
import math

import pytest

from propcheck import Arbitrary, Gen, Property, assume, label, target
from tests.helpers import SEEDS, claim

WIDE = Gen.choose(-(10**9), 10**9)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_label_is_climbed_by_itself(seed):
    def scores(n):
        target(-abs(n * 3 - 370371), "near")
        target(-abs(n * 7 + 7000007), "far")
        return True

    result = claim(scores, WIDE).check(seed=seed, tries=2000)
    assert (result.count, result.scores) == (2000, {"near": 0, "far": 0})
    assert "Best score for 'near': 0, for n = 123457" in str(result)
    assert "Guided" not in str(result)


def test_the_top_of_a_ridge():
    def is_off_the_top(x, y):
        target(-(distance := abs(x - y - 691.2) * 5 + abs(x + y + 444.4)))
        return distance > 0.01

    rule = claim(is_off_the_top, Gen.float(-1000, 1000), Gen.float(-1000, 1000))
    result = rule.check(seed=1, tries=20_000, shrink=False).assert_falsified()
    assert result.sample == pytest.approx((123.4, -567.8), abs=0.01)


def test_texts_and_lists_are_climbed():
    def scores(text, items):
        target(text.count("a") + text.count("b") * 2, "text")
        target(len(set(items)), "list")
        return True

    rule = claim(scores, Arbitrary.string(max_size=8), Gen.list(Gen.choose(0, 20), max_size=8))
    assert rule.check(seed=1, tries=4000).scores == {"text": 16, "list": 8}


def test_scores_without_end():
    def scores(n, x):
        target(n, "integer")
        target(0 if math.isnan(x) else x, "float")
        return True

    scores = claim(scores, Gen.integer(), Gen.float()).check(seed=1, tries=3000).scores
    assert scores["integer"] >= 2**256
    assert scores["float"] == math.inf


def test_async():
    async def scores(n):
        await asyncio.sleep(0)
        target(-abs(n * 3 - 370371))
        return True

    assert asyncio.run(claim(scores, WIDE).check_async(seed=1)).scores == {"": 0}


def test_shares_of_labels_and_skips_are_those_of_the_random_cases():
    def scores(n, text):
        assume(n < 9 * 10**8)
        label("negative" if n < 0 else "other")
        target(n)
        return True

    rule = Property.def_("rising").for_all(WIDE, Arbitrary.string(max_size=9)).such_that(scores)
    result = rule.cover("negative", 0.4).check(seed=1, tries=3000, max_skipped=0.2)
    assert result.assert_satisfied().scores == {"": 9 * 10**8 - 1}
    assert result.labels["negative"] < 0.4 * result.count
    assert not rule.cover("other", 0.9).check(seed=1, tries=3000)
