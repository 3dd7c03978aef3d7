"""A shrinker for one generator, with no check around it."""

from contextlib import suppress

from propcheck.engine._replay import ReplaySource
from propcheck.shrinking._shrinker import Shrinker


def run_now(coroutine):
    with suppress(StopIteration):
        coroutine.send(None)
        raise AssertionError("A pass awaited something other than its trial.")


def shrinker_for(generator, choices, fails, heed_clock=lambda: None):
    """The shrinker, and a list of the values that the predicate has been called with."""
    source = ReplaySource(100)
    draw = generator._bind(source)
    source.load(choices, nested=False)
    seen = [draw()]
    assert fails(seen[0])
    assert source.choices == choices

    async def trial(plan, fill, wanted):
        source.load(plan, nested=True, fill=fill)
        value, recording = draw(), source.recording()
        if not wanted(recording):
            return None
        seen.append(value)
        return recording if fails(value) else None

    return Shrinker(source.recording(), trial, heed_clock), seen
