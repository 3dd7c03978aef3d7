"""A case that has been run, seen as the texts, numbers and lists in it that can be edited."""

from __future__ import annotations

import re
from collections.abc import Collection, Generator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from propcheck.checking.guided._tracer import Comparison, Number
from propcheck.engine._domains import LAST_CODE, Alphabet, Floats, Ints, Lengths, Paths
from propcheck.engine._recording import Part, Plan, Recording, edited
from propcheck.engine._source import Span

_UNBOUNDED = 2**256  # where a climb without end stops
_THAWED: dict[Span | None, Span] = {Span.FROZEN: Span.FIELDS}
_DIGITS = re.compile("[0-9]{1,40}")


def replaced(part: Part, plan: Plan) -> Plan:
    """The plan of the whole case, with another in place of one part. Quicker than `edited`."""
    while parent := part.parent:
        plan, inner = parent.plan.copy(), plan
        plan[part.index], part = inner, parent
    return plan


class Text(NamedTuple):
    """A string, or bytes as Latin-1."""

    span: Part
    value: str
    is_bytes: bool

    def put(self, value: str) -> Plan:
        items = value.encode("latin-1", "replace") if self.is_bytes else value
        return replaced(self.span, [len(items), *items])


class Variable(NamedTuple):
    """A number that can be turned: one choice, a character's code, or a run of digits."""

    parts: tuple[Part, ...]
    value: Number
    low: Number
    high: Number
    form: str = "number"  # or "char", or "digits"


def assigned(values: Mapping[Variable, Number]) -> Plan:
    edits: dict[Part, list[Plan]] = {}
    for variable, wish in values.items():
        value: Any = min(max(wish, variable.low), variable.high)
        first = variable.parts[0]
        if variable.form == "digits" and first.parent:
            digits, length = str(value), first.parent.children[0]
            edits |= {part: [] for part in variable.parts}
            edits[first] = [*digits] if type(first.plan) is str else [*digits.encode()]
            edits[length] = [
                edits.get(length, [length.plan])[0] + len(digits) - len(variable.parts)
            ]
        else:
            edits[first] = [chr(value) if variable.form == "char" else value]
    return edited(edits)


class Editable:
    def __init__(self, recording: Recording) -> None:
        if any(kind is Span.FROZEN for _, kind in recording.marks):  # That is only for shrinking.
            marks = [(at, _THAWED.get(kind, kind)) for at, kind in recording.marks]
            recording = Recording(recording.choices, recording.domains, marks)
        self.recording = recording
        self.size = len(recording.choices)
        self.fields: list[int] = []  # the sites of the checksums and the like that it got right
        self.comparisons: list[Comparison] = []  # some of those that it made, for random edits

    @cached_property
    def plan(self) -> Plan:
        return self.recording.spans[0].plan

    @cached_property
    def lists(self) -> list[Part]:
        """Texts included. The first child of each is its length."""
        spans = (span for span in self.recording.spans if span.kind is Span.LIST and span.children)
        return [span for span in spans if type(span.children[0].domain) is Lengths]

    @cached_property
    def texts(self) -> list[Text]:
        texts = []
        for span in self.lists:
            domain = span.children[-1].domain
            if any(item.domain is not domain for item in span.children[1:]) or not span.plan[0]:
                continue
            if type(domain) is Alphabet:
                texts.append(Text(span, "".join(span.plan[1:]), False))
            elif type(domain) is Ints and (domain.low, domain.high) == (0, 255):
                texts.append(Text(span, bytes(span.plan[1:]).decode("latin-1"), True))
        return texts

    @cached_property
    def empty_texts(self) -> list[Text]:
        """An empty list does not show what it would hold, so it may be either kind of text."""
        empty = [span for span in self.lists if not span.plan[0]]
        return [Text(span, "", is_bytes) for span in empty for is_bytes in (False, True)]

    @cached_property
    def collections(self) -> list[Part]:
        """The lists that are not texts."""
        texts = {text.span for text in self.texts}
        return [span for span in self.lists if span not in texts]

    @cached_property
    def singles(self) -> list[Part]:
        """The choices that are not part of a text, nor the length of a list."""
        texts = {text.span for text in self.texts}
        leaves = (leaf for leaf in self.recording.leaves if leaf.parent not in texts)
        return [leaf for leaf in leaves if type(leaf.domain) not in (Lengths, Paths)]

    @cached_property
    def numbers(self) -> list[Variable]:
        leaves = (leaf for leaf in self.singles if type(leaf.domain) in (Ints, Floats))
        finite = (leaf for leaf in leaves if leaf.plan - leaf.plan == 0)
        return [_variable(leaf) for leaf in finite if leaf.domain.low != leaf.domain.high]

    @cached_property
    def variables(self) -> list[Variable]:
        """What a climb can turn."""
        return self.numbers + self.characters()

    @cached_property
    def lengths(self) -> list[Variable]:
        variables = (_variable(span.children[0]) for span in self.lists)
        return [variable for variable in variables if variable.low != variable.high]

    @cached_property
    def pieces(self) -> list[tuple[Part, str]]:
        """The texts and the characters outside them, in order."""
        pieces = [(leaf, leaf.plan) for leaf in self.singles if type(leaf.domain) is Alphabet]
        pieces += [(text.span, text.value) for text in self.texts if not text.is_bytes]
        return sorted(pieces, key=lambda piece: piece[0].start)

    def spelt_numbers(self) -> list[Variable]:
        return [
            Variable(
                (*text.span.children[1:][slice(*run.span())],), int(run[0]), 0, 10**99, "digits"
            )
            for text in self.texts
            for run in _DIGITS.finditer(text.value)
        ]

    def characters(self) -> list[Variable]:
        return [
            _variable(leaf)
            if text.is_bytes
            else Variable((leaf,), ord(leaf.plan), 0, LAST_CODE, "char")
            for text in self.texts
            for leaf in text.span.children[1:]
        ]


def _variable(leaf: Part) -> Variable:
    low, high = leaf.domain.low, leaf.domain.high
    if type(leaf.plan) is int:
        reach = max(_UNBOUNDED, abs(leaf.plan))
        low, high = low if type(low) is int else -reach, high if type(high) is int else reach
    return Variable((leaf,), leaf.plan, low, high)


class Trial(NamedTuple):
    """A case to run. With no plan, it is a random one."""

    plan: Plan = None
    sites: Collection[int] = ()  # of the comparisons to watch
    is_flat: bool = False
    is_profiled: bool = False  # whether to look for functions that have no probes yet
    is_needed: bool = False  # even if it has run before, and nothing is watched


T = TypeVar("T")
# Some work of the search. It yields cases, and is told of each whether its choices made an input.
Job: TypeAlias = Generator[Trial, bool, T]
