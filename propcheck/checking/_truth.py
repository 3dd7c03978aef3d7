"""Reading what a user's function answers. One that could be a pass by accident is an error."""

from __future__ import annotations

import inspect
from types import CoroutineType, GeneratorType

from propcheck.checking._case import is_boolean
from propcheck.reporting._show import show

_ANYONE = "A guard or predicate"


class SpecError(TypeError):
    """One of the user's own rules is at fault, so nothing was learnt about the code under test."""


def truth(answer: object, who: str = _ANYONE) -> bool:
    """For a guard, and any other answer whose truth leads to more checking."""
    if answer is True or answer is False:
        return answer
    if answer is None or isinstance(answer, CoroutineType | GeneratorType):
        return passes(answer, who)
    return passes(answer, who) if callable(answer) and inspect.isroutine(answer) else bool(answer)


def passes(answer: object, who: str = _ANYONE) -> bool:
    """For an answer that makes a pass if it is true. Only a boolean will do."""
    if is_boolean(answer):
        return bool(answer)
    if answer is None:
        raise SpecError(
            f"{who} returned None, not True or False.\n"
            "Hint: is a return missing? A function that uses assert must end with `return True`."
        )
    if isinstance(answer, CoroutineType | GeneratorType):
        answer.close()
        raise SpecError(
            f"{who} returned a {type(answer).__name__}, which is always true.\n"
            "Hint: this function cannot be async, and a generator needs all(...) or any(...)."
        )
    if callable(answer):
        name = getattr(answer, "__qualname__", None) or show(answer)
        raise SpecError(f"{who} returned {name} without calling it.\nHint: {_mend(answer)}")
    if isinstance(answer, list | tuple | set | frozenset) and any(map(is_boolean, answer)):
        raise SpecError(
            f"{who} returned {show(answer)}, which is true whatever it holds.\n"
            "Hint: combine conditions with all(...) or any(...), and return no message with them."
        )
    raise SpecError(f"{who} returned {show(answer)}, and not True or False.\nHint: {_mend(answer)}")


def _mend(answer: object) -> str:
    if callable(answer):
        return "are the () missing?"
    if dimensions := getattr(answer, "ndim", 0):
        # Python's own all(frame) goes through the column names, and so is true.
        return f"reduce it with its own method, .all({'axis=None' * (dimensions > 1)})."
    if type(answer).__name__ == "NAType":
        return "a missing value was compared. Drop or fill the missing values first."
    return "return a comparison, or wrap the value in bool(...) or all(...)."


async def holds(returned: object, *, may_return_none: bool, can_await: bool) -> bool:
    """`passes` for a property's predicate, which may be async, or may use `assert`."""
    if can_await and inspect.isawaitable(returned):
        returned = await returned
    if is_boolean(returned):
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
    return _mend(returned)
