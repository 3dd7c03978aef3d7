"""Drawing values outside a check, and giving up on a generator that makes none."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from random import Random
from typing import NoReturn, TypeVar

from propcheck._validate import need_count, need_integer
from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._source import Draw, GaveUp, GenerationError, Location, Skip, Source
from propcheck.generators._base import Bind
from propcheck.reporting._show import show
from propcheck.reporting._traceback import place

T = TypeVar("T")
_MOST_VALUES = 10_000_000
_MOST_SKIPS = 10_000  # in a row
# A filter that has never held is given so many cases, or a few if they took so many seconds.
_HOPELESS_CASES, _HOPELESS_SLOW_CASES, _HOPELESS_SECONDS = 100, 3, 1


def seed_from(call: str, seed: int | Random | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(4))
    return seed.getrandbits(32) if isinstance(seed, Random) else need_integer(call, "seed", seed)


def is_hopeless(failures: int, seconds: float) -> bool:
    """Whether a filter that has never held has been given enough cases, or enough time."""
    return failures >= (_HOPELESS_SLOW_CASES if seconds >= _HOPELESS_SECONDS else _HOPELESS_CASES)


def impossible(location: Location) -> GenerationError:
    where = place(location.file, location.line)
    if location.is_collection:
        return GenerationError(
            f"The {location.what} made at {where} could not find enough distinct items.\n"
            "Hint: lower min_size, or draw the items from a generator that has more values."
        )
    return GenerationError(
        f"The {location.what} made at {where} rejected every value that it was offered.\n"
        "Hint: build valid values directly, with bounds or .map(), and filter out only a few."
    )


def bound(bind: Bind[T], source: Source) -> Draw[T]:
    """`bind(source)`, except that an error in binding is raised by each draw, like any other."""
    try:
        return bind(source)
    except RecursionError:
        failure: Exception = RecursionError(
            "The generator is nested more deeply than Python's stack allows.\n"
            "Hint: replace a long chain or deep nest of generators by one call, or by compose."
        )
    except Exception as error:
        failure = error

    def fail() -> NoReturn:
        raise failure

    return fail


def values(bind: Bind[T], source: RandomSource, seed: int) -> Iterator[T]:
    """Endless values as a long check sees them, past the simple cases that it opens with."""
    draw = bound(bind, source)
    failures, seconds, skips = Counter[Location](), 0.0, 0
    for case in count(BLOCK):
        if case % BLOCK == 0:
            source.reseed(seed, case // BLOCK)
        source.begin(case)
        try:
            value = draw()
        except GaveUp as failure:
            failures[failure.location] += 1
            seconds += failure.seconds
            if is_hopeless(failures[failure.location], seconds):
                raise impossible(failure.location) from None
        except Skip as skip:
            skip.is_handled = True
            if (skips := skips + 1) > _MOST_SKIPS:
                raise GenerationError(
                    f"assume() in a generator, or Gen.nothing(), skipped {_MOST_SKIPS:,} values "
                    "in a row.\nHint: build valid values directly."
                ) from None
        else:
            failures.clear()
            seconds = skips = 0
            yield value


def need_few(call: str, n: object) -> int:
    if (wanted := need_count(call, "n", n)) > _MOST_VALUES:
        raise ValueError(
            f"{call} got n={show(n)}, and the limit is {_MOST_VALUES:,}.\n"
            "Hint: it keeps every value. To go through more, use check(tries=...)."
        )
    return wanted


def sample(bind: Bind[T], n: int, size: int, seed: int) -> list[T]:
    return list(islice(values(bind, RandomSource(size), seed), n))
