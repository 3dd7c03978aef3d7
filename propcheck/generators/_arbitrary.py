"""`Arbitrary`: the typed front for generators that grow with the size, and all the combinators."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import itemgetter
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Protocol, Self, TypeVar, overload

from propcheck.engine._random import RandomSource
from propcheck.generators import _collections as collections
from propcheck.generators import _combinators as combinators
from propcheck.generators import _constants as constants
from propcheck.generators import _recursion as recursion
from propcheck.generators import _sampling as sampling
from propcheck.generators import _text as text
from propcheck.generators._base import Bind, Generator, need_count, need_function, need_generator

if TYPE_CHECKING:
    from propcheck.generators._gen import Gen
    from propcheck.reporting._reportable import Reportable

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
G = TypeVar("G")
H = TypeVar("H")


class DrawFunction(Protocol):
    """The type of the `draw` that `Arbitrary.compose` passes to its function."""

    def __call__(self, generator: Arbitrary[T], /) -> T: ...


class Arbitrary(Generator[T_co]):
    """A generator of values that grow with the check's size.

    Generators are immutable, and safe to share between threads. They all shrink by themselves.
    """

    __slots__ = ()
    _instance: ClassVar[type[Any]]  # the class of this front's generators; see `instance_class`
    _fixed: ClassVar[type[Any]]  # the same for `Gen`

    def __repr__(self) -> str:
        from propcheck.generators._spelling import spell

        return spell(self)

    def _repr_html_(self) -> str:
        from propcheck.generators._describe import preview

        return preview(self)._repr_html_()

    def _derived(self, bind: Bind[Any], name: str, *args: object) -> Any:
        return type(self)(bind, (self, name, args, None))

    def map(self, f: Callable[[T_co], U]) -> Arbitrary[U]:
        """`f` of each value. Shrinks as the values given to `f` do."""
        need_function("map", f)
        if self._code[1] != "map":
            return type(self)(combinators.mapped(self._bind, f), (self, "map", (f,), None))  # type: ignore[arg-type,return-value]
        start: Any = self
        functions = [f]
        while start._code[1] == "map":
            start, _, (earlier,), _ = start._code
            functions.append(earlier)
        return self._derived(combinators.piped(start._bind, functions[::-1]), "map", f)  # type: ignore[no-any-return]

    def flat_map(self, f: Callable[[T_co], Arbitrary[U]]) -> Arbitrary[U]:
        """A value of the generator that `f` returns for each value. Both steps shrink."""
        need_function("flat_map", f)
        return self._derived(combinators.flat_mapped(self._bind, f), "flat_map", f)  # type: ignore[no-any-return]

    def filter(self, predicate: Callable[[T_co], object]) -> Self:
        """Redraw until `predicate` holds. After 1,000 redraws the case is skipped."""
        need_function("filter", predicate)
        return self._same(
            combinators.filtered(self._bind, predicate, "filter"), "filter", predicate
        )

    def _same(self, bind: Bind[T_co], name: str, *args: object) -> Self:
        return type(self)(bind, (self, name, args, None))

    def peek(self, action: Callable[[T_co], object]) -> Self:
        """Call `action` on each value as it is drawn, also while shrinking."""
        need_function("peek", action)
        return self._same(
            combinators.mapped(self._bind, lambda v: (action(v), v)[1]), "peek", action
        )

    def transform(self, f: Callable[[Self], U]) -> U:
        """`f(self)`, to keep a chain of calls flowing."""
        need_function("transform", f)
        return f(self)

    def extra(self, *values: U) -> Arbitrary[T_co | U]:
        """Also produce these values, early and often. A failure still shrinks past them."""
        bind: Bind[Any] = self._bind
        return self._derived(constants.with_extras(bind, values), "extra", *values)  # type: ignore[no-any-return]

    def exclude(self, *values: object) -> Self:
        """Never produce a value equal to one of these. NaN excludes NaN."""
        bind = combinators.filtered(self._bind, combinators.none_of(values), "exclude()")
        return self._same(bind, "exclude", *values)

    def resize(self, size: int) -> Gen[T_co]:
        """This generator at a fixed size, whatever the check's."""
        bind = combinators.resized(self._bind, need_count("resize", "size", size))
        return self._fixed(bind, (self, "resize", (size,), None))  # type: ignore[no-any-return]

    def arbitrary(self) -> Arbitrary[T_co]:
        """The same generator as an `Arbitrary`."""
        return _Made(self._bind, (self, "arbitrary", (), None))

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
        source = RandomSource(need_count("sample", "size", size))
        values = sampling.values(self._bind, source, sampling.seed_from("sample", seed))
        return builtins.list(islice(values, need_count("sample", "n", n)))

    def describe(
        self, n: int = 1000, *, size: int = 100, seed: int | Random | None = None
    ) -> Reportable:
        """A report on `n` values: their spread, how many differ, and what filters threw away."""
        from propcheck.generators._describe import describe

        count, size = need_count("describe", "n", n), need_count("describe", "size", size)
        return describe(self, count, size, sampling.seed_from("describe", seed))

    def __or__(self, other: Arbitrary[U]) -> Arbitrary[T_co | U]:
        """`one_of(self, other)`. In `a | b | c`, each is drawn a third of the time."""
        need_generator("|", other)
        sides: builtins.list[Arbitrary[Any]] = [self, other]
        options = (
            *(g for side in sides for g in (side._code[2] if side._code[1] == "|" else [side])),
        )
        return type(self)(combinators.equally("|", options), ("", "|", options, None))

    @classmethod
    def _made(cls, bind: Bind[Any], name: str, /, *args: object, **options: object) -> Any:
        return cls._instance(bind, (cls.__name__, name, args, options))

    @classmethod
    def of(cls, *values: T) -> Arbitrary[T]:
        """A constant, or one of several. Shrinks towards the first.

        Lists, dicts, sets and other built-in containers are copied for each draw.
        """
        bind = constants.one_value(f"{cls.__name__}.of", values)
        return cls._instance(bind, (cls.__name__, "of", values, None))  # type: ignore[no-any-return]

    @classmethod
    def one_of(cls, *generators: Arbitrary[T]) -> Arbitrary[T]:
        """A value of one of the generators, equally often. Shrinks towards the first."""
        return cls._made(
            combinators.equally(f"{cls.__name__}.one_of", generators), "one_of", *generators
        )  # type: ignore[no-any-return]

    @classmethod
    def frequency(cls, *pairs: builtins.tuple[builtins.float, Arbitrary[T]]) -> Arbitrary[T]:
        """A value of one of the `(weight, generator)` pairs, in proportion to the weights."""
        return cls._made(
            combinators.in_proportion(f"{cls.__name__}.frequency", pairs), "frequency", *pairs
        )  # type: ignore[no-any-return]

    @classmethod
    def optional(cls, generator: Arbitrary[T]) -> Arbitrary[T | None]:
        """`None` one time in five, or else a value. Shrinks towards `None`."""
        value = need_generator(f"{cls.__name__}.optional", generator)
        return cls._made(
            combinators.weighted((*[1, 4],), [lambda source: lambda: None, value]),
            "optional",
            generator,
        )  # type: ignore[no-any-return]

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
    def tuple(
        cls,
        a: Arbitrary[A],
        b: Arbitrary[B],
        c: Arbitrary[C],
        d: Arbitrary[D],
        e: Arbitrary[E],
        f: Arbitrary[F],
        g: Arbitrary[G],
        /,
    ) -> Arbitrary[builtins.tuple[A, B, C, D, E, F, G]]: ...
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
        g: Arbitrary[G],
        h: Arbitrary[H],
        /,
    ) -> Arbitrary[builtins.tuple[A, B, C, D, E, F, G, H]]: ...
    @overload
    @classmethod
    def tuple(cls, *generators: Arbitrary[Any]) -> Arbitrary[builtins.tuple[Any, ...]]: ...
    @classmethod
    def tuple(cls, *generators: Arbitrary[Any]) -> Arbitrary[builtins.tuple[Any, ...]]:
        """A tuple with a value of each generator."""
        return cls._made(
            combinators.tuples(f"{cls.__name__}.tuple", generators), "tuple", *generators
        )  # type: ignore[no-any-return]

    @classmethod
    def build(
        cls, f: Callable[..., T], /, *generators: Arbitrary[Any], **named: Arbitrary[Any]
    ) -> Arbitrary[T]:
        """`f` called with a value of each generator, by position or by name."""
        need_function(f"{cls.__name__}.build", f)
        bind = combinators.built(f"{cls.__name__}.build", f, generators, named)
        return cls._made(bind, "build", f, *generators, **named)  # type: ignore[no-any-return]

    @staticmethod
    def integer() -> Arbitrary[int]:
        """An integer from `-size` to `size`. Shrinks towards 0."""
        return _made(
            lambda source: source.integer(-source.need_size(), source.need_size()), "integer"
        )

    @staticmethod
    def natural() -> Arbitrary[int]:
        """An integer from 0 to `size`. Shrinks towards 0."""
        return _made(lambda source: source.integer(0, source.need_size()), "natural")

    @staticmethod
    def string(
        chars: Arbitrary[str] | None = None, *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[str]:
        """Text made of `chars`, which is `Gen.char()` unless given. Lengths are as for `list`."""
        call = "Arbitrary.string"
        char = text.chars(call, None, None) if chars is None else need_generator(call, chars)
        bind = text.strings(char, collections.sizes(call, min_size, max_size))
        return _made(bind, "string", chars, min_size=min_size, max_size=max_size)

    @staticmethod
    def bytes(*, min_size: int = 0, max_size: int | None = None) -> Arbitrary[builtins.bytes]:
        """Bytes, with lengths as for `list`. Shrinks towards fewer bytes, and zeros."""
        lengths = collections.sizes("Arbitrary.bytes", min_size, max_size)
        return _made(
            lambda source: source.binary(*lengths.at(source)),
            "bytes",
            min_size=min_size,
            max_size=max_size,
        )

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
        item, lengths = _items("list", items, min_size, max_size)
        if unique_by is not None:
            need_function("Arbitrary.list(unique_by=)", unique_by)
        if unique or unique_by is not None:
            bind = collections.unique_lists("unique list", item, lengths, unique_by)
        else:
            bind = collections.lists(item, lengths)
        return _made(
            bind,
            "list",
            items,
            min_size=min_size,
            max_size=max_size,
            unique=unique,
            unique_by=unique_by,
        )

    @staticmethod
    def set(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.set[T]]:
        """A set, with sizes and shrinking as for `list`."""
        members = collections.unique_lists(
            "set", *_items("set", items, min_size, max_size), None, ordered=False
        )
        return _made(
            combinators.mapped(members, builtins.set),
            "set",
            items,
            min_size=min_size,
            max_size=max_size,
        )

    @staticmethod
    def frozenset(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.frozenset[T]]:
        """A frozen set, with sizes and shrinking as for `list`."""
        members = collections.unique_lists(
            "frozenset", *_items("frozenset", items, min_size, max_size), None, ordered=False
        )
        return _made(
            combinators.mapped(members, builtins.frozenset),
            "frozenset",
            items,
            min_size=min_size,
            max_size=max_size,
        )

    @staticmethod
    def dict(
        keys: Arbitrary[T], values: Arbitrary[U], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[builtins.dict[T, U]]:
        """A dict, with sizes and shrinking as for `list`."""
        pair = combinators.tuples("Arbitrary.dict", [keys, values])
        lengths = collections.sizes("Arbitrary.dict", min_size, max_size)
        pairs: Bind[Any] = collections.unique_lists("dict", pair, lengths, itemgetter(0))
        return _made(
            combinators.mapped(pairs, builtins.dict),
            "dict",
            keys,
            values,
            min_size=min_size,
            max_size=max_size,
        )

    @staticmethod
    def stream(
        items: Arbitrary[T], *, min_size: int = 0, max_size: int | None = None
    ) -> Arbitrary[Iterator[T]]:
        """An iterator over what `list` would give. A report shows its items even once it is used up."""
        lists = collections.lists(*_items("stream", items, min_size, max_size))
        return _made(
            combinators.mapped(lists, collections.Stream),
            "stream",
            items,
            min_size=min_size,
            max_size=max_size,
        )

    @staticmethod
    def sized(f: Callable[[int], Arbitrary[T]]) -> Arbitrary[T]:
        """The generator that `f` returns for the check's size."""
        need_function("Arbitrary.sized", f)
        return _made(combinators.sized(f), "sized", f)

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
            nodes = extend(_Made(subtrees, ("subtrees", "", (), None)))
            return need_generator(call, nodes, "a function that returns a generator")

        return _made(
            recursion.recursive(need_generator(call, leaf), extended), "recursive", leaf, extend
        )

    @staticmethod
    def lazy(f: Callable[[], Arbitrary[T]]) -> Arbitrary[T]:
        """The generator that `f()` returns when first needed, so that generators can refer to each other.

        Values stay finite: once one is large enough, only alternatives that end are taken.
        """
        need_function("Arbitrary.lazy", f)
        return _made(recursion.lazy(f), "lazy", f)

    @staticmethod
    def compose(f: Callable[[DrawFunction], T]) -> Arbitrary[T]:
        """`f(draw)`, where `draw(generator)` gives a value. It works as a decorator too."""
        need_function("Arbitrary.compose", f)
        return _made(combinators.composed(f), "compose", f)

    @staticmethod
    def function(returns: Arbitrary[T]) -> Arbitrary[Callable[..., T]]:
        """A pure function of any arguments. A report shows the calls that it answered."""
        return _made(
            collections.functions(need_generator("Arbitrary.function", returns)),
            "function",
            returns,
        )

    flatMap = flat_map
    oneOf = one_of


def _items(
    name: str, items: object, min_size: object, max_size: object
) -> tuple[Bind[Any], collections.Sizes]:
    call = f"Arbitrary.{name}"
    return need_generator(call, items), collections.sizes(call, min_size, max_size)


def _made(bind: Bind[T], name: str, /, *args: object, **options: object) -> Arbitrary[T]:
    return _Made(bind, ("Arbitrary", name, args, options))


def instance_class(front: type[Any]) -> type[Any]:
    """A subclass that refuses the constructors, since `a.one_of(b)` would silently drop `a`.

    A descriptor could tell an instance from its class too, but at a cost to every `flat_map`.
    """

    def refusal(name: str) -> Callable[..., NoReturn]:
        def refuse(self: object, *args: object, **options: object) -> NoReturn:
            raise TypeError(
                f"{name} makes a new generator, and would ignore the one it was called on: {self!r}.\n"
                f"Hint: call {front.__name__}.{name}(...), and pass it every generator that it should use."
            )

        return refuse

    namespace: dict[str, object] = {
        name: refusal(name)
        for base in front.__mro__
        for name, member in vars(base).items()
        if isinstance(member, staticmethod | classmethod) and not name.startswith("_")
    }
    namespace |= {
        "__slots__": (),
        "__module__": front.__module__,
        "__qualname__": f"{front.__name__}._instance",
    }
    return type(front.__name__, (front,), namespace)


_Made: type[Arbitrary[Any]] = instance_class(Arbitrary)
Arbitrary._instance = _Made
