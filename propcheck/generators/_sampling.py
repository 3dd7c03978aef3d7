"""Drawing values outside a check, and the rules for seeds and failures that a check shares."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from random import Random
from typing import NoReturn, TypeVar

from propcheck.engine._random import BLOCK, RandomSource
from propcheck.engine._source import Draw, GaveUp, GenerationError, Site, Skip, Source
from propcheck.generators._base import Bind
from propcheck.reporting._arguments import need_integer
from propcheck.reporting._errors import place

T = TypeVar("T")


def seed_from(call: str, seed: int | Random | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(4))
    return seed.getrandbits(32) if isinstance(seed, Random) else need_integer(call, "seed", seed)


def is_hopeless(failures: int, seconds: float) -> bool:
    """Whether a filter that has never held has been given enough cases, or enough time."""
    return failures >= 100 or (failures >= 3 and seconds >= 1)


def impossible(site: Site) -> GenerationError:
    where = place(site.file, site.line)
    if site.is_collection:
        return GenerationError(
            f"The {site.what} made at {where} could not find enough distinct items.\n"
            "Hint: lower min_size, or draw the items from a generator that has more values."
        )
    return GenerationError(
        f"The {site.what} made at {where} rejected every value that it was offered.\n"
        "Hint: build valid values directly, with bounds or .map(), and filter out only a few."
    )


def bound(bind: Bind[T], source: Source) -> Draw[T]:
    """`bind(source)`, except that an error in binding is raised by each draw, like any other."""
    try:
        return bind(source)
    except RecursionError:
        failure: Exception = RecursionError(
            "The generator is nested more deeply than Python's stack allows.\n"
            "Hint: replace a long chain of filter or flat_map calls by one call, or by compose."
        )
    except Exception as error:
        failure = error

    def fail() -> NoReturn:
        raise failure

    return fail


def values(bind: Bind[T], source: RandomSource, seed: int) -> Iterator[T]:
    """Endless values as a long check sees them, past the simple cases that it opens with."""
    draw = bound(bind, source)
    failures, seconds, skips = Counter[Site](), 0.0, 0
    for case in count(BLOCK):
        if case % BLOCK == 0:
            source.reseed(seed, case // BLOCK)
        source.begin(case)
        try:
            value = draw()
        except GaveUp as failure:
            failures[failure.site] += 1
            seconds += failure.seconds
            if is_hopeless(failures[failure.site], seconds):
                raise impossible(failure.site) from None
        except Skip:
            if (skips := skips + 1) > 10_000:
                raise GenerationError(
                    "assume() in a generator skipped 10,000 values in a row.\n"
                    "Hint: build valid values directly."
                ) from None
        else:
            failures.clear()
            seconds = skips = 0
            yield value


def sample(bind: Bind[T], n: int, size: int, seed: int) -> list[T]:
    return list(islice(values(bind, RandomSource(size), seed), n))
