"""Each constraint against its owner: the values pass, and in a small domain none is missed."""

import datetime as dt
import itertools
import math
import operator
import re
import sys
import uuid
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Annotated, Any, NamedTuple, final
from zoneinfo import ZoneInfo

import annotated_types as at
import attrs
import pydantic
import pytest
from attrs import validators as v
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from propcheck import Extra, Gen, Property, Range, from_type
from tests.hints.support import refusal, values

LONDON = ZoneInfo("Europe/London")
DAY, TICK = dt.timedelta(days=1), dt.timedelta(microseconds=1)
NOON = dt.datetime(2024, 2, 29, 12)
# For each type, a run of neighbours. Bounds are picked from its middle.
RUNS = {
    int: list(range(-12, 13)),
    float: [n * 5e-324 for n in range(-6, 7)],
    dt.date: [NOON.date() + n * DAY for n in range(-6, 7)],
    dt.datetime: [NOON + n * TICK for n in range(-6, 7)],
    dt.time: [(NOON + n * TICK).time() for n in range(-6, 7)],
    dt.timedelta: [n * TICK for n in range(-6, 7)],
}
MARKERS = {"gt": at.Gt, "ge": at.Ge, "lt": at.Lt, "le": at.Le}


def every(hint, size=None):
    """What `prove` tries."""
    seen = []
    claim = Property.def_("all").for_all(from_type(hint)).such_that(lambda x: not seen.append(x))
    result = claim.prove(size=size, limit=50_000)
    # Floats are tried, and then the proof is refused, since others lie between them.
    assert result.is_proved != (float in map(type, seen)), str(result)
    return seen


def pydantic_accepts(hint, **config):
    adapter = TypeAdapter(hint, config=config or None)

    def accepts(value):
        try:
            return adapter.validate_python(value) == value
        except ValidationError:
            return False

    return accepts


def attrs_class(hint, validator):
    return attrs.make_class("Holder", {"value": attrs.field(type=hint, validator=validator)})


def attrs_accepts(cls):
    def accepts(value):
        try:
            return bool(cls(value))
        except ValueError:
            return False

    return accepts


def assert_exactly(hint, accepts, candidates, size=None, read=lambda value: value):
    if expected := set(filter(accepts, candidates)):
        # No range of floats can be proved, however few it holds.
        drawn = values(hint) if candidates is RUNS[float] else every(hint, size)
        assert set(map(read, drawn)) == expected, hint
    else:
        try:
            claim = Property.def_("none").for_all(from_type(hint)).such_that(lambda _: True)
        except TypeError:
            return
        claim.prove(size=size).assert_erroneous()


def some_bounds(random, run):
    low, high = sorted(random.choices(run[2:-2], k=2))
    return {random.choice(["gt", "ge"]): low, random.choice(["lt", "le"]): high}


def within(bounds):
    return lambda value: all(getattr(operator, kind)(value, at) for kind, at in bounds.items())


def texts(alphabet, longest):
    lengths = range(longest + 1)
    return ["".join(chars) for n in lengths for chars in itertools.product(alphabet, repeat=n)]


@pytest.mark.parametrize("cls", RUNS)
def test_bounds(cls):
    random, run = Random(1), RUNS[cls]
    for _ in range(12):
        bounds = some_bounds(random, run)
        field = Annotated[cls, Field(**bounds)]
        assert_exactly(field, pydantic_accepts(field), run)
        assert_exactly(Annotated[cls, at.Interval(**bounds)], within(bounds), run)
        markers = [MARKERS[kind](limit) for kind, limit in bounds.items()]
        assert_exactly(Annotated[cls, *markers, Extra()], within(bounds), run)
        holder = attrs_class(cls, [getattr(v, kind)(limit) for kind, limit in bounds.items()])
        assert_exactly(holder, attrs_accepts(holder), run, read=lambda each: each.value)


