"""Known bugs are found at their fewest preemptions, and correct programs raise no alarm."""

import pytest

from benchmarks.cases import races_asyncio, races_correct, races_larger, races_threads
from benchmarks.cases._race import Bug, Correct, found_in
from benchmarks.races import as_race

QUICK = (races_threads, races_asyncio)
SLOW = {"narrow window in long work", "spin lock with a counter and a helper"}


def cases(kind, *modules):
    chosen = [case for case in found_in(kind, *modules) if case.name not in SLOW]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)


@cases(Bug, *QUICK)
def test_a_bug_is_found_shrunk_and_replayed(case):
    race = as_race(case.make(False))
    result = race.check(seed=0, tries=3000)
    assert not result.is_satisfied
    assert not result.is_flaky
    assert result.schedule.preemptions == case.preemptions
    again = race.check(replay=result.replay, tries=0, shrink=False)
    assert (type(again), type(again.error)) == (type(result), type(result.error))
    assert again.schedule == result.schedule


@cases(Bug, *QUICK)
def test_a_fix_passes(case):
    as_race(case.make(True)).check(seed=0, tries=10).assert_satisfied()


@cases(Correct, races_correct, races_larger)
def test_a_correct_program_passes(case):
    as_race(case.make()).check(seed=0, tries=8).assert_satisfied()
