"""The generators that `flat_map` and `compose` functions make most, and make again on every draw.

Each of these only notes its arguments, and can draw one value without being bound, which takes a
third of the time. `_draw` must make the same choices as `_bind`.
"""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from propcheck.engine._source import Source, Span
from propcheck.generators import _combinators as combinators
from propcheck.generators._base import Bind


class _Quick:
    __slots__ = ()
    __init__ = object.__init__
    _options: Any = MappingProxyType({})
    _receiver: Any
    _method: str
    _args: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr(self._receiver, self._method), self._args


class Between(_Quick):
    """An integer within two integer bounds."""

    __slots__ = ()

    @property
    def _bind(self) -> Bind[int]:
        low, high = self._args
        return lambda source: source.integer(low, high)

    def _draw(self, source: Source) -> int:
        low, high = self._args
        return source.one_integer(low, high)


class Constant(_Quick):
    """One value that needs no copying. It takes a choice, so as to be no simpler than others."""

    __slots__ = ()
    _method = "of"

    @property
    def _bind(self) -> Bind[Any]:
        return lambda source: source.item(self._args)

    def _draw(self, source: Source) -> Any:
        source.one_integer(0, 0)
        return self._args[0]


class Mapped(_Quick):
    __slots__ = ()
    _method = "map"

    @property
    def _bind(self) -> Bind[Any]:
        return combinators.mapped(self._receiver._bind, self._args[0])

    def _draw(self, source: Source) -> Any:
        return self._args[0](self._receiver._draw(source))


class Tuple(_Quick):
    __slots__ = ()
    _method = "tuple"

    @property
    def _bind(self) -> Bind[tuple[Any, ...]]:
        return combinators.tuples("tuple", self._args)

    def _draw(self, source: Source) -> tuple[Any, ...]:
        source.open(Span.FIELDS)
        values: tuple[Any, ...] = ()
        for generator in self._args:
            values += (generator._draw(source),)
        source.close()
        return values
