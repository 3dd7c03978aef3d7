"""Shrinking cases over every kind of value, which the shrinker is tuned on."""

import math
from datetime import date, datetime
from itertools import pairwise

from benchmarks.cases._case import FILLER, shrinks


@shrinks(lambda g: [g.floats()], to=[1001.0])
def float_above_a_threshold(x):
    return not x > 1000.5


@shrinks(lambda g: [g.floats(0, 10)], to=[3.5])
def float_between_whole_numbers(x):
    return not 3 < x < 4


@shrinks(lambda g: [g.lists(g.floats(allow_nan=False))], to=[[math.inf, -math.inf]], up_to=sorted)
def floats_that_sum_to_nan(xs):
    return not math.isnan(sum(xs))


@shrinks(lambda g: [g.text()], to=[FILLER * 2 + "A"])
def text_with_a_capital(text):
    return len(text) < 3 or not any("A" <= char <= "Z" for char in text)


@shrinks(lambda g: [g.text()], to=["\u0800"])
def text_with_a_three_byte_character(text):
    return all(len(char.encode()) < 3 for char in text)


@shrinks(lambda g: [g.words()], to=["aba"])
def letter_that_comes_back(word):
    return all(len(set(word[word.find(char) : word.rfind(char)])) < 2 for char in word)


@shrinks(lambda g: [g.binary()], to=[bytes([246, 255])])
def bytes_with_a_large_sum(data):
    return sum(data) <= 500


@shrinks(lambda g: [g.binary()], to=[bytes([2, 1, 0])])
def three_falling_bytes(data):
    return not any(a > b > c for a, b, c in zip(data, data[1:], data[2:], strict=False))


@shrinks(
    lambda g: [g.dicts(g.integers(), g.integers(0, 100))],
    to=[{0: 10, 1: 10}],
    up_to=lambda mapping: sorted(mapping.items()),
)
def dict_with_a_shared_value(mapping):
    large = [value for value in mapping.values() if value >= 10]
    return len(set(large)) == len(large)


@shrinks(
    lambda g: [g.sets(g.integers(0, 20)), g.sets(g.integers(0, 20))],
    to=[{0, 1, 2}, {0, 1, 3}],
    up_to=lambda *sets: sorted(map(sorted, sets)),
)
def sets_that_partly_overlap(a, b):
    return len(a & b) < 2 or a <= b or b <= a


@shrinks(lambda g: [g.dates(date(2000, 1, 1))], to=[date(2000, 7, 31)])
def late_thirty_first(day):
    return day.month < 6 or day.day < 31


@shrinks(lambda g: [g.dates(), g.dates()], to=[date(2000, 1, 1), date(2000, 2, 16)])
def dates_far_apart(start, end):
    return (end - start).days <= 45


@shrinks(lambda g: [g.datetimes()], to=[datetime(2000, 1, 1, 12, 30)])
def after_half_past_twelve(moment):
    return (moment.hour, moment.minute) < (12, 30)


@shrinks(lambda g: [g.integers(0, 2**256)], to=[10**30 + 1])
def huge_odd_integer(n):
    return n < 10**30 or n % 2 == 0


@shrinks(lambda g: [g.integers(0, 10**6).filter(lambda n: n % 37 == 5)], to=[1004])
def one_in_37_passes_the_filter(n):
    return n < 1000


def _scramble(n):
    return n * 7919 % 1009


@shrinks(lambda g: [g.integers(0, 10_000).map(_scramble)], to=[_scramble(20)])
def scrambled_by_a_map(n):
    return n < 950


@shrinks(lambda g: [g.integers(0, 1000)] * 3, to=[0, 500, 1000])
def sum_of_three_arguments(a, b, c):
    return a + b + c < 1500


def _matrices(g):
    def exactly(count, items):
        return g.lists(items, min_size=count, max_size=count)

    def with_height(height):
        return g.flat_map(side, lambda width: exactly(height, exactly(width, g.integers(0, 9))))

    side = g.integers(1, 6)
    return [g.flat_map(side, with_height)]


@shrinks(_matrices, to=[[[6], [9]]])
def matrix_with_a_heavy_column(rows):
    return all(sum(column) < 15 for column in zip(*rows, strict=True))


def _binary_trees(g):
    return [g.recursive(g.integers(), lambda child: g.tuples(child, child))]


def _leaves(tree, depth=0):
    """Each leaf with its depth."""
    if isinstance(tree, int):
        return [(tree, depth)]
    return [leaf for child in tree for leaf in _leaves(child, depth + 1)]


@shrinks(_binary_trees, to=[(0, (0, (0, (0, 0))))], up_to=lambda tree: sorted(_leaves(tree)))
def deep_tree(tree):
    return all(depth < 4 for _, depth in _leaves(tree))


@shrinks(_binary_trees, to=[(0, (0, 100))], up_to=lambda tree: sorted(_leaves(tree)))
def large_leaf_below_the_top(tree):
    return all(value < 100 or depth < 2 for value, depth in _leaves(tree))


@shrinks(lambda g: [g.lists(g.integers(0, 100), min_size=30)], to=[[0] * 28 + [50, 50]])
def long_list_with_large_neighbours(xs):
    return all(min(pair) < 50 for pair in pairwise(xs))


@shrinks(
    lambda g: [g.lists(g.one_of(g.just(("pop",)), g.tuples(g.just("push"), g.integers())))],
    to=[[("push", 0), ("push", 1), ("pop",)]],
)
def stack_taken_for_a_queue(commands):
    stack = []
    for command in commands:
        match command:
            case ("push", item):
                stack.append(item)
            case ("pop",) if stack:
                if stack[0] != stack[-1]:
                    return False
                stack.pop()
    return True


def _graph_commands(g):
    handle = g.integers(0, 4)
    return [g.lists(g.one_of(g.just(("new",)), g.tuples(g.just("link"), handle, handle)))]


@shrinks(
    _graph_commands,
    to=[[("new",), ("new",), ("link", 0, 1), ("link", 1, 0)]],
    up_to=sorted,
)
def handles_linked_both_ways(commands):
    nodes, links = 0, set()
    for command in commands:
        match command:
            case ("new",):
                nodes += 1
            case ("link", a, b) if a != b and max(a, b) < nodes:
                links.add((a, b))
    return all((b, a) not in links for a, b in links)
