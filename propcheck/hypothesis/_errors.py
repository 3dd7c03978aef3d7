"""The exceptions and warnings of `hypothesis.errors`."""

from __future__ import annotations

from propcheck.engine._source import Skip
from propcheck.reporting._show import show


class HypothesisException(Exception):
    """The base of all the others."""


class UnsatisfiedAssumption(HypothesisException, Skip):
    """Skips the case, unless the test catches it."""


class NoSuchExample(HypothesisException):
    """`find` found no value."""


class Unsatisfiable(HypothesisException):
    """Every case was skipped."""


class Flaky(HypothesisException):
    """The same input did not always do the same."""


class FlakyStrategyDefinition(Flaky):
    """Never raised here."""


class FlakyFailure(ExceptionGroup[Exception], Flaky):
    """An input failed, and then passed when it was run again."""


class InvalidArgument(HypothesisException, TypeError):
    """A strategy, a setting or a decorator cannot work with what it was given."""


class ResolutionFailed(InvalidArgument):
    """There is no strategy for a type."""


class InvalidState(HypothesisException):
    """Something was used after the test that it belongs to."""


class InvalidDefinition(HypothesisException, TypeError):
    """A state machine cannot run."""


class FailedHealthCheck(HypothesisException):
    """A test or a rule returned a value that nothing would look at."""


class DeadlineExceeded(HypothesisException):
    """A case took longer than the deadline that its settings ask for."""


class DidNotReproduce(HypothesisException):
    """The case given to `reproduce_failure` does not fail."""


class Frozen(HypothesisException):
    """Never raised here."""


class HypothesisWarning(HypothesisException, Warning):
    """The layer gives no warnings. These classes are for the filters that name them."""


class HypothesisDeprecationWarning(HypothesisWarning, FutureWarning): ...


class HypothesisSideeffectWarning(HypothesisWarning): ...


class NonInteractiveExampleWarning(HypothesisWarning): ...


class NonRoundTrippableCharactersWarning(HypothesisWarning): ...


class SmallSearchSpaceWarning(HypothesisWarning): ...


def need(condition: object, problem: str, *values: object) -> None:
    """Each `{}` in `problem` is for one of `values`, which are slow to show and seldom needed."""
    if not condition:
        raise InvalidArgument(problem.format(*map(show, values)) if values else problem)
