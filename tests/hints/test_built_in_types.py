import collections
import datetime as dt
import enum
import io
import ipaddress
import numbers
import os
import random
import subprocess
import sys
import typing
import uuid
from collections import abc
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from types import MappingProxyType, NoneType
from typing import Any, Literal, NewType, TypeVar, TypeVarTuple
from zoneinfo import ZoneInfo

import pytest
from typing_extensions import TypeAliasType
from typing_extensions import TypeVar as DefaultedTypeVar

from propcheck import Gen, Property, from_type
from propcheck.hints._annotations import is_type_form
from tests.hints.support import Opaque, kinds, refusal, smallest, values

T = TypeVar("T")
UserId = NewType("UserId", int)
Pair = TypeAliasType("Pair", tuple[T, T], type_params=(T,))


class Colour(enum.Enum):
    RED = 1
    GREEN = 2
    CRIMSON = RED


class Access(enum.Flag):
    READ = 1
    WRITE = 2
    RUN = 8


@pytest.mark.parametrize(
    "cls",
    [
        *(NoneType, bool, int, float, complex, str, bytes, bytearray, memoryview, range, slice),
        *(Decimal, Fraction, numbers.Integral, numbers.Rational, numbers.Real, numbers.Number),
        *(dt.date, dt.time, dt.datetime, dt.timedelta, dt.tzinfo, dt.timezone, ZoneInfo),
        *(ipaddress.IPv4Address, ipaddress.IPv6Address),
        *(ipaddress.IPv4Network, ipaddress.IPv6Network),
        *(uuid.UUID, random.Random, io.BytesIO, io.StringIO),
        *(Path, PurePath, PurePosixPath, PureWindowsPath, os.PathLike),
        *(list, tuple, set, frozenset, dict, type, object, MappingProxyType),
        *(collections.deque, collections.OrderedDict, collections.ChainMap),
        *(collections.Counter, collections.defaultdict),
        *(abc.Sequence, abc.MutableSequence, abc.Collection, abc.Container, abc.Reversible),
        *(abc.Iterable, abc.Iterator, abc.Generator, abc.Sized, abc.Hashable, abc.Callable),
        *(abc.Set, abc.MutableSet, abc.Mapping, abc.MutableMapping),
        *(abc.KeysView, abc.ValuesView, abc.ItemsView),
    ],
)
def test_a_class_gives_its_instances(cls):
    assert all(isinstance(value, cls) for value in values(cls, 40))


def test_int_and_float_are_the_unbounded_generators():
    assert values(int) == Gen.integer().sample(300, seed=1)
    assert repr(values(float)) == repr(Gen.float().sample(300, seed=1))


@pytest.mark.parametrize(
    "generic",
    [list, set, frozenset, collections.deque, abc.Sequence, abc.Set, abc.Iterator, abc.KeysView],
)
def test_a_container_holds_its_argument(generic):
    assert kinds(item for items in values(generic[bool]) for item in items) == {bool}


@pytest.mark.parametrize("generic", [dict, abc.Mapping, collections.OrderedDict, typing.Dict])  # noqa: UP006
def test_a_mapping_holds_its_arguments(generic):
    pairs = [pair for mapping in values(generic[str, bool], 50) for pair in mapping.items()]
    assert {(type(key), type(value)) for key, value in pairs} == {(str, bool)}


def test_a_counter_counts_and_a_defaultdict_has_a_default():
    assert min(n for counter in values(collections.Counter[int]) for n in counter.values()) == 1
    table = values(collections.defaultdict[bool, list[int]], 1)[0]
    assert table["a"] == table["b"]
    assert table["a"] is not table["b"]


@pytest.mark.parametrize(
    ("hint", "simplest"),
    [
        (None, None),
        (tuple[()], ()),
        (tuple[int, str], (0, "")),
        (tuple[int, ...], ()),
        (typing.Tuple, ()),  # noqa: UP006
        (list[int] | int, 0),
        (list[int] | None | str, None),
        (Literal["b", "a"], "b"),
        (Colour, Colour.RED),
        (Access, Access(0)),
        (UserId, 0),
        (Pair[str], ("", "")),
        (typing.LiteralString, ""),
        (typing.Final[int], 0),
        (Any, None),
    ],
)
def test_the_simplest_value(hint, simplest):
    assert smallest(hint) == simplest


