"""One run's threads. They are real, but only one goes on at a time, and time is a number."""

from __future__ import annotations

import _thread
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from math import ceil
from queue import SimpleQueue
from types import FrameType
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias, TypeVar, cast

from propcheck.races._gaps import Gaps
from propcheck.races._sites import Kind, Site

F = TypeVar("F", bound=Callable[..., Any])

SECOND = 10**9  # virtual time is in nanoseconds, so that sums are exact
MOST_STEPS = 250_000
_STEPS_PER_WAIT = 5  # which takes longer, so that an endless run is cut off in seconds either way
# An event loop wakes this late, as a real one does, so that timers set together fire together.
LATENCY = 100_000
_GRACE = 2000  # steps that a failed run gets to end by itself, which leaves the least behind
_MOST_STOPS = 20  # a thread that has swallowed `Stopped` so often is left waiting for ever
# Real waiting for what is not under the scheduler, and less if nothing suggests that it helps.
_OUTSIDE_SECONDS, _UNEXPECTED_SECONDS, _POLL_SECONDS = 1.0, 0.1, 0.001

# A loop that never blocks may be waiting for another thread, so it gives way when its laps add up.
_LAPS = {Kind.FOR: 1, Kind.WHILE: 20, Kind.SPIN: 20}
_LAPS_PER_TURN, _SPINS_PER_TURN = 2000, 4
# It may be waiting for time to pass too. But it may only be long, and must not set off a timeout.
_SPINS_BEFORE_TIME, _LAPS_BEFORE_TIME, _LAPS_BEFORE_TIMEOUT = 100, 10_000, 400_000
_LEAST_TICK, _USUAL_TICK, _TICK_SHARE = SECOND // 1000, SECOND // 20, 20

acquire, release = _thread.LockType.acquire, _thread.LockType.release  # as they are unpatched
_get = SimpleQueue.get  # likewise
ACTIVE: dict[int, threading.Thread] = vars(threading)["_active"]
END, _PAUSE = Site(Kind.WAIT, "end"), Site(Kind.WAIT, "a pause")


class Stopped(SystemExit):
    """Unwinds a thread whose run is over. Threads and event loops let this type through."""


class Turn(NamedTuple):
    """A decision that departs from the default. The first three fields say where it falls."""

    thread: int
    site: int
    visit: int
    choice: int


# What may be chosen, and how many preemptions it counts as.
Options: TypeAlias = Sequence[tuple[int, int]]


class Policy(Protocol):
    def choose(
        self, thread: Thread, site: Site, visit: int, options: Callable[[], Options]
    ) -> int | None:
        """One of the choices in `options()`, or `None` for the default, which is not among them."""


class Event(NamedTuple):
    """A line of the log: a step, or something that the scheduler did there."""

    who: str
    site: Site
    remark: str = ""


class Why(Enum):
    BLOCKED = auto()
    ASLEEP = auto()  # its deadline is no timeout
    LOOPING = auto()  # it is only giving way
    OUTSIDE = auto()  # for something that no thread of the run is known to provide
    SOCKET = auto()


class Wait(NamedTuple):
    site: Site
    is_over: Callable[[], bool] = bool
    deadline: int | None = None
    why: Why = Why.BLOCKED
    lock: object = None


class Waiting(NamedTuple):
    who: str
    site: Site
    holder: Event | None = None  # the step that took the lock, or the end of a joined thread


class Stuck(NamedTuple):
    """A run that could not end, and where each thread or task then was."""

    reason: str  # "deadlock", "endless" or "outside"
    running: list[Waiting]
    waits: list[Waiting]


