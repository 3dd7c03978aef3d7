"""What the comparisons with the real Hypothesis do not reach: shrinking, recursion and types."""

import abc
import asyncio
import copy
import datetime as dt
import pickle
import random
import re
import sys
import typing
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass

import attrs
import numpy as np
import pytest

from propcheck.hypothesis import _types
from propcheck.hypothesis._modules import StandIn
from tests.hypothesis.support import errors, failure, hypothesis, npst, pdst, st, values_of

T = typing.TypeVar("T")


def find(strategy, condition=lambda value: True):
    return hypothesis.find(strategy, condition, random=random.Random(1))


@pytest.fixture(autouse=True)
def no_registered_types(monkeypatch):
    monkeypatch.setattr(_types, "_registered", {})
    monkeypatch.setattr(_types, "_resolved", {})


def depth(tree):
    return 1 + max(map(depth, tree), default=0) if isinstance(tree, tuple | list) else 0


@st.composite
def ordered(draw, gap, *, top=100):
    low = draw(st.integers(0, top), label="low")
    return low, draw(st.integers(low + gap, top + gap))


@st.composite
def nests(draw):
    return draw(st.lists(nests()))


def fresh_trees():
    return st.deferred(lambda: st.booleans() | st.tuples(fresh_trees(), fresh_trees()))


TREES = st.deferred(lambda: st.booleans() | st.tuples(TREES, TREES))


class Evens(st.SearchStrategy):
    def __init__(self, most):
        self.most = most

    def do_draw(self, data):
        return 2 * st.integers(0, self.most).do_draw(data)


@pytest.mark.parametrize(
    ("strategy", "condition", "smallest"),
    [
        (ordered(3), lambda pair: pair[0] > 5, (6, 9)),
        (st.lists(st.booleans()), lambda xs: len(xs) > 44, [False] * 45),
        (st.text(min_size=60), lambda s: len(s) > 61, "a" * 62),
        (st.integers(1, 9).flatmap(lambda n: st.binary(min_size=n)), lambda b: b[2:], bytes(3)),
        (st.sampled_from(range(10**30)), lambda n: n > 5, 6),
        (st.one_of([st.none(), st.integers()]), bool, 1),
        (st.recursive(st.none(), st.lists), lambda it: depth(it) > 1, [[]]),
        (TREES, lambda it: depth(it) > 1, (False, (False, False))),
        (fresh_trees(), lambda it: depth(it) > 0, (False, False)),
        (nests(), lambda it: depth(it) > 2, [[[]]]),
        (Evens(9).map(str), lambda s: len(s) > 1, "10"),
        (st.data().map(lambda data: data.draw(st.integers())), lambda n: n > 4, 5),
        (npst.arrays("i1", 50).map(np.sort).map(list), lambda a: a[-1] > 6, [0] * 49 + [7]),
        (pdst.series(dtype=int).map(list), lambda xs: sum(xs) > 3, [4]),
    ],
)
def test_shrinks_to_the_smallest(strategy, condition, smallest):
    assert find(strategy, condition) == smallest


def test_values_are_never_copied():
    value = [1]
    same = st.just(value) | st.sampled_from([value]).filter(bool)
    assert all(each is value for each in values_of(same))


def test_each_alternative_gets_an_equal_share():
    some = st.just("a") | st.just("b") | st.just("c") | st.just("d")
    drawn = some.sample(2000, seed=1)
    assert all(400 < drawn.count(letter) < 600 for letter in "abcd")


def test_strategies_say_how_they_were_made():
    made = st.lists(st.integers(0, 5).map(str), max_size=2).filter(bool)
    assert repr(made) == "lists(integers(0, 5).map(str), max_size=2).filter(bool)"
    assert (repr(ordered(1, top=2)), repr(Evens(1))) == ("ordered(1, top=2)", "Evens()")
    assert copy.deepcopy(made) is made
    assert st.tuples(st.nothing()).is_empty and not made.is_empty


def test_equal_arguments_of_other_types_make_other_strategies():
    assert st.integers(0, 1) is st.integers(0, 1)
    assert [str(st.floats(zero, zero).example()) for zero in (0.0, -0.0)] == ["0.0", "-0.0"]


def test_a_composite_may_go_on_drawing_in_the_test():
    @st.composite
    def endless(draw):
        return lambda: draw(st.integers())

    @hypothesis.given(endless())
    def test(more):
        assert more() < 3 or more() < 4

    assert "draw 1 = 3" in failure(test)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="hints are evaluated at once")
def test_hints_may_name_what_only_a_type_checker_imports():
    @st.composite
    def numbers(draw: Unknown):  # noqa: F821
        return draw(st.just(1))

    @hypothesis.given(numbers())
    def test(n: Unknown):  # noqa: F821
        assert n == 2

    assert "n = 1" in failure(test)


def test_former_names_and_alphabets_of_strategies():
    digits = st.characters(whitelist_categories=["Nd"], blacklist_characters="0", codec="ascii")
    assert {*values_of(digits)} == {*"123456789"}
    failure(st.characters(whitelist="a").example, errors.InvalidArgument)
    mixed = st.from_regex(".", fullmatch=True, alphabet=digits | st.sampled_from("ab"))
    assert {*values_of(mixed)} == {*"123456789ab"}


