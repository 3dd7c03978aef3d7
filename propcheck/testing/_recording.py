"""What the checks of one pytest test came to."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING

from propcheck.checking._current_test import CurrentTest

if TYPE_CHECKING:
    from propcheck.checking._result import Result

# "counts" and "labels", as plain data that xdist can send.
Figures = dict[str, dict[str, int]]


class RecordingHost(CurrentTest):
    def begin(self) -> None:
        super().begin()
        self.counts = Counter[str]()
        self.labels = Counter[str]()
        self.until_teardown = ExitStack()

    def finished(self, result: Result) -> None:
        self.counts.update(checks=1, failed=int(not result.is_satisfied))
        self.counts.update(exhausted=int(result.is_satisfied and not result))
        for tries, skipped, labels in result._runs():
            self.counts.update(tries=tries, skipped=skipped)
            self.labels.update(labels)

    def figures(self) -> Figures:
        return {"counts": dict(self.counts), "labels": dict(self.labels)}
