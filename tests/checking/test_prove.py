import itertools
import math
import os
import sys
import time
from collections import Counter

import pytest

from propcheck import Arbitrary, CaseTimeout, Gen, GenerationError, Property, assume, label

BIT, DIGIT = Gen.choose(0, 1), Gen.choose(0, 9)


def claim(generator, predicate=lambda value: True):
    return Property.def_("p").for_all(generator).such_that(predicate)


def visited(generator, size=None, **options):
    seen = []
    result = claim(generator, lambda value: seen.append(value) is None).prove(size, **options)
    return result, seen


# A shape is plain data, from which `generator` and `brute_force` are made independently.
SHAPES = Arbitrary.recursive(
    Gen.one_of(
        Gen.tuple(Gen.of("range"), Gen.choose(-2, 1), Gen.choose(0, 2)),
        Gen.of(("boolean",), ("natural",), ("integer",), ("text",)),
    ),
    lambda inner: Gen.one_of(
        Gen.tuple(Gen.of("tuple", "one_of", "flat_map"), inner, inner),
        Gen.tuple(Gen.of("filter", "optional", "list", "unique", "set", "resize", "extra"), inner),
    ),
)


def coin(value):
    return hash_of(value) % 3 != 0


def hash_of(value):
    if isinstance(value, tuple | frozenset):
        return 1 + sum(map(hash_of, value))
    return value if isinstance(value, int) else len(value or "")


def generator(shape):
    kind, *parts = shape
    if kind == "range":
        return Gen.choose(parts[0], parts[0] + parts[1])
    a, b, *_ = *map(generator, parts), None, None
    return {
        "boolean": Gen.boolean,
        "natural": Arbitrary.natural,
        "integer": Arbitrary.integer,
        "text": lambda: Arbitrary.string(Gen.choose("a", "b"), max_size=1),
        "tuple": lambda: Arbitrary.tuple(a, b),
        "one_of": lambda: a | b,
        "flat_map": lambda: a.flat_map(lambda x: b if coin(x) else Gen.of(x)),
        "filter": lambda: a.filter(coin),
        "optional": lambda: Arbitrary.optional(a),
        "list": lambda: Arbitrary.list(a).map(tuple),
        "unique": lambda: Arbitrary.list(a, unique=True).map(tuple),
        "set": lambda: Arbitrary.frozenset(a),
        "resize": lambda: a.resize(1),
        "extra": lambda: a.extra(7),
    }[kind]()


def brute_force(shape, size):
    kind, *parts = shape
    if kind == "range":
        return list(range(parts[0], parts[0] + parts[1] + 1))
    a, b, *_ = *(brute_force(part, 1 if kind == "resize" else size) for part in parts), [], []
    assume(len(a) <= 20 and len(b) <= 20)

    def rows(arrange):
        return [row for length in range(size + 1) for row in arrange(a, length)]

    def distinct(arrange):
        return [row for row in rows(arrange) if len(set(row)) == len(row)]

    return {
        "boolean": lambda: [False, True],
        "natural": lambda: list(range(size + 1)),
        "integer": lambda: list(range(-size, size + 1)),
        "text": lambda: ["", "a", "b"],
        "tuple": lambda: list(itertools.product(a, b)),
        "one_of": lambda: a + b,
        "flat_map": lambda: [y for x in a for y in (b if coin(x) else [x])],
        "filter": lambda: list(filter(coin, a)),
        "optional": lambda: [None, *a],
        "list": lambda: rows(lambda items, length: itertools.product(items, repeat=length)),
        "unique": lambda: distinct(itertools.permutations),
        "set": lambda: list(map(frozenset, distinct(itertools.combinations))),
        "resize": lambda: a,
        "extra": lambda: [*a, 7],
    }[kind]()


def test_a_proof_visits_exactly_what_brute_force_does():
    def agrees(shape, size):
        expected = brute_force(shape, size)
        result, seen = visited(generator(shape), size)
        assert Counter(seen) == Counter(expected)
        assert (result.is_proved, result.count) == (bool(expected), len(expected))

    shapes = Property.def_("agrees").for_all(SHAPES, Gen.choose(0, 2)).asserting(agrees)
    shapes.check(size=8, tries=400, seed=1, max_skipped=0.5).assert_satisfied()


