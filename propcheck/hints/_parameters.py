"""What a function's own type hints say."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary
from propcheck.hints._forms import split
from propcheck.hints._markers import has_marker
from propcheck.hints._registry import Registry
from propcheck.hints._resolve import generator_for
from propcheck.hints._scope import Names, names_around, signature_of
from propcheck.hints._site import NoGenerator, Site


def generator_for_parameter(
    function: Callable[..., Any], name: str, registry: Registry | None
) -> Arbitrary[Any]:
    """The generator for one parameter. No other hint is read, so none can get in the way."""
    hint = signature_of(function).parameters[name].annotation
    if hint is inspect.Parameter.empty:
        raise TypeError(
            f"Cannot generate the parameter {name!r}: it has no type hint.\n"
            f"Hint: add one, as in `{name}: int`."
        )
    return generator_for(hint, name, _names_of(function), registry)


def returns_bool(function: Callable[..., Any]) -> bool:
    """Whether the function is annotated `-> bool`, however that is spelt."""
    origin, args = split(_read(signature_of(function).return_annotation, function))
    return (args[0] if origin is Annotated else origin) in (bool, te.TypeGuard, te.TypeIs)


def names_a_generator(function: Callable[..., Any], name: str) -> bool:
    """Whether a parameter's hint is `Annotated` with a generator or one of propcheck's markers."""
    return has_marker(_read(signature_of(function).parameters[name].annotation, function))


def _read(hint: Any, function: Callable[..., Any]) -> Any:
    """One of the function's hints. One that cannot be evaluated says nothing."""
    try:
        return Site("", Registry(), _names_of(function)).read(hint)
    except NoGenerator:
        return None


def _names_of(function: Any) -> Names:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _names_of(function.func)
    if inspect.ismethod(function):
        return _names_of(function.__func__)
    return names_around(function if hasattr(function, "__qualname__") else type(function), {})
