"""What a search came to: the counts of its cases, and whether they are good enough for a pass."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from propcheck.checking._outcome import (
    Outcome,
    SkipsTheTest,
    portable_skip,
)
from propcheck.checking._runner import Runner
from propcheck.engine._domains import Choice
from propcheck.engine._source import GaveUp, Location
from propcheck.generators._sample import is_hopeless
from propcheck.probes._constants import Constant
from propcheck.reporting._document import Phrase
from propcheck.reporting._show import show

_FEWEST_FAILURES = 10  # of a filter that never held, before it is blamed where other cases ran
_CHANCE = 1e-9  # at most this often does one look at a label with its promised share fail it
_NEAR_ENOUGH = 0.9  # of the promised share, or one that is only just met would never be decided


class Inputs(NamedTuple):
    """With the seed, all that decides the case of each number, so any process can run any range."""

    sweep: range = range(0)  # if there are few inputs, the cases that try each one
    is_sized: bool = False  # whether a larger size would give more
    constants: tuple[Constant, ...] = ()  # those of the code under test


class Tally:
    """What some cases came to: their counts, and the failure that ended them."""

    def __init__(self, count: int = 0, found: Outcome | None = None) -> None:
        self.count = count
        self.skipped = 0
        self.labels = Counter[str]()
        self.edited = 0  # the valid cases that were not random
        self.edited_labels = Counter[str]()  # their part of `labels`
        self.counts = Counter[Hashable]()  # the subject's own
        self.scores: dict[str, tuple[float, list[Choice]]] = {}  # the best for each label
        self.gave_up = Counter[Location]()  # the skips that were a filter's doing
        self.wasted = 0.0  # the seconds that those took
        self.accepted: set[Location] = set()
        self.test_skip: BaseException | None = None  # the first `pytest.skip` or the like
        self.test_skip_case = 0
        self.is_late = False  # whether some case drew after its arguments
        self.inputs: Inputs | None = None  # as a random search planned them
        self.found = found
        # For the report.
        self.remarks: list[Phrase] = []
        self.problem: str | BaseException = ""  # why the search could not be carried out
        self.proof: str | None = None  # if it tried every input: the bound on them, or ""

    def portable(self) -> Tally:
        """Drop the values and exceptions, which may not survive pickling."""
        self.found = self.found and self.found.portable()
        self.test_skip = self.test_skip and portable_skip(self.test_skip)
        return self

    def extend(self, later: Tally) -> None:
        """Add the cases that come next."""
        self.count += later.count
        self.skipped += later.skipped
        self.labels.update(later.labels)
        self.edited += later.edited
        self.edited_labels.update(later.edited_labels)
        self.counts.update(later.counts)
        for label, best in later.scores.items():
            if label not in self.scores or best[0] > self.scores[label][0]:
                self.scores[label] = best
        self.gave_up.update(later.gave_up)
        self.wasted += later.wasted
        self.accepted |= later.accepted
        self.is_late |= later.is_late
        if later.inputs:  # workers that were short of time may have planned differently
            self.inputs = later.inputs if self.inputs in (None, later.inputs) else Inputs()
        self.remarks = later.remarks or self.remarks
        self.found, self.problem, self.proof = later.found, later.problem, later.proof
        if not self.test_skip:
            self.test_skip, self.test_skip_case = later.test_skip, later.test_skip_case

    @property
    def is_decided(self) -> bool:
        """Whether more cases could not change the verdict."""
        return bool(self.found or (self.gave_up and self.impossible_location(is_final=False)))

    def impossible_location(self, *, is_final: bool) -> Location | None:
        """A filter or unique collection that seems unable to give any value."""
        nothing_ran = self.gave_up.total() == self.count
        for location, failures in self.gave_up.most_common():
            is_suspect = nothing_ran or location not in self.accepted
            is_enough = is_final and (nothing_ran or failures >= _FEWEST_FAILURES)
            if is_suspect and (is_enough or is_hopeless(failures, self.wasted)):
                return location
        return None


def count_use(tally: Tally, runner: Runner, choices: Callable[[], list[Choice]]) -> None:
    case = runner.case
    tally.is_late |= case.late is not None
    if case.labels:
        tally.labels.update(dict.fromkeys(case.labels, 1))
    if case.counts:
        tally.counts.update(case.counts)
    for label, score in case.scores.items():
        if label not in tally.scores or score > tally.scores[label][0]:
            tally.scores[label] = score, choices()


def count_skip(tally: Tally, skip: BaseException, number: int) -> None:
    tally.skipped += 1
    if isinstance(skip, GaveUp):
        tally.gave_up[skip.location] += 1
        tally.wasted += skip.seconds
    elif isinstance(skip, SkipsTheTest) and not tally.test_skip:
        tally.test_skip, tally.test_skip_case = skip.args[0], number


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
