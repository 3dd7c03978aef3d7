"""What mypy --strict and pyright must both infer. This file is checked, and never run."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address
from typing import Annotated, Any, assert_type

from propcheck import (
    Arbitrary,
    Checkable,
    CheckResult,
    Claim,
    DrawFunction,
    Falsified,
    ForAll,
    Gen,
    Property,
    when,
)


class Colour(Enum):
    RED = 1


@dataclass
class Point:
    x: int


digits = Gen.choose(0, 9)
words = Arbitrary.string()
named = Property.def_("typed")


def constructors() -> None:
    assert_type(digits, Gen[int])
    assert_type(Gen.choose(0.0, 1.0), Gen[float])
    assert_type(Gen.choose("a", "z"), Gen[str])
    assert_type(Gen.choose([1, 2]), Gen[int])
    assert_type(Gen.choose(Colour), Gen[Colour])
    assert_type(Gen.of(Point(1)), Gen[Point])
    assert_type(Gen.decimal("0.1", 5), Gen[Decimal])
    assert_type(Gen.regex(b"a+"), Gen[bytes])
    assert_type(Gen.datetime(timezones=Gen.timezone()), Gen[dt.datetime])
    assert_type(Gen.ip_address(4), Gen[IPv4Address])
    assert_type(Gen.permutation(range(3)), Gen[list[int]])
    assert_type(Gen.from_random(lambda rng: rng.random()), Gen[float])
    assert_type(Gen.build(Point, x=digits), Gen[Point])
    assert_type(Gen.tuple(digits, words), Gen[tuple[int, str]])
    assert_type(Arbitrary.tuple(digits, words, digits), Arbitrary[tuple[int, str, int]])
    assert_type(Gen.optional(digits), Gen[int | None])
    assert_type(Arbitrary.list(digits, unique_by=lambda n: n % 2), Arbitrary[list[int]])
    assert_type(Arbitrary.dict(words, digits), Arbitrary[dict[str, int]])
    assert_type(Arbitrary.stream(digits), Arbitrary[Iterator[int]])
    assert_type(Arbitrary.sized(lambda size: Gen.choose(0, size)), Arbitrary[int])
    assert_type(Arbitrary.function(digits), Arbitrary[Callable[..., int]])
    assert_type(Arbitrary.compose(lambda draw: (draw(digits) + 1) * draw(words)), Arbitrary[str])


def alternatives(several: list[Gen[int]]) -> None:
    assert_type(digits | words, Gen[int | str])
    assert_type(Gen.one_of(digits, digits), Gen[int])
    assert_type(Gen.one_of(*several), Gen[int])
    assert_type(Gen.one_of(digits, words), Gen[int | str])
    assert_type(Gen.oneOf(digits, words), Gen[int | str])
    assert_type(Arbitrary.one_of(digits, words, Arbitrary.bytes()), Arbitrary[int | str | bytes])
    assert_type(Arbitrary.oneOf(digits, words), Arbitrary[int | str])
    assert_type(Gen.frequency((3, digits), (1, words)), Gen[int | str])
    assert_type(Arbitrary.frequency((3, digits), (0.5, digits)), Arbitrary[int])


def combinators() -> None:
    assert_type(digits.map(str), Gen[str])
    assert_type(words.map(lambda s: s.split()[0].isdigit()), Arbitrary[bool])
    assert_type(digits.flat_map(lambda n: Gen.choose(n, 9)), Gen[int])
    assert_type(digits.flatMap(lambda n: Arbitrary.string(max_size=n)), Gen[str])
    assert_type(words.flatMap(lambda s: Gen.choose(0, len(s))), Arbitrary[int])
    assert_type(digits.filter(lambda n: n % 2).exclude(3).no_shrink(), Gen[int])
    assert_type(digits.extra(None), Gen[int | None])
    assert_type(digits.transform(Arbitrary.list), Arbitrary[list[int]])
    assert_type(digits.arbitrary(), Arbitrary[int])
    assert_type(words.resize(3), Gen[str])
    assert_type(words.sample(), list[str])
    wider: Arbitrary[object] = digits
    wider.sample()


@Arbitrary.compose
def points(draw: DrawFunction) -> Point:
    return Point(draw(digits))


def properties() -> None:
    assert_type(named.for_all(points), ForAll[Point])
    assert_type(named.for_all(int, list[str]), ForAll[int, list[str]])
    named.for_all(int | None, Annotated[int, digits]).such_that(lambda a, b: bool(a != b))
    named.for_all(*[digits] * 3).suchThat(lambda a, b, c: bool(a + b > c))
    named.for_all(int, int, int, int, int, int, int, int, int).asserting(lambda a, *rest: None)
    Property.of(Point).implies(lambda x: bool(x)).classify(lambda x: x)
    assert_type(
        named.for_all(digits, words, digits, words, digits, words, digits, Point),
        ForAll[int, str, int, str, int, str, int, Point],
    )
    claim = (
        named.for_all(digits, words)
        .such_that(lambda n, s: len(assert_type(s, str) * assert_type(n, int)) > 0)
        .implies(lambda n, s: assert_type(s, str).isascii() or assert_type(n, int) > 0)
        .classify(lambda n, s: assert_type(s, str)[: assert_type(n, int)])
        .example(1, "a")
        .cover("a")
    )
    assert_type(claim, Claim[int, str])
    named.forAll(int, list[str]).suchThat(
        lambda n, xs: len(assert_type(xs, list[str])) > assert_type(n, int)
    )
    named.for_all(digits).asserting(lambda n: print(assert_type(n, int)))
    named.for_all(digits).such_that(lambda n: when(n > 0, lambda: 9 // n > 0))
    assert_type(claim & claim | claim, Checkable)
    assert_type(claim.check(10, 100, seed=1).assert_satisfied(), CheckResult)
    match claim.check():
        case Falsified(sample):
            assert_type(sample, tuple[Any, ...] | None)
        case _:
            pass


async def asynchronous() -> None:
    async def holds(n: int) -> bool:
        return n >= 0

    assert_type(await named.for_all(digits).such_that(holds).check_async(), CheckResult)


def mistakes(claim: Claim[int], result: CheckResult) -> None:
    """An ignore that is not needed is an error, so each of these lines must be one."""
    named.for_all(digits).such_that(lambda n: n.upper())  # type: ignore
    named.for_all(digits).such_that(lambda n: [n])  # type: ignore
    named.for_all(digits).such_that(lambda a, b: True)  # type: ignore
    named.for_all(digits).check()  # type: ignore
    claim.example("one")  # type: ignore
    claim.check(sead=1)  # type: ignore
    print(result.is_satisified)  # type: ignore
