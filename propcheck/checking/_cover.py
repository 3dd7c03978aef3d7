"""Whether a run's counts are good enough to call it a pass."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

from propcheck.checking._tally import Tally
from propcheck.reporting._show import show

_CHANCE = 1e-9  # at most this often does one look at a label with its promised share fail it
_NEAR_ENOUGH = 0.9  # of the promised share, or one that is only just met would never be decided


def _is_surprising(seen: int, cases: int, share: float) -> bool:
    """Whether `share` would hardly give this count, by the Chernoff bound."""
    surprise = seen * math.log(seen / cases / share) if seen else 0
    if seen < cases:
        surprise += (cases - seen) * math.log((1 - seen / cases) / (1 - share))
    return surprise > -math.log(_CHANCE)


def _is_clearly_lower(seen: int, cases: int, share: float) -> bool:
    return seen < share * cases and (share == 1 or _is_surprising(seen, cases, share))


def _random(tally: Tally) -> tuple[int, Counter[str]]:
    """The valid cases and their labels, less the edited ones, whose shares nobody promised."""
    return tally.count - tally.skipped - tally.edited, tally.labels - tally.edited_labels


def undecided(tally: Tally, covers: Mapping[str, float]) -> list[str]:
    """The labels whose share is too low so far, though that may still be chance."""
    cases, labels = _random(tally)
    if any(_is_clearly_lower(labels[label], cases, it) for label, it in covers.items()):
        return []
    return [
        label
        for label, share in covers.items()
        if (seen := labels[label]) < share * cases
        and not (
            seen > _NEAR_ENOUGH * share * cases
            and _is_surprising(seen, cases, _NEAR_ENOUGH * share)
        )
    ]


def shortfall(tally: Tally, max_skipped: float | None, covers: Mapping[str, float]) -> str:
    """What is wrong with the counts, if anything. Those of a proof owe nothing to chance."""
    is_exact = tally.proof is not None
    if max_skipped is not None and tally.count and tally.skipped / tally.count > max_skipped:
        return (
            f"It skipped {tally.skipped:,} of {tally.count:,} inputs, "
            f"and max_skipped={max_skipped} allows fewer.\n"
            "Hint: generate inputs that meet the precondition, with bounds, .map() or .flat_map()."
        )
    cases, labels = _random(tally)
    for label, share in covers.items():
        seen = labels[label]
        if seen < share * cases if is_exact else _is_clearly_lower(seen, cases, share):
            return (
                f"The label {show(label)} covers {seen:,} of {cases:,} cases ({seen / cases:.1%}), "
                f"but at least {share * 100:g}% were asked for.\n"
                "Hint: check the label's spelling, "
                "or make such inputs more likely with frequency or .extra()."
            )
    for label in undecided(tally, covers):
        if not labels[label]:
            return (
                f"The label {show(label)} was never seen in {cases:,} cases, which are too few to "
                "tell whether that is chance.\nHint: check its spelling, or ask for a larger share."
            )
    return ""
