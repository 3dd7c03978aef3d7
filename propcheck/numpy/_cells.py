"""Filling an array: a choice for each cell of a small one, and a few choices for a large one.

Tokens hold these choices for ever. So a seed is only expanded by PCG64, whose stream NumPy promises
never to change, and by arithmetic that has one right answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._enumeration import EnumeratingSource
from propcheck.engine._replay import ReplaySource
from propcheck.engine._source import Draw, Location, Rejected, Skip, Source, Span
from propcheck.generators._combinators import together
from propcheck.generators._same import key_of
from propcheck.numpy._arguments import Shape
from propcheck.numpy._elements import NAT, Elements

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
# Makes that many cells from some values and a seed.
Pattern: TypeAlias = Callable[[Array, int, int], Array]

SMALL = 32  # the most cells that each get a choice
_SEEDS = 1 << 32
_CHUNK = 8192  # cells at a time: arrays that stay in the cache are three times as quick
_LONGEST_BLANK = 200  # in choices, since the simplest ones can go on for ever
# The odds of values that are listed, tiled, scattered, shuffled and blended, which takes a range.
_ODDS, _LISTED, _ANY = (0.0, 1.0, 3.0, 3.0, 4.0), (1.0, 0.0, 0.0, 0.0, 0.0), (1.0,) * 5


def _key(value: Any) -> object:
    """As in `np.unique`, a complex NaN is NaN whatever its other part."""
    return key_of(math.nan if type(value) is complex and value != value else value)


def every_cell(source: Source, elements: Elements, shape: Shape) -> Draw[Array]:
    """For a small shape that never changes."""
    count = math.prod(shape)
    values = source.sequence(elements.plain(source), count, count)
    return lambda: elements.array(values()).reshape(shape)


def spread_cells(
    source: Source, elements: Elements, shape: Shape, unique: Location | None
) -> Draw[Array]:
    """A list of values, and how they are spread over an array that is large or may shrink.

    A search lists every cell of a small array, and spreads a few values over a large one in a
    pattern. Shrinking has more freedom, so that it can cross from one to the other. It may list too
    few values, or stop a pattern short of either end, and the other cells are then blank.
    """
    count, value = math.prod(shape), elements.plain(source)
    # Objects may be changed in place, so a search never puts one into several cells.
    is_small = count <= SMALL or elements.dtype.hasobject
    is_search = not isinstance(source, ReplaySource)
    is_proof = isinstance(source, EnumeratingSource)
    most = count if is_small else SMALL if elements.bounds else _most_values(count)
    fewest = 0 if not is_search else count if is_small else 1
    if unique:
        values = source.distinct(value, fewest, most, _key, unique, ordered=True)
    else:
        values = source.sequence(value, fewest, most)
    blank = value if is_small and is_search else _blank(source, elements, value)
    reach = source.integer(count if is_search else 0, count)
    seed = source.span(Span.FROZEN, source.even(_SEEDS))  # no seed is simpler than another
    patterns = [
        source.span(Span.FIELDS, lambda: (_tiled, reach(), reach(), blank(), 0)),
        *(
            source.span(Span.FIELDS, _seeded(each, reach, blank, seed))
            for each in (_scattered, _shuffled, _blended)[: 3 if elements.bounds else 2]
        ),
    ]
    odds = _LISTED if is_small and (is_search or is_proof) else _ODDS if is_search else _ANY
    spread = source.either(odds[: 1 + len(patterns)], [lambda: None, *patterns])
    places = _corner_first(shape) if is_small and len(shape) > 1 else None

    def draw() -> Array:
        drawn = values()
        if is_proof and is_small and len(drawn) < count:
            raise Rejected  # a full list makes the same array, and a proof needs it only once
        if pattern := spread():
            make, first, last, filler, seed = pattern
            packed = elements.array([*drawn, filler])
            cells = make(packed[: len(drawn) or 1], count, seed)
            cells[first:] = cells[: count - last] = packed[-1:]
        elif len(drawn) < count:
            # The last value stays in the last cell, since code often singles that one out.
            head, tail = drawn[:-1], drawn[-1:]
            packed = elements.array([*head, blank(), *tail])
            cells = packed.repeat([1] * len(head) + [count - len(drawn)] + [1] * len(tail))
        else:
            cells = elements.array(drawn)
        if unique and (pattern or len(drawn) < count):
            _replace_repeats(cells, spare_values(elements, count))
        return cells.reshape(shape) if pattern or places is None else cells.take(places)

    return source.span(Span.FIELDS, draw)


def _seeded(pattern: Pattern, reach: Draw[int], blank: Draw[Any], seed: Draw[int]) -> Draw[Any]:
    return lambda: (pattern, reach(), reach(), blank(), seed())


def _blank(source: Source, elements: Elements, value: Draw[Any]) -> Draw[Any]:
    """The simplest element, with no choice that shrinking could move a bad value into.

    Where the simplest choices make no element, as with some filters, it is drawn after all.
    """
    aside = ReplaySource(source.size)
    element = elements.plain(aside)

    def simplest(domain: Domain) -> Choice:
        if len(aside.choices) > _LONGEST_BLANK:
            raise Rejected
        return domain.simplest

    def blank() -> Any:
        aside.load([], nested=False, fill=simplest)
        return element()

    try:
        blank()
    except (Rejected, Skip, Exception):
        return value
    return value if aside.shared else blank  # a shared value must agree with the rest of the case


@lru_cache(maxsize=512)
def _corner_first(shape: Shape) -> Array:
    """For each cell, its turn in an order that takes the 1 by 1 corner, then 2 by 2, and so on.

    A smaller shape then keeps the first values where they were.
    """
    depths = [max(cell) for cell in np.ndindex(shape)] if math.prod(shape) else []
    return np.argsort(np.argsort(depths, kind="stable")).reshape(shape)


def _most_values(count: int) -> int:
    return min(count, SMALL + 4 * math.isqrt(count))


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
    places = _below(count, np.random.PCG64(seed).random_raw(len(values) - 1)).tolist()
    sources = dict(zip(places, range(1, len(values)), strict=True))
    cells[list(sources)] = values[list(sources.values())]
    return cells


def _from_bits(make: Callable[[Array], Array], dtype: Any, count: int, seed: int) -> Array:
    """Cells that `make` works out from 64 random bits each."""
    stream, cells = np.random.PCG64(seed), np.empty(count, dtype)
    for start in range(0, count, _CHUNK):
        cells[start : start + _CHUNK] = make(stream.random_raw(min(_CHUNK, count - start)))
    return cells


def _shuffled(values: Array, count: int, seed: int) -> Array:
    return _from_bits(
        lambda bits: values.take(_below(len(values), bits)), values.dtype, count, seed
    )


def _blended(values: Array, count: int, seed: int) -> Array:
    """Each cell lies between one of the values and the next, and so within the user's bounds."""
    dtype, is_time = values.dtype, values.dtype.kind in "mM"
    numbers = values.astype({"f": np.float64, "u": np.uint64}.get(dtype.kind, np.int64)).tolist()
    # Nothing lies between a number and an infinity, NaN or NaT, so those stay as they are.
    apart = [x == NAT if is_time else not math.isfinite(x) for x in numbers]
    pairs = [
        (x, x) if apart[at] or apart[at - 1] else sorted((x, numbers[at - 1]))
        for at, x in enumerate(numbers)
    ]
    if dtype.kind != "f":
        return _from_bits(_integers_between(pairs, dtype), dtype, count, seed)
    with np.errstate(all="ignore"):
        return _from_bits(_floats_between(pairs), dtype, count, seed)


