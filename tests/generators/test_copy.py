import dataclasses
import datetime as dt
import enum
import io
import itertools
import tempfile
import threading
from collections import defaultdict, deque, namedtuple
from unittest import mock

import numpy as np
import pandas as pd
import pydantic
import pytest

from propcheck import Arbitrary, Gen
from propcheck.generators._copy import call_on_copy, copy, copy_containers, equal_copy
from propcheck.generators._given_values import kept
from propcheck.generators._same import same
from tests.helpers import always, every_value, smallest


class Marker:
    pass


class Stack:
    def __init__(self, items):
        self.items = items


@dataclasses.dataclass(slots=True, frozen=True)
class Slotted:
    items: object


@dataclasses.dataclass
class Record:
    items: object


class Model(pydantic.BaseModel):
    items: object


Pair = namedtuple("Pair", "items other")
Colour = enum.Enum("Colour", "RED")
HOLDERS = [
    (lambda x: x, lambda x: x),
    (lambda x: (0, [x]), lambda x: x[1][0]),
    (lambda x: defaultdict(list, a=deque([x])), lambda x: x["a"][0]),
    (lambda x: Pair(x, 1), lambda x: x.items),
    *((kind, lambda x: x.items) for kind in (Stack, Slotted, Record, lambda x: Model(items=x))),
]


@pytest.mark.parametrize(("wrap", "unwrap"), HOLDERS)
def test_what_stands_for_itself_is_not_copied(wrap, unwrap):
    fixed = [object(), Marker(), Colour.RED, len, wrap, Stack, mock.sentinel.a, dt.date.min, ...]
    twin = unwrap(copy(wrap(fixed)))
    assert twin is not fixed
    assert list(map(id, twin)) == list(map(id, fixed))


def test_aliases_and_cycles_are_kept():
    stack = Stack([])
    stack.items += [stack, stack.items]
    twin = copy(stack)
    assert twin is not stack
    assert list(map(id, twin.items)) == [id(twin), id(twin.items)]


@pytest.mark.parametrize("part", [threading.Lock(), (n for n in [1]), itertools.count()])
def test_what_cannot_be_copied_is_shared_or_refused(part):
    value = Stack([part])
    assert copy(value).items is not value.items
    assert copy(value).items[0] is part


def test_the_three_kinds_of_copy():
    value = [Stack([1]), Record([1]), np.zeros(2), Record(iter([1])), iter([1])]
    for make, expected in [
        (copy, [0, 0, 0, 0, 0]),
        (equal_copy, [1, 0, 0, 1, 0]),
        (copy_containers, [1, 1, 0, 1, 1]),
    ]:
        assert [a is b for a, b in zip(make(value), value, strict=True)] == expected


def test_an_example_keeps_its_iterator_and_its_list():
    items = [1]
    example = kept("example", (iter([1, 2]), items))
    items.clear()
    copies = [equal_copy(example), equal_copy(example)]
    assert [(list(a), b) for a, b in copies] == [([1, 2], [1])] * 2


@pytest.mark.parametrize(
    ("make", "spoil"),
    [
        (lambda: np.ones(2), lambda array: array.fill(0)),
        (lambda: pd.Series([1]), lambda series: series.update(pd.Series([0]))),
        (lambda: pd.DataFrame({"a": [1]}), lambda frame: frame.pop("a")),
        (lambda: pd.DataFrame({"a": [[1]]}), lambda frame: frame["a"][0].clear()),
        (lambda: pd.Series([[1], None]), lambda series: series[0].clear()),
        (lambda: np.array([[1], None], dtype=object), lambda array: array[0].clear()),
    ],
)
def test_constant_arrays_and_frames_are_copied(make, spoil):
    for value in Gen.of([make()]).sample(3):
        assert same(value, [make()])
        spoil(value[0])


def drained(items):
    found = list(items)
    if isinstance(items, list):
        items.clear()
    return found


LINES = Gen.of(["a\n", "b\n"])
LOOKS = [
    lambda gen, f: gen.filter(f),
    lambda gen, f: gen.peek(f),
    lambda gen, f: Arbitrary.list(gen, min_size=1, max_size=1, unique_by=f).map(lambda x: x[0]),
]


@pytest.mark.parametrize("looked_at", LOOKS)
@pytest.mark.parametrize(("wrap", "unwrap"), HOLDERS)
@pytest.mark.parametrize(
    "lines",
    [
        LINES,
        LINES.map(iter),
        LINES.map(lambda lines: map(str, lines)),
        LINES.map(lambda lines: (line for line in lines)),
        LINES.map(itertools.chain),
        LINES.map("".join).map(io.StringIO),
        Arbitrary.stream(Gen.of("a\n"), min_size=2, max_size=2),
    ],
)
def test_looking_at_a_value_does_not_spoil_it(looked_at, wrap, unwrap, lines):
    gen = looked_at(lines.map(wrap), lambda value: len(drained(unwrap(value))) == 2)
    assert [len(drained(unwrap(value))) for value in gen.sample(2)] == [2, 2]


def test_a_real_file_is_rewound():
    with tempfile.TemporaryFile() as file:
        file.write(b"abc")
        file.seek(1)
        assert call_on_copy(lambda files: files[0].read(), [file])[0] == b"bc"
        assert file.read() == b"bc"


def test_a_filter_may_ask_which_object_it_has():
    a, b = Stack([{Stack([1])}, iter([])]), Stack([2])
    assert every_value(Gen.of(a, b).filter(lambda stack: stack is not b)) == [a]
    assert every_value(Gen.of([a], [b]).filter(lambda stacks: b in stacks)) == [[b]]
    always(Arbitrary.list(Gen.of(a, b), unique_by=id), lambda stacks: len(stacks) <= 2, tries=20)


def test_an_attribute_that_a_filter_adds_is_not_seen():
    gen = Gen.build(Marker).filter(lambda marker: not setattr(marker, "seen", True))
    assert vars(gen.sample(1)[0]) == {}


def test_a_filtered_function_keeps_the_answer_that_passed():
    gen = Arbitrary.function(Gen.choose(0, 9)).filter(lambda f: f("x") > 5)
    always(gen, lambda f: f("y") >= 0 and f("x") > 5, tries=50)


def test_a_filter_that_sorts_still_shrinks():
    gen = Arbitrary.list(Gen.choose(0, 9)).filter(lambda items: not items.sort())
    assert smallest(gen, lambda items: items != sorted(items)) == [1, 0]


@pytest.mark.parametrize("make", [iter, io.BytesIO, memoryview, lambda data: (n for n in data)])
def test_a_constant_that_can_be_used_up_is_whole_in_every_case(make):
    def use_up(value):
        data = value.read() if isinstance(value, io.BytesIO) else bytes(value)
        if isinstance(value, memoryview):
            value[0] = 0
        return data == b"ab"

    always(Gen.of(make(bytearray(b"ab"))), use_up, tries=5)


def test_a_filter_cannot_write_to_a_view():
    def blank(view):
        view[0] = 0
        return True

    views = Gen.choose(1, 9).map(lambda n: memoryview(bytearray([n, 0])).cast("H"))
    always(views.filter(blank), lambda view: view[0] and view.format == "H", tries=9)