def test_nested_types_shrink():
    assert smallest(dict[bool, list[int]], lambda d: sum(d.get(True, [])) > 9) == {True: [10]}


@pytest.mark.parametrize("rest", [*tuple[bool, ...], typing.Unpack[tuple[bool, ...]]])
def test_a_tuple_can_have_a_starred_part(rest):
    drawn = values(tuple[str, rest, None])
    assert {(type(row[0]), row[-1]) for row in drawn} == {(str, None)}
    assert kinds(item for row in drawn for item in row[1:-1]) == {bool}


def test_an_unbound_starred_variable_is_any_number_of_items():
    assert {len(row) for row in values(tuple[int, *TypeVarTuple("Ts")])} >= {1, 2, 3}


def test_every_choice_is_reached():
    assert kinds(values(int | str | None)) == {int, str, NoneType}
    assert {repr(value) for value in values(Literal[1, True, "a"])} == {"1", "True", "'a'"}
    assert set(values(Colour)) == {Colour.RED, Colour.GREEN}
    assert {flag.value for flag in values(Access)} == {0, 1, 2, 3, 8, 9, 10, 11}


def test_any_is_varied_and_hashable_where_it_must_be():
    assert kinds(values(Any, 1000)) == {NoneType, bool, int, float, str, bytes, list, dict}
    assert kinds(item for items in values(set[abc.Sequence[Any]], 50) for item in items) == {tuple}


def test_type_variables():
    assert kinds(values(TypeVar("B", bound=int))) == {int}
    assert kinds(values(typing.AnyStr)) == {str, bytes}
    assert kinds(values(DefaultedTypeVar("D", default=bool))) == {bool}


def test_classes_as_values():
    assert set(values(type[int | Opaque])) == {int, Opaque}
    assert set(values(type[TypeVar("B", bound=Opaque)])) == {Opaque}
    assert "type[…] needs a class" in refusal(type[Literal[1]])


def test_a_callable_is_pure_and_returns_its_type():
    for function in values(abc.Callable[[int], str], 20):
        assert function(1) == function(1)
        assert isinstance(function(2), str)


def test_paths_stay_below_their_folder():
    for path in values(Path, 1000):
        assert path.parts
        assert not path.is_absolute()
        assert ".." not in path.parts


def test_for_all_takes_types():
    check = Property.def_("typed").for_all(list[int], Colour)
    assert check.such_that(lambda xs, _: len(xs) < 1).check(seed=1).sample == ([0], Colour.RED)


def test_type_forms_are_told_from_mistakes():
    forms = [int, list[int], int | None, typing.Annotated[int, 1], UserId, Pair, Pair[int], Any, T]
    assert all(map(is_type_form, forms))
    assert not any(map(is_type_form, [[1, 2], [int], "int", None, 3, len, Gen.boolean()]))


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ([1, 2], "Cannot generate [1, 2]: it is not a type with values."),
        (Gen.integer(), "Cannot generate Gen.integer(): it is not a type with values."),
        (typing.Annotated, "it is not a type with values"),
        (typing.Never, "Cannot generate Never: it is not a type with values."),
        (typing.ClassVar[int], "propcheck has no rule for this kind of type"),
        (enum.Enum("Empty", []), "Cannot generate Empty: it has no members."),
        (abc.Awaitable[int], "Cannot generate Awaitable[int]: it is abstract."),
        (set[list[int]], "at set[list[int]][…]: a set's item or a dict's key must be hashable"),
        (dict[tuple[int, set[int]], int], ".keys()[…][1]: a set's item or a dict's key must be"),
        (int | Opaque, "Cannot generate Opaque at int | Opaque: its parameter 'handle' has no"),
        (abc.Callable[[], Opaque], "at Callable[[], Opaque](…):"),
    ],
)
def test_a_type_without_a_generator_is_refused(hint, message):
    assert message in refusal(hint)


def test_optional_packages_are_not_imported():
    program = (
        "import sys, typing, propcheck\n"
        "propcheck.from_type(dict[str, typing.Annotated[int, propcheck.Range(0, 1), 'x']])\n"
        "print(sorted({'attr', 'attrs', 'pydantic', 'annotated_types'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_the_same_seed_gives_the_same_values():
    hint = dict[str, list[Colour | int | None]]
    assert from_type(hint).sample(20, seed=5) == from_type(hint).sample(20, seed=5)
