"""A bad argument raises at the call that got it, shows the value and gives a next step."""

import functools
import itertools
import math
from datetime import UTC, date, datetime, time, timedelta

import pytest

from propcheck import Arbitrary, Gen

g = Gen.choose(0, 9)
AWARE = datetime(2000, 1, 1, tzinfo=UTC)

WRONG_VALUES = [
    (lambda: Gen.choose(5, 1), "Gen.choose", "5 and 1"),
    (lambda: Gen.choose(1.0, 0.5), "Gen.choose", "1.0 and 0.5"),
    (lambda: Gen.choose("z", "a"), "Gen.choose", "'z' and 'a'"),
    (lambda: Gen.choose("ab", "c"), "Gen.choose", "'ab'"),
    (lambda: Gen.choose(0.0, math.nan), "Gen.choose", "nan"),
    (lambda: Gen.choose([]), "Gen.choose", "at least one value"),
    (lambda: Gen.choose(range(0)), "Gen.choose", "range(0, 0)"),
    (lambda: Gen.choose(itertools.count()), "Gen.choose", "there were more"),
    (lambda: Gen.of(), "Gen.of", "at least one value"),
    (lambda: Arbitrary.one_of(), "Arbitrary.one_of", "at least one generator"),
    (lambda: Gen.frequency(), "Gen.frequency", "a weight above 0"),
    (lambda: Gen.frequency((0, g), (0, g)), "Gen.frequency", "[0, 0]"),
    (lambda: Gen.frequency((-1, g), (2, g)), "Gen.frequency", "[-1, 2]"),
    (lambda: Gen.frequency((math.nan, g)), "Gen.frequency", "[nan]"),
    (lambda: Gen.frequency((math.inf, g)), "Gen.frequency", "[inf]"),
    (lambda: Gen.integer(1, 0), "Gen.integer", "1 and 0"),
    (lambda: Gen.float(math.nan), "Gen.float", "nan"),
    (lambda: Gen.float(0, allow_nan=True), "Gen.float", "allow_nan=True"),
    (lambda: Gen.float(0, 1, allow_infinity=True), "Gen.float", "[0, 1]"),
    (lambda: Gen.float(math.inf, allow_infinity=False), "Gen.float", "from inf"),
    (lambda: Gen.float(0.0, -0.0), "Gen.float", "from 0.0 to -0.0"),
    (lambda: Gen.float(0.1, 0.1, width=32), "Gen.float", "no 32-bit value"),
    (lambda: Gen.float(width=8), "Gen.float", "width=8"),
    (lambda: Gen.decimal("2", 1), "Gen.decimal", "lower bound"),
    (lambda: Gen.decimal("one"), "Gen.decimal", "'one'"),
    (lambda: Gen.decimal(math.inf), "Gen.decimal", "inf"),
    (lambda: Gen.decimal(places=-1), "Gen.decimal", "-1"),
    (lambda: Gen.decimal("0.11", "0.19", places=1), "Gen.decimal", "places=1"),
    (lambda: Gen.fraction(math.nan), "Gen.fraction", "nan"),
    (lambda: Gen.fraction("1/0"), "Gen.fraction", "'1/0'"),
    (lambda: Gen.char(categories=["Xx"]), "Gen.char", "'Xx'"),
    (lambda: Gen.char("a", "z", categories=["Nd"]), "Gen.char", "['Nd']"),
    (lambda: Gen.date(date.max, date.min), "Gen.date", "9999"),
    (lambda: Gen.timedelta(timedelta(1), timedelta(0)), "Gen.timedelta", "days=1"),
    (lambda: Gen.time(time(tzinfo=UTC)), "Gen.time", "time zone"),
    (lambda: Gen.datetime(AWARE), "Gen.datetime", "time zone"),
    (lambda: Gen.datetime(datetime.min, AWARE, timezones=g), "Gen.datetime", "both must be"),
    (lambda: Gen.ip_address(5), "Gen.ip_address", "version=5"),
    (lambda: Arbitrary.list(g, min_size=-1), "Arbitrary.list", "-1"),
    (lambda: Arbitrary.bytes(min_size=3, max_size=2), "Arbitrary.bytes", "max_size=2"),
    (lambda: Gen.float(1, 1, exclude_min=True), "Gen.float", "exclude less"),
    (lambda: Gen.float(math.inf, exclude_min=True), "Gen.float", "from inf"),
    (lambda: Gen.float(1e-320, 1e-310, allow_subnormal=False), "Gen.float", "1e-320"),
    (lambda: Gen.complex(width=32), "Gen.complex", "width=32"),
    (lambda: Gen.complex(max_magnitude=-1), "Gen.complex", "-1"),
    (lambda: Gen.decimal(places=10**9), "Gen.decimal", "the limit is 10,000"),
    (lambda: Gen.decimal("1e999999999"), "Gen.decimal", "an exponent of 10,000"),
    (lambda: Gen.fraction("1/3", "2/5", max_denominator=2), "Gen.fraction", "at least 3"),
    (lambda: Gen.permutation(range(10**10)), "Gen.permutation", "the limit is 100,000"),
    (lambda: g.sample(10**12), "sample", "the limit is 10,000,000"),
    (lambda: g.describe(10**12), "describe", "the limit is 10,000,000"),
    (lambda: Gen.subset(range(10**30)), "Gen.subset", "the limit is 1,000,000"),
    (lambda: Gen.regex("a{1000000000}"), "Gen.regex", "1,000,000"),
    (lambda: Gen.regex("x|(((a?){1000}){1000}){1000}"), "Gen.regex", "1,000,000"),
    (lambda: Gen.regex("a{3,5}", min_size=6), "Gen.regex", "3 to 5 characters"),
    (lambda: Gen.char("a", "b", exclude="ab"), "Gen.char", "not excluded"),
    (lambda: Gen.char(exclude_categories="Xx"), "Gen.char", "'Xx'"),
    (lambda: Gen.char(codec="hex"), "Gen.char", "codec='hex'"),
    (lambda: Gen.uuid(9), "Gen.uuid", "version=9"),
    (lambda: Gen.email(max_size=3), "Gen.email", "at least 6"),
    (lambda: Gen.url(max_size=3), "Gen.url", "at least 11"),
    (lambda: Gen.url(schemes=["http://"]), "Gen.url", "'http://'"),
    (lambda: Gen.slice(-1), "Gen.slice", "-1"),
    (lambda: Gen.fixed_dict({1: g}, optional={1: g}), "Gen.fixed_dict", "both"),
    (lambda: Arbitrary.recursive(g, Gen.tuple, max_leaves=0), "Arbitrary.recursive", "at least 1"),
    (lambda: g.resize(-1), "resize", "-1"),
    (lambda: g.sample(-1), "sample", "-1"),
    (lambda: g.sample(size=-2), "sample", "-2"),
]
WRONG_TYPES = [
    (lambda: Gen.choose(1, "z"), "Gen.choose", "1 and 'z'"),
    (lambda: Gen.choose(0, None), "Gen.choose", "Gen.integer"),
    (lambda: Gen.choose(False, True), "Gen.choose", "False and True"),
    (lambda: Gen.choose(5), "Gen.choose", "5"),
    (lambda: Gen.choose({1, "a"}), "Gen.choose", "cannot sort"),
    (lambda: Gen.choose({frozenset("a"), frozenset("b")}), "Gen.choose", "cannot sort"),
    (lambda: Gen.permutation(g), "Gen.permutation", "flat_map"),
    (lambda: Gen.integer(0.5), "Gen.integer", "0.5"),
    (lambda: Gen.integer(0, True), "Gen.integer", "True"),
    (lambda: Gen.float("0"), "Gen.float", "'0'"),
    (lambda: Gen.char(97), "Gen.char", "97"),
    (lambda: Gen.char(categories=5), "Gen.char", "5"),
    (lambda: Gen.regex(5), "Gen.regex", "5"),
    (lambda: Gen.date(datetime.min), "Gen.date", "datetime.datetime(1, 1, 1"),
    (lambda: Gen.datetime(date.min), "Gen.datetime", "datetime.date(1, 1, 1)"),
    (lambda: Gen.datetime(timezones=UTC), "Gen.datetime", "Gen.of(value)"),
    (lambda: Gen.one_of([g, g]), "Gen.one_of", "unpack them"),
    (lambda: Gen.one_of(1, 2), "Gen.one_of", "Gen.of(value)"),
    (lambda: g | None, "|", "None"),
    (lambda: Gen.frequency((g, 1)), "Gen.frequency", "(weight, generator)"),
    (lambda: Gen.frequency([(1, g), (2, g)]), "Gen.frequency", "(weight, generator)"),
    (lambda: Gen.frequency((1, "a")), "Gen.frequency", "'a'"),
    (lambda: Gen.tuple(g, Gen.integer), "Gen.tuple", "call it, as in Gen.integer()"),
    (lambda: Gen.optional(int | str), "Gen.optional", "from_type"),
    (lambda: Gen.build(dict, key=1), "Gen.build", "1"),
    (lambda: Gen.build(g, g), "Gen.build", "needs a function"),
    (lambda: Arbitrary.list([1, 2]), "Arbitrary.list", "Gen.choose(values)"),
    (lambda: Arbitrary.list(g, max_size=2.0), "Arbitrary.list", "2.0"),
    (lambda: Arbitrary.list(g, unique_by="id"), "Arbitrary.list", "'id'"),
    (lambda: Arbitrary.set(int), "Arbitrary.set", "from_type"),
    (lambda: Arbitrary.dict(g, None), "Arbitrary.dict", "None"),
    (lambda: Arbitrary.string("abc"), "Arbitrary.string", "Gen.choose(values)"),
    (lambda: Arbitrary.function(1), "Arbitrary.function", "1"),
    (lambda: Arbitrary.recursive(g, lambda tree: [tree]), "Arbitrary.recursive", "returns a gen"),
    (lambda: Arbitrary.lazy(g), "Arbitrary.lazy", "wrap it in a lambda"),
    (lambda: Gen.char(exclude=["ab"]), "Gen.char", "['ab']"),
    (lambda: Gen.regex("a", chars=Gen.of("a")), "Gen.regex", "Gen.char"),
    (lambda: Gen.fixed_dict([g]), "Gen.fixed_dict", "a dict of generators"),
    (lambda: Gen.fixed_dict({"id": int}), "Gen.fixed_dict", "the key 'id'"),
    (lambda: g.shared([]), "shared", "hashable"),
    (lambda: Arbitrary.compose(lambda: 1), "Arbitrary.compose", "takes nothing"),
    (lambda: Arbitrary.compose(lambda draw, n: n)(), "<lambda>()", "'n'"),
    (lambda: g.sample(seed="1"), "sample", "'1'"),
]


