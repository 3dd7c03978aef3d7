"""One run of a machine's commands, on the real object and its model."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from enum import Enum
from functools import cached_property
from inspect import isasyncgen, isawaitable, iscoroutine, isgenerator
from typing import Any, NamedTuple, TypeAlias

from propcheck.checking._asserts import asserts, need_asserts
from propcheck.checking._case import Args, Case, chooser, is_boolean
from propcheck.checking._truth import passes, truth
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import Draw, Rejected, Skip, Source
from propcheck.generators._base import Generator, need_generator
from propcheck.generators._combinators import joined
from propcheck.generators._copy import copy
from propcheck.generators._same import PLAIN, first_difference, same
from propcheck.machine._arguments import Alone, Kept, Objects, Shared, Side
from propcheck.machine._blueprint import Blueprint, Command, Dependent, Invariant, Saved
from propcheck.reporting._document import Phrase, Text
from propcheck.reporting._show import show
from propcheck.reporting._traceback import cut_lines

RAISED = "raised"  # counted as (RAISED, name), beside the name of each command that ran
_FINISHED = PLAIN | {list, tuple, dict, set}  # results that hold no code still to be run

Code: TypeAlias = tuple[bool, Callable[..., Any] | None]  # whether it is the model's, and its code
# A command, the draw of its arguments if they are all generators, and its sides in order.
Step: TypeAlias = tuple[Command, Draw[Args] | None, list[Code]]


def _age(kept: Kept) -> tuple[int, str]:
    """Sorts those of one name by their numbers, and so in the order of their saving."""
    return len(kept.variable), kept.variable


class Raised(NamedTuple):
    """In place of a side's value: an exception that `raises=` allows."""

    error: Exception


class Plan:
    """What all the runs of a machine on one source share, worked out once."""

    def __init__(self, blueprint: Blueprint, source: Source) -> None:
        self._blueprint, self.source, commands = blueprint, source, blueprint.commands
        self.may_lack_asserts = bool(sys.flags.optimize)
        self.choose = chooser(source, [command.weight for command in commands])
        self.everything = tuple(range(len(commands)))
        self.guards = [
            (at, command.when, _needs(command))
            for at, command in enumerate(commands)
            if command.when or _needs(command)
        ]
        self.draws: list[list[Any]] = [
            [arg._bind(source) if isinstance(arg, Generator) else arg for arg in command.args]
            for command in commands
        ]
        self.is_simple = [all(isinstance(a, Generator) for a in it.args) for it in commands]
        self.picked = [
            [at for at, arg in enumerate(it.args) if isinstance(arg, Dependent)] for it in commands
        ]
        # A side that may skip the step goes first, so that the other has changed nothing yet.
        self.is_model_first = [
            "assume" in _names(command.model or getattr(blueprint.model, command.name, None))
            for command in commands
        ]
        self.steps: list[Step] = [
            (
                command,
                joined(self.draws[at]) if self.is_simple[at] else None,
                _sides(blueprint, command, self.is_model_first[at]),
            )
            for at, command in enumerate(commands)
        ]

    @cached_property
    def replay(self) -> tuple[ReplaySource, Plan]:
        """For drawing a step's arguments a second time."""
        source = ReplaySource(self.source.size)
        return source, Plan(self._blueprint, source)


def _sides(blueprint: Blueprint, command: Command, is_model_first: bool) -> list[Code]:
    sides = [(False, command.actual), (True, command.model)][: 2 if blueprint.model else 1]
    return sides[::-1] if is_model_first else sides


def _names(function: object) -> Sequence[str]:
    return getattr(getattr(function, "__code__", None), "co_names", ())


def need_method_asserts(blueprint: Blueprint, actual: object, model: object) -> None:
    """Refuse the methods of these classes that do the checking, if `-O` took their asserts."""
    methods = []
    for command in blueprint.commands:
        for is_model, function in _sides(blueprint, command, is_model_first=False):
            for name in _names(function) if function else [command.name]:
                method = getattr(model if is_model else actual, name, None)
                # Where something else judges a run, the asserts of a library are its own business.
                file = getattr(getattr(method, "__code__", None), "co_filename", "")
                is_judge = not blueprint.invariants or file == command.location.file
                methods += [method] * (is_model or (is_judge and not blueprint.model))
    for method in filter(None, methods):
        need_asserts(f"The machine {blueprint.name!r}", method)


def _needs(command: Command) -> list[tuple[str, int]]:
    """How many results of each name must be there for the command's arguments."""
    gone, needs = Counter[str](), {}
    for arg in command.args:
        if isinstance(arg, Saved):
            needs[arg.name] = gone[arg.name] + 1
            gone[arg.name] += arg._is_consumed
    return [*needs.items()]


