import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest

from propcheck import Arbitrary, Gen, GenerationError, assume
from tests.helpers import SEEDS, always, claim, every_value, smallest, sometimes

digits = Gen.choose(0, 9)
a, b, c = Gen.of("a"), Gen.of("b"), Gen.of("c")


def error_of(gen):
    return claim(lambda value: True, gen).check(seed=1).assert_erroneous().error


def test_map_shrinks_through_any_function():
    gen = Gen.choose(0, 1000).map(lambda n: n * 2)
    always(gen, lambda n: n % 2 == 0)
    assert smallest(gen, lambda n: n > 100) == 102
    assert every_value(Gen.of(1).map(lambda n: n + 1).map(str).map(list)) == [["2"]]


def test_a_thousand_maps():
    gen = digits
    for _ in range(1000):
        gen = gen.map(lambda n: n + 1)
    assert smallest(gen, lambda n: n > 1004) == 1005
    assert repr(gen).count(".map(") == 1000


def test_a_thousand_alternatives():
    gen = Gen.of(0)
    for number in range(1, 1000):
        gen |= Gen.of(number)
    assert smallest(gen, lambda n: n > 500) == 501


@pytest.mark.parametrize("step", [lambda g: g.filter(bool), lambda g: g.flat_map(Gen.of)])
def test_other_chains_of_a_thousand_are_refused_clearly(step):
    gen = a
    for _ in range(1000):
        gen = step(gen)
    assert "Hint: replace a long chain" in str(error_of(gen))
    with pytest.raises(RecursionError, match="Hint: replace a long chain"):
        gen.sample()


def test_flat_map():
    gen = Gen.choose(1, 50).flat_map(lambda n: Arbitrary.list(digits, min_size=n, max_size=n))
    always(gen, lambda xs: 1 <= len(xs) <= 50)
    assert smallest(gen, lambda xs: 7 in xs) == [7]
    assert "use map" in str(error_of(digits.flat_map(lambda n: n)))


def test_filter():
    gen = Gen.choose(0, 10_000).filter(lambda n: n % 97 == 5)
    always(gen, lambda n: n % 97 == 5, tries=50)
    assert smallest(gen, lambda n: n > 200) == 296


def test_peek_and_transform():
    seen = []
    assert digits.peek(seen.append).sample(seed=1) == seen == digits.sample(seed=1)
    assert digits.transform(lambda gen: gen) is digits


def test_extra_values_come_early_and_often():
    gen = digits.extra(-1, None)
    always(gen, lambda value: value in (-1, None, *range(10)))
    sometimes(gen, lambda value: value is None, tries=5)
    assert gen.sample(1000, seed=1).count(-1) > 50
    assert every_value(Gen.of(1).extra()) == [1]


def test_a_failure_shrinks_past_an_extra_value():
    assert smallest(Gen.choose(0, 100).extra(1000), lambda n: n >= 50) == 50
    assert smallest(Gen.choose(0, 100).extra(1000), lambda n: n > 100) == 1000


def test_exclude():
    gen = digits.exclude(0, 1, 5)
    assert every_value(gen) == [2, 3, 4, 6, 7, 8, 9]
    always(gen, lambda n: n not in (0, 1, 5))
    assert smallest(gen, lambda n: n > 4) == 6
    always(Gen.float().exclude(float("nan"), 0), lambda x: not math.isnan(x) and x != 0)
    always(Arbitrary.list(digits).exclude([]), lambda xs: xs != [])


def test_resize():
    later = digits.flat_map(lambda _: Arbitrary.natural())
    assert set(later.resize(2).sample(100, seed=1)) == {0, 1, 2}
    sometimes(Gen.tuple(later.resize(2), later), lambda pair: pair[1] > 2)
    sometimes(Arbitrary.natural().resize(500), lambda n: n == 500, size=1)
    assert every_value(Arbitrary.natural().resize(2)) == [0, 1, 2]


def test_sized():
    always(Arbitrary.sized(Gen.of), lambda size: size == 7, size=7)
    assert "returns a generator, but got 100" in str(error_of(Arbitrary.sized(lambda size: size)))


