"""Shrink passes that change the shape of a case: its branches, subtrees and order."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import partial
from itertools import combinations, count, islice, pairwise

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
from propcheck.engine._recording import Edits, Part, Plan, Recording
from propcheck.engine._replay import Fill
from propcheck.engine._source import Span
from propcheck.shrinking._bisection import Descent, stretch
from propcheck.shrinking._delete import items, listing, lists, without
from propcheck.shrinking._shrinker import Shrinker

_FEW_OPTIONS = 16  # these are tried one by one, and any further ones by bisection
_TREES = (Span.NODE, Span.BRANCH, Span.SCRIPT)


def _ranks(recording: Recording, part: Part) -> list[int]:
    return recording.ranks[part.start : part.end]


def _shape(part: Part) -> object:
    """Equal for parts that could stand in for each other."""
    if part.kind is None:
        return type(part.domain)
    return part.kind, (type(part.children[0].domain) if part.children else None)


def _blanked(part: Part) -> list[Plan]:
    return [part.domain.simplest if part.domain else part.plan if part.frozen else []]


async def _blank(shrinker: Shrinker, parts: list[Part], count: int) -> object:
    return await shrinker.attempt({part: _blanked(part) for part in parts[:count]})


async def blank_lists(shrinker: Shrinker) -> None:
    """Make all items the simplest at once. If only lengths matter, little is then left to try."""
    for row in shrinker.each(lists):
        if len(row.children) > 3:
            await _blank(shrinker, items(row), len(row.children))


def _blankable(recording: Recording) -> list[Part]:
    """The parts of each span in turn, without the length or option that it starts with."""
    headed = (Span.LIST, Span.BRANCH)
    return [part for span in recording.spans for part in span.children[span.kind in headed :]]


async def blank_runs(shrinker: Shrinker) -> None:
    """Make a part the simplest, and as many of its later siblings as will go along."""
    for part in shrinker.each(_blankable):
        recording = shrinker.best
        if part.parent and any(_ranks(recording, part)) and await _blank(shrinker, [part], 1):
            # Parts that are blank already would make a longer run look like a failed one.
            run = [p for p in part.parent.children[part.index :] if any(_ranks(recording, p))]
            await stretch(partial(_blank, shrinker, run), len(run), known=1)


def _subtrees(span: Part, shape: object, depth: int) -> Iterator[Part]:
    for child in span.children:
        matches = _shape(child) == shape
        if matches:
            yield child
        if child.children and depth > matches:
            yield from _subtrees(child, shape, depth - matches)


async def hoist(shrinker: Shrinker, depth: int = 1, kinds: Container[Span | None] = _TREES) -> None:
    """Replace a tree by one of its subtrees, and that by one of its own, and so on."""
    for span in shrinker.each(lambda recording: recording.spans):
        tree: Part | None = span
        while tree and span.kind in kinds:
            subtrees, tree = _subtrees(tree, _shape(span), depth), None
            for subtree in subtrees:
                if await shrinker.attempt({span: [subtree.plan]}):
                    tree = subtree
                    break


async def hoist_deeper(shrinker: Shrinker) -> None:
    """A list takes part too, since a document is often a dict of trees that hold such dicts."""
    if shrinker.is_small:
        await hoist(shrinker, 4, (*_TREES, Span.LIST))


def _branches(recording: Recording) -> list[Part]:
    return [leaf for leaf in recording.leaves if isinstance(leaf.domain, Options)]


def _restarted(leaf: Part, option: int) -> Edits:
    assert leaf.parent
    return {leaf: [option], **{part: [] for part in leaf.parent.children[leaf.index + 1 :]}}


def _switches(leaf: Part) -> Iterator[Edits]:
    assert leaf.parent
    content = leaf.parent.children[-1]
    for option in leaf.domain.allowed[:_FEW_OPTIONS]:
        if option < leaf.plan:
            yield {leaf: [option]}
        if option < leaf.plan or content.end - leaf.end > 1:
            yield _restarted(leaf, option)
    # The values of a dict may do as the items of a list.
    records = [item for item in items(content) if item.kind is Span.FIELDS and item.children]
    if content.kind is Span.LIST and records:
        for option in leaf.domain.allowed[:_FEW_OPTIONS]:
            yield {leaf: [option], **{record: [record.plan[-1]] for record in records}}


async def switch_branch(shrinker: Shrinker) -> None:
    """Take an earlier alternative, or a later one that needs fewer choices."""
    for leaf in shrinker.each(_branches):
        if not await shrinker.first(_switches(leaf)) and leaf.plan > _FEW_OPTIONS:
            await Descent(shrinker, partial(_restarted, leaf), leaf.plan).run()


def _inventor(seed: int) -> Fill:
    source = RandomSource(10)
    source.reseed(0, seed)
    source.begin(seed + 20)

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
    """An earlier alternative may fail too, but only for values that have to be looked for."""
    for leaf in shrinker.each(_branches):
        assert leaf.parent
        options = [option for option in leaf.domain.allowed[:4] if option < leaf.plan]
        if type(leaf.domain) is Extras and options:
            options, tries = [0], 100
        else:
            # The alternatives of a tree or of a command have been through `hoist` and deletion.
            tries = 8 if len(_branches(shrinker.best)) <= 2 else 0
        for seed, option in [(seed, option) for option in options for seed in range(tries)]:
            if await shrinker.attempt(_restarted(leaf, option), _inventor(seed)):
                break


def _peers(recording: Recording) -> list[list[Part]]:
    """Groups of siblings that could change places."""
    groups: dict[object, list[Part]] = {}
    for span in recording.spans:
        for part in items(span):
            if not part.frozen:
                groups.setdefault((span, _shape(part)), []).append(part)
    return [group for group in groups.values() if len(group) > 1]


async def sort_siblings(shrinker: Shrinker) -> None:
    for group in shrinker.each(_peers):
        recording = shrinker.best
        ordered = sorted(group, key=lambda part: _ranks(recording, part))
        if ordered != group:
            await shrinker.attempt(
                {part: [new.plan] for part, new in zip(group, ordered, strict=True)}
            )


async def swap_siblings(shrinker: Shrinker) -> None:
    for group in shrinker.each(_peers):
        recording = shrinker.best
        pairs = combinations(group, 2) if len(group) <= 8 else islice(pairwise(group), 100)
        await shrinker.first(
            {a: [b.plan], b: [a.plan]}
            for a, b in pairs
            if _ranks(recording, b) < _ranks(recording, a)
        )


async def shift_items(shrinker: Shrinker) -> None:
    """Drop a list's last item for a simplest one in front, which keeps a sorted list sorted."""
    for row in shrinker.each(lists):
        if len(members := items(row)) > 1:
            await shrinker.attempt({row: listing(_blanked(members[0]) + row.plan[1:-1])})


