"""A default check finds comparisons with the constants of the code under test."""

import enum
import functools
import json
import os
import subprocess
import sys
import types
from dataclasses import dataclass

import pytest

from propcheck import Arbitrary, Gen, Machine, Property, draw
from propcheck.probes._constants import constants_of
from tests.helpers import claim

LIMIT = 70_913
RESERVED = {"superuser", "nobody-at-all"}
SEEN = []
calls = 500


def is_reserved(name):
    return name in RESERVED


class Code(enum.Enum):
    TEAPOT = 41_800


@dataclass
class Account:
    FEE = 12.375

    number: int
    owner: str
    balance: float

    def is_free(self):
        return self.balance == self.FEE

    def never_called(self):
        return self.number == 999_123


@pytest.mark.parametrize(
    ("holds", "generators", "sample"),
    [
        (lambda n: n != 48_611, [int], (48_611,)),
        (lambda n: n != -7_654_321_987, [int], (-7_654_321_987,)),
        (lambda n: not 5000 < n < 5002, [Gen.choose(0, 10**6)], (5001,)),
        (lambda n: n != LIMIT, [int], (LIMIT,)),
        (lambda x: x != 3.14159, [float], (3.14159,)),
        (lambda x: x != 4711, [float], (4711.0,)),
        (lambda s: s != "admin", [str], ("admin",)),
        (lambda s: not is_reserved(s) or len(s) > 9, [str], ("superuser",)),
        (lambda s: not (s.startswith("key=") and len(s) > 4), [str], ("key=a",)),
        (lambda s: "BEGIN" not in s.replace("BEGIN", ""), [str], None),
        (lambda c: c != "\u2603", [Gen.char()], ("\u2603",)),
        (lambda b: b != b"\x89PNG", [bytes], (b"\x89PNG",)),
        (lambda xs: 31_337 not in xs, [list[int]], ([31_337],)),
        (lambda d: "token" not in d, [dict[str, int]], ({"token": 0},)),
        (lambda a: a.owner != "root", [Account], (Account(0, "root", 0.0),)),
        (lambda a, b, s: (a, b, s) != (1234, 9876, "go"), [int, int, str], (1234, 9876, "go")),
        (lambda flag: draw(int) != 90_210, [bool], (False,)),
        (lambda n: draw(str) != "open sesame", [int], (0,)),
    ],
)
def test_a_default_check_finds_a_comparison(holds, generators, sample):
    prop = claim(holds, *generators)
    results = [prop.check(tries=1000, seed=seed, shrink=not seed) for seed in range(10)]
    assert sum([result.is_falsified for result in results]) >= 9
    assert sample is None or results[0].sample == sample


def test_a_machine_finds_a_comparison_in_a_command():
    def put(items, item):
        items.append(0 if item == 65_432 else item)

    machine = (
        Machine.def_("items", actual=list, model=list)
        .command("put", int, actual=put, model=list.append)
        .invariant("same", lambda actual, model: actual == model)
    )
    assert {machine.check(seed=seed).sample for seed in range(3)} == {(("put", (65_432,)),)}


def test_each_of_a_hundred_constants_is_tried():
    known, seen = frozenset(range(10_007, 17_007, 70)), set()
    claim(lambda n: seen.add(n) is None or n in known, int).check(tries=1000, seed=1)
    assert known <= seen


def test_constants_keep_to_the_bounds():
    def holds(n, x, s, data, xs):
        assert 100 <= n <= 5000
        assert 0.25 <= x <= 7.5
        assert 3 <= len(s) <= 6
        assert set(s) <= set("abcdefgh")
        assert len(data) <= 3
        assert 4 <= len(xs) <= 40
        return (n, x, s, data) not in [(99, 7.75, "abcdefg", b"long"), (5001, -3.5, "ax", b"x")]

    generators = [
        Gen.choose(100, 5000),
        Gen.float(0.25, 7.5, width=32),
        Arbitrary.string(Gen.char("a", "h"), min_size=3, max_size=6),
        Arbitrary.bytes(max_size=3),
        Arbitrary.list(Gen.boolean(), min_size=4, max_size=40),
    ]
    claim(holds, *generators).check(tries=2000, seed=1).assert_satisfied()


