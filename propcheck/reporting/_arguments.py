"""Refusing a bad argument, with an error that names the call, the value and a next step."""

from __future__ import annotations

import operator
from collections.abc import Collection
from typing import Any

from propcheck.reporting._values import show


def need_name(call: str, name: object, taken: Collection[str] = ()) -> str:
    hint = "Hint: give it a few words that a report can call it by."
    if not isinstance(name, str):
        raise TypeError(f"{call} needs a name first, but got {show(name)}.\n{hint}")
    if not name.strip():
        raise ValueError(f"{call} needs a name that is not blank, but got {show(name)}.\n{hint}")
    if name in taken:
        raise ValueError(f"{call} got the duplicate name {show(name)}.\nHint: give each its own.")
    return name


def need_integer(call: str, name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(
            f"{call} needs an integer for {name}, but got {show(value)}.\n"
            f"Hint: pass a whole number, such as {name}=10."
        )
    return operator.index(value)


def need_count(call: str, name: str, value: object, least: int = 0) -> int:
    if (count := need_integer(call, name, value)) < least:
        raise ValueError(
            f"{call} needs {name} to be at least {least}, but got {show(count)}.\n"
            "Hint: check the calculation that produced it."
        )
    return count


def not_callable(instance: object, start: str) -> TypeError:
    """For a public class whose constructor is propcheck's alone."""
    return TypeError(f"{type(instance).__name__} cannot be called.\nHint: use {start}.")


def without_none(**options: object) -> dict[str, Any]:
    """The options that were given, since `None` leaves one unset."""
    return {name: value for name, value in options.items() if value is not None}
