import functools
import operator

import pytest

from propcheck import Arbitrary, Gen, Property, when
from tests.helpers import claim

PREDICATES = {
    "satisfied": lambda n: True,
    "exhausted": lambda n: when(False, bool),
    "falsified": lambda n: False,
    "erroneous": lambda n: 1 / 0,
}
# For each state of p: which result decides as q goes through the states. A capital P means that
# q is not checked at all.
TABLE = {
    "and_": {"satisfied": "qqqq", "exhausted": "ppqq", "falsified": "PPPP", "erroneous": "PPPP"},
    "or_": {"satisfied": "PPPP", "exhausted": "qppq", "falsified": "qqqq", "erroneous": "PPPP"},
}


def prop(name, state):
    return Property.def_(name).for_all(Gen.boolean()).such_that(PREDICATES[state])


@pytest.mark.parametrize("method", TABLE)
@pytest.mark.parametrize("left", PREDICATES)
@pytest.mark.parametrize("right", PREDICATES)
def test_the_table(method, left, right):
    decider = TABLE[method][left][list(PREDICATES).index(right)]
    p, q = prop("p", left), prop("q", right)
    for joined in (getattr(p, method)(q), getattr(operator, method)(p, q)):
        result = joined.check(tries=5, seed=1)
        assert result.property_name == decider.lower()
        assert result.to_dict()["status"] == (right if decider == "q" else left)
        assert [part.property_name for part in result.parts] == ["p", "q"][: 1 + decider.islower()]


def test_parts_share_the_settings():
    sized = claim(lambda size: size == 3, Arbitrary.sized(Gen.of))
    result = (sized & sized).check(size=3, tries=7).assert_satisfied()
    assert [(part.count, part.seed) for part in result.parts] == [(7, result.seed)] * 2


def test_nested_joins_skip_whole_branches():
    a, b, c, d = map(prop, "abcd", ["falsified", "erroneous", "erroneous", "satisfied"])
    result = ((a & (b | c)) | d).check(tries=5).assert_satisfied()
    assert [part.property_name for part in result.parts] == ["a", "d"]


@pytest.mark.parametrize("join", [operator.and_, lambda p, q: q & p])
def test_a_chain_of_a_thousand(join):
    chain = functools.reduce(join, [prop("p", "satisfied")] * 1000) & prop("last", "falsified")
    result = chain.check(tries=1, seed=1).assert_falsified()
    assert len(result.parts) == len(result.to_dict()["parts"]) == 1001
    assert '"last"' in str(result)


def test_the_keywords_and_and_or_are_refused():
    p = prop("p", "falsified")
    for mistake in (lambda: p and p, lambda: (p & p) or p):
        with pytest.raises(TypeError, match=r"write p & q or p \| q"):
            mistake()


def test_only_finished_properties_join():
    p = prop("p", "satisfied")
    for other in (True, p.check(tries=1), Property.def_("q").for_all(Gen.boolean())):
        with pytest.raises(TypeError, match="and_ needs another property"):
            p & other


def test_the_token_of_an_or_fails_both_its_parts():
    rare = claim(lambda n: n != 777, Gen.choose(0, 10**5)).example(777)
    hidden = claim(lambda n: n % 100 != 77, Gen.choose(0, 10**5))
    common = claim(lambda n: n < 5, Gen.choose(0, 9))
    for left in (rare, hidden):
        result = (left | common).check(seed=1).assert_falsified()
        assert str(result).endswith(f'Replay this case with .check(replay="{result.replay}")')
        assert str(result).count("Replay") == 1
        again = (left | common).check(replay=result.replay, tries=0)
        assert [part.sample for part in again.parts] == [part.sample for part in result.parts]
        assert common.check(replay=result.replay, tries=0).sample == (5,)
