"""Which text and bytes the random source favours. Any of this may change between releases."""

from __future__ import annotations

from codecs import charmap_decode
from collections.abc import Iterable
from functools import lru_cache
from math import floor

from propcheck.engine._bias import Bits, any_of
from propcheck.engine._domains import CONTROLS, DIGITS, LOWER, PUNCTUATION, Alphabet
from propcheck.engine._source import Uniform

_SEPARATORS = "  \n\n\t\r\0,,\"\"''\\\\//..--_:;=&%+#<>{}[]()*?$|@"
_SPACES = " \t\n\r\x0b\x0c\x1c\x1f\x85\xa0\u1680\u2003\u2028\u2029\u3000"
# Case mappings that change length, do not round-trip, or depend on what is next to them.
_ODD_CASES = (
    "\xb5\xdf\xdf\u0130\u0130\u0131\u0149\u017f\u01c5\u01f0\u03a3\u03c2\u1e9e\u2126\u212a\ufb01"
)
_ODD_DIGITS = "\xb2\xb2\xb9\xbd\u0660\u0663\u0967\u2167\u2460\u4e09\uff11\U0001d7d8"
_MARKS = "\u0300\u0301\u0301\u0308\u0323\u0345\u200b\u200d\u202e\ufe0f\ufeff\xad"
_FOREIGN = "\xe9\xe9\xc5\xf1\xaa\xa8\u03b1\u0416\u05d0\u20ac\u2019\u212b\u4e2d\uac00\uff21\uff0f"
# The ends of the ranges that encodings treat differently, and the astral planes.
_LIMITS = (
    "\x7f\x80\xff\u0100\u07ff\u0800\ud7ff\ue000\ufffd\uffff\U00010000\U0001f600\U00010400\U0010ffff"
)
UNUSUAL = _SPACES[4:] + _ODD_CASES + _ODD_DIGITS + _MARKS + _FOREIGN + _LIMITS
_ASCII = LOWER * 2 + LOWER.upper() + DIGITS * 2 + PUNCTUATION + _SEPARATORS

_TEXT_PALETTES = (
    _ASCII * 2 + CONTROLS + UNUSUAL,
    _ASCII,
    _SEPARATORS + "aab01",
    PUNCTUATION + "aaaAb00 ",
    DIGITS + "000011--+..e_ ",
    DIGITS + _ODD_DIGITS,
    _SPACES + "    \n\n\r\raaaab",
    "aaabeAAB  '_" + _ODD_CASES,
    "aAbBcCzZ _-1",
    "aeoAE" + _MARKS + _FOREIGN,
    UNUSUAL,
    "".join(map(chr, [*range(0xA0, 0x100), *range(0x2010, 0x2040)])),
    CONTROLS + "aaaa ",
)
_TEXT_FRAGMENTS = (
    *("\r\n", "\r\n", "\n\n", "  ", ", ", '""', "''", "\\\\", "\\n", '\\"', "\\u0041", "\x1b[0m"),
    *("..", "../", "./", "//", "://", "--", "__", "/*", "*/", "<!--", "]]>", "</a>", "<a>", "~"),
    *(
        "%s",
        "%d",
        "%%",
        "%20",
        "%41",
        "%2F",
        "{}",
        "{0}",
        "{{",
        "}}",
        "${a}",
        "&amp;",
        "&lt;",
        "&#65;",
    ),
    *("0", "00", "01", "-0", "-1", "+1", "1.0", "1.", ".5", "1e5", "1_0", "0x1f", "1,000"),
    *("nan", "inf", "null", "None", "true", "False", "if", "class", "a=b", "a.b", "a@b.c"),
    *("e\u0301", "a\u03a3", "\u1100\u1161", "\U0001f1ec\U0001f1e7"),
)
_ALL_BYTES = "".join(map(chr, range(256)))
_BYTE_PALETTES = (
    _ALL_BYTES + "\0\0\0\0\0\0\xff\xff\xff\x01\x7f\x80\n\r " * 3,
    _ALL_BYTES,
    _ASCII,
    "\0\0\0\x01\x7f\x80\xfe\xff\xff",
    _ALL_BYTES[128:],
    _SEPARATORS + "\r\na0",
)
_BYTE_FRAGMENTS = (
    *("\0\0", "\xff\xff", "\r\n", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "\xc3\xa9", "\xc0\x80"),
    *("\xe2\x82\xac", "\xed\xa0\x80", "\xf0\x9f\x98\x80", "\0\xd8", "==", "0", "%41"),
)
BYTES = Alphabet([(0, 255)])
# Most of Unicode is unassigned, so the lower planes and blocks get more than their share.
_REACHES = (0x180, 0x600, 0x3000, 0x10000, 0x20000, 0x110000)


