"""The markers that shape a type's values inside `Annotated`.

They compare by identity, since `typing` caches `Annotated[...]` by equality and would otherwise
hand back `Extra(1)` for `Extra(True)`.
"""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from propcheck.generators._base import Generator, need_function
from propcheck.hints._annotations import ALIASES, UNPACKS, split

_IS_GROUP = "__is_annotated_types_grouped_metadata__"


@dataclass(frozen=True, eq=False, repr=False)
class Range:
    """`Range(min_value, max_value)`: only values between the two, both included.

    It narrows the generator of a number, date, time or duration, so no draw is wasted:
    `Annotated[int, Range(1, 6)]`.
    """

    min_value: Any = None
    """The lowest value, or `None` for no bound."""
    max_value: Any = None
    """The highest value, or `None` for no bound."""

    def __post_init__(self) -> None:
        low, high = self.min_value, self.max_value
        if low != low or high != high:
            raise ValueError(f"{self!r} has NaN as a bound.\nHint: None means no bound.")
        try:
            is_reversed = low is not None and high is not None and instant(low) > instant(high)
        except TypeError:
            raise TypeError(
                f"The bounds of {self!r} cannot be compared.\nHint: give two of the same type."
            ) from None
        if is_reversed:
            raise ValueError(f"{self!r} holds no value.\nHint: put the lower bound first.")

    def __repr__(self) -> str:
        return f"Range({self.min_value!r}, {self.max_value!r})"


@dataclass(frozen=True, eq=False, repr=False, init=False)
class _Values:
    values: tuple[Any, ...]
    """The values, as given."""

    def __init__(self, *values: Any) -> None:
        object.__setattr__(self, "values", values)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.values))})"


class Extra(_Values):
    """`Extra(*values)`: also these values, early and often, even if they lie outside a `Range`.

    With no values: the bounds, the 32- and 64-bit limits for `int`, and the extremes, infinities
    and NaN for `float`, as far as the other markers allow.
    """


class Exclude(_Values):
    """Never these values: `Annotated[int, Exclude(0)]`."""


@dataclass(frozen=True, eq=False)
class Filter:
    """`Filter(predicate)`: only values for which it holds; any other is drawn again."""

    predicate: Callable[[Any], object]
    """A function of one value."""

    def __post_init__(self) -> None:
        need_function("Filter", self.predicate)


def flattened(metadata: Iterable[Any]) -> Iterator[Any]:
    """The markers in `Annotated` metadata, taken out of whatever groups them."""
    for marker in metadata:
        origin, args = split(marker)
        if origin is Annotated:  # An alias such as `IsDigit`, used as a marker.
            yield from flattened(args[1:])
        elif args and origin in UNPACKS:
            yield from flattened(args)
        elif isinstance(origin, ALIASES):
            yield from flattened([origin.__value__])
        elif type(marker) in (list, tuple) or hasattr(type(marker), _IS_GROUP):
            yield from flattened(marker)
        else:
            yield marker


def has_marker(hint: Any) -> bool:
    """Whether `hint` is `Annotated` with a generator or one of propcheck's markers."""
    origin, args = split(hint)
    ours = (Generator, Range, Extra, Exclude, Filter)
    return origin is Annotated and any(isinstance(m, ours) for m in flattened(args[1:]))


def instant(bound: Any) -> Any:
    """`bound`, made so that datetimes in one zone compare by the instant and not by the clock."""
    offset = bound.utcoffset() if isinstance(bound, dt.datetime) else None
    return bound if offset is None else bound.replace(tzinfo=dt.timezone(offset))
