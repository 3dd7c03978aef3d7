"""Built-in, `collections` and `collections.abc` containers."""

import collections
from collections import abc
from collections.abc import Callable
from functools import partial
from types import MappingProxyType
from typing import Any, Tuple, TypeVarTuple  # noqa: UP035

from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._copy import copy
from propcheck.hints._annotations import UNPACKS, has_default, split
from propcheck.hints._constraints import Constraints
from propcheck.hints._context import Context, Resolve

_Convert = Callable[[Any], Any] | None

# Each container, with what makes one out of a list, a set or a dict.
_LISTS: dict[Any, _Convert] = {
    list: None,
    tuple: tuple,
    collections.deque: collections.deque,
    abc.Sequence: None,
    abc.MutableSequence: None,
    abc.Collection: None,
    abc.Container: None,
    abc.Iterable: None,
    abc.Reversible: None,
    abc.Sized: None,
    abc.ValuesView: lambda items: dict(enumerate(items)).values(),
    abc.Generator: lambda items: (item for item in items),
}
_SETS = {set: set, abc.MutableSet: set, frozenset: frozenset, abc.Set: frozenset}
_DICTS: dict[Any, _Convert] = {
    dict: None,
    abc.Mapping: None,
    abc.MutableMapping: None,
    abc.KeysView: dict.keys,
    abc.ItemsView: dict.items,
    collections.OrderedDict: collections.OrderedDict,
    collections.ChainMap: collections.ChainMap,
    collections.Counter: collections.Counter,
    collections.defaultdict: None,
    MappingProxyType: MappingProxyType,
}
CONTAINERS = frozenset({*_LISTS, *_SETS, *_DICTS, abc.Iterator})


def container(
    hint: Any, constraints: Constraints, context: Context, resolve: Resolve
) -> Arbitrary[Any]:
    """The generator for one of `CONTAINERS`."""
    origin, args = split(hint)
    if origin is tuple and hint not in (tuple, Tuple) and args[1:] != (...,):  # noqa: UP006
        return _fixed_tuple(args, context, resolve)
    sizes = constraints.take_sizes()
    context = context if sizes["min_size"] else context.optional()
    first, second = (*args, Any, Any)[:2]  # a bare container holds anything
    if origin in _DICTS:
        return _mapping(origin, first, second, sizes, context, resolve)
    items = resolve(first, context.at("[…]", hashed=context.hashed or origin in _SETS))
    if origin in _SETS:
        return (Arbitrary.set if _SETS[origin] is set else Arbitrary.frozenset)(items, **sizes)
    if origin is abc.Iterator:
        return Arbitrary.stream(items, **sizes)
    lists = Arbitrary.list(items, **sizes)
    convert = _LISTS[origin] or (tuple if context.hashed else None)
    return lists.map(convert) if convert else lists


def _mapping(
    origin: Any, key: Any, value: Any, sizes: dict[str, Any], context: Context, resolve: Resolve
) -> Arbitrary[Any]:
    keys = resolve(key, context.at(".keys()[…]", hashed=True))
    if origin is collections.Counter:
        values: Arbitrary[Any] = Arbitrary.natural().map(lambda count: count + 1)
    else:
        values = resolve(None if origin is abc.KeysView else value, context.at("[…]"))
    dicts = Arbitrary.dict(keys, values, **sizes)
    if origin is collections.defaultdict:
        factories = values.map(lambda default: partial(copy, default))
        return Arbitrary.build(collections.defaultdict, factories, dicts)
    convert = _DICTS[origin]
    return dicts.map(convert) if convert else dicts


def _fixed_tuple(args: tuple[Any, ...], context: Context, resolve: Resolve) -> Arbitrary[Any]:
    spreads = [_spread(arg) for arg in args]
    items = [
        resolve(spread or arg, context.at("" if spread else f"[{index}]", hashed=context.hashed))
        for index, (arg, spread) in enumerate(zip(args, spreads, strict=True))
    ]
    if not any(spreads):
        return Arbitrary.tuple(*items) if items else Gen.of(())
    runs = [
        it if spread else Arbitrary.tuple(it) for it, spread in zip(items, spreads, strict=True)
    ]
    return Arbitrary.tuple(*runs).map(lambda drawn: sum(drawn, ()))


def _spread(arg: Any) -> Any:
    """The tuple type after the star in `*tuple[int, ...]`, or `None` if there is no star."""
    origin, args = split(arg)
    if origin in UNPACKS:
        if has_default(args[0]):
            return _spread(args[0].__default__)
        return tuple if isinstance(args[0], TypeVarTuple) else args[0]
    return origin[args] if getattr(arg, "__unpacked__", False) else None
