"""A machine's commands on several threads at once, checked for linearizability.

That is: the model must give the same results in some order of the calls, in which a call that
returned before another began comes first (Herlihy and Wing, 1990).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from inspect import iscoroutine, iscoroutinefunction
from itertools import chain, count, islice
from typing import Any, NoReturn

from propcheck.checking._asserts import asserts
from propcheck.checking._case import Args, Case
from propcheck.checking._checkable import Checkable
from propcheck.checking._result import CheckResult, Erroneous
from propcheck.checking._runner import run_now
from propcheck.checking._truth import truth
from propcheck.engine._source import Skip
from propcheck.generators._copy import copy, equal_copy
from propcheck.machine._arguments import Kept, Shared, Side
from propcheck.machine._blueprint import Blueprint, Command, Saved
from propcheck.machine._run import (
    Plan,
    Raised,
    Run,
    agree,
    finished,
    is_allowed,
    is_upheld,
    need_two_objects,
    no_method,
    refuse_false,
    settled,
    told,
)
from propcheck.machine._subject import ENOUGH_RUNS, MachineSubject, listed, opening
from propcheck.probes._functions import function_of
from propcheck.races import _report
from propcheck.races._clock import recorded, retold
from propcheck.races._program import Actor, Program, between_calls, described, say
from propcheck.races._scheduler import unwatched
from propcheck.races._subject import Sampled, ScheduledSubject, remarked
from propcheck.reporting._document import Block, Listing, Phrase, Text
from propcheck.reporting._show import show
from propcheck.reporting._traceback import cut_lines

# The most calls on each thread, by the number of threads. More would have too many orders.
_MOST_CALLS = {2: 3, 3: 2, 4: 1, 5: 1, 6: 1}
_PREFIX_SHARE = 5  # The prefix has up to a fifth of `size`, since it is run again for each order.
_AT_ONCE = ("at once",)  # counts the runs in which two threads had calls
_NOT_COMPARED = (
    "There is no model, so only invariants, assertions and exceptions were checked.\n"
    "Hint: to check the results of the calls too, pass the class as model=."
)
_NEVER_AT_ONCE = (
    "No two commands ever ran at once.\n"
    "Hint: a command runs beside others only if its when= holds in every order of them. "
    "Check calls that block, as on a full queue, with a Race."
)


class Concurrently(Checkable):
    __slots__ = ("_blueprint", "_threads")

    def __init__(self, blueprint: Blueprint, threads: int) -> None:
        if threads not in _MOST_CALLS:
            raise ValueError(
                f"Machine.concurrently can have at most {max(_MOST_CALLS)} threads, but got "
                f"{threads}.\nHint: nearly every race needs only two or three."
            )
        has_asserts = any(asserts(command.actual) for command in blueprint.commands)
        if not (blueprint.model or blueprint.invariants or has_asserts):
            raise TypeError(
                "Machine.concurrently has no model, invariant or assert to judge a run by.\n"
                "Hint: pass the class as model= too, to compare it with itself on one thread."
            )
        self._blueprint, self._threads = blueprint, threads

    def __repr__(self) -> str:
        return f"<Machine {show(self._blueprint.name)} on {self._threads} threads>"

    def prove(self, *args: object, **options: object) -> NoReturn:
        """Refused, since each of the many lists of commands has thousands of schedules."""
        raise TypeError(
            "A concurrent machine has too many runs to prove.\n"
            "Hint: use check(), or write the calls that matter as a Race and prove that."
        )

    def _subject(self) -> _Subject:
        return _Subject(self._blueprint, self._threads)


@dataclass(eq=False)
class _Call:
    command: Command
    args: Args  # as they were drawn
    shared: Shared
    variable: str = ""  # that its result is saved in
    # What the real object did. The times are by a clock that ticks as each call begins or returns.
    began: int = 0
    returned: int = 0
    result: Any = None
    times: list[int] = field(default_factory=list)  # that it read, and that the model will read


class _Inapplicable(Exception):
    """A call's guard is false, or it takes a result that has not been saved."""


