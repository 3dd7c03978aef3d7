"""Ways to decide who goes next: as written down, at random, or every way within a bound."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeAlias

from propcheck.races._scheduler import Options, Policy, Thread, Turn, holders, is_lock
from propcheck.races._sites import Kind, Site

GetOptions: TypeAlias = Callable[[], Options]


class Replay:
    """Takes the given turns where they still can be taken, and the default everywhere else."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.left = {turn[:3]: turn.choice for turn in turns}

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        choice = self.left.get(place := (thread.index, site.key, visit))
        if choice is None or choice not in dict(options()):
            return None
        del self.left[place]
        return choice


# Random schedules.

_ACCESSES = (Kind.READ, Kind.LOOKUP, Kind.WRITE, Kind.USE, Kind.CHANGE)
_WRITES = (Kind.WRITE, Kind.CHANGE)


class Profile:
    """What some runs touched, which tells the sites where a preemption is likely to matter.

    It goes by names and not by objects, so it only sets the odds, and none of them is zero.
    """

    def __init__(self) -> None:
        self._readers: dict[str, set[int]] = defaultdict(set)
        self._setters: dict[str, set[int]] = defaultdict(set)
        self._changers: dict[str, set[int]] = defaultdict(set)
        self._unlocked: set[str] = set()  # the names that were touched with no lock held
        self._functions: set[str] = set()
        self._runs: list[Counter[tuple[int, Site, bool]]] = []
        self._has_time = False
        self._weights: dict[tuple[int, Site], float] = {}
        self._totals: dict[bool, dict[int, float]] = {}

    def watch(self, policy: Policy) -> Policy:
        """`policy`, with a note taken of what its run touches."""
        self._runs.append(Counter())
        self._policy, self._weights, self._totals = policy, {}, {}
        return self

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        if site.kind not in (Kind.WAIT, Kind.RESUME):
            self._runs[-1][thread.index, site, bool(options())] += 1
            name = site.name if site.kind in _ACCESSES else site.target
            touched = {Kind.WRITE: self._setters, Kind.CHANGE: self._changers}
            touched.get(site.kind, self._readers)[name].add(thread.index)
            if not any(by is thread and is_lock(it.site) for by, it in list(holders.values())):
                self._unlocked.add(name)
            self._functions.update(site.function.split("."))
        self._has_time |= thread.has_read_clock or thread.run.now > 0
        return self._policy.choose(thread, site, visit, options)

    def weight(self, thread: int, site: Site) -> float:
        if (weight := self._weights.get((thread, site))) is None:
            weight = self._weights[thread, site] = self._weigh(thread, site)
        return weight

    def _weigh(self, thread: int, site: Site) -> float:
        kind, name = site.kind, site.name if site.kind in _ACCESSES else site.target

        def others(touched: dict[str, set[int]]) -> bool:
            return bool(touched.get(name, set()) - {thread})

        if kind is Kind.DELAY:
            return 1 if thread == 0 or site.name != "start" else 0.3 if self._has_time else 0.001
        if kind is Kind.LOCK:
            return 1
        is_set, is_changed = others(self._setters), others(self._changers)
        is_shared = is_set or is_changed or others(self._readers)
        weight = {
            Kind.READ: 1 if is_set else 0.02,
            Kind.LOOKUP: 1 if is_set else 0.002,
            Kind.WRITE: 1 if is_shared else 0.1,
            # One container may go by several names.
            Kind.USE: 1 if is_changed else 0.1,
            Kind.CHANGE: 1 if is_shared else 0.3,
            # A function that is followed has sites of its own.
            Kind.CALL: 0.01 if site.name in self._functions else 1 if is_changed else 0.3,
        }[kind]
        is_guarded = is_shared and name not in self._unlocked
        return weight * (0.2 if is_guarded else 1)

    def totals(self, *, fades: bool) -> dict[int, float]:
        """For each thread, the most weight that it has been seen to pass in one run."""
        if fades not in self._totals:
            most: dict[tuple[int, bool], float] = defaultdict(float)
            for visits in self._runs:
                sums: dict[tuple[int, bool], float] = defaultdict(float)
                for (thread, site, could_switch), count in visits.items():
                    times = sum(1 / n**2 for n in range(1, min(count, 9) + 1)) if fades else count
                    sums[thread, could_switch] += self.weight(thread, site) * times
                for key, total in sums.items():
                    most[key] = max(most[key], total)
            # A thread that ran last could not be preempted then, but could be in another order.
            self._totals[fades] = {
                thread: max(most.get((thread, True), 0), most.get((thread, False), 0) / 2)
                for thread, _ in most
            }
        return self._totals[fades]


# How many preemptions a schedule may have. Most bugs need one or two, and extra ones hide them.
_DEPTHS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 6)
_MOST_DELAYS = 4  # since delays add up along a chain of tasks, and must not reach a long timeout
_RESUME_ODDS = (0.0, 0.1, 0.25, 0.5)