def _integers_between(pairs: list[Any], dtype: np.dtype[Any]) -> Callable[[Array], Array]:
    lows = np.array([low % 2**64 for low, _ in pairs], np.uint64)
    counts = np.array([min(high - low + 1, 2**64 - 1) for low, high in pairs], np.uint64)

    def make(bits: Array) -> Array:
        which = _below(len(pairs), bits)
        # Multiplying spreads the lower bits over all 64, so that they do not follow `which`.
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits %= counts.take(which)
        bits += lows.take(which)
        return (bits if dtype.kind == "u" else bits.view(np.int64)).astype(dtype, copy=False)

    return make


def _floats_between(pairs: list[Any]) -> Callable[[Array], Array]:
    # Half of a distance cannot overflow, as the whole can.
    halves = np.array([high / 2 - low / 2 if low < high else 0.0 for low, high in pairs])
    lows, highs = np.array([*zip(*pairs, strict=True)], np.float64)

    def make(bits: Array) -> Array:
        which = _below(len(pairs), bits)
        bits &= np.uint64(2**32 - 1)
        step = bits.view(np.int64) * 2.0**-32
        step *= halves.take(which)
        cells: Array = lows.take(which)
        cells += step
        cells += step
        tops = highs.take(which)
        return np.where(cells < tops, cells, tops)

    return make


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
    values = source.distinct(value, count, count, _key, location, ordered=True)
    return lambda: elements.array(values()).reshape(shape)


def filled_cells(
    source: Source, elements: Elements, fill: Elements, shape: Shape, unique: Location | None
) -> Draw[Array]:
    """One value of `fill`, but for a few cells."""
    count, background = math.prod(shape), fill.plain(source)
    parts = together([lambda source: source.pick(max(count, 1)), elements.plain], source)
    cell, most = source.span(Span.FIELDS, parts), _most_values(count)
    if unique:
        few = source.distinct(cell, 0, most, lambda each: _key(each[1]), unique, ordered=False)
    else:
        few = source.sequence(cell, 0, most)

    def draw() -> Array:
        first, others = background(), dict(few())
        values = elements.array([first, *others.values()])
        cells = values[:1].repeat(count)
        cells[list(others)] = values[1:]
        return cells.reshape(shape)

    return source.span(Span.FIELDS, draw)
