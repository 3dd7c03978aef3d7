"""The settings of a check, and which values each one takes."""

from __future__ import annotations

import math
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from propcheck._validate import without_none
from propcheck.checking._case import current_case
from propcheck.checking._current_test import CurrentTest, current_test, nearest_pyproject
from propcheck.checking._store import DEFAULT_FOLDER, Store
from propcheck.engine._token import Token, decode_all
from propcheck.generators._sample import seed_from
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from contextlib import AbstractAsyncContextManager, AbstractContextManager


class Settings(TypedDict, total=False):
    """The keyword arguments of `check`, after `size` and `tries`. `None` leaves one unset."""

    seed: int | Random | None
    time: float | None
    shrink: bool | None
    shrink_time: float | None
    max_skipped: float | None
    replay: str | None
    around: Callable[[], AbstractContextManager[Any] | AbstractAsyncContextManager[Any]] | None
    store: str | os.PathLike[str] | bool | None
    workers: int | Literal["auto"] | None
    executor: Executor | None
    timeout: float | None
    progress: bool | None
    max_failures: int | None
    explain: bool | None
    guided: bool | None


class Setting(NamedTuple):
    """The values that one setting takes."""

    expected: str
    types: Any
    allows: Callable[[Any], object] = lambda value: True


_ALIKE, _VERY_ALIKE = 0.5, 0.65  # by difflib's ratio, for a name to be taken as a misspelling
_NUMBER = (int, float)
_COUNT = Setting("a whole number, 0 or more", (int,), lambda value: value >= 0)
_FLAG = Setting("true or false", (bool,))
RULES = {
    "size": _COUNT,
    "tries": _COUNT,
    "seed": Setting("a whole number", (int, Random)),
    "time": Setting("a number of seconds, 0 or more", _NUMBER, lambda value: 0 <= value < math.inf),
    "shrink": _FLAG,
    "shrink_time": Setting("a number of seconds, 0 or more", _NUMBER, lambda value: value >= 0),
    "max_skipped": Setting("a share from 0 to 1", _NUMBER, lambda value: 0 <= value <= 1),
    "store": Setting(
        "a folder, true or false",
        (str, os.PathLike, bool),
        lambda value: value != "" and "\0" not in str(value),
    ),
    "workers": Setting(
        "a number of processes, 1 or more, or 'auto'",
        (int, str),
        lambda value: value == "auto" if isinstance(value, str) else value >= 1,
    ),
    "timeout": Setting("a number of seconds above 0", _NUMBER, lambda value: 0 < value < math.inf),
    "progress": _FLAG,
    "max_failures": Setting("a whole number, 1 or more", (int,), lambda value: value >= 1),
    "explain": _FLAG,
    "guided": _FLAG,
    "replay": Setting("the token from a report, as a string", (str,), decode_all),
    "around": Setting("a function that returns a context manager", (Callable,)),
    "executor": Setting(
        "a concurrent.futures.Executor, such as Dask's client.get_executor()",
        (object,),
        lambda value: hasattr(value, "submit") and not hasattr(value, "get_executor"),
    ),
}
# What Hypothesis and others call them.
_SYNONYMS = {
    "max_examples": "tries",
    "examples": "tries",
    "runs": "tries",
    "deadline": "timeout",
    "database": "store",
}


def nearest(name: str, names: Iterable[str], cutoff: float = _ALIKE) -> str | None:
    import difflib

    matches = difflib.get_close_matches(name, names, 1, cutoff)
    return _SYNONYMS.get(name, matches[0] if matches else None)


def unknown(where: str, name: str, names: Iterable[str]) -> str:
    guess = nearest(name, names)
    hint = f"did you mean {guess}?" if guess else f"the settings are {', '.join(names)}."
    return f"{where} has no setting {show(name)}.\nHint: {hint}"


def check_value(where: str, name: str, value: object) -> None:
    expected, types, allows = RULES[name]
    is_right_type = isinstance(value, types) and (bool in types or not isinstance(value, bool))
    if not is_right_type or not allows(value):
        raise (ValueError if is_right_type else TypeError)(
            f"{where} got {name}={show(value)}.\nHint: {name} must be {expected}."
        )


