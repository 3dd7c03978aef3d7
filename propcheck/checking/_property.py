"""The fluent way to state a property."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    NoReturn,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    TypeVarTuple,
    overload,
)

from propcheck._validate import need_name, no_attribute, not_callable
from propcheck.checking._checkable import Checkable
from propcheck.checking._predicate import PropertySubject, Statement, parameter_names
from propcheck.checking._proof import prove
from propcheck.checking._result import CheckResult
from propcheck.checking._subject import Options, Stage
from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._base import Bind, need_function
from propcheck.generators._given_values import kept
from propcheck.reporting._show import show

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from propcheck.hints._registry import Registry


class _NumpyBool(Protocol):
    def __bool__(self) -> bool: ...
    @property
    def dtype(self) -> object: ...


Ts = TypeVarTuple("Ts")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
G = TypeVar("G")
H = TypeVar("H")
Values: TypeAlias = "Arbitrary[A] | TypeForm[A]"
Truth: TypeAlias = bool | _NumpyBool | Awaitable[bool | _NumpyBool]

# Asking for one of these too early or too late is a slip that deserves advice.
_CHAIN = {
    *("for_all", "forAll", "such_that", "suchThat", "asserting"),
    *("implies", "example", "classify", "cover", "and_", "or_"),
    *("check", "check_async", "prove"),
    *("assert_satisfied", "assert_falsified", "assert_erroneous"),
    *("is_satisfied", "is_exhausted", "is_falsified", "is_erroneous"),
}


class _Link:
    """One link of the chain from `Property.def_` to `check`, holding what has been said so far."""

    __slots__ = ("_statement",)
    _advice: ClassVar[str]  # what may come next

    def __init__(self, statement: Statement) -> None:
        if not isinstance(statement, Statement):
            raise not_callable(self, "Property.def_(name).for_all(...).such_that(...)")
        self._statement = statement

    def __bool__(self) -> NoReturn:
        raise TypeError(f"An unfinished property is neither true nor false.\nHint: {self._advice}")

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in _CHAIN:
                raise AttributeError(
                    f"A property has no {name} at this point.\nHint: {self._advice}"
                )
            raise no_attribute(self, name)


def _bind_of(value: object) -> Bind[Any]:
    if not isinstance(value, Arbitrary):
        from propcheck.hints._resolve import as_generator

        return as_generator("for_all", value)._bind
    return value._bind


class Property(_Link):
    """The start of a property: `Property.def_(name).for_all(...).such_that(...)`."""

    __slots__ = ()
    _advice = "next comes .for_all(...), with a generator for each argument of the predicate."

    @staticmethod
    def def_(name: str) -> Property:
        """Name a property."""
        return Property(Statement(need_name("Property.def_", name)))

    @staticmethod
    def of(
        function: Callable[..., object],
        *,
        name: str | None = None,
        registry: Registry | None = None,
    ) -> AnyClaim:
        """A property whose generators come from the function's type hints.

        Parameters with a default keep it. The function may return `None`, unless it is annotated
        `-> bool`.
        """
        from propcheck.hints._resolve import generator_for_parameter, returns_bool

        need_function("Property.of", function)
        wanted = [
            parameter
            for parameter in inspect.signature(function).parameters.values()
            if parameter.default is parameter.empty
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        if not wanted:
            raise TypeError(
                f"Property.of has nothing to generate for {show(function)}.\n"
                "Hint: give it a parameter with a type hint and no default."
            )
        names = [parameter.name for parameter in wanted]
        binds = [generator_for_parameter(function, each, registry)._bind for each in names]
        positional = sum(parameter.kind is not parameter.KEYWORD_ONLY for parameter in wanted)

        def with_keywords(*args: object) -> object:
            return function(
                *args[:positional], **dict(zip(names[positional:], args[positional:], strict=True))
            )

        stage = Stage(
            function if positional == len(names) else with_keywords, not returns_bool(function)
        )
        options = Options(parameters=names, code=[function], watched=function)
        name = getattr(function, "__name__", "property") if name is None else name
        return AnyClaim(Statement(need_name("Property.of", name), binds, [stage], options=options))

    @overload
    def for_all(self) -> ForAll[()]: ...
    @overload
    def for_all(self, a: Values[A], /) -> ForAll[A]: ...
    @overload
    def for_all(self, a: Values[A], b: Values[B], /) -> ForAll[A, B]: ...
    @overload
    def for_all(self, a: Values[A], b: Values[B], c: Values[C], /) -> ForAll[A, B, C]: ...
    @overload
    def for_all(
        self, a: Values[A], b: Values[B], c: Values[C], d: Values[D], /
    ) -> ForAll[A, B, C, D]: ...
    @overload
    def for_all(
        self, a: Values[A], b: Values[B], c: Values[C], d: Values[D], e: Values[E], /
    ) -> ForAll[A, B, C, D, E]: ...
    @overload
    def for_all(
        self, a: Values[A], b: Values[B], c: Values[C], d: Values[D], e: Values[E], f: Values[F], /
    ) -> ForAll[A, B, C, D, E, F]: ...
    @overload
    def for_all(
        self,
        a: Values[A],
        b: Values[B],
        c: Values[C],
        d: Values[D],
        e: Values[E],
        f: Values[F],
        g: Values[G],
        /,
    ) -> ForAll[A, B, C, D, E, F, G]: ...
    @overload
    def for_all(
        self,
        a: Values[A],
        b: Values[B],
        c: Values[C],
        d: Values[D],
        e: Values[E],
        f: Values[F],
        g: Values[G],
        h: Values[H],
        /,
    ) -> ForAll[A, B, C, D, E, F, G, H]: ...
    @overload
    def for_all(self, *generators: Values[Any]) -> AnyForAll: ...
    def for_all(self, *generators: object) -> ForAll[*tuple[Any, ...]]:
        """Say where each argument comes from: a generator, or a type such as `list[int]`."""
        if not isinstance(self, Property):
            raise TypeError(
                "for_all was called on the class Property, so the property has no name.\n"
                'Hint: start with Property.def_("what should hold").for_all(...).'
            )
        return ForAll(self._statement._replace(binds=[*map(_bind_of, generators)]))

    forAll = for_all


class ForAll(_Link, Generic[*Ts]):
    """A property that has its generators, and needs its predicate."""

    __slots__ = ()
    _advice = "it has its generators. Next comes .such_that(predicate) or .asserting(body)."

    def such_that(self, predicate: Callable[[*Ts], Truth]) -> Claim[*Ts]:
        """The predicate must return `True` for every input."""
        return self._claim("such_that", Stage(predicate, may_return_none=False))

    def asserting(self, body: Callable[[*Ts], object]) -> Claim[*Ts]:
        """The body uses `assert`, and returns nothing."""
        return self._claim("asserting", Stage(body, may_return_none=True))

    suchThat = such_that

    def _claim(self, call: str, stage: Stage) -> Claim[*Ts]:
        names = parameter_names(call, stage.function, len(self._statement.binds))
        return Claim(self._statement._replace(stages=[stage], options=Options(parameters=names)))


class Claim(Checkable, _Link, Generic[*Ts]):
    """A single property, ready to check. Each method returns a new one."""

    __slots__ = ()
    _advice = (
        "it has its predicate. Add another with .implies(...), or call .check() for the result."
    )

    def __repr__(self) -> str:
        return f"<Property {show(self._statement.name)}>"

    def _subject(self) -> PropertySubject:
        return PropertySubject(self._statement)

    def _with(self, **changes: Any) -> Self:
        return type(self)(self._statement._replace(**changes))

    def _with_options(self, **changes: Any) -> Self:
        return self._with(options=self._statement.options._replace(**changes))

    def implies(self, postcondition: Callable[[*Ts], Truth]) -> Self:
        """Make the predicate so far a precondition. Inputs that it rejects count as skipped."""
        parameter_names("implies", postcondition, len(self._statement.binds))
        return self._with(
            stages=[*self._statement.stages, Stage(postcondition, may_return_none=False)]
        )

    def example(self, *args: *Ts) -> Self:
        """Always try these arguments first, on top of `tries`. They are not shrunk."""
        if len(args) != len(names := self._statement.options.parameters):
            raise TypeError(
                f"example needs a value for each of {', '.join(names)}, but got {show(args)}.\n"
                "Hint: pass one example in each call, with its values as separate arguments."
            )
        return self._with_options(
            examples=[*self._statement.options.examples, kept("example", args)]
        )

    def classify(self, f: Callable[[*Ts], object]) -> Self:
        """Count each case under the label that `f` returns for it, or under none for `None`."""
        parameter_names("classify", f, len(self._statement.binds))
        return self._with(classifiers=[*self._statement.classifiers, f])

    def cover(self, label: str, at_least: float = 0.1) -> Self:
        """Be erroneous if clearly less than this share of the tested cases has the label."""
        if not isinstance(label, str):
            raise TypeError(
                f"cover needs a label, but got {show(label)}.\n"
                'Hint: give the text that classify or label() uses, as in cover("empty", 0.1).'
            )
        is_number = isinstance(at_least, int | float) and not isinstance(at_least, bool)
        if not is_number or not 0 <= at_least <= 1:
            raise (ValueError if is_number else TypeError)(
                f"cover got at_least={show(at_least)}.\n"
                "Hint: give a share from 0 to 1, such as 0.1 for 10%."
            )
        return self._with_options(covers={**self._statement.options.covers, label: at_least})

    def prove(self, size: int | None = None, *, limit: int = 1_000_000) -> CheckResult:
        """Try every input, simplest first. If all pass, the result `is_proved`.

        Generators that depend on the size need one. The result is erroneous if there are more than
        `limit` inputs, as there always are with floats or unbounded integers.
        """
        return prove(self._subject(), size, limit)


# Where the arguments' types are unknown. No lambda fits `Callable[[*tuple[Any, ...]], ...]`.
if TYPE_CHECKING:

    class AnyForAll(ForAll[*tuple[Any, ...]]):
        def such_that(self, predicate: Callable[..., Truth]) -> AnyClaim: ...
        def suchThat(self, predicate: Callable[..., Truth]) -> AnyClaim: ...
        def asserting(self, body: Callable[..., object]) -> AnyClaim: ...

    class AnyClaim(Claim[*tuple[Any, ...]]):
        def implies(self, postcondition: Callable[..., Truth]) -> Self: ...
        def classify(self, f: Callable[..., object]) -> Self: ...

else:
    AnyForAll, AnyClaim = ForAll, Claim