def test_no_input_can_hide_from_a_proof():
    def is_found(shape, position):
        values = brute_force(shape, 2)
        assume(values)
        bad = values[position % len(values)]
        result = claim(generator(shape), lambda value: value != bad).prove(2)
        assert (result.is_falsified, result.is_proved, result.sample) == (True, False, (bad,))

    shapes = Property.def_("found").for_all(SHAPES, Gen.choose(0, 400)).asserting(is_found)
    shapes.check(size=8, tries=150, seed=2, max_skipped=0.5).assert_satisfied()


@pytest.mark.parametrize(
    ("values", "size", "order"),
    [
        (Gen.choose(-2, 3), None, [0, 1, -1, 2, -2, 3]),
        (Gen.choose(-3, -1), None, [-1, -2, -3]),
        (Arbitrary.list(BIT), 2, [[], [0], [1], [0, 0], [0, 1], [1, 0], [1, 1]]),
        (Arbitrary.set(BIT), 5, [set(), {0}, {1}, {0, 1}]),
        (Gen.frequency((1, Gen.of("a")), (0, Gen.of("b"))), None, ["a"]),
        (Gen.float(1.5, 1.5), None, [1.5]),
    ],
)
def test_simplest_first(values, size, order):
    result, seen = visited(values, size)
    assert (result.is_proved, seen) == (True, order)


@pytest.mark.parametrize(
    ("values", "size", "count"),
    [
        (Gen.permutation(range(4)), None, 24),
        (Gen.subset(range(4)), None, 16),
        (Gen.regex("[ab]{1,2}c?"), None, 12),
        (Arbitrary.dict(BIT, BIT), 2, 9),
        (Arbitrary.bytes(max_size=1), None, 257),
        (Gen.decimal(0, 1, places=1), None, 11),
        (Gen.from_random(lambda rng: rng.randrange(7)), None, 7),
        (Arbitrary.compose(lambda draw: draw(Gen.choose(0, draw(DIGIT)))), None, 10),
        (Arbitrary.recursive(Gen.of(0), lambda tree: Gen.tuple(tree, tree)), 7, 1 + 1 + 2 + 5),
    ],
)
def test_every_distinct_value_is_visited(values, size, count):
    result, seen = visited(values, size)
    shown = {repr(sorted(value.items()) if type(value) is dict else value) for value in seen}
    assert (result.is_proved, len(shown)) == (True, count)


def test_the_verdict_names_the_size_only_if_it_mattered():
    assert "proved up to size 3" in str(claim(Arbitrary.list(BIT)).prove(3)).lower()
    assert "size" not in str(claim(Arbitrary.list(BIT).resize(2)).prove(3))
    shared = Arbitrary.lazy(Arbitrary.natural)
    assert "up to size 3" in str(claim(Gen.tuple(shared.resize(3), shared)).prove(3))


@pytest.mark.parametrize(
    "values",
    [
        Arbitrary.list(BIT),
        Arbitrary.integer(),
        DIGIT.flat_map(lambda n: Arbitrary.natural() if n == 9 else Gen.of(n)),
    ],
)
def test_a_missing_size_is_an_error(values):
    result = claim(values).prove()
    assert (result.is_erroneous, result.is_proved, result.is_flaky) == (True, False, False)
    assert isinstance(result.error, GenerationError)
    assert "prove(size=3)" in str(result)


def test_the_limit_is_exact_and_counts_rejected_inputs():
    assert claim(DIGIT).prove(limit=10).is_proved
    for values in (DIGIT, DIGIT.filter(lambda n: n == 0)):
        result = claim(values).prove(limit=9)
        assert (result.is_erroneous, result.is_proved) == (True, False)
        assert "limit=9" in str(result)


@pytest.mark.parametrize(
    "values",
    [
        Gen.float(0, 1),
        Gen.float(0.25, math.nextafter(0.25, 1)),
        Gen.integer(),
        Gen.integer(min_value=0).filter(lambda n: n < 0),
        Gen.fraction(0, 1),
        Gen.decimal(0, 1),
        Gen.optional(Gen.float()),
    ],
)
def test_endless_inputs_are_never_proved(values):
    result = claim(values).prove(limit=500)
    assert (result.is_erroneous, result.is_proved) == (True, False)
    assert "without end" in str(result)


