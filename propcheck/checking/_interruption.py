"""What a check says about itself when Ctrl-C or an alarm stops it."""

from __future__ import annotations

from propcheck.checking._failure import Investigation
from propcheck.checking._runner import Runner
from propcheck.checking._subject import Args, Subject
from propcheck.reporting._values import show


def interruption_note(runner: Runner, seed: int, inquiry: Investigation | None, part: int) -> str:
    subject = runner.subject
    lines = [f"propcheck was checking {show(subject.name)} with seed {seed}."]
    if runner.interrupted:
        lines.append(f"Running input: {_shown(subject, subject.sample(runner.interrupted))}")
    if inquiry:
        lines.append(f"Smallest failure so far: {_shown(subject, inquiry.sample() or ())}")
        if token := inquiry.token(part):
            lines.append("Replay it with " + subject.replay_call.format(token=f'"{token}"'))
    return "\n".join(lines)


def _shown(subject: Subject, sample: Args) -> str:
    if subject.draws_while_running or len(subject.parameters) != len(sample):
        return show(sample, limit=1000)
    pairs = zip(subject.parameters, sample, strict=True)
    return ", ".join(f"{name} = {show(value)}" for name, value in pairs)
