"""What a spec assumes of the user's functions, and spot checks that they comply."""

from __future__ import annotations

from collections.abc import Callable

from propcheck.checking._truth import SpecError
from propcheck.reporting._show import show
from propcheck.spec._declarations import State
from propcheck.spec._fields import portrait

DETERMINISM_HINT = (
    "Hint: use only the state and the argument. Model a choice or a clock as an action with over=."
)


def require_state(state: State) -> None:
    if state is None:
        raise SpecError("A step or key returned None.\nHint: is a return missing?")
    try:
        hash(state)
    except TypeError:
        raise SpecError(
            f"A state must be hashable, but got {show(state)}.\n"
            "Hint: use tuples, frozensets, NamedTuples or frozen dataclasses."
        ) from None


def run_twice(step: Callable[[State], State], before: State) -> State:
    """The result of a step, once it has proved to leave its input alone and to repeat itself."""
    untouched = hash(before), portrait(before)
    after = step(before)
    if (hash(before), portrait(before)) != untouched:
        raise SpecError(
            "The step mutated the state that it was given.\n"
            "Hint: return a changed copy, as _replace and dataclasses.replace do."
        )
    require_state(after)
    again = step(before)
    # States that compare by identity are unequal however pure the step is.
    if again != after and portrait(again) != portrait(after):
        raise SpecError(
            f"The step is not deterministic: it gave {show(after)}, and then {show(again)}.\n"
            + DETERMINISM_HINT
        )
    return after


def next_spot_check(occasion: int, dense: int) -> int:
    """Pick each of the first `dense` occasions, and ever fewer later ones."""
    return occasion + 1 + occasion // dense
