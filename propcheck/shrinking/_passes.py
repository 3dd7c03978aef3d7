"""The order of the shrink passes."""

from __future__ import annotations

from itertools import count

from propcheck.engine._recording import Recording
from propcheck.shrinking import _delete as deleting
from propcheck.shrinking import _number_pairs as trading
from propcheck.shrinking import _reshape as restructuring
from propcheck.shrinking import _values as lowering
from propcheck.shrinking import _values as scanning
from propcheck.shrinking._shrinker import Shrinker, twins


async def keep_twins_equal(shrinker: Shrinker) -> None:
    """The cheaper passes, on all of some equal parts at once."""
    if twins(shrinker.best.spans[0]):
        shrinker.is_mirroring = True
        for shrink_pass in (*TIERS[0], *TIERS[1]):
            await shrink_pass(shrinker)
        shrinker.is_mirroring = False


# Tiers, from passes that usually help and cost little to long shots.
TIERS = (
    (
        restructuring.hoist,
        restructuring.blank_lists,
        deleting.truncate,
        deleting.delete_items,
        lowering.relabel,
        restructuring.blank_runs,
        restructuring.switch_branch,
        lowering.lower_equal,
        trading.lower_close,
        lowering.lower_each,
        restructuring.sort_siblings,
    ),
    (
        restructuring.move_items,
        deleting.delete_and_renumber,
        deleting.delete_draws,
        trading.pack,
        trading.transfer,
        trading.lower_together,
    ),
    (
        restructuring.hoist_deeper,
        keep_twins_equal,
        lowering.lower_columns,
        restructuring.swap_siblings,
        restructuring.shift_items,
        deleting.delete_pairs,
        trading.concentrate,
        trading.borrow,
        restructuring.redraw_branch,
        scanning.scan_from_bottom,
        scanning.respell,
        trading.compensate,
        scanning.lower_in_strides,
    ),
    (restructuring.follow_paths,),
)


async def shrink(shrinker: Shrinker) -> None:
    """Run the passes until none of them improves `shrinker.best`."""
    settled: dict[int, Recording] = {}  # the case on which each tier last made no progress
    for turn in count(1):
        waiting = [tier for tier in range(len(TIERS)) if settled.get(tier) is not shrinker.best]
        if not waiting:
            return
        # Cheap passes that keep making progress may be crawling, so the others get a turn.
        due = {1: turn % 4 == 0, 2: turn % 15 == 0}
        tier = next((tier for tier in waiting if due.get(tier)), waiting[0])
        before = shrinker.best
        for shrink_pass in TIERS[tier]:
            shrinker.misses = 0
            await shrink_pass(shrinker)
            if tier and shrinker.best is not before:
                break
        if shrinker.best is before:
            settled[tier] = before