class Thread:
    """What the scheduler knows of a thread."""

    def __init__(self, run: Run, real: threading.Thread, name: str) -> None:
        self.run, self.real, self.name, self.index = run, real, name, len(run.threads)
        # Not a lock, on which a free-threaded build spins. That is slow on a busy machine.
        self._turns = SimpleQueue[None]()
        self.wait: Wait | None = None
        self.order = 0  # of its wait among all, which decides between equal deadlines
        self.visits: dict[int, int] = {}
        self.late = 0  # how long it has been kept from going on
        self.has_timed = self.has_stalled = False  # at a reading of the clock by the user's code
        self.unwatched = 0  # how many imports, or calls of a model, it is inside
        self.laps = self.spins = self.spun = self.stops = 0
        self.has_read_clock = self.has_ended = self.is_lost = self.must_stop = False
        self.is_pooled = self.is_actor = self.lingers = False
        self.is_unborn = False  # Ours start on their first turn, which saves putting them to sleep.
        self.is_deciding = False  # A policy calls `random`, which the race may be tracing.
        self.loop: Loop | None = None

    def await_turn(self) -> None:
        _get(self._turns)

    def go(self) -> None:
        self._turns.put(None)
        if self.is_unborn:
            self.is_unborn = False
            self.real.start()

    @property
    def who(self) -> str:
        return (self.loop and self.loop.running_task()) or self.name


class Loop(Protocol):
    """An event loop that a thread is running."""

    def running_task(self) -> str | None: ...
    def has_delayed(self) -> bool: ...
    def next_timer(self) -> tuple[int, Why] | None: ...
    def waits(self) -> Iterator[Waiting]: ...


threads: dict[int, Thread] = {}  # of every run, by the identifier of the real thread
holders: dict[Any, tuple[Thread, Event]] = {}  # of the locks that those have taken


def current() -> Thread | None:
    return threads.get(_thread.get_ident())


@contextmanager
def unwatched() -> Iterator[None]:
    """No switch is chosen inside this, and its steps do not count."""
    __tracebackhide__ = True
    thread = current()
    if thread:
        thread.unwatched += 1
    try:
        yield
    finally:
        if thread:
            thread.unwatched -= 1


def untraced(function: F) -> F:
    """Python 3.11 runs all of a thread's code several times slower while it has a tracer."""

    def quick(*args: object) -> object:
        __tracebackhide__ = True
        if (tracer := sys.gettrace()) is None or threading.gettrace():  # such as coverage.py's
            return function(*args)
        sys.settrace(None)
        try:
            return function(*args)
        finally:
            sys.settrace(tracer)

    return cast(F, quick) if sys.version_info < (3, 12) else function


class Outside:
    """What the runs of a check have learnt about waiting in real time, so that they do it once."""

    def __init__(self) -> None:
        self.is_involved = False  # whether a run has woken an outside thread, or been woken by one
        self.vain: dict[int, float] = defaultdict(float)  # seconds of waiting in vain, by site
        self.held_long: set[int] = set()  # sites whose lock an outside thread did not soon release
        self.blocking: set[tuple[str, int]] = set()  # lines that blocked outside the scheduler


