"""A user's failing suite, whose tokens and store files are kept as test data.

The data rests on these names and generators, so add to this file and never change what is here.
"""

import json
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, Range, Spec, checked


@dataclass
class Line:
    quantity: Annotated[int, Range(1, 99)]
    gift: bool
    comment: str | None


class Counter(NamedTuple):
    total: int = 0
    is_open: bool = False


class Leaky(dict):
    def put(self, key, value):
        self[key] = value

    def drop(self, key):
        if len(self) < 3:
            del self[key]


machine = (
    Machine.def_("table", actual=Leaky, model=dict)
    .command("put", Gen.choose(0, 9), str, actual=Leaky.put, model=dict.__setitem__, weight=3)
    .command(
        "drop",
        lambda model: Gen.choose(sorted(model)),
        actual=Leaky.drop,
        model=dict.__delitem__,
        when=lambda model: len(model) > 0,
    )
    .invariant("same", lambda actual, model: actual == model)
)
spec = (
    Spec.from_(Counter(), Counter(1))
    .action("add", lambda s, n: s._replace(total=s.total + n), over=[1, 2, 3])
    .action("open", lambda s: s._replace(is_open=True), when=lambda s: not s.is_open)
    .action("close", lambda s: Counter(s.total), when=lambda s: s.is_open)
)
lines = Property.def_("lines").for_all(list[Line], Gen.choose(0, 9))
short = lines.such_that(lambda lines, n: len(lines) < 3)
sums = Property.def_("sums").for_all(Arbitrary.list(Gen.choose(0, 99)))
small = sums.such_that(lambda xs: sum(xs) < 200)
holds = sums.such_that(lambda xs: True)


def of_result(result):
    return result.replay, [ascii(part.sample) for part in result.parts or [result]]


def of_report(report):
    steps = report.violation.trace
    return report.replay, [ascii((step.action, step.arg, step.after)) for step in steps]


CHECKS = {
    "types": lambda **settings: of_result(short.check(**settings)),
    "example": lambda **settings: of_result(small.example([1]).example([200]).check(**settings)),
    "and": lambda **settings: of_result((holds & short).check(**settings)),
    "or": lambda **settings: of_result((small | short).check(**settings)),
    "machine": lambda **settings: of_result(machine.check(**settings)),
    "walk": lambda **settings: of_report(
        spec.invariant("LOW", lambda s: s.total < 20 or not s.is_open).sample(**settings)
    ),
    "conform": lambda **settings: of_report(
        spec.conform(list, lambda real, step: step.after.total < 15, **settings)
    ),
}


def saw(name, sample):
    Path(f"{name}.seen").write_text(json.dumps(sample), "utf-8")


@pytest.mark.parametrize("name", CHECKS)
def test_check(name):
    saw(name, CHECKS[name]()[1])


@checked
def test_plain(lines: list[Line], n: int):
    saw("plain", [ascii((lines, n))])
    assert len(lines) < 2


@checked
def test_with_a_fixture(text: str, *, tmp_path):
    saw("fixture", [ascii(text)])
    assert len(text) < 4


class StackTest(unittest.TestCase):
    @checked
    def test_method(self, table: dict[str, float]):
        saw("method", [ascii(table)])
        self.assertLess(len(table), 2)
