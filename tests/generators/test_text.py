import unicodedata

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, claim, every_value, smallest, sometimes


def test_char_is_all_of_unicode_but_surrogates():
    always(Gen.char(), lambda c: len(c) == 1 and unicodedata.category(c) != "Cs", tries=3000)
    sometimes(Gen.char(), lambda c: c == "\0")
    sometimes(Gen.char(), lambda c: ord(c) > 0xFFFF)
    sometimes(Gen.char(), lambda c: len(c.upper()) > 1)
    assert smallest(Gen.char()) == "a"
    assert smallest(Gen.char(), str.isdigit) == "0"
    assert smallest(Gen.char(), lambda c: not c.isascii()) == "\x80"


def test_char_bounds():
    assert every_value(Gen.choose("x", "z")) == ["x", "y", "z"]
    assert every_value(Gen.char("\ud7ff", "\ue000")) == ["\ud7ff", "\ue000"]
    assert every_value(Gen.char("\ud800", "\ud801")) == ["\ud800", "\ud801"]
    always(Gen.char(max_value="\x7f"), str.isascii)
    sometimes(Gen.char("b", "\u0400"), lambda c: c == "\u0400")


@pytest.mark.parametrize(
    ("categories", "simplest"),
    [(["Lu"], "A"), ("Nd", "0"), ({"Zs", "P"}, " "), (("L",), "a"), (["Cs"], "\ud800")],
)
def test_char_categories(categories, simplest):
    gen = Gen.char(categories=categories)
    names = categories if isinstance(categories, str) else tuple(categories)
    always(gen, lambda c: unicodedata.category(c).startswith(names))
    sometimes(gen, lambda c: not c.isascii())
    assert smallest(gen) == simplest


def test_categories_and_bounds_both_apply():
    assert every_value(Gen.char("8", "B", categories=["Lu", "Nd"])) == ["A", "B", "8", "9"]


def test_string():
    always(Arbitrary.string(), lambda s: s.encode().decode() == s and len(s) <= 7, size=7)
    sometimes(Arbitrary.string(), lambda s: s == "")
    sometimes(Arbitrary.string(), lambda s: len(s) == 100)
    assert smallest(Arbitrary.string(), lambda s: len(s) > 2) == "aaa"
    assert smallest(Arbitrary.string(), lambda s: "," in s) == ","


@pytest.mark.parametrize(
    "chars", [Gen.choose("x", "y"), Gen.choose("xy"), Gen.of("X", "Y").map(str.lower)]
)
def test_string_of_given_characters(chars):
    gen = Arbitrary.string(chars, min_size=1, max_size=2)
    assert every_value(gen) == ["x", "y", "xx", "xy", "yx", "yy"]
    always(gen, lambda s: 1 <= len(s) <= 2 and set(s) <= {"x", "y"})
    assert smallest(gen, lambda s: "y" in s) == "y"


@pytest.mark.parametrize("piece", ["ab", "", 1])
def test_string_refuses_pieces_that_are_not_characters(piece):
    result = claim(lambda s: True, Arbitrary.string(Gen.of(piece))).check(seed=1)
    assert f"single characters, but it made {piece!r}" in str(result.assert_erroneous().error)


def test_bytes():
    gen = Arbitrary.bytes(min_size=2, max_size=5)
    always(gen, lambda b: type(b) is bytes and 2 <= len(b) <= 5)
    sometimes(gen, lambda b: 255 in b and len(b) == 5)
    assert smallest(gen, lambda b: b[0] > 127) == b"\x80\x00"