def _tables(palette: str) -> list[str]:
    """Translations from a random byte to a character, which between them use the whole palette."""
    count = 1 + (len(palette) - 1) // 256
    return [(palette[start::count] * 256)[:256] for start in range(count)]


def _translated(length: int, table: str, bits: Bits) -> str:
    return charmap_decode(bits(8 * length).to_bytes(length), None, table)[0]


class TextBias:
    """Makes whole strings, since what breaks code is often how characters stand together."""

    def __init__(
        self, alphabet: Alphabet, palettes: Iterable[str], fragments: Iterable[str]
    ) -> None:
        self.alphabet = alphabet
        usable = ["".join(filter(alphabet.__contains__, palette)) for palette in palettes]
        # A small alphabet is used whole. So is a stretch of one that the palettes barely touch.
        if alphabet.count <= 128 or len(usable[0]) < 32:
            usable[0] = "".join(
                map(alphabet.at, range(0, alphabet.count, 1 + alphabet.count // 257))
            )
        self.usual = usable[0]
        self._is_untabled = "\ufffe" in self.usual  # which a decoding table takes for a gap
        self._usual_tables = _tables(self.usual)
        self._tables = [_tables(p)[0] for p in usable if len(set(p)) > 2] or self._usual_tables
        self._intruders = [c for c in "\n\n\n\r  \t\0-+._" if c in alphabet]
        words = [chars for chars in (LOWER, DIGITS) if all(c in alphabet for c in chars)]
        self._plain_tables = [_tables(chars)[0] for chars in words if self._intruders]
        self._fragments = [text for text in fragments if all(c in alphabet for c in text)]
        self._fragment_rolls = 1 - 0.14 * min(1, len(self._fragments) / 15) ** 2

    def any_char(self, random: Uniform) -> str:
        if random() < 0.1:
            return chr(any_of(any_of(self.alphabet.ranges, random), random))
        return self.alphabet.at(
            floor(random() * min(self.alphabet.count, any_of(_REACHES, random)))
        )

    def odd_char(self, random: Uniform) -> str:
        return (
            self.any_char(random)
            if random() < 0.35
            else any_of(any_of(self._tables, random), random)
        )

    def string(self, length: int, low: int, high: int, random: Uniform, bits: Bits) -> str:
        """A string of about `length` characters, and certainly of `low` to `high`."""
        roll = random()
        if roll > self._fragment_rolls and length:
            return self._from_fragments(length, low, high, random, bits)
        if self._is_untabled or (0.8 < roll < 0.86 and self.alphabet.count > 256):
            return "".join([self.any_char(random) for _ in range(length)])
        if roll < 0.1 and self._plain_tables and length:
            return self._almost_plain(length, random, bits)
        tables = self._usual_tables if roll < 0.34 else self._tables
        table = tables[floor(random() * len(tables))]
        if 0.62 < roll <= 0.8:
            table = _translated(1 + floor(random() * 4), table, bits) * 256
        return _translated(length, table, bits)

    def _almost_plain(self, length: int, random: Uniform, bits: Bits) -> str:
        """A word or a number that would pass validation, but for one character."""
        text = _translated(length - 1, any_of(self._plain_tables, random), bits)
        odd = any_of(self._intruders if random() < 0.6 else self.usual, random)
        at = any_of((0, length, length, floor(random() * length)), random)
        return text[:at] + odd + text[at:]

    def _from_fragments(self, length: int, low: int, high: int, random: Uniform, bits: Bits) -> str:
        text = ""
        if random() < 0.3:
            length = max(low, 1)
        piece = any_of(self._fragments, random)
        while len(text) < length:
            # Repeated and nested pieces are what gets past code that handles each of them once.
            if (roll := random()) < 0.25:
                piece = self.string(1 + (length - len(text)) // 4, 0, high, random, bits)
            elif roll < 0.7:
                piece = any_of(self._fragments, random)
            at = floor(random() * len(text)) if random() < 0.3 else len(text)
            text = text[:at] + piece + text[at:]
        return text[:high]

    def variant(self, text: str, random: Uniform) -> str:
        """Something that code might confuse with `text`, or look for in it."""
        cut, other = floor(random() * (len(text) + 1)), any_of(self.usual, random)
        swapped = text.swapcase()
        variants = (
            text[:cut],
            text[cut:],
            text[cut : cut + 2],
            text + other,
            text[:cut] + other + text[cut + 1 :],
            text[::-1],
            swapped if all(c in self.alphabet for c in swapped) else text,
        )
        return any_of(variants, random)


@lru_cache(maxsize=256)
def text_bias(alphabet: Alphabet) -> TextBias:
    if alphabet is BYTES:
        return TextBias(alphabet, _BYTE_PALETTES, _BYTE_FRAGMENTS)
    return TextBias(alphabet, _TEXT_PALETTES, _TEXT_FRAGMENTS)
