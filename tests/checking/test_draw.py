"""Draws in the body shrink, replay and are enumerated with the arguments."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from propcheck import Arbitrary, Gen, GenerationError, Property, WorkerCrashed, draw, target
from tests.helpers import SEEDS, claim

lists = Arbitrary.list(Gen.choose(0, 999), min_size=1)


def item_is_small(xs):
    return xs[draw(Gen.choose(0, len(xs) - 1), "index")] + draw(Gen.choose(0, 9)) < 500


@pytest.mark.parametrize("seed", SEEDS)
def test_draws_shrink_with_the_arguments(seed):
    result = claim(item_is_small, lists).check(seed=seed).assert_falsified()
    assert (result.sample, result.draws) == (([491],), (("index", 0), ("", 9)))
    assert "    xs = [491]\n    index = 0\n    draw 2 = 9\n" in str(result)
    assert result.to_dict()["draws"] == [["index", "0"], ["", "9"]]


def test_a_token_and_the_store_hold_the_draws(tmp_path):
    found = claim(item_is_small, lists).check(seed=1, store=tmp_path)
    for settings in ({"replay": found.replay}, {"store": tmp_path}):
        again = claim(item_is_small, lists).check(tries=0, **settings)
        assert (again.sample, again.draws) == (found.sample, found.draws)


def test_a_fixed_case_may_draw_on_past_its_token(tmp_path):
    def steps(limit):
        return claim(lambda: all(draw(Gen.choose(0, 999)) < limit for _ in range(5)))

    token = steps(500).check(seed=1, store=tmp_path).replay
    assert "no longer fails" in str(steps(1000).check(replay=token, tries=1).assert_satisfied())
    steps(1000).check(store=tmp_path, tries=1).assert_satisfied()
    assert not [*tmp_path.glob("*.json")]


def test_a_draw_is_reported_as_it_was_drawn():
    result = claim(lambda: draw(list[int], "xs").append(7) is not None).check(seed=1)
    assert (result.sample, result.draws) == ((), (("xs", []),))


def test_draws_in_a_loop_are_deleted():
    def holds():
        values = []
        while draw(Gen.frequency((1, Gen.of(False)), (9, Gen.of(True)))):
            values.append(draw(Gen.choose(0, 99)))
        return 77 not in values

    assert [value for _, value in claim(holds).check(seed=1).draws] == [True, 77, False]


def test_a_proof_tries_every_draw():
    seen = []
    prop = claim(lambda n: seen.append((n, draw(Gen.choose(0, n)))) is None, Gen.choose(0, 3))
    result = prop.prove()
    assert (result.is_proved, result.count) == (True, 10)
    assert sorted(seen) == [(n, k) for n in range(4) for k in range(n + 1)]
    assert claim(lambda: draw(Gen.choose(0, 500)) != 321).prove().draws == (("", 321),)
    assert "without end" in str(claim(lambda: draw(int) is not None).prove().assert_erroneous())


def test_a_check_does_not_claim_to_have_tried_every_draw():
    assert "Every input" not in str(claim(lambda b: draw(int) is not None, bool).check(seed=1))


def test_the_result_is_the_same_wherever_cases_run():
    prop = claim(lambda xs: item_is_small(xs) or len(xs) < 3, lists)
    alone = prop.check(seed=2)
    assert prop.check(seed=2, workers=2) == alone
    with ThreadPoolExecutor(2) as pool:
        assert prop.check(seed=2, executor=pool) == alone


def test_the_draws_of_a_crash_are_shrunk_and_reported():
    prop = claim(lambda b: draw(Gen.choose(0, 9999), "n") < 700 or os._exit(1), bool)
    result = prop.check(seed=1, workers=2)
    assert (type(result.error), result.draws) == (WorkerCrashed, (("n", 700),))


def test_an_async_body_draws_in_its_tasks():
    async def pick():
        return draw(Gen.choose(0, 999))

    async def holds():
        return await asyncio.create_task(pick()) < 300

    assert asyncio.run(claim(holds).check_async(seed=1)).draws == (("", 300),)


def test_an_example_draws_at_random_and_replays():
    prop = claim(lambda n: n + draw(Gen.choose(1, 9999)) <= 5, Gen.of(-(10**6))).example(5)
    result = prop.check(seed=1).assert_falsified()
    assert (result.sample, result.draws) == ((5,), (("", 1),))
    assert prop.check(replay=result.replay).draws == result.draws


def test_inside_compose_it_is_the_draw_that_is_passed_in():
    pairs = Gen.compose(lambda _: (draw(Gen.choose(0, 9)), draw(bool)))
    result = claim(lambda pair: pair[0] < 4, pairs).check(seed=1)
    assert (result.sample, result.draws) == (((4, False),), ())
    assert len(pairs.sample(3, seed=1)) == 3


def test_a_body_that_swallows_a_rejected_draw_is_not_judged():
    def holds():
        with suppress(BaseException):
            return draw(Gen.choose(0, 999).filter(lambda n: n % 7 == 3)) < 100
        return False

    assert claim(holds).check(seed=1).draws == (("", 101),)


def test_mistakes_are_named():
    with pytest.raises(RuntimeError, match="no check was running"):
        draw(int)
    with pytest.raises(TypeError, match="draw needs generators or types, but got 5"):
        draw(5)
    assert "text for its label" in str(claim(lambda: draw(int, int)).check().error)
    for prop in (
        claim(lambda n: True, Gen.integer().map(lambda n: draw(int))),
        claim(lambda: draw(Gen.integer().map(lambda n: draw(int)))),
    ):
        error = prop.check(seed=1).error
        assert (type(error), "flat_map or compose" in str(error)) == (GenerationError, True)
    idle = Property.def_("idle").for_all().such_that(lambda: True).check(tries=5)
    assert "never called draw" in str(idle.assert_erroneous())


@pytest.mark.parametrize(
    ("arguments", "error"),
    [((float("nan"),), ValueError), (("1",), TypeError), ((True,), TypeError), ((1, 2), TypeError)],
)
def test_target_refuses_what_it_cannot_climb(arguments, error):
    with pytest.raises(error, match="target needs"):
        target(*arguments)


def test_a_pass_reports_each_best_score():
    result = claim(lambda n: target(n, "up") or target(-n) or True, Gen.choose(0, 9)).check(seed=1)
    assert result.scores == {"up": 9, "": 0}
    assert "Best score for 'up': 9, for n = 9\n  Best score: 0, for n = 0" in str(result)


def test_a_body_that_draws_without_end_is_an_error(monkeypatch):
    def endless():
        while True:
            draw(Gen.boolean())

    for module in ("_case", "_minimise"):
        monkeypatch.setattr(f"propcheck.checking.{module}.MOST_DRAWS", 500)
    result = Property.def_("p").for_all().asserting(endless).check(seed=1).assert_erroneous()
    assert str(result.error).startswith("One case called draw more than 500 times.")
    assert (result.replay, result.is_flaky, len(result.draws)) == (None, False, 500)
