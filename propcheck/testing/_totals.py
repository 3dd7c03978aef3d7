"""What the checks of a pytest run came to, as plain data that xdist can send."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, TypedDict

from propcheck.checking._host import Host
from propcheck.checking._result import CheckResult
from propcheck.reporting._document import counted, printable, share

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_MOST_LABELS = 20


class Figures(TypedDict):
    counts: dict[str, int]
    labels: dict[str, int]


class RecordingHost(Host):
    """One run of one pytest test."""

    def begin(self) -> None:
        super().begin()
        self.counts = Counter[str]()
        self.labels = Counter[str]()
        self.failures: list[CheckResult] = []

    def finished(self, result: CheckResult) -> None:
        self.counts.update(checks=1, failed=int(not result.is_satisfied))
        for part in result.parts or [result]:
            self.counts.update(tries=part.count, skipped=part.skipped)
            self.labels.update({printable(label): n for label, n in part.labels.items()})
        if not result.is_satisfied:
            self.failures.append(result)
        result._reading.is_done = False  # it is the test that must read it

    def figures(self) -> Figures:
        return {"counts": dict(self.counts), "labels": dict(self.labels)}


def summary(tests: Iterable[Figures]) -> str:
    counts = sum((Counter(figures["counts"]) for figures in tests), Counter[str]())
    words = [counted(counts["checks"], "check"), counted(counts["tries"], "try", "tries")]
    if skipped := counts["skipped"]:
        words.append(f"{skipped:,} skipped ({share(skipped, counts['tries'])})")
    if counts["failed"]:
        words.append(f"{counts['failed']:,} not satisfied")
    return ", ".join(words)


def statistics(test: str, figures: Figures) -> Iterator[str]:
    yield f"{test}: {summary([figures])}"
    labels = Counter(figures["labels"]).most_common()
    for label, count in labels[:_MOST_LABELS]:
        yield f"  {count:>9,}  {label}"
    if rest := labels[_MOST_LABELS:]:
        yield f"  ... and {counted(len(rest), 'rarer label')}"
