"""Text and bytes that match a regular expression.

The pattern is read by the standard library's own parser, so its syntax is exactly that of `re`.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from functools import cache, lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from propcheck.engine._domains import LAST_CODE, Alphabet
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import Bind
from propcheck.generators._collections import Sizes, lists
from propcheck.generators._combinators import filtered, mapped, together, weighted
from propcheck.generators._text import Chars, strings, without_surrogates
from propcheck.reporting._show import show

_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_CLASSES |= {f"NOT_{name}": escape.upper() for name, escape in _CLASSES.items()}
_UNSUPPORTED = {
    "ASSERT": "a lookahead or lookbehind",
    "ASSERT_NOT": "a negative lookahead or lookbehind",
    "FAILURE": "a negative lookahead that can never match",
    "GROUPREF_EXISTS": "a conditional group",
}


@cache
def _every_character() -> str:
    return array("I", range(LAST_CODE + 1)).tobytes().decode("utf-32", "surrogatepass")


@lru_cache(maxsize=1024)
def _matching(expression: str, flags: int, last: int) -> Chars | None:
    """Ask `re` which characters match, so that its rules for case and classes apply."""
    runs = re.compile(f"{expression}+", flags).finditer(_every_character(), 0, last + 1)
    ranges = without_surrogates((run.start(), run.end() - 1) for run in runs)
    return Chars(Alphabet(ranges, name=f"{expression}/{flags}/{last:x}")) if ranges else None


def _class_member(kind: Any, value: Any) -> str:
    match kind.name:
        case "NEGATE":
            return "^"
        case "LITERAL":
            return f"\\U{value:08x}"
        case "RANGE":
            return f"\\U{value[0]:08x}-\\U{value[1]:08x}"
    return _CLASSES[value.name.removeprefix("CATEGORY_")]


def _constant(text: str) -> Bind[str]:
    # It draws nothing, so only its span gives the shrinker a repeat to delete.
    return lambda source: source.span(Span.FIELDS, lambda: text)


class _Translator:
    """Turns parsed items into generators of text. Bytes are made as Latin-1 text."""

    def __init__(self, pattern: re.Pattern[Any]) -> None:
        self._pattern = pattern
        self._is_bytes = isinstance(pattern.pattern, bytes)
        self.groups = object()  # the key, in a source, of what each group has matched

    def _refusal(self, what: str) -> ValueError:
        return ValueError(
            f"Gen.regex cannot generate {show(self._pattern.pattern)}: it has {what}.\n"
            "Hint: generate from a simpler pattern, and .filter() with the full one."
        )

    def sequence(self, items: Sequence[Any], flags: int) -> Bind[str]:
        parts = [self._item(kind.name, value, flags) for kind, value in items]
        if len(parts) == 1:
            return parts[0]
        return mapped(lambda source: source.span(Span.FIELDS, together(parts, source)), "".join)

    def _item(self, kind: str, value: Any, flags: int) -> Bind[str]:
        match kind:
            case "LITERAL" if not flags & re.IGNORECASE:
                return _constant(chr(value))
            case "LITERAL" | "NOT_LITERAL":
                negation = "" if kind == "LITERAL" else "^"
                return self._chars(f"[{negation}\\U{value:08x}]", flags)
            case "ANY":
                return self._chars(".", flags)
            case "IN":
                members = "".join(_class_member(*member) for member in value)
                return self._chars(f"[{members}]", flags)
            case "BRANCH":
                options = [self.sequence(option, flags) for option in value[1]]
                return weighted([1] * len(options), options)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                low, high, body = value
                lengths = Sizes(low, None if high is _parser.MAXREPEAT else high)
                item = self.sequence(body, flags)
                if isinstance(item, Chars):
                    return strings(item, lengths)
                return mapped(lists(item, lengths), "".join)
            case "SUBPATTERN":
                number, added, removed, body = value
                removed |= re.ASCII if added & re.UNICODE else 0
                return self._group(number, self.sequence(body, (flags | added) & ~removed))
            case "ATOMIC_GROUP":
                return self.sequence(value, flags)
            case "GROUPREF":
                return lambda source: source.span(
                    Span.FIELDS, lambda: source.scratch[self.groups].get(value, "")
                )
            case "AT":
                return _constant("")
        raise self._refusal(_UNSUPPORTED.get(kind, kind))

    def _chars(self, expression: str, flags: int) -> Chars:
        flags |= re.ASCII if self._is_bytes else 0
        flags &= re.IGNORECASE | re.DOTALL | re.ASCII
        found = _matching(expression, int(flags), 255 if self._is_bytes else LAST_CODE)
        if found is None:
            raise self._refusal("a character class that nothing matches")
        return found

    def _group(self, number: int | None, body: Bind[str]) -> Bind[str]:
        def bind(source: Source) -> Draw[str]:
            draw = body(source)

            def remembered() -> str:
                text = source.scratch[self.groups][number] = draw()
                return text

            return remembered

        return body if number is None else bind


def matches(pattern: object) -> Bind[Any]:
    if not isinstance(pattern, str | bytes | re.Pattern):
        raise TypeError(
            f"Gen.regex needs a pattern, but got {show(pattern)}.\n"
            "Hint: pass a str, bytes, or the result of re.compile."
        )
    try:
        compiled: re.Pattern[Any] = re.compile(pattern)
        translator = _Translator(compiled)
        body = translator.sequence(_parser.parse(compiled.pattern, compiled.flags), compiled.flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"Gen.regex cannot read {show(pattern)}: {error}.\nHint: try it with re.compile."
        ) from None

    def bind(source: Source) -> Draw[Any]:
        draw = body(source)

        def whole() -> Any:
            source.scratch[translator.groups] = {}
            return draw().encode("latin-1") if isinstance(compiled.pattern, bytes) else draw()

        return source.span(Span.FIELDS, whole)

    # Anchors, word boundaries and atomic groups can rule out what their parts allow.
    return filtered(bind, compiled.fullmatch, f"pattern {show(compiled.pattern)}")
