"""From a type hint to its generator."""

from __future__ import annotations

import enum
import inspect
import operator
import re
import typing
from collections import abc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import InitVar, replace
from functools import lru_cache, partial, reduce
from importlib import import_module
from types import NoneType
from typing import Annotated, Any, ForwardRef, Literal, NewType, TypeVar, Union, get_args, overload

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary, Gen, only_some
from propcheck.generators._base import need_generator
from propcheck.hints._annotations import (
    ALIASES,
    ARRAY_PACKAGES,
    QUALIFIERS,
    Names,
    bind,
    caller_names,
    has_default,
    has_quotes,
    is_sentinel,
    is_type_form,
    names_around,
    package_of,
    parameters_of,
    qualified_name,
    show_type,
    signature_of,
    split,
)
from propcheck.hints._classes import record
from propcheck.hints._constraints import (
    BOUNDS,
    LENGTHS,
    MOMENTS,
    UNIVERSAL,
    Constraint,
    Constraints,
    configured,
    constraints_in,
    keep,
    not_replaced,
    with_whole_digits,
)
from propcheck.hints._containers import CONTAINERS, container
from propcheck.hints._context import Context, NoGenerator
from propcheck.hints._markers import Exclude, Extra, Filter, flattened, has_marker
from propcheck.hints._registry import Entry, Registry
from propcheck.hints._scalars import SCALARS, array_scalars, edges
from propcheck.reporting._show import show

T = TypeVar("T")
_LONG_TEXT = 50  # half the default size
_NATIVE = ("builtins", "collections", "datetime", "decimal", "fractions")
_ANY_SCALAR = None | bool | int | float | str | bytes


@overload
def from_type(tp: type[T], *, registry: Registry | None = None) -> Arbitrary[T]: ...
@overload
def from_type(tp: te.TypeForm[T], *, registry: Registry | None = None) -> Arbitrary[T]: ...
@overload
def from_type(tp: object, *, registry: Registry | None = None) -> Arbitrary[Any]: ...
def from_type(tp: object, *, registry: Registry | None = None) -> Arbitrary[Any]:
    """The generator for a type: `from_type(dict[str, list[int]])`, `from_type(Order)`.

    For each part of the type the nearest source wins: `Annotated`, the registry, the class's
    `__arbitrary__`, the built-in rules. A part with no generator raises `TypeError` here, with
    the path to it.
    """
    return generator_for(tp, show_type(tp), caller_names(), registry)


def as_generator(call: str, value: Any) -> Arbitrary[Any]:
    """`value` if it is a generator, or else the generator for the type that it spells."""
    if isinstance(value, Arbitrary):
        return value
    if not is_type_form(value):
        need_generator(call, value, "generators or types")
    try:
        # `int | str` equals `str | int`, but their choices mean different values.
        return _remembered(value, repr(value)) or from_type(value)
    except (TypeError, RecursionError):
        pass  # It cannot be hashed, or else it is refused again, with no chain of errors.
    return from_type(value)


@lru_cache(maxsize=256)
def _remembered(hint: Any, spelling: str) -> Arbitrary[Any] | None:
    """For `draw(int)`, which asks in every case. What a quoted name means depends on who asks."""
    return None if has_quotes(hint) else from_type(hint)


def generator_for(hint: Any, path: str, names: Names, registry: Registry | None) -> Arbitrary[Any]:
    """The generator for a hint that was written among `names`. Errors call the value `path`."""
    if not isinstance(registry, Registry | None):
        raise TypeError(
            f"registry must be a Registry, but got {registry!r}.\n"
            "Hint: make one with Registry().register(T, generator)."
        )
    context = Context.start(path, registry, names)
    try:
        generator = _resolve(hint, context)
        context.require_base_cases()
    except NoGenerator as error:
        raise TypeError(str(error)) from error.__cause__
    except RecursionError:
        advice = "an __arbitrary__ that needs its own class must wrap that in Arbitrary.lazy."
        reason = "its definition never ends, or is nested more deeply than Python's stack allows"
        raise TypeError(str(context.error(hint, reason, advice))) from None
    return generator


