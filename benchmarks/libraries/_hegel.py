"""The vocabulary in Hegel, with no database or health check."""

import contextlib
import functools
import string
from decimal import Decimal

import hegel
from hegel import generators as gs

SIMPLEST_CHARACTER = "0"

binary = gs.binary
booleans = gs.booleans
dates = gs.dates
datetimes = gs.datetimes
dicts = gs.dicts
floats = gs.floats
from_type = gs.from_type
integers = gs.integers
just = gs.just
lists = gs.lists
one_of = gs.one_of
optional = gs.optional
recursive = gs.recursive
sampled_from = gs.sampled_from
sets = gs.sets
text = gs.text
timedeltas = gs.timedeltas
timezones = gs.timezones
tuples = gs.tuples
words = functools.partial(gs.text, string.ascii_lowercase)


def decimals(low, high, *, places):
    units = gs.integers(low * 10**places, high * 10**places)
    return units.map(lambda count: Decimal(count).scaleb(-places))


def flat_map(generator, f):
    return generator.flat_map(f)


def discard():
    raise hegel.AssumeFailed


def _run(test, tries, seed):
    hegel.run(
        test,
        test_cases=tries,
        seed=seed,
        database=False,
        suppress_health_check=list(hegel.HealthCheck),
        verbosity="quiet",
    )


def falsify(generators, predicate, *, tries, seed):
    sample = None

    def test(case):
        nonlocal sample
        args = tuple(map(case.draw, generators))
        if not predicate(*args):
            sample = args  # The last failure is the replay of the shrunk case.
            raise AssertionError

    with contextlib.suppress(AssertionError):
        _run(test, tries, seed)
    return sample


def run_machine(actual, model, commands, invariant, close, tries, seed):
    def rule(command):
        def step(self, case):
            case.assume(not command.when or command.when(self.model))
            args = [*map(case.draw, command.generators)]
            assert command.actual(self.actual, *args) == command.model(self.model, *args)

        return hegel.rule(step, name=command.name)

    class Machine(hegel.StateMachine):
        def __init__(self):
            self.actual, self.model = actual(), model()

        @hegel.invariant(always_run=True)
        def holds(self, case):
            assert invariant(self.actual, self.model)

        def teardown(self):
            close(self.actual)

    for command in commands:
        setattr(Machine, command.name, rule(command))
    _run(lambda case: hegel.run_state_machine(case, Machine), tries, seed)
