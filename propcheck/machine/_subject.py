"""A `Machine` as the subject of a check, and what it adds to a report."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from propcheck.checking._asserts import need_asserts
from propcheck.checking._case import Args, Case, Drawn
from propcheck.checking._predicate import parameter_names
from propcheck.checking._result import CheckResult, Exhausted, VacuousCheckWarning
from propcheck.checking._subject import Options, Subject
from propcheck.machine._blueprint import Blueprint, Command
from propcheck.machine._run import RAISED, Plan, Run, need_method_asserts
from propcheck.reporting._document import Block, Listing, Phrase, Text, counted, share
from propcheck.reporting._show import show

_NOTHING_RAN = (
    "No command ever ran.\nHint: some command's when= must hold at the start, and size be above 0."
)
ENOUGH_RUNS = 100  # after fewer, a command that never ran or returned may be chance
_RUNS_PER_TRY = 10  # at most, while a command has never run or returned
_ENOUGH_CALLS = 1000  # that all raised, after which more runs would tell little
_WIDEST = 1000  # characters of one argument in a script


class _Sample(tuple[tuple[str, Args], ...]):
    """The calls of a run, which also know how to tell it."""

    run: Run
    draws: Sequence[Drawn]

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (tuple(self),)  # the run holds live objects


class MachineSubject(Subject):
    def __init__(self, blueprint: Blueprint) -> None:
        self.name, self.blueprint = blueprint.name, blueprint
        self.binds = [generator._bind for generator in blueprint.starts]
        self._plan = partial(Plan, blueprint)
        self._start_names = parameter_names("actual=", blueprint.actual, len(self.binds))
        checks = [invariant.holds for invariant in blueprint.invariants]
        for command in blueprint.commands:
            checks += filter(None, [command.actual, command.model, command.compare])
        for function in checks:
            need_asserts(f"The machine {self.name!r}", function)
        if sys.flags.optimize:  # A factory that is no class has its turn in the first run.
            need_method_asserts(blueprint, blueprint.actual, blueprint.model)
        code = [*filter(None, [blueprint.actual, blueprint.model]), *checks]
        self.options = Options(code=code, is_undecided=partial(_is_undecided, blueprint))

    async def test(self, case: Case, args: Args) -> bool:
        run = Run(self.blueprint, case, case.bound(self._plan), args)
        for name, value, bind in zip(self._start_names, args, self.binds, strict=True):
            case.draws.append(Drawn(name, value, bind, range(0)))

        def sample() -> Args:
            calls = _Sample(run.calls)
            calls.run, calls.draws = run, case.draws
            return calls

        case.get_sample = sample
        return await run.holds()

    def show(self, sample: Args) -> Sequence[Block]:
        if not isinstance(sample, _Sample):
            return []
        code = [Text(line, "code") for line in self._script(sample.run, sample.draws)]
        return [Listing(code), Listing(sample.run.finding)]

    def _script(self, run: Run, draws: Sequence[Drawn]) -> Iterator[str]:
        variable, made = opening(self.blueprint, run.starts, run.actual, run.is_made_async)
        yield made
        for at, (name, args) in enumerate(run.calls):
            target = f"{run.variables[at]} = " if at in run.variables else ""
            drawn = draws[run.drawn.get(at, len(draws)) : run.drawn.get(at + 1)]
            comments = [
                f"drew {f'{it.label} = ' * bool(it.label)}{show(it.value, _WIDEST)}" for it in drawn
            ]
            comments += [f"raises {run.raised[at]}"] if at in run.raised else []
            call = f"{target}{'await ' * (at in run.awaited)}{variable}.{name}({listed(args)})"
            yield f"{call}  # {'; '.join(comments)}" if comments else call

    def conclude(self, result: CheckResult) -> CheckResult:
        counts, details = result._details.counts, result._details
        ran = {it.name: counts[it.name] for it in self.blueprint.commands if it.name in counts}
        result = replace(result, labels={**result.labels, **ran})
        if not result:
            return result
        if not ran:
            return replace(result, skipped=result.count)._as(Exhausted, _NOTHING_RAN)
        remarks, is_vacuous = [*details.remarks], False
        for command, remark in self._coverage(counts):
            remarks.append(remark)
            if command and (result.is_proved or result.count - result.skipped >= ENOUGH_RUNS):
                is_vacuous = True
            elif command:
                text, at = f'"{self.name}": {remark[0]}', command.location
                warnings.warn_explicit(text, VacuousCheckWarning, at.file, at.line)
        if is_vacuous:
            remarks.append('Hint: if that is intended, call assert_satisfied(allow=["vacuous"]).')
        details = details._replace(remarks=remarks, is_vacuous=is_vacuous)
        return replace(result, is_proved=result.is_proved and not is_vacuous, _details=details)

    def _coverage(self, counts: Mapping[Hashable, int]) -> Iterator[tuple[Command | None, Phrase]]:
        """Remarks, each with any command that a pass says little about."""
        commands = self.blueprint.commands
        for command in commands:
            if command.raises and (calls := counts.get(command.name)):
                raised = counts.get((RAISED, command.name), 0)
                how_often = f"{share(raised, calls)} of {counted(calls, 'call')}"
                remark = f"{command.name} raised in {how_often}."
                if raised < calls:
                    yield None, Text(remark, "muted")
                else:
                    yield command, Text(f"{remark} Can it ever succeed?", "warn")
        if never := [command for command in commands if command.name not in counts]:
            names = ", ".join(command.name for command in never)
            yield never[0], Text(f"NEVER run: {names}. Is a guard never true?", "warn")


def _is_undecided(
    blueprint: Blueprint, counts: Mapping[Hashable, int], runs: int, tries: int | None
) -> bool:
    """Whether a command has tested nothing so far, which may yet be chance."""
    # The check would double its runs. With no tries, it has ended because its time has run out.
    has_room = tries is not None and ENOUGH_RUNS <= runs <= _RUNS_PER_TRY * tries / 2
    return has_room and any(
        counts.get(it.name, 0) == counts.get((RAISED, it.name), 0) < _ENOUGH_CALLS
        for it in blueprint.commands
    )


def opening(blueprint: Blueprint, starts: Args, actual: object, is_async: bool) -> tuple[str, str]:
    """The variable that a script has the real object in, and the line that makes it."""
    variable = blueprint.name if blueprint.name.isidentifier() else "actual"
    maker, given = getattr(blueprint.actual, "__name__", ""), listed(starts)
    if maker.isidentifier():
        return variable, f"{variable} = {'await ' * is_async}{maker}({given})"
    kind = "one" if actual is None else type(actual).__name__
    return variable, f"{variable} = ...  # a new {kind}" + f", from {given}" * bool(given)


def listed(args: Args) -> str:
    return ", ".join(show(arg, _WIDEST) for arg in args)
