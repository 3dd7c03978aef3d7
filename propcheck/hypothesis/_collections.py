"""Strategies for collections, with the short lengths that suites for Hypothesis count on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, TypeVar

from propcheck.engine._random import RandomSource
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators import _combinators as combinators
from propcheck.generators._arbitrary import Gen
from propcheck.generators._base import Bind, location_of, need_function, nothing
from propcheck.generators._copy import Stream
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import (
    Made,
    bind_of,
    binds_of,
    constant,
    defines,
    in_order,
    need_sizes,
)

T = TypeVar("T")
# The shares of short and middling collections, and the percent of the size by which each may
# exceed its minimum. The rest have the whole size. Lists then average about 6 items.
_SHORT, _MIDDLING = 0.85, 0.13
ITEMS, CHARACTERS = (16, 40), (26, 50)
# Of an optional key being absent and present. With even odds alone, a dict would seldom have all.
_KEY_ODDS = ((1.0, 1.0), (1.0, 1.0), (1.0, 30.0), (30.0, 1.0))
_ABSENT = object()


def mostly_short(
    source: Source,
    low: int,
    high: int | None,
    up_to: Callable[[int], Draw[T]],
    percents: tuple[int, int] = ITEMS,
) -> Draw[T]:
    """`up_to(high)`, for which a random source usually lowers `high`.

    That takes no choice, since a short collection replays just as well under the real bound.
    """
    size = source.need_size() if high is None else source.size or 0
    high = 2 * low + size if high is None else high
    if not isinstance(source, RandomSource) or high <= 2 * low + size * percents[0] // 100:
        return up_to(high)
    short, random = up_to(2 * low + size * percents[0] // 100), source.random

    def draw() -> T:
        if (roll := random()) < _SHORT:
            return short()
        percent = percents[1] if roll < _SHORT + _MIDDLING else 100
        return up_to(min(high, 2 * low + size * percent // 100))()

    return draw


class _Keys:
    """Equal to another if any one of the keys is. It has no hash, so each pair is compared."""

    def __init__(self, keys: list[object]) -> None:
        self.keys = keys

    def __eq__(self, other: Any) -> bool:
        return any(a is b or a == b for a, b in zip(self.keys, other.keys, strict=True))


def listed(
    item: Bind[T],
    low: int,
    high: int | None,
    key: Callable[[T], object] | None = None,
    *,
    ordered: bool = True,
    percents: tuple[int, int] = ITEMS,
) -> Bind[list[T]]:
    need_sizes(low, high)
    if item is nothing or high == 0:
        need(not low and not high, "A collection that has a size needs elements that have values.")
        return constant(list)
    location = location_of(f"unique collection with min_size={low}")._replace(is_collection=True)

    def bind(source: Source) -> Draw[list[T]]:
        draw = item(source)

        def up_to(most: int) -> Draw[list[T]]:
            if key is None:
                return source.sequence(draw, low, most)
            return source.distinct(draw, low, most, key, location, ordered=ordered)

        return mostly_short(source, low, high, up_to, percents)

    return bind


def _itself(value: T) -> T:
    return value


def _need_enough(elements: Any, low: int) -> None:
    if getattr(getattr(elements, "_receiver", None), "__name__", "") == "sampled_from":
        values = elements._args[0]

        need(len(values[:low]) == low, f"sampled_from has fewer than {low} values to be unique.")


@defines
def lists(
    elements: Any,
    *,
    min_size: int = 0,
    max_size: int | None = None,
    unique_by: Any = None,
    unique: bool = False,
) -> Made:
    item = bind_of(elements, "elements")
    need(not unique or unique_by is None, "Give unique or unique_by, and not both.")
    if max_size == 0 or (not unique and unique_by is None):
        return listed(item, min_size, max_size)
    keys = unique_by if isinstance(unique_by, tuple) else (_itself if unique else unique_by,)
    need(keys, "unique_by has no functions.")
    for each in keys:
        need_function("unique_by", each)
    key = keys[0] if len(keys) == 1 else lambda value: _Keys([each(value) for each in keys])
    _need_enough(elements, min_size)
    return listed(item, min_size, max_size, key)


@defines
def iterables(elements: Any, **options: Any) -> Made:
    return lists(elements, **options).map(Stream)


@defines
def sets(elements: Any, *, min_size: int = 0, max_size: int | None = None) -> Made:
    items = listed(bind_of(elements, "elements"), min_size, max_size, _itself, ordered=False)
    _need_enough(elements, min_size)
    return combinators.mapped(items, set)


@defines
def frozensets(elements: Any, *, min_size: int = 0, max_size: int | None = None) -> Made:
    return sets(elements, min_size=min_size, max_size=max_size).map(frozenset)


@defines
def dictionaries(
    keys: Any,
    values: Any,
    *,
    dict_class: Any = dict,
    min_size: int = 0,
    max_size: int | None = None,
) -> Made:
    if max_size == 0 and min_size == 0:
        return constant(dict_class)
    key, value = bind_of(keys, "keys"), bind_of(values, "values")
    if value is nothing and key is not nothing and not min_size:
        need_sizes(min_size, max_size)
        return constant(dict_class)
    pairs = listed(combinators.fields([key, value]), min_size, max_size, itemgetter(0))
    return combinators.mapped(pairs, dict_class)


@defines
def tuples(*args: Any) -> Made:
    for each in args:
        bind_of(each, "each part of a tuple")
    return Gen.tuple(*args)


@defines
def fixed_dictionaries(mapping: Any, *, optional: Any = None) -> Made:
    optional = {} if optional is None else optional
    for given in (mapping, optional):
        need(isinstance(given, Mapping), "Expected a dict of strategies, but got {}.", given)
    need(mapping.keys().isdisjoint(optional), "A key cannot be both required and optional.")
    required, maybe = binds_of(mapping), binds_of(optional)
    maybe = [constant(lambda: _ABSENT) if bind is nothing else bind for bind in maybe]
    keys, kind = [*mapping, *optional], type(mapping)

    def build(values: tuple[Any, ...]) -> Any:
        pairs = zip(keys, values, strict=True)
        return kind({key: value for key, value in pairs if value is not _ABSENT})

    def bind(source: Source) -> Draw[tuple[Any, ...]]:
        absent = source.span(Span.FIELDS, lambda: _ABSENT)
        always, others = ([each(source) for each in binds] for binds in (required, maybe))

        def at(odds: tuple[float, ...]) -> Draw[tuple[Any, ...]]:
            draws = always + [source.either(odds, [absent, each]) for each in others]
            return source.span(Span.FIELDS, lambda: tuple([draw() for draw in draws]))

        if not others or not isinstance(source, RandomSource):
            return at(_KEY_ODDS[0])
        ways, random = [*map(at, _KEY_ODDS)], source.random
        return lambda: ways[int(random() * len(ways))]()

    return combinators.mapped(nothing if nothing in required else bind, build)


@defines
def permutations(values: Any) -> Made:
    items = in_order("permutations", values)
    return Gen.permutation(range(len(items))).map(lambda order: [items[at] for at in order])
