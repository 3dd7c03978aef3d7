"""Errors for a step of a property that is missing, repeated or out of order."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NoReturn

_STEPS = {
    *("for_all", "forAll", "such_that", "suchThat", "asserting"),
    *("implies", "example", "classify", "cover", "and_", "or_"),
    *("check", "check_async", "prove"),
    *("assert_satisfied", "assert_falsified", "assert_erroneous"),
    *("is_satisfied", "is_exhausted", "is_falsified", "is_erroneous"),
}


class Step:
    __slots__ = ()
    _advice: ClassVar[str]  # what may come next

    # A type checker that saw this would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in _STEPS:
                raise AttributeError(
                    f"A property has no {name} at this point.\nHint: {self._advice}"
                )
            return object.__getattribute__(self, name)


class Unfinished(Step):
    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise TypeError(f"An unfinished property is neither true nor false.\nHint: {self._advice}")
