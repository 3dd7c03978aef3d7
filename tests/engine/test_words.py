"""Special words, pairs that are nearly equal, and patterns that outlast their removal."""

import unicodedata

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import claim

text = Arbitrary.string()
SEEDS = range(5)


def cases(*generators, seed, tries=1000):
    """The inputs of a default check, whose predicate mentions no constant."""
    seen = []
    claim(lambda *args: seen.append(args) is None, *generators).check(seed=seed, tries=tries)
    return seen


@pytest.fixture(scope="module")
def strings():
    return [{s for (s,) in cases(text, seed=seed)} for seed in SEEDS]


@pytest.fixture(scope="module")
def pairs():
    return [[(a, b) for a, b in cases(text, text, seed=seed) if a != b] for seed in SEEDS]


def test_every_check_tries_the_special_words_whole(strings):
    words = {"NaN", "True", "no", "NA", "undefined", "NUL", "__proto__", "__class__", "null"}
    assert [words - found for found in strings] == [set()] * len(SEEDS)


def test_special_words_come_in_other_cases_too(strings):
    assert {"NO", "TRUE", "No", "YES", "nul"} & set().union(*strings)


def test_special_words_keep_to_the_alphabet_and_the_lengths():
    found = {
        s for (s,) in cases(Arbitrary.string(Gen.char("a", "z"), min_size=3, max_size=4), seed=1)
    }
    assert {"nan", "null", "nul", "true"} <= found
    assert all(s.isalpha() and s.islower() and 3 <= len(s) <= 4 for s in found)


def test_special_words_come_as_bytes_and_as_keys():
    assert (b"NaN",) in cases(Arbitrary.bytes(), seed=1)
    assert any("__proto__" in keys for (keys,) in cases(Arbitrary.dict(text, text), seed=1))


@pytest.mark.parametrize(
    "key",
    [str.lower, str.strip, sorted, lambda s: unicodedata.normalize("NFKC", s)],
    ids=["case", "spaces", "order", "normal form"],
)
def test_two_strings_are_often_nearly_equal(pairs, key):
    hits = [any(len(a) > 2 and key(a) == key(b) for a, b in found) for found in pairs]
    assert sum(hits) >= len(SEEDS) - 1


@pytest.mark.parametrize("pattern", ["../", "<script>", "<!--"])
def test_a_pattern_can_reappear_once_it_is_removed(strings, pattern):
    assert all(any(pattern in s.replace(pattern, "") for s in found) for found in strings)


def test_a_pattern_that_is_itself_drawn_can_reappear(pairs):
    assert all(any(len(b) > 1 and b in a.replace(b, "") for a, b in found) for found in pairs)


def test_words_keep_coming_in_a_long_run():
    late = [s for (s,) in cases(text, seed=1, tries=6000)[2000:]]
    assert 10 < sum(s.lower() in ("nan", "null", "true", "false", "none") for s in late) < 100
