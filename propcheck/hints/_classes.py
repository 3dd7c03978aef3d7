"""Classes that are built from typed fields."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from types import GenericAlias
from typing import Annotated, Any

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.hints._annotations import (
    QUALIFIERS,
    UNPACKS,
    Bindings,
    annotations_of,
    bind,
    show_type,
    signature_of,
    split,
    substitute,
)
from propcheck.hints._constraints import (
    Config,
    Constraint,
    Constraints,
    constraints_in,
    is_field,
    keep,
)
from propcheck.hints._context import Context, Resolve, how_to_supply
from propcheck.hints._markers import flattened, has_marker
from propcheck.hints._patterns import matching
from propcheck.reporting._show import show

_EMPTY = inspect.Parameter.empty
_UNTYPED = "it has no __init__ with type hints other than Any"
_BUILT_IN_BASES = (int, float, str, bytes, list, tuple, set, frozenset, dict)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_LEFT_OUT = object()
_REJECTED = object()
_IS_LEFT_OUT = Gen.frequency((3, Gen.of(False)), (1, Gen.of(True)))


def record(hint: Any, context: Context, resolve: Resolve) -> Arbitrary[Any]:
    """The generator for a class that has no other: its constructor, called on drawn arguments."""
    cls, args = split(hint)
    with context.evaluating(hint):
        lineage = dict(_lineage(cls, tuple(map(context.read, args))))
    context = context._replace(config=_config_inside(cls, context.config))
    if te.is_typeddict(cls):
        return _typed_dict(cls, lineage, context, resolve)
    if inspect.isabstract(cls) or te.is_protocol(cls):
        raise context.error(hint, "it is abstract")
    context = context._replace(owner=hint)
    if hasattr(cls, "__pydantic_validator__"):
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
                return _instances(context, cls, [plain], [])
    raise context.error(hint, _UNTYPED)


def _config_inside(cls: Any, outer: Config) -> Config:
    """The settings by which pydantic validates the fields of `cls`, if it does."""
    if hasattr(cls, "__pydantic_validator__"):
        return getattr(cls, "model_config", None) or getattr(cls, "__pydantic_config__", {})
    if outer is None or hasattr(cls, "__get_pydantic_core_schema__"):
        return None
    if dataclasses.is_dataclass(cls) or te.is_typeddict(cls):
        return getattr(cls, "__pydantic_config__", outer)
    return outer if issubclass(cls, tuple) else None


class _Validators(str):
    """What a report calls the filter for a class. It quotes the first refusal, as an example."""

    refusal = ""

    def __format__(self, spec: str) -> str:
        return f"{self!s} (which said: {self.refusal})" if self.refusal else str(self)


def _instances(
    context: Context,
    make: Callable[..., Any],
    arguments: Sequence[Arbitrary[Any]],
    names: Sequence[str],
    *,
    has_validators: bool = False,
    is_variadic: bool = False,
) -> Arbitrary[Any]:
    """Instances of `context.owner`, from `arguments`, of which the last are passed by `names`."""
    name, place = show_type(context.owner), context.place(context.owner)
    validators = _Validators(f"filter for the validators of {name}")
    count = len(arguments) - len(names)
    keys = list(enumerate(names, start=count))

    def by_position(values: tuple[Any, ...]) -> tuple[Any, ...]:
        return (*values[: count - 1], *values[count - 1]) if is_variadic else values[:count]

    def by_name(values: tuple[Any, ...]) -> dict[str, Any]:
        return {key: values[at] for at, key in keys if values[at] is not _LEFT_OUT}

    def call(values: tuple[Any, ...]) -> Any:
        try:
            if not (keys or is_variadic):
                return make(*values)
            return make(*by_position(values) if count else (), **by_name(values))
        except Exception as error:
            if has_validators and isinstance(error, ValueError):
                validators.refusal = validators.refusal or _in_brief(error)
                return _REJECTED
            shown = [*map(show, by_position(values))]
            shown += [f"{key}={show(value)}" for key, value in by_name(values).items()]
            with suppress(AttributeError):  # A frozen exception takes no note.
                error.add_note(
                    f"Cannot generate {name}{place}: going by its type hints, propcheck called "
                    f"{name}({', '.join(shown)}).\nHint: {how_to_supply(name)}"
                )
            raise

    calls = Arbitrary.tuple(*arguments).map(call)
    return keep(calls, lambda made: made is not _REJECTED, validators) if has_validators else calls


def _in_brief(error: Any) -> str:
    if type(error).__module__.startswith("pydantic_core") and hasattr(error, "errors"):
        first = error.errors()[0]
        return f"{first['msg']}, at {'.'.join(map(str, first['loc']))}".removesuffix(", at ")
    return show(error.args[0] if error.args else error)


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
    fields = getattr(cls, "__dataclass_fields__", {})
    _, *parameters = signature_of(method).parameters.values()
    if fields and any(parameter.name not in fields for parameter in parameters):
        context = context._replace(config=None)  # pydantic would not call such an `__init__`.
    is_validated = bool(fields) and context.config is not None
    scopes: dict[Any, Context] = {}
    arguments: list[Arbitrary[Any]] = []
    names: list[str] = []
    is_variadic = is_typed = False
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
        if (scope := declarer or base) not in scopes:
            scopes[scope] = context.inside(scope, lineage.get(scope, {}))
        here = scopes[scope].at(f".{name}")
        # A field of type `Any` holds anything. On a mere parameter, `Any` leaves the type unsaid.
        is_typed |= declarer is not None or here._replace(bindings={}).read(hint) is not Any
        if parameter.kind is parameter.VAR_POSITIONAL:
            is_starred = split(hint)[0] in UNPACKS or getattr(hint, "__unpacked__", False)
            hint = GenericAlias(tuple, (hint,) if is_starred else (here.read(hint), ...))
            is_variadic = True
        elif is_validated or index > len(arguments) or parameter.kind is parameter.KEYWORD_ONLY:
            names.append(parameter.name)
        hint = here.read(hint)
        # A validator sees a value after its converter, and so says nothing of the argument.
        if attribute and not attribute.converter:
            with here.evaluating(hint):
                hint = _with_attrs_markers(hint, attribute.validator)
        elif name in fields:
            hint = _annotated(hint, *_field_markers(fields[name], is_validated))
        elif is_field(parameter.default):
            hint = _annotated(hint, parameter.default)
        arguments.append(resolve(hint, here))
    if parameters and not is_typed:
        raise context.error(cls, _UNTYPED)
    make = _validating(context.inside(cls, {})) if is_validated else cls
    checks = is_validated or any(attribute.validator for attribute in attributes.values())
    return _instances(
        context, make, arguments, names, has_validators=checks, is_variadic=is_variadic
    )


def _annotated(hint: Any, *markers: Any) -> Any:
    if markers and isinstance(hint, dataclasses.InitVar):
        hint = hint.type
    return Annotated[hint, *markers] if markers else hint


def _needs_position(parameter: inspect.Parameter) -> bool:
    is_nameless = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL)
    return is_nameless and parameter.annotation is not _EMPTY


def _with_attrs_markers(hint: Any, validator: Any) -> Any:
    """`hint` with markers that say what attrs' own validators demand."""
    origin, args = split(hint)
    bare, *own = args if origin is Annotated else (hint,)
    validators = list(_each_validator(validator, False))
    markers: list[Any] = [each for one, _ in validators if (each := _attrs_constraint(one))]
    if not any(isinstance(marker, Arbitrary) for marker in flattened(own)):
        stated = [*markers, *constraints_in(own, None)]
        for each, is_optional in validators:
            if values := _attrs_values(each, Constraints(stated)):
                markers.append(Arbitrary.optional(values) if is_optional else values)
    return _annotated(bare, *markers, *own)


