"""The 13 tests of jlink/shrinking-challenge. Another order, sign or position is equally small."""

from benchmarks.cases._case import shrinks


def _magnitudes(xs):
    return sorted(map(abs, xs))


@shrinks(lambda g: [g.lists(g.integers())], to=[[0, 1]], up_to=_magnitudes)
def reverse(xs):
    return xs == xs[::-1]


@shrinks(lambda g: [g.lists(g.integers())], to=[[0, 1, -1]], up_to=_magnitudes)
def distinct(xs):
    return len(set(xs)) < 3


@shrinks(
    lambda g: [g.lists(g.integers()), g.integers(0, 10)],
    to=[[0, 0], 0],
    assuming=lambda xs, index: index < len(xs),
)
def deletion(xs, index):
    rest = list(xs)
    rest.remove(xs[index])
    return xs[index] not in rest


@shrinks(
    lambda g: [g.lists(g.integers(0, 10))],
    to=[[1, 0]],
    assuming=lambda xs: all(x < len(xs) for x in xs),
)
def coupling(xs):
    return all(i == j or xs[j] != i for i, j in enumerate(xs))


def _length_then_list(g):
    items = g.integers(0, 1000)
    return [g.flat_map(g.integers(1, 100), lambda n: g.lists(items, min_size=n, max_size=n))]


@shrinks(_length_then_list, to=[[900]])
def length_list(xs):
    return max(xs) < 900


@shrinks(lambda g: [g.lists(g.lists(g.just(0)))], to=[[[0] * 11]])
def nested_lists(lists):
    return sum(map(len, lists)) <= 10


@shrinks(
    lambda g: [g.lists(g.lists(g.integers()))],
    to=[[[0, 1, -1, 2, -2]]],
    up_to=lambda lists: list(map(_magnitudes, lists)),
)
def large_union(lists):
    return len(set().union(*lists)) < 5


def _wrapped_sum(xs):
    return (sum(xs) + 2**15) % 2**16 - 2**15


@shrinks(
    lambda g: (
        [g.lists(g.integers(-(2**15), 2**15 - 1)).filter(lambda xs: _wrapped_sum(xs) < 256)] * 5
    ),
    to=[[-32768], [-1], [], [], []],
    up_to=lambda *lists: sorted(lists),
)
def bound_5(*lists):
    return _wrapped_sum(map(sum, lists)) < 1280


def _two_positive(g):
    return [g.integers(1), g.integers(1)]


@shrinks(_two_positive, to=[10, 10])
def difference_zero(a, b):
    return a < 10 or a != b


@shrinks(_two_positive, to=[10, 6])
def difference_small(a, b):
    return a < 10 or not 1 <= abs(a - b) <= 4


@shrinks(_two_positive, to=[10, 9])
def difference_one(a, b):
    return a < 10 or abs(a - b) != 1


def _expressions(g):
    def operations(operand):
        return g.one_of(*(g.tuples(g.just(sign), operand, operand) for sign in "+/"))

    return [g.recursive(g.integers(), operations)]


def _no_literal_zero_divisor(expression):
    if isinstance(expression, int):
        return True
    sign, *operands = expression
    return (sign, operands[1]) != ("/", 0) and all(map(_no_literal_zero_divisor, operands))


def _evaluate(expression):
    if isinstance(expression, int):
        return expression
    left, right = map(_evaluate, expression[1:])
    return left + right if expression[0] == "+" else left // right


@shrinks(_expressions, to=[("/", 0, ("+", 0, 0))], assuming=_no_literal_zero_divisor)
def calculator(expression):
    return isinstance(_evaluate(expression), int)


def _heaps(g):
    def heap(size, least=0):
        def node(key):
            child = heap(size // 2, key)
            return g.tuples(g.just(key), child, child)

        return g.optional(g.flat_map(g.integers(least), node)) if size else g.just(None)

    return [g.flat_map(g.integers(0, 20), heap)]


def _meld(first, second):
    if first is None or second is None:
        return first or second
    if second[0] < first[0]:
        first, second = second, first
    key, left, right = first
    return key, _meld(right, second), left


def _walk(heap):
    if heap is None:
        return []
    key, left, right = heap
    return [key, *_walk(right), *_walk(left)]


@shrinks(
    _heaps,
    to=[(0, None, (0, (0, None, None), (1, None, None)))],
    up_to=lambda heap: sorted(_walk(heap)),
)
def binary_heap(heap):
    if heap is None:
        return True
    key, left, right = heap
    keys = [key, *_walk(_meld(left, right))]
    return keys == sorted(keys)
