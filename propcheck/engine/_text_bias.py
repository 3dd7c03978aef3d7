"""Which text and bytes the random source favours.

The shares here were tuned on `benchmarks/finding.py`. Any of them may change between releases.
"""

from __future__ import annotations

from bisect import bisect_right
from codecs import charmap_decode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from math import floor
from unicodedata import ucd_3_2_0

from propcheck.engine._bias import Bits, any_of, table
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
_UNUSUAL = _SPACES[4:] + _ODD_CASES + _ODD_DIGITS + _MARKS + _FOREIGN + _LIMITS
_ASCII = LOWER * 2 + LOWER.upper() + DIGITS * 2 + PUNCTUATION + _SEPARATORS

_TEXT_PALETTES = (
    _ASCII * 2 + CONTROLS + _UNUSUAL,
    _ASCII,
    _SEPARATORS + "aab01",
    PUNCTUATION + "aaaAb00 ",
    DIGITS + "000011--+..e_ ",
    DIGITS + _ODD_DIGITS,
    _SPACES + "    \n\n\r\raaaab",
    "aaabeAAB  '_" + _ODD_CASES,
    "aAbBcCzZ _-1",
    "aeoAE" + _MARKS + _FOREIGN,
    _UNUSUAL,
    "".join(map(chr, [*range(0xA0, 0x100), *range(0x2010, 0x2040)])),
    CONTROLS + "aaaa ",
)
_TEXT_FRAGMENTS = (
    *("\r\n", "\r\n", "\n\n", "  ", ", ", '""', "''", "\\\\", "\\n", '\\"', "\\u0041", "\x1b[0m"),
    *("..", "../", "./", "//", "://", "--", "__", "/*", "*/", "<!--", "]]>", "</a>", "<a>", "~"),
    *("%s", "%d", "%%", "%20", "%41", "%2F", "{}", "{0}", "{{", "}}", "${a}"),
    *("&amp;", "&lt;", "&#65;", "<script>", "..\\"),
    *("0", "00", "01", "-0", "-1", "+1", "1.0", "1.", ".5", "1e5", "1_0", "0x1f", "1,000"),
    *("nan", "null", "if", "a=b", "a.b", "a@b.c"),
    *("e\u0301", "a\u03a3", "\u1100\u1161", "\U0001f1ec\U0001f1e7", "\ufeff"),
)
# Whole strings that mean something else to a parser, a database, a file system or a language.
_WORDS = """
    NaN null True no NA undefined NUL __proto__ __class__ None false inf -Infinity yes on off ~
    N/A nil NULL nan CON constructor true False Infinity -inf y n NaT <NA> #N/A . .. - * =1+1 class
    def lambda self __init__ __dict__ prototype toString COM1 LPT1 AUX PRN select order default
    now today localhost 0x10 0o17 010 1e3 1_000 -0 1.0 12:30 2000-01-01 .inf .nan << [] {} --help
""".split()  # noqa: SIM905
# And what filters remove, put inside itself so that one pass leaves it there.
_WORDS += [it[0] + it + it[1:] for it in ("../", "..\\", "<script>", "<!--", "]]>", "/*", "\r\n")]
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
# Only for characters whose other case is the same in every Python's Unicode tables.
_OTHER_CASE = {ord(c): c.swapcase() for c in _ALL_BYTES + _UNUSUAL}
_GAP = "\ufffe"  # a decoding table takes it for a byte with no meaning

# The ways to make a string, each up to its number.
_ONE_PALETTE, _FEW_CHARS, _NEAR_COPIES = 0.42, 0.63, 0.72
_ALMOST_PLAIN, _ANY_CHARS, _FRAGMENTS = 0.81, 0.86, 0.99  # and the rest are special words
_MOST_COPIES, _MOST_SPOILT = 4, 8  # in one batch, as each is made by itself
_OVERHANG = 16  # characters
_ENOUGH_FRAGMENTS = 15  # with fewer than these they are used less, or they would be most strings
_TABLE_CHOICES = 256  # one for each value of a byte
_SMALL_ALPHABET, _FEWEST_USUAL = 128, 32  # characters


def _tables(palette: str) -> list[str]:
    """Translations from a random byte to a character, which between them use the whole palette."""
    count = 1 + (len(palette) - 1) // 256
    return [(palette[start::count] * 256)[:256] for start in range(count)]


