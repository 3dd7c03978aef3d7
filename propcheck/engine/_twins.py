"""Equal parts of a case, which often fail only while they stay equal."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from propcheck.engine._trace import Edits, Part


@lru_cache(maxsize=1)
def twins(root: Part) -> dict[Part, list[Part]]:
    """For each span that has equals, all of them."""
    groups: dict[object, list[Part]] = {}
    pending = list(root.children)
    while pending:
        if (span := pending.pop()).children and not span.frozen:
            groups.setdefault((span.kind, repr(span.plan)), []).append(span)
            pending += span.children
    return {span: group for group in groups.values() if len(group) > 1 for span in group}


def _counterparts(part: Part) -> Iterator[Part]:
    """The same place in each twin of the largest span around `part` that has any."""
    line = [part, *part.ancestors()]
    groups = twins(line[-1])
    top = max((at for at, span in enumerate(line) if span in groups), default=None)
    for twin in [] if top is None else groups[line[top]]:
        for step in reversed(line[:top]):
            twin = twin.children[step.index]
        if not twin.frozen:
            yield twin


def mirrored(edits: Edits) -> Edits:
    """The edits made in every twin too, or none at all if that adds nothing."""
    more = {other: plans for part, plans in edits.items() for other in _counterparts(part)}
    more.update(edits)
    return more if len(more) > len(edits) else {}
