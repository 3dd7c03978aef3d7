"""The classes that generators really have, which keep constructors off instances."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn, TypeVar, cast

from propcheck.generators._quick import Between, Constant, Mapped, Tuple

Front = TypeVar("Front", bound=type)


def _refusal(front: type, name: str) -> Callable[..., NoReturn]:
    def refuse(self: object, /, *args: object, **options: object) -> NoReturn:
        raise TypeError(
            f"{name} makes a new generator, and would ignore the one it was called on: {self!r}.\n"
            f"Hint: call {front.__name__}.{name}(...), and pass it every generator that it needs."
        )

    return refuse


def equip(front: Front) -> Front:
    """Give `front` its subclasses, and return the general one, `front._class`.

    They refuse every constructor, since `a.one_of(b)` would silently drop `a`. A descriptor could
    tell an instance from its class too, but at a cost to every `flat_map`.
    """

    def add(attribute: str, bases: tuple[type, ...], **members: object) -> type:
        # With this name, pickling finds the class and does not copy it.
        members |= {"__module__": front.__module__, "__qualname__": f"{front.__name__}.{attribute}"}
        subclass = type(front.__name__, bases, {"__slots__": (), **members})
        setattr(front, attribute, subclass)
        return subclass

    refusals = {
        name: _refusal(front, name)
        for base in front.__mro__
        for name, member in vars(base).items()
        if isinstance(member, staticmethod | classmethod) and not name.startswith("_")
    }
    general = add("_class", (front,), **refusals)
    for kind in (Between, Constant, Mapped, Tuple):
        add(f"_{kind.__name__.lower()}", (kind, general))
    return cast(Front, general)
