"""The order of the shrink passes."""

from __future__ import annotations

from itertools import count

from propcheck.engine._recording import Recording, grouped
from propcheck.shrinking import _delete, _number_pairs, _reshape, _values
from propcheck.shrinking._shrinker import Pass, Shrinker

_EQUAL_BY_DESIGN = 3  # items, from which two lists are unlikely to be equal by chance
_CHEAP: tuple[Pass, ...] = (
    _reshape.hoist,
    _delete.shorten_lists,
    _delete.delete_draws,
    _reshape.move_items,
    _values.relabel,
    _reshape.blank_runs,
    _reshape.switch_branch,
    _number_pairs.round_ratios,
    _number_pairs.gather,
    _values.lower_equal,
    _number_pairs.lower_close,
    _values.lower_each,
    _reshape.sort_siblings,
)
_MODERATE: tuple[Pass, ...] = (
    _delete.delete_round_trips,
    _delete.delete_and_renumber,
    _reshape.close_gaps,
    _number_pairs.transfer,
    _number_pairs.lower_together,
)


async def keep_lists_equal(shrinker: Shrinker) -> None:
    """Shrink long equal lists as one, before an edit to either makes them differ.

    `([3, 7, 4], [3, 7, 4])` goes to `([7], [7])`.
    """
    long = (row for row in shrinker.best.lists if row.count >= _EQUAL_BY_DESIGN)
    if any(len(rows) > 1 for rows in grouped(long, lambda row: str(shrinker.best.ranks_of(row)))):
        await shrinker.run_mirrored(_CHEAP)


async def keep_spans_equal(shrinker: Shrinker) -> None:
    """Run the cheaper passes on equal parts all at once: `([3, 7], [3, 7])` to `([7], [7])`."""
    await shrinker.run_mirrored(_CHEAP + _MODERATE)


# Tiers, from passes that usually help and cost little to those that rarely do.
TIERS: tuple[tuple[Pass, ...], ...] = (
    (keep_lists_equal, *_CHEAP),
    _MODERATE,
    (
        _reshape.hoist_deeper,
        keep_spans_equal,
        _reshape.shift_items,
        _number_pairs.delete_and_raise,
        _number_pairs.lower_and_raise_later,
        _reshape.redraw_branch,
        _values.scan_from_bottom,
        _values.respell,
        _number_pairs.lower_and_scan_field,
        _values.lower_in_strides,
        _values.search_further,
    ),
    (_delete.delete_leftovers, _reshape.follow_user_shrinker),
)
# Each tier runs once in so many turns, even while those before it are making progress.
_TURNS = (1, 4, 15, 60)


async def shrink(shrinker: Shrinker) -> None:
    """Run the passes until none of them improves `shrinker.best`."""
    settled: dict[int, Recording] = {}  # the case on which each tier last made no progress
    tier = 0  # the one that ran last
    for turn in count(1):
        waiting = [each for each in range(len(TIERS)) if settled.get(each) is not shrinker.best]
        if not waiting:
            return
        # Cheap passes may keep making a little progress where a later one would make it at once.
        due = [later for later in waiting if not tier and later and turn % _TURNS[later] == 0]
        tier = (due or waiting)[0]
        before = shrinker.best
        for shrink_pass in TIERS[tier]:
            if await shrinker.run(shrink_pass) and tier:
                break  # the cheaper passes may now do the rest
        if shrinker.best is before:
            settled[tier] = before
