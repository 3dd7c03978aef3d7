"""Shrinking cases over every kind of value, which the shrinker is not tuned on."""

import functools
import math
import operator
from datetime import date, timedelta
from itertools import accumulate, combinations, pairwise

from benchmarks.cases._case import FILLER, shrinks


@shrinks(lambda g: [g.floats(1, 50), g.floats(1, 50)], to=[2.0, 50.0])
def product_of_floats(x, y):
    return x * y < 100


@shrinks(lambda g: [g.floats(-100, 100)], to=[-5.5])
def negative_float_with_a_fraction(x):
    return x > -5 or x == math.floor(x)


@shrinks(lambda g: [g.lists(g.floats(0, 100))], to=[[0.0, 0.5]])
def floats_that_nearly_tie(xs):
    return not any(0 < b - a < 1 for a, b in pairwise(xs))


@shrinks(lambda g: [g.text(), g.text()], to=[FILLER, FILLER * 3])
def text_inside_longer_text(part, whole):
    return not part or len(whole) < 3 or part not in whole


@shrinks(lambda g: [g.text("()")], to=["((()))"])
def deeply_balanced_brackets(text):
    depths = [0, *accumulate(1 if char == "(" else -1 for char in text)]
    return min(depths) < 0 or depths[-1] != 0 or max(depths) < 3


@shrinks(lambda g: [g.text()], to=[f"{FILLER} {FILLER}"])
def text_of_two_words(text):
    return len(text.split()) < 2


@shrinks(lambda g: [g.binary(min_size=1)], to=[bytes([3, 0, 0, 0])])
def bytes_that_fill_their_length_prefix(data):
    return not 3 <= data[0] < len(data)


@shrinks(lambda g: [g.binary()], to=[bytes([1, 2, 4, 8])])
def bytes_that_set_four_bits(data):
    bits = functools.reduce(operator.or_, (byte & -byte for byte in data), 0)
    return bits.bit_count() < 4


@shrinks(lambda g: [g.dicts(g.words(), g.lists(g.integers()))], to=[{"": [0] * 6}])
def dict_of_lists_with_six_items(groups):
    return sum(map(len, groups.values())) < 6


@shrinks(
    lambda g: [g.dicts(g.integers(0, 20), g.integers(0, 20))],
    to=[{0: 1, 1: 2}],
    up_to=lambda links: sorted(links.items()),
)
def dict_with_a_two_step_path(links):
    return all(len({key, step, links.get(step, key)}) < 3 for key, step in links.items())


@shrinks(lambda g: [g.sets(g.integers(0, 40))], to=[{21, 39, 40}], up_to=sorted)
def set_with_a_large_sum(numbers):
    return sum(numbers) < 100


@shrinks(lambda g: [g.sets(g.integers(0, 50))], to=[{0, 1, 2}], up_to=sorted)
def set_with_an_even_progression(numbers):
    return all(2 * b - a not in numbers for a, b in combinations(sorted(numbers), 2))


@shrinks(lambda g: [g.dates(date(2000, 1, 1))], to=[date(2000, 10, 13)])
def friday_the_thirteenth(day):
    return (day.isoweekday(), day.day) != (5, 13)


@shrinks(lambda g: [g.timedeltas(timedelta(0), timedelta(365))], to=[timedelta(hours=36)])
def duration_of_a_day_and_a_half(duration):
    return duration < timedelta(hours=36)


@shrinks(
    lambda g: [g.lists(g.dates(date(2000, 1, 1)))],
    to=[[date(2000, 1, 1), date(2001, 1, 1)]],
)
def one_month_in_two_years(days):
    return len({day.month for day in days}) == len({(day.year, day.month) for day in days})


@shrinks(lambda g: [g.integers(0, 2**128)], to=[2**40 - 1])
def huge_integer_with_forty_ones(n):
    return n.bit_count() < 40


@shrinks(lambda g: [g.integers(-(2**100), 2**100)] * 2, to=[0, -(3**45)])
def huge_difference(a, b):
    return a - b < 3**45


def _is_prime(n):
    return all(n % divisor for divisor in range(2, math.isqrt(n) + 1))


@shrinks(lambda g: [g.integers(2, 10_000).filter(_is_prime)] * 2, to=[2, 2503])
def product_of_filtered_primes(p, q):
    return p * q <= 5000


@shrinks(
    lambda g: [g.lists(g.integers(0, 100)).filter(lambda xs: sum(xs) % 10 == 7)],
    to=[[0, 0, 7]],
)
def list_filtered_by_its_checksum(xs):
    return len(xs) < 3


