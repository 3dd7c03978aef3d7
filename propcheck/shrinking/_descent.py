"""Finding the simplest of a range of candidates that still fails, in few predicate calls."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from propcheck.engine._recording import Edits
from propcheck.shrinking._shrinker import Shrinker, Verdict

# The edits for each step. Step 0 is the simplest, and the step at the top is the case as it stands.
Ladder: TypeAlias = Callable[[int], Edits]

# How many rejected steps in a row to go through: at first, and after that many were not enough.
_LONG_WALK, _SHORT_WALK = 5000, 128
_REPLAYED_IN_A_WALK = 50_000  # choices, which shortens the walks in a long case
_LONG_BISECTION = 1000  # steps, from which three guesses at a power of two are worth their calls
_WIDE = 16  # while one end of a range is so many times the other, look for the magnitude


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

    async def _walk(self, step: int, end: int) -> tuple[Verdict, int]:
        """The first step on the way to `end` that is not rejected, and its verdict."""
        start, direction = step, 1 if end > step else -1
        while step != end:
            verdict = await self._shrinker.attempt(self._ladder(step))
            if verdict is not None:
                self.top = step if verdict else self.top
                return verdict, step
            if abs(step - start) >= min(self._longest_walk, self._shrinker.patience):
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


async def stretch(works: Callable[[int], Awaitable[object]], most: int, known: int = 0) -> None:
    """Go for the largest count up to `most` that works, by doubling and then bisecting."""
    low, high = known, most + 1
    while low < most and high > most:
        count = min(2 * low or 1, most)
        low, high = (count, high) if await works(count) else (low, count)
    while high - low > 1:
        count = (low + high) // 2
        low, high = (count, high) if await works(count) else (low, count)
