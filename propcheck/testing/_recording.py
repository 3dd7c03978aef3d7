"""What the checks of one pytest test came to."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING

from propcheck.checking._host import Host

if TYPE_CHECKING:
    from propcheck.checking._result import CheckResult

# "counts" and "labels", as plain data that xdist can send.
Figures = dict[str, dict[str, int]]


class RecordingHost(Host):
    def begin(self) -> None:
        super().begin()
        self.counts = Counter[str]()
        self.labels = Counter[str]()
        self.failures: list[CheckResult] = []
        self.until_teardown = ExitStack()

    def finished(self, result: CheckResult) -> None:
        self.counts.update(checks=1, failed=int(not result.is_satisfied))
        for part in result.parts or [result]:
            self.counts.update(tries=part.count, skipped=part.skipped)
            self.labels.update(part.labels)
        if not result.is_satisfied:
            self.failures.append(result)
        result._reading.is_done = False  # it is the test that must read it

    def figures(self) -> Figures:
        return {"counts": dict(self.counts), "labels": dict(self.labels)}
