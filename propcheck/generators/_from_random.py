"""A `random.Random` whose numbers are choices, so that what is made from them shrinks."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, NoReturn, TypeVar

from propcheck.engine._source import Draw, GenerationError, Source, Span
from propcheck.generators._base import Bind

T = TypeVar("T")
_RESOLUTION = 1 << 53


class _Recorded(Random):
    def __init__(self, source: Source) -> None:
        self._source: Source | None = source
        self.gauss_next = None

    def _randbelow(self, count: int) -> int:
        # `randrange`, `choice` and `shuffle` come here. One choice for each shrinks far better
        # than the bits that they would otherwise draw and reject.
        if self._source is None:
            raise GenerationError(
                "The rng of Gen.from_random was used after its function had returned.\n"
                "Hint: for one that the predicate can use, write Gen.integer().map(random.Random)."
            )
        return self._source.even(count)()

    def getrandbits(self, k: int, /) -> int:
        return self._randbelow(1 << k)

    def random(self) -> float:
        return self._randbelow(_RESOLUTION) / _RESOLUTION

    def seed(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise GenerationError(
            "The rng of Gen.from_random has no state of its own to seed, save or restore.\n"
            "Hint: pass seed= to check() instead."
        )

    getstate = setstate = seed


def from_random(f: Callable[[Random], T]) -> Bind[T]:
    def bind(source: Source) -> Draw[T]:
        def draw() -> T:
            recorded = _Recorded(source)
            try:
                return f(recorded)
            finally:
                recorded._source = None

        return source.span(Span.SCRIPT, draw)

    return bind
