"""A program under the scheduler as the subject of a check: its choices, shrinking and proofs.

A case ends in two choices: the number of preemptions, and the turns packed into one integer. So the
engine's own order prefers simpler inputs, then fewer preemptions, then fewer turns.
"""

from __future__ import annotations

import struct
from abc import abstractmethod
from asyncio import Task
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import combinations, islice
from math import inf, isqrt
from random import Random
from typing import Any

from propcheck.checking._case import Args, Case
from propcheck.checking._check import Check
from propcheck.checking._outcome import Reason
from propcheck.checking._proof import ExhaustiveSearch
from propcheck.checking._result import CheckResult
from propcheck.checking._search import Budget, Cases, run_cases
from propcheck.checking._subject import Passes, RunHere, Subject
from propcheck.checking._tally import Tally
from propcheck.engine._random import RandomSource
from propcheck.engine._recording import Plan, Recording
from propcheck.engine._replay import Fill
from propcheck.engine._source import Draw, Rejected, Skip, Span
from propcheck.races import _report
from propcheck.races._gaps import Gaps
from propcheck.races._policies import (
    AtLocks,
    Exhaustive,
    Profile,
    Replay,
    Sample,
    Tried,
    Unrepeatable,
)
from propcheck.races._program import Program, Untrue, execute, installed
from propcheck.races._scheduler import Outside, Policy, Run, Stuck, Turn
from propcheck.reporting._document import Block, Text, Values, counted
from propcheck.shrinking._shrinker import Trial

_TURN = struct.Struct(">HIIH")  # Tokens hold turns in this form, behind a byte for its version.
_VERSION = b"\x01"
_SEEDS = 2**32
_WATCHED_FIRST = 8  # runs, which add to the profile
# Runs that look for a schedule: in order and then at random for one with fewer preemptions, and for
# one that fails on a simpler input. A long run counts as several.
_IN_ORDER, _AT_RANDOM, _FOR_AN_INPUT, _FOR_ALL_INPUTS = 1000, 800, 40, 1500
_STEPS_PER_RUN, _THREADS_PER_RUN = 200, 6
_UNUSED_TURNS = (
    "A replayed schedule has switches that were never reached, so it did not run as recorded.\n"
    "Hint: the code has changed there, or the token belongs to another race."
)


def _packed(turns: Sequence[Turn]) -> int:
    return int.from_bytes(_VERSION + b"".join(_TURN.pack(*turn) for turn in turns)) if turns else 0


