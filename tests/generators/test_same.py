import dataclasses
import itertools
from collections import Counter, OrderedDict, UserDict, UserList, deque
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import attrs
import numpy as np
import pandas as pd
import pydantic
import pytest

from propcheck import Arbitrary, Gen, Machine
from propcheck.generators._same import first_difference, key_of, same
from tests.helpers import always, every_value


@dataclasses.dataclass
class Box:
    item: object
    note: object = dataclasses.field(default_factory=object, compare=False)


@attrs.define
class Crate:
    item: object


class Model(pydantic.BaseModel):
    item: object


WRAPS = [
    lambda n: np.array([n]),
    lambda n: np.array([n])[0],
    lambda n: [np.array([n])[0]],
    lambda n: pd.Series([n]),
    lambda n: pd.array([n]),
    lambda n: pd.DataFrame({"a": [n]}),
]


def nan():
    return float("nan")


def groups():
    """Values are the same within a row, and differ between rows. Each call makes new objects."""
    return [
        [1, 1.0, True, Fraction(1), np.int8(1)],
        [nan(), np.float32("nan"), Decimal("NaN"), Decimal("sNaN")],
        [complex(nan(), 1)],
        [complex(nan(), 2)],
        [None],
        [pd.NA],
        [[pd.NA]],
        [{"a": pd.NA}],
        [pd.NaT, np.datetime64("NaT", "s")],
        [b"a", bytearray(b"a")],
        [[1], [1.0], UserList([1])],
        [{"b": 2}, UserDict(b=2)],
        [(1,), (1.0,)],
        [deque([nan()])],
        [[nan()]],
        [[nan(), 1]],
        [{1, nan()}, frozenset({1.0, nan()})],
        [{"a": [nan()]}, OrderedDict(a=[nan()])],
        [{"b": [nan()]}],
        [{nan(): 1}],
        [Counter(a=1), Counter(a=1, b=0)],
        *(
            [kind(item=item)]
            for kind in (Box, Crate, Model, SimpleNamespace)
            for item in (nan(), np.zeros(2))
        ),
        [np.array([1]), np.array([1.0]), np.array([1], dtype=object)],
        [np.array([[1]])],
        *([wrap(n)] for n in (2**53 + 1, 2.0**53) for wrap in WRAPS),
        [np.float32(0.1)],
        [0.1, np.float64(0.1)],
        [[np.array([1])]],
        [[np.array([[1]])]],
        [np.array([1, nan()]), np.array([1, nan()], dtype=">f4")],
        [np.array([complex(nan(), 1)])],
        [np.array(["a"])],
        [np.array(["NaT", "2000"], "M8[s]"), np.array(["NaT", "2000"], "M8[ns]")],
        [np.array([(1, nan())], "i4,f8")],
        [np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 3], mask=[0, 1])],
        [pd.Series([1, nan()])],
        [pd.Series([1, nan()], index=["a", "b"])],
        [pd.Series([1, None], dtype="Int64")],
        [pd.Index([1, nan()])],
        [pd.array([1, None])],
        [pd.DataFrame({"a": [nan()], "b": [[1]]})],
        [pd.DataFrame({"a": [nan()], "c": [[1]]})],
        [pd.DataFrame({"a": [nan()], "b": [[2]]})],
    ]


def test_same_and_its_keys_agree_with_the_table():
    these, those = ([(n, v) for n, row in enumerate(groups()) for v in row] for _ in range(2))
    for (row, a), (other, b) in itertools.product(these, those):
        assert same(a, b) is (row == other), (a, b)
        assert (key_of(a) in {key_of(b)}) is (row == other), (a, b)


def test_the_order_of_ordered_dicts_counts():
    assert not same(OrderedDict(a=nan(), b=1), OrderedDict(b=1, a=nan()))


def test_an_equality_of_its_own_is_respected():
    @dataclasses.dataclass
    class Caseless:
        text: str

        def __eq__(self, other):
            return self.text.lower() == other.text.lower()

    words = Arbitrary.list(Gen.choose("aAb").map(Caseless), unique=True)
    always(words, lambda found: len(found) <= 2, tries=30)


