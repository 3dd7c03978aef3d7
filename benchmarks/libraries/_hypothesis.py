"""The vocabulary in Hypothesis, with no database, deadline, health check or explain phase."""

import contextlib
import functools
import string

import hypothesis
from hypothesis import stateful
from hypothesis import strategies as st

SIMPLEST_CHARACTER = "0"

binary = st.binary
booleans = st.booleans
dates = st.dates
datetimes = st.datetimes
decimals = st.decimals
dicts = st.dictionaries
floats = st.floats
from_type = st.from_type
integers = st.integers
just = st.just
lists = st.lists
one_of = st.one_of
recursive = st.recursive
sampled_from = st.sampled_from
sets = st.sets
text = st.text
timedeltas = st.timedeltas
timezones = st.timezones
tuples = st.tuples
words = functools.partial(st.text, string.ascii_lowercase)
discard = hypothesis.reject


def optional(generator):
    return st.none() | generator


def flat_map(generator, f):
    return generator.flatmap(f)


def _settings(tries):
    return hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )


def falsify(generators, predicate, *, tries, seed):
    named = {f"arg{index}": generator for index, generator in enumerate(generators)}
    sample = None

    @hypothesis.seed(seed)
    @_settings(tries)
    @hypothesis.given(**named)
    def test(**drawn):
        nonlocal sample
        args = tuple(drawn[name] for name in named)
        if not predicate(*args):
            sample = args  # The last failure is the replay of the shrunk case.
            raise AssertionError

    with contextlib.suppress(AssertionError):
        test()
    return sample


def run_machine(actual, model, commands, invariant, close, tries, seed):
    def rule(command):
        def step(self, **args):
            assert command.actual(self.actual, *args.values()) == command.model(
                self.model, *args.values()
            )

        step.__name__ = command.name
        named = {f"arg{index}": generator for index, generator in enumerate(command.generators)}
        made = stateful.rule(**named)(step)
        return (
            stateful.precondition(lambda self: command.when(self.model))(made)
            if command.when
            else made
        )

    @hypothesis.seed(seed)
    class Machine(stateful.RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.actual, self.model = actual(), model()

        @stateful.invariant()
        def holds(self):
            assert invariant(self.actual, self.model)

        def teardown(self):
            close(self.actual)

    for command in commands:
        setattr(Machine, command.name, rule(command))
    stateful.run_state_machine_as_test(Machine, settings=_settings(tries))
