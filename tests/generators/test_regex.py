import re
import warnings

import pytest

from propcheck import Arbitrary, Gen, GenerationError, assume
from tests.helpers import always, claim, every_value, smallest, sometimes


@pytest.mark.parametrize(
    ("pattern", "simplest"),
    [
        ("", ""),
        (r"^[a-z]+@\w{2,5}\.(com|org)$", "a@aa.com"),
        (r"\d{3}-\D\s\S\W", "000-a a "),
        (r"[^a-z\d]x*?", "A"),
        (r"(?P<quote>['\"]).*(?P=quote)", '""'),
        (r"(a)?\1b", "aab"),
        (r"(?i)K(?-i:K)", "kK"),
        (r"(?x) a \  b  # a comment", "a b"),
        (r"(?>a+)b++", "ab"),
        (r".\b.", "a "),
        (r"(?a)\w(?u:\w)[^b]", "aaa"),
        (rb"\w[\x80-\xff].", b"a\x80a"),
        (re.compile("AB.", re.IGNORECASE | re.DOTALL), "aba"),
    ],
)
def test_always_matches_and_shrinks(pattern, simplest):
    always(Gen.regex(pattern), lambda text: re.fullmatch(pattern, text) is not None, tries=100)
    assert smallest(Gen.regex(pattern)) == simplest


@pytest.mark.parametrize(
    ("pattern", "condition"),
    [
        (r"\d", lambda text: not text.isascii()),
        (r"(?i)k", lambda text: text == "\N{KELVIN SIGN}"),
        (r"(?s).", lambda text: text == "\n"),
        (r"a*", lambda text: len(text) == 100),
        (r"(ab){2,150}", lambda text: len(text) == 300),
    ],
)
def test_sometimes(pattern, condition):
    sometimes(Gen.regex(pattern), condition)


def test_repeats_shrink():
    assert smallest(Gen.regex("a*(bc)+"), lambda text: text.count("a") > 3) == "aaaabc"


def test_a_finite_language_is_enumerated():
    assert sorted(every_value(Gen.regex("(x|yz)[01]?"))) == ["x", "x0", "x1", "yz", "yz0", "yz1"]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (r"[^\s\S]", "a character class that nothing matches"),
        ("(a", "cannot read .* unterminated subpattern"),
        ("a{99999999999999999999}", "cannot read"),
        ("(" * 2000 + ")" * 2000, "cannot read"),
    ],
    ids=lambda text: text[:20],
)
def test_refused_by_name(pattern, reason):
    with pytest.raises(ValueError, match=reason):
        Gen.regex(pattern)


def test_a_pattern_that_nothing_matches_is_named():
    with pytest.raises(GenerationError, match=r"pattern 'a\^b' made at"):
        Gen.regex("a^b").sample()


ATOMS = [*"abK.ß", r"\d", r"\W", r"\s", r"\n", "[a-c]", "[^a]", r"[\w-]", r"[^\Wb]", r"\xff"]
FORMS = ["({})", "(?:{})?", "(?:{})*", "(?:{})+?", "(?:{}){{2,3}}", "(?i:{})", "(?a:{})", "(?s:{})"]
patterns = Arbitrary.recursive(
    Gen.choose(ATOMS),
    lambda inner: Gen.one_of(
        Gen.build(str.format, Gen.choose(FORMS), inner),
        Gen.build(str.format, Gen.of("{}{}", "(?:{}|{})"), inner, inner),
    ),
).resize(6)


def test_generated_patterns_are_served_without_redrawing():
    def is_served(pattern):
        gen = Gen.regex(pattern)
        result = claim(lambda text: re.fullmatch(pattern, text) is not None, gen)
        return result.check(2, 20, seed=1).assert_satisfied().skipped == 0

    always(patterns | patterns.map(lambda text: text.encode("latin-1")), is_served, tries=40)


def test_any_text_is_refused_or_matched():
    def is_sound(pattern):
        try:
            texts = Gen.regex(pattern).sample(3, size=3, seed=1)
        except (ValueError, GenerationError) as error:
            assume("Hint:" not in str(error))
            return False
        return all(re.fullmatch(pattern, text) for text in texts)

    pieces = Gen.choose([*r"ab()[]|*+?.-\{}1,", "(?", r"\1", r"\w", "(a)", "{2}", "(?>", "(?i)"])
    with warnings.catch_warnings(action="ignore"):  # `re` warns of sets that may change meaning
        always(Arbitrary.list(pieces, max_size=6).map("".join), is_sound, tries=150)
