"""Checking a spec by random walks, which are cases of an ordinary check."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

from propcheck.checking._case import Args, Case, chooser
from propcheck.checking._checkable import check_subject
from propcheck.checking._result import CheckResult
from propcheck.checking._runner import run_now
from propcheck.checking._subject import Options, Subject
from propcheck.checking._truth import SpecError
from propcheck.engine._source import Source
from propcheck.reporting._show import show
from propcheck.spec._conform import Implementation
from propcheck.spec._declarations import (
    DEADLOCK,
    Broken,
    Definition,
    Fault,
    Liveness,
    Move,
    State,
    StepRequirement,
)
from propcheck.spec._liveness import liveness_violation, walk_graph
from propcheck.spec._report import CONFORM, SpecReport, Step, Trace, Violation
from propcheck.spec._search import Limits, explore
from propcheck.spec._step import Semantics, confirm, retrace
from propcheck.spec._threads import Listener

# Counting distinct states stops here, so that a long run stays in constant memory.
MOST_STATES = 100_000
_MOST_MENUS = 1024  # that are kept, since guards can enable any subset of the moves
_AUDITS = 200
_LONGEST_TEXT = 100_000
# The search after walks that missed something takes about as long as the default walks at most.
_SEARCHED_STATES, _SEARCHED_MOVES = 5_000, 200_000

_Menu: TypeAlias = dict[int, Callable[[], Move]]  # by the number of an action, a draw of its moves
_Kind: TypeAlias = Literal["state", "pruned", "deadlock", "met", "depth", "owed", "steps", "fault"]


class _Count(NamedTuple):
    """What a walk adds to its case's counts. For speed, a step adds only the index of its move."""

    kind: _Kind
    number: int  # for the first four kinds, a state's fingerprint
    requirement: str = ""  # whose goal was "met", or that so many "steps" triggered