def test_multiples_of_integers_and_fractions():
    random = Random(2)
    for _ in range(25):
        bounds, step = some_bounds(random, RUNS[int]), random.randint(1, 5)
        field = Annotated[int, Field(multiple_of=step, **bounds)]
        assert_exactly(field, pydantic_accepts(field), RUNS[int])
        part = Fraction(step, 3)
        assert_exactly(
            Annotated[Fraction, at.Interval(**bounds), at.MultipleOf(part)],
            lambda x, bounds=bounds, part=part: within(bounds)(x) and x % part == 0,
            [Fraction(n, 3) for n in range(-40, 41)],
        )


@pytest.mark.parametrize("step", ["1/10", "1/100", "7/100", "1/4", "1/3", "3/10", "11/10", "5"])
def test_multiples_of_floats(step):
    random, exact = Random(3), Fraction(step)
    run, step = [float(n * exact) for n in range(-40, 41)], float(exact)
    for _ in range(4):
        bounds = some_bounds(random, run)
        for hint in (
            Annotated[float, Field(multiple_of=step, **bounds)],
            pydantic.confloat(multiple_of=step, **bounds),
        ):
            assert_exactly(hint, pydantic_accepts(hint), run)
    # annotated-types offers JSON Schema's meaning, under which some multiples have no float.
    near = [math.nextafter(x, way) for x in run[1:-1] for way in (x, math.inf, -math.inf)]
    drawn = every(Annotated[float, at.MultipleOf(step), Range(-39.5 * step, 39.5 * step)])
    assert {x / step for x in drawn} == {x / step for x in near if (x / step).is_integer()}


def test_the_digits_of_decimals():
    random = Random(4)
    run = [Decimal(n).scaleb(-3) for n in range(-1200, 1201)]
    for _ in range(40):
        options = {
            "max_digits": random.choice([None, 1, 2, 3]),
            "decimal_places": random.choice([None, 0, 1, 2, 3]),
            "multiple_of": random.choice([None, None, Decimal("0.25"), Decimal("0.004"), 1]),
        }
        if any(limit is not None for limit in options.values()):
            hint = Annotated[Decimal, Field(**options, **some_bounds(random, run[::100]))]
            assert_exactly(hint, pydantic_accepts(hint), run)
            assert_exactly(Annotated[hint, Extra()], pydantic_accepts(hint), run)


@pytest.mark.parametrize(
    ("cls", "candidates"),
    [
        (tuple[bool, ...], [x for n in range(6) for x in itertools.product([0, 1], repeat=n)]),
        (frozenset[bool], [frozenset(x) for x in ([], [0], [1], [0, 1])]),
    ],
)
def test_lengths(cls, candidates):
    for low, high in itertools.combinations_with_replacement(range(3), 2):
        field = Annotated[cls, Field(min_length=low, max_length=high)]
        holder = attrs_class(cls, [v.min_len(low), v.max_len(high)])
        assert_exactly(field, pydantic_accepts(field), candidates)
        assert_exactly(Annotated[cls, at.Len(low, high)], pydantic_accepts(field), candidates)
        assert_exactly(holder, attrs_accepts(holder), candidates, read=lambda each: each.value)


@pytest.mark.parametrize("test", [str.isdigit, str.isdecimal, str.isnumeric, str.isascii])
def test_every_character_that_a_predicate_accepts(test):
    drawn = every(Annotated[str, at.Predicate(test), at.Len(1, 1)])
    assert sorted(drawn) == list(filter(test, map(chr, range(sys.maxunicode + 1))))


def test_a_case_leaves_room_for_what_has_none():
    assert {"é", "1", " "} <= set("".join(values(at.LowerCase[str], 1000)))
    assert set(every(Annotated[str, at.IsAscii, at.UpperCase, at.MaxLen(2)])) == set(
        filter(str.isupper, texts(list(map(chr, range(128))), 2))
    )


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[ab]{1,3}$",
        r"\A(?<first>a|bb)(?P<se.cond>1)?\z",
        r"^[[:digit:]&&[0-1]]{2}$",
        r"^[a-c&&[^c]][a-c--b&&[^c]]?$",
        r"^[ab~~b1]$",
        r"^[\p{Lu}&&[A-B]]\x{61}\u{62}?$",
        r"^a(?i)b$|^1a$",
        r"^(?i:a)b$",
        r"(?i)^a(?-i)b$",
        "^((?x) a  # a comment\n [ b 1 ] { 1, 2 } \\ ? )$",
        r"^a{1,2}{2}$",
        r"(?U)^a??b$",
        r"^\<a\>$",
        r"^\b{start-half}(?-u:[[:alpha:]&&[ab]])\b{end}$",
        r"^[]a&&a]$",
        r"^(a|)b?$",
    ],
)
def test_small_patterns_of_pydantics(pattern):
    hint = Annotated[str, Field(pattern=pattern)]
    assert_exactly(hint, pydantic_accepts(hint), texts("abAB01 \n", 4))


