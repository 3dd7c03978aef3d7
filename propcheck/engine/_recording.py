"""The record of one replayed case: its choices, their bounds, and the tree that they form."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from operator import attrgetter, is_not
from typing import Any, TypeAlias

from propcheck.engine._domains import Alphabet, Choice, Domain, Extras, Floats, Ints
from propcheck.engine._source import Span

# What to replay: a choice, or a list of plans for the parts of a span.
Plan: TypeAlias = Any
# Each part gives way to any number of plans: none deletes it, and two insert one.
Edits: TypeAlias = dict["Part", list[Plan]]


class Part:
    """One choice (with a `domain`) or one span (with a `kind` and `children`)."""

    __slots__ = ("children", "domain", "end", "frozen", "index", "kind", "parent", "plan", "start")

    def __init__(self, parent: Part | None, start: int, kind: Span | None = None) -> None:
        self.parent, self.start, self.end, self.kind = parent, start, start + 1, kind
        self.index: int = len(parent.children) if parent else 0
        self.frozen: bool = kind is Span.FROZEN or (parent is not None and parent.frozen)
        self.children: list[Part] = []
        self.domain: Any = None
        self.plan: Plan = None
        if parent:
            parent.children.append(self)

    def ancestors(self) -> Iterator[Part]:
        part = self.parent
        while part:
            yield part
            part = part.parent

    @property
    def items(self) -> list[Part]:
        """Its children, without the length that a list starts with."""
        return self.children[1:] if self.kind is Span.LIST else self.children

    @property
    def count(self) -> int:
        return len(self.children) - (self.kind is Span.LIST)

    @property
    def fewest(self) -> int:
        """How few items a list may have."""
        return self.children[0].domain.low  # type: ignore[no-any-return]

    @property
    def most(self) -> int:
        """How many items a list may have."""
        return self.children[0].domain.high  # type: ignore[no-any-return]

    @property
    def blank(self) -> Plan:
        """The plan for the simplest that it can be. An empty one leaves every choice open."""
        return self.domain.simplest if self.domain else self.plan if self.frozen else []

    def holding(self, plans: list[Plan]) -> Edits:
        """The edits that give a list these items."""
        return {self: [[len(plans), *plans]]}

    def without(self, positions: Sequence[int]) -> Edits:
        """The edits that delete some of its items."""
        first = int(self.kind is Span.LIST)
        edits: Edits = {self.children[first + at]: [] for at in positions}
        if first:
            edits[self.children[0]] = [self.count - len(positions)]
        return edits


def edited(edits: Edits, within: Part | None = None) -> Plan:
    """The plan, after the edits, of the span `within` or else of the whole recording."""
    touched: dict[Part, list[Part]] = {}
    for part in edits:
        while part.parent:
            known = part.parent in touched
            touched.setdefault(part.parent, []).append(part)
            if known:
                break
            part = part.parent
        else:
            root = part

    def rebuilt(span: Part) -> Plan:
        plan, done = [], 0
        for child in sorted(set(touched[span]), key=attrgetter("index")):
            plan += span.plan[done : child.index]
            plan += edits[child] if child in edits else [rebuilt(child)]
            done = child.index + 1
        return plan + span.plan[done:]

    return rebuilt(within or root)


def grouped(parts: Iterable[Part], key: Callable[[Part], object]) -> list[list[Part]]:
    groups: dict[object, list[Part]] = {}
    for part in parts:
        groups.setdefault(key(part), []).append(part)
    return list(groups.values())


class Recording:
    def __init__(
        self, choices: list[Choice], domains: list[Domain], marks: list[tuple[int, Span | None]]
    ) -> None:
        """A mark says that a span of some kind opened before a choice, or that one closed."""
        self.choices, self.domains, self.marks = choices, domains, marks

    @cached_property
    def ranks(self) -> list[int]:
        return [
            domain.rank(value) for domain, value in zip(self.domains, self.choices, strict=True)
        ]

    def ranks_of(self, part: Part) -> list[int]:
        return self.ranks[part.start : part.end]

    @cached_property
    def extras(self) -> int:
        """How many of its values were given with `.extra`."""
        starts = (at for at, kind in self.marks if kind is Span.BRANCH and at < len(self.choices))
        return sum(type(self.domains[at]) is Extras and self.choices[at] > 0 for at in starts)

    def is_simpler_than(self, other: Recording) -> bool:
        """The order of shrinking: fewer extra values, fewer choices, then simpler ones first."""
        ours, theirs = (self.extras, len(self.choices)), (other.extras, len(other.choices))
        if ours != theirs:
            return ours < theirs
        for at in compress(count(), map(is_not, self.choices, other.choices)):
            if (rank := self.domains[at].rank(self.choices[at])) != other.ranks[at]:
                return rank < other.ranks[at]
        return False

    @property
    def digest(self) -> int:
        return zlib.crc32(" ".join(domain.signature for domain in self.domains).encode())

    @cached_property
    def _tree(self) -> tuple[list[Part], list[Part]]:
        span = Part(None, 0, Span.FIELDS)
        spans, leaves = [span], list[Part]()
        end = len(self.choices)
        for position, kind in [*self.marks, (end, None)]:
            for at in range(len(leaves), position):
                leaf = Part(span, at)
                leaf.plan, leaf.domain = self.choices[at], self.domains[at]
                leaves.append(leaf)
            if kind:
                span = Part(span, position, kind)
                spans.append(span)
            else:
                span = span.parent or span
        for span in reversed(spans):
            span.plan = [child.plan for child in span.children]
            span.end = span.children[-1].end if span.children else span.start
        return spans, leaves

    @cached_property
    def spans(self) -> list[Part]:
        """The spans that may be edited, each before those inside it. The first is the whole."""
        return [span for span in self._tree[0] if not span.frozen]

    @cached_property
    def lists(self) -> list[Part]:
        """The lists that may be edited, each before those inside it."""
        return [span for span in self.spans if span.kind is Span.LIST and span.children]

    @cached_property
    def leaves(self) -> list[Part]:
        """The choices that may be edited."""
        return [leaf for leaf in self._tree[1] if not leaf.frozen]

    @cached_property
    def values(self) -> list[Part]:
        """The leaves that are numbers or characters, as opposed to lengths or branches."""
        return [leaf for leaf in self.leaves if type(leaf.domain) in (Ints, Floats, Alphabet)]

    @cached_property
    def unsettled(self) -> list[Part]:
        """The values that are not yet the simplest."""
        return [leaf for leaf in self.values if self.ranks[leaf.start]]

    @cached_property
    def kinds(self) -> list[list[Part]]:
        """The values, grouped by their bounds."""
        signatures = {domain: domain.signature for domain in set(self.domains)}
        return grouped(self.values, lambda leaf: signatures[leaf.domain])

    @cached_property
    def frozen(self) -> list[list[int]]:
        """The ranks in each span that may not be edited."""
        if all(kind is not Span.FROZEN for _, kind in self.marks):
            return []
        return [self.ranks_of(span) for span in self._tree[0] if span.kind is Span.FROZEN]
