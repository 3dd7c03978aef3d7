"""Each strategy gives only what Hypothesis allows, and every kind of value that that gives.

The rule beside a strategy is held against both libraries' values, so it cannot be too strict for
Hypothesis. With DIFFERENTIAL_CASES=400, which takes minutes, ours may also have no further kind.
"""

import dataclasses
import datetime as dt
import enum
import math
import os
import re
import sys
import typing
import unicodedata
import warnings
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address, IPv6Address
from types import SimpleNamespace
from urllib.parse import urlsplit

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import provisional, strategies
from hypothesis.extra import numpy, pandas

from tests.hypothesis import support

THEIR_CASES = int(os.environ.get("DIFFERENTIAL_CASES", 10))
OUR_CASES = 300


def names(*modules):
    every = {name: getattr(it, name) for it in modules for name in dir(it) if name[0] != "_"}
    return SimpleNamespace(**every)


THEIRS = names(numpy, pandas, provisional, strategies)
OURS = names(support.npst, support.pdst, support.provisional, support.st)


def kinds(value):
    """What a test could be sensitive to, as a set of words."""
    kind = {type(value).__name__}
    match value:
        case bool() | None | enum.Enum():
            return {repr(value)}
        case np.dtype():
            return {f"dtype {value.kind}", f"native {value.isnative}"}
        case np.datetime64() | np.timedelta64():
            return kind | {f"NaT {np.isnat(value)}"}
        case float() | np.floating() | Decimal():
            is_nan = value.is_nan() if isinstance(value, Decimal) else math.isnan(value)
            if is_nan:
                return kind | {"nan"}
            size = "infinite" if abs(value) == math.inf else "finite" if value else "zero"
            return kind | {f"{size} {math.copysign(1, value)}" if size != "zero" else size}
        case int() | np.integer() | Fraction():
            return kind | {f"sign {int(value > 0) - int(value < 0)}"}
        case complex() | np.complexfloating():
            return kind | kinds(float(value.real)) | kinds(float(value.imag))
        case str():
            return kind | {f"empty {not value}", f"ascii {value.isascii()}"}
        case bytes():
            return kind | {f"empty {not value}"}
        case dt.datetime() | dt.time():
            return kind | {f"fold {value.fold}", f"zone {value.tzinfo is not None}"}
        case slice():
            return kind | {f"open {value.start is None}", f"back {(value.step or 1) < 0}"}
        case np.ndarray():
            return {f"array {value.dtype.kind}", f"dims {value.ndim}", f"empty {not value.size}"}
        case pd.DataFrame():
            return {f"{name}: {it}" for name in value for it in kinds(value[name])}
        case pd.Series() | pd.Index() if len(value):
            return kind | {str(value.dtype), f"gaps {value.hasnans}"}
        case dict():
            return kind | kinds([*value]) | kinds([*value.values()])
        case list() | tuple() | set() | frozenset():
            return kind.union({f"empty {not value}"}, *map(kinds, value))
    return kind


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Row(typing.TypedDict, total=False):
    flag: bool


@dataclasses.dataclass
class Node:
    label: bool
    children: "Node | None"


def leaves(tree):
    return sum(map(leaves, tree)) if isinstance(tree, list) else 1


def is_normal(x):
    return not 0 < abs(x) < sys.float_info.min


def is_surrogate(char):
    return unicodedata.category(char) == "Cs"


def exists(moment):
    return moment.astimezone(dt.UTC).astimezone(moment.tzinfo).timetuple() == moment.timetuple()


def indexed(shape, index):
    return np.zeros(shape)[index].ndim


def anything(value):
    return True


