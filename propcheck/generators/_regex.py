"""Text and bytes that match a regular expression.

The pattern is read by the standard library's own parser, so its syntax is exactly that of `re`.
Each part becomes a `_Term`, which writes text of a length that it is asked for. That matches by
construction, so only its assertions are tested. A whole match could take exponential time.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, groupby
from math import inf
from operator import is_not
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple, Protocol

from propcheck.engine._domains import LAST_CODE, Alphabet, Bound
from propcheck.engine._source import Draw, Source, Span
from propcheck.generators._base import MOST_ITEMS, Bind
from propcheck.generators._collections import Sizes, need_room, size_as_length, sizes
from propcheck.generators._combinators import filtered
from propcheck.generators._text import Chars, Ranges, common, in_class, without_surrogates
from propcheck.reporting._show import show

_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_CLASSES |= {f"NOT_{name}": escape.upper() for name, escape in _CLASSES.items()}
_LAST_BYTE = 0xFF
_SHORT = 8  # text of this length is matched quickly, however a pattern backtracks
_MOST_BOUND = 2000  # bindings that one writer keeps, since each length asked for has its own


class _Term(NamedTuple):
    """`bind(writer, low, high)` gives a draw that writes from `low` to `high` characters.

    It can miss, as `(ab)+` must when asked for five, so the whole text is measured at the end.
    """

    least: int
    most: Bound
    bind: Callable[[_Writer, int, Bound], Draw[object]]
    steps: int = 1  # how much work its compulsory repeats can take
    alphabet: Alphabet | None = None  # if it is one character of a class


class _Assertion(NamedTuple):
    """An anchor, a word boundary or a lookaround, which is tested once the text is whole."""

    pattern: re.Pattern[str]
    wanted: _Term | None = None  # what a positive lookaround must see
    is_behind: bool = False
    reaches_end: bool = False


class _Writer:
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
        self.assertions: list[tuple[int, _Assertion]] = []

    def write(self, text: str, alphabet: Alphabet | None = None) -> None:
        self.length += len(text)
        self.pieces.append(text)
        self.alphabets.append(alphabet)

    def draw_of(self, part: _Term, low: Bound, high: Bound) -> Draw[object]:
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


def _fixed(width: int, bind: Callable[[_Writer], Draw[object]]) -> _Term:
    return _Term(width, width, lambda writer, low, high: bind(writer))


def _literal(text: str) -> _Term:
    # It draws nothing, so only its span gives the shrinker a repeat to delete.
    part = _fixed(len(text), lambda out: out.source.span(Span.FIELDS, lambda: out.write(text)))
    return part._replace(steps=max(1, len(text)))


def _one_of_class(alphabet: Alphabet) -> _Term:
    def bind(writer: _Writer) -> Draw[object]:
        char = writer.source.char(alphabet)
        return lambda: writer.write(char(), alphabet)

    return _fixed(1, bind)._replace(alphabet=alphabet)


def _asserted(assertion: _Assertion) -> _Term:
    def bind(writer: _Writer) -> Draw[object]:
        return writer.source.span(
            Span.FIELDS, lambda: writer.assertions.append((writer.length, assertion))
        )

    return _fixed(0, bind)


def _in_order(parts: Sequence[_Term]) -> _Term:
    if len(parts) == 1:
        return parts[0]
    # What the parts from each position on can add up to.
    least = [*accumulate((part.least for part in reversed(parts)), initial=0)][::-1]
    most = [*accumulate((part.most for part in reversed(parts)), initial=0)][::-1]

    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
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

    return _Term(least[0], most[0], bind, max(1, sum(part.steps for part in parts)))


def _extent(options: Sequence[_Term], bind: Callable[[_Writer, int, Bound], Draw[object]]) -> _Term:
    least, most = min(part.least for part in options), max(part.most for part in options)
    return _Term(least, most, bind, max(part.steps for part in options))


def _either(options: Sequence[_Term]) -> _Term:
    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
        fitting = [part for part in options if part.least <= high and part.most >= low] or options
        draws = [writer.draw_of(part, low, high) for part in fitting]
        return writer.source.either((1,) * len(draws), draws)

    return _extent(options, bind)


def _times(count: Bound, width: Bound) -> Bound:
    return count * width if count and width else 0


def _repeated(body: _Term, fewest: int, most: Bound) -> _Term:
    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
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

    return _Term(fewest * body.least, _times(most, body.most), bind, max(1, fewest) * body.steps)


def _group(number: int, body: _Term) -> _Term:
    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
        draw = writer.draw_of(body, low, high)

        def remembered() -> None:
            start = len(writer.pieces)
            draw()
            writer.groups[number] = "".join(writer.pieces[start:])

        return remembered

    return body._replace(bind=bind, alphabet=None)


def _reference(number: int, body: _Term) -> _Term:
    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
        return writer.source.span(Span.FIELDS, lambda: writer.write(writer.groups[number]))

    return body._replace(bind=bind, alphabet=None)


def _conditional(number: int, if_matched: _Term, otherwise: _Term) -> _Term:
    def bind(writer: _Writer, low: int, high: Bound) -> Draw[object]:
        yes, no = (writer.draw_of(part, low, high) for part in (if_matched, otherwise))
        return lambda: yes() if number in writer.groups else no()

    return _extent([if_matched, otherwise], bind)


_EMPTY = _literal("")
_NEVER = _asserted(_Assertion(re.compile("(?!)")))


class Dialect(Hashable, Protocol):
    """Another engine's reading of a pattern that `re` can parse."""

    def ranges(self, expression: str, flags: int) -> Ranges:
        """The characters that one class matches."""

    def accepts(self, text: str) -> object:
        """Whether the whole pattern matches."""