def _translated(length: int, pieces: Sequence[str], bits: Bits) -> str:
    """That many pieces at random from a table of 256, joined, with no Python run for each."""
    return charmap_decode(bits(8 * length).to_bytes(length), None, pieces)[0]


def _cut(text: str, lengths: list[int]) -> list[str]:
    if len(lengths) == 1:
        return [text]
    end = 0
    return [text[end : (end := end + length)] for length in lengths]


def nested(text: str, random: Uniform) -> str:
    """`text` inside itself, so that it is still there after it has been removed once."""
    cut = 1 + floor(random() * (len(text) - 1))
    return text[:cut] + text + text[cut:]


class TextBias:
    """Makes whole strings, since what breaks code is often how characters stand together."""

    def __init__(
        self, alphabet: Alphabet, palettes: Sequence[str], fragments: Iterable[str]
    ) -> None:
        self.alphabet = alphabet
        lacking = {ord(char): None for char in set().union(*palettes) if char not in alphabet}
        usable = [palette.translate(lacking) for palette in palettes]
        # A small alphabet is used whole. So is a stretch of one that the palettes barely touch.
        if alphabet.count <= _SMALL_ALPHABET or len(usable[0]) < _FEWEST_USUAL:
            step = 1 + alphabet.count // (_TABLE_CHOICES + 1)
            usable[0] = "".join(map(alphabet.at, range(0, alphabet.count, step)))
        self.usual = usable[0]
        self._usual_set = set(self.usual)
        usual = _tables(self.usual)
        special = [_tables(palette)[0] for palette in usable if len(set(palette)) > 2] or usual
        self._special = special
        self._tables = table(_TABLE_CHOICES, [(0.4, usual), (0.6, special)])
        self._has_gap = _GAP in self.usual

        self._intruders = [c for c in "\n\n\n\r  \t\0-+._" if c in alphabet]
        plain = [chars for chars in (LOWER, DIGITS) if self._allows(chars) and self._intruders]
        self._plain_tables = [_tables(chars)[0] for chars in plain]

        self._fragments = [*filter(self._allows, fragments)]
        self._pieces = table(256, [(0.7, self._fragments or self.usual), (0.3, self.usual)])
        share = min(1, len(self._fragments) / _ENOUGH_FRAGMENTS) ** 2
        self._last_fragment_style = _ANY_CHARS + (_FRAGMENTS - _ANY_CHARS) * share
        spellings = (filter(self._allows, (it, it.lower(), it.upper())) for it in _WORDS)
        self._words = [*dict.fromkeys(filter(None, (next(it, "") for it in spellings)))]

        # The character at a position in the alphabet is the position plus its range's shift.
        self._ends = [*accumulate(high - low + 1 for low, high in alphabet.ranges)]
        self._shifts = [r[1] + 1 - end for r, end in zip(alphabet.ranges, self._ends, strict=True)]

    def _allows(self, text: str) -> bool:
        return self._usual_set.issuperset(text) or all(map(self.alphabet.__contains__, text))

    def odd_char(self, random: Uniform) -> str:
        if random() < 0.35:
            return self._any_chars(1, random)
        return any_of(any_of(self._special, random), random)

    def strings(
        self, style: float, lengths: list[int], low: int, high: int, random: Uniform, bits: Bits
    ) -> list[str]:
        """Strings of about those lengths, and certainly of `low` to `high`. `style` is below 1."""
        if self._has_gap or _ALMOST_PLAIN <= style < _ANY_CHARS:
            return _cut(self._any_chars(sum(lengths), random), lengths)
        if style < _ONE_PALETTE:
            pieces = self._tables[floor(style / _ONE_PALETTE * len(self._tables))]
        elif style < _FEW_CHARS:
            pieces = _translated(1 + bits(2), any_of(self._special, random), bits) * 256
        else:
            pieces = any_of(self._tables, random)
            if style < _NEAR_COPIES:
                return self._near_copies(pieces, lengths, range(low, high + 1), random, bits)
            if style < _ALMOST_PLAIN:
                if self._plain_tables:
                    return self._almost_plain(lengths, random, bits)
            elif style < self._last_fragment_style or style > _FRAGMENTS:
                if style > _FRAGMENTS:
                    texts = [self.word(bits(16), random) for _ in lengths]
                else:
                    texts = self._from_fragments(lengths, random, bits)
                padding = _translated(low, pieces, bits) if low else ""
                return [text[:high] + padding[len(text) :] for text in texts]
        return _cut(_translated(sum(lengths), pieces, bits), lengths)

    def _near_copies(
        self, pieces: str, lengths: list[int], allowed: range, random: Uniform, bits: Bits
    ) -> list[str]:
        texts = _cut(_translated(sum(lengths), pieces, bits), lengths)
        for at in range(1, min(len(texts), _MOST_COPIES), 2):
            if len(copy := self.variant(texts[at - 1], random)) in allowed:
                texts[at] = copy
        return texts

    def _any_chars(self, length: int, random: Uniform) -> str:
        """From anywhere in the alphabet, or now and then from the ends of its ranges."""
        if random() < 0.1:
            ranges = self.alphabet.ranges
            return "".join([chr(any_of(any_of(ranges, random), random)) for _ in range(length)])
        ends, shifts = self._ends, self._shifts
        reach = float(min(self.alphabet.count, any_of(_REACHES, random)))
        return "".join(
            [
                chr((at := floor(random() * reach)) + shifts[bisect_right(ends, at)])
                for _ in repeat(None, length)
            ]
        )

    def _almost_plain(self, lengths: list[int], random: Uniform, bits: Bits) -> list[str]:
        """Words or numbers that would pass validation, but for one character, mostly at an end."""
        texts = _cut(_translated(sum(lengths), self._plain_tables[-bits(1)], bits), lengths)
        for at, text in enumerate(texts[:_MOST_SPOILT]):
            odd = any_of(self._intruders, random) if random() < 0.6 else self.odd_char(random)
            roll = random()
            cut = len(text) - 1 if roll < 0.5 else 0 if roll < 0.75 else floor(random() * len(text))
            texts[at] = text and text[:cut] + odd + text[cut + 1 :]
        return texts

    def _from_fragments(self, lengths: list[int], random: Uniform, bits: Bits) -> list[str]:
        pieces: Sequence[str] = self._pieces
        if (roll := random()) < 0.15:
            return [any_of(self._fragments, random) for _ in lengths]
        # Repeated and nested pieces are what gets past code that handles each of them once.
        if roll < 0.25:
            return [nested(any_of(self._fragments, random), random) for _ in lengths]
        if roll < 0.55:
            piece = any_of(self._fragments, random)
            pieces = (piece, nested(piece, random), pieces[bits(8)], pieces[bits(8)]) * 64
        # A short string may grow a little, so as to hold whole fragments.
        return [_translated((n + 1) // 2, pieces, bits)[: n + _OVERHANG] for n in lengths]

    def word(self, turn: int, random: Uniform) -> str:
        """Each special word in turn, and then each again in any case. Empty if none is allowed."""
        if not (words := self._words):
            return ""
        word = words[turn % len(words)]
        if turn < len(words):
            return word
        other = any_of((str.lower, str.upper, str.capitalize, str.swapcase), random)(word)
        return other if self._allows(other) else word

    def variant(self, text: str, random: Uniform) -> str:
        """Something that code might confuse with `text`, or look for in it."""
        if (roll := random()) < 0.5:  # another normal form, or the other case
            # These tables are frozen, so a seed gives the same text on every Python.
            changed = ucd_3_2_0.normalize("NFD" if roll < 0.2 else "NFKC", text)
            if roll > 0.35 or changed == text:
                changed = text.translate(_OTHER_CASE)
            if changed != text and self._allows(changed):
                return changed
        cut, other = floor(random() * len(text)), any_of(self.usual, random)
        before, after = text[:cut], text[cut:]
        match floor(random() * 9):
            case 0:  # a prefix
                return before
            case 1:  # a suffix, or a short stretch
                return after if random() < 0.6 else after[:2]
            case 2:  # one character replaced
                return before + other + after[1:]
            case 3:  # one doubled or dropped
                return before + after[:1] + after if random() < 0.5 else before + after[1:]
            case 4:  # reversed, or two swapped
                return text[::-1] if random() < 0.5 else before + after[1::-1] + after[2:]
            case 5:  # one longer
                return text + other
            case 6:  # with something in front that is often stripped, or else behind
                first = any_of("  0\ufeff", random)
                return (first if first in self.alphabet else other) + text
        last = any_of("  \n\n\0/.", random)
        return text + (last if last in self.alphabet else other)


@lru_cache(maxsize=256)
def text_bias(alphabet: Alphabet) -> TextBias:
    if alphabet is BYTES:
        return TextBias(alphabet, _BYTE_PALETTES, _BYTE_FRAGMENTS)
    return TextBias(alphabet, _TEXT_PALETTES, _TEXT_FRAGMENTS)
