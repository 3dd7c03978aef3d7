"""Finding the lowest step of a ladder that still fails, in few predicate calls."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from typing import TypeAlias

from propcheck.engine._recording import Edits
from propcheck.shrinking._shrinker import Shrinker, Verdict

# The edits for each step. Step 0 is the simplest, and the step at the top is the case as it stands.
Ladder: TypeAlias = Callable[[int], Edits]


def _midpoints(low: int, high: int) -> Iterator[int]:
    """Where to probe next, between a step that passed and one that failed."""
    if high > 4 * (low + 1):
        # Find the magnitude first: most limits are far below a random value.
        yield 1 << ((low + 1).bit_length() + high.bit_length() - 1) // 2
        return
    if high - low > 1000:
        # People write round limits, and a guess at one saves a call for every bit.
        for base, power in ((2, high.bit_length() - 1), (10, int(high.bit_length() * 0.30103))):
            yield from (base**power, base**power - 1, base**power + 1)
    yield (low + high) // 2


class Descent:
    """One search down a ladder. It steps over rejected candidates, which say nothing."""

    def __init__(self, shrinker: Shrinker, ladder: Ladder, top: int) -> None:
        self._shrinker, self._ladder = shrinker, ladder
        self._stamina = 5000 if shrinker.is_small else 50_000 // len(shrinker.best.choices) ** 1.5
        self.top = top

    async def _walk(self, step: int, end: int) -> tuple[Verdict, int]:
        """The first step on the way to `end` that is not rejected, and its verdict."""
        start, direction = step, 1 if end > step else -1
        while step != end:
            verdict = await self._shrinker.attempt(self._ladder(step))
            if verdict is not None:
                self.top = step if verdict else self.top
                return verdict, step
            if abs(step - start) >= min(self._stamina, self._shrinker.patience):
                # A wall rather than a sieve: long walks would only repeat the cost.
                self._stamina = min(self._stamina, 128)
                return False, step
            step += direction
        return None, step

    async def probe(self, step: int) -> bool:
        """Try `step`, or the nearest one above it that is not rejected."""
        return 0 <= step < self.top and bool((await self._walk(step, self.top))[0])

    async def step_down(self) -> bool:
        return self.top > 0 and bool((await self._walk(self.top - 1, -1))[0])

    async def bisect(self, low: int) -> None:
        """Narrow down from `top`, given that `low` does not fail."""
        high = self.top
        while high - low > 1:
            for middle in _midpoints(low, high):
                if low < middle < high:
                    verdict, reached = await self._walk(middle, high)
                    low, high = (reached, high) if verdict is False else (low, middle)

    async def run(self) -> bool:
        """Try the bottom, and bisect only if the next step down shows that there is room."""
        if await self.probe(0):
            return True
        if not await self.step_down():
            return False
        await self.bisect(0)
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
