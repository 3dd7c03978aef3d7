"""The engine, checked with itself over generated trees of generators."""

import os
import re
import subprocess
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from propcheck import Arbitrary, Gen, Property, assume
from propcheck.engine._random import RandomSource
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import GaveUp
from propcheck.engine._token import decode
from tests.helpers import claim


@dataclass(repr=False)
class Tree:
    """A generator as code, with a test for its values that owes nothing to the engine."""

    code: str
    contains: Callable[[object], bool]

    def __repr__(self):
        return self.code

    def generator(self):
        return eval(self.code)


def spelt(value):
    """Like `repr`, which tells 0.0 from -0.0 and equates NaNs, but with sets in order."""
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(spelt, value)))}}}"
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else value
        return f"{type(value).__name__}({', '.join(map(spelt, items))})"
    return ascii(value)


def leaf(code, kind, condition=lambda value: True):
    return Tree(code, lambda value: type(value) is kind and condition(value))


def integers(low, extent):
    return leaf(f"Gen.choose({low}, {low + extent})", int, lambda n: 0 <= n - low <= extent)


FINITE = [
    leaf("Gen.boolean()", bool),
    leaf("Gen.of('x')", str, lambda s: s == "x"),
    leaf("Gen.choose({'p', 'q', 'r'})", str, lambda s: s in ("p", "q", "r")),
    leaf("Arbitrary.natural()", int, lambda n: n >= 0),
    leaf("Arbitrary.string(Gen.choose('a', 'b'))", str, lambda s: set(s) <= {"a", "b"}),
    leaf(r"Gen.regex(r'(a|bc)\1?d*')", str, lambda s: re.fullmatch(r"(a|bc)\1?d*", s)),
    leaf("Gen.permutation('abc').map(''.join)", str, lambda s: sorted(s) == ["a", "b", "c"]),
    leaf("Gen.subset('abc').map(''.join)", str, lambda s: re.fullmatch("a?b?c?", s)),
    leaf("Gen.from_random(lambda rng: rng.randrange(0, 6, 2))", int, lambda n: n in (0, 2, 4)),
    leaf("Gen.choose(4, 6).shrink_with(lambda n: range(4, n))", int, lambda n: 4 <= n <= 6),
]
OTHERS = [
    leaf("Gen.integer(None, -3)", int, lambda n: n <= -3),
    leaf("Gen.float()", float),
    leaf("Gen.float(0.5, 9, width=16)", float, lambda x: 0.5 <= x <= 9),
    leaf("Gen.fraction('1/3', '1/2').map(float)", float, lambda x: 1 / 3 <= x <= 1 / 2),
    leaf("Gen.decimal(1, 2).map(float)", float, lambda x: 1 <= x <= 2),
    leaf("Arbitrary.string()", str),
    leaf("Arbitrary.bytes(min_size=1)", bytes, len),
    leaf("Gen.date()", date),
    leaf("Gen.time()", time),
    leaf("Gen.timedelta()", timedelta),
    leaf("Gen.datetime(timezones=Gen.timezone())", datetime),
    leaf("Gen.ip_address().map(str)", str),
]


def is_kept(value):
    return zlib.crc32(spelt(value).encode()) % 4 > 0


def wrapped(form, tree):
    return Tree(form.format(tree), tree.contains)


def extended(form, tree):
    return Tree(form.format(tree), lambda value: value is None or tree.contains(value))


def filtered(tree):
    return Tree(f"{tree}.filter(is_kept)", lambda value: is_kept(value) and tree.contains(value))


def either(form, a, b):
    return Tree(form.format(a, b), lambda value: a.contains(value) or b.contains(value))


def paired(form, a, b):
    return leaf(
        form.format(a, b), tuple, lambda v: len(v) == 2 and a.contains(v[0]) and b.contains(v[1])
    )


def collected(form, tree, low, extent):
    def holds(items):
        is_unique = "list" in form or len(set(map(spelt, items))) == len(items)
        return is_unique and 0 <= len(items) - low <= extent and all(map(tree.contains, items))

    return leaf(form.format(tree, f"min_size={low}, max_size={low + extent}"), tuple, holds)


def nested(form, tree):
    def contains(value):
        return tree.contains(value) or (type(value) is tuple and all(map(contains, value)))

    return Tree(form.format(tree), contains)


def lazy_pairs(leaves):
    tree = Arbitrary.lazy(lambda: Gen.tuple(tree, tree) | leaves)
    return tree