class Sample:
    """A random schedule with a few preemptions, after PCT (Burckhardt et al., ASPLOS 2010).

    Threads have random priorities, and one that is preempted goes to the back. Where PCT picks its
    steps evenly, this picks them by the profile's weights.
    """

    def __init__(self, random: Random, profile: Profile, depth: int | None = None) -> None:
        self._random, self._profile = random, profile
        self._left = random.choice(_DEPTHS) if depth is None else depth
        self._delays = _MOST_DELAYS
        # If the weights fade with each visit, a long loop cannot drown a step outside it.
        self._fades = random.random() < 0.6
        self._totals = profile.totals(fades=self._fades)
        self._share = random.choice((1.0, 1.0, 0.5))  # the odds that a thread is preempted at all
        self._keeps_order = random.random() < 0.6
        self._resume_odds = random.choice(_RESUME_ODDS)
        self._passed: dict[int, float] = {}
        self._priorities: dict[int, float] = {}

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        kind, uniform = site.kind, self._random.random
        if kind is Kind.WAIT:
            return self._successor(thread, options())
        if kind is Kind.RESUME:
            choices = options()
            is_now = choices and uniform() < self._resume_odds
            return self._random.choice(choices)[0] if is_now else None
        if not self._left or (kind is Kind.DELAY and not self._delays):
            return None
        if not (choices := options()):
            return None
        index = thread.index
        weight = self._profile.weight(index, site) / (visit**2 if self._fades else 1)
        passed, total = self._passed.get(index, 0), self._totals.get(index, 0)
        self._passed[index] = passed + weight
        # These odds make each unit of weight equally likely to be the one. Past the profile's end,
        # all that is known is how far the thread has come.
        remaining = total / self._share - passed if passed < total else passed + 2
        if uniform() * max(remaining, 1.25 * weight) >= weight:
            return None
        self._left -= 1
        self._delays -= kind is Kind.DELAY
        self._priorities[index] = self._left - 100
        return self._best([choice for choice, _ in choices])

    def _best(self, choices: list[int]) -> int:
        if not self._keeps_order:
            return self._random.choice(choices)
        return max(choices, key=lambda it: self._priorities.setdefault(it, self._random.random()))

    def _successor(self, thread: Thread, options: Options) -> int | None:
        timers = [choice for choice, cost in options if cost]
        if timers and self._left and self._random.random() < 0.2 * self._share:
            self._left -= 1
            return self._random.choice(timers)
        if not (free := [choice for choice, cost in options if not cost]):
            return None
        default = thread.run.default
        return None if (best := self._best([default, *free])) == default else best


# Every schedule.

# After any of these, a method or a global may have been rebound unseen.
_REBINDS_ANYTHING = {
    "setattr",
    "delattr",
    "__setattr__",
    "__dict__",
    "vars",
    "globals",
    "__class__",
}
_MOST_RESTARTS = 3


class Unrepeatable(Exception):
    """The same turns led to different runs."""


class _Branches(Replay):
    """Lists the turns that could follow the given ones."""

    def __init__(self, turns: Sequence[Turn], spare: int, search: Exhaustive) -> None:
        super().__init__(turns)
        self._spare, self._search = spare, search
        self.found: list[tuple[Turn, int, Site]] = []

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        if site.kind is Kind.WRITE or site.name in _REBINDS_ANYTHING:
            self._search.rebound.add(site.name)
        if self.left:
            return super().choose(thread, site, visit, options)
        if self._spare or site.kind in (Kind.WAIT, Kind.RESUME):
            self.found += [
                (Turn(thread.index, site.key, visit, choice), cost, site)
                for choice, cost in options()
                if cost <= self._spare
            ]
        return None


class Exhaustive:
    """Every schedule within a bound, the fewest preemptions first (Musuvathi and Qadeer, 2007).

    A preemption before the lookup of a name that no schedule rebinds is left out, since it is the
    same as one at the next site.
    """

    def __init__(self, bound: int) -> None:
        self._bound = bound
        self.rebound: set[str] = set()

    def __iter__(self) -> Iterator[Policy]:
        """Each must be run before the next is asked for."""
        # A first run may differ from the rest, by filling a cache, say.
        for _ in range(_MOST_RESTARTS):
            try:
                yield from self._runs()
            except Unrepeatable:
                continue
            return
        raise Unrepeatable

    def _runs(self) -> Iterator[Policy]:
        # For each number of preemptions: the schedules to try, as a parent and one more turn.
        levels: list[list[tuple[tuple[Turn, ...], Turn | None]]] = [[((), None)]]
        put_off: dict[str, list[tuple[int, tuple[Turn, ...], Turn]]] = defaultdict(list)
        while (level := next((at for at, it in enumerate(levels) if it), None)) is not None:
            parent, turn = levels[level].pop()
            turns = parent if turn is None else (*parent, turn)
            branches = _Branches(turns, self._bound - level, self)
            yield branches
            if branches.left:
                raise Unrepeatable
            levels += [[] for _ in range(level + 2 - len(levels))]
            for turn, cost, site in reversed(branches.found):
                if site.kind is Kind.LOOKUP:
                    put_off[site.name].append((level + cost, turns, turn))
                else:
                    levels[level + cost].append((turns, turn))
            is_any = not self.rebound.isdisjoint(_REBINDS_ANYTHING)
            for name in [it for it in put_off if is_any or it in self.rebound]:
                for at, parent, turn in put_off.pop(name):
                    levels[at].append((parent, turn))
