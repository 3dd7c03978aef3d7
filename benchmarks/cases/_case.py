"""A false property, and an input that proves it false."""

import dataclasses
import datetime
import math
import zoneinfo
from collections.abc import Callable, Sequence
from types import ModuleType

from benchmarks.libraries import Library

FILLER = "·"  # In a minimum, this stands for the library's own simplest character.

_WITNESS_NAMES = {**vars(datetime), "ZoneInfo": zoneinfo.ZoneInfo, "inf": math.inf}


@dataclasses.dataclass(frozen=True)
class Case:
    """`holds` is false of `witness`, which for a shrinking case is the smallest such input."""

    name: str
    inputs: Callable[[Library], Sequence]
    holds: Callable[..., bool]
    witness: Sequence
    assuming: Callable[..., bool] | None = None
    up_to: Callable[..., object] = lambda *args: args

    def __post_init__(self) -> None:
        valid = self.assuming is None or self.assuming(*self.witness)
        if not valid or self.passes(self.witness):
            raise ValueError(f"{self.witness!r} does not falsify {self.name!r}.")

    def passes(self, args: Sequence) -> bool:
        """An exception is a failure like any other, so that every library sees only one kind."""
        try:
            return self.holds(*args)
        except Exception:
            return False

    def is_minimal(self, sample: Sequence, library: Library) -> bool:
        """Compares by `repr`, which tells 0.0 from -0.0 and takes NaN to be NaN."""
        minimum = repr(self.up_to(*self.witness)).replace(FILLER, library.SIMPLEST_CHARACTER)
        return repr(self.up_to(*sample)) == minimum


def finds(inputs):
    """Make a predicate a finding task. Its docstring ends with "Fails on" and the arguments.

    Hypothesis mixes the literals of local modules into what it generates. That is fair for the
    code under test, but a witness written as code would hand it the answer.
    """

    def decorate(holds):
        witness = eval(f"[{holds.__doc__.partition('Fails on')[2]}]", _WITNESS_NAMES)
        return Case(_name(holds), inputs, holds, witness)

    return decorate


def shrinks(inputs, *, to, **options):
    """Make a predicate a shrinking case, whose smallest failing arguments are `to`.

    Inputs that `assuming` rejects are discarded. Those that `up_to` maps to the same value are
    equally small.
    """
    return lambda holds: Case(_name(holds), inputs, holds, to, **options)


def cases_in(*modules: ModuleType) -> list[Case]:
    """The cases that some modules define, in order."""
    return [item for module in modules for item in vars(module).values() if isinstance(item, Case)]


def _name(function) -> str:
    return function.__name__.replace("_", " ")
