"""Classes that are built from typed fields."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import GenericAlias
from typing import Annotated, Any

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._annotations import (
    QUALIFIERS,
    Bindings,
    annotations_of,
    bind,
    show_type,
    signature_of,
    split,
    substitute,
)
from propcheck.hints._constraints import Constraint, keep
from propcheck.hints._context import Context, Resolve, how_to_supply
from propcheck.hints._markers import has_marker
from propcheck.reporting._show import show

_LEFT_OUT = object()
_REJECTED = object()
_IS_LEFT_OUT = Gen.frequency((3, Gen.of(False)), (1, Gen.of(True)))


def sometimes_left_out(argument: Arbitrary[Any]) -> Arbitrary[Any]:
    """A named argument for `instances` that is not always passed. Shrinks towards passing it."""
    # The value is drawn either way, or the shrinker would leave it out to save choices.
    return Arbitrary.build(lambda out, value: _LEFT_OUT if out else value, _IS_LEFT_OUT, argument)


def instances(
    context: Context,
    make: Callable[..., Any],
    by_position: Sequence[Arbitrary[Any]],
    by_name: Mapping[str, Arbitrary[Any]],
    *,
    has_validators: bool = False,
    spreads_last: bool = False,
) -> Arbitrary[Any]:
    """Instances of `context.owner`. What its validators turn down is drawn again."""
    name, place = show_type(context.owner), context.place(context.owner)

    def call(*args: Any, **named: Any) -> Any:
        args = (*args[:-1], *args[-1]) if spreads_last else args
        named = {key: value for key, value in named.items() if value is not _LEFT_OUT}
        try:
            return make(*args, **named)
        except Exception as error:
            if has_validators and isinstance(error, ValueError):
                return _REJECTED
            shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in named.items())]
            with suppress(AttributeError):  # A frozen exception takes no note.
                error.add_note(
                    f"Cannot generate {name}{place}: going by its type hints, propcheck called "
                    f"{name}({', '.join(shown)}).\nHint: {how_to_supply(name)}"
                )
            raise

    calls = Arbitrary.build(call, *by_position, **by_name)
    if has_validators:
        return keep(calls, lambda made: made is not _REJECTED, f"the validators of {name}")
    return calls


_EMPTY = inspect.Parameter.empty
_UNTYPED = "it has no __init__ with type hints other than Any"
_BUILT_IN_BASES = (int, float, str, bytes, list, tuple, set, frozenset, dict)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def record(hint: Any, context: Context, resolve: Resolve) -> Arbitrary[Any]:
    """The generator for a class that has no other: its constructor, called on drawn arguments."""
    cls, args = split(hint)
    lineage = dict(_lineage(cls, tuple(map(context.read, args))))
    if te.is_typeddict(cls):
        return _typed_dict(cls, lineage, context, resolve)
    if inspect.isabstract(cls) or te.is_protocol(cls):
        raise context.error(hint, "it is abstract")
    context = replace(context, owner=hint, validated=hasattr(cls, "__pydantic_validator__"))
    if context.validated:
        return _pydantic_model(hint if isinstance(hint, type) else cls, lineage, context, resolve)
    for base in cls.__mro__:
        for method in ("__init__", "__new__"):
            constructor = getattr(base, method)
            # A protocol's stand-in for `__init__` comes from `typing`.
            is_written = inspect.isfunction(constructor) and constructor.__module__ != "typing"
            if method in vars(base) and is_written:
                return _constructed(cls, base, constructor, lineage, context, resolve)
        for parent in _bases(base):
            if split(parent)[0] in _BUILT_IN_BASES:
                plain = resolve(parent, context.inside(base, lineage.get(base, {})))
                return instances(context, cls, [plain], {})
    raise context.error(hint, _UNTYPED)


def _bases(cls: Any) -> tuple[Any, ...]:
    return vars(cls).get("__orig_bases__", cls.__bases__)  # type: ignore[no-any-return]


def _lineage(cls: Any, args: tuple[Any, ...]) -> Iterator[tuple[Any, Bindings]]:
    """The class and its ancestors, each with the meaning of its own type variables."""
    bindings = bind(cls, args)
    yield cls, bindings
    for base in _bases(cls):
        origin, base_args = split(base)
        if isinstance(origin, type):
            yield from _lineage(origin, tuple(substitute(arg, bindings) for arg in base_args))


def _declares(cls: type, name: str, hint: Any) -> bool:
    return bool(annotations_of(cls).get(name, _EMPTY) == hint)


def _typed_dict(
    cls: Any, lineage: dict[Any, Bindings], context: Context, resolve: Resolve
) -> Arbitrary[Any]:
    entries = []
    for key, written in annotations_of(cls).items():
        # A TypedDict repeats its ancestors' keys, so the oldest mention is the declaration.
        owner = next((base for base in reversed(lineage) if _declares(base, key, written)), cls)
        here = context.inside(owner, lineage[owner]).at(f"[{key!r}]")
        hint = here.read(written)
        required = _is_required(hint, key in cls.__required_keys__)
        entry = Arbitrary.tuple(Gen.of(key), resolve(hint, here if required else here.optional()))
        entries.append(entry if required else Gen.of(None) | entry)
    return Arbitrary.build(lambda *drawn: dict(filter(None, drawn)), *entries)


def _is_required(hint: Any, otherwise: bool) -> bool:
    # `__required_keys__` cannot see a `NotRequired` whose evaluation was postponed.
    origin, args = split(hint)
    if origin in (te.Required, te.NotRequired):
        return origin is te.Required
    return _is_required(args[0], otherwise) if origin in (Annotated, *QUALIFIERS) else otherwise


def _constructed(
    cls: Any,
    base: Any,
    method: Any,
    lineage: dict[Any, Bindings],
    context: Context,
    resolve: Resolve,
) -> Arbitrary[Any]:
    """By the parameters of `method`, which is the `__init__` or `__new__` that `base` defines."""
    attributes = {each.alias: each for each in getattr(cls, "__attrs_attrs__", ())}
    _, *parameters = signature_of(method).parameters.values()
    by_position: list[Arbitrary[Any]] = []
    by_name: dict[str, Arbitrary[Any]] = {}
    spreads_last = is_typed = False
    for index, parameter in enumerate(parameters):
        name, hint = parameter.name, parameter.annotation
        if attribute := attributes.get(name):
            name, hint = attribute.name, (attribute.type or _EMPTY) if hint is _EMPTY else hint
        if hint is _EMPTY or parameter.kind is parameter.VAR_KEYWORD:
            is_needed = parameter.default is _EMPTY and parameter.kind not in _VARIADIC
            if is_needed or any(_needs_position(later) for later in parameters[index + 1 :]):
                raise context.error(cls, f"its parameter {name!r} has no type hint")
            continue
        declarer = next((each for each in cls.__mro__ if _declares(each, name, hint)), None)
        here = context.inside(declarer or base, lineage.get(declarer or base, {})).at(f".{name}")
        # A field of type `Any` holds anything. On a mere parameter, `Any` leaves the type unsaid.
        is_typed |= declarer is not None or replace(here, bindings={}).read(hint) is not Any
        hint = here.read(hint)
        # A validator sees a value after its converter, and so says nothing of the argument.
        if attribute and not attribute.converter:
            with here.evaluating(hint):
                hint = _with_attrs_markers(hint, attribute.validator)
        if parameter.kind is parameter.VAR_POSITIONAL:
            by_position.append(resolve(GenericAlias(tuple, (hint, ...)), here))
            spreads_last = True
        elif index == len(by_position) and parameter.kind is not parameter.KEYWORD_ONLY:
            by_position.append(resolve(hint, here))
        else:
            by_name[parameter.name] = resolve(hint, here)
    if parameters and not is_typed:
        raise context.error(cls, _UNTYPED)
    checks = any(attribute.validator for attribute in attributes.values())
    return instances(
        context, cls, by_position, by_name, has_validators=checks, spreads_last=spreads_last
    )


def _annotated(hint: Any, *markers: Any) -> Any:
    return Annotated[hint, *markers] if markers else hint


def _needs_position(parameter: inspect.Parameter) -> bool:
    is_nameless = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL)
    return is_nameless and parameter.annotation is not _EMPTY


def _with_attrs_markers(hint: Any, validator: Any) -> Any:
    """The last generator in `Annotated` wins, so the validator's go before the user's own."""
    origin, args = split(hint)
    bare, *own = args if origin is Annotated else (hint,)
    return _annotated(bare, *_attrs_markers(validator), *own)


def _attrs_markers(validator: Any) -> Iterator[Any]:
    """The markers that say what one of attrs' own validators demands."""
    match type(validator).__name__:
        case "_AndValidator":
            for each in validator._validators:
                yield from _attrs_markers(each)
        case "_OptionalValidator":
            for each in _attrs_markers(validator.validator):
                yield Arbitrary.optional(each) if isinstance(each, Arbitrary) else each
        case "_NumberValidator":
            yield Constraint(validator.compare_func.__name__, validator.bound, validator)
        case "_MinLengthValidator":
            yield Constraint("min_length", validator.min_length, validator)
        case "_MaxLengthValidator":
            yield Constraint("max_length", validator.max_length, validator)
        case "_MatchesReValidator":
            yield Gen.regex(validator.pattern)
        case "_InValidator":
            yield Gen.choose(getattr(validator, "_original_options", validator.options))


