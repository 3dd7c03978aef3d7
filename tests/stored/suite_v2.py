"""More of a user's failing suite: draws, saved results and several failures.

The data rests on these names and generators, so add to this file and never change what is here.
"""

import json
from pathlib import Path

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, Saved, draw


class Shelf:
    def __init__(self, room):
        self.room, self.items, self.serial = room, {}, 0

    def add(self, item):
        self.serial += 1
        self.items[self.serial] = item
        return self.serial

    def get(self, key):
        return self.items[key]

    def drop(self, key):
        del self.items[key]


class SmallShelf(Shelf):
    def get(self, key):
        return self.items[key if len(self.items) <= self.room else max(self.items)]


def picks_a_small_item(xs):
    index = draw(Gen.choose(0, len(xs) - 1), "index")
    return xs[index] < 50 or index < 2 or len(draw(str)) < 2


def adds_up():
    return sum(draw(Gen.choose(0, 9)) for _ in range(draw(Gen.choose(1, 5), "count"))) < 20


def divides(a, b):
    assert a < 10
    return a // (b - 3) < 1000


def appends(items, count):
    items += [draw(Gen.choose(0, 9)) for _ in range(count)]
    assert sum(items) < 30


keys, digits = Saved("key"), Gen.choose(0, 9)
picks = Property.def_("picks").for_all(Arbitrary.list(Gen.choose(0, 99), min_size=1))
SUBJECTS = {
    "draws": picks.such_that(picks_a_small_item),
    "example": picks.such_that(lambda xs: draw(digits) < xs[0]).example([10]).example([0]),
    "only_draws": Property.def_("adds").for_all().such_that(adds_up),
    "saved": Machine.def_("shelf", actual=SmallShelf, model=Shelf)
    .for_all(Gen.choose(2, 4))
    .command("add", digits, saves=keys)
    .command("get", keys)
    .command("drop", keys.consumed()),
    "command_draws": Machine.def_("list", actual=list).command("add", digits, actual=appends),
    "two_failures": Property.def_("divides").for_all(int, int).such_that(divides),
}


def check(name, **settings):
    """The token and the inputs of each failure."""
    result = SUBJECTS[name].check(**{"max_failures": 1 + (name == "two_failures"), **settings})
    return [[it.replay, ascii((it.sample, it.draws))] for it in (result, *result.others)]


STORED = [name for name in SUBJECTS if name != "example"]  # which runs anyway


@pytest.mark.parametrize("name", STORED)
def test_check(name):
    samples = [sample for _, sample in check(name)]
    Path(f"{name}.seen").write_text(json.dumps(samples), "utf-8")