@pytest.mark.parametrize(
    "hint",
    [
        *(
            Annotated[str, Field(pattern=pattern)]
            for pattern in [
                r"^\p{L}+$",
                r"\pN\P{Greek}",
                r"^[[:alpha:]]+$",
                r"^[[:^ascii:]]$",
                r"^[a-z&&[^aeiou]]{9}$",
                r"^\w+\s\W\S\d\D$",
                r"(?i)^[h-l]{8}$",
                r"\bcat\b",
                r"(?m)^a$",
                r"\Bing\b",
                r"\b-\b",
                r"^\b([a-z]+ ?)+\b$",
                re.compile(r"\B-(?=\d)"),
                r"(?s)^.$",
                r"a++",
                re.compile("^a.b", re.DOTALL),
            ]
        ),
        Annotated[str, StringConstraints(pattern="^[a-zA-Z]{30}$", to_lower=True)],
        Annotated[str, StringConstraints(pattern=r"^[ a]+$", strip_whitespace=True)],
        Annotated[float, Field(multiple_of=0.01)],
        Annotated[float, Field(multiple_of=1e300)],
        Annotated[float, Field(multiple_of=1e-7, gt=0)],
        Annotated[Decimal, Field(multiple_of=Decimal("0.25"))],
        Annotated[Decimal, Field(max_digits=3, decimal_places=1, le=500), Extra()],
        Annotated[Decimal, Gen.of(Decimal(1), Decimal(100)), Field(max_digits=3, decimal_places=1)],
        Annotated[dt.datetime, Field(gt=NOON.date(), le=NOON.date() + DAY), Extra()],
        Annotated[dt.date, Field(ge="2024-02-29")],
        Annotated[pydantic.AwareDatetime, Field(gt=NOON, lt=NOON + DAY)],
        Annotated[pydantic.AwareDatetime, pydantic.PastDatetime],
        Annotated[pydantic.NaiveDatetime, Field(gt=NOON.replace(tzinfo=LONDON))],
        Annotated[dt.datetime, Field(ge=NOON.replace(tzinfo=LONDON), le=NOON + DAY)],
        Annotated[dt.time, Field(gt=dt.time(9, tzinfo=dt.UTC))],
        Annotated[bytes, Field(min_length=200, max_length=201)],
        Annotated[dict[int, int], Field(min_length=3, max_length=4)],
        *(pydantic.UUID3, pydantic.UUID5, pydantic.UUID6, pydantic.UUID7, pydantic.UUID8),
    ],
)
def test_pydantic_accepts_the_values_of_a_large_domain(hint):
    drawn = values(hint, 150)
    assert list(itertools.filterfalse(pydantic_accepts(hint), drawn)) == []


def test_a_pattern_is_matched_before_the_case_is_changed():
    class Code(pydantic.BaseModel):
        text: Annotated[str, StringConstraints(pattern="^[ab]$", to_upper=True)]

    assert {code.text for code in every(Code)} == {"A", "B"}


@pytest.mark.parametrize(
    ("options", "candidates"),
    [
        ([1, 2], range(4)),
        (range(3), range(4)),
        ({None, "a", 1}, [None, "a", 1, 2]),
        ({"x": 1}, "xy"),
        ("abc", texts("abc", 3)),
    ],
)
def test_attrs_in(options, candidates):
    holder = attrs_class(Any, v.in_(options))
    assert_exactly(holder, attrs_accepts(holder), candidates, read=lambda each: each.value)


