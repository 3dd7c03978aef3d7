"""Holding a real implementation to a spec."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from propcheck.checking._outcome import is_assertion, is_interruption, skips_the_test
from propcheck.checking._truth import passes
from propcheck.reporting._comparison import Watch
from propcheck.reporting._progress import Progress
from propcheck.spec._declarations import Definition
from propcheck.spec._exploration import Exploration, Limits
from propcheck.spec._moves import Broken
from propcheck.spec._nodes import Nodes
from propcheck.spec._semantics import Semantics
from propcheck.spec._spec_report import SpecReport
from propcheck.spec._trace import CONFORM, Step, Violation
from propcheck.spec._walk import Walk, retrace


@dataclass(frozen=True)
class Implementation:
    create: Callable[[], Any]
    apply: Callable[[Any, Step[Any]], object]
    close: Callable[[Any], object] | None

    def follow(self, steps: list[Step[Any]]) -> tuple[int, Broken] | None:
        """Apply steps to a fresh instance. If it departs from them, say at which, and how."""
        taken = 0
        try:
            instance = self.create()
            try:
                for step in steps:
                    taken += 1
                    answer = self.apply(instance, step)
                    if answer is not None and not passes(answer, "apply"):
                        return taken, Broken(CONFORM)
            finally:
                if self.close:
                    self.close(instance)
        except BaseException as error:
            if not _is_failure(error):
                raise
            return taken, Broken(CONFORM, error)
        return None


def _is_failure(error: BaseException) -> bool:
    if is_interruption(error) or skips_the_test(error):
        return False
    return isinstance(error, Exception | SystemExit) or is_assertion(error)


def conform_everywhere(
    definition: Definition, implementation: Implementation, limits: Limits
) -> SpecReport[Any]:
    started = monotonic()
    exploration = Exploration(definition, limits)
    report = exploration.run()
    if report.violation:
        return report
    with Progress("Conforming", total=report.transitions, enabled=limits.progress) as progress:
        for done, (route, steps) in enumerate(
            _transitions(definition, exploration.nodes, report.is_closed)
        ):
            progress.update(done, f"depth {len(steps)}")
            if monotonic() >= exploration.deadline:
                report = replace(report, is_closed=False, _limit=f"time={limits.time}")
                break
            if departure := implementation.follow(steps):
                taken, broken = departure
                walk, _ = retrace(definition, None, route[: taken + 1])
                with Watch(implementation.apply, broken.error) as watch:
                    again = implementation.follow(walk.steps)
                compared = watch.lines if again and again[0] == taken else []
                violation = Violation(CONFORM, walk.trace(), broken.error, compared)
                report = replace(report, is_closed=False, violation=violation)
                break
    return replace(report, elapsed=monotonic() - started, _has_implementation=True)


def _transitions(
    definition: Definition, nodes: Nodes, is_closed: bool
) -> Iterator[tuple[list[int], list[Step[Any]]]]:
    """Each transition that the search took, at the end of a shortest path, nearest first."""
    semantics = Semantics(replace(definition, requirements=()))
    done: set[Hashable] = set()
    for node in range(1, nodes.current + is_closed):
        initial, *indices = nodes.route(node)
        walk = Walk(semantics, initial)
        for index in indices:
            walk.advance(semantics.moves[index])
        if (key := semantics.key(walk.state)) not in done:
            done.add(key)
            for move in walk.enabled():
                after, _ = semantics.take(walk.state, 0, move)
                last = Step(move.action.name, move.arg, walk.state, after)
                yield [*walk.route, move.index], [*walk.steps, last]
