"""The user's own generators, by type."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Annotated, Any, Literal, Union

from propcheck.generators._arbitrary import Arbitrary
from propcheck.hints._annotations import is_type_form, parameters_of, show_type, split
from propcheck.reporting._document import counted

Entry = Arbitrary[Any] | Callable[..., Arbitrary[Any]]


class Registry:
    """An immutable table of generators for types, which wins over the built-in rules.

    ```python
    registry = Registry().register(Money, Gen.integer(0, 999).map(Money))
    from_type(list[Money], registry=registry)
    ```
    """

    __slots__ = ("_layers",)

    def __init__(self) -> None:
        self._layers: tuple[dict[Hashable, Entry], ...] = ({},)

    def register(self, tp: object, generator: Entry) -> Registry:
        """A new registry in which `generator` makes the values of `tp`.

        For a generic type such as `Box`, give a function: `Box[int]` calls it with the generator
        for `int`. An entry for `Box[int]` itself wins over the one for `Box`.
        """
        if not is_type_form(tp):
            raise TypeError(
                f"Registry.register needs a type first, but got {tp!r}.\n"
                "Hint: write it like register(int, Gen.choose(0, 9))."
            )
        if not isinstance(generator, Arbitrary) and not (callable(generator) and _is_generic(tp)):
            raise TypeError(
                f"Registry.register needs a generator for {show_type(tp)}, but got {generator!r}.\n"
                "Hint: only a generic type takes a function. Gen.build(f, ...) makes a generator "
                "from one, and Gen.of(value) from a constant."
            )
        nearest, *others = self._layers
        return _of_layers(nearest | {_key(tp): generator}, *others)

    def __repr__(self) -> str:
        count = len({key for layer in self._layers for key in layer})
        return f"<Registry of {counted(count, 'type')}>"

    def _over(self, farther: Registry | None) -> Registry:
        """This registry, falling back on `farther` for the types that it says nothing about."""
        return self if farther is None else _of_layers(*self._layers, *farther._layers)

    def _find(self, hint: Any) -> Entry | None:
        if not any(self._layers):
            return None
        keys = (_key(hint), _key(split(hint)[0]))
        return next((layer[key] for layer in self._layers for key in keys if key in layer), None)


def _of_layers(*layers: dict[Hashable, Entry]) -> Registry:
    registry = Registry()
    registry._layers = layers
    return registry


def _is_generic(tp: object) -> bool:
    origin, args = split(tp)
    return not args and (bool(parameters_of(origin)) or hasattr(origin, "__class_getitem__"))


def _key(hint: Any) -> Hashable:
    """The same for every spelling of a type, and hashable even if its metadata is not."""
    if isinstance(hint, list):  # The parameters of a Callable.
        return tuple(map(_key, hint))
    origin, args = split(hint)
    if args and origin in (Annotated, Literal):
        return repr(hint), _key(args[0])
    if origin is Union:
        return frozenset(map(_key, args))
    return origin, *map(_key, args)
