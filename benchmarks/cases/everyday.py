"""What users run most, each beside the loop that they would write with `random` alone.

A loop is told the mean size of propcheck's inputs, and makes its own as large. It has no edge
cases, and can neither shrink nor replay.
"""

import dataclasses
import datetime as dt
import functools
import zoneinfo
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from random import Random
from string import printable
from typing import NamedTuple

import pydantic

from benchmarks.libraries import Command, Library

_WORD = 10  # the mean length of a string inside something larger
_BILLION = 10**9
_EPOCH = dt.datetime(1970, 1, 1)


class Workload(NamedTuple):
    """Both functions call `see` once for each case, with what the case was made of."""

    name: str
    by_hand: Callable[[Random, Callable[..., bool], int, float], None]  # rng, see, tries, size
    check: Callable[[Library, Callable[..., bool], int, int], object]  # library, see, tries, seed
    libraries: tuple[str, ...] | None = None  # if not all can run it


def size_of(value: object) -> int:
    """One for each scalar, each character and each collection."""
    match value:
        case str():
            return 1 + len(value)
        case list() | tuple():
            return 1 + sum(map(size_of, value))
        case dict():
            return 1 + sum(map(size_of, [*value, *value.values()]))
        case Order() | Line() | User():
            return size_of([*vars(value).values()])
    return 1


def _for_all(inputs):
    return lambda g, see, tries, seed: g.falsify(inputs(g), see, tries=tries, seed=seed)


def _hinted(*hints):
    return _for_all(lambda g: [g.from_type(hint) for hint in hints])


def _text(rng, mean):
    return "".join(rng.choices(printable, k=int(rng.random() * 2 * mean + 0.5)))


def two_integers(rng, see, tries, size):
    for _ in range(tries):
        see(rng.randint(-_BILLION, _BILLION), rng.randint(-_BILLION, _BILLION))


def two_floats(rng, see, tries, size):
    for _ in range(tries):
        see(rng.uniform(-1e9, 1e9), rng.uniform(-1e9, 1e9))


def string(rng, see, tries, size):
    for _ in range(tries):
        see(_text(rng, size - 1))


def integer_list(rng, see, tries, size):
    for _ in range(tries):
        length = int(rng.random() * 2 * (size - 1) + 0.5)
        see([rng.randint(-_BILLION, _BILLION) for _ in range(length)])


def dictionary(rng, see, tries, size):
    mean = (size - 1) / (_WORD + 2)
    for _ in range(tries):
        length = int(rng.random() * 2 * mean + 0.5)
        see({_text(rng, _WORD): rng.randint(-_BILLION, _BILLION) for _ in range(length)})


def _moment(rng):
    seconds, microseconds = rng.randint(-_BILLION, 2 * _BILLION), rng.randint(0, 999_999)
    return _EPOCH + dt.timedelta(seconds=seconds, microseconds=microseconds)


def moment(rng, see, tries, size):
    for _ in range(tries):
        see(_moment(rng))


@functools.cache
def _zones():
    return [zoneinfo.ZoneInfo(name) for name in sorted(zoneinfo.available_timezones())]


def zoned_moment(rng, see, tries, size):
    zones = _zones()
    for _ in range(tries):
        see(_moment(rng).replace(tzinfo=rng.choice(zones)))


def price(rng, see, tries, size):
    for _ in range(tries):
        see(Decimal(rng.randint(0, 10**8)).scaleb(-2))


@dataclasses.dataclass
class Line:
    product: str
    quantity: int
    price: float


@dataclasses.dataclass
class Order:
    number: int
    customer: str
    lines: list[Line]


def order(rng, see, tries, size):
    mean = (size - 4 - _WORD) / (_WORD + 4)
    for _ in range(tries):
        lines = [
            Line(_text(rng, _WORD), rng.randint(-_BILLION, _BILLION), rng.uniform(-1e9, 1e9))
            for _ in range(int(rng.random() * 2 * mean + 0.5))
        ]
        see(Order(rng.randint(-_BILLION, _BILLION), _text(rng, _WORD), lines))


class User(pydantic.BaseModel):
    number: int
    name: str
    email: str
    age: int | None
    score: float
    is_active: bool


def user(rng, see, tries, size):
    mean = (size - 7) / 2
    for _ in range(tries):
        see(
            User(
                number=rng.randint(-_BILLION, _BILLION),
                name=_text(rng, mean),
                email=_text(rng, mean),
                age=rng.randint(0, 120) if rng.random() < 0.8 else None,
                score=rng.uniform(-1e9, 1e9),
                is_active=rng.random() < 0.5,
            )
        )