def _list_pairs(recording: Recording) -> list[tuple[Part, Part]]:
    """Each list that has items, with the next two at its depth."""
    levels: dict[int, list[Part]] = {}
    for row in lists(recording):
        levels.setdefault(sum(span.kind is Span.LIST for span in row.ancestors()), []).append(row)
    return [
        (row, later)
        for level in levels.values()
        for at, row in enumerate(level)
        for later in level[at + 1 : at + 3]
        if len(row.children) > 1
    ]


def _moved(first: Part, second: Part, fewest: int, step: int) -> Edits:
    cut = 1 + fewest + step
    return {first: listing(first.plan[1:cut]), second: listing(first.plan[cut:] + second.plan[1:])}


async def move_items(shrinker: Shrinker) -> None:
    """Move items into a later list, and delete the item that held them if that empties it."""
    for first, second in shrinker.each(_list_pairs):
        count, room = len(items(first)), second.children[0].domain.high - len(items(second))
        outer = next((span for span in first.ancestors() if span.kind is Span.LIST), None)
        if outer and count <= room:
            holder = next(part for part in (first, *first.ancestors()) if part.parent is outer)
            joined = {second: listing(first.plan[1:] + second.plan[1:])}
            is_apart = holder.end <= second.start
            if is_apart and await shrinker.attempt(without(outer, (holder.index - 1,)) | joined):
                continue
        fewest = max(first.children[0].domain.low, count - room)
        await Descent(shrinker, partial(_moved, first, second, fewest), count - fewest).run()


async def follow_paths(shrinker: Shrinker) -> None:
    """Take the first candidate of a user's shrinker that still fails, again and again."""

    def paths(recording: Recording) -> list[Part]:
        return [leaf for leaf in recording.leaves if type(leaf.domain) is Paths]

    for leaf in shrinker.each(paths):
        path, candidates = leaf.plan, count()
        while True:
            longer = (*path, next(candidates))
            verdict = await shrinker.attempt({leaf: [longer]})
            if verdict:
                path, candidates = longer, count()
            elif verdict is None and not shrinker.patience:
                break
