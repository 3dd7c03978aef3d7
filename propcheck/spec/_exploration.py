"""Breadth-first search of a spec."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Any

from propcheck.reporting._progress import Progress
from propcheck.spec._declarations import Definition, Fault, State
from propcheck.spec._growth import growth_notes
from propcheck.spec._moves import DEAD_END, Broken
from propcheck.spec._nodes import Full, Nodes
from propcheck.spec._semantics import Semantics
from propcheck.spec._spec_report import SpecReport
from propcheck.spec._symmetry import CheckedSymmetry
from propcheck.spec._trace import Trace, Violation
from propcheck.spec._unresolved import stalled
from propcheck.spec._walk import confirm, retrace

_NODES_PER_UPDATE = 32


@dataclass(frozen=True)
class Limits:
    max_states: int
    max_depth: int | None
    time: float | None
    progress: bool | None


class Exploration:
    """One search. It passes over `known_deadlocks`, which are keys of states."""

    def __init__(
        self,
        definition: Definition,
        limits: Limits,
        fault: Fault | None = None,
        known_deadlocks: Container[Hashable] = (),
    ) -> None:
        self._definition, self._limits, self._fault = definition, limits, fault
        self._known_deadlocks = known_deadlocks
        self._semantics = Semantics(definition, fault)
        # A state is expanded once for each countdown, but its steps are counted only once.
        self._uncounted = Semantics(definition, fault)
        # A fault may well break a symmetry, and whatever it leads to is real all the same.
        self._symmetry = CheckedSymmetry(definition) if definition.symmetry and not fault else None
        key = (self._symmetry or self._semantics).key if definition.symmetry else None
        self.nodes = Nodes(self._semantics, key, limits.max_states)
        self.deadline = monotonic() + (limits.time or inf)
        self.deadlocks: dict[Hashable, int] = {}
        self._depth = 0
        self._idle: list[tuple[int, State, int]] = []
        self._stuck: list[tuple[int, int]] = []
        self._violation: Violation[Any] | None = None

    def run(self) -> SpecReport[Any]:
        started, nodes, limits = monotonic(), self.nodes, self._limits
        title = f"Fault {self._fault.name!r}" if self._fault else "Searching"
        limit = ""
        with Progress(title, seconds=limits.time, enabled=limits.progress) as progress:
            if self._start():
                limit = self._explore(progress)
        is_whole = not (self._violation or limit or nodes.pruned)
        if is_whole:
            self._find_stalled()
        deadlock_trace = self._trace(min(self.deadlocks.values())) if self.deadlocks else None
        stuck_traces = self._stuck_traces() if is_whole else {}
        return SpecReport(
            is_closed=not (self._violation or limit),
            states=nodes.states,
            depth=self._depth,
            pruned=nodes.pruned,
            violation=self._violation,
            deadlocks=len(self.deadlocks),
            deadlock_trace=deadlock_trace,
            triggered=self._semantics.triggered(nodes.states),
            unresolved=self._semantics.unresolved(
                nodes.cut_off + Counter(owed for _, owed in self._stuck)
            ),
            fired=self._semantics.fired(),
            elapsed=monotonic() - started,
            _definition=self._definition,
            _stuck=stuck_traces,
            _has_fault=self._semantics.has_fault,
            _limit=limit,
            _notes=self._growth_notes() if limit else (),
        )

    def _start(self) -> bool:
        for index, state in enumerate(self._definition.initial):
            try:
                self.nodes.reach(state, 0, index)
            except Broken as broken:
                self._fail([index], broken)
                return False
        return True

    def _explore(self, progress: Progress) -> str:
        """Expand one level after another. Returns the limit that ended the search, if any."""
        nodes, limits, depth = self.nodes, self._limits, 0
        while nodes.queue:
            if depth == limits.max_depth and self._goes_on():
                return f"max_depth={depth}"
            depth, states = depth + 1, nodes.states
            try:
                if not self._expand_level(progress):
                    return f"time={limits.time}"
            except Full:
                return f"max_states={limits.max_states:_}"
            except Broken as broken:
                last = [broken.move.index] if broken.move else []
                self._fail(nodes.route(nodes.current) + last, broken)
                break
            finally:
                self._depth = depth if nodes.states > states else self._depth
        return ""

    def _expand_level(self, progress: Progress) -> bool:
        """False if the time runs out."""
        nodes, reach, is_timed = self.nodes, self.nodes.reach, self._limits.time is not None
        counted, uncounted = self._semantics.expand, self._uncounted.expand
        known = () if self._definition.symmetry else nodes.clear
        level, nodes.queue = nodes.level(), []
        for node, state, owed, is_new in level:
            if is_timed and monotonic() >= self.deadline:
                return False
            if not node % _NODES_PER_UPDATE:
                progress.update(nodes.states, f"states, depth {self._depth}")
            nodes.current = node
            if waiting := (counted if is_new else uncounted)(state, owed, known, reach):
                self._note_waiting(node, state, waiting)
        return True

    def _note_waiting(self, node: int, state: State, waiting: int) -> None:
        """Record a dead end, or a node where a countdown cannot move."""
        if not waiting & DEAD_END:
            self._idle.append((node, state, waiting))
            return
        key = self._semantics.key(state)
        if not self._semantics.is_terminal(state) and key not in self._known_deadlocks:
            self.deadlocks.setdefault(key, node)
        if waiting != DEAD_END:
            self._stuck.append((node, waiting))

    def _goes_on(self) -> bool:
        """Whether any step from the queue does more than lead back to a known node."""
        semantics = self._uncounted
        try:
            for _, state, owed, _ in self.nodes.level():
                for move in semantics.enabled(state):
                    after, left = semantics.take(state, owed, move)
                    if not self.nodes.has(semantics.key(after), left):
                        return True
        except Broken:
            return True
        return False

    def _find_stalled(self) -> None:
        semantics = self._uncounted
        for mask in (response.mask for response in semantics.responses):
            idle = [(node, state, owed & mask) for node, state, owed in self._idle if owed & mask]
            endless = stalled(semantics, mask, [(state, owed) for _, state, owed in idle])
            self._stuck += [
                (n, owed) for n, state, owed in idle if (semantics.key(state), owed) in endless
            ]

    def _stuck_traces(self) -> dict[str, Trace[Any]]:
        return {
            response.requirement.id: self._trace(min(nodes))
            for response in self._semantics.responses
            if (nodes := [node for node, owed in self._stuck if owed & response.mask])
        }

    def _trace(self, node: int) -> Trace[Any]:
        route = self.nodes.route(node)
        walk, broken = retrace(self._definition, self._fault, route)
        if broken and not self._violation:
            self._fail(route, broken)
        return walk.trace()

    def _fail(self, route: list[int], broken: Broken) -> None:
        self._violation = confirm(self._definition, self._fault, route, broken)

    def _growth_notes(self) -> list[str]:
        nodes = self.nodes
        states: Iterable[State] = nodes.all_keys()
        if self._symmetry:
            states = self._symmetry.witnesses.values()
        arrivals = len(self._definition.initial) + sum(self._semantics.fired().values())
        return growth_notes(states, was_revisited=arrivals > sum(1 for _ in nodes.all_keys()))
