"""Generated functions, and a `random.Random` whose numbers are choices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random
from typing import Any, Generic, NoReturn, TypeVar

from propcheck.engine._source import Draw, GenerationError, Source, Span
from propcheck.generators._base import Bind
from propcheck.generators._collections import Sizes, lists
from propcheck.generators._copy import copy_containers
from propcheck.reporting._show import show

T = TypeVar("T")
_RESOLUTION = 1 << 53  # of `random()`


class Calls:
    """The distinct calls of one generated function, in order."""

    def __init__(self, most_outputs: int) -> None:
        self.made: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._most_outputs = most_outputs

    def number(self, call: object) -> int:
        """The position of a call, which is added if it is new."""
        try:
            number = self._numbers.setdefault(call, len(self.made))
        except TypeError:
            number = self.made.index(call) if call in self.made else len(self.made)
        if number == len(self.made):
            self.made.append(copy_containers(call))
        return number

    @property
    def are_too_many(self) -> bool:
        """Whether no function at this size could give each of them an output of its own."""
        return len(self.made) > self._most_outputs


class PureFunction(Generic[T]):
    """Hands its outputs to distinct arguments in the order of their first calls, going round."""

    __name__ = "function"

    def __init__(self, outputs: list[T], calls: Calls) -> None:
        self._outputs, self._calls = outputs, calls

    def __call__(self, *args: object, **kwargs: object) -> T:
        number = self._calls.number((args, tuple(sorted(kwargs.items()))))
        return copy_containers(self._outputs[number % len(self._outputs)])

    def __deepcopy__(self, memo: object) -> PureFunction[T]:
        return self  # a copy would hand out the same outputs to other arguments

    def _answers(self) -> Iterator[str]:
        for number, (args, kwargs) in enumerate(self._calls.made):
            words = [*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs)]
            yield f"({', '.join(words)}) -> {show(self._outputs[number % len(self._outputs)])}"

    def __repr__(self) -> str:
        return f"<function: {', '.join(self._answers()) or 'not called'}>"


def functions(returns: Bind[T]) -> Bind[Callable[..., T]]:
    def bind(source: Source) -> Draw[Callable[..., T]]:
        outputs = lists(returns, Sizes(1, None))(source)
        most = max(1, source.need_size())
        return lambda: PureFunction(outputs(), source.memory(Calls(most)))

    return bind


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
