"""Breadth-first search of a spec."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from time import monotonic
from typing import Any, TypeAlias

from propcheck.checking._truth import SpecError
from propcheck.reporting._document import counted
from propcheck.reporting._progress import Progress
from propcheck.reporting._show import show
from propcheck.spec._declarations import Broken, Definition, Fault, Liveness, Move, State
from propcheck.spec._liveness import StateGraph, liveness_violation, stalled
from propcheck.spec._report import SpecReport, Trace, Violation, listed
from propcheck.spec._states import Exact, TooLarge, Whole, alike, fields_of
from propcheck.spec._step import OnEdge, Semantics, confirm, not_repeated, refusing_skips, retrace
from propcheck.spec._threads import FailedBeside, Listener

SMALL = 20_000  # A search of up to this many transitions is repeated, with every step audited.
_FIRST_AUDITS = 500
_TINY, _TINY_REPEATS = 20, 8  # So few steps could agree by luck if they were repeated only once.
_STATES_WITHOUT_KEY = 5_000
_MOST_COUNTDOWNS = 50_000  # Their bits take memory in proportion to the square of this: 170 MB.
_NODES_PER_UPDATE = 32
_STATES_SAMPLED_FOR_GROWTH = 20_000
_FIELDS_SHOWN = 3
_WITNESSES_ALWAYS_KEPT = 2000
_THEN_ONE_IN = 97  # a prime, so as not to fall in step with the number of moves
_PAIRS_ALWAYS_COMPARED = 512
_EQUAL_ACROSS_TYPES = (tuple, int, float)

_Identity: TypeAlias = type[Exact] | None


@dataclass(frozen=True)
class Limits:
    max_states: int
    max_depth: int | None
    time: float | None
    progress: bool | None
    started: float = field(default_factory=monotonic)

    def has_no_time_left(self) -> bool:
        return self.time is not None and monotonic() >= self.started + self.time


# These are not `Exception`s, or a step would be blamed for them.
class _Full(BaseException):
    """There is one node too many, for the limit that its text names."""


class _Merged(BaseException):
    """Two states are equal, and yet not alike."""


@refusing_skips()
def explore(
    definition: Definition,
    limits: Limits,
    fault: Fault | None = None,
    known_deadlocks: Container[Hashable] = (),
) -> tuple[BreadthFirst, SpecReport[Any]]:
    """Search a spec, decide its liveness, and check what a proof would assume."""
    if (liveness := definition.all(Liveness)) and definition.symmetry:
        raise ValueError(
            f"{liveness[0].id!r} cannot be checked with a symmetry, which can hide a loop or make "
            "one up.\nHint: check liveness on the spec without .symmetry(...), with fewer "
            "processes if need be."
        )
    limits = replace(limits, started=monotonic())

    listener = Listener()
    with listener.running:
        try:
            search, report = _Attempts(definition, limits, fault, known_deadlocks, listener).run()
            listener.poll()
        except FailedBeside as failed:
            # Only now is it worth the time to look after each call.
            blaming = listener.blaming(definition)
            search, report = _Attempts(blaming, limits, fault, known_deadlocks, None).run()
            if not (report.violation and report.violation.error):
                trace = retrace(blaming, fault, [0])[0].trace()
                report = report._violated(Violation("a thread", trace, failed.args[0]))
    return search, replace(report, elapsed=monotonic() - limits.started, _definition=definition)


@dataclass(frozen=True)
class _Attempts:
    """Searches with the quickest way to tell states apart, until that proves too coarse."""

    definition: Definition
    limits: Limits
    fault: Fault | None
    known_deadlocks: Container[Hashable]
    listener: Listener | None

    def run(self) -> tuple[BreadthFirst, SpecReport[Any]]:
        try:
            search, report = self._attempt(None)
        except _Merged:
            search, report = self._attempt(Exact)
        # A loop may be one only because states were merged. Any other violation has been replayed.
        is_in_doubt = report.violation._failure if report.violation else report.is_closed
        return self._apart(search, report) if search.left_out and is_in_doubt else (search, report)

    def _attempt(self, identity: _Identity) -> tuple[BreadthFirst, SpecReport[Any]]:
        definition, fault = self.definition, self.fault
        search = BreadthFirst(
            definition,
            self.limits,
            fault,
            self.known_deadlocks,
            audits=_FIRST_AUDITS,
            identity=identity,
            listener=self.listener,
        )
        if not definition.all(Liveness):
            return search, search.recheck(search.run())
        graph = StateGraph(search.semantics, definition.initial, search.nodes.key)
        report = search.recheck(search.run(graph.on_edge))
        if report._is_final:
            return search, report
        graph.finish(is_last_node_whole=not search.is_full)
        return search, replace(report, violation=liveness_violation(graph, definition, fault))

    def _apart(
        self, search: BreadthFirst, merged: SpecReport[Any]
    ) -> tuple[BreadthFirst, SpecReport[Any]]:
        """Search again by the fields that `==` leaves out too, which may never end.

        If they only keep a record, as they are meant to, the first report stands.
        """
        most = min(self.limits.max_states, _STATES_WITHOUT_KEY)
        try:
            apart, report = replace(self, limits=replace(self.limits, max_states=most))._attempt(
                Whole
            )
        except TooLarge:
            return search, _with_spot_check(merged, _left_out_note(search.left_out, 0))
        if report.violation or report._is_out_of_time:
            return apart, report
        if report.is_closed:
            is_same = not merged.violation and _exercised(report) == _exercised(merged)
            return (search, merged) if is_same else (apart, report)
        if _exercised(report) - _exercised(merged):
            return apart, report
        return search, _with_spot_check(merged, _left_out_note(search.left_out, report.states))


def _exercised(report: SpecReport[Any]) -> set[Hashable]:
    counts: dict[Any, int] = {**report.triggered, **report.fired}
    counts |= {0: report.deadlocks, 1: report.pruned, 2: len(report._stuck)}
    return {what for what, times in counts.items() if times}


def _with_spot_check(report: SpecReport[Any], line: str) -> SpecReport[Any]:
    return replace(report, spot_checks=(*report.spot_checks, line))


def _left_out_note(names: set[str], states: int) -> str:
    extent = f"only in the nearest {states:,} states" if states else "in too few states to tell"
    return f"That {listed(sorted(names))}, which == leaves out, hides nothing was checked {extent}."


class Nodes:
    """The nodes seen so far. A node is a state, by its key, with what is owed there.

    Those inside the boundary are numbered from 1, as queued. No state is kept for the sake of a
    trace: eight bytes a node say how it was reached, which is enough to take its steps again.
    """

    def __init__(
        self, semantics: Semantics, key: Callable[[State], Hashable] | None, max_states: int
    ) -> None:
        # A state, `owed` and `is_new` for each node. Tuples would keep the garbage collector busy.
        self.queue: list[Any] = []
        self.current = 0  # The node being expanded. 0 stands for what precedes the initial states.
        self.states = self.pruned = 0
        self.cut_off: Counter[int] = Counter()
        self.clear: dict[Hashable, Hashable] = {}  # each key maps to itself, as first met
        # Each value of `owed` gets a bit, so a state is stored once for all of its countdowns.
        self.owing: dict[Hashable, int] = {}
        self.key = key
        self._bits: dict[int, int] = {}
        self._arrivals = array("Q")  # Unsigned, which is much quicker to append to.
        self._radix = max(len(semantics.moves), len(semantics.definition.initial))
        self._semantics, self._max_states = semantics, max_states

    def reach(self, state: State, owed: int, move: int) -> None:
        """Arrive from the current node, and queue the new node if there is one."""
        key = state
        if self.key is not None:  # Without one, `take_each` has already looked in `clear`.
            key = self.key(state)
            if not owed and key in self.clear:
                return
        if owed:
            bit = self._bits.get(owed) or self._new_bit(owed)
            seen = self.owing.get(key, 0)
            if seen & bit:
                return
            self.owing[key] = seen | bit
            is_new = not seen and key not in self.clear
        else:
            self.clear[key] = key
            is_new = not self.owing or key not in self.owing
        if not (self._semantics.visit(state) if is_new else self._semantics.is_inside(state)):
            self.pruned += is_new
            self.cut_off[owed] += 1
            return
        if is_new:
            if self.states == self._max_states:
                raise _Full(f"max_states={self._max_states:_}")
            self.states += 1
        self._arrivals.append(self.current * self._radix + move)
        queue = self.queue  # Three appends are quicker than a tuple and one extend.
        queue.append(state)
        queue.append(owed)
        queue.append(is_new)

    def _new_bit(self, owed: int) -> int:
        if len(self._bits) == _MOST_COUNTDOWNS:
            raise _Full(f"{_MOST_COUNTDOWNS:,} values of the countdowns of responses")
        return self._bits.setdefault(owed, 1 << len(self._bits))

    def level(self) -> Iterator[tuple[int, State, int, bool]]:
        """The queued nodes, each after its number."""
        return zip(count(self.current + 1), *[iter(self.queue)] * 3)

    def has(self, state: State, owed: int) -> bool:
        key = state if self.key is None else self.key(state)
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


class _CheckedSymmetry:
    """Gives the keys of states, and compares some of the states that turn out to share one."""

    def __init__(self, semantics: Semantics) -> None:
        self._key = semantics.key
        self._aspects = {
            "what holds in them": semantics.what_holds,
            "where their steps lead": semantics.where_steps_lead,
        }
        self.witnesses: dict[Hashable, State] = {}
        self._passed_over = self._pairs = self._next_check = 0

    def key(self, state: State) -> Hashable:
        key = self._key(state)
        witness = self.witnesses.get(key)
        if witness is None:
            self._passed_over += 1
            if len(self.witnesses) < _WITNESSES_ALWAYS_KEPT or not self._passed_over % _THEN_ONE_IN:
                self.witnesses[key] = state
        elif witness != state:
            self._pairs += 1
            if self._pairs >= self._next_check:
                self._next_check = self._pairs + 1 + self._pairs // _PAIRS_ALWAYS_COMPARED
                self.compare(state)
        return key

    def compare(self, state: State) -> None:
        """Raise `Broken` if a state behaves unlike the first that was met with its key."""
        witness = self.witnesses.setdefault(self._key(state), state)
        for aspect, describe in self._aspects.items():
            if witness is not state and describe(witness) != describe(state):
                error = SpecError(
                    f"The symmetry key merges two states that differ in {aspect}:\n"
                    f"  {show(witness)}\n  {show(state)}\n"
                    "Hint: a key may drop only what no guard, step or requirement can tell apart."
                )
                raise Broken("symmetry", error)


class BreadthFirst:
    """One search. It passes over `known_deadlocks`, which are keys of states.

    With no `identity`, it tells states apart by `==`, which is much quicker, and raises `_Merged`
    if an audit finds that to be wrong.
    """

    def __init__(
        self,
        definition: Definition,
        limits: Limits,
        fault: Fault | None = None,
        known_deadlocks: Container[Hashable] = (),
        *,
        audits: int = 0,
        identity: _Identity = None,
        listener: Listener | None = None,
    ) -> None:
        self._definition, self._limits, self._fault = definition, limits, fault
        self._known_deadlocks, self._identity, self._listener = known_deadlocks, identity, listener
        self.left_out: set[str] = set()  # the fields in which states that it merged differ
        self._witnesses: dict[State, State] | None = None
        if audits and identity is not Whole and not definition.symmetry:
            self._witnesses = {}
        self.semantics = Semantics(
            definition,
            fault,
            audits=audits,
            on_audit=self._refuse_merge,
            on_unusual=self._refuse_other_type
            if audits and not (identity or definition.symmetry)
            else None,
        )
        # A state is expanded once for each countdown, but its steps are counted only once.
        self._uncounted = spare = Semantics(definition, fault)
        key: Callable[[State], Hashable] | None = spare.key if definition.symmetry else identity
        self._symmetry = None
        # A fault may well break a symmetry, and whatever it leads to is real all the same.
        if definition.symmetry and not fault:
            self._symmetry = _CheckedSymmetry(spare)
            key = self._symmetry.key
        self.nodes = Nodes(self.semantics, key, limits.max_states)
        self.deadlocks: dict[Hashable, int] = {}
        self.is_full = False  # if so, it stopped part of the way through a node
        self._is_out_of_time = False
        self._depth = 0
        self._idle: list[tuple[int, State, int]] = []  # nodes with countdowns that cannot move
        self._stuck: list[tuple[int, int]] = []
        self._violation: Violation[Any] | None = None

    def run(self, on_edge: OnEdge | None = None) -> SpecReport[Any]:
        nodes, limits, semantics = self.nodes, self._limits, self.semantics
        title = f"Fault {self._fault.name!r}" if self._fault else "Searching"
        with Progress(title, seconds=limits.time, enabled=limits.progress) as progress:
            limit = self._explore(progress, on_edge)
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
            triggered=semantics.triggered(nodes.states),
            unresolved=semantics.unresolved(
                nodes.cut_off + Counter(owed for _, owed in self._stuck)
            ),
            fired=semantics.fired(),
            elapsed=monotonic() - limits.started,
            _definition=self._definition,
            _stuck=stuck_traces,
            _has_fault=semantics.has_fault,
            _limit=limit,
            _is_out_of_time=self._is_out_of_time,
            _notes=self._growth_notes() if limit else (),
        )

    def recheck(self, report: SpecReport[Any]) -> SpecReport[Any]:
        """The report of this search, unless more searching shows that it is wrong."""
        if self._symmetry and report.is_closed:
            report = self._check_symmetry(self._symmetry, report)
        if report.transitions <= SMALL:
            is_tiny = max(report.transitions, self.nodes.current) <= _TINY
            for _ in range(_TINY_REPEATS if is_tiny else 1):
                report = report if report._is_final else self._repeat(report)
        else:
            line = (
                "That steps are pure, and that equal states are the same, was checked on a sample."
            )
            report = _with_spot_check(report, line)
        return report

    def _check_symmetry(
        self, symmetry: _CheckedSymmetry, report: SpecReport[Any], identity: _Identity = Exact
    ) -> SpecReport[Any]:
        """Search the nearest states without the key, and hold each to the others with its key."""
        limits = replace(self._limits, max_states=_STATES_WITHOUT_KEY, max_depth=None)
        search = BreadthFirst(
            replace(self._definition, symmetry=None),
            limits,
            audits=_FIRST_AUDITS,
            identity=identity,
            listener=self._listener,
        )
        unlike: list[tuple[list[int], Broken]] = []

        def compare(before: State, move: Move | None, after: State) -> None:
            if move and not unlike and not search.nodes.has(after, 0):
                try:
                    symmetry.compare(after)
                except Broken as broken:
                    unlike.append(([*search.nodes.route(search.nodes.current), move.index], broken))

        plain = search.run(compare)
        if plain.violation:
            note = "The symmetry key hid this: it merges states that do not behave alike."
            return replace(report._violated(plain.violation), _notes=[note])
        if unlike:
            return report._violated(confirm(self._definition, None, *unlike[0]))
        if plain._is_out_of_time:
            return report._timed_out(limits.time)
        if search.left_out:
            return self._check_symmetry(symmetry, report, Whole)
        if plain.is_closed:
            return report
        line = f"The symmetry key was checked only in the nearest {plain.states:,} states"
        return _with_spot_check(report, f"{line}, and on a sample of the rest.")

    def _repeat(self, first: SpecReport[Any]) -> SpecReport[Any]:
        """An audit repeats only steps, and at once. This finds guards and slow changes too."""
        same = self._definition, self._limits, self._fault, self._known_deadlocks
        search = BreadthFirst(*same, audits=SMALL, identity=self._identity, listener=self._listener)
        again = search.run()
        self.left_out |= search.left_out
        if again.violation:
            return replace(first._violated(again.violation), _limit=again._limit)
        if again._is_out_of_time:
            return first._timed_out(self._limits.time)
        unlike = [name for (name, arg), n in first.fired.items() if again.fired[name, arg] != n]
        unlike += [id for id, n in first.triggered.items() if again.triggered[id] != n]
        if (first.states, first.deadlocks) != (again.states, again.deadlocks):
            unlike.append("terminal" if first.states == again.states else "boundary")
        if not unlike:
            return first
        tracer, _ = retrace(self._definition, None, [0])
        return first._violated(tracer.violation(not_repeated(unlike[0], "gave some answers")))

    def _refuse_merge(self, state: State) -> None:
        if self._witnesses is None:
            return
        key = self._identity(state) if self._identity else state
        # `owing` cannot give its keys back, so the states that audits saw are kept as well.
        first: Any = self.nodes.clear.get(key)
        if first is None:
            first = self._witnesses.setdefault(key, key)
        if not alike(first.state if self._identity else first, state, self.left_out):
            raise _Merged
        if type(state) is not self.semantics.usual_type and not self._identity:
            self._refuse_other_type(state)

    def _refuse_other_type(self, state: State) -> None:
        """The commonest merge is cheap to look for at every step, once states have two types."""
        if isinstance(state, _EQUAL_ACROSS_TYPES):
            self.semantics.usual_type = None
            if type(self.nodes.clear.get(state, state)) is not type(state):
                raise _Merged

    def _explore(self, progress: Progress, on_edge: OnEdge | None) -> str:
        """Expand one level after another. Returns the limit that ended the search, if any."""
        nodes, limits = self.nodes, self._limits
        for depth in count():
            states = nodes.states
            try:
                if not depth:
                    self._start()
                elif not nodes.queue:
                    break
                elif depth - 1 == limits.max_depth and self._goes_on():
                    return f"max_depth={limits.max_depth}"
                elif not self._expand_level(progress, on_edge):
                    self._is_out_of_time = True
                    return f"time={limits.time}"
            except _Full as full:
                self.is_full = True
                return str(full)
            except TooLarge:
                self.is_full = True
                return "a state that is too large to compare whole"
            except Broken as broken:
                last = [broken.move.index] if broken.move else []
                self._fail(nodes.route(nodes.current) + last, broken)
            finally:
                self._depth = depth if nodes.states > states else self._depth
            if self._violation:
                break
        return ""

    def _start(self) -> None:
        for index, state in enumerate(self._definition.initial):
            self._refuse_merge(state)
            try:
                self.nodes.reach(state, 0, index)
            except Broken as broken:
                self._fail([index], broken)
                return

    def _expand_level(self, progress: Progress, on_edge: OnEdge | None) -> bool:
        """False if the time runs out."""
        nodes, reach, limits = self.nodes, self.nodes.reach, self._limits
        counted, uncounted, is_timed = self.semantics, self._uncounted, limits.time is not None
        known = () if nodes.key else nodes.clear
        level, nodes.queue = nodes.level(), []
        detail, update_at = f"states, depth {self._depth}", 0
        for node, state, owed, is_new in level:
            if is_timed and limits.has_no_time_left():
                return False
            if node >= update_at:
                progress.update(nodes.states, detail)
                update_at = node + _NODES_PER_UPDATE
                if self._listener:
                    self._listener.poll()
            nodes.current = node
            semantics, tell = counted, on_edge
            if not is_new:
                semantics, tell = uncounted, None
            last, _, idle = semantics.take_each(state, owed, semantics.offers, reach, known, tell)
            if last is None:
                self._note_dead_end(node, state, owed, tell)
            elif idle:
                self._idle.append((node, state, idle))
        return True

    def _note_dead_end(self, node: int, state: State, owed: int, tell: OnEdge | None) -> None:
        if not self.semantics.is_terminal(state):
            key = self.semantics.key(state)
            if key not in self._known_deadlocks:
                self.deadlocks.setdefault(key, node)
        if owed:
            self._stuck.append((node, owed))
        if tell:
            tell(state, None, state)

    def _goes_on(self) -> bool:
        """Whether any step from the queue does more than lead back to a known node."""
        semantics = self._uncounted
        try:
            return not all(
                self.nodes.has(*semantics.take(state, owed, move))
                for _, state, owed, _ in self.nodes.level()
                for move in semantics.enabled(state)
            )
        except Exception:  # It is past the limit, so it is not this search's to report.
            return True

    def _find_stalled(self) -> None:
        for mask in (response.mask for response in self.semantics.responses):
            idle = [(node, state, owed & mask) for node, state, owed in self._idle if owed & mask]
            endless = stalled(self._uncounted, mask, [(state, owed) for _, state, owed in idle])
            self._stuck += [(idle[position][0], idle[position][2]) for position in endless]

    def _stuck_traces(self) -> dict[str, Trace[Any]]:
        return {
            response.id: self._trace(min(nodes))
            for response in self.semantics.responses
            if (nodes := [node for node, owed in self._stuck if owed & response.mask])
        }

    def _trace(self, node: int) -> Trace[Any]:
        route = self.nodes.route(node)
        tracer, broken = retrace(self._definition, self._fault, route)
        if broken and not self._violation:
            self._fail(route, broken)
        return tracer.trace()

    def _fail(self, route: list[int], broken: Broken) -> None:
        self._violation = confirm(self._definition, self._fault, route, broken)

    def _growth_notes(self) -> list[str]:
        """Clues to why the search reached its limit."""
        keys = self.nodes.all_keys()
        states: Iterable[State] = (key.state if isinstance(key, Exact) else key for key in keys)
        if self._symmetry:
            states = self._symmetry.witnesses.values()
        notes = [_widest_fields(list(islice(states, _STATES_SAMPLED_FOR_GROWTH)))]
        arrivals = len(self._definition.initial) + sum(self.semantics.fired().values())
        if arrivals <= sum(1 for _ in self.nodes.all_keys()):
            notes.append(
                "No state was ever revisited. Either something only grows, or the states compare by"
                " identity and need __eq__ and __hash__."
            )
        return [*notes, "Hint: bound what keeps growing with .boundary(...), or raise the limit."]


def _widest_fields(states: list[State]) -> str:
    values: defaultdict[str, set[Hashable]] = defaultdict(set)
    for state in states:
        for name, value in (fields_of(state) or {"the state itself": state}).items():
            try:
                values[name].add(value)
            except TypeError:
                values[name].add(show(value))
    widest = sorted(values, key=lambda name: (-len(values[name]), name))[:_FIELDS_SHOWN]
    counts = ", ".join(f"{name} ({len(values[name]):,})" for name in widest)
    return f"Most distinct values in {counted(len(states), 'state')}: {counts}."
