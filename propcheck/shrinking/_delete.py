"""Shrink passes that remove items."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, repeat
from operator import eq
from typing import TypeAlias

from propcheck.engine._domains import Ints, Options
from propcheck.engine._recording import Edits, Part, Plan, Recording, edited, grouped
from propcheck.engine._source import Span
from propcheck.shrinking._shrinker import Descent, Shrinker, lists, stretch
from propcheck.shrinking._values import simplest_first

# The ways to delete the items of a row at some positions.
Ways: TypeAlias = Callable[[Recording, Part, range], Iterator[Edits]]

_FEW_ITEMS = 6  # up to here, deleting one at a time costs no more calls than bisecting
_FEW_VALUES = 4  # up to here any two values may be deleted together, and beyond only neighbours
_LONG_LIST = 32  # from here, a few guesses at the whole list cost less than a call for each item
_GUESSES = 2  # at which integer counts a row, or at which later ones refer to an item
_PERIOD = 6  # what repeats every 1, 2 or 3 items also repeats every 6
_FEW_COMMANDS = 8  # an integer with no more values than this may stand for a command
_LONGEST_TRIP = 8  # commands
_LONGEST_ROUND = 6  # draws
_STRAY_DRAWS = 3  # that a body may make outside its loop
_REGULAR = 0.75  # the share of draws that must repeat, for a loop to have rounds of one length
_SLACK = 2  # by which the lengths of lists may differ, if they are kept in step


def _counters(recording: Recording, before: int, count: int) -> list[Part]:
    """Earlier integers that may have set the length of a row, the likeliest first."""
    earlier = [
        leaf
        for leaf in recording.leaves
        if leaf.start < before and type(leaf.domain) is Ints and leaf.plan > leaf.domain.low
    ]
    return sorted(earlier, key=lambda leaf: (abs(leaf.plan - count), -leaf.start))[:_GUESSES]


def _in_other_lists(recording: Recording, row: Part, run: range) -> Edits:
    """The same deletion in the other lists of about that length, which may have to stay in step."""
    apart = (other for other in recording.lists if other.end <= row.start or row.end <= other.start)
    others = [other for other in apart if other.count >= run.stop]
    gap = min((abs(other.count - row.count) for other in others), default=0)
    nearest = [other for other in others if abs(other.count - row.count) == gap <= _SLACK]
    return {part: plans for other in nearest for part, plans in other.without(run).items()}


def _simply(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    """Only the items, or if the list cannot be that short, also lower what set its length."""
    left = row.count - len(run)
    if left >= row.fewest:
        yield row.without(run)
    elif row.fewest == row.most or left == row.fewest - 1:
        edits, others = row.without(run), _in_other_lists(recording, row, run)
        for counter in _counters(recording, row.start, row.count):
            lowered = {counter: [counter.plan - len(run)]}
            yield others | edits | lowered
            yield edits | lowered


def _is_like_the_last(recording: Recording, row: Part, at: int) -> bool:
    """Whether an item equals the one before, so that deleting either gives the same list."""
    before, item = row.children[at : at + 2]
    return at > 0 and recording.ranks_of(before) == recording.ranks_of(item)


def _continues_a_pattern(recording: Recording, row: Part, at: int) -> bool:
    """Whether the items up to this one repeat, or count up evenly."""
    if at < 2 * _PERIOD:
        return False
    a, b, c = (sum(recording.ranks_of(row.children[1 + at - n * _PERIOD])) for n in range(3))
    return a - b == b - c


async def _sweep(
    shrinker: Shrinker,
    select: Callable[[Recording], list[Part]],
    number: int,
    ways: Ways,
    *,
    is_thorough: bool = False,
) -> None:
    """Delete the longest possible run at each position of one of the selected rows.

    In a long row that yields nothing, most positions are skipped: if `is_thorough`, only those
    that continue a pattern.
    """
    recording, rows, start = shrinker.best, select(shrinker.best), 0
    while number < len(rows) and start < (count := (row := rows[number]).count):
        is_skipped = shrinker.passes_over(start, count) and (
            not is_thorough or _continues_a_pattern(recording, row, start)
        )
        if not is_skipped and not (ways is _simply and _is_like_the_last(recording, row, start)):
            shrinker.heed_clock()
            await stretch(
                partial(_delete, shrinker, partial(ways, recording, row), start), count - start
            )
        if recording is not shrinker.best:
            if row.kind is not Span.LIST and len(shrinker.best.choices) >= len(recording.choices):
                return  # the loop drew as often as before, so its rounds can only be made simpler
            recording, rows = shrinker.best, select(shrinker.best)
        start += 1


async def _delete(
    shrinker: Shrinker, ways: Callable[[range], Iterator[Edits]], start: int, count: int
) -> bool:
    return await shrinker.first(ways(range(start, start + count)))


def _keeping(row: Part, counter: Part | None, fewest: int, step: int) -> Edits:
    count = fewest + step
    return row.holding(row.plan[1 : 1 + count]) | ({counter: [count]} if counter else {})


async def _truncate(shrinker: Shrinker, row: Part) -> None:
    """Keep only the start of a list. A long random one rarely needs its end."""
    count = row.count
    # A case that fails while it is still drawing leaves its length too high.
    if row.plan[0] > count and await shrinker.attempt({row.children[0]: [count]}):
        return
    counter, fewest = None, row.fewest
    if row.fewest == row.most > _LONG_LIST:
        counter = next(
            (c for c in _counters(shrinker.best, row.start, count) if c.plan == count), None
        )
        fewest = max(counter.domain.low, 0) if counter else fewest
    descent = Descent(shrinker, partial(_keeping, row, counter, fewest), count - fewest, fewest)
    if await descent.probe(0) or descent.top <= _FEW_ITEMS:
        return
    if await descent.step_down():
        await descent.bisect()


async def _empty_or_blank(shrinker: Shrinker, row: Part) -> None:
    """Have no items, or only the simplest. If only lengths matter, little is then left to try."""
    if row.count > 2 and any(shrinker.best.ranks[row.start + 1 : row.end]):
        emptied = [row.holding([])] if row.fewest == 0 else []
        await shrinker.first([*emptied, {item: [item.blank] for item in row.items}])


async def _pack(shrinker: Shrinker, row: Part) -> None:
    """Have the fewest integers with the same sum, in case that is all that matters."""
    domain = row.children[-1].domain
    if row.count > _FEW_ITEMS and all(item.domain is domain for item in row.items):
        left = sum(row.plan[1:]) if type(domain) is Ints and domain.simplest == 0 else 0
        packed = []
        while left:
            packed.append(domain.fit(left))
            left -= packed[-1]
        zeros = [0] * (row.fewest - len(packed))
        await shrinker.attempt(row.holding(zeros + packed[::-1]) if packed else {})


def _leads(item: Part, leaf: Part) -> bool:
    """Whether a leaf lies in the first field of an item, if that has fields."""
    return item.kind is not Span.FIELDS or leaf.start < item.children[0].end


def _copies(recording: Recording, row: Part) -> Iterator[Iterator[Plan]]:
    """Endless lists of one item: the largest, the last, and a short one whose value counts up."""
    members = row.items
    is_floats = all(type(item.plan) is float for item in members)  # whose ranks are not by size
    yield repeat(max(row.plan[1:]) if is_floats else max(members, key=recording.ranks_of).plan)
    yield repeat(members[-1].plan)
    # After truncation the last item is needed, and so its command is the one to repeat.
    command = members[-1].plan[:1] if members[-1].kind is Span.BRANCH else None
    inside = {leaf.start: leaf for leaf in recording.values if row.start < leaf.start < row.end}
    for item in sorted(members, key=lambda item: (item.end - item.start, -item.start)):
        leaves = [inside[at] for at in range(item.start, item.end) if at in inside]
        # A dict's key comes before its value, and an empty string has nothing to count with.
        if (
            leaves
            and _leads(item, leaves[0])
            and command in (None, item.children and item.plan[:1])
        ):
            leaf, counting = leaves[0], simplest_first(leaves[0].domain)
            yield counting if leaf is item else (edited({leaf: [v]}, item) for v in counting)
            return


async def _copy_one_item(shrinker: Shrinker, row: Part) -> None:
    """Fill a long list with one item. Most long failures need many of something, and no more."""
    recording, members = shrinker.best, row.items
    if len(members) < _LONG_LIST or any(item.frozen for item in members):
        return
    for plans in _copies(recording, row):
        edits = {item: [plan] for item, plan in zip(members, plans, strict=False)}
        if all([item.plan] == plan for item, plan in edits.items()):
            return
        # A copy may be less simple than what it replaces, so the first item has to give way.
        way = next(_simply(recording, row, range(1)), {members[0]: [members[0].blank]})
        if await shrinker.first([edits | way, edits]):
            return


async def _delete_alike(shrinker: Shrinker, row: Part) -> None:
    """In a long list of a few commands or values, delete as many of each as possible."""
    recording, spare = shrinker.best, row.count - row.fewest
    if row.count < _LONG_LIST or spare <= 0:
        return
    gone = list[int]()

    async def delete(positions: list[int], count: int) -> object:
        return await shrinker.attempt(row.without(gone + positions[:count]))

    groups = grouped(row.items, lambda item: tuple(recording.ranks_of(item)[:1]))
    for group in groups if 1 < len(groups) <= 2 * _FEW_COMMANDS else ():
        positions = [item.index - 1 for item in group][: spare - len(gone)]
        if not await delete(positions, count := len(positions)):
            count = await stretch(partial(delete, positions), count)
        gone += positions[:count]


async def shorten_lists(shrinker: Shrinker) -> None:
    """Delete what each list does not need, outer lists first: `[4, 2, 9, 7, 1]` to `[2, 7]`."""
    for number in shrinker.positions(lists):
        # If the list is as it was, the second truncation repeats the first, and makes no call.
        for step in (_empty_or_blank, _truncate, _pack, _copy_one_item, _truncate, _delete_alike):
            for row in shrinker.best.lists[number : number + 1]:
                await step(shrinker, row)
        await _sweep(shrinker, lists, number, _simply)


async def delete_leftovers(shrinker: Shrinker) -> None:
    """Try each irregular item of a long list: `[1] * 300 + [0] + [1] * 300` to `[1] * 600`."""
    number = 0
    while not shrinker.is_small and number < len(rows := shrinker.best.lists):
        is_usual = number > 0 and rows[number].count == rows[number - 1].count < _LONG_LIST
        if not (is_usual and shrinker.passes_over(number, len(rows))):
            await _sweep(shrinker, lists, number, _simply, is_thorough=True)
        number += 1


def _renumbered(recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    """Lower the indices and counts that pointed past the deleted items."""
    edits, count = row.without(run), row.count
    if count - len(run) < row.fewest - 1:
        return
    pointers = [
        leaf
        for leaf in recording.leaves
        if type(leaf.domain) is Ints and 0 < leaf.plan <= count + 1
    ]
    past = {leaf: [leaf.plan - len(run)] for leaf in pointers if leaf.plan >= run.stop}
    inside = {leaf: plans for leaf, plans in past.items() if row.start <= leaf.start < row.end}
    if inside:
        yield inside | edits
    # A step may pick one of the things that only some earlier steps made, such as handles.
    end = row.children[run.stop].end
    picks = [leaf for leaf in pointers if end <= leaf.start < row.end and leaf.parent is not row]
    for moved in _moved_picks(row, row.children[run.stop], picks):
        yield {leaf: [leaf.plan - 1] for leaf in moved} | edits
    if len(run) == 1:
        for raised in _raised_picks(recording, row, row.children[run.stop]):
            yield raised | edits
    for leaf in [leaf for leaf in past if leaf not in inside][: _GUESSES + 1]:
        yield {leaf: past[leaf], **edits}
    if past:
        yield past | edits
    if others := _in_other_lists(recording, row, run):
        yield others | edits


def _may_be_an_age(leaf: Part, row: Part) -> bool:
    """A `Saved` is picked by age from the newest, so its bound tells how many there were."""
    domain = leaf.domain
    return type(domain) is Ints and domain.low == 0 and domain.high < row.count


def _raised_picks(recording: Recording, row: Part, deleted: Part) -> Iterator[Edits]:
    """If the deleted step consumed what it picked, then what is older is now one further back."""
    for own in deleted.children if deleted.kind is Span.BRANCH else ():
        if _may_be_an_age(own, row) and own.plan < own.domain.high:
            yield {
                leaf: [leaf.plan + 1]
                for leaf in recording.leaves
                if deleted.end <= leaf.start < row.end
                and _may_be_an_age(leaf, row)
                and leaf.domain.high - leaf.plan < own.domain.high - own.plan
            }


def _moved_picks(row: Part, deleted: Part, picks: list[Part]) -> Iterator[list[Part]]:
    """Guesses at which picks are one too high, once what the deleted step made has gone."""
    bounded = [leaf for leaf in picks if _may_be_an_age(leaf, row)]
    makers = [
        step.start
        for step in row.items
        if step.kind is Span.BRANCH is deleted.kind and step.plan[:1] == deleted.plan[:1]
    ]
    # Most often a single command makes all the things of one kind.
    of_its_kind = [leaf for leaf in bounded if leaf.domain.high < bisect(makers, leaf.start)]
    for group in (of_its_kind, bounded):
        # Those that reach back past the deleted one are the nearest to their bound.
        for most in sorted({leaf.domain.high - leaf.plan for leaf in group})[: _GUESSES + 1]:
            yield [leaf for leaf in group if leaf.domain.high - leaf.plan <= most]
    # A user's own numbering starts at the oldest, so there it is the highest ones.
    for least in sorted({leaf.plan for leaf in picks})[:_GUESSES]:
        yield [leaf for leaf in picks if leaf.plan >= least]


async def delete_and_renumber(shrinker: Shrinker) -> None:
    """Delete items and mend what refers to later ones: `([1, 2, 7], 2)` to `([7], 0)`."""
    for number in shrinker.positions(lists):
        await _sweep(shrinker, lists, number, _renumbered)


def _loops(recording: Recording) -> list[Part]:
    return [
        span
        for span in recording.spans
        if (span.kind is Span.SCRIPT and len(span.children) > 2)
        or (span.kind is Span.FIELDS and span.parent and span.parent.kind is Span.SCRIPT)
    ]


def _rounds(width: int, recording: Recording, row: Part, run: range) -> Iterator[Edits]:
    wide = range(run.start, run.start + width * len(run))
    if wide.stop <= len(row.children):
        count = len(row.children) // width
        # A script may make a few draws outside its loop, but a tuple has no other parts.
        others = _STRAY_DRAWS if row.kind is Span.SCRIPT else 0
        for counter in _counters(recording, row.children[run.start].start, count):
            if abs(counter.plan - count) <= others:
                yield {counter: [counter.plan - len(run)], **row.without(wide)}
        if row.kind is Span.SCRIPT:
            yield row.without(wide)


def _round_widths(row: Part) -> list[int]:
    """How many draws a round of a loop may have. Bounds that repeat show it."""
    kinds = [part.domain.signature if part.domain else part.kind for part in row.children]
    for width in range(1, min(_LONGEST_ROUND, len(kinds) // 2) + 1):
        repeats = sum(map(eq, kinds, kinds[width:]))
        if repeats >= _REGULAR * (len(kinds) - width):
            # Draws with equal bounds may still have different jobs.
            return [width, 2 * width, 3 * width]
    return list(range(1, _LONGEST_ROUND + 1))


async def delete_draws(shrinker: Shrinker) -> None:
    """Remove rounds of a loop in the user's own code: the draws `4, 1, 2, 3, 4` to `1, 3`."""
    for number in shrinker.positions(_loops):
        row = _loops(shrinker.best)[number]
        # Doubling its way through a long loop takes many calls, and each of them is slow.
        if row.count > _LONG_LIST and await shrinker.attempt(row.without(range(row.count - 1))):
            continue
        for width in _round_widths(row):
            await _sweep(shrinker, _loops, number, partial(_rounds, width))


