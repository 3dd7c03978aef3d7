"""Generators over values that the user supplied."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import floor
from types import FrameType
from typing import Any, TypeVar

from propcheck.engine._source import Draw, Source, Span, Uniform
from propcheck.generators._base import MOST_ITEMS, Bind, Generator, nothing
from propcheck.generators._collections import need_room
from propcheck.generators._copy import Stream, copies_of_constant, copy_containers, is_always_shared
from propcheck.generators._same import PLAIN
from propcheck.reporting._show import show

T = TypeVar("T")
_FLAT = (range, str, bytes)
_MOST_PERMUTED = 100_000  # the work grows with the square of the number


def _are_shared(values: Sequence[object]) -> bool:
    return (
        isinstance(values, _FLAT)
        or PLAIN.issuperset(map(type, values))
        or all(map(is_always_shared, values))
    )


def _reader(values: Sequence[T]) -> Callable[[], Callable[[int], T]]:
    """Called at binding, it gives a look-up by position that makes a new copy each time."""
    if _are_shared(values):
        return lambda: values.__getitem__
    copies = [copy_containers(_lasting("A generator of constants", value)) for value in values]
    makers: dict[int, Callable[[], T]] = {}

    def for_argument(at: int) -> T:
        if at not in makers:
            makers[at] = copies_of_constant(copies[at])
        return makers[at]()

    def in_a_case(at: int) -> T:
        value: T = copies[at]
        return value if value is values[at] else copy_containers(value)

    # What is picked in the middle of a case, as from `bank.accounts`, is a part of that case.
    return lambda: in_a_case if _is_drawing() else for_argument


def _is_drawing() -> bool:
    """The stack is asked, since a flag would slow every `draw` for the sake of a few."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code is not Generator._draw.__code__:
        frame = frame.f_back
    return frame is not None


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
    if type(values) is not range and _are_shared(values):
        return lambda source: source.item(values)
    # `len` overflows on a very long range.
    count = values.index(values[-1]) + 1 if isinstance(values, range) else len(values)
    reader = _reader(values)

    def bind(source: Source) -> Draw[T]:
        position, value_at = source.pick(count), reader()
        return lambda: value_at(position())

    return bind


def with_extras(inner: Bind[T], values: Sequence[T]) -> Bind[T]:
    reader = _reader(values)

    def bind(source: Source) -> Draw[T]:
        extra, ordinary, value_at = source.extra(len(values)), inner(source), reader()
        return source.span(Span.BRANCH, lambda: value_at(at - 1) if (at := extra()) else ordinary())

    if values and inner is nothing:
        return one_value("extra", values)
    return bind if values else inner


def _arranged(
    call: str, items: Iterable[T], most: int
) -> tuple[Callable[[], Callable[[int], T]], int]:
    values = ordered(call, items)
    if values[most : most + 1]:  # `len` overflows on a very long range
        raise ValueError(
            f"{call} got {show(values, 60)}, and the limit is {most:,} items.\n"
            "Hint: for a few of them, use Arbitrary.list(Gen.choose(items), unique=True)."
        )
    return _reader(values), len(values)


def permutations(items: Iterable[T]) -> Bind[list[T]]:
    reader, total = _arranged("Gen.permutation", items, _MOST_PERMUTED)

    def bind(source: Source) -> Draw[list[T]]:
        need_room(source, total)
        value_at = reader()
        # Each choice is a position among the items that are left, so all zeros keep the order.
        picks = [source.pick(left) for left in range(total, 0, -1)]

        def draw() -> list[T]:
            left = list(range(total))
            return [value_at(left.pop(pick())) for pick in picks]

        return source.span(Span.FIELDS, draw)

    return bind


def subsets(items: Iterable[T]) -> Bind[list[T]]:
    reader, total = _arranged("Gen.subset", items, MOST_ITEMS)

    def bind(source: Source) -> Draw[list[T]]:
        length, value_at = source.length(0, total), reader()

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
