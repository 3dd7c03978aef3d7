"""Keeps constructors off instances, since `a.one_of(b)` would silently drop `a`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn, TypeVar, cast

Front = TypeVar("Front", bound=type)


def _refusal(front: type, name: str) -> Callable[..., NoReturn]:
    def refuse(self: object, /, *args: object, **options: object) -> NoReturn:
        raise TypeError(
            f"{name} makes a new generator, and would ignore the one it was called on: {self!r}.\n"
            f"Hint: call {front.__name__}.{name}(...), and pass it every generator that it needs."
        )

    return refuse


def instance_class(front: Front) -> Front:
    """A subclass of the same name, to keep in `front._class`, that refuses every constructor.

    A descriptor could tell an instance from its class too, but at a cost to every `flat_map`.
    """
    refusals = {
        name: _refusal(front, name)
        for base in front.__mro__
        for name, member in vars(base).items()
        if isinstance(member, staticmethod | classmethod) and not name.startswith("_")
    }
    # With this name, pickling finds the class and does not copy it.
    place = {"__module__": front.__module__, "__qualname__": f"{front.__name__}._class"}
    return cast(Front, type(front.__name__, (front,), {"__slots__": (), **place, **refusals}))
