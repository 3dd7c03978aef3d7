from __future__ import annotations

import dataclasses
import datetime as dt
import ipaddress
import math
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

import attrs
import pydantic
import pytest
from attrs import validators as v
from pydantic import AfterValidator, BaseModel, Field, StringConstraints
from typing_extensions import TypedDict

from propcheck import Exclude, Extra, Gen, Property, Range
from tests.hints.support import Opaque, kinds, refusal, smallest, values

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Job:
    _secret: bool
    priority: int = attrs.field(validator=[v.instance_of(int), v.ge(1000), v.lt(1002)])
    state: str | None = attrs.field(validator=v.optional(v.in_({"new", "done"})))
    code: str = attrs.field(validator=v.matches_re("[A-C]{2}"))
    tags: list[int] = attrs.field(validator=[v.min_len(1), v.max_len(2)])
    owners: tuple[int, ...] = attrs.field(converter=tuple)
    even: int = attrs.field()
    cache: Opaque = attrs.field(init=False, default=None)

    @even.validator
    def _is_even(self, attribute, value):
        if value % 2:
            raise ValueError("odd")


def test_an_attrs_class_meets_its_validators():
    drawn = values(Job)
    assert {job.priority for job in drawn} == {1000, 1001}
    assert {job.state for job in drawn} == {None, "new", "done"}
    assert {len(job.tags) for job in drawn} == {1, 2}
    assert {job._secret for job in drawn} == {False, True}


def test_a_generator_wins_over_a_validators_own():
    @attrs.define
    class Ticket:
        seat: Annotated[int, Gen.of(2)] = attrs.field(validator=v.in_([1, 2, 3]))
        code: str = attrs.field(validator=v.matches_re("ab"))

    assert {(ticket.seat, ticket.code) for ticket in values(Ticket)} == {(2, "ab")}


def test_a_converter_gets_the_type_that_it_takes():
    def count(items: list[bool]) -> int:
        return len(items)

    @attrs.define
    class Tally:
        total: int = attrs.field(converter=count)

    assert smallest(Tally, lambda tally: tally.total > 1).total == 2


class Item(BaseModel):
    item_id: pydantic.UUID4 = Field(alias="itemId")
    quantity: int | None = Field(gt=0, le=20, multiple_of=10)
    price: Decimal = Field(max_digits=4, decimal_places=2, ge=0)
    weight: pydantic.FiniteFloat
    sku: str = Field(pattern=r"^[A-Z]{3}-\d+$", max_length=8)
    name: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
    rank: Annotated[pydantic.StrictInt, Range(1, 2), AfterValidator(lambda n: n * 10)]
    made: pydantic.AwareDatetime
    link: pydantic.HttpUrl
    token: pydantic.SecretStr


def test_a_model_meets_its_constraints():
    drawn = values(Item, 200)
    assert {item.quantity for item in drawn} == {None, 10, 20}
    assert {item.rank for item in drawn} == {10, 20}
    assert max(item.price for item in drawn) == Decimal("99.99")


@pytest.mark.parametrize(
    "hint",
    [
        pydantic.UUID1,
        pydantic.NaiveDatetime,
        pydantic.FiniteFloat,
        pydantic.conlist(pydantic.PositiveInt, min_length=1),
        pydantic.constr(to_upper=True, max_length=3),
        Annotated[str, StringConstraints(strip_whitespace=True)],
        Annotated[Decimal, Field(max_digits=3)],
        Annotated[Decimal, Field(max_digits=3, gt=0, lt=0.01)],
        Annotated[Decimal, Field(max_digits=3, ge=100)],
        Annotated[Decimal, Field(decimal_places=1, multiple_of=0.25, le=10**9, ge=0)],
        Annotated[Decimal, Gen.of(Decimal("1.5"), Decimal("1.25")), Field(decimal_places=1)],
        Annotated[Decimal, Gen.of(Decimal("1.5"), Decimal("125")), Field(max_digits=2)],
        Annotated[float, Field(multiple_of=0.01, ge=1, le=100)],
        Annotated[Decimal, Field(max_digits=2, decimal_places=4)],
        Annotated[int | float, Field(allow_inf_nan=False)],
        Annotated[str, Field(pattern="(abc$)")],
        Annotated[str, Field(pattern="^a|b$")],
        Annotated[pydantic.SecretStr, Field(min_length=3)],
        Annotated[pydantic.SecretBytes, Field(max_length=3)],
        Annotated[dt.datetime, pydantic.AwareDatetime],
        Annotated[dt.date, pydantic.PastDate()],
        pydantic.PastDate,
        pydantic.PastDatetime,
        pydantic.FutureDate,
        pydantic.FutureDatetime,
        pydantic.ByteSize,
        pydantic.OnErrorOmit[int],
        pydantic.IPvAnyNetwork,
        pydantic.IPvAnyInterface,
    ],
)
def test_pydantic_accepts_each_value_unchanged(hint):
    adapter = pydantic.TypeAdapter(hint)
    assert all(adapter.validate_python(value) == value for value in values(hint))