def _unpacked(number: int) -> list[Turn]:
    data = number.to_bytes((number.bit_length() + 7) // 8)
    if data and (data[:1] != _VERSION or (len(data) - 1) % _TURN.size):
        raise Rejected
    return [Turn(*fields) for fields in _TURN.iter_unpack(data[1:])]


class Sampled(tuple[Any, ...]):
    """The inputs of a case, with the run that they had."""

    run: Run
    program: Program
    draws: Sequence[tuple[str, object]]

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (tuple(self),)  # the run holds live objects


class ScheduledSubject(Subject):
    def __init__(self, trace: Sequence[str] = ()) -> None:
        self._trace, self._runs = trace, 0
        self.profile, self.outside, self._tried = Profile(), Outside(), Tried()
        self.gaps = Gaps()
        self.policy: Policy | None = None  # if set, it decides in place of the choices
        self.last_run: Run | None = None

    def __getstate__(self) -> dict[str, Any]:
        fresh = {"profile": Profile(), "_tried": Tried(), "gaps": Gaps()}
        return vars(self) | fresh | {"last_run": None, "_runs": 0}

    @abstractmethod
    def program(self, case: Case, args: Args) -> Program:
        """What to run for these arguments. It may draw more."""

    def inputs(self, program: Program, args: Args) -> Args:
        """What a result has for its `sample`."""
        return args

    def running(self) -> AbstractContextManager[object]:
        return installed(self._trace)

    async def test(self, case: Case, args: Args) -> bool:
        program, source = self.program(case, args), case.source
        source.open(Span.FROZEN)
        if case.is_replay:
            _, packed = source.one_integer(0, inf), source.one_integer(0, inf)
            policy = self.policy or Replay(_unpacked(packed))
        else:
            # The count of runs varies the seeds of cases that `target` has made from one.
            half = source.even(_SEEDS)
            random = Random(half() * _SEEDS + half() + self._runs)
            sample = Sample(random, self.profile, self._tried.depth(random), self._tried.dead_ends)
            is_at_locks = self.profile.has_condition and random.random() < AtLocks.SHARE
            policy = self.policy or self.watched(AtLocks(random) if is_at_locks else sample)
            source.choices[-2:] = [0, 0]
        source.close()
        end = len(source.choices)
        source.open(Span.SCRIPT)  # for what the actors draw
        case.checkpoint()
        self.last_run = run = execute(program, policy, self.outside, self.gaps)
        if not self.policy and isinstance(policy, Replay) and policy.left:
            self.gaps.has_unused_turns = True
        # The run has seen to its tasks, and what goes wrong after a failure is no news.
        case.started[:] = [
            it for it in case.started if not run.failure and not isinstance(it, Task)
        ]
        case.errors[:] = [] if run.failure else case.errors
        if not case.is_replay:
            # What a seed leads to depends on the profile, so the turns are kept in its place.
            source.choices[end - 2 : end] = run.preemptions, _packed(run.turns)
            is_only_input = not args and len(source.choices) == 2
            if is_only_input and not self.policy and not is_at_locks:
                self._tried.add(sample, run.turns)

        def get_sample() -> Args:
            inputs = Sampled(self.inputs(program, args))
            inputs.run, inputs.program = run, program
            inputs.draws = [
                (it.label or f"draw {at}", it.value) for at, it in enumerate(case.draws, 1)
            ]
            return inputs

        case.get_sample = get_sample
        return _holds(run, case)

    def run_alone(self, program: Program) -> None:
        """For what prepares a case. It gets virtual time, and cannot hang."""
        failure = execute(program, Replay(()), self.outside, Gaps()).failure
        if failure is not None:
            raise _report.error(failure) if isinstance(failure, Stuck) else failure

    def watched(self, policy: Policy) -> Policy:
        self._runs += 1
        # Ever more seldom: the first few, and then those whose number is a square.
        is_watched = self._runs <= _WATCHED_FIRST or isqrt(self._runs) ** 2 == self._runs
        return self.profile.watch(policy) if is_watched else policy

    async def shrink(
        self, recording: Recording, trial: Trial, passes: Passes, run_here: RunHere
    ) -> None:
        if _has_schedule(recording.spans[0].plan, recording):
            await _Shrinking(self, recording, trial, run_here).shrink(passes)
        else:  # It failed before anything ran.
            await passes(recording, trial)

    def show(self, sample: Args) -> Sequence[Block] | None:
        if not isinstance(sample, Sampled):
            return None
        named = [*zip(self.options.parameters, sample, strict=True), *sample.draws]
        return [Values(named), *_report.blocks(sample.run), _report.untrue(sample.run)]

    def conclude(self, result: CheckResult) -> CheckResult:
        if result and self.gaps.has_unused_turns:
            result = remarked(result, Text(_UNUSED_TURNS, "warn"))
        if hint := _report.hint(result.error):
            result = remarked(result, Text(hint, "warn"))
        if not isinstance(sample := result.sample, Sampled):
            return replace(result, _details=result._details._replace(noun="schedule"))
        first = result.original_sample
        return replace(
            result,
            schedule=_report.schedule(sample.run),
            sample=tuple(sample),
            original_sample=None if first is None else tuple(first),
        )


def remarked(result: CheckResult, *remarks: str | Text) -> CheckResult:
    details = result._details._replace(remarks=[*result._details.remarks, *remarks])
    return replace(result, _details=details)


def _holds(run: Run, case: Case) -> bool:
    failure = run.failure
    if isinstance(failure, Stuck):
        case.cause = failure.reason
        if failure.reason != "deadlock":
            raise _report.error(failure)
    elif failure is not None and not isinstance(failure, Untrue):
        raise failure
    return failure is None


def _cost(run: Run) -> float:
    """How many runs it counts as. Each switch looks at all threads, so their number is squared."""
    return max(1, run.steps / _STEPS_PER_RUN, (len(run.threads) / _THREADS_PER_RUN) ** 2)


def _has_schedule(plan: Plan, recording: Recording) -> bool:
    """Whether an edit of the recording's plan still ends in its schedule, and the actors' draws."""
    parts = recording.spans[0].children
    return len(parts) > 1 and parts[-2].kind is Span.FROZEN and plan[-2:-1] == [parts[-2].plan]


class _Shrinking:
    """An edit of the inputs may spoil the schedule, so each is tried with others too."""

    def __init__(
        self,
        subject: ScheduledSubject,
        recording: Recording,
        trial: Trial,
        run_here: RunHere,
    ) -> None:
        self._subject, self._best = subject, recording
        self._trial, self._run_here = trial, run_here
        self._random, self._left = Random(0), _FOR_ALL_INPUTS
        self._spent = 0.0

    @property
    def _plan(self) -> Plan:
        return self._best.spans[0].plan

    @property
    def _preemptions(self) -> int:
        return int(self._plan[-2][0])

    async def shrink(self, passes: Passes) -> None:
        run = self._subject.last_run
        if run and isinstance(run.failure, Stuck) and run.failure.reason == "outside":
            return  # Each further run would leave a thread behind.
        await self._drop_turns()
        while True:
            if len(self._best.choices) > 2:
                await passes(self._best, self._with_any_schedule)
            before = self._preemptions
            await self._drop_turns()
            await self._lower_preemptions()
            if self._preemptions == before:
                return

    async def _drop_turns(self) -> None:
        """One at a time, or two, since a switch away and the switch back may only go together."""
        before, self._spent = None, 0
        while before is not self._best:
            before, turns = self._best, _unpacked(self._plan[-2][1])
            groups = [(), *combinations(turns, 1), *islice(combinations(turns, 2), _FOR_AN_INPUT)]
            # Turns that cost no preemption can be many, and most of them matter little.
            groups[1:1] = [tuple(turns[len(turns) // 2 :]), tuple(turns[: len(turns) // 2])]
            for group in groups:
                rest = Replay([turn for turn in turns if turn not in group])
                await self._attempt(self._plan, rest, self._preemptions)
                if before is not self._best or self._spent > _IN_ORDER:
                    break

    async def _lower_preemptions(self) -> None:
        while most := self._preemptions:
            with suppress(Unrepeatable):
                if await self._search(self._plan, iter(Exhaustive(most - 1)), most - 1, _IN_ORDER):
                    return await self._drop_turns()
                if self._spent < _IN_ORDER:
                    return None  # There are no more.
            if not await self._search(self._plan, self._samples(most - 1), most - 1, _AT_RANDOM):
                return None
            await self._drop_turns()
        return None

    async def _with_any_schedule(
        self, plan: Plan, fill: Fill, wanted: Callable[[Recording], bool]
    ) -> Recording | None:
        """A `Trial` for the passes that shrink inputs."""
        drawn: list[Recording] = []

        def is_wanted(recording: Recording) -> bool:
            drawn[:] = [recording] * wanted(recording)
            return bool(drawn)

        best = self._best
        if failed := await self._trial(plan, fill, is_wanted):
            if failed.is_simpler_than(best) and _has_schedule(failed.spans[0].plan, failed):
                self._best = failed
            return failed
        if not drawn or self._left <= 0 or not drawn[0].is_simpler_than(best):
            return None
        if _has_schedule(plan := drawn[0].spans[0].plan, best):
            most = self._preemptions
            with suppress(Unrepeatable):
                policies = self._samples(most) if most else iter(Exhaustive(0))
                await self._search(plan, policies, most, _FOR_AN_INPUT)
            self._left -= round(self._spent)
        return None if self._best is best else self._best

    def _samples(self, most: int) -> Iterator[Policy]:
        while True:
            depth = most if self._random.random() < 0.7 else self._random.randint(0, most)
            yield self._subject.watched(Sample(self._random, self._subject.profile, depth))

    async def _search(self, plan: Plan, policies: Iterator[Policy], most: int, runs: int) -> bool:
        self._spent = 0
        for policy in policies:
            if await self._attempt(plan, policy, most):
                return True
            if self._spent >= runs:
                break
        return False

    async def _attempt(self, plan: Plan, policy: Policy, most: int) -> bool:
        """Whether the policy leads to a new best case, with at most so many preemptions."""
        subject = self._subject
        subject.policy, subject.last_run = policy, None
        try:
            with suppress(Rejected, Skip):
                await self._run_here(plan)
        finally:
            subject.policy = None
        run: Run | None = subject.last_run
        self._spent += _cost(run) if run else 1
        if run is None or run.failure is None or run.preemptions > most:
            return False
        with suppress(Rejected):
            plan = [*plan[:-2], [run.preemptions, _packed(run.turns)], plan[-1]]
            if plan != self._plan and (
                failed := await self._trial(
                    plan, lambda domain: domain.simplest, lambda it: it.is_simpler_than(self._best)
                )
            ):
                self._best = failed
                return True
        return False


_TOO_MANY = (
    "It has more schedules than limit={limit:,} allows.\n"
    "Hint: lower preemptions, give the actors less to do, raise the limit or use check()."
)
_UNREPEATABLE = (
    "It cannot be proved, because the same schedule ran differently a second time.\n"
    "Hint: make all state in setup, and seed any randomness. Or use check()."
)
_DRAWS = (
    "It cannot be proved, because it calls draw while it runs.\n"
    "Hint: draw those values with for_all, or use check()."
)


class EverySchedule(ExhaustiveSearch):
    """The search behind `Race.prove`: for each input, each schedule within the bound."""

    def __init__(self, check: Check, *, bound: int, size: int | None, limit: int) -> None:
        super().__init__(check, size=size, limit=limit)
        assert isinstance(check.subject, ScheduledSubject)
        self._subject, self._bound = check.subject, bound
        self._late = RandomSource(check.config.size)

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        self._update = budget.update
        tally = await super().run(budget, findings)
        bounds = [f"up to {counted(self._bound, 'preemption')}", tally.proof]
        tally.proof = " and ".join(filter(None, bounds))
        return tally

    async def _run_one(self, draw: Draw[Args], tally: Tally, findings: Collection[Reason]) -> None:
        self._has_run, late = True, self._late

        def begin(number: int) -> None:
            late.begin(number)

        cases = Cases(begin, draw, lambda: self._source.choices[:], lambda number: late)
        try:
            for policy in () if tally.problem else Exhaustive(self._bound):
                self._subject.policy = policy
                if tally.count >= self._limit:
                    tally.problem = _TOO_MANY.format(limit=self._limit)
                    return
                await run_cases(self._runner, cases, range(1), tally, findings)
                self._update(tally.count, "")
                if tally.found:
                    return
                if len(late.choices) > 2:
                    tally.problem = _DRAWS
                    return
        except Unrepeatable:
            tally.problem = _UNREPEATABLE
        finally:
            self._subject.policy = None
