"""`Arbitrary`: the typed front for generators that grow with the size, and all the combinators."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar, cast, overload

from propcheck._validate import need_count
from propcheck.generators import _collections as collections
from propcheck.generators import _combinators as combinators
from propcheck.generators import _constants as constants
from propcheck.generators import _numbers as numbers
from propcheck.generators import _recursion as recursion
from propcheck.generators import _sample as sampling
from propcheck.generators import _text as text
from propcheck.generators._base import Bind, Generator, need_function, need_generator
from propcheck.generators._callables import functions
from propcheck.generators._copy import may_hold_containers, sparing
from propcheck.generators._instances import equip

if TYPE_CHECKING:
    from typing import Never, TypeAlias

    import typing_extensions

    from propcheck.generators._gen import Gen
    from propcheck.reporting._reportable import Reportable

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


class DrawFunction(Protocol):
    """The type of the `draw` that `Arbitrary.compose` passes to its function."""

    def __call__(self, generator: Arbitrary[T], /) -> T:
        """A value of the generator."""
        ...


class Arbitrary(Generator[T_co]):
    """A generator of values that grow with the check's size.

    Generators are immutable, and safe to share between threads. They all shrink by themselves.
    """

    __slots__ = ()
    _class: ClassVar[type[Arbitrary[Any]]]  # what the generators really are: see `equip`
    _between: ClassVar[Callable[..., Any]]
    _constant: ClassVar[Callable[..., Arbitrary[Any]]]
    _mapped: ClassVar[Callable[..., Arbitrary[Any]]]
    _tuple: ClassVar[Callable[..., Arbitrary[Any]]]

    def __repr__(self) -> str:
        from propcheck.generators._spelling import spell

        return spell(self)

    def _repr_html_(self) -> str:
        from propcheck.generators._sample import preview

        return preview(self)._repr_html_()

    def _same(self, bind: Bind[T_co], method: str, *args: object) -> Self:
        return cast(Self, self._class(bind, self, method, *args))

    def map(self, f: Callable[[T_co], U]) -> Arbitrary[U]:
        """`f` of each value. Shrinks as the values given to `f` do."""
        if self._method == "map" or not callable(f):
            need_function("map", f)
            return self._class(combinators.mapped_again(self, f), self, "map", f)
        made = self._mapped()
        made._receiver, made._args = self, (f,)
        return made

    def flat_map(self, f: Callable[[T_co], Arbitrary[U]]) -> Arbitrary[U]:
        """A value of the generator that `f` returns for each value. Both steps shrink."""
        need_function("flat_map", f)
        return self._class(combinators.flat_mapped(self._bind, f), self, "flat_map", f)

    def filter(self, predicate: Callable[[T_co], object]) -> Self:
        """Redraw until `predicate` holds. After 1,000 redraws the case is skipped."""
        need_function("filter", predicate)
        bind = combinators.filtered(self._bind, sparing(predicate), "filter")
        return self._same(bind, "filter", predicate)

    def peek(self, action: Callable[[T_co], object]) -> Self:
        """Call `action` on each value as it is drawn, also while shrinking."""
        need_function("peek", action)
        return self._same(combinators.peeked(self._bind, sparing(action)), "peek", action)

    def transform(self, f: Callable[[Self], U]) -> U:
        """`f(self)`, to keep a chain of calls flowing."""
        need_function("transform", f)
        return f(self)

    def extra(self, *values: U) -> Arbitrary[T_co | U]:
        """Also produce these values, early and often. A failure still shrinks past them."""
        bind: Bind[Any] = self._bind
        return self._class(constants.with_extras(bind, values), self, "extra", *values)

    def exclude(self, *values: object) -> Self:
        """Never produce a value equal to one of these. NaN excludes NaN."""
        bind = combinators.filtered(self._bind, combinators.none_of(values), "exclude()")
        return self._same(bind, "exclude", *values)

    def resize(self, size: int) -> Gen[T_co]:
        """This generator at a fixed size, whatever the check's."""
        from propcheck.generators._gen import Gen

        bind = combinators.resized(self._bind, need_count("resize", "size", size))
        return Gen._class(bind, self, "resize", size)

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
        count, size = need_count("sample", "n", n), need_count("sample", "size", size)
        return sampling.sample(self._bind, count, size, sampling.seed_from("sample", seed))

    def describe(
        self, n: int = 1000, *, size: int = 100, seed: int | Random | None = None
    ) -> Reportable:
        """A report on `n` values: their spread, how many differ, and what filters threw away."""
        from propcheck.generators._sample import describe

        count, size = need_count("describe", "n", n), need_count("describe", "size", size)
        return describe(self, count, size, sampling.seed_from("describe", seed))

    def __or__(self, other: Arbitrary[U]) -> Arbitrary[T_co | U]:
        """`one_of(self, other)`. In `a | b | c`, each is drawn a third of the time."""
        need_generator("|", other)
        options = [*combinators.alternatives(self), *combinators.alternatives(other)]
        return self._class(combinators.equally("|", options), None, "|", *options)

    @classmethod
    def of(cls, *values: T) -> Arbitrary[T]:
        """A constant, or one of several. Shrinks towards the first.

        Lists, dicts, sets and other built-in containers are copied for each draw.
        """
        if len(values) == 1 and not may_hold_containers(values[0]):
            made = cls._constant()
            made._receiver, made._args = cls, values
            return made
        bind = constants.one_value(f"{cls.__name__}.of", values)
        return cls._class(bind, cls, "of", *values)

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
            if not isinstance(generator, Generator):
                need_generator(f"{cls.__name__}.tuple", generator)
        made = cls._tuple()
        made._receiver, made._args = cls, generators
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
            bind = collections.unique_lists("unique list", item, lengths, unique_by)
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
        leaf: Arbitrary[T], extend: Callable[[Arbitrary[Any]], Arbitrary[U]]
    ) -> Arbitrary[T | U]:
        """Trees of at most `size` nodes, leaves included. Shrinks towards subtrees and leaves.

        `extend` takes the generator of subtrees, and returns that of the nodes that hold them.
        """
        call = "Arbitrary.recursive"
        need_function(call, extend)

        def extended(subtrees: Bind[Any]) -> Bind[Any]:
            nodes = extend(_Arbitrary(subtrees, Arbitrary, "recursive", leaf, extend))
            return need_generator(call, nodes, "a function that returns a generator")

        bind = recursion.recursive(need_generator(call, leaf), extended)
        return _Arbitrary(bind, Arbitrary, "recursive", leaf, extend)

    @staticmethod
    def lazy(f: Callable[[], Arbitrary[T]]) -> Arbitrary[T]:
        """The generator that `f()` returns when it is needed, so that one can refer to itself.

        Values stay finite: once one is large enough, only alternatives that end are taken.
        """
        need_function("Arbitrary.lazy", f)
        return _Arbitrary(recursion.lazy(f), Arbitrary, "lazy", f)

    @staticmethod
    def compose(f: Callable[[DrawFunction], T]) -> Arbitrary[T]:
        """`f(draw)`, where `draw(generator)` gives a value. It works as a decorator too."""
        need_function("Arbitrary.compose", f)
        return _Arbitrary(combinators.composed(f), Arbitrary, "compose", f)

    @staticmethod
    def function(returns: Arbitrary[T]) -> Arbitrary[Callable[..., T]]:
        """A pure function of any arguments. A report shows the calls that it answered."""
        bind = functions(need_generator("Arbitrary.function", returns))
        return _Arbitrary(bind, Arbitrary, "function", returns)

    flatMap = flat_map


_Arbitrary = equip(Arbitrary)
