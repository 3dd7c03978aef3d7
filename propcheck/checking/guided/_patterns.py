"""Short texts that probably match a regular expression.

Unlike `Gen.regex`, this takes any pattern and promises nothing: a near miss is a good input too.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from propcheck.engine._bias import any_of
from propcheck.engine._domains import DIGITS, PUNCTUATION

_ANY = "aaabAZ0019  " + PUNCTUATION
_CATEGORIES = {
    "CATEGORY_DIGIT": DIGITS * 3 + "\u0663",
    "CATEGORY_SPACE": "    \t\n\n\r\x0c",
    "CATEGORY_WORD": "aaabeZ_019\xe9",
}
_EXTRA_REPEATS = (0, 0, 0, 0, 1, 1, 1, 2, 3)
_LONGEST = 200  # characters, after which optional parts are left out


@lru_cache(maxsize=512)
def _parsed(pattern: re.Pattern[Any]) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):
        return list(_parser.parse(pattern.pattern, pattern.flags & ~re.DEBUG))


def sample(pattern: re.Pattern[Any], random: Callable[[], float]) -> str:
    chars: list[str] = []
    groups: dict[int, list[str]] = {}

    def write(items: Any) -> None:
        for kind, value in getattr(items, "data", items):
            match kind.name:
                case "LITERAL":
                    chars.append(chr(value))
                case "NOT_LITERAL" | "ANY":
                    chars.append(any_of(_ANY, random))
                case "IN":
                    chars.append(_member(value, random))
                case "BRANCH":
                    write(any_of(value[1], random))
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    low, high, body = value
                    for _ in range(min(low + any_of(_EXTRA_REPEATS, random), high, _LONGEST)):
                        if len(chars) < _LONGEST:
                            write(body)
                case "SUBPATTERN":
                    start = len(chars)
                    write(value[3])
                    groups[value[0]] = chars[start:]
                case "ATOMIC_GROUP":
                    write(value)
                case "GROUPREF":
                    chars.extend(groups.get(value, ()))
                case "ASSERT" if random() < 0.5:  # What it looks at may be written elsewhere.
                    write(value[1])

    write(_parsed(pattern))
    return "".join(chars)


def _member(members: list[Any], random: Callable[[], float]) -> str:
    if members[0][0].name == "NEGATE":
        return any_of(_ANY, random)
    kind, value = any_of(members, random)
    match kind.name:
        case "LITERAL":
            return chr(value)
        case "RANGE":
            low, high = value
            return chr(any_of((low, high, low + int(random() * (high - low + 1))), random))
    return any_of(_CATEGORIES.get(value.name, _ANY), random)
