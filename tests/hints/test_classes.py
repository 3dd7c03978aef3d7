from __future__ import annotations

import abc
import collections
import datetime
import socket
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Final,
    Generic,
    NamedTuple,
    NotRequired,
    Protocol,
    Required,
    Self,
    TypeVar,
    TypeVarTuple,
)

import pytest
from annotated_types import MinLen
from typing_extensions import ReadOnly, TypedDict

from propcheck import Filter, Property, Range
from tests.hints.support import Opaque, kinds, refusal, smallest, values

if TYPE_CHECKING:
    from decimal import Context

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
LIMIT = 3
Json = int | list["Json"] | dict[str, "Json"] | None


@dataclass
class Account:
    count: ClassVar[Opaque]
    name: Final[str]
    seed: InitVar[bool]
    _: KW_ONLY
    level: Annotated[int, Range(0, 5), Filter(lambda n: n < LIMIT)] = 0
    log: Opaque = field(init=False, default=None)

    def __post_init__(self, seed):
        self.log = seed


@dataclass
class Tree(Generic[T]):
    value: T
    children: list[Tree[T]]


@dataclass
class Labelled(Tree[bool], Generic[T]):
    label: T


@dataclass
class Link:
    rest: Self | None


@dataclass
class Add:
    left: Add | Negate | int
    right: Add | Negate | int


@dataclass
class Negate:
    operand: Add


class Point(NamedTuple, Generic[T]):
    x: T
    y: int = 0


class Base(TypedDict, Generic[T], total=False):
    id: Required[T]
    note: str


class Movie(Base[bool]):
    year: ReadOnly[Annotated[NotRequired[int], Range(1900, 1901)]]
    sequel: NotRequired[Movie]


def test_a_dataclass():
    drawn = values(Account)
    assert {(type(a.name), type(a.log)) for a in drawn} == {(str, bool)}
    assert {account.level for account in drawn} == {0, 1, 2}


def test_type_variables_follow_inheritance():
    drawn = values(Labelled[str], 50)
    assert {(type(tree.value), type(tree.label)) for tree in drawn} == {(bool, str)}
    assert kinds(child.value for tree in drawn for child in tree.children) == {bool}


def test_a_variadic_generic():
    @dataclass
    class Row(Generic[T, *Ts]):
        cells: tuple[*Ts, T]

    assert smallest(Row[int, str, bytes]).cells == ("", b"", 0)
    assert smallest(Row[int]).cells == (0,)


def test_a_named_tuple():
    assert smallest(Point[str], lambda point: point.y > 0) == Point("", 1)


def test_a_typed_dict():
    drawn = values(Movie)
    assert {len(movie) for movie in drawn} == {1, 2, 3, 4}
    assert kinds(movie["id"] for movie in drawn) == {bool}
    assert {movie.get("year") for movie in drawn} == {None, 1900, 1901}
    assert smallest(Movie) == {"id": False}


def test_a_plain_class():
    class Plain:
        def __init__(self, a: bool, /, *rest: str, b: bytes, hook=None, **options: int):
            self.parts = (a, rest, b, hook, options)

    class Child(Plain):
        pass

    class Gap:
        def __new__(cls, hook=None, size: int = 5):
            return (hook, size)

    assert smallest(Child, lambda c: c.parts[1]).parts == (False, ("",), b"", None, {})
    assert smallest(Gap) == (None, 0)


def test_a_subclass_of_a_built_in():
    class Tags(list[bool]):
        pass

    found = smallest(Tags, len)
    assert (type(found), found) == (Tags, [False])


def test_recursive_types_are_finite_and_shrink():
    assert smallest(Tree[int], lambda tree: tree.children) == Tree(0, [Tree(0, [])])
    assert smallest(Link, lambda link: link.rest) == Link(Link(None))
    assert smallest(Negate) == Negate(Add(0, 0))
    assert max(len(repr(value)) for value in values(Add)) < 100_000


