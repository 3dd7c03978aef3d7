"""Looking inside a user's state, whatever its type."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from enum import Enum
from functools import cached_property
from types import ModuleType
from typing import Any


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
    if not (hasattr(state, "__dict__") or kind.__eq__ is object.__eq__):
        return {}
    return {
        name: getattr(state, name)
        for name in (*getattr(state, "__dict__", ()), *getattr(kind, "__slots__", ()))
        if hasattr(state, name) and not isinstance(getattr(kind, name, None), cached_property)
    }


def portrait(value: object, depth: int = 5) -> object:
    """What a value holds now, in a form that later changes to it leave alone."""
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, float):
        return value.hex()  # NaN is not equal to itself.
    if isinstance(value, tuple) and depth:
        return [portrait(part, depth - 1) for part in value]
    if isinstance(value, set):
        return frozenset(value)
    parts = fields_of(value) if depth else {}
    if parts or isinstance(value, list | dict):
        return {name: portrait(part, depth - 1) for name, part in parts.items()}
    return value
