"""Property-based testing: state a rule, and get the smallest input that breaks it.

The names in `__all__` are the public API. Everything in the sub-packages is private.
PYTEST_DONT_REWRITE keeps pytest from warning if this package was imported before it started.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Names load on first use. pytest imports this package in every run, for the sake of its plugin.
_HOMES = {
    "Arbitrary": "generators._arbitrary",
    "CaseTimeout": "checking._outcome",
    "CheckResult": "checking._result",
    "Checkable": "checking._checkable",
    "Claim": "checking._property",
    "Description": "generators._describe",
    "DrawFunction": "generators._arbitrary",
    "Erroneous": "checking._result",
    "Exclude": "hints._markers",
    "Exhausted": "checking._result",
    "Extra": "hints._markers",
    "Falsified": "checking._result",
    "FaultOutcome": "spec._faults",
    "FaultReport": "spec._faults",
    "Filter": "hints._markers",
    "ForAll": "checking._property",
    "Gen": "generators._arbitrary",
    "GenerationError": "engine._source",
    "LogReport": "spec._logs",
    "Machine": "machine._machine",
    "Property": "checking._property",
    "Race": "races._race",
    "Range": "hints._markers",
    "Registry": "hints._registry",
    "Satisfied": "checking._result",
    "Saved": "machine._blueprint",
    "Spec": "spec._spec",
    "SpecReport": "spec._report",
    "Step": "spec._report",
    "StoreWarning": "checking._store",
    "Trace": "spec._report",
    "VacuousCheckWarning": "checking._result",
    "Violation": "spec._report",
    "WorkerCrashed": "checking._outcome",
    "assume": "checking._case",
    "checked": "testing._checked",
    "draw": "checking._case",
    "from_type": "hints._resolve",
    "label": "checking._case",
    "note": "checking._case",
    "target": "checking._case",
    "when": "checking._case",
}

if TYPE_CHECKING:
    from propcheck.checking._case import assume, draw, label, note, target, when
    from propcheck.checking._checkable import Checkable
    from propcheck.checking._outcome import CaseTimeout, WorkerCrashed
    from propcheck.checking._property import Claim, ForAll, Property
    from propcheck.checking._result import (
        CheckResult,
        Erroneous,
        Exhausted,
        Falsified,
        Satisfied,
        VacuousCheckWarning,
    )
    from propcheck.checking._store import StoreWarning
    from propcheck.engine._source import GenerationError
    from propcheck.generators._arbitrary import Arbitrary, DrawFunction, Gen
    from propcheck.generators._describe import Description
    from propcheck.hints._markers import Exclude, Extra, Filter, Range
    from propcheck.hints._registry import Registry
    from propcheck.hints._resolve import from_type
    from propcheck.machine._blueprint import Saved
    from propcheck.machine._machine import Machine
    from propcheck.races._race import Race
    from propcheck.spec._faults import FaultOutcome, FaultReport
    from propcheck.spec._logs import LogReport
    from propcheck.spec._report import SpecReport, Step, Trace, Violation
    from propcheck.spec._spec import Spec
    from propcheck.testing._checked import checked
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'propcheck' has no attribute {name!r}")
        return getattr(_import_module(f"propcheck.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Arbitrary",
    "CaseTimeout",
    "CheckResult",
    "Checkable",
    "Claim",
    "Description",
    "DrawFunction",
    "Erroneous",
    "Exclude",
    "Exhausted",
    "Extra",
    "Falsified",
    "FaultOutcome",
    "FaultReport",
    "Filter",
    "ForAll",
    "Gen",
    "GenerationError",
    "LogReport",
    "Machine",
    "Property",
    "Race",
    "Range",
    "Registry",
    "Satisfied",
    "Saved",
    "Spec",
    "SpecReport",
    "Step",
    "StoreWarning",
    "Trace",
    "VacuousCheckWarning",
    "Violation",
    "WorkerCrashed",
    "assume",
    "checked",
    "draw",
    "from_type",
    "label",
    "note",
    "target",
    "when",
]
