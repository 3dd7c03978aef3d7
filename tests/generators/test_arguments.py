"""A bad argument raises at the call that got it, shows the value and gives a next step."""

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


@pytest.mark.parametrize("call", [Gen, lambda: Gen(int), lambda: Gen(0, 9)])
def test_the_class_is_not_a_factory(call):
    with pytest.raises(TypeError, match=r"Gen cannot be called.\nHint: use a factory such as"):
        call()