def _each_validator(validator: Any, is_optional: bool) -> Iterator[tuple[Any, bool]]:
    match type(validator).__name__:
        case "_AndValidator":
            for each in validator._validators:
                yield from _each_validator(each, is_optional)
        case "_OptionalValidator":
            yield from _each_validator(validator.validator, True)
        case _:
            yield validator, is_optional


def _attrs_constraint(validator: Any) -> Constraint | None:
    match type(validator).__name__:
        case "_NumberValidator":
            return Constraint(validator.compare_func.__name__, validator.bound, validator)
        case "_MinLengthValidator":
            return Constraint("min_length", validator.min_length, validator)
        case "_MaxLengthValidator":
            return Constraint("max_length", validator.max_length, validator)
    return None


def _attrs_values(validator: Any, stated: Constraints) -> Arbitrary[Any] | None:
    """The values that a validator names. Without them, it turns down those of the field's type."""
    with suppress(TypeError, ValueError):
        match type(validator).__name__:
            case "_MatchesReValidator":
                pattern, method = validator.pattern, validator.match_func.__name__
                return matching(pattern, method, **stated.take_sizes())
            case "_InValidator":
                options = getattr(validator, "_original_options", validator.options)
                if isinstance(options, str | bytes):  # `in` finds every part of a text.
                    ends = range(len(options) + 1)
                    parts = dict.fromkeys(options[i:j] for i in ends for j in ends[i:])
                    return Gen.choose(sorted(parts, key=lambda part: (len(part) != 1, len(part))))
                with suppress(TypeError):
                    return Gen.choose(options)
                return Gen.choose(sorted(options, key=repr))  # A set that has no order of its own.
    return None


