"""Guided search in workers. Each process has an explorer, and they share finds between rounds."""

from __future__ import annotations

import marshal
import os
import threading
import weakref
from collections.abc import Collection, Iterable
from contextlib import nullcontext, suppress
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from propcheck.checking._case import Args
from propcheck.checking._outcome import CaseTimeout, Outcome, Reason
from propcheck.checking._runner import Runner
from propcheck.checking._search import Budget, Cases
from propcheck.checking._settings import Config
from propcheck.checking._tally import Inputs, Tally
from propcheck.checking.guided._corpus import MOST_KEPT
from propcheck.checking.guided._explorer import Explorer
from propcheck.checking.workers._job import IDLE, Connection, Death, Job
from propcheck.checking.workers._search import WorkerSearch
from propcheck.engine._domains import Choice
from propcheck.engine._recording import Recording
from propcheck.engine._source import Rejected, Skip

# Rounds grow with the search, so that an early failure comes home soon.
_GROWTH = 4  # a round is this many times as short as all before it
_FEWEST, _MOST = 32, 4096  # cases of one task, where `tries` alone limits the search
_SHORTEST, _LONGEST = 0.1, 1.0  # seconds of one task, where `time` does
_APART = 2**32  # the numbers of two explorers' random cases
_MOST_EXPLORERS = 2  # that a process keeps, since it is never told that a check has ended
_LOST = (
    "The executor lost a worker ({}), and no input was found that kills one.\n"
    "Hint: use workers= in place of executor=, which can tell what a dead worker was running."
)


class _Order(NamedTuple):
    """One worker's part of a round."""

    check: bytes  # tells apart the checks that use one executor
    number: int  # among all the tasks of that check
    inputs: Inputs
    is_guided: bool
    shared: list[bytes]  # all the finds so far, as any process may get the task
    tries: int | None
    seconds: float
    known: list[Reason]


class _Report(NamedTuple):
    tally: Tally
    finds: list[bytes]
    branches: Collection[int]


def _packed(choices: list[Choice]) -> bytes:
    return marshal.dumps(choices, 2)  # the last version in which equal lists have equal bytes


