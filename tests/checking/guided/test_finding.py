"""Guided search gets past conditions that random inputs and the code's constants do not."""

import base64
import dataclasses
import datetime as dt
import decimal
import re
import struct
import zlib

import pytest

from propcheck import Arbitrary, Gen, Machine, assume, draw
from tests.helpers import claim

TEXT, BYTES, INT = Arbitrary.string(), Arbitrary.bytes(), Gen.integer()
BUGS = []


def bug(*generators, smallest=None):
    """Registers a function that is true of the inputs to be found."""
    return lambda is_bug: BUGS.append(
        pytest.param(is_bug, generators, smallest, id=is_bug.__name__)
    )


def backwards(text):
    return text[::-1]


@bug(INT, smallest=(271828182,))
def linear(n):
    return n * 7 + 13 == 1902797287


@bug(Gen.choose(0, 2**40), smallest=(987654321,))
def square(n):
    return n * n + n == 975461058777625362


@bug(Gen.float(-1e6, 1e6))
def narrow_window(x):
    return 12345.678 < x * 3 < 12345.679


@bug(INT, INT, INT, smallest=(20849, 16607, 62548))
def three_equations(a, b, c):
    return a + b + c == 100004 and a - b == 4242 and c == 3 * a + 1


@bug(INT)
def two_remainders(n):
    return n % 1009 == 246 and n % 997 == 456


@bug(Gen.choose(0, 2**32 - 1), smallest=(0xDEADBEEF * pow(2654435761, -1, 2**32) % 2**32,))
def multiplicative_hash(n):
    return n * 2654435761 & 0xFFFFFFFF == 0xDEADBEEF


@bug(Gen.choose(0, 2**32 - 1), smallest=(0xC0DE5A17,))
def flipped_bits(n):
    return n >> 16 == 0xC0DE and n ^ 0x1234 == 0xC0DE4823


@bug(TEXT, smallest=("DROWSSAP",))
def computed_word(text):
    return text == backwards("password").upper()


@bug(TEXT)
def prefix_infix_and_suffix(path):
    start, end = backwards("/ipa/"), backwards("nosj.")
    return path.startswith((start, start * 2)) and path.endswith(end) and backwards("/..") in path


@bug(TEXT, smallest=("ORD-2031-XY",))
def pattern(text):
    found = re.compile(r"(?:ORD|ORD)(-)(?=\d)([0-9]{4})\1([^a-z]\w)").match(text, 0)
    return (
        found and found[2].isascii() and int(found[2]) * 2 == 4062 and found[3] == backwards("YX")
    )


@bug(TEXT)
def fields(line):
    found = dict(part.partition("=")[::2] for part in line.split(";"))
    return found.get(backwards("edom")) == backwards("gubed") and backwards("level") in found


@bug(TEXT, smallest=("dcba",))
def a_character_at_a_time(text):
    for ours, theirs in zip(text.ljust(4), backwards("abcd"), strict=False):
        if ours != theirs:
            break
    else:
        return True


@bug(TEXT)
def match_statement(text):
    match text.split():
        case ["go", "west", distance] if distance.isdecimal():
            return True


TABLE = {f"word{n * n}": abs for n in range(40)} | {backwards("lennut"): lambda n: n / 0}


@bug(TEXT, smallest=("tunnel",))
def entry_of_a_large_table(text):
    try:
        TABLE.get(text, abs)(1)
    except ZeroDivisionError:
        return True


@bug(BYTES, smallest=(bytes(byte ^ 0x5A for byte in b"sesame"),))
def masked_bytes(data):
    return bytes(byte ^ 0x5A for byte in data) == b"sesame"


@bug(BYTES)
def encoded(data):
    try:
        return base64.b64decode(data) == b"letmein"
    except ValueError:
        return False


@bug(BYTES)
def checksum_and_field(data):
    if len(data) < 6 or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        return False
    return struct.unpack(">H", data[:2])[0] == 0xBEEF


