"""What every generator is: a way to bind to a source, and the call that made it."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable, Sequence
from math import floor
from typing import Any, Generic, TypeAlias, TypeVar, get_origin

from propcheck.engine._source import Draw, Site, Source, Uniform
from propcheck.reporting._values import show

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Bind: TypeAlias = Callable[[Source], Draw[T]]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Generator(Generic[T_co]):
    __slots__ = ("_args", "_bind", "_method", "_options", "_receiver")

    def __init__(
        self, bind: Bind[T_co], receiver: Any, method: str, /, *args: Any, **options: Any
    ) -> None:
        """The rest is the call that made it, `receiver.method(*args, **options)`, for `repr`."""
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


def need_integer(call: str, name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(
            f"{call} needs an integer for {name}, but got {show(value)}.\n"
            f"Hint: pass a whole number, such as {name}=10."
        )
    return operator.index(value)


def need_count(call: str, name: str, value: object) -> int:
    if (count := need_integer(call, name, value)) < 0:
        raise ValueError(
            f"{call} needs {name} to be 0 or more, but got {show(count)}.\n"
            "Hint: check the calculation that produced it."
        )
    return count


def need_order(call: str, low: Any, high: Any) -> None:
    if low is not None and high is not None and low > high:
        raise ValueError(
            f"{call} needs a lower bound that is not above the upper one, "
            f"but got {show(low)} and {show(high)}.\nHint: swap them. Both are included."
        )


def any_of(items: Sequence[T], random: Uniform) -> T:
    """For the proposals of `Source.favour`, which are not choices."""
    return items[floor(random() * len(items))]


def site_of(what: str) -> Site:
    """Where the user's code is making a filter or a unique collection."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return Site(what, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)
