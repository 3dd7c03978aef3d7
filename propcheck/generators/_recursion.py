"""Generators that contain themselves."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import is_not
from typing import Any, TypeVar

from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import Bind, Generator, location_of, need_generator

T = TypeVar("T")

# A function that recurses with other arguments probably stops by itself, so it is left alone
# until it has gone this deep, or has been called this often for one value.
_FREE_DEPTH, _FREE_CALLS = 20, 100


class _TooLarge(BaseException):
    """A tree has used up its allowance of nodes or leaves."""


def _node(kind: object, target: Callable[[], Bind[T]], *, is_counted: bool = False) -> Bind[T]:
    """Binds the target when it is first drawn from. If counted, `kind` is an allowance's key."""

    def bind_anew(source: Source) -> Draw[T]:
        inner: Draw[T] | None = None

        def draw() -> T:
            nonlocal inner
            if is_counted:
                left = source.shared[kind] = source.shared[kind] - 1
                if left < 0:
                    raise _TooLarge
            if inner is None:
                inner = target()(source)
            return inner()

        return source.node(kind, draw)

    # A source knows a node by its closure, however often a `flat_map` binds it.
    return lambda source: source.bind_once((target, source.size, source.size_was_used), bind_anew)


def lazy(f: Callable[[], Generator[T]]) -> Bind[T]:
    # A function that calls itself makes a new lambda at each level, but from the same code.
    return _node(
        getattr(f, "__code__", f),
        lambda: need_generator("Arbitrary.lazy", f(), "a function that returns a generator"),
    )


def recursive(
    leaf: Bind[Any], extend: Callable[[Bind[Any]], Bind[Any]], max_leaves: int | None
) -> Bind[Any]:
    location = location_of("recursive generator")
    nodes, leaves = object(), object()  # the keys of how many more a tree may have

    def counted(source: Source) -> Draw[Any]:
        draw = leaf(source)

        def counted_leaf() -> Any:
            source.shared[leaves] -= 1
            if source.shared[leaves] < 0:
                raise _TooLarge
            return draw()

        return counted_leaf

    subtree = _node(nodes, lambda: choice, is_counted=True)
    options, weights = (leaf if max_leaves is None else counted, extend(subtree)), (1, 3)

    def choice(source: Source) -> Draw[Any]:
        return source.either(weights, [option(source) for option in options])

    def bind(source: Source) -> Draw[Any]:
        root, size = subtree(source), max(1, source.need_size())

        def tree() -> Any:
            left = source.shared
            outer = left.get(nodes), left.get(leaves)
            left[nodes], left[leaves] = size, max_leaves
            try:
                return root()
            except _TooLarge:
                return _TooLarge
            finally:
                left[nodes], left[leaves] = outer

        return source.filtered(tree, partial(is_not, _TooLarge), location)

    return bind


class Script:
    """A user's function that draws as it goes, and so may turn out to draw from itself.

    While one runs, it is in `source.shared` under its `key`.
    """

    __slots__ = ("_args", "_calls", "_depth", "_function", "_is_bounded")

    def __init__(self, function: object, args: tuple[object, ...] = ()) -> None:
        self._function, self._args = function, args
        self._depth = self._calls = 0
        self._is_bounded = False

    @staticmethod
    def key(function: object) -> int:
        return id(getattr(function, "__code__", function))

    def _inputs(self) -> list[int]:
        closure, defaults = (
            getattr(self._function, n, ()) for n in ("__closure__", "__defaults__")
        )
        return [*map(id, (*(closure or ()), *(defaults or ()), *self._args))]

    def nested(self, inner: Script, source: Source, draw: Draw[T]) -> T:
        """Run `inner`, which has this script's code, as one level of a recursive value."""
        self._calls += 1
        self._is_bounded = (
            self._is_bounded
            or self._depth >= _FREE_DEPTH
            or self._calls > _FREE_CALLS
            or inner._inputs() == self._inputs()
        )
        level = source.node(self, draw) if self._is_bounded else source.span(Span.NODE, draw)
        self._depth += 1
        try:
            return level()
        finally:
            self._depth -= 1