def _pydantic_model(
    cls: Any, lineage: dict[Any, Bindings], context: Context, resolve: Resolve
) -> Arbitrary[Any]:
    version = sys.modules["pydantic"].VERSION
    if tuple(map(int, version.split(".")[:2])) < (2, 11):
        reason = f"pydantic {version} is too old for its fields to be read"
        raise context.error(
            cls, reason, "upgrade to pydantic 2.11 or later, or register a generator."
        )
    origin = split(cls)[0]
    context = context.inside(origin, lineage[origin])
    if hasattr(cls, "model_rebuild"):
        with context.evaluating(cls):
            cls.model_rebuild(_types_namespace=context.names)
    fields = cls.__pydantic_fields__
    values = {}
    for name, field in fields.items():
        if field.init is not False:
            hint = context.read(_annotated(field.annotation, *field.metadata))
            values[name] = resolve(hint, context.at(f".{name}"))
            if _has_fixed_default(field) and not has_marker(hint):
                values[name] = sometimes_left_out(values[name])

    def by_field_name(**drawn: Any) -> Any:
        return cls.__pydantic_validator__.validate_python(drawn, by_alias=False, by_name=True)

    has_aliases = any(field.validation_alias or field.alias for field in fields.values())
    return instances(
        context, by_field_name if has_aliases else cls, [], values, has_validators=True
    )


def _has_fixed_default(field: Any) -> bool:
    # Any other factory may be `uuid4` or `datetime.now`, whose value no replay could repeat.
    factory = split(field.default_factory)[0]
    return not field.is_required() and (not field.default_factory or factory in _BUILT_IN_BASES)
