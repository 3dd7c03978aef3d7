"""Lists, and the collections that are made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, Self, TypeVar

from propcheck.engine._source import Draw, Source
from propcheck.generators._base import Bind, need_count, need_order, site_of
from propcheck.generators._constants import fresh
from propcheck.reporting._values import show

T = TypeVar("T")


class Sizes(NamedTuple):
    low: int
    high: int | None

    def at(self, source: Source) -> tuple[int, int]:
        return self.low, max(self.low, source.need_size()) if self.high is None else self.high


def sizes(call: str, min_size: object, max_size: object) -> Sizes:
    low = need_count(call, "min_size", min_size)
    high = None if max_size is None else need_count(call, "max_size", max_size)
    need_order(call, low, high)
    return Sizes(low, high)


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
    site = site_of(f"{what} with min_size={lengths.low}")
    by = key or (lambda value: value)
    return lambda source: source.distinct(
        item(source), *lengths.at(source), by, site, ordered=ordered
    )


class Stream(Generic[T]):
    """An iterator that can still show all its items."""

    def __init__(self, items: list[T]) -> None:
        self._items, self._rest = items, iter(items)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        return next(self._rest)

    def __repr__(self) -> str:
        return f"iter({show(self._items, limit=2000)})"


class PureFunction(Generic[T]):
    """Hands its outputs to distinct arguments in the order of their first calls, going round."""

    __name__ = "function"

    def __init__(self, outputs: list[T], memory: dict[str, Any]) -> None:
        self._outputs = outputs
        self._calls: list[Any] = memory.setdefault("calls", [])
        self._numbers: dict[Any, int] = memory.setdefault("numbers", {})

    def __call__(self, *args: object, **kwargs: object) -> T:
        call = (args, tuple(sorted(kwargs.items())))
        try:
            number = self._numbers.setdefault(call, len(self._calls))
        except TypeError:
            number = self._calls.index(call) if call in self._calls else len(self._calls)
        if number == len(self._calls):
            self._calls.append(fresh(call))
        return fresh(self._outputs[number % len(self._outputs)])

    def _answers(self) -> Iterator[str]:
        for number, (args, kwargs) in enumerate(self._calls):
            words = [*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs)]
            yield f"({', '.join(words)}) -> {show(self._outputs[number % len(self._outputs)])}"

    def __repr__(self) -> str:
        return f"<function: {', '.join(self._answers()) or 'not called'}>"


def functions(returns: Bind[T]) -> Bind[Callable[..., T]]:
    def bind(source: Source) -> Draw[Callable[..., T]]:
        outputs = lists(returns, Sizes(1, None))(source)
        return lambda: PureFunction(outputs(), source.memory())

    return bind
