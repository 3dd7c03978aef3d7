"""`Arbitrary` and `Gen`: the public, typed signatures of all generators.

They are in one module because each has methods that return the other.
"""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import wraps
from numbers import Real
from random import Random
from typing import (
    TYPE_CHECKING,
    Any,
    AnyStr,
    ClassVar,
    Literal,
    Never,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    cast,
    overload,
)

from propcheck._validate import need_count
from propcheck.generators import _collections as collections
from propcheck.generators import _combinators as combinators
from propcheck.generators import _given_values as given
from propcheck.generators import _numbers as numbers
from propcheck.generators import _recursion as recursion
from propcheck.generators import _sample as sampling
from propcheck.generators import _text as text
from propcheck.generators._base import (
    Bind,
    Generator,
    need_function,
    need_generator,
    nothing,
)
from propcheck.generators._callables import from_random, functions
from propcheck.generators._mistakes import Instance, PublicClass
from propcheck.generators._same import PLAIN
from propcheck.reporting._show import show

if TYPE_CHECKING:
    import datetime as dt
    import re
    from decimal import Decimal
    from fractions import Fraction
    from ipaddress import IPv4Address, IPv6Address
    from typing import SupportsFloat, SupportsIndex, TypeAlias
    from uuid import UUID
    from zoneinfo import ZoneInfo

    import typing_extensions

    from propcheck.generators._describe import Description

    Exact = SupportsFloat | str | None

    # The types of options that may be left out, and then add nothing to a union.
    W = typing_extensions.TypeVar("W", default=Never)
    X = typing_extensions.TypeVar("X", default=Never)
    Y = typing_extensions.TypeVar("Y", default=Never)
    Z = typing_extensions.TypeVar("Z", default=Never)
    Weighted: TypeAlias = tuple[float, "Arbitrary[W]"]

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
P = ParamSpec("P")
_MISSING: Any = object()
_blank = object.__new__  # for quick generators
_BOOLEANS = given.one_value("Gen.boolean", (False, True))


class DrawFunction(Protocol):
    """The type of the `draw` that `Arbitrary.compose` passes to its function."""

    def __call__(self, generator: Arbitrary[T], /) -> T:
        """A value of the generator."""
        ...


if TYPE_CHECKING:
    # A lambda of `draw` alone fits neither. If it fitted two overloads, mypy would infer `Any`.

    class _TakesMore(Protocol[P, T_co]):
        @overload
        def __call__(self, draw: DrawFunction, /, *args: P.args, **named: P.kwargs) -> T_co: ...
        @overload
        def __call__(self, draw: DrawFunction, more: Any, /, *args: Any, **named: Any) -> Any: ...

    class _MayTakeMore(Protocol[T_co]):
        @overload
        def __call__(self, draw: DrawFunction, /) -> T_co: ...
        @overload
        def __call__(self, draw: DrawFunction, more: Any, /) -> T_co: ...