@pytest.mark.skipif(not hasattr(StringConstraints, "ascii_only"), reason="an older pydantic")
def test_ascii_only():
    assert "".join(values(Annotated[str, StringConstraints(ascii_only=True)])).isascii()


def test_a_float_bound_on_a_decimal_counts_as_it_was_written():
    drawn = values(Annotated[Decimal, Field(ge=0.1, lt=0.2), Extra()])
    assert (min(drawn), Decimal("0.2") in drawn) == (Decimal("0.1"), False)


def test_any_ip_address():
    assert kinds(values(pydantic.IPvAnyAddress)) == {ipaddress.IPv4Address, ipaddress.IPv6Address}
    assert smallest(pydantic.IPvAnyInterface) == ipaddress.ip_interface("0.0.0.0/0")
    assert smallest(ipaddress.IPv6Interface) == ipaddress.ip_interface("::/0")


def test_a_pydantic_type_without_a_rule_is_refused_by_its_own_name():
    assert refusal(pydantic.PostgresDsn).startswith("Cannot generate PostgresDsn: propcheck has no")
    assert "Json'> is not one that propcheck knows" in refusal(Annotated[list[int], pydantic.Json])


def test_a_subclass_of_field_constrains_and_a_model_as_metadata_does_not():
    class Query(pydantic.fields.FieldInfo):
        pass

    assert set(values(Annotated[int, Query(ge=1, le=2), Dog(kind="dog")])) == {1, 2}


@pytest.mark.parametrize(
    ("pattern", "sides"),
    [
        ("abc", {(True, True), (True, False), (False, True), (False, False)}),
        ("^abc", {(True, True), (True, False)}),
        ("abc$", {(True, True), (False, True)}),
        ("^abc$", {(True, True)}),
    ],
)
def test_a_pattern_has_text_around_it_where_it_is_not_anchored(pattern, sides):
    hint = Annotated[str, Field(pattern=pattern)]
    assert {(text.startswith("abc"), text.endswith("abc")) for text in values(hint)} == sides
    assert smallest(hint) == "abc"


@pytest.mark.parametrize(("low", "high", "lengths"), [(0, 4, {3, 4}), (150, 151, {150, 151})])
def test_text_around_a_pattern_keeps_to_the_lengths(low, high, lengths):
    drawn = values(Annotated[str, Field(pattern="abc", min_length=low, max_length=high)], 40)
    assert {len(text) for text in drawn if "abc" in text} == lengths


class Post(BaseModel):
    title: str
    likes: int = Field(7, alias="Likes")
    tags: list[str] = None
    links: list[str] = Field(default_factory=list)
    key: uuid.UUID = Field(default_factory=uuid.uuid4)
    stars: Annotated[int, Range(1, 5)] = 0


def test_a_field_with_a_fixed_default_is_sometimes_left_out():
    unset = {frozenset(Post.model_fields.keys() - post.model_fields_set) for post in values(Post)}
    assert (len(unset), max(unset, key=len)) == (8, {"likes", "tags", "links"})


