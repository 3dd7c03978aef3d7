import re
import textwrap
from collections import Counter

import pytest

from tests.hypothesis.support import errors, failure, hypothesis, st, stateful

Machine, Bundle, rule = stateful.RuleBasedStateMachine, stateful.Bundle, stateful.rule
initialize, invariant, precondition = stateful.initialize, stateful.invariant, stateful.precondition
run = stateful.run_state_machine_as_test


def script(machine, kind=AssertionError):
    report = failure(machine.TestCase().runTest, kind)
    return textwrap.dedent(re.search(r"(?s)\n( *state = .*teardown\(\))", report)[1]).splitlines()


class Store(Machine):
    keys = Bundle("keys")

    def __init__(self):
        super().__init__()
        self.items = []

    @rule(target=keys, key=st.integers())
    def add(self, key):
        self.items.append(key)
        return key

    @rule(key=stateful.consumes(keys))
    def drop(self, key):
        if key < 5:
            self.items.remove(key)
        self.last = key

    @precondition(lambda self: hasattr(self, "last"))
    @invariant()
    def is_gone(self):
        assert self.last < 5


def test_a_failure_is_a_short_script_that_runs():
    lines = script(Store)
    assert lines == [
        "state = Store()",
        "keys_0 = state.add(key=5)",
        "state.drop(key=keys_0)",
        "state.is_gone()",
        "state.teardown()",
    ]
    failure(lambda: exec("\n".join(lines), {"Store": Store}))


def test_several_results_draws_and_lists_of_a_bundle():
    class Parts(Machine):
        left, right = Bundle("left"), Bundle("right")

        @initialize(targets=[left, right])
        def start(self):
            return stateful.multiple(1, 2)

        @rule(parts=st.lists(left, min_size=1), data=st.data(), machine=st.runner())
        def join(self, parts, data, machine):
            assert machine is self
            assert data.draw(st.integers(0, 9)) < 3

    assert script(Parts)[1] == "left_0, left_1 = state.start()"
    assert re.fullmatch(r"state.join\(parts=\[2\], .*\)  # drew 3", script(Parts)[2])


def test_the_order_and_number_of_calls():
    runs = []

    @hypothesis.settings(max_examples=60, stateful_step_count=9)
    class Log(Machine):
        def __init__(self):
            runs.append([])

        a = initialize()(lambda self: runs[-1].append("a"))
        b = initialize()(lambda self: runs[-1].append("b"))
        x = rule()(lambda self: runs[-1].append("x"))
        y = rule()(lambda self: runs[-1].append("y"))
        never = precondition(lambda self: False)(rule()(lambda self: runs[-1].append("?")))
        early = invariant(check_during_init=True)(lambda self: runs[-1].append("e"))
        late = invariant()(lambda self: runs[-1].append("l"))

        def teardown(self):
            runs[-1].append(".")

    run(Log)
    words = [*map("".join, runs)]
    assert len(words) == 60
    assert all(re.fullmatch(r"e(aeb|bea)el([xy]el){1,9}\.", word) for word in words)
    assert {word[1] for word in words} == {"a", "b"}
    assert Counter(map(len, words)).most_common(1)[0][0] == 34
    assert any(word.count("x") == 9 for word in words)


def test_a_bundles_filters_and_maps_consume_only_what_they_give():
    calls = Counter()

    class Evens(Machine):
        numbers = Bundle("numbers")

        @initialize(target=numbers)
        def start(self):
            self.taken = []
            return stateful.multiple(*range(6))

        @rule(
            odd=stateful.consumes(numbers).filter(lambda n: n % 2),
            text=stateful.consumes(numbers.filter(lambda n: n == 0).map(str)),
        )
        def take(self, odd, text):
            assert odd % 2 and text == "0" and not self.taken
            self.taken = [odd, 0]
            calls["take"] += 1

        @rule(n=numbers.map(lambda n: -n))
        def look(self, n):
            assert -n not in self.taken
            calls[n] += 1

    run(lambda: Evens(), settings=hypothesis.settings(max_examples=30))
    assert calls.keys() == {"take", 0, -1, -2, -3, -4, -5}


def test_assume_skips_the_run():
    finished = []

    class Picky(Machine):
        is_spoilt = False

        @rule(n=st.integers(0, 30))
        def step(self, n):
            assert not self.is_spoilt
            self.is_spoilt = n == 7
            hypothesis.assume(n != 7)

        def teardown(self):
            finished.append(not self.is_spoilt)

    run(Picky)
    assert sum(finished) == 100 < len(finished)


def test_a_machine_that_cannot_run_is_no_pass():
    class Stuck(Machine):
        step = rule(value=Bundle("empty"))(lambda self, value: None)

    class Returns(Machine):
        @rule()
        async def step(self): ...

    class Unread(Stuck):
        settings = hypothesis.settings()

    class Loose(Stuck):
        other = precondition(bool)(lambda self: None)

    assert "No rule can run" in failure(lambda: run(Stuck), errors.InvalidDefinition)
    assert "no rules" in failure(lambda: run(Machine), errors.InvalidDefinition)
    assert "not read" in failure(lambda: run(Unread), errors.InvalidDefinition)
    assert "no rule or invariant" in failure(lambda: run(Loose), errors.InvalidDefinition)
    assert "cannot be async" in failure(lambda: run(Returns), errors.FailedHealthCheck)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: rule()(invariant()(print)),
        lambda: precondition(bool)(initialize()(print)),
        lambda: rule(target="keys"),
        lambda: rule(n=5),
        lambda: stateful.consumes(st.none()),
        lambda: Bundle("keys").example(),
    ],
)
def test_mistakes_are_refused(mistake):
    failure(mistake, (errors.InvalidArgument, errors.InvalidDefinition))
