"""What every generator is: a way to bind to a source, and the call that made it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Generic, TypeAlias, TypeVar, get_origin

from propcheck._validate import not_callable
from propcheck.engine._source import Draw, Location, Source
from propcheck.reporting._show import show
from propcheck.reporting._traceback import PACKAGE

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Bind: TypeAlias = Callable[[Source], Draw[T]]

# While a `compose` function runs, the `draw` that it was given, for the public `draw` to call.
composing: ContextVar[Callable[[Any], Any] | None] = ContextVar("propcheck_draw", default=None)


class Generator(Generic[T_co]):
    __slots__ = ("_args", "_bind", "_method", "_options", "_receiver")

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

        That is for `repr`, but not only: `map`, `|` and the generators in `_quick.py` read it too.
        """
        if bind is None or not method:
            raise not_callable(self, "a factory such as Gen.integer(0, 9), or from_type(int)")
        self._bind = bind
        self._receiver = receiver
        self._method = method
        self._args = args
        self._options = options

    def _draw(self, source: Source) -> T_co:
        """One value, from a generator that was made in the middle of a case."""
        return self._bind(source)()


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


def need_order(call: str, low: Any, high: Any) -> None:
    if low is not None and high is not None and low > high:
        raise ValueError(
            f"{call} needs a lower bound that is not above the upper one, "
            f"but got {show(low)} and {show(high)}.\nHint: swap them. Both are included."
        )


def location_of(what: str) -> Location:
    """Where the user's code is making a filter or a unique collection."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame = frame.f_back
    return Location(what, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)
