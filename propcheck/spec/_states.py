"""The user's states: their fields, when two are the same, and whether a step changed one."""

from __future__ import annotations

import dataclasses
import datetime as dt
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from functools import cached_property
from operator import is_
from types import ModuleType
from typing import Any

from propcheck.checking._truth import SpecError
from propcheck.reporting._show import show
from propcheck.spec._declarations import State

DETERMINISM_HINT = (
    "Hint: use only the state and the argument. Model a choice or a clock as an action with over=."
)
_PLAIN = frozenset({int, str, bool, bytes, type(None)})
# Equal values of these types can still behave differently, as 0.0 and -0.0 do.
_TOLD_BY_REPR = frozenset({float, complex, Decimal, dt.datetime, dt.time, range})
_DEEPEST = 500  # Python compares and hashes tuples by recursion, and allows 1,000 levels.
_MOST_PARTS, _DEEPEST_PART = 1_000, 50  # of a state that is compared whole, well within the stack
_SNAPSHOT_DEPTH = 5  # enough for usual states, and an end to those that hold themselves


def need_state(state: State) -> None:
    if state is None:
        raise SpecError("A step or key returned None.\nHint: is a return missing?")
    try:
        hash(state)
    except TypeError:
        raise SpecError(
            f"A state must be hashable, but got {show(state)}.\n"
            "Hint: use tuples, frozensets, NamedTuples or frozen dataclasses."
        ) from None


def need_shallow(value: object) -> bool:
    """Refuse tuples that are too deep to compare. True if they hold only what cannot change."""
    level, is_frozen = [value], True
    for _ in range(_DEEPEST + 1):
        parts: list[object] = []
        for part in level:
            if type(part) in _PLAIN:
                continue
            if not isinstance(part, tuple):
                is_frozen = False
            elif not _PLAIN.issuperset(map(type, part)):
                parts += part
        if not (level := parts):
            return is_frozen
    raise SpecError(
        f"A state or an argument has tuples nested more than {_DEEPEST} deep.\n"
        "Hint: keep a sequence in one flat tuple, as in (*items, new), and bound its length."
    )


def fields_of(state: Any) -> dict[str, object]:
    """The parts of a state by name. A number, a string or the like has none."""
    if isinstance(state, tuple | list):
        names = getattr(state, "_fields", None) or [f"[{i}]" for i in range(len(state))]
        return dict(zip(names, state, strict=True))
    if isinstance(state, Mapping):
        return {str(key): value for key, value in state.items()}
    if isinstance(state, Enum | ModuleType) or callable(state):
        return {}
    if dataclasses.is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in dataclasses.fields(state)}
    kind: Any = type(state)
    is_value = not hasattr(state, "__dict__") and kind.__eq__ is not object.__eq__
    return {} if is_value else _attributes(state)  # The slots of a Fraction are not its fields.


def _attributes(state: object) -> dict[str, object]:
    kind = type(state)
    slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return {
        name: getattr(state, name)
        for name in (*getattr(state, "__dict__", ()), *slots)
        if name not in ("__dict__", "__weakref__")
        and hasattr(state, name)
        and not isinstance(getattr(kind, name, None), cached_property)
    }


def alike(one: State, other: State, left_out: set[str] | None = None) -> bool:
    """Whether two equal states are the same all through, as `(1,)` and `(True,)` are not.

    Fields that differ are ones that the user's `==` leaves out. They are only added to `left_out`.
    """
    pending: list[Iterable[tuple[Any, Any]]] = [[(one, other)]]
    kind: Any
    opened: set[int] = set()
    while pending:
        for a, b in pending.pop():
            if a is b:
                continue
            if (kind := type(a)) is not type(b):
                return False
            if kind in _PLAIN:
                continue
            if kind in _TOLD_BY_REPR:
                if repr(a) != repr(b):
                    return False
            elif kind is tuple or kind.__eq__ is tuple.__eq__:
                if not all(map(is_, a, b)):
                    pending.append(zip(a, b))  # noqa: B905 (a keyword would double its cost)
            elif id(a) not in opened:
                opened.add(id(a))
                pending.append(_equal_parts(a, b, left_out))
    return True