def test_a_version_of_a_uuid_leaves_every_other_bit_free():
    numbers = [each.int for each in values(pydantic.UUID4)]
    fixed = uuid.UUID("00000000-0000-f000-c000-000000000000").int
    for bit in (1 << place for place in range(128)):
        assert len({number & bit for number in numbers}) == (1 if bit & fixed else 2)


@pytest.mark.parametrize("pattern", [r"^\d$", r"^\s$", r"(?i)^[ik]$", r"^\p{Greek}$", r"^[^\S\n]$"])
def test_a_class_has_the_characters_that_pydantic_gives_it(pattern):
    hint = Annotated[str, Field(pattern=pattern)]
    drawn = set(every(hint))
    has_member = TypeAdapter(Annotated[str, Field(pattern=pattern.replace("^", "", 1)[:-1])])
    others = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x20000)]))
    assert all(map(pydantic_accepts(hint), drawn))
    assert not has_member.validator.isinstance_python(
        others.translate(dict.fromkeys(map(ord, drawn)))
    )


@pytest.mark.parametrize("pattern", ["^[ab]+$", "^a*(b|ab)+$", r"^(a|bb)*\b$"])
def test_a_pattern_with_lengths(pattern):
    for low, high in [(0, 2), (3, 3), (2, 4)]:
        hint = Annotated[str, Field(pattern=pattern, min_length=low, max_length=high)]
        assert_exactly(hint, pydantic_accepts(hint), texts("ab\n", 5), size=4)
        holder = attrs_class(str, [v.matches_re(pattern), v.min_len(low), v.max_len(high)])
        assert_exactly(holder, attrs_accepts(holder), texts("ab\n", 5), 4, lambda each: each.value)
    hint = Annotated[str, Field(pattern=pattern, min_length=300, max_length=300)]
    assert {len(text) for text in values(hint, 10) if pydantic_accepts(hint)(text)} == {300}


@pytest.mark.parametrize("pattern", ["^a|b$", "(?m)^a$", "^a", "a$"])
def test_text_may_stand_wherever_a_pattern_allows_it(pattern):
    hint = Annotated[str, Field(pattern=pattern)]
    drawn = values(hint)
    assert all(map(pydantic_accepts(hint), drawn))
    assert any("\n" in text for text in drawn)


@pytest.mark.parametrize("pattern", ["^[ab]$", r"(?i)^(?!b)[ab]\Z", "(?x) ^ a $ # end"])
def test_pythons_engine(pattern):
    class Model(pydantic.BaseModel, regex_engine="python-re"):
        value: str = Field(pattern=pattern)

    candidates, compiled = texts("abAB\n", 3), re.compile(pattern)
    assert_exactly(Model, compiled.search, candidates, read=lambda each: each.value)
    assert_exactly(Annotated[str, Field(pattern=compiled)], compiled.search, candidates)
    for method in (re.search, re.fullmatch):
        holder = attrs_class(str, v.matches_re(pattern, func=method))
        assert_exactly(holder, attrs_accepts(holder), candidates, read=lambda each: each.value)


@pytest.mark.parametrize("pattern", ["(?i)a|b", b"a|b", "(?x) a | b # either"])
def test_attrs_match_allows_text_after_the_match(pattern):
    drawn = values(attrs_class(type(pattern), v.matches_re(pattern, func=re.match)), 50)
    assert {min(len(each.value), 2) for each in drawn} == {1, 2}


@pytest.mark.parametrize(("low", "high"), [(0, 15), (0, 200), (300, 301), (2083, 3000)])
@pytest.mark.parametrize("cls", [pydantic.HttpUrl, pydantic.AnyUrl])
def test_the_length_of_a_url(cls, low, high):
    hint = Annotated[cls, Field(min_length=low, max_length=high)]
    assert all(low <= len(url) <= high and pydantic_accepts(hint)(url) for url in values(hint, 20))


def test_the_constraints_of_a_url():
    limits = pydantic.UrlConstraints(max_length=30, allowed_schemes=["git+ssh"], host_required=True)
    drawn = values(Annotated[pydantic.AnyUrl, limits], 30)
    assert {(url.scheme, len(url) <= 30) for url in drawn} == {("git+ssh", True)}
    assert "given MaxLen(max_length=5)" in refusal(Annotated[pydantic.HttpUrl, Field(max_length=5)])
    assert {len(each) for each in values(Annotated[pydantic.EmailStr, at.Len(99, 99)], 9)} == {99}