@dataclass(frozen=True)
class Walks:
    """A deadlock ends a walk, and is only counted unless the walks `seek_deadlock`."""

    definition: Definition
    fault: Fault | None = None
    implementation: Implementation | None = None
    seek_deadlock: bool = False

    def report(self, settings: dict[str, Any]) -> SpecReport[Any]:
        result = self._check(settings)
        if result.is_erroneous and result._details.problem:
            raise ValueError(result._details.problem)
        semantics, counts = self._read(result._details.counts)
        states, pruned = _distinct(counts["state"]), _distinct(counts["pruned"])
        deadlocks = _distinct(counts["deadlock"])
        notes = list(result._details.remarks)
        if states == MOST_STATES:
            notes.append(f"Distinct states are counted only up to {MOST_STATES:,}.")
        if result.is_flaky:
            notes.append("Flaky: this walk did not fail on every replay.")
        if result._details.is_unfinished:
            notes.append("The walk is not fully shrunk: the time for that ran out.")
        violation = None
        if not result.is_satisfied:
            violation = replace(self._violation(result), _notes=result.notes, _draws=result.draws)
        report: SpecReport[Any] = SpecReport(
            is_closed=False,
            states=states,
            depth=max(counts["depth"], default=0),
            pruned=pruned,
            violation=violation,
            deadlocks=deadlocks,
            deadlock_trace=self._deadlock_trace(result, settings) if deadlocks else None,
            triggered=semantics.triggered(states),
            unresolved=semantics.unresolved(counts["owed"]),
            fired=semantics.fired(),
            elapsed=result.elapsed,
            count=result.count,
            seed=result.seed,
            replay=result.replay,
            _definition=self.definition,
            _has_fault=bool(counts["fault"]),
            _has_implementation=self.implementation is not None,
            _skipped=result.skipped,
            _limit="0 walks" if result.is_exhausted and not result.count else "",
            _notes=notes,
        )
        # A search would take its steps in this process, where no timeout can stop them.
        is_searchable = report.count and not (violation or self.fault or settings.get("timeout"))
        return self._searched(report, settings.get("time")) if is_searchable else report

    def _searched(self, report: SpecReport[Any], time: float | None) -> SpecReport[Any]:
        """Walks may miss something by chance. A search that closes tells if none could meet it."""
        idle, dead = report._never_exercised()
        most = min(_SEARCHED_STATES, _SEARCHED_MOVES // len(report.fired))
        if not (idle or (dead and self.implementation)) or report.states > most:
            return report
        requirements = tuple(it for it in self.definition.requirements if it.id in idle)
        definition = replace(self.definition, requirements=requirements, symmetry=None)
        try:
            found = explore(definition, Limits(most, None, time, progress=False))[1]
        except SpecError:  # The spec uses `assume`.
            return report
        if not found.is_closed or found.violation or found.spot_checks:
            return report
        never_met, never_taken = found._never_exercised()
        return replace(report, _idle=never_met, _dead=tuple(it for it in dead if it in never_taken))

    def _check(self, settings: dict[str, Any]) -> CheckResult:
        settings = settings | {"max_failures": 1}  # A report has room for one violation.
        return run_now(check_subject(WalkSubject(self), settings, can_await=False))

    def _read(self, counts: Mapping[Any, int]) -> tuple[Semantics, Mapping[_Kind, Counter[int]]]:
        """The spec as if it had taken every walk itself, and the other counts by kind."""
        semantics = Semantics(self.definition)
        requirements = {it.id: it for it in semantics.definition.requirements}
        kinds: defaultdict[_Kind, Counter[int]] = defaultdict(Counter)
        for count, times in counts.items():
            if isinstance(count, int):
                semantics.moves[count].fired = times
            elif not (it := requirements.get(count.requirement)):
                kinds[count.kind][count.number] = times
            elif count.kind == "steps":
                it.triggered += count.number * times
            elif it.triggered < MOST_STATES:
                it.triggered += 1
        return semantics, kinds

    def _violation(self, result: CheckResult) -> Violation[Any]:
        route, broken, is_walked = result.sample or ([0], None, False)
        if not is_walked:
            return self._fatal(route, result.error)
        listener = Listener()
        blaming = listener.blaming(self.definition)
        with listener.running:
            if broken and broken.culprit != CONFORM:
                return self._endless(route, broken) or confirm(blaming, self.fault, route, broken)
            if not broken:  # So something failed beside a function, which may be the spec's.
                beside = confirm(blaming, self.fault, route, Broken("sample"))
                if beside.requirement != "sample":
                    return beside
            tracer, _ = retrace(blaming, self.fault, route)
        culprit = CONFORM if self.implementation else "sample"
        return Violation(culprit, tracer.trace(), result.error, _details=result._details.compared)

    def _endless(self, route: list[int], broken: Broken) -> Violation[Any] | None:
        """The fair loop or dead end in a walk, if that is how it broke."""
        if broken.error or not isinstance(self.definition.find(broken.culprit), Liveness):
            return None
        tracer, again = retrace(self.definition, self.fault, route)
        if again:
            return None
        states = [self.definition.initial[route[0]], *(step.after for step in tracer.steps)]
        graph = walk_graph(tracer.semantics, route, states)
        return liveness_violation(graph, self.definition, self.fault)

    def _fatal(self, route: list[int], error: BaseException | None) -> Violation[Any]:
        """The last step of the route, or a check of its result, hung or ended a worker."""
        unchecked = replace(self.definition, requirements=(), boundaries=(), symmetry=None)
        tracer, _ = retrace(unchecked, self.fault, route[:-1] or route)
        if len(route) > 1:
            tracer.record_attempt(
                tracer.semantics.moves[route[-1]], "it, or a check after it, was fatal"
            )
        return Violation("sample", tracer.trace(), error)

    def _deadlock_trace(self, first: CheckResult, settings: dict[str, Any]) -> Trace[Any] | None:
        """Take the same walks again with a deadlock as the failure, to have it shrunk."""
        seeker = replace(self, implementation=None, seek_deadlock=True)
        settings = settings | {"seed": first.seed, "tries": first.count, "store": False}
        settings.pop("replay", None)
        route, broken, _ = seeker._check(settings).sample or ((), None, False)
        if not broken or broken.culprit != DEADLOCK:
            return None
        return retrace(self.definition, self.fault, route)[0].trace()


class WalkSubject(Subject):
    """Its size is the number of steps. Its sample is a route, how that broke, and whether it ended.

    A walk that would be fatal is stopped before its last step, and so does not end.
    """

    def __init__(self, walks: Walks) -> None:
        self._walks, implementation = walks, walks.implementation
        names = ", ".join(action.name for action in walks.definition.actions)
        self.name = f"{'conformance to' if implementation else 'walks of'} {names}"
        watched = implementation and implementation.apply
        self.options = Options(watched=watched, replay_call="replay={token}")

    async def test(self, case: Case, args: Args) -> bool:
        walker = case.bound(self._replayer if case.is_replay else self._walker)
        route: list[int] = []
        states: list[State] = []
        broken: Broken | None = None
        is_walked = False
        case.get_sample = lambda: (route or [0], broken, is_walked)
        try:
            walker.walk(case, route, states)
        except Broken as raised:
            broken = raised
        is_walked = True
        walker.count(case, route, states)
        if (implementation := self._walks.implementation) and not broken:
            case.checkpoint()
            if departure := implementation.follow(walker.steps(route, states)):
                taken, broken = departure
                del route[taken + 1 :]
        if broken:
            case.cause = broken.culprit, type(broken.error).__qualname__
            if broken.culprit == CONFORM and broken.error:
                raise broken.error  # so that the check can watch a failed assert
        return not broken

    def _walker(self, source: Source) -> _Walker:
        return _Walker(self._walks, source, _AUDITS)

    def _replayer(self, source: Source) -> _Walker:
        """It audits every step, so that what one audit found is found again."""
        return _Walker(self._walks, source, inf)


class _Walker:
    """Takes walks from one source. What can be worked out once for all steps is kept here."""

    def __init__(self, walks: Walks, source: Source, audits: float) -> None:
        definition = walks.definition
        self._semantics = Semantics(definition, walks.fault, audits=audits)
        self._source, self._seek_deadlock = source, walks.seek_deadlock
        self._initial = source.pick(len(definition.initial))
        self._length = source.need_size()
        self._choose = chooser(source, [action.weight for action in definition.actions])
        self._numbers = {action.name: number for number, action in enumerate(definition.actions)}
        self._menu = lru_cache(_MOST_MENUS)(self._make_menu)
        self._key = self._semantics.key if definition.symmetry else None
        self._watchers = self._semantics.definition.all(StepRequirement)
        self._liveness = definition.all(Liveness)
        self._counts_of: dict[Hashable, list[_Count]] = {}

    def walk(self, case: Case, route: list[int], states: list[State]) -> None:
        """Add to `route` and `states` until the walk ends, or raises `Broken`."""
        semantics, counts = self._semantics, case.counts
        menu: _Menu | None = None

        def enabled() -> tuple[int, ...]:
            nonlocal menu
            moves = semantics.enabled(state) if is_inside else []
            if is_inside and not moves:
                self._note_dead_end(state, counts)
            menu = self._menu(*moves)
            return tuple(menu)

        route.append(self._initial())
        states.append(state := semantics.definition.initial[route[0]])
        case.checkpoint()
        is_inside, owed = self._visit(state, counts), 0
        try:
            for action in case.steps(self._length, self._choose, enabled, is_full=True):
                assert menu
                route.append((move := menu[action]()).index)
                case.checkpoint()
                state, owed = semantics.take(state, owed, move)
                states.append(state)
                is_inside = self._visit(state, counts)
            if menu != {}:
                enabled()  # The last step may have led to a dead end.
        finally:
            if owed:
                counts.append(_Count("owed", owed))
        if self._liveness:
            graph = walk_graph(semantics, route, states)
            for requirement in self._liveness:
                if graph.lasso(requirement):
                    raise Broken(requirement.id)

    def count(self, case: Case, route: list[int], states: list[State]) -> None:
        case.counts += route[1:]
        case.counts.append(_Count("depth", len(states) - 1))
        for requirement in self._watchers:
            case.counts.append(_Count("steps", requirement.triggered, requirement.id))
            requirement.triggered = 0
        if self._semantics.has_fault:
            case.counts.append(_Count("fault", 1))

    def steps(self, route: list[int], states: list[State]) -> list[Step[Any]]:
        moves = map(self._semantics.moves.__getitem__, route[1:])
        return [
            Step(move.action.name, move.arg, before, after)
            for move, before, after in zip(moves, states, states[1:], strict=False)
        ]

    def _make_menu(self, *enabled: Move) -> _Menu:
        # The argument is drawn even where there is no choice, so fewer choices mean fewer steps.
        return {
            self._numbers[name]: self._source.item(list(moves))
            for name, moves in groupby(enabled, lambda move: move.action.name)
        }

    def _visit(self, state: State, counts: list[Hashable]) -> bool:
        """Check and count a state, and say whether it is inside the boundary."""
        semantics = self._semantics
        try:
            known = self._counts_of.get(key := state if self._key is None else self._key(state))
        except TypeError as error:
            raise Broken("sample", error) from None  # A replay blames the step that made it.
        if known is not None:
            counts += known
            return semantics.visit(state)
        for requirement in semantics.goals:
            requirement.triggered = 0
        is_inside = semantics.visit(state)
        has_room = len(self._counts_of) < MOST_STATES
        number = _fingerprint(key) if has_room else 0
        new = [_Count("state" if is_inside else "pruned", number)]
        for requirement in semantics.goals:
            if requirement.triggered:
                new.append(_Count("met", number, requirement.id))
        if has_room:
            self._counts_of[key] = new
        counts += new
        return is_inside

    def _note_dead_end(self, state: State, counts: list[Hashable]) -> None:
        if self._semantics.is_terminal(state):
            return
        if self._seek_deadlock:
            raise Broken(DEADLOCK)
        known = self._counts_of.get(self._key(state) if self._key else state)
        counts.append(_Count("deadlock", known[0].number if known else 0))


def _distinct(states: Counter[int]) -> int:
    return min(len(states), MOST_STATES)


def _fingerprint(key: Hashable) -> int:
    """Unlike `hash`, this is the same in every process, and tells -1 from -2."""
    try:
        text = repr(key)
    except Exception:
        text = None
    # `show` is much slower, but it puts a set in order and looks inside a plain object.
    if text is None or "{" in text or " at 0x" in text:
        text = show(key, limit=_LONGEST_TEXT)
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
