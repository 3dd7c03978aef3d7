"""What every pass works with: the smallest failing case so far, and searches for a smaller one."""

from __future__ import annotations

import marshal
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._recording import Edits, Part, Plan, Recording, edited
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected

T = TypeVar("T")

# Replays a nested plan, and returns the recording if the third argument wants it and the predicate
# fails in the same way. Raises `Rejected` for a plan that makes no valid input.
Trial: TypeAlias = Callable[[Plan, Fill, Callable[[Recording], bool]], Awaitable[Recording | None]]
Pass: TypeAlias = Callable[["Shrinker"], Awaitable[None]]
# The edits for each step. Step 0 is the simplest, and the step at the top is the case as it stands.
Ladder: TypeAlias = Callable[[int], Edits]

_SMALL = 200  # choices, up to which a pass may try every position, or pairs of them
# In a longer case, a pass that has missed so often in a row tries only so many more positions.
# Each attempt takes time in proportion to the length, so their number must not grow with it.
_MISSES, _SAMPLES = 24, 12
# How many choices a replay may add to its plan. An `.extra` value is one choice, and the
# generated value that takes its place may need any number.
_MORE_CHOICES, _MORE_FOR_AN_EXTRA = 8, 1000
# How many rejected steps in a row to go through: at first, and after that many were not enough.
_LONG_WALK, _SHORT_WALK = 5000, 128
_REPLAYED_IN_A_WALK = 50_000  # choices; long cases get fewer still, as they have more walks
_LONG_BISECTION = 1000  # steps, from which three guesses at a power of two are worth their calls
_WIDE = 16  # while one end of a range is so many times the other, look for the magnitude


class Invalid(NamedTuple):
    """The verdict on edits that make no valid input. Like a passing case, it is false."""

    patience: int  # how many of their neighbours are worth a try

    def __bool__(self) -> bool:
        return False


def _fingerprint(plan: Plan) -> bytes:
    import hashlib

    # Unlike `==`, marshalling tells 0.0 from -0.0. Version 2 does not depend on object identity.
    return hashlib.blake2b(marshal.dumps(plan, 2), digest_size=12).digest()


def _flattened(plan: Plan) -> list[Choice]:
    choices, pending = [], [plan]
    while pending:
        if type(part := pending.pop()) is list:
            pending += reversed(part)
        else:
            choices.append(part)
    return choices


def _equal_spans(root: Part) -> dict[Part, list[Part]]:
    """For each span that has equals, all of them."""
    groups: dict[object, list[Part]] = {}
    pending = list(root.children)
    while pending:
        if (span := pending.pop()).children and not span.frozen:
            groups.setdefault((span.kind, _fingerprint(span.plan)), []).append(span)
            pending += span.children
    return {span: group for group in groups.values() if len(group) > 1 for span in group}


def lists(recording: Recording) -> list[Part]:
    """What most passes give to `Shrinker.each` or `positions`."""
    return recording.lists