@pytest.mark.parametrize("seed", range(5))
def test_a_field_stays_left_out_only_if_the_failure_needs_it(seed):
    def shrunk(predicate):
        result = Property.def_("post").for_all(Post).such_that(predicate).check(seed=seed)
        return result.sample[0].model_dump(exclude_unset=True, exclude={"key", "stars"})

    assert shrunk(lambda p: not p.title) == {"title": "a", "likes": 0, "tags": [], "links": []}
    assert shrunk(lambda p: p.tags is not None) == {"title": "", "likes": 0, "links": []}


def test_a_default_does_not_stand_in_for_a_generator():
    class Holder(BaseModel, arbitrary_types_allowed=True):
        thing: Opaque = None

    assert refusal(Holder).startswith("Cannot generate Opaque at Holder.thing:")


def test_markers_work_on_a_models_fields():
    class Roll(BaseModel):
        face: Annotated[int, Gen.choose(1, 4), Exclude(2)] = Field(lt=4)

    assert {roll.face for roll in values(Roll)} == {1, 3}


class Span(BaseModel):
    start: dt.date
    end: dt.date

    @pydantic.model_validator(mode="after")
    def _is_ordered(self):
        if self.start >= self.end:
            raise ValueError("reversed")
        return self


def test_what_a_validator_rejects_is_drawn_again():
    assert all(span.start < span.end for span in values(Span))


def test_a_validator_that_rejects_everything_is_named():
    class Never(BaseModel):
        n: Annotated[int, AfterValidator(lambda n: int("x"))]

    result = Property.def_("never").for_all(Never).such_that(lambda _: True).check(seed=1)
    assert "the validators of Never" in str(result.assert_erroneous())


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: Page[T] | None = None


class Cat(BaseModel):
    kind: Literal["cat"]
    friend: Cat | Dog = Field(discriminator="kind")


class Dog(BaseModel):
    kind: Literal["dog"]


def test_generic_recursive_and_root_models():
    page = smallest(Page[bool], lambda page: page.next and page.next.items)
    assert page.model_dump() == {"items": [], "next": {"items": [False], "next": None}}
    assert kinds(cat.friend for cat in values(Cat)) == {Cat, Dog}
    assert smallest(pydantic.RootModel[list[int]], lambda model: model.root).root == [0]


def test_a_pydantic_dataclass():
    @pydantic.dataclasses.dataclass
    class Size:
        width: int = Field(ge=1, le=2, alias="w")
        area: int = Field(default=0, init=False)

    assert {(size.width, size.area) for size in values(Size)} == {(1, 0), (2, 0)}


def test_an_unknown_constraint_names_the_field_and_yields_to_a_generator():
    class Config(BaseModel):
        source: pydantic.FilePath

    class Given(BaseModel):
        source: Annotated[pydantic.FilePath, Gen.of(Path(__file__))]

    assert "at Config.source: the constraint PathType(path_type='file')" in refusal(Config)
    assert {given.source for given in values(Given, 5)} == {Path(__file__)}
    assert "AfterValidator" in refusal(Annotated[int, AfterValidator(abs)])
    assert "no value meets" in refusal(Annotated[Decimal, Field(max_digits=2, ge=100)])


def test_an_old_pydantic_is_refused_by_its_version(monkeypatch):
    class Seat(BaseModel):
        row: int

    monkeypatch.setattr(pydantic, "VERSION", "2.9.2")
    assert refusal(Seat) == (
        "Cannot generate Seat: pydantic 2.9.2 is too old for its fields to be read.\n"
        "Hint: upgrade to pydantic 2.11 or later, or register a generator."
    )


@dataclasses.dataclass
class Plain(Generic[T]):
    item: T
    name: str
    weight: float
    even: Annotated[int, AfterValidator(lambda n: n * 2)]
    row: int = Field(gt=0, le=3)
    seat: int = dataclasses.field(default=1, metadata={"gt": 0, "lt": 3})

    @pydantic.field_validator("name")
    @classmethod
    def _is_not_empty(cls, name):
        if not name:
            raise ValueError("empty")
        return name