@bug(BYTES)
def division_behind_a_length_and_a_checksum(data):
    if len(data) < 6 or data[0] != len(data) or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:]):
        return False
    try:
        100 // (data[1] * 2 - 346)
    except ZeroDivisionError:
        return True


@bug(Arbitrary.dict(TEXT, INT), smallest=({"seirter": 27003},))
def key_and_value(options):
    return options.get(backwards("retries"), 0) / 3 == 9001


@bug(Arbitrary.list(INT), smallest=([9009, 16016, 25025],))
def equal_lists(items):
    return items == [n * n * 1001 for n in range(3, 6)]


@bug(Gen.regex("[a-z]+-[a-z][a-z]"), smallest=("zyx-cb",))
def pieces_of_a_generated_pattern(text):
    return text == backwards("bc-xyz")


@bug(Gen.integer().no_shrink(), smallest=(123457,))
def not_to_be_shrunk(n):
    return n * 3 == 370371


@dataclasses.dataclass
class User:
    name: str
    age: int


@bug(User, smallest=(User("admin", 8638),))
def equal_dataclasses(user):
    return user == User(backwards("nimda"), 1234 * len("a" * 7))


@bug(Gen.date(), smallest=(dt.date(2032, 8, 22),))
def computed_date(day):
    return day == dt.date(2031, 7, 19) + dt.timedelta(400)


@bug(Gen.decimal())
def computed_decimal(number):
    return number.is_finite() and number == decimal.Decimal("1234.5") * 3


@bug(Arbitrary.list(Gen.of("up", "down", "left", "right", "wait")))
def long_sequence(moves):
    code, matched = "up up down down left right left right wait up".split(), 0  # noqa: SIM905
    for move in moves:
        matched = matched + 1 if move == code[matched] else 0
        if matched == len(code):
            return True
    return False


@bug()
def drawn_in_the_body():
    return draw(INT) * 3 == 370371 and draw(TEXT) == backwards("retal")


@bug(INT, INT, smallest=(123457, 1))
def behind_a_precondition(a, b):
    assume(a * 3 == 370371)
    return b


@pytest.mark.parametrize(("is_bug", "generators", "smallest"), BUGS)
def test_it_is_found(is_bug, generators, smallest):
    rule = claim(lambda *args: not is_bug(*args), *generators)
    result = rule.check(guided=True, tries=100_000, seed=1, shrink=bool(smallest), explain=False)
    result.assert_falsified()
    assert not result.is_flaky
    assert result.sample == smallest or not smallest
    assert rule.check(replay=result.replay, shrink=False).sample == result.sample


def test_a_machine():
    class Safe:
        is_open = False

        def dial(self, number):
            self.is_open = number * 3 == 370371

        def take(self, what):
            assert not (self.is_open and what == backwards("dlog"))

    machine = Machine.def_("safe", actual=Safe).command("dial", INT).command("take", TEXT)
    result = machine.check(guided=True, tries=50_000, seed=1, size=8).assert_falsified()
    assert result.sample == (("dial", (123457,)), ("take", ("gold",)))


def test_every_input_is_one_that_the_generators_allow():
    tree = Gen.recursive(Gen.choose(1, 3), lambda inner: Gen.list(inner, max_size=2))
    word = Gen.string(Gen.char("a", "f"), min_size=2, max_size=5)
    odd = Gen.choose(-50, 50).filter(lambda n: n % 2)

    def holds(word, odd, items, x, tree):
        assert re.fullmatch("[a-f]{2,5}", word) and word != "zebra"
        assert odd % 2 and abs(odd) <= 50 and odd != 1001
        assert len(set(items)) == len(items) <= 4
        assert 0.5 <= x <= 2 and x != 7.25
        return not re.search("[04-9-]", str(tree))

    unique = Gen.list(Gen.choose(0, 9), max_size=4, unique=True)
    rule = claim(holds, word, odd, unique, Gen.float(0.5, 2), tree)
    rule.check(guided=True, tries=2000, seed=1).assert_satisfied()
