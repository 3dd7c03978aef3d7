"""`settings` and its profiles, and the record of what decorators have said about a test."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, IntEnum
from typing import Any, ClassVar, NoReturn, TypeVar

from propcheck.hypothesis._errors import InvalidArgument, need
from propcheck.reporting._show import show

T = TypeVar("T")

# The release whose documented API the layer follows, for suites that ask.
__version_info__ = (6, 179, 0)
__version__ = ".".join(map(str, __version_info__))

Phase = IntEnum("Phase", "explicit reuse generate target shrink explain", start=0)
Verbosity = IntEnum("Verbosity", "quiet normal verbose debug", start=0)


class HealthCheck(Enum):
    data_too_large = 1
    filter_too_much = 2
    too_slow = 3
    return_value = 5
    large_base_example = 7
    not_a_test_method = 8
    function_scoped_fixture = 9
    differing_executors = 10
    nested_given = 11

    @classmethod
    def all(cls) -> list[HealthCheck]:
        return [*cls]


class ExampleDatabase:
    """Stands for propcheck's store, wherever it says that it is: the formats differ."""

    def __init__(self, *args: object, **options: object) -> None:
        pass


class DirectoryBasedExampleDatabase(ExampleDatabase): ...


class InMemoryExampleDatabase(ExampleDatabase):
    """Nothing is stored."""


GitHubArtifactDatabase = MultiplexedDatabase = ExampleDatabase
BackgroundWriteDatabase = ReadOnlyDatabase = ExampleDatabase


def set_hypothesis_home_dir(directory: object) -> None:
    """Has nothing to move, as the layer keeps no files but propcheck's store."""


_DEFAULTS = {
    "max_examples": 100,
    "derandomize": False,
    "database": DirectoryBasedExampleDatabase(),
    "verbosity": Verbosity.normal,
    "phases": tuple(Phase),
    "stateful_step_count": 50,
    "report_multiple_bugs": True,
    "suppress_health_check": (),
    "deadline": timedelta(milliseconds=200),
    "print_blob": False,
    "backend": "hypothesis",
    "observability": None,
}


def _member(kind: Any, value: Any) -> Any:
    return kind[value] if isinstance(value, str) else kind(value)


def _read(name: str, value: Any) -> Any:
    """A setting in its usual form. Raises a built-in error for a bad one."""
    match name, value:
        case "max_examples" | "stateful_step_count", int() if value >= 1:
            return value
        case "derandomize" | "report_multiple_bugs" | "print_blob", bool() | 0 | 1:
            return bool(value)
        case ("database", None | ExampleDatabase()) | ("deadline", None):
            return value
        case ("backend", "hypothesis") | ("observability", None | False):
            return value
        case "verbosity", _:
            return _member(Verbosity, value)
        case "phases", _:
            return tuple(sorted({_member(Phase, each) for each in value}))
        case "suppress_health_check", _:
            return tuple(_member(HealthCheck, each) for each in value)
        case "deadline", timedelta() if value > timedelta(0):
            return value
        case "deadline", int() | float() if value > 0 and value is not True:
            return timedelta(milliseconds=value)
    raise ValueError


class settings:
    """Immutable. What it is not given comes from `parent`, or else from the loaded profile."""

    default: ClassVar[settings]
    _profiles: ClassVar[dict[str, settings]] = {}
    _loaded: ClassVar[str] = "default"
    _asked: dict[str, Any]  # all that differs from the defaults because somebody said so
    _own: set[str]  # those of them that no profile gave, which win over propcheck's options

    def __init__(self, parent: settings | None = None, **given: Any) -> None:
        need(isinstance(parent, settings | None), "settings got the parent {}.", parent)
        for name, value in given.items():
            need(name in _DEFAULTS, f"settings has no {name}. It has {', '.join(_DEFAULTS)}.")
            try:
                given[name] = _read(name, value)
            except (KeyError, OverflowError, TypeError, ValueError):
                raise InvalidArgument(
                    f"propcheck's Hypothesis layer cannot use settings({name}={show(value)})."
                ) from None
        is_torn = given.get("derandomize") and given.get("database")
        need(not is_torn, "settings got a database, which derandomize rules out.")
        base = parent or getattr(settings, "default", None)
        vars(self)["_asked"] = (base._asked if base else {}) | given
        vars(self)["_own"] = {*given, *(parent._own if parent else ())}
        vars(self).update(_DEFAULTS | self._asked)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"settings has no {name}.")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"settings cannot be changed. Write settings(parent, {name}=...).")

    def __repr__(self) -> str:
        return f"settings({self.show_changed()})"

    def show_changed(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in sorted(self._asked.items()))

    def __call__(self, test: T) -> T:
        if isinstance(test, type):
            need(
                hasattr(test, "TestCase"),
                f"@settings is for a test or a RuleBasedStateMachine, and not {test.__name__}.",
            )
            test.TestCase.settings = self  # type: ignore[attr-defined]
            return test
        said = Said.of(test)
        need(said.settings is None, "{} has @settings twice. Merge the two.", test)
        said.settings = self
        return test

    @staticmethod
    def register_profile(name: str, parent: settings | None = None, **given: Any) -> None:
        need(isinstance(name, str), "A profile's name must be text, but got {}.", name)
        profile = settings._profiles[name] = settings(parent, **given)
        profile._own.clear()
        if name == settings._loaded:
            settings.load_profile(name)

    @staticmethod
    def get_profile(name: str) -> settings:
        known = ", ".join(settings._profiles)
        need(name in settings._profiles, f"There is no profile {show(name)}, only {known}.")
        return settings._profiles[name]

    @staticmethod
    def load_profile(name: str) -> None:
        settings.default, settings._loaded = settings.get_profile(name), name

    @staticmethod
    def get_current_profile_name() -> str:
        return settings._loaded


settings.register_profile("default")
settings.register_profile("ci", derandomize=True, deadline=None, print_blob=True)
if {"CI", "TF_BUILD", "GITHUB_ACTIONS", "GITLAB_CI"} & os.environ.keys():
    settings.load_profile("ci")


@dataclass
class Said:
    """`functools.wraps` hands this on, so decorators work in any order and through others."""

    settings: settings | None = None
    examples: list[Any] = field(default_factory=list)
    seed: int | None = None
    token: str | None = None

    @staticmethod
    def of(test: Any) -> Said:
        need(callable(test), "This decorator is for a test, but got {}.", test)
        if "_propcheck_said" not in vars(test):
            test._propcheck_said = Said()
        said: Said = test._propcheck_said
        return said
