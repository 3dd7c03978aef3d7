"""The vocabulary in Hypothesis, with no database, deadline, health check or explain phase."""

import contextlib
import functools
import string

import hypothesis
from hypothesis import strategies as st

SIMPLEST_CHARACTER = "0"

binary = st.binary
booleans = st.booleans
dates = st.dates
datetimes = st.datetimes
dicts = st.dictionaries
floats = st.floats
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


def falsify(generators, predicate, *, tries, seed):
    named = {f"arg{index}": generator for index, generator in enumerate(generators)}
    sample = None

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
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
