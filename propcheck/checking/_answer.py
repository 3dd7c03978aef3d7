"""What a `CheckResult` shares with the reports of a `Spec`: the test must look at it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Self

from propcheck.checking._current_test import publish
from propcheck.reporting._reportable import Reportable


class Result(Reportable):
    _is_read = False  # the pytest plugin warns about a failure that nobody has read

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> object:
            # An assertion counts only once it has been called.
            if not name.startswith(("_", "assert_")) or name in ("_state", "_passes", "_document"):
                object.__setattr__(self, "_is_read", True)
            return object.__getattribute__(self, name)

    @property
    def is_satisfied(self) -> bool:
        """Whether nothing failed."""
        raise NotImplementedError

    def _runs(self) -> Iterator[tuple[int, int, Mapping[str, int]]]:
        """The tries, skips and labels of each random search behind this answer."""
        raise NotImplementedError

    def _published(self) -> Self:
        """As the user gets it: not yet read, and known to the test that it belongs to."""
        publish(self)
        object.__setattr__(self, "_is_read", False)
        return self
