"""Characters and strings.

A set of characters is a list of ranges of code points, worked out without visiting all of Unicode.
"""

from __future__ import annotations

import codecs
import re
import sys
import zlib
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any, TypeAlias

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source
from propcheck.generators._base import Bind, need_order
from propcheck.generators._collections import Sizes, lists
from propcheck.generators._combinators import mapped
from propcheck.reporting._show import show

Ranges: TypeAlias = list[tuple[int, int]]  # inclusive and ascending

_ROW, _PLANE = 0x100, 0x10000
_SURROGATES = [(0xD800, 0xDFFF)]
# Stretches that have one category each, and are 95% of all code points: ideographs, Hangul,
# surrogates, private use, and empty planes.
_UNIFORM = [
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3), *_SURROGATES, (0xE000, 0xF8FF)),
    *((0x17000, 0x187F7), (0x20000, 0x2A6DF), (0x2A700, 0x2B738), (0x2B820, 0x2CEA1)),
    *((0x2CEB0, 0x2EBE0), (0x30000, 0x3134A), (0x40000, 0xDFFFF), (0xE0200, 0xEFFFF)),
    *((0xF0000, 0xFFFFD), (0x100000, 0x10FFFD)),
]
if sys.version_info < (3, 15):  # A later Unicode may fill these gaps.
    _GAPS = [(0x14680, 0x160FF), (0x18E00, 0x1AFCF), (0x2EE60, 0x2F7FF), (0x32400, 0x3FFFF)]
    _UNIFORM = sorted(_UNIFORM + _GAPS)
_CATEGORIES = (
    "Cc Cf Cn Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"
)


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined: Ranges = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined


def complement(ranges: Ranges) -> Ranges:
    ends = pairwise([(-1, -1), *ranges, (LAST_CODE + 1, 0)])
    return [(high + 1, low - 1) for (_, high), (low, _) in ends if high + 1 < low]


def common(these: Ranges, those: Ranges) -> Ranges:
    return complement(merged([*complement(these), *complement(those)]))


def without_surrogates(ranges: Iterable[tuple[int, int]]) -> Ranges:
    """Most code cannot encode them, so they come only when nothing else was asked for."""
    ranges = list(ranges)
    return common(ranges, complement(_SURROGATES)) or ranges


