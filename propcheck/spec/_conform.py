"""Holding a real implementation to a spec."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from propcheck.checking._case import Args, Case
from propcheck.checking._outcome import (
    Failure,
    SkipsTheTest,
    is_assertion,
    is_interruption,
    skips_the_test,
)
from propcheck.checking._runner import Runner, run_now
from propcheck.checking._subject import Subject
from propcheck.checking._truth import SpecError, passes
from propcheck.engine._source import Rejected, Skip
from propcheck.reporting._comparison import Watch
from propcheck.reporting._progress import Progress
from propcheck.spec._declarations import Action, Broken, Definition
from propcheck.spec._handlers import compares
from propcheck.spec._report import CONFORM, SpecReport, Step, Violation
from propcheck.spec._search import Limits, Nodes, explore
from propcheck.spec._states import Whole
from propcheck.spec._step import Semantics, Tracer, retrace


@dataclass(frozen=True)
class Implementation:
    create: Callable[[], Any]
    apply: Callable[[Any, Step[Any]], object]
    close: Callable[[Any], object] | None
    actions: tuple[Action, ...]
    _compares: dict[type, bool] = field(default_factory=dict)  # whether `apply` does, by instance

    def follow(self, steps: list[Step[Any]]) -> tuple[int, Broken] | None:
        """Apply steps to a fresh instance. If it departs from them, say at which, and how."""
        taken = 0
        try:
            instance = self.create()
            try:
                for step in steps:
                    taken += 1
                    answer = self.apply(instance, step)
                    if answer is None:
                        self._need_comparison(instance)
                    elif answer is not True and not passes(answer, "apply"):
                        return taken, Broken(CONFORM)
            finally:
                if self.close:
                    self.close(instance)
        except BaseException as error:
            if not _is_failure(error):
                raise
            return taken, Broken(CONFORM, error)
        return None

    def _need_comparison(self, instance: object) -> None:
        if (kind := type(instance)) not in self._compares:
            names = [action.name for action in self.actions]
            self._compares[kind] = compares(self.apply, instance, names)
        if not self._compares[kind]:
            raise SpecError(
                "apply returned None, and no assert or raise was found that checks the step.\n"
                "Hint: is a return missing? Return whether the implementation agrees with "
                "step.after. If apply checks in some other way, end it with `return True`."
            )


def _is_failure(error: BaseException) -> bool:
    if is_interruption(error) or skips_the_test(error):
        return False
    return isinstance(error, Exception | SystemExit) or is_assertion(error)


class _PathSubject(Subject):
    """Its case holds an implementation to one given path of steps."""

    name = CONFORM

    def __init__(self, implementation: Implementation) -> None:
        self._implementation = implementation
        self._runner = Runner(self, None, size=0, can_await=False)
        self._steps: list[Step[Any]] = []

    async def test(self, case: Case, args: Args) -> bool:
        if not (departure := self._implementation.follow(self._steps)):
            return True
        case.cause, broken = departure
        if broken.error:
            raise broken.error
        return False

    def failure(self, steps: list[Step[Any]]) -> Failure | None:
        """Its `cause` is the number of steps up to the departure, unless only a thread failed."""
        self._steps = steps
        try:
            outcome = run_now(self._runner.run([]))
        except SkipsTheTest as skip:
            raise skip.args[0] from None
        except (Skip, Rejected):
            raise SpecError(
                "Spec.conform with exhaustive=True tries every transition, so the implementation "
                "cannot use draw or assume.\nHint: put the choice in an action's over=, and the "
                "condition in its when=."
            ) from None
        return outcome.failure if outcome else None


def conform_everywhere(
    definition: Definition, implementation: Implementation, limits: Limits
) -> SpecReport[Any]:
    search, report = explore(definition, limits)
    if report.violation:
        return report
    subject = _PathSubject(implementation)
    transitions = _transitions(definition, search.nodes, report.is_closed)
    with Progress("Conforming", total=report.transitions, enabled=limits.progress) as progress:
        for done, (route, steps) in enumerate(transitions):
            progress.update(done, f"depth {len(steps)}")
            if limits.has_no_time_left():
                report = report._timed_out(limits.time)
                break
            if failure := subject.failure(steps):
                taken = failure.cause if isinstance(failure.cause, int) else len(steps)
                tracer, _ = retrace(definition, None, route[: taken + 1])
                with Watch(implementation.apply, failure.error) as watch:
                    again = subject.failure(tracer.steps)
                compared = watch.lines if again and again.cause == failure.cause else []
                violation = Violation(
                    CONFORM, tracer.trace(), failure.error, _details=compared, _notes=failure.notes
                )
                report = report._violated(violation)
                break
    return replace(report, elapsed=monotonic() - limits.started, _has_implementation=True)


def _transitions(
    definition: Definition, nodes: Nodes, is_closed: bool
) -> Iterator[tuple[list[int], list[Step[Any]]]]:
    """Each transition that the search took, at the end of a shortest path, nearest first."""
    semantics = Semantics(replace(definition, requirements=()))
    key_of: Callable[[Any], Hashable] = Whole if nodes.key is Whole else semantics.key
    done: set[Hashable] = set()
    for node in range(1, nodes.current + is_closed):
        route = nodes.route(node)
        tracer = Tracer(semantics, definition.initial[route[0]])
        for index in route[1:]:
            tracer.advance(semantics.moves[index])
        if (key := key_of(tracer.state)) not in done:
            done.add(key)
            for move in tracer.enabled():
                after, _ = semantics.take(tracer.state, 0, move)
                last = Step(move.action.name, move.arg, tracer.state, after)
                yield [*route, move.index], [*tracer.steps, last]
