"""Holds the smallest failing case so far, and judges candidates for the passes."""

from __future__ import annotations

import marshal
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias, TypeVar

from propcheck.engine._domains import Choice, Domain
from propcheck.engine._recording import Edits, Part, Plan, Recording, edited
from propcheck.engine._replay import Fill
from propcheck.engine._source import Rejected

T = TypeVar("T")

# Replays a nested plan, and returns the recording if the third argument wants it and the predicate
# fails in the same way. Raises `Rejected` for a plan that makes no valid input.
Trial: TypeAlias = Callable[[Plan, Fill, Callable[[Recording], bool]], Awaitable[Recording | None]]
# True: it is the new best. False: it is no simpler, or does not fail. None: it was rejected.
Verdict: TypeAlias = bool | None

_SMALL = 200  # choices, up to which a pass may try every position, or pairs of them
# In a longer case, a pass that has missed so often in a row tries only so many more positions.
# Each attempt takes time in proportion to the length, so their number must not grow with it.
_MISSES, _SAMPLES = 24, 12
_SCAN_CALLS = 500  # for all the searches that try one value after another
# How many choices a replay may add to its plan. An `.extra` value is one choice, and the
# generated value that takes its place may need any number.
_MORE_CHOICES, _MORE_FOR_AN_EXTRA = 8, 1000


def _fingerprint(plan: Plan) -> bytes:
    import hashlib

    # Unlike `==`, marshalling tells 0.0 from -0.0. Version 2 does not depend on object identity.
    return hashlib.blake2b(marshal.dumps(plan, 2), digest_size=12).digest()


def _flattened(plan: Plan) -> list[Choice]:
    choices, pending = [], [plan]
    while pending:
        if type(part := pending.pop()) is list:
            pending += reversed(part)
        else:
            choices.append(part)
    return choices


def equal_spans(root: Part) -> dict[Part, list[Part]]:
    """For each span that has equals, all of them."""
    groups: dict[object, list[Part]] = {}
    pending = list(root.children)
    while pending:
        if (span := pending.pop()).children and not span.frozen:
            groups.setdefault((span.kind, _fingerprint(span.plan)), []).append(span)
            pending += span.children
    return {span: group for group in groups.values() if len(group) > 1 for span in group}


