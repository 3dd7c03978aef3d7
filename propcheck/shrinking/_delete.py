"""Shrink passes that remove items."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import TypeAlias

from propcheck.engine._domains import Ints, Lengths
from propcheck.engine._recording import Edits, Part, Plan, Recording
from propcheck.engine._source import Span
from propcheck.shrinking._bisection import Descent, stretch
from propcheck.shrinking._shrinker import Shrinker

# The ways to delete the items of a row at some positions.
Ways: TypeAlias = Callable[[Recording, Part, range], Iterator[Edits]]


def items(row: Part) -> list[Part]:
    return row.children[1:] if row.kind is Span.LIST else row.children


def lists(recording: Recording) -> list[Part]:
    return [span for span in recording.spans if span.kind is Span.LIST and span.children]


def listing(plans: list[Plan]) -> list[Plan]:
    """What replaces a list, to give it these items."""
    return [[len(plans), *plans]]


def without(row: Part, positions: range | tuple[int, ...]) -> dict[Part, list[Plan]]:
    members = items(row)
    edits: dict[Part, list[Plan]] = {members[at]: [] for at in positions}
    if row.kind is Span.LIST:
        edits[row.children[0]] = [len(members) - len(positions)]
    return edits


def _counters(recording: Recording, before: int, count: int) -> list[Part]:
    """Earlier integers that may have set the length of a row, the likeliest first."""
    earlier = [
        leaf
        for leaf in recording.leaves
        if leaf.start < before and type(leaf.domain) is Ints and leaf.plan > leaf.domain.low
    ]
    return sorted(earlier, key=lambda leaf: (abs(leaf.plan - count), -leaf.start))[:2]


def _simply(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    length = row.children[0]
    count = len(row.children) - 1
    if count - len(run) >= length.domain.low:
        yield without(row, run)
    elif length.domain.low == length.domain.high or count == len(run) + length.domain.low - 1:
        yield from _with_counter(recording, row, run)


def _column(recording: Recording, row: Part, run: range) -> dict[Part, list[Plan]]:
    """The same deletion in the other lists of about that length, which may have to stay in step."""
    others = [
        twin for twin in lists(recording) if twin is not row and len(twin.children) > run.stop
    ]
    gap = min((abs(len(twin.children) - len(row.children)) for twin in others), default=0)
    twins = [twin for twin in others if abs(len(twin.children) - len(row.children)) == gap <= 2]
    return {part: plans for twin in twins for part, plans in without(twin, run).items()}


def _with_counter(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    """Lower what set the length too."""
    edits, column = without(row, run), _column(recording, row, run)
    for counter in _counters(recording, row.start, len(items(row))):
        lowered = {counter: [counter.plan - len(run)]}
        yield column | edits | lowered
        yield edits | lowered


def _renumbered(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    """Lower the indices and counts that pointed past the deleted items."""
    edits, count = without(row, run), len(items(row))
    pointers = [
        leaf
        for leaf in recording.leaves
        if type(leaf.domain) is Ints and 0 < leaf.plan <= count + 1
    ]
    past = {leaf: [leaf.plan - len(run)] for leaf in pointers if leaf.plan >= run.stop}
    inside = {leaf: plans for leaf, plans in past.items() if row.start <= leaf.start < row.end}
    if inside:
        yield inside | edits
        # An item may refer to what only some of the earlier ones made, such as handles.
        end = items(row)[run.stop - 1].end
        yield {leaf: [leaf.plan - 1] for leaf in pointers if end <= leaf.start < row.end} | edits
    for leaf in [leaf for leaf in past if leaf not in inside][:3]:
        yield {leaf: past[leaf], **edits}
    if past:
        yield past | edits
    if column := _column(recording, row, run):
        yield column | edits


async def _sweep(shrinker: Shrinker, select: Callable[[Recording], list[Part]], ways: Ways) -> None:
    """Delete the longest possible run at each position of each row."""
    number = start = 0
    rows = select(shrinker.best)
    while number < len(rows):
        recording, row = shrinker.best, rows[number]
        left = len(row.children) - (row.kind is Span.LIST) - start
        if left <= 0:
            number, start = number + 1, 0
            continue
        # No item of a long list may be left over for want of trying the plain way.
        if ways is _simply or not shrinker.passes_over(number + start):
            await stretch(partial(_delete, shrinker, partial(ways, recording, row), start), left)
        if recording is not shrinker.best:
            rows = select(shrinker.best)
        start += 1


async def _delete(
    shrinker: Shrinker, ways: Callable[[range], Iterator[Edits]], start: int, count: int
) -> bool:
    return await shrinker.first(ways(range(start, start + count)))


def _keeping(row: Part, count: int) -> Edits:
    return {row: listing(row.plan[1 : 1 + row.children[0].domain.low + count])}


async def truncate(shrinker: Shrinker) -> None:
    """Keep only the start of each list. A long random one rarely needs its end."""
    for row in shrinker.each(lists):
        length, count = row.children[0], len(items(row))
        # A case that fails while it is still drawing leaves its length too high.
        if length.plan > count:
            await shrinker.attempt({length: [count]})
        descent = Descent(shrinker, partial(_keeping, row), count - length.domain.low)
        if not await descent.probe(0) and descent.top > 6 and await descent.step_down():
            await descent.bisect(0)


async def delete_items(shrinker: Shrinker) -> None:
    await _sweep(shrinker, lists, _simply)


async def delete_and_renumber(shrinker: Shrinker) -> None:
    await _sweep(shrinker, lists, _renumbered)


async def delete_draws(shrinker: Shrinker) -> None:
    """Remove the rounds of a loop in the user's own code, which no list marks out."""

    def loops(recording: Recording) -> list[Part]:
        return [
            span
            for span in recording.spans
            if (span.kind is Span.SCRIPT and len(span.children) > 2)
            or (span.kind is Span.FIELDS and span.parent and span.parent.kind is Span.SCRIPT)
        ]

    def rounds(width: int) -> Ways:
        def ways(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
            wide = range(run.start, run.start + width * len(run))
            if wide.stop <= len(row.children):
                count = len(row.children) // width
                for counter in _counters(recording, row.children[run.start].start, count):
                    if abs(counter.plan - count) <= (3 if row.kind is Span.SCRIPT else 0):
                        yield {counter: [counter.plan - len(run)], **without(row, wide)}
                if row.kind is Span.SCRIPT:
                    yield without(row, wide)

        return ways

    for width in (1, 2, 3, 4, 6) if shrinker.is_small else (1, 2):
        await _sweep(shrinker, loops, rounds(width))


async def delete_pairs(shrinker: Shrinker) -> None:
    """Some items cancel out, like a push and its pop, and can only go together."""
    for row in shrinker.each(lists):
        length: Lengths = row.children[0].domain
        count = len(row.children) - 1
        if count - 2 >= max(length.low, 1):
            reach = count if count <= 12 else 2 if count <= 100 else 0
            pairs = (
                pair
                for pair in combinations(range(min(count, 100)), 2)
                if pair[1] - pair[0] <= reach
            )
            await shrinker.first(without(row, pair) for pair in pairs)
