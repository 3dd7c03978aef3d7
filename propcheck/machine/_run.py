"""A `Machine` as a subject of the run loop, and what it adds to a report."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from inspect import isasyncgen, isawaitable, iscoroutine, isgenerator
from typing import Any, NamedTuple

from propcheck.checking._context import checkpoint, count
from propcheck.checking._result import CheckResult, Exhausted, VacuousCheckWarning
from propcheck.checking._subject import Args, Subject
from propcheck.checking._truth import passes, truth
from propcheck.engine._source import Draw, Location, Source, Span
from propcheck.generators._base import Generator, need_generator
from propcheck.generators._copy import fresh
from propcheck.reporting._document import Block, Listing, Phrase, Text, counted, share
from propcheck.reporting._show import show
from propcheck.spec._choosing import chooser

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
    location: Location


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


_NOTHING_RAN = (
    "No command ever ran.\nHint: some command's when= must hold at the start, and size be above 0."
)


class _Sample(tuple[tuple[str, Args], ...]):
    """The calls of a run, which also know the rest of its script."""

    script: Script


class Commander(Subject):
    draws_while_running = True

    def __init__(self, blueprint: Blueprint) -> None:
        self.name, self._blueprint = blueprint.name, blueprint

    def bind(self, source: Source) -> Draw[Args]:
        commands = self._blueprint.commands
        choose = chooser(source, [command.weight for command in commands])
        arguments = [[_argument(it.name, arg, source) for arg in it.args] for it in commands]
        return lambda: (Run(self._blueprint, source, choose, arguments),)

    def test(self, run: Run) -> Run:
        return run  # It may have to await, which only `judge` can do.

    async def judge(self, returned: Any, *, can_await: bool) -> bool:
        run: Run = returned
        return await run.holds(can_await=can_await)

    def sample(self, args: Args) -> Args:
        sample = _Sample(args[0].script.calls)
        sample.script = args[0].script
        return sample

    def cause(self, error: BaseException | None, args: Args) -> object:
        return args[0].culprit

    def show(self, sample: Args) -> Sequence[Block]:
        script = sample.script if isinstance(sample, _Sample) else Script(calls=[*sample])
        code = [Text(line, "code") for line in self._code(script)]
        return [Listing(code), Listing(script.finding)]

    def conclude(self, result: CheckResult) -> CheckResult:
        counts = result.labels
        labels = {text: n for text, n in counts.items() if not text.startswith(RAISED)}
        result = replace(result, labels=labels)
        if not result:
            return result
        if any(command.name in labels for command in self._blueprint.commands):
            remarks = [*result._details.remarks, *self._coverage(counts)]
            return replace(result, _details=result._details._replace(remarks=remarks))
        return Exhausted(
            property_name=self.name,
            count=result.count,
            skipped=result.count,
            seed=result.seed,
            elapsed=result.elapsed,
            _details=result._details._replace(problem=_NOTHING_RAN),
        )

    def _code(self, script: Script) -> Iterator[str]:
        variable = self.name if self.name.isidentifier() else "actual"
        maker = getattr(self._blueprint.actual, "__name__", "")
        if maker.isidentifier():
            yield f"{variable} = {'await ' if script.is_made_async else ''}{maker}()"
        else:
            yield f"{variable} = ...  # a new {script.class_name or 'one'}"
        for number, (name, args) in enumerate(script.calls):
            prefix = "await " if number in script.awaited else ""
            comment = f"  # raises {script.raised[number]}" if number in script.raised else ""
            shown = ", ".join(show(arg, 1000) for arg in args)
            yield f"{prefix}{variable}.{name}({shown}){comment}"

    def _coverage(self, counts: Mapping[str, int]) -> Iterator[Phrase]:
        """A pass says little about a command that never ran, or that never returned."""
        commands = self._blueprint.commands
        for command in commands:
            if command.raises and (calls := counts.get(command.name)):
                raised = counts.get(RAISED + command.name, 0)
                how_often = f"{share(raised, calls)} of {counted(calls, 'call')}"
                remark = f"{command.name} raised in {how_often}."
                if raised < calls:
                    yield Text(remark, "muted")
                else:
                    yield self._warning(command, f"{remark} Can it ever succeed?")
        if never := [command for command in commands if command.name not in counts]:
            names = ", ".join(command.name for command in never)
            yield self._warning(never[0], f"NEVER run: {names}. Is a guard never true?")

    def _warning(self, command: Command, remark: str) -> Text:
        file, line = command.location.file, command.location.line
        warnings.warn_explicit(f'"{self.name}": {remark}', VacuousCheckWarning, file, line)
        return Text(remark, "warn")


def _argument(command: str, arg: Any, source: Source) -> Callable[[Any], object]:
    """A function from the model to a drawn value."""
    if isinstance(arg, Generator):
        draw = arg._bind(source)
        return lambda model: draw()
    call, role = f"Machine.command({command!r})", "its argument function to return a generator"
    return lambda model: need_generator(call, arg(model), role)(source)()