class Shrinker:
    def __init__(
        self, recording: Recording, trial: Trial, heed_clock: Callable[[], None] = lambda: None
    ) -> None:
        """`heed_clock` is called before each attempt, and raises to stop the shrinking."""
        self.best = recording
        self.patience = 0  # of the last rejection
        self.has_filters = False  # whether a filter or an assumption has rejected anything
        self.misses = 0  # attempts since the last success, in this pass
        self.scan_calls = _SCAN_CALLS  # how many are left
        self.has_shortened = False  # whether the lists are no longer as long as they were drawn
        self.is_mirroring = False  # whether each edit is made in all equal spans at once
        # For each domain's signature, the values at which earlier searches ended, by rank.
        self.lowest: dict[str, dict[int, Choice]] = {}
        self.strides: dict[int, int] = {}  # by position, how far apart its failing values were
        self.heed_clock = heed_clock
        self._trial = trial
        self._equal_spans = lru_cache(maxsize=1)(equal_spans)
        # Both by the fingerprints of plans, and the second also by those of choices.
        self._rejections: dict[bytes, int] = {}  # with their patience
        self._fails = {_fingerprint(recording.choices): True}

    @property
    def is_small(self) -> bool:
        """Whether there are few enough choices for passes whose cost grows faster than they do."""
        return len(self.best.choices) <= _SMALL

    def passes_over(self, position: int, count: int) -> bool:
        """Whether to skip one of `count` positions, in a long case where a pass keeps missing."""
        if self.misses <= _MISSES or self.is_small or position == count - 1:
            return False
        return position % (count // _SAMPLES | 1) != 0  # odd, to meet both halves of pairs

    def each(self, select: Callable[[Recording], Sequence[T]]) -> Iterator[T]:
        """Go through `select(best)` by position, following `best` as it changes."""
        position, recording, found = 0, self.best, select(self.best)
        while position < len(found):
            if not self.passes_over(position, len(found)):
                self.heed_clock()
                yield found[position]
            position += 1
            if recording is not self.best:
                recording, found = self.best, select(self.best)

    def positions(self, select: Callable[[Recording], Sequence[object]]) -> Iterator[int]:
        """Like `each`, for a pass that has to find the same part again after it changes `best`."""
        return self.each(lambda recording: range(len(select(recording))))

    async def attempt(self, edits: Edits, invent: Fill | None = None) -> Verdict:
        """Try the edits. Choices that they leave open are the simplest, or come from `invent`."""
        self.misses += 1
        if not (edits := self._mirrored(edits) if self.is_mirroring else edits):
            return False
        verdict = await self._run(edited(edits), self._is_better, invent)
        if not isinstance(verdict, Recording):
            return None if verdict is None else False
        self.best, self.misses = verdict, 0
        return True

    async def first(self, candidates: Iterable[Edits]) -> bool:
        """Try candidates until one is accepted."""
        for edits in candidates:
            if await self.attempt(edits):
                return True
        return False

    async def also_fails(self, edits: Edits) -> bool | None:
        """Whether a less simple case fails too, or `None` if it is rejected. `best` stays."""
        verdict = await self._run(edited(edits), self.best.is_simpler_than)
        return None if verdict is None else bool(verdict)

    async def _run(
        self, plan: Plan, is_wanted: Callable[[Recording], bool], invent: Fill | None = None
    ) -> Recording | bool | None:
        """A new failing case, or whether it is an old one that failed, or `None` if rejected."""
        self.heed_clock()
        key = _fingerprint(plan)
        if not invent:
            # The trial would see a repeat too, but if the case draws as it runs, only afterwards.
            if key in self._rejections:
                self.patience = self._rejections[key]
                return None
            for known in (key, _fingerprint(_flattened(plan)) if self.is_small else key):
                if known in self._fails:
                    return self._fails[known]
        choices, is_new = key, False

        def wants(recording: Recording) -> bool:
            nonlocal choices, is_new
            choices = _fingerprint(recording.choices)
            is_new = choices not in self._fails and is_wanted(recording)
            return is_new

        try:
            recording = await self._trial(plan, self._limited(invent), wants)
        except Rejected as rejection:
            self._rejections[key] = self.patience = rejection.patience
            self.has_filters |= rejection.patience > 0
            if is_new:  # the predicate declined it, and would again
                self._fails[choices] = False
            return None
        if is_new:
            self._fails[choices] = recording is not None
        self._fails[key] = self._fails.get(choices, False)
        return recording or self._fails[key]

    def _mirrored(self, edits: Edits) -> Edits:
        """The edits made in every equal span too, or none at all if that adds nothing."""
        more: dict[Part, list[Plan]] = {}
        for part, plans in edits.items():
            if part in more:
                continue
            line = [part, *part.ancestors()]
            groups = self._equal_spans(line[-1])
            top = max((at for at, span in enumerate(line) if span in groups), default=None)
            for other in [] if top is None else groups[line[top]]:
                for step in reversed(line[:top]):
                    other = other.children[step.index]
                if not other.frozen:
                    more[other] = plans
        more.update(edits)
        return more if len(more) > len(edits) else {}

    def _limited(self, invent: Fill | None) -> Fill:
        # Simplest choices can recurse or loop for ever, and a longer case is of no use anyway.
        left = len(self.best.choices) + (_MORE_FOR_AN_EXTRA if self.best.extras else _MORE_CHOICES)

        def fill(domain: Domain) -> Choice:
            nonlocal left
            left -= 1
            if left < 0:
                raise Rejected
            return invent(domain) if invent else domain.simplest

        return fill

    def _is_better(self, recording: Recording) -> bool:
        kept = iter(self.best.frozen)
        keeps_frozen = all(span in kept for span in recording.frozen)
        return keeps_frozen and recording.is_simpler_than(self.best)