def test_a_key_does_not_depend_on_the_depth_of_the_stack():
    loop = []
    loop.append(loop)

    def hashed(depth):
        return hashed(depth - 1) if depth else hash(key_of(loop))

    assert len(set(map(hashed, range(0, 50, 7)))) == 1


def test_a_value_that_contains_itself_has_a_key():
    loop = []
    loop.append(loop)
    assert key_of(loop) in {key_of(loop)}
    assert not same(loop, [1, 2])


@pytest.mark.parametrize("make", [list, np.array, pd.Series, Box, lambda cells: {"a": cells}])
def test_unique_and_exclude(make):
    values = Gen.of([0.0, 0.0], [0.0, 1.0]).map(lambda cells: make([cells[0] * nan(), cells[1]]))
    assert [len(items) for items in every_value(Arbitrary.list(values, unique=True), 3)] == [
        0,
        1,
        1,
        2,
        2,
    ]
    [left] = every_value(values.exclude(make([nan(), 0.0]), 1))
    assert same(left, make([nan(), 1.0]))


@pytest.mark.parametrize("wrap", [lambda n: [n], lambda n: {"a": {n}}, Box])
def test_unhashable_items_are_not_compared_with_each_other(wrap):
    class Counted(int):
        __hash__ = int.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return int(self) == other

    comparisons, numbers = [], itertools.count()
    items = Gen.boolean().map(lambda _: wrap(Counted(next(numbers))))
    assert len(Arbitrary.list(items, min_size=500, unique=True).sample(1)[0]) == 500
    assert len(comparisons) < 2000


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [n],
        lambda n: {n: [n]},
        lambda n: UserList([n]),
        lambda n: UserDict(a=n),
        lambda n: np.array([n], "M8[s]"),
        Box,
        Crate,
    ],
)
def test_unhashable_values_get_hashes_of_their_own(make):
    assert len({hash(key_of(make(n))) for n in range(1, 101)}) == 100


def test_unique_items_with_only_an_eq_of_their_own():
    class Parity:
        __hash__ = None

        def __init__(self, n):
            self.n = n

        def __eq__(self, other):
            return self.n % 2 == other.n % 2

    pairs = Arbitrary.list(Gen.choose(0, 9).map(Parity), min_size=2, max_size=2, unique=True)
    always(pairs, lambda pair: (pair[0].n + pair[1].n) % 2 == 1, tries=50)


@pytest.mark.parametrize(
    ("a", "b", "where"),
    [
        (np.zeros(2), np.zeros(3), "in their shapes: (2,) and (3,)"),
        (np.eye(2), np.tri(2), "at [1, 0]: np.float64(0.0) and np.float64(1.0)"),
        (pd.Series([*"ab"]), pd.Series([*"ac"]), "at row 1: 'b' and 'c'"),
        (pd.Index([*"ab"]), pd.Index([*"cb"]), "at row 0: 'a' and 'c'"),
        (pd.Series([1], ["x"]), pd.Series([1], ["y"]), "in the label of row 0: 'x' and 'y'"),
        (pd.DataFrame({"a": []}), pd.DataFrame({"b": []}), "in the label of column 0: 'a' and 'b'"),
        (
            pd.DataFrame({"a": [nan()] * 2, "b": [*"xy"]}),
            pd.DataFrame({"a": [nan()] * 2, "b": [*"xz"]}),
            "at row 1, column 'b': 'y' and 'z'",
        ),
        (np.eye(2), np.eye(2), None),
        (np.eye(2), [1], None),
    ],
)
def test_the_first_difference(a, b, where):
    assert first_difference(a, b) == where


def test_a_machine_says_where_its_sides_differ():
    machine = Machine.def_("m", actual=list, model=list).command(
        "read", actual=lambda _: np.arange(999), model=lambda _: np.arange(999) % 700
    )
    assert "They first differ at [700]: " in str(machine.check(seed=1).assert_falsified())
