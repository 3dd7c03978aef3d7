"""Characters and strings."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source
from propcheck.generators._base import Bind, need_order
from propcheck.generators._collections import Sizes, lists
from propcheck.generators._combinators import mapped
from propcheck.reporting._show import show

_SURROGATES = range(0xD800, 0xE000)


class Chars:
    """A `Bind[str]` that shows its alphabet, so that a string of them can be drawn in one go."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def __call__(self, source: Source) -> Draw[str]:
        return source.char(self.alphabet)


def without_surrogates(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Most code cannot encode them, so they come only when nothing else was asked for."""
    ranges = list(ranges)
    halves = [
        half
        for low, high in ranges
        for half in ((low, min(high, _SURROGATES.start - 1)), (max(low, _SURROGATES.stop), high))
    ]
    return [(low, high) for low, high in halves if low <= high] or ranges


@cache
def _category_runs() -> list[tuple[str, int, int]]:
    import unicodedata

    runs, start = [], 0
    for category, run in groupby(map(unicodedata.category, map(chr, range(LAST_CODE + 1)))):
        end = start + len(list(run))
        runs.append((category, start, end - 1))
        start = end
    return runs


@lru_cache(maxsize=256)
def _chars(call: str, low: int, high: int, categories: tuple[str, ...] | None) -> Chars:
    if categories is None:
        return Chars(Alphabet(without_surrogates([(low, high)])))
    known = sorted({name for name, _, _ in _category_runs()})
    if unknown := sorted(set(categories) - {*known, *(name[0] for name in known)}):
        raise ValueError(
            f"{call} got the unknown Unicode category {show(unknown[0])}.\n"
            f"Hint: use one of {', '.join(known)}, or a first letter for all that share it."
        )
    ranges = [
        (max(first, low), min(last, high))
        for name, first, last in _category_runs()
        if name.startswith(categories) and first <= high and last >= low
    ]
    if not ranges:
        raise ValueError(
            f"{call} has no character from {chr(low)!a} to {chr(high)!a} "
            f"in the categories {show(list(categories))}.\n"
            "Hint: widen the bounds or the categories."
        )
    ranges = ranges if "Cs" in categories else without_surrogates(ranges)
    return Chars(Alphabet(ranges, name=f"{low:x}:{high:x}:{','.join(categories)}"))


def _code_point(call: str, bound: object, missing: int) -> int:
    if bound is None:
        return missing
    if not isinstance(bound, str) or len(bound) != 1:
        raise (ValueError if isinstance(bound, str) else TypeError)(
            f"{call} needs single characters for bounds, but got {show(bound)}.\n"
            "Hint: write a character such as 'a', or chr(n) for a code point."
        )
    return ord(bound)


def _names(call: str, categories: Any) -> tuple[str, ...]:
    is_one = isinstance(categories, str) or not isinstance(categories, Iterable)
    names = [categories] if is_one else list(categories)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(
            f"{call} needs the names of Unicode categories, but got {show(categories)}.\n"
            "Hint: write categories=['Lu', 'Nd'], say."
        )
    return tuple(sorted(names))


def chars(
    call: str, min_value: object, max_value: object, categories: Iterable[str] | None = None
) -> Chars:
    low, high = _code_point(call, min_value, 0), _code_point(call, max_value, LAST_CODE)
    need_order(call, min_value, max_value)
    return _chars(call, low, high, None if categories is None else _names(call, categories))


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
