"""What the random source is meant to come up with, on default generators and in few tries."""

import math
import random
import zlib
from collections import Counter
from itertools import pairwise

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, claim, sometimes

integer, text = Gen.integer(), Arbitrary.string()
integers = Arbitrary.list(integer)


def cases(generator, **settings):
    seen = []
    claim(lambda value: seen.append(value) is None, generator).check(**settings)
    return seen


def is_rising(xs):
    return all(a < b for a, b in pairwise(xs))


@pytest.mark.parametrize(
    ("generator", "condition"),
    [
        (Gen.tuple(integer, integer), lambda p: p[0] == p[1] and abs(p[0]) > 10**6),
        (Gen.tuple(integer, integer), lambda p: p[0] + 1 == p[1] and abs(p[0]) > 10**6),
        (Gen.tuple(text, text), lambda p: p[0] == p[1] and len(set(p[0])) > 3),
        (Gen.tuple(integers, integers), lambda p: p[0] == p[1] and len(set(p[0])) > 1),
        (Gen.tuple(Gen.float(), Gen.float()), lambda p: p[0] == -p[1] and p[0] % 1 > 0),
        (integer, lambda n: abs(n) == 2**31),
        (integer, lambda n: n.bit_length() > 100),
        (Gen.choose(17, 10**9 + 7), lambda n: n == 10**9 + 6),
        (Gen.float(), lambda x: 0 < abs(x) < 1e-308),
        (Gen.float(), lambda x: x == 0 and math.copysign(1, x) < 0),
        (Gen.float(2, 3), lambda x: x == math.nextafter(3, 0)),
        (text, lambda s: "\r\n" in s),
        (text, lambda s: len(s.lower()) > len(s)),
        (text, lambda s: len(s) > 3 and s[:-1].isalnum() and s[-1] == "\n"),
        (Arbitrary.bytes(), lambda data: b"\xef\xbb\xbf" in data),
        (integers, lambda xs: len(xs) == 100),
        (integers, lambda xs: len(xs) > 10 and is_rising(xs)),
        (integers, lambda xs: len(xs) > 10 and is_rising(xs[::-1])),
        (Arbitrary.list(Gen.boolean()), lambda xs: len(xs) > 20 and len(set(xs)) == 1),
    ],
)
def test_finds(generator, condition):
    sometimes(generator, condition, tries=10_000)


def test_the_first_case_is_the_simplest_and_the_next_are_small():
    first, *rest = cases(Gen.tuple(integer, Gen.float(), integers, text), seed=1, tries=8)
    assert first == (0, 0.0, [], "")
    assert max(len(case[2]) for case in rest) <= 5


def test_lengths_are_mostly_short():
    lengths = sorted(map(len, integers.sample(2000, seed=1)))
    assert 2 <= lengths[1000] <= 12
    assert lengths[1800] > 40


def test_nested_lists_share_a_budget_in_every_bias():
    nested = integer
    for _ in range(5):
        nested = Arbitrary.list(nested)
    assert max(repr(value).count(",") for value in nested.sample(600, seed=1)) < 2000


def test_equal_pairs_are_common_but_not_the_rule():
    pairs = cases(Gen.tuple(integer, integer), seed=1)
    assert 0.03 < sum(a == b for a, b in pairs) / len(pairs) < 0.2


def test_every_bit_of_a_wide_range_varies():
    values = Gen.choose(0, 2**200).sample(300, seed=1)
    assert all({value >> bit & 1 for value in values} == {0, 1} for bit in range(200))


def test_a_case_does_not_depend_on_how_many_follow():
    assert cases(integers, seed=3, tries=700)[:300] == cases(integers, seed=3, tries=300)


def test_no_two_seeds_share_their_cases_even_if_only_their_signs_differ():
    assert len({tuple(cases(integer, seed=seed, tries=50)) for seed in range(-5, 6)}) == 11


def test_later_blocks_of_cases_do_not_repeat_earlier_ones():
    assert len(set(cases(Gen.float(0, 1), seed=1, tries=5000))) > 3000


def test_the_global_random_state_is_left_alone():
    before = random.getstate()
    claim(lambda xs: len(xs) < 5, integers).check().assert_falsified()
    assert random.getstate() == before


def test_a_loop_that_waits_for_a_large_value_ends_in_every_bias():
    def wait(draw):
        while (value := draw(Gen.choose(0, 1000))) < 100:
            pass
        return value

    assert min(cases(Arbitrary.compose(wait), seed=1, tries=300)) >= 100


@pytest.mark.parametrize(
    ("generator", "tenth"),
    [
        (Gen.choose(5000, 5999), lambda n: n // 100),
        (Gen.float(50, 60), int),
        (Gen.float(-10, -1e-9), math.floor),
    ],
)
def test_every_tenth_of_a_range_gets_its_share(generator, tenth):
    counts = Counter(map(tenth, generator.sample(5000, seed=1))).most_common(10)
    assert len(counts) == 10
    assert counts[-1][1] > 150


def test_a_character_is_not_copied_into_another_alphabet():
    always(Gen.tuple(Gen.char("a", "c"), Gen.char("x", "z")), lambda pair: pair[1] in "xyz")


def test_extra_values_keep_coming_after_the_opening():
    late = Counter(cases(Gen.choose(0, 9).extra(100, 200, 300), seed=1)[200:])
    assert min(late[100], late[200], late[300]) > 20


def test_both_ends_of_a_long_list_of_values_are_picked():
    assert {0, 1999} <= set(cases(Gen.choose(list(range(2000))), seed=1))


def test_a_short_sample_is_not_all_of_one_bias():
    for seed in range(20):
        sizes = [abs(n) for n in integer.sample(8, seed=seed)]
        assert max(sizes) > 10


def test_a_seed_gives_the_same_inputs_on_every_python():
    """The digest may change with a release, but never with the interpreter."""
    seen = []

    def holds(value):
        seen.append(value)
        return value[0] != 0.5 or value[2][:3] in ("abc", "x")

    parts = Gen.tuple(integer, Gen.float(), text, Arbitrary.bytes(), integers)
    claim(holds, parts).check(seed=1, tries=600).assert_satisfied()
    assert zlib.crc32(ascii(seen).encode()) == 1297468295