WRAPPERS = ["{}.no_shrink()", "{}.resize(2)", "Arbitrary.lazy(lambda: {})"]
EXTENSIONS = ["Gen.optional({})", "{}.extra(None)"]
ALTERNATIVES = [
    "({} | {})",
    "Gen.frequency((1, {}), (0, Gen.fail()), (5, {}))",
    "Gen.boolean().flat_map(lambda first: {} if first else {})",
]
PAIRS = ["Gen.tuple({}, {})", "Arbitrary.compose(lambda draw: (draw({}), draw({})))"]
COLLECTIONS = [
    "Arbitrary.list({}, {}).map(tuple)",
    "Arbitrary.set({}, {}).map(lambda items: tuple(sorted(items, key=spelt)))",
    "Arbitrary.dict({}, Gen.boolean(), {}).map(tuple)",
]
RECURSIONS = ["Arbitrary.recursive({}, lambda t: Arbitrary.list(t).map(tuple))", "lazy_pairs({})"]


def trees(leaves):
    def branches(tree):
        return Gen.frequency(
            (2, Gen.build(wrapped, Gen.choose(WRAPPERS), tree)),
            (2, Gen.build(extended, Gen.choose(EXTENSIONS), tree)),
            (1, Gen.build(filtered, tree)),
            (2, Gen.build(either, Gen.choose(ALTERNATIVES), tree, tree)),
            (2, Gen.build(paired, Gen.choose(PAIRS), tree, tree)),
            (
                3,
                Gen.build(
                    collected, Gen.choose(COLLECTIONS), tree, Gen.choose(0, 1), Gen.choose(0, 3)
                ),
            ),
            (1, Gen.build(nested, Gen.choose(RECURSIONS), tree)),
        )

    ranges = Gen.build(integers, Gen.integer(), Gen.choose(0, 3))
    return Arbitrary.recursive(Gen.frequency((1, ranges), (9, Gen.choose(leaves))), branches)


any_tree = trees(FINITE + OTHERS).resize(12)
seeds = Gen.choose(0, 999)


def holds_for(generator, body, tries):
    prop = Property.def_(body.__name__).for_all(generator, seeds).asserting(body)
    prop.check(tries=tries, seed=1, max_skipped=0.7, shrink_time=10).assert_satisfied()


def random_cases(generator, size, seed):
    source = RandomSource(size)
    source.reseed(seed, 0)
    draw = generator._bind(source)
    for case in [*range(8), *range(300, 312)]:
        source.begin(case)
        try:
            yield draw(), source.choices[:]
        except GaveUp:
            return


def replayed(generator, size, choices):
    source = ReplaySource(size)
    draw = generator._bind(source)
    source.load(choices, nested=False)
    return draw(), source.recording()


def test_a_replay_gives_the_same_value():
    def replays(tree, seed):
        generator = tree.generator()
        for value, choices in random_cases(generator, 10, seed):
            again, trace = replayed(generator, 10, choices)
            assert tree.contains(value)
            assert spelt(again) == spelt(value)
            assert spelt(trace.choices) == spelt(choices)

    holds_for(any_tree, replays, 200)


def test_a_shrunk_value_is_valid_still_fails_and_is_no_larger():
    def shrinks(tree, seed):
        generator, offered = tree.generator(), []

        def passes(value):
            offered.append(value)
            text = spelt(value)
            return len(text) < seed % 20 or zlib.crc32(text.encode(), seed) % 3 == 0

        prop = claim(passes, generator)
        first = prop.check(6, 20, seed=seed, shrink=False)
        assume(first.is_falsified)
        shrunk = prop.check(6, 20, seed=seed).assert_falsified()
        (_, before), (value, after) = (
            replayed(generator, 6, decode(result.replay).choices) for result in (first, shrunk)
        )
        assert all(map(tree.contains, offered))
        assert spelt(value) == spelt(shrunk.sample[0])
        assert not passes(value)
        assert not before.is_simpler_than(after)
        assert spelt(prop.check(replay=shrunk.replay, shrink=False).sample) == spelt((value,))

    holds_for(any_tree, shrinks, 80)


def test_enumeration_covers_every_random_value():
    def agrees(tree, seed):
        generator, listed = tree.generator(), []
        assume("lazy_pairs" not in tree.code)
        assume(claim(lambda value: listed.append(value) is None, generator).prove(2, limit=300))
        assert all(map(tree.contains, listed))
        drawn = {spelt(value) for value, _ in random_cases(generator, 2, seed)}
        assert drawn <= set(map(spelt, listed))

    holds_for(trees(FINITE).resize(5), agrees, 120)


def inputs():
    """What some checks offer to their predicates, while shrinking too."""
    seen = []

    def passes(value):
        seen.append(spelt(value))
        return len(seen[-1]) < 40

    for tree in any_tree.sample(25, seed=1):
        seen.append(spelt(claim(passes, tree.generator()).check(5, 30, seed=2).sample))
    return seen


def test_a_seed_gives_the_same_inputs_in_another_process():
    expected = inputs()
    assert len(set(expected)) > 100
    for hash_seed in ("1", "2"):
        code = "from tests.engine.test_generator_trees import inputs; print(*inputs(), sep='\\n')"
        paths = {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | paths)
        assert output.decode().splitlines() == expected
