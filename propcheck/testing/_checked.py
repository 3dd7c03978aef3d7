"""`@checked`, which makes a test a property."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property, partial, reduce, wraps
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, Unpack, overload

from propcheck.checking._case import Args, current_case
from propcheck.checking._checkable import check_subject
from propcheck.checking._current_test import CurrentTest, current_test, hosting
from propcheck.checking._predicate import PropertySubject, Statement
from propcheck.checking._result import CheckResult, Result
from propcheck.checking._runner import Runner, run_now
from propcheck.checking._settings import RULES, Settings, given, unknown
from propcheck.checking._subject import Options, Stage, Subject, Wrap
from propcheck.engine._token import decode_all
from propcheck.generators._base import Generator
from propcheck.generators._given_values import kept
from propcheck.hints._annotations import signature_of
from propcheck.hints._registry import Registry
from propcheck.reporting._show import show
from propcheck.testing._fresh_fixtures import (
    CannotStart,
    Ending,
    FreshFixtures,
    RunTest,
    overriding,
    waiting_for,
)
from propcheck.testing._verdict import failure_of, final_failure, located, report_beside_error

C = TypeVar("C", bound=type)
R = TypeVar("R")
GENERATED = object()  # what pytest passes for a parameter that it has no value for
_TEST_ATTRIBUTE = "_propcheck_test"
_OPTIONS_ATTRIBUTE = "_propcheck_options"
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_IN_THIS_PROCESS = {"workers": 1, "executor": None, "timeout": None}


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
    as are `parametrize` names. The body may `draw` more values, and must if it has no generated
    parameter. On a class, it applies to each `test*` method that has a parameter to generate.
    The test fails if it is falsified, erroneous or exhausted.

    It takes any setting of `check`, and:

    - `registry`: generators for types, which win over those of the class's registry.
    - `examples`: tuples of arguments, which are always tried first.
    - `fresh_fixtures`: `False` lets all cases share their fixtures, `self`, `setUp` and event loop.
    """
    if strange := next((name for name in settings if name not in RULES), None):
        names = [*RULES, "registry", "examples", "fresh_fixtures"]
        raise TypeError(unknown("@checked", strange, names))
    _need("registry", registry, isinstance(registry, Registry | None), "a Registry")
    _need("fresh_fixtures", fresh_fixtures, isinstance(fresh_fixtures, bool | None), "a bool")
    is_listed = isinstance(examples, Iterable) and not isinstance(examples, str | bytes | dict)
    _need("examples", examples, is_listed, "a list of tuples; tries= sets the number of cases")
    options = CheckedOptions(given("@checked", settings), registry, list(examples), fresh_fixtures)
    return partial(_decorate, options=options) if target is None else _decorate(target, options)


def _need(name: str, value: object, is_right: bool, expected: str) -> None:
    if not is_right:
        raise TypeError(f"@checked got {name}={show(value)}.\nHint: {name} must be {expected}.")


class CheckedOptions(NamedTuple):
    """The arguments of one `@checked`."""

    settings: dict[str, Any]
    registry: Registry | None
    examples: Sequence[object]
    fresh_fixtures: bool | None

    def over(self, farther: CheckedOptions) -> CheckedOptions:
        return CheckedOptions(
            farther.settings | self.settings,
            farther.registry if self.registry is None else self.registry._over(farther.registry),
            self.examples or farther.examples,
            farther.fresh_fixtures if self.fresh_fixtures is None else self.fresh_fixtures,
        )


# Decorating.


def _decorate(target: Any, options: CheckedOptions | None) -> Any:
    """`options` is `None` for a method that is checked only because its class is."""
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
    test = CheckedTest(target, options)
    for name, parameter in test.signature.parameters.items():
        if isinstance(parameter.default, Generator):
            raise TypeError(
                f"@checked does not generate {name}, since its generator is a default value.\n"
                f"Hint: write {name}: Annotated[T, {show(parameter.default)}]."
            )
    if not (names := test.candidates(target)) and not test.is_explicit:
        if not test.has_hinted_defaults():
            return target
        test.is_explicit = True  # It looks like a property, so it must not run once in silence.
    for example in test.own_options.examples:
        # Too few values may be right, since the framework may supply some of the parameters.
        if not names or (type(example) is tuple and len(example) > len(names)):
            _as_arguments(example, names)
    owner = getattr(target, "__qualname__", "").rpartition(".")[0]
    if test.is_method or (owner and not owner.endswith("<locals>")):
        from propcheck.testing._unittest import install

        install(checked_test)
    return _wrapper(test, names)