class _Side:
    """The real object or the model, and the results that it has saved."""

    def __init__(self, blueprint: Blueprint, *, is_model: bool, can_await: bool) -> None:
        self._blueprint, self._can_await = blueprint, can_await
        self._is_model = is_model and blueprint.model is not None
        self._saved: dict[str, object] = {}
        self.own = Side(is_model=self._is_model)
        self.target: Any = None

    async def make(self, starts: Args) -> None:
        make = (self._is_model and self._blueprint.model) or self._blueprint.actual
        self.target = await self.settled(make(*copy(starts)))

    async def close(self) -> None:
        if self._blueprint.close and not self._is_model:
            await self.settled(self._blueprint.close(self.target))

    async def settled(self, value: Any) -> Any:
        __tracebackhide__ = True
        if iscoroutine(value) and not self._can_await:
            value.close()
            raise TypeError(
                f"{value.__qualname__} is async, and its code has not run.\n"
                "Hint: give the command an `async def` function that awaits it."
            )
        return await settled(value, self._can_await)

    async def do(self, call: _Call, *, is_guarded: bool = False) -> Any:
        __tracebackhide__ = True
        command = call.command
        with unwatched():
            is_known = all(it.variable in self._saved for it in call.args if type(it) is Kept)
            if not is_known or (
                is_guarded and command.when and not truth(command.when(self.target))
            ):
                raise _Inapplicable
            args = [*map(self._own, command.args, call.args, call.shared.for_side(self.own))]
        function = command.model if self._is_model else command.actual
        method = (
            partial(function, self.target) if function else getattr(self.target, command.name, None)
        )
        method = method or no_method(command, self.target, self._is_model)
        try:
            value = await self.settled(method(*args))
        except Exception as error:
            if not is_allowed(command, error):
                raise
            return Raised(error)
        finished(command, self._is_model, value)
        self.save(call, value)
        return value

    def save(self, call: _Call, value: object) -> None:
        if call.variable:
            self._saved[call.variable] = value

    def _own(self, wanted: object, arg: object, own: object) -> object:
        if not isinstance(wanted, Saved) or not isinstance(arg, Kept):
            return own
        return self._saved.pop(arg.variable) if wanted._is_consumed else self._saved[arg.variable]


def _orders(
    threads: Sequence[Sequence[_Call]], dead_ends: set[Args], done: Args = ()
) -> Iterator[Args]:
    """The interleavings that respect real time, less those that start with a dead end."""
    heads = [calls[0] for calls in threads if calls]
    if not heads:
        yield done
    for call in sorted(heads, key=lambda it: it.returned):
        if any(done[:end] in dead_ends for end in range(len(done) + 1)):
            return
        if not any(other.returned < call.began for other in heads):
            rest = [calls[1:] if calls and calls[0] is call else calls for calls in threads]
            yield from _orders(rest, dead_ends, (*done, call))


