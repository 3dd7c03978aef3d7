"""What a report is made of. Every string in here is literal text, never markup."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

Tone: TypeAlias = Literal["plain", "good", "bad", "warn", "muted", "code"]


class Text(NamedTuple):
    text: str
    tone: Tone = "plain"


Phrase: TypeAlias = str | Text


class Lines(NamedTuple):
    """Sentences that belong together, each on a line of its own."""

    lines: Sequence[Phrase]


class Listing(NamedTuple):
    """Source code, and other lines whose columns matter: set in a fixed-width font."""

    lines: Sequence[Phrase]


class Values(NamedTuple):
    """The user's own objects, pretty-printed under their names."""

    named: Sequence[tuple[str, object]]
    remarks: Mapping[int, str] = {}  # comments on some of them, by position


class Table(NamedTuple):
    """Integer cells are counts, and line up on the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Phrase | int]]

    def count_columns(self) -> list[bool]:
        """Whether each column holds counts."""
        return [any(isinstance(row[i], int) for row in self.rows) for i in range(len(self.columns))]


class Bars(NamedTuple):
    """Counts, drawn as shares of `total`."""

    counts: Sequence[tuple[str, int]]
    total: int

    def rows(self, width: int) -> list[tuple[str, int, str, float]]:
        """Each name, count and share, and the length of its bar.

        The largest count gets the full `width`, so that small shares still differ.
        """
        full = max([1, *(count for _, count in self.counts)])
        return [(name, n, share(n, self.total), width * n / full) for name, n in self.counts]


class Graph(NamedTuple):
    """A drawing, which only HTML shows.

    An edge is `(source, target, label)`, by position in `nodes`. The first `roots` nodes are
    where the graph starts.
    """

    nodes: Sequence[Phrase]
    edges: Sequence[tuple[int, int, Phrase]]
    roots: int = 1


class Tree(NamedTuple):
    """The reports of the parts of a whole, as branches."""

    parts: Sequence[Document]
    title: str = "Parts"


class Document(NamedTuple):
    """A verdict, the rest of its sentence, and the details."""

    verdict: Text
    summary: str
    blocks: Sequence[Block] = ()


Block: TypeAlias = Lines | Listing | Values | Table | Bars | Graph | Tree | Document


def as_text(phrase: Phrase | int) -> Text:
    """A phrase or a count with its tone, safe to write to a terminal."""
    if isinstance(phrase, int):
        return Text(f"{phrase:,}")
    text, tone = Text(phrase) if isinstance(phrase, str) else phrase
    return Text(printable(text), tone)


def as_lines(phrases: Sequence[Phrase]) -> list[Text]:
    """The phrases as `as_text` gives them, with each split at its line breaks."""
    texts = (Text(phrase) if isinstance(phrase, str) else phrase for phrase in phrases)
    return [Text(printable(line), tone) for text, tone in texts for line in text.split("\n")]


def named_draws(draws: Iterable[tuple[str, object]]) -> list[tuple[str, object]]:
    """Each value under its label, or else under its number."""
    return [(label or f"draw {number}", value) for number, (label, value) in enumerate(draws, 1)]


def printable(text: str) -> str:
    """Spell out control codes, line breaks and lone surrogates as Python would."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def share(count: int, total: int) -> str:
    """A percentage that reads 0% only for none, and 100% only for all."""
    percent = f"{count / (total or 1):.0%}"
    if percent == "0%" and count:
        return "<1%"
    return ">99%" if percent == "100%" and count < total else percent


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count and its noun, as in "1 step" and "1,200 steps"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
