"""A document as plain text. The layout adds only ASCII, so it suits any log."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from math import ceil
from typing import assert_never

from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Graph,
    Lines,
    Listing,
    Table,
    Tree,
    Values,
    as_lines,
    as_text,
    printable,
)
from propcheck.reporting._show import assignments

_WIDTH = 96
_BAR_WIDTH = 30


def to_text(document: Document) -> str:
    return "\n".join(line.rstrip() for line in _lines(document))


def encodable(text: str, encoding: str | None) -> str:
    """Spell out the characters that a stream with this encoding would refuse."""
    return text.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Document(verdict, summary, blocks):
            yield printable(f"{verdict.text}: {summary}" if summary else verdict.text)
            for inner in blocks:
                if lines := list(_lines(inner)):
                    yield ""
                    yield from _indented(lines, "  ", "  ")
        case Lines(phrases) | Listing(phrases):
            yield from (line.text for line in as_lines(phrases))
        case Values():
            yield from _indented(value_lines(block, _WIDTH - 4), "  ", "  ")
        case Table(names, rows):
            cells = [[as_text(cell).text for cell in row] for row in (names, *rows)]
            yield from _aligned(cells, block.count_columns())
        case Bars():
            cells = [
                [printable(name), f"{count:,}", share, "#" * ceil(length)]
                for name, count, share, length in block.rows(_BAR_WIDTH)
            ]
            yield from _aligned(cells, [False, True, True, False])
        case Tree(parts, title):
            yield printable(title)
            for number, part in enumerate(parts, 1):
                branch, trunk = ("`- ", "   ") if number == len(parts) else ("|- ", "|  ")
                yield from _indented(_lines(part), branch, trunk)
        case Graph():
            pass
        case _:
            assert_never(block)


def _indented(lines: Iterable[str], first: str, rest: str) -> Iterator[str]:
    return ((rest if number else first) + line for number, line in enumerate(lines))


def _aligned(rows: list[list[str]], to_right: list[bool]) -> Iterator[str]:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, to_right, strict=True)
        yield "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells)


def columns(text: str) -> int:
    """How wide a terminal draws the text."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def value_lines(block: Values, width: int) -> Iterator[str]:
    """The lines of `name = value` for each value, with any remark as a comment."""
    for position, named in enumerate(block.named):
        *lines, last = assignments([named], width)
        yield from lines
        yield f"{last}  # {block.remarks[position]}" if position in block.remarks else last
