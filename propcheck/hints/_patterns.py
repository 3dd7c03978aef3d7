"""Text for a pattern. pydantic's are written for Rust's regex engine, and are translated first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.generators._regex import _every_character
from propcheck.hints._constraints import pydantic_test

_MARGIN = 10  # characters on each side of a match, beyond those that a length asks for
_TOKEN = re.compile(
    r"""(?P<flags>\(\?[a-zA-Z-]+\))
    | (?P<open>\( (?:\?P?<[^>]*> | \?[a-zA-Z-]*:)? )
    | (?P<repeat>(?:[*+?] | \{[^}]*\}) \??)
    | (?P<anchor>[$^] | \\b\{[a-z-]+\} | \\[AbBz<>])
    | (?P<set>\[ | \\[pPxuU]\{[^}]*\} | \\[pP].)
    | \\x.. | \\u.{4} | \\U.{8} | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"\\.|\[\^?\]?|\]", re.DOTALL)
_IGNORED = re.compile(r"(?:\s|#.*)*")
# What Python reads in another way in a class: inner classes, operations on sets, and some escapes.
_ONLY_RUST = re.compile(r"\[|&&|--|~~|\|\||\\[pP]|\\[xuU]\{")
# These allow at least what Rust's do, and pydantic has the last word on each value.
_ANCHORS = {r"\z": r"\Z", r"\<": r"\b", r"\>": r"\b", r"\b{start}": r"\b", r"\b{end}": r"\b"}


def matching(
    pattern: re.Pattern[Any], method: str, min_size: int, max_size: int | None
) -> Arbitrary[Any]:
    """Text that the `method` of `pattern` accepts. With "search", some may still be turned down."""
    return Gen.regex(pattern) if method != "search" else _with_margins(pattern, min_size, max_size)


def _with_margins(pattern: re.Pattern[str], min_size: int, max_size: int | None) -> Arbitrary[str]:
    reach = min_size + _MARGIN if max_size is None else min(min_size + _MARGIN, max_size)
    margin = Gen.of("") | Gen.regex(f".{{0,{reach}}}")
    before = Gen.of("") if pattern.pattern.startswith(("^", r"\A")) else margin
    after = Gen.of("") if re.search(r"(?<!\\)(\$|\\[Zz])$", pattern.pattern) else margin
    return Arbitrary.tuple(before, Gen.regex(pattern), after).map("".join)


@dataclass
class _Group:
    """A group that is being read."""

    opening: str
    flags: frozenset[str]
    items: list[str] = field(default_factory=list)
    # Rust's `(?i)` lasts to the end of its group. In Python each becomes a group, `(?i:`.
    switches: list[str] = field(default_factory=list)

    def text(self) -> str:
        return self.opening + "".join(self.items) + ")" * len(self.switches)


def as_python(pattern: str) -> str:
    """The same pattern for `re`. It must be one that pydantic accepts."""
    groups = [_Group("", frozenset("u"))]
    at, can_repeat = 0, False
    while True:
        group = groups[-1]
        if "x" in group.flags and (gap := _IGNORED.match(pattern, at)):
            at = gap.end()
        if not (token := _TOKEN.match(pattern, at)):
            return group.text()
        kind, text = token.lastgroup, token[0]
        if text == "[":
            text = pattern[at : _end_of_class(pattern, at)]
        if kind == "flags":
            group.flags, switch = _switched(group.flags, text[2:-1])
            if at == 0 and set(text[2:-1]) <= set("ims"):
                group.opening = text
            else:
                group.switches.append(switch)
                group.items.append(switch)
        elif kind == "open":
            flags, opening = _switched(group.flags, text[2:-1] if text[-1] == ":" else "")
            groups.append(_Group(opening if text[-1] == ":" else "(", flags))
        elif text == ")":
            groups[-2].items.append(groups.pop().text() + ")")
        elif text == "|":
            group.items.append(")" * len(group.switches) + "|" + "".join(group.switches))
        elif kind == "repeat":
            item = group.items.pop()
            group.items.append((item if can_repeat else f"(?:{item})") + "".join(text.split()))
        elif kind == "anchor":
            anchor = r"\z" if text == "$" and "m" not in group.flags else text
            group.items.append(_ANCHORS.get(anchor, "(?:)" if "half" in anchor else anchor))
        elif kind == "set" and (text[0] != "[" or "x" in group.flags or _ONLY_RUST.search(text, 1)):
            group.items.append(_spelt_out(text, group.flags))
        else:
            group.items.append(text)
        at, can_repeat = at + len(text), kind not in ("repeat", "anchor")


def _end_of_class(pattern: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(pattern, start):
        depth += {"[": 1, "]": -1}.get(bracket[0][0], 0)
        if not depth:
            break
    return bracket.end()


def _switched(flags: frozenset[str], change: str) -> tuple[frozenset[str], str]:
    """The flags after a change such as "i-s", and the opening of a Python group that has them."""
    on, _, off = change.partition("-")
    flags = (flags | set(on)) - set(off)
    added = "".join(flag for flag in "imsu" if flag in on) + "a" * ("u" in off)
    removed = "".join(flag for flag in "ims" if flag in off)
    return flags, f"(?{added}{'-' * bool(removed)}{removed}:"


def _spelt_out(expression: str, flags: frozenset[str]) -> str:
    on = "".join(flag for flag in "ix" if flag in flags)
    ranges = members(f"(?{on}{'' if 'u' in flags else '-u'}:{expression})")
    listed = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
    return f"(?-i:[{listed}])" if ranges else r"[^\s\S]"


@lru_cache(maxsize=256)
def members(expression: str) -> list[tuple[int, int]]:
    """The runs of code points that a class matches. pydantic is asked, so its tables apply."""
    has_any = pydantic_test("str", pattern=expression)
    has_only = pydantic_test("str", pattern=rf"\A{expression}*\z")
    runs: list[tuple[int, int]] = []
    for start, stop in ((0, 0xD800), (0xE000, 0x110000)):  # Rust's text has no surrogates.
        for low, high in _runs(start, stop, has_any, has_only):
            runs.append((runs.pop()[0] if runs and runs[-1][1] == low - 1 else low, high))
    return runs


def _runs(
    start: int, stop: int, has_any: Callable[[str], bool], has_only: Callable[[str], bool]
) -> Iterator[tuple[int, int]]:
    text = _every_character()[start:stop]
    if has_only(text):
        yield start, stop - 1
    elif has_any(text):
        middle = (start + stop) // 2
        yield from _runs(start, middle, has_any, has_only)
        yield from _runs(middle, stop, has_any, has_only)
