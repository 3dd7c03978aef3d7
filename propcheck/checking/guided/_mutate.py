"""Random edits of a case. Texts are edited whole, with the words that the code has looked for."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any, TypeVar

from propcheck.checking.guided._editable import Editable, Text, replaced
from propcheck.checking.guided._tracer import Comparison
from propcheck.engine._bias import any_of
from propcheck.engine._domains import (
    DIGITS,
    LOWER,
    PUNCTUATION,
    Alphabet,
    Choice,
    Domain,
    Floats,
    Ints,
    Lengths,
    Options,
)
from propcheck.engine._random import RandomSource
from propcheck.engine._recording import Part, Plan, edited
from propcheck.engine._source import Rejected

T = TypeVar("T")
_CHARS = PUNCTUATION * 2 + DIGITS * 2 + LOWER + "AEFTXZ" + "      \n\n\n\n\t\r\0\x7f\xe9\xb2\u2028"
PRINTABLE = "".join(map(chr, range(32, 127)))
_BYTES = "".join(map(chr, [*range(256), *[0, 1, 2, 3, 4, 127, 128, 255] * 16]))
_NUMBERS = (
    "0",
    "1",
    "-1",
    "00",
    "13",
    "32",
    "99",
    "256",
    "1.5",
    "1e9",
    "2000",
    str(2**31),
    "9" * 20,
    "9" * 40,
)
_JSON = ('{"a":1}', '{"a":"b"}', "[1]", '"a"', "true", "null")  # Its parser has no source.
_RUN = re.compile(r"[0-9]+|[^\W\d]+|\s+|.", re.DOTALL)
_STACKS = (1, 1, 1, 1, 1, 2, 2, 2, 3, 4)  # how many edits are made to a text at once
_MOST_SOURCES = 2000  # places in the code, or patterns, that words are kept for
_MOST_WORDS = 32  # from one of them, unless it has a table of its own
_LONGEST_WORD = 64
_MOST_FILLS = 200  # random choices in one case, after which the simplest end any recursion
_ANY = "aaabAZ0019  " + PUNCTUATION
_CATEGORIES = {
    "CATEGORY_DIGIT": DIGITS * 3 + "\u0663",
    "CATEGORY_SPACE": "    \t\n\n\r\x0c",
    "CATEGORY_WORD": "aaabeZ_019\xe9",
}
_EXTRA_REPEATS = (0, 0, 0, 0, 1, 1, 1, 2, 3)
_LONGEST_SAMPLE = 200  # characters, after which optional parts are left out


class Mutator:
    def __init__(self, seed: int, size: int, others: Sequence[Editable]) -> None:
        """`others` are the cases to take pieces from."""
        self.random = Random(seed).random
        self._others = others
        self._source = RandomSource(size)
        self._source.reseed(seed, 0)
        self._fills = 0
        # Picking a source first keeps one large table from crowding out the rest.
        self._sources: list[list[Any]] = []
        self._by_site: dict[object, list[Any]] = {}
        self._numbers: list[int | float] = []
        self._text_edits: list[Callable[[str, Editable, bool], str]] = [
            *[self._insert] * 5,
            *[self._append] * 3,
            *[self._overwrite] * 3,
            *[self._delete] * 2,
            *[self._splice] * 5,
            *[self._replace_run] * 2,
            *[self._answer] * 3,
            *[self._start_afresh] * 2,
            self._truncate,
            self._repeat,
            self._copy,
        ]

    def below(self, count: int) -> int:
        return int(self.random() * count)

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def some(self, items: Sequence[T], count: int) -> list[T]:
        """Up to `count` of the items, in their order."""
        if len(items) <= count:
            return [*items]
        return [items[at] for at in sorted({self.below(len(items)) for _ in range(count)})]

    # Words.

    def learn(self, comparison: Comparison, text: str) -> None:
        """Keep what the code looked for, unless it only came from `text`, which was its input."""
        site, kind, value, wanted, is_fixed, _ = comparison
        if type(value) is not str:
            if is_fixed and len(self._numbers) < _MOST_SOURCES:
                self._numbers += [
                    n for n in wanted[:8] if type(n) is not str and n not in self._numbers
                ]
            return
        if not is_fixed and value.lower() not in text.lower():
            return
        key = wanted[0] if kind == "pattern" else site
        words = self._by_site.get(key, [])
        if len(words) >= _MOST_WORDS or (not words and len(self._sources) >= _MOST_SOURCES):
            return
        fresh = [
            word
            for word in wanted
            if word not in words
            and (kind == "pattern" or (type(word) is str and 0 < len(word) <= _LONGEST_WORD))
            and (is_fixed or word not in text)
        ]
        if fresh and not words:
            self._by_site[key] = words
            self._sources += [words] * (3 if kind == "pattern" else 1)
        words += fresh

    def spelt(self, word: Any) -> str:
        return word if type(word) is str else _sample(word, self.random)

    def _word(self, case: Editable, is_bytes: bool) -> str:
        roll = self.random()
        if roll < 0.3 and case.comparisons:
            word = self.pick(self.pick(case.comparisons).wanted)
            if type(word) is not int and type(word) is not float:
                return self.spelt(word)
            return (
                chr(word)
                if type(word) is int and 0 <= word < 256
                else f"{word:.20g}"[:40]
                if abs(word) < 1e30
                else ""
            )
        if roll < 0.65 and self._sources:
            return self.spelt(self.pick(self.pick(self._sources)))
        if roll > 0.94:
            return self.pick(_JSON if roll > 0.985 else _NUMBERS)
        return self.pick(_BYTES if is_bytes else _CHARS)

    # Whole cases.

    def mutate(self, case: Editable, *, is_gentle: bool = False) -> Plan:
        """If `is_gentle`, a text changes by one character, as most of it is right already."""
        texts, singles, lists = case.texts, case.singles, case.collections
        roll = self.random() * (3 * len(texts) + len(singles) + 2 * len(lists))
        if lists and (roll < 2 * len(lists) or self.random() < 0.3):
            return self._edit_list(self.pick(lists), case)
        if texts and (roll >= 2 * len(lists) + len(singles)):
            text = self.pick(texts)
            return self._edit_character(text) if is_gentle else self._edit_text(text, case)
        if singles:
            leaf = self.pick(singles)
            return replaced(leaf, self._edit_choice(leaf, singles))
        return case.plan

    def fill(self, domain: Domain) -> Choice:
        """A choice that an edited case turns out to need."""
        self._fills += isinstance(domain, Options | Lengths)
        if self._fills > 10 * _MOST_FILLS:
            raise Rejected
        return self._any(domain) if self._fills < _MOST_FILLS else domain.simplest

    def begin(self) -> None:
        self._fills = 0

    def _any(self, domain: Any) -> Choice:
        self._source.choices.clear()
        if type(domain) is Lengths:
            return min(domain.low + self.pick((0, 1, 1, 2, 3, 5)), domain.high)
        if isinstance(domain, Options):
            return self.pick(domain.allowed)
        if type(domain) is Ints:
            return self._source.one_integer(domain.low, domain.high, domain.simplest)
        if type(domain) is Floats:
            return self._source.real(domain)()
        if type(domain) is Alphabet:
            char = self.pick(_CHARS)
            return char if char in domain else domain.at(self.below(domain.count))
        return domain.simplest

    def _edit_choice(self, leaf: Part, singles: list[Part]) -> Choice:
        roll, value, kind = self.random(), leaf.plan, type(leaf.plan)
        if type(leaf.domain) not in (Ints, Floats) or roll < 0.35:
            return self._any(leaf.domain)
        if roll < 0.45 and self._numbers:
            other = self.pick(self._numbers)
        elif roll < 0.55:
            other = self.pick(singles).plan
        elif roll < 0.6:
            other = self.pick((leaf.domain.low, leaf.domain.high, -value))
        else:
            reach = 2 ** self.below(int(value).bit_length() + 2) if value - value == 0 else 1
            step = 1 if roll < 0.8 else min(reach, 2**1000)
            other = value + (step if self.random() < 0.5 else -step)
        if type(other) is int and kind is float and abs(other) < 2**1000:
            other = float(other)
        if type(other) is not kind or other == value or leaf.domain.fit(other) == value:
            return self._any(leaf.domain)
        return other

    def _edit_list(self, span: Part, case: Editable) -> Plan:
        items, roll = span.plan[1:], self.random()
        if not items and roll < 0.5 and self._sources:
            return Text(span, "", roll < 0.1).put(self._word(case, roll < 0.1))
        start, end = self._range(len(items))
        at = len(items) if self.random() < 0.4 else self.below(len(items) + 1)
        if not items:
            return replaced(span, [self.pick((1, 1, 2, 3))])
        if roll < 0.1:
            start = len(items) - 1 if self.random() < 0.5 else start
            items[start + 1 : start + 1] = self._continued(span.children[start + 1])
        elif roll < 0.3:
            items[at:at] = [self._new_item(span) for _ in range(self.pick((1, 1, 1, 2, 3)))]
        elif roll < 0.4:
            items[start] = self._new_item(span)
        elif roll < 0.55:
            del items[start:end]
        elif roll < 0.75:
            items[at:at] = items[start:end] * self.pick((1, 1, 1, 2, 4))
        elif roll < 0.82:
            moved, items[start:end] = items[start:end], []
            items[at:at] = moved
        elif roll < 0.87:
            other = self.below(len(items))
            items[start], items[other] = items[other], items[start]
        elif roll < 0.92:
            items[start] = self.pick(items)
        elif self._others and (lists := self.pick(self._others).collections):
            theirs = self.pick(lists).plan[1:]
            items[at:at] = theirs[slice(*self._range(len(theirs)))] if _alike(items, theirs) else []
        return replaced(span, [len(items), *items])

    def _continued(self, item: Part) -> list[Plan]:
        """Copies of an item in which one number counts on, as keys and times do."""
        leaf = item
        while leaf.children:
            leaf = self.pick(leaf.children)
        counts = range(1, 1 + self.pick((1, 1, 2, 4, 8, 16)))
        if type(leaf.domain) is not Ints:
            return [item.plan for _ in counts]
        step = self.pick((1, 1, -1))
        values = (leaf.plan + step * count for count in counts)
        return [value if leaf is item else edited({leaf: [value]}, item) for value in values]

    def _new_item(self, span: Part) -> Plan:
        """An empty plan leaves all the choices of a span to `fill`."""
        domain = span.children[-1].domain
        return [] if domain is None else self._any(domain)

    def _range(self, length: int) -> tuple[int, int]:
        """Mostly short."""
        start = self.below(length)
        return start, start + math.ceil((length - start) * self.random() ** 3)

    # Texts.

    def _edit_text(self, text: Text, case: Editable) -> Plan:
        value = text.value
        for _ in range(self.pick(_STACKS)):
            value = self.pick(self._text_edits)(value, case, text.is_bytes)
        if value == text.value:
            value = self._insert(value, case, text.is_bytes)
        return text.put(value[: text.span.children[0].domain.high])

    def _edit_character(self, text: Text) -> Plan:
        value, roll = text.value, self.random()
        chars = _BYTES if text.is_bytes else PRINTABLE if roll < 0.6 else LOWER
        char = self.pick(value if roll > 0.75 else chars)
        at = self.below(len(value) + 1)
        rest = value[at + (self.random() < 0.75) :]
        return text.put((value[:at] + char + rest)[: text.span.children[0].domain.high])

    def _insert(self, text: str, case: Editable, is_bytes: bool) -> str:
        at = self.below(len(text) + 1)
        return text[:at] + self._word(case, is_bytes) + text[at:]

    def _append(self, text: str, case: Editable, is_bytes: bool) -> str:
        return text + self._word(case, is_bytes)

    def _start_afresh(self, text: str, case: Editable, is_bytes: bool) -> str:
        return self._word(case, is_bytes)

    def _overwrite(self, text: str, case: Editable, is_bytes: bool) -> str:
        at, word = self.below(len(text)), self._word(case, is_bytes)
        if text and self.random() < (0.4 if is_bytes else 0.1):
            code = ord(text[at])
            near = self.pick((code + 1, code - 1, code ^ 1 << self.below(8 if is_bytes else 7)))
            word = chr(near % 256)
        return text[:at] + word + text[at + (len(word) if is_bytes else 1) :]

    def _delete(self, text: str, *_: object) -> str:
        start, end = self._range(len(text))
        return text[:start] + text[end:]

    def _truncate(self, text: str, *_: object) -> str:
        return text[: self.below(len(text))]

    def _repeat(self, text: str, *_: object) -> str:
        start, end = self._range(len(text))
        return text[:start] + text[start:end] * self.pick((1, 1, 2, 3, 5, 10, 30)) + text[start:]

    def _copy(self, text: str, *_: object) -> str:
        at = self.below(len(text) + 1)
        return text[:at] + text[slice(*self._range(len(text)))] + text[at:]

    def _splice(self, text: str, *_: object) -> str:
        if not (self._others and (texts := self.pick(self._others).texts)):
            return text
        other, at, roll = self.pick(texts).value, self.below(len(text) + 1), self.random()
        if roll < 0.25:
            return text + other
        if roll < 0.5:
            return text[:at] + other + text[at:]
        if roll < 0.75:
            return text[:at] + other[self.below(len(other)) :]
        return text[:at] + other[slice(*self._range(len(other)))] + text[at:]

    def _replace_run(self, text: str, case: Editable, is_bytes: bool) -> str:
        """Put something else in place of a whole word or number."""
        if not (runs := _RUN.findall(text)):
            return text
        at = self.below(len(runs))
        is_number = runs[at].isdigit() and self.random() < 0.7
        runs[at] = self.pick(_NUMBERS) if is_number else self._word(case, is_bytes)
        return "".join(runs)

    def _answer(self, text: str, case: Editable, is_bytes: bool) -> str:
        """Give one of the case's comparisons what it looked for."""
        if case.comparisons:
            _, kind, value, wanted, *_ = self.pick(case.comparisons)
            word = self.pick(wanted)
            if (
                type(value) is int
                and type(word) is int
                and 0 <= min(value, word) <= max(value, word) < 256
            ):
                value, word = chr(value), chr(word)
            if type(value) is str and isinstance(word, str | re.Pattern) and value in text:
                at = text.find(value, self.below(len(text)))
                at = text.rfind(value) if at < 0 else at
                answer = any_of(answers(kind, value, self.spelt(word)), self.random)
                return text[:at] + answer + text[at + len(value) :]
        return self._insert(text, case, is_bytes)


