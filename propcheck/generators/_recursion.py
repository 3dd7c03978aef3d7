"""Generators that contain themselves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from propcheck.engine._source import Draw, Source
from propcheck.generators._base import Bind, Generator, location_of, need_generator
from propcheck.generators._combinators import weighted

T = TypeVar("T")


class _TooLarge(BaseException):
    """A tree has used up its allowance of nodes."""


def _deferred(kind: object, target: Callable[[], Bind[T]]) -> Bind[T]:
    """Binds the target when it is first drawn from, once for each source and size."""

    def bind(source: Source) -> Draw[T]:
        def draw() -> T:
            # What was bound under `resize` must not hide that the check's own size matters.
            key = (target, source.size, source.size_was_used)
            if key not in source.scratch:
                source.scratch[key] = target()(source)
            value: T = source.scratch[key]()
            return value

        # A source knows a node by its closure, however often a `flat_map` binds it.
        node: Draw[T] = source.scratch.setdefault((target, source.size), source.node(kind, draw))
        return node

    return bind


def lazy(f: Callable[[], Generator[T]]) -> Bind[T]:
    # A function that calls itself makes a new lambda at each level, but from the same code.
    return _deferred(
        getattr(f, "__code__", f),
        lambda: need_generator("Arbitrary.lazy", f(), "a function that returns a generator"),
    )


def recursive(leaf: Bind[Any], extend: Callable[[Bind[Any]], Bind[Any]]) -> Bind[Any]:
    location = location_of("recursive generator")
    allowance = object()  # the key, in a source, of how many more nodes the tree may have

    def counted(source: Source) -> Draw[Any]:
        draw = choice(source)

        def node() -> Any:
            source.scratch[allowance] -= 1
            if source.scratch[allowance] < 0:
                raise _TooLarge
            return draw()

        return node

    subtree = _deferred(allowance, lambda: counted)
    choice = weighted([1, 3], [leaf, extend(subtree)])

    def bind(source: Source) -> Draw[Any]:
        root, size = subtree(source), max(1, source.need_size())

        def tree() -> Any:
            outer, source.scratch[allowance] = source.scratch.get(allowance), size
            try:
                return root()
            except _TooLarge:
                return _TooLarge
            finally:
                source.scratch[allowance] = outer

        return source.filtered(tree, lambda value: value is not _TooLarge, location)

    return bind
