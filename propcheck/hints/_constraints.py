"""Constraints on values, in one form, whichever package's markers stated them."""

import dataclasses
import datetime as dt
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._combinators import filtered
from propcheck.hints._annotations import qualified_name
from propcheck.hints._markers import Extra, Range

BOUNDS = frozenset({"ge", "gt", "le", "lt"})
LENGTHS = frozenset({"min_length", "max_length"})
UNIVERSAL = frozenset({"func", "edges"})

# Each is a type and a constraint. Past and future are fixed, since a generator reads no clock.
MOMENTS: dict[str, tuple[type, str, Any]] = {
    "pydantic.AwareDatetime": (dt.datetime, "tz", ...),
    "pydantic.NaiveDatetime": (dt.datetime, "tz", None),
    "pydantic.PastDate": (dt.date, "lt", dt.date(2025, 1, 1)),
    "pydantic.PastDatetime": (dt.datetime, "lt", dt.datetime(2025, 1, 1)),
    "pydantic.FutureDate": (dt.date, "ge", dt.date(2100, 1, 1)),
    "pydantic.FutureDatetime": (dt.datetime, "ge", dt.datetime(2100, 1, 1)),
}

# Metadata and settings that do not limit which values are valid.
_REMARKS = frozenset(
    {"Discriminator", "Doc", "Examples", "FailFast", "SerializeAsAny", "SkipJsonSchema", "Strict"}
    | {"PlainSerializer", "SkipValidation", "Tag", "Unit", "WithJsonSchema", "WrapSerializer"}
    | {"_AllowAnyJson", "_OnErrorOmit"}
    | {"coerce_numbers_to_str", "fail_fast", "strict", "union_mode"}
)
# What a pydantic model does to a value by itself, as it is built.
_VALIDATORS = frozenset({"AfterValidator", "BeforeValidator", "PlainValidator", "WrapValidator"})


class Constraint(NamedTuple):
    """One constraint. Its kind is the name that annotated_types and pydantic give the limit."""

    kind: str
    limit: Any
    marker: object

    def allows(self, value: Any) -> bool:
        limit = self.limit
        if isinstance(value, Decimal | Fraction) and isinstance(limit, float):
            limit = Decimal(str(limit))  # as it was written, so that 0.1 is a tenth
        # On an optional type, a constraint speaks of the values that are there.
        return value is None or bool(_TESTS[self.kind](value, limit))

    @property
    def is_understood(self) -> bool:
        return self.kind in _TESTS


