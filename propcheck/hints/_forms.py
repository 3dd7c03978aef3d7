"""Taking type hints apart."""

import re
import typing
from types import NoneType, UnionType
from typing import Any, ForwardRef, NewType, TypeVar, TypeVarTuple, Union, get_args, get_origin

import typing_extensions as te

# `typing_extensions` has its own copy of a form on the Pythons where it adds to it.
ALIASES = (te.TypeAliasType, getattr(typing, "TypeAliasType", te.TypeAliasType))
UNPACKS = (typing.Unpack, te.Unpack)
QUALIFIERS = (typing.Final, te.Required, te.NotRequired, te.ReadOnly)

Bindings = dict[Any, tuple[Any, ...]]
"""What each type variable stands for: one type, or any number of them for a `*Ts`."""


def is_type_form(value: object) -> bool:
    """Whether `value` spells a type, as `int`, `list[int]` and `int | None` do."""
    return value is not typing.Annotated and (
        isinstance(value, (type, NewType, TypeVar, *ALIASES))
        or get_origin(value) is not None
        or value is typing.LiteralString
    )


def split(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """The generic type and its arguments, alike for `List[int]` and `list[int]`."""
    pydantic = vars(hint).get("__pydantic_generic_metadata__") if isinstance(hint, type) else None
    if pydantic and pydantic["origin"]:
        return pydantic["origin"], pydantic["args"]
    origin = get_origin(hint)
    if origin is None:
        return (NoneType if hint is None else hint), ()
    return (Union if origin is UnionType else origin), get_args(hint)


def parameters_of(generic: Any) -> tuple[Any, ...]:
    """The type variables of a generic class or alias."""
    parameters = getattr(generic, "__parameters__", ())
    return parameters if isinstance(parameters, tuple) else ()


def bind(generic: Any, args: tuple[Any, ...]) -> Bindings:
    """Pair the type variables of `generic` with the arguments that it was given."""
    parameters = parameters_of(generic)
    bindings: Bindings = {}
    for parameter in parameters if args else ():
        count = len(args) - len(parameters) + len(bindings) + 1
        count = count if isinstance(parameter, TypeVarTuple) else 1
        bindings[parameter], args = args[:count], args[count:]
    return {p: given for p, given in bindings.items() if given or isinstance(p, TypeVarTuple)}


def substitute(hint: Any, bindings: Bindings) -> Any:
    """`hint` with its bound type variables replaced."""
    if isinstance(hint, TypeVar):
        return bindings.get(hint, (hint,))[0]
    # A bare generic class lists its own variables, which are not ours to fill.
    parameters = parameters_of(hint) if split(hint)[1] else ()
    if not any(parameter in bindings for parameter in parameters):
        return hint
    return hint[tuple(arg for p in parameters for arg in bindings.get(p, (p,)))]


def qualified_name(cls: Any) -> str:
    """`"decimal.Decimal"`: a way to know a class without importing its package."""
    package = str(getattr(cls, "__module__", "")).partition(".")[0]
    return f"{package}.{getattr(cls, '__qualname__', '')}"


def show_type(hint: Any) -> str:
    """A hint as its author would write it, without module names."""
    if isinstance(hint, str | ForwardRef):
        return getattr(hint, "__forward_arg__", str(hint))
    if isinstance(hint, type):
        return hint.__name__
    if get_origin(hint) is typing.Annotated:
        return show_type(hint.__origin__)
    if not is_type_form(hint):
        return repr(hint).removeprefix("typing.")
    return re.sub(r"\b(?:[A-Za-z_]\w*\.(?:<locals>\.)?)+(?=[A-Za-z_])", "", repr(hint))
