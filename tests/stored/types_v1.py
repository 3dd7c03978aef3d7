"""The names that the hints in type_tokens_v1.json use. Add to them, and never change one."""

# ruff: noqa: F401, F403
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag, auto
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Network, IPv6Interface
from pathlib import PurePosixPath
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypeVar
from uuid import UUID

import attrs
import pydantic
from annotated_types import *
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from propcheck import Exclude, Extra, Filter, Range

T = TypeVar("T")


class Colour(Enum):
    RED, GREEN, BLUE = range(3)


class Mode(Flag):
    READ, WRITE, RUN = auto(), auto(), auto()


class Point(NamedTuple):
    x: int
    y: float


class Options(TypedDict):
    name: str
    depth: NotRequired[int]


@dataclass
class Tree(Generic[T]):
    value: T
    children: "list[Tree[T]]"


@attrs.define
class Part:
    count: int = attrs.field(validator=[attrs.validators.ge(1), attrs.validators.lt(50)])
    code: str = attrs.field(validator=attrs.validators.matches_re(r"[A-Z]{2}\d+"))
    grade: str = attrs.field(validator=attrs.validators.in_(["a", "b"]))


class Booking(BaseModel):
    seats: int = Field(gt=0, le=6, multiple_of=2)
    name: str = Field(min_length=1, max_length=8, alias="fullName")
    code: str = Field(pattern=r"^[a-f]{2}-\d{3}$")
    price: Decimal = Field(ge=0, max_digits=6, decimal_places=2)
    tags: list[str] = []


class Link(BaseModel):
    target: pydantic.HttpUrl
    key: pydantic.UUID4
    word: str = Field(pattern=r"ab+c")
