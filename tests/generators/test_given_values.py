import enum
import itertools
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass

import pytest

from propcheck import Gen, draw
from tests.helpers import always, every_value, smallest, sometimes

Suit = enum.Enum("Suit", "CLUBS HEARTS SPADES")
Pair = namedtuple("Pair", "left right")


def test_of():
    always(Gen.of(None), lambda value: value is None)
    always(Gen.of([1, 2]), lambda value: value == [1, 2])
    sometimes(Gen.of("c", "b", "a"), lambda value: value == "a")
    assert smallest(Gen.of("c", "b", "a"), lambda value: value != "c") == "b"


@pytest.mark.parametrize(
    "value",
    [
        [1],
        {1: 2},
        {1},
        bytearray(b"1"),
        deque([1]),
        Counter("a"),
        OrderedDict(a=1),
        defaultdict(int, a=1),
    ],
)
@pytest.mark.parametrize(
    "make",
    [
        Gen.of,
        lambda value: Gen.of([{"deep": value}]).map(lambda outer: outer[0]["deep"]),
        lambda value: Gen.of(Pair(0, value)).map(lambda pair: pair.right),
        lambda value: Gen.choose([value]),
        lambda value: Gen.of(value).extra(value),
        lambda value: Gen.permutation([value]).map(lambda items: items[0]),
    ],
)
def test_containers_are_copied_for_each_draw(make, value):
    def empties(drawn):
        was_whole = drawn == value and type(drawn) is type(value)
        drawn.clear()
        return was_whole

    always(make(value), empties, tries=10)
    assert len(value) == 1


def test_other_objects_keep_their_identity():
    marker, nested = object(), ((1,), 2)
    always(Gen.of([marker]), lambda items: items[0] is marker)
    always(Gen.of(nested, []), lambda value: value is nested or value == [])


def test_a_constant_may_contain_itself():
    loop = []
    loop.append(loop)
    always(Gen.of(loop), lambda value: value[0] is value and value is not loop, tries=5)


def test_later_changes_to_the_arguments_do_not_show():
    values = [1]
    constant, choice = Gen.of(values), Gen.choose(values)
    values[0] = 2
    assert (constant.sample(1), choice.sample(1)) == ([[1]], [1])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3, 1, 2], [3, 1, 2]),
        ("hey", ["h", "e", "y"]),
        (b"ab", [97, 98]),
        (range(9, 0, -4), [9, 5, 1]),
        (iter([2, 1]), [2, 1]),
        ({"b": 0, "a": 0}, ["b", "a"]),
        ({"b", "c", "a"}, ["a", "b", "c"]),
        (Suit, list(Suit)),
    ],
)
def test_choose_among_values(values, expected):
    gen = Gen.choose(values)
    assert every_value(gen) == expected
    always(gen, lambda value: value in expected)
    sometimes(gen, lambda value: value == expected[-1])
    assert smallest(gen) == expected[0]


def test_choose_from_a_range_too_long_for_len():
    gen = Gen.choose(range(0, 10**30, 7))
    always(gen, lambda n: n % 7 == 0 and 0 <= n < 10**30)
    assert smallest(gen, lambda n: n > 100) == 105


def test_permutation():
    gen = Gen.permutation("abcde")
    always(gen, lambda items: sorted(items) == list("abcde"))
    sometimes(gen, lambda items: items == list("edcba"), tries=5000)
    assert smallest(gen) == list("abcde")
    assert smallest(gen, lambda items: items[0] != "a") == list("bacde")
    assert every_value(Gen.permutation([])) == [[]]
    orders = map(list, itertools.permutations([1, 2, 3]))
    assert every_value(Gen.permutation({3, 1, 2})) == list(orders)


def test_subset():
    gen = Gen.subset(range(8))
    always(gen, lambda items: items == sorted(set(items) & set(range(8))))
    sometimes(gen, lambda items: len(items) == 8)
    assert smallest(gen) == []
    assert smallest(gen, lambda items: 6 in items) == [6]
    assert smallest(gen, lambda items: {2, 5} <= set(items)) == [2, 5]
    assert ["".join(items) for items in every_value(Gen.subset("abc"))] == [
        *("", "a", "b", "c", "ab", "ac", "bc", "abc")
    ]


@dataclass
class Cart:
    items: list


@dataclass(frozen=True)
class Frozen:
    items: object


@dataclass(unsafe_hash=True)
class Tally:
    count: int


@dataclass
class Missing: ...


@pytest.mark.parametrize(
    "make",
    [
        Gen.of,
        lambda value: Gen.choose([(value,)]).map(lambda outer: outer[0]),
        lambda value: Gen.of(value).extra(value),
        lambda value: Gen.permutation([value]).map(lambda items: items[0]),
    ],
)
def test_an_argument_that_compares_by_value_is_copied_for_each_case(make):
    def counts_once(tally):
        tally.count += 1
        return tally.count == 1

    for value in (Cart([]), Frozen([])):
        always(make(value), lambda it: it.items.append(0) or it.items == [0], tries=5)
    always(make(Tally(0)), counts_once, tries=5)
    for value in (Frozen(1), Missing(), Cart(object()).items):
        always(make(value), lambda it, value=value: it is value, tries=5)


def test_what_is_picked_during_a_case_is_the_object_itself():
    banks = Gen.build(lambda: [Cart([]), Cart([])])
    always(banks, lambda carts: id(draw(Gen.choose(carts))) in map(id, carts), tries=5)
    pairs = banks.flat_map(lambda carts: Gen.subset(carts).map(lambda some: (some, carts)))
    always(pairs, lambda pair: {*map(id, pair[0])} <= {*map(id, pair[1])}, tries=5)
