from __future__ import annotations

import functools
import sys
import textwrap
import types
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeGuard

import pytest

from propcheck import Gen, Property, Range, Registry
from propcheck.hints._resolve import as_generator, generator_for_parameter, returns_bool
from tests.hints.support import Opaque, kinds, refusal, smallest, values

if TYPE_CHECKING:
    from decimal import Context

Die = Annotated[int, Range(1, 2)]


def drawn(function, name, registry=None):
    return set(generator_for_parameter(function, name, registry).sample(50, seed=1))


def roll(die: Die, context: Context, thing: list[Opaque], bare, quoted: "Die") -> Context: ...  # noqa: UP037


class Suite:
    Coin = bool
    TOP = 1

    def method(self, coin: Coin, n: Annotated[int, Range(0, TOP)]): ...

    def __call__(self, die: Die): ...


def test_each_hint_is_read_alone():
    assert drawn(roll, "die") == drawn(roll, "quoted") == {1, 2}
    assert drawn(roll, "die", Registry().register(Die, Gen.of(6))) == {6}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("context", "Cannot generate Context at context: name 'Context' is not defined"),
        ("thing", r"Cannot generate Opaque at thing\[…\]: "),
        ("bare", "Cannot generate the parameter 'bare': it has no type hint"),
    ],
)
def test_an_error_names_the_parameter(name, message):
    with pytest.raises(TypeError, match=message):
        drawn(roll, name)


def test_every_kind_of_callable():
    assert drawn(functools.partial(roll, bare=1), "die") == {1, 2}
    assert drawn(functools.cache(roll), "die") == {1, 2}
    assert drawn(Suite(), "die") == {1, 2}
    assert drawn(Suite().method, "coin") == {False, True}
    assert drawn(Suite.method, "n") == {0, 1}


def test_a_local_function_sees_its_closure():
    def make():
        @dataclass(frozen=True)
        class Local:
            on: bool

        def function(value: Local):
            return Local, later

        early = drawn(function, "value")
        later = None
        return function, early

    function, early = make()
    assert drawn(function, "value") == early
    assert len(early) == 2


def test_property_of():
    def is_small(die: Die, flags: list[bool]) -> bool:
        return die + len(flags) < 3

    assert Property.of(is_small).check(seed=1).sample in [(2, [False]), (1, [False, False])]


def test_returns_bool():
    def plain() -> bool: ...
    def marked() -> Annotated[bool, "why"]: ...
    def guard(value) -> TypeGuard[int]: ...
    def nothing() -> None: ...
    def maybe() -> bool | None: ...

    assert all(map(returns_bool, [plain, marked, guard]))
    assert not any(map(returns_bool, [nothing, maybe, roll, lambda: True]))


@pytest.fixture
def module(monkeypatch):
    """Make a module from source that an older Python could not compile."""

    def make(source, name="sample"):
        made = types.ModuleType(name)
        monkeypatch.setitem(sys.modules, name, made)
        exec(compile(textwrap.dedent(source), name, "exec", dont_inherit=True), vars(made))
        return made

    return make


def test_inherited_hints_are_read_in_their_own_module(module):
    source = """
        from __future__ import annotations
        import dataclasses, typing
        {imports}
        Id = {id}
        @dataclasses.dataclass
        class Row({row}):
            {name}: Id
        class Entry({entry}):
            {name}: Id
    """
    module(source.format(imports="", id="bool", row="", entry="typing.TypedDict", name="a"), "one")
    two = source.format(imports="import one", id="str", row="one.Row", entry="one.Entry", name="b")
    two = module(two, "two")
    assert vars(smallest(two.Row)) == smallest(two.Entry) == {"a": False, "b": ""}


def test_the_test_supplies_a_name_that_a_model_imports_only_for_checking(module):
    model = module("""
        import dataclasses
        @dataclasses.dataclass(frozen=True)
        class Throw:
            die: "Die"
    """)

    def function(throw: model.Throw): ...

    assert {throw.die for throw in drawn(function, "throw")} == {1, 2}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
def test_type_statements_and_type_parameters(module, future):
    sample = module(f"""
        {future}
        from collections.abc import Callable
        from dataclasses import dataclass
        type Nested[T] = list[Nested[T]] | T
        type Json = dict[str, Json] | list[Json] | int | None
        type Endless = tuple[Endless]
        type Broken = Missing
        type Handler[**P, R] = Callable[P, R]
        @dataclass
        class Box[T, *Ts]:
            item: Nested[T]
            rest: tuple[*Ts]
        def first[N: bool](item: N): ...
    """)
    assert smallest(sample.Json) is None
    assert smallest(sample.Nested[str], lambda value: isinstance(value, list) and value) == [""]
    assert smallest(sample.Box[str, int, bytes]) == sample.Box("", (0, b""))
    assert kinds(handler(1) for handler in values(sample.Handler[[int], str])) == {str}
    assert drawn(sample.first, "item") == {False, True}
    assert "it has no base case" in refusal(sample.Endless)
    assert "name 'Missing' is not defined" in refusal(sample.Broken)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs lazy annotations")
def test_lazy_annotations(module):
    sample = module("""
        from dataclasses import dataclass
        from typing import NamedTuple, NotRequired, TypedDict
        def make():
            @dataclass
            class Node:
                next: Node | None
                pair: Pair
            class Pair(NamedTuple):
                entry: Entry
            class Entry(TypedDict):
                node: NotRequired[Node]
            return Node
        def function(on: bool, fixture: Missing) -> bool: ...
        @dataclass
        class Broken:
            items: list[Missing]
    """)
    assert vars(smallest(sample.make())) == {"next": None, "pair": ({},)}
    assert drawn(sample.function, "on") == {False, True}
    assert returns_bool(sample.function)
    assert "at Broken.items[…]: name 'Missing' is not defined" in refusal(sample.Broken)


def test_a_generator_or_a_type_is_taken_and_a_type_is_resolved_once():
    digits = Gen.choose(0, 9)
    assert as_generator("draw", digits) is digits
    assert as_generator("draw", list[int]) is as_generator("draw", list[int])
    assert as_generator("draw", int | str) is not as_generator("draw", str | int)
    assert as_generator("draw", Annotated[int, Gen.of(3), []]).sample(1) == [3]
    with pytest.raises(TypeError, match="draw needs generators or types, but got 3"):
        as_generator("draw", 3)
    with pytest.raises(TypeError, match="Cannot generate Opaque"):
        as_generator("draw", Opaque)


@pytest.mark.parametrize("Item", [bool, bytes])
def test_a_quoted_name_is_looked_up_for_each_caller(Item):
    assert kinds(as_generator("draw", tuple["Item"]).sample(1)[0]) == {Item}
