"""From a type hint to its generator."""

from __future__ import annotations

import inspect
import typing
from collections import abc
from dataclasses import InitVar
from types import NoneType
from typing import Annotated, Any, ForwardRef, NewType, TypeVar, Union, overload

import typing_extensions as te

from propcheck.generators._arbitrary import Arbitrary
from propcheck.hints._built_in import built_in, constrain, is_simple, kinds_narrowing
from propcheck.hints._containers import CONTAINERS
from propcheck.hints._forms import (
    ALIASES,
    QUALIFIERS,
    bind,
    is_type_form,
    parameters_of,
    qualified_name,
    show_type,
    split,
)
from propcheck.hints._markers import Exclude, Extra, Filter
from propcheck.hints._registry import Entry, Registry
from propcheck.hints._rules import MOMENTS, Rule, Rules, rules_in
from propcheck.hints._scope import Names, caller_names, signature_of
from propcheck.hints._site import NoGenerator, Site

T = TypeVar("T")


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


def generator_for(hint: Any, path: str, names: Names, registry: Registry | None) -> Arbitrary[Any]:
    """The generator for a hint that was written among `names`. Errors call the value `path`."""
    if not isinstance(registry, Registry | None):
        raise TypeError(
            f"registry must be a Registry, but got {registry!r}.\n"
            "Hint: make one with Registry().register(T, generator)."
        )
    site = Site(path, registry or Registry(), names)
    try:
        generator = _resolve(hint, site)
        site.require_base_cases()
    except NoGenerator as error:
        raise TypeError(str(error)) from error.__cause__
    except RecursionError:
        advice = "an __arbitrary__ that needs its own class must wrap that in Arbitrary.lazy."
        raise TypeError(str(site.error(hint, "its definition never ends", advice))) from None
    return generator


def _resolve(hint: Any, site: Site, rules: tuple[Rule, ...] = ()) -> Arbitrary[Any]:
    if isinstance(hint, str | ForwardRef):
        scope = (site.names.get("__name__"), site.owner, site.bindings)
        key = (show_type(hint), scope, site.hashed, rules)
        return site.once(key, hint, lambda here: _resolve(here.read(hint), here, rules))
    if isinstance(hint, InitVar):
        return _resolve(site.read(hint.type), site, rules)
    if _is_owner(hint, site):
        return _resolve(site.owner, site, rules)
    if not (is_type_form(hint) or hint is None):
        raise site.error(
            hint,
            "it is not a type with values",
            "give a type such as int or list[str]. A generator goes in Annotated[T, generator].",
        )
    origin, args = split(hint)
    if (supplied := _supplied(hint, site, rules)) is not None:
        return constrain(supplied, hint, Rules(rules), site)
    if origin is Annotated:
        return _annotated(args[0], args[1:], site, rules)
    if origin is Union:
        return _union(args, site, rules)
    if origin in QUALIFIERS:
        return _resolve(args[0], site, rules)
    if isinstance(origin, ALIASES):
        return _alias(hint, site, rules)
    if isinstance(hint, NewType):
        return _resolve(hint.__supertype__, site, rules)
    if isinstance(hint, TypeVar):
        return _type_variable(hint, site, rules)
    if hint is typing.LiteralString:
        return _resolve(str, site, rules)
    if moment := MOMENTS.get(qualified_name(hint)):
        return _annotated(moment[0], (hint,), site, rules)
    return built_in(hint, Rules(rules), site, _resolve)


def _is_owner(hint: Any, site: Site) -> bool:
    """Whether `hint` is `Self`, or pydantic's stand-in for a generic model inside itself."""
    if qualified_name(type(hint)) == "pydantic.PydanticRecursiveRef":
        return f":{id(split(site.owner)[0])}[" in hint.type_ref
    return hint is typing.Self and site.owner is not None