def _resolve(
    hint: Any, context: Context, constraints: tuple[Constraint, ...] = ()
) -> Arbitrary[Any]:
    if isinstance(hint, str | ForwardRef):
        scope = (context.names.get("__name__"), context.owner, context.bindings)
        key = (show_type(hint), scope, context.hashed, constraints)
        return context.once(key, hint, lambda here: _resolve(here.read(hint), here, constraints))
    if isinstance(hint, InitVar):
        return _resolve(context.read(hint.type), context, constraints)
    if _is_owner(hint, context):
        return _resolve(context.owner, context, constraints)
    if is_sentinel(hint):
        return Gen.of(hint)
    if not (is_type_form(hint) or hint is None):
        raise context.error(
            hint,
            "it is not a type with values",
            "give a type such as int or list[str]. A generator goes in Annotated[T, generator].",
        )
    origin, args = split(hint)
    if (supplied := _supplied(hint, context, constraints)) is not None:
        return _constrain(supplied, hint, Constraints(constraints), context)
    if package_of(origin) in ARRAY_PACKAGES and (made := _array(hint, context, constraints)):
        return made
    if origin is Annotated:
        return _annotated(args[0], args[1:], context, constraints)
    if origin is Union:
        return _union(args, context, constraints)
    if origin in QUALIFIERS:
        return _resolve(args[0], context, constraints)
    if isinstance(origin, ALIASES):
        return _alias(hint, context, constraints)
    if isinstance(hint, NewType):
        return _resolve(hint.__supertype__, context, constraints)
    if isinstance(hint, TypeVar):
        return _type_variable(hint, context, constraints)
    if hint is typing.LiteralString:
        return _resolve(str, context, constraints)
    if moment := MOMENTS.get(qualified_name(hint)):
        return _annotated(moment[0], (hint,), context, constraints)
    return _built_in(hint, Constraints(constraints), context)


def _is_owner(hint: Any, context: Context) -> bool:
    """Whether `hint` is `Self`, or pydantic's stand-in for a generic model inside itself."""
    if qualified_name(type(hint)) == "pydantic.PydanticRecursiveRef":
        return f":{id(split(context.owner)[0])}[" in hint.type_ref
    return hint is typing.Self and context.owner is not None


def _supplied(
    hint: Any, context: Context, constraints: tuple[Constraint, ...]
) -> Arbitrary[Any] | None:
    """The user's own generator for `hint`, from the registry or the class."""
    origin, args = split(hint)
    # `Annotated` is nearer than a registry, so a bound or a length on a built-in type wins.
    if any(constraint.kind in _kinds_narrowing(origin) for constraint in constraints):
        return None
    entry: Entry | None = context.registry._find(hint)
    source = "its function in the registry"
    if entry is None and isinstance(origin, type):
        entry, source = getattr(origin, "__arbitrary__", None), "its __arbitrary__"
    if entry is None or isinstance(entry, Arbitrary):
        return entry
    parameters = signature_of(entry).parameters.values() if callable(entry) else None
    if parameters is None or (parameters and not (args or _arity(origin))):
        raise context.error(
            hint, f"{source} cannot be called", "make it a @classmethod that takes only cls."
        )
    args = (args or (Any,) * _arity(origin)) if parameters else ()
    here = context.optional().at("[…]")
    generator = entry(*(_resolve(arg, here) for arg in args if arg is not ...))
    if not isinstance(generator, Arbitrary):
        raise context.error(
            hint,
            f"{source} returned {generator!r}",
            "return a generator, such as Gen.build(cls, ...).",
        )
    return generator


def _arity(origin: Any) -> int:
    if origin in CONTAINERS:
        return 2 if issubclass(origin, abc.Mapping) else 1
    return len(parameters_of(origin))


