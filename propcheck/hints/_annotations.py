"""Reading type hints: taking them apart, and finding the names that they may use."""

import inspect
import re
import sys
import typing
from collections.abc import Callable, Iterator
from types import FrameType, NoneType, UnionType
from typing import Any, ForwardRef, NewType, TypeVar, TypeVarTuple, Union, get_args, get_origin

import typing_extensions as te

# `typing_extensions` has its own copy of a form on the Pythons where it adds to it.
ALIASES = (te.TypeAliasType, getattr(typing, "TypeAliasType", te.TypeAliasType))
UNPACKS = (typing.Unpack, te.Unpack)
QUALIFIERS = (typing.Final, te.Required, te.NotRequired, te.ReadOnly)
ARRAY_PACKAGES = ("numpy", "pandas")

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
    if type(hint) is type:
        return hint, ()
    pydantic = vars(hint).get("__pydantic_generic_metadata__") if isinstance(hint, type) else None
    if pydantic and pydantic["origin"]:
        return pydantic["origin"], pydantic["args"]
    origin = get_origin(hint)
    if origin is None:
        return (NoneType if hint is None else hint), ()
    return (Union if origin is UnionType else origin), get_args(hint)


def has_quotes(hint: Any) -> bool:
    """Whether some part of `hint` is a name that has yet to be looked up."""
    origin, args = (list, hint) if isinstance(hint, list) else split(hint)
    parts = () if origin is typing.Literal else args[:1] if origin is typing.Annotated else args
    return isinstance(hint, str | ForwardRef) or any(map(has_quotes, parts))


def parameters_of(generic: Any) -> tuple[Any, ...]:
    """The type variables of a generic class or alias."""
    parameters = getattr(generic, "__parameters__", ())
    return parameters if isinstance(parameters, tuple) else ()


def bind(generic: Any, args: tuple[Any, ...]) -> Bindings:
    """Pair the type variables of `generic` with the arguments that it was given, or defaults."""
    parameters = parameters_of(generic) if args else ()
    bindings: Bindings = {}
    for index, parameter in enumerate(parameters):
        is_variadic = isinstance(parameter, TypeVarTuple)
        count = max(0, len(args) - len(parameters) + index + 1) if is_variadic else 1
        given, args = args[:count], args[count:]
        if has_default(parameter) and not isinstance(parameter, typing.ParamSpec):
            # A default may name an earlier variable, also where Python has filled it in for us.
            given = tuple(substitute(arg, bindings) for arg in given or [parameter.__default__])
        if given or is_variadic:
            bindings[parameter] = given
    return bindings


def has_default(variable: Any) -> bool:
    return hasattr(variable, "has_default") and variable.has_default()


def substitute(hint: Any, bindings: Bindings) -> Any:
    """`hint` with its bound type variables replaced."""
    if isinstance(hint, TypeVar):
        return bindings.get(hint, (hint,))[0]
    # A bare generic class lists its own variables, which are not ours to fill.
    parameters = parameters_of(hint) if split(hint)[1] else ()
    if not any(parameter in bindings for parameter in parameters):
        return hint
    unbound = {p: (*p,) if isinstance(p, TypeVarTuple) else (p,) for p in parameters}
    return hint[tuple(arg for p in parameters for arg in bindings.get(p, unbound[p]))]


def package_of(cls: Any) -> str:
    return str(getattr(cls, "__module__", "")).partition(".")[0]


def qualified_name(cls: Any) -> str:
    """`"decimal.Decimal"`: a way to know a class without importing its package."""
    return f"{package_of(cls)}.{getattr(cls, '__qualname__', '')}"


def is_sentinel(hint: Any) -> bool:
    """Whether `hint` is an object such as pydantic's `MISSING`, which is its own only value."""
    return qualified_name(type(hint)).lower() in ("builtins.sentinel", "typing_extensions.sentinel")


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
    try:
        return re.sub(r"\b(?:[A-Za-z_]\w*\.(?:<locals>\.)?)+(?=[A-Za-z_])", "", repr(hint))
    except RecursionError:
        return f"{show_type(get_origin(hint))}[…]"


Names = dict[str, Any]

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def signature_of(function: Callable[..., Any]) -> inspect.Signature:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)

    def annotations_of(cls: type) -> dict[str, Any]:
        return get_annotations(cls, format=Format.FORWARDREF)

    def _evaluate_reference(reference: ForwardRef, names: Names) -> Any:
        return reference.evaluate(globals=names, locals=names)

else:
    signature_of = inspect.signature
    annotations_of = inspect.get_annotations

    def _evaluate_reference(reference: ForwardRef, names: Names) -> Any:
        return evaluate(reference.__forward_arg__, names)


def evaluate(hint: Any, names: Names) -> Any:
    """The type that a quoted or postponed hint stands for. Any other hint is returned as it is."""
    if isinstance(hint, ForwardRef):
        if hint.__forward_module__ and hint.__forward_module__ != names.get("__name__"):
            names = names | _module_names(hint.__forward_module__)
        return _evaluate_reference(hint, names)
    return eval(hint, names) if isinstance(hint, str) else hint


def names_around(owner: Any, outer: Names) -> Names:
    """The names that the hints of a class, function or alias may use.

    `outer` holds the names of whatever led here. They come last, and supply what the owner's
    module imports only under `TYPE_CHECKING`.
    """
    module = getattr(owner, "__globals__", None) or _module_names(owner.__module__)
    members = dict(vars(owner)) if isinstance(owner, type) else {}
    names = members | outer | _module_names("builtins") | module
    enclosing = getattr(owner, "__qualname__", "").split(".")[:-1]
    for depth, name in enumerate(enclosing, start=1):
        running = _running_locals(owner.__module__, ".".join(enclosing[:depth]))
        if running is None and isinstance(names.get(name), type):
            names |= _types_in(names[name])
            names = dict(vars(names[name])) | names
        names |= running or {}
    if inspect.isfunction(owner):
        return names | _closure(owner) | _type_parameters(owner)
    return names | {owner.__name__: owner} | _types_in(owner)


def caller_names() -> Names:
    """The names that the code calling into propcheck can see."""
    for frame in _frames():
        if not frame.f_globals.get("__name__", "").startswith("propcheck."):
            return frame.f_globals | dict(frame.f_locals)
    return {}


def _types_in(owner: Any) -> Names:
    # Only types hide a global name: the default in `date: date = None` must not.
    members = vars(owner) if isinstance(owner, type) else {}
    types = {name: value for name, value in members.items() if is_type_form(value)}
    return types | _type_parameters(owner)


def _type_parameters(owner: Any) -> Names:
    return {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}


def _module_names(module: str) -> Names:
    return vars(sys.modules[module]) if module in sys.modules else {}


def _closure(function: Any) -> Names:
    names = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # The enclosing function has not assigned it yet.
            continue
    return names


def _running_locals(module: str, qualified_name: str) -> Names | None:
    """Python keeps no link from a local class to its neighbours, but their frame may be live."""
    for frame in _frames():
        if (frame.f_globals.get("__name__"), frame.f_code.co_qualname) == (module, qualified_name):
            return dict(frame.f_locals)
    return None


def _frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back
