"""A run as the user reads it: a column for each actor, with the lines around each switch."""

from __future__ import annotations

import linecache
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from propcheck.races import _scheduler
from propcheck.races._program import CLOSE, FINALLY, SETUP, Untrue
from propcheck.races._scheduler import END, Event, Run, Stuck, Waiting
from propcheck.races._sites import Site
from propcheck.reporting._document import Block, Lines, Listing, Phrase, Text, counted
from propcheck.reporting._traceback import place

_AFTER_A_SWITCH, _BEFORE_A_SWITCH = 3, 4  # the lines that are shown of a long stretch
_MOST_ROWS, _MOST_WAITS, _MOST_COLUMNS = 80, 20, 6
_SQLITE = (
    "SQLite waits for its file lock in real time, while the scheduler holds back the thread that "
    "has it. Share one connection, made with check_same_thread=False, under a threading.Lock."
)
_WIDEST_CODE, _WIDTH, _NARROWEST_COLUMN = 72, 84, 12


class Line(NamedTuple):
    """A line of source that an actor ran, and what the scheduler did there."""

    actor: str
    file: str
    number: int
    source: str
    remark: str = ""


@dataclass(frozen=True, repr=False)
class Schedule:
    """The order in which the actors of a race ran. `str()` gives it as a report does."""

    preemptions: int
    lines: tuple[Line, ...]

    def __repr__(self) -> str:
        return f"<Schedule with {counted(self.preemptions, 'preemption')}>"

    def __str__(self) -> str:
        return "\n".join(row.text for row in _columns(self.lines))


def schedule(run: Run) -> Schedule:
    return Schedule(run.preemptions, tuple(_lines(run.log)))


def _lines(log: Sequence[Event]) -> Iterator[Line]:
    """One for the events on each line of source, up to and with any remark."""
    last = None
    for who, site, remark in log:
        if who in (SETUP, FINALLY, CLOSE) and (site is END or last is None):
            continue  # Only what they do beside other threads is of interest.
        if not remark and (who in (FINALLY, CLOSE) or not site.file):
            continue
        line = Line(who, site.file, site.line, _source(site), remark)
        if last and (last.remark or last[:3] != line[:3]):
            yield last
        last = line
    if last:
        yield last


def _source(site: Site) -> str:
    text = linecache.getline(site.file, site.line).strip()
    if len(text) > _WIDEST_CODE:
        return text[: _WIDEST_CODE - 3] + "..."
    return text or (f"in {site.function}" if site.file else "")


def _is_cause(line: Line) -> bool:
    """Whether the scheduler did something there that a plain run would not."""
    return line.remark.startswith(("is ", "times"))