def _annotated(
    hint: Any, metadata: tuple[Any, ...], context: Context, constraints: tuple[Constraint, ...]
) -> Arbitrary[Any]:
    with context.evaluating(hint):
        own = [*constraints_in(metadata, context.config)]
        if _has_one_schema(hint):
            own = not_replaced(own, constraints)
        constraints = with_whole_digits((*constraints, *own))
        metadata = tuple(flattened(metadata))
    for marker in metadata:
        _refuse_near_miss(marker, hint, context)
    generators = [marker for marker in metadata if isinstance(marker, Arbitrary)]
    if generators and context.config is not None:  # The model checks what we cannot.
        constraints = tuple(each for each in constraints if each.is_understood)
    for constraint in constraints:
        if not constraint.is_understood:
            raise context.error(
                hint,
                f"the constraint {constraint} is not one that propcheck knows",
                "use a generator that meets it, in its place or for the whole class.",
            )
    if generators:
        generator = _constrain(generators[-1], hint, Constraints(constraints), context)
    else:
        generator = _resolve(hint, context, constraints)
    if extras := [value for m in metadata if isinstance(m, Extra) for value in m.values]:
        generator = generator.extra(*extras)
    for marker in metadata:
        if isinstance(marker, Exclude) and marker.values:
            generator = generator.exclude(*marker.values)
        elif isinstance(marker, Filter):
            generator = generator.filter(marker.predicate)
    return generator


def _has_one_schema(hint: Any) -> bool:
    """Whether pydantic writes limits into the type's own schema. On others it tests each."""
    origin, args = split(hint)
    if origin is Annotated or (origin is Union and len(args) == 2 and NoneType in args):
        return _has_one_schema(next(arg for arg in args if arg is not NoneType))
    return package_of(origin) in _NATIVE and not inspect.isabstract(origin)


def _refuse_near_miss(marker: Any, hint: Any, context: Context) -> None:
    """Unknown metadata is ignored, which would hide these slips."""
    if isinstance(marker, range):
        raise context.error(
            hint, f"{marker} is not a marker", "use Range, or Gen.choose(range(...))."
        )
    if isinstance(marker, set | frozenset):
        raise context.error(hint, f"{show(marker)} is not a marker", "use Gen.choose({...}).")
    if isinstance(marker, Extra | Exclude) and not _holds_others(hint):
        for value in marker.values:
            if type(value) in (list, tuple, set, frozenset, range):
                problem = f"{marker!r} takes its {type(value).__name__} as one value"
                raise context.error(hint, problem, "unpack it with *.")
    package, _, name = qualified_name(marker).partition(".")
    if package == "propcheck" and (isinstance(marker, type) or inspect.isroutine(marker)):
        raise context.error(hint, f"{name} is not called", f"write {name}(...).")
    if _could_be_predicate(marker):
        name = getattr(marker, "__name__", "partial")
        advice = f"to keep the values for which it holds, write Filter({name.strip('<>')}"
        advice += " ...)." if name in ("<lambda>", "partial") else ")."
        raise context.error(hint, f"the function {name} is not a marker", advice)
    if isinstance(marker, re.Pattern):
        raise context.error(hint, f"{marker} is not a marker", "use Gen.regex(pattern).")
    if qualified_name(type(marker)).startswith("hypothesis.") and hasattr(marker, "example"):
        raise context.error(hint, f"{marker} is one of Hypothesis's", "use a propcheck generator.")


def _could_be_predicate(marker: Any) -> bool:
    """Other tools use functions of two arguments as metadata, to say how values are merged."""
    if not (inspect.isroutine(marker) or isinstance(marker, partial)):
        return False
    try:
        signature_of(marker).bind(None)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # Some built-in functions have no signature.
    return True


def _union(
    members: tuple[Any, ...], context: Context, constraints: tuple[Constraint, ...]
) -> Arbitrary[Any]:
    present = sorted((member for member in members if member is not NoneType), key=_holds_others)
    is_optional = len(present) < len(members)
    if len(present) > 1:
        constraints = tuple(replace(each, replaces=False) for each in constraints)
    contexts = (context.optional() if is_optional else context).alternatives(len(present))
    options = [
        _resolve(member, here, constraints) for member, here in zip(present, contexts, strict=True)
    ]
    generator = options[0] if len(options) == 1 else Arbitrary.one_of(*options)
    return Arbitrary.optional(generator) if is_optional else generator


def _holds_others(hint: Any) -> bool:
    origin, args = split(hint)
    return _holds_others(args[0]) if origin is Annotated else not _is_simple(origin)


