"""A document as HTML, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import assert_never

from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Graph,
    Lines,
    Listing,
    Phrase,
    Table,
    Tree,
    Values,
    as_lines,
    as_text,
)
from propcheck.reporting._svg import to_svg
from propcheck.reporting._text import value_lines

# A page does not say whether its theme is light or dark. So backgrounds are translucent, and each
# tone is mixed with the page's own text colour, which moves it the right way on both.
_STYLE = """
.propcheck { line-height: 1.5; overflow-wrap: anywhere }
.propcheck .plain { --tone: #888 }
.propcheck .good { --tone: #12a150 }
.propcheck .bad { --tone: #f0383f }
.propcheck .warn { --tone: #e08a00 }
.propcheck :is(span, g):is(.good, .bad, .warn) {
  color: color-mix(in srgb, var(--tone) 72%, currentColor) }
.propcheck span.warn { font-weight: 600 }
.propcheck td span.warn { background: #e08a0030; padding: 1px 6px; border-radius: 4px }
.propcheck span.muted { opacity: .72 }
.propcheck section { border-left: 3px solid var(--tone); padding: 2px 0 2px 12px; margin: 8px 0 }
.propcheck section > :not(:first-child) { margin: 8px 0 0 }
.propcheck p { white-space: pre-wrap; text-align: left }
.propcheck :is(pre, span.code, svg) {
  font-family: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; font-size: 12.5px }
.propcheck section > pre { background: #8882; color: inherit; padding: 8px 12px;
  border-radius: 4px; line-height: 1.45; white-space: pre; overflow-x: auto }
.propcheck section > table { border-collapse: collapse; table-layout: auto; width: auto;
  color: inherit; font-size: inherit; font-variant-numeric: tabular-nums }
.propcheck section table tbody tr:nth-child(n) { background: none }
.propcheck section table :is(th, td) { padding: 2px 16px 2px 0; text-align: left !important;
  vertical-align: baseline; white-space: pre-wrap }
.propcheck section table thead tr { border-bottom: 1px solid #8888 }
.propcheck section table .count { text-align: right !important; white-space: nowrap }
.propcheck .bar { height: .75em; min-width: 1px; border-radius: 2px; background: #3f8fe0 }
.propcheck figure { overflow-x: auto }
.propcheck svg { max-width: 100%; height: auto }
"""


def to_html(document: Document) -> str:
    # The "ignore" classes stop a notebook from reading dollar signs as mathematics.
    classes = "propcheck tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{_STYLE}</style>{_html(document)}</div>'


def _html(block: Block) -> str:
    match block:
        case Document(verdict, summary, blocks):
            headline = f"<b>{_span(verdict)}</b>{_span(summary and f': {summary}')}"
            body = "".join(map(_html, blocks))
            return f'<section class="{verdict.tone}"><div>{headline}</div>{body}</section>'
        case Lines(phrases):
            return _paragraph("p", as_lines(phrases))
        case Listing(phrases):
            return _paragraph("pre", as_lines(phrases))
        case Values():
            return _paragraph("pre", as_lines(list(value_lines(block, 88))))
        case Table(columns, rows):
            counts = block.count_columns()
            head = _cells("th", columns, counts)
            body = "".join(f"<tr>{_cells('td', row, counts)}</tr>" for row in rows)
            return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        case Bars():
            body = "".join(_bar_row(*row) for row in block.rows(width=240))
            return f"<table><tbody>{body}</tbody></table>"
        case Tree(parts, title):
            return _paragraph("p", [title]) + "".join(map(_html, parts))
        case Graph():
            return f"<figure>{to_svg(block)}</figure>"
        case _:
            assert_never(block)


def _paragraph(tag: str, lines: Sequence[Phrase]) -> str:
    return f"<{tag}>" + "\n".join(map(_span, lines)) + f"</{tag}>" if lines else ""


def _bar_row(name: str, count: int, share: str, length: float) -> str:
    figures = _cells("td", (name, count, share), (False, True, True))
    bar = f'<div class="bar" style="width:{length:.0f}px"></div>' if count else ""
    return f"<tr>{figures}<td>{bar}</td></tr>"


def _cells(tag: str, cells: Sequence[Phrase | int], counts: Sequence[bool]) -> str:
    openings = (f'<{tag} class="count">' if count else f"<{tag}>" for count in counts)
    return "".join(f"{o}{_span(cell)}</{tag}>" for o, cell in zip(openings, cells, strict=True))


def _span(phrase: Phrase | int) -> str:
    text, tone = as_text(phrase)
    return escape(text) if tone == "plain" else f'<span class="{tone}">{escape(text)}</span>'