@pytest.mark.parametrize(
    ("kind", "mistake", "call", "detail"),
    [(ValueError, *row) for row in WRONG_VALUES] + [(TypeError, *row) for row in WRONG_TYPES],
)
def test_bad_argument(kind, mistake, call, detail):
    with pytest.raises(kind, match="\nHint: ") as raised:
        mistake()
    assert str(raised.value).startswith(call)
    assert detail in str(raised.value)


@pytest.mark.parametrize(
    "method",
    [
        *(g.map, g.flat_map, g.filter, g.peek, g.transform, g.shrink_with),
        *(Arbitrary.sized, Arbitrary.lazy, Arbitrary.compose, Gen.from_random),
    ],
)
def test_a_function_is_needed(method):
    with pytest.raises(TypeError, match=f"{method.__name__} needs a function, but got 3"):
        method(3)


@pytest.mark.parametrize(
    "name", ["of", "one_of", "oneOf", "frequency", "tuple", "build", "optional", "list", "integer"]
)
@pytest.mark.parametrize("gen", [g, g.map(str), Arbitrary.natural(), g.arbitrary().resize(1)])
def test_a_constructor_is_refused_on_an_instance(gen, name):
    with pytest.raises(TypeError, match=f"{name} makes a new generator, and would ignore"):
        getattr(gen, name)(g)


