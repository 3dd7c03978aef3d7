"""The built-in rules: the generator for a type that is more than a name for another."""

import enum
import operator
from collections import abc
from functools import reduce
from typing import Any, Literal, Union, get_args

from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._gen import Gen
from propcheck.hints._containers import CONTAINERS, container
from propcheck.hints._forms import qualified_name, split
from propcheck.hints._numbers import edges
from propcheck.hints._records import record
from propcheck.hints._rules import LENGTHS, UNIVERSAL, Rules, keep
from propcheck.hints._scalars import SCALARS
from propcheck.hints._site import Resolve, Site

_ANY_SCALAR = None | bool | int | float | str | bytes


def built_in(hint: Any, rules: Rules, site: Site, resolve: Resolve) -> Arbitrary[Any]:
    """The generator for `hint` under `rules`. `resolve` gives those of the types inside it."""
    origin, args = split(hint)
    _require_fit(hint, rules, site)
    try:
        if _is_choice(origin):
            return _choice(origin, args, rules)
        if scalar := SCALARS.get(qualified_name(origin)):
            return constrain(scalar.build(origin, rules), hint, rules, site)
        rules.remaining().take_sizes()  # so that lengths at odds are refused here too
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        reason, _, advice = str(error).partition(".\nHint: ")
        if rules.all:
            reason, advice = f"given {rules}, {reason}", advice or "correct its constraints."
        raise site.error(hint, reason, advice) from None
    return constrain(_composite(hint, rules, site, resolve), hint, rules, site)


def constrain(generator: Arbitrary[Any], hint: Any, rules: Rules, site: Site) -> Arbitrary[Any]:
    """Filter by the rules that `generator` does not meet by itself, and add `Extra()`'s values."""
    if rules.unmet:
        unmet = rules.remaining()
        generator = keep(generator, unmet, repr(unmet))
    if any(rule.kind == "edges" for rule in rules.all):
        with site.evaluating(hint):
            values = edges(split(site.read(hint))[0], rules)
        return generator.extra(*values) if values else generator
    return generator


def kinds_narrowing(origin: Any) -> frozenset[str]:
    """The kinds of rule by which the built-in generator for `origin` can be narrowed."""
    if scalar := SCALARS.get(qualified_name(origin)):
        return scalar.kinds
    return LENGTHS if origin in CONTAINERS else frozenset()


def is_simple(origin: Any) -> bool:
    """Whether values of `origin` hold no other values."""
    return _is_choice(origin) or qualified_name(origin) in SCALARS


def _is_choice(origin: Any) -> bool:
    return origin is Literal or isinstance(origin, enum.EnumType)


def _require_fit(hint: Any, rules: Rules, site: Site) -> None:
    origin = split(hint)[0]
    if site.hashed and (origin.__hash__ is None or origin is abc.MutableSequence):
        raise site.error(
            hint,
            "a set's item or a dict's key must be hashable",
            "use an immutable type, such as a tuple, a frozenset or a frozen dataclass.",
        )
    for rule in rules.all:
        if rule.kind not in kinds_narrowing(origin) | UNIVERSAL and not _is_choice(origin):
            raise site.error(
                hint,
                f"{rule.marker!r} does not apply to it",
                "put the marker on the part that it limits, or use a Filter or a generator.",
            )


def _choice(origin: Any, args: tuple[Any, ...], rules: Rules) -> Arbitrary[Any]:
    if not args and issubclass(origin, enum.Flag):
        subsets = Gen.subset(list(dict.fromkeys(origin.__members__.values())))
        flags = subsets.map(lambda chosen: reduce(operator.or_, chosen, origin(0)))
        return keep(flags, rules, repr(rules)) if rules.unmet else flags
    if allowed := list(filter(rules, args or origin)):
        return Gen.of(*allowed)
    raise ValueError("no member is left" if rules.unmet else "it has no members")


def _composite(hint: Any, rules: Rules, site: Site, resolve: Resolve) -> Arbitrary[Any]:
    origin, args = split(hint)
    if origin in CONTAINERS:
        return container(hint, rules, site, resolve)
    if origin in (Any, object, abc.Hashable):
        leaves = resolve(_ANY_SCALAR, site)
        is_hashed = site.hashed or origin is abc.Hashable
        values = leaves if is_hashed else Arbitrary.recursive(leaves, _lists_and_dicts)
        return values.exclude(None) if rules.unmet else values  # Rules let every `None` pass.
    if origin is abc.Callable:
        return Arbitrary.function(resolve(args[-1] if args else Any, site.at("(…)")))
    if origin is type:
        return Gen.of(*_classes(args[0] if args else Any, site))
    # pydantic's URL and email classes take any `str` by their hints, and hardly any in fact.
    if not isinstance(origin, type) or origin.__module__ == "pydantic.networks":
        raise site.error(hint, "propcheck has no rule for this kind of type")
    return site.once((origin, args), hint, lambda here: record(hint, here, resolve))


def _lists_and_dicts(items: Arbitrary[Any]) -> Arbitrary[Any]:
    keys = Arbitrary.string(max_size=5)
    return Arbitrary.list(items, max_size=4) | Arbitrary.dict(keys, items, max_size=4)


def _classes(hint: Any, site: Site) -> list[Any]:
    """The classes that `type[hint]` allows."""
    origin, args = split(site.read(hint))
    if origin is Union:
        return [cls for member in args for cls in _classes(member, site)]
    if origin is Any:
        return list(get_args(_ANY_SCALAR))
    if hasattr(origin, "__bound__"):
        return _classes(origin.__bound__ or Any, site)
    if not isinstance(origin, type):
        raise site.error(hint, "type[…] needs a class")
    return [origin]
