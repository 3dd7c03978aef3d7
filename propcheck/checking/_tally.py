"""What some cases came to: their counts, and the failure that ended them."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from propcheck.checking._outcome import Failure, portable_skip
from propcheck.checking._subject import Args
from propcheck.engine._domains import Choice
from propcheck.engine._source import Location
from propcheck.generators._sample import is_hopeless


class Found(NamedTuple):
    choices: list[Choice]
    failure: Failure
    args: Args | None  # as the predicate left them


class Tally:
    """A search stops at its first failure, so a tally has one at most."""

    def __init__(self, count: int = 0, found: Found | None = None) -> None:
        self.count = count
        self.skipped = 0
        self.labels = Counter[str]()
        self.gave_up = Counter[Location]()  # the skips that were a filter's doing
        self.wasted = 0.0  # the seconds that those took
        self.accepted: set[Location] = set()
        self.test_skip: BaseException | None = None  # the first `pytest.skip` or the like
        self.test_skip_case = 0
        self.found = found

    def portable(self) -> Tally:
        """Drop the values and exceptions, which may not survive pickling."""
        if self.found:
            self.found = Found(self.found.choices, self.found.failure.portable(), None)
        if self.test_skip:
            self.test_skip = portable_skip(self.test_skip)
        return self

    def extend(self, later: Tally) -> None:
        """Add the cases that come next."""
        self.count += later.count
        self.skipped += later.skipped
        self.labels.update(later.labels)
        self.gave_up.update(later.gave_up)
        self.wasted += later.wasted
        self.accepted |= later.accepted
        self.found = later.found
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
            is_enough = is_final and (nothing_ran or failures >= 10)
            if is_suspect and (is_enough or is_hopeless(failures, self.wasted)):
                return location
        return None
