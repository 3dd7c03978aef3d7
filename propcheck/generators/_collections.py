"""Lists, and the collections that are made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from propcheck._validate import need_count
from propcheck.engine._source import Source
from propcheck.generators._base import Bind, location_of, need_generator
from propcheck.generators._combinators import mapped, tuples
from propcheck.generators._copy import Stream, sparing
from propcheck.reporting._show import show

T = TypeVar("T")
_MOST_ITEMS = 1_000_000


class Sizes(NamedTuple):
    low: int
    high: int | None

    def at(self, source: Source) -> tuple[int, int]:
        return self.low, max(self.low, source.need_size()) if self.high is None else self.high


def sizes(call: str, min_size: object, max_size: object) -> Sizes:
    low = need_count(call, "min_size", min_size)
    high = None if max_size is None else need_count(call, "max_size", max_size)
    if low > _MOST_ITEMS:
        raise ValueError(
            f"{call} got min_size={show(low)}, and the limit is {_MOST_ITEMS:,}.\n"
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
    return lambda source: source.sequence(item(source), *lengths.at(source))


def unique_lists(
    what: str,
    item: Bind[T],
    lengths: Sizes,
    key: Callable[[T], object] | None,
    *,
    ordered: bool = True,
) -> Bind[list[T]]:
    location = location_of(f"{what} with min_size={lengths.low}")._replace(is_collection=True)
    by = (lambda value: value) if key is None else sparing(key)
    return lambda source: source.distinct(
        item(source), *lengths.at(source), by, location, ordered=ordered
    )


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
    return _hashed(kind, unique_lists(kind.__name__, item, lengths, None, ordered=False))


def dicts(keys: object, values: object, min_size: object, max_size: object) -> Bind[Any]:
    pair = tuples("Arbitrary.dict", [keys, values])
    lengths = sizes("Arbitrary.dict", min_size, max_size)
    return _hashed(dict, unique_lists("dict", pair, lengths, itemgetter(0)))


def streams(items: object, min_size: object, max_size: object) -> Bind[Iterator[Any]]:
    return mapped(lists(*items_and_sizes("Arbitrary.stream", items, min_size, max_size)), Stream)
