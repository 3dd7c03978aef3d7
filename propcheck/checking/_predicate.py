"""A property's functions as a subject, and what their return values mean."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import CoroutineType
from typing import Any, NamedTuple

from propcheck.checking._context import label
from propcheck.checking._subject import Args, Subject
from propcheck.engine._source import Draw, Skip, Source
from propcheck.generators._base import Bind, need_function
from propcheck.generators._combinators import together
from propcheck.generators._copy import Stream, fresh
from propcheck.reporting._document import counted
from propcheck.reporting._show import show


class Stage(NamedTuple):
    """A precondition, or the final predicate."""

    function: Callable[..., Any]
    may_return_none: bool


class Statement(NamedTuple):
    """Everything that has been said about a property."""

    name: str
    binds: Sequence[Bind[Any]]
    parameters: Sequence[str] = ()
    stages: Sequence[Stage] = ()
    examples: Sequence[Args] = ()
    classifiers: Sequence[Callable[..., object]] = ()
    covers: Mapping[str, float] = {}
    watched: object = None  # the user's function, where the last stage only leads to it
    replay_call: str = Subject.replay_call


def parameter_names(call: str, function: Any, count: int) -> list[str]:
    """The names under which `function` takes `count` arguments, or an error if it cannot."""
    need_function(call, function)
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (ValueError, TypeError):
        return [f"arg{number}" for number in range(count)]  # some built-ins do not say
    try:
        arguments = signature.bind(*range(count)).arguments
    except TypeError:
        raise TypeError(
            f"{call} needs a function of {counted(count, 'argument')}, "
            f"one for each generator, but got one that takes {signature}.\n"
            "Hint: match its parameters to the generators in for_all."
        ) from None
    if hasattr(function, "__wrapped__") and tuple in map(type, arguments.values()):
        # A decorator's `*args` hides the user's names, though it may supply arguments of its own.
        inner = list(inspect.signature(function).parameters)
        if len(inner) == count:
            return inner
    names = []
    for name, value in arguments.items():
        names += [f"{name}[{at}]" for at in range(len(value))] if type(value) is tuple else [name]
    return names


async def _strict_truth(returned: object, *, may_return_none: bool, can_await: bool) -> bool:
    """What a predicate's return value says, or an error if it could be a pass by accident."""
    if can_await and inspect.isawaitable(returned):
        returned = await returned
    kind = type(returned)
    if kind is bool or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_")):
        return bool(returned)
    if returned is None and may_return_none:
        return True
    if isinstance(returned, CoroutineType):
        returned.close()  # or Python would warn of it too
    expected = "True, False or None" if may_return_none else "True or False"
    raise TypeError(
        f"The predicate returned {show(returned)}, and not {expected}.\n"
        f"Hint: {_advice(returned, can_await=can_await)}"
    )


def _advice(returned: object, *, can_await: bool) -> str:
    if returned is None:
        return (
            "add the missing return, or compare a match with None. "
            "For a body that uses assert, use asserting in place of such_that. "
            "For a precondition in a lambda, use when(condition, then) and not assume."
        )
    if inspect.isawaitable(returned) and can_await:
        return "its code has not run. Add the missing await."
    if (
        inspect.isawaitable(returned)
        or inspect.isgenerator(returned)
        or inspect.isasyncgen(returned)
    ):
        return (
            "its code has not run. Check an async predicate with `await p.check_async()`, "
            "and wrap a generator expression in all(...)."
        )
    return "return a comparison, or wrap the value in bool(...) or all(...)."


class PropertySubject(Subject):
    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self.name, self.parameters = statement.name, statement.parameters
        self.examples, self.covers = statement.examples, statement.covers
        self.replay_call = statement.replay_call
        self._last = statement.stages[-1]
        self._is_staged = len(statement.stages) > 1 or bool(statement.classifiers)
        if self._is_staged:
            # Any stage may have to be awaited, which only `judge` can do.
            self.test = lambda *args: args
        else:
            self.test = self._last.function
            self.passes = None if self._last.may_return_none else True

    def bind(self, source: Source) -> Draw[Args]:
        return together(self._statement.binds, source)

    async def judge(self, returned: Any, *, can_await: bool) -> bool:
        if self._is_staged:
            # Each stage must find a stream at its start.
            args, has_stream = returned, Stream in map(type, returned)
            for function, may_return_none in self._statement.stages[:-1]:
                holds = function(*(fresh(args) if has_stream else args))
                if holds is not True and not await _strict_truth(
                    holds, may_return_none=may_return_none, can_await=can_await
                ):
                    raise Skip
            for classify in self._statement.classifiers:
                if (text := classify(*(fresh(args) if has_stream else args))) is not None:
                    label(str(text))
            returned = self._last.function(*args)
        return returned is True or await _strict_truth(
            returned, may_return_none=self._last.may_return_none, can_await=can_await
        )

    def watched(self) -> object:
        return self._statement.watched or self._last.function