def given(call: str, arguments: Mapping[str, object]) -> dict[str, Any]:
    """The settings that a call set, checked."""
    for name, value in arguments.items():
        if name not in RULES:
            raise TypeError(unknown(call, name, RULES))
        if value is not None:
            check_value(call, name, value)
    return without_none(**arguments)


# The others hold Python objects, or make sense for one check only.
_CONFIGURABLE = [name for name in RULES if name not in ("replay", "around", "executor")]
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class Config(NamedTuple):
    """The settings of one check, with nothing left to look up."""

    seed: int
    size: int = 100
    tries: int | None = 1000  # None where only `time` limits the run
    time: float | None = None
    shrink: bool = True
    shrink_time: float = 60
    max_skipped: float | None = None
    replay: Mapping[int, Token] = {}  # by the number of the part in a joined check
    around: Callable[[], Any] | None = None
    store: Store | None = None
    workers: int = 1
    executor: Any = None
    timeout: float | None = None
    progress: bool | None = None
    max_failures: int = 1
    explain: bool = True
    guided: bool = False


def _checked(where: str, name: str, value: object) -> Any:
    if name not in _CONFIGURABLE:
        raise ValueError(
            f"{where} cannot set {name} for a whole suite.\n"
            f"Hint: pass {name}= to the one check that needs it."
        )
    try:
        check_value(where, name, value)
    except TypeError as error:
        raise ValueError(*error.args) from None
    return value


def from_text(where: str, name: str, text: str) -> Any:
    """A setting as the environment or a command line spells it."""
    types, word = RULES[name].types, text.strip().lower()
    if bool in types and word in _YES + _NO:
        return word in _YES
    return _checked(where, name, _as_number(text, types))


def _as_number(text: str, types: tuple[type, ...]) -> object:
    """The text itself if it is no number of these types, for the error to show."""
    for kind in (int, float):
        if kind in types:
            with suppress(ValueError):
                return kind(text)
    return text


def _from_environment() -> dict[str, Any]:
    settings = {}
    for variable in [name for name in os.environ if name.startswith("PROPCHECK_")]:
        name, text = variable.removeprefix("PROPCHECK_").lower(), os.environ[variable]
        where = f"The environment variable {variable}"
        if name in RULES and text:
            settings[name] = from_text(where, name, text)
        # A name that is nothing like a setting is somebody's own variable.
        elif text and (guess := nearest(name, _CONFIGURABLE, cutoff=_VERY_ALIKE)):
            raise ValueError(
                f"{where} is not a setting.\nHint: did you mean PROPCHECK_{guess.upper()}?"
            )
    return settings


@lru_cache(maxsize=8)
def _from_pyproject(path: Path, content: bytes) -> dict[str, Any]:
    if not content:
        return {}
    import tomllib

    try:
        tools = (whole := tomllib.loads(content.decode("utf-8-sig"))).get("tool", {})
        settings = dict(tools.get("propcheck", {}).items())
        tables = {f"tool.{name}" for name in tools} - {"tool.propcheck"} | {*whole}
        tables |= {f"tools.{name}" for name in whole.get("tools", {})}
    except (ValueError, AttributeError, RecursionError) as error:
        raise ValueError(
            f"Cannot read [tool.propcheck] from {path}: {error}.\n"
            "Hint: it must be a table, in a TOML file that is saved as UTF-8."
        ) from None
    for table in tables:
        if re.fullmatch(r"(?i)(tools?\.)?prop[-_ ]?ch[cek]{2,4}", table):
            raise ValueError(
                f"{path} has a table [{table}], which is not read.\nHint: name it [tool.propcheck]."
            )
    where = f"[tool.propcheck] in {path}"
    for name, value in settings.items():
        if name not in RULES:
            raise ValueError(unknown(where, name, _CONFIGURABLE))
        _checked(where, name, value)
    if "store" in settings:
        settings["store"] = _folder(settings["store"], path.parent)
    return settings