class Run:
    """It also keeps what a report needs. `comments` and the like go by position in `calls`."""

    def __init__(self, blueprint: Blueprint, case: Case, plan: Plan, starts: Args) -> None:
        self._blueprint, self._case, self._plan = blueprint, case, plan
        self._saved: defaultdict[str, list[Kept]] = defaultdict(list)
        self._serials: dict[str, int] = {}
        self._objects, self._own = Objects(), (Side(is_model=False), Side(is_model=True))
        self.actual: Any = None
        self.model: Any = None
        self.starts = starts
        self.is_made_async = False
        self.calls: list[tuple[str, Args]] = []
        self.raised: dict[int, str] = {}
        self.awaited: set[int] = set()
        self.variables: dict[int, str] = {}
        self.drawn: dict[int, int] = {}  # how many draws came before a call
        self.finding: list[Phrase] = []

    async def holds(self) -> bool:
        blueprint = self._blueprint
        ours = theirs = starts = self.starts and copy(self.starts)
        if blueprint.model and not PLAIN.issuperset(map(type, starts)):
            # `copy` keeps the sentinels, and the sides share no more than those.
            given = Shared(starts, self._objects, self._own[True], self.starts.__getitem__)
            ours, theirs = map(given.for_side, self._own)
        made = blueprint.actual(*ours)
        self.model = self.actual = await self._settled(made)
        self.is_made_async = self.actual is not made
        try:
            if blueprint.model:
                self.model = await self._settled(blueprint.model(*theirs))
                need_two_objects(self.actual, self.model)
            case, plan = self._case, self._plan
            if plan.may_lack_asserts:
                need_method_asserts(blueprint, type(self.actual), type(self.model))
                plan.may_lack_asserts = False
            if not await self._invariants_hold():
                return False
            enabled = self.enabled if plan.guards else lambda: plan.everything
            chosen = case.steps(case.source.need_size(), plan.choose, enabled)
            holds = await self._take(chosen)
            self._objects.need_unchanged()
            return holds
        finally:
            if blueprint.close:
                await self._settled(blueprint.close(self.actual))

    def enabled(self) -> tuple[int, ...]:
        enabled = self._plan.everything
        for at, when, needs in self._plan.guards:
            if (needs and any(len(self._saved[name]) < count for name, count in needs)) or (
                when
                and (answer := when(self.model)) is not True
                and (answer is False or not truth(answer))
            ):
                place = enabled.index(at)
                enabled = enabled[:place] + enabled[place + 1 :]
        return enabled

    def arguments(self, at: int, plan: Plan) -> Args:
        """Draw those of one command. A saved result is given as its `Kept`."""
        source, args, gone = plan.source, list[Any](), list[Kept]()
        for arg in plan.draws[at]:
            if isinstance(arg, Saved):
                # The shrinker's _may_be_an_age knows this choice by its bounds.
                # The newest is simplest, so a choice keeps its meaning when an older one goes.
                kept = self._saved[arg.name]
                kept = [each for each in kept if each not in gone] if gone else kept
                args.append(kept[-1 - source.pick(len(kept))()])
                gone += args[-1:] * arg._is_consumed
            elif isinstance(arg, Dependent):
                earlier = [it.model if type(it) is Kept else copy(it) for it in args[: arg.takes]]
                generator: Any = arg.function(self.model, *earlier)
                if not isinstance(generator, Generator):
                    call = f"Machine.command({self._blueprint.commands[at].name!r})"
                    need_generator(call, generator, "its argument function to return a generator")
                args.append(generator._draw(source))
            else:
                args.append(arg())
        return tuple(args)

    def shared(self, at: int, args: Args, start: int, model: Side) -> Shared:
        """A command's arguments, which were drawn by the choices from `start` on."""
        drawn: list[Args] = []

        def again(position: int) -> object:
            if not drawn:
                source, plan = self._plan.replay
                source.load([*self._plan.source.choices[start:]], nested=False)
                try:
                    drawn.append(self.arguments(at, plan))
                except (Exception, Rejected):  # It depends on more than its choices.
                    drawn.append((None,) * len(args))
            return drawn[0][position]

        return Shared(args, self._objects, model, again, self._plan.picked[at])

    async def _take(self, chosen: Iterable[int]) -> bool:
        """One loop for all the steps, since a coroutine for each would cost more than most do."""
        case, calls, actual, model = self._case, self.calls, self.actual, self.model
        steps, invariants = self._plan.steps, self._blueprint.invariants
        has_model, is_watched = bool(self._blueprint.model), case.is_replay or case.on_checkpoint
        choices, own_sides = self._plan.source.choices, self._own
        for at in chosen:
            command, draw, sides = steps[at]
            start = len(choices)
            try:
                args = draw() if draw else self.arguments(at, self._plan)
            except Exception:
                self.finding = [
                    Text(f'The arguments of "{command.name}" could not be drawn.', "bad"),
                    "Hint: if the command does not apply in this state, guard it with when=.",
                ]
                raise
            shared: Shared | Alone | None = None
            for arg in args:
                if type(arg) not in PLAIN:
                    shared = (
                        self.shared(at, args, start, own_sides[1]) if has_model else Alone(args)
                    )
                    break
            calls.append((command.name, shared.shown if shared else args))
            case.counts.append(command.name)
            if is_watched:
                self.drawn[len(calls) - 1] = len(case.draws)
                case.checkpoint()
            ours = theirs = None
            try:
                for is_model, function in sides:
                    target = model if is_model else actual
                    own = shared.for_side(own_sides[is_model]) if shared else args
                    if not function:
                        # Looked up first, so that `raises=` cannot hide one that is not there.
                        method: Any = getattr(target, command.name, None)
                        method = method or no_method(command, target, is_model)
                    try:
                        value = function(target, *own) if function else method(*own)
                    except Exception as error:
                        value = self._allowed(command, is_model, error)
                    if type(value) not in _FINISHED:
                        value = await self._finished(command, is_model, value)
                    if is_model:
                        theirs = value
                    else:
                        ours = value
                        if shared:
                            shared.need_unchanged()
            except Skip as skip:
                if is_model != sides[0][0]:
                    raise  # the other side has changed, so only the whole run can be skipped
                skip.is_handled = True
                del calls[-1], case.counts[-1]
            else:
                if has_model:
                    is_quick = type(ours) in PLAIN and type(theirs) in PLAIN and ours == theirs
                    if (command.compare or not is_quick) and not self._agree(command, ours, theirs):
                        return False
                elif ours is not None and not self._blueprint.invariants:
                    refuse_false(command, ours)
                if shared or command.saves or type(ours) is Raised:
                    self._keep(command, args, ours, theirs if has_model else ours)
            for invariant in invariants:
                holds, seen = invariant.holds, self._seen() if own_sides[1].copies else model
                answer = holds(actual, seen) if invariant.takes_model else holds(actual)
                if answer is not True and not await self._is_true(invariant, answer):
                    return False
        return True

    def _seen(self) -> Any:
        """The model, as an invariant sees it."""
        return self._own[True].as_for(self._own[False], self.model)

    def _allowed(self, command: Command, is_model: bool, error: Exception) -> Raised:
        if is_allowed(command, error):
            return Raised(error)
        if not isinstance(error, AssertionError):
            self.finding = [
                Text(f'The {_SIDES[is_model]} side raised on the last "{command.name}".', "bad"),
                "Hint: if that is intended, list it in raises=, or avoid it with when=.",
            ]
        raise error

    async def _finished(self, command: Command, is_model: bool, value: Any) -> Any:
        if self._case.can_await and isawaitable(value):
            if not is_model:
                self.awaited.add(len(self.calls) - 1)
            try:
                value = await value
            except Exception as error:
                return self._allowed(command, is_model, error)
        return finished(command, is_model, value)

    def _agree(self, command: Command, ours: Any, theirs: Any) -> bool:
        why: list[str] = []
        if agree(command, ours, theirs, why, self._own):
            return True
        self._case.cause = f'the two sides disagree on "{command.name}"'
        self.finding = [
            Text(f'The two sides disagree on the last "{command.name}":', "bad"),
            f"  actual {told(ours)}",
            f"  model  {told(theirs)}",
            *why,
        ]
        if where := first_difference(ours, theirs):
            self.finding.append(f"  They first differ {where}.")
        kind: Any = type(ours)
        is_singleton = ours is None or isinstance(ours, Enum | type)
        if not is_singleton and kind.__eq__ is object.__eq__ and not command.compare:
            self.finding.append(
                "Hint: == compares these by identity. Return plain data, such as a list."
            )
        return False

    def _keep(self, command: Command, args: Args, ours: object, theirs: object) -> None:
        for wanted, arg in zip(command.args, args, strict=True):
            if isinstance(wanted, Saved) and wanted._is_consumed:
                kept = self._saved[wanted.name]
                del kept[bisect_left(kept, _age(arg), key=_age)]
        if isinstance(ours, Raised):
            self.raised[len(self.calls) - 1] = type(ours.error).__name__
            self._case.counts.append((RAISED, command.name))
        elif command.saves:
            name = command.saves.name
            self._serials[name] = self._serials.get(name, 0) + 1
            self._saved[name].append(Kept(f"{name}{self._serials[name]}", ours, theirs))
            self.variables[len(self.calls) - 1] = self._saved[name][-1].variable

    async def _invariants_hold(self) -> bool:
        for invariant in self._blueprint.invariants:
            answer = invariant.holds(*(self.actual, self._seen())[: 1 + invariant.takes_model])
            if answer is not True and not await self._is_true(invariant, answer):
                return False
        return True

    async def _is_true(self, invariant: Invariant, answer: object) -> bool:
        if is_upheld(invariant, await self._settled(answer), self.actual, self.model):
            return True
        self._case.cause = f'the invariant "{invariant.name}" does not hold'
        self.finding = [
            Text(f'The invariant "{invariant.name}" does not hold:', "bad"),
            f"  actual = {show(self.actual, 1000)}",
        ]
        if self._blueprint.model:
            self.finding.append(f"  model  = {show(self.model, 1000)}")
        if self._own[True].have_parted(self._own[False]):
            self.finding.append(
                "Hint: the sides have changed their copies of an argument in different ways, so == "
                "tells them apart. If that is intended, compare a field, such as an id."
            )
        return False

    def _settled(self, value: Any) -> Awaitable[Any]:
        return settled(value, self._case.can_await)


