"""The settings of a check, and which values each one takes."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from propcheck.engine._token import decode_all
from propcheck.reporting._arguments import without_none
from propcheck.reporting._values import show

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


class Rule(NamedTuple):
    expected: str
    types: Any
    allows: Callable[[Any], object] = lambda value: True


_NUMBER = (int, float)
_COUNT = Rule("a whole number, 0 or more", (int,), lambda value: value >= 0)
_FLAG = Rule("true or false", (bool,))
RULES = {
    "size": _COUNT,
    "tries": _COUNT,
    "seed": Rule("a whole number", (int, Random)),
    "time": Rule("a number of seconds, 0 or more", _NUMBER, lambda value: 0 <= value < math.inf),
    "shrink": _FLAG,
    "shrink_time": Rule("a number of seconds, 0 or more", _NUMBER, lambda value: value >= 0),
    "max_skipped": Rule("a share from 0 to 1", _NUMBER, lambda value: 0 <= value <= 1),
    "store": Rule(
        "a folder, true or false",
        (str, os.PathLike, bool),
        lambda value: value != "" and "\0" not in str(value),
    ),
    "workers": Rule(
        "a number of processes, 1 or more, or 'auto'",
        (int, str),
        lambda value: value == "auto" if isinstance(value, str) else value >= 1,
    ),
    "timeout": Rule("a number of seconds above 0", _NUMBER, lambda value: 0 < value < math.inf),
    "progress": _FLAG,
    "replay": Rule("the token from a report, as a string", (str,), decode_all),
    "around": Rule("a function that returns a context manager", (Callable,)),
    "executor": Rule(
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


def nearest(name: str, names: Iterable[str], cutoff: float = 0.5) -> str | None:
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