def _folder(store: Any, base: Path) -> Path | bool:
    """Where a `store` setting points. Nobody means a folder named `false`, `~` or `$HOME`."""
    if isinstance(store, str) and store.strip().lower() in _YES + _NO:
        return store.strip().lower() in _YES
    if isinstance(store, bool):
        return store
    path: str = os.path.expanduser(os.path.expandvars(store))
    return base / path


def suite_settings(root: Path) -> dict[str, Any]:
    return _from_pyproject(*nearest_pyproject(root)) | _from_environment()


def resolve(name: str, arguments: Mapping[str, Any], *, can_await: bool = False) -> Config:
    """Combine a check's checked arguments with every other source of settings."""
    test = current_test()
    root = test.root if test else Path.cwd()
    settings = suite_settings(root) | dict(test.options if test else {})
    own = {**(test.marked if test else {}), **arguments}
    if "executor" in own:
        _refuse_with_executor(own)
    # Settings for a whole suite must not move a case off its executor or its event loop, or fork
    # for each case of an outer check.
    is_bound = "executor" in own or can_await or current_case() is not None
    if not is_bound and (settings.get("workers", 1) != 1 or settings.get("timeout")):
        # Nor may they move a test away from its patches, which only a forked worker has.
        is_bound = start_method() not in (["fork"] if test else ["fork", "spawn", "forkserver"])
    if is_bound:
        settings |= {"workers": 1, "timeout": None}
    settings |= own

    repeat = test.enrol(name) if test else 0
    # Checks that are handed the same store expect to find each other's failures.
    settings["store"] = _store(settings, test, root, 0 if "store" in arguments else repeat)
    seed = seed_from("check", settings.get("seed", test and test.seed))
    if test and "seed" not in arguments:
        # Unless the user pinned the seed, checking again tries new inputs.
        seed = test.stream(seed if "seed" in settings else seed + repeat, name)
    settings["seed"] = seed
    if "time" in settings:
        settings.setdefault("tries", None)
    if "replay" in settings:
        settings["replay"] = {token.part: token for token in decode_all(settings["replay"])}
    if settings.get("workers") == "auto":
        settings["workers"] = _cores()
    return Config(**settings)


def _store(
    settings: Mapping[str, Any], test: CurrentTest | None, root: Path, repeat: int
) -> Store | None:
    """By default a test has one, unless its seed is pinned so that every run is the same."""
    folder = _folder(settings.get("store", bool(test) and "seed" not in settings), Path())
    if folder is False:
        return None
    path = (root / DEFAULT_FOLDER if folder is True else folder).absolute()
    return Store(path, test.test, repeat, test.former_name) if test else Store(path, "", repeat)


def start_method() -> str | None:
    """How a worker is started, or `None` where no process may be."""
    import multiprocessing

    if multiprocessing.current_process().daemon:
        return None
    chosen = multiprocessing.get_start_method(allow_none=True)
    # Since 3.14, any earlier use of multiprocessing looks like a choice of its new default. That
    # default guards against the locks of other threads, so it counts only where there are some.
    if chosen == "forkserver" and sys.version_info >= (3, 14):
        has_threads = sum(not thread.daemon for thread in threading.enumerate()) > 1
        chosen = chosen if has_threads else None
    return chosen or ("fork" if sys.platform == "linux" else "spawn")


def _cores() -> int:
    """A container may be allowed fewer cores than its machine has, or a quota of their time."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, _CPU_QUOTA.read_bytes().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def _refuse_with_executor(arguments: Mapping[str, Any]) -> None:
    if "timeout" in arguments:
        raise ValueError(
            "timeout= cannot be used with executor=, which has no way to stop a running case.\n"
            "Hint: use workers= in place of the executor."
        )
    if arguments.get("workers", 1) != 1:
        raise ValueError(
            "workers= cannot be used with executor=, which has workers of its own.\n"
            "Hint: drop one of the two."
        )
