"""SortedList and SortedDict, checked against a list and a dict. Run this file with pytest."""

import bisect
from operator import delitem, getitem, setitem

from sortedcontainers import SortedDict, SortedList

from propcheck import Arbitrary, Gen, Machine

keys = Gen.choose(-20, 20)  # few enough that commands often meet the same key
indices = Gen.choose(-30, 30)  # some are out of range, and then both sides must raise
slices = Gen.build(slice, Gen.optional(indices), Gen.optional(indices), Gen.of(1, -1, 2, -3))


def merge(model, items):
    model[:] = sorted(model + items)


def list_machine(cls):
    def with_short_sublists():
        """A sublist normally splits at 2,000 items, which no run would reach."""
        items = cls()
        items._reset(4)
        return items

    return (
        Machine.def_("items", actual=with_short_sublists, model=list)
        .command("add", keys, actual=cls.add, model=bisect.insort, weight=3)
        .command("update", Arbitrary.list(keys, max_size=12), actual=cls.update, model=merge)
        .command("remove", keys, actual=cls.remove, model=list.remove, raises=ValueError)
        .command("pop", indices, actual=cls.pop, model=list.pop, raises=IndexError)
        .command("__getitem__", indices | slices, actual=getitem, model=getitem, raises=IndexError)
        .command("count", keys, actual=cls.count, model=list.count)
        .command("bisect_left", keys, actual=cls.bisect_left, model=bisect.bisect_left)
        .invariant("same items", lambda items, model: list(items) == model)
    )


def test_a_sorted_list_acts_like_a_list():
    list_machine(SortedList).check(seed=1).assert_satisfied()


def test_a_sorted_dict_acts_like_a_dict():
    def pop_largest(model):
        key = max(model)
        return key, model.pop(key)

    values = Gen.integer()
    batches = Arbitrary.dict(keys, values, max_size=8)
    machine = (
        Machine.def_("table", actual=SortedDict, model=dict)
        .command("__setitem__", keys, values, actual=setitem, model=setitem)
        .command("__delitem__", keys, actual=delitem, model=delitem, raises=KeyError)
        .command("setdefault", keys, values, actual=SortedDict.setdefault, model=dict.setdefault)
        .command("update", batches, actual=SortedDict.update, model=dict.update)
        .command("popitem", actual=SortedDict.popitem, model=pop_largest, when=lambda m: len(m) > 0)
        .invariant("same items", lambda table, model: list(table.items()) == sorted(model.items()))
    )
    machine.check(seed=1).assert_satisfied()


def test_the_machine_finds_a_planted_bug():
    class Miscounting(SortedList):
        def count(self, value):
            """Forgets that equal items can lie in more than one sublist."""
            return next((part.count(value) for part in self._lists if value in part), 0)

    result = list_machine(Miscounting).check(seed=1).assert_falsified()
    assert result.sample[-1] == ("count", (0,))