@pytest.mark.parametrize(
    ("owner", "name", "hint"),
    [
        (Arbitrary, "localDateTime", "Gen.datetime"),
        (Arbitrary, "ofAll", "Gen.choose"),
        (Arbitrary, "float", "it is Gen.float"),
        (Gen, "fromRandom", "calls it from_random"),
        (g, "distinctBy", "unique_by=key"),
        (g, "apply", ".sample"),
        (Arbitrary.natural(), "intersperse", "flatten"),
    ],
)
def test_another_librarys_name_leads_to_ours(owner, name, hint):
    with pytest.raises(
        AttributeError,
        match=f"^'(Gen|Arbitrary)' object has no attribute '{name}'.\nHint: .*{hint}",
    ):
        getattr(owner, name)


MILLION = Arbitrary.string(min_size=10**6)


@pytest.mark.parametrize(
    "item",
    [
        Arbitrary.list(g, min_size=10**6),
        Gen.tuple(g, MILLION).map(list),
        g.flat_map(lambda n: MILLION),
        Gen.regex("[ab]{1000000}"),
    ],
)
def test_nested_min_sizes_have_a_limit(item):
    with pytest.raises(ValueError, match="need 1,000,000,000,000 items between them"):
        Arbitrary.list(item, min_size=10**6).sample(1)


def test_permutations_count_towards_that_limit():
    with pytest.raises(ValueError, match="need 10,000,000,000 items between them"):
        Arbitrary.list(Gen.permutation(range(10**5)), min_size=10**5).sample(1)


@pytest.mark.parametrize("gen", [Arbitrary.list(g), Arbitrary.string(), Gen.regex("a+")])
def test_a_size_that_is_a_length_has_a_limit(gen):
    with pytest.raises(ValueError, match=r"The size is 1,000,000,000, .* 1,000,000.\nHint"):
        gen.sample(1, size=10**9)


def test_a_size_that_is_only_a_number_has_none():
    (numbers,) = Arbitrary.list(Arbitrary.natural(), min_size=50, max_size=50).sample(
        1, size=10**9, seed=1
    )
    assert max(numbers) > 10**6


@pytest.mark.parametrize("leaf", [g, Arbitrary.natural()])
def test_a_generator_that_is_too_deep_says_so(leaf):
    deep = functools.reduce(lambda inner, _: Gen.tuple(inner), range(5000), leaf)
    with pytest.raises(RecursionError, match=r"nested more deeply .*\nHint"):
        deep.sample(1)


def test_a_constant_that_is_too_deep_says_so():
    with pytest.raises(TypeError, match=r"nested more deeply .*\nHint"):
        Gen.of(functools.reduce(lambda inner, _: (inner,), range(5000), []))


@pytest.mark.parametrize("call", [Gen, lambda: Gen(int), lambda: Gen(0, 9)])
def test_the_class_is_not_a_factory(call):
    with pytest.raises(TypeError, match=r"Gen cannot be called.\nHint: use a factory such as"):
        call()
