"""A property's functions as a subject."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from propcheck.checking._asserts import need_asserts
from propcheck.checking._case import Args, Case, label
from propcheck.checking._result import CheckResult, Erroneous
from propcheck.checking._subject import Options, Stage, Subject
from propcheck.checking._truth import holds
from propcheck.engine._source import Skip
from propcheck.generators._base import Bind, need_function
from propcheck.generators._copy import call_on_copy, copy
from propcheck.reporting._document import counted

_NOTHING_GENERATED = (
    "It has no generated argument, and it never called draw, so every try was the same.\n"
    "Hint: give for_all a generator for each argument. Under @checked, only parameters with a "
    "type hint and no default are generated."
)


class Statement(NamedTuple):
    """Everything that has been said about a property."""

    name: str
    binds: Sequence[Bind[Any]] = ()
    stages: Sequence[Stage] = ()
    classifiers: Sequence[Callable[..., object]] = ()
    options: Options = Options()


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


class PropertySubject(Subject):
    def __init__(self, statement: Statement) -> None:
        self.name, self.binds, stages, self._classifiers, options = statement
        *self._preconditions, self._last = stages
        is_plain = not self._preconditions and not self._classifiers
        self.options = options._replace(
            predicate=self._last if is_plain else None,
            code=options.code or [stage.function for stage in stages],
            watched=options.watched or self._last.function,
        )
        for function in self.options.code:
            need_asserts(f"The property {self.name!r}", function)

    async def test(self, case: Case, args: Args) -> bool:
        can_await = case.can_await
        for function, may_return_none in self._preconditions:
            answer, args = _ask(function, args)
            if answer is not True and not await holds(
                answer, may_return_none=may_return_none, can_await=can_await
            ):
                raise Skip
        for classify in self._classifiers:
            text, args = _ask(classify, args)
            if text is not None:
                label(str(text))
        answer = self._last.function(*args)
        return answer is True or await holds(
            answer, may_return_none=self._last.may_return_none, can_await=can_await
        )

    def conclude(self, result: CheckResult) -> CheckResult:
        is_drawn = self.binds or result._details.is_late or self.options.counts_valid_cases
        return result if is_drawn or not result else result._as(Erroneous, _NOTHING_GENERATED)


def _ask(function: Callable[..., object], args: Args) -> tuple[object, Args]:
    """A function's answer, and the arguments as generated, for the predicate to see."""
    if inspect.iscoroutinefunction(function):  # which looks at them only later
        return function(*copy(args)), args
    return call_on_copy(lambda own: function(*own), args)