def answers(kind: str, value: str, word: str) -> list[str]:
    """What to put in place of `value`, for a comparison of it with `word` to come out true."""
    if kind == "prefix":
        return [word + value, word + value[len(word) :]]
    if kind == "suffix":
        return [value + word]
    if kind == "has" or kind == "separator":
        middle = len(value) // 2
        return [value + word, value[:middle] + word + value[middle:], word + value]
    return [word, word + value, value + word] if kind == "pattern" else [word]


def _alike(items: list[Plan], others: list[Plan]) -> bool:
    return bool(others) and type(items[0]) is type(others[0])


@lru_cache(maxsize=512)
def _parsed(pattern: re.Pattern[Any]) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):
        return list(_parser.parse(pattern.pattern, pattern.flags & ~re.DEBUG))


def _sample(pattern: re.Pattern[Any], random: Callable[[], float]) -> str:
    """A short text that probably matches. Unlike `Gen.regex`, this takes any pattern."""
    chars: list[str] = []
    groups: dict[int, list[str]] = {}

    def write(items: Any) -> None:
        for kind, value in getattr(items, "data", items):
            match kind.name:
                case "LITERAL":
                    chars.append(chr(value))
                case "NOT_LITERAL" | "ANY":
                    chars.append(any_of(_ANY, random))
                case "IN":
                    chars.append(_member(value, random))
                case "BRANCH":
                    write(any_of(value[1], random))
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    low, high, body = value
                    for _ in range(
                        min(low + any_of(_EXTRA_REPEATS, random), high, _LONGEST_SAMPLE)
                    ):
                        if len(chars) < _LONGEST_SAMPLE:
                            write(body)
                case "SUBPATTERN":
                    start = len(chars)
                    write(value[3])
                    groups[value[0]] = chars[start:]
                case "ATOMIC_GROUP":
                    write(value)
                case "GROUPREF":
                    chars.extend(groups.get(value, ()))
                case "ASSERT" if random() < 0.5:  # What it looks at may be written elsewhere.
                    write(value[1])

    write(_parsed(pattern))
    return "".join(chars)


def _member(members: list[Any], random: Callable[[], float]) -> str:
    if members[0][0].name == "NEGATE":
        return any_of(_ANY, random)
    kind, value = any_of(members, random)
    match kind.name:
        case "LITERAL":
            return chr(value)
        case "RANGE":
            low, high = value
            return chr(any_of((low, high, low + int(random() * (high - low + 1))), random))
    return any_of(_CATEGORIES.get(value.name, _ANY), random)
