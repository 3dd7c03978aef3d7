"""Bugs planted in data structures, which the distributions are tuned on.

The search-tree bugs are the eight of John Hughes's "How to Specify It!", under his numbers.
"""

from typing import NamedTuple

from benchmarks.cases._case import finds


class Node(NamedTuple):
    left: "Node | None"
    key: int
    value: int
    right: "Node | None"


def _items(tree):
    return [*_items(tree.left), (tree.key, tree.value), *_items(tree.right)] if tree else []


def _insert(tree, key, value, bug=None):
    if tree is None or bug == 1:
        return Node(None, key, value, None)
    if key < tree.key:
        return Node(_insert(tree.left, key, value, bug), *tree[1:])
    if key > tree.key or bug == 2:
        return Node(*tree[:3], _insert(tree.right, key, value, bug))
    return tree if bug == 3 else tree._replace(value=value)


def _join(left, right):
    return Node(*left[:3], _join(left.right, right)) if left else right


def _delete(tree, key, bug):
    if tree is None:
        return None
    if key == tree.key:
        return _join(tree.left, tree.right)
    side = "left" if (key < tree.key) != (bug == 5) else "right"
    rest = _delete(getattr(tree, side), key, bug)
    return rest if bug == 4 else tree._replace(**{side: rest})


def _split(tree, key):
    """The trees of the keys below and above `key`."""
    if tree is None:
        return None, None
    if key < tree.key:
        below, above = _split(tree.left, key)
        return below, Node(above, *tree[1:])
    if key > tree.key:
        below, above = _split(tree.right, key)
        return Node(*tree[:3], below), above
    return tree.left, tree.right


def _union(first, second, bug):
    if first is None or second is None:
        return first or second
    if bug == 6 or (bug == 7 and first.key < second.key):
        return Node(*first[:3], Node(_union(first.right, second.left, bug), *second[1:]))
    if bug != 6 and first.key > second.key:
        return _union(second, first, bug)
    below, above = _split(second, first.key)
    return Node(_union(first.left, below, bug), *first[1:3], _union(first.right, above, bug))


def _tree(pairs):
    tree = None
    for key, value in pairs:
        tree = _insert(tree, key, value)
    return tree


def _inserts(pairs, key, value, bug):
    expected = dict(pairs) | {key: value}
    return _items(_insert(_tree(pairs), key, value, bug)) == sorted(expected.items())


def _deletes(pairs, key, bug):
    expected = [pair for pair in sorted(dict(pairs).items()) if pair[0] != key]
    return _items(_delete(_tree(pairs), key, bug)) == expected


def _unites(first, second, bug):
    return _items(_union(_tree(first), _tree(second), bug)) == sorted(dict(second + first).items())


def _pairs(g):
    return g.lists(g.tuples(g.integers(), g.integers()))


@finds(lambda g: [_pairs(g), g.integers(), g.integers()])
def tree_1_insert_drops_the_tree(pairs, key, value):
    """Fails on [(0, 0)], 1, 0"""
    return _inserts(pairs, key, value, bug=1)


@finds(lambda g: [_pairs(g), g.integers(), g.integers()])
def tree_2_insert_repeats_a_key(pairs, key, value):
    """Fails on [(0, 0)], 0, 0"""
    return _inserts(pairs, key, value, bug=2)


@finds(lambda g: [_pairs(g), g.integers(), g.integers()])
def tree_3_insert_keeps_the_old_value(pairs, key, value):
    """Fails on [(0, 0)], 0, 1"""
    return _inserts(pairs, key, value, bug=3)


@finds(lambda g: [_pairs(g), g.integers()])
def tree_4_delete_drops_the_ancestors(pairs, key):
    """Fails on [(0, 0)], 1"""
    return _deletes(pairs, key, bug=4)


@finds(lambda g: [_pairs(g), g.integers()])
def tree_5_delete_looks_the_wrong_way(pairs, key):
    """Fails on [(0, 0), (1, 0)], 1"""
    return _deletes(pairs, key, bug=5)


