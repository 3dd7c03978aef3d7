"""Strings that meet their constraints, by construction where a filter would starve."""

import re
from typing import Any

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._rules import Rules

# Hardly any text passes these as filters, so they choose the characters as well.
_ALPHABETS = {
    str.isdigit: ("0", "9"),
    str.isdecimal: ("0", "9"),
    str.isnumeric: ("0", "9"),
    str.islower: ("a", "z"),
    str.isupper: ("A", "Z"),
    str.isascii: ("\0", "\x7f"),
}


def strings(cls: Any, rules: Rules) -> Arbitrary[Any]:
    if patterns := rules.limits("pattern"):
        return _containing(patterns[0], **rules.remaining().take_sizes())
    predicates = rules.limits("func") + [str.isascii for on in rules.take("ascii_only") if on]
    alphabet = next((ends for test, ends in _ALPHABETS.items() if test in predicates), ())
    for kind, change in (("to_lower", str.lower), ("to_upper", str.upper)):
        if any(rules.limits(kind)):  # A change of case can change the length, so lengths stay on.
            sizes = rules.remaining().take_sizes()
            return Arbitrary.string(Gen.char(*alphabet), **sizes).map(change)
    return Arbitrary.string(Gen.char(*alphabet), **rules.take_sizes())


def _containing(pattern: Any, min_size: int, max_size: int | None) -> Arbitrary[str]:
    """Text with a match in it. The rules stay on, for the lengths and for anchors further in."""
    match, written = Gen.regex(pattern), re.compile(pattern).pattern
    reach = min_size + 10 if max_size is None else min(min_size + 10, max_size)
    # `.` is never a newline, before which `$` matches in Python but not in pydantic.
    margin = Gen.of("") | Gen.regex(f".{{0,{reach}}}")
    before = Gen.of("") if written.startswith(("^", r"\A")) else margin
    after = Gen.of("") if re.search(r"(?<!\\)(\$|\\[Zz])$", written) else margin
    return Arbitrary.tuple(before, match, after).map("".join)
