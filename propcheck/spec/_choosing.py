"""Choosing among the actions or commands that are enabled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from propcheck.engine._source import Draw, Source


def chooser(source: Source, weights: Sequence[float]) -> Callable[[tuple[int, ...]], int]:
    """A function that draws one of the given indices, by weight.

    The choice is the index among all, and not a position among the enabled, so it keeps its
    meaning when the shrinker deletes an earlier step.
    """

    @lru_cache(maxsize=1024)
    def branch(enabled: tuple[int, ...]) -> Draw[int]:
        return source.branch(tuple(w if i in enabled else 0 for i, w in enumerate(weights)))

    return lambda enabled: branch(enabled)()
