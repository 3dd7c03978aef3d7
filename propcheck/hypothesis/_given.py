"""`given`, the decorators that go with it, and `find`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import wraps
from typing import Any, NoReturn, Self, TypeVar
from unittest import TestCase

from propcheck.checking._asserts import need_asserts
from propcheck.checking._case import Args, Case
from propcheck.engine._source import Skip
from propcheck.hints._annotations import signature_of
from propcheck.hypothesis import _settings
from propcheck.hypothesis._control import NO_RUNNER, entered
from propcheck.hypothesis._errors import (
    FailedHealthCheck,
    InvalidArgument,
    NoSuchExample,
    Unsatisfiable,
    need,
)
from propcheck.hypothesis._run import OPTIONS, LayerSubject, check, run, seed_of
from propcheck.hypothesis._settings import Phase, Said, Verbosity, settings
from propcheck.hypothesis._strategy import bind_of, binds_of
from propcheck.reporting._show import show, show_named

T = TypeVar("T")
Parameter = inspect.Parameter
infer = ...


class example:
    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        need(bool(args) != bool(kwargs), "@example takes values by position or by name: one way.")
        self.args, self.kwargs = args, kwargs
        self._raises: Any = None

    def __call__(self, test: T) -> T:
        Said.of(test).examples.insert(0, self)
        return test

    def xfail(
        self, condition: bool = True, *, reason: str = "", raises: Any = BaseException
    ) -> Self:
        kinds = raises if isinstance(raises, tuple) else (raises,)
        need(
            kinds and all(isinstance(it, type) and issubclass(it, BaseException) for it in kinds),
            "xfail needs exception classes for raises, but got {}.",
            raises,
        )
        twin = type(self)(*self.args, **self.kwargs)
        twin._raises = raises if condition else self._raises
        return twin

    def via(self, whence: str, /) -> Self:
        return self

    def _values(self, names: list[str]) -> Args:
        fits = len(self.args) == len(names) or self.kwargs.keys() == {*names}
        need(fits, f"@example needs a value for each of {', '.join(names)}, and no others.")
        return self.args or tuple(self.kwargs[name] for name in names)


def seed(seed: object) -> Callable[[T], T]:
    def decorate(test: T) -> T:
        Said.of(test).seed = seed_of(seed)
        return test

    return decorate


def reproduce_failure(version: str, blob: Any) -> Callable[[T], T]:
    """Takes the token from one of propcheck's reports. Another `version` fails the test."""

    def decorate(test: T) -> T:
        Said.of(test).token = blob if version == "propcheck" else ""
        return test

    return decorate


def is_hypothesis_test(f: object) -> bool:
    return getattr(f, "is_hypothesis_test", False) is True


class Handle:
    """A test's `hypothesis` attribute. Plugins for async tests replace its `inner_test`."""

    def __init__(self, inner_test: Callable[..., Any]) -> None:
        self.inner_test = inner_test

    def fuzz_one_input(self, buffer: object) -> NoReturn:
        raise NotImplementedError(
            "propcheck's Hypothesis layer has no fuzz_one_input.\n"
            "Hint: for a search that follows coverage, set PROPCHECK_GUIDED=1."
        )


class _Test(LayerSubject):
    def __init__(
        self,
        function: Callable[..., Any],
        chosen: settings,
        strategies: dict[str, Any],
        call: Callable[..., Any],
        runner: object = NO_RUNNER,
    ) -> None:
        super().__init__(
            getattr(function, "__name__", "test"), chosen, runner, binds_of(strategies)
        )
        self.names, self._call = [*strategies], call
        self.options = OPTIONS._replace(parameters=self.names, code=[function], watched=function)

    def body(self, case: Case, args: Args) -> None:
        if self.settings.verbosity >= Verbosity.verbose:
            print(f"Trying {self.name} with {show_named(self.names, args)}")
        if (returned := self.timed(case, self.call, args)) is not None:
            if inspect.iscoroutine(returned):
                returned.close()
                raise InvalidArgument(
                    f"{self.name} is async, and nothing has awaited it.\nHint: it needs a plugin, "
                    "such as pytest-asyncio, and its marker. IsolatedAsyncioTestCase cannot run it."
                )
            raise FailedHealthCheck(
                f"{self.name} returned {show(returned)}, which nothing would look at.\n"
                "Hint: use assert."
            )

    def call(self, args: Args) -> object:
        return self._call(**dict(zip(self.names, args, strict=True)))

    def expect_failure(self, args: Args, raises: Any) -> None:
        __tracebackhide__ = True
        with entered(self.context):
            try:
                self.call(args)
            except Skip:
                return
            except raises:
                return
        raise AssertionError(f"The xfail example {show_named(self.names, args)} did not fail.")


def _executed(runner: Any, call: Callable[..., Any]) -> Callable[..., Any]:
    """A test's class may have hooks to run around each case."""
    if hasattr(runner, "execute_example"):
        return lambda **values: runner.execute_example(lambda: call(**values))
    if not hasattr(runner, "setup_example") and not hasattr(runner, "teardown_example"):
        return call

    def between_hooks(**values: Any) -> Any:
        token = runner.setup_example() if hasattr(runner, "setup_example") else None
        try:
            return call(**values)
        finally:
            if hasattr(runner, "teardown_example"):
                runner.teardown_example(token)

    return between_hooks


