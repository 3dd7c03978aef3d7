"""Ways to decide who goes next: as written down, at random, or every way within a bound."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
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
# For each thread, the weight of all its steps, and the same if each site's fades with its visits.
Totals: TypeAlias = dict[int, tuple[float, float]]
_NOTHING = 0.0, 0.0
_MOST_RUNS, _ONE_RUN = 24, 0.3  # how many a profile keeps, and the odds of going by one alone


class Profile:
    """What some runs touched, which tells the sites where a preemption is likely to matter.

    It goes by names and not by objects, so it only sets the odds, and none of them is zero.
    """

    def __init__(self) -> None:
        self._readers: dict[str, set[int]] = defaultdict(set)
        self._setters: dict[str, set[int]] = defaultdict(set)
        self._changers: dict[str, set[int]] = defaultdict(set)
        self._locked: set[str] = set()  # the names that were touched with a lock held
        self._unlocked: set[str] = set()
        self._unlocked_sites: set[Site] = set()
        self._functions: set[str] = set()
        self._runs: list[Counter[tuple[int, Site]]] = []
        self._has_time = self.has_condition = False
        self._weights: dict[tuple[int, Site], float] = {}
        self._totals: dict[int | None, Totals] = {}

    def watch(self, policy: Policy) -> Policy:
        """`policy`, with a note taken of what its run touches."""
        self._runs = [*self._runs[1 - _MOST_RUNS :], Counter()]
        self._policy, self._weights, self._totals = policy, {}, {}
        return self

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        if site.kind not in (Kind.WAIT, Kind.RESUME):
            self._runs[-1][thread.index, site] += 1
            name = site.name if site.kind in _ACCESSES else site.target
            touched = {Kind.WRITE: self._setters, Kind.CHANGE: self._changers}
            touched.get(site.kind, self._readers)[name].add(thread.index)
            if any(by is thread and is_lock(it.site) for by, it in list(holders.values())):
                self._locked.add(name)
            else:
                self._unlocked.add(name)
                self._unlocked_sites.add(site)
            self.has_condition |= site.kind is Kind.LOCK and site.name.startswith("Condition.")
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
        if not is_shared or name not in self._locked:
            return weight
        # What is touched both with and without a lock is the likeliest of all.
        return weight * (
            0.2 if name not in self._unlocked else 2 if site in self._unlocked_sites else 1
        )

    def totals(self, random: Random) -> Totals:
        """The most of any run, or at times those of just one, since runs may differ in length."""
        count = len(self._runs)
        at = random.randrange(count) if count and random.random() < _ONE_RUN else None
        if at not in self._totals:
            most = self._totals.setdefault(at, {})
            for visits in self._runs if at is None else [self._runs[at]]:
                sums: Totals = {}
                for (thread, site), times in visits.items():
                    weight, (plain, faded) = self.weight(thread, site), sums.get(thread, _NOTHING)
                    sums[thread] = plain + weight * times, faded + weight * (2 - 1 / times)
                for thread, pair in sums.items():
                    most[thread] = max(pair, most.get(thread, _NOTHING))
        return self._totals[at]


# The odds of each number of preemptions. Most bugs need one or two, and extra ones hide them.
_DEPTHS = {0: 0.5, 1: 3, 2: 4, 3: 3, 4: 1, 6: 1}
_MOST_DELAYS = 4  # since delays add up along a chain of tasks, and must not reach a long timeout
_RESUME_ODDS = (0.0, 0.1, 0.25, 0.5)
_FADING = 0.55  # the share of preemptions for which a site's weight fades with each visit
_MOST_REMEMBERED, _FORGETTING, _LEAST_NOVELTY = 100_000, 0.15, 0.02


class Tried:
    """The schedules that one program has had. A small one soon runs out of shallow ones."""

    def __init__(self) -> None:
        self._schedules: set[int] = set()
        self.dead_ends: set[int] = set()  # turns after which nothing was left to choose
        self._novelty = dict.fromkeys(_DEPTHS, 1.0)  # the recent share of new schedules

    def depth(self, random: Random) -> int:
        odds = [it * (self._novelty[depth] + _LEAST_NOVELTY) for depth, it in _DEPTHS.items()]
        return random.choices([*_DEPTHS], odds)[0]

    def add(self, sample: Sample, turns: Sequence[Turn]) -> None:
        if len(self._schedules) < _MOST_REMEMBERED:
            is_new = (key := hash(tuple(turns))) not in self._schedules
            self._novelty[sample.depth] += _FORGETTING * (is_new - self._novelty[sample.depth])
            self._schedules.add(key)
            if not sample.has_chosen_since:
                self.dead_ends.add(key)


class Sample:
    """A random schedule with a few preemptions, after PCT (Burckhardt et al., ASPLOS 2010).

    Threads have random priorities, and one that is preempted goes to the back. Where PCT picks its
    steps evenly, this picks them by the profile's weights.
    """

    def __init__(
        self, random: Random, profile: Profile, depth: int, dead_ends: Container[int] = ()
    ) -> None:
        self._random, self._profile, self._dead_ends = random, profile, dead_ends
        self._left = self.depth = depth
        self.has_chosen_since = False  # its last preemption
        self._delays = _MOST_DELAYS
        self._totals = profile.totals(random)
        # If the weights fade, a long loop cannot drown a step outside it.
        self._fades = random.random() < _FADING
        self._share = random.choice((1.0, 1.0, 0.5))  # the odds that a thread is preempted at all
        self._keeps_order = random.random() < 0.6
        self._resume_odds = random.choice(_RESUME_ODDS)
        self._passed: dict[int, tuple[float, float]] = {}  # as in `totals`
        self._visits: dict[tuple[int, Site], int] = {}
        self._priorities: dict[int, float] = {}

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        kind, uniform = site.kind, self._random.random
        if kind is Kind.WAIT or kind is Kind.RESUME:
            if not (choices := options()):
                return None
            self.has_chosen_since = True
            if kind is Kind.WAIT:
                return self._successor(thread, choices)
            return self._random.choice(choices)[0] if uniform() < self._resume_odds else None
        if not self._left or (kind is Kind.DELAY and not self._delays):
            return None
        index, fades = thread.index, self._fades
        weight = self._profile.weight(index, site)
        # Unlike `visit`, this tells apart two sites in a function that touch the same name.
        times = self._visits[index, site] = self._visits.get((index, site), 0) + 1
        faded = weight / max(1, times * (times - 1))  # which add up to `2 - 1 / times`
        weights, before = (weight, faded), self._passed.get(index, _NOTHING)
        self._passed[index] = before[0] + weights[0], before[1] + weights[1]
        weight, passed, total = (
            weights[fades],
            before[fades],
            self._totals.get(index, _NOTHING)[fades],
        )
        # These odds make each unit of weight equally likely to be the one. Past the profile's end,
        # all that is known is how far the thread has come.
        remaining = total / self._share - passed if passed < total else passed + 2
        if uniform() * max(remaining, 1.25 * weight) >= weight or not (choices := options()):
            return None
        choice = self._best([choice for choice, _ in choices])
        turn = Turn(index, site.key, visit, choice)
        if self._left == 1 and hash((*thread.run.turns, turn)) in self._dead_ends:
            return None
        self._left -= 1
        self._delays -= kind is Kind.DELAY
        self._priorities[index] = self._left - 100
        self._fades, self.has_chosen_since = uniform() < _FADING, False
        return choice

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


class AtLocks:
    """Switches at random wherever a thread that holds no lock takes one, and nowhere else.

    A condition's bugs need a third thread to get in between a `notify` and the waiter. Priorities
    seldom allow that, since it must stay back while the first two take turns.
    """

    SHARE = 0.2  # of the runs of a program that has a condition

    def __init__(self, random: Random) -> None:
        self._random, self._left = random, max(_DEPTHS)

    def choose(self, thread: Thread, site: Site, visit: int, options: GetOptions) -> int | None:
        if site.kind is Kind.WAIT:
            return self._random.choice([None, *(it for it, cost in options() if not cost)])
        if site.kind is not Kind.LOCK or not self._left or self._random.random() < 0.5:
            return None
        if any(by is thread and is_lock(it.site) for by, it in list(holders.values())):
            return None
        if not (choices := options()):
            return None
        self._left -= 1
        return self._random.choice(choices)[0]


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
