"""Reading what a user's predicate answers. An answer that could only mislead is an error."""

from __future__ import annotations

from inspect import isroutine
from types import CoroutineType, GeneratorType

from propcheck.reporting._show import show

_ANYONE = "A guard or predicate"
_COLLECTIONS = (list, tuple, set, frozenset)


class SpecError(TypeError):
    """One of the spec's own functions is at fault, so nothing was learnt about the model."""


def truth(answer: object, who: str = _ANYONE) -> bool:
    """For a guard, and any other answer whose truth leads to more checking."""
    if answer is True or answer is False:
        return answer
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
    if callable(answer) and isroutine(answer):
        raise _uncalled(answer, who)
    return bool(answer)


def passes(answer: object, who: str = _ANYONE) -> bool:
    """For an answer whose truth makes a pass, where a slip would go unnoticed."""
    if answer is True or answer is False:
        return answer
    if callable(answer):
        raise _uncalled(answer, who)
    if isinstance(answer, _COLLECTIONS) and any(map(_is_boolean, answer)):
        raise SpecError(
            f"{who} returned {show(answer)}, which is true whatever it holds.\n"
            "Hint: combine conditions with all(...) or any(...), and return no message with them."
        )
    return truth(answer, who)


def _is_boolean(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # NumPy's too


def _uncalled(function: object, who: str) -> SpecError:
    name = getattr(function, "__qualname__", None) or show(function)
    return SpecError(f"{who} returned {name} without calling it.\nHint: are the () missing?")
