"""The vocabulary in Hegel, with no database or health check."""

import contextlib
import functools
import string

import hegel
from hegel import generators as gs

SIMPLEST_CHARACTER = "0"

binary = gs.binary
booleans = gs.booleans
dates = gs.dates
datetimes = gs.datetimes
dicts = gs.dicts
floats = gs.floats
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


def flat_map(generator, f):
    return generator.flat_map(f)


def discard():
    raise hegel.AssumeFailed


def falsify(generators, predicate, *, tries, seed):
    sample = None

    def test(case):
        nonlocal sample
        args = tuple(map(case.draw, generators))
        if not predicate(*args):
            sample = args  # The last failure is the replay of the shrunk case.
            raise AssertionError

    with contextlib.suppress(AssertionError):
        hegel.run(
            test,
            test_cases=tries,
            seed=seed,
            database=False,
            suppress_health_check=list(hegel.HealthCheck),
            verbosity="quiet",
        )
    return sample
