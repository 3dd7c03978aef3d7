import itertools
import re
import unicodedata

import pytest

from propcheck import Gen
from propcheck.generators import _text
from tests.helpers import always, every_value, smallest

EVERYTHING = _text.every_character()


def test_categories_are_those_of_a_full_scan():
    assert list(map(ord, EVERYTHING[::257])) == list(range(0, 0x110000, 257))
    runs = sorted(_text.category_runs(), key=lambda run: run[1])
    listed = itertools.chain(*([name] * (last - first + 1) for name, first, last in runs))
    assert list(listed) == list(map(unicodedata.category, EVERYTHING))


@pytest.mark.parametrize("flags", [0, re.IGNORECASE, re.ASCII | re.DOTALL])
@pytest.mark.parametrize(
    "expression", [".", r"[\w]", r"[^\d\s]", r"[\U0000006b-\U00005000]", r"[^\W\U00020005]"]
)
def test_classes_are_those_of_a_full_scan(expression, flags):
    runs = re.finditer(f"{expression}+", EVERYTHING, flags)
    assert _text.in_class(expression, flags) == [(run.start(), run.end() - 1) for run in runs]


def test_characters_by_exclusion():
    assert every_value(Gen.char("a", "e", exclude="bd", include="!")) == [*"ace!"]
    assert every_value(Gen.char(categories=[], include="yx")) == [*"xy"]
    assert smallest(Gen.char(exclude_categories=["L", "Nd"], exclude=" ")) == "!"
    always(Gen.char(exclude_categories="C"), lambda char: unicodedata.category(char)[0] != "C")


@pytest.mark.parametrize(("codec", "count"), [("ascii", 128), ("cp1252", 251)])
def test_characters_of_a_codec(codec, count):
    assert len({char.encode(codec) for char in every_value(Gen.char(codec=codec))}) == count
