"""The layer's modules, without installing them, so that the real Hypothesis can run beside them."""

import pytest

from propcheck.hypothesis._modules import StandIn

hypothesis = StandIn("hypothesis")
errors = StandIn("hypothesis.errors")
st = StandIn("hypothesis.strategies")
stateful = StandIn("hypothesis.stateful")
provisional = StandIn("hypothesis.provisional")
npst = StandIn("hypothesis.extra.numpy")
pdst = StandIn("hypothesis.extra.pandas")


def values_of(strategy, count=100, library=hypothesis):
    """What a test of `count` cases is given."""
    values = []

    @library.seed(1)
    @library.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[library.Phase.generate],
        suppress_health_check=list(library.HealthCheck),
    )
    @library.given(strategy)
    def test(value):
        values.append(value)

    test()
    return values


def failure(test, kind=AssertionError):
    """The text of a test's error, with its report."""
    with pytest.raises(kind) as raised:
        test()
    return "\n".join([str(raised.value), *getattr(raised.value, "__notes__", [])])
