"""`Machine`: the front for comparing a real object with a model."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any, Generic, TypeVar, TypeVarTuple, overload

from propcheck._validate import (
    need_count,
    need_functions,
    need_name,
    need_positive,
    not_callable,
    without_none,
)
from propcheck.checking._checkable import Checkable
from propcheck.checking._proof import prove
from propcheck.checking._result import CheckResult
from propcheck.generators._arbitrary import Arbitrary, Gen
from propcheck.generators._base import location_of, need_generator
from propcheck.machine._blueprint import Blueprint, Command, Dependent, Invariant, Saved
from propcheck.machine._subject import MachineSubject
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
Vs = TypeVarTuple("Vs")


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
        name: str,
        *,
        actual: Callable[..., Awaitable[T]],
        close: Callable[[T], object] | None = None,
    ) -> Machine[T, T]: ...

    @overload
    @staticmethod
    def def_(
        name: str, *, actual: Callable[..., T], close: Callable[[T], object] | None = None
    ) -> Machine[T, T]: ...

    @overload
    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[..., Awaitable[T]],
        model: Callable[..., U],
        close: Callable[[T], object] | None = None,
    ) -> Machine[T, U]: ...

    @overload
    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[..., T],
        model: Callable[..., U],
        close: Callable[[T], object] | None = None,
    ) -> Machine[T, U]: ...

    @staticmethod
    def def_(
        name: str,
        *,
        actual: Callable[..., Any],
        model: Callable[..., Any] | None = None,
        close: Callable[[Any], object] | None = None,
    ) -> Machine[Any, Any]:
        """`actual()` and `model()` make fresh objects for each run, and `close(actual)` ends it.

        Without a model, guards, argument functions and invariants see the real object.
        To give the two factories arguments, use `for_all`.
        """
        need_name("Machine.def_", name, taken=())
        need_functions("Machine.def_", None, actual=actual, **without_none(model=model))
        need_functions("Machine.def_", "actual", **without_none(close=close))
        return Machine(Blueprint(name, actual, model, close))

    def for_all(self, *generators: Arbitrary[Any] | TypeForm[Any]) -> Machine[A, M]:
        """Draw arguments for each run's `actual` and `model`. They shrink with the commands."""
        from propcheck.hints._resolve import as_generator

        starts = tuple(as_generator("Machine.for_all", each) for each in generators)
        blueprint = replace(self._blueprint, starts=starts)
        _need_factories("Machine.for_all", blueprint)
        return Machine(blueprint)

    def command(
        self,
        name: str,
        *args: Arbitrary[Any] | TypeForm[Any] | Saved | Callable[[M, *Vs], Arbitrary[Any]],
        actual: Callable[[A, *Ts], object] | None = None,
        model: Callable[[M, *Us], object] | None = None,
        when: Callable[[M], object] | None = None,
        weight: float = 1,
        raises: type[Exception] | tuple[type[Exception], ...] = (),
        saves: Saved | None = None,
        compare: Callable[[Any, Any], object] | None = None,
    ) -> Machine[A, M]:
        """Something to do to both sides, `when` its guard holds of the model.

        Each argument is a generator, a type, a `Saved`, or a function to a generator from the
        model and, if it takes them, the arguments before it. Each side calls its method `name`,
        unless it has a function `actual(object, *args)` or `model(object, *args)`. The two must
        raise the same type of exception, which `raises` must cover, or return values that are
        equal, or that `compare(actual, model)` accepts. `saves` keeps them for later commands, and
        does not compare them. Without a model, a command checks with `assert`.
        """
        blueprint, call = self._blueprint, f"Machine.command({name!r})"
        need_name("Machine.command", name, [command.name for command in blueprint.commands])
        if (model or compare) and not blueprint.model:
            given = "model" if model else "compare"
            raise TypeError(f"{call} has {given}=.\nHint: give Machine.def_ a model= too.")
        _need_method(call, name, "actual", blueprint.actual, actual)
        _need_method(call, name, "model", blueprint.model, model)
        arguments = tuple(_argument(call, arg, at) for at, arg in enumerate(args))
        parameters = ", ".join(["object", *(f"arg{number}" for number in range(len(args)))])
        need_functions(call, parameters, **without_none(actual=actual, model=model))
        need_functions(call, "model", **without_none(when=when))
        need_functions(call, "actual, model", **without_none(compare=compare))
        need_positive(call, "weight", weight)
        if saves is not None and (not isinstance(saves, Saved) or saves._is_consumed):
            raise TypeError(
                f"{call} needs a Saved for saves, but got {show(saves)}.\n"
                'Hint: make one with keys = Saved("key"), and pass saves=keys.'
            )
        raises, location = _exception_types(call, raises), location_of("command")
        command = Command(
            name, arguments, actual, model, when, weight, raises, saves, compare, location
        )
        return Machine(replace(blueprint, commands=(*blueprint.commands, command)))

    @overload
    def invariant(self, name: str, holds: Callable[[A, M], object]) -> Machine[A, M]: ...

    @overload
    def invariant(self, name: str, holds: Callable[[A], object]) -> Machine[A, M]: ...

    def invariant(self, name: str, holds: Callable[..., object]) -> Machine[A, M]:
        """`holds(actual, model)` must be true at the start, and after every command.

        It may use `assert` instead. Without a model it may take just `actual`.
        """
        invariants, call = self._blueprint.invariants, f"Machine.invariant({name!r})"
        need_name("Machine.invariant", name, [invariant.name for invariant in invariants])
        takes_model = True
        try:
            need_functions(call, "actual, model", holds=holds)
        except TypeError:
            if self._blueprint.model:
                raise
            need_functions(call, "actual", holds=holds)
            takes_model = False
        location = location_of("invariant")
        who = f'The invariant "{name}" at {place(location.file, location.line)}'
        invariant = Invariant(name, holds, takes_model, who)
        return Machine(replace(self._blueprint, invariants=(*invariants, invariant)))

    def prove(self, size: int, *, limit: int = 1_000_000) -> CheckResult:
        """Try every sequence of up to `size` commands, with every argument, the shortest first.

        The result is erroneous if there are more than `limit` of them.
        """
        return prove(self._subject(), size, limit)

    def concurrently(self, threads: int = 2) -> Checkable:
        """Some commands in a row, and then some on each thread, under the scheduler of `Race`.

        It holds if the model gives the same results in one order of them that respects real time.
        Async commands run as tasks.
        """
        from propcheck.machine._concurrent import Concurrently

        threads = need_count("Machine.concurrently", "threads", threads, 2)
        return Concurrently(self._subject().blueprint, threads)

    def __repr__(self) -> str:
        return f"<Machine {show(self._blueprint.name)}>"

    def _subject(self) -> MachineSubject:
        if not self._blueprint.commands:
            raise ValueError(f"{self!r} has no commands.\nHint: add one with .command(name, ...).")
        _need_factories("Machine.def_", self._blueprint)
        commands = self._blueprint.commands
        saved = {command.saves.name for command in commands if command.saves}
        for command in commands:
            for arg in command.args:
                if isinstance(arg, Saved) and arg.name not in saved:
                    raise ValueError(
                        f"The command {command.name!r} takes {arg!r}, which no command saves.\n"
                        "Hint: pass it as saves= to the command that makes such values."
                    )
        return MachineSubject(self._blueprint)


