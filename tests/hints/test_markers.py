import datetime as dt
import enum
import io
import math
import operator
import re
import sys
from collections.abc import Iterator, MutableSequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Annotated, Any, Literal, NewType, Unpack
from zoneinfo import ZoneInfo

import annotated_types as at
import pytest
from typing_extensions import TypeAliasType

from propcheck import Exclude, Extra, Filter, Gen, Property, Range
from tests.hints.support import Opaque, kinds, refusal, smallest, values

NOON = dt.datetime(2024, 3, 31, 12)
DAY = dt.timedelta(days=1)
LONDON = ZoneInfo("Europe/London")


@pytest.mark.parametrize(
    ("cls", "low", "high"),
    [
        (int, 10**30, 10**30 + 5),
        (float, 0.25, 0.26),
        (float, 1, 2),
        (Decimal, Decimal("1.10"), Decimal("1.11")),
        (Decimal, 1, 2),
        (Fraction, Fraction(1, 3), Fraction(1, 2)),
        (dt.date, dt.date(2024, 2, 28), dt.date(2024, 3, 1)),
        (dt.time, dt.time(9), dt.time(9, 1)),
        (dt.time, dt.time(9, tzinfo=dt.UTC), dt.time(10, tzinfo=dt.UTC)),
        (dt.datetime, NOON, NOON + DAY),
        (dt.datetime, NOON.replace(tzinfo=LONDON) - DAY, NOON.replace(tzinfo=dt.UTC)),
        (dt.timedelta, DAY, 2 * DAY),
    ],
)
def test_a_range_narrows_and_extra_reaches_its_bounds(cls, low, high):
    drawn = values(Annotated[cls, Range(low, high), Extra()])
    assert kinds(drawn) == {cls}
    assert (min(drawn), max(drawn)) == (low, high)


def test_a_range_is_not_a_filter():
    assert values(Annotated[int, Range(3, 9)]) == Gen.integer(3, 9).sample(300, seed=1)


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (Annotated[int, Range(0, 5), Range(3, 9)], {3, 4, 5}),
        (Annotated[int, Range(0.5, 2.5)], {1, 2}),
        (Annotated[int, Range(-math.inf, 2), Range(1, math.inf)], {1, 2}),
        (Annotated[int | None, Range(1, 2)], {None, 1, 2}),
        (Annotated["int", Range(1, 2)], {1, 2}),
        (Annotated[NewType("Id", int), Range(1, 2)], {1, 2}),
        (Annotated[Literal[1, 5, 9], Range(2, None)], {5, 9}),
        (Annotated[int, Range(1, 2), Extra(-7)], {-7, 1, 2}),
        (Annotated[int, Range(1, 3), Exclude(2)], {1, 3}),
        (Annotated[int, Exclude(1, 9), Range(1, 3), Extra(), Extra(9)], {2, 3}),
        (Annotated[int, Filter(lambda n: n % 2), Range(0, 4), Extra()], {1, 3}),
        (Annotated[bool | None, Exclude(None), Extra()], {False, True}),
        (Annotated[int, Gen.of(4, 5), "a remark", at.Unit("m"), at.doc("x")], {4, 5}),
        (Annotated[Opaque, Gen.of(1), Gen.of(2)], {2}),
        (Annotated[int | None, Gen.of(None, 1, 7), Range(0, 5)], {None, 1}),
        (Annotated[int, at.Gt(0), at.Lt(3)], {1, 2}),
        (Annotated[int, at.Interval(ge=0, le=1)], {0, 1}),
        (Annotated[int, at.MultipleOf(4), at.MultipleOf(6), Range(1, 40), Extra()], {12, 24, 36}),
        (Annotated[float, at.MultipleOf(0.25), at.Gt(0), at.Le(0.75)], {0.25, 0.5, 0.75}),
        (Annotated[float, at.Gt(0), at.Lt(1e-323)], {5e-324}),
        (Annotated[float, Range(2**53 + 1, 2**53 + 3)], {2.0**53 + 2}),
        (Annotated[Decimal, at.MultipleOf(0.05), Range(0.01, 0.09)], {Decimal("0.05")}),
        (Annotated[Fraction, at.MultipleOf(0.1), at.Gt(0), at.Lt(0.2)], {Fraction(1, 10)}),
        (Annotated[bool, at.Not(bool)], {False}),
        (Annotated[dt.date, at.Gt(NOON.date() - DAY), at.Le(NOON.date())], {NOON.date()}),
        (at.IsInfinite[float], {math.inf, -math.inf}),
    ],
)
def test_the_exact_values(hint, expected):
    assert set(values(hint)) == expected