class _Impossible(Exception):
    """No text matches this part of the pattern."""


@lru_cache(maxsize=1024)
def _alphabet(
    expression: str, flags: int, last: int, dialect: Dialect | None, within: Alphabet | None
) -> Alphabet | None:
    ranges = (dialect.ranges if dialect else in_class)(expression, flags)
    ranges = common(ranges, list(within.ranges) if within else [(0, last)])
    name = f"{expression}/{flags}/{last:x}{within.signature if within else ''}"
    return Alphabet(without_surrogates(ranges), name=name) if ranges else None


def _class_member(kind: Any, value: Any) -> str:
    match kind.name:
        case "NEGATE":
            return "^"
        case "LITERAL":
            return f"\\U{value:08x}"
        case "RANGE":
            return f"\\U{value[0]:08x}-\\U{value[1]:08x}"
    return _CLASSES[value.name.removeprefix("CATEGORY_")]


def _anchor(items: Sequence[Any], end: int, flags: int) -> str:
    """The anchor at one end of the items, unless it matches at every line."""
    kind, value = items[end] if items else (None, None)
    name = str(value) if kind is _parser.AT else ""
    return "" if flags & re.MULTILINE and not name.endswith("_STRING") else name


class _Translator:
    """Turns parsed items into terms. Bytes are made as Latin-1 text."""

    def __init__(
        self, pattern: re.Pattern[Any], dialect: Dialect | None, within: Alphabet | None
    ) -> None:
        self.items = _parser.parse(pattern.pattern, pattern.flags)
        self._is_bytes = isinstance(pattern.pattern, bytes)
        self._dialect, self._within = dialect, within
        self._kinds = set(re.findall(r"[A-Z_]+", repr(self.items)))
        self._has_references = bool(self._kinds & {"GROUPREF", "GROUPREF_EXISTS"})
        self._groups: dict[int, _Term] = {}
        self._looked_at: set[int] = set()  # the groups inside lookarounds, which write nothing

    @property
    def needs_matching(self) -> bool:
        """Whether its parts depend on each other in ways that only a real match can test."""
        is_atomic = self._kinds & {"ATOMIC_GROUP", "POSSESSIVE_REPEAT"}
        return bool(is_atomic or (self._has_references and self._kinds & {"ASSERT", "ASSERT_NOT"}))

    def sequence(self, items: Sequence[Any], flags: int) -> _Term:
        made = []
        is_exact = not flags & re.IGNORECASE and not self._within
        for is_text, run in groupby(items, lambda item: is_exact and item[0] is _parser.LITERAL):
            if is_text:
                made.append(_literal("".join(chr(code) for _, code in run)))
            else:
                made += [self._item(kind, value, flags) for kind, value in run]
        return _in_order(made)

    def _possible(self, items: Sequence[Any], flags: int) -> _Term | None:
        try:
            return self.sequence(items, flags)
        except _Impossible:
            return None

    def _item(self, kind: Any, value: Any, flags: int) -> _Term:
        match kind.name:
            case "LITERAL" | "NOT_LITERAL":
                negation = "" if kind.name == "LITERAL" else "^"
                return self._class(f"[{negation}\\U{value:08x}]", flags)
            case "ANY":
                return self._class(".", flags)
            case "IN":
                members = "".join(_class_member(*member) for member in value)
                return self._class(f"[{members}]", flags)
            case "BRANCH":
                if options := [part for each in value[1] if (part := self._possible(each, flags))]:
                    return _either(options)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                low, high, items = value
                if body := self._possible(items, flags):
                    return _repeated(body, low, inf if high is _parser.MAXREPEAT else high)
                if not low:
                    return _EMPTY
            case "SUBPATTERN":
                number, added, removed, items = value
                removed |= re.ASCII if added & re.UNICODE else 0
                removed |= re.UNICODE if added & re.ASCII else 0
                body = self.sequence(items, (flags | added) & ~removed)
                if number is None or not self._has_references:
                    return body
                self._groups[number] = body
                return _group(number, body)
            case "ATOMIC_GROUP":
                return self.sequence(value, flags)
            case "GROUPREF" if value in self._groups:
                body = self._groups[value]
                unmatched = body if value in self._looked_at else _NEVER
                part = _conditional(value, _reference(value, body), unmatched)
                return part._replace(least=body.least)
            case "GROUPREF_EXISTS":
                number, *arms = value
                yes, no = (self._possible(arm or [], flags) or _NEVER for arm in arms)
                is_unknown = number in self._looked_at
                return _either([yes, no]) if is_unknown else _conditional(number, yes, no)
            case "AT" | "ASSERT" | "ASSERT_NOT":
                return self._assertion(kind, value, flags)
        raise _Impossible

    def _class(self, expression: str, flags: int) -> _Term:
        flags |= re.ASCII if self._is_bytes else 0
        flags &= re.IGNORECASE | re.DOTALL | re.ASCII
        last = _LAST_BYTE if self._is_bytes else LAST_CODE
        if alphabet := _alphabet(expression, int(flags), last, self._dialect, self._within):
            return _one_of_class(alphabet)
        raise _Impossible

    def _assertion(self, kind: Any, value: Any, flags: int) -> _Term:
        state = copy.copy(self.items.state)
        state.flags = int(flags)
        assertion = _Assertion(_compiler.compile(_parser.SubPattern(state, [(kind, value)])))
        if kind.name == "ASSERT":
            direction, items = value
            known = set(self._groups)
            wanted = self.sequence(items, flags)
            self._looked_at |= set(self._groups) - known
            reaches_end = _anchor(items, -1, flags).startswith("AT_END")
            assertion = _Assertion(assertion.pattern, wanted, direction < 0, reaches_end)
        # Taken out of the pattern, it would not see the groups that it refers to.
        return _EMPTY if "GROUPREF" in repr(value) else _asserted(assertion)

    def whole(self, flags: int, *, fullmatch: bool) -> tuple[_Term, int, Bound]:
        """The pattern and any margins, with the lengths that its first lookaheads allow."""
        items = list(self.items)
        is_at_start = _anchor(items, 0, flags).startswith("AT_BEGINNING")
        items = items[is_at_start:]
        end = _anchor(items, -1, flags)
        is_at_end = end.startswith("AT_END")
        made = [self.sequence(items[: len(items) - is_at_end], flags)]
        if not fullmatch:
            anything = self._possible(_parser.parse(".+"), re.DOTALL) or _EMPTY
            newline = self._possible(_parser.parse("\n"), 0) or _EMPTY
            if not is_at_start:
                made.insert(0, _either([_EMPTY, anything]))
            if end != "AT_END_STRING":
                made.append(_either([_EMPTY, newline if is_at_end else anything]))
        low, high = 0, inf
        for kind, value in items:
            if kind is not _parser.ASSERT or value[0] < 0:
                break
            least, most = value[1].getwidth()
            low = max(low, least)
            is_to_end = _anchor(value[1], -1, flags).startswith("AT_END")
            if is_to_end and (fullmatch or is_at_start) and most < MOST_ITEMS:
                high = min(high, most + 1)  # `$` also matches before a last newline
        return _in_order(made), low, high


