"""Refusing a bad argument, with an error that names the call, the value and a next step."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Collection
from math import inf
from typing import Any

from propcheck.reporting._show import show

_VAVR = {"assertIsSatisfiedWithExhaustion": "assert_satisfied"}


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


def need_at_most(call: str, name: str, value: object, most: int, advice: str) -> None:
    if need_count(call, name, value, least=1) > most:
        raise ValueError(
            f"{call} needs {name} to be at most {most:,}, but got {show(value)}.\nHint: {advice}."
        )


def not_callable(instance: object, start: str) -> TypeError:
    """For a public class whose constructor is propcheck's alone."""
    return TypeError(f"{type(instance).__name__} cannot be called.\nHint: use {start}.")


def without_none(**options: object) -> dict[str, Any]:
    """The options that were given, since `None` leaves one unset."""
    return {name: value for name, value in options.items() if value is not None}


def refuse_options(call: str, **options: object) -> None:
    """Each must be unset, since it would have no effect."""
    if given := without_none(**options):
        raise TypeError(f"{call} has no use for {next(iter(given))}=.\nHint: leave it out.")


def need_functions(call: str, parameters: str | None, **functions: object) -> None:
    """Each function must accept `parameters`, which are separated by commas, if they are known."""
    arguments = parameters.split(",") if parameters else []
    for role, function in functions.items():
        wanted = f"{call} needs {role} to be a function" + f" of ({parameters})" * (
            parameters is not None
        )
        if not callable(function):
            raise TypeError(f"{wanted}, but got {show(function)}.")
        if parameters is None:
            continue
        try:
            signature = inspect.signature(function)
        except ValueError:
            continue  # Some built-ins have no signature.
        try:
            signature.bind(*arguments)
        except TypeError:
            raise TypeError(f"{wanted}, but it takes {signature}.") from None


def need_positive(call: str, name: str, value: object) -> None:
    if not isinstance(value, int | float):
        raise TypeError(f"{call} needs a number for {name}, but got {show(value)}.")
    if not 0 < value < inf:
        raise ValueError(f"{call} needs {name} to be positive and finite, but got {value}.")


def no_attribute(owner: object, name: str) -> AttributeError:
    """For a missing attribute. Where it is Vavr's name for one of ours, the error gives ours."""
    cls = owner if isinstance(owner, type) else type(owner)
    plain = "".join(f"_{char.lower()}" if char.isupper() else char for char in name)
    guesses = (plain, f"{plain}_", plain.replace("_is_", "_"), _VAVR.get(name, ""))
    known = {*dir(cls), *getattr(cls, "__dataclass_fields__", ())}
    ours = next((guess for guess in guesses if guess != name and guess in known), None)
    hint = f".\nHint: propcheck calls it {ours}." if ours else ""
    problem = f"{cls.__name__!r} object has no attribute {name!r}"
    return AttributeError(problem + hint, name=name, obj=owner)
