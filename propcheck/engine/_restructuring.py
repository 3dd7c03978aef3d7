"""Shrink passes that change the shape of a case: its branches, subtrees and order."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, count, islice, pairwise

from propcheck.engine._alphabet import Alphabet
from propcheck.engine._bisection import Descent, stretch
from propcheck.engine._deleting import items, listing, lists, without
from propcheck.engine._domains import Choice, Domain, Extras, Ints, Lengths, Options, Paths
from propcheck.engine._floats import Floats
from propcheck.engine._random import RandomSource
from propcheck.engine._replay import Fill
from propcheck.engine._shrinker import Shrinker
from propcheck.engine._source import Span
from propcheck.engine._trace import Edits, Part, Plan, Trace


def _ranks(trace: Trace, part: Part) -> list[int]:
    return trace.ranks[part.start : part.end]


def _shape(part: Part) -> object:
    """Equal for parts that could stand in for each other."""
    if part.kind is None:
        return type(part.domain)
    return part.kind, (type(part.children[0].domain) if part.children else None)


def _blank(part: Part) -> list[Plan]:
    return [part.domain.simplest if part.domain else part.plan if part.frozen else []]


async def blank_lists(shrinker: Shrinker) -> None:
    """Make all items the simplest at once. Where only lengths matter, little is then left to try."""
    for row in shrinker.each(lists):
        if len(row.children) > 3:
            await shrinker.attempt({item: _blank(item) for item in items(row)})


async def blank_runs(shrinker: Shrinker) -> None:
    """Make whole parts the simplest, and as many of their neighbours as will go along."""
    for span in shrinker.each(lambda trace: trace.spans):
        trace, done = shrinker.best, dict[Part, list[Plan]]()
        parts = span.children[1:] if span.kind in (Span.LIST, Span.BRANCH) else span.children
        parts = [part for part in parts if not part.frozen and any(_ranks(trace, part))]
        start = 0
        while start < len(parts):

            async def blank(
                count: int, at: int = start, parts: list[Part] = parts, done: Edits = done
            ) -> object:
                return await shrinker.attempt(
                    {**done, **{p: _blank(p) for p in parts[at : at + count]}}
                )

            blanked = await stretch(blank, len(parts) - start)
            done |= {part: _blank(part) for part in parts[start : start + blanked]}
            start += blanked + 1


def _subtrees(span: Part, shape: object, depth: int) -> Iterator[Part]:
    for child in span.children:
        matches = _shape(child) == shape
        if matches:
            yield child
        if child.children and depth > matches:
            yield from _subtrees(child, shape, depth - matches)


async def hoist(shrinker: Shrinker, depth: int = 1) -> None:
    """Replace a tree by one of its subtrees."""
    for number, span in enumerate(shrinker.each(lambda trace: trace.spans)):
        while span.kind in (Span.NODE, Span.BRANCH, Span.SCRIPT) and await shrinker.first(
            {span: [subtree.plan]} for subtree in _subtrees(span, _shape(span), depth)
        ):
            if number >= len(shrinker.best.spans):
                return
            span = shrinker.best.spans[number]


async def hoist_deeper(shrinker: Shrinker) -> None:
    if shrinker.is_small:
        await hoist(shrinker, depth=4)


def _branches(trace: Trace) -> list[Part]:
    return [leaf for leaf in trace.leaves if isinstance(leaf.domain, Options)]


def _restarted(leaf: Part, option: int) -> Edits:
    assert leaf.parent
    return {leaf: [option], **{part: [] for part in leaf.parent.children[leaf.index + 1 :]}}


async def switch_branch(shrinker: Shrinker) -> None:
    """Take an earlier alternative, or a later one that needs fewer choices."""
    for leaf in shrinker.each(_branches):
        assert leaf.parent
        is_large = leaf.parent.end - leaf.end > 1
        for option in leaf.domain.allowed[:16]:
            if option < leaf.plan and await shrinker.attempt({leaf: [option]}):
                break
            if (option < leaf.plan or is_large) and await shrinker.attempt(
                _restarted(leaf, option)
            ):
                break


def _inventor(seed: int) -> Fill:
    source = RandomSource(10)
    source.reseed(0, seed)
    source.begin(seed + 20)

    def invent(domain: Domain) -> Choice:
        match domain:
            case Lengths():
                return source.length(domain.low, domain.high)()
            case Ints():
                return source.integer(domain.low, domain.high, domain.simplest)()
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


def _peers(trace: Trace) -> list[list[Part]]:
    """Groups of siblings that could change places."""
    groups: dict[object, list[Part]] = {}
    for span in trace.spans:
        for part in items(span):
            if not part.frozen:
                groups.setdefault((span, _shape(part)), []).append(part)
    return [group for group in groups.values() if len(group) > 1]


async def sort_siblings(shrinker: Shrinker) -> None:
    for group in shrinker.each(_peers):
        trace = shrinker.best
        ordered = sorted(group, key=lambda part: _ranks(trace, part))
        if ordered != group:
            await shrinker.attempt(
                {part: [new.plan] for part, new in zip(group, ordered, strict=True)}
            )


async def swap_siblings(shrinker: Shrinker) -> None:
    for group in shrinker.each(_peers):
        trace = shrinker.best
        pairs = combinations(group, 2) if len(group) <= 8 else islice(pairwise(group), 100)
        await shrinker.first(
            {a: [b.plan], b: [a.plan]} for a, b in pairs if _ranks(trace, b) < _ranks(trace, a)
        )


def _list_pairs(trace: Trace) -> list[tuple[Part, Part]]:
    """Each list that has items, with the next two at its depth."""
    levels: dict[int, list[Part]] = {}
    for row in lists(trace):
        levels.setdefault(sum(span.kind is Span.LIST for span in row.ancestors()), []).append(row)
    return [
        (row, later)
        for level in levels.values()
        for at, row in enumerate(level)
        for later in level[at + 1 : at + 3]
        if len(row.children) > 1
    ]


async def move_items(shrinker: Shrinker) -> None:
    """Move items into a later list, and delete the first if that empties it."""
    for first, second in shrinker.each(_list_pairs):
        ours, theirs = first.plan[1:], second.plan[1:]
        room = second.children[0].domain.high - len(theirs)
        holder = next(
            (p for p in (first, *first.ancestors()) if p.parent and p.parent.kind is Span.LIST),
            None,
        )
        if holder and holder.parent and holder.end <= second.start and len(ours) <= room:
            emptied = without(holder.parent, (holder.index - 1,))
            if await shrinker.attempt({**emptied, second: listing(ours + theirs)}):
                continue
        fewest = max(first.children[0].domain.low, len(ours) - room)

        def keeping(count: int, a: Part = first, b: Part = second, fewest: int = fewest) -> Edits:
            cut = 1 + fewest + count
            return {a: listing(a.plan[1:cut]), b: listing(a.plan[cut:] + b.plan[1:])}

        await Descent(shrinker, keeping, len(ours) - fewest).run()


async def follow_paths(shrinker: Shrinker) -> None:
    """Take the first candidate of a user's shrinker that still fails, again and again."""

    def paths(trace: Trace) -> list[Part]:
        return [leaf for leaf in trace.leaves if type(leaf.domain) is Paths]

    for leaf in shrinker.each(paths):
        path, candidates = leaf.plan, count()
        while True:
            longer = (*path, next(candidates))
            verdict = await shrinker.attempt({leaf: [longer]})
            if verdict:
                path, candidates = longer, count()
            elif verdict is None and not shrinker.patience:
                break
