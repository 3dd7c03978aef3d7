"""However ranges of cases end, each case counts once, and in order."""

from propcheck import Arbitrary, Gen
from propcheck.checking._outcome import Failure, Outcome
from propcheck.checking._tally import Tally
from propcheck.checking.workers._job import Death
from propcheck.checking.workers._ranges import Batch, Ranges
from tests.helpers import claim

# Which running range ends next, how far it got, and whether its worker died there.
EVENTS = Arbitrary.list(Gen.tuple(Gen.choose(0, 2), Gen.choose(0, 600), Gen.boolean()))


def run(cases, failing):
    tally = Tally()
    for case in cases:
        tally.count += 1
        tally.labels[case] += 1
        if case in failing:
            tally.found = Outcome(case, Failure(None))
            break
    return tally


def test_the_total_is_that_of_one_process():
    def adds_up(tries, failing, events):
        ranges, running, events = Ranges(), [], iter(events)
        ranges.begin(0, tries)
        while not ranges.tally.is_decided:
            while len(running) < 3 and (cases := ranges.take(1, 3)):
                running.append(cases)
            if not running:
                break
            which, reached, dies = next(events, (0, tries, False))
            cases = running.pop(which % len(running))
            done = cases[: reached + 1]
            ending = Death(done[-1], Failure(None)) if dies else Batch(run(done, failing), 0.2, 0)
            ranges.enter(cases, ending)
            while fatal := ranges.add_up(over_gaps=False):
                ranges.settle(fatal[0], run([fatal[0]], failing))
        alone, together = run(range(tries), failing), ranges.tally
        return (together.labels, together.found) == (alone.labels, alone.found)

    failing = Arbitrary.set(Gen.choose(0, 2000), max_size=3)
    claim(adds_up, Gen.choose(0, 1500), failing, EVENTS).check(tries=300).assert_satisfied()