_SIDES = ("actual", "model")


# The rules of a command, which a concurrent machine has too.


async def settled(value: Any, can_await: bool) -> Any:
    __tracebackhide__ = True
    if can_await and isawaitable(value):
        return await value
    return _refuse_coroutine(value)


def need_two_objects(actual: object, model: object) -> None:
    if model is actual and type(model) not in {*PLAIN, tuple}:
        raise TypeError(
            "actual= and model= gave the very same object, which always agrees with "
            "itself.\nHint: have each of them make a new one."
        )


def is_allowed(command: Command, error: Exception) -> bool:
    if isinstance(error, AssertionError):  # `raises=Exception` is not meant to hide one
        return type(error) in command.raises
    return isinstance(error, command.raises)


def finished(command: Command, is_model: bool, value: Any) -> Any:
    """A side's result, unless it holds code that has not run."""
    if isgenerator(value) or isasyncgen(value):
        raise TypeError(
            f'The {_SIDES[is_model]} side of "{command.name}" returned a generator, whose code '
            "has not run.\nHint: collect its items in a list, and return that."
        )
    return _refuse_coroutine(value)


def is_upheld(invariant: Invariant, answer: object, actual: Any, model: Any) -> bool:
    classes: list[Any] = [type(actual), type(model)]
    return (answer is None and asserts(invariant.holds, *classes)) or passes(answer, invariant.who)


