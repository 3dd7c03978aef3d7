"""Errors for what people type by habit: other libraries' names, and constructors on instances."""

from __future__ import annotations

from functools import partial, partialmethod
from typing import TYPE_CHECKING, NoReturn

from propcheck._validate import no_attribute

# What to write for the names in Vavr and Hypothesis that have no namesake here.
_INSTEAD = {
    "apply": "use .sample(n, size=size) to get values",
    "distinct": "use Arbitrary.list(generator, unique=True)",
    "distinctBy": "use Arbitrary.list(generator, unique_by=key)",
    "example": "use .sample(1)[0]",
    "flatmap": "propcheck calls it flat_map",
    "intersperse": "draw a list of Gen.tuple(a, b), and flatten it with .map()",
    "localDateTime": "propcheck calls it Gen.datetime",
    "ofAll": "every Gen is an Arbitrary already, and Gen.choose(values) picks one of some values",
}


def _missing(name: str, owner: object) -> NoReturn:
    cls: type[object] = owner if isinstance(owner, type) else type(owner).__bases__[-1]
    subclasses = [sub for sub in type.__subclasses__(cls) if not issubclass(sub, Instance)]
    homes = [f"it is {sub.__name__}.{name}" for sub in subclasses if name in vars(sub)]
    if hint := _INSTEAD.get(name, "".join(homes[:1])):
        raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}.\nHint: {hint}.")
    raise no_attribute(cls, name)


def _refuse(generator: object, name: str, /, *args: object, **options: object) -> NoReturn:
    raise TypeError(
        f"{name} makes a new generator, and would ignore the one it was called on: {generator!r}.\n"
        f"Hint: call {type(generator).__bases__[-1].__name__}.{name}(...), "
        "and pass it every generator that it needs."
    )


class PublicClass(type):
    """The metaclass of `Arbitrary` and `Gen`."""

    if not TYPE_CHECKING:  # or type checkers would take any name for an attribute

        def __getattr__(cls, name):
            if name.startswith("_"):
                raise AttributeError(name)
            _missing(name, cls)


class Instance:
    """The first base of the classes that generators really have, before the public one.

    It hides the constructors, since `a.one_of(b)` would silently drop `a`. Descriptors and
    `__getattr__` on the public classes could do the same, but they double the cost of `flat_map`.
    """

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        for base in cls.__mro__[1:]:
            for name, member in vars(base).items():
                if isinstance(member, staticmethod | classmethod) and not name.startswith("_"):
                    setattr(cls, name, partialmethod(_refuse, name))
        for name in _INSTEAD:
            setattr(cls, name, property(partial(_missing, name)))
