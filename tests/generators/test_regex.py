import itertools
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


@pytest.mark.parametrize(
    "pattern",
    [
        r"(?!admin)[a-z]+",
        r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[@$!%*?&])[A-Za-z\d@$!%*?&]{8,}$",
        r"(?=.{64}$)[a-f]+",
        r"(?=.*needle)[a-z ]*",
        r"(?=abc)\w+(?<=xyz)",
        r"(?=(?:.*[A-Z]){3})(?=.*\.txt$)[\w.]{7,20}",
        r"^(?=.{1,253}$)((?!-)[a-z0-9-]{1,63}(?<!-)\.)+[a-z]{2,6}$",
        r"(?!.*(.)\1)[a-d]{4}",
        r"(?=(a+))\1b",
        r"(<)?\w+(?(1)>|;)",
        r"(?=(a)?)(?(1)a|b)",
        r"(?!)a|b|[^\s\S]",
        rb"(?=.*\xff)(?!a)[a-z\xff]+\b",
    ],
)
def test_lookarounds_and_conditions(pattern):
    check = claim(lambda text: bool(re.fullmatch(pattern, text)), Gen.regex(pattern))
    assert check.check(tries=50, seed=1).assert_satisfied().skipped == 0


@pytest.mark.parametrize(
    ("pattern", "simplest"),
    [(r"\Bing\b", "aing"), (r"(?<=USD )\d", "USD 0"), (r"foo(?=bar)", "foobar"), (r"(?m)^a$", "a")],
)
def test_a_pattern_that_is_searched_for(pattern, simplest):
    gen = Gen.regex(pattern, fullmatch=False)
    always(gen, lambda text: bool(re.search(pattern, text)), tries=50)
    assert smallest(gen) == simplest


@pytest.mark.parametrize("fullmatch", [True, False])
@pytest.mark.parametrize(("low", "high"), [(0, 3), (2, 4), (4, 4)])
@pytest.mark.parametrize(
    "pattern",
    [
        *(
            r"^a+$",
            r"(ab|a)*b?",
            r"(a*)*b",
            r"\Aa+|b\Z",
            r"(a+)\1",
            r"(?s)a\b.*",
            r"(?m)^a*$",
            r"a*+ab|b+",
        ),
        *(r"(?=.*b)(?!b)\w+", r"(?=.{1,3}$)[a\n]*", r"(?:(a)|b)+(?(1)a|\n)", r".*(?<=ab)"),
    ],
)
def test_every_match_is_enumerated_and_no_other_text(pattern, low, high, fullmatch):
    chars = Gen.char(categories=[], include="ab\n")
    gen = Gen.regex(pattern, fullmatch=fullmatch, min_size=low, max_size=high, chars=chars)
    texts = ("".join(t) for n in range(low, high + 1) for t in itertools.product("ab\n", repeat=n))
    expected = set(
        filter(getattr(re.compile(pattern), "fullmatch" if fullmatch else "search"), texts)
    )
    assert set(every_value(gen, high)) == expected


@pytest.mark.parametrize("pattern", [r"^[a-f0-9]+$", r"\w+@(\w+\.)+(com|org)", r"(abc|de)+"])
@pytest.mark.parametrize("length", [9, 128, 1001])
def test_a_length_is_met(pattern, length):
    texts = Gen.regex(pattern, min_size=length, max_size=length).sample(5, seed=1)
    assert [(len(text), bool(re.fullmatch(pattern, text))) for text in texts] == [
        (length, True)
    ] * 5


@pytest.mark.parametrize("pattern", [r"\b([a-z]+ ?)+\b", r"(a+)+b|a+c", r"(?=.*7)(\w+\s?)*(?<!a)"])
def test_a_pattern_that_backtracks_does_not_hang(pattern):
    assert max(map(len, Gen.regex(pattern).sample(100, seed=1))) > 50