def _json_inputs(g):
    leaves = g.one_of(g.just(None), g.booleans(), g.integers(), g.floats(), g.text())
    return [g.recursive(leaves, lambda inner: g.one_of(g.lists(inner), g.dicts(g.text(), inner)))]


def json(rng, see, tries, size):
    # A node has `4 * nesting` children on average, so its mean size follows from `nesting`.
    leaf, own = 1 + _WORD / 5, 1 + 2 * (1 + _WORD)
    nesting = (size - leaf) / (own - leaf + 4 * size)

    def value():
        if (roll := rng.random()) < nesting / 2:
            return [value() for _ in range(rng.randint(0, 8))]
        if roll < nesting:
            return {_text(rng, _WORD): value() for _ in range(rng.randint(0, 8))}
        match rng.randrange(5):
            case 0:
                return None
            case 1:
                return rng.random() < 0.5
            case 2:
                return rng.randint(-_BILLION, _BILLION)
            case 3:
                return rng.uniform(-1e9, 1e9)
        return _text(rng, _WORD)

    for _ in range(tries):
        see(value())


class Queue(deque):
    """The real side of the machine. It keeps a mark for each step, which makes its size."""

    def __init__(self):
        self.steps = []


def _put(queue, item):
    queue.steps.append(None)
    queue.append(item)


def _take(queue):
    queue.steps.append(None)
    return queue.popleft()


def _count(queue, item):
    queue.steps.append(None)
    return queue.count(item)


def _take_first(model):
    return model.pop(0)


def _same_length(queue, model):
    return len(queue) == len(model)


def _check_machine(g, see, tries, seed):
    commands = [
        Command("put", [g.integers(0, 100)], _put, list.append),
        Command("take", [], _take, _take_first, when=lambda model: len(model) > 0),
        Command("count", [g.integers(0, 100)], _count, list.count),
    ]
    g.run_machine(Queue, list, commands, _same_length, lambda q: see(q.steps), tries, seed)


def machine(rng, see, tries, size):
    for _ in range(tries):
        queue, model = Queue(), []
        for _ in range(int(rng.random() * 2 * (size - 1) + 0.5)):
            name = rng.choice(("put", "take", "count") if model else ("put", "count"))
            if name == "take":
                assert _take(queue) == _take_first(model)
            elif name == "put":
                item = rng.randint(0, 100)
                assert _put(queue, item) == model.append(item)
            else:
                item = rng.randint(0, 100)
                assert _count(queue, item) == model.count(item)
            assert _same_length(queue, model)
        see(queue.steps)


class Account(NamedTuple):
    balance: int = 0
    held: int = 0


_STEPS = 50
_WALK = [None] * _STEPS  # some action is always enabled, so every walk has all its steps
_ACTIONS = {
    "deposit": (lambda s: Account(s.balance + 1, s.held), lambda s: s.balance < 20),
    "hold": (lambda s: Account(s.balance, s.held + 1), lambda s: s.held < s.balance),
    "settle": (lambda s: Account(s.balance - 1, s.held - 1), lambda s: s.held > 0),
}


def _is_covered(state):
    return 0 <= state.held <= state.balance


def _check_walks(g, see, tries, seed):
    g.run_walks(Account(), _ACTIONS, _is_covered, _STEPS, tries, seed)
    for _ in range(tries):
        see(_WALK)


def walks(rng, see, tries, size):
    actions = list(_ACTIONS.values())
    for _ in range(tries):
        state = Account()
        for _ in range(_STEPS):
            state = rng.choice([step for step, when in actions if when(state)])(state)
            assert _is_covered(state)
        see(_WALK)


WORKLOADS = [
    Workload("two int", two_integers, _hinted(int, int)),
    Workload("two float", two_floats, _hinted(float, float)),
    Workload("str", string, _hinted(str)),
    Workload("list[int]", integer_list, _hinted(list[int])),
    Workload("dict[str, int]", dictionary, _hinted(dict[str, int])),
    Workload("datetime", moment, _hinted(dt.datetime)),
    Workload(
        "datetime in any zone",
        zoned_moment,
        _for_all(lambda g: [g.datetimes(timezones=g.timezones())]),
    ),
    Workload(
        "decimal with two places", price, _for_all(lambda g: [g.decimals(0, 10**6, places=2)])
    ),
    Workload("dataclass with a list of dataclasses", order, _hinted(Order)),
    Workload("pydantic model of six fields", user, _hinted(User)),
    Workload("recursive JSON", json, _for_all(_json_inputs)),
    Workload("Machine of three commands", machine, _check_machine),
    Workload("Spec.sample", walks, _check_walks, libraries=("propcheck",)),
]
