"""What tomli-w writes, tomllib reads back, with two exceptions. Run this file with pytest."""

import tomllib
from datetime import timedelta, timezone
from typing import Annotated

import tomli_w

from propcheck import Arbitrary, Gen, Property, checked

text = Arbitrary.string()
whole_minutes = Gen.choose(-1439, 1439).map(lambda n: timezone(timedelta(minutes=n)))
scalars = Arbitrary.one_of(
    Gen.boolean(),
    Gen.integer(-(2**63), 2**63 - 1),
    Gen.float(allow_nan=False),  # TOML has NaN, but it is not equal to itself
    text,
    Gen.date(),
    Gen.time(),
    Gen.datetime(),
    Gen.datetime(timezones=whole_minutes),
)
values = Arbitrary.recursive(
    scalars, lambda inner: Arbitrary.list(inner) | Arbitrary.dict(text, inner)
)
Document = Annotated[dict, Arbitrary.dict(text, values)]


def survives(value, **options) -> bool:
    document = {"key": value}
    return tomllib.loads(tomli_w.dumps(document, **options)) == document


@checked(seed=1)
def test_reading_undoes_writing(document: Document, indent: Annotated[int, Gen.choose(0, 8)]):
    assert tomllib.loads(tomli_w.dumps(document, indent=indent)) == document


def test_multiline_strings_lose_a_carriage_return():
    result = (
        Property.def_("a multiline string survives")
        .for_all(text)
        .such_that(lambda string: survives(string, multiline_strings=True))
        .check(seed=1)
    )
    assert result.assert_falsified().sample == ("\r\n",)


def test_an_offset_with_seconds_is_not_toml():
    """Python allows such offsets, and real zones had them: London's was -00:01:15 until 1847."""
    any_seconds = Gen.choose(-86399, 86399).map(lambda n: timezone(timedelta(seconds=n)))
    result = (
        Property.def_("an aware datetime survives")
        .for_all(Gen.datetime(timezones=any_seconds))
        .such_that(survives)
        .check(seed=1)
    )
    (moment,) = result.assert_erroneous().sample
    assert moment.utcoffset() == timedelta(seconds=1)
    assert isinstance(result.error, ValueError)  # tomllib.TOMLDecodeError is one
