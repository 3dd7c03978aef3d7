"""Shrink passes that change the shape of a case: its branches, subtrees and order."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import partial
from itertools import count, groupby, islice

from propcheck.engine._domains import (
    Alphabet,
    Choice,
    Domain,
    Extras,
    Floats,
    Ints,
    Lengths,
    Options,
    Paths,
)
from propcheck.engine._random import RandomSource
from propcheck.engine._recording import Edits, Part, Recording, grouped
from propcheck.engine._replay import Fill
from propcheck.engine._source import Span
from propcheck.shrinking._shrinker import Descent, Invalid, Shrinker, lists, stretch

_FEW_OPTIONS = 16  # these are tried one by one, and any further ones by bisection
_MOST_TRIES = 24  # at reordering a long list
_LONG_RUN = 16  # from here it pays to edit the same place in a run of items at once
_FEW_BRANCHES = 2  # as in an optional union
_DEEPER = 4  # levels of subtrees
# Random values are tried for so many of the first options, so many times each. For the generator
# beside an `.extra` value it is worth many more, since what it makes can be shrunk further.
_REDRAWN_OPTIONS, _REDRAWS, _REDRAWS_FOR_AN_EXTRA = 4, 8, 100
_REDRAWN_SIZE = 10  # small, because the value has to be simpler than the one that it replaces
_FIRST_RANDOM_CASE = 20  # the cases before it are biased towards the simplest, which has passed
_TREES = (Span.NODE, Span.BRANCH, Span.SCRIPT)


def _shape(part: Part) -> object:
    """Equal for parts that could stand in for each other."""
    if part.kind is None:
        return type(part.domain)
    return part.kind, (type(part.children[0].domain) if part.children else None)


async def _blank_first(shrinker: Shrinker, parts: list[Part], count: int) -> object:
    return await shrinker.attempt({part: [part.blank] for part in parts[:count]})


def _blankable(recording: Recording) -> list[Part]:
    """The parts of each span in turn, without the length or option that it starts with."""
    headed = (Span.LIST, Span.BRANCH)
    return [part for span in recording.spans for part in span.children[span.kind in headed :]]


def _column(part: Part) -> list[Part]:
    """The part, and those at the same place in the later items of a long list around it."""
    line = [part, *part.ancestors()]
    depth = next((at for at, span in enumerate(line[1:]) if span.kind is Span.LIST), 0)
    item, column = line[depth], []
    later = line[depth + 1].children[item.index :]
    for other in later if depth and len(later) > _LONG_RUN else ():
        for step, span in zip(reversed(line[:depth]), reversed(line[1 : depth + 1]), strict=True):
            is_alike = other.kind is span.kind and len(other.children) == len(span.children)
            if not is_alike or (span.kind is Span.BRANCH and other.plan[0] != span.plan[0]):
                break
            other = other.children[step.index]
        else:
            column.append(other)
    return column


async def blank_runs(shrinker: Shrinker) -> None:
    """Make runs of parts the simplest: `[1, 2, 3, 4, 5]` to `[0, 0, 0, 4, 0]`."""
    for part in shrinker.each(_blankable):
        recording = shrinker.best
        if not any(ranks := recording.ranks_of(part)):
            continue
        if part.domain and ranks[0] in shrinker.lowest.get(part.domain.signature, ()):
            continue  # `lower_each` has been here, and will see whether there is room now
        if part.parent and await _blank_first(shrinker, [part], 1):
            # Parts that are blank already would make a longer run look like a failed one.
            later = _column(part) or part.parent.children[part.index :]
            run = [other for other in later if any(recording.ranks_of(other))]
            await stretch(partial(_blank_first, shrinker, run), len(run), known=1)


def _subtrees(span: Part, shape: object, depth: int) -> Iterator[Part]:
    for child in span.children:
        matches = _shape(child) == shape
        if matches:
            yield child
        if child.children and depth > matches:
            yield from _subtrees(child, shape, depth - matches)


async def hoist(shrinker: Shrinker, depth: int = 1, kinds: Container[Span | None] = _TREES) -> None:
    """Replace a tree by one of its subtrees, again and again: `(1, (2, 3))` to `3`."""
    for span in shrinker.each(lambda best: best.spans):
        tree: Part | None = span
        while tree and span.kind in kinds:
            subtrees, tree = _subtrees(tree, _shape(span), depth), None
            for subtree in subtrees:
                if await shrinker.attempt({span: [subtree.plan]}):
                    tree = subtree
                    break


async def hoist_deeper(shrinker: Shrinker) -> None:
    """Hoist from further down, and lists too: `[[7]]` to `[7]`.

    A document is often a dict of trees that hold such dicts.
    """
    if shrinker.is_small:
        await hoist(shrinker, _DEEPER, (*_TREES, Span.LIST))


def _branches(recording: Recording) -> list[Part]:
    return [leaf for leaf in recording.leaves if isinstance(leaf.domain, Options)]


def _restarted(leaf: Part, option: int) -> Edits:
    assert leaf.parent
    if option == leaf.domain.simplest and not leaf.index and leaf.parent.kind is Span.BRANCH:
        return {leaf.parent: [[]]}  # as `blank_runs` spells it, so that it is seen to be a repeat
    return {leaf: [option], **{part: [] for part in leaf.parent.children[leaf.index + 1 :]}}


def _switches(leaf: Part) -> Iterator[Edits]:
    assert leaf.parent
    content = leaf.parent.children[-1]
    for option in leaf.domain.allowed[:_FEW_OPTIONS]:
        if option < leaf.plan and content is not leaf:
            yield {leaf: [option]}
        if option < leaf.plan or (option > leaf.plan and content.end - leaf.end > 1):
            yield _restarted(leaf, option)
    # The values of a dict may do as the items of a list.
    records = [item for item in content.items if item.kind is Span.FIELDS and item.children]
    if content.kind is Span.LIST and records:
        for option in leaf.domain.allowed[:_FEW_OPTIONS]:
            yield {leaf: [option], **{record: [record.plan[-1]] for record in records}}


async def switch_branch(shrinker: Shrinker) -> None:
    """Take an earlier alternative, or a later one that needs fewer choices: `{2: 7}` to `[7]`."""
    for leaf in shrinker.each(_branches):
        if not await shrinker.first(_switches(leaf)) and leaf.plan > _FEW_OPTIONS:
            await Descent(shrinker, partial(_restarted, leaf), leaf.plan).run()


def _inventor(seed: int) -> Fill:
    source = RandomSource(_REDRAWN_SIZE)
    source.reseed(0, seed)
    source.begin(_FIRST_RANDOM_CASE + seed)

    def invent(domain: Domain) -> Choice:
        match domain:
            case Lengths():
                return source.length(domain.low, domain.high)()
            case Ints():
                return source.one_integer(domain.low, domain.high, domain.simplest)
            case Floats():
                return source.real(domain)()
            case Alphabet():
                return source.char(domain)()
            case Options() if type(domain) is not Extras:
                return domain.allowed[source.pick(len(domain.allowed))()]
        return domain.simplest

    return invent


async def redraw_branch(shrinker: Shrinker) -> None:
    """Look at random for values with which an earlier alternative fails: an extra `50` to `9`."""
    # The alternatives of a tree or of commands are many, and have been hoisted and deleted.
    is_plain_union = len(_branches(shrinker.best)) <= _FEW_BRANCHES
    for leaf in shrinker.each(_branches):
        options = [
            option for option in leaf.domain.allowed[:_REDRAWN_OPTIONS] if option < leaf.plan
        ]
        if type(leaf.domain) is Extras and options:
            options, tries = [0], _REDRAWS_FOR_AN_EXTRA
        else:
            tries = _REDRAWS if is_plain_union else 0
        for seed, option in [(seed, option) for option in options for seed in range(tries)]:
            if await shrinker.attempt(_restarted(leaf, option), _inventor(seed)):
                break


def _peers(recording: Recording) -> list[list[Part]]:
    """Groups of siblings that could change places."""
    parts = (part for span in recording.spans for part in span.items if not part.frozen)
    groups = grouped(parts, lambda part: (part.parent, _shape(part)))
    return [group for group in groups if len(group) > 1]


async def sort_siblings(shrinker: Shrinker) -> None:
    """Put parts that could change places in order, simplest first: `[5, 1, 3]` to `[1, 3, 5]`."""
    for group in shrinker.each(_peers):
        if (ordered := sorted(group, key=shrinker.best.ranks_of)) != group:
            await shrinker.attempt({a: [b.plan] for a, b in zip(group, ordered, strict=True)})


def _shifts(recording: Recording, row: Part) -> Iterator[Edits]:
    members, plans = row.items, row.plan[1:]
    is_blank = [not any(recording.ranks_of(item)) for item in members]
    start = 0
    for is_gap, run in groupby(is_blank):
        end = start + len(list(run))
        # One of them may have to stay, to keep its neighbours apart.
        for first in (start, start + 1) if is_gap and start and end - start > 1 else ():
            yield row.holding(plans[first:end] + plans[:first] + plans[end:])
        start = end


async def close_gaps(shrinker: Shrinker) -> None:
    """Move runs of simplest items to the front: `[1, 0, 0, 0, 1]` to `[0, 0, 1, 0, 1]`."""
    for number in shrinker.positions(lists):
        while rows := shrinker.best.lists[number : number + 1]:
            if not await shrinker.first(islice(_shifts(shrinker.best, rows[0]), _MOST_TRIES)):
                break


async def shift_items(shrinker: Shrinker) -> None:
    """Drop a list's last item for a simplest one in front: `[4, 5, 6]` to `[0, 4, 5]`."""
    for row in shrinker.each(lists):
        if len(members := row.items) > 1:
            await shrinker.attempt(row.holding([members[0].blank, *row.plan[1:-1]]))