def _field_markers(field: Any, is_validated: bool) -> list[Any]:
    """What pydantic reads from a standard dataclass's field, beyond its type."""
    if is_field(field.default):
        return [field.default]
    if is_validated and field.metadata:
        return [sys.modules["pydantic.fields"].FieldInfo.from_annotated_attribute(Any, field)]
    return []


def _validating(context: Context) -> Callable[..., Any]:
    """Makes a standard dataclass as a model would from a dict. It would not check an instance."""
    # Settings cannot be given for a dataclass itself, but they reach one inside a tuple.
    config = {**(context.config or {}), "arbitrary_types_allowed": True, "defer_build": True}
    with context.evaluating(context.owner):
        pydantic = sys.modules["pydantic"]
        adapter = pydantic.TypeAdapter(GenericAlias(tuple, (context.owner,)), config=config)
        adapter.rebuild(_types_namespace=context.names)
    validate = adapter.validator.validate_python
    return lambda **fields: validate((fields,), strict=False, by_alias=False, by_name=True)[0]


def _pydantic_model(
    cls: Any, lineage: dict[Any, Bindings], context: Context, resolve: Resolve
) -> Arbitrary[Any]:
    version = sys.modules["pydantic"].VERSION
    if tuple(map(int, version.split(".")[:2])) < (2, 11):
        reason = f"pydantic {version} is too old for its fields to be read"
        advice = "upgrade to pydantic 2.11 or later, or register a generator."
        raise context.error(cls, reason, advice)
    origin = split(cls)[0]
    context = context.inside(origin, lineage[origin])
    if hasattr(cls, "model_rebuild"):
        with context.evaluating(cls):
            cls.model_rebuild(_types_namespace=context.names)
    arguments, paths = [], {}
    for name, field in cls.__pydantic_fields__.items():
        if field.init is not False:
            hint = context.read(_annotated(field.annotation, *field.metadata))
            values = resolve(hint, context.at(f".{name}"))
            if _has_fixed_default(field) and not has_marker(hint):
                # The value is drawn either way, or the shrinker would leave it out to save choices.
                values = Arbitrary.tuple(_IS_LEFT_OUT, values).map(_unless_left_out)
            arguments.append(values)
            paths[name] = _path_of(cls, name, field, context.config or {})
    # A field keeps its name if its alias leads into the value of another.
    nested = {
        name: path
        for name, path in paths.items()
        if len(path) > 1 and not any(path[:end] in paths.values() for end in range(len(path)))
    }
    names = [path[0] if len(path) == 1 else name for name, path in paths.items()]
    strict = False if dataclasses.is_dataclass(cls) else None  # which would turn down a dict

    def make(**fields: Any) -> Any:
        if nested:
            _nest(fields, nested)
        # A TypedDict among the values has names for keys, whatever aliases the model gives them.
        return cls.__pydantic_validator__.validate_python(fields, strict=strict, by_name=True)

    is_root = getattr(cls, "__pydantic_root_model__", False)
    return _instances(context, cls if is_root else make, arguments, names, has_validators=True)


def _unless_left_out(drawn: tuple[bool, Any]) -> Any:
    return _LEFT_OUT if drawn[0] else drawn[1]


def _path_of(cls: Any, name: str, field: Any, config: Any) -> list[Any]:
    """The keys under which the model's own `__init__` and validators expect a field."""
    alias = field.validation_alias or field.alias
    is_custom = getattr(cls, "__pydantic_custom_init__", False)
    is_parameter = is_custom and name in signature_of(cls.__init__).parameters
    if not alias or is_parameter or config.get("validate_by_alias") is False:
        return [name]
    return min(
        (getattr(each, "path", [each]) for each in getattr(alias, "choices", [alias])), key=len
    )


def _nest(fields: dict[Any, Any], paths: dict[str, list[Any]]) -> None:
    """Move values down to their paths. pydantic finds an index in a dict as it does in a list."""
    for value, (*steps, last) in [
        (fields.pop(n), path) for n, path in paths.items() if n in fields
    ]:
        reduce(lambda inner, step: inner.setdefault(step, {}), steps, fields)[last] = value


def _has_fixed_default(field: Any) -> bool:
    # Any other factory may be `uuid4` or `datetime.now`, whose value no replay could repeat.
    factory = split(field.default_factory)[0]
    return not field.is_required() and (not field.default_factory or factory in _BUILT_IN_BASES)