SPRING = dt.datetime(2021, 3, 28), dt.datetime(2021, 3, 29)
STRATEGIES = {
    "integers()": anything,
    "integers(-3, 2)": lambda n: -3 <= n <= 2,
    "integers(min_value=0).filter(lambda n: n % 2).map(abs)": lambda n: n % 2 == 1,
    "floats()": anything,
    "floats(0, 1)": lambda x: 0 <= x <= 1 and math.copysign(1, x) == 1,
    "floats(-1, 0, exclude_max=True)": lambda x: -1 <= x < 0,
    "floats(min_value=1, width=16)": lambda x: x >= 1 and np.float16(x) == x,
    "floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)": is_normal,
    "complex_numbers(min_magnitude=1, max_magnitude=2)": lambda z: 1 - 1e-9 < abs(z) < 2 + 1e-9,
    "complex_numbers(max_magnitude=1, width=64)": lambda z: np.complex64(z) == z,
    "decimals()": anything,
    "decimals(0, 10, places=2)": lambda d: 0 <= d <= 10 and d.as_tuple().exponent == -2,
    "decimals(min_value=1, allow_nan=False)": lambda d: d >= 1,
    "fractions(-1, 1, max_denominator=9)": lambda f: abs(f) <= 1 and f.denominator <= 9,
    "text()": lambda s: s.encode().decode() == s,
    "text('ab', min_size=1, max_size=3)": re.compile("[ab]{1,3}").fullmatch,
    "text(sampled_from('ab') | characters(categories=['Nd']))": re.compile(r"[ab\d]*").fullmatch,
    "characters(categories=['Lu'], include_characters='!')": lambda c: c == "!" or c.isupper(),
    "characters(max_codepoint=127, exclude_categories=['L'])": lambda c: not c.isalpha(),
    "characters(min_codepoint=0xD7FF, max_codepoint=0xD801).map(is_surrogate)": anything,
    "characters(codec='latin-1', exclude_characters='a')": lambda c: c.encode("latin-1") != b"a",
    "binary(min_size=2, max_size=4)": lambda b: 2 <= len(b) <= 4,
    "from_regex('[a-c]+x', fullmatch=True)": re.compile("[a-c]+x").fullmatch,
    "from_regex(b'^a.$')": re.compile(b"^a.$").search,
    "from_regex(r'\\w', alphabet='ab ')": re.compile("[ab ]+").fullmatch,
    "emails()": lambda s: len(s) <= 254 and s.count("@") == 1,
    "emails(domains=just('a.org'))": lambda s: s.endswith("@a.org"),
    "domains(max_length=9, max_element_length=2)": re.compile(r"(\w\w?\.)+[a-zA-Z-]+").fullmatch,
    "urls()": lambda s: urlsplit(s).scheme in ("http", "https"),
    "lists(uuids(version=1))": lambda xs: len({*xs}) == len(xs) and all(x.version == 1 for x in xs),
    "uuids(allow_nil=True).map(lambda it: not it.int)": anything,
    "ip_addresses()": lambda it: isinstance(it, IPv4Address | IPv6Address),
    "ip_addresses(network='10.0.0.0/30')": lambda it: str(it).startswith("10.0.0."),
    "dates(dt.date(2020, 2, 28), dt.date(2020, 3, 1))": lambda d: d.year == 2020,
    "times(timezones=none() | just(dt.UTC))": anything,
    "datetimes(*SPRING)": lambda it: SPRING[0] <= it <= SPRING[1],
    "datetimes(*SPRING, timezones=timezones(), allow_imaginary=False)": exists,
    "timedeltas(max_value=dt.timedelta(0))": lambda it: it <= dt.timedelta(0),
    "slices(0)": anything,
    "slices(3)": lambda s: s.start in (None, *range(-3, 3)) and s.stop in (None, *range(-3, 4)),
    "sampled_from(Access)": anything,
    "permutations([1, 2, 3])": lambda xs: sorted(xs) == [1, 2, 3],
    "one_of(nothing(), none(), booleans())": anything,
    "lists(nothing())": lambda xs: xs == [],
    "lists(integers(0, 3), min_size=4, unique=True)": lambda xs: sorted(xs) == [0, 1, 2, 3],
    "lists(tuples(booleans(), integers(0, 3)), unique_by=(min, max)).map(len)": lambda n: n <= 2,
    "iterables(booleans(), max_size=2).map(lambda it: (iter(it) is it, [*it]))": anything,
    "frozensets(booleans(), min_size=1)": anything,
    "dictionaries(booleans(), none(), max_size=1)": lambda d: len(d) <= 1,
    "fixed_dictionaries({'a': none()}, optional={'é': booleans()})": lambda d: "a" in d,
    "recursive(booleans(), lists, max_leaves=5)": lambda tree: leaves(tree) <= 5,
    "recursive(none(), lists, min_leaves=3, max_leaves=9).map(leaves)": lambda n: 3 <= n <= 9,
    "tuples(*[shared(integers(), key=1)] * 2)": lambda pair: pair[0] == pair[1],
    "randoms().map(lambda it: it.randint(-1, 1))": anything,
    "from_type(int | None)": anything,
    "from_type(dict[str, tuple[bool, ...]])": anything,
    "from_type(typing.Literal[1, 'a'])": anything,
    "from_type(set[Decimal]).map(bool)": anything,
    "from_type(typing.Iterator[bool]).map(list)": anything,
    "from_type(Row)": anything,
    "from_type(Node).map(lambda node: bool(node.children))": anything,
    "builds(Node, children=just(0)).map(vars)": anything,
    "from_dtype(np.dtype('f2'), min_value=0)": lambda x: x >= 0,
    "from_dtype(np.dtype('U2'))": lambda s: len(s) <= 2,
    "from_dtype(np.dtype('M8[s]'))": anything,
    "from_dtype(np.dtype('i1'), max_value=0)": anything,
    "from_dtype(np.dtype('?'))": anything,
    "scalar_dtypes()": anything,
    "unicode_string_dtypes(endianness='=', max_len=2)": lambda it: it.itemsize <= 8,
    "array_dtypes(max_size=2)": lambda it: len(it.names) <= 2,
    "array_shapes()": lambda shape: 1 <= len(shape) <= 3 and max(shape) <= 6,
    "arrays('u1', array_shapes(min_dims=0, min_side=0))": lambda a: a.flags.c_contiguous,
    "arrays('f8', 40, elements={'min_value': 1}, unique=True)": lambda a: len({*a}) == 40,
    "arrays('i2', 3, elements=just(1), fill=just(2)).map(set)": anything,
    "arrays(object, 2, elements=lists(none()))": lambda a: type(a[0]) is list,
    "arrays('U', 2, elements=text('ab'))": anything,
    "arrays('m8', 2)": anything,
    "broadcastable_shapes((2, 1))": lambda s: np.broadcast_shapes(s, (2, 1)) and len(s) <= 4,
    "mutually_broadcastable_shapes(num_shapes=2, min_side=0)": (
        lambda it: np.broadcast_shapes(*it.input_shapes) == it.result_shape
    ),
    "mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=1)": (
        lambda it: np.matmul(*map(np.ones, it.input_shapes)).shape == it.result_shape
    ),
    "basic_indices((2, 3), max_dims=1)": lambda index: indexed((2, 3), index) <= 1,
    "basic_indices((2,), allow_newaxis=True)": lambda index: indexed((2,), index) <= 3,
    "integer_array_indices((2, 3))": lambda index: indexed((2, 3), index) <= 3,
    "valid_tuple_axes(2)": lambda axes: np.zeros((1, 1)).sum(axes).ndim == 2 - len(axes),
    "range_indexes(2)": lambda index: 2 <= len(index) <= 12,
    "indexes(dtype=float)": lambda index: len(index) <= 10,
    "indexes(elements=text('ab'), min_size=1)": lambda index: index.is_unique,
    "series(dtype=int)": lambda it: len(it) <= 10 and it.dtype == int,
    "series(dtype=str)": anything,
    "series(dtype='Int8')": anything,
    "series(dtype='datetime64[ns]')": anything,
    "series(dtype='datetime64[ns, UTC]')": anything,
    "series(dtype='f4', elements=floats(0, 1), index=just(['a', 'b']))": lambda it: len(it) == 2,
    "series(elements=integers(0, 9), unique=True, name=just('n'))": lambda it: it.is_unique,
    "data_frames([column('a', dtype=bool), column(elements=floats())])": anything,
    "data_frames(rows=tuples(booleans(), just(1)), index=range_indexes(1))": anything,
    "data_frames(columns('ab', dtype=float), rows=lists(just(1), max_size=2))": anything,
}


def values(library, namespace, source, count):
    with warnings.catch_warnings(action="ignore"):
        return support.values_of(eval(source, globals() | vars(namespace)), count, library)


@pytest.mark.parametrize("source", STRATEGIES)
def test_the_same_values_are_given(source):
    theirs = values(hypothesis, THEIRS, source, THEIR_CASES)
    ours = values(support.hypothesis, OURS, source, OUR_CASES)
    assert [value for value in theirs + ours if not STRATEGIES[source](value)] == []
    their_kinds, our_kinds = (set().union(*map(kinds, some)) for some in (theirs, ours))
    assert their_kinds - our_kinds == set()
    if THEIR_CASES >= OUR_CASES:  # with fewer, they may miss a kind by chance
        assert our_kinds - their_kinds == set()
