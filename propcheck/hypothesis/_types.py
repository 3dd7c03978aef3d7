"""Strategies from type hints. The native resolver does the work, and asks here first."""

from __future__ import annotations

import dataclasses
import inspect
import re
import sys
import typing
from collections import ChainMap, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from io import BytesIO, StringIO
from random import Random
from types import EllipsisType, NoneType, NotImplementedType
from typing import Any, get_args, get_origin
from uuid import UUID

from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import Generator, need_function
from propcheck.hints._annotations import (
    annotations_of,
    is_type_form,
    names_around,
    show_type,
    signature_of,
)
from propcheck.hints._registry import Registry
from propcheck.hints._resolve import generator_for
from propcheck.hypothesis import _collections as collections
from propcheck.hypothesis import _numbers as numbers
from propcheck.hypothesis import _times as times
from propcheck.hypothesis._callables import imitations, randoms
from propcheck.hypothesis._errors import ResolutionFailed, need
from propcheck.hypothesis._strategy import (
    Made,
    SearchStrategy,
    bind_of,
    defines,
    just,
    later,
    none,
    one_of,
    sampled_from,
)
from propcheck.hypothesis._text import binary, text
from propcheck.reporting._show import show

_PLAIN: dict[Any, Any] = {
    NoneType: none(),
    bool: numbers.booleans(),
    int: numbers.integers(),
    float: numbers.floats(),
    complex: numbers.complex_numbers(),
    Decimal: numbers.decimals(),
    Fraction: numbers.fractions(),
    str: text(),
    bytes: binary(),
    bytearray: binary().map(bytearray),
    date: times.dates(),
    time: times.times(),
    datetime: times.datetimes(),
    timedelta: times.timedeltas(),
    UUID: numbers.uuids(),
    Random: randoms(),
}
_REALS = one_of(_PLAIN[int], _PLAIN[bool], numbers.floats(allow_nan=False, allow_infinity=False))
_NUMBERS = one_of(
    _REALS, _PLAIN[float], _PLAIN[Fraction], _PLAIN[Decimal].filter(Decimal.is_finite)
)
_BAD_TEXT = ("utf-8", "a", 0, 1, "generated")
# Types that Hypothesis has values for, and the native resolver leaves to its users.
_OTHERS: dict[Any, Any] = {
    EllipsisType: just(...),
    NotImplementedType: just(NotImplemented),
    typing.SupportsAbs: _NUMBERS | _PLAIN[complex],
    typing.SupportsBytes: _PLAIN[bytes],
    typing.SupportsComplex: _NUMBERS | _PLAIN[complex],
    typing.SupportsFloat: _NUMBERS,
    typing.SupportsIndex: _PLAIN[int] | _PLAIN[bool],
    typing.SupportsInt: _REALS | _PLAIN[UUID],
    typing.SupportsRound: _REALS | _PLAIN[Fraction],
    typing.BinaryIO: _PLAIN[bytes].map(BytesIO),
    typing.TextIO: _PLAIN[str].map(StringIO),
    UnicodeDecodeError: Gen.build(lambda: UnicodeDecodeError("utf-8", b"a", *_BAD_TEXT[2:])),
    UnicodeEncodeError: Gen.build(lambda: UnicodeEncodeError(*_BAD_TEXT)),
    UnicodeTranslateError: Gen.build(lambda: UnicodeTranslateError(*_BAD_TEXT[1:])),
}
_registered: dict[Any, Any] = {}
_resolved: dict[tuple[Any, str], SearchStrategy[Any]] = {}


def _can_hash(value: object) -> bool:
    with suppress(TypeError):  # a signalling NaN, say
        return isinstance(hash(value), int)
    return False


def _keys(generator: Arbitrary[Any]) -> Any:
    return SearchStrategy(generator._bind, generator, "arbitrary").filter(_can_hash)


def _dicts(keys: Any, values: Any, kind: Any = dict) -> Any:
    return collections.dictionaries(_keys(keys), values, dict_class=kind)


def _mappings(keys: Any, values: Any) -> Any:
    return _dicts(keys, values) | _dicts(keys, values).map(ChainMap)


def _sets(items: Any) -> Any:
    made = collections.sets(_keys(items))
    return made | made.map(frozenset) | _dicts(items, none()).map(dict.keys)


def _sequences(items: Any) -> Any:
    made = collections.lists(items)
    return made | binary() if items is _PLAIN[int] else made


def _collections(items: Any) -> Any:
    values = collections.lists(items).map(lambda some: dict(enumerate(some)).values())
    return _sequences(items) | _sets(items) | _mappings(items, none()) | values


