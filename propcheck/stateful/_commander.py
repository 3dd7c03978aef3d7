"""A `Machine` as a subject of the run loop, and what it adds to a report."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from propcheck.checking._result import CheckResult, Exhausted, VacuousCheckWarning
from propcheck.checking._subject import Args, Subject
from propcheck.engine._source import Draw, Source
from propcheck.generators._base import Generator, need_generator
from propcheck.reporting._document import Block, Listing, Phrase, Text, counted, share
from propcheck.reporting._values import show
from propcheck.stateful._choosing import chooser
from propcheck.stateful._commands import RAISED, Blueprint, Command, Run, Script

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
            remarks = [*result._story.remarks, *self._coverage(counts)]
            return replace(result, _story=result._story._replace(remarks=remarks))
        return Exhausted(
            property_name=self.name,
            count=result.count,
            skipped=result.count,
            seed=result.seed,
            elapsed=result.elapsed,
            _story=result._story._replace(problem=_NOTHING_RAN),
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
        file, line = command.site.file, command.site.line
        warnings.warn_explicit(f'"{self.name}": {remark}', VacuousCheckWarning, file, line)
        return Text(remark, "warn")


def _argument(command: str, arg: Any, source: Source) -> Callable[[Any], object]:
    """A function from the model to a drawn value."""
    if isinstance(arg, Generator):
        draw = arg._bind(source)
        return lambda model: draw()
    call, role = f"Machine.command({command!r})", "its argument function to return a generator"
    return lambda model: need_generator(call, arg(model), role)(source)()
