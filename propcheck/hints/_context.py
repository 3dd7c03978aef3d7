"""Where in a type the resolver stands, and what it has met on the way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ForwardRef, NamedTuple

from propcheck.generators._arbitrary import Arbitrary
from propcheck.hints._annotations import (
    Bindings,
    Names,
    evaluate,
    names_around,
    show_type,
    substitute,
)
from propcheck.hints._constraints import Config
from propcheck.hints._registry import Registry

Resolve = Callable[[Any, "Context"], Arbitrary[Any]]


class NoGenerator(Exception):
    """Some part of a type cannot be generated. The user sees it as a `TypeError`."""


def how_to_supply(name: str) -> str:
    return (
        f"give it a generator, with Annotated[{name}, generator], "
        f"Registry().register({name}, generator) or a classmethod __arbitrary__."
    )


@dataclass(eq=False)
class _Part:
    """A part of a type. It has a finite value if some part in each of its `needs` has one."""

    needs: list[list[_Part]] = field(default_factory=list)


@dataclass(eq=False)
class _Definition:
    """A class or alias: the only things through which a type can contain itself."""

    key: object
    part: _Part
    generator: Arbitrary[Any] = field(init=False)
    if_endless: NoGenerator | None = None


class Context(NamedTuple):
    """One place in a type. All contexts of a type share their `parts` and `definitions`."""

    path: str
    registry: Registry
    names: Names
    bindings: Bindings
    part: _Part
    parts: list[_Part]
    definitions: list[_Definition]
    owner: Any = None  # What `Self` means here.
    hashed: bool = False  # The value will be a set's item or a dict's key.
    config: Config = None

    @staticmethod
    def start(path: str, registry: Registry | None, names: Names) -> Context:
        return Context(path, registry or Registry(), names, {}, _Part(), [], [])

    def at(self, step: str, *, hashed: bool = False) -> Context:
        """One step further in."""
        return self._replace(path=self.path + step, hashed=hashed)

    def optional(self) -> Context:
        """This context, for something that a value can do without."""
        part = _Part()
        self.parts.append(part)
        return self._replace(part=part)

    def alternatives(self, count: int) -> list[Context]:
        """A context for each of several things, of which a value needs one."""
        contexts = [self.optional() for _ in range(count)]
        self.part.needs.append([context.part for context in contexts])
        return contexts

    def inside(self, definition: Any, bindings: Bindings) -> Context:
        """This context, reading hints as the class or alias `definition` does."""
        return self._replace(names=names_around(definition, self.names), bindings=bindings)

    def read(self, hint: Any) -> Any:
        """The type that `hint` means here, with quotes removed and type variables filled in."""
        for _ in range(2):  # A quoted hint that is also postponed has two layers.
            if isinstance(hint, str | ForwardRef):
                with self.evaluating(hint):
                    hint = evaluate(hint, self.names)
        return substitute(hint, self.bindings)

    def once(
        self, key: object, hint: Any, build: Callable[[Context], Arbitrary[Any]]
    ) -> Arbitrary[Any]:
        """`build`'s generator, built once for each key, so that a type may refer to itself."""
        key = key, self.config
        known = next((known for known in self.definitions if known.key == key), None)
        if known is None:
            (context,) = self.alternatives(1)
            self.definitions.append(new := _Definition(key, context.part))
            new.generator = build(context)
            return new.generator
        self.part.needs.append([known.part])
        if hasattr(known, "generator"):
            return known.generator
        known.if_endless = self.error(
            hint,
            "it has no base case, so every value would have to contain another",
            "let it end, with `| None`, another member of a union or a collection that can be "
            "empty.",
        )
        return Arbitrary.lazy(lambda: known.generator)

    def require_base_cases(self) -> None:
        """Raise if a type met so far cannot help containing itself."""
        finite: set[_Part] = set()
        while found := [
            part
            for part in self.parts
            if part not in finite and not any(map(finite.isdisjoint, part.needs))
        ]:
            finite.update(found)
        for definition in reversed(self.definitions):
            if definition.if_endless and definition.part not in finite:
                raise definition.if_endless

    def place(self, hint: Any) -> str:
        """As in " at order.lines[…]", or nothing if the path is only the name of `hint`."""
        return "" if self.path == show_type(hint) else f" at {self.path}"

    def error(self, hint: Any, reason: str, advice: str = "") -> NoGenerator:
        """The error to raise when `hint` cannot be generated here.

        The reason may be the whole message of another error, with advice of its own that is better.
        """
        name = show_type(hint)
        if "\nHint: " not in reason:
            reason += f".\nHint: {advice or how_to_supply(name)}"
        return NoGenerator(f"Cannot generate {name}{self.place(hint)}: {reason}")

    @contextmanager
    def evaluating(self, hint: Any) -> Iterator[None]:
        """Add the path to whatever goes wrong while Python evaluates a hint."""
        try:
            yield
        except NameError as error:
            raise self.error(
                hint,
                str(error).partition("\n")[0],
                "the name must exist at run time. Import it outside `if TYPE_CHECKING:`, or "
                "define it at the top level of its module.",
            ) from None
        except (AttributeError, SyntaxError, TypeError, ValueError, re.error) as error:
            raise self.error(hint, str(error), "correct the type hint.") from error
