"""What the passes share: finding the parts of a case, and spelling edits to them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from propcheck.engine._domains import Alphabet, Choice, Domain, Floats, Ints
from propcheck.engine._recording import Edits, Part, Plan, Recording
from propcheck.engine._source import Span


def lists(recording: Recording) -> list[Part]:
    return recording.lists


def items(row: Part) -> list[Part]:
    return row.children[1:] if row.kind is Span.LIST else row.children


def is_value(leaf: Part) -> bool:
    """Whether a leaf stands for a value, as opposed to a length or a branch."""
    return type(leaf.domain) in (Ints, Floats, Alphabet)


def values(recording: Recording) -> list[Part]:
    return list(filter(is_value, recording.leaves))


def unsettled(recording: Recording) -> list[Part]:
    """The values that are not yet the simplest."""
    return [leaf for leaf in recording.leaves if recording.ranks[leaf.start] and is_value(leaf)]


def equal_values(recording: Recording) -> list[list[Part]]:
    groups: dict[object, list[Part]] = {}
    for leaf in unsettled(recording):
        value = leaf.plan.hex() if type(leaf.plan) is float else leaf.plan
        groups.setdefault(value, []).append(leaf)
    return list(groups.values())


def kinds(recording: Recording) -> list[list[Part]]:
    """The values, grouped by their bounds."""
    groups: dict[str, list[Part]] = {}
    signatures = {domain: domain.signature for domain in set(recording.domains)}
    for leaf in values(recording):
        groups.setdefault(signatures[leaf.domain], []).append(leaf)
    return list(groups.values())


def simplest_first(domain: Domain) -> Iterator[Choice]:
    value = domain.simplest
    while value is not None:
        yield value
        value = domain.after(value)


def setting(leaves: list[Part], value: Choice) -> Edits:
    return {leaf: [value] for leaf in leaves}


def blanked(part: Part) -> Plan:
    """The plan for the simplest that a part can be. An empty one leaves every choice open."""
    return part.domain.simplest if part.domain else part.plan if part.frozen else []


def listing(plans: list[Plan]) -> list[Plan]:
    """What replaces a list, to give it these items."""
    return [[len(plans), *plans]]


def without(row: Part, positions: Sequence[int]) -> dict[Part, list[Plan]]:
    first = int(row.kind is Span.LIST)
    edits: dict[Part, list[Plan]] = {row.children[first + at]: [] for at in positions}
    if first:
        edits[row.children[0]] = [len(row.children) - 1 - len(positions)]
    return edits