@pytest.mark.parametrize("strict", [False, True])
def test_a_standard_dataclass_in_a_model_is_validated_as_the_model_would(strict):
    class Outer(BaseModel, str_max_length=3, allow_inf_nan=False, strict=strict):
        pair: tuple[Plain[bool], Plain[str]]

    drawn = [plain for outer in values(Outer, 100) for plain in outer.pair]
    assert {plain.row for plain in drawn} == {1, 2, 3}
    assert {plain.seat for plain in drawn} == {1, 2}
    assert {len(plain.name) for plain in drawn} == {1, 2, 3}
    assert kinds(plain.item for plain in drawn) == {bool, str}
    assert all(math.isfinite(plain.weight) and plain.even % 2 == 0 for plain in drawn)


@dataclasses.dataclass
class Word:
    text: str
    score: int = Field(ge=1, le=2)


def test_a_models_settings_stop_at_the_model():
    class Short(BaseModel, str_max_length=1):
        word: Word
        words: list[str] = Field(min_length=30)
        longer: str = Field(min_length=2, max_length=2)

    drawn = values(tuple[Short, Word], 30)
    assert max(len(short.word.text) for short, _ in drawn) == 1
    assert max(len(word.text) for _, word in drawn) > 1
    assert {word.score for _, word in drawn} == {1, 2}


class Address(TypedDict):
    post_code: bool


def test_a_field_is_passed_by_its_alias():
    class Passing(BaseModel):
        user_id: bool = Field(alias="userId")
        other: bool = Field(validation_alias=pydantic.AliasChoices(pydantic.AliasPath("a", 0), "b"))
        first: bool = Field(validation_alias=pydantic.AliasPath("first", "x", 0))
        second: bool = Field(validation_alias=pydantic.AliasPath("first", "x", 1))

        def __init__(self, **data):
            super().__init__(**data)

    class Renaming(BaseModel):
        user_id: bool = Field(alias="userId")

        def __init__(self, user_id):
            super().__init__(userId=user_id)

    class Reading(BaseModel, alias_generator=str.upper):
        user_id: bool
        address: Address
        deep: bool = Field(validation_alias=pydantic.AliasPath("a", 0))

        @pydantic.model_validator(mode="before")
        @classmethod
        def _read(cls, data):
            return data | {"USER_ID": not data["USER_ID"]}

    class Named(BaseModel, validate_by_alias=False, validate_by_name=True):
        user_id: bool = Field(alias="userId")

    for cls in (Passing, Renaming, Reading, Named):
        assert {each.user_id for each in values(cls, 20)} == {False, True}


def test_what_a_validator_said_is_shown():
    class Never(BaseModel):
        n: Annotated[bool, AfterValidator(lambda n: int("x"))]

    @attrs.define
    class Nor:
        n: bool = attrs.field(validator=v.not_(v.instance_of(bool), msg="no flags"))

    for cls, said in [(Never, "with base 10: 'x', at n)"), (Nor, "(which said: 'no flags')")]:
        claim = Property.def_("never").for_all(cls).such_that(lambda _: True)
        assert said in str(claim.prove().assert_erroneous().error)


def test_a_generator_stands_in_for_a_pattern():
    @attrs.define
    class User:
        name: Annotated[str, Gen.of("bob")] = attrs.field(validator=v.matches_re("(?!admin)[a-z]+"))

    assert {user.name for user in values(User, 5)} == {"bob"}


@pytest.mark.skipif(not hasattr(pydantic, "MISSING"), reason="an older pydantic")
def test_a_missing_value():
    class Patch(BaseModel):
        count: Annotated[int, Field(ge=1, le=2)] | pydantic.MISSING

    assert {patch.count for patch in values(Patch)} == {1, 2, pydantic.MISSING}


def test_a_setting_that_asks_for_long_text():
    class Essay(BaseModel, str_min_length=200, str_max_length=201):
        text: str

    assert {len(essay.text) for essay in values(Essay, 30)} == {200, 201}


def test_a_pattern_that_only_python_reads_is_taken_as_pythons():
    assert set(values(Annotated[str, Field(pattern=r"^(?!a)[ab]\Z")])) == {"b"}
    assert "unterminated subpattern" in refusal(Annotated[str, Field(pattern="(")])
    assert "Field(pattern='a') does not apply" in refusal(Annotated[int, Field(pattern="a")])
