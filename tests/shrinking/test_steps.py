"""Shrinking the runs of machines, whose steps depend on each other."""

import pytest

from benchmarks import scaling
from propcheck import Gen, Machine, Saved

SEEDS = range(8)


class Store:
    def __init__(self):
        self.phase = self.audits = 0
        self.reported = 0
        self.rows = []

    def audit(self):
        self.audits += 1

    def report(self):
        self.reported = self.audits


def cycle(length, *, is_guarded=True):
    """A machine whose commands lead round `length` phases."""
    machine = Machine.def_("store", actual=Store)
    for phase in range(length):

        def advance(store, phase=phase):
            if store.phase == phase:
                store.phase = (phase + 1) % length

        when = (lambda store, phase=phase: store.phase == phase) if is_guarded else None
        machine = machine.command(f"leave_{phase}", actual=advance, when=when)
    return machine


def shrunk(machine):
    return {tuple(machine.check(seed=seed, tries=3000).sample) for seed in SEEDS}


@pytest.mark.parametrize("length", [2, 3, 5, 12])
def test_a_round_trip_is_dropped(length):
    machine = cycle(length).command("audit", actual=Store.audit, when=lambda store: not store.phase)
    machine = machine.invariant("few audits", lambda store: store.audits < 4)
    assert shrunk(machine) == {(("audit", ()),) * 4}


def test_a_round_trip_without_guards_is_dropped():
    machine = cycle(3, is_guarded=False)
    machine = machine.command("audit", actual=lambda store: store.phase or store.audit())
    machine = machine.invariant("few audits", lambda store: store.audits < 4)
    assert shrunk(machine) == {(("audit", ()),) * 4}


def test_a_round_trip_of_one_command_is_dropped():
    machine = (
        Machine.def_("store", actual=Store)
        .command(
            "turn", actual=lambda store: setattr(store, "phase", (store.phase + 1) % 5), weight=3
        )
        .command("audit", actual=Store.audit, when=lambda store: not store.phase)
        .invariant("few audits", lambda store: store.audits < 3)
    )
    assert shrunk(machine) == {(("audit", ()),) * 3}


def test_a_round_trip_is_dropped_from_around_steps_that_are_needed():
    machine = (
        cycle(4)
        .command("audit", actual=Store.audit)
        .command("report", actual=Store.report, when=lambda store: not store.phase)
        .invariant("few audits", lambda store: store.reported < 3)
    )
    assert shrunk(machine) == {(("audit", ()),) * 3 + (("report", ()),)}


@pytest.mark.parametrize("is_newest_first", [False, True])
def test_picks_follow_their_rows_when_others_are_deleted(is_newest_first):
    def pick(store):
        return Gen.choose(0, len(store.rows) - 1)

    def row(store, age):
        return store.rows[-1 - age if is_newest_first else age]

    def link(store, first, second):
        store.audits += row(store, first) == ["large", "marked"] and row(store, second)[0] == "odd"

    def add(store, number):
        store.rows.append(["large" if number > 6 else "odd" if number == 3 else "plain", ""])

    def mark(store, age):
        row(store, age)[1] = "marked"

    machine = (
        Machine.def_("store", actual=Store)
        .command("add", Gen.choose(0, 9), actual=add)
        .command("mark", pick, actual=mark, when=lambda store: bool(store.rows))
        .command("link", pick, pick, actual=link, when=lambda store: bool(store.rows))
        .invariant("never linked", lambda store: not store.audits)
    )
    names = {tuple(sorted(name for name, _ in run)) for run in shrunk(machine)}
    assert names == {("add", "add", "link", "mark")}


class Table:
    def __init__(self):
        self.values, self.links, self.dropped = [], set(), set()
        self.is_broken = False

    def add(self, value):
        self.values.append(value)
        return len(self.values) - 1

    def link(self, source, target):
        self.links.add((source, target))

    def drop(self, key):
        self.dropped.add(key)
        sources = {source for source, target in self.links if target == key} - self.dropped
        self.is_broken |= any(self.values[source] > 3 for source in sources)


def test_saved_results_that_are_made_and_consumed_are_deleted():
    keys = Saved("key")
    machine = (
        Machine.def_("table", actual=Table)
        .command("add", Gen.choose(0, 9), saves=keys)
        .command("link", keys, keys)
        .command("drop", keys.consumed())
        .invariant("whole", lambda table: not table.is_broken)
    )
    assert {len(machine.check(seed=seed).sample) for seed in range(12)} == {4}


@pytest.mark.parametrize("family", [scaling.any_steps, scaling.distinct_steps])
def test_a_long_run_is_not_run_several_times_for_each_step(family):
    run = scaling.shrink_steps("propcheck", family(500), 1)
    assert run["minimal"]
    assert run["calls"] < 700