def test_a_loop_that_waits_for_another_value_ends():
    def holds(flag: bool):
        while draw(Gen.integer()) == 777:
            pass
        return True

    Property.of(holds).check(tries=200, seed=1).assert_satisfied()


def test_workers_draw_the_same_constants():
    prop = claim(lambda a, b: (a, b) != (LIMIT + 1, 4242), int, int)
    alone, shared = (prop.check(tries=9000, seed=2, workers=n, shrink=False) for n in (1, 2))
    assert alone.is_falsified
    assert shared.is_falsified
    assert (shared.count, shared.sample) == (alone.count, alone.sample)


def test_compared_constants_come_first_and_common_ones_not_at_all():
    def holds(n, scale=300):
        """A docstring is no constant."""
        m = n * 17 + 1
        if m < 0:
            raise ValueError(f"the message of an error, with {400}")
        return round(m, ndigits=5) != LIMIT and m != 90

    assert constants_of([holds]) == (5, 90, LIMIT, 300, 17)


def test_an_assertion_gives_its_operands_and_nothing_of_pytests():
    def body(n, s):
        assert n != 33, "no message"
        assert s == "this" or len(s) > 44

    assert constants_of([body]) == (33, 44, "this")


def test_a_class_gives_the_members_that_the_code_names():
    def holds(account: Account):
        return account.is_free()

    def as_text(accounts: "list[Account]"):
        return accounts[0].is_free()

    assert constants_of([holds]) == constants_of([as_text]) == (12.375,)
    assert constants_of([lambda n: Code(n)]) == (41_800,)


def test_wrappers_modules_and_tables_of_functions_are_followed():
    module = types.ModuleType("rules")
    module.check, module.UNUSED = functools.cache(is_reserved), 123
    table = {"fee": functools.partial(lambda n, limit: n < limit, limit=555)}

    class Rule:
        def __call__(self, n):
            return n == self.top

        @property
        def top(self):
            return 808

    rule = Rule()
    found = constants_of([lambda s, n: module.check(s) or table[s](n) or rule(n)])
    assert set(found) == {555, 808, "fee", *RESERVED}


def test_the_standard_library_and_large_data_are_left_out():
    data = list(range(1000, 2000))
    assert constants_of([lambda s: json.loads(s) in data, json.dumps, pytest.approx]) == ()


def test_what_the_code_writes_to_is_left_out():
    counts, total = {"old": 50}, 60

    def holds(n):
        global calls
        nonlocal total
        calls += 1
        total += 1
        counts[n] = LIMIT
        SEEN.append(n)

    holds(12_345)
    assert constants_of([holds]) == (LIMIT,)


def test_reading_runs_none_of_the_users_code():
    class Proxy:
        def __getattribute__(self, name):
            raise SystemExit

    class Items(list):
        def __iter__(self):
            raise SystemExit

    proxy, items = Proxy(), Items([345])
    items.insert(0, items)
    assert set(constants_of([lambda: (proxy.anything, items)])) == {345}


def test_the_walk_is_bounded():
    holds = None
    for number in range(1000, 2000):
        holds = (lambda inner, own: lambda n: n != own and inner(n))(holds, number)
    assert constants_of([holds]) == tuple(range(1999, 1899, -1))


def test_the_order_owes_nothing_to_hashes():
    code = (
        "from propcheck.probes._constants import constants_of\n"
        "WORDS = {'one', 'two', ('three', 4), 5.5}\n"
        "print(constants_of([lambda s: s in WORDS or s in {'x', 'y', 'z'}]))"
    )
    for hash_seed in "12":
        paths = {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | paths)
        assert output.decode().strip() == "(5.5, 4, 'x', 'y', 'z', 'one', 'three', 'two')"


def test_constants_grow_rarer_once_tried_and_never_stop():
    seen = []
    claim(lambda n: seen.append(n == 48_611) is None, int).check(tries=5000, seed=1)
    assert 20 < sum(seen[:1000]) < 60
    assert 5 < sum(seen[4000:]) < sum(seen[:1000])