class Arbitrary(Generator[T_co], metaclass=PublicClass):
    """A generator of values that grow with the check's size.

    Generators are immutable, and safe to share between threads. They all shrink by themselves.
    """

    __slots__ = ()
    _class: ClassVar[type[Arbitrary[Any]]]  # what its instances really are

    def __repr__(self) -> str:
        from propcheck.generators._describe import spell

        return spell(self)

    def _repr_html_(self) -> str:
        from propcheck.generators._describe import preview

        return preview(self)._repr_html_()

    def _same(self, bind: Bind[Any], method: str, *args: object) -> Self:
        """A generator of the same class, made by one of this one's methods."""
        return cast(Self, self._class(bind, self, method, *args))

    def map(self, f: Callable[[T_co], U]) -> Arbitrary[U]:
        """`f` of each value. Shrinks as the values given to `f` do."""
        if self._method == "map" or not callable(f):
            need_function("map", f)
            return self._class(combinators.mapped_again(self, f), self, "map", f)
        if not self._quick:
            return self._class(combinators.mapped(self._bind, f), self, "map", f)
        made = _blank(self._class)
        made._receiver, made._method, made._args = self, "map", (f,)
        made._quick = combinators.MAPPED
        return made

    def flat_map(self, f: Callable[[T_co], Arbitrary[U]]) -> Arbitrary[U]:
        """A value of the generator that `f` returns for each value. Both steps shrink."""
        need_function("flat_map", f)
        return self._class(combinators.flat_mapped(self._bind, f), self, "flat_map", f)

    def filter(self, predicate: Callable[[T_co], object]) -> Self:
        """Redraw until `predicate` holds. After 1,000 redraws the case is skipped."""
        need_function("filter", predicate)
        return self._same(combinators.chosen_by(self._bind, predicate), "filter", predicate)

    def peek(self, action: Callable[[T_co], object]) -> Self:
        """Call `action` on each value as it is drawn, also while shrinking."""
        need_function("peek", action)
        return self._same(combinators.peeked(self._bind, action), "peek", action)

    def shared(self, key: Hashable = None) -> Self:
        """One value for all its uses in a case, also by other generators with the same `key`."""
        if not isinstance(key, Hashable):
            raise TypeError(f"shared needs a hashable key, but got {show(key)}.\nHint: use a name.")
        return self._same(combinators.shared(self._bind, key), "shared", key)

    def transform(self, f: Callable[[Self], U]) -> U:
        """`f(self)`, to keep a chain of calls flowing."""
        need_function("transform", f)
        return f(self)

    def extra(self, *values: U) -> Arbitrary[T_co | U]:
        """Also produce these values, early and often. A failure still shrinks past them."""
        bind: Bind[Any] = self._bind
        return self._class(given.with_extras(bind, values), self, "extra", *values)

    def exclude(self, *values: object) -> Self:
        """Never produce a value equal to one of these. NaN excludes NaN."""
        bind = combinators.filtered(self._bind, combinators.none_of(values), "exclude()")
        return self._same(bind, "exclude", *values)

    def resize(self, size: int) -> Gen[T_co]:
        """This generator at a fixed size, whatever the check's."""
        bind = combinators.resized(self._bind, need_count("resize", "size", size))
        return _Gen(bind, self, "resize", size)

    def arbitrary(self) -> Arbitrary[T_co]:
        """The same generator as an `Arbitrary`."""
        return _Arbitrary(self._bind, self, "arbitrary")

    def shrink_with(self, f: Callable[[T_co], Iterable[Any]]) -> Self:
        """Shrink by the smaller candidates that `f(value)` yields, and in no other way."""
        need_function("shrink_with", f)
        return self._same(combinators.shrunk_by(self._bind, f), "shrink_with", f)

    def no_shrink(self) -> Self:
        """Keep each value as it was drawn. A list of them may still lose items."""
        return self._same(combinators.frozen(self._bind), "no_shrink")

    def sample(
        self, n: int = 10, *, size: int = 100, seed: int | Random | None = None
    ) -> builtins.list[T_co]:
        """A list of `n` values."""
        count, size = sampling.need_few("sample", n), need_count("sample", "size", size)
        return sampling.sample(self._bind, count, size, sampling.seed_from("sample", seed))

    def describe(
        self, n: int = 1000, *, size: int = 100, seed: int | Random | None = None
    ) -> Description:
        """A report on `n` values: their spread, how many differ, and what filters threw away."""
        from propcheck.generators._describe import describe

        count, size = sampling.need_few("describe", n), need_count("describe", "size", size)
        return describe(self, count, size, sampling.seed_from("describe", seed))

    def __or__(self, other: Arbitrary[U]) -> Arbitrary[T_co | U]:
        """`one_of(self, other)`. In `a | b | c`, each is drawn a third of the time."""
        need_generator("|", other)
        options = [*combinators.alternatives(self), *combinators.alternatives(other)]
        return self._class(combinators.equally("|", options), None, "|", *options)

    @classmethod
    def of(cls, *values: T) -> Arbitrary[T]:
        """A constant, or one of several. Shrinks towards the first.

        Built-in containers and iterators, in-memory files, arrays and frames are copied each time.
        For an argument, so is any mutable object that compares by value, such as a dataclass.
        """
        if len(values) != 1 or type(values[0]) not in PLAIN:
            return cls._class(given.one_value(f"{cls.__name__}.of", values), cls, "of", *values)
        made = _blank(cls._class)
        made._receiver, made._method, made._args = cls, "of", values
        made._quick = combinators.CONSTANT
        return made

    if TYPE_CHECKING:
        # With one variable for all the options, mypy would take `int` and `str` for `object`.

        @classmethod
        def one_of(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[W] = ...,
            c: Arbitrary[X] = ...,
            d: Arbitrary[Y] = ...,
            /,
            *more: Arbitrary[Z],
        ) -> Arbitrary[A | W | X | Y | Z]: ...
        @classmethod
        def oneOf(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[W] = ...,
            c: Arbitrary[X] = ...,
            d: Arbitrary[Y] = ...,
            /,
            *more: Arbitrary[Z],
        ) -> Arbitrary[A | W | X | Y | Z]: ...
        @classmethod
        def frequency(
            cls,
            a: Weighted[A],
            b: Weighted[W] = ...,
            c: Weighted[X] = ...,
            d: Weighted[Y] = ...,
            /,
            *more: Weighted[Z],
        ) -> Arbitrary[A | W | X | Y | Z]: ...

    else:

        @classmethod
        def one_of(cls, *generators: Arbitrary[T]) -> Arbitrary[T]:
            """A value of one of the generators, equally often. Shrinks towards the first."""
            bind = combinators.equally(f"{cls.__name__}.one_of", generators)
            return cls._class(bind, cls, "one_of", *generators)

        @classmethod
        def frequency(cls, *pairs: Weighted[T]) -> Arbitrary[T]:
            """A value of one of the `(weight, generator)` pairs, in proportion to the weights."""
            bind = combinators.in_proportion(f"{cls.__name__}.frequency", pairs)
            return cls._class(bind, cls, "frequency", *pairs)

        oneOf = one_of

    @classmethod
    def optional(cls, generator: Arbitrary[T]) -> Arbitrary[T | None]:
        """`None` one time in five, or else a value. Shrinks towards `None`."""
        bind = combinators.optional(need_generator(f"{cls.__name__}.optional", generator))
        return cls._class(bind, cls, "optional", generator)

    @overload
    @classmethod
    def tuple(cls, a: Arbitrary[A], /) -> Arbitrary[builtins.tuple[A]]: ...
    @overload
    @classmethod
    def tuple(cls, a: Arbitrary[A], b: Arbitrary[B], /) -> Arbitrary[builtins.tuple[A, B]]: ...
    @overload
    @classmethod
    def tuple(
        cls, a: Arbitrary[A], b: Arbitrary[B], c: Arbitrary[C], /
    ) -> Arbitrary[builtins.tuple[A, B, C]]: ...
    @overload
    @classmethod
    def tuple(
        cls, a: Arbitrary[A], b: Arbitrary[B], c: Arbitrary[C], d: Arbitrary[D], /
    ) -> Arbitrary[builtins.tuple[A, B, C, D]]: ...
    @overload
    @classmethod
    def tuple(
        cls, a: Arbitrary[A], b: Arbitrary[B], c: Arbitrary[C], d: Arbitrary[D], e: Arbitrary[E], /
    ) -> Arbitrary[builtins.tuple[A, B, C, D, E]]: ...
    @overload
    @classmethod
    def tuple(
        cls,
        a: Arbitrary[A],
        b: Arbitrary[B],
        c: Arbitrary[C],
        d: Arbitrary[D],
        e: Arbitrary[E],
        f: Arbitrary[F],
        /,
    ) -> Arbitrary[builtins.tuple[A, B, C, D, E, F]]: ...
    @overload
    @classmethod
    def tuple(cls, *generators: Arbitrary[Any]) -> Arbitrary[builtins.tuple[Any, ...]]: ...
    @classmethod
    def tuple(cls, *generators: Arbitrary[Any]) -> Arbitrary[builtins.tuple[Any, ...]]:
        """A tuple with a value of each generator."""
        for generator in generators:
            if not isinstance(generator, Generator) or not generator._quick:
                bind = combinators.tuples(f"{cls.__name__}.tuple", generators)
                return cls._class(bind, cls, "tuple", *generators)
        made = _blank(cls._class)
        made._receiver, made._method, made._args = cls, "tuple", generators
        made._quick = combinators.TUPLE
        return made

    @classmethod
    def build(
        cls, f: Callable[..., T], /, *generators: Arbitrary[Any], **named: Arbitrary[Any]
    ) -> Arbitrary[T]:
        """`f` called with a value of each generator, by position or by name."""
        need_function(f"{cls.__name__}.build", f)
        bind = combinators.built(f"{cls.__name__}.build", f, generators, named)
        return cls._class(bind, cls, "build", f, *generators, **named)

    @staticmethod
    def integer() -> Arbitrary[int]:
        """An integer from `-size` to `size`. Shrinks towards 0."""
        return _Arbitrary(numbers.within_size, Arbitrary, "integer")

    @staticmethod
    def natural() -> Arbitrary[int]:
        """An integer from 0 to `size`. Shrinks towards 0."""
        return _Arbitrary(numbers.up_to_size, Arbitrary, "natural")

    @staticmethod
    def string(
        chars: Arbitrary[str] | None = None, *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[str]:
        """Text made of `chars`, which is `Gen.char()` unless given. Lengths are as for `list`."""
        call = "Arbitrary.string"
        char = text.chars(call, None, None) if chars is None else need_generator(call, chars)
        bind = text.strings(char, collections.sizes(call, min_size, max_size))
        return _Arbitrary(bind, Arbitrary, "string", chars, min_size=min_size, max_size=max_size)

    @staticmethod
    def bytes(*, min_size: int = 0, max_size: int | None = None) -> Arbitrary[builtins.bytes]:
        """Bytes, with lengths as for `list`. Shrinks towards fewer bytes, and zeros."""
        bind = text.binaries(collections.sizes("Arbitrary.bytes", min_size, max_size))
        return _Arbitrary(bind, Arbitrary, "bytes", min_size=min_size, max_size=max_size)

    @staticmethod
    def list(
        items: Arbitrary[T],
        *,
        min_size: int = 0,
        max_size: int | None = None,
        unique: bool = False,
        unique_by: Callable[[T], object] | None = None,
    ) -> Arbitrary[builtins.list[T]]:
        """From `min_size` to `max_size` items; without `max_size`, up to the size.

        With `unique` no two items are equal, and with `unique_by` no two of their keys are.
        Shrinks towards fewer items, then simpler ones.
        """
        item, lengths = collections.items_and_sizes("Arbitrary.list", items, min_size, max_size)
        if unique_by is not None:
            need_function("Arbitrary.list(unique_by=)", unique_by)
        if unique or unique_by is not None:
            bind = collections.unique_lists(item, lengths, unique_by)
        else:
            bind = collections.lists(item, lengths)
        sizes = {"min_size": min_size, "max_size": max_size}
        return _Arbitrary(
            bind, Arbitrary, "list", items, **sizes, unique=unique, unique_by=unique_by
        )

    @staticmethod
    def set(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.set[T]]:
        """A set, with sizes and shrinking as for `list`."""
        bind = collections.sets(builtins.set, items, min_size, max_size)
        return _Arbitrary(bind, Arbitrary, "set", items, min_size=min_size, max_size=max_size)

    @staticmethod
    def frozenset(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.frozenset[T]]:
        """A frozen set, with sizes and shrinking as for `list`."""
        bind = collections.sets(builtins.frozenset, items, min_size, max_size)
        return _Arbitrary(bind, Arbitrary, "frozenset", items, min_size=min_size, max_size=max_size)

    @staticmethod
    def dict(
        keys: Arbitrary[T], values: Arbitrary[U], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.dict[T, U]]:
        """A dict, with sizes and shrinking as for `list`."""
        bind = collections.dicts(keys, values, min_size, max_size)
        return _Arbitrary(
            bind, Arbitrary, "dict", keys, values, min_size=min_size, max_size=max_size
        )

    @staticmethod
    def stream(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[Iterator[T]]:
        """An iterator over what `list` would give. A report shows its items, used up or not."""
        bind = collections.streams(items, min_size, max_size)
        return _Arbitrary(bind, Arbitrary, "stream", items, min_size=min_size, max_size=max_size)

    @staticmethod
    def sized(f: Callable[[int], Arbitrary[T]]) -> Arbitrary[T]:
        """The generator that `f` returns for the check's size."""
        need_function("Arbitrary.sized", f)
        return _Arbitrary(combinators.sized(f), Arbitrary, "sized", f)

    @staticmethod
    def recursive(
        leaf: Arbitrary[T],
        extend: Callable[[Arbitrary[Any]], Arbitrary[U]],
        *,
        max_leaves: int | None = None,
    ) -> Arbitrary[T | U]:
        """Trees of at most `size` nodes, leaves included. Shrinks towards subtrees and leaves.

        `extend` takes the generator of subtrees, and returns that of the nodes that hold them.
        With `max_leaves`, a tree also has at most that many values of `leaf`.
        """
        call = "Arbitrary.recursive"
        need_function(call, extend)
        most = None if max_leaves is None else need_count(call, "max_leaves", max_leaves, 1)

        def extended(subtrees: Bind[Any]) -> Bind[Any]:
            nodes = extend(_Arbitrary(subtrees, Arbitrary, "recursive", leaf, extend))
            return need_generator(call, nodes, "a function that returns a generator")

        bind = recursion.recursive(need_generator(call, leaf), extended, most)
        return _Arbitrary(bind, Arbitrary, "recursive", leaf, extend, max_leaves=max_leaves)

    @staticmethod
    def lazy(f: Callable[[], Arbitrary[T]]) -> Arbitrary[T]:
        """The generator that `f()` returns when it is needed, so that one can refer to itself.

        Values stay finite: once one is large enough, only alternatives that end are taken.
        """
        need_function("Arbitrary.lazy", f)
        return _Arbitrary(recursion.lazy(f), Arbitrary, "lazy", f)

    @overload
    @staticmethod
    def compose(f: _MayTakeMore[T]) -> _Composed[T]: ...
    @overload
    @staticmethod
    def compose(f: Callable[[DrawFunction], T]) -> Arbitrary[T]: ...
    @overload
    @staticmethod
    def compose(f: _TakesMore[P, T]) -> Callable[P, Arbitrary[T]]: ...  # type: ignore[overload-cannot-match]
    @staticmethod
    def compose(f: Callable[..., Any]) -> Any:
        """`f(draw)`, where `draw(generator)` gives a value. It works as a decorator too.

        If `f` has more parameters, the result is a function of those that returns the generator.
        """
        need_function("Arbitrary.compose", f)
        return _composed(f)

    @staticmethod
    def function(returns: Arbitrary[T]) -> Arbitrary[Callable[..., T]]:
        """A pure function of any arguments. A report shows the calls that it answered."""
        bind = functions(need_generator("Arbitrary.function", returns))
        return _Arbitrary(bind, Arbitrary, "function", returns)

    flatMap = flat_map


class Gen(Arbitrary[T_co]):
    """An `Arbitrary` with bounds of its own. Bounds are inclusive, and `None` means no bound."""

    __slots__ = ()

    if TYPE_CHECKING:
        # The inherited combinators return a `Gen` already. Only type checkers need telling.

        def map(self, f: Callable[[T_co], U]) -> Gen[U]: ...
        def flat_map(self, f: Callable[[T_co], Arbitrary[U]]) -> Gen[U]: ...
        def flatMap(self, f: Callable[[T_co], Arbitrary[U]]) -> Gen[U]: ...
        def extra(self, *values: U) -> Gen[T_co | U]: ...
        def __or__(self, other: Arbitrary[U]) -> Gen[T_co | U]: ...
        @classmethod
        def of(cls, *values: T) -> Gen[T]: ...
        @classmethod
        def one_of(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[W] = ...,
            c: Arbitrary[X] = ...,
            d: Arbitrary[Y] = ...,
            /,
            *more: Arbitrary[Z],
        ) -> Gen[A | W | X | Y | Z]: ...
        @classmethod
        def oneOf(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[W] = ...,
            c: Arbitrary[X] = ...,
            d: Arbitrary[Y] = ...,
            /,
            *more: Arbitrary[Z],
        ) -> Gen[A | W | X | Y | Z]: ...
        @classmethod
        def frequency(
            cls,
            a: Weighted[A],
            b: Weighted[W] = ...,
            c: Weighted[X] = ...,
            d: Weighted[Y] = ...,
            /,
            *more: Weighted[Z],
        ) -> Gen[A | W | X | Y | Z]: ...
        @classmethod
        def optional(cls, generator: Arbitrary[T]) -> Gen[T | None]: ...
        @classmethod
        def build(
            cls, f: Callable[..., T], /, *generators: Arbitrary[Any], **named: Arbitrary[Any]
        ) -> Gen[T]: ...
        @overload
        @classmethod
        def tuple(cls, a: Arbitrary[A], /) -> Gen[builtins.tuple[A]]: ...
        @overload
        @classmethod
        def tuple(cls, a: Arbitrary[A], b: Arbitrary[B], /) -> Gen[builtins.tuple[A, B]]: ...
        @overload
        @classmethod
        def tuple(
            cls, a: Arbitrary[A], b: Arbitrary[B], c: Arbitrary[C], /
        ) -> Gen[builtins.tuple[A, B, C]]: ...
        @overload
        @classmethod
        def tuple(
            cls, a: Arbitrary[A], b: Arbitrary[B], c: Arbitrary[C], d: Arbitrary[D], /
        ) -> Gen[builtins.tuple[A, B, C, D]]: ...
        @overload
        @classmethod
        def tuple(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[B],
            c: Arbitrary[C],
            d: Arbitrary[D],
            e: Arbitrary[E],
            /,
        ) -> Gen[builtins.tuple[A, B, C, D, E]]: ...
        @overload
        @classmethod
        def tuple(
            cls,
            a: Arbitrary[A],
            b: Arbitrary[B],
            c: Arbitrary[C],
            d: Arbitrary[D],
            e: Arbitrary[E],
            f: Arbitrary[F],
            /,
        ) -> Gen[builtins.tuple[A, B, C, D, E, F]]: ...
        @overload
        @classmethod
        def tuple(cls, *generators: Arbitrary[Any]) -> Gen[builtins.tuple[Any, ...]]: ...
        @classmethod
        def tuple(cls, *generators: Arbitrary[Any]) -> Gen[builtins.tuple[Any, ...]]: ...

    @overload
    @staticmethod
    def choose(low: int, high: int) -> Gen[int]: ...
    @overload
    @staticmethod
    def choose(low: builtins.float, high: builtins.float) -> Gen[builtins.float]: ...
    @overload
    @staticmethod
    def choose(low: str, high: str) -> Gen[str]: ...
    @overload
    @staticmethod
    def choose(values: Iterable[T], /) -> Gen[T]: ...
    @staticmethod
    def choose(low: Any, high: Any = _MISSING) -> Gen[Any]:
        """An integer, float or character from `low` to `high`, or one of some values.

        A range shrinks as `integer`, `float` and `char` do. Values may be a sequence, another
        iterable or an `Enum` class, and shrink towards the first. A set is sorted.
        """
        if type(low) is int and type(high) is int and low <= high:
            return _between("choose", low, high)
        if high is _MISSING:
            bind = given.one_value("Gen.choose", given.ordered("Gen.choose", low))
            return _Gen(bind, Gen, "choose", low)
        return _Gen(_range(low, high), Gen, "choose", low, high)

    @staticmethod
    def boolean() -> Gen[bool]:
        """`False` or `True`. Shrinks towards `False`."""
        return _Gen(_BOOLEANS, Gen, "boolean")

    @staticmethod
    def integer(
        min_value: SupportsIndex | None = None, max_value: SupportsIndex | None = None
    ) -> Gen[int]:
        """An integer. Shrinks towards 0, in the order 0, 1, -1, 2, -2."""
        if type(min_value) is int and type(max_value) is int and min_value <= max_value:
            return _between("integer", min_value, max_value)
        bind = numbers.integers("Gen.integer", min_value, max_value)
        return _Gen(bind, Gen, "integer", min_value, max_value)

    @staticmethod
    def float(
        min_value: SupportsFloat | None = None,
        max_value: SupportsFloat | None = None,
        *,
        allow_nan: bool | None = None,
        allow_infinity: bool | None = None,
        width: Literal[16, 32, 64] = 64,
        exclude_min: bool = False,
        exclude_max: bool = False,
        allow_subnormal: bool = True,
    ) -> Gen[builtins.float]:
        """A float of `width` bits. Shrinks to whole numbers near 0, then halves, and so on.

        By default it gives an infinity where a bound is missing, and NaN where both are.
        `exclude_min` and `exclude_max` leave out the bound itself, and both zeros if it is zero.
        """
        bind = numbers.floats(
            "Gen.float",
            min_value,
            max_value,
            allow_nan,
            allow_infinity,
            width,
            exclude_min=exclude_min,
            exclude_max=exclude_max,
            allow_subnormal=allow_subnormal,
        )
        return _Gen(
            bind,
            Gen,
            "float",
            min_value,
            max_value,
            allow_nan=allow_nan,
            allow_infinity=allow_infinity,
            width=width,
            exclude_min=exclude_min,
            exclude_max=exclude_max,
            allow_subnormal=allow_subnormal,
        )

    @staticmethod
    def decimal(
        min_value: Exact = None, max_value: Exact = None, places: int | None = None
    ) -> Gen[Decimal]:
        """A finite `Decimal`, with exactly `places` if given. Shrinks to fewer places, and to 0."""
        bind = numbers.decimals(min_value, max_value, places)
        return _Gen(bind, Gen, "decimal", min_value, max_value, places=places)

    @staticmethod
    def fraction(
        min_value: Exact = None, max_value: Exact = None, *, max_denominator: int | None = None
    ) -> Gen[Fraction]:
        """A `Fraction`. Shrinks to a smaller denominator, then towards 0."""
        bind = numbers.fractions(min_value, max_value, max_denominator)
        return _Gen(bind, Gen, "fraction", min_value, max_value, max_denominator=max_denominator)

    @staticmethod
    def complex(
        *,
        max_magnitude: SupportsFloat | None = None,
        allow_nan: bool | None = None,
        allow_infinity: bool | None = None,
        width: Literal[64, 128] = 128,
    ) -> Gen[builtins.complex]:
        """A complex number, each part of which is a `float` of half the `width`."""
        bind = numbers.complexes(max_magnitude, allow_nan, allow_infinity, width)
        allowed = {"allow_nan": allow_nan, "allow_infinity": allow_infinity}
        return _Gen(bind, Gen, "complex", max_magnitude=max_magnitude, **allowed, width=width)

    @staticmethod
    def slice(length: int) -> Gen[builtins.slice]:
        """A slice for a sequence of this length, at times just past its ends. Shrinks to `[:]`."""
        return _Gen(numbers.slices(length), Gen, "slice", length)

    @staticmethod
    def char(
        min_value: str | None = None,
        max_value: str | None = None,
        *,
        categories: Iterable[str] | None = None,
        exclude_categories: Iterable[str] = (),
        exclude: Iterable[str] = "",
        include: Iterable[str] = "",
        codec: str | None = None,
    ) -> Gen[str]:
        """One character, in these Unicode categories (`"Lu"`, or `"L"` for all letters) if given.

        `include` adds characters to what the bounds and categories allow. Then `exclude` takes some
        away, and `codec` those that it cannot encode. Surrogates come only when asked for by
        themselves. Shrinks towards `a`: lower case, upper case, digits, space, punctuation,
        controls, and then the rest by code point.
        """
        options: builtins.dict[str, Any] = {
            "categories": categories,
            "exclude_categories": exclude_categories,
            "exclude": exclude,
            "include": include,
            "codec": codec,
        }
        bind = text.chars("Gen.char", min_value, max_value, **options)
        return _Gen(bind, Gen, "char", min_value, max_value, **options)

    @staticmethod
    def regex(
        pattern: AnyStr | re.Pattern[AnyStr],
        *,
        fullmatch: bool = True,
        min_size: int = 0,
        max_size: int | None = None,
        chars: Arbitrary[str] | None = None,
    ) -> Gen[AnyStr]:
        """Text or bytes that match the whole pattern, or without `fullmatch` that contain a match.

        The sizes are those of the whole text, and `chars` is a `Gen.char(...)` to keep within.
        `*` and `+` repeat up to the size. Shrinks to shorter and plainer matches.
        """
        from propcheck.generators._regex import matches

        within = None if chars is None else need_generator("Gen.regex(chars=)", chars)
        options: builtins.dict[str, Any] = {
            "fullmatch": fullmatch,
            "min_size": min_size,
            "max_size": max_size,
        }
        return _Gen(
            matches(pattern, chars=within, **options), Gen, "regex", pattern, **options, chars=chars
        )

    @staticmethod
    def date(min_value: dt.date | None = None, max_value: dt.date | None = None) -> Gen[dt.date]:
        """A date. Shrinks towards 2000-01-01: the year first, then the month, then the day."""
        from propcheck.generators._datetime import dates

        return _Gen(dates(min_value, max_value), Gen, "date", min_value, max_value)

    @staticmethod
    def time(
        min_value: dt.time | None = None,
        max_value: dt.time | None = None,
        timezones: Arbitrary[dt.tzinfo | None] | None = None,
    ) -> Gen[dt.time]:
        """A time of day, naive unless given `timezones`. Shrinks towards midnight."""
        from propcheck.generators._datetime import times

        zones = None if timezones is None else need_generator("Gen.time(timezones=)", timezones)
        bind = times(min_value, max_value, zones)
        return _Gen(bind, Gen, "time", min_value, max_value, timezones=timezones)

    @staticmethod
    def datetime(
        min_value: dt.datetime | None = None,
        max_value: dt.datetime | None = None,
        timezones: Arbitrary[dt.tzinfo | None] | None = None,
    ) -> Gen[dt.datetime]:
        """A datetime, naive unless given `timezones`. Shrinks towards midnight on 2000-01-01.

        Aware values include times that a clock change repeats or skips. Naive bounds then limit the
        local clock, and aware ones the instant.
        """
        from propcheck.generators._datetime import datetimes

        zones = None if timezones is None else need_generator("Gen.datetime(timezones=)", timezones)
        bind = datetimes(min_value, max_value, zones)
        return _Gen(bind, Gen, "datetime", min_value, max_value, timezones=timezones)

    @staticmethod
    def timedelta(
        min_value: dt.timedelta | None = None, max_value: dt.timedelta | None = None
    ) -> Gen[dt.timedelta]:
        """A duration. Shrinks towards zero: its days first, then seconds, then microseconds."""
        from propcheck.generators._datetime import durations

        return _Gen(durations(min_value, max_value), Gen, "timedelta", min_value, max_value)

    @staticmethod
    def timezone() -> Gen[ZoneInfo]:
        """An IANA time zone, often one with awkward rules. Shrinks towards UTC."""
        from propcheck.generators._datetime import time_zones

        return _Gen(time_zones(), Gen, "timezone")

    @staticmethod
    def uuid(version: int | None = 4) -> Gen[UUID]:
        """A UUID of this version, or any 128 bits for `None`. Shrinks towards zeros."""
        from propcheck.generators._identifiers import uuids

        return _Gen(uuids(version), Gen, "uuid", version)

    @staticmethod
    def domain(*, max_size: int | None = None) -> Gen[str]:
        """A valid domain name, in ASCII. Shrinks towards `a.com`."""
        from propcheck.generators._identifiers import domains

        return _Gen(domains(max_size), Gen, "domain", max_size=max_size)

    @staticmethod
    def email(*, max_size: int | None = None) -> Gen[str]:
        """A valid e-mail address, in ASCII and without quoting. Shrinks towards `a@a.com`."""
        from propcheck.generators._identifiers import emails

        return _Gen(emails(max_size), Gen, "email", max_size=max_size)

    @staticmethod
    def url(*, schemes: Iterable[str] = ("http", "https"), max_size: int | None = None) -> Gen[str]:
        """A URL with a domain, and at times a port, path, query or fragment. Shrinks to none."""
        from propcheck.generators._identifiers import urls

        return _Gen(urls(schemes, max_size), Gen, "url", schemes=schemes, max_size=max_size)

    @overload
    @staticmethod
    def ip_address(version: Literal[4]) -> Gen[IPv4Address]: ...
    @overload
    @staticmethod
    def ip_address(version: Literal[6]) -> Gen[IPv6Address]: ...
    @overload
    @staticmethod
    def ip_address(version: int | None = None) -> Gen[IPv4Address | IPv6Address]: ...
    @staticmethod
    def ip_address(version: int | None = None) -> Gen[Any]:
        """An IPv4 or IPv6 address, often in a special block. Shrinks towards 0.0.0.0 or ::."""
        from propcheck.generators._identifiers import ip_addresses

        return _Gen(ip_addresses(version), Gen, "ip_address", version)

    @staticmethod
    def permutation(items: Iterable[T]) -> Gen[builtins.list[T]]:
        """A list of all the items, in any order. Shrinks towards their given order."""
        return _Gen(given.permutations(items), Gen, "permutation", items)

    @staticmethod
    def subset(items: Iterable[T]) -> Gen[builtins.list[T]]:
        """A list of some of the items, in their given order. Shrinks to fewer and earlier ones."""
        return _Gen(given.subsets(items), Gen, "subset", items)

    @staticmethod
    def fixed_dict(
        required: Mapping[T, Arbitrary[Any]], *, optional: Mapping[T, Arbitrary[Any]] | None = None
    ) -> Gen[builtins.dict[T, Any]]:
        """A dict with every `required` key and some `optional` ones. Shrinks to fewer of those."""
        bind = collections.fixed_dicts(required, optional)
        return _Gen(bind, Gen, "fixed_dict", required, optional=optional)

    @staticmethod
    def nothing() -> Gen[Never]:
        """No values. `one_of` passes over it, a list of it is empty, and a draw skips the case."""
        return _Gen(nothing, Gen, "nothing")

    @staticmethod
    def from_random(f: Callable[[Random], T]) -> Gen[T]:
        """`f(rng)` with a `random.Random`. Shrinks towards the lowest numbers that `rng` gives."""
        need_function("Gen.from_random", f)
        return _Gen(from_random(f), Gen, "from_random", f)

    @staticmethod
    def fail(message: str = "failed") -> Gen[Never]:
        """Raises `GenerationError` with this message when drawn, so a check is erroneous."""
        return _Gen(combinators.failing(message), Gen, "fail", message)


def only_some(generator: Arbitrary[T]) -> Arbitrary[T]:
    """The generator for a type of which it leaves out some values, so that it proves nothing."""
    return generator._same(combinators.unprovable(generator._bind), "arbitrary")


def _range(low: Any, high: Any) -> Bind[Any]:
    if type(low) is float and type(high) is float and low < high:
        return numbers.floats_between(low, high)
    if isinstance(low, str) and isinstance(high, str):
        return text.chars("Gen.choose", low, high)
    if not isinstance(low, bool) and not isinstance(high, bool):
        if hasattr(low, "__index__") and hasattr(high, "__index__"):
            return numbers.integers("Gen.choose", low, high)
        if isinstance(low, Real) and isinstance(high, Real):
            return numbers.floats("Gen.choose", low, high)
    raise TypeError(
        "Gen.choose needs two integers, floats or characters, "
        f"but got {show(low)} and {show(high)}.\n"
        "Hint: Gen.of(a, b) picks one of two values. Dates, decimals and open ranges have "
        "generators of their own, such as Gen.date and Gen.integer."
    )


def _between(method: str, low: int, high: int) -> Gen[int]:
    made: Gen[int] = _blank(_Gen)
    made._receiver, made._method, made._args = Gen, method, (low, high)
    made._quick = combinators.BETWEEN
    return made


class _Arbitrary(Instance, Arbitrary[T_co]):
    __slots__ = ()


class _Gen(Instance, Gen[T_co]):
    __slots__ = ()


Arbitrary._class, Gen._class = _Arbitrary, _Gen


class _Composed(Instance, Arbitrary[T_co]):
    """What `compose` gives if every parameter after `draw` has a default. It can be called too."""

    __slots__ = ()

    def __call__(self, *args: Any, **named: Any) -> Arbitrary[T_co]:
        return _with_arguments(self._args[0], inspect.signature(self._args[0]), args, named)


def _with_arguments(
    f: Callable[..., T], signature: inspect.Signature, args: tuple[Any, ...], named: dict[str, Any]
) -> Arbitrary[T]:
    try:
        signature.bind(None, *args, **named)
    except TypeError as error:
        raise TypeError(
            f"{getattr(f, '__name__', show(f))}() got the wrong arguments: {error}.\n"
            "Hint: pass the ones after draw, which Arbitrary.compose supplies."
        ) from None
    return _Arbitrary(combinators.composed(f, args, named), f, "__call__", *args, **named)


def _composed(f: Callable[..., Any]) -> Any:
    signature = inspect.signature(f)
    others = list(signature.parameters.values())[1:]
    if not signature.parameters:
        raise TypeError(
            f"Arbitrary.compose needs a function that takes draw, but {show(f)} takes nothing.\n"
            "Hint: make draw its first parameter."
        )
    if all(p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in others):
        kind = _Composed if others else _Arbitrary
        return kind(combinators.composed(f, (), {}), Arbitrary, "compose", f)

    @wraps(f)
    def with_arguments(*args: Any, **named: Any) -> Arbitrary[Any]:
        return _with_arguments(f, signature, args, named)

    with_arguments.__signature__ = signature.replace(parameters=others)  # type: ignore[attr-defined]
    return with_arguments