class Rounds:
    def __init__(
        self, workers: WorkerSearch, runner: Runner, config: Config, inputs: Inputs
    ) -> None:
        self._workers, self._runner = workers, runner
        self._order = _Order(os.urandom(8), 0, inputs, config.guided, [], None, inf, [])
        self._shared: dict[bytes, None] = {}
        self._branches: set[int] = set()
        self._tasks, self._started = 0, monotonic()
        self._waiting: list[Tally] = []  # of a round's later tasks, after one that failed
        weakref.finalize(self, _forget, self._order.check)  # in case our own threads ran it

    def offer(self, cases: Iterable[list[Choice]]) -> None:
        self._share(map(_packed, cases))

    def _share(self, finds: Iterable[bytes]) -> None:
        self._shared = dict.fromkeys([*self._shared | dict.fromkeys(finds)][-MOST_KEPT:])

    def kept(self) -> list[list[Choice]]:
        return [*map(marshal.loads, self._shared)]

    def branches(self) -> Collection[int]:
        return self._branches

    async def run(self, budget: Budget, findings: Collection[Reason]) -> Tally:
        tally, loss = Tally(), self._workers.loss
        while not tally.is_decided:
            if self._waiting:
                tally.extend(self._waiting.pop(0))
                if tally.found and tally.found.failure and tally.found.failure.reason in findings:
                    tally.found = None
            elif orders := self._orders(budget, budget.start + tally.count, [*findings]):
                ended = await self._workers.each(_explore, orders, budget.deadline)
                self._waiting = [await self._take(each) for each in ended if each]
            else:
                break
            budget.update(budget.start + tally.count, "")
        if self._workers.loss != loss and not (tally.found or findings):
            tally.problem = _LOST.format(self._workers.loss)
        return tally

    def _orders(self, budget: Budget, done: int, known: list[Reason]) -> list[tuple[_Order]]:
        width, now = self._workers.width, monotonic()
        if now >= budget.deadline:
            return []
        left, seconds = inf if budget.stop is None else budget.stop - done, inf
        if budget.deadline == inf:  # Counts, unlike times, are the same in every run.
            left = min(left, width * min(max(_FEWEST, done // width // _GROWTH), _MOST))
        else:
            seconds = min(max(_SHORTEST, (now - self._started) / _GROWTH), _LONGEST)
        seconds = min(seconds, budget.deadline - now)
        order = self._order._replace(shared=[*self._shared], seconds=seconds, known=known)
        counts = [None if left == inf else int(left + at) // width for at in reversed(range(width))]
        self._tasks += width
        return [
            (order._replace(number=self._tasks - at, tries=count),)
            for at, count in enumerate(counts)
            if count != 0
        ]

    async def _take(self, ended: _Report | Death) -> Tally:
        if isinstance(ended, _Report):
            self._share(ended.finds)
            self._branches.update(ended.branches)
            return ended.tally
        # The counts of the task's other cases have died with it.
        choices, is_late, is_drawn = marshal.loads(ended.note) if ended.note else ([], False, False)
        # Somebody may have killed it, or it may have been slow only because of its probes.
        if ended.note and (ended.is_from_outside or isinstance(ended.failure.error, CaseTimeout)):
            with suppress(Rejected, Skip):
                outcome = await self._workers.guard(self._runner).run(choices)
                return Tally(1, outcome if outcome and outcome.failure else None)
            return Tally(1)
        if ended.is_from_outside and ended.case == IDLE:
            return Tally(1)
        failure = ended.failure._replace(in_generator=not is_drawn)
        recording = Recording(choices, [], [])
        return Tally(1, Outcome(recording, failure, is_late=is_late, size=self._runner.size))


# The rest runs in a worker.


class _Resident:
    """A check's explorer, which stays in its process from one round to the next."""

    def __init__(self, job: Job, order: _Order) -> None:
        self.job, self.runner = job, job.runner()
        first = order.number * _APART
        self.explorer = Explorer(self.runner, job.seed, first, order.inputs, order.is_guided)
        self.seen: set[bytes] = set()


_explorers: dict[bytes, _Resident] = {}
# A function has one code for all threads, so the threads of a process take turns.
_turn = threading.RLock()


def _forget(check: bytes) -> None:
    _explorers.pop(check, None)


async def _explore(job: Job, caller: Connection, order: _Order) -> _Report:
    deadline = monotonic() + order.seconds
    with _turn:
        resident = _explorers.get(order.check) or _Resident(job, order)
        _explorers[order.check] = resident
        for check in [*_explorers][:-_MOST_EXPLORERS]:
            _forget(check)
        explorer = resident.explorer
        explorer.offer(marshal.loads(it) for it in order.shared if it not in resident.seen)
        if type(caller) is not Connection:  # An executor's does not listen.
            explorer.watch = lambda cases: _told(cases, resident.runner, caller)
        # An executor sends a new copy of the subject with each task.
        with nullcontext() if resident.job is job else resident.job.subject.running():
            tally = await explorer.run(Budget(0, order.tries, deadline), order.known)
        finds = [*map(_packed, explorer.jobs.take_finds())]
        resident.seen = {*order.shared, *finds}
        return _Report(tally.portable(), finds, [*explorer.branches()])


def _told(cases: Cases, runner: Runner, caller: Connection) -> Cases:
    """The same cases, each of which leaves its choices where they outlive this process."""
    serial = 0

    def leave() -> None:
        caller.leave(marshal.dumps((cases.choices(), runner.case.late is not None, True)))

    def begin(number: Any) -> None:
        nonlocal serial
        caller.announce(IDLE)  # Recompiling is no part of any case's time.
        cases.begin(number)
        caller.leave(b"")
        caller.announce(serial := serial + 1)

    def draw() -> Args:
        args = cases.draw()
        leave()
        return args

    runner.case.on_checkpoint = leave
    return cases._replace(begin=begin, draw=draw)
