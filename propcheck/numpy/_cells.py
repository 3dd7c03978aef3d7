"""Filling an array: a choice for each cell of a small one, and a few choices for a large one.

Tokens hold these choices for ever. So a seed is only expanded by PCG64, whose stream NumPy promises
never to change, and by arithmetic that has one right answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._enumeration import EnumeratingSource
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import Draw, Location, Rejected, Skip, Source, Span
from propcheck.generators._combinators import together
from propcheck.generators._copy import copy
from propcheck.numpy._arguments import Shape
from propcheck.numpy._elements import NAT, Elements, distinct_key

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
# Makes that many cells from some values and a seed.
Pattern: TypeAlias = Callable[[Array, int, int], Array]

SMALL = 32  # the most cells that each get a choice
_SEEDS = 1 << 32
_LONGEST_BLANK = 200  # in choices, since the simplest ones can go on for ever
# Tiled, scattered, shuffled and blended. Only a range of numbers can be blended.
_PATTERN_ODDS, _RANGE_PATTERN_ODDS = (1.0, 3.0, 4.0), (1.0, 3.0, 2.0, 4.0)


def every_cell(source: Source, elements: Elements, shape: Shape) -> Draw[Array]:
    """For a small shape that never changes."""
    count = math.prod(shape)
    values = source.sequence(elements.plain(source), count, count)
    return lambda: elements.array(values()).reshape(shape)


def leading_cells(source: Source, elements: Elements, shape: Shape) -> Draw[Array]:
    """For a small shape that was drawn, and so can shrink.

    Shrinking may delete values, which moves the rest towards the first corner, where a smaller
    shape keeps them. The cells that are left over are blank.
    """
    count, value = math.prod(shape), elements.plain(source)
    length, places = source.full_length(count), _corner_first(shape)

    def listed() -> list[Any]:
        if (drawn := length()) < count and isinstance(source, EnumeratingSource):
            raise Rejected  # a full list makes the same array, and a proof needs it only once
        return [value() for _ in range(drawn)]

    leading = source.span(Span.LIST, listed)

    def draw() -> Array:
        values = leading()
        if len(values) < count:
            values += [_blank(source, elements, value)()] * (count - len(values))
        return elements.array(values).take(places) if shape else elements.array(values).reshape(())

    return source.span(Span.FIELDS, draw)


def _blank(source: Source, elements: Elements, value: Draw[Any]) -> Draw[Any]:
    """The simplest element, with no choice that shrinking could move a bad value into.

    Where the simplest choices make no element, as with some filters, it is drawn after all.
    """
    aside, patience = ReplaySource(source.size), iter(range(_LONGEST_BLANK))

    def simplest(domain: Domain) -> Choice:
        if next(patience, None) is None:
            raise Rejected
        return domain.simplest

    aside.load([], nested=False, fill=simplest)
    try:
        blank = elements.plain(aside)()
    except (Rejected, Skip, Exception):
        return value
    if aside.shared:
        return value  # it has to agree with the rest of the case
    return lambda: copy(blank)


@lru_cache(maxsize=512)
def _corner_first(shape: Shape) -> Array:
    """For each cell, its turn in an order that takes the 1 by 1 corner, then 2 by 2, and so on."""
    if not math.prod(shape) or not shape:
        return np.zeros(shape, np.intp)
    depths = [max(cell) for cell in np.ndindex(shape)]
    return np.argsort(np.argsort(depths, kind="stable")).reshape(shape)


def _most_values(count: int) -> int:
    return min(count, SMALL + 4 * math.isqrt(count))


def patterned_cells(
    source: Source, elements: Elements, shape: Shape, unique: Location | None = None
) -> Draw[Array]:
    """A few values, spread over a large array in one of the patterns.

    Shrinking can blank the cells on either side of a run, which isolates a bad one by bisection.
    """
    count, value = math.prod(shape), elements.plain(source)
    most = SMALL if elements.bounds else _most_values(count)
    if unique:
        values = source.distinct(value, 1, most, distinct_key, unique, ordered=True)
    else:
        values = source.sequence(value, 1, most)
    seed = source.span(Span.FROZEN, source.even(_SEEDS))  # no seed is simpler than another
    odds = _RANGE_PATTERN_ODDS if elements.bounds else _PATTERN_ODDS
    seeded = [_with_seed(each, seed) for each in (_scattered, _shuffled, _blended)]
    pattern = source.either(odds, [lambda: (_tiled, 0), *seeded][: len(odds)])
    # A search always fills every cell, and only shrinking lowers how far the pattern reaches.
    reach = source.integer(0 if isinstance(source, ReplaySource) else count, count)
    blank = _blank(source, elements, value)
    spread = source.span(Span.FIELDS, lambda: (blank(), pattern(), reach(), reach()))

    def draw() -> Array:
        drawn = values()
        filler, (make, seed), first, last = spread()
        packed = elements.array([*drawn, filler])
        cells = make(packed[:-1], count, seed)
        if first < count or last < count:
            cells[first:] = cells[: count - last] = packed[-1:]
        if unique:
            _replace_repeats(cells, spare_values(elements, count))
        return cells.reshape(shape)

    return source.span(Span.FIELDS, draw)


def _with_seed(pattern: Pattern, seed: Draw[int]) -> Draw[tuple[Pattern, int]]:
    return lambda: (pattern, seed())


def _bits(count: int, seed: int) -> Array:
    return np.random.PCG64(seed).random_raw(count)


def _below(limit: int, bits: Array) -> Array:
    """For each 64 bits, a number below `limit` from the upper 32."""
    numbers = bits >> np.uint64(32)
    numbers *= np.uint64(limit)
    numbers >>= np.uint64(32)
    return numbers.view(np.int64)


def _tiled(values: Array, count: int, seed: int) -> Array:
    return values[np.newaxis].repeat(-(-count // len(values)), axis=0).ravel()[:count]


def _scattered(values: Array, count: int, seed: int) -> Array:
    """The first value everywhere, but for one cell for each of the others."""
    cells = values[:1].repeat(count)
    # NumPy does not promise which value is stored in a cell that is named twice.
    places = _below(count, _bits(len(values) - 1, seed)).tolist()
    sources = dict(zip(places, range(1, len(values)), strict=True))
    cells[list(sources)] = values[list(sources.values())]
    return cells


def _shuffled(values: Array, count: int, seed: int) -> Array:
    return values.take(_below(len(values), _bits(count, seed)))


def _blended(values: Array, count: int, seed: int) -> Array:
    """Each cell lies between one of the values and the next, and so within the user's bounds."""
    dtype, bits = values.dtype, _bits(count, seed)
    is_time = dtype.kind in "mM"
    numbers = values.astype(np.int64).tolist() if is_time else values.tolist()
    # Nothing lies between a number and an infinity, NaN or NaT, so those stay as they are.
    apart = [x == NAT if is_time else not math.isfinite(x) for x in numbers]
    pairs = [
        (x, x) if apart[at] or apart[at - 1] else sorted((x, numbers[at - 1]))
        for at, x in enumerate(numbers)
    ]
    which = _below(len(pairs), bits)
    if dtype.kind == "f":
        return _floats_between(pairs, which, bits, dtype)
    lows = np.array([low % 2**64 for low, _ in pairs], np.uint64)
    counts = np.array([min(high - low + 1, 2**64 - 1) for low, high in pairs], np.uint64)
    # Multiplying spreads the lower bits over all 64, so that they do not follow `which`.
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits %= counts.take(which)
    bits += lows.take(which)
    return (bits if dtype.kind == "u" else bits.view(np.int64)).astype(dtype, copy=False)


