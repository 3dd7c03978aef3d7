"""The `@checked` decorator."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import partial, wraps
from typing import Any, Protocol, TypeVar, Unpack, overload

from propcheck.checking._runner import run_now
from propcheck.checking._settings import RULES, Settings, given, unknown
from propcheck.generators._base import Generator
from propcheck.hints._annotations import signature_of
from propcheck.hints._registry import Registry
from propcheck.reporting._show import show
from propcheck.testing._call import Call
from propcheck.testing._test import (
    OPTIONS_ATTRIBUTE,
    TEST_ATTRIBUTE,
    CheckedTest,
    Options,
    as_arguments,
    checked_test,
)

C = TypeVar("C", bound=type)
R = TypeVar("R")


class Decorator(Protocol):
    @overload
    def __call__(self, target: C, /) -> C: ...
    @overload
    def __call__(self, target: Callable[..., R], /) -> Callable[..., R]: ...


@overload
def checked(target: C, /) -> C: ...
@overload
def checked(target: Callable[..., R], /) -> Callable[..., R]: ...
@overload
def checked(
    *,
    size: int | None = None,
    tries: int | None = None,
    registry: Registry | None = None,
    examples: Iterable[object] = (),
    fresh_fixtures: bool | None = None,
    **settings: Unpack[Settings],
) -> Decorator: ...
def checked(
    target: object = None,
    /,
    *,
    registry: Registry | None = None,
    examples: Iterable[object] = (),
    fresh_fixtures: bool | None = None,
    **settings: object,
) -> Any:
    """Make a test a property, by generating its annotated positional parameters.

    Parameters that have a default, no annotation or a place after `*` are left to the framework,
    as are `parametrize` names. On a class, it applies to each `test*` method that has something to
    generate. The test fails if it is falsified, erroneous or exhausted.

    It takes any setting of `check`, and:

    - `registry`: generators for types, which win over those of the class's registry.
    - `examples`: tuples of arguments, which are always tried first.
    - `fresh_fixtures`: `False` lets all cases share their fixtures, `setUp` and event loop.
    """
    if strange := next((name for name in settings if name not in RULES), None):
        names = [*RULES, "registry", "examples", "fresh_fixtures"]
        raise TypeError(unknown("@checked", strange, names))
    _need("registry", registry, isinstance(registry, Registry | None), "a Registry")
    _need("fresh_fixtures", fresh_fixtures, isinstance(fresh_fixtures, bool | None), "a bool")
    is_listed = isinstance(examples, Iterable) and not isinstance(examples, str | bytes | dict)
    _need("examples", examples, is_listed, "a list of tuples; tries= sets the number of cases")
    options = Options(given("@checked", settings), registry, list(examples), fresh_fixtures)
    return partial(_decorate, options=options) if target is None else _decorate(target, options)


def _need(name: str, value: object, is_right: bool, expected: str) -> None:
    if not is_right:
        raise TypeError(f"@checked got {name}={show(value)}.\nHint: {name} must be {expected}.")


def _decorate(target: Any, options: Options | None) -> Any:
    if isinstance(target, type):
        return _decorate_class(target, options)
    if test := checked_test(target):
        return _decorate_again(target, test, options) if options else target
    if isinstance(target, staticmethod | classmethod):
        return type(target)(_decorate(target.__func__, options))
    if not callable(target) or not hasattr(target, "__name__"):
        raise TypeError(
            f"@checked goes on a function, a method or a class, but got {show(target)}.\n"
            "Hint: give settings by name, as in @checked(tries=200)."
        )
    test = CheckedTest(target, signature_of(target), options)
    for name, parameter in test.signature.parameters.items():
        if isinstance(parameter.default, Generator):
            raise TypeError(
                f"@checked does not generate {name}, since its generator is a default value.\n"
                f"Hint: write {name}: Annotated[T, {show(parameter.default)}]."
            )
    if not (names := test.candidates(target)):
        return target
    for example in test.own_options.examples:
        # Too few values may be right, since the framework may supply some of the parameters.
        if type(example) is tuple and len(example) > len(names):
            as_arguments(example, names)
    if test.is_method:
        from propcheck.testing._unittest import install

        install()
    return _wrap(test, names)


def _decorate_again(target: Any, test: CheckedTest, options: Options) -> Any:
    """A second test with more options, which leaves the first as it was."""
    if getattr(target, "__wrapped__", None) is not test.function:
        raise TypeError(
            f"@checked got {target.__name__}, which is checked under another decorator.\n"
            "Hint: give all its settings to one @checked."
        )
    again = _decorate(test.function, options.over(test.own_options))
    vars(again).update(vars(target) | {TEST_ATTRIBUTE: checked_test(again)})
    return again


def _decorate_class(cls: C, options: Options | None) -> C:
    setattr(cls, OPTIONS_ATTRIBUTE, options)
    for name in dir(cls):
        member = inspect.getattr_static(cls, name, None)
        if name.startswith("test") and inspect.isfunction(getattr(member, "__func__", member)):
            decorated = _decorate(member, None)
            if test := checked_test(decorated):
                setattr(cls, name, decorated)
                test.owner = test.owner or cls
    return cls


def _wrap(test: CheckedTest, hidden: list[str]) -> Callable[..., Any]:
    function = test.function

    def run(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        if not (call := Call(test, args, kwargs)).names:
            return function(*args, **kwargs)
        if (failure := run_now(call.run(can_await=False))) is not None:
            raise failure
        return None

    async def run_async(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        if not (call := Call(test, args, kwargs)).names:
            return await function(*args, **kwargs)
        if (failure := await call.run(can_await=True)) is not None:
            raise failure
        return None

    wrapper = wraps(function)(run_async if inspect.iscoroutinefunction(function) else run)
    shown = [each for name, each in test.signature.parameters.items() if name not in hidden]
    vars(wrapper).update(
        {"__signature__": test.signature.replace(parameters=shown), TEST_ATTRIBUTE: test}
    )
    return wrapper