def test_bounds_in_a_repeated_hour_limit_the_instant():
    first = dt.datetime(2020, 10, 25, 1, 50, tzinfo=LONDON)
    last = dt.datetime(2020, 10, 25, 1, 10, fold=1, tzinfo=LONDON)
    for marker in (Range(first, last), Field(ge=first, le=last)):
        drawn = values(Annotated[dt.datetime, marker], 100)
        assert all(first.timestamp() <= each.timestamp() <= last.timestamp() for each in drawn)
        assert {each.fold for each in drawn} == {0, 1}


@pytest.mark.parametrize(
    ("wrap", "others"),
    [
        (lambda t: t, [None]),
        (lambda t: t | None, [None]),
        # On `None`, the Fraction validator of pydantic 2.11.0 raises in place of refusing it.
        (lambda t: t | Annotated[Fraction, at.MultipleOf(1)], []),
    ],
)
def test_a_later_limit_takes_the_place_of_an_earlier_one(wrap, others):
    random = Random(5)
    for _ in range(10):
        first, last = (Field(gt=-random.randint(1, 9), le=random.randint(0, 9)) for _ in range(2))
        for hint in (
            Annotated[wrap(int), first, last],
            Annotated[wrap(Annotated[int, first]), last],
        ):
            assert_exactly(hint, pydantic_accepts(hint), [*RUNS[int], *others])


@pytest.mark.parametrize("cls", [list, Sequence])
def test_lengths_given_twice(cls):
    hint = Annotated[cls[None], Field(max_length=1), Field(max_length=3)]
    lengths = [n for n in range(5) if pydantic_accepts(hint)([None] * n)]
    assert list(map(len, every(hint))) == lengths


def test_a_named_tuple_with_a_field():
    class Point(NamedTuple):
        x: int = Field(gt=0, lt=3)

    assert every(Point) == [(1,), (2,)]


@pytest.mark.parametrize(
    "hint",
    [
        Annotated[pydantic.HttpUrl, Field(max_length=14)],
        Annotated[pydantic.EmailStr, Field(max_length=13)],
        Annotated[pydantic.PastDate, Field(ge=dt.date(2024, 12, 30))],
        Annotated[pydantic.FutureDate, Field(le=dt.date(2100, 1, 2))],
        Annotated[str, Gen.domain(max_size=4)],
        Annotated[float, Field(ge=0, le=1, multiple_of=0.1)],
        Annotated[float, at.MultipleOf(0.5), Range(0, 1)],
        type[Exception],
        type,
        dt.timezone,
        slice,
    ],
)
def test_a_type_that_is_only_partly_generated_is_never_proved(hint):
    claim = Property.def_("all").for_all(hint).such_that(lambda _: True)
    assert "cannot be proved" in str(claim.prove(size=1).assert_erroneous())


def test_a_final_class_has_no_subclass_to_miss():
    last = final(attrs.make_class("Last", []))
    assert every(type[bool | last]) == [bool, last]


@pytest.mark.parametrize("most", [5, 6, 12])
def test_a_short_address(most):
    emails = values(Annotated[pydantic.EmailStr, Field(max_length=most)], 30)
    assert max(map(len, emails)) <= most
    assert all(re.fullmatch(r"\w+@[a-z]\.zz?", email) for email in emails)
    hint = Annotated[pydantic.HttpUrl, Field(max_length=max(9, most))]
    assert all(map(pydantic_accepts(hint), values(hint, 30)))
    assert "no address of such a length" in refusal(Annotated[pydantic.EmailStr, at.MaxLen(4)])


def test_limits_on_digits_and_depth():
    assert "the limit is 10,000 digits" in refusal(Annotated[Decimal, Field(max_digits=10**9)])
    deep = int
    for _ in range(2000):
        deep = tuple[deep]
    assert "nested more deeply than Python's stack allows" in refusal(deep)
