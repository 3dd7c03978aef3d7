"""Arguments that compare by identity, of which each side gets its own."""

import threading
from dataclasses import dataclass
from functools import cached_property
from unittest.mock import Mock

import pytest

from propcheck import Gen, Machine

digits = Gen.choose(0, 9)


class Mode:
    def __init__(self, name):
        self.name = name

    @cached_property
    def title(self):
        return self.name.title()


class Marker: ...


READ, WRITE, MARKER, NOTHING = Mode("read"), Mode("write"), Marker(), object()


class Job:
    def __init__(self, n: int, mode=READ):
        self.n, self.mode, self.done = n, mode, False


@dataclass
class Batch:
    jobs: list


def queue(jobs=Job):
    return Machine.def_("queue", actual=list, model=list).command("append", jobs)


def both(function):
    return {"actual": function, "model": function, "when": bool}


def holds(checkable):
    checkable.check(size=12, tries=40, seed=1).assert_satisfied()


def spoil(jobs):
    job = jobs.pop(0)
    job.n = 0
    return job.n


def finish(jobs):
    was_done, jobs[0].done = jobs[0].done, True
    return was_done


@pytest.mark.parametrize("jobs", [Job, digits.map(Job), lambda model: Gen.of(Job(len(model)))])
def test_a_change_to_a_stored_argument_stays_on_its_side(jobs):
    machine = queue(jobs).command("run", actual=spoil, model=lambda q: q.pop(0).n, when=bool)
    assert machine.check(seed=1).assert_falsified().sample[-1] == ("run", ())
    holds(queue(jobs).command("finish", **both(finish)))


def test_a_new_object_with_no_attributes_is_no_sentinel():
    def mark(markers):
        markers[0].count = getattr(markers[0], "count", 0) + 1
        return markers[0].count

    holds(queue(Gen.build(Marker)).command("mark", **both(mark)))


@pytest.mark.parametrize(
    "read",
    [list.pop, list, set, Batch, lambda q: {"a": (q[0],)}, lambda q: dict.fromkeys(q).keys()],
)
def test_the_two_copies_of_an_argument_are_the_same_result(read):
    holds(queue().command("finish", **both(finish)).command("read", **both(read)))


def test_copies_of_two_arguments_differ_though_their_state_does_not():
    machine = queue(Gen.of(0).map(Job))
    machine = machine.command("pop", actual=list.pop, model=lambda q: q.pop(0), when=bool)
    assert len(machine.check(seed=1).assert_falsified().sample) == 3


def test_only_code_that_looks_inside_sees_what_one_side_changed():
    machine = queue().command(
        "finish", actual=finish, model=lambda q: None, compare=is_ignored, when=bool
    )
    holds(machine.command("pop", when=bool))
    pop = machine.command("pop", when=bool, compare=lambda a, b: a.done == b.done)
    pop.check(seed=1).assert_falsified()
    same = machine.invariant("same", lambda a, b: [j.done for j in a] == [j.done for j in b])
    assert "compare a field" in str(same.check(seed=1).assert_falsified())


def is_ignored(ours, theirs):
    return theirs is None


def test_invariants_and_compare_may_use_equality():
    machine = queue().command("finish", **both(finish))
    machine = machine.command("pop", when=bool, compare=lambda a, b: a is b)
    holds(machine.invariant("same", lambda a, b: a == b))
    apart = machine.invariant("apart", lambda a, b: not any(job in b for job in a))
    apart.check(seed=1).assert_falsified()


def test_each_side_calls_its_own_mock():
    machine = queue(Gen.build(Mock)).invariant("same", lambda a, b: a[1:] == b[1:])
    count = both(lambda q: q[0]() and q[0].call_count)
    machine.command("call", **count).check(4, 10, seed=1).assert_satisfied()


def test_what_is_picked_from_the_model_is_each_sides_own():
    holds(queue().command("remove", Gen.choose, when=bool).command("finish", **both(finish)))
    started = Machine.def_("m", actual=list, model=list).for_all(
        Gen.build(lambda: [Job(1), Job(1)])
    )
    holds(started.command("remove", Gen.choose, when=bool))


def test_the_model_may_change_what_it_made_itself_and_the_real_side_may_not():
    def bump(_, job):
        job.n += 1

    machine = Machine.def_("m", actual=list, model=lambda: [Job(0)])
    holds(machine.command("bump", Gen.choose, actual=lambda *_: None, model=bump))
    result = machine.command("bump", Gen.choose, actual=bump, model=lambda *_: None).check(seed=1)
    assert "which both sides share" in str(result.assert_erroneous().error)


@pytest.mark.parametrize(
    ("values", "is_known"),
    [
        (Gen.of(NOTHING, MARKER), lambda it: it in (NOTHING, MARKER)),
        (Gen.of(READ, WRITE), lambda it: it in (READ, WRITE) and bool(it.title)),
        (Gen.boolean().map([READ, WRITE].__getitem__), lambda it: it in (READ, WRITE)),
        (digits.map(Job), lambda job: job.mode is READ),
    ],
)
def test_a_singleton_stays_itself(values, is_known):
    holds(queue(values).command("ask", actual=lambda q: is_known(q[-1]), model=bool, when=bool))


def test_a_change_to_a_constant_that_the_sides_share_is_an_error():
    def bump(jobs):
        jobs[0].n += 1

    machine = queue(Gen.of(Job(1))).command("bump", actual=bump, model=lambda _: None, when=bool)
    assert "draw a new one with Gen.build" in str(machine.check(seed=1).assert_erroneous().error)


class Locked(list):
    def __init__(self):
        self.lock = threading.Lock()

    def take(self):
        with self.lock:
            return (finish(self), self.pop(0)) if self else None


def test_on_several_threads():
    machine = Machine.def_("m", actual=Locked, model=Locked).command("append", Job).command("take")
    holds(machine.invariant("same", lambda a, b: a == b).concurrently())
    spoilt = queue().command("run", actual=spoil, model=lambda q: q.pop(0).n, when=bool)
    spoilt.concurrently().check(seed=1, shrink=False).assert_falsified()
