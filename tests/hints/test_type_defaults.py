import sys
from dataclasses import dataclass
from typing import Generic

import pydantic
import pytest
from typing_extensions import TypeAliasType, TypeVar, TypeVarTuple, Unpack

from tests.hints.support import kinds, values

T = TypeVar("T", default=int)
U = TypeVar("U", default=T)
V = TypeVar("V", default=list[U])
Ts = TypeVarTuple("Ts", default=Unpack[tuple[int, str]])


@dataclass
class Triple(Generic[T, U, V]):
    a: T
    b: U
    c: V


class Model(pydantic.BaseModel, Generic[T, U, V]):
    a: T
    b: U
    c: V


class Words(Triple[str]):
    pass


@dataclass
class Row(Generic[*Ts]):
    cells: tuple[*Ts]


@pytest.mark.parametrize(
    ("hint", "first", "second"),
    [
        (Triple, int, int),
        (Triple[str], str, str),
        (Triple[str, bool], str, bool),
        (Words, str, str),
        (Model[str], str, str),
    ],
)
def test_a_default_takes_the_earlier_argument(hint, first, second):
    drawn = values(hint, 30)
    assert kinds(each.a for each in drawn) == {first}
    assert kinds(item for each in drawn for item in [each.b, *each.c]) == {second}


def test_the_defaults_of_an_alias_and_of_a_star():
    alias = TypeAliasType("alias", tuple[T, U], type_params=(T, U))
    assert {tuple(map(type, pair)) for pair in values(alias[str], 30)} == {(str, str)}
    assert {tuple(map(type, row.cells)) for row in values(Row, 30)} == {(int, str)}
    assert {tuple(map(type, row.cells)) for row in values(Row[bool], 30)} == {(bool,)}
    assert {tuple(map(type, cells)) for cells in values(tuple[*Ts], 30)} == {(int, str)}


SOURCE = """
@dataclass
class Pair[T, U = T]:
    a: T
    b: U

@dataclass
class Outer[X, *Ts = *tuple[int, str]]:
    pair: Pair[X]
    rest: tuple[*Ts]

class Call[*Ts]:
    def __init__(self, *args: *Ts):
        self.args = args

type Many[T, U = list[T]] = U
"""


@pytest.mark.skipif(sys.version_info < (3, 13), reason="the syntax is newer")
def test_defaults_in_the_new_syntax():
    exec(SOURCE, names := {"dataclass": dataclass, "__name__": __name__})
    drawn = values(names["Outer"][bool], 30)
    assert {tuple(map(type, [each.pair.b, *each.rest])) for each in drawn} == {(bool, int, str)}
    assert kinds(item for items in values(names["Many"][str], 30) for item in items) == {str}
    assert {tuple(map(type, c.args)) for c in values(names["Call"][int, str], 30)} == {(int, str)}