# Each is a function of the generators for the type's arguments.
_CONTAINERS: dict[Any, Callable[..., Any]] = {
    list: lambda items: collections.lists(items),
    set: lambda items: collections.sets(_keys(items)),
    frozenset: lambda items: collections.frozensets(_keys(items)),
    deque: lambda items: collections.lists(items).map(deque),
    dict: _dicts,
    OrderedDict: lambda keys, values: _dicts(keys, values, OrderedDict),
    defaultdict: lambda keys, values: _dicts(keys, values, partial(defaultdict, None)),
    abc.Sequence: _sequences,
    abc.Collection: _collections,
    abc.Iterable: lambda items: _collections(items) | collections.iterables(items),
    abc.Iterator: lambda items: collections.iterables(items),
    abc.MutableSequence: lambda items: collections.lists(items),
    abc.Set: _sets,
    abc.MutableSet: lambda items: collections.sets(_keys(items)),
    abc.Mapping: _mappings,
    abc.MutableMapping: _mappings,
}


class _Lookup(Registry):
    """What users have registered, and the types for which Hypothesis promises other values."""

    __slots__ = ()

    def _find(self, hint: Any) -> Any:
        origin, args = get_origin(hint) or hint, get_args(hint)
        if not _can_hash(origin):
            return None
        if origin in _registered and (made := _from_registered(hint, _registered[origin])):
            return made
        if origin is tuple and args[1:] == (...,):
            return lambda items: collections.lists(items).map(tuple)
        if origin is type:
            return _classes(*args)
        if known := _CONTAINERS.get(origin) or _PLAIN.get(origin) or _OTHERS.get(origin):
            return known
        if origin in (re.Pattern, re.Match):
            patterns = from_type(args[0] if args else str).map(re.escape).map(re.compile)
            return patterns if origin is re.Pattern else patterns.map(_empty_match)
        if hint is object:
            return one_of(*_PLAIN.values(), Gen.build(object))
        if isinstance(hint, typing.TypeVar) and not hint.__bound__ and not hint.__constraints__:
            # One type for all its uses in a case.
            return Gen.choose(_scalar_types()).shared(hint).flat_map(from_type)
        if isinstance(hint, typing.TypeVar) and hint.__constraints__:
            return Gen.choose(hint.__constraints__).shared(hint).flat_map(from_type)
        if isinstance(origin, type) and origin.__module__ not in sys.stdlib_module_names:
            return _subclasses(origin, args) or (None if args else _instances(origin))
        return builds(hint) if isinstance(hint, type) and issubclass(hint, BaseException) else None


def _empty_match(pattern: Any) -> Any:
    return re.match(pattern.pattern[:0], pattern.pattern)


@cache
def _instances(kind: Any) -> Any:
    """Of a class that needs no arguments, or has defaults, which the native resolver never uses."""
    special = ("__arbitrary__", "__parameters__", "__pydantic_fields__")
    if type(kind) is not type or any(getattr(kind, name, None) for name in special):
        return None
    if any("__new__" in vars(base) for base in kind.__mro__[:-1]):
        is_error = issubclass(kind, BaseException) and not inspect.isfunction(kind.__init__)
        return builds(kind) if is_error else None
    parameters = signature_of(kind).parameters.values()
    optional = [it for it in parameters if it.default is not it.empty]
    if all(it.annotation is it.empty for it in parameters):
        required = [it for it in parameters if it not in optional and "*" not in str(it)]
        return None if required else builds(kind)
    if not optional or not dataclasses.is_dataclass(kind):
        return None

    def define() -> Made:
        hints = {it.name: for_parameter(kind, it) for it in parameters}
        maybe = {it.name: hints.pop(it.name) for it in optional}
        return collections.fixed_dictionaries(hints, optional=maybe).map(lambda it: kind(**it))

    return later(define, builds, "__call__", kind)


def _scalar_types() -> list[Any]:
    return [kind for kind in _PLAIN if kind is not Random]


def _classes(base: Any = object) -> Any:
    if base in (object, Any) or isinstance(base, typing.TypeVar):
        own = [kind for kind in _registered if isinstance(kind, type)]
        return sampled_from([*_scalar_types(), list, tuple, set, frozenset, dict, *own])
    return None


def _subclasses(base: type, args: tuple[Any, ...]) -> Any:
    """Registered subclasses stand for their base, and concrete ones for an abstract class."""
    known = [kind for kind in _registered if base in getattr(kind, "__mro__", ())[1:]]
    if not known and inspect.isabstract(base):
        known = [*filter(_is_resolvable, base.__subclasses__())]
    with_args = [
        kind[args] if args and len(getattr(kind, "__parameters__", ())) == len(args) else kind
        for kind in known
    ]
    return one_of(*map(from_type, with_args)) if known else None


def _is_resolvable(kind: type) -> bool:
    with suppress(ResolutionFailed):
        return bool(bind_of(from_type(kind)))
    return False


@cache
def _called(function: Any, hint: Any) -> Any:
    """Remembered, so that a type that contains itself comes back to the same strategy."""
    return function(hint)


