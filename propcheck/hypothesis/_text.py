"""Strategies for characters, text and bytes."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source
from propcheck.generators._arbitrary import Gen
from propcheck.generators._base import Generator, nothing
from propcheck.generators._combinators import mapped
from propcheck.generators._text import (
    Chars,
    Ranges,
    category_runs,
    common,
    complement,
    encodable,
    in_categories,
    merged,
)
from propcheck.hypothesis._collections import CHARACTERS, listed, mostly_short
from propcheck.hypothesis._errors import need
from propcheck.hypothesis._strategy import (
    Made,
    alternatives,
    defines,
    just,
    need_sizes,
    sampled_from,
)

_REPEATS = 20  # the size for a pattern's * and +
_LONGEST_EMAIL = 254
_SURROGATES = (0xD800, 0xDFFF)
_FORMER_NAMES = {
    "whitelist_categories": "categories",
    "blacklist_categories": "exclude_categories",
    "whitelist_characters": "include_characters",
    "blacklist_characters": "exclude_characters",
}


def _ranges(chars: Iterable[Any]) -> Ranges:
    chars = [*chars]
    for char in chars:
        need(isinstance(char, str) and len(char) == 1, "{} is not one character.", char)
    return merged((ord(char), ord(char)) for char in chars)


def _in_categories(names: Any) -> Ranges:
    need(not isinstance(names, str) or len(names) < 2, f"Write the category as [{names!r}].")
    known = {name[:end] for name, _, _ in category_runs() for end in (1, 2)} if names else ()
    for name in (names := tuple(names)):
        need(name in known, "{} is not a Unicode category.", name)
    return in_categories(names) if names else []


def _encodable(codec: str) -> Ranges:
    try:
        name = codecs.lookup(codec).name
        return complement([_SURROGATES]) if name == "utf-8" else encodable(codec)
    except LookupError:
        raise ValueError(f"{codec!r} is not a text encoding.") from None


@lru_cache(maxsize=256)
def _chars(ranges: tuple[tuple[int, int], ...], name: str = "") -> Chars:
    """The engine prepares for each alphabet once."""
    return Chars(Alphabet(ranges, name))


@defines
def characters(
    *,
    codec: str | None = None,
    min_codepoint: int | None = None,
    max_codepoint: int | None = None,
    categories: Any = None,
    exclude_categories: Any = None,
    exclude_characters: Any = None,
    include_characters: Any = None,
    **former: Any,
) -> Made:
    if former:
        given = {name: value for name, value in locals().items() if value is not None}
        del given["former"]
        for name, value in former.items():
            need(name in _FORMER_NAMES, f"characters has no argument {name}.")
            need(_FORMER_NAMES[name] not in given, f"{name} repeats {_FORMER_NAMES[name]}.")
            given[_FORMER_NAMES[name]] = value
        return characters(**given)
    need_sizes(low := min_codepoint or 0, max_codepoint, "codepoint")
    high = LAST_CODE if max_codepoint is None else min(max_codepoint, LAST_CODE)
    ranges = [(low, high)] if low <= high else []
    if categories is not None:
        need(not categories or exclude_categories is None, "Give categories or exclude_categories.")
        ranges = common(ranges, _in_categories(categories))
    included, excluded = _ranges(include_characters or ""), _ranges(exclude_characters or "")
    need(not common(included, excluded), "A character is both included and excluded.")
    limits = (codec, min_codepoint, max_codepoint, categories, exclude_categories)
    need(
        include_characters is None or any(limit is not None for limit in limits),
        "include_characters adds nothing to all characters. For those alone, use sampled_from.",
    )
    unwanted = merged([*excluded, *_in_categories(exclude_categories or ())])
    ranges = common(ranges, complement(unwanted))
    if codec is not None:
        allowed = _encodable(codec)
        need(common(included, allowed) == included, f"{codec} lacks an included character.")
        ranges = common(ranges, allowed)
    need(ranges or included, "characters has no character left.")
    # Unicode's tables differ between Pythons, so a token must name what was asked for.
    asked = (codec, low, high, sorted(categories or ()), sorted(exclude_categories or ()))
    name = ascii((asked, included, excluded)) if categories or exclude_categories else ""
    return _chars(tuple(merged([*ranges, *included])), name)


def _alphabet(alphabet: Any) -> Chars | None:
    """Its characters as one set, if they can be told without drawing."""
    if not isinstance(alphabet, Generator):
        return _chars(tuple(ranges)) if (ranges := _ranges(alphabet)) else None
    if isinstance(alphabet._bind, Chars):
        return alphabet._bind
    ranges = []
    for part in alternatives(alphabet):
        if isinstance(part._bind, Chars):
            ranges += part._bind.alphabet.ranges
        elif part._receiver in (just, sampled_from):
            ranges += _ranges(part._args if part._receiver is just else part._args[0])
        else:
            return None
    return _chars(tuple(merged(ranges))) if ranges else None


def _joined(chars: list[Any]) -> str:
    _ranges(chars)
    return "".join(chars)


@defines
def text(
    alphabet: Any = characters(codec="utf-8"),  # noqa: B008
    *,
    min_size: int = 0,
    max_size: int | None = None,
) -> Made:
    need_sizes(min_size, max_size)
    is_strategy = isinstance(alphabet, Generator)
    # Each alternative keeps its share of the draws, however few characters it has.
    chars = None if is_strategy and len([*alternatives(alphabet)]) > 1 else _alphabet(alphabet)
    if chars is None:
        char = alphabet._bind if is_strategy else nothing
        most = max_size if char is not nothing else None
        return mapped(listed(char, min_size, most, percents=CHARACTERS), _joined)

    def bind(source: Source) -> Draw[str]:
        up_to = partial(source.text, chars.alphabet, min_size)
        return mostly_short(source, min_size, max_size, up_to, CHARACTERS)

    return bind


@defines
def binary(*, min_size: int = 0, max_size: int | None = None) -> Made:
    need_sizes(min_size, max_size)
    return lambda source: mostly_short(
        source, min_size, max_size, partial(source.binary, min_size), CHARACTERS
    )


@defines
def from_regex(regex: Any, *, fullmatch: bool = False, alphabet: Any = None) -> Made:
    need(isinstance(fullmatch, bool), "from_regex got fullmatch={}.", fullmatch)
    chars = None
    if alphabet is not None:
        need(isinstance(re.compile(regex).pattern, str), "A pattern of bytes takes no alphabet.")
        need(bind := _alphabet(alphabet), "from_regex cannot tell the characters of {}.", alphabet)
        chars = Gen(bind, alphabet, "arbitrary")
    return Gen.regex(regex, fullmatch=fullmatch, chars=chars).resize(_REPEATS)


@defines
def domains(*, max_length: int = 255, max_element_length: int = 63) -> Made:
    need(max_length in range(4, 256), "max_length must be from 4 to 255.")
    need(max_element_length in range(1, 64), "max_element_length must be from 1 to 63.")

    def cut(domain: str) -> str:
        *labels, top = domain.split(".")
        return ".".join([*(label[:max_element_length].rstrip("-") for label in labels), top])

    return Gen.domain(max_size=max_length).map(cut)


@defines
def urls() -> Made:
    return Gen.url()


@defines
def emails(*, domains: Any = None) -> Made:
    if domains is None:
        return Gen.email()
    addresses = Gen.build(lambda it, at: f"{it.rpartition('@')[0]}@{at}", Gen.email(), domains)
    return addresses.filter(lambda address: len(address) <= _LONGEST_EMAIL)
