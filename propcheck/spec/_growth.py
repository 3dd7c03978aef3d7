"""Clues to why a search reached its limit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import islice

from propcheck.reporting._document import counted
from propcheck.reporting._show import show
from propcheck.spec._declarations import State
from propcheck.spec._fields import fields_of

_SAMPLE = 20_000
_FIELDS_SHOWN = 3


def growth_notes(states: Iterable[State], *, was_revisited: bool) -> list[str]:
    sample = list(islice(states, _SAMPLE))
    values: defaultdict[str, set[Hashable]] = defaultdict(set)
    for state in sample:
        for name, value in (fields_of(state) or {"the state itself": state}).items():
            values[name].add(_hashable(value))
    widest = sorted(values, key=lambda name: (-len(values[name]), name))[:_FIELDS_SHOWN]
    counts = ", ".join(f"{name} ({len(values[name]):,})" for name in widest)
    notes = [f"Most distinct values in {counted(len(sample), 'state')}: {counts}."]
    if not was_revisited:
        notes.append(
            "No state was ever revisited. Either something only grows, or the states compare by"
            " identity and need __eq__ and __hash__."
        )
    return [*notes, "Hint: bound what keeps growing with .boundary(...), or raise the limit."]


def _hashable(value: object) -> Hashable:
    try:
        hash(value)
    except TypeError:
        return show(value)
    return value