def test_a_recursive_alias():
    @dataclass
    class Document:
        body: Json

    nested = smallest(Document, lambda d: isinstance(d.body, list) and [] in d.body)
    assert nested.body == [[]]


def test_local_classes_see_each_other():
    @dataclass
    class Team:
        members: list[Member]

    @dataclass
    class Member:
        team: Team | None

    assert smallest(Team, lambda team: team.members) == Team([Member(None)])


def test_a_local_class_sees_itself_after_its_function_returned():
    def make():
        @dataclass
        class Node:
            class Mark(NamedTuple):
                on: bool

            mark: Mark
            next: Node | None

        return Node

    assert smallest(make()).mark == (False,)


def test_a_default_does_not_hide_the_type_of_the_same_name():
    @dataclass
    class Event:
        datetime: datetime.date | None = None

    assert kinds(event.datetime for event in values(Event)) == {datetime.date, type(None)}


def test_the_error_has_the_path():
    @dataclass
    class Line:
        price: Opaque

    @dataclass
    class Order:
        lines: list[Line]

    assert refusal(Order) == (
        "Cannot generate Opaque at Order.lines[…].price: its parameter 'handle' has no type hint.\n"
        "Hint: give it a generator, with Annotated[Opaque, generator], "
        "Registry().register(Opaque, generator) or a classmethod __arbitrary__."
    )


@dataclass
class Loop:
    again: Loop


@dataclass
class Either:
    side: Either | tuple[int, Either]


@dataclass
class Crowd:
    others: Annotated[list[Crowd], MinLen(1)]


@dataclass
class Holder:
    parent: Holder | None
    loops: list[Loop]


@dataclass
class Growing(Generic[T]):
    inner: Growing[list[T]] | None


@dataclass
class Hidden:
    context: Context


@dataclass
class Misspelt:
    when: datetime.dat


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Closeable(Protocol):
    def close(self): ...


class Bare(Closeable):
    size: int


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        (Loop, "Cannot generate Loop at Loop.again: it has no base case"),
        (Either, "it has no base case"),
        (Crowd, "at Crowd.others[…]: it has no base case"),
        (Holder, "Cannot generate Loop at Holder.loops[…].again: it has no base case"),
        (Growing[int], "its definition never ends"),
        (Hidden, "at Hidden.context: name 'Context' is not defined.\nHint: the name must exist"),
        (Misspelt, "at Misspelt.when: module 'datetime' has no attribute 'dat'"),
        (Shape, "it is abstract"),
        (Closeable, "it is abstract"),
        (Bare, "it has no __init__ with type hints"),
        (socket.socket, "it has no __init__ with type hints"),
        (collections.namedtuple("Untyped", "x"), "its parameter 'x' has no type hint"),
    ],
)
def test_a_class_without_a_generator_is_refused(hint, message):
    assert message in refusal(hint)


def test_any_is_a_type_on_a_field_but_not_on_a_constructors_only_parameter():
    class Parsed:
        def __init__(self, value: Any): ...

    class Box(Generic[T]):
        def __init__(self, value: T):
            self.value = value

    @dataclass
    class Cell:
        value: Any

    assert refusal(Parsed).startswith(
        "Cannot generate Parsed: it has no __init__ with type hints other than Any."
    )
    assert smallest(Box[Any]).value is smallest(Cell).value is None


class Release:
    def __init__(self, text: str, *parts: int, strict: bool):
        raise ValueError("broken")


def test_an_error_in_a_constructor_is_erroneous_and_shows_the_call():
    def installs(wanted: tuple[int, Release]) -> bool:
        return True

    result = Property.of(installs).check(seed=1).assert_erroneous()
    assert str(result.error) == "broken"
    assert result.error.__notes__ == [
        "Cannot generate Release at wanted[1]: going by its type hints, propcheck called "
        "Release('', strict=False).\n"
        "Hint: give it a generator, with Annotated[Release, generator], "
        "Registry().register(Release, generator) or a classmethod __arbitrary__."
    ]
    assert "propcheck called Release('', strict=False)." in str(result)
