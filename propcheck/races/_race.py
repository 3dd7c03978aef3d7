"""`Race`: the front for running threads and tasks in many orders."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from itertools import chain, count
from math import inf
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, TypeVar, overload

from propcheck._validate import (
    need_count,
    need_functions,
    need_name,
    no_attribute,
    not_callable,
    without_none,
)
from propcheck.checking._asserts import need_asserts
from propcheck.checking._case import Args, Case
from propcheck.checking._checkable import Checkable
from propcheck.checking._predicate import parameter_names
from propcheck.checking._proof import prove
from propcheck.checking._result import CheckResult, Erroneous
from propcheck.checking._subject import Options
from propcheck.generators._base import Bind
from propcheck.generators._copy import equal_copy
from propcheck.races._program import CLOSE, FINALLY, SETUP, Actor, Program
from propcheck.races._subject import EverySchedule, ScheduledSubject, remarked
from propcheck.reporting._document import Text
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from propcheck.generators._arbitrary import Arbitrary

S = TypeVar("S")
T = TypeVar("T")

_ALONE = (
    "Its one actor started no thread or task and used no time, so nothing could race.\n"
    "Hint: each call returns a new Race, so write race = race.thread(fn) to add another."
)
_SHARED = (
    "setup returned the same object twice, so a run may have seen what an earlier one left.\n"
    "Hint: make new state in setup, or reset all of it there."
)


class _Declared(NamedTuple):
    name: str
    program: Program
    binds: tuple[Bind[Any], ...] = ()


class Race(Checkable, Generic[S]):
    """Runs threads or asyncio tasks on shared state, in a different order for each try.

    Start with `Race.def_`. A race is immutable: each declaration returns a new one. The result of
    one that fails has a `schedule`, which is shrunk to the fewest preemptions.
    """

    __slots__ = ("_declared",)

    def __init__(self, declared: _Declared) -> None:
        if not isinstance(declared, _Declared):
            raise not_callable(self, "Race.def_(name, setup)")
        self._declared = declared

    @overload
    @staticmethod
    def def_(
        name: str,
        setup: Callable[..., Awaitable[T]],
        *,
        close: Callable[[T], object] | None = None,
        trace: Iterable[str] = (),
        lag: float = 0.1,
    ) -> Race[T]: ...

    @overload
    @staticmethod
    def def_(
        name: str,
        setup: Callable[..., T],
        *,
        close: Callable[[T], object] | None = None,
        trace: Iterable[str] = (),
        lag: float = 0.1,
    ) -> Race[T]: ...

    @staticmethod
    def def_(
        name: str,
        setup: Callable[..., Any],
        *,
        close: Callable[[Any], object] | None = None,
        trace: Iterable[str] = (),
        lag: float = 0.1,
    ) -> Race[Any]:
        """`setup()` makes the shared state for each run, and `close(state)` ends it.

        Threads switch inside your code and installed packages, and inside the modules of the
        standard library that `trace` names. An actor may start up to `lag` seconds of virtual time
        late, and a timer may overtake it by as much.
        """
        need_name("Race.def_", name)
        need_functions("Race.def_", None, setup=setup)
        need_functions("Race.def_", "state", **without_none(close=close))
        is_number = isinstance(lag, int | float) and not isinstance(lag, bool)
        if not is_number or not 0 <= lag < inf:
            raise (ValueError if is_number else TypeError)(
                f"Race.def_ got lag={show(lag)}.\nHint: give a number of seconds, 0 or more."
            )
        return Race(_Declared(name, Program(setup, close=close, trace=_modules(trace), lag=lag)))

    def for_all(self, *generators: Arbitrary[Any] | TypeForm[Any]) -> Race[S]:
        """Draw arguments for each run's `setup`. They shrink together with the schedule."""
        from propcheck.hints._resolve import as_generator

        binds = tuple(as_generator("Race.for_all", each)._bind for each in generators)
        parameter_names("The setup of a race", self._declared.program.setup, len(binds))
        return Race(self._declared._replace(binds=binds))

    def thread(self, fn: Callable[[S], object], name: str | None = None) -> Race[S]:
        """Call `fn(state)` in a thread of its own. It may start more threads."""
        if inspect.iscoroutinefunction(fn):
            raise TypeError(
                f"Race.thread got the async function {show(fn)}.\nHint: add it with task."
            )
        return self._with_actor("thread", fn, name)

    def task(self, async_fn: Callable[[S], Awaitable[object]], name: str | None = None) -> Race[S]:
        """Await `async_fn(state)` in a task. All tasks share one loop, which also runs `setup`."""
        return self._with_actor("task", async_fn, name)

    def finally_(self, holds: Callable[[S], object]) -> Race[S]:
        """`holds(state)` must be true once all actors have ended. It may use `assert` instead."""
        need_functions("Race.finally_", "state", holds=holds)
        if self._declared.program.holds:
            raise TypeError(
                f"{self!r} has a finally_ already.\nHint: put both conditions in one function."
            )
        return self._with(holds=holds)

    def prove(
        self, preemptions: int = 2, *, size: int | None = None, limit: int = 1_000_000
    ) -> CheckResult:
        """Try every schedule with at most that many preemptions, for every input of `for_all`.

        Generators that depend on the size need one. The result is erroneous if there are more than
        `limit` schedules.
        """
        search = partial(EverySchedule, bound=need_count("prove", "preemptions", preemptions))
        return prove(self._subject(), size, limit, search, timeout=None)

    def __repr__(self) -> str:
        return f"<Race {show(self._declared.name)}>"

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise no_attribute(self, name)

    def _with(self, **changes: Any) -> Race[S]:
        return Race(self._declared._replace(program=self._declared.program._replace(**changes)))

    def _with_actor(self, kind: str, function: Callable[[S], object], name: str | None) -> Race[S]:
        call, program = f"Race.{kind}", self._declared.program
        need_functions(call, "state", **{"its actor": function})
        taken = [SETUP, FINALLY, CLOSE, *(actor.name for actor in program.actors)]
        if name is None:
            own = getattr(function, "__name__", "")
            numbers = count(len(program.actors) + 1)
            numbered = (f"{own if own.isidentifier() else kind} {number}" for number in numbers)
            name = next(it for it in chain([own] * own.isidentifier(), numbered) if it not in taken)
        actor = Actor(need_name(call, name, taken), function, kind == "task")
        has_loop = program.has_loop or actor.is_task
        return self._with(actors=(*program.actors, actor), has_loop=has_loop)

    def _subject(self) -> _RaceSubject:
        if not self._declared.program.actors:
            raise ValueError(f"{self!r} has no actors.\nHint: add some with .thread or .task.")
        return _RaceSubject(self._declared)


