"""What a `Machine` is made of, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from propcheck._validate import need_name
from propcheck.engine._source import Location
from propcheck.generators._base import Generator


@dataclass(frozen=True, repr=False)
class Saved:
    """The results that commands keep with `saves=`, for later commands to take as arguments.

    Each side of a machine keeps its own, so ids may be random and handles opaque. A report calls
    them by `name` and a number, as in `key1`.
    """

    name: str
    _is_consumed: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not need_name("Saved", self.name).isidentifier():
            raise ValueError(
                f"Saved needs a name that a script can use for a variable, but got {self.name!r}.\n"
                'Hint: use letters and underscores, as in Saved("user_id").'
            )

    def consumed(self) -> Saved:
        """As an argument, it also removes the result that it picks."""
        return Saved(self.name, _is_consumed=True)

    def __repr__(self) -> str:
        return f"Saved({self.name!r})" + ".consumed()" * self._is_consumed


class Dependent(NamedTuple):
    """An argument whose generator comes from the model and the first `takes` arguments."""

    function: Callable[..., object]
    takes: int


@dataclass(frozen=True)
class Command:
    name: str
    args: Sequence[Generator[Any] | Saved | Dependent]
    actual: Callable[..., object] | None  # None for the method of this name
    model: Callable[..., object] | None
    when: Callable[[Any], object] | None
    weight: float
    raises: tuple[type[Exception], ...]
    saves: Saved | None
    compare: Callable[[Any, Any], object] | None
    location: Location


@dataclass(frozen=True)
class Invariant:
    name: str
    holds: Callable[..., object]
    takes_model: bool
    who: str  # for an error about its answer, which no traceback leads back from


@dataclass(frozen=True)
class Blueprint:
    name: str
    actual: Callable[..., Any]
    model: Callable[..., Any] | None
    close: Callable[[Any], object] | None
    starts: tuple[Generator[Any], ...] = ()  # the arguments of both factories
    commands: tuple[Command, ...] = ()
    invariants: tuple[Invariant, ...] = ()