def _decorate_again(target: Any, test: CheckedTest, options: CheckedOptions) -> Any:
    """A second test with more options, which leaves the first as it was."""
    if getattr(target, "__wrapped__", None) is not test.function:
        raise TypeError(
            f"@checked got {target.__name__}, which is checked under another decorator.\n"
            "Hint: give all its settings to one @checked."
        )
    again = _decorate(test.function, options.over(test.own_options))
    vars(again).update(vars(target) | {_TEST_ATTRIBUTE: checked_test(again)})
    return again


def _decorate_class(cls: C, options: CheckedOptions | None) -> C:
    from propcheck.testing._unittest import install

    setattr(cls, _OPTIONS_ATTRIBUTE, options)
    for name in dir(cls):
        member = inspect.getattr_static(cls, name, None)
        if name.startswith("test") and inspect.isfunction(getattr(member, "__func__", member)):
            decorated = _decorate(member, None)
            if test := checked_test(decorated):
                setattr(cls, name, decorated)
                test.owner = test.owner or cls
    install(checked_test).adopt(cls)
    return cls


def _wrapper(test: CheckedTest, hidden: list[str]) -> Callable[..., Any]:
    function = test.function

    def run(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        if (call := _Call(test, args, kwargs)).is_plain:
            return function(*args, **kwargs)
        if (failure := run_now(call.run(can_await=False))) is not None:
            raise failure
        return None

    async def run_async(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        if (call := _Call(test, args, kwargs)).is_plain:
            return await function(*args, **kwargs)
        if (failure := await call.run(can_await=True)) is not None:
            raise failure
        return None

    wrapper = wraps(function)(run_async if inspect.iscoroutinefunction(function) else run)
    shown = [each for name, each in test.signature.parameters.items() if name not in hidden]
    vars(wrapper).update(
        {"__signature__": test.signature.replace(parameters=shown), _TEST_ATTRIBUTE: test}
    )
    return wrapper


def checked_test(decorated: object) -> CheckedTest | None:
    """The record travels through other decorators, as `functools.wraps` copies attributes."""
    test = getattr(getattr(decorated, "__func__", decorated), _TEST_ATTRIBUTE, None)
    return test if isinstance(test, CheckedTest) else None


# Checking.


class CheckedTest:
    """A decorated function. In its methods, `cls` is the class that it runs in, if any."""

    def __init__(self, function: Callable[..., Any], options: CheckedOptions | None) -> None:
        self.function, self.signature = function, signature_of(function)
        self.is_explicit = options is not None  # as opposed to being a method of a checked class
        self.own_options = options or CheckedOptions({}, None, (), None)
        self.owner: type | None = None  # the checked class that defines it
        # These are set while pytest runs the test, unless it makes fixtures for each case.
        self.is_run_by_pytest = False
        self.wraps: Sequence[Wrap] = ()
        self.parametrized: Callable[[], dict[str, object]] | None = None  # if a case may spoil them
        parameters = self.signature.parameters
        self.is_method = next(iter(parameters), None) in ("self", "cls")
        self.positional = [name for name, each in parameters.items() if each.kind in _POSITIONAL]

    def __str__(self) -> str:
        return self.function.__name__

    def options(self, cls: type | None) -> CheckedOptions:
        """Its own options, over those of its class and of that class's bases."""
        bases = getattr(cls or self.owner, "__mro__", ())
        layers = filter(None, (vars(base).get(_OPTIONS_ATTRIBUTE) for base in bases))
        return reduce(CheckedOptions.over, layers, self.own_options)

    @cached_property
    def _hinted(self) -> set[str]:
        parameters = self.signature.parameters.values()
        return {it.name for it in parameters if it.annotation is not it.empty is it.default}

    def candidates(self, decorated: object) -> list[str]:
        """The parameters to generate, unless the caller supplies them."""
        names = self.positional[self.is_method + _mock_count(decorated) :]
        return [name for name in names if name in self._hinted]

    def has_hinted_defaults(self) -> bool:
        """Whether a default keeps a parameter from being generated, and no decorator fills it."""
        parameters = map(self.signature.parameters.__getitem__, self.positional)
        return not hasattr(self.function, "__wrapped__") and any(
            it.annotation is not it.empty and it.default is not it.empty for it in parameters
        )

    def subject(
        self,
        names: Sequence[str],
        options: CheckedOptions,
        predicate: Callable[..., object],
        *wraps: Wrap,
    ) -> Subject:
        """The property that `predicate` holds for generated values of the named parameters."""
        from propcheck.hints._resolve import generator_for_parameter, returns_bool

        function = self.function
        binds = [generator_for_parameter(function, name, options.registry)._bind for name in names]
        about = Options(
            names,
            [_as_arguments(example, names) for example in options.examples],
            wraps=[*self.wraps, *wraps],
            code=[function],
            watched=function,
            replay_call="@checked(replay={token})",
        )
        stage = Stage(predicate, may_return_none=not returns_bool(function))
        return PropertySubject(Statement(str(self), binds, [stage], options=about))

    async def check(
        self, subject: Subject, settings: dict[str, Any], cls: type | None, *, can_await: bool
    ) -> CheckResult:
        owner = cls or self.function
        alone = _WithoutPytest(f"{owner.__module__}.{owner.__qualname__}", Path.cwd(), {})
        with nullcontext() if current_test() else hosting(alone):
            return (await check_subject(subject, settings, can_await=can_await))._published()

    def check_with_fresh_fixtures(
        self, names: Sequence[str], cls: type | None, run_test: RunTest, state: str, **defaults: Any
    ) -> Ending:
        """Check it with `run_test` for each case. `state` says what that makes anew."""
        options, fixtures = self.options(cls), FreshFixtures(self, names, run_test)
        own = {**(current.marked if (current := current_test()) else {}), **options.settings}
        try:
            _need_this_process(own, state)
            subject = self.subject(names, options, fixtures.predicate, fixtures)
            settings = defaults | options.settings | {"workers": 1, "timeout": None}
            result = run_now(self.check(subject, settings, cls, can_await=False))
        except CannotStart as stopped:
            return Ending(located(stopped.args[0], self.function))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Ending(located(error, self.function))
        failure = failure_of(result, self.function)
        if failure is None or not result.replay or result.sample is None:
            return Ending(failure)
        token, report = decode_all(result.replay)[0], report_beside_error(result)
        runner = Runner(subject, own.get("around"), token.size, token.example, can_await=False)
        verdict = partial(final_failure, result, failure)
        return Ending(failure, fixtures.final_run(runner, token.choices, verdict), report)


class _Call:
    """One call of a test's wrapper, by a framework or by anybody else."""

    def __init__(self, test: CheckedTest, args: Args, kwargs: dict[str, Any]) -> None:
        self._test, self._fixtures = test, waiting_for(test)
        candidates = test.candidates(test.function)
        visible = [name for name in test.positional if name not in (*candidates, *kwargs)]
        # Positional arguments are for the parameters that the wrapper's signature shows. If there
        # are more, they are from a decorator or a caller that knows the function's own.
        takers = visible if len(args) <= len(visible) else test.positional
        self._args, self._given = args, dict(zip(takers, args, strict=False))
        self._given |= {name: value for name, value in kwargs.items() if value is not GENERATED}
        self._names = [name for name in candidates if name not in self._given]
        is_a_test = not candidates or test.is_run_by_pytest
        # It is an ordinary call if it brings every value, or can draw from its caller's case.
        only_draws = test.is_explicit and is_a_test and current_case() is None
        self.is_plain = not (self._fixtures or self._names or only_draws)

    async def run(self, *, can_await: bool) -> BaseException | None:
        """Run the waiting case, or else the whole check. Returns what the test is to raise."""
        __tracebackhide__ = True
        test, names = self._test, self._names
        instance = self._args[0] if test.is_method and self._args else None
        with _without_subtests(instance):
            if fixtures := self._fixtures:
                return await fixtures.run_body(self._bound(fixtures.names), can_await=can_await)
            cls = instance if instance is None or isinstance(instance, type) else type(instance)
            options = test.options(cls)
            new_self = None if options.fresh_fixtures is False else _renewal(instance)
            try:
                subject = test.subject(names, options, self._bound(names, new_self))
                result = await test.check(subject, options.settings, cls, can_await=can_await)
            except Exception as error:
                return located(error, test.function)
            return failure_of(result, test.function)

    def _bound(
        self, names: Sequence[str], new_self: Callable[[], object] | None = None
    ) -> Callable[..., object]:
        """The test as a function of the generated values alone."""
        test, given = self._test, self._given
        function, positional, parametrized = test.function, test.positional, test.parametrized
        if len(self._args) > len(positional):
            return partial(function, *self._args)  # which raises, unless it takes *args
        before = positional[: positional.index(names[0]) if names else len(self._args)]
        is_in_a_row = [*before, *names] == positional[: len(before) + len(names)]
        is_free = given.keys() >= {*before} and given.keys().isdisjoint(names)
        if is_in_a_row and is_free and not (_mock_count(function) or parametrized):
            args = [given.pop(name) for name in before]
            if new_self:
                del args[0]
                if not args and not given:  # the usual case, which is quicker without them
                    return lambda *values: function(new_self(), *values)
                return lambda *values: function(new_self(), *args, *values, **given)
            return partial(function, *args, **given) if args or given else function

        # Keywords are slower, but leave the positions to whatever the function's decorators add.
        parameters = test.signature.parameters.values()
        only = sum(parameter.kind is parameter.POSITIONAL_ONLY for parameter in parameters)
        leading = positional[: max(only, test.is_method)]

        def by_keyword(*values: object) -> object:
            named = dict(zip(names, values, strict=True), **given)
            if parametrized:
                named |= {name: value for name, value in parametrized().items() if name in given}
            if new_self:
                named[positional[0]] = new_self()
            return function(*[named.pop(name) for name in leading], **named)

        return by_keyword


def _renewal(instance: object) -> Callable[[], object] | None:
    """How to make a `self` for each case, if the class is one that pytest would instantiate."""
    cls: Any = type(instance)
    if cls.__init__ is not object.__init__ or cls.__new__ is not object.__new__:
        return None
    return partial(copy, instance) if instance.__getstate__() else cls


def no_subtest(*args: object, **kwargs: object) -> AbstractContextManager[None]:
    """A subtest reports for itself and swallows its failure, so the case would seem to pass."""
    return nullcontext()


def _without_subtests(instance: object) -> AbstractContextManager[None]:
    has_subtests = hasattr(instance, "subTest") and not isinstance(instance, type)
    return overriding(instance, subTest=no_subtest) if has_subtests else nullcontext()


class _WithoutPytest(CurrentTest):
    def finished(self, result: Result) -> None:
        """No summary will tell of skipped cases."""
        if isinstance(result, CheckResult) and result and result.skipped:
            print(str(result).splitlines()[0], file=sys.stderr)


def _mock_count(decorated: object) -> int:
    """How many positional arguments `mock.patch` decorators will add to a call."""
    patches: Iterable[Any] = getattr(decorated, "patchings", ())
    # By name, since the `mock` package has a sentinel of its own.
    return sum(
        not patch.attribute_name and show(patch.new) == "sentinel.DEFAULT" for patch in patches
    )


def _as_arguments(example: object, names: Sequence[str]) -> Args:
    values = example if type(example) is tuple else (example,)
    if not names:
        raise TypeError(
            "examples= gives values for generated parameters, and this test has none.\n"
            "Hint: to always try a case that draws, pass its token as replay=."
        )
    if len(values) != len(names):
        raise TypeError(
            f"Each of examples= needs a value for each of {', '.join(names)}, "
            f"but one is {show(example)}.\n"
            "Hint: give a list of tuples, with the values in the order of the parameters."
        )
    return kept("examples=", values)


def _need_this_process(settings: dict[str, Any], state: str) -> None:
    for name, harmless in _IN_THIS_PROCESS.items():
        if settings.get(name, harmless) != harmless:
            raise ValueError(
                f"This test was given {name}={show(settings[name])}, but each case gets {state} "
                "anew, which needs the test's own process.\n"
                f"Hint: drop {name}=, or pass fresh_fixtures=False to let the cases share."
            )
