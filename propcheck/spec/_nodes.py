"""What a search remembers. A node is a state, by its key, with what is owed there."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, count
from typing import Any

from propcheck.spec._declarations import State
from propcheck.spec._purity import require_state
from propcheck.spec._semantics import Semantics


class Full(BaseException):
    """There is one state too many. Not an `Exception`, or a step would be blamed for it."""


class Nodes:
    """The nodes seen so far. Those inside the boundary are numbered from 1, as queued.

    No state is kept for the sake of a trace. Eight bytes a node say how it was reached, which is
    enough to take its steps again.
    """

    def __init__(
        self, semantics: Semantics, key: Callable[[State], Hashable] | None, max_states: int
    ) -> None:
        # A state, `owed` and `is_new` for each node. Tuples would keep the garbage collector busy.
        self.queue: list[Any] = []
        self.current = 0  # The node being expanded. 0 stands for what precedes the initial states.
        self.states = self.pruned = 0
        self.cut_off: Counter[int] = Counter()
        self.clear: dict[Hashable, None] = {}
        # Each value of `owed` gets a bit, so a state is stored once for all of its countdowns.
        self.owing: dict[Hashable, int] = {}
        self._bits: dict[int, int] = {}
        self._arrivals = array("Q")  # Unsigned, which is much quicker to append to.
        self._radix = max(len(semantics.moves), len(semantics.definition.initial))
        self._key, self._visit, self._max_states = key, semantics.visit, max_states

    def reach(self, state: State, owed: int, move: int) -> None:
        """Arrive from the current node, and queue the new node if there is one."""
        if state is None:
            require_state(state)
        key = state if self._key is None else self._key(state)
        if owed:
            bit = self._bits.get(owed) or self._bits.setdefault(owed, 1 << len(self._bits))
            seen = self.owing.get(key, 0)
            if seen & bit:
                return
            self.owing[key] = seen | bit
            is_new = not seen and key not in self.clear
        elif self._key is not None and key in self.clear:
            return  # Without a key, `expand` has already looked.
        else:
            self.clear[key] = None
            is_new = not self.owing or key not in self.owing
        if not self._visit(state, is_new):
            self.pruned += is_new
            self.cut_off[owed] += 1
            return
        if is_new:
            if self.states == self._max_states:
                raise Full
            self.states += 1
        self._arrivals.append(self.current * self._radix + move)
        self.queue.extend((state, owed, is_new))

    def level(self) -> Iterator[tuple[int, State, int, bool]]:
        """The queued nodes, each after its number."""
        return zip(count(self.current + 1), *[iter(self.queue)] * 3)

    def has(self, key: Hashable, owed: int) -> bool:
        if owed:
            return bool(self.owing.get(key, 0) & self._bits.get(owed, 0))
        return key in self.clear

    def all_keys(self) -> Iterator[Hashable]:
        return chain(self.clear, (key for key in self.owing if key not in self.clear))

    def route(self, node: int) -> list[int]:
        """The index of an initial state, and then of each move on the way to a node."""
        route = []
        while node:
            node, move = divmod(self._arrivals[node - 1], self._radix)
            route.append(move)
        return route[::-1]
