"""Liveness: finding a fair loop, or a dead end, where a run waits for ever."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from operator import not_
from typing import Any, NamedTuple, TypeAlias

from propcheck.spec._declarations import Definition, Fault, Liveness, Move, State
from propcheck.spec._report import Violation
from propcheck.spec._states import Exact
from propcheck.spec._step import Semantics, not_repeated, retrace

STAY = -1  # the move of a dead end, which leads back to it
_DONE = 1 << 62  # a rank above that of any node on the stack
_EDGES_TO_SHORTEN = 5_000  # that are looked at for a shortest violation, before any will do


class Lasso(NamedTuple):
    """Edges from the initial node `root` to a loop, and round it. A dead end has no loop."""

    root: int
    stem: list[int]
    loop: list[int]


Component: TypeAlias = set[int]


def liveness_violation(
    graph: StateGraph, definition: Definition, fault: Fault | None
) -> Violation[Any] | None:
    """The first requirement that a fair run breaks, or the one that is meant to catch the fault."""
    expected = fault and fault.caught_by
    for requirement in sorted(definition.all(Liveness), key=lambda it: it.id != expected):
        if lasso := graph.lasso(requirement):
            break
    else:
        return None
    # The steps are taken again, to have a trace of real states.
    edges = lasso.stem + lasso.loop
    route = [lasso.root, *(graph.moves[edge] for edge in edges)]
    tracer, broken = retrace(definition, fault, route, audits=0)
    if not broken and edges and tracer.state != graph.states[graph.targets[edges[-1]]]:
        broken = not_repeated(requirement.id, "failed")
    if broken:
        return tracer.violation(broken)
    trace, moves = tracer.trace(len(lasso.stem) if lasso.loop else None), tracer.semantics.moves
    untaken = {
        (moves[index].action.name, moves[index].arg): is_always_enabled
        for index, is_always_enabled in graph.untaken(lasso.loop).items()
    }
    return Violation(requirement.id, trace, _failure=requirement.failure, _untaken=untaken)


def walk_graph(semantics: Semantics, route: Sequence[int], states: Sequence[State]) -> StateGraph:
    """What one walk has shown. A move that it did not take leads to a node with no edges."""
    taken: dict[Exact, dict[int, State]] = {Exact(state): {} for state in states}
    for index, (before, after) in zip(route[1:], pairwise(states), strict=True):
        taken[Exact(before)][index] = after
    graph, unknown = StateGraph(semantics, semantics.definition.initial, Exact), object()
    for state in graph.states:
        if (afters := taken.get(Exact(state))) is not None and semantics.is_inside(state):
            moves = semantics.enabled(state)
            graph.expand(state, {move: afters.get(move.index, unknown) for move in moves})
    graph.finish()
    return graph


def stalled(semantics: Semantics, mask: int, suspects: list[tuple[State, int]]) -> list[int]:
    """The positions of the suspects that can put off an answer for ever, with no clock in reach.

    A suspect is a state with no enabled step that lowers the countdown `mask`, and that countdown.
    """

    def key(node: tuple[State, int]) -> Hashable:
        return semantics.key(node[0]), node[1]

    roots = {key(suspect): suspect for suspect in suspects}
    graph, ticking = StateGraph(semantics, roots.values(), key), []
    for number, node in enumerate(graph.states):
        moves = semantics.enabled(node[0]) if node[1] else []
        if any(move.ticks & mask for move in moves):
            ticking.append(number)
            continue
        for move in moves:
            after, left = semantics.take(node[0], node[1], move)
            graph.on_edge(node, move, (after, left & mask))
    graph.finish()
    numbers, can_tick = range(len(graph.states)), graph.leading_to(ticking)
    loops = graph.fair_components(numbers, [number in can_tick for number in numbers])
    waiting = graph.leading_to([node for nodes in loops for node in nodes]) - can_tick
    endless = {root for number, root in enumerate(roots) if number in waiting}
    return [position for position, suspect in enumerate(suspects) if key(suspect) in endless]


class StateGraph:
    """The steps of a search, added with `on_edge`, one node after another as they were first met.

    A node that the search did not go on from has no edges, so no loop passes through it.
    """

    def __init__(
        self,
        semantics: Semantics,
        initial: Iterable[State],
        key: Callable[[State], Hashable] | None = None,
    ) -> None:
        definition, self._key = semantics.definition, key
        self.weak, self.strong = (
            frozenset(move.index for move in semantics.moves if move.action.name in names)
            for names in (definition.weakly_fair, definition.strongly_fair)
        )
        self.states: list[State] = []
        self._numbers: dict[Hashable, int] = {}
        for state in initial:
            count = len(self.states)
            if self._numbers.setdefault(key(state) if key else state, count) == count:
                self.states.append(state)
        self.roots = len(self.states)
        # The edges of node n are those from _first[n] up to _first[n + 1].
        self._first: list[int] = []
        self.targets: list[int] = []
        self.moves: list[int] = []
        self._source: State = None

    def on_edge(self, before: State, move: Move | None, after: State) -> None:
        """Add a step from one of `states`. A dead end has one back to itself, with no move."""
        if before is not self._source:
            self._source, first = before, self._first
            first.append(len(self.targets))
            while self.states[len(first) - 1] is not before:  # past the nodes with no edges
                first.append(first[-1])
        count = len(self.states)
        target = self._numbers.setdefault(after if self._key is None else self._key(after), count)
        if target == count:
            self.states.append(after)
        self.targets.append(target)
        self.moves.append(STAY if move is None else move.index)

    def expand(self, state: State, afters: Mapping[Move, State]) -> None:
        """Add all the steps from a state. With none, it is a dead end."""
        for move, after in afters.items() or [(None, state)]:
            self.on_edge(state, move, after)

    def finish(self, *, is_last_node_whole: bool = True) -> None:
        """End the graph. A node that lacks some of its edges could make a loop look fair."""
        if self._first and not is_last_node_whole:
            del self.targets[self._first[-1] :], self.moves[self._first[-1] :]
        self._first += [len(self.targets)] * (len(self.states) + 1 - len(self._first))
        self._numbers.clear()

    def edges(self, node: int) -> range:
        return range(self._first[node], self._first[node + 1])

    def edge(self, source: int, target: int) -> int:
        return self.targets.index(target, self._first[source])

    def leading_to(self, nodes: list[int]) -> set[int]:
        """These nodes, and all from which a path leads to one."""
        sources = defaultdict(set)
        for node in range(len(self.states)):
            for edge in self.edges(node):
                sources[self.targets[edge]].add(node)
        found = set(nodes)
        while nodes:
            more = sources[nodes.pop()] - found
            found |= more
            nodes += more
        return found

    def lasso(self, requirement: Liveness) -> Lasso | None:
        """A short fair run that breaks the requirement, if there is one."""
        states, first, goal, roots = self.states, self._first, requirement.goal, self.roots
        # A state with no edges may be outside the boundary, where the goal need not make sense.
        met = [first[n] == first[n + 1] or bool(goal(state)) for n, state in enumerate(states)]
        unmet = list(compress(range(len(states)), map(not_, met)))
        if requirement.is_met_once:
            due = [n for n in range(roots) if requirement.is_due_at_start and not met[n]]
            triggers = requirement.triggers(unmet, states)
            components = self.fair_components(due + triggers, met)
        else:
            due, triggers = [], unmet
            components = self.fair_components(unmet, [False] * len(states), set(unmet))
            met = [True] * len(states)  # Only a loop that passes a trigger breaks it.
        if not components:
            return None
        return _Shortener(self, set(due), set(triggers), met).lasso(components)

    def fair_components(
        self, starts: Iterable[int], avoid: Sequence[bool], visit: set[int] | None = None
    ) -> list[Component]:
        """The sets of nodes that a fair run can stay in, going on from `starts`.

        The run never enters a node to `avoid`, and keeps coming back to one of those to `visit`.
        """
        ranks = [_DONE if is_avoided else 0 for is_avoided in avoid]
        fair, pending = [], self._components(starts, ranks)
        while pending:
            nodes = pending.pop()
            if visit is not None and visit.isdisjoint(nodes):
                continue
            weak, strong = self._neglected(nodes)
            if weak:
                continue  # It is enabled in every smaller loop too.
            if not strong:
                fair.append(nodes)
                continue
            rest = [node for node in nodes if strong.isdisjoint(self.enabled(node))]
            for node in rest:
                ranks[node] = 0
            pending += self._components(rest, ranks)
        return fair

    def _components(self, starts: Iterable[int], ranks: list[int]) -> list[Component]:
        """Tarjan's strongly connected components, less those with no loop, without recursion.

        A node's rank is 0 until it is met, then its height on the stack, and at last `_DONE`.
        """
        first, targets = self._first, self.targets
        found: list[Component] = []
        stack: list[int] = []
        # For each node on the path, its next edge and the lowest rank that it has led to. Tuples
        # or iterators here would keep the garbage collector busy on a long path.
        path: list[int] = []
        for node in starts:
            if ranks[node]:
                continue
            stack.append(node)
            ranks[node], edge, low = 1, first[node], _DONE
            while True:
                end = first[node + 1]
                while edge < end:
                    rank = ranks[target := targets[edge]]
                    edge += 1
                    if not rank:
                        path += node, edge, low
                        stack.append(node := target)
                        ranks[node], low = len(stack), _DONE
                        edge, end = first[node], first[node + 1]
                    elif rank < low:
                        low = rank
                if low > (rank := ranks[node]):
                    ranks[stack.pop()] = low = _DONE
                elif low == rank:
                    found.append(set(members := stack[rank - 1 :]))
                    del stack[rank - 1 :]
                    for member in members:
                        ranks[member] = low = _DONE
                if not path:
                    break
                if (parents := path.pop()) < low:
                    low = parents
                edge, node = path.pop(), path.pop()
        return found

    def enabled(self, node: int) -> list[int]:
        return self.moves[self._first[node] : self._first[node + 1]]

    def _neglected(self, nodes: Component) -> tuple[set[int], set[int]]:
        """The weakly and the strongly fair moves that are owed a turn, and only lead out."""
        first, targets, moves = self._first, self.targets, self.moves
        weak = {move for move in self.enabled(next(iter(nodes))) if move in self.weak}
        strong: set[int] = set()
        untaken = set(self.strong)
        for node in nodes:
            if weak:
                weak &= {moves[edge] for edge in self.edges(node) if targets[edge] not in nodes}
            elif not untaken:
                break
            edge, end = first[node], first[node + 1]
            while edge < end:
                if (move := moves[edge]) in untaken:
                    if targets[edge] in nodes:
                        untaken.remove(move)
                    else:
                        strong.add(move)
                edge += 1
        return weak, strong & untaken

    def untaken(self, loop: list[int]) -> dict[int, bool]:
        """The moves that a loop has enabled and never takes, and whether each is always enabled."""
        nodes = {self.targets[edge] for edge in loop}
        enabled = Counter(move for node in nodes for move in self.enabled(node))
        taken = {self.moves[edge] for edge in loop}
        return {move: enabled[move] == len(nodes) for move in sorted(enabled.keys() - taken)}


class _Needs(NamedTuple):
    """What a path lacks to be a fair loop."""

    weak: frozenset[int]  # enabled all the way, and not taken
    strong: frozenset[int]  # enabled somewhere, and not taken
    untaken: frozenset[int]  # the strongly fair moves, enabled or not
    needs_trigger: bool

    def are_met(self) -> bool:
        return not (self.weak or self.strong or self.needs_trigger)


class _Shortener:
    """Finds a shortest violation in a small graph, and a short one in a large graph.

    A run waits from a root that is `due`, or from one of the `triggers`, until the goal is `met`.
    It must be waiting as it enters its loop, or else pass a trigger on the loop.
    """

    def __init__(
        self, graph: StateGraph, due: set[int], triggers: set[int], met: list[bool]
    ) -> None:
        self._graph, self._due, self._triggers, self._met = graph, due, triggers, met
        self._budget = _EDGES_TO_SHORTEN

    def lasso(self, components: list[Component]) -> Lasso:
        graph, best = self._graph, None
        homes = {node: nodes for nodes in components for node in nodes}
        triggered = {id(nodes) for nodes in components if not nodes.isdisjoint(self._triggers)}

        def is_entry(node: int, is_waiting: int) -> bool:
            return node in homes and (bool(is_waiting) or id(homes[node]) in triggered)

        for root, stem, entry, is_waiting in self._stems(is_entry):
            most = len(best.stem + best.loop) - len(stem) - 1 if best else _DONE
            if best and (self._budget < 0 or most < 0):
                break
            needs = _Needs(graph.weak, frozenset(), graph.strong, needs_trigger=not is_waiting)
            needs = self._arrive(needs, entry)
            if graph.enabled(entry) == [STAY]:
                best = Lasso(root, stem, [])
            elif loop := self._shortest_loop(entry, needs, homes[entry], most):
                best = Lasso(root, stem, loop)
            elif not best:
                best = Lasso(root, stem, self._greedy_loop(entry, needs, homes[entry]))
            self._budget -= len(stem) + 1
        assert best is not None
        return best

    def _stems(
        self, is_entry: Callable[[int, int], bool]
    ) -> Iterator[tuple[int, list[int], int, int]]:
        """Each root, path and entry to a loop, nearest first, and whether the run is waiting there.

        The search is over places: twice a node's number, plus one if the run is waiting.
        """
        graph, triggers, met = self._graph, self._triggers, self._met
        queue = [
            2 * root + (not met[root] and (root in self._due or root in triggers))
            for root in range(graph.roots)
        ]
        arrivals = [-1] * (2 * len(graph.states))
        sources: list[int | None] = [None] * len(arrivals)
        for place in queue:
            sources[place] = -1
        for place in queue:
            node, is_waiting = divmod(place, 2)
            if is_entry(node, is_waiting):
                stem, back = [], place
                while arrivals[back] >= 0:
                    stem.append(arrivals[back])
                    back = sources[back] or 0
                yield back // 2, stem[::-1], node, is_waiting
            for edge in graph.edges(node) if is_waiting or triggers else ():
                target = graph.targets[edge]
                onward = 2 * target + (not met[target] and (is_waiting or target in triggers))
                if sources[onward] is None:
                    sources[onward], arrivals[onward] = place, edge
                    queue.append(onward)

    def _shortest_loop(self, entry: int, needs: _Needs, nodes: Component, most: int) -> list[int]:
        """Search all pairs of node and needs. Empty if that passes the budget or `most`."""
        graph, seen = self._graph, {(entry, needs)}
        level: list[tuple[int, _Needs, Any]] = [(entry, needs, None)]  # with a linked path
        for _ in range(most):
            following = []
            for node, before, path in level:
                for edge in graph.edges(node):
                    self._budget -= 1
                    if (target := graph.targets[edge]) not in nodes:
                        continue
                    after = self._follow(before, edge)
                    if target == entry and after.are_met():
                        return _unlinked((edge, path))
                    if (target, after) not in seen:
                        seen.add((target, after))
                        following.append((target, after, (edge, path)))
                if self._budget < 0:
                    return []
            if not (level := following):
                break
        return []

    def _greedy_loop(self, entry: int, needs: _Needs, nodes: Component) -> list[int]:
        """Head for the nearest thing that the loop lacks, or else home, until it lacks nothing."""
        targets, loop, node = self._graph.targets, list[int](), entry
        while not needs.are_met() or not loop or node != entry:
            for edge in (path := self._nearest(node, nodes, needs, entry)):
                needs = self._follow(needs, edge)
            loop += path
            node = targets[loop[-1]]
        return loop

    def _nearest(self, start: int, nodes: Component, needs: _Needs, home: int) -> list[int]:
        """A shortest path among `nodes` that meets a need or, if there is none, that leads home."""
        graph, weak, owed = self._graph, needs.weak, needs.weak | needs.strong
        targets, moves = graph.targets, graph.moves
        stops = {home} if needs.are_met() else self._triggers if needs.needs_trigger else ()
        queue, sources = [start], {start: start}
        for node in queue:
            for edge in graph.edges(node):
                if (target := targets[edge]) not in nodes:
                    continue
                is_new = target not in sources
                if (
                    target in stops
                    or moves[edge] in owed
                    or (weak and is_new and not weak.issubset(graph.enabled(target)))
                ):
                    path, back = [edge], node
                    while back != start:
                        path.append(graph.edge(sources[back], back))
                        back = sources[back]
                    return path[::-1]
                if is_new:
                    sources[target] = node
                    queue.append(target)
        raise AssertionError("a fair component has every edge that a loop can need")

    def _follow(self, needs: _Needs, edge: int) -> _Needs:
        weak, strong, untaken, needs_trigger = needs
        if (move := self._graph.moves[edge]) in weak or move in untaken:
            needs = _Needs(weak - {move}, strong - {move}, untaken - {move}, needs_trigger)
        return self._arrive(needs, self._graph.targets[edge])

    def _arrive(self, needs: _Needs, node: int) -> _Needs:
        weak, strong, untaken, needs_trigger = needs
        if weak or untaken or (needs_trigger and node in self._triggers):
            enabled = self._graph.enabled(node)
            weak, strong = weak.intersection(enabled), strong | untaken.intersection(enabled)
            return _Needs(weak, strong, untaken, needs_trigger and node not in self._triggers)
        return needs


def _unlinked(path: Any) -> list[int]:
    edges = []
    while path:
        edge, path = path
        edges.append(edge)
    return edges[::-1]
