"""`Gen`: the typed front for generators that have bounds of their own."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable
from random import Random
from typing import TYPE_CHECKING, Any, AnyStr, ClassVar, Literal, Never, TypeVar, overload

from propcheck.generators import _combinators as combinators
from propcheck.generators import _constants as constants
from propcheck.generators import _numbers as numbers
from propcheck.generators import _text as text
from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._base import Bind, need_function, need_generator
from propcheck.generators._callables import from_random
from propcheck.generators._instances import equip
from propcheck.reporting._show import show

if TYPE_CHECKING:
    import datetime as dt
    import re
    from decimal import Decimal
    from fractions import Fraction
    from ipaddress import IPv4Address, IPv6Address
    from uuid import UUID
    from zoneinfo import ZoneInfo

    from propcheck.generators._arbitrary import W, Weighted, X, Y, Z

    Exact = Decimal | Fraction | float | str | None

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
_MISSING: Any = object()
_BOOLEANS = constants.one_value("Gen.boolean", (False, True))


class Gen(Arbitrary[T_co]):
    """An `Arbitrary` with bounds of its own. Bounds are inclusive, and `None` means no bound."""

    __slots__ = ()
    _class: ClassVar[type[Gen[Any]]]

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
            made: Gen[int] = Gen._between()
            made._receiver, made._method, made._args = Gen, "choose", (low, high)
            return made
        if high is _MISSING:
            bind = constants.one_value("Gen.choose", constants.ordered("Gen.choose", low))
            return _Gen(bind, Gen, "choose", low)
        return _Gen(_range(low, high), Gen, "choose", low, high)

    @staticmethod
    def boolean() -> Gen[bool]:
        """`False` or `True`. Shrinks towards `False`."""
        return _Gen(_BOOLEANS, Gen, "boolean")

    @staticmethod
    def integer(min_value: int | None = None, max_value: int | None = None) -> Gen[int]:
        """An integer. Shrinks towards 0, in the order 0, 1, -1, 2, -2."""
        if type(min_value) is int and type(max_value) is int and min_value <= max_value:
            made: Gen[int] = Gen._between()
            made._receiver, made._method, made._args = Gen, "integer", (min_value, max_value)
            return made
        bind = numbers.integers("Gen.integer", min_value, max_value)
        return _Gen(bind, Gen, "integer", min_value, max_value)

    @staticmethod
    def float(
        min_value: builtins.float | None = None,
        max_value: builtins.float | None = None,
        *,
        allow_nan: bool | None = None,
        allow_infinity: bool | None = None,
        width: Literal[16, 32, 64] = 64,
    ) -> Gen[builtins.float]:
        """A float of `width` bits. Shrinks to whole numbers near 0, then halves, and so on.

        By default it gives an infinity where a bound is missing, and NaN where both are.
        """
        bind = numbers.floats("Gen.float", min_value, max_value, allow_nan, allow_infinity, width)
        allowed = {"allow_nan": allow_nan, "allow_infinity": allow_infinity}
        return _Gen(bind, Gen, "float", min_value, max_value, **allowed, width=width)

    @staticmethod
    def decimal(
        min_value: Exact = None, max_value: Exact = None, places: int | None = None
    ) -> Gen[Decimal]:
        """A finite `Decimal`, with exactly `places` if given. Shrinks to fewer places, and to 0."""
        bind = numbers.decimals(min_value, max_value, places)
        return _Gen(bind, Gen, "decimal", min_value, max_value, places=places)

    @staticmethod
    def fraction(min_value: Exact = None, max_value: Exact = None) -> Gen[Fraction]:
        """A `Fraction`. Shrinks to a smaller denominator, then towards 0."""
        return _Gen(numbers.fractions(min_value, max_value), Gen, "fraction", min_value, max_value)

    @staticmethod
    def complex() -> Gen[builtins.complex]:
        """A complex number, each part of which is any `float`."""
        return _Gen(Gen.build(builtins.complex, Gen.float(), Gen.float())._bind, Gen, "complex")

    @staticmethod
    def char(
        min_value: str | None = None,
        max_value: str | None = None,
        *,
        categories: Iterable[str] | None = None,
    ) -> Gen[str]:
        """One character, in these Unicode categories (`"Lu"`, or `"L"` for all letters) if given.

        Surrogates come only when asked for by themselves. Shrinks towards `a`: lower case, upper
        case, digits, space, punctuation, controls, and then the rest by code point.
        """
        bind = text.chars("Gen.char", min_value, max_value, categories)
        return _Gen(bind, Gen, "char", min_value, max_value, categories=categories)

    @staticmethod
    def regex(pattern: AnyStr | re.Pattern[AnyStr]) -> Gen[AnyStr]:
        """Text or bytes that match the whole pattern. Shrinks to shorter and plainer matches.

        `*` and `+` repeat up to the size. Lookarounds and conditional groups are refused.
        """
        from propcheck.generators._regex import matches

        return _Gen(matches(pattern), Gen, "regex", pattern)

    @staticmethod
    def date(min_value: dt.date | None = None, max_value: dt.date | None = None) -> Gen[dt.date]:
        """A date. Shrinks towards 2000-01-01: the year first, then the month, then the day."""
        from propcheck.generators._datetime import dates

        return _Gen(dates(min_value, max_value), Gen, "date", min_value, max_value)

    @staticmethod
    def time(min_value: dt.time | None = None, max_value: dt.time | None = None) -> Gen[dt.time]:
        """A naive time of day. Shrinks towards midnight."""
        from propcheck.generators._datetime import times

        return _Gen(times(min_value, max_value), Gen, "time", min_value, max_value)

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
        from propcheck.generators._datetime import zones

        return _Gen(zones(), Gen, "timezone")

    @staticmethod
    def uuid() -> Gen[UUID]:
        """A random (version 4) UUID. Shrinks towards zeros."""
        from propcheck.generators._identifiers import uuids

        return _Gen(uuids(), Gen, "uuid")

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
        bind = constants.permutations(constants.ordered("Gen.permutation", items))
        return _Gen(bind, Gen, "permutation", items)

    @staticmethod
    def subset(items: Iterable[T]) -> Gen[builtins.list[T]]:
        """A list of some of the items, in their given order. Shrinks to fewer and earlier ones."""
        return _Gen(constants.subsets(constants.ordered("Gen.subset", items)), Gen, "subset", items)

    @staticmethod
    def from_random(f: Callable[[Random], T]) -> Gen[T]:
        """`f(rng)` with a `random.Random`. Shrinks towards the lowest numbers that `rng` gives."""
        need_function("Gen.from_random", f)
        return _Gen(from_random(f), Gen, "from_random", f)

    @staticmethod
    def fail(message: str = "failed") -> Gen[Never]:
        """Raises `GenerationError` with this message when drawn, so a check is erroneous."""
        return _Gen(combinators.failing(message), Gen, "fail", message)


def _range(low: Any, high: Any) -> Bind[Any]:
    if type(low) is float and type(high) is float and low < high:
        return numbers.floats_between(low, high)
    if isinstance(low, str) and isinstance(high, str):
        return text.chars("Gen.choose", low, high)
    if not isinstance(low, bool) and not isinstance(high, bool):
        if hasattr(low, "__index__") and hasattr(high, "__index__"):
            return numbers.integers("Gen.choose", low, high)
        if isinstance(low, int | float) and isinstance(high, int | float):
            return numbers.floats("Gen.choose", low, high)
    raise TypeError(
        "Gen.choose needs two integers, floats or characters, "
        f"but got {show(low)} and {show(high)}.\n"
        "Hint: Gen.of(a, b) picks one of two values. Dates, decimals and open ranges have "
        "generators of their own, such as Gen.date and Gen.integer."
    )


_Gen = equip(Gen)
