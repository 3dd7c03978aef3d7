"""Failures beside a spec's functions: in their threads, futures and coroutines.

A walk is a case, which hears of these anyway. A search or a log is made one long case.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from functools import wraps
from typing import Any, NoReturn, TypeVar

from propcheck.checking._background import Running
from propcheck.checking._case import Case
from propcheck.checking._runner import run_now
from propcheck.checking._truth import SpecError
from propcheck.spec._declarations import Definition

T = TypeVar("T")


class FailedBeside(BaseException):
    """Its argument is the error. It is no `Exception`, or a step would be blamed for it."""


class Listener:
    """Hears of failures inside `with running`, at no cost to functions that start nothing."""

    def __init__(self) -> None:
        self._case = Case(can_await=False)
        self._case.late_source = _refuse_draw
        self.running = Running(self._case)

    def poll(self) -> None:
        """Raise `FailedBeside` if anything has failed since the last look."""
        if self._case.is_used and (error := self._error()):
            raise FailedBeside(error)

    def _error(self) -> BaseException | None:
        case = self._case
        # Those that end after this line are kept, so that no failure falls between two looks.
        unfinished = [each for each in case.started if _is_running(each)]
        run_now(self.running.settle())
        errors = case.errors
        case.clear()
        case.started, case.is_used = unfinished, bool(unfinished)
        return errors[0] if errors else None

    def raising(self, function: Callable[..., T]) -> Callable[..., T]:
        """The function, which now raises whatever failed beside it, and so gets the blame."""
        case = self._case

        @wraps(function)
        def call(*args: object) -> T:
            answer = function(*args)
            if case.is_used and (error := self._error()):
                raise error if isinstance(error, Exception) else AssertionError(error)
            return answer

        return call

    def blaming(self, definition: Definition) -> Definition:
        """The same spec, with each of its functions `raising`."""
        return replace(
            definition,
            actions=tuple(map(self._declaration, definition.actions)),
            requirements=tuple(map(self._declaration, definition.requirements)),
            terminals=tuple(map(self.raising, definition.terminals)),
            boundaries=tuple(map(self.raising, definition.boundaries)),
            symmetry=definition.symmetry and self.raising(definition.symmetry),
        )

    def _declaration(self, it: Any) -> Any:
        values = {field.name: getattr(it, field.name) for field in fields(it)}
        return replace(it, **{name: self.raising(f) for name, f in values.items() if callable(f)})


def _is_running(started: Any) -> bool:
    if hasattr(started, "is_alive"):
        return bool(started.is_alive())
    return hasattr(started, "done") and not started.done()


def _refuse_draw() -> NoReturn:
    raise SpecError(
        "This check of a spec tries every step, so its functions cannot use draw.\n"
        "Hint: put the choice in an action's over=."
    )