def test_flags_obey_a_predicate():
    flags = enum.Flag("Flags", "A B")
    assert {flag.value for flag in values(Annotated[flags, at.Predicate(bool)])} == {1, 2, 3}


def test_extra_adds_the_limits_of_the_type():
    assert set(values(Annotated[int, Extra()])) >= {-(2**31), 2**31 - 1, -(2**63), 2**63 - 1}
    drawn = {repr(value) for value in values(Annotated[float, Extra()], 1000)}
    assert drawn >= {"nan", "inf", "-inf", "5e-324", repr(sys.float_info.max)}
    assert all(0 <= value <= 1 for value in values(Annotated[float, Range(0, 1), Extra()]))


def test_a_failure_shrinks_within_the_range_and_past_the_extras():
    assert smallest(Annotated[int, Range(7, 99)]) == 7
    assert smallest(Annotated[int, Extra(5000)], lambda n: n > 100) == 101


@pytest.mark.parametrize("cls", [str, bytes, list[int], set[int], dict[int, int], tuple[int, ...]])
def test_lengths(cls):
    assert {len(value) for value in values(Annotated[cls, at.Len(2, 4)])} == {2, 3, 4}


def test_constraints_filter_a_generator_of_the_users():
    hint = Annotated[object, Gen.of("a", "bb", "ccc"), at.Len(2, 2)]
    assert set(values(hint)) == {"bb"}
    assert set(values(Annotated[int, Gen.of(2, 3), at.MultipleOf(2)])) == {2}


@pytest.mark.parametrize(
    ("hint", "holds"),
    [
        (at.IsDigit[str], str.isdigit),
        (at.LowerCase[str], str.islower),
        (Annotated[at.UpperCase[str], at.MinLen(20)], str.isupper),
        (at.IsAscii[str], str.isascii),
        (at.IsFinite[float], math.isfinite),
        (at.IsNan[float], math.isnan),
        (Annotated[float, at.MultipleOf(0.5)], lambda x: x % 0.5 == 0),
        (Annotated[dt.datetime, at.Timezone(None)], lambda t: t.tzinfo is None),
        (Annotated[dt.datetime, at.Timezone(...)], lambda t: t.tzinfo is not None),
        (Annotated[dt.time, at.Timezone(...)], lambda t: t.utcoffset() is not None),
        (Annotated[dt.datetime, at.Timezone(dt.UTC)], lambda t: t.tzinfo is dt.UTC),
        (Annotated[dt.datetime, at.Timezone("Europe/London")], lambda t: t.tzinfo is LONDON),
        (
            Annotated[dt.datetime, at.Timezone(...), at.Gt(NOON.replace(tzinfo=dt.UTC))],
            lambda t: t > NOON.replace(tzinfo=dt.UTC),
        ),
    ],
)
def test_annotated_types_hold(hint, holds):
    assert all(map(holds, values(hint)))


@dataclass(frozen=True)
class Prime(at.BaseMetadata):
    pass


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        (Annotated[int, Prime()], "the constraint Prime() is not one that propcheck knows"),
        (Annotated[str, Range(0, 5)], "Range(0, 5) does not apply to it"),
        (Annotated[list[int], Range(0, 5)], "put the marker on the part that it limits"),
        (Annotated[int, at.MaxLen(5)], "MaxLen(max_length=5) does not apply to it"),
        (Annotated[int, Range(0, 1), Range(2, 3)], "given Range(0, 1) and Range(2, 3), no value"),
        (Annotated[int, at.MultipleOf(7), Range(1, 6)], "no value meets them all"),
        (Annotated[list[int], at.MinLen(2), at.MaxLen(1)], "no value meets them all"),
        (Annotated[Literal[1], Range(2, 3)], "no member is left"),
        (Annotated[int, at.MultipleOf(0)], "nothing but zero is a multiple of zero"),
        (Annotated[int, Range("1", "2")], "'1' is not a number"),
        (Annotated[dt.date, Range(NOON, None)], "is not a date"),
        (Annotated[dt.datetime, at.Timezone(...), at.Gt(NOON)], "needs bounds with one"),
        (Annotated[int, range(3)], "range(0, 3) is not a marker"),
        (Annotated[int, Exclude([1, 2])], "Exclude([1, 2]) takes its list as one value"),
        (Annotated[int, Extra(range(3))], "takes its range as one value.\nHint: unpack it with *."),
        (Annotated[int, Gen.integer], "Gen.integer is not called"),
        (Annotated[int, Extra], "Extra is not called.\nHint: write Extra(...)."),
    ],
)
def test_a_constraint_is_never_dropped(hint, message):
    assert message in refusal(hint)


