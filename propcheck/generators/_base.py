"""What every generator is: a way to bind to a source, and the call that made it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeAlias, TypeVar, get_origin

from propcheck._validate import no_attribute, not_callable
from propcheck.engine._source import Draw, Location, Skip, Source
from propcheck.reporting._show import show
from propcheck.reporting._traceback import PACKAGE

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Bind: TypeAlias = Callable[[Source], Draw[T]]

# While a `compose` function runs, the `draw` that it was given, for the public `draw` to call.
composing: ContextVar[Callable[[Any], Any] | None] = ContextVar("propcheck_draw", default=None)

MOST_ITEMS = 1_000_000  # that one collection may be required to have


class Generator(Generic[T_co]):
    __slots__ = ("_args", "_bind", "_method", "_once", "_options", "_receiver")

    def __init__(
        self,
        bind: Bind[T_co] | None = None,
        receiver: Any = None,
        method: str = "",
        /,
        *args: Any,
        **options: Any,
    ) -> None:
        """The rest is the call that made it, `receiver.method(*args, **options)`.

        That is for `repr`, but not only: `map` and `|` read it too.
        """
        if bind is None or not method:
            raise not_callable(self, "a factory such as Gen.integer(0, 9), or from_type(int)")
        self._bind = bind
        self._receiver = receiver
        self._method = method
        self._args = args
        self._options = options
        # The small generators that `flat_map` functions make anew for every draw have this: it
        # draws one value without binding, in a third of the time, and with the same choices.
        self._once: Callable[[Source], T_co] | None = None

    def _draw(self, source: Source) -> T_co:
        """One value, in the middle of a case."""
        if once := self._once:
            return once(source)
        # What was bound under `resize` must not hide that the check's own size matters.
        bind = self._bind
        value: T_co = source.bind_once((bind, source.size, source.size_was_used), bind)()
        return value


def nothing(source: Source) -> Draw[Any]:
    """The generator with no values. Others know it by its identity, and pass over it."""

    def draw() -> NoReturn:
        raise Skip

    return draw


class _Constructor(classmethod):  # type: ignore[type-arg]
    """A static or class method that an instance refuses, since `a.one_of(b)` would drop `a`."""

    def __init__(self, name: str, method: Any) -> None:
        super().__init__(method.__func__)
        self._name, self._method = name, method

    def __get__(self, instance: object, owner: Any = None) -> Any:
        if instance is None:
            return self._method.__get__(None, owner)
        name = self._name

        def refuse(*args: object, **options: object) -> NoReturn:
            raise TypeError(
                f"{name} makes a new generator, and would ignore the one it was called on: "
                f"{instance!r}.\nHint: call {owner.__name__}.{name}(...), "
                "and pass it every generator that it needs."
            )

        return refuse


# What to write for the names in Vavr and Hypothesis that have no namesake here.
_INSTEAD = {
    "apply": "use .sample(n, size=size) to get values",
    "distinct": "use Arbitrary.list(generator, unique=True)",
    "distinctBy": "use Arbitrary.list(generator, unique_by=key)",
    "example": "use .sample(1)[0]",
    "flatmap": "propcheck calls it flat_map",
    "intersperse": "draw a list of Gen.tuple(a, b), and flatten it with .map()",
    "localDateTime": "propcheck calls it Gen.datetime",
    "ofAll": "every Gen is an Arbitrary already, and Gen.choose(values) picks one of some values",
}


def missing(owner: object, name: str) -> AttributeError:
    error = no_attribute(owner, name)
    subclasses: list[type] = owner.__subclasses__() if isinstance(owner, type) else []
    homes = [f"it is {cls.__name__}.{name}" for cls in subclasses if name in vars(cls)]
    if hint := _INSTEAD.get(name, "".join(homes[:1])):
        error.args = (f"{str(error).splitlines()[0]}\nHint: {hint}.",)
    return error


class GeneratorClass(type):
    """The metaclass of the public generators, which is there to explain mistakes."""

    def __init__(cls, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, member in list(vars(cls).items()):
            if isinstance(member, staticmethod | classmethod) and not name.startswith("_"):
                setattr(cls, name, _Constructor(name, member))

    @property
    def _class(cls) -> Any:
        return cls

    if not TYPE_CHECKING:  # or type checkers would take any name for an attribute

        def __getattr__(cls, name):
            raise AttributeError(name) if name.startswith("_") else missing(cls, name)


def need_generator(call: str, value: object, role: str = "a generator") -> Bind[Any]:
    """The value's `bind`, or an error that guesses what was meant."""
    if isinstance(value, Generator):
        return value._bind
    if isinstance(value, list | tuple) and value and all(isinstance(v, Generator) for v in value):
        hint = "pass the generators one by one, or unpack them with *."
    elif isinstance(value, list | tuple | set | frozenset | range | str):
        hint = "Gen.choose(values) picks one of some values, and Gen.of(value) is a constant."
    elif isinstance(value, type) or get_origin(value):
        hint = "from_type(T) gives the generator for a type."
    elif callable(value):
        hint = f"call it, as in {getattr(value, '__qualname__', 'function')}()."
    else:
        hint = "Gen.of(value) is a constant."
    raise TypeError(f"{call} needs {role}, but got {show(value)}.\nHint: {hint}")


def need_function(call: str, value: object) -> None:
    if not callable(value):
        hint = (
            "a generator cannot be called. To return one, wrap it in a lambda."
            if isinstance(value, Generator)
            else "pass the function itself, or a lambda, without calling it."
        )
        raise TypeError(f"{call} needs a function, but got {show(value)}.\nHint: {hint}")


def out_of_order(call: str, low: object, high: object) -> ValueError:
    return ValueError(
        f"{call} needs a lower bound that is not above the upper one, "
        f"but got {show(low)} and {show(high)}.\nHint: swap them. Both are included."
    )


def need_order(call: str, low: Any, high: Any) -> None:
    if low is not None and high is not None and low > high:
        raise out_of_order(call, low, high)


def location_of(what: str) -> Location:
    """Where the user's code is making a filter or a unique collection."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.f_back
    return Location(what, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)
