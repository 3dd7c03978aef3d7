"""What every generator is: a way to bind to a source, and the call that made it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType, MethodType
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar, get_origin

from propcheck._validate import not_callable
from propcheck.engine._source import Draw, Location, Skip, Source
from propcheck.probes._functions import PACKAGE
from propcheck.reporting._show import show

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Bind: TypeAlias = Callable[[Source], Draw[T]]

# While a `compose` function runs, the `draw` that it was given, for the public `draw` to call.
composing: ContextVar[Callable[[Any], Any] | None] = ContextVar("propcheck_draw", default=None)

MOST_ITEMS = 1_000_000  # that one collection may be required to have


class Quick:
    """A kind of generator that `flat_map` functions make anew for every draw.

    Such a generator only notes its arguments. Both functions take it and a source, and `draw` makes
    the same choices as the result of `bind`, in a third of the time that binding takes.
    """

    def __init__(
        self, bind: Callable[[Any, Source], Any], draw: Callable[[Any, Source], Any]
    ) -> None:
        self.bind, self.draw = bind, draw


class Generator(Generic[T_co]):
    __slots__ = ("_args", "_binding", "_method", "_options", "_quick", "_receiver", "_was_drawn")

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

        `repr` shows it, and `map` and `|` read it to make one step of a chain of themselves.
        """
        if bind is None or not method:
            raise not_callable(self, "a factory such as Gen.integer(0, 9), or from_type(int)")
        self._binding = bind
        self._receiver = receiver
        self._method = method
        self._args = args
        self._options = options
        self._quick: Quick | None = None  # those that have one skip `__init__`, and most of this
        self._was_drawn = False

    @property
    def _bind(self) -> Bind[T_co]:
        return MethodType(self._quick.bind, self) if self._quick else self._binding

    def _draw(self, source: Source) -> T_co:
        """One value, in the middle of a case."""
        value: T_co
        if quick := self._quick:
            value = quick.draw(self, source)
        elif self._was_drawn:
            # What was bound under `resize` must not hide that the check's own size matters.
            bind = self._binding
            value = source.bind_once((bind, source.size, source.size_was_used), bind)()
        else:
            self._was_drawn = True  # most are never drawn again, and would only fill the cache
            value = self._binding(source)()
        return value


def nothing(source: Source) -> Draw[Any]:
    """The generator with no values. Others know it by its identity, and pass over it."""

    def draw() -> NoReturn:
        raise Skip

    return draw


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


def users_frame() -> FrameType:
    """The innermost one that is not propcheck's."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.f_back
    return frame


def location_of(what: str) -> Location:
    """Where the user's code is making a filter or a unique collection."""
    frame = users_frame()
    return Location(what, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)
