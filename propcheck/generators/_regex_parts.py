"""The parts of a pattern, each of which writes text of a length that it is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import inf
from typing import NamedTuple

from propcheck.engine._domains import Alphabet, Bound
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._collections import size_as_length

_MOST_BOUND = 2000  # bindings that one writer keeps, since each length asked for has its own


class Part(NamedTuple):
    """`bind(writer, low, high)` gives a draw that writes from `low` to `high` characters.

    It can miss, as `(ab)+` must when asked for five, so the whole text is measured at the end.
    """

    least: int
    most: Bound
    bind: Callable[[Writer, int, Bound], Draw[object]]
    steps: int = 1  # how much work its compulsory repeats can take
    alphabet: Alphabet | None = None  # if it is one character of a class


class Assertion(NamedTuple):
    """An anchor, a word boundary or a lookaround, which is tested once the text is whole."""

    pattern: re.Pattern[str]
    wanted: Part | None = None  # what a positive lookaround must see
    is_behind: bool = False
    reaches_end: bool = False


class Writer:
    """The text so far, for one binding of a pattern."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.bound = lru_cache(_MOST_BOUND)(lambda bind, low, high: bind(self, low, high))
        self.begin()

    def begin(self) -> None:
        self.length = 0
        self.pieces: list[str] = []
        self.alphabets: list[Alphabet | None] = []  # what else each piece could have been made of
        self.groups: dict[int, str] = {}
        self.assertions: list[tuple[int, Assertion]] = []

    def write(self, text: str, alphabet: Alphabet | None = None) -> None:
        self.length += len(text)
        self.pieces.append(text)
        self.alphabets.append(alphabet)

    def draw_of(self, part: Part, low: Bound, high: Bound) -> Draw[object]:
        """Bounds that rule nothing out become 0 and infinity, which is the quick case."""
        low = 0 if low <= part.least else min(low, part.most)
        high = inf if high >= part.most else max(high, low, part.least)
        draw: Draw[object] = self.bound(part.bind, low, high)
        return draw

    def _cells(self) -> list[tuple[str, Alphabet | None]]:
        pieces = zip(self.pieces, self.alphabets, strict=True)
        return [(char, alphabet) for piece, alphabet in pieces for char in piece]

    def mended(self, text: str) -> str:
        """Write what each lookaround wants over the text, where the classes there allow it."""
        assertions = self.assertions
        if all(not each.wanted or each.pattern.match(text, at) for at, each in assertions):
            return text
        cells = self._cells()
        for position, (pattern, wanted, is_behind, reaches_end) in assertions:
            if wanted is None or pattern.match(text, position):
                continue
            start = position - wanted.least if is_behind else position
            room = len(text) - start
            if start < 0 or wanted.least > room:
                break
            self.begin()
            self.draw_of(wanted, room if reaches_end else 0, room)()
            for at, (char, alphabet) in enumerate(self._cells()[:room], start):
                present, allowed = cells[at]
                if allowed and char in allowed and not (alphabet and present in alphabet):
                    cells[at] = char, allowed
            text = "".join([char for char, _ in cells])
        self.assertions = assertions
        return text


def _fixed(width: int, bind: Callable[[Writer], Draw[object]]) -> Part:
    return Part(width, width, lambda writer, low, high: bind(writer))


def literal(text: str) -> Part:
    # It draws nothing, so only its span gives the shrinker a repeat to delete.
    part = _fixed(len(text), lambda out: out.source.span(Span.FIELDS, lambda: out.write(text)))
    return part._replace(steps=max(1, len(text)))


def one_of_class(alphabet: Alphabet) -> Part:
    def bind(writer: Writer) -> Draw[object]:
        char = writer.source.char(alphabet)
        return lambda: writer.write(char(), alphabet)

    return _fixed(1, bind)._replace(alphabet=alphabet)


def asserted(assertion: Assertion) -> Part:
    def bind(writer: Writer) -> Draw[object]:
        return writer.source.span(
            Span.FIELDS, lambda: writer.assertions.append((writer.length, assertion))
        )

    return _fixed(0, bind)


def in_order(parts: Sequence[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    # What the parts from each position on can add up to.
    least = [*accumulate((part.least for part in reversed(parts)), initial=0)][::-1]
    most = [*accumulate((part.most for part in reversed(parts)), initial=0)][::-1]

    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        def measured() -> None:
            start = writer.length
            for after, part in enumerate(parts, 1):
                used = writer.length - start
                writer.draw_of(part, low - used - most[after], high - used - least[after])()

        def free() -> None:
            for draw in draws:
                draw()

        if low or high < inf:
            return writer.source.span(Span.FIELDS, measured)
        draws = [writer.draw_of(part, 0, inf) for part in parts]
        return writer.source.span(Span.FIELDS, free)

    return Part(least[0], most[0], bind, max(1, sum(part.steps for part in parts)))


def _extent(options: Sequence[Part], bind: Callable[[Writer, int, Bound], Draw[object]]) -> Part:
    least, most = min(part.least for part in options), max(part.most for part in options)
    return Part(least, most, bind, max(part.steps for part in options))


def either(options: Sequence[Part]) -> Part:
    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        fitting = [part for part in options if part.least <= high and part.most >= low] or options
        draws = [writer.draw_of(part, low, high) for part in fitting]
        return writer.source.either((1,) * len(draws), draws)

    return _extent(options, bind)


def _times(count: Bound, width: Bound) -> Bound:
    return count * width if count and width else 0


def repeated(body: Part, fewest: int, most: Bound) -> Part:
    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        source = writer.source
        first = max(fewest, -(-low // min(body.most, low))) if low else fewest
        last = most if high == inf else min(most, high // max(1, body.least))
        last = max(first, size_as_length(source) if last == inf else last)
        if alphabet := body.alphabet:
            text = source.text(alphabet, first, last)
            return lambda: writer.write(text(), alphabet)
        if not low and high == inf:
            return source.sequence(writer.draw_of(body, 0, inf), first, last)
        count = source.length(first, last)

        def measured() -> None:
            start = writer.length
            for left in reversed(range(count())):
                used = writer.length - start
                needed = low - used - _times(left, body.most)
                writer.draw_of(body, needed, high - used - left * body.least)()

        return source.span(Span.LIST, measured)

    return Part(fewest * body.least, _times(most, body.most), bind, max(1, fewest) * body.steps)


def group(number: int, body: Part) -> Part:
    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        draw = writer.draw_of(body, low, high)

        def remembered() -> None:
            start = len(writer.pieces)
            draw()
            writer.groups[number] = "".join(writer.pieces[start:])

        return remembered

    return body._replace(bind=bind, alphabet=None)


def reference(number: int, body: Part) -> Part:
    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        return writer.source.span(Span.FIELDS, lambda: writer.write(writer.groups[number]))

    return body._replace(bind=bind, alphabet=None)


def conditional(number: int, if_matched: Part, otherwise: Part) -> Part:
    def bind(writer: Writer, low: int, high: Bound) -> Draw[object]:
        yes, no = (writer.draw_of(part, low, high) for part in (if_matched, otherwise))
        return lambda: yes() if number in writer.groups else no()

    return _extent([if_matched, otherwise], bind)
