import math
from collections.abc import Iterator

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, claim, every_value, smallest, sometimes

digits = Gen.choose(0, 9)
numbers = Gen.integer()


@pytest.mark.parametrize(
    "make",
    [
        Arbitrary.string,
        Arbitrary.bytes,
        lambda **sizes: Arbitrary.list(numbers, **sizes),
        lambda **sizes: Arbitrary.list(numbers, unique=True, **sizes),
        lambda **sizes: Arbitrary.set(numbers, **sizes),
        lambda **sizes: Arbitrary.frozenset(numbers, **sizes),
        lambda **sizes: Arbitrary.dict(numbers, digits, **sizes),
        lambda **sizes: Arbitrary.stream(numbers, **sizes).map(list),
    ],
)
@pytest.mark.parametrize(
    ("sizes", "lengths"),
    [
        ({}, {0, 1, 2, 3}),
        ({"min_size": 2}, {2, 3}),
        ({"min_size": 6}, {6}),
        ({"min_size": 4, "max_size": 7}, {4, 5, 6, 7}),
        ({"max_size": 0}, {0}),
    ],
)
def test_lengths_at_size_three(make, sizes, lengths):
    assert set(map(len, make(**sizes).sample(200, size=3, seed=1))) == lengths
    assert len(smallest(make(**sizes), size=3)) == min(lengths)


def test_list():
    gen = Arbitrary.list(numbers)
    sometimes(gen, lambda xs: len(xs) == 100)
    sometimes(gen, lambda xs: len(set(xs)) < len(xs))
    assert smallest(gen, lambda xs: xs != xs[::-1]) == [0, 1]
    assert smallest(gen, lambda xs: len(set(xs)) > 2) == [0, 1, -1]


def test_unique_lists():
    always(Arbitrary.list(digits, unique=True), lambda xs: len(set(xs)) == len(xs))
    by_parity = Arbitrary.list(digits, unique_by=lambda n: n % 2)
    always(by_parity, lambda xs: len({n % 2 for n in xs}) == len(xs))
    assert smallest(by_parity, lambda xs: len(xs) == 2) == [0, 1]


def test_unique_items_need_not_be_hashable():
    gen = Arbitrary.list(Arbitrary.list(Gen.boolean(), max_size=1), unique=True)
    always(gen, lambda xs: all(xs.count(x) == 1 for x in xs))
    assert smallest(gen, lambda xs: len(xs) == 3) == [[], [False], [True]]


@pytest.mark.parametrize(("make", "kind"), [(Arbitrary.set, set), (Arbitrary.frozenset, frozenset)])
def test_sets(make, kind):
    always(make(digits), lambda s: type(s) is kind and s <= set(range(10)))
    sometimes(make(digits), lambda s: len(s) == 10)
    assert smallest(make(numbers), lambda s: len(s) > 2) == {0, 1, -1}
    assert every_value(make(Gen.choose(0, 1)), 2) == [set(), {0}, {1}, {0, 1}]


def test_a_set_may_need_every_value_there_is():
    result = claim(lambda s: len(s) == 50, Arbitrary.set(Gen.choose(1, 50), min_size=50))
    assert result.check(tries=50, seed=1).assert_satisfied().skipped == 0


def test_dict():
    gen = Arbitrary.dict(Arbitrary.string(), digits)
    always(gen, lambda d: all(type(k) is str and 0 <= v <= 9 for k, v in d.items()), size=10)
    sometimes(gen, lambda d: len(d) > 20)
    assert smallest(gen, lambda d: len(d) > 1) == {"": 0, "a": 0}


@pytest.mark.parametrize(
    "gen", [Arbitrary.set(Arbitrary.list(digits)), Arbitrary.dict(Arbitrary.list(digits), digits)]
)
def test_unhashable_members_are_explained(gen):
    result = claim(lambda value: True, gen).check(seed=1).assert_erroneous()
    assert ".map(tuple)" in str(result.error)


def test_a_stream_is_shown_after_it_was_consumed():
    always(Arbitrary.stream(digits), lambda s: isinstance(s, Iterator) and iter(s) is s)
    result = claim(lambda s: max(s, default=0) < 7, Arbitrary.stream(digits)).check(seed=1)
    assert "s = iter([7])" in str(result)
    assert list(result.sample[0]) == [7]


def test_nested_collections_share_a_budget():
    def items(value):
        return 1 + sum(map(items, value)) if isinstance(value, list) else 1

    gen = digits
    for _ in range(5):
        gen = Arbitrary.list(gen)
    assert max(map(items, gen.sample(100, seed=1))) < 20_000


def test_min_size_wins_over_the_budget():
    gen = Arbitrary.list(Arbitrary.list(digits, min_size=40), min_size=40)
    always(gen, lambda rows: min(len(rows), *map(len, rows)) >= 40, tries=3)


def test_a_function_is_pure():
    def is_pure(f):
        calls = [(1,), ("a", 2), ([1],), ({"k": []},), (math.nan,), ()]
        first = [f(*args, key=0) for args in calls]
        return first == [f(*args, key=0) for args in reversed(calls)][::-1]

    always(Arbitrary.function(numbers), is_pure)
    sometimes(Arbitrary.function(numbers), lambda f: len({f(n) for n in range(5)}) == 5)


def test_a_function_is_not_confused_by_mutation():
    def is_unmoved(f):
        argument = [1]
        before = list(f(argument))
        f(argument).append(0)
        argument.clear()
        return f([1]) == before

    always(Arbitrary.function(Arbitrary.list(digits, max_size=2)), is_unmoved, size=5)


def test_a_report_shows_the_calls_of_a_function():
    functions = Arbitrary.function(digits)
    assert "f = <function: ('a') -> 0, (1, by=2) -> 1>" in str(
        claim(lambda f: f("a") == f(1, by=2), functions).check(seed=1)
    )
    assert "f = <function: not called>" in str(claim(lambda f: False, functions).check(seed=1))


def test_a_hashable_item_may_equal_an_unhashable_one():
    always(Arbitrary.list(Gen.of({1}, frozenset({1})), unique=True), lambda xs: len(xs) < 2)


def test_fixed_dict():
    gen = Gen.fixed_dict({"id": Gen.of(1)}, optional={"ok": Gen.boolean(), "no": Gen.nothing()})
    assert every_value(gen) == [{"id": 1}, {"id": 1, "ok": False}, {"id": 1, "ok": True}]
    assert repr(Gen.fixed_dict({"id": Gen.of(1)})) == "Gen.fixed_dict({'id': Gen.of(1)})"
