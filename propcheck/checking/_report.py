"""A check's result as a document: the verdict, the inputs, what went wrong, a line to paste."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from propcheck.reporting._document import (
    Bars,
    Block,
    Document,
    Lines,
    Listing,
    Phrase,
    Text,
    Tree,
    Values,
    counted,
    share,
)
from propcheck.reporting._show import show_named
from propcheck.reporting._traceback import cut_lines, error_blocks, error_summary

if TYPE_CHECKING:
    from propcheck.checking._result import CheckResult, Details
    from propcheck.checking._subject import Args

_MOST_LABELS = 20
_ORIGINS = {
    "example": "on a given example",
    "replay": "on the replayed case",
    "store": "on a case that failed in an earlier run",
}


def document(result: CheckResult) -> Document:
    verdict, summary, blocks = _composed(result) if result.parts else _single(result)
    if result.seed is not None and not result.replay and not result.is_proved:
        blocks = [*blocks, Lines([Text(f"Seed {result.seed}.", "muted")])]
    return Document(verdict, summary, blocks)


def _composed(result: CheckResult) -> Document:
    decider = "" if result else f'"{result.property_name}", in '
    summary = f'{decider}a check joined by "{result._details.operator}"'
    # Where several parts failed, no one's own token fails the whole.
    is_shared = "." in (result.replay or "")
    documents = [_single(replace(p, replay=None) if is_shared else p) for p in result.parts]
    parts = Tree(documents, f"{counted(len(result.parts), 'part')} checked")
    return Document(_verdict(result), summary, [parts, Lines([_replay_line(result)] * is_shared)])


def _single(result: CheckResult) -> Document:
    has_case = not result.is_satisfied and not result._details.problem
    summary = _failure_summary(result) if has_case else _run_summary(result)
    blocks = [*(_failure(result) if has_case else _statistics(result)), Lines([*_closing(result)])]
    return Document(_verdict(result), f'"{result.property_name}" {summary}', blocks)


def _verdict(result: CheckResult) -> Text:
    if result.is_proved and result._details.proved_size is None:
        return Text("Proved", "good")
    return Text(
        type(result).__name__, "good" if result else "warn" if result.is_exhausted else "bad"
    )


def _run_summary(result: CheckResult) -> str:
    details, tries = result._details, counted(result.count, "try", "tries")
    if result.is_erroneous:
        return f"after {tries}" if result.count else "was not checked"
    if result.is_exhausted:
        return f"tested nothing in {tries}"
    tested = result.count - result.skipped
    if not result.is_proved:
        summary = f"passed {tested:,} of {tries}" if result.skipped else f"passed {tries}"
    elif details.proved_size is None:
        summary = f"holds for every input, {tested:,} in all"
    else:
        summary = f"proved up to size {details.proved_size}, on {counted(tested, 'input')}"
    if details.examples:
        summary += f", and {counted(details.examples, 'example')}"
    if result.skipped:
        summary += f"; {result.skipped:,} skipped ({share(result.skipped, result.count)})"
    return summary


def _statistics(result: CheckResult) -> Iterator[Block]:
    if result._details.problem:
        yield Lines([result._details.problem])
    elif 0 < result.count == result.skipped:
        hint = "Hint: generate inputs that meet the precondition, with bounds or .map()."
        yield Lines([f"Every {'generated ' * bool(result)}input was skipped.", hint])
    elif result.is_exhausted:
        yield Lines(["Hint: give it more tries, or more time."])
    if labels := list(result.labels.items()):
        # A property labels its cases. A machine counts its commands, many to a case.
        cases, commands = result.count - result.skipped, sum(result.labels.values())
        yield Bars(labels[:_MOST_LABELS], cases if result._details.parameters else commands)
        if rest := labels[_MOST_LABELS:]:
            yield Lines([Text(f"... and {counted(len(rest), 'rarer label')}", "muted")])


def _failure_summary(result: CheckResult) -> str:
    details = result._details
    summary = _ORIGINS.get(details.origin, f"on try {result.count:,}")
    if details.in_generator:
        summary = f"could not draw its input {summary}"
    elif result.skipped:
        summary += f" ({result.skipped:,} skipped)"
    if details.is_unfinished:
        return f"{summary}, not fully shrunk"
    return summary + (f", shrunk in {counted(result.shrinks, 'step')}" if result.shrinks else "")


def _failure(result: CheckResult) -> Iterator[Block]:
    details = result._details
    if details.shown is not None:
        yield from details.shown
    elif result.sample is not None:
        yield Values(list(zip(details.parameters, result.sample, strict=True)))
    if result.error is not None:
        yield from error_blocks(result.error, details.compared)
    elif details.compared:
        yield Listing(details.compared)
    elif details.shown is None:
        yield Lines(["The predicate returned False."])
    notes = [f"Note: {note}" for note in result.notes]
    yield Lines(cut_lines("\n".join(notes)))
    yield Lines([*_caveats(result)])


def _caveats(result: CheckResult) -> Iterator[Phrase]:
    details = result._details
    if result.is_flaky:
        failed, replays = details.replays
        yield Text(f"Flaky: this input failed {failed} of {counted(replays, 'replay')}.", "warn")
        yield "Hint: look for state kept between cases, a clock, or unseeded randomness."
    if details.is_unfinished:
        yield "Shrinking ran out of time, so a smaller input may fail too. Raise shrink_time."
    for sample, failure in details.others:
        subject = "a generator" if sample is None else _inline(details, sample)
        if failure.error is None:
            reason = failure.cause or "it returned False"
        else:
            reason = error_summary(failure.error)
        yield f"While shrinking, {subject} failed for another reason:\n  {reason}"


def _closing(result: CheckResult) -> Iterator[Phrase]:
    details = result._details
    yield from details.remarks
    if result.shrinks and result.original_sample is not None:
        yield Text(f"Before shrinking: {_inline(details, result.original_sample)}", "muted")
    if result.replay:
        yield _replay_line(result)


def _replay_line(result: CheckResult) -> str:
    call = result._details.replay_call.format(token=f'"{result.replay}"')
    return f"Seed {result.seed}. Replay this case with {call}"


def _inline(details: Details, sample: Args) -> str:
    if not details.parameters:
        return f"a run of {counted(len(sample), 'step')}"
    return show_named(details.parameters, sample)
