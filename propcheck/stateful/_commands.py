"""A `Machine`'s commands, and one run of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from inspect import isasyncgen, isawaitable, iscoroutine, isgenerator
from typing import Any, NamedTuple

from propcheck.checking._context import checkpoint, count
from propcheck.checking._subject import Args
from propcheck.engine._source import Site, Source, Span
from propcheck.generators._copying import fresh
from propcheck.reporting._document import Phrase, Text
from propcheck.reporting._values import show
from propcheck.stateful._answers import passes, truth

RAISED = "\0raised "  # starts a label that counts the calls of a command that raised
_PLAIN = {int, str, bool, float, bytes, type(None)}


@dataclass(frozen=True)
class Command:
    name: str
    args: Sequence[Any]
    actual: Callable[..., object]
    model: Callable[..., object] | None
    when: Callable[[Any], object] | None
    weight: float
    raises: tuple[type[Exception], ...]
    site: Site


@dataclass(frozen=True)
class MachineInvariant:
    name: str
    holds: Callable[[Any, Any], object]
    who: str  # for an error about its answer, which no traceback leads back from


@dataclass(frozen=True)
class Blueprint:
    name: str
    actual: Callable[[], Any]
    model: Callable[[], Any] | None
    close: Callable[[Any], object] | None
    commands: tuple[Command, ...] = ()
    invariants: tuple[MachineInvariant, ...] = ()


class _Outcome(NamedTuple):
    """What one side made of a command."""

    value: Any = None
    error: Exception | None = None

    def agrees_with(self, other: _Outcome) -> bool:
        if self.error is not None or other.error is not None:
            return type(self.error) is type(other.error)
        ours, theirs = self.value, other.value
        return bool(ours == theirs) or (
            isinstance(ours, float) and ours != ours and theirs != theirs
        )

    def has_no_equality(self) -> bool:
        value_type: Any = type(self.value)
        is_singleton = self.value is None or isinstance(self.value, Enum | type)
        return not is_singleton and value_type.__eq__ is object.__eq__

    def __str__(self) -> str:
        if self.error is None:
            return f"returned {show(self.value, 1000)}"
        return f"raised {show(self.error, 1000)}"


@dataclass
class Script:
    """What a run did. `raised` and `awaited` hold positions in `calls`."""

    class_name: str = ""
    is_made_async: bool = False
    calls: list[tuple[str, Args]] = field(default_factory=list)
    raised: dict[int, str] = field(default_factory=dict)
    awaited: set[int] = field(default_factory=set)
    finding: list[Phrase] = field(default_factory=list)


class Run:
    def __init__(
        self,
        blueprint: Blueprint,
        source: Source,
        choose: Callable[[tuple[int, ...]], int],
        arguments: Sequence[Sequence[Callable[[Any], object]]],
    ) -> None:
        self._blueprint, self._source = blueprint, source
        self._choose, self._arguments = choose, arguments
        self._can_await = False
        self.script = Script()
        self.culprit: str | None = None  # what did not hold, as a clause

    async def holds(self, *, can_await: bool) -> bool:
        self._can_await, blueprint = can_await, self._blueprint
        made = blueprint.actual()
        actual = await self._settled(made)
        self.script.class_name = type(actual).__name__
        self.script.is_made_async = actual is not made
        try:
            model = await self._settled(blueprint.model()) if blueprint.model else actual
            return await self._invariants_hold(actual, model) and await self._steps(actual, model)
        finally:
            if blueprint.close:
                await self._settled(blueprint.close(actual))

    async def _steps(self, actual: Any, model: Any) -> bool:
        source, commands = self._source, self._blueprint.commands
        size = source.need_size()
        source.open(Span.LIST)
        for _ in range(source.length(min(1, size), size)()):
            enabled = [i for i, it in enumerate(commands) if not it.when or truth(it.when(model))]
            if not enabled:
                break
            source.open(Span.BRANCH)
            index = self._choose(tuple(enabled))
            try:
                args = tuple([draw(model) for draw in self._arguments[index]])
            except Exception:
                self.script.finding = [
                    Text(f'The arguments of "{commands[index].name}" could not be drawn.', "bad"),
                    "Hint: if the command does not apply in this state, guard it with when=.",
                ]
                raise
            source.close()
            self.script.calls.append((commands[index].name, args))
            count(commands[index].name)
            checkpoint()
            if not await self._sides_agree(commands[index], args, actual, model):
                return False
            if not await self._invariants_hold(actual, model):
                return False
        source.close()
        return True

    async def _sides_agree(self, command: Command, args: Args, actual: Any, model: Any) -> bool:
        ours = await self._outcome(command, "actual", command.actual, actual, args)
        if command.model:
            theirs = await self._outcome(command, "model", command.model, model, args)
            if not ours.agrees_with(theirs):
                self.culprit = f'the two sides disagree on "{command.name}"'
                self.script.finding = [
                    Text(f'The two sides disagree on the last "{command.name}":', "bad"),
                    f"  actual {ours}",
                    f"  model  {theirs}",
                ]
                if ours.has_no_equality():
                    self.script.finding.append(
                        "Hint: == compares these by identity. Return plain data, such as a list."
                    )
                return False
        if ours.error is not None:
            self.script.raised[len(self.script.calls) - 1] = type(ours.error).__name__
            count(RAISED + command.name)
        return True

    async def _outcome(
        self, command: Command, side: str, call: Callable[..., Any], target: Any, args: Args
    ) -> _Outcome:
        # Each side gets its own copy, so neither can change what the other or the report sees.
        own = args if _PLAIN.issuperset(map(type, args)) else fresh(args)
        try:
            value = call(target, *own)
            if self._can_await and isawaitable(value):
                if side == "actual":
                    self.script.awaited.add(len(self.script.calls) - 1)
                value = await value
        except command.raises as error:
            # `raises=Exception` is not meant to hide a failed assertion.
            if isinstance(error, AssertionError) and type(error) not in command.raises:
                raise
            return _Outcome(error=error)
        except Exception as error:
            if not isinstance(error, AssertionError):
                self.script.finding = [
                    Text(f'The {side} side raised on the last "{command.name}".', "bad"),
                    "Hint: if that is intended, list it in raises=, or avoid it with when=.",
                ]
            raise
        if isgenerator(value) or isasyncgen(value):
            raise TypeError(
                f'The {side} side of "{command.name}" returned a generator, whose code has not '
                "run.\nHint: collect its items in a list, and return that."
            )
        return _Outcome(_finished(value))

    async def _invariants_hold(self, actual: Any, model: Any) -> bool:
        for invariant in self._blueprint.invariants:
            answer = invariant.holds(actual, model)
            if answer is not True and not passes(await self._settled(answer), invariant.who):
                self.culprit = f'the invariant "{invariant.name}" does not hold'
                self.script.finding = [
                    Text(f'The invariant "{invariant.name}" does not hold:', "bad")
                ]
                self.script.finding.append(f"  actual = {show(actual, 1000)}")
                if self._blueprint.model:
                    self.script.finding.append(f"  model  = {show(model, 1000)}")
                return False
        return True

    async def _settled(self, value: Any) -> Any:
        return await value if self._can_await and isawaitable(value) else _finished(value)


def _finished(value: Any) -> Any:
    if iscoroutine(value):
        value.close()
        raise TypeError(
            f"{value.__qualname__} is async, and its code has not run.\n"
            "Hint: use `await machine.check_async()`."
        )
    return value
