"""Refusing a mistaken declaration, at the call that makes it where that is possible."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Set
from difflib import get_close_matches
from itertools import islice
from typing import Any

from propcheck._validate import without_none
from propcheck.checking._truth import truth
from propcheck.reporting._show import show
from propcheck.spec._declarations import DEADLOCK, Definition, Response, Rule

_MAX_ARGUMENTS = 1_000_000


def refuse_options(call: str, **options: object) -> None:
    for name in without_none(**options):
        raise TypeError(f"{call} has no use for {name}=.\nHint: leave it out.")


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
