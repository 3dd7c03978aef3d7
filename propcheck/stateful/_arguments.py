"""Refusing a mistaken declaration, at the call that makes it where that is possible."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Hashable, Iterable, Set
from difflib import get_close_matches
from itertools import islice
from math import inf
from typing import Any

from propcheck.reporting._values import show
from propcheck.stateful._answers import truth
from propcheck.stateful._declarations import DEADLOCK, Definition, Response, Rule

_MAX_ARGUMENTS = 1_000_000


def require_name(call: str, name: object, taken: Collection[str]) -> None:
    if not isinstance(name, str):
        raise TypeError(f"{call} needs a name first, but got {show(name)}.")
    if not name.strip():
        raise ValueError(f"{call} needs a name that is not blank, but got {name!r}.")
    if name in taken:
        raise ValueError(f"{call} got the duplicate name {name!r}.\nHint: give each its own.")


def require_functions(call: str, parameters: str, **functions: object) -> None:
    """Each function must accept `parameters`, which are separated by commas."""
    arguments = parameters.split(",") if parameters else []
    for role, function in functions.items():
        wanted = f"{call} needs {role} to be a function of ({parameters})"
        if not callable(function):
            raise TypeError(f"{wanted}, but got {show(function)}.")
        try:
            signature = inspect.signature(function)
        except ValueError:
            continue  # Some built-ins have no signature.
        try:
            signature.bind(*arguments)
        except TypeError:
            raise TypeError(f"{wanted}, but it takes {signature}.") from None


def given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def refuse_options(call: str, **options: object) -> None:
    for name in given(**options):
        raise TypeError(f"{call} has no use for {name}=.\nHint: leave it out.")


def require_count(call: str, name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{call} needs an integer for {name}, but got {show(value)}.")
    if value < least:
        raise ValueError(f"{call} needs {name} to be at least {least}, but got {value}.")


def require_positive(call: str, name: str, value: object) -> None:
    if not isinstance(value, int | float):
        raise TypeError(f"{call} needs a number for {name}, but got {show(value)}.")
    if not 0 < value < inf:
        raise ValueError(f"{call} needs {name} to be positive and finite, but got {value}.")


def action_names(call: str, option: str, names: str | Iterable[str] | None) -> Any:
    if names is None:
        return None
    listed = (
        tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    )
    if not listed or not all(isinstance(name, str) for name in listed):
        raise (TypeError if listed else ValueError)(
            f"{call} needs one or more action names for {option}, but got {show(names)}."
        )
    return listed


def finite_arguments(call: str, over: Iterable[Hashable]) -> tuple[Hashable, ...]:
    if not isinstance(over, Iterable):
        raise TypeError(
            f"{call} needs a list of arguments for over, but got {show(over)}.\n"
            "Hint: a spec tries every argument. For generated ones, use Machine."
        )
    if isinstance(over, str | bytes):
        raise TypeError(
            f"{call} needs a list of arguments for over, but got {show(over)}.\n"
            f"Hint: write [{show(over)}] for one argument, or list({show(over)}) to split it."
        )
    # A set's order differs between processes, and a seed must mean the same walk in each.
    listed = sorted(over, key=show) if isinstance(over, Set) else over
    arguments = tuple(islice(listed, _MAX_ARGUMENTS + 1))
    if not 0 < len(arguments) <= _MAX_ARGUMENTS:
        raise ValueError(
            f"{call} needs 1 to {_MAX_ARGUMENTS:,} arguments in over, but got "
            + ("more." if arguments else "an empty list.\nHint: leave it out to take none.")
        )
    try:
        distinct = set(arguments)
    except TypeError:
        raise TypeError(
            f"{call} needs hashable arguments in over, but got {show(arguments)}.\n"
            "Hint: use tuples, NamedTuples or frozen dataclasses."
        ) from None
    if len(distinct) < len(arguments):
        raise ValueError(
            f"{call} got duplicate arguments in over: {show(arguments)}.\n"
            "Hint: list each once. To Python, 1, 1.0 and True are the same."
        )
    return arguments


def require_complete(definition: Definition) -> None:
    """What can be checked only once everything has been declared."""
    if not definition.actions:
        raise ValueError("The spec has no actions.\nHint: add one with .action(name, step).")
    actions = {action.name: action for action in definition.actions}
    scopes = [(rule.id, rule.scope) for rule in definition.all(Rule)]
    for owner, scope in scopes + [(fault.name, fault.scope) for fault in definition.faults]:
        _require_known(owner, "on", scope.on or (), actions)
        if scope.arg and not any(actions[name].over for name in scope.on or actions):
            raise ValueError(f"{owner!r} has arg=, but none of its actions has over=.")
    for response in definition.all(Response):
        _require_known(response.id, "per", response.per or (), actions)
    catchers = [*(requirement.id for requirement in definition.requirements), DEADLOCK]
    for fault in definition.faults:
        if fault.caught_by is not None:
            _require_known(fault.name, "caught_by", [fault.caught_by], catchers)
    for state in definition.initial:
        if not all(truth(inside(state)) for inside in definition.boundaries):
            raise ValueError(
                f"The boundary excludes the initial state {show(state)}.\n"
                "Hint: a boundary says where to stay, so it must be true there."
            )


def _require_known(owner: str, option: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = get_close_matches(str(name), known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"choose from {show(list(known))}."
            raise ValueError(f"{owner!r} has the unknown name {name!r} in {option}.\nHint: {hint}")
