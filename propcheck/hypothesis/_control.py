"""The test that is running, and what its body and its strategies can say to it."""

from __future__ import annotations

import math
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from weakref import WeakSet

from propcheck.checking._case import Case, current_case
from propcheck.engine._source import Source
from propcheck.hypothesis._errors import UnsatisfiedAssumption, need
from propcheck.reporting._show import show

NO_RUNNER: Any = object()


class Context:
    """One run of a test, with all its cases."""

    def __init__(self, runner: object, *, uses_targets: bool) -> None:
        self.runner, self.uses_targets = runner, uses_targets
        self.case: Case | None = None
        self.early: Source | None = None  # while arguments are being drawn, their source
        self.drawing_time = 0.0  # in this case's body, which a deadline does not count
        self.is_over = False


class _Thread(threading.local):
    """Async plugins run a test's body in a `contextvars` context that was made before its case."""

    context: Context | None = None


here = _Thread()
_randoms: WeakSet[Any] = WeakSet()


def register_random(r: Any) -> None:
    is_random = all(hasattr(r, name) for name in ("seed", "getstate", "setstate"))
    need(is_random, "register_random needs seed, getstate and setstate, but got {}.", r)
    _randoms.add(r)


def seed_randoms(seed: int) -> None:
    random.seed(seed)
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed(seed)
    for each in _randoms or ():
        each.seed(seed)


@contextmanager
def entered(context: Context) -> Iterator[None]:
    """Cases seed the global random generators, so those are put back afterwards."""
    if "numpy" in sys.modules:
        __import__("numpy.random")  # which NumPy would otherwise load in the middle of a case
    states = [(each.setstate, each.getstate()) for each in (random, *_randoms)]
    if numpy := sys.modules.get("numpy.random"):
        states.append((numpy.set_state, numpy.get_state()))
    outer, here.context, context.is_over = here.context, context, False
    try:
        yield
    finally:
        here.context, context.is_over = outer, True
        for restore, state in states:
            restore(state)


def _case(call: str) -> Case | None:
    """`None` while an input is being drawn again for a report."""
    case = here.context.case if here.context else current_case()
    need(case or here.context, f"{call} was called while no test was running.")
    if case:
        case.is_used = True
    return case


def currently_in_test_context() -> bool:
    return bool(here.context or current_case())


def reject() -> NoReturn:
    raise UnsatisfiedAssumption


def assume(condition: object) -> bool:
    if not condition:
        raise UnsatisfiedAssumption
    return True


def note(value: object) -> None:
    # Only a replay is reported, so no other case needs the text.
    if (case := _case("note")) and (case.is_replay or not here.context):
        case.notes.append(value if isinstance(value, str) else show(value, limit=10_000))


def event(value: object, payload: object = "") -> None:
    if case := _case("event"):
        case.labels.append(f"{value}: {payload}" if payload != "" else str(value))


def target(observation: float, *, label: str = "") -> float:
    if not (isinstance(observation, int | float) and -math.inf < observation < math.inf):
        need(False, "target needs a finite int or float, but got {}.", observation)
    need(isinstance(label, str), "target needs text for its label.")
    if (case := _case("target")) and (not here.context or here.context.uses_targets):
        need(label not in case.scores, f"target got the label {label!r} twice in one case.")
        case.scores[label] = observation
    return observation