def _need_factories(call: str, blueprint: Blueprint) -> None:
    parameters = ", ".join(f"arg{number}" for number in range(len(blueprint.starts)))
    need_functions(call, parameters, actual=blueprint.actual, **without_none(model=blueprint.model))


def _need_method(call: str, name: str, side: str, factory: object, function: object) -> None:
    """Only a class tells its methods before it is called."""
    may_have_it = hasattr(factory, name) or hasattr(factory, "__getattr__")
    if isinstance(factory, type) and function is None and not may_have_it:
        raise TypeError(
            f"{call} needs {side}=, since {factory.__name__} has no method {name!r}.\n"
            f"Hint: name the command after the method. If the {side} has nothing to do, "
            "give it a function that returns None."
        )


def _argument(call: str, arg: Any, position: int) -> Arbitrary[Any] | Saved | Dependent:
    if isinstance(arg, Arbitrary | Saved):
        return arg
    from propcheck.hints._annotations import is_type_form
    from propcheck.hints._resolve import from_type

    if is_type_form(arg):
        return from_type(arg)
    if not callable(arg) or _is_near_miss(arg):
        need_generator(call, arg, "generators, types, or functions from the model to a generator")
    takes = 0
    with suppress(ValueError):  # some built-ins have no signature
        parameters = signature(arg).parameters.values()
        needed = sum(it.default is it.empty and it.kind < it.VAR_POSITIONAL for it in parameters)
        has_rest = any(it.kind is it.VAR_POSITIONAL for it in parameters)
        takes = position if has_rest else min(max(needed - 1, 0), position)
    names = ", ".join(["model", *(f"arg{number}" for number in range(takes))])
    need_functions(call, names, **{"an argument that is no generator": arg})
    return Dependent(arg, takes)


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
