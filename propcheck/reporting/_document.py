"""What a report is made of. Every string in here is literal text, never markup."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

Tone: TypeAlias = Literal["plain", "good", "bad", "warn", "muted", "code"]


class Text(NamedTuple):
    text: str
    tone: Tone = "plain"


Phrase: TypeAlias = str | Text


class Lines(NamedTuple):
    """Sentences that belong together, each on a line of its own."""

    lines: Sequence[Phrase]


class Values(NamedTuple):
    """The user's own objects, pretty-printed under their names."""

    named: Sequence[tuple[str, object]]


class Table(NamedTuple):
    """Integer cells are counts, and line up on the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Phrase | int]]


class Bars(NamedTuple):
    """Counts, drawn as shares of `total`."""

    counts: Sequence[tuple[str, int]]
    total: int


class Document(NamedTuple):
    """A verdict, the rest of its sentence, and the details."""

    verdict: Text
    summary: str
    blocks: Sequence[Block] = ()


Block: TypeAlias = Lines | Values | Table | Bars | Document
