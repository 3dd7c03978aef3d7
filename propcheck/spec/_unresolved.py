"""Finds the obligations that can wait for ever, because nothing will count them down."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeAlias

from propcheck.spec._declarations import State
from propcheck.spec._semantics import Semantics

Node: TypeAlias = tuple[Hashable, int]


def stalled(semantics: Semantics, mask: int, suspects: Iterable[tuple[State, int]]) -> set[Node]:
    """The nodes from which the answer can be put off for ever, with no `per` step in reach.

    `suspects` are the states where the answer is owed and no `per` step is enabled, each with
    the countdown that `mask` selects.
    """
    sources: defaultdict[Node, set[Node]] = defaultdict(set)
    targets: dict[Node, set[Node]] = {}
    ticking = []
    pending = list(suspects)
    while pending:
        state, owed = pending.pop()
        node = semantics.key(state), owed
        if node in targets:
            continue
        targets[node] = set()
        moves = semantics.enabled(state)
        if any(move.ticks & mask for move in moves):
            ticking.append(node)
            continue
        for move in moves:
            after, left = semantics.take(state, owed, move)
            target = semantics.key(after), left & mask
            targets[node].add(target)
            sources[target].add(node)
            pending.append((after, target[1]))
    owing = {node for node in targets if node[1]} - _leading_to(ticking, sources)
    return _endless(owing, targets, sources)


def _leading_to(nodes: list[Node], sources: defaultdict[Node, set[Node]]) -> set[Node]:
    found = set(nodes)
    while nodes:
        more = sources[nodes.pop()] - found
        found |= more
        nodes += more
    return found


def _endless(
    nodes: set[Node], targets: dict[Node, set[Node]], sources: defaultdict[Node, set[Node]]
) -> set[Node]:
    """Those of `nodes` where a path starts that never leaves them."""
    ways_on = {node: len(targets[node] & nodes) for node in nodes}
    ends = [node for node, count in ways_on.items() if not count]
    while ends:
        for source in sources[ends.pop()] & nodes:
            ways_on[source] -= 1
            if not ways_on[source]:
                ends.append(source)
    return {node for node, count in ways_on.items() if count}
