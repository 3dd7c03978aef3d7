"""A run of a `Machine`'s commands, as a subject of the run loop."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from inspect import isawaitable, iscoroutine
from typing import Any, NamedTuple

from propcheck.checking._context import checkpoint, count
from propcheck.checking._result import CheckResult, Exhausted, VacuousCheckWarning
from propcheck.checking._subject import Args, Subject
from propcheck.engine._source import Draw, Site, Source, Span
from propcheck.generators._base import Generator, need_generator
from propcheck.generators._constants import fresh
from propcheck.reporting._document import Block, Listing, Phrase, Text
from propcheck.reporting._values import show
from propcheck.stateful._choosing import chooser
from propcheck.stateful._purity import truth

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
class Blueprint:
    name: str
    actual: Callable[[], Any]
    model: Callable[[], Any] | None
    close: Callable[[Any], object] | None
    commands: tuple[Command, ...] = ()
    invariants: Mapping[str, Callable[[Any, Any], object]] = field(default_factory=dict)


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


class _Script(tuple[tuple[str, Args], ...]):
    """A sample that also knows which of its calls raised, and what was wrong at its end."""

    class_name = ""
    raised: Mapping[int, str] = {}
    finding: Sequence[Phrase] = ()


class _Run:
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
        self.class_name = ""
        self.calls: list[tuple[str, Args]] = []
        self.raised: dict[int, str] = {}
        self.culprit: str | None = None
        self.finding: list[Phrase] = []

    async def holds(self, *, can_await: bool) -> bool:
        self._can_await, blueprint = can_await, self._blueprint
        actual = await self._settled(blueprint.actual())
        self.class_name = type(actual).__name__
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
                self.finding = [
                    Text(f'The arguments of "{commands[index].name}" could not be drawn.', "bad"),
                    "Hint: if the command does not apply in this state, guard it with when=.",
                ]
                raise
            source.close()
            self.calls.append((commands[index].name, args))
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
                self.culprit = command.name
                self.finding = [
                    Text(f'The two sides disagree on the last "{command.name}":', "bad"),
                    f"  actual {ours}",
                    f"  model  {theirs}",
                ]
                if ours.has_no_equality():
                    self.finding.append(
                        "Hint: == compares these by identity. Return plain data, such as a list."
                    )
                return False
        if ours.error is not None:
            self.raised[len(self.calls) - 1] = type(ours.error).__name__
        return True

    async def _outcome(
        self, command: Command, side: str, call: Callable[..., Any], target: Any, args: Args
    ) -> _Outcome:
        # Each side gets its own copy, so neither can change what the other or the report sees.
        own = args if _PLAIN.issuperset(map(type, args)) else fresh(args)
        try:
            value = call(target, *own)
            if self._can_await and isawaitable(value):
                value = await value
        except command.raises as error:
            # `raises=Exception` is not meant to hide a failed assertion.
            if isinstance(error, AssertionError) and type(error) not in command.raises:
                raise
            return _Outcome(error=error)
        except Exception as error:
            if not isinstance(error, AssertionError):
                self.finding = [
                    Text(f'The {side} side raised on the last "{command.name}".', "bad"),
                    "Hint: if that is intended, list it in raises=, or avoid it with when=.",
                ]
            raise
        return _Outcome(_finished(value))

    async def _invariants_hold(self, actual: Any, model: Any) -> bool:
        for name, holds in self._blueprint.invariants.items():
            answer = holds(actual, model)
            if answer is not True and not truth(await self._settled(answer)):
                self.culprit = name
                self.finding = [Text(f'The invariant "{name}" does not hold:', "bad")]
                self.finding.append(f"  actual = {show(actual, 1000)}")
                if self._blueprint.model:
                    self.finding.append(f"  model  = {show(model, 1000)}")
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


class Commander(Subject):
    draws_while_running = True

    def __init__(self, blueprint: Blueprint) -> None:
        self.name, self._blueprint = blueprint.name, blueprint

    def bind(self, source: Source) -> Draw[Args]:
        commands = self._blueprint.commands
        choose = chooser(source, [command.weight for command in commands])
        arguments = [[_argument(it.name, arg, source) for arg in it.args] for it in commands]
        return lambda: (_Run(self._blueprint, source, choose, arguments),)

    def test(self, run: _Run) -> _Run:
        return run  # It may have to await, which only `judge` can do.

    async def judge(self, returned: Any, *, can_await: bool) -> bool:
        run: _Run = returned
        return await run.holds(can_await=can_await)

    def sample(self, args: Args) -> Args:
        (run,) = args
        script = _Script(run.calls)
        script.class_name, script.raised, script.finding = run.class_name, run.raised, run.finding
        return script

    def cause(self, error: BaseException | None, args: Args) -> object:
        return args[0].culprit

    def show(self, sample: Args) -> Sequence[Block]:
        script = sample if isinstance(sample, _Script) else _Script(sample)
        variable = self.name if self.name.isidentifier() else "actual"
        maker = getattr(self._blueprint.actual, "__name__", "")
        lines = [
            f"{variable} = {maker}()"
            if maker.isidentifier()
            else f"{variable} = ...  # a new {script.class_name or 'one'}"
        ]
        for number, (name, args) in enumerate(script):
            comment = f"  # raises {script.raised[number]}" if number in script.raised else ""
            lines.append(
                f"{variable}.{name}({', '.join(show(arg, 1000) for arg in args)}){comment}"
            )
        return [Listing([Text(line, "code") for line in lines]), Listing(script.finding)]

    def conclude(self, result: CheckResult) -> CheckResult:
        """A pass says little about a command that never ran, and nothing if none did."""
        never = [it for it in self._blueprint.commands if it.name not in result.labels]
        if not result or not never:
            return result
        remark = f"NEVER run: {', '.join(it.name for it in never)}. Is a guard never true?"
        site = never[0].site
        warnings.warn_explicit(
            f'"{self.name}": {remark}', VacuousCheckWarning, site.file, site.line
        )
        story = result._story._replace(remarks=[*result._story.remarks, Text(remark, "warn")])
        if len(never) < len(self._blueprint.commands):
            return replace(result, _story=story)
        return Exhausted(
            property_name=self.name,
            count=result.count,
            skipped=result.count,
            seed=result.seed,
            elapsed=result.elapsed,
            _story=story,
        )


def _argument(command: str, arg: Any, source: Source) -> Callable[[Any], object]:
    """A function from the model to a drawn value."""
    if isinstance(arg, Generator):
        draw = arg._bind(source)
        return lambda model: draw()
    call, role = f"Machine.command({command!r})", "its argument function to return a generator"
    return lambda model: need_generator(call, arg(model), role)(source)()
