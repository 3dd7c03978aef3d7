import cloudpickle
import pytest

from propcheck import Arbitrary, Gen, GenerationError
from tests.helpers import always, claim, every_value, smallest, sometimes

bit, nothing = Gen.choose(0, 1), Gen.nothing()


@pytest.mark.parametrize(
    "empty",
    [
        nothing,
        nothing.map(str).map(str).filter(bool).exclude(1).peek(id),
        nothing.flat_map(Gen.of).no_shrink().resize(3).shared().shrink_with(list),
        nothing | nothing,
        Gen.tuple(bit, nothing),
        Gen.build(dict, a=nothing),
        Arbitrary.dict(bit, nothing, min_size=1),
    ],
    ids=repr,
)
def test_nothing_is_passed_over(empty):
    assert every_value(empty | bit) == [0, 1]
    assert every_value(Gen.optional(empty)) == [None]
    assert every_value(Arbitrary.list(empty)) == [[]]
    assert every_value(empty.extra(5)) == [5]
    assert claim(lambda n: n < 2, Gen.frequency((9, empty), (1, bit))).check(seed=1).skipped == 0


def test_drawing_nothing_skips_the_case():
    assert every_value(bit.flat_map(lambda n: Gen.of(n) if n else nothing)) == [1]
    assert not claim(lambda value: True, nothing).check(seed=1)
    with pytest.raises(GenerationError, match=r"Gen.nothing\(\), skipped"):
        nothing.sample()


def test_a_shared_value_is_the_same_in_a_case_and_differs_between_cases():
    width = Gen.choose(0, 99).shared()
    rows = Arbitrary.list(width.flat_map(lambda n: Gen.tuple(Gen.of(n), width)), min_size=1)
    always(rows, lambda found: len({n for row in found for n in row}) == 1, tries=50)
    sometimes(rows, lambda found: found[0][0] == 57)
    assert smallest(rows, lambda found: len(found) > 1 and found[1][0] > 6) == [(7, 7), (7, 7)]
    claim(lambda a, b: a == b, width, width).check(seed=1).assert_satisfied()


def test_sharing_by_key():
    assert every_value(Gen.tuple(bit.shared("k"), bit.shared("k"))) == [(0, 0), (1, 1)]
    assert len(every_value(Gen.tuple(bit.shared(), bit.shared()))) == 4


def test_a_shared_value_that_a_filter_rejects_is_drawn_again():
    number = Gen.choose(0, 99).shared()
    pairs = Gen.tuple(number.filter(lambda n: n % 2), number)
    assert claim(lambda pair: pair[0] == pair[1], pairs).check(seed=1).skipped == 0
    assert smallest(pairs, lambda pair: pair[1] > 10) == (11, 11)


@Arbitrary.compose
def between(draw, low, high=9):
    return draw(Gen.choose(low, high))


@pytest.mark.parametrize(
    "gen",
    [
        Gen.tuple(*[Gen.integer().shared()] * 2),
        Arbitrary.list(nothing | bit, min_size=2, unique_by=abs).filter(len),
        Gen.fixed_dict({"a": bit}, optional={"b": bit}),
        Gen.regex(r"(?=.*7)\b[a-z0-9]+", fullmatch=False, min_size=3),
        Gen.tuple(Gen.email(), Gen.url(), Gen.slice(3), Gen.uuid(7), Gen.complex(max_magnitude=1)),
        Gen.tuple(Gen.float(0, 1, allow_subnormal=False), Gen.char(codec="ascii"), Gen.decimal()),
        Gen.datetime(timezones=Gen.timezone()),
        Arbitrary.recursive(bit, Arbitrary.list, max_leaves=3),
        between(3),
    ],
)
def test_workers_can_be_sent_it(gen):
    values = gen.sample(20, seed=1)
    assert repr(cloudpickle.loads(cloudpickle.dumps(gen)).sample(20, seed=1)) == repr(values)
    assert not any("<object" in repr(value) for value in values)
