import asyncio
import itertools
import threading
from random import Random
from types import SimpleNamespace as State

import pytest

from propcheck import Gen, Race, draw
from propcheck.races import _policies


def random_program(random):
    """For each thread, steps that read a variable, write one, or take or release the lock."""
    threads = []
    for _ in range(count := random.choice([2, 2, 3])):
        kinds = random.choices(["read", "write"], k=random.randint(2, 5 - count))
        steps = [(kind, random.choice("xy"), random.randint(1, 9)) for kind in kinds]
        if random.random() < 0.4:
            start, end = sorted(random.sample(range(len(steps) + 1), 2))
            steps[start:end] = [("acquire", "", 0), *steps[start:end], ("release", "", 0)]
        threads.append(steps)
    return threads


def by_brute_force(threads, bound):
    ends = set()

    def explore(places, values, registers, is_locked, last, spare):
        ready = [
            at
            for at, steps in enumerate(threads)
            if places[at] < len(steps) and not (is_locked and steps[places[at]][0] == "acquire")
        ]
        if not ready:
            ends.add((values["x"], values["y"], registers))
        for at in ready:
            if (left := spare - (last in ready and at != last)) < 0:
                continue
            kind, name, number = threads[at][places[at]]
            own = registers[at] * 10 + values[name] if kind == "read" else registers[at]
            explore(
                (*places[:at], places[at] + 1, *places[at + 1 :]),
                values | {name: own + number} if kind == "write" else values,
                (*registers[:at], own, *registers[at + 1 :]),
                {"acquire": True, "release": False}.get(kind, is_locked),
                at,
                left,
            )

    explore((0,) * len(threads), {"x": 0, "y": 0}, (0,) * len(threads), False, None, bound)
    return ends


def as_race(threads, holds):
    lines = {
        "read": "r = r * 10 + s.{0}",
        "write": "s.{0} = r + {1}",
        "acquire": "lock.acquire()",
        "release": "lock.release()",
    }

    def actor(at, steps):
        namespace, body = {}, [lines[kind].format(*rest) for kind, *rest in steps]
        exec("\n    ".join(["def act(s, lock, r=0):", *body, "return r"]), namespace)
        act = namespace["act"]
        return lambda state: state[2].__setitem__(at, act(state[0], state[1]))

    race = Race.def_("random", lambda: (State(x=0, y=0), threading.Lock(), [0] * len(threads)))
    for at, steps in enumerate(threads):
        race = race.thread(actor(at, steps))
    return race.finally_(lambda state: holds((state[0].x, state[0].y, tuple(state[2]))))


@pytest.mark.parametrize("seed", range(8))
def test_a_proof_reaches_the_same_states_as_brute_force(seed):
    threads = random_program(Random(seed))
    for bound in range(5 - len(threads)):
        ends = set()
        assert as_race(threads, lambda end, ends=ends: ends.add(end) is None).prove(bound).is_proved
        assert ends == by_brute_force(threads, bound)


def test_a_proof_finds_a_state_at_its_fewest_preemptions():
    threads = [[("write", "x", 1), ("write", "x", 2)], [("read", "x", 0), ("read", "x", 0)]]
    race = as_race(threads, lambda end: end[2][1] != 12)
    assert race.prove(1).is_proved
    assert race.prove(3).assert_falsified().schedule.preemptions == 2


def add(s):
    s.n += 1


def test_the_verdict_names_the_bound():
    race = Race.def_("adds", lambda: State(n=0)).thread(add).thread(add)
    assert str(race.finally_(lambda s: s.n == 2).prove(preemptions=0)) == (
        'Satisfied: "adds" proved up to 0 preemptions, on 2 schedules\n\n'
        "  That is with lag=0.1, and with no switch inside C code or the standard library."
    )
    assert "more schedules than limit=5 allows" in str(race.prove(limit=5).assert_erroneous())


def test_a_function_that_is_rebound_is_a_switch_point():
    def call_twice(s):
        assert s.get() == s.get()

    race = Race.def_("rebinds", lambda: State(get=int)).thread(call_twice)
    race.thread(lambda s: setattr(s, "get", str)).prove(1).assert_falsified()


def test_every_input_is_proved():
    race = Race.def_("adds", lambda n: State(n=n)).for_all(Gen.choose(0, 3))
    race = race.thread(add).thread(add)
    assert race.finally_(lambda s: s.n > 0).prove(1).is_proved
    assert race.finally_(lambda s: s.n != 5).prove(1).assert_falsified().sample == (3,)


def test_a_delay_counts_as_a_preemption_of_a_task():
    def sleeper(seconds):
        async def act(log):
            await asyncio.sleep(seconds)
            log.append(seconds)

        return act

    race = Race.def_("order", list).task(sleeper(0.01)).task(sleeper(0.02))
    race = race.finally_(lambda log: log == sorted(log))
    assert race.prove(0).is_proved
    assert race.prove(1).assert_falsified().schedule.preemptions == 1


def test_draws_and_hidden_state_cannot_be_proved(monkeypatch):
    drawing = Race.def_("draws", list).thread(lambda s: draw(Gen.choose(0, 9)))
    assert "because it calls draw" in str(drawing.prove().assert_erroneous())
    runs = itertools.count()

    def warms_up(s):
        for _ in range(5 if s.run == 0 else 0):
            s.n += 1

    race = Race.def_("state", lambda: State(n=0, run=next(runs))).thread(warms_up).thread(add)
    assert race.prove(1).is_proved  # on a second go, as where a first run fills a cache
    runs = itertools.count()
    monkeypatch.setattr(_policies, "_MOST_RESTARTS", 1)
    assert "ran differently a second time" in str(race.prove(1).assert_erroneous())