def test_composite_methods():
    class Maker:
        @st.composite
        @classmethod
        def made(draw, cls):
            return cls, draw(st.none())

    assert Maker.made().example() == (Maker, None)
    failure(lambda: st.composite(lambda: None), errors.InvalidArgument)


def test_a_deferred_strategy_must_be_something():
    itself = st.deferred(lambda: itself)
    assert "just itself" in failure(itself.example, errors.InvalidArgument)
    assert "Expected a strategy" in failure(st.deferred(int).example, errors.InvalidArgument)


def test_randoms_shrink_and_can_be_saved():
    @hypothesis.given(st.randoms(note_method_calls=True))
    def test(rng):
        rng.normalvariate()
        assert rng.randrange(100) < 60

    @hypothesis.given(st.randoms(), st.randoms(use_true_random=True))
    def saves(rng, true):
        state = rng.getstate()
        first = rng.random()
        rng.setstate(state)
        assert pickle.loads(pickle.dumps(rng)).getstate() == state
        assert rng.random() == first
        assert eval(repr(true), vars(random)).random() == true.random()

    assert "random number below 100: 60" in failure(test)
    saves()


def test_functions_are_of_the_kind_that_they_imitate():
    def plain(x, y=1) -> int: ...
    async def waits() -> bool: ...
    def yields() -> Iterator[bool]:
        yield

    async def both() -> AsyncIterator[bool]:
        yield

    async def collect(items):
        return [each async for each in items]

    @hypothesis.settings(max_examples=20)
    @hypothesis.given(
        st.functions(like=plain, pure=True),
        st.tuples(*(st.functions(like=it) for it in (waits, yields, both))),
    )
    def test(pure, others):
        assert pure(0) == pure(0, y=1)
        failure(pure, TypeError)
        answers = [asyncio.run(others[0]()), *others[1](), *asyncio.run(collect(others[2]()))]
        assert {*map(type, answers)} == {bool}

    @hypothesis.given(st.functions(like=plain))
    def changes(f):
        assert f(0) == f(0)

    test()
    assert "plain(0,) = 1" in failure(changes)


def test_time_zones_of_other_libraries():
    zones = StandIn("hypothesis.extra.dateutil").timezones()
    assert find(zones).utcoffset(None) == dt.timedelta(0)
    start, end = (dt.datetime(year, 1, 1, tzinfo=dt.UTC) for year in (2020, 2021))
    assert all(start <= it <= end for it in values_of(st.datetimes(start, end)))


def test_pytz_zones_are_localised():
    pytest.importorskip("pytz")
    zones = StandIn("hypothesis.extra.pytz").timezones().filter(lambda it: "/" in it.zone)
    moments = values_of(st.datetimes(dt.datetime(2020, 1, 1), timezones=zones), 30)
    assert "LMT" not in {moment.tzname() for moment in moments}


class Shape(abc.ABC):
    @abc.abstractmethod
    def sides(self): ...


@dataclass
class Square(Shape):
    filled: bool

    def sides(self):
        return 4


@dataclass
class Box(typing.Generic[T]):
    item: T


@dataclass
class Chain:
    rest: "Chain | None"


class Opaque:
    def __init__(self, secret): ...


def test_registered_strategies_serve_everywhere():
    early = st.from_type(list[Opaque])
    st.register_type_strategy(Opaque, st.just("opaque"))
    st.register_type_strategy(int, lambda kind: NotImplemented)
    st.register_type_strategy(Box, lambda kind: st.just(typing.get_args(kind)))
    assert find(early, bool) == ["opaque"]
    assert find(st.from_type(tuple[int, Box[str]])) == (0, (str,))
    failure(lambda: st.register_type_strategy(Box[int], st.none()), errors.InvalidArgument)
    st.register_type_strategy(Opaque, lambda kind: 5)
    assert "returned 5" in failure(st.from_type(Opaque).example, errors.ResolutionFailed)


@pytest.mark.parametrize("wrap", [lambda make: make(Chain), lambda make: make])
def test_a_registered_type_may_contain_itself(wrap):
    st.register_type_strategy(Chain, wrap(st.builds))
    assert find(st.from_type(Chain), lambda it: it.rest) == Chain(Chain(None))


def test_subclasses_stand_for_their_base():
    assert find(st.from_type(Shape)) == Square(False)
    st.register_type_strategy(Square, st.just("registered"))
    assert find(st.from_type(Shape)) == "registered"


def test_an_unknown_type_is_named():
    message = failure(st.from_type(list[Opaque]).example, errors.ResolutionFailed)
    assert "Opaque" in message and "register_type_strategy" in message


def test_everything_but_some_types():
    others = st.from_type(type).flatmap(st.from_type).filter(lambda it: not isinstance(it, int))
    assert len({*map(type, values_of(others, 300))}) > 15
    assert len({*map(type, values_of(st.from_type(object), 300))}) > 15


