"""The lines at the end of a pytest run."""

from collections import Counter
from collections.abc import Iterable, Iterator

from propcheck.reporting._document import counted, printable, share
from propcheck.testing._recording import Figures

_MOST_LABELS = 20


def summary(tests: Iterable[Figures]) -> str:
    counts = sum((Counter(figures["counts"]) for figures in tests), Counter[str]())
    words = [counted(counts["checks"], "check")]
    if counts["tries"]:
        words.append(counted(counts["tries"], "try", "tries"))
    if skipped := counts["skipped"]:
        words.append(f"{skipped:,} skipped ({share(skipped, counts['tries'])})")
    if counts["exhausted"]:
        words.append(f"{counts['exhausted']:,} exhausted")
    if counts["failed"]:
        words.append(f"{counts['failed']:,} not satisfied")
    return ", ".join(words)


def statistics(test: str, figures: Figures) -> Iterator[str]:
    yield f"{test}: {summary([figures])}"
    labels = Counter(figures["labels"]).most_common()
    for label, count in labels[:_MOST_LABELS]:
        yield f"  {count:>9,}  {printable(label)}"
    if rest := labels[_MOST_LABELS:]:
        yield f"  ... and {counted(len(rest), 'rarer label')}"
