"""Characters and strings."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source
from propcheck.generators import _unicode as unicode
from propcheck.generators._base import Bind, need_order
from propcheck.generators._collections import Sizes, lists
from propcheck.generators._combinators import mapped
from propcheck.reporting._show import show

_CATEGORIES = (
    "Cc Cf Cn Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"
)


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


def _categories(call: str, categories: Any) -> tuple[str, ...]:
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


def _listed(call: str, option: str, characters: Any) -> str:
    listed = list(characters) if isinstance(characters, Iterable) else [characters]
    if not all(isinstance(char, str) and len(char) == 1 for char in listed):
        raise TypeError(
            f"{call} needs single characters for {option}, but got {show(characters)}.\n"
            f"Hint: write them as one string, such as {option}='<>&'."
        )
    return "".join(sorted(set(listed)))


def _ranges_of(characters: str) -> unicode.Ranges:
    return unicode.merged((ord(char), ord(char)) for char in characters)


def _encodable(call: str, codec: Any) -> unicode.Ranges:
    try:
        return unicode.encodable(codec)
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
        ranges = unicode.common(ranges, unicode.in_categories(categories))
    if exclude_categories:
        unwanted = unicode.in_categories(exclude_categories)
        ranges = unicode.common(ranges, unicode.complement(unwanted))
    if "Cs" not in (categories or ()):
        ranges = unicode.without_surrogates(ranges)
    ranges = unicode.merged([*ranges, *_ranges_of(include)])
    ranges = unicode.common(ranges, unicode.complement(_ranges_of(exclude)))
    if codec is not None:
        ranges = unicode.common(ranges, _encodable(call, codec))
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
    names = None if categories is None else _categories(call, categories)
    unwanted = () if exclude_categories == () else _categories(call, exclude_categories)
    exclude = "" if exclude == "" else _listed(call, "exclude", exclude)
    include = "" if include == "" else _listed(call, "include", include)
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