@pytest.mark.parametrize("variable", [T, typing.AnyStr])
def test_a_type_variable_is_one_type_in_a_case(variable):
    pairs = values_of(st.from_type(tuple[variable, variable]))
    assert all(type(a) is type(b) for a, b in pairs)
    assert len({type(a) for a, _ in pairs}) > 1


class Bare: ...


class Failed(Exception): ...


@dataclass
class Link:
    rest: "Link | None" = None
    size: int = None


@pytest.mark.parametrize(
    "kind",
    [Bare, Failed, KeyError, UnicodeDecodeError, re.Pattern, re.Match, typing.SupportsIndex],
)
def test_instances_of(kind):
    assert all(isinstance(it, kind) for it in values_of(st.from_type(kind), 10))


def test_a_dataclass_sometimes_keeps_its_defaults():
    assert find(st.from_type(Link)) == Link()
    assert find(st.from_type(Link), lambda it: it.rest and it.rest.size) == Link(Link(size=1))


@pytest.mark.parametrize(
    ("hint", "kinds"),
    [
        (typing.Sequence[int], "list bytes"),
        (typing.Sequence[str], "list"),
        (typing.Mapping[str, int], "dict ChainMap"),
        (typing.Collection[int], "list bytes set frozenset dict ChainMap dict_keys dict_values"),
    ],
)
def test_an_abstract_collection_has_each_kind_that_hypothesis_gives(hint, kinds):
    assert {type(it).__name__ for it in values_of(st.from_type(hint))} == {*kinds.split()}


def test_optional_keys_are_often_all_present_or_all_absent():
    some = st.fixed_dictionaries({}, optional=dict.fromkeys(range(12), st.integers()))
    sizes = [*map(len, some.sample(200, seed=1))]
    assert sizes.count(12) > 15 and sizes.count(0) > 15 and sizes.count(6) > 5


def test_decimals_often_have_more_digits_than_arithmetic_keeps():
    assert sum(+it != it for it in st.decimals(0, 1).sample(200, seed=1)) > 15


def test_other_types():
    failure(st.from_type(typing.Any).example, errors.InvalidArgument)
    assert type(st.from_type(Callable[[], int]).example()()) is int
    assert st.from_type(type[int]).example() is int


def test_builds_infers_what_is_required_or_asked_for():
    def make(a: int, b: bool, c: str = "kept", d: str = "kept"):
        return a, b, c, d

    valid = attrs.validators

    @attrs.define
    class Record:
        size = attrs.field(validator=[valid.instance_of(int), valid.gt(3)])
        mode = attrs.field(validator=valid.optional(valid.in_("rw")))
        text = attrs.field(converter=str)

    assert find(st.builds(make, st.just(7), d=...)) == (7, False, "kept", "")
    assert find(st.builds(Record), lambda it: it.mode) == Record(4, "r", "")


def test_cells_must_fit_their_array():
    too_long = npst.arrays("U1", 2, elements=st.just("a").map(lambda s: s * 2))
    assert "does not fit" in failure(too_long.example, errors.InvalidArgument)
    repeats = npst.arrays(float, 5, fill=st.just(0.0), unique=True)
    assert "only be filled with NaN" in failure(lambda: values_of(repeats), errors.InvalidArgument)
    column = pdst.series(dtype="i1", elements=st.just("x"), index=pdst.range_indexes(1))
    assert "does not fit" in failure(column.example, errors.InvalidArgument)


def test_arrays_of_any_dtype():
    dtypes = npst.nested_dtypes(max_itemsize=400)
    for dtype, array in values_of(
        dtypes.flatmap(lambda d: st.tuples(st.just(d), npst.arrays(d, 2)))
    ):
        assert (array.dtype, array.shape) == (dtype, (2,))
    records = npst.array_dtypes(allow_subarrays=True)
    assert all(type(it) is tuple for it in values_of(records.flatmap(npst.from_dtype), 30))
    assert {a.dtype.kind for a in values_of(npst.arrays(npst.scalar_dtypes(), 1))} == {*"biufcmM"}
    assert len({it.dtype for it in values_of(npst.from_dtype(np.dtype("M8")))}) > 5


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy follows the standard from version 2")
def test_the_array_api():
    xps = StandIn("hypothesis.extra.array_api").make_strategies_namespace(np)
    arrays = values_of(xps.arrays(xps.scalar_dtypes(), xps.array_shapes(min_dims=0)), 300)
    assert len({array.dtype for array in arrays}) == 13
    assert find(xps.arrays("int8", 1, elements={"min_value": 3})).tolist() == [3]
    for index in values_of(xps.indices((2, 3), allow_ellipsis=False)):
        assert len(index) == 2
    assert all(np.ones((2, 3))[index].ndim <= 2 for index in values_of(xps.indices((2, 3))))
    assert "Array API" in failure(xps.from_dtype("float16").example, errors.InvalidArgument)


def test_a_columns_fill_completes_rows():
    columns = [pdst.column("a", dtype=int), pdst.column("b", dtype=int, fill=st.just(7))]
    frames = pdst.data_frames(columns, rows=st.just({"a": 1}), index=pdst.range_indexes(1, 1))
    assert {tuple(frame.iloc[0]) for frame in values_of(frames, 20)} == {(1, 7)}
