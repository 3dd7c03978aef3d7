"""Lists, and the collections that are made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from propcheck._validate import need_count
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import MOST_ITEMS, Bind, location_of, need_generator, nothing
from propcheck.generators._combinators import fields, mapped, tuples, weighted
from propcheck.generators._copy import Stream, call_on_copy
from propcheck.generators._same import key_or_value
from propcheck.reporting._show import show

T = TypeVar("T")

_MOST_NESTED = 10 * MOST_ITEMS  # for the product of the `min_size`s of nested collections
_FEW = 30  # collections that need no more items than this are too cheap to watch as they draw
_REQUIRED = "min_size"  # the key, in a source, of the product for the enclosing collections
_ABSENT = object()


def need_room(source: Source, items: int, most: int = _MOST_NESTED) -> None:
    """Refuse a value of so many items if the collections around it need too many such values."""
    if (required := items * source.shared.get(_REQUIRED, 1)) > most:
        raise ValueError(
            f"Nested collections need {required:,} items between them, by their min_size, "
            f"and the limit is {most:,}.\n"
            "Hint: draw a short pattern and a count, and repeat the pattern with .map()."
        )


def size_as_length(source: Source) -> int:
    if (size := source.need_size()) > MOST_ITEMS:
        raise ValueError(
            f"The size is {size:,}, and the limit for the length of a collection or text is "
            f"{MOST_ITEMS:,}.\nHint: lower the size, or give max_size. "
            "For large numbers, use Gen.integer()."
        )
    return size


class Sizes(NamedTuple):
    low: int
    high: int | None

    def at(self, source: Source) -> tuple[int, int]:
        if self.low:
            need_room(source, self.low)
        return self.low, max(self.low, size_as_length(source)) if self.high is None else self.high

    def of(self, item: Bind[T], collect: Callable[..., Draw[list[T]]]) -> Bind[list[T]]:
        """The generator that `collect(source, draw_item, low, high)` binds."""
        if item is nothing:
            return nothing if self.low else lambda source: source.span(Span.FIELDS, list)

        if self.low < 2:
            return lambda source: collect(source, item(source), *self.at(source))

        def within(source: Source, action: Callable[[], Any]) -> Any:
            outer = source.shared.get(_REQUIRED, 1)
            source.shared[_REQUIRED] = outer * self.low
            try:
                return action()
            finally:
                source.shared[_REQUIRED] = outer

        def bind(source: Source) -> Draw[list[T]]:
            inner = within(source, partial(item, source))
            draw = collect(source, inner, *self.at(source))
            # An item that is a `flat_map` binds its own collections only as it draws.
            return draw if self.low <= _FEW else partial(within, source, draw)

        return bind


def sizes(call: str, min_size: object, max_size: object) -> Sizes:
    low = need_count(call, "min_size", min_size)
    high = None if max_size is None else need_count(call, "max_size", max_size)
    if low > MOST_ITEMS:
        raise ValueError(
            f"{call} got min_size={show(low)}, and the limit is {MOST_ITEMS:,}.\n"
            "Hint: draw a short pattern and a count, and repeat the pattern with .map()."
        )
    if high is not None and low > high:
        raise ValueError(
            f"{call} got min_size={low}, which is above max_size={high}.\n"
            "Hint: swap them. Both are included."
        )
    return Sizes(low, high)


def items_and_sizes(
    call: str, items: object, min_size: object, max_size: object
) -> tuple[Bind[Any], Sizes]:
    return need_generator(call, items), sizes(call, min_size, max_size)


def lists(item: Bind[T], lengths: Sizes) -> Bind[list[T]]:
    return lengths.of(item, lambda source, *arguments: source.sequence(*arguments))


def _distinct(
    what: str, item: Bind[T], lengths: Sizes, key: Callable[[T], object], *, ordered: bool = True
) -> Bind[list[T]]:
    location = location_of(f"{what} with min_size={lengths.low}")._replace(is_collection=True)
    return lengths.of(
        item, lambda source, *arguments: source.distinct(*arguments, key, location, ordered=ordered)
    )


def unique_lists(item: Bind[T], lengths: Sizes, key: Callable[[T], object] | None) -> Bind[list[T]]:
    if key is None:
        return _distinct("unique list", item, lengths, key_or_value)
    keyed = mapped(item, partial(call_on_copy, key))
    pairs = _distinct("unique list", keyed, lengths, lambda pair: key_or_value(pair[0]))
    return mapped(pairs, lambda found: [value for _, value in found])


def _hashed(kind: type, lists: Bind[list[Any]]) -> Bind[Any]:
    def convert(items: list[Any]) -> Any:
        try:
            return kind(items)
        except TypeError as error:
            raise TypeError(
                f"Arbitrary.{kind.__name__} cannot hold {show(items)}: {error}.\n"
                "Hint: members and keys must be hashable. For lists, add .map(tuple)."
            ) from None

    return mapped(lists, convert)


def sets(kind: type, items: object, min_size: object, max_size: object) -> Bind[Any]:
    item, lengths = items_and_sizes(f"Arbitrary.{kind.__name__}", items, min_size, max_size)
    return _hashed(kind, _distinct(kind.__name__, item, lengths, lambda x: x, ordered=False))


def dicts(keys: object, values: object, min_size: object, max_size: object) -> Bind[Any]:
    pair = tuples("Arbitrary.dict", [keys, values])
    lengths = sizes("Arbitrary.dict", min_size, max_size)
    return _hashed(dict, _distinct("dict", pair, lengths, itemgetter(0)))


def fixed_dicts(required: object, optional: object) -> Bind[dict[Any, Any]]:
    call, keys, binds = "Gen.fixed_dict", [], []
    for is_optional, entries in enumerate([required, {} if optional is None else optional]):
        if not isinstance(entries, Mapping):
            raise TypeError(
                f"{call} needs a dict of generators, but got {show(entries)}.\n"
                f"Hint: write {call}({{'id': Gen.integer()}}, optional={{'ok': Gen.boolean()}})."
            )
        for key, generator in entries.items():
            if key in keys:
                raise ValueError(
                    f"{call} got the key {show(key)} as both required and optional.\n"
                    "Hint: remove one of the two."
                )
            bind = need_generator(call, generator, f"a generator for the key {show(key)}")
            keys.append(key)
            binds.append(
                weighted([1, 1], [lambda _: lambda: _ABSENT, bind]) if is_optional else bind
            )
    return mapped(
        fields(binds),
        lambda values: {k: v for k, v in zip(keys, values, strict=True) if v is not _ABSENT},
    )


def streams(items: object, min_size: object, max_size: object) -> Bind[Iterator[Any]]:
    return mapped(lists(*items_and_sizes("Arbitrary.stream", items, min_size, max_size)), Stream)