class Constraints:
    """The constraints on one type. A generator takes those that it meets; the rest filter it."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        self.all = tuple(constraints)
        self.unmet = [constraint for constraint in self.all if constraint.kind != "edges"]

    def __repr__(self) -> str:
        return " and ".join(dict.fromkeys(repr(constraint.marker) for constraint in self.all))

    def __call__(self, value: Any) -> bool:
        """Whether `value` meets every constraint."""
        return all(constraint.allows(value) for constraint in self.all)

    def remaining(self) -> "Constraints":
        """The unmet constraints, to narrow a generator by while they stay on here as filters."""
        return Constraints(self.unmet)

    def limits(self, kind: str) -> list[Any]:
        return [constraint.limit for constraint in self.unmet if constraint.kind == kind]

    def take(self, kind: str) -> list[Any]:
        limits = self.limits(kind)
        self.unmet = [constraint for constraint in self.unmet if constraint.kind != kind]
        return limits

    def take_sizes(self) -> dict[str, Any]:
        low = max(self.take("min_length"), default=0)
        high = min(self.take("max_length"), default=None)
        require_room(low, high)
        return {"min_size": low, "max_size": high}


def keep(generator: Arbitrary[Any], accept: Callable[[Any], object], what: str) -> Arbitrary[Any]:
    """`generator.filter(accept)`, for a filter that the user did not write and must be told of."""
    return generator._same(
        filtered(generator._bind, accept, f"filter for {what}"), "filter", accept
    )


def require_room(low: Any, high: Any) -> None:
    if low is not None and high is not None and low > high:
        raise ValueError("no value meets them all")


def constraints_in(marker: Any, validated: bool) -> Iterator[Constraint]:
    """The constraints that one item of `Annotated` states: none, if it is for other tools."""
    cls = marker if isinstance(marker, type) else type(marker)  # pydantic takes either
    if isinstance(marker, Constraint):
        yield marker
    elif isinstance(marker, Range):
        bounds = {"ge": marker.min_value, "le": marker.max_value}
        yield from (Constraint(kind, at, marker) for kind, at in bounds.items() if at is not None)
    elif isinstance(marker, Extra) and not marker.values:
        yield Constraint("edges", None, marker)
    elif moment := MOMENTS.get(qualified_name(cls)):
        yield Constraint(*moment[1:], marker)
    elif qualified_name(type(marker)) == "annotated_types.Not":
        yield Constraint("func", marker, marker)
    elif "pydantic.FieldInfo" in map(qualified_name, type(marker).__mro__):
        yield from (
            constraint for item in marker.metadata for constraint in constraints_in(item, validated)
        )
    elif hasattr(type(marker), "__is_annotated_types_grouped_metadata__"):
        yield from (constraint for item in marker for constraint in constraints_in(item, validated))
    elif _is_constraint(cls, validated):
        for kind, limit in _settings(marker).items():
            if kind not in _REMARKS and (limit is not None or kind == "tz"):
                yield Constraint(kind, limit, marker)


def _is_constraint(cls: type, validated: bool) -> bool:
    if cls.__name__ in _REMARKS or (validated and cls.__name__ in _VALIDATORS):
        return False
    bases = list(map(qualified_name, cls.__mro__))
    is_theirs = any(base.startswith(("annotated_types.", "pydantic.")) for base in bases)
    return is_theirs and "pydantic.BaseModel" not in bases


def _settings(marker: Any) -> dict[str, Any]:
    name = qualified_name(type(marker))
    if name.endswith("._PydanticGeneralMetadata"):
        return dict(vars(marker))
    # A subclass or a validator may mean something else by a familiar field name.
    if name.startswith("annotated_types.") or name in (
        "pydantic.AllowInfNan",
        "pydantic.UuidVersion",
    ):
        return {field.name: getattr(marker, field.name) for field in dataclasses.fields(marker)}
    return {name: marker}


def exact(number: Any) -> Fraction:
    """`number` as a fraction. A float counts as it was written, so that 0.1 is a tenth."""
    return Fraction(repr(number) if isinstance(number, float) else number)


def _is_multiple(value: Any, step: Any) -> bool:
    if isinstance(value, float):
        return (value / float(step)).is_integer()
    return exact(value) % exact(step) == 0


def _fits_digits(value: Any, digits: int) -> bool:
    return any(
        _is_multiple(value, Fraction(10) ** -places) and abs(exact(value)) < 10 ** (digits - places)
        for places in range(digits + 1)
    )


def _is_in_zone(value: Any, zone: Any) -> bool:
    if zone is None or zone is ...:
        return (value.tzinfo is None) == (zone is None)
    return bool(value.tzinfo == zone or str(value.tzinfo) == zone)


_TESTS: dict[str, Callable[[Any, Any], object]] = {
    "ge": operator.ge,
    "gt": operator.gt,
    "le": operator.le,
    "lt": operator.lt,
    "multiple_of": _is_multiple,
    "allow_inf_nan": lambda value, allowed: allowed or math.isfinite(value),
    "decimal_places": lambda value, places: _is_multiple(value, Fraction(10) ** -places),
    "max_digits": _fits_digits,
    "min_length": lambda value, length: len(value) >= length,
    "max_length": lambda value, length: len(value) <= length,
    "pattern": lambda value, pattern: re.search(pattern, value),
    "ascii_only": lambda value, on: not on or value.isascii(),
    "strip_whitespace": lambda value, on: not on or value == value.strip(),
    "to_lower": lambda value, on: not on or value == value.lower(),
    "to_upper": lambda value, on: not on or value == value.upper(),
    "tz": _is_in_zone,
    "uuid_version": lambda value, version: value.version == version,
    "func": lambda value, predicate: predicate(value),
    "edges": lambda value, _: True,
}