def test_an_impossible_constraint_is_erroneous_and_named():
    check = Property.def_("none").for_all(Annotated[int, Gen.of(1), at.Gt(5)])
    assert "Gt(gt=5)" in str(check.such_that(lambda n: True).check(seed=1).assert_erroneous())


def test_markers_check_their_arguments():
    with pytest.raises(ValueError, match=r"Range\(5, 1\) holds no value"):
        Range(5, 1)
    with pytest.raises(ValueError, match="NaN"):
        Range(math.nan)
    with pytest.raises(TypeError, match="cannot be compared"):
        Range(1, "z")
    with pytest.raises(TypeError, match="Filter needs a function, but got 3"):
        Filter(3)


def test_markers_read_like_their_code():
    assert repr([Extra(1, "a"), Exclude(0)]) == "[Extra(1, 'a'), Exclude(0)]"


def test_a_predicate_on_any_is_not_bypassed_by_none():
    assert all(values(Annotated[Any, at.Predicate(bool)]))


def test_a_mutable_sequence_is_no_item_for_a_set():
    assert "must be hashable" in refusal(set[MutableSequence[int]])


Digit = Annotated[int, Range(0, 9)]


@pytest.mark.parametrize(
    "marker",
    [
        Unpack[at.Interval(ge=1, le=3)],
        Annotated[int, Range(1, 3)],
        Annotated[int, Annotated[int, Gen.of(1, 2, 3)]],
        TypeAliasType("Small", Annotated[Digit, Exclude(0), at.Lt(4)]),
        (at.Gt(0), at.Lt(4)),
        [Range(1, 3)],
    ],
)
def test_markers_count_however_they_are_grouped(marker):
    assert set(values(Annotated[int, marker])) == {1, 2, 3}


def is_even(n):
    return n % 2 == 0


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        (lambda n: n > 0, "the function <lambda> is not a marker.\nHint: to keep the values"),
        (is_even, "write Filter(is_even)."),
        (math.isfinite, "write Filter(isfinite)."),
        (str.isdigit, "write Filter(isdigit)."),
        (partial(operator.lt, 0), "write Filter(partial ...)."),
        (re.compile("1").match, "the function match is not a marker"),
        (re.compile("1"), "use Gen.regex(pattern)"),
    ],
)
def test_a_bare_predicate_is_refused(marker, message):
    assert message in refusal(Annotated[int, marker])


def test_a_function_that_merges_values_is_for_another_tool():
    assert set(values(Annotated[bool, operator.or_, lambda a, b: a])) == {False, True}


def test_a_strategy_is_not_ignored():
    strategy = type("Integers", (), {"__module__": "hypothesis.strategies", "example": None})()
    assert "is one of Hypothesis's" in refusal(Annotated[int, strategy])


@pytest.mark.parametrize(
    ("hint", "spoil", "is_unspoilt"),
    [
        (list[int], list.sort, lambda xs: xs != sorted(xs)),
        (io.StringIO, io.StringIO.read, lambda file: bool(file.read())),
        (Iterator[int], list, lambda items: bool(list(items))),
    ],
)
def test_a_predicate_cannot_spoil_a_value_for_the_test_or_the_next_one(hint, spoil, is_unspoilt):
    spoiler = at.Predicate(lambda value: spoil(value) is not ...)
    assert any(map(is_unspoilt, values(Annotated[hint, spoiler], 30)))
    assert all(map(is_unspoilt, values(Annotated[hint, spoiler, at.Predicate(is_unspoilt)], 30)))


@pytest.mark.parametrize("marker", [{1, 2}, frozenset({1, 2})])
def test_a_set_is_no_marker(marker):
    assert "is not a marker.\nHint: use Gen.choose" in refusal(Annotated[int, marker])
