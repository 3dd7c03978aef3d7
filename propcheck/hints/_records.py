"""Classes that are built from typed fields."""

import inspect
import sys
from collections.abc import Iterator
from dataclasses import replace
from types import GenericAlias
from typing import Annotated, Any

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._calls import instances, sometimes_left_out
from propcheck.hints._forms import QUALIFIERS, Bindings, bind, split, substitute
from propcheck.hints._markers import has_marker
from propcheck.hints._rules import Rule
from propcheck.hints._scope import annotations_of, signature_of
from propcheck.hints._site import Resolve, Site

_EMPTY = inspect.Parameter.empty
_UNTYPED = "it has no __init__ with type hints other than Any"
_BUILT_IN_BASES = (int, float, str, bytes, list, tuple, set, frozenset, dict)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def record(hint: Any, site: Site, resolve: Resolve) -> Arbitrary[Any]:
    """The generator for a class that has no other: its constructor, called on drawn arguments."""
    cls, args = split(hint)
    lineage = dict(_lineage(cls, tuple(map(site.read, args))))
    if te.is_typeddict(cls):
        return _typed_dict(cls, lineage, site, resolve)
    if inspect.isabstract(cls) or te.is_protocol(cls):
        raise site.error(hint, "it is abstract")
    site = replace(site, owner=hint, validated=hasattr(cls, "__pydantic_validator__"))
    if site.validated:
        return _pydantic_model(hint if isinstance(hint, type) else cls, lineage, site, resolve)
    for base in cls.__mro__:
        for method in ("__init__", "__new__"):
            constructor = getattr(base, method)
            # A protocol's stand-in for `__init__` comes from `typing`.
            is_written = inspect.isfunction(constructor) and constructor.__module__ != "typing"
            if method in vars(base) and is_written:
                return _constructed(cls, base, constructor, lineage, site, resolve)
        for parent in _bases(base):
            if split(parent)[0] in _BUILT_IN_BASES:
                plain = resolve(parent, site.inside(base, lineage.get(base, {})))
                return instances(site, cls, [plain], {})
    raise site.error(hint, _UNTYPED)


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
    cls: Any, lineage: dict[Any, Bindings], site: Site, resolve: Resolve
) -> Arbitrary[Any]:
    entries = []
    for key, written in annotations_of(cls).items():
        # A TypedDict repeats its ancestors' keys, so the oldest mention is the declaration.
        owner = next((base for base in reversed(lineage) if _declares(base, key, written)), cls)
        here = site.inside(owner, lineage[owner]).at(f"[{key!r}]")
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
    cls: Any, base: Any, method: Any, lineage: dict[Any, Bindings], site: Site, resolve: Resolve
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
                raise site.error(cls, f"its parameter {name!r} has no type hint")
            continue
        declarer = next((each for each in cls.__mro__ if _declares(each, name, hint)), None)
        here = site.inside(declarer or base, lineage.get(declarer or base, {})).at(f".{name}")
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
        raise site.error(cls, _UNTYPED)
    checks = any(attribute.validator for attribute in attributes.values())
    return instances(
        site, cls, by_position, by_name, has_validators=checks, spreads_last=spreads_last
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
            yield Rule(validator.compare_func.__name__, validator.bound, validator)
        case "_MinLengthValidator":
            yield Rule("min_length", validator.min_length, validator)
        case "_MaxLengthValidator":
            yield Rule("max_length", validator.max_length, validator)
        case "_MatchesReValidator":
            yield Gen.regex(validator.pattern)
        case "_InValidator":
            yield Gen.choose(getattr(validator, "_original_options", validator.options))


def _pydantic_model(
    cls: Any, lineage: dict[Any, Bindings], site: Site, resolve: Resolve
) -> Arbitrary[Any]:
    version = sys.modules["pydantic"].VERSION
    if tuple(map(int, version.split(".")[:2])) < (2, 11):
        reason = f"pydantic {version} is too old for its fields to be read"
        raise site.error(cls, reason, "upgrade to pydantic 2.11 or later, or register a generator.")
    origin = split(cls)[0]
    site = site.inside(origin, lineage[origin])
    if hasattr(cls, "model_rebuild"):
        with site.evaluating(cls):
            cls.model_rebuild(_types_namespace=site.names)
    fields = cls.__pydantic_fields__
    values = {}
    for name, field in fields.items():
        if field.init is not False:
            hint = site.read(_annotated(field.annotation, *field.metadata))
            values[name] = resolve(hint, site.at(f".{name}"))
            if _has_fixed_default(field) and not has_marker(hint):
                values[name] = sometimes_left_out(values[name])

    def by_field_name(**drawn: Any) -> Any:
        return cls.__pydantic_validator__.validate_python(drawn, by_alias=False, by_name=True)

    has_aliases = any(field.validation_alias or field.alias for field in fields.values())
    return instances(site, by_field_name if has_aliases else cls, [], values, has_validators=True)


def _has_fixed_default(field: Any) -> bool:
    # Any other factory may be `uuid4` or `datetime.now`, whose value no replay could repeat.
    factory = split(field.default_factory)[0]
    return not field.is_required() and (not field.default_factory or factory in _BUILT_IN_BASES)
