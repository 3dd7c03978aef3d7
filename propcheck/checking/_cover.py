"""Whether a run's counts are good enough to call it a pass."""

from __future__ import annotations

import math
from collections.abc import Mapping

from propcheck.checking._tally import Tally
from propcheck.reporting._show import show

_CHANCE = 1e-8  # at most this often does a label with its promised share fail


def _is_clearly_lower(seen: int, cases: int, share: float) -> bool:
    """By the Chernoff bound on the binomial distribution."""
    if seen >= share * cases:
        return False
    if share == 1:
        return True
    surprise = (cases - seen) * math.log((1 - seen / cases) / (1 - share))
    surprise += seen * math.log(seen / cases / share) if seen else 0
    return surprise > -math.log(_CHANCE)


def shortfall(
    tally: Tally, max_skipped: float | None, covers: Mapping[str, float], *, is_exact: bool
) -> str:
    """What is wrong with the counts, if anything. Exact counts need no allowance for chance."""
    if max_skipped is not None and tally.count and tally.skipped / tally.count > max_skipped:
        return (
            f"It skipped {tally.skipped:,} of {tally.count:,} inputs, "
            f"and max_skipped={max_skipped} allows fewer.\n"
            "Hint: generate inputs that meet the precondition, with bounds, .map() or .flat_map()."
        )
    cases = tally.count - tally.skipped
    for label, share in covers.items():
        seen = tally.labels[label]
        if seen < share * cases if is_exact else _is_clearly_lower(seen, cases, share):
            return (
                f"The label {show(label)} covers {seen:,} of {cases:,} cases ({seen / cases:.1%}), "
                f"but at least {share * 100:g}% were asked for.\n"
                "Hint: check the label's spelling, "
                "or make such inputs more likely with frequency or .extra()."
            )
    return ""


def doubts(tally: Tally, covers: Mapping[str, float]) -> list[str]:
    """Remarks on labels that were never seen, in a run too short to hold that against them."""
    return [
        f"The label {show(label)} was never seen, but that may be chance. Give it more tries."
        for label, share in covers.items()
        if share and tally.count > tally.skipped and not tally.labels[label]
    ]
