"""What mypy --strict and pyright must infer for generators. This file is checked, and never run."""

import re
from typing import Annotated, Any, Never, assert_type
from uuid import UUID

import numpy as np

from propcheck import Arbitrary, DrawFunction, Gen, Range, from_type

digits = Gen.choose(0, 9)


@Arbitrary.compose
def padded(draw: DrawFunction, width: int, *, fill: str = " ") -> str:
    return str(draw(digits)).rjust(width, fill)


@Arbitrary.compose
def repeated(draw: DrawFunction, times: int = 2) -> list[int]:
    return [draw(digits)] * times


assert_type(repeated(times=3), Arbitrary[list[int]])
assert_type(repeated.map(sum), Arbitrary[int])
assert_type(padded(width=3), Arbitrary[str])
assert_type(padded(3, fill="0"), Arbitrary[str])
padded("3")  # type: ignore[arg-type]

assert_type(Gen.float(np.float32(0), 1, exclude_min=True), Gen[float])
assert_type(Gen.integer(np.int8(0), np.int8(9)), Gen[int])
assert_type(Gen.char(exclude="<>", exclude_categories=["Cc"]), Gen[str])
assert_type(Gen.regex("a+", fullmatch=False), Gen[str])
assert_type(Gen.regex(re.compile(b"a+"), max_size=3), Gen[bytes])
assert_type(Gen.uuid(7), Gen[UUID])
assert_type(Gen.email() | Gen.url() | Gen.domain(), Gen[str])
assert_type(Gen.slice(3), Gen[slice])
assert_type(Gen.fixed_dict({"a": digits}, optional={"b": Gen.boolean()}), Gen[dict[str, Any]])
assert_type(Gen.nothing(), Gen[Never])
assert_type(Gen.one_of(digits, Gen.nothing()), Gen[int])
assert_type(digits.shared("key"), Gen[int])
assert_type(Arbitrary.recursive(digits, Arbitrary.list, max_leaves=5), Arbitrary[int | list[Any]])
assert_type(from_type(list[Annotated[int, Range(0, 9)]]), Arbitrary[list[int]])
