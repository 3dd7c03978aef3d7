"""What the probes report to: the branches that a case took, and what it compared.

Probes must not change what the code does. So they look only at built-in values, never call a
method that a user may have written, and keep none of the user's objects alive.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain, islice
from types import BuiltinMethodType, MappingProxyType
from typing import Any, NamedTuple, TypeAlias, TypeVar

from propcheck.probes._functions import attributes

T = TypeVar("T")
Number: TypeAlias = int | float
Plain: TypeAlias = str | int | float  # Bytes are taken as Latin-1 text.

LEFT, RIGHT = 1, 2  # which operands are written as literals
METHODS = {
    **dict.fromkeys(["startswith", "removeprefix"], "prefix"),
    **dict.fromkeys(["endswith", "removesuffix"], "suffix"),
    **dict.fromkeys(["find", "rfind", "index", "rindex", "count", "replace"], "has"),
    **dict.fromkeys(["split", "rsplit", "partition", "rpartition"], "separator"),
    **dict.fromkeys(["match", "fullmatch", "search", "findall", "finditer", "sub", "subn"], "has"),
    **dict.fromkeys(["strip", "lstrip", "rstrip"], "strip"),
    **dict.fromkeys(["get", "pop"], "get"),
}
# Some text that each of these says yes to. The second of two is one that code often forgets.
CLASSES = {
    **dict.fromkeys(["isdigit", "isnumeric"], ("1", "\xb2")),
    **dict.fromkeys(["isalpha", "isalnum", "islower", "isidentifier"], ("a", "\xdf")),
    "isdecimal": ("1", "\u0663"),
    "isupper": ("A", "\u0130"),
    "isspace": (" ", "\x85"),
}
FUNCTIONS = {
    **dict.fromkeys(["int", "float", "Decimal"], "number"),
    **dict.fromkeys(["getattr", "hasattr"], "attribute"),
    **dict.fromkeys(["compare_digest", "isclose", "assertEqual", "assertNotEqual"], "=="),
}

_FROM_A_START = ("pattern", "prefix", "has")

_MOST_HITS = 100_000  # of one case; the last are kept
_MOST_COMPARISONS = 2000  # of one case
_MOST_AT_A_SITE = 32  # numeric comparisons, which loops make in plenty
_LONGEST = 1000  # characters in an operand
_FEW = 16  # members of a container that are read afresh each time
_MOST_MEMBERS = 4096
_MOST_READINGS = 16  # of larger containers, in one case

_MAPPINGS = (dict, MappingProxyType)
_CONTAINERS = (dict, set, frozenset, tuple, list, deque)
_HELD = (str, bytes, bytearray, int, float, re.Pattern, BuiltinMethodType, range, *_CONTAINERS)
_HELD_EXACTLY = {id(MappingProxyType), id(date), id(datetime)}
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")
# By `id`, since a metaclass may have a hash of its own.
_CONVERSIONS: dict[int, Callable[[Any], Plain]] = {
    id(memoryview): lambda view: view.tobytes().decode("latin-1"),
    id(Decimal): float,
    id(Fraction): float,
    id(date): date.toordinal,
    id(datetime): lambda moment: (
        (moment.replace(tzinfo=None) - datetime.min) // timedelta.resolution
    ),
    id(timedelta): lambda span: span // timedelta.resolution,
}


ALL_SITES = range(2**33)


def watching(sites: Iterable[int]) -> set[int]:
    """What to watch for these sites, any of which may be that of an item in two tuples."""
    return {site - offset for site in sites for offset in range(_FEW + 1)}


class Comparison(NamedTuple):
    """The code asked whether `value` equals, starts with, ends with or has one of `wanted`."""

    site: int
    kind: str  # "==", "<", "prefix", "suffix", "has", "separator" or "pattern"
    value: Any
    wanted: tuple[Any, ...]
    is_fixed: bool  # whether those are known not to come from the input
    turn: int = 0  # in a loop that has found its operands equal so far

    def met(self) -> list[Plain]:
        """Those of `wanted` for which the answer was yes."""
        if self.kind in ("==", "<", "pattern"):
            return [self.value] if self.value in self.wanted else []
        return [each for each in self.wanted if _TESTS[self.kind](self.value, each)]


_TESTS: dict[str, Callable[[str, str], bool]] = {
    "prefix": str.startswith,
    "suffix": str.endswith,
    "has": str.__contains__,
    "separator": str.__contains__,
}


def plain(value: Any) -> Plain | None:
    kind = type(value)
    if kind is int:
        return value  # type: ignore[no-any-return]
    if issubclass(kind, str):
        return str.__str__(value) if str.__len__(value) <= _LONGEST else None
    if kind is bytes or kind is bytearray:
        return value.decode("latin-1") if len(value) <= _LONGEST else None
    if issubclass(kind, int):
        return None if kind is bool else int.__index__(value)
    if convert := _CONVERSIONS.get(id(kind)):
        try:
            return plain(convert(value))
        except (ValueError, OverflowError):
            return None
    return float.__float__(value) if issubclass(kind, float) and math.isfinite(value) else None


def gap(one: Number, other: Number) -> Number:
    """How far apart they are, as a finite number."""
    try:
        difference = one - other
    except OverflowError:
        difference = math.inf
    return int(one) - int(other) if difference in (math.inf, -math.inf) else difference


class Trace(NamedTuple):
    """What one case compared."""

    comparisons: list[Comparison]
    gaps: dict[int, list[Number]]
    moduli: list[int]


class Tracer:
    __slots__ = (
        *("is_on", "hits", "comparisons", "gaps", "closest", "moduli"),
        *("_sites", "_lefts", "_streaks", "_tables", "_readings"),
    )

    def __init__(self) -> None:
        self.hits: deque[int] = deque(maxlen=_MOST_HITS)
        self._tables: dict[int, tuple[int, int, tuple[Plain, ...]]] = {}
        self.switch_on(())
        self.is_on = False

    def switch_on(self, sites: Collection[int]) -> None:
        """Watch some comparisons of the next case."""
        self.is_on, self._sites = True, sites
        self.comparisons: dict[Hashable, Comparison] = {}  # in order, and each once
        self.gaps: dict[int, list[Number]] = {}  # between the operands at each numeric site
        self.closest: dict[int, Number] = {}  # the least of those, however many there were
        self.moduli: dict[int, None] = {}
        self._lefts: dict[int, Any] = {}
        self._streaks: dict[int, int] = {}  # -1 once the operands at a site have differed
        self._readings = 0

    def trace(self) -> Trace:
        return Trace([*self.comparisons.values()], self.gaps, [*self.moduli])

    # The probes.

    def outcome(self, site: int, value: T) -> T:
        if value is True:
            self.hits.append(site)
        return value

    def left(self, site: int, value: T) -> T:
        if site not in self._sites:
            return value
        kind = type(value)
        is_held = value is None or id(kind) in _HELD_EXACTLY or issubclass(kind, _HELD)
        if is_held or _is_dataclass(kind):
            self._lefts[site] = value
        else:
            simple = plain(value)
            self._lefts[site] = _Instance(kind) if simple is None else simple
        return value

    def right(self, site: int, kind: str, literal: int, value: T) -> T:
        if site in self._sites and len(self.comparisons) < _MOST_COMPARISONS:
            left = self._lefts.pop(site, None)
            try:  # noqa: SIM105  # `suppress` may have probes in it
                self._compare(site, kind, literal, left, value)
            except Exception:  # The stack is nearly full, say, or a thread has changed a container.
                pass
        return value

    def start(self, site: int, value: T) -> T:
        """The argument after a text, which may say where in it to look."""
        if site in self._sites and self.comparisons and type(at := plain(value)) is int:
            key = next(reversed(self.comparisons))
            if (last := self.comparisons[key]).site == site and last.kind in _FROM_A_START:
                del self.comparisons[key]
                self._note(site, last.kind, last.value[at:], last.wanted, last.is_fixed)
        return value

    def result(self, site: int, value: T) -> T:
        """A lexer has one call for all its patterns, so which of them matched is a branch."""
        found: Any = value
        if type(found) is re.Match:
            self.hits.append(site + (len(found.re.pattern) << 8) + (found.lastindex or 0))
        return value

    def tested(self, site: int, examples: tuple[str, ...], value: T) -> T:
        """Text that is read as a number, or asked whether it is all digits, say."""
        if site in self._sites and type(text := plain(value)) is str:
            as_long = (examples[0] * len(text),) * (len(text) > 1 and len(examples) > 1)
            self._note(site, "==", text, as_long + examples, True)
        return value

    def divisor(self, site: int, operator: str, literal: bool, value: T) -> T:
        """The right operand of `/`, `//`, `%` or `&`."""
        if site in self._sites and isinstance(number := plain(value), int | float):
            if operator != "BitAnd" and not literal:
                self._equal(site, "==", RIGHT, number, 0)
            if type(number) is int and number > 1:
                if operator == "Mod":
                    self.moduli[number] = None
                elif operator == "BitAnd" and not number & (number + 1):
                    self.moduli[number + 1] = None
        return value

    def matched(self, site: int, pattern: object, subject: T) -> T:
        """The subject of a `match` statement, and a pattern's literal or tuple of them."""
        if self.is_on and site in self._sites:
            self._equal(site, "==", RIGHT, subject, pattern)
        return subject

    # Making sense of two operands.

    def _compare(self, site: int, kind: str, literal: int, left: Any, right: Any) -> None:
        if kind == "call":
            if type(left) is not BuiltinMethodType or left.__name__ not in METHODS:
                return
            kind, left = METHODS[left.__name__], left.__self__
        if kind == "==" or kind == "<":
            self._equal(site, kind, literal, left, right)
        elif kind == "in":
            self._member(site, literal, left, right)
        elif kind == "get":
            if issubclass(type(left), _MAPPINGS):
                self._member(site, _swapped(literal), right, left)
        elif kind == "attribute":
            if type(left) is _Instance and type(right) is str and not literal:
                self._member(site, RIGHT, right, vars(left.kind))
        elif type(left) is re.Pattern:
            text = plain(right)
            self._note(site, "pattern", text if type(text) is str else "", (left,), True)
        elif type(text := plain(left)) is str:
            if type(right) is tuple:
                parts: Iterable[Any] = map(plain, right[:_MOST_AT_A_SITE])
            elif kind == "strip":
                kind, parts = "has", str(plain(right) or "")
            else:
                parts = [plain(right)]
            if literal & LEFT:
                self._member(site, RIGHT, right, left)
            elif wanted := tuple([part for part in parts if part and type(part) is str]):
                self._note(site, kind, text, wanted, bool(literal))
        elif kind == "has":
            self._member(site, _swapped(literal), right, left)

    def _equal(self, site: int, kind: str, literal: int, left: Any, right: Any) -> None:
        if literal == LEFT:
            left, right = right, left
        one, other = plain(left), plain(right)
        if kind == "==" and (
            type(left) is date or type(left) is datetime
        ):  # Its fields are drawn one by one.
            one = None
        if one is None or other is None:
            if (ours := _items(left)) is not None and (theirs := _items(right)) is not None:
                self._equal_items(site, kind, literal and RIGHT, ours, theirs)
            elif type(other) is str and (literal or left is None):
                self._note(site, "has", "", (other,), True)
            elif type(one) is str and right is None:  # as a parser has at the end of its input
                self._note(site, "has", "", (one,), True)
            return
        if type(one) is str or type(other) is str:
            if type(one) is not type(other):
                return
            kind = "=="
        elif not self._measure(site, gap(one, other)):  # type: ignore[arg-type]
            return
        turn = 0 if literal else self._streaks.get(site, 0)
        self._streaks[site] = turn + 1 if one == other and turn >= 0 else -1
        self._note(site, kind, one, (other,), bool(literal), max(turn, 0))
        if not literal:
            self._note(site, kind, other, (one,), False, max(turn, 0))

    def _equal_items(
        self, site: int, kind: str, literal: int, left: list[Any], right: list[Any]
    ) -> None:
        """As far as the first difference, so that each case builds on the one before."""
        self._equal(site, "==", literal, len(left), len(right))
        for at, pair in enumerate(zip(left, right, strict=False)):
            if (item := plain(pair[0])) is not None and pair[1] is not None:
                self._equal(site + at + 1, kind, literal, *pair)
                if item != plain(pair[1]):
                    break

    def _measure(self, site: int, difference: Number) -> bool:
        """Whether there was room to keep it."""
        gaps = self.gaps.setdefault(site, [])
        if not gaps or abs(difference) < abs(self.closest[site]):
            self.closest[site] = difference
        if has_room := len(gaps) < _MOST_AT_A_SITE:
            gaps.append(difference)
        return has_room

    def _member(self, site: int, literal: int, item: Any, container: Any) -> None:
        if (value := plain(item)) is None:
            return
        members: tuple[Plain, ...]
        if type(container) is range:
            self._equal(site, "<", RIGHT, value, container.start)
        elif type(text := plain(container)) is str:
            if type(value) is str and value and not literal & RIGHT:
                self._note(site, "has", text, (value,), bool(literal))
            if not literal & LEFT:
                members = tuple(text) if type(value) is str else tuple(map(ord, text))
                self._note(site, "==", value, members, bool(literal))
        elif members := self._members(site, container):
            if not literal & LEFT:
                self._note(site, "==", value, members, bool(literal) or len(members) > _FEW)
                if type(value) is int and type(members[0]) is int and len(members) <= _FEW:
                    gaps = [value - each for each in members if type(each) is int]
                    self._measure(site, min(gaps, key=abs))
            if not literal & RIGHT and (literal or len(members) <= _FEW):
                for member in [value] if value in members else members[-2:]:
                    self._note(site, "==", member, (value,), bool(literal))
        elif literal & LEFT and type(value) is str:
            self._note(site, "has", "", (value,), True)

    def _members(self, site: int, container: Any) -> tuple[Plain, ...]:
        kind: Any = type(container)
        # A proxy may stand for any mapping, but nearly always for a class's attributes.
        if kind is not MappingProxyType:
            kind = next((base for base in _CONTAINERS if issubclass(kind, base)), None)
        if kind is None or (size := kind.__len__(container)) > _MOST_MEMBERS:
            return ()
        if size > _FEW:
            table = self._tables.get(site, (0, 0, ()))
            if table[:2] == (id(container), size):
                return table[2]
            self._readings += 1
            if self._readings > _MOST_READINGS:
                return ()
        found = [it for it in map(plain, islice(kind.__iter__(container), size)) if it is not None]
        if kind is set or kind is frozenset:  # Their order differs between processes.
            found.sort(key=lambda each: (type(each) is str, each))
        members = tuple(found)
        if size > _FEW:
            self._tables[site] = id(container), size, members
        return members

    def _note(
        self, site: int, kind: str, value: Any, wanted: Any, is_fixed: bool, turn: int = 0
    ) -> None:
        key = site, kind, value, wanted[:1], len(wanted), turn
        if wanted and key not in self.comparisons:
            self.comparisons[key] = Comparison(site, kind, value, wanted, is_fixed, turn)


def _is_dataclass(kind: type) -> bool:
    """If so, its comparisons have no source to put probes in."""
    return "__dataclass_fields__" in attributes(kind)


def _items(value: Any) -> list[Any] | None:
    kind = type(value)
    if kind is date or kind is datetime:
        return [getattr(value, field) for field in _FIELDS[: 3 if kind is date else None]]
    if kind is dict:
        return [*islice(chain.from_iterable(value.items()), _FEW)]
    if _is_dataclass(kind):
        return [*islice(attributes(value).values(), _FEW)]
    base: Any = tuple if issubclass(kind, tuple) else list
    return [*islice(base.__iter__(value), _FEW)] if issubclass(kind, base) else None


class _Instance:
    """Stands for an object of the user's."""

    __slots__ = ("kind",)

    def __init__(self, kind: type) -> None:
        self.kind = kind


def _swapped(literal: int) -> int:
    return (RIGHT if literal & LEFT else 0) | (LEFT if literal & RIGHT else 0)
