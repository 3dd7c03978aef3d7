"""Bugs planted in data structures, which the distributions are not tuned on."""

import bisect
import heapq

from benchmarks.cases._case import finds


def _is_red(tree):
    return tree is not None and tree[0] == "red"


def _balance(tree):
    """Okasaki's rebalancing, without the fourth case: a red right child's red left child."""
    match tree:
        case (
            ("black", ("red", ("red", a, x, b), y, c), z, d)
            | ("black", ("red", a, x, ("red", b, y, c)), z, d)
            | ("black", a, x, ("red", b, y, ("red", c, z, d)))
        ):
            return "red", ("black", a, x, b), y, ("black", c, z, d)
    return tree


def _insert(tree, new):
    if tree is None:
        return "red", None, new, None
    colour, left, key, right = tree
    if new < key:
        return _balance((colour, _insert(left, new), key, right))
    return _balance((colour, left, key, _insert(right, new))) if new > key else tree


def _has_red_pair(tree):
    children = [child for child in tree[1::2] if child]
    return (_is_red(tree) and any(map(_is_red, children))) or any(map(_has_red_pair, children))


@finds(lambda g: [g.lists(g.integers(), min_size=1)])
def red_black_tree_lacks_a_case(keys):
    """Fails on [0, 2, 1]"""
    tree = None
    for key in keys:
        tree = ("black", *_insert(tree, key)[1:])
    return not _has_red_pair(tree)


@finds(lambda g: [g.lists(g.integers(), min_size=2), g.integers(0)])
def heap_removal_only_sifts_down(heap, position):
    """Fails on [0, 5, 1, 6, 7, 2], 3"""
    heap = list(heap)
    heapq.heapify(heap)
    at = position % (len(heap) - 1)
    heap[at] = heap.pop()
    while children := [child for child in (2 * at + 1, 2 * at + 2) if child < len(heap)]:
        least = min(children, key=heap.__getitem__)
        if heap[at] <= heap[least]:
            break
        heap[at], heap[least], at = heap[least], heap[at], least
    return all(heap[(child - 1) // 2] <= heap[child] for child in range(1, len(heap)))


@finds(lambda g: [g.lists(g.integers()), g.integers()])
def hash_table_leaves_no_tombstone(keys, removed):
    """Fails on [0, 256], 0"""
    slots = [None] * max(256, 2 * len(keys))

    def slot_of(key):
        at = key % len(slots)
        while slots[at] not in (None, key):
            at = (at + 1) % len(slots)
        return at

    for key in keys:
        slots[slot_of(key)] = key
    slots[slot_of(removed)] = None
    return all(slots[slot_of(key)] == key for key in keys if key != removed)


@finds(lambda g: [g.lists(g.words(min_size=2)), g.words(min_size=2)])
def trie_removal_prunes_longer_words(words, removed):
    """Fails on ["ab", "abc"], 'ab'"""
    root = {}

    def node_of(word):
        node = root
        for char in word:
            node = node.setdefault(char, {})
        return node

    for word in words:
        node_of(word)[None] = True
    if None in node_of(removed):
        node_of(removed).clear()
    return all(None in node_of(word) for word in words if word != removed)


@finds(lambda g: [g.lists(g.tuples(g.integers(), g.integers()))])
def union_find_links_a_non_root(pairs):
    """Fails on [(0, 1), (0, 2)]"""
    parents = {}

    def root(item):
        return root(parents[item]) if item in parents else item

    for a, b in pairs:
        if root(a) != root(b):
            parents[a] = root(b)
    return all(root(a) == root(b) for a, b in pairs)


@finds(lambda g: [g.lists(g.optional(g.integers()))])
def ring_buffer_grows_while_wrapped(commands):
    """An integer is pushed, and None pops. Fails on [0, None, *range(9)]"""
    slots, head, queue = [None] * 8, 0, []
    for item in commands:
        if item is not None:
            if len(queue) == len(slots):
                slots += [None] * len(slots)
            slots[(head + len(queue)) % len(slots)] = item
            queue.append(item)
        elif queue:
            head = (head + 1) % len(slots)
            del queue[0]
    return queue == [slots[(head + offset) % len(slots)] for offset in range(len(queue))]


@finds(lambda g: [g.lists(g.tuples(g.integers(), g.integers()).map(sorted))])
def merging_shortens_an_enclosing_interval(intervals):
    """Fails on [[0, 3], [1, 2]]"""
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = end
        else:
            merged.append([start, end])
    return all(any(a <= start and end <= b for a, b in merged) for start, end in intervals)


@finds(lambda g: [g.lists(g.tuples(g.integers(0, 1000), g.text(), g.integers(1, 1000)))])
def ttl_cache_keeps_an_old_timer(writes):
    """Each write is a wait, a key and a lifetime. Fails on [(0, "", 1), (0, "", 2), (1, "a", 1)]"""
    now, timers, cache, expiries = 0, [], set(), {}
    for wait, key, lifetime in writes:
        now += wait
        while timers and timers[0][0] <= now:
            cache.discard(heapq.heappop(timers)[1])
        cache.add(key)
        heapq.heappush(timers, (now + lifetime, key))
        expiries[key] = now + lifetime
    return cache == {key for key, expiry in expiries.items() if expiry > now}


@finds(lambda g: [g.lists(g.tuples(g.text(), g.text()))])
def memo_key_joins_its_arguments(calls):
    """Fails on [("a", ""), ("", "a")]"""
    memo = {}
    return all(memo.setdefault(a + b, (a, b)) == (a, b) for a, b in calls)


@finds(lambda g: [g.lists(g.integers()), g.integers()])
def paged_index_misses_earlier_duplicates(items, wanted):
    """Fails on [0] * 5, 0"""
    items = sorted(items)
    pages = [items[start : start + 4] for start in range(0, len(items), 4)]
    at = bisect.bisect_right([page[0] for page in pages], wanted)
    return at == 0 or pages[at - 1].count(wanted) == items.count(wanted)
