"""Generators over values that the user supplied."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from math import floor
from typing import Any, TypeVar

from propcheck.engine._source import Draw, Source, Span, Uniform
from propcheck.generators._base import Bind, Generator
from propcheck.generators._copy import copier, may_hold_containers
from propcheck.reporting._show import show

T = TypeVar("T")
_FLAT = (range, str, bytes)
_MOST_ITEMS = 1_000_000


def reader(values: Sequence[T]) -> Callable[[int], T]:
    """Looks values up by position, with a new copy of a container each time."""
    if isinstance(values, _FLAT) or not any(map(may_hold_containers, values)):
        return values.__getitem__
    makers = [copier(value) for value in values]
    return lambda at: make() if (make := makers[at]) else values[at]


def ordered(call: str, values: object) -> Sequence[Any]:
    """The values in an order that is the same in every process."""
    if isinstance(values, _FLAT):
        return values
    if isinstance(values, set | frozenset):
        return _sorted(call, values)
    if not isinstance(values, Iterable):
        hint = (
            "to use the values of a generator, go through its flat_map."
            if isinstance(values, Generator)
            else "pass a list, a range or another iterable."
        )
        raise TypeError(f"{call} needs some values, but got {show(values)}.\nHint: {hint}")
    items = tuple(values if isinstance(values, Sequence) else islice(values, _MOST_ITEMS + 1))
    if len(items) > _MOST_ITEMS and not isinstance(values, Sequence):
        raise ValueError(
            f"{call} read {_MOST_ITEMS:,} values from {show(values)}, and there were more.\n"
            "Hint: pass a list or a range, or map an integer to the value."
        )
    return items


def _sorted(call: str, values: Iterable[Any]) -> list[Any]:
    try:
        items = sorted(values)
        if all(a < b for a, b in pairwise(items)):
            return items
    except TypeError:
        pass
    raise TypeError(
        f"{call} cannot sort the set {show(values)}, and a set's own order differs between runs.\n"
        "Hint: pass a list, such as sorted(values, key=repr)."
    )


def one_value(call: str, values: Sequence[T]) -> Bind[T]:
    if not values:
        raise ValueError(
            f"{call} needs at least one value, but got {show(values)}.\n"
            "Hint: to allow for nothing, use optional(generator)."
        )
    if type(values) is not range and not any(map(may_hold_containers, values)):
        return lambda source: source.item(values)
    # `len` overflows on a very long range.
    count = values.index(values[-1]) + 1 if isinstance(values, range) else len(values)
    value_at = reader(values)

    def bind(source: Source) -> Draw[T]:
        position = source.pick(count)
        return lambda: value_at(position())

    return bind


def with_extras(inner: Bind[T], values: Sequence[T]) -> Bind[T]:
    value_at = reader(values)

    def bind(source: Source) -> Draw[T]:
        extra, ordinary = source.extra(len(values)), inner(source)
        return source.span(Span.BRANCH, lambda: value_at(at - 1) if (at := extra()) else ordinary())

    return bind if values else inner


def permutations(values: Sequence[T]) -> Bind[list[T]]:
    value_at = reader(values)

    def bind(source: Source) -> Draw[list[T]]:
        # Each choice is a position among the items that are left, so all zeros keep the order.
        picks = [source.pick(left) for left in range(len(values), 0, -1)]

        def draw() -> list[T]:
            left = list(range(len(values)))
            return [value_at(left.pop(pick())) for pick in picks]

        return source.span(Span.FIELDS, draw)

    return bind


def subsets(values: Sequence[T]) -> Bind[list[T]]:
    value_at, total = reader(values), len(values)

    def bind(source: Source) -> Draw[list[T]]:
        length = source.length(0, total)

        def draw() -> list[T]:
            count = length()

            # Ascending positions, each leaving room for the rest, give every subset one spelling.
            def positions() -> list[int]:
                chosen = [-1]
                for left in range(count, 0, -1):
                    chosen.append(source.one_integer(chosen[-1] + 1, total - left))
                return chosen[1:]

            def scattered(random: Uniform) -> list[int]:
                left = list(range(total))
                return sorted(left.pop(floor(random() * len(left))) for _ in range(count))

            return [value_at(at) for at in source.favour(positions, scattered)()]

        return source.span(Span.LIST, draw)

    return bind