def _equal_parts(one: Any, other: Any, left_out: set[str] | None) -> list[tuple[Any, Any]]:
    if isinstance(one, Set | Mapping):
        twins = {key: key for key in other}
        pairs = [(key, twins[key]) for key in one if key in twins]
        if isinstance(one, Mapping):
            pairs += [(one[key], other[key]) for key, _ in pairs]
        return pairs
    ours, theirs = fields_of(one) or _attributes(one), fields_of(other) or _attributes(other)
    pairs = []
    for name in ours.keys() & theirs.keys():
        if (a := ours[name]) is (b := theirs[name]) or (a == b) is True:
            pairs.append((a, b))
        elif left_out is not None:
            left_out.add(f"{type(one).__name__}.{name}")
    return pairs


class Exact:
    """A state as a key that equals only those of states that are `alike`."""

    __slots__ = ("_hash", "state")

    def __init__(self, state: State) -> None:
        self.state, self._hash = state, hash(state)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        a, b = self.state, other.state
        return a is b or (bool(a == b) and alike(a, b))


class TooLarge(BaseException):
    """A state has too many parts to be compared whole, as one that keeps its history soon has."""


class Whole(Exact):
    """A key that also compares the fields which a state's own `==` leaves out."""

    __slots__ = ("_parts",)

    def __init__(self, state: State) -> None:
        self._parts = _all_parts(state, iter(range(_MOST_PARTS)))
        self.state, self._hash = state, hash((state, self._parts))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self._parts == other._parts and super().__eq__(other)


def _all_parts(value: Any, budget: Iterator[int], depth: int = 0) -> Hashable:
    if next(budget, None) is None or depth > _DEEPEST_PART:
        raise TooLarge
    kind: Any = type(value)
    if kind in _TOLD_BY_REPR:
        return kind, repr(value)
    if kind in _PLAIN or kind.__eq__ is object.__eq__:
        return kind, value
    if isinstance(value, Set | Mapping):
        members = value.items() if isinstance(value, Mapping) else value
        return kind, frozenset([_all_parts(member, budget, depth + 1) for member in members])
    if isinstance(value, tuple | list | deque):
        return kind, *[_all_parts(part, budget, depth + 1) for part in value]
    if parts := fields_of(value) or _attributes(value):
        return kind, *[(name, _all_parts(part, budget, depth + 1)) for name, part in parts.items()]
    return kind, value if isinstance(value, Hashable) else repr(value)


def distinct(states: Sequence[State]) -> tuple[State, ...]:
    """The first of each set of states that are the same in every field."""
    try:
        return tuple(key.state for key in dict.fromkeys(map(Whole, states)))
    except TooLarge:
        return tuple(states)  # A search passes over a state that it has seen.


def run_twice(step: Callable[[State], State], before: State) -> State:
    """The result of a step, once it has proved to leave its input alone and to repeat itself."""
    untouched = None if need_shallow(before) else (hash(before), _snapshot(before))
    after = step(before)
    if untouched and (hash(before), _snapshot(before)) != untouched:
        raise SpecError(
            "The step mutated the state that it was given.\n"
            "Hint: return a changed copy, as _replace and dataclasses.replace do."
        )
    need_state(after)
    again = step(before)
    try:
        is_unequal = again != after
    except RecursionError:
        need_shallow(after)
        raise
    # States that compare by identity are unequal however pure the step is.
    if is_unequal and _snapshot(again) != _snapshot(after):
        raise SpecError(
            f"The step is not deterministic: it gave {show(after)}, and then {show(again)}.\n"
            + DETERMINISM_HINT
        )
    return after


def _snapshot(value: Any, depth: int = _SNAPSHOT_DEPTH) -> object:
    """What a value holds now, in a form that later changes to it leave alone."""
    if isinstance(value, tuple) and depth:
        return [part if type(part) in _PLAIN else _snapshot(part, depth - 1) for part in value]
    if value is None or isinstance(value, int | str | frozenset):
        return value
    if isinstance(value, float):
        return value.hex()  # NaN is not equal to itself.
    if isinstance(value, set):
        return frozenset(value)
    parts = fields_of(value) if depth else {}
    if parts or isinstance(value, list | dict):
        return {name: _snapshot(part, depth - 1) for name, part in parts.items()}
    return value
