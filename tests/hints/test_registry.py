import typing
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, NewType, TypeVar

import pytest

from propcheck import Arbitrary, Filter, Gen, Range, Registry, from_type
from tests.hints.support import Opaque, kinds, refusal, values

T = TypeVar("T")
Email = NewType("Email", str)


@dataclass(frozen=True)
class Coin:
    value: int

    @classmethod
    def __arbitrary__(cls):
        return Gen.of(1, 2).map(cls)


class Box(Generic[T]):
    def __init__(self, item):
        self.item = item


class Crate(Box[T]):
    @classmethod
    def __arbitrary__(cls, items):
        return items.map(cls)


def test_register_returns_a_new_registry():
    empty = Registry()
    sevens = empty.register(int, Gen.of(7))
    assert set(values(tuple[int, int], registry=sevens)) == {(7, 7)}
    assert values(int, registry=empty) == values(int)
    assert kinds(values(bool, registry=sevens)) == {bool}
    assert repr(sevens) == "<Registry of 1 type>"


def test_the_nearest_source_wins():
    of_class = Registry().register(Coin, Gen.of("class")).register(int, Gen.of(7))
    of_test = Registry().register(Coin, Gen.of("test"))._over(of_class)
    assert set(values(Coin)) == {Coin(1), Coin(2)}
    assert set(values(Coin, registry=of_class._over(None))) == {"class"}
    assert set(values(tuple[Coin, int], registry=of_test)) == {("test", 7)}
    assert set(values(Annotated[Coin, Gen.of("hint")], registry=of_test)) == {"hint"}
    assert set(values(Annotated[int, Range(1, 2)], registry=of_test)) == {1, 2}


def test_a_nearer_generic_entry_beats_a_farther_exact_one():
    exact = Registry().register(list[int], Gen.of("exact"))
    generic = Registry().register(list, lambda items: Gen.of("generic"))
    assert set(values(list[int], registry=generic._over(exact))) == {"generic"}
    assert set(values(list[int], registry=exact.register(list, Gen.of(0)))) == {"exact"}


def test_markers_apply_on_top_of_a_registered_generator():
    registry = Registry().register(int, Gen.of(1, 2)).register(Email, Gen.of("a@b", "z@z"))
    assert set(values(Annotated[int, Filter(lambda n: n > 1)], registry=registry)) == {2}
    assert set(values(Annotated[Email, Range("a", "b")], registry=registry)) == {"a@b"}


@pytest.mark.parametrize(
    ("registered", "asked"),
    [
        (typing.List[int], list[int]),  # noqa: UP006
        (typing.Optional[Opaque], None | Opaque),  # noqa: UP045
        (typing.Callable[[int], str], typing.Callable[[int], str]),
        (Annotated[int, []], Annotated[int, []]),
        (Literal["a"], Literal["a"]),
    ],
)
def test_spelling_does_not_matter(registered, asked):
    assert set(values(asked, registry=Registry().register(registered, Gen.of(7)))) == {7}


def test_a_generic_type_gets_its_arguments_generators():
    registry = Registry().register(Box, lambda items: items.map(Box))
    assert kinds(box.item.item for box in values(Box[Box[bool]], registry=registry)) == {bool}
    assert len(kinds(box.item for box in values(Box, registry=registry))) > 3
    assert kinds(crate.item for crate in values(Crate[str])) == {str}
    pairs = Registry().register(dict, Arbitrary.tuple)
    assert {len(pair) for pair in values(dict, registry=pairs)} == {2}


def test_a_subclass_inherits_arbitrary():
    class Token(Coin):
        pass

    assert kinds(values(Token)) == {Token}


def test_mistakes_are_refused_at_the_call():
    with pytest.raises(TypeError, match="needs a type first, but got 'int'"):
        Registry().register("int", Gen.of(1))
    with pytest.raises(TypeError, match=r"needs a generator for int, but got \[1, 2\]"):
        Registry().register(int, [1, 2])
    with pytest.raises(TypeError, match="only a generic type takes a function"):
        Registry().register(Opaque, lambda: Opaque(1))
    assert "registry must be a Registry, but got {}" in refusal(int, registry={})
    assert "the registry returned 3" in refusal(Box[int], Registry().register(Box, lambda _: 3))


def test_a_faulty_arbitrary_is_explained():
    class Instance:
        def __arbitrary__(self):
            return Gen.of(1)

    class Forgetful:
        @classmethod
        def __arbitrary__(cls):
            Gen.of(1)

    class Circular:
        @classmethod
        def __arbitrary__(cls):
            return from_type(cls)

    assert "make it a @classmethod" in refusal(Instance)
    assert "its __arbitrary__ returned None" in refusal(Forgetful)
    assert "its definition never ends" in refusal(Circular)