def _supplied(hint: Any, site: Site, rules: tuple[Rule, ...]) -> Arbitrary[Any] | None:
    """The user's own generator for `hint`, from the registry or the class."""
    origin, args = split(hint)
    # `Annotated` is nearer than a registry, so a bound or a length on a built-in type wins.
    if any(rule.kind in kinds_narrowing(origin) for rule in rules):
        return None
    entry: Entry | None = site.registry._find(hint)
    source = "its function in the registry"
    if entry is None and isinstance(origin, type):
        entry, source = getattr(origin, "__arbitrary__", None), "its __arbitrary__"
    if entry is None or isinstance(entry, Arbitrary):
        return entry
    parameters = signature_of(entry).parameters.values() if callable(entry) else None
    if parameters is None or (parameters and not (args or _arity(origin))):
        raise site.error(
            hint, f"{source} cannot be called", "make it a @classmethod that takes only cls."
        )
    args = (args or (Any,) * _arity(origin)) if parameters else ()
    here = site.optional().at("[…]")
    generator = entry(*(_resolve(arg, here) for arg in args if arg is not ...))
    if not isinstance(generator, Arbitrary):
        raise site.error(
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
    hint: Any, metadata: tuple[Any, ...], site: Site, rules: tuple[Rule, ...]
) -> Arbitrary[Any]:
    rules += tuple(rule for marker in metadata for rule in rules_in(marker, site.validated))
    for marker in metadata:
        _refuse_near_miss(marker, hint, site)
    generators = [marker for marker in metadata if isinstance(marker, Arbitrary)]
    if generators and site.validated:  # The model checks the constraints that we cannot.
        rules = tuple(rule for rule in rules if rule.is_understood)
    for rule in rules:
        if not rule.is_understood:
            raise site.error(
                hint,
                f"the constraint {rule.marker!r} is not one that propcheck knows",
                "use a generator that meets it, in its place or for the whole class.",
            )
    if generators:
        generator = constrain(generators[-1], hint, Rules(rules), site)
    else:
        generator = _resolve(hint, site, rules)
    if extras := [value for m in metadata if isinstance(m, Extra) for value in m.values]:
        generator = generator.extra(*extras)
    for marker in metadata:
        if isinstance(marker, Exclude) and marker.values:
            generator = generator.exclude(*marker.values)
        elif isinstance(marker, Filter):
            generator = generator.filter(marker.predicate)
    return generator


def _refuse_near_miss(marker: Any, hint: Any, site: Site) -> None:
    """Unknown metadata is ignored, which would hide these slips."""
    if isinstance(marker, range):
        raise site.error(hint, f"{marker} is not a marker", "use Range, or Gen.choose(range(...)).")
    if isinstance(marker, Extra | Exclude) and not _holds_others(hint):
        for value in marker.values:
            if type(value) in (list, tuple, set, frozenset, range):
                problem = f"{marker!r} takes its {type(value).__name__} as one value"
                raise site.error(hint, problem, "unpack it with *.")
    if isinstance(marker, type) or inspect.isroutine(marker):
        package, _, name = qualified_name(marker).partition(".")
        if package == "propcheck":
            raise site.error(hint, f"{name} is not called", f"write {name}(...).")


def _union(members: tuple[Any, ...], site: Site, rules: tuple[Rule, ...]) -> Arbitrary[Any]:
    present = sorted((member for member in members if member is not NoneType), key=_holds_others)
    is_optional = len(present) < len(members)
    sites = (site.optional() if is_optional else site).alternatives(len(present))
    options = [_resolve(member, here, rules) for member, here in zip(present, sites, strict=True)]
    generator = options[0] if len(options) == 1 else Arbitrary.one_of(*options)
    return Arbitrary.optional(generator) if is_optional else generator


def _holds_others(hint: Any) -> bool:
    origin, args = split(hint)
    return _holds_others(args[0]) if origin is Annotated else not is_simple(origin)


def _alias(hint: Any, site: Site, rules: tuple[Rule, ...]) -> Arbitrary[Any]:
    alias, args = split(hint)

    def expand(here: Site) -> Arbitrary[Any]:
        with here.evaluating(hint):
            value = alias.__value__
        here = here.inside(alias, bind(alias, tuple(map(here.read, args))))
        return _resolve(here.read(value), here, rules)

    return site.once((hint, site.hashed, rules), hint, expand)


def _type_variable(variable: TypeVar, site: Site, rules: tuple[Rule, ...]) -> Arbitrary[Any]:
    default = getattr(variable, "__default__", te.NoDefault)
    if default is not te.NoDefault:
        return _resolve(default, site, rules)
    with site.evaluating(variable):
        options = variable.__constraints__ or (variable.__bound__ or Any,)
    return _union(options, site, rules)