@contextmanager
def _without_subtests(runner: Any) -> Iterator[None]:
    """A subtest would keep its failure to itself, so that nothing could be shrunk."""
    runner.subTest = lambda *args, **options: nullcontext()
    try:
        yield
    finally:
        vars(runner).pop("subTest", None)


def _by_name(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """The strategy for each generated parameter, in the parameters' order."""
    parameters = signature.parameters.values()
    named = [it.name for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    need(args or kwargs, "@given needs at least one strategy.")
    need(not args or not kwargs, "@given takes strategies by position or by name: one way.")
    need(all(it.default is it.empty for it in parameters), "A @given test can have no defaults.")
    if args == (...,):
        return {name: ... for name in named if name not in ("self", "cls")}
    if args:
        is_plain = all(it.kind is it.POSITIONAL_OR_KEYWORD for it in parameters)
        need(is_plain and ... not in args, "@given needs this test's strategies by name.")
        need(len(args) <= len(named), f"@given got {len(args)} strategies for {signature}.")
        return dict(zip(named[-len(args) :], args, strict=True))
    takes_any = any(it.kind is it.VAR_KEYWORD for it in parameters)
    for name in kwargs:
        need(takes_any or name in named, f"@given got {name}, which is not in {signature}.")
    return {name: kwargs[name] for name in named if name in kwargs} | kwargs


def given(*args: Any, **kwargs: Any) -> Callable[[Any], Callable[..., None]]:
    def decorate(function: Any) -> Callable[..., None]:
        need(not isinstance(function, type), "@given is for a function, and not a class.")
        signature = signature_of(function)
        problem, strategies = None, {}
        try:
            strategies = _by_name(signature, args, kwargs)
        except InvalidArgument as error:
            problem = error  # for this one test to fail with, and not its whole module
        names = [*signature.parameters]
        rest = [it for it in signature.parameters.values() if it.name not in strategies]
        leading = next((at for at, name in enumerate(names) if name in strategies), len(names))
        defaults, handle = settings.default, Handle(function)

        @wraps(function)
        def test(*own: Any, **fixtures: Any) -> None:
            __tracebackhide__ = True
            if problem:
                raise problem
            # Those that come after a generated parameter cannot be passed on by position.
            if len(own) > leading and all(it.kind is not it.VAR_POSITIONAL for it in rest):
                later = zip(rest[leading:], own[leading:], strict=False)
                own, fixtures = own[:leading], {it.name: value for it, value in later} | fixtures
            _run(function, said, said.settings or defaults, strategies, handle, own, fixtures)

        # The function may be given other strategies too, so its own record is left as it is.
        inner = vars(test).get("_propcheck_said", Said())
        said = replace(inner, examples=[*inner.examples])
        vars(test).update(_propcheck_said=said, is_hypothesis_test=True, hypothesis=handle)
        vars(test)["__signature__"] = signature.replace(parameters=[] if problem else rest)
        if problem and names[:1] == ["self"]:
            vars(test)["__signature__"] = signature.replace(parameters=rest[:1])
        return test

    return decorate


def _run(
    function: Any,
    said: Said,
    chosen: settings,
    strategies: dict[str, Any],
    handle: Handle,
    own: tuple[Any, ...],
    fixtures: dict[str, Any],
) -> None:
    __tracebackhide__ = True
    need(said.token != "", "@reproduce_failure has a blob of Hypothesis's. Use an @example.")
    need_asserts("@given", function)
    if any(strategy is ... for strategy in strategies.values()):
        from propcheck.hypothesis._types import for_parameter

        parameters = signature_of(function).parameters
        strategies = {
            name: for_parameter(function, parameters[name]) if strategy is ... else strategy
            for name, strategy in strategies.items()
        }
    runner = own[0] if own else fixtures.get("self", NO_RUNNER)
    if type(runner).__module__ in ("unittest.mock", "mock.mock"):  # it has every attribute
        runner = NO_RUNNER
    call = _executed(runner, lambda **values: handle.inner_test(*own, **fixtures, **values))
    subject = _Test(function, chosen, strategies, call, runner)
    examples = said.examples if Phase.explicit in chosen.phases else []
    values = [(each._values(subject.names), each._raises) for each in examples]
    subject.options = subject.options._replace(examples=[it for it, bad in values if not bad])
    with _without_subtests(runner) if isinstance(runner, TestCase) else nullcontext():
        for args, raises in values:
            if raises:
                subject.expect_failure(args, raises)
        run(subject, said, function)


class _Found(Exception):
    pass


def find(
    specifier: Any,
    condition: Callable[[Any], object],
    *,
    settings: settings | None = None,
    random: Any = None,
    database_key: object = None,
) -> Any:
    def probe(value: object) -> None:
        if condition(value):
            raise _Found

    bind_of(specifier, "find")
    chosen = _settings.settings(settings or _settings.settings(max_examples=2000), database=None)
    said = Said(seed=random and random.getrandbits(64))
    result = check(_Test(probe, chosen, {"value": specifier}, probe), said)
    if isinstance(result.error, _Found) and result.sample:
        return result.sample[0]
    if result.error:
        raise result.error
    if result.is_exhausted:
        raise Unsatisfiable(str(result))
    raise NoSuchExample(f"No value of {specifier!r} met the condition in {result.count:,} tries.")