def _from_registered(hint: Any, entry: Any) -> Any:
    made = entry if isinstance(entry, Generator) else _called(entry, hint)
    if made is NotImplemented:
        return None
    if not isinstance(made, Generator):
        raise ResolutionFailed(f"The function for {show_type(hint)} returned {show(made)}.")
    return made


def register_type_strategy(custom_type: Any, strategy: Any) -> None:
    need(is_type_form(custom_type), "{} is not a type.", custom_type)
    need(
        isinstance(strategy, Generator) or callable(strategy),
        "Expected a strategy, or a function from a type to one, but got {}.",
        strategy,
    )
    need(
        all(isinstance(each, typing.TypeVar) for each in get_args(custom_type)),
        f"{show_type(custom_type)} has arguments. Register a function for the type without them.",
    )
    _registered[get_origin(custom_type) or custom_type] = strategy
    _resolved.clear()
    _called.cache_clear()
    _instances.cache_clear()


def _resolve(hint: Any, path: str, names: Any) -> Arbitrary[Any]:
    try:
        return generator_for(hint, path, names, _Lookup())
    except TypeError as error:
        problem = str(error).partition("\nHint: ")[0]
        raise ResolutionFailed(
            f"{problem}\nHint: give it a strategy, with register_type_strategy."
        ) from error.__cause__


def from_type(thing: Any) -> SearchStrategy[Any]:
    def define() -> Made:
        need(thing is not Any, "from_type cannot tell what Any means here. Use object.")
        need(not isinstance(thing, str), "from_type needs a type, and not its name {}.", thing)
        return _resolve(thing, show_type(thing), vars(sys.modules.get(caller, typing)))

    caller = sys._getframe(1).f_globals.get("__name__", "")
    made = later(define, from_type, "__call__", thing)
    # `int | str` equals `str | int`, but they shrink differently.
    return _resolved.setdefault((thing, repr(thing)), made) if _can_hash(thing) else made


def for_parameter(function: Any, parameter: inspect.Parameter) -> Arbitrary[Any]:
    """From its hint, which is read in the module of the function or class."""
    name, hint = parameter.name, parameter.annotation
    if hint is parameter.empty and (from_attrs := _for_attribute(function, name)):
        return from_attrs  # type: ignore[no-any-return]
    need(hint is not parameter.empty, "{} of {} has no strategy and no hint.", name, function)
    owner = function
    if isinstance(function, type):  # a field may be inherited from another module
        homes = [it for it in function.__mro__ if name in annotations_of(it)]
        owner = next(iter(homes), function)
    return _resolve(hint, name, names_around(inspect.unwrap(owner), {}))


def _for_attribute(kind: Any, name: str) -> Any:
    """What the validators, the converter or the default of an attrs field say of its values."""
    for field in getattr(kind, "__attrs_attrs__", ()):
        if field.alias == name:
            if isinstance(field.converter, type):
                return from_type(field.converter)
            found = _for_validator(field.validator)
            return found and found.filter(partial(_is_valid, field))
    return None


def _for_validator(validator: Any) -> Any:
    if hasattr(validator, "options"):
        return sampled_from([*validator.options])
    if kinds := getattr(validator, "type", None):
        return one_of(*map(from_type, kinds if isinstance(kinds, tuple) else [kinds]))
    if hasattr(validator, "validator"):
        return none() | inner if (inner := _for_validator(validator.validator)) else None
    return next(filter(None, map(_for_validator, getattr(validator, "_validators", ()))), None)


def _is_valid(field: Any, value: object) -> bool:
    with suppress(TypeError, ValueError):
        return field.validator(None, field, value) is None
    return False


def builds(target: Any, /, *args: Any, **kwargs: Any) -> SearchStrategy[Any]:
    def define() -> Made:
        need_function("builds", target)
        need(... not in args, "builds can infer only a keyword argument, as in builds(f, x=...).")
        try:
            parameters = [*signature_of(target).parameters.values()]
        except ValueError:  # some built-ins do not say
            parameters = []
        named = dict(kwargs)
        for at, it in enumerate(parameters):
            is_named = it.kind is it.KEYWORD_ONLY or (
                it.kind is it.POSITIONAL_OR_KEYWORD and at >= len(args)
            )
            if is_named and named.get(it.name, ... if it.default is it.empty else None) is ...:
                named[it.name] = for_parameter(target, it)
        for name, strategy in (*enumerate(args), *named.items()):
            bind_of(strategy, f"the argument {name}")
        return Gen.build(target, *args, **named)

    return later(define, builds, "__call__", target, *args, **kwargs)


@defines
def functions(*, like: Any = lambda: None, returns: Any = ..., pure: bool = False) -> Made:
    need_function("functions", like)
    if returns is ...:
        hint = typing.get_type_hints(like).get("return", None)
        if inspect.isgeneratorfunction(like) or inspect.isasyncgenfunction(like):
            hint = next(iter(get_args(hint)), None)
        returns = just(None) if hint is None else from_type(hint)
    bind_of(returns, "returns")
    return imitations(like, returns, pure=pure)