class _RaceSubject(ScheduledSubject):
    def __init__(self, declared: _Declared) -> None:
        self.name, self._program, self.binds = declared
        setup, actors, holds = self._program[:3]
        super().__init__(self._program.trace)
        code = [setup, *(actor.function for actor in actors), *filter(None, [holds])]
        for function in code:
            need_asserts(f"The race {self.name!r}", function)
        names = parameter_names("The setup of a race", setup, len(self.binds))
        self.options = Options(parameters=names, code=code, watched=holds, minds_probes=True)

    def conclude(self, result: CheckResult) -> CheckResult:
        result, gaps = super().conclude(result), self.gaps
        if not result:
            return remarked(result, Text(_SHARED, "warn")) if gaps.shares_state else result
        if gaps.is_alone:
            return result._as(Erroneous, _ALONE)
        result = remarked(result, *(Text(it, "warn") for it in gaps.of_a_pass(self._program.lag)))
        if not result.is_proved:
            return result
        traced = ", ".join(self._program.trace)
        bounds = (
            f"That is with lag={self._program.lag:g}, and with no switch inside C code or the "
            f"standard library{f' but for {traced}' * bool(traced)}."
        )
        return remarked(result, bounds, *gaps.of_a_proof())

    def program(self, case: Case, args: Args) -> Program:
        # A proof runs the same arguments many times.
        return self._program._replace(setup=partial(self._program.setup, *equal_copy(args)))


def _modules(trace: Any) -> tuple[str, ...]:
    is_several = isinstance(trace, Iterable) and not isinstance(trace, str)
    names = tuple(
        it.__name__ if inspect.ismodule(it) else it for it in (trace if is_several else [trace])
    )
    for name in names:
        if name in ("threading", "enum"):
            raise ValueError(
                f"Race.def_ cannot trace {name}, which the scheduler is built on.\n"
                "Hint: leave it out. Locks, conditions and threads are scheduled anyway."
            )
        if not isinstance(name, str) or name.partition(".")[0] not in sys.stdlib_module_names:
            raise (ValueError if isinstance(name, str) else TypeError)(
                f"Race.def_ got {show(name)} in trace, which names no module of the standard "
                'library.\nHint: write trace=["collections"], say. Other code is followed anyway.'
            )
    return names
