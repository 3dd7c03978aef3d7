"""Constraints on values, in one form, whichever package's markers stated them."""

import dataclasses
import datetime as dt
import math
import operator
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._combinators import chosen_by_all, filtered
from propcheck.hints._annotations import package_of, qualified_name
from propcheck.hints._markers import Extra, Range, flattened, instant

Config = Mapping[str, Any] | None
"""The settings under which pydantic will validate a value, or `None` if it will not."""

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
    | {"default_host", "default_path", "default_port", "host_required", "preserve_empty_path"}
)
# What a pydantic model does to a value by itself, as it is built.
_VALIDATORS = frozenset({"AfterValidator", "BeforeValidator", "PlainValidator", "WrapValidator"})
_PLAIN_MARKERS = ("pydantic.AllowInfNan", "pydantic.UrlConstraints", "pydantic.UuidVersion")
_CONFIGURED: dict[type, dict[str, str]] = {
    str: {"str_min_length": "min_length", "str_max_length": "max_length"},
    float: {"allow_inf_nan": "allow_inf_nan"},
}
# Where pydantic's idea of a constraint is not Python's, pydantic is asked.
_ASKED = {
    *((cls, kind) for cls in (dt.date, dt.datetime, dt.time, dt.timedelta) for kind in BOUNDS),
    *((cls, "multiple_of") for cls in (float, Decimal)),
    (str, "pattern"),
}


@dataclasses.dataclass(frozen=True)
class Constraint:
    """One constraint. Its kind is the name that annotated_types and pydantic give the limit."""

    kind: str
    limit: Any
    marker: object
    is_pydantic: bool = False  # Whether it means what pydantic takes it to mean.
    replaces: bool = False  # Whether it takes the place of an earlier one of its kind.
    _tests: dict[type, Any] = dataclasses.field(default_factory=dict, compare=False, init=False)

    def __str__(self) -> str:
        return repr(self.marker).replace("_PydanticGeneralMetadata(", "Field(")

    @property
    def is_understood(self) -> bool:
        return self.kind in _TESTS

    def allows(self, value: Any) -> bool:
        if value is None:  # On an optional type, a constraint speaks of the values that are there.
            return True
        cls, limit, test = type(value), self.limit, _TESTS[self.kind]
        if self.is_pydantic and (cls, self.kind) in _ASKED:
            if cls not in self._tests:
                self._tests[cls] = pydantic_test(cls.__name__.lower(), **{self.kind: limit})
            try:
                return bool(self._tests[cls](value))
            except ArithmeticError:  # pydantic 2.11 cannot divide a long decimal
                return False
        if cls is dt.datetime and self.kind in BOUNDS:
            # In a repeated hour, Python compares the clock readings of one zone. Other packages'
            # bounds are checked in that way, so they must hold in both.
            is_ours = isinstance(self.marker, Range)
            return bool(test(instant(value), instant(limit)) and (is_ours or test(value, limit)))
        if isinstance(limit, float) and isinstance(value, Decimal | Fraction):
            limit = Decimal(str(limit))  # as it was written, so that 0.1 is a tenth
        return bool(test(value, limit))


class Constraints:
    """The constraints on one type. A generator takes those that it meets; the rest filter it."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        self.all = tuple(constraints)
        self.unmet = [each for each in self.all if each.kind != "edges"]

    def __repr__(self) -> str:
        return " and ".join(dict.fromkeys(map(str, self.all)))

    def __call__(self, value: Any) -> bool:
        """Whether `value` meets every constraint."""
        return all(each.allows(value) for each in self.all)

    def remaining(self) -> "Constraints":
        """The unmet constraints, to narrow a generator by while they stay on here as filters."""
        return Constraints(self.unmet)

    def of(self, *kinds: str) -> list[Constraint]:
        return [each for each in self.unmet if each.kind in kinds]

    def limits(self, kind: str) -> list[Any]:
        return [each.limit for each in self.of(kind)]

    def take(self, kind: str) -> list[Any]:
        limits = self.limits(kind)
        self.unmet = [each for each in self.unmet if each.kind != kind]
        return limits

    def take_sizes(self) -> dict[str, Any]:
        low = max(self.take("min_length"), default=0)
        high = min(self.take("max_length"), default=None)
        require_room(low, high)
        return {"min_size": low, "max_size": high}


def keep(generator: Arbitrary[Any], accept: Callable[[Any], object], what: str) -> Arbitrary[Any]:
    """`generator.filter(accept)`, for a filter that the user did not write and must be told of."""
    if isinstance(accept, Constraints) and accept.of("func"):  # which is the user's code
        bind = chosen_by_all(generator._bind, [each.allows for each in accept.all], what)
    else:
        bind = filtered(generator._bind, accept, what)
    return generator._same(bind, "filter", accept)


def require_room(low: Any, high: Any) -> None:
    if low is not None and high is not None and instant(low) > instant(high):
        raise ValueError("no value meets them all")


def pydantic_validator(name: str, **settings: Any) -> Any:
    """pydantic's own validator for the type of this name. Its markers have been met by now."""
    core = sys.modules["pydantic_core"]
    try:
        return core.SchemaValidator({"type": name, **settings})
    except core.SchemaError as error:
        raise ValueError(f"pydantic refuses it: {str(error).splitlines()[-1].strip()}") from None


def pydantic_test(name: str, **settings: Any) -> Callable[[Any], bool]:
    return pydantic_validator(name, **settings).isinstance_python  # type: ignore[no-any-return]