@dataclass(eq=False)
class _History:
    """One case: its calls, and what came of them."""

    blueprint: Blueprint
    starts: Args
    is_async: bool
    is_reported: bool
    prefix: list[_Call] = field(default_factory=list)
    threads: list[list[_Call]] = field(default_factory=list)
    finding: list[Phrase] = field(default_factory=list)
    times: list[int] = field(default_factory=list)  # as for a call, of making the object
    clock: Iterator[int] = field(default_factory=partial(count, 1))

    def side(self, *, is_model: bool) -> _Side:
        return _Side(self.blueprint, is_model=is_model, can_await=self.is_async)

    def driven(self, function: Any) -> Any:
        """An async function as a program needs it."""
        return function if self.is_async else lambda *args: run_now(function(*args))

    def program(self) -> Program:
        kind = "task" if self.is_async else "thread"
        actors = [
            Actor(f"{kind} {number}", self.driven(partial(self._act, calls)), self.is_async)
            for number, calls in enumerate(filter(None, self.threads), 1)
        ]
        setup, holds, close = map(self.driven, (self._setup, self._holds, _Side.close))
        return Program(setup, actors, holds, close, has_loop=self.is_async, inputs=self)

    async def _setup(self) -> _Side:
        __tracebackhide__ = True
        actual = self.side(is_model=False)
        with recorded(self.times):
            await actual.make(self.starts)
        with suppress(_Inapplicable):  # The call that should have saved a result will disagree.
            for call in self.prefix:
                await self._record(call, actual)
        return actual

    async def _act(self, calls: Sequence[_Call], actual: _Side) -> None:
        __tracebackhide__ = True
        with suppress(_Inapplicable):
            for at, call in enumerate(calls):
                if at:
                    await between_calls()
                if self.is_reported:
                    say(f"calls {call.command.name}({listed(call.args)})")
                await self._record(call, actual)
                if self.is_reported:
                    say(f"{call.command.name} {told(call.result)}")

    async def _record(self, call: _Call, actual: _Side) -> None:
        __tracebackhide__ = True
        call.began = next(self.clock)
        with recorded(call.times):
            result = await actual.do(call)
        with unwatched():  # It may be a part of the object, which later calls change.
            call.result = result if call.variable or type(result) is Raised else equal_copy(result)
            call.shared.need_unchanged()
        call.returned = next(self.clock)
        if not self.blueprint.model and not self.blueprint.invariants:
            refuse_false(call.command, result)

    async def _holds(self, actual: _Side) -> bool:
        __tracebackhide__ = True
        with unwatched():
            if not self.blueprint.model:
                self.finding = await self._broken_invariant(actual, actual)
                return not self.finding
            threads = [[call for call in calls if call.returned] for calls in self.threads]
            dead_ends, furthest = set[Args](), -len(self.prefix) - 1
            for order in _orders(threads, dead_ends):
                reached, why = await self._compare(order, actual)
                if not why:
                    return True
                dead_ends.add(order[: max(0, reached + 1)])
                if reached > furthest:
                    furthest, self.finding = reached, why
            return False

    async def _compare(self, order: Sequence[_Call], actual: _Side) -> tuple[int, list[Phrase]]:
        """How many calls of an order agree with the model, and what then goes wrong."""
        __tracebackhide__ = True
        model = self.side(is_model=True)
        with retold(self.times):
            await model.make(self.starts)
        need_two_objects(actual.target, model.target)
        calls = [call for call in self.prefix if call.returned] + [*order]
        for at, call in enumerate(calls):
            why: list[Any] = []
            with retold(call.times):
                expected = await model.do(call)
            if not agree(call.command, call.result, expected, why, (actual.own, model.own)):
                reached, shown = (
                    at - len(self.prefix),
                    _shown(calls[len(self.prefix) : at + 1] or [call]),
                )
                results = [f"  actual {told(call.result)}", f"  model  {told(expected)}"]
                return reached, [f"The nearest is {shown}, on whose last call:", *results, *why]
        why = await self._broken_invariant(actual, model)
        return len(order), why and [f"The nearest is {_shown(order) or 'the prefix'}.", *why]

    async def _broken_invariant(self, actual: _Side, model: _Side) -> list[Any]:
        __tracebackhide__ = True
        sides = actual.target, model.own.as_for(actual.own, model.target)
        for invariant in self.blueprint.invariants:
            said: list[str] = []
            try:
                answer = await actual.settled(invariant.holds(*sides[: 1 + invariant.takes_model]))
            except AssertionError as error:
                answer, said = False, cut_lines(str(error).strip())  # in this order only
            if not is_upheld(invariant, answer, *sides):
                return [
                    f'The invariant "{invariant.name}" does not hold:',
                    f"  actual = {described(sides[0])}",
                    *[f"  model  = {described(sides[1])}"] * (model is not actual),
                    *said,
                ]
        return []


def _shown(calls: Sequence[_Call]) -> str:
    return ", ".join(f"{call.command.name}({listed(call.args)})" for call in calls)


class _Drawing(Run):
    """Draws the calls of a history, on the model alone."""

    def __init__(self, history: _History, case: Case, plan: Plan) -> None:
        super().__init__(history.blueprint, case, plan, history.starts)
        self._history, self._side = history, history.side(is_model=True)
        self._has_conditions = (
            bool(plan.guards) or not all(plan.is_simple) or any(plan.is_model_first)
        )

    async def draw(self, threads: int) -> None:
        __tracebackhide__ = True
        history, source = self._history, self._case.source
        with unwatched():
            await self._side.make(self.starts)
            self.model = self._side.target
            try:
                # Many races need a new object, so half of the runs have no prefix.
                most = source.need_size() // _PREFIX_SHARE * source.even(2)()
                is_sound = await self._fill(history.prefix, most)
                while is_sound and len(history.threads) < threads:
                    history.threads.append([])
                    is_sound = await self._fill(history.threads[-1], _MOST_CALLS[threads])
            finally:
                await self._side.close()

    async def _fill(self, calls: list[_Call], most: int) -> bool:
        """False if the last call raised, which the run itself is left to report."""
        __tracebackhide__ = True
        is_prefix = calls is self._history.prefix
        for at in self._case.steps(most, self._plan.choose, self.enabled, is_full=not is_prefix):
            command = self._blueprint.commands[at]
            start = len(self._case.source.choices)
            shared = self.shared(at, self.arguments(at, self._plan), start, self._side.own)
            calls.append(call := _Call(command, shared.shown, shared))
            try:
                if not is_prefix and self._has_conditions:
                    await self._need_every_order()
                value = await self._side.do(call)
            except (_Inapplicable, Skip) as refusal:
                if isinstance(refusal, Skip):
                    refusal.is_handled = True
                del calls[-1]
                continue
            except Exception:
                return False
            self.calls.append((command.name, call.args))
            self._case.counts.append(command.name)
            self._keep(command, call.args, value, value)
            call.variable = self.variables.get(len(self.calls) - 1, "")
            self._side.save(call, value)
        return True

    async def _need_every_order(self) -> None:
        """A call may join a thread only if all calls then apply, however the threads interleave."""
        __tracebackhide__ = True
        history = self._history
        for order in islice(_orders(history.threads, set()), 1, None):  # The first is being drawn.
            model = history.side(is_model=True)
            await model.make(self.starts)
            try:
                for call in chain(history.prefix, order):
                    await model.do(call, is_guarded=True)
            except Exception as error:
                raise _Inapplicable from error
            finally:
                await model.close()