class Shrinker:
    def __init__(
        self, recording: Recording, trial: Trial, heed_clock: Callable[[], None] = lambda: None
    ) -> None:
        """`heed_clock` is called before each attempt, and raises to stop the shrinking."""
        self.best, self.heed_clock = recording, heed_clock
        # What searches have learnt. For each domain's signature, the values at which they ended,
        # by rank. For each position, how far apart its failing values were.
        self.lowest: dict[str, dict[int, Choice]] = {}
        self.strides: dict[int, int] = {}
        self._trial = trial
        self._misses = 0  # since the last success, in this pass
        self._is_mirroring = False
        self._equal_spans = lru_cache(maxsize=1)(_equal_spans)
        # By the fingerprints of plans, and of the choices that they came to.
        self._verdicts: dict[bytes, bool | Invalid] = {_fingerprint(recording.choices): True}
        self.has_filters = False  # whether a filter or an assumption has rejected anything

    async def run(self, shrink_pass: Pass) -> bool:
        """Whether a pass improves `best`."""
        before, self._misses = self.best, 0
        await shrink_pass(self)
        return self.best is not before

    async def run_mirrored(self, passes: Iterable[Pass]) -> None:
        """Run passes so that each of their edits is made in all equal spans at once."""
        if self._equal_spans(self.best.spans[0]):
            self._is_mirroring = True
            for shrink_pass in passes:
                await self.run(shrink_pass)
            self._is_mirroring = False

    @property
    def is_small(self) -> bool:
        """Whether there are few enough choices for passes whose cost grows faster than they do."""
        return len(self.best.choices) <= _SMALL

    def passes_over(self, position: int, count: int) -> bool:
        """Whether to skip one of `count` positions, in a long case where a pass keeps missing."""
        if self._misses <= _MISSES or self.is_small or position == count - 1:
            return False
        return position % (count // _SAMPLES | 1) != 0  # odd, to meet both halves of pairs

    def each(self, select: Callable[[Recording], Sequence[T]]) -> Iterator[T]:
        """Go through `select(best)` by position, following `best` as it changes."""
        position, recording, found = 0, self.best, select(self.best)
        while position < len(found):
            if not self.passes_over(position, len(found)):
                self.heed_clock()
                yield found[position]
            position += 1
            if recording is not self.best:
                recording, found = self.best, select(self.best)

    def positions(self, select: Callable[[Recording], Sequence[object]]) -> Iterator[int]:
        """Like `each`, for a pass that has to find the same part again after it changes `best`."""
        return self.each(lambda recording: range(len(select(recording))))

    def count_miss(self) -> None:
        """Say that there was nothing to try at a position. Finding that out takes time too."""
        self._misses += 1

    async def attempt(self, edits: Edits, invent: Fill | None = None) -> bool | Invalid:
        """Whether the edits make a simpler case that fails, which is then `best`.

        Choices that they leave open are the simplest, or come from `invent`.
        """
        self._misses += 1
        if not (edits := self._mirrored(edits) if self._is_mirroring else edits):
            return False
        verdict = await self._judge(edited(edits), self._is_better, invent)
        if isinstance(verdict, Recording):
            self.best, self._misses = verdict, 0
            return True
        return verdict if isinstance(verdict, Invalid) else False

    async def first(self, candidates: Iterable[Edits]) -> bool:
        """Try candidates until one is accepted."""
        edits = None
        for edits in candidates:
            if await self.attempt(edits):
                return True
        if edits is None:
            self.count_miss()
        return False

    async def also_fails(self, edits: Edits) -> bool | None:
        """Whether a less simple case fails too, or `None` if it is invalid. `best` stays."""
        verdict = await self._judge(edited(edits), self.best.is_simpler_than)
        return None if isinstance(verdict, Invalid) else bool(verdict)

    async def _judge(
        self, plan: Plan, is_wanted: Callable[[Recording], bool], invent: Fill | None = None
    ) -> Recording | bool | Invalid:
        """A new failing case, or else the verdict on an old or a passing one."""
        self.heed_clock()
        key, verdicts = _fingerprint(plan), self._verdicts
        if not invent:
            # The trial would see a repeat too, but if the case draws as it runs, only afterwards.
            for known in (key, _fingerprint(_flattened(plan)) if self.is_small else key):
                if known in verdicts:
                    return verdicts[known]
        choices, is_new = key, False

        def wants(recording: Recording) -> bool:
            nonlocal choices, is_new
            choices = _fingerprint(recording.choices)
            is_new = choices not in verdicts and is_wanted(recording)
            return is_new

        try:
            recording = await self._trial(plan, self._limited(invent), wants)
        except Rejected as rejection:
            self.has_filters |= rejection.patience > 0
            verdicts[key] = verdicts[choices if is_new else key] = Invalid(rejection.patience)
            return verdicts[key]
        if is_new:
            verdicts[choices] = recording is not None
        verdicts[key] = verdicts.get(choices, False)
        return recording or verdicts[key]

    def _mirrored(self, edits: Edits) -> Edits:
        """The edits made in every equal span too, or none at all if that adds nothing."""
        more: Edits = {}
        for part, plans in edits.items():
            if part in more:
                continue
            line = [part, *part.ancestors()]
            groups = self._equal_spans(line[-1])
            top = max((at for at, span in enumerate(line) if span in groups), default=None)
            for other in [] if top is None else groups[line[top]]:
                for step in reversed(line[:top]):
                    other = other.children[step.index]
                if not other.frozen:
                    more[other] = plans
        more.update(edits)
        return more if len(more) > len(edits) else {}

    def _limited(self, invent: Fill | None) -> Fill:
        # Simplest choices can recurse or loop for ever, and a longer case is of no use anyway.
        left = len(self.best.choices) + (_MORE_FOR_AN_EXTRA if self.best.extras else _MORE_CHOICES)

        def fill(domain: Domain) -> Choice:
            nonlocal left
            left -= 1
            if left < 0:
                raise Rejected
            return invent(domain) if invent else domain.simplest

        return fill

    def _is_better(self, recording: Recording) -> bool:
        kept = iter(self.best.frozen)
        keeps_frozen = all(span in kept for span in recording.frozen)
        return keeps_frozen and recording.is_simpler_than(self.best)


def _middle(low: int, high: int) -> int:
    """A number about halfway, and a round one if there is one near."""
    if high > _WIDE * (low + 1):
        # Most limits are far below a random value.
        middle = 1 << ((low + 1).bit_length() + high.bit_length() - 1) // 2
        low, high = middle // 2, 3 * middle // 2
    # The largest power of ten that is sure to have a multiple in the middle two thirds.
    unit = 10 ** int(math.log10(max(1, (high - low) * 2 // 3)))
    return int(((low + high) // 2 + unit // 2) // unit * unit)


def _round_limits(low: int, high: int) -> list[int]:
    """Probes that end the search at once if the limit is a round number, as people write them."""
    width = high - low
    if width >= 10 and width == 10 ** round(math.log10(width)):
        # The limit is known to one digit. More such guesses would cost more than they save.
        return [high - 1, low + 1] if high <= 10 * width and low % width == 0 else []
    power = 1 << high.bit_length() >> 1
    return (
        [power, power - 1, power + 1]
        if width > _LONG_BISECTION and high <= 2 * low + 2 and low <= power
        else []
    )


class Descent:
    """One search down a ladder. It steps over rejected candidates, which say nothing."""

    def __init__(self, shrinker: Shrinker, ladder: Ladder, top: int, origin: int = 0) -> None:
        """Step 0 stands for the number `origin`, which tells what steps are round numbers."""
        self._shrinker, self._ladder, self._origin = shrinker, ladder, origin
        length = len(shrinker.best.choices)
        self._longest_walk = _LONG_WALK if shrinker.is_small else _REPLAYED_IN_A_WALK // length**1.5
        self.top = top

    async def _walk(self, step: int, end: int) -> tuple[bool | None, int]:
        """The first step on the way to `end` that is not rejected, and its verdict, if any."""
        start, direction = step, 1 if end > step else -1
        while step != end:
            verdict = await self._shrinker.attempt(self._ladder(step))
            if not isinstance(verdict, Invalid):
                self.top = step if verdict else self.top
                return verdict, step
            if abs(step - start) >= min(self._longest_walk, verdict.patience):
                # A whole range is rejected, so more long walks would only repeat the cost.
                self._longest_walk = min(self._longest_walk, _SHORT_WALK)
                return False, step
            step += direction
        return None, step

    async def probe(self, step: int) -> bool:
        """Try `step`, or the nearest one above it that is not rejected."""
        return 0 <= step < self.top and bool((await self._walk(step, self.top))[0])

    async def step_down(self) -> bool:
        return self.top > 0 and bool((await self._walk(self.top - 1, -1))[0])

    async def bisect(self, low: int = 0) -> None:
        """Narrow down from `top`, given that `low` does not fail."""
        high, origin = self.top, self._origin
        while high - low > 1:
            guesses = [guess - origin for guess in _round_limits(low + origin, high + origin)]
            middle = _middle(low + origin, high + origin) - origin
            steps = [step for step in guesses if low < step < high]
            for step in steps or [middle if low < middle < high else (low + high) // 2]:
                if low < step < high:
                    verdict, reached = await self._walk(step, high)
                    low, high = (reached, high) if verdict is False else (low, step)

    async def run(self) -> bool:
        """Try the bottom, and bisect only if the next step down shows that there is room."""
        return await self.probe(0) or await self.run_from_top()

    async def run_from_top(self) -> bool:
        """Like `run`, in one call where there is no room, which is what most ladders come to."""
        if not await self.step_down():
            return False
        if not await self.probe(0):
            await self.bisect()
        return True


async def stretch(works: Callable[[int], Awaitable[object]], most: int, known: int = 0) -> int:
    """Go for the largest count up to `most` that works, by doubling and then bisecting."""
    low, high = known, most + 1
    while low < most and high > most:
        count = min(2 * low or 1, most)
        low, high = (count, high) if await works(count) else (low, count)
    while high - low > 1:
        count = (low + high) // 2
        low, high = (count, high) if await works(count) else (low, count)
    return low