def _alias(hint: Any, context: Context, constraints: tuple[Constraint, ...]) -> Arbitrary[Any]:
    alias, args = split(hint)

    def expand(here: Context) -> Arbitrary[Any]:
        with here.evaluating(hint):
            value = alias.__value__
            bindings = bind(alias, tuple(map(here.read, args)))
        here = here.inside(alias, bindings)
        return _resolve(here.read(value), here, constraints)

    return context.once((hint, context.hashed, constraints), hint, expand)


def _type_variable(
    variable: Any, context: Context, constraints: tuple[Constraint, ...]
) -> Arbitrary[Any]:
    with context.evaluating(variable):
        if has_default(variable):
            options = (variable.__default__,)
        else:
            options = variable.__constraints__ or (variable.__bound__ or Any,)
    if len(options) == 1:
        return _resolve(options[0], context, constraints)
    return _union(options, context, constraints)


def _array(hint: Any, context: Context, stated: tuple[Constraint, ...]) -> Arbitrary[Any] | None:
    """The generator for a type of NumPy or pandas, whose modules load only when one is met."""
    origin, constraints = split(hint)[0], Constraints(stated)
    with _explaining(hint, constraints, context):
        generator = import_module(f"propcheck.{package_of(origin)}._hints").from_hint(hint)
        if generator is None:
            return None
        narrowed = array_scalars(origin, constraints) if stated else None
    is_array = origin.__name__ in ("ndarray", "NDArray")
    is_sized = is_array or hasattr(origin, "__len__")
    _require_fit(hint, constraints, context, LENGTHS if is_sized else BOUNDS | {"multiple_of"})
    if is_array and constraints.of(*LENGTHS):
        generator = keep(generator, lambda array: array.ndim, "filter for arrays with a length")
    return _constrain(narrowed or generator, hint, constraints, context)


def _built_in(hint: Any, constraints: Constraints, context: Context) -> Arbitrary[Any]:
    """The generator for a type that is more than a name for another."""
    origin, args = split(hint)
    _require_fit(hint, constraints, context, _kinds_narrowing(origin))
    with _explaining(hint, constraints, context):
        if _is_choice(origin):
            return _choice(origin, args, constraints)
        if scalar := SCALARS.get(qualified_name(origin)):
            # Replay tokens need a model's settings to be filters, where a filter can meet them.
            settings = [*configured(origin, context.config, constraints)]
            is_long = any(s.kind == "min_length" and s.limit > _LONG_TEXT for s in settings)
            constraints.unmet += settings if is_long else []
            generator = scalar.build(origin, constraints)
            constraints.unmet += [] if is_long else settings
            return _constrain(generator, hint, constraints, context)
        constraints.remaining().take_sizes()  # so that lengths at odds are refused here too
    return _constrain(_composite(hint, constraints, context), hint, constraints, context)


@contextmanager
def _explaining(hint: Any, constraints: Constraints, context: Context) -> Iterator[None]:
    """Add the path and the constraints to a generator's refusal of its arguments."""
    try:
        yield
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if not constraints.all:
            raise context.error(hint, str(error)) from None
        reason = f"given {constraints}, {error}"
        raise context.error(hint, reason, "correct its constraints.") from None


def _constrain(
    generator: Arbitrary[Any], hint: Any, constraints: Constraints, context: Context
) -> Arbitrary[Any]:
    """Filter by what `generator` does not meet by itself, and add `Extra()`'s values."""
    if constraints.unmet:
        unmet = constraints.remaining()
        generator = keep(generator, unmet, f"filter for {unmet}")
    if any(constraint.kind == "edges" for constraint in constraints.all):
        with context.evaluating(hint):
            values = edges(split(context.read(hint))[0], constraints)
        return generator.extra(*values) if values else generator
    return generator


def _kinds_narrowing(origin: Any) -> frozenset[str]:
    """The kinds of constraint by which the built-in generator for `origin` can be narrowed."""
    if scalar := SCALARS.get(qualified_name(origin)):
        return scalar.kinds
    return LENGTHS if origin in CONTAINERS else frozenset()