class _Subject(ScheduledSubject):
    def __init__(self, blueprint: Blueprint, threads: int) -> None:
        super().__init__()
        self._machine = machine = MachineSubject(blueprint)
        self.name, self.binds = machine.name, machine.binds
        self.options = machine.options._replace(minds_probes=True)
        self._blueprint, self._threads = blueprint, threads
        self._plan = partial(Plan, blueprint)
        self._is_async: bool | None = None

    def program(self, case: Case, args: Args) -> Program:
        if self._is_async is None:
            self._is_async = self._has_async_commands(args)
        history = _History(self._blueprint, args, self._is_async, case.is_replay)
        draw = partial(_Drawing(history, case, case.bound(self._plan)).draw, self._threads)
        self.run_alone(Program(history.driven(draw), has_loop=self._is_async))
        case.counts += [_AT_ONCE] * (sum(map(bool, history.threads)) > 1)
        return history.program()

    def _has_async_commands(self, starts: Args) -> bool:
        """It must be known before the first call, so it goes by the names that functions use."""
        blueprint, targets = self._blueprint, list[object]()

        async def make() -> None:
            side = _Side(blueprint, is_model=False, can_await=True)
            await side.make(starts)
            targets.append(side.target)
            await side.close()

        functions = [it.actual for it in blueprint.commands if it.actual]
        if any(map(iscoroutinefunction, [blueprint.actual, blueprint.close, *functions])):
            return True
        self.run_alone(Program(make, has_loop=True))
        codes = [function.__code__ for function in map(function_of, functions) if function]
        names = [it.name for it in blueprint.commands if not it.actual]
        names += [name for code in codes for name in code.co_names]
        return any(iscoroutinefunction(getattr(type(targets[0]), name, None)) for name in names)

    def inputs(self, program: Program, args: Args) -> Args:
        history: _History = program.inputs
        return tuple((it.command.name, it.args) for it in chain(history.prefix, *history.threads))

    def show(self, sample: Args) -> Sequence[Block] | None:
        if not isinstance(sample, Sampled):
            return []
        history: _History = sample.program.inputs
        finding = history.finding
        if finding and self._blueprint.model:
            finding = [Text("No order of these calls agrees with the model.", "bad"), *finding]
        script = [Text(line, "code") for line in self._script(history, sample.program)]
        return [Listing(script), *_report.blocks(sample.run), Listing(finding)]

    def _script(self, history: _History, program: Program) -> Iterator[str]:
        is_awaited = iscoroutinefunction(self._blueprint.actual)
        variable, made = opening(self._blueprint, history.starts, None, is_awaited)

        def lines(calls: Sequence[_Call], indent: str) -> Iterator[str]:
            for call in calls:
                target = f"{call.variable} = " * bool(call.variable)
                is_news = call.returned and call.result is not None and not call.variable
                yield (
                    f"{indent}{target}{variable}.{_shown([call])}"
                    + f"  # {told(call.result)}" * bool(is_news)
                )

        yield made
        yield from lines(history.prefix, "")
        for actor, calls in zip(program.actors, filter(None, history.threads), strict=True):
            yield f"{actor.name}:"
            yield from lines(calls, "    ")

    def conclude(self, result: CheckResult) -> CheckResult:
        result = self._machine.conclude(super().conclude(result))
        if result and not self._blueprint.model:
            result = remarked(result, Text(_NOT_COMPARED, "warn"))
        if not result or result._details.counts.get(_AT_ONCE) or result.count < ENOUGH_RUNS:
            return result
        return result._as(Erroneous, _NEVER_AT_ONCE)
