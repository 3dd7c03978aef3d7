"""The modules that stand in for Hypothesis's, and every name that they have."""

from __future__ import annotations

import os
import sys
import warnings
from importlib import import_module, reload
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_CONTROL = "assume currently_in_test_context event note reject target"
_GIVEN = "example find given is_hypothesis_test reproduce_failure seed"
_VERSION = "__version__ __version_info__"
# For each module, its names, by the module of ours that defines them.
_MODULES: dict[str, dict[str, str]] = {
    "hypothesis": {
        "_control": f"{_CONTROL} register_random",
        "_given": f"{_GIVEN} infer",
        "_settings": f"HealthCheck Phase Verbosity settings {_VERSION}",
    },
    "hypothesis.configuration": {"_settings": "set_hypothesis_home_dir"},
    "hypothesis.control": {"_control": _CONTROL},
    "hypothesis.core": {"_given": _GIVEN},
    "hypothesis.database": {
        "_settings": "BackgroundWriteDatabase DirectoryBasedExampleDatabase ExampleDatabase "
        "GitHubArtifactDatabase InMemoryExampleDatabase MultiplexedDatabase ReadOnlyDatabase"
    },
    "hypothesis.errors": {
        "_errors": "DeadlineExceeded DidNotReproduce FailedHealthCheck Flaky FlakyFailure "
        "FlakyStrategyDefinition Frozen HypothesisDeprecationWarning HypothesisException "
        "HypothesisSideeffectWarning HypothesisWarning InvalidArgument InvalidDefinition "
        "InvalidState NoSuchExample NonInteractiveExampleWarning "
        "NonRoundTrippableCharactersWarning ResolutionFailed SmallSearchSpaceWarning "
        "Unsatisfiable UnsatisfiedAssumption"
    },
    "hypothesis.extra": {},
    "hypothesis.extra.array_api": {"_array_api": "make_strategies_namespace"},
    "hypothesis.extra.dateutil": {"_times": "timezones=dateutil_timezones"},
    "hypothesis.extra.numpy": {
        "_numpy": "BroadcastableShapes array_dtypes array_shapes arrays basic_indices "
        "boolean_dtypes broadcastable_shapes byte_string_dtypes complex_number_dtypes "
        "datetime64_dtypes floating_dtypes from_dtype integer_array_indices integer_dtypes "
        "mutually_broadcastable_shapes nested_dtypes scalar_dtypes timedelta64_dtypes "
        "unicode_string_dtypes unsigned_integer_dtypes valid_tuple_axes BasicIndex Shape"
    },
    "hypothesis.extra.pandas": {
        "_pandas": "column columns data_frames indexes range_indexes series"
    },
    "hypothesis.extra.pytz": {"_times": "timezones=pytz_timezones"},
    "hypothesis.provisional": {"_text": "domains urls"},
    "hypothesis.stateful": {
        "_stateful": "Bundle MultipleResults RuleBasedStateMachine consumes initialize invariant "
        "multiple precondition rule run_state_machine_as_test"
    },
    "hypothesis.strategies": {
        "_strategy": "DataObject DrawFn SearchStrategy composite data deferred just none nothing "
        "one_of recursive runner sampled_from shared",
        "_numbers": "booleans complex_numbers decimals floats fractions integers ip_addresses "
        "slices uuids",
        "_text": "binary characters emails from_regex text",
        "_times": "dates datetimes timedeltas times timezone_keys timezones",
        "_collections": "dictionaries fixed_dictionaries frozensets iterables lists permutations "
        "sets tuples",
        "_callables": "random_module randoms",
        "_types": "builds from_type functions register_type_strategy",
    },
    "hypothesis.version": {"_settings": _VERSION},
}
_HINT = "Hint: run the tests that need it with Hypothesis itself, or move them to propcheck's API."

# A suite may catch the ImportError and skip some tests, so pytest's summary lists these.
refused: set[str] = set()
# It also lists the tests that passed on fewer valid cases than they asked for.
short: set[str] = set()


class StandIn(ModuleType):
    """Loads each name on first use."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "propcheck's stand-in for this module of Hypothesis.")
        self._homes = {
            entry.partition("=")[0]: (home, entry.rpartition("=")[2])
            for home, entries in _MODULES[name].items()
            for entry in entries.split()
        }
        self.__all__ = [*self._homes]

    def __getattr__(self, name: str) -> Any:
        whole = f"{self.__name__}.{name}"
        if whole in _MODULES:
            return import_module(whole)
        if name not in self._homes:
            raise AttributeError(f"propcheck's Hypothesis layer has no {whole}.\n{_HINT}")
        home, own_name = self._homes[name]
        value = vars(self)[name] = getattr(import_module(f"{__package__}.{home}"), own_name)
        return value

    def __dir__(self) -> list[str]:
        return self.__all__


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "hypothesis":
            return None
        if name not in _MODULES:
            refused.add(name)
            # Not ModuleNotFoundError, for which `pytest.importorskip` would skip.
            raise ImportError(f"propcheck's Hypothesis layer has no {name}.\n{_HINT}", name=name)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        # These are optional in Hypothesis too, and suites import them to see whether they work.
        if module.__name__.startswith("hypothesis.extra."):
            import_module(module.__name__.rpartition(".")[2].replace("array_api", "numpy"))
        if module.__name__ == "hypothesis" and not os.environ.get("HYPOTHESIS_NO_PLUGINS"):
            _load_extensions()


def _load_extensions() -> None:
    """Packages register strategies for their types through this group of entry points."""
    from importlib.metadata import entry_points

    for entry in entry_points(group="hypothesis"):
        before = {*refused}
        try:
            if callable(hook := entry.load()):
                hook()
        except ImportError as error:
            # Whatever needed the extension fails by itself, and other tests should still run.
            before.add(f"{error.name} (for {entry.value})")
        refused.clear()  # of what an extension could do without
        refused.update(before)


_FINDER = _Finder()


def is_installed() -> bool:
    return _FINDER in sys.meta_path


def install() -> None:
    sys.meta_path.insert(0, _FINDER)
    # Now, because pytest may yet put a finder before ours, which would find the real one.
    import_module("hypothesis")


def _is_hypothesis(name: object) -> bool:
    return isinstance(name, str) and name.partition(".")[0] == "hypothesis"


def _is_from_hypothesis(value: object) -> bool:
    if type(value) is ModuleType:
        return _is_hypothesis(value.__name__)
    is_named = type(value) is type(install) or issubclass(type(value), type)
    return _is_hypothesis((value if is_named else type(value)).__module__)


def take_over() -> None:
    """Install, even though pytest may have loaded a plugin that imports Hypothesis before ours.

    The modules that did so run again, so that their profiles and strategies are made with ours.
    """
    if is_installed():
        return
    real = [sys.modules.pop(name) for name in [*sys.modules] if _is_hypothesis(name)]
    install()
    # A module is moved to the end when it has loaded, so each comes after those that it needs.
    for name, module in [*sys.modules.items()] if real else ():
        is_theirs = name.startswith("_hypothesis")
        if type(module) is not ModuleType or is_theirs or name == "__main__" or not module.__spec__:
            continue
        if any(map(_is_from_hypothesis, [*vars(module).values()])):
            with warnings.catch_warnings(action="ignore"):  # they were given the first time
                reload(module)
