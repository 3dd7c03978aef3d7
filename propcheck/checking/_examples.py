"""Keeping given examples as they were given, however often a predicate runs on them."""

from __future__ import annotations

from collections.abc import Iterator

from propcheck.checking._case import Args
from propcheck.generators._constants import ordered
from propcheck.generators._copy import Stream, fresh


def kept(call: str, example: Args) -> Args:
    """A copy that its owner cannot change. A plain iterator is read now, to be run many times."""

    def lasting(value: object) -> object:
        if isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
            return Stream([*ordered(call, value)])
        return value

    return fresh(tuple(map(lasting, example)))