@cache
def _text_between(low: int, high: int) -> str:
    # Written as UTF-32 a column at a time, which is ten times as quick as `chr` for each.
    rows = range(low // _ROW, high // _ROW + 1)
    data = bytearray(4 * _ROW * len(rows))
    data[0::4] = bytes(range(_ROW)) * len(rows)
    data[1::4] = b"".join([bytes([row % _ROW]) * _ROW for row in rows])
    data[2::4] = b"".join([bytes([row // _ROW]) * _ROW for row in rows])
    return data.decode("utf-32-le", "surrogatepass")[low % _ROW :][: high + 1 - low]


def every_character() -> str:
    return _text_between(0, LAST_CODE)


@cache
def category_runs() -> list[tuple[str, int, int]]:
    from unicodedata import category

    runs = [(category(chr(low)), low, high) for low, high in _UNIFORM]
    for start, last in complement(_UNIFORM):
        for name, run in groupby(map(category, _text_between(start, last))):
            end = start + len(list(run))
            runs.append((name, start, end - 1))
            start = end
    return runs


def in_categories(names: tuple[str, ...]) -> Ranges:
    return merged((low, high) for name, low, high in category_runs() if name.startswith(names))


@lru_cache(maxsize=32)
def encodable(codec: str) -> Ranges:
    """Raises `LookupError` for what is not the name of a text encoding."""
    if codecs.lookup(codec).name.startswith("utf-"):
        return complement(_SURROGATES)
    # An encoder stops at each character that it lacks, so they are found through what it keeps.
    ranges: Ranges = []
    for first in range(0, LAST_CODE, _PLANE):
        for low, high in without_surrogates([(first, first + _PLANE - 1)]):
            text = _text_between(low, high)
            kept = text.encode(codec, "ignore").decode(codec, "ignore")
            ranges += [(low, high)] if kept == text else [(ord(char), ord(char)) for char in kept]
    return merged(ranges)


@lru_cache(maxsize=1024)
def in_class(expression: str, flags: int) -> Ranges:
    """Ask `re` which characters match, so that its rules for case and classes apply.

    The expression must write every character that it names as `\\UXXXXXXXX`.
    """
    pattern = re.compile(f"{expression}+", flags)
    is_literal = not flags & re.IGNORECASE and not re.search(r"\\[dsw]", expression, re.IGNORECASE)
    # Within these stretches, the answer can change only beside a character that was named.
    even = [(0, LAST_CODE)] if is_literal else _UNIFORM
    named = [ord("\n"), *(int(code, 16) for code in re.findall(r"\\U(\w{8})", expression))]
    ranges = [
        (start + run.start(), start + run.end() - 1)
        for start, last in complement(even)
        for run in pattern.finditer(_text_between(start, last))
    ]
    for first, last in even:
        cuts = {code + step for code in named if first <= code <= last for step in (0, 1)}
        stretches = pairwise(sorted({first, last + 1, *cuts}))
        ranges += [(start, end - 1) for start, end in stretches if pattern.match(chr(start))]
    return merged(ranges)


class Chars:
    """A `Bind[str]` that shows its alphabet, so that a string of them can be drawn in one go."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def __call__(self, source: Source) -> Draw[str]:
        return source.char(self.alphabet)


def _code_point(call: str, bound: object, missing: int) -> int:
    if bound is None:
        return missing
    if not isinstance(bound, str) or len(bound) != 1:
        raise (ValueError if isinstance(bound, str) else TypeError)(
            f"{call} needs single characters for bounds, but got {show(bound)}.\n"
            "Hint: write a character such as 'a', or chr(n) for a code point."
        )
    return ord(bound)


def _need_categories(call: str, categories: Any) -> tuple[str, ...]:
    is_one = isinstance(categories, str) or not isinstance(categories, Iterable)
    names = [categories] if is_one else list(categories)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(
            f"{call} needs the names of Unicode categories, but got {show(categories)}.\n"
            "Hint: write categories=['Lu', 'Nd'], say."
        )
    known = _CATEGORIES.split()
    if unknown := sorted(set(names) - {*known, *(name[0] for name in known)}):
        raise ValueError(
            f"{call} got the unknown Unicode category {show(unknown[0])}.\n"
            f"Hint: use one of {', '.join(known)}, or a first letter for all that share it."
        )
    return tuple(sorted(names))


def _need_characters(call: str, option: str, characters: Any) -> str:
    listed = list(characters) if isinstance(characters, Iterable) else [characters]
    if not all(isinstance(char, str) and len(char) == 1 for char in listed):
        raise TypeError(
            f"{call} needs single characters for {option}, but got {show(characters)}.\n"
            f"Hint: write them as one string, such as {option}='<>&'."
        )
    return "".join(sorted(set(listed)))


def _ranges_of(characters: str) -> Ranges:
    return merged((ord(char), ord(char)) for char in characters)


def _need_codec(call: str, codec: Any) -> Ranges:
    try:
        return encodable(codec)
    except (LookupError, TypeError, UnicodeError):
        raise ValueError(
            f"{call} got codec={show(codec)}, which is not a text encoding that it can use.\n"
            "Hint: use a name such as 'ascii', 'latin-1' or 'utf-8'."
        ) from None


@lru_cache(maxsize=256)
def _chars(
    call: str,
    low: int,
    high: int,
    categories: tuple[str, ...] | None,
    exclude_categories: tuple[str, ...],
    exclude: str,
    include: str,
    codec: str | None,
) -> Chars | None:
    ranges = [(low, high)]
    if categories is not None:
        ranges = common(ranges, in_categories(categories))
    if exclude_categories:
        unwanted = in_categories(exclude_categories)
        ranges = common(ranges, complement(unwanted))
    if "Cs" not in (categories or ()):
        ranges = without_surrogates(ranges)
    ranges = merged([*ranges, *_ranges_of(include)])
    ranges = common(ranges, complement(_ranges_of(exclude)))
    if codec is not None:
        ranges = common(ranges, _need_codec(call, codec))
    # Unicode's tables differ between Pythons, so a token must name what was asked for.
    name = "" if categories is None else f"{low:x}:{high:x}:{','.join(categories)}"
    if exclude_categories or exclude or include or codec:
        options = ascii((low, high, exclude_categories, exclude, include, codec))
        name += f"/{zlib.crc32(options.encode()):x}"
    return Chars(Alphabet(ranges, name=name)) if ranges else None


def chars(
    call: str,
    min_value: object,
    max_value: object,
    categories: Iterable[str] | None = None,
    exclude_categories: Iterable[str] = (),
    exclude: Iterable[str] = "",
    include: Iterable[str] = "",
    codec: str | None = None,
) -> Chars:
    low, high = _code_point(call, min_value, 0), _code_point(call, max_value, LAST_CODE)
    need_order(call, min_value, max_value)
    names = None if categories is None else _need_categories(call, categories)
    unwanted = () if exclude_categories == () else _need_categories(call, exclude_categories)
    exclude = "" if exclude == "" else _need_characters(call, "exclude", exclude)
    include = "" if include == "" else _need_characters(call, "include", include)
    if found := _chars(call, low, high, names, unwanted, exclude, include, codec):
        return found
    among = "" if names is None else f" in the categories {show(list(names))}"
    raise ValueError(
        f"{call} has no character from {chr(low)!a} to {chr(high)!a}{among} that is not excluded.\n"
        "Hint: widen the bounds or the categories, or exclude less."
    )


def _joined(characters: list[str]) -> str:
    try:
        if len(text := "".join(characters)) == len(characters) and "" not in characters:
            return text
    except TypeError:
        pass
    odd = next(c for c in characters if not isinstance(c, str) or len(c) != 1)
    raise TypeError(
        f"Arbitrary.string needs a generator of single characters, but it made {show(odd)}.\n"
        "Hint: for longer pieces, use Arbitrary.list(pieces).map(''.join)."
    )


def strings(char: Bind[str], lengths: Sizes) -> Bind[str]:
    if isinstance(char, Chars):
        return lambda source: source.text(char.alphabet, *lengths.at(source))
    return mapped(lists(char, lengths), _joined)


def binaries(lengths: Sizes) -> Bind[bytes]:
    return lambda source: source.binary(*lengths.at(source))
