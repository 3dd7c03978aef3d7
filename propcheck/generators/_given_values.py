"""Generators over values that the user supplied."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import floor
from typing import Any, TypeVar

from propcheck.engine._source import Draw, Source, Span, Uniform
from propcheck.generators._base import MOST_ITEMS, Bind, Generator, nothing
from propcheck.generators._collections import need_room
from propcheck.generators._copy import Stream, copy_containers
from propcheck.generators._same import PLAIN
from propcheck.reporting._show import show

T = TypeVar("T")
_FLAT = (range, str, bytes)
_MOST_PERMUTED = 100_000  # the work grows with the square of the number


def _reader(values: Sequence[T]) -> Callable[[int], T] | None:
    """Looks values up by position, with a new copy each time. `None` if no value needs one."""
    if isinstance(values, _FLAT) or PLAIN.issuperset(map(type, values)):
        return None
    copies = [copy_containers(_lasting("A generator of constants", value)) for value in values]
    is_shared = [twin is value for twin, value in zip(copies, values, strict=True)]
    if all(is_shared):
        return None
    return lambda at: copies[at] if is_shared[at] else copy_containers(copies[at])


def _lasting(call: str, value: Any) -> Any:
    """A plain iterator is read now, or every case but the first would find it empty."""
    if isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
        return Stream([*ordered(call, value)])
    return value


def kept(call: str, example: tuple[Any, ...]) -> tuple[Any, ...]:
    """An example that its owner cannot change."""
    return copy_containers(tuple(_lasting(call, value) for value in example))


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
    items = tuple(values if isinstance(values, Sequence) else islice(values, MOST_ITEMS + 1))
    if len(items) > MOST_ITEMS and not isinstance(values, Sequence):
        raise ValueError(
            f"{call} read {MOST_ITEMS:,} values from {show(values)}, and there were more.\n"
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
    copy_at = _reader(values)
    if type(values) is not range and not copy_at:
        return lambda source: source.item(values)
    # `len` overflows on a very long range.
    count = values.index(values[-1]) + 1 if isinstance(values, range) else len(values)
    value_at = copy_at or values.__getitem__

    def bind(source: Source) -> Draw[T]:
        position = source.pick(count)
        return lambda: value_at(position())

    return bind


def with_extras(inner: Bind[T], values: Sequence[T]) -> Bind[T]:
    value_at = _reader(values) or values.__getitem__

    def bind(source: Source) -> Draw[T]:
        extra, ordinary = source.extra(len(values)), inner(source)
        return source.span(Span.BRANCH, lambda: value_at(at - 1) if (at := extra()) else ordinary())

    if values and inner is nothing:
        return one_value("extra", values)
    return bind if values else inner


def _arranged(call: str, items: Iterable[T], most: int) -> tuple[Callable[[int], T], int]:
    values = ordered(call, items)
    if values[most : most + 1]:  # `len` overflows on a very long range
        raise ValueError(
            f"{call} got {show(values, 60)}, and the limit is {most:,} items.\n"
            "Hint: for a few of them, use Arbitrary.list(Gen.choose(items), unique=True)."
        )
    return _reader(values) or values.__getitem__, len(values)


def permutations(items: Iterable[T]) -> Bind[list[T]]:
    value_at, total = _arranged("Gen.permutation", items, _MOST_PERMUTED)

    def bind(source: Source) -> Draw[list[T]]:
        need_room(source, total)
        # Each choice is a position among the items that are left, so all zeros keep the order.
        picks = [source.pick(left) for left in range(total, 0, -1)]

        def draw() -> list[T]:
            left = list(range(total))
            return [value_at(left.pop(pick())) for pick in picks]

        return source.span(Span.FIELDS, draw)

    return bind


def subsets(items: Iterable[T]) -> Bind[list[T]]:
    value_at, total = _arranged("Gen.subset", items, MOST_ITEMS)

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