def _list_pairs(recording: Recording) -> list[tuple[Part, Part]]:
    """Each list that has items, with the next two at its depth."""
    levels = grouped(recording.lists, lambda row: sum(s.kind is Span.LIST for s in row.ancestors()))
    return [
        (row, later)
        for level in levels
        for at, row in enumerate(level)
        for later in level[at + 1 : at + 3]
        if row.count
    ]


def _with_tail_moved(first: Part, second: Part, fewest: int, step: int) -> Edits:
    cut = 1 + fewest + step
    return first.holding(first.plan[1:cut]) | second.holding(first.plan[cut:] + second.plan[1:])


async def move_items(shrinker: Shrinker) -> None:
    """Move items into a later list, and drop what is empty: `[[4], [5, 6]]` to `[[4, 5, 6]]`."""
    for first, second in shrinker.each(_list_pairs):
        count, room = first.count, second.most - second.count
        outer = next((span for span in first.ancestors() if span.kind is Span.LIST), None)
        if outer and count <= room:
            holder = next(part for part in (first, *first.ancestors()) if part.parent is outer)
            joined = second.holding(first.plan[1:] + second.plan[1:])
            is_apart = holder.end <= second.start
            if is_apart and await shrinker.attempt(outer.without((holder.index - 1,)) | joined):
                continue
        fewest = max(first.fewest, count - room)
        await Descent(
            shrinker, partial(_with_tail_moved, first, second, fewest), count - fewest
        ).run()


async def follow_user_shrinker(shrinker: Shrinker) -> None:
    """Keep taking the first candidate of a user's shrinker that fails: 90 to 21, by 45 and 22."""
    for leaf in shrinker.each(lambda best: [it for it in best.leaves if type(it.domain) is Paths]):
        path, candidates = leaf.plan, count()
        while True:
            longer = (*path, next(candidates))
            verdict = await shrinker.attempt({leaf: [longer]})
            if verdict:
                path, candidates = longer, count()
            elif verdict == Invalid(patience=0):  # the candidates have run out
                break