def constraints_in(metadata: Iterable[Any], config: Config) -> Iterator[Constraint]:
    """The constraints that `Annotated` metadata states: none, for what is meant for other tools."""
    metadata = list(metadata)
    # `confloat` and its like leave a `None` for each option that they were not given.
    is_pydantic = config is not None or (
        "pydantic_core" in sys.modules
        and any(each is None or package_of(type(each)) == "pydantic" for each in metadata)
    )
    for marker in flattened(metadata):
        cls = marker if isinstance(marker, type) else type(marker)  # pydantic takes either
        if isinstance(marker, Constraint):
            yield marker
        elif isinstance(marker, Range):
            bounds = {"ge": marker.min_value, "le": marker.max_value}
            yield from (Constraint(k, at, marker) for k, at in bounds.items() if at is not None)
        elif isinstance(marker, Extra) and not marker.values:
            yield Constraint("edges", None, marker)
        elif moment := MOMENTS.get(qualified_name(cls)):
            yield Constraint(*moment[1:], marker, is_pydantic=True)
        elif qualified_name(type(marker)) == "annotated_types.Not":
            yield Constraint("func", marker, marker)
        elif is_field(marker):
            yield from constraints_in([None, *marker.metadata], config)
        elif _is_constraint(cls, config):
            for kind, limit in _settings(marker).items():
                if kind == "pattern" and not _is_for_rust(limit, config):
                    yield Constraint(kind, re.compile(limit), marker)
                elif kind not in _REMARKS and (limit is not None or kind == "tz"):
                    replaces = is_pydantic and kind != "func"
                    yield Constraint(kind, limit, marker, is_pydantic, replaces)


def is_past_or_future(constraint: Constraint) -> bool:
    marker = constraint.marker
    return qualified_name(marker if isinstance(marker, type) else type(marker)) in MOMENTS


def not_replaced(own: list[Constraint], outer: Iterable[Constraint]) -> list[Constraint]:
    """pydantic keeps only the last limit of each kind: `Field(gt=-5)` widens a `PositiveInt`."""
    last = {each.kind: each for each in (*own, *outer) if each.replaces}
    return [each for each in own if not each.replaces or last[each.kind] is each]


def configured(cls: Any, config: Config, stated: Constraints) -> Iterator[Constraint]:
    """What a model's settings ask of every value of a type, unless its field says otherwise."""
    for setting, kind in _CONFIGURED.get(cls, {}).items():
        limit = (config or {}).get(setting)
        if limit is not None and all(each.kind != kind for each in stated.all):
            yield Constraint(kind, limit, {setting: limit})


def is_field(value: Any) -> bool:
    """Whether `value` was made by pydantic's `Field`."""
    return "pydantic.FieldInfo" in map(qualified_name, type(value).__mro__)


def _is_for_rust(pattern: Any, config: Config) -> bool:
    if isinstance(pattern, re.Pattern) or (config or {}).get("regex_engine") == "python-re":
        return False
    try:
        pydantic_validator("str", pattern=pattern)
    except ValueError:  # Outside a model, nothing says which engine it was written for.
        return False
    return True


def _is_constraint(cls: type, config: Config) -> bool:
    if cls.__name__ in _REMARKS or (config is not None and cls.__name__ in _VALIDATORS):
        return False
    bases = list(map(qualified_name, cls.__mro__))
    is_theirs = any(base.startswith(("annotated_types.", "pydantic.")) for base in bases)
    return is_theirs and "pydantic.BaseModel" not in bases


def _settings(marker: Any) -> dict[str, Any]:
    name = qualified_name(type(marker))
    if name.endswith("._PydanticGeneralMetadata"):
        return {kind: limit for kind, limit in vars(marker).items() if limit is not None}
    # A subclass or a validator may mean something else by a familiar field name.
    if name.startswith("annotated_types.") or name in _PLAIN_MARKERS:
        return {field.name: getattr(marker, field.name) for field in dataclasses.fields(marker)}
    return {name: marker}


def with_whole_digits(constraints: tuple[Constraint, ...]) -> tuple[Constraint, ...]:
    """Together, `max_digits` and `decimal_places` also limit the digits before the point."""
    return constraints + tuple(
        Constraint("whole_digits", max(0, digits.limit - places.limit), digits.marker)
        for digits in constraints
        if digits.kind == "max_digits"
        for places in constraints
        if places.kind == "decimal_places"
    )


def exact(number: Any) -> Fraction:
    """`number` as a fraction. A float counts as it was written, so that 0.1 is a tenth."""
    return Fraction(repr(float(number)) if isinstance(number, float) else number)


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


# Python takes the four separators from U+001C for spaces, and pydantic does not.
_OUTER_SPACE = re.compile(r"\A[^\S\x1c-\x1f]|[^\S\x1c-\x1f]\Z")
_TESTS: dict[str, Callable[[Any, Any], object]] = {
    "ge": operator.ge,
    "gt": operator.gt,
    "le": operator.le,
    "lt": operator.lt,
    "multiple_of": _is_multiple,
    "allow_inf_nan": lambda value, allowed: allowed or math.isfinite(value),
    "decimal_places": lambda value, places: _is_multiple(value, Fraction(10) ** -places),
    "max_digits": _fits_digits,
    "whole_digits": lambda value, digits: -(10**digits) < value < 10**digits,
    "min_length": lambda value, length: len(value) >= length,
    "max_length": lambda value, length: len(value) <= length,
    "pattern": lambda value, pattern: re.search(pattern, value),
    "ascii_only": lambda value, on: not on or value.isascii(),
    "strip_whitespace": lambda value, on: not on or not _OUTER_SPACE.search(value),
    "to_lower": lambda value, on: not on or value == value.lower(),
    "to_upper": lambda value, on: not on or value == value.upper(),
    "allowed_schemes": lambda value, schemes: value.scheme in schemes,
    "tz": _is_in_zone,
    "uuid_version": lambda value, version: value.version == version,
    "func": lambda value, predicate: predicate(value),
    "edges": lambda value, _: True,
}