@finds(lambda g: [_pairs(g), _pairs(g)])
def tree_6_union_concatenates(first, second):
    """Fails on [(1, 0)], [(0, 0)]"""
    return _unites(first, second, bug=6)


@finds(lambda g: [_pairs(g), _pairs(g)])
def tree_7_union_compares_only_roots(first, second):
    """Fails on [(0, 0), (2, 0)], [(1, 0)]"""
    return _unites(first, second, bug=7)


@finds(lambda g: [_pairs(g), _pairs(g)])
def tree_8_union_prefers_the_wrong_side(first, second):
    """Fails on [(1, 0), (0, 0)], [(0, 1)]"""
    return _unites(first, second, bug=8)


class Avl(NamedTuple):
    left: "Avl | None"
    key: int
    right: "Avl | None"
    height: int


def _height(tree):
    return tree.height if tree else 0


def _avl(left, key, right):
    return Avl(left, key, right, 1 + max(_height(left), _height(right)))


def _lean(tree):
    return _height(tree.right) - _height(tree.left)


def _rotate_left(tree):
    return _avl(_avl(tree.left, tree.key, tree.right.left), tree.right.key, tree.right.right)


def _rotate_right(tree):
    return _avl(tree.left.left, tree.left.key, _avl(tree.left.right, tree.key, tree.right))


def _rebalance(left, key, right):
    tree = _avl(left, key, right)
    if _lean(tree) < -1:
        return _rotate_right(_avl(_rotate_left(left), key, right) if _lean(left) > 0 else tree)
    if _lean(tree) > 1:
        # The bug: a level child, which only a deletion leaves, needs a single rotation.
        return _rotate_left(_avl(left, key, _rotate_right(right)) if _lean(right) <= 0 else tree)
    return tree


def _avl_insert(tree, key):
    if tree is None:
        return _avl(None, key, None)
    if key < tree.key:
        return _rebalance(_avl_insert(tree.left, key), tree.key, tree.right)
    return _rebalance(tree.left, tree.key, _avl_insert(tree.right, key)) if key > tree.key else tree


def _drop_least(tree):
    return _rebalance(_drop_least(tree.left), tree.key, tree.right) if tree.left else tree.right


def _is_balanced(tree):
    return not tree or (abs(_lean(tree)) < 2 and all(map(_is_balanced, (tree.left, tree.right))))


@finds(lambda g: [g.lists(g.integers(), min_size=1)])
def avl_deletion_rotates_twice(keys):
    """Fails on [2, 1, 5, 0, 4, 7, 3, 6]"""
    tree = None
    for key in keys:
        tree = _avl_insert(tree, key)
    return _is_balanced(_drop_least(tree))


def _lru_answers(commands, capacity, bug=None):
    """What each `get` returns from a cache that evicts its least recently used key."""
    cache, answers = {}, []
    for name, key, *value in commands:
        if name == "get":
            answers.append(cache.get(key))
            if key in cache and bug != "stale":
                cache[key] = cache.pop(key)
            continue
        if len(cache) == capacity and (key not in cache or bug == "eager"):
            del cache[next(iter(cache))]
        cache.pop(key, None)
        cache[key] = value
    return answers


def _cache_commands(g):
    get = g.tuples(g.just("get"), g.integers())
    put = g.tuples(g.just("put"), g.integers(), g.integers())
    return [g.lists(g.one_of(get, put))]


@finds(_cache_commands)
def lru_get_does_not_refresh(commands):
    """Fails on [("put", 0, 0), ("put", 1, 0), ("get", 0), ("put", 2, 0), ("get", 0)]"""
    return _lru_answers(commands, 2, bug="stale") == _lru_answers(commands, 2)


@finds(_cache_commands)
def lru_update_evicts(commands):
    """Fails on [("put", 0, 0), ("put", 1, 0), ("put", 1, 0), ("get", 0)]"""
    return _lru_answers(commands, 2, bug="eager") == _lru_answers(commands, 2)
