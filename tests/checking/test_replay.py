import math
import re
import zlib

import pytest

from propcheck import Arbitrary, Gen
from propcheck.engine._token import MAX_LENGTH, Token, _armour, decode
from tests.helpers import always, claim

numbers = Gen.choose(0, 10**6)
small = claim(lambda n: n < 500, numbers)
TOKEN = small.check(seed=1).replay


def deflated(data):
    return zlib.compress(data, wbits=-15)


def test_the_line_in_the_report_runs_the_shrunk_case_first():
    report = str(small.check(seed=77))
    [token] = re.findall(r'\.check\(replay="([\w-]{1,40})"\)', report)
    seen = []
    result = claim(lambda n: seen.append(n) is None and n < 500, numbers).check(replay=token)
    assert (seen[0], result.count, result.sample) == (500, 1, (500,))
    assert "Seed 77" in report


def test_the_reported_seed_repeats_the_run():
    result = small.check(store=False)
    assert small.check(seed=result.seed) == result


def test_a_token_keeps_its_size():
    prop = claim(lambda xs: len(xs) < 150, Arbitrary.list(Gen.boolean()))
    assert prop.check(size=1, replay=prop.check(size=200, seed=1).replay).sample == ([False] * 150,)


def test_once_the_case_passes_the_normal_check_follows():
    assert claim(lambda n: True, numbers).check(replay=TOKEN).count == 1000
    assert claim(lambda n: n < 900, numbers).check(replay=TOKEN, seed=1).sample == (900,)


def test_a_failing_example_replays():
    prop = claim(lambda n: n >= 0, numbers)
    token = prop.example(-1).check(seed=1).replay
    assert prop.example(-1).check(replay=token).sample == (-1,)
    assert prop.check(replay=token).is_erroneous


def test_a_token_knows_its_part_of_a_composed_check():
    both = claim(lambda b: True, Gen.boolean()) & small
    token = both.check(seed=1).replay
    for prop in (both, small):
        result = prop.check(replay=token)
        assert (result.sample, result.count) == ((500,), 1)


@pytest.mark.parametrize(
    "generators", [[Gen.choose(0, 999)], [Gen.float()], [Arbitrary.string()], [numbers, numbers]]
)
def test_a_token_that_no_longer_fits_is_erroneous(generators):
    result = claim(lambda *args: True, *generators).check(replay=TOKEN)
    assert "does not fit" in str(result.assert_erroneous())


def test_a_wrapped_token_is_read():
    assert decode(f" {TOKEN[:9]}\n  {TOKEN[9:]}\n") == decode(TOKEN)


def test_any_choices_survive_encoding():
    naturals = Gen.integer(0)
    paths = Arbitrary.list(naturals, max_size=3).map(tuple)
    choices = Gen.integer().extra(-(2**3000)) | Gen.float() | Gen.char().extra("\ud800") | paths
    tokens = Gen.build(Token, *[naturals] * 4, Arbitrary.list(choices, max_size=10))
    always(tokens, lambda token: repr(decode(token.encode())) == repr(token))
    assert Token(0, 0, 0, 0, [-math.nan]).encode() == Token(0, 0, 0, 0, [math.nan]).encode()


def test_every_cut_and_every_changed_character_is_refused():
    cuts = [TOKEN[:at] for at in range(len(TOKEN))] + [TOKEN[1:], TOKEN + "A"]
    changes = [TOKEN[:at] + c + TOKEN[at + 1 :] for at in range(len(TOKEN)) for c in "A1_=é\0"]
    for token in {*cuts, *changes} - {TOKEN}:
        with pytest.raises(ValueError, match="is damaged"):
            small.check(replay=token)


@pytest.mark.parametrize(
    ("token", "message"),
    [
        ("2" + TOKEN[1:], "newer format"),
        ("1" * (MAX_LENGTH + 1), "too long"),
        (_armour(deflated(bytes(MAX_LENGTH + 1000))), "damaged"),
        (_armour(deflated(b"\xfb\x01\xff\0\0\0")), "damaged"),
        (_armour(deflated(b"\0\0\0\0\xfc\xff\xff\xff\xff")), "damaged"),
        (_armour(deflated(b"\0\0\0\0\xfe\xfb\x09" + b"\x7f" * 9)), "damaged"),
    ],
    ids=["version", "long", "inflates", "negative size", "huge integer", "huge character"],
)
def test_refused_with_a_short_message(token, message):
    with pytest.raises(ValueError, match=message) as raised:
        small.check(replay=token)
    assert len(str(raised.value)) < 250


def test_fuzzed_tokens_are_refused_or_do_not_fit():
    def is_harmless(token):
        try:
            return small.check(replay=token).is_erroneous
        except ValueError as error:
            return str(error).startswith("The replay token")

    data = Arbitrary.bytes(max_size=30)
    always(Arbitrary.string() | data.map(_armour) | data.map(deflated).map(_armour), is_harmless)


def test_a_token_names_one_of_several_examples():
    def with_examples(predicate):
        return claim(predicate, numbers).example(-1).example(-2).example(-3)

    token = with_examples(lambda n: n != -2).check(seed=1).replay
    assert with_examples(lambda n: False).check(replay=token).sample == (-2,)


def test_a_token_for_a_missing_part_is_erroneous():
    holds = claim(lambda b: True, Gen.boolean())
    token = (holds & holds & small).check(seed=1, tries=50).replay
    assert "does not fit" in str((small & small).check(replay=token).assert_erroneous())


def test_a_replay_that_passes_says_so():
    fixed = claim(lambda n: True, numbers)
    assert "The replayed case no longer fails." in str(fixed.check(replay=TOKEN, tries=1))


def test_a_token_counts_the_parts_that_were_passed_over():
    holds, rare = claim(lambda n: True, numbers), claim(lambda n: n < 900_000, numbers)
    joined = holds.or_(holds.and_(holds)).and_(rare)
    token = joined.check(seed=1).replay
    assert decode(token).part == 3
    assert joined.check(replay=token, tries=1).sample == (900_000,)


def test_the_token_of_a_proof_belongs_to_the_first_part():
    assert decode(small.prove().assert_falsified().replay).part == 0


def test_integers_survive_at_every_change_of_encoding():
    choices = [*range(-300, 300), *(2**bits for bits in range(2030, 2050))]
    assert decode(Token(1, 0, 0, 0, choices).encode()).choices == choices