def _refusal(pattern: object, reason: str, hint: str) -> ValueError:
    return ValueError(f"Gen.regex cannot generate {show(pattern)}: {reason}.\nHint: {hint}.")


def _between(low: int, high: Bound) -> str:
    return f"{low} or more" if high == inf else f"{low} to {high}"


def _within(chars: Bind[str] | None, pattern: object) -> Alphabet | None:
    if chars is None:
        return None
    if not isinstance(chars, Chars) or isinstance(getattr(pattern, "pattern", pattern), bytes):
        raise TypeError(
            "Gen.regex needs chars= to be a plain Gen.char(...), and the pattern to be text.\n"
            "Hint: Gen.char takes exclude=, and Gen.char(categories=[], include='abc') is a few."
        )
    return chars.alphabet


class _Matches:
    """A `Bind` of matching text, or of `None` where an attempt missed."""

    def __init__(
        self,
        pattern: Any,
        fullmatch: bool,
        lengths: Sizes,
        within: Alphabet | None,
        dialect: Dialect | None,
    ) -> None:
        self._arguments = pattern, fullmatch, lengths, within, dialect
        try:
            compiled: re.Pattern[Any] = re.compile(pattern)
            translator = _Translator(compiled, dialect, within)
            whole, low, high = translator.whole(compiled.flags, fullmatch=fullmatch)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(
                f"Gen.regex cannot read {show(pattern)}: {error}.\nHint: try it with re.compile."
            ) from None
        except _Impossible:
            reason = "it has a character class that nothing matches, or a test that never holds"
            raise _refusal(pattern, reason, "correct the pattern, or widen chars=") from None
        low, high = max(low, lengths.low), high if lengths.high is None else min(high, lengths.high)
        if max(whole.steps, low) > MOST_ITEMS:
            reason = f"it needs more than {MOST_ITEMS:,} repeats or characters, which is the limit"
            raise _refusal(pattern, reason, "generate a short piece, and repeat it with .map()")
        if max(low, whole.least) > min(high, whole.most):
            has, needs = _between(whole.least, whole.most), _between(low, high)
            reason = f"it matches {has} characters, and {needs} are needed"
            raise _refusal(pattern, reason, "change min_size, max_size or the pattern")
        self._whole, self._low, self._high, self._dialect = whole, low, high, dialect
        self._is_bytes = isinstance(compiled.pattern, bytes)
        self._match = compiled.fullmatch if fullmatch else compiled.search
        self._needs_matching = translator.needs_matching

    def __reduce__(self) -> tuple[Any, ...]:
        return _Matches, self._arguments  # its assertions were compiled from no text

    def _holds(self, writer: _Writer, text: str, value: str | bytes) -> object:
        if self._dialect:
            return self._dialect.accepts(text)
        if not writer.assertions or all(
            each.pattern.match(text, at) for at, each in writer.assertions
        ):
            return not self._needs_matching or self._match(value)
        return len(text) <= _SHORT and self._match(value)  # in some way other than it was written

    def __call__(self, source: Source) -> Draw[Any]:
        need_room(source, max(self._low, self._whole.least))
        writer = _Writer(source)
        write = writer.draw_of(self._whole, self._low, self._high)

        def draw() -> str | bytes | None:
            writer.begin()
            write()
            text = "".join(writer.pieces)
            if not self._low <= len(text) <= self._high:
                return None
            if writer.assertions:
                text = writer.mended(text)
            value = text.encode("latin-1") if self._is_bytes else text
            return value if self._holds(writer, text, value) else None

        return source.span(Span.FIELDS, draw)


def matches(
    pattern: object,
    *,
    fullmatch: bool = True,
    min_size: int = 0,
    max_size: int | None = None,
    chars: Bind[str] | None = None,
    dialect: Dialect | None = None,
) -> Bind[Any]:
    if not isinstance(pattern, str | bytes | re.Pattern):
        raise TypeError(
            f"Gen.regex needs a pattern, but got {show(pattern)}.\n"
            "Hint: pass a str, bytes, or the result of re.compile."
        )
    lengths, within = sizes("Gen.regex", min_size, max_size), _within(chars, pattern)
    attempts = _Matches(pattern, fullmatch, lengths, within, dialect)
    written = getattr(pattern, "pattern", pattern)
    return filtered(attempts, partial(is_not, None), f"pattern {show(written)}")
