"""Generators that contain themselves."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from math import inf
from operator import is_not
from types import CodeType, FrameType
from typing import Any, TypeAlias, TypeVar

from propcheck.engine._random import RandomSource
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import Bind, Generator, location_of, need_generator

T = TypeVar("T")
Call: TypeAlias = tuple[object, tuple[object, ...]]  # a function and its arguments

# A function that recurses with other arguments probably stops by itself, so it is left alone
# until it has gone this deep, or has been called this often for one value.
_FREE_DEPTH, _FREE_CALLS = 20, 100
# Recursion through a function of the user's own is seen only on the stack. This many calls leave
# room for the recursive code that the value is then given to.
DEEPEST_CALLS = 150
# Some functions always go deeper, so one attempt in so many may use this share of the stack.
_ATTEMPTS, _LENIENT, _LENIENT_SHARE = 200, 8, 0.6


class TooDeep(BaseException):
    """A `compose` function has recursed too deeply through functions that are no generators."""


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


def script_key(function: object) -> int:
    """A function that draws as it goes may turn out to draw from itself.

    So while it runs, it and its arguments are in `source.shared` under this key.
    """
    return id(getattr(function, "__code__", function))


def _inputs(function: object, args: tuple[object, ...]) -> list[int]:
    closure, defaults = (getattr(function, name, ()) for name in ("__closure__", "__defaults__"))
    return [*map(id, (*(closure or ()), *(defaults or ()), *args))]


class _Recursion:
    """Takes the place of a function's outermost call, once there has been another inside it."""

    def __init__(self, call: Call) -> None:
        self.call, self.inputs = call, _inputs(*call)
        self.depth = self.calls = 0
        self.is_bounded = False


def nested(source: Source, key: int, call: Call, draw: Draw[T]) -> T:
    """`draw()`, for a call of a function that is running already, as a level of a tree."""
    if not isinstance(outer := source.shared[key], _Recursion):
        outer = source.shared[key] = _Recursion(outer)
    outer.calls += 1
    if not outer.is_bounded:
        is_large = outer.depth >= _FREE_DEPTH or outer.calls > _FREE_CALLS
        outer.is_bounded = is_large or _inputs(*call) == outer.inputs
    level = source.node(key, draw) if outer.is_bounded else source.span(Span.NODE, draw)
    outer.depth += 1
    try:
        return level()
    finally:
        outer.depth -= 1


def need_shallow(source: Source, start: CodeType, deepest: float) -> None:
    """Give up on random choices that have led to more calls than this since `start` was entered."""
    if isinstance(source, RandomSource):
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code is not start:
            frame, deepest = frame.f_back, deepest - 1
        if deepest < 0:
            raise TooDeep


def shallow(source: Source, mark: int, run: Callable[[float], T]) -> T:
    """`run(deepest)` until it ends, with fresh choices from `mark` on for each attempt."""
    if isinstance(source, RandomSource):
        source._undo(mark)
        lenient = _LENIENT_SHARE * sys.getrecursionlimit()
        for attempt in range(1, _ATTEMPTS):
            try:
                return run(DEEPEST_CALLS if attempt % _LENIENT else lenient)
            except TooDeep:
                source._discard(mark, attempt)
    return run(inf)
