"""Swap the code of functions for copies with probes in them, and swap it back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any, Self
from weakref import ref

from propcheck.probes._rewrite import MADE, Rewrite, filled, nested, recompiled


class Probes:
    """A context manager, inside which the functions that it is given run with probes.

    `objects` take the place of the stand-ins that `rewrite` puts in. A function that has another's
    probes, or no source, is left as it is. After leaving it, enter again to have the same probes.
    """

    def __init__(self, rewrite: Rewrite, objects: Mapping[str, object]) -> None:
        self._rewrite, self._objects = rewrite, {**objects, MADE: self._remember}
        self._functions: set[ref[FunctionType]] = set()
        # By `id`, since code is slow to hash. Each entry keeps its code alive.
        self._copies: dict[int, tuple[CodeType, CodeType | None]] = {}
        self._originals: dict[int, tuple[CodeType, CodeType | None]] = {}

    def __enter__(self) -> Self:
        self._swap(self._copies)
        return self

    def __exit__(self, *_: object) -> None:
        self._swap(self._originals)

    def _swap(self, codes: dict[int, tuple[CodeType, CodeType | None]]) -> None:
        for reference in [*self._functions]:
            if (function := reference()) and (
                new := codes.get(id(function.__code__), (0, None))[1]
            ):
                function.__code__ = new

    def _remember(self, function: FunctionType) -> FunctionType:
        self._functions.add(ref(function, self._functions.discard))
        return function

    def add(self, function: FunctionType) -> bool:
        """Give the function probes, and all that is defined in it. False if nothing changed."""
        if (probed := self._copy(function.__code__, function.__globals__)) is None:
            return False
        self._remember(function).__code__ = probed
        return True

    def has(self, code: CodeType) -> bool:
        """Whether this code is one of the copies."""
        return id(code) in self._originals

    def _copy(self, code: CodeType, namespace: Mapping[str, Any]) -> CodeType | None:
        if id(code) not in self._copies:
            self._copies[id(code)] = code, None
            if not self.has(code) and (probed := recompiled(code, namespace, self._rewrite)):
                for new, old in _paired(filled(probed, self._objects), code):
                    self._originals[id(new)], self._copies[id(old)] = (new, old), (old, new)
        return self._copies[id(code)][1]


def _paired(probed: CodeType, original: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    originals = defaultdict(list)
    for code in nested(original):
        originals[code.co_qualname, code.co_firstlineno].append(code)
    for code in nested(probed):
        if same := originals[code.co_qualname, code.co_firstlineno]:
            yield code, same.pop(0)