def agree(command: Command, ours: Any, theirs: Any, why: list[str], own: Sequence[Side]) -> bool:
    """Whether the two sides' answers to a command are the same, as far as they need be.

    `why` gets the lines of an assertion that failed in `compare=`. `own` has the real side first.
    """
    if isinstance(ours, Raised) or isinstance(theirs, Raised):
        return type(ours) is type(theirs) and type(ours.error) is type(theirs.error)
    theirs = own[1].as_for(own[0], theirs, whatever_their_state=not command.compare)
    if command.compare:
        try:
            answer = command.compare(ours, theirs)
        except AssertionError as error:
            why += cut_lines(str(error).strip())
            return False
        is_asserted = answer is None and asserts(command.compare)
        return is_asserted or passes(answer, f'The compare= of "{command.name}"')
    try:
        return command.saves is not None or same(ours, theirs)
    except Exception as error:
        raise TypeError(
            f'The results of "{command.name}", of types {type(ours).__name__} and '
            f"{type(theirs).__name__}, could not be compared with ==.\n"
            "Hint: give the command a compare= function."
        ) from error


def told(value: object) -> str:
    if isinstance(value, Raised):
        return f"raised {show(value.error, 1000)}"
    return f"returned {show(value, 1000)}"


def no_method(command: Command, target: object, is_model: bool) -> Callable[..., Any]:
    side = _SIDES[is_model]
    raise TypeError(
        f"The {side} side, of type {type(target).__name__}, has no method {command.name!r}.\n"
        f"Hint: name the command after the method, or give it {side}=."
    )


def refuse_false(command: Command, value: object) -> None:
    if is_boolean(value) and not value and not command.saves:
        raise TypeError(
            f'"{command.name}" returned False, and the machine has no model or invariant, so '
            "nothing looks at that.\nHint: if False is a failure, assert it. If it is an ordinary "
            "result, add a model or an invariant, or return None."
        )


def _refuse_coroutine(value: Any) -> Any:
    if iscoroutine(value):
        value.close()
        raise TypeError(
            f"{value.__qualname__} is async, and its code has not run.\n"
            "Hint: use `await machine.check_async()`."
        )
    return value