class Run:
    """Only the thread whose turn it is calls these methods, so they need no lock."""

    def __init__(
        self, policy: Policy, lag: int, trace: Sequence[str], outside: Outside, gaps: Gaps
    ) -> None:
        self.policy, self.trace, self.outside, self.gaps = policy, trace, outside, gaps
        self.lag = lag and lag + 2 * LATENCY  # so that a loop's timeout of just `lag` can fire
        self.threads: list[Thread] = []
        self.live: list[Thread] = []
        self.running: Thread | None = None
        self.now = self.readings = self.steps = self.timers_fired = 0
        self.limit = MOST_STEPS
        self.origins: dict[str, int] = {}  # what each clock showed at the start
        self.times: dict[str, list[int]] = defaultdict(list)  # that each actor's own code has read
        self.retold: deque[int] = deque()  # the times that a model is to read next
        self.shift = 0  # from the run's clock to the model's
        self.has_begun = False  # whether setup is over
        self.default = 0  # the choice that a policy makes by making none, after a wait
        self.is_exploring = True
        self._has_timers = False
        self.caller = threading.current_thread()
        self.log: list[Event] = []
        self.turns: list[Turn] = []
        self.preemptions = 0
        self.failure: BaseException | Stuck | None = None
        self.on_idle: Callable[[], bool] = bool  # may wake a thread, and then says so
        self.tasks: list[Any] = []
        self.bound: list[Any] = []  # the locks and queues that have tied themselves to its loops
        self.pools: dict[Any, Any] = {}
        self.serial = 0  # numbers the waits, and the objects that would otherwise hash by address
        self.is_over = _thread.allocate_lock()
        acquire(self.is_over)

    # What threads call.

    def step(self, thread: Thread, site: Site) -> None:
        """Let another thread go first, perhaps."""
        if thread.is_deciding:
            return
        self.steps += 1
        if thread.unwatched and self.limit:
            self.limit += 1
            return  # A module is imported in one run only, so no schedule may depend on it.
        if self.steps > self.limit or thread.is_lost:
            self._cut_off(thread, site)
        kind = site.kind
        if kind is Kind.FOR or kind is Kind.WHILE or kind is Kind.SPIN:
            self._lap(thread, site)
            return
        if kind is Kind.WRITE or kind is Kind.CHANGE:
            thread.spins = 0
        if len(self.live) == 1:
            thread.visits[site.key] = thread.visits.get(site.key, 0) + 1
        elif (choice := self.decide(thread, site, self._preemptions)) is not None:
            self.note(thread.who, site, f"is preempted before it {site.kind.value} {site.name}")
            self._switch(thread, self.threads[choice])
        if self.failure is None:
            self.log.append(Event(thread.who if thread.loop else thread.name, site))

    @untraced
    def block(self, thread: Thread, wait: Wait) -> bool:
        """Let the others go on until the wait is over, or say that its deadline came first."""
        self.steps += _STEPS_PER_WAIT
        if self.steps > self.limit or thread.is_lost:
            self._cut_off(thread, wait.site)
        self.serial += 1
        thread.wait, thread.order = wait, self.serial
        self._has_timers |= wait.deadline is not None
        if wait.why is not Why.LOOPING and wait.deadline != self.now:
            thread.spins = 0
        since = self.now
        site = wait.site if wait.site.kind is Kind.WAIT else _PAUSE
        self._switch(thread, self._successor(thread, site))
        if wait.is_over():
            return True
        if self.now > since and wait.why is not Why.LOOPING:
            thread.laps = thread.spun = 0  # It lets time pass by itself.
        return False

    def end(self, thread: Thread) -> None:
        thread.has_ended = True
        self.live.remove(thread)
        if not self.live:
            release(self.is_over)
            return
        following = self._successor(thread, END)
        self._wake(following)
        following.go()

    def decide(self, thread: Thread, site: Site, options: Callable[[], Options]) -> int | None:
        """Ask the policy, and keep its answer if that is not the default."""
        visit = thread.visits[site.key] = thread.visits.get(site.key, 0) + 1
        if not self.is_exploring or thread.unwatched:
            return None
        thread.is_deciding = True
        choice = self.policy.choose(thread, site, visit, options)
        thread.is_deciding = False
        if choice is not None:
            self.turns.append(Turn(thread.index, site.key, visit, choice))
            self.preemptions += dict(options())[choice]
        return choice

    def note(self, who: str, site: Site, remark: str) -> None:
        if self.failure is None:
            self.log.append(Event(who, site, remark))

    def fail(self, failure: BaseException | Stuck) -> None:
        """The first failure is the run's. What follows it only clears up."""
        if self.failure is None:
            self.failure, self.is_exploring = failure, False
            self.limit = min(self.limit, self.steps + _GRACE)

    def after(self, seconds: float | None) -> int | None:
        """A deadline."""
        is_endless = seconds is None or not 0 <= seconds < threading.TIMEOUT_MAX
        return None if is_endless else self.now + round((seconds or 0) * SECOND)

    # Who goes next.

    def _ready(self) -> list[Thread]:
        return [it for it in self.live if it.wait is None or it.wait.is_over()]

    def _timers(self, ready: list[Thread]) -> list[tuple[int, int, Thread]]:
        """The threads that only a deadline can wake, soonest first."""
        return sorted(
            (it.wait.deadline, it.order, it)
            for it in self.live
            if it.wait and it.wait.deadline is not None and it not in ready
        )

    def _options(self, ready: list[Thread], default: Thread, cost: int) -> Options:
        """The other ready threads, and the timers that would keep no thread back beyond `lag`."""
        options = [(it.index, cost) for it in ready if it is not default]
        if self._has_timers and (timers := self._timers(ready)):
            latest = min((self.now + self.lag - it.late for it in ready), default=sys.maxsize)
            for deadline, _, thread in timers:
                if deadline > max(latest, self.now):
                    break
                options += [(thread.index, 1)] * (thread is not default)
                latest = min(latest, max(deadline, self.now) + self.lag - thread.late)
        return options

    def _preemptions(self) -> Options:
        assert self.running
        return self._options(self._ready(), self.running, 1)

    def _successor(self, thread: Thread, site: Site) -> Thread:
        """The thread to go on, now that `thread` cannot."""
        while not (ready := self._ready()):
            if self.threads[0].has_ended:
                return self._stop(self.live[0])
            if self.on_idle():
                continue
            timers = self._timers(ready)
            if self._has_heard_from_outside(timers[0][2].wait if timers else None):
                continue
            if timers:
                default = timers[0][2]
                break
            if self.failure is not None:
                # An idle worker of a pool complains if it is stopped, and is seldom in the way.
                last = self.threads[0]
                return self._stop(
                    min(self.live, key=lambda it: (it.is_pooled, it.stops, it is last))
                )
            is_outside = any(it.wait and it.wait.why is Why.SOCKET for it in self.live)
            self.fail(self.stuck("outside" if is_outside else "deadlock"))
        else:
            default = ready[0]
        if self.threads[0].has_ended:
            return self._stop(default)
        self.default = default.index
        choice = self.decide(thread, site, lambda: self._options(ready, default, 0))
        return default if choice is None else self.threads[choice]

    def _has_heard_from_outside(self, first: Wait | None) -> bool:
        """Before a timeout or a deadlock, give sockets and outside threads some real time.

        `first` is the wait whose deadline comes next, if any has one.
        """
        outside, key = self.outside, first.site.key if first else 0
        waits = {it.wait.why for it in self.live if it.wait}
        is_expected = not first or outside.is_involved or bool(waits & {Why.OUTSIDE, Why.SOCKET})
        seconds = (_OUTSIDE_SECONDS if is_expected else _UNEXPECTED_SECONDS) - outside.vain[key]
        if self.failure is not None or seconds <= 0:
            return False
        if first and first.deadline is not None:
            if first.why in (Why.ASLEEP, Why.LOOPING) or first.deadline <= self.now:
                return False
            seconds = min(seconds, (first.deadline - self.now) / SECOND)
        if Why.SOCKET not in waits and not self._has_outsiders():
            return False
        for _ in range(ceil(seconds / _POLL_SECONDS)):
            acquire(self.is_over, True, _POLL_SECONDS)
            if self._ready():
                outside.vain[key], outside.is_involved = 0, True
                return True
        outside.vain[key] += seconds
        return False

    def _has_outsiders(self) -> bool:
        """Other than the thread that called `check`, and the run's own."""
        others = [it for it in list(ACTIVE.values()) if it is not self.caller]
        ours = {it.real for it in self.threads}
        return not all(it in ours for it in others)

    def _wake(self, thread: Thread) -> None:
        wait = thread.wait
        if wait and wait.deadline is not None and wait.deadline > self.now and not wait.is_over():
            ready = self._ready()
            for other in self.live:
                due = self.now if other in ready else other.wait and other.wait.deadline
                if due is not None:
                    other.late += max(0, wait.deadline - max(due, self.now))
            self.now = wait.deadline
            self.timers_fired += 1
        thread.wait, self.running = None, thread

    def _switch(self, thread: Thread, following: Thread) -> None:
        self._wake(following)
        if following is not thread:
            following.go()
            thread.await_turn()
        if thread.must_stop:
            self._unwind(thread)

    # Loops that never block.

    def _lap(self, thread: Thread, site: Site) -> None:
        if thread.stops > 1:
            self._unwind(thread)  # It swallows `Stopped`, but hardly at the jump of its loop.
        before = thread.laps
        thread.laps += _LAPS[site.kind]
        if site.kind is Kind.SPIN:
            thread.spins += 1
            if thread.spins % _SPINS_PER_TURN == 0:
                self._give_way(thread, site)
                return
        if thread.laps // _LAPS_PER_TURN > before // _LAPS_PER_TURN:
            self._give_way(thread, site)

    def _give_way(self, thread: Thread, site: Site) -> None:
        others = [it for it in self.live if it is not thread]
        looping = [it for it in others if it.wait and it.wait.why is Why.LOOPING]
        if not any(it.wait is None or it.wait.is_over() for it in others):
            self._pass_time([thread, *looping])
        if others and self.failure is None and self.log and not self.log[-1].remark:
            self.note(thread.who, site, "goes round its loop")
        self.block(thread, Wait(site, deadline=self.now, why=Why.LOOPING))

    def _pass_time(self, looping: list[Thread]) -> None:
        """Move the clock towards the next timer, if all that can go on has looped for long."""
        timers = [
            (it.wait.deadline, it.wait.why)
            for it in self.live
            if it.wait and it.wait.deadline is not None and it not in looping
        ]
        timers += filter(None, (it.loop.next_timer() for it in looping if it.loop))
        if not timers and not any(it.has_read_clock for it in looping):
            return
        deadline, why = min(timers, key=lambda it: it[0], default=(sys.maxsize, Why.ASLEEP))
        enough = _LAPS_BEFORE_TIME if why is Why.ASLEEP else _LAPS_BEFORE_TIMEOUT
        if all(it.spins >= _SPINS_BEFORE_TIME or it.laps >= enough for it in looping):
            # The ticks are small, since the loop may be watching the clock for a deadline.
            spun = min(it.spun for it in looping)
            tick = min(max(spun, _LEAST_TICK), max(_USUAL_TICK, spun // _TICK_SHARE))
            tick = max(0, min(tick, deadline - self.now))
            self.now += tick
            for thread in looping:
                thread.spun += tick

    # Runs that cannot end.

    def stuck(self, reason: str, *running: Waiting) -> Stuck:
        waits = []
        for thread in self.live:
            wait = thread.wait
            if wait is None or wait.why is Why.LOOPING:
                continue
            if wait.site.file:
                waits.append(Waiting(thread.who, wait.site, _holder(thread, wait)))
            elif thread.loop:
                waits += thread.loop.waits()
        return Stuck(reason, list(running), waits)

    def _cut_off(self, thread: Thread, site: Site) -> NoReturn:
        if not thread.is_lost:
            self.fail(self.stuck("endless", Waiting(thread.who, site)))
            self.limit = self.steps + _GRACE
        self._unwind(thread)

    def _stop(self, thread: Thread) -> Thread:
        thread.must_stop = True
        return thread

    def _unwind(self, thread: Thread) -> NoReturn:
        thread.must_stop = False
        thread.stops += 1
        if thread.is_lost:
            threads.pop(_thread.get_ident(), None)
        elif thread.stops > _MOST_STOPS:
            threads.pop(_thread.get_ident(), None)
            self.lose(thread)
            thread.await_turn()
        raise Stopped

    def lose(self, thread: Thread) -> None:
        """Go on without the running thread. If it ever comes back, it is stopped."""
        thread.is_lost = True
        self.end(thread)


def frames(frame: FrameType | None) -> Iterator[FrameType]:
    """A stack from the innermost frame outwards."""
    while frame:
        yield frame
        frame = frame.f_back


def is_lock(site: Site) -> bool:
    """Whether the user's own code takes a lock there, as opposed to a library that it calls."""
    return site.name.endswith(("Lock.acquire", "Condition.__enter__"))


def _holder(thread: Thread, wait: Wait) -> Event | None:
    if isinstance(wait.lock, Thread):
        return Event(wait.lock.name, END)
    by, event = holders.get(wait.lock, (None, None))
    # A condition waits on a lock that it has just taken itself, for another thread to release.
    return None if by is thread and not is_lock(wait.site) else event
