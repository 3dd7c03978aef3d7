"""Gives each side of a machine arguments of its own, so that neither can spoil the other's.

The hard case is an object that compares by identity. One that was made for the run is copied once
for each side, and the two copies count as the same. One that was there before, such as a sentinel,
may be known to the code by its identity, so the sides share it and must not change it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from inspect import isgenerator
from typing import Any

from propcheck.checking._case import Args
from propcheck.generators._copy import (
    Memo,
    copy,
    copy_containers,
    copy_noting,
    equal_copy_noting,
    has_identity,
    is_intact,
    replaced,
)
from propcheck.generators._same import PLAIN
from propcheck.reporting._show import show


class Kept:
    """One saved result. It is shown as the variable that holds it in the script."""

    __slots__ = ("actual", "model", "variable")

    def __init__(self, variable: str, actual: object, model: object) -> None:
        self.variable, self.actual, self.model = variable, actual, model

    def __repr__(self) -> str:
        return self.variable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kept) and self.variable == other.variable

    def __hash__(self) -> int:
        return hash(self.variable)

    def __reduce__(self) -> tuple[object, ...]:
        return Kept, (self.variable, None, None)  # the results may be live handles


class Side:
    """One side's copies of the objects that compare by identity."""

    def __init__(self, *, is_model: bool) -> None:
        self.is_model = is_model
        self.copies: Memo = {}  # by the id of the original
        self.originals: Memo = {}  # by the id of the copy

    def as_for(self, other: Side, value: Any, *, whatever_their_state: bool = False) -> Any:
        """The value with the other side's copies for this one's, so that `==` can compare it.

        Code that may look inside them must still see where the two have come to differ.
        """
        if not self.copies or type(value) in PLAIN or other is self:
            return value
        return replaced(value, self._twins(other, whatever_their_state))

    def have_parted(self, other: Side) -> bool:
        return len(self._twins(other, False)) < len(self._twins(other, True))

    def _twins(self, other: Side, whatever_their_state: bool) -> Memo:
        pairs = [(own, other.copies[at]) for at, own in self.copies.items() if at in other.copies]
        memo = {id(own): theirs for own, theirs in pairs}
        if whatever_their_state:
            return memo
        return {id(own): theirs for own, theirs in pairs if is_intact(own, theirs, memo)}


class _Watch:
    """An object that the sides share, and its state when the watch began."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self._before, pairs = copy_noting(value, {})
        self._memo = {id(original): twin for original, twin in pairs}
        self._can_tell = is_intact(value, self._before, self._memo)

    def need_unchanged(self) -> None:
        value, before = self._value, self._before
        for name, item in getattr(value, "__dict__", {}).items():
            if isinstance(getattr(type(value), name, None), cached_property):
                vars(before)[name] = item
        if self._can_tell and not is_intact(value, before, self._memo):
            raise TypeError(
                f"A command changed {show(value)}, which both sides share, since it has no __eq__ "
                "and was not made for this run.\nHint: draw a new one with Gen.build, or draw an "
                "id by which each side looks up its own."
            )


class Objects:
    """Those among a run's arguments that compare by identity, by their ids."""

    def __init__(self) -> None:
        self.met: Memo = {}
        self.lasting: Memo = {}  # those that were there before they were drawn
        self.constants: dict[int, _Watch] = {}

    def meet(self, objects: list[Any], again: Callable[[], object]) -> None:
        """`again` draws the same argument anew. What both draws hold was made by neither."""
        if new := [each for each in objects if id(each) not in self.met]:
            pairs = copy_noting(new, self.met)[1]
            outermost = {*map(id, new)}
            met = {id(it): it for it, _ in pairs if id(it) in outermost or has_identity(type(it))}
            if met:
                pairs = copy_noting(again(), self.met)[1]
                self.lasting.update({id(it): it for it, _ in pairs if id(it) in met})
                self.met.update(met)

    def need_unchanged(self) -> None:
        for watch in self.constants.values():
            watch.need_unchanged()


class Alone:
    """The arguments of one call, where there is no model to share them with."""

    def __init__(self, args: Args) -> None:
        self._args = args
        self.shown = tuple([arg if type(arg) is Kept else copy(arg) for arg in args])

    def for_side(self, side: Side) -> Args:
        return tuple([it.actual if type(it) is Kept else copy_containers(it) for it in self._args])

    def need_unchanged(self) -> None: ...


class Shared:
    """The arguments of one call on both sides. Those at `picked` may be parts of the model."""

    def __init__(
        self,
        args: Args,
        objects: Objects,
        model: Side,
        again: Callable[[int], object],
        picked: Sequence[int] = (),
    ) -> None:
        self._objects, self._args, shown = objects, [*args], [*args]
        self._constants: list[_Watch] = []
        self._borrowed: list[object] = []  # the model's own, which only the model may change
        self._watches: list[_Watch] = []
        for at, arg in enumerate(args):
            if type(arg) in PLAIN or type(arg) is Kept:
                continue
            original = replaced(arg, model.originals) if at in picked else arg
            self._args[at], found = equal_copy_noting(original)
            shown[at] = copy(arg) if found else self._args[at]
            if found:
                objects.meet(found, lambda: again(at))  # noqa: B023 (it is called at once)
                self._note(found, is_picked=at in picked)
        self.shown = tuple(shown)

    def _note(self, found: list[Any], *, is_picked: bool) -> None:
        constants = self._objects.constants
        for each in found:
            if isgenerator(each):
                raise TypeError(
                    f"Both sides would get the generator {show(each)}, which only one can read.\n"
                    "Hint: draw a list, and call iter() on it inside the command."
                )
            # A mock changes by being called, and is none the worse for it.
            if id(each) not in self._objects.lasting or callable(each):
                continue
            if is_picked and id(each) not in constants:
                self._borrowed.append(each)
            else:
                watch = constants[id(each)] = constants.get(id(each)) or _Watch(each)
                self._constants.append(watch)

    def for_side(self, side: Side) -> Args:
        if self._borrowed and not side.is_model:
            self._watches = [*map(_Watch, self._borrowed)]
        return tuple([arg if type(arg) in PLAIN else self._own(arg, side) for arg in self._args])

    def _own(self, arg: Any, side: Side) -> object:
        if type(arg) is Kept:
            return arg.model if side.is_model else arg.actual
        if not (met := self._objects.met):
            return copy(arg)
        own, pairs = copy_noting(arg, self._objects.lasting | side.copies)
        for original, twin in pairs:
            if id(original) in met:
                side.copies[id(original)], side.originals[id(twin)] = twin, original
        return own

    def need_unchanged(self) -> None:
        """Called once the real side has run."""
        for watch in self._constants + self._watches:
            watch.need_unchanged()