def _is_simple(origin: Any) -> bool:
    """Whether values of `origin` hold no other values."""
    return _is_choice(origin) or is_sentinel(origin) or qualified_name(origin) in SCALARS


def _is_choice(origin: Any) -> bool:
    return origin is Literal or isinstance(origin, enum.EnumType)


def _require_fit(
    hint: Any, constraints: Constraints, context: Context, kinds: frozenset[str]
) -> None:
    origin = split(hint)[0]
    if context.hashed and (origin.__hash__ is None or origin is abc.MutableSequence):
        raise context.error(
            hint,
            "a set's item or a dict's key must be hashable",
            "use an immutable type, such as a tuple, a frozenset or a frozen dataclass.",
        )
    for constraint in constraints.all:
        if constraint.kind not in kinds | UNIVERSAL and not _is_choice(origin):
            raise context.error(
                hint,
                f"{constraint} does not apply to it",
                "put the marker on the part that it limits, or use a Filter or a generator.",
            )


def _choice(origin: Any, args: tuple[Any, ...], constraints: Constraints) -> Arbitrary[Any]:
    if not args and issubclass(origin, enum.Flag):
        subsets = Gen.subset(list(dict.fromkeys(origin.__members__.values())))
        flags = subsets.map(lambda chosen: reduce(operator.or_, chosen, origin(0)))
        return keep(flags, constraints, f"filter for {constraints}") if constraints.unmet else flags
    if allowed := list(filter(constraints, args or origin)):
        return Gen.of(*allowed)
    raise ValueError("no member is left" if constraints.unmet else "it has no members")


def _composite(hint: Any, constraints: Constraints, context: Context) -> Arbitrary[Any]:
    origin, args = split(hint)
    if origin in CONTAINERS:
        return container(hint, constraints, context, _resolve)
    if origin in (Any, object, abc.Hashable):
        leaves = _resolve(_ANY_SCALAR, context._replace(config=None))
        is_hashed = context.hashed or origin is abc.Hashable
        values = leaves if is_hashed else Arbitrary.recursive(leaves, _lists_and_dicts)
        # A constraint lets every `None` pass.
        return values.exclude(None) if constraints.unmet else values
    if origin is abc.Callable:
        return Arbitrary.function(_resolve(args[-1] if args else Any, context.at("(…)")))
    if origin is type:
        # Which subclasses there are depends on what has been imported, so none is drawn.
        classes = _classes(args[0] if args else Any, context)
        return Gen.of(*classes) if all(map(_is_final, classes)) else only_some(Gen.of(*classes))
    # pydantic's URL and email classes take any `str` by their hints, and hardly any in fact.
    if not isinstance(origin, type) or origin.__module__ == "pydantic.networks":
        raise context.error(hint, "propcheck has no rule for this kind of type")
    return context.once((origin, args), hint, lambda here: record(hint, here, _resolve))


def _lists_and_dicts(items: Arbitrary[Any]) -> Arbitrary[Any]:
    keys = Arbitrary.string(max_size=5)
    return Arbitrary.list(items, max_size=4) | Arbitrary.dict(keys, items, max_size=4)


def _is_final(cls: type) -> bool:
    has_members = isinstance(cls, enum.EnumType) and bool(cls.__members__)
    return cls in (bool, NoneType) or has_members or vars(cls).get("__final__", False)


def _classes(hint: Any, context: Context) -> list[Any]:
    """The classes that `type[hint]` allows."""
    origin, args = split(context.read(hint))
    if origin is Union:
        return [cls for member in args for cls in _classes(member, context)]
    if origin is Any:
        return list(get_args(_ANY_SCALAR))
    if hasattr(origin, "__bound__"):
        return _classes(origin.__bound__ or Any, context)
    if not isinstance(origin, type):
        raise context.error(hint, "type[…] needs a class")
    return [origin]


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
        return Context.start("", None, _names_of(function)).read(hint)
    except NoGenerator:
        return None


def _names_of(function: Any) -> Names:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _names_of(function.func)
    if inspect.ismethod(function):
        return _names_of(function.__func__)
    return names_around(function if hasattr(function, "__qualname__") else type(function), {})
