"""`Machine`: the front for comparing a real object with a model."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any, Generic, TypeVar, TypeVarTuple, overload

from propcheck._validate import (
    need_functions,
    need_name,
    need_positive,
    not_callable,
    without_none,
)
from propcheck.checking._checkable import Checkable
from propcheck.generators._arbitrary import Arbitrary
from propcheck.generators._base import location_of, need_generator
from propcheck.generators._gen import Gen
from propcheck.machine._run import Blueprint, Command, Commander, MachineInvariant
from propcheck.reporting._show import show
from propcheck.reporting._traceback import place

if TYPE_CHECKING:
    from typing_extensions import TypeForm

A = TypeVar("A")
M = TypeVar("M")
T = TypeVar("T")
U = TypeVar("U")
Ts = TypeVarTuple("Ts")
Us = TypeVarTuple("Us")


class Machine(Checkable, Generic[A, M]):
    """Runs generated sequences of commands on a real object and on a model of it.

    Start with `Machine.def_`. A machine is immutable: each declaration returns a new one. A run
    has up to `size` commands, and a result's `sample` is a tuple of `(name, args)`.
    """

    __slots__ = ("_blueprint",)

    def __init__(self, blueprint: Blueprint) -> None:
        if not isinstance(blueprint, Blueprint):
            raise not_callable(self, "Machine.def_(name, actual=...)")
        self._blueprint = blueprint

    @overload
    @staticmethod
    def def_(
        name: str, *, actual: Callable[[], Awaitable[T]], close: Callable[[T], object] | None = None
    ) -> Machine[T, T]: ...

    @overload
    @staticmethod
    def def_(
        name: str, *, actual: Callable[[], T], close: Callable[[T], object] | None = None
    ) -> Machine[T, T]: ...

    @overload
    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[[], Awaitable[T]],
        model: Callable[[], U],
        close: Callable[[T], object] | None = None,
    ) -> Machine[T, U]: ...

    @overload
    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[[], T],
        model: Callable[[], U],
        close: Callable[[T], object] | None = None,
    ) -> Machine[T, U]: ...

    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[[], Any],
        model: Callable[[], Any] | None = None,
        close: Callable[[Any], object] | None = None,
    ) -> Machine[Any, Any]:
        """`actual()` and `model()` make fresh objects for each run, and `close(actual)` ends it.

        Without a model, guards, argument functions and invariants see the real object.
        """
        need_name("Machine.def_", name, taken=())
        need_functions("Machine.def_", "", actual=actual, **without_none(model=model))
        need_functions("Machine.def_", "actual", **without_none(close=close))
        return Machine(Blueprint(name, actual, model, close))

    def command(
        self,
        name: str,
        *args: Arbitrary[Any] | TypeForm[Any] | Callable[[M], Arbitrary[Any]],
        actual: Callable[[A, *Ts], object],
        model: Callable[[M, *Us], object] | None = None,
        when: Callable[[M], object] | None = None,
        weight: float = 1,
        raises: type[Exception] | tuple[type[Exception], ...] = (),
    ) -> Machine[A, M]:
        """Something to do to both sides, `when` its guard holds of the model.

        Each argument is a generator, a type, or a function from the model to a generator.
        `actual(object, *args)` and `model(object, *args)` must return equal values, or raise the
        same type of exception, which `raises` must cover. Without a model, what `actual` returns
        is ignored, `False` too: it checks with `assert`.
        """
        commands, call = self._blueprint.commands, f"Machine.command({name!r})"
        need_name("Machine.command", name, [command.name for command in commands])
        if model is None and self._blueprint.model:
            raise TypeError(
                f"{call} needs model=, since the machine has a model.\n"
                "Hint: if the model has nothing to do, give it a function that returns None."
            )
        if model and not self._blueprint.model:
            raise TypeError(f"{call} has model=.\nHint: give Machine.def_ a model= too.")
        arguments = tuple(_argument(call, arg) for arg in args)
        parameters = ", ".join(["object", *(f"arg{number}" for number in range(len(args)))])
        need_functions(call, parameters, actual=actual, **without_none(model=model))
        need_functions(call, "model", **without_none(when=when))
        need_positive(call, "weight", weight)
        raises = _exception_types(call, raises)
        command = Command(
            name, arguments, actual, model, when, weight, raises, location_of("command")
        )
        return Machine(replace(self._blueprint, commands=(*commands, command)))

    @overload
    def invariant(self, name: str, holds: Callable[[A, M], object]) -> Machine[A, M]: ...

    @overload
    def invariant(self, name: str, holds: Callable[[A], object]) -> Machine[A, M]: ...

    def invariant(self, name: str, holds: Callable[..., object]) -> Machine[A, M]:
        """`holds(actual, model)` must be true at the start, and after every command.

        Without a model it may take just `actual`.
        """
        invariants, call = self._blueprint.invariants, f"Machine.invariant({name!r})"
        need_name("Machine.invariant", name, [invariant.name for invariant in invariants])
        try:
            need_functions(call, "actual, model", holds=holds)
        except TypeError:
            if self._blueprint.model:
                raise
            need_functions(call, "actual", holds=holds)
            return self.invariant(name, lambda actual, _: holds(actual))
        location = location_of("invariant")
        who = f'The invariant "{name}" at {place(location.file, location.line)}'
        invariant = MachineInvariant(name, holds, who)
        return Machine(replace(self._blueprint, invariants=(*invariants, invariant)))

    def __repr__(self) -> str:
        return f"<Machine {show(self._blueprint.name)}>"

    def _subject(self) -> Commander:
        if not self._blueprint.commands:
            raise ValueError(f"{self!r} has no commands.\nHint: add one with .command(name, ...).")
        return Commander(self._blueprint)


def _argument(call: str, arg: object) -> object:
    """A generator, or a function from the model to one."""
    if isinstance(arg, Arbitrary):
        return arg
    from propcheck.hints._forms import is_type_form
    from propcheck.hints._resolve import from_type

    if is_type_form(arg):
        return from_type(arg)
    if callable(arg) and not _is_near_miss(arg):
        need_functions(call, "model", **{"an argument that is no generator": arg})
    else:
        need_generator(call, arg, "generators, types, or functions from the model to a generator")
    return arg


def _is_near_miss(arg: Callable[..., object]) -> bool:
    """`Gen.integer` can be called, but is not meant to take the model."""
    # Unlike it, `Gen.choose` needs an argument, and the model makes a good one.
    return arg is getattr(Gen, getattr(arg, "__name__", ""), None) and all(
        each.default is not each.empty for each in signature(arg).parameters.values()
    )


def _exception_types(call: str, raises: object) -> tuple[type[Exception], ...]:
    types = tuple(raises) if isinstance(raises, tuple | list) else (raises,)
    if not all(isinstance(each, type) and issubclass(each, Exception) for each in types):
        raise TypeError(f"{call} needs exception classes for raises, but got {show(raises)}.")
    return types