@shrinks(lambda g: [g.integers(0, 9999).map(lambda n: int(str(n)[::-1]))], to=[501])
def digits_reversed_by_a_map(n):
    return n < 500


@shrinks(lambda g: [g.lists(g.integers(0, 30))] * 2, to=[[20, 30], [20, 30]])
def two_lists_with_one_sum(debits, credits):
    return sum(debits) < 50 or sum(debits) != sum(credits)


def _points_in_ranges(g):
    def with_point(low, high):
        return g.integers(low, high).map(lambda point: (low, high, point))

    def with_high(low):
        return g.flat_map(g.integers(low, 1000), functools.partial(with_point, low))

    return [g.flat_map(g.integers(0, 1000), with_high)]


@shrinks(_points_in_ranges, to=[(0, 20, 10)])
def point_well_inside_its_range(drawn):
    low, high, point = drawn
    return min(point - low, high - point) < 10


def _lists_with_an_index(g):
    def with_index(xs):
        return g.tuples(g.just(xs), g.integers(0, len(xs) - 1))

    return [g.flat_map(g.lists(g.integers(0, 100), min_size=1), with_index)]


@shrinks(_lists_with_an_index, to=[([0, 1, 0], 1)])
def index_of_a_peak(drawn):
    xs, index = drawn
    return not (0 < index < len(xs) - 1 and xs[index - 1] < xs[index] > xs[index + 1])


def _inner_lists(tree):
    if isinstance(tree, list):
        yield tree
        for child in tree:
            yield from _inner_lists(child)


@shrinks(lambda g: [g.recursive(g.integers(), g.lists)], to=[[-1, [1]]])
def rose_tree_that_changes_sign(tree):
    def holds_a_positive(child):
        return isinstance(child, list) and any(isinstance(x, int) and x > 0 for x in child)

    pairs = (pair for node in _inner_lists(tree) for pair in combinations(node, 2))
    return not any(isinstance(a, int) and a < 0 and holds_a_positive(b) for a, b in pairs)


def _formulas(g):
    def connectives(part):
        return g.one_of(g.tuples(g.just("not"), part), g.tuples(g.just("and"), part, part))

    return [g.recursive(g.integers(0, 5), connectives)]


def _literals(formula, positive=True):
    if isinstance(formula, int):
        return {(formula, positive)}
    name, *parts = formula
    return set().union(*(_literals(part, positive == (name == "and")) for part in parts))


@shrinks(_formulas, to=[("and", 0, ("not", 0))], up_to=lambda formula: sorted(repr(formula)))
def formula_with_both_polarities(formula):
    literals = _literals(formula)
    return all((variable, not positive) not in literals for variable, positive in literals)


@shrinks(lambda g: [g.lists(g.booleans(), min_size=50)], to=[[False] * 40 + [True, False] * 5])
def long_signal_with_ten_flips(levels):
    return sum(a != b for a, b in pairwise(levels)) < 10


@shrinks(lambda g: [g.lists(g.integers(0, 1000))], to=[[0, 1] * 8])
def long_list_with_eight_rises(xs):
    return sum(a < b for a, b in zip(xs[::2], xs[1::2], strict=False)) < 8


def _account_commands(g):
    return [g.lists(g.tuples(g.sampled_from(["deposit", "withdraw"]), g.integers(1, 100)))]


@shrinks(_account_commands, to=[[("deposit", 51), ("deposit", 100), ("withdraw", 1)]])
def withdrawal_from_a_rich_account(commands):
    balance = 0
    for name, amount in commands:
        if name == "withdraw" and balance > 150:
            return False
        balance += amount if name == "deposit" else -amount
    return True


def _store_commands(g):
    control = g.sampled_from([("begin",), ("commit",), ("rollback",)])
    return [g.lists(g.one_of(control, g.tuples(g.just("set"), g.words(), g.integers())))]


@shrinks(_store_commands, to=[[("begin",), ("set", "", 0), ("rollback",)]])
def rollback_keeps_new_keys(commands):
    store, snapshots = {}, []
    for command in commands:
        match command:
            case ("set", key, value):
                store[key] = value
            case ("begin",):
                snapshots.append(dict(store))
            case ("commit",) if snapshots:
                snapshots.pop()
            case ("rollback",) if snapshots:
                store |= snapshots[-1]
                if store != snapshots.pop():
                    return False
    return True
