"""Text for a pattern. pydantic's are written for Rust's regex engine, and are translated first."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Bind
from propcheck.generators._regex import matches
from propcheck.generators._text import (
    Chars,
    Ranges,
    every_character,
    in_class,
    merged,
    without_surrogates,
)
from propcheck.hints._constraints import pydantic_test

_MARGIN = 10  # characters on each side of a match, beyond those that a length asks for
# Replay tokens know the characters of a margin by this name.
_ANY_CHARACTER = Chars(Alphabet(without_surrogates([(0, LAST_CODE)]), name="./0/10ffff"))
_ENDS = re.compile(r"(?<!\\)(\$|\\[Zz])$")
# Python's `$` allows a last newline. The others could take it very long to test on a poor match.
_NEEDS_CONTEXT = re.compile(r"\$|\\[bB]|\(\?<?[=!(]")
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


def matching(written: Any, method: str, min_size: int, max_size: int | None) -> Arbitrary[Any]:
    """Text that a compiled pattern's `method` accepts, or that pydantic's uncompiled one does."""
    rust = _Rust(pydantic_test("str", pattern=written)) if isinstance(written, str) else None
    pattern = re.compile(_as_python(written)) if rust else written
    pattern = _from_the_start(pattern) if method == "match" else pattern
    sizes: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
    exact = matches(pattern, fullmatch=method == "fullmatch", dialect=rust, **sizes)
    # Replay tokens hold the choices of a match that was drawn with no regard to its length or its
    # surroundings. So that is drawn first, and `exact` is drawn only if it does not fit.
    first: Bind[Any] | None
    if method == "fullmatch":
        first, accepts = matches(pattern), None
    else:
        first, accepts = (
            _with_margins(pattern, rust, **sizes),
            rust.accepts if rust else pattern.search,
        )
    most = math.inf if max_size is None else max_size

    def bind(source: Source) -> Draw[Any]:
        if first is None:
            return exact(source)
        attempt, instead = first(source), cache(lambda: exact(source))  # It may need the size.

        def draw() -> Any:
            text = attempt()
            fits = min_size <= len(text) <= most and (accepts is None or accepts(text))
            return text if fits else instead()()

        return source.span(Span.SCRIPT, draw)

    return Gen(bind, Gen, "regex", pattern, fullmatch=method == "fullmatch", **sizes)


def _from_the_start(pattern: re.Pattern[Any]) -> re.Pattern[Any]:
    """A pattern whose `search` is this one's `match`."""
    is_bytes = isinstance(pattern.pattern, bytes)
    text = pattern.pattern.decode("latin-1") if is_bytes else pattern.pattern
    text = re.sub(r"\A(\(\?[a-zA-Z]+\))+", "", text)  # These are among its flags.
    text = "\\A(?:" + text + ("\n)" if pattern.flags & re.VERBOSE else ")")
    return re.compile(text.encode("latin-1") if is_bytes else text, pattern.flags)


def _with_margins(
    pattern: re.Pattern[Any], rust: "_Rust | None", min_size: int, max_size: int | None
) -> Bind[str] | None:
    """A match with any text around it, unless that would leave out some text that is valid."""
    text = pattern.pattern
    if isinstance(text, bytes) or (not rust and _NEEDS_CONTEXT.search(text)):
        return None
    reach = min_size + _MARGIN if max_size is None else min(min_size + _MARGIN, max_size)
    margin = Arbitrary.string(Gen.char()._same(_ANY_CHARACTER, "arbitrary"), max_size=reach)
    items, nothing, sides = _parser.parse(text, pattern.flags), Gen.of(""), []
    for end, looks_anchored in ((0, text.startswith(("^", r"\A"))), (-1, _ENDS.search(text))):
        is_anchored = _is_anchored(items, end, pattern.flags)
        if looks_anchored and not is_anchored:
            return None
        sides.append(nothing if looks_anchored else nothing | (nothing if is_anchored else margin))
    # A match such as that of `\B-` may hold only within its margins, so it is not judged alone.
    match = nothing._same(matches(pattern, dialect=rust and _Rust(_anything)), "arbitrary")
    return Arbitrary.tuple(sides[0], match, sides[1]).map("".join)._bind


def _is_anchored(items: Any, end: int, flags: int) -> bool:
    """Whether every match starts the text, for an `end` of 0, or else finishes it."""
    if not items:
        return False
    kind, value = items[end]
    if kind is _parser.BRANCH:
        return all(_is_anchored(option, end, flags) for option in value[1])
    if kind is _parser.SUBPATTERN:
        return _is_anchored(value[3], end, (flags | value[1]) & ~value[2])
    anchor = "AT_END" if end else "AT_BEGINNING"
    names = [f"{anchor}_STRING"] if flags & re.MULTILINE else [f"{anchor}_STRING", anchor]
    return kind is _parser.AT and str(value) in names


def _anything(text: str) -> bool:
    return True


@dataclass(frozen=True)
class _Rust:
    """How Rust's engine reads a pattern. Its `\\w`, `\\d`, `\\s` and cases differ from Python's."""

    accepts: Callable[[str], bool]

    def ranges(self, expression: str, flags: int) -> Ranges:
        if flags & re.ASCII or not (flags & re.IGNORECASE or re.search(r"(?i)\\[dsw]", expression)):
            return in_class(expression, flags)
        on = "i" * bool(flags & re.IGNORECASE) + "s" * bool(flags & re.DOTALL)
        return _members(f"(?{on}:{expression})")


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


def _as_python(pattern: str) -> str:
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
    ranges = _members(f"(?{on}{'' if 'u' in flags else '-u'}:{expression})")
    listed = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
    return f"(?-i:[{listed}])" if ranges else r"[^\s\S]"


@lru_cache(maxsize=256)
def _members(expression: str) -> Ranges:
    """The code points that a class matches. pydantic is asked, so that its tables apply."""
    has_any = pydantic_test("str", pattern=expression)
    has_only = pydantic_test("str", pattern=rf"\A{expression}*\z")
    characters = every_character()

    def runs(low: int, high: int) -> Iterator[tuple[int, int]]:
        if has_only(text := characters[low : high + 1]):
            yield low, high
        elif has_any(text):
            middle = (low + high) // 2
            yield from runs(low, middle)
            yield from runs(middle + 1, high)

    return merged(run for ends in _ANY_CHARACTER.alphabet.ranges for run in runs(*ends))