def _is_command(item: Part) -> bool:
    """Whether an item starts with a choice among a few things."""
    while item.children:
        item = item.children[0]
    domain = item.domain
    return type(domain) is Options or (
        type(domain) is Ints and domain.high < domain.low + _FEW_COMMANDS
    )


def _enabled(step: Part) -> Sequence[int]:
    """The commands that a step could have chosen, which is all that shows of a machine's state."""
    domain = step.children[0].domain if step.children else None
    return domain.allowed if type(domain) is Options else ()


def _trips(row: Part, start: int) -> Iterator[Sequence[int]]:
    """Positions from `start` on whose items may undo each other."""
    members = row.children[1 + start : 2 + start + 2 * _LONGEST_TRIP]
    yield (start, start + 1)
    if not _is_command(members[0]):
        if row.count <= _FEW_VALUES:
            yield from ((start, start + at) for at in range(2, len(members)))
        return
    enabled = [_enabled(step) for step in members]
    for width in range(2, len(members)):
        if enabled[width] == enabled[0]:
            if width <= _LONGEST_TRIP:
                yield range(start, start + width)
            # Steps that are needed may lie between those that lead away and back.
            if moves := [start + at for at in range(width) if enabled[at] != enabled[at + 1]]:
                yield moves
    if row.count <= 2 * _FEW_ITEMS:
        yield from ((start, start + at) for at in range(2, len(members)))
    if row.count <= _FEW_ITEMS + 1 and members[0].kind is Span.BRANCH:
        yield from ((start, *pair) for pair in combinations(range(start + 1, row.count - 1), 2))


async def delete_round_trips(shrinker: Shrinker) -> None:
    """Delete items that cancel each other out: `[open, write, close, get]` to `[get]`."""
    for number in shrinker.positions(lists):
        start, rows = 0, shrinker.best.lists
        while number < len(rows) and start + 1 < (count := (row := rows[number]).count):
            most = count - max(row.fewest, 1)
            trips = (row.without(trip) for trip in _trips(row, start) if len(trip) <= most)
            if not shrinker.passes_over(start, count - 1) and await shrinker.first(trips):
                # What was around the trip may now be one too.
                start, rows = max(start - 1, 0), shrinker.best.lists
            else:
                start += 1
