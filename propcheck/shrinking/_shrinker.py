"""Holds the smallest failing case so far, and judges candidates for the passes."""

from __future__ import annotations

import marshal
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TypeAlias, TypeVar

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._recording import Edits, Part, Plan, Recording, edited
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected


@lru_cache(maxsize=1)
def twins(root: Part) -> dict[Part, list[Part]]:
    """For each span that has equals, all of them."""
    groups: dict[object, list[Part]] = {}
    pending = list(root.children)
    while pending:
        if (span := pending.pop()).children and not span.frozen:
            groups.setdefault((span.kind, repr(span.plan)), []).append(span)
            pending += span.children
    return {span: group for group in groups.values() if len(group) > 1 for span in group}


def _counterparts(part: Part) -> Iterator[Part]:
    """The same place in each twin of the largest span around `part` that has any."""
    line = [part, *part.ancestors()]
    groups = twins(line[-1])
    top = max((at for at, span in enumerate(line) if span in groups), default=None)
    for twin in [] if top is None else groups[line[top]]:
        for step in reversed(line[:top]):
            twin = twin.children[step.index]
        if not twin.frozen:
            yield twin


def mirrored(edits: Edits) -> Edits:
    """The edits made in every twin too, or none at all if that adds nothing."""
    more = {other: plans for part, plans in edits.items() for other in _counterparts(part)}
    more.update(edits)
    return more if len(more) > len(edits) else {}


T = TypeVar("T")

# Replays a nested plan, and returns the recording if the third argument wants it and the predicate
# fails in the same way. Raises `Rejected` for a plan that makes no valid input.
Trial: TypeAlias = Callable[[Plan, Fill, Callable[[Recording], bool]], Awaitable[Recording | None]]
# True: it is the new best. False: it is no smaller, or does not fail. None: it says nothing.
Verdict: TypeAlias = bool | None


def _fingerprint(plan: Plan) -> bytes:
    import hashlib

    # Unlike `==`, marshalling tells 0.0 from -0.0. Version 2 does not depend on object identity.
    return hashlib.blake2b(marshal.dumps(plan, 2), digest_size=12).digest()


class Shrinker:
    def __init__(self, recording: Recording, trial: Trial) -> None:
        self.best = recording
        self.patience = 0  # from the last rejection
        self.long_shots = 300  # predicate calls left for scans that rarely pay
        self.misses = 0  # attempts since the last success, in this pass
        self.is_mirroring = False  # whether each edit is made in all equal parts at once
        self._trial = trial
        self._plans: dict[bytes, int | None] = {}  # those tried, with the patience if rejected
        self._ran: set[bytes] = set()
        self._failed = {_fingerprint(recording.choices)}

    @property
    def is_small(self) -> bool:
        """Whether there are few enough choices for passes whose cost grows faster than they do."""
        return len(self.best.choices) <= 200

    def passes_over(self, position: int) -> bool:
        """In a long case, a pass that has stopped paying looks only now and then for a change."""
        return self.misses > 60 and position % 47 != 0 and not self.is_small

    def each(self, select: Callable[[Recording], Sequence[T]]) -> Iterator[T]:
        """Go through `select(best)` by position, following `best` as it changes."""
        position, recording, found = 0, self.best, select(self.best)
        while position < len(found):
            if position == len(found) - 1 or not self.passes_over(position):
                yield found[position]
            position += 1
            if recording is not self.best:
                recording, found = self.best, select(self.best)

    async def attempt(self, edits: Edits, invent: Fill | None = None) -> Verdict:
        """Try the edits. Choices that they leave open are the simplest, or come from `invent`."""
        if not (edits := mirrored(edits) if self.is_mirroring else edits):
            return False
        plan = edited(edits)
        key = _fingerprint(plan)
        if invent or key not in self._plans:
            self.misses += 1
            try:
                recording = await self._trial(plan, self._limited(invent), self._wants)
            except Rejected as rejection:
                self._plans[key] = rejection.patience
            else:
                self._plans[key] = None
                if recording:
                    self.best, self.misses = recording, 0
                    self._failed.add(_fingerprint(recording.choices))
                    return True
        if (patience := self._plans[key]) is None:
            return False
        self.patience = patience
        return None

    async def also_fails(self, edits: Edits) -> bool:
        """Whether a less simple case fails too. It does not become the best."""
        keys = []

        def wants(recording: Recording) -> bool:
            keys.append(_fingerprint(recording.choices))
            return self.best.is_simpler_than(recording) and self._is_new(recording)

        with suppress(Rejected):
            if await self._trial(edited(edits), self._limited(None), wants):
                self._failed.update(keys)
        return not self._failed.isdisjoint(keys)

    async def first(self, candidates: Iterable[Edits]) -> bool:
        """Try candidates until one is accepted."""
        for edits in candidates:
            if await self.attempt(edits):
                return True
        return False

    def _limited(self, invent: Fill | None) -> Fill:
        # Simplest choices can recurse or loop for ever, and a longer case is of no use anyway,
        # unless it takes the place of an extra value.
        left = len(self.best.choices) + (1000 if self.best.extras else 8)

        def fill(domain: Domain) -> Choice:
            nonlocal left
            left -= 1
            if left < 0:
                raise Rejected
            return invent(domain) if invent else domain.simplest

        return fill

    def _wants(self, recording: Recording) -> bool:
        kept = iter(self.best.frozen)
        keeps_frozen = all(span in kept for span in recording.frozen)
        return keeps_frozen and recording.is_simpler_than(self.best) and self._is_new(recording)

    def _is_new(self, recording: Recording) -> bool:
        key = _fingerprint(recording.choices)
        is_new = key not in self._ran and key not in self._failed
        self._ran.add(key)
        return is_new
