"""The two sides of a comparison, and where they differ."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Sequence

from propcheck.reporting._document import Phrase, Text, Tone
from propcheck.reporting._text import columns
from propcheck.reporting._values import pretty, show

_WIDTH = 80
_OBVIOUS = 24  # In values shorter than this, the eye finds the difference unaided.
_DIFF_LIMIT = 100_000
_MAX_LINES = 30
_TONES: dict[str, Tone] = {"-": "bad", "+": "good", " ": "plain"}


def comparison_lines(left: object, right: object, *, diff: bool) -> list[Phrase]:
    """Both values, and with `diff` the places where they are not alike."""
    one, other = show(left, 2 * _WIDTH), show(right, 2 * _WIDTH)
    lines: list[Phrase] = [f"left:  {one}", f"right: {other}"]
    longest = max(len(one), len(other))
    if not diff:
        return lines
    if longest > _WIDTH:
        return lines + _diff(pretty(left, 0, _DIFF_LIMIT), pretty(right, 0, _DIFF_LIMIT))
    if one == other:
        lines.append(Text("They print alike, but are not equal.", "muted"))
        return lines
    at = _alike(one, other)
    if at and longest >= _OBVIOUS:
        lines.append(Text(" " * columns(f"right: {one[:at]}") + "^", "bad"))
    if not (pair := one[at : at + 1] + other[at : at + 1]).isascii():
        # Different characters can look the same, as the micro sign and the Greek mu do.
        names = (f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() for char in pair)
        lines.append(Text(f"They first differ at {' and '.join(names)}.", "muted"))
    return lines


def _diff(left: list[str], right: list[str]) -> list[Phrase]:
    row = min(_alike(left, right), len(left) - 1, len(right) - 1)
    if left != right and (column := _alike(left[row], right[row])) > _WIDTH - _OBVIOUS:
        # Two long strings, say: start each just before they part.
        left[row], right[row] = ("..." + side[row][column - _OBVIOUS :] for side in (left, right))
    # The first three lines name the files and the first hunk.
    changes = list(difflib.unified_diff(left, right, n=2, lineterm=""))[3:]
    lines = [_diff_line(line) for line in changes[:_MAX_LINES]]
    if len(changes) > _MAX_LINES:
        lines.append(Text("  ... (and more)", "muted"))
    return [Text("diff (- left, + right):", "muted"), *lines] if lines else []


def _diff_line(line: str) -> Text:
    if line.startswith("@"):
        return Text("  ...", "muted")
    cut = "..." if len(line) > _WIDTH else ""
    return Text(f"{line[0]} {line[1:_WIDTH]}{cut}", _TONES[line[0]])


def _alike(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters or lines the two have in common at their start."""
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