def _floats_between(pairs: list[Any], which: Array, bits: Array, dtype: np.dtype[Any]) -> Array:
    # Half of a distance cannot overflow, as the whole can.
    rows = [(low, high, high / 2 - low / 2 if low < high else 0.0) for low, high in pairs]
    lows, highs, halves = np.array(rows, np.float64).T
    with np.errstate(all="ignore"):
        bits &= np.uint64(2**32 - 1)
        step = bits.view(np.int64) * 2.0**-32
        step *= halves.take(which)
        cells: Array = lows.take(which)
        cells += step
        cells += step
        tops = highs.take(which)
        return np.where(cells < tops, cells, tops).astype(dtype, copy=False)


def spare_values(elements: Elements, count: int) -> Array | None:
    """That many different values near zero, if the elements are a range that has them."""
    if elements.bounds is None:
        return None
    low, high = elements.bounds
    if elements.dtype.kind != "f":
        start = max(low, min(0, high - count + 1))
        return elements.array(range(start, start + count)) if start + count - 1 <= high else None
    exact = 2.0 ** min(np.finfo(elements.dtype).nmant, 52)
    # Whole numbers if there are enough of them, or else halves, quarters and so on.
    for places in range(15 if elements.dtype.itemsize == 2 else 64):
        first, last = max(low * 2.0**places, -exact), min(high * 2.0**places, exact)
        if last - first > count + 1:
            start = max(math.ceil(first), min(0, math.ceil(last) - count))
            return (np.arange(start, start + count) / 2.0**places).astype(elements.dtype)
    return None


def _replace_repeats(cells: Array, spares: Any) -> None:
    both = np.concatenate([cells, spares])
    if both.dtype.kind == "f":
        both = np.where(both != both, np.nan, both + 0)  # one NaN, and 0.0 for -0.0
    keys = both.astype(np.int64) if both.dtype.kind in "mM" else both
    is_new = np.zeros(len(both), bool)
    is_new[np.unique(keys, return_index=True)[1]] = True
    repeats = ~is_new[: len(cells)]
    cells[repeats] = spares[is_new[len(cells) :]][: repeats.sum()]


def distinct_cells(
    source: Source, elements: Elements, shape: Shape, location: Location
) -> Draw[Array]:
    count, value = math.prod(shape), elements.plain(source)
    values = source.distinct(value, count, count, distinct_key, location, ordered=True)
    whole = source.span(Span.FIELDS, values)  # so that a patterned array can shrink to this one
    return lambda: elements.array(whole()).reshape(shape)


def filled_cells(
    source: Source, elements: Elements, fill: Elements, shape: Shape, unique: Location | None
) -> Draw[Array]:
    """One value of `fill`, but for a few cells."""
    count, background = math.prod(shape), fill.plain(source)
    parts = together([lambda source: source.pick(max(count, 1)), elements.plain], source)
    cell, most = source.span(Span.FIELDS, parts), _most_values(count)
    if unique:
        key = itemgetter(1)
        few = source.distinct(
            cell, 0, most, lambda each: distinct_key(key(each)), unique, ordered=False
        )
    else:
        few = source.sequence(cell, 0, most)

    def draw() -> Array:
        first, others = background(), dict(few())
        values = elements.array([first, *others.values()])
        cells = values[:1].repeat(count)
        cells[list(others)] = values[1:]
        return cells.reshape(shape)

    return source.span(Span.FIELDS, draw)
