"""A document for rich, which fits it to the terminal and decides about colour."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil
from typing import assert_never

import rich.table
import rich.text
import rich.tree
from rich.console import ConsoleOptions, Group, RenderableType
from rich.highlighter import ReprHighlighter
from rich.padding import Padding

from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Graph,
    Lines,
    Listing,
    Phrase,
    Table,
    Text,
    Tone,
    Tree,
    Values,
    as_lines,
    as_text,
)
from propcheck.reporting._text import encodable, value_lines

_STYLES: dict[Tone, str] = {
    "plain": "",
    "good": "green",
    "bad": "red",
    "warn": "bold yellow",
    "muted": "dim",
    "code": "cyan",
}


def to_rich(block: Block, options: ConsoleOptions) -> Iterator[RenderableType]:
    match block:
        case Document(verdict, summary, blocks):
            headline = _text(verdict, options)
            headline.stylize("bold")
            yield rich.text.Text.assemble(headline, _text(summary and f": {summary}", options))
            for inner in blocks:
                if parts := list(to_rich(inner, _narrower(options, 2))):
                    yield Padding(Group(*parts), (1, 0, 0, 2), expand=False)
        case Lines(phrases) | Listing(phrases):
            yield from (_text(line, options) for line in as_lines(phrases))
        case Values():
            for line in value_lines(block, options.max_width - 2):
                yield Padding(ReprHighlighter()(_text(line, options)), (0, 0, 0, 2), expand=False)
        case Table(columns, rows):
            table = _grid(block.count_columns())
            table.add_row(*(_text(name, options) for name in columns), style="bold")
            for row in rows:
                table.add_row(*(_text(cell, options) for cell in row))
            yield table
        case Bars():
            table = _grid([False, True, True, False])
            mark, width = "#" if options.ascii_only else "■", min(30, options.max_width // 4)
            for name, count, share, length in block.rows(width):
                bar = Text(mark * ceil(length), "code")
                table.add_row(*(_text(cell, options) for cell in (name, count, share, bar)))
            yield table
        case Tree(branches, title):
            tree = rich.tree.Tree(_text(title, options), guide_style="dim")
            for branch in branches:
                tree.add(Group(*to_rich(branch, _narrower(options, 4))))
            yield tree
        case Graph():
            pass
        case _:
            assert_never(block)


def _text(phrase: Phrase | int, options: ConsoleOptions) -> rich.text.Text:
    """rich reads markup in a `str`, but never in a `Text`."""
    text, tone = as_text(phrase)
    return rich.text.Text(encodable(text, options.encoding), _STYLES[tone], overflow="fold")


def _grid(to_right: list[bool]) -> rich.table.Table:
    table = rich.table.Table.grid(padding=(0, 2))
    for right in to_right:
        table.add_column(justify="right" if right else "left", overflow="fold")
    return table


def _narrower(options: ConsoleOptions, indent: int) -> ConsoleOptions:
    return options.update_width(options.max_width - indent)
