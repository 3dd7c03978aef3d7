"""Values that go on drawing as a test uses them: random generators and functions."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import lru_cache, wraps
from random import Random
from typing import Any, NamedTuple

from propcheck.generators._arbitrary import Gen
from propcheck.generators._base import Generator
from propcheck.hints._annotations import signature_of
from propcheck.hypothesis._collections import lists
from propcheck.hypothesis._control import note, seed_randoms
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import DataObject, Made, constant, defines, shared
from propcheck.reporting._show import show

_RESOLUTION = 1 << 53  # of `random()`
_SEEDS = Gen.integer(0, 2**32 - 1)  # as many as NumPy takes


@lru_cache(maxsize=256)
def _below(count: int) -> Generator[int]:
    """Often even, since some of Random's methods draw until a number is far from the ends."""
    even = Gen(lambda source: source.even(count), Gen, "choose", 0, count - 1)
    return Gen.one_of(Gen.choose(0, count - 1), even)


class _Drawing(Random):
    """Its numbers are choices, until it is given or asked for a state of its own."""

    def __init__(self, is_noted: bool) -> None:
        super().__init__(0)
        self._data: DataObject | None = DataObject()
        self._is_noted = is_noted

    def __repr__(self) -> str:
        return "randoms(...)"

    def __deepcopy__(self, memo: object) -> Random:
        return self

    def __reduce__(self) -> Any:
        return Random, (), self.getstate()

    def _randbelow(self, count: int) -> int:
        if self._data is None:
            return super().getrandbits(count.bit_length() + 64) % count
        number = self._data._draw_unlisted(_below(count))
        if self._is_noted:
            note(f"random number below {count}: {number}")
        return number

    def getrandbits(self, k: int, /) -> int:
        return self._randbelow(1 << k)

    def random(self) -> float:
        return self._randbelow(_RESOLUTION) / _RESOLUTION

    def seed(self, *args: Any, **options: Any) -> None:
        self._data = None
        super().seed(*args, **options)

    def getstate(self) -> Any:
        if self._data:
            self.seed(self.getrandbits(64))
        return super().getstate()

    def setstate(self, state: Any) -> None:
        self._data = None
        super().setstate(state)


class _Seeded(Random):
    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self._first_seed = seed

    def __repr__(self) -> str:
        return f"Random({self._first_seed})"


@defines
def randoms(*, note_method_calls: bool = False, use_true_random: bool = False) -> Made:
    if use_true_random:
        return Gen(lambda source: source.even(1 << 64), Gen, "integer").map(_Seeded)
    return constant(lambda: _Drawing(note_method_calls))


class RandomSeeder(NamedTuple):
    seed: int


def _seeded(seed: int) -> RandomSeeder:
    seed_randoms(seed)
    return RandomSeeder(seed)


@defines
def random_module() -> Made:
    return shared(_SEEDS.map(_seeded), key=RandomSeeder)


async def _checkpoint() -> None:
    sniffio = sys.modules.get("sniffio")
    await __import__(sniffio.current_async_library() if sniffio else "asyncio").sleep(0)


def imitations(like: Any, returns: Any, *, pure: bool) -> Made:
    """Functions of the same kind and signature as `like`, which draw what they return or yield."""
    is_async = inspect.iscoroutinefunction(like)
    yields = inspect.isgeneratorfunction(like) or inspect.isasyncgenfunction(like)
    need(not pure or not (is_async or yields), "pure=True is only for a plain function.")
    signature, answers = signature_of(like), lists(returns) if yields else returns

    def make() -> Callable[..., Any]:
        data, known = DataObject(), dict[object, Any]()

        def plain(*args: Any, **options: Any) -> Any:
            call = signature.bind(*args, **options)
            call.apply_defaults()
            key = (call.args, frozenset(call.kwargs.items())) if pure else object()
            if key not in known:
                label = f"{getattr(like, '__name__', 'function')}{show(args, 200)}"
                known[key] = data.draw(answers, label)
            return known[key]

        async def awaited(*args: Any, **options: Any) -> Any:
            await _checkpoint()
            return plain(*args, **options)

        def yielding(*args: Any, **options: Any) -> Any:
            yield from plain(*args, **options)

        async def both(*args: Any, **options: Any) -> Any:
            for value in plain(*args, **options):
                await _checkpoint()
                yield value
            await _checkpoint()

        kind = both if inspect.isasyncgenfunction(like) else yielding if yields else plain
        return wraps(like, updated=())(awaited if is_async else kind)

    return constant(make)
