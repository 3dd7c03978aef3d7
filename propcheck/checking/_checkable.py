"""What can be checked, and how checks are joined."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterator
from dataclasses import replace
from random import Random
from time import monotonic
from typing import Any, NoReturn, Unpack, overload

from propcheck.checking._check import MISFIT, Check
from propcheck.checking._current_test import current_test, mark_read
from propcheck.checking._result import (
    CheckResult,
    Details,
    Erroneous,
    Exhausted,
    Falsified,
    Satisfied,
)
from propcheck.checking._runner import run_now
from propcheck.checking._settings import Config, Settings, given, resolve
from propcheck.checking._subject import Subject
from propcheck.reporting._show import show


class Checkable(ABC):
    """A property, a `Machine`, or several of them joined by `and_` and `or_`."""

    __slots__ = ()

    @abstractmethod
    def _subject(self) -> Subject: ...

    @overload
    def check(
        self, size: int | None = None, tries: int | None = None, **settings: Unpack[Settings]
    ) -> CheckResult: ...
    @overload
    def check(
        self,
        random: Random,
        /,
        size: int | None = None,
        tries: int | None = None,
        **settings: Unpack[Settings],
    ) -> CheckResult: ...
    def check(self, *args: Any, **settings: Any) -> CheckResult:
        """Look for an input that breaks the property, and shrink it.

        It prints nothing, and does not raise for a failure: read the result, or call its
        `assert_satisfied`. `size` is 100 and `tries` is 1,000 unless they are set somewhere.
        As in Vavr, a `Random` may come first, to supply the seed.
        """
        return run_now(self._run(_arguments("check", args, settings), can_await=False))

    @overload
    def check_async(
        self, size: int | None = None, tries: int | None = None, **settings: Unpack[Settings]
    ) -> Coroutine[Any, Any, CheckResult]: ...
    @overload
    def check_async(
        self,
        random: Random,
        /,
        size: int | None = None,
        tries: int | None = None,
        **settings: Unpack[Settings],
    ) -> Coroutine[Any, Any, CheckResult]: ...
    def check_async(self, *args: Any, **settings: Any) -> Coroutine[Any, Any, CheckResult]:
        """`check` for `async` predicates, which run one at a time on the caller's event loop."""
        # The test holds this until the coroutine starts, so that a forgotten `await` fails it.
        test, reminder = current_test(), _NotAwaited()
        if test:
            test.unread[id(reminder)] = reminder

        async def check_async() -> CheckResult:
            mark_read(reminder)
            return await self._run(_arguments("check_async", args, settings), can_await=True)

        return check_async()

    def and_(self, other: Checkable) -> Checkable:
        """Both must hold. `other` is checked unless this one fails."""
        return _Joined(self, "and", other)

    def or_(self, other: Checkable) -> Checkable:
        """One of the two must hold for all its inputs. `other` is checked only if needed."""
        return _Joined(self, "or", other)

    __and__ = and_
    __or__ = or_

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A property is neither true nor false until it has been checked.\n"
            "Hint: call .check(). To join two, write p & q or p | q in place of `and` and `or`."
        )

    async def _run(self, arguments: dict[str, Any], *, can_await: bool) -> CheckResult:
        return (await check_subject(self._subject(), arguments, can_await=can_await))._published()


class _NotAwaited:
    def __str__(self) -> str:
        return "check_async was never awaited, so nothing was checked. Add the missing await."


def _arguments(call: str, args: tuple[Any, ...], settings: dict[str, Any]) -> dict[str, Any]:
    names = ["seed", "size", "tries"] if args and isinstance(args[0], Random) else ["size", "tries"]
    if len(args) > len(names) or settings.keys() & names[: len(args)]:
        raise TypeError(
            f"{call} got too many arguments, or one of them twice: {show(args)}.\n"
            "Hint: only size and tries go by position. Give the other settings by name."
        )
    return given(call, dict(zip(names, args, strict=False), **settings))


async def check_subject(
    subject: Subject, arguments: dict[str, Any], *, can_await: bool
) -> CheckResult:
    """The result of one subject, which the test has not been told of. `arguments` are checked."""
    config = resolve(subject.name, arguments, can_await=can_await)
    if config.replay:  # the token of a joined check also works on its deciding part alone
        config = config._replace(replay={0: config.replay[max(config.replay)]})
    return await Check(subject, config, can_await=can_await).run()


class _Joined(Checkable):
    __slots__ = ("_left", "_operator", "_right", "_width")

    def __init__(self, left: Checkable, operator: str, right: Checkable) -> None:
        if not isinstance(right, Checkable):
            raise TypeError(
                f"{operator}_ needs another property, but got {show(right)}.\n"
                "Hint: finish the property with such_that or asserting, "
                "and join before calling check."
            )
        self._left, self._operator, self._right = left, operator, right
        self._width: int = _width(left) + _width(right)

    def _subject(self) -> NoReturn:
        raise NotImplementedError  # Each of its parts has one.

    async def _run(self, arguments: dict[str, Any], *, can_await: bool) -> CheckResult:
        subjects = [part._subject() for part in _parts(self)]
        name = subjects[0].name
        config = resolve(name, arguments, can_await=can_await)
        if max(config.replay, default=0) >= len(subjects):
            details = Details(problem=MISFIT)
            return Erroneous(property_name=name, seed=config.seed, _details=details)._published()
        return (await _evaluate(self, subjects, config, can_await))._published()

    def _needs_right(self, left: CheckResult) -> bool:
        return isinstance(left, Exhausted | (Satisfied if self._operator == "and" else Falsified))

    def _decide(self, left: CheckResult, right: CheckResult) -> CheckResult:
        if not left.is_exhausted:
            return right
        overrides = Erroneous | (Falsified if self._operator == "and" else Satisfied)
        return right if isinstance(right, overrides) else left


def _width(checkable: Checkable) -> int:
    return checkable._width if isinstance(checkable, _Joined) else 1


def _parts(checkable: Checkable) -> Iterator[Checkable]:
    """The single properties and machines in it, from left to right."""
    pending = [checkable]
    while pending:
        if isinstance(node := pending.pop(), _Joined):
            pending += [node._right, node._left]
        else:
            yield node


async def _evaluate(
    root: Checkable, subjects: list[Subject], config: Config, can_await: bool
) -> CheckResult:
    """Walks the tree with a stack of its own, since a chain may be deeper than Python's."""
    started = monotonic()
    parts: list[CheckResult] = []
    waiting: list[tuple[_Joined, CheckResult | None]] = []
    node, number = root, 0
    while True:
        while isinstance(node, _Joined):
            waiting.append((node, None))
            node = node._left
        result = await Check(subjects[number], config, number, can_await=can_await).run()
        parts.append(result)
        number += 1
        while waiting:
            joined, left = waiting.pop()
            if left is not None:
                result = joined._decide(left, result)
            elif joined._needs_right(result):
                waiting.append((joined, result))
                node = joined._right
                break
            else:
                number += _width(joined._right)
        else:
            assert isinstance(root, _Joined)
            is_vacuous = result.is_satisfied and any(it._details.is_vacuous for it in parts)
            details = result._details._replace(operator=root._operator, is_vacuous=is_vacuous)
            replay = result.replay and ".".join(part.replay for part in parts if part.replay)
            elapsed = monotonic() - started
            return replace(
                result, parts=tuple(parts), replay=replay, elapsed=elapsed, _details=details
            )