def _stretches(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """What each actor ran in one go. Of many, those that ran straight through share a column."""
    stretches = [list(group) for _, group in groupby(lines, key=lambda line: line.actor)]
    counts, follows_cause = Counter(it[0].actor for it in stretches), False
    for stretch in stretches:
        actor, has_cause = stretch[0].actor, any(map(_is_cause, stretch))
        is_plain = counts[actor] == 1 and stretch[-1].remark == "ends" and not has_cause
        if len(counts) > _MOST_COLUMNS and is_plain and not follows_cause:
            yield [Line("others", "", 0, "", f"{actor} runs from start to end")]
        else:
            yield stretch
        follows_cause = has_cause


def _shortened(lines: Sequence[Line]) -> list[Line]:
    rows: list[Line] = []
    for stretch in _stretches(lines):
        rows += stretch[:_AFTER_A_SWITCH]
        for is_cause, group in groupby(stretch[_AFTER_A_SWITCH:-_BEFORE_A_SWITCH], key=_is_cause):
            part = list(group)
            gap = Line(part[0].actor, "", 0, f"... {len(part):,} more lines")
            rows += part if is_cause or len(part) == 1 else [gap]
        rows += stretch[_AFTER_A_SWITCH:][-_BEFORE_A_SWITCH:]
    if (extra := len(rows) - _MOST_ROWS) > 1:
        half = _MOST_ROWS // 2
        rows[half:-half] = [Line(rows[half].actor, "", 0, f"... {extra:,} more rows")]
    return rows


def _columns(lines: Sequence[Line]) -> Iterator[Text]:
    """A row has one actor's cell, so a cell may reach into the columns to its right."""
    rows = _shortened(lines)
    places = [os.path.basename(place(it.file, it.number)) if it.file else "" for it in rows]
    margin = max(map(len, places), default=0) + 2
    actors = list(dict.fromkeys(row.actor for row in rows))
    starts, start = {}, margin
    for actor in actors:
        widest = max(len(row.source or row.remark) for row in rows if row.actor == actor)
        room = max(_NARROWEST_COLUMN, _WIDTH // len(actors))
        starts[actor], start = start, start + max(len(actor), min(widest, room)) + 2
    heading = ""
    for actor in actors:
        heading = heading.ljust(starts[actor]) + actor
    if rows:
        yield Text(heading)
    for row, where in zip(rows, places, strict=True):
        remark = row.remark and (f"  # {row.remark}" if row.source else f"({row.remark})")
        cell = row.source + remark
        yield Text(
            where.ljust(starts[row.actor]) + cell,
            "warn" if _is_cause(row) else "code",
        )


def blocks(run: Run) -> Iterator[Block]:
    count = counted(run.preemptions, "preemption") if run.preemptions else "no preemption"
    if rows := list(_columns(schedule(run).lines)):
        yield Lines([f"A schedule with {count}:"])
        yield Listing(rows)
    if isinstance(stuck := run.failure, Stuck) and stuck.reason == "deadlock":
        yield Listing([Text("It ends in a deadlock:", "bad"), *_waits(stuck.waits)])


def untrue(run: Run) -> Block:
    if not isinstance(run.failure, Untrue):
        return Lines([])
    return Listing([Text("finally_ returned False for this state:", "bad"), f"  {run.failure}"])


def _waits(waits: Sequence[Waiting]) -> Iterator[Phrase]:
    for who, site, holder in waits[:_MOST_WAITS]:
        yield f"  {who} waits in {site.name} at {_at(site)}"
        if source := _source(site):
            yield Text(f"    {source}", "code")
        if holder and holder.site is END:
            yield f"    for {holder.who} to end"
        elif holder:
            by = "it holds itself" if holder.who == who else f"{holder.who} holds"
            yield f"    for a lock that {by}, since {_at(holder.site)}"
    if rest := waits[_MOST_WAITS:]:
        yield f"  ... and {len(rest):,} more"


def _at(site: Site) -> str:
    return place(site.file, site.line) if site.file else "a line of the standard library"


def hint(error: BaseException | None) -> str:
    """For an exception that the scheduler, and not the program, may have caused."""
    is_busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
    return f"Hint: the program may be correct. {_SQLITE}" * is_busy


def error(stuck: Stuck) -> Exception:
    """For a run that was given up."""
    waits = [it if isinstance(it, str) else it.text for it in _waits(stuck.waits)]
    if stuck.reason == "deadlock":
        problem = "A command waits for ever when it is run alone."
        hint = "guard it with when=, or use a call that does not block."
    elif stuck.reason == "endless":
        who, site, _ = stuck.running[0]
        problem = (
            f"The run did not end within {_scheduler.MOST_STEPS:,} steps. {who} was at {_at(site)}."
        )
        hint = "look for a loop that waits for what never comes. If it is only long, do less."
    else:
        who, site, _ = (stuck.running or stuck.waits or [Waiting("A task", END)])[0]
        problem = f"{who} blocked outside the scheduler at {_at(site)}."
        waits = [f"    {_source(site)}"] * bool(site.file)
        hint = (
            "the scheduler cannot see into a socket, a pipe, another process or a C library. "
            "Replace that call with a fake, which may sleep."
        )
        if "sqlite3" in sys.modules and any(it in _source(site) for it in ("execute", "commit")):
            hint += f"\n{_SQLITE}"
    return RuntimeError("\n".join([problem, *waits, f"Hint: {hint}"]))