def test_endless_inputs_are_still_searched():
    pairs = Gen.tuple(Gen.integer(), Gen.integer())
    assert claim(pairs, lambda pair: pair != (3, -4)).prove().sample == ((3, -4),)


def test_endless_recursion_is_never_proved():
    chain = Arbitrary.lazy(lambda: Gen.optional(Gen.tuple(chain)))
    result = claim(chain).prove()
    assert (result.is_erroneous, result.is_proved) == (True, False)
    assert "recurses without end" in str(result)


@pytest.mark.parametrize(
    "values", [DIGIT.filter(lambda n: n > 9), Arbitrary.set(BIT, min_size=3, max_size=3)]
)
def test_a_generator_without_values_is_named(values):
    result = claim(values).prove()
    assert (result.is_erroneous, result.is_proved) == (True, False)
    assert "test_prove.py:" in str(result.error)


def test_skips_labels_and_covers_are_exact():
    small = claim(DIGIT, lambda n: assume(n < 8) or label("odd" if n % 2 else "even") or True)
    result = small.prove()
    assert (result.count, result.skipped, result.labels) == (10, 2, {"even": 4, "odd": 4})
    assert small.cover("odd", 0.5).prove().is_proved
    assert small.cover("odd", 0.51).prove().is_erroneous


def test_a_precondition_that_never_holds_proves_nothing():
    result = claim(DIGIT, lambda n: n > 9).implies(lambda n: True).prove()
    assert (result.is_exhausted, result.is_proved) == (True, False)


def test_a_counterexample_replays():
    short = claim(Arbitrary.list(DIGIT), lambda xs: sum(xs) < 10)
    result = short.prove(3)
    assert result.sample == short.check(tries=0, replay=result.replay).sample == ([1, 9],)


def test_a_generator_that_exits_is_erroneous():
    assert type(claim(DIGIT.map(lambda n: n < 5 or sys.exit())).prove().error) is SystemExit


def test_a_suite_wide_workers_setting_changes_nothing(monkeypatch):
    monkeypatch.setenv("PROPCHECK_WORKERS", "2")
    monkeypatch.setenv("PROPCHECK_TRIES", "3")
    here = os.getpid()
    result = claim(DIGIT, lambda n: os.getpid() == here).prove()
    assert (result.is_proved, result.count) == (True, 10)


def test_a_suite_wide_timeout_holds(monkeypatch):
    monkeypatch.setenv("PROPCHECK_TIMEOUT", "0.3")
    result = claim(DIGIT, lambda n: assume(n) or n < 2 or time.sleep(60)).prove()
    assert (type(result.error), result.sample, result.count) == (CaseTimeout, (2,), 3)
    assert claim(DIGIT).prove().is_proved


def test_a_function_that_must_repeat_its_answers_proves_nothing():
    functions = Arbitrary.function(Gen.boolean())
    repeats = claim(functions, lambda f: (f(0), f(1))[:1] == (f(2),))
    assert "had to repeat its answers" in str(repeats.prove(size=2).assert_erroneous())
    assert repeats.prove(size=3).is_falsified
    assert claim(functions, lambda f: f(0) in (f(1), not f(1))).prove(size=2).is_proved


def test_a_frameworks_failure_in_a_generator_is_a_result():
    result = claim(DIGIT.map(lambda n: pytest.fail("no"))).prove()
    assert type(result.assert_erroneous().error) is pytest.fail.Exception


def test_a_generation_error_in_the_predicate_keeps_its_input():
    def samples(n):
        raise GenerationError("from an inner generator")

    assert claim(DIGIT, samples).prove().assert_erroneous().sample == (0,)


def test_a_proof_does_not_await():
    async def holds(n):
        return True

    assert "check_async" in str(claim(DIGIT, holds).prove().assert_erroneous())


def test_a_set_may_hold_items_that_draw_no_choice():
    counter = itertools.count()
    fresh = Gen.build(lambda: next(counter))
    assert [*map(len, visited(Arbitrary.set(fresh), 2)[1])] == [0, 1, 2]