def test_shrink_with_replaces_automatic_shrinking():
    gen = Gen.choose(500, 1000).shrink_with(lambda n: [n // 2, n - 1])
    assert smallest(gen, lambda n: n >= 7) == 7
    prop = claim(lambda n: n < 7, gen)
    assert prop.check(replay=prop.check(seed=1).replay, shrink=False).sample == (7,)


@pytest.mark.parametrize(
    "gen",
    [
        Gen.choose(0, 10**6).no_shrink(),
        Gen.choose(0, 10**6).shrink_with(lambda n: []),
        Gen.choose(0, 10**6).shrink_with(lambda n: [n]),
    ],
)
def test_values_that_are_kept_as_drawn(gen):
    for seed in SEEDS:
        result = claim(lambda n: n < 100, gen).check(seed=seed).assert_falsified()
        assert result.sample == result.original_sample


def test_a_list_of_unshrinkable_items_still_loses_some():
    gen = Arbitrary.list(Gen.choose(0, 10**6).no_shrink())
    result = claim(lambda xs: len(xs) < 9 or max(xs) < 100, gen).check(seed=1)
    assert len(result.sample[0]) == 9
    assert set(result.sample[0]) <= set(result.original_sample[0])


@pytest.mark.parametrize(
    ("gen", "odds"),
    [
        (Gen.one_of(a, b, c), {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        (a | b | c, {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        (Gen.one_of(Gen.one_of(a, b), c), {"a": 0.25, "b": 0.25, "c": 0.5}),
        (Gen.frequency((0, c), (9, a), (1, b)), {"a": 0.9, "b": 0.1}),
        (Gen.frequency((0.5e308, a), (1.5e308, b)), {"a": 0.25, "b": 0.75}),
        (Gen.optional(a), {None: 0.2, "a": 0.8}),
    ],
)
@pytest.mark.parametrize("length", [1, 5])
def test_odds_hold_over_a_run(gen, odds, length):
    seen = Counter()
    lists = Arbitrary.list(gen, min_size=length, max_size=length)
    claim(lambda values: seen.update(values) is None, lists).check(tries=6000, seed=1)
    shares = {value: count / seen.total() for value, count in seen.items()}
    assert shares == pytest.approx(odds, abs=0.025)


def test_alternatives_shrink_towards_the_first():
    assert smallest(Gen.one_of(b, a, c)) == "b"
    assert smallest(digits | a) == 0
    assert smallest(Gen.frequency((0, a), (1, b), (100, c))) == "b"
    assert smallest(Gen.optional(digits)) is None
    assert smallest(Gen.optional(digits), lambda n: n is not None) == 0


@pytest.mark.parametrize("length", range(7))
def test_tuple(length):
    assert every_value(Gen.tuple(*map(Gen.of, range(length)))) == [tuple(range(length))]


def test_build():
    assert smallest(Gen.build(complex, digits, digits), lambda z: z.imag > 2) == 3j
    named = Gen.build(lambda *args, **kwargs: (args, kwargs), a, f=b, method=c)
    assert every_value(named) == [(("a",), {"f": "b", "method": "c"})]


def test_compose():
    @Arbitrary.compose
    def indexed(draw):
        items = draw(Arbitrary.list(digits, min_size=1))
        return items, draw(Gen.choose(0, len(items) - 1))

    always(indexed, lambda pair: pair[1] < len(pair[0]))
    assert smallest(indexed, lambda pair: pair[0][pair[1]] > 4) == ([5], 0)


def test_assume_in_a_generator_skips_the_case():
    odd = digits.peek(lambda n: assume(n % 2))
    always(odd, lambda n: n % 2 == 1)
    assert smallest(odd, lambda n: n > 3) == 5
    assert set(odd.sample(100, seed=1)) == {1, 3, 5, 7, 9}


def test_draws_end_with_their_function():
    [draw] = Arbitrary.compose(lambda draw: draw).sample(1)
    with pytest.raises(GenerationError, match="after the function given to compose"):
        draw(digits)
    [rng] = Gen.from_random(lambda rng: rng).sample(1)
    with pytest.raises(GenerationError, match="after its function had returned"):
        rng.random()


def test_from_random():
    gen = Gen.from_random(lambda rng: (rng.randint(5, 500), rng.choice("xyz"), rng.random()))
    always(gen, lambda t: 5 <= t[0] <= 500 and t[1] in "xyz" and 0 <= t[2] < 1)
    assert smallest(gen, lambda t: t[0] > 99) == (100, "x", 0.0)
    assert smallest(Gen.from_random(lambda rng: rng.randbytes(2)), any) == b"\1\0"
    sometimes(Gen.from_random(lambda rng: rng.gauss()), lambda x: x > 2)
    assert "no state of its own" in str(error_of(Gen.from_random(lambda rng: rng.seed(1))))


def test_fail():
    assert repr(error_of(Gen.fail())) == "GenerationError('failed')"
    always(Gen.frequency((0, Gen.fail()), (1, a)), lambda value: value == "a")
    with pytest.raises(GenerationError, match="no way"):
        Gen.fail("no way").sample()


def test_sample():
    gen = Gen.integer()
    assert (len(gen.sample()), gen.sample(0)) == (10, [])
    assert gen.sample(600, seed=1)[:50] == gen.sample(50, seed=1) != gen.sample(50, seed=2)
    assert gen.sample(seed=random.Random(1)) == gen.sample(seed=random.Random(1))
    assert gen.sample(50) != gen.sample(50)


@pytest.mark.parametrize(
    ("gen", "message"),
    [
        (digits.filter(lambda n: False), r"filter made at .*test_combinators.py:\d+ rejected"),
        (Arbitrary.set(Gen.boolean(), min_size=3), "could not find enough distinct items"),
        (digits.peek(lambda n: assume(False)), "skipped 10,000 values in a row"),
    ],
)
def test_sample_gives_up_on_the_impossible(gen, message):
    with pytest.raises(GenerationError, match=message):
        gen.sample()


@pytest.mark.parametrize(
    "step",
    [
        lambda g: g.map(str),
        lambda g: g.flat_map(Gen.of),
        lambda g: g.flatMap(Arbitrary.of),
        lambda g: g.filter(bool),
        lambda g: g.peek(id),
        lambda g: g.extra(1),
        lambda g: g.exclude(1),
        lambda g: g.shrink_with(range),
        lambda g: g.no_shrink(),
        lambda g: g | g,
    ],
)
def test_only_a_gen_returns_a_gen(step):
    assert isinstance(step(digits), Gen)
    assert not isinstance(step(digits.arbitrary()), Gen)
    assert isinstance(step(digits.arbitrary()).resize(1), Gen)


def test_generators_are_immutable_and_can_be_shared():
    gen = Arbitrary.recursive(Gen.regex(r"(a|b)\1").resize(3), Arbitrary.list)
    with pytest.raises(AttributeError):
        gen.size = 3
    with ThreadPoolExecutor(4) as pool:
        samples = list(pool.map(lambda _: gen.sample(100, seed=1), range(4)))
    assert samples == [cloudpickle.loads(cloudpickle.dumps(gen)).sample(100, seed=1)] * 4


@pytest.mark.parametrize(
    "code",
    [
        "Gen.choose(0, 9).map(str).filter(len).resize(3).arbitrary()",
        "Gen.integer(None, 5)",
        "Gen.float(0, width=32)",
        "Arbitrary.list(Gen.boolean(), min_size=1, unique=True)",
        "Arbitrary.string()",
        "Gen.frequency((3, Gen.of(1, 2)), (1, Gen.uuid()))",
        "Gen.build(complex, imag=Gen.float())",
        "Gen.of(1) | Gen.of(2) | Gen.of(3)",
        "(Gen.of(1) | Gen.of(2)).map(lambda n: ...).no_shrink()",
        "Arbitrary.lazy(lambda: ...)",
    ],
)
def test_repr_reads_like_the_code(code):
    assert repr(eval(code)) == code


def test_repr_cuts_deep_nesting():
    gen = digits
    for _ in range(1000):
        gen = Gen.tuple(gen)
    assert repr(gen) == "Gen.tuple(" * 21 + "..." + ")" * 21


def test_compose_with_arguments():
    @Arbitrary.compose
    def between(draw, low, high=3):
        """A number."""
        return draw(Gen.choose(low, high))

    assert every_value(between(2)) == [2, 3]
    assert every_value(between(0, high=1)) == [0, 1]
    assert repr(between(0, high=1).map(str)) == "between(0, high=1).map(str)"
    assert between.__doc__ == "A number."


def test_compose_with_only_defaults_is_a_generator_and_a_function():
    gen = Arbitrary.compose(lambda draw, high=1: draw(Gen.choose(0, high)))
    assert every_value(gen) == every_value(gen()) == [0, 1]
    assert every_value(gen(2)) == [0, 1, 2]


def test_a_generator_that_is_drawn_again_is_bound_only_once():
    sizes = []
    counted = Arbitrary.sized(lambda size: sizes.append(size) or Gen.of(size))
    gen = Arbitrary.compose(lambda draw: (draw(counted), draw(counted.resize(3))))
    assert set(gen.sample(50, size=7)) == {(7, 3)}
    assert sizes.count(7) <= 3


async def answers_later(text):
    return False


async def yields_later(text):
    yield False


@pytest.mark.parametrize(
    ("predicate", "problem"),
    [
        (answers_later, "a coroutine"),
        (yields_later, "a generator"),
        (lambda text: text.isdigit, "str.isdigit without calling it"),
        (lambda text: (char.isdigit() for char in text), "a generator"),
    ],
)
def test_a_filter_that_is_always_true_by_a_slip(predicate, problem):
    with pytest.raises(TypeError, match=f"A filter returned {problem}, which is always true"):
        Arbitrary.string().filter(predicate).sample(1)


def test_a_filter_may_return_the_function_that_it_was_given():
    assert Gen.of(None, len).filter(lambda f: f).sample(3) == [len] * 3
