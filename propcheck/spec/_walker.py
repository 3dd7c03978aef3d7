"""A random walk through a spec, as a subject of the run loop."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from hashlib import blake2b
from typing import Any

from propcheck.checking._case import Args, Case, Choose, chooser, current_case
from propcheck.checking._subject import Options, Subject
from propcheck.engine._source import Source
from propcheck.reporting._show import show
from propcheck.spec._conform import Implementation
from propcheck.spec._declarations import DEADLOCK, Definition, Fault, Goal, State
from propcheck.spec._moves import Broken, Move
from propcheck.spec._semantics import Semantics
from propcheck.spec._trace import CONFORM
from propcheck.spec._walk import Walk

# Counting distinct states stops here, so that a long run stays in constant memory.
MOST_STATES = 100_000


class Walker(Subject):
    """Its size is the number of steps. Its sample is a route, and how that broke."""

    def __init__(
        self,
        definition: Definition,
        fault: Fault | None,
        implementation: Implementation | None,
        seek_deadlock: bool,
    ) -> None:
        names = [action.name for action in definition.actions]
        self.name = f"{'conformance to' if implementation else 'walks of'} {', '.join(names)}"
        self._definition, self._fault = definition, fault
        self._implementation, self._seek_deadlock = implementation, seek_deadlock
        self._numbers = {name: number for number, name in enumerate(names)}
        self.options = Options(
            replay_call="replay={token}", watched=implementation and implementation.apply
        )
        self._fingerprints: dict[Hashable, int] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_semantics"}

    @cached_property
    def _semantics(self) -> Semantics:
        return Semantics(self._definition, self._fault)

    def _chooser(self, source: Source) -> Choose:
        return chooser(source, [action.weight for action in self._definition.actions])

    async def test(self, case: Case, args: Args) -> bool:
        for monitor in self._semantics.monitors:
            monitor.triggered = 0
        walk = Walk(self._semantics, case.source.pick(len(self._definition.initial))())
        route, broken = walk.route, None
        case.get_sample = lambda: (route, broken)
        try:
            self._take_steps(walk, case)
        except Broken as error:
            broken = error
        if self._implementation and not broken:
            case.checkpoint()
            if departure := self._implementation.follow(walk.steps):
                taken, broken = departure
                route = walk.route[: taken + 1]
        self._count(walk)
        case.cause = broken and (broken.culprit, type(broken.error).__qualname__)
        if broken and broken.culprit == CONFORM and broken.error:
            raise broken.error  # so that the run loop can watch a failed assert
        return not broken

    def _take_steps(self, walk: Walk, case: Case) -> None:
        source, enabled = case.source, dict[int, list[Move]]()

        def options() -> tuple[int, ...]:
            nonlocal enabled
            return tuple(enabled := self._options(walk))

        walk.start()
        for action in case.steps(
            source.need_size(), case.bound(self._chooser), options, is_full=True
        ):
            # Drawn even when there is only one, so that fewer choices always mean fewer steps.
            move = enabled[action][source.pick(len(enabled[action]))()]
            case.checkpoint()
            walk.advance(move)
        if enabled or not walk.steps:
            options()

    def _options(self, walk: Walk) -> dict[int, list[Move]]:
        """Take stock of where the walk is, and list the enabled moves by action."""
        fingerprint = self._fingerprint(walk.state)
        Counts.add("state" if walk.is_inside else "pruned", fingerprint)
        for index, goal in enumerate(self._semantics.monitors):
            if goal.triggered and isinstance(goal.requirement, Goal):
                Counts.add(f"met{index}", fingerprint)
                goal.triggered = 0
        enabled: dict[int, list[Move]] = {}
        for move in walk.enabled():
            enabled.setdefault(self._numbers[move.action.name], []).append(move)
        if not enabled and walk.is_inside and not self._semantics.is_terminal(walk.state):
            if self._seek_deadlock:
                raise Broken(DEADLOCK)
            Counts.add("deadlock", fingerprint)
        return enabled

    def _fingerprint(self, state: State) -> int:
        key = self._semantics.key(state)
        if key not in self._fingerprints and len(self._fingerprints) < MOST_STATES:
            # Unlike `hash`, this is the same in every process, and tells -1 from -2.
            text = show(key, limit=100_000).encode()
            self._fingerprints[key] = int.from_bytes(blake2b(text, digest_size=8).digest())
        return self._fingerprints.get(key, 0)

    def _count(self, walk: Walk) -> None:
        Counts.add("depth", len(walk.steps))
        for index in walk.route[1:]:
            Counts.add("move", index)
        for index, monitor in enumerate(self._semantics.monitors):
            Counts.add(f"triggered{index}", monitor.triggered)
        if walk.owed:
            Counts.add("owed", walk.owed)
        if self._semantics.has_fault:
            Counts.add("fault", 1)


class Counts:
    """What walks have counted, by kind and number."""

    def __init__(self, labels: Mapping[Any, int]) -> None:
        self._kinds: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for (kind, number), times in labels.items():
            self._kinds[kind][number] = times

    @staticmethod
    def add(kind: str, number: int) -> None:
        if case := current_case():
            case.counts.append((kind, number))

    def by_number(self, kind: str) -> Counter[int]:
        return self._kinds[kind]

    def distinct(self, kind: str) -> int:
        return min(len(self._kinds[kind]), MOST_STATES)

    def total(self, kind: str) -> int:
        return sum(number * times for number, times in self._kinds[kind].items())
