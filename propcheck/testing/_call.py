"""One call of a `@checked` test, by a framework or by anybody else."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from propcheck.checking._case import Args
from propcheck.checking._current_test import CurrentTest, current_test, hosting
from propcheck.checking._result import CheckResult, Result
from propcheck.checking._subject import Stage
from propcheck.testing._case import overriding
from propcheck.testing._test import POSITIONAL, CheckedTest, mock_count
from propcheck.testing._verdict import failure_of, located

GENERATED = object()  # what pytest passes for a parameter that it has no value for


class Call:
    def __init__(self, test: CheckedTest, args: Args, kwargs: dict[str, Any]) -> None:
        self._test = test
        self._kwargs = {name: value for name, value in kwargs.items() if value is not GENERATED}
        self._positional = [
            name for name, each in test.signature.parameters.items() if each.kind in POSITIONAL
        ]
        candidates = test.candidates(test.function)
        visible = [name for name in self._positional if name not in (*candidates, *kwargs)]
        # Positional arguments are for the parameters that the wrapper's signature shows. If there
        # are more, they are from a decorator or a caller that knows the function's own.
        takers = visible if len(args) <= len(visible) else self._positional
        self._args, self._takers = args, takers[: len(args)]
        self.names = [name for name in candidates if name not in (*self._takers, *self._kwargs)]

    async def run(self, *, can_await: bool) -> BaseException | None:
        """Run the selected case, or else the whole check. Returns what the test is to raise."""
        from propcheck.hints._resolve import returns_bool

        __tracebackhide__ = True
        test = self._test
        instance = self._args[0] if test.is_method and self._args else None
        stage = Stage(self._body(), may_return_none=not returns_bool(test.function))
        with without_subtests(instance, "subTest"):
            if test.case:
                return await test.case.run(stage, can_await=can_await)
            cls = instance if instance is None or isinstance(instance, type) else type(instance)
            options = test.options(cls)
            try:
                claim = test.claim(self.names, options, stage)
                with hosted(cls, test.function):
                    result = await claim._run(options.settings, can_await=can_await)
            except (TypeError, ValueError) as mistake:
                return located(mistake, test.function)
            return failure_of(result, test.function)

    def _body(self) -> Callable[..., object]:
        """The test as a function of the generated values alone."""
        function = self._test.function
        given = dict(zip(self._takers, self._args, strict=True)) | self._kwargs
        before = self._positional[: self._positional.index(self.names[0])]
        is_in_a_row = [*before, *self.names] == self._positional[: len(before) + len(self.names)]
        if is_in_a_row and given.keys() >= {*before} and not mock_count(function):
            args = [given.pop(name) for name in before]
            return partial(function, *args, **given) if args or given else function

        # Keywords are slower, but leave the positions to whatever the function's decorators add.
        parameters = self._test.signature.parameters.values()
        only = sum(parameter.kind is parameter.POSITIONAL_ONLY for parameter in parameters)
        leading = self._positional[: max(only, self._test.is_method)]

        def by_keyword(*values: object) -> object:
            named = dict(zip(self.names, values, strict=True), **given)
            return function(*[named.pop(name) for name in leading], **named)

        return by_keyword


def without_subtests(owner: object, method: str) -> AbstractContextManager[None]:
    """A subtest reports for itself and swallows its failure, so the case would seem to pass."""
    if isinstance(owner, type) or not hasattr(owner, method):
        return nullcontext()
    return overriding(owner, **{method: lambda *args, **kwargs: nullcontext()})


class _LoneHost(CurrentTest):
    """For a test that pytest is not running, where no summary will tell of skipped cases."""

    def finished(self, result: Result) -> None:
        if isinstance(result, CheckResult) and result and result.skipped:
            print(str(result).splitlines()[0], file=sys.stderr)


def hosted(cls: type | None, function: Callable[..., Any]) -> AbstractContextManager[None]:
    if current_test():
        return nullcontext()
    owner = cls or function
    return hosting(_LoneHost(f"{owner.__module__}.{owner.__qualname__}", Path.cwd(), {}))
