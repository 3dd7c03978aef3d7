"""A `@checked` test as a pytest item. All use of pytest's internals is in this module."""

from __future__ import annotations

import inspect
import shutil
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import pytest

from propcheck.checking._outcome import is_interruption
from propcheck.testing._call import GENERATED, without_subtests
from propcheck.testing._case import overriding, search
from propcheck.testing._test import CheckedTest, checked_test


def collect(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> Generator[None, Any, Any]:
    """Wraps the making of items from one object."""
    if not collector.istestfunction(obj, name) or not (test := checked_test(obj)):
        return (yield)
    # Only by seeing every parameter can pytest say which have fixtures or are parametrized.
    with overriding(getattr(obj, "__func__", obj), __signature__=test.signature):
        items = yield
    for item in items if isinstance(items, list) else [items]:
        if (checked := CheckedItem.of(item)) and checked.clashes:
            raise collector.CollectError(
                f"@checked would generate the parameter {checked.clashes[0]!r} of {name}, "
                "but that is the name of a fixture.\n"
                "Hint: to get the fixture, move the parameter after a `*`. To have it generated, "
                "rename it, or give it a generator with Annotated."
            )
    return items


class CheckedItem:
    def __init__(self, item: pytest.Function, test: CheckedTest) -> None:
        self._item, self._test = item, test
        self._fixtures = item._fixtureinfo.name2fixturedefs
        self._last_folder: Path | None = None
        self._set_up_failed = False
        candidates = test.candidates(_declared(item))
        supplied = [name for name in candidates if name in self._fixtures or name == "request"]
        self.clashes: list[str] = []
        self.names: list[str] = []  # the parameters to generate
        if test.is_explicit or supplied != candidates or any(map(self._has_generator, supplied)):
            self.names = [name for name in candidates if not self._is_parametrized(name)]
            self.clashes = [
                name for name in self.names if name in supplied and not self._has_generator(name)
            ]

    @staticmethod
    def of(item: object) -> CheckedItem | None:
        """`None` unless it is a `@checked` test that has something to generate."""
        if isinstance(item, pytest.Function) and (test := checked_test(_declared(item))):
            checked = CheckedItem(item, test)
            return checked if checked.names else None
        return None

    def _has_generator(self, name: str) -> bool:
        from propcheck.hints._resolve import names_a_generator

        return names_a_generator(self._test.function, name)

    def _is_parametrized(self, name: str) -> bool:
        """Whether `parametrize` names it, as opposed to its being a fixture that has `params`."""
        callspec = getattr(self._item, "callspec", None)
        if name not in getattr(callspec, "params", ()):
            return False
        return name not in self._fixtures or self._fixtures[name][-1].params is None

    def _has_state(self) -> bool:
        """Whether pytest makes anything for this test alone, beyond `parametrize` values."""
        # unittest's event loops, like its `setUp`, are renewed by `_unittest` at far less cost.
        is_unittest = getattr(self._item, "nofuncargs", False)
        # A `mock.patch` above `@checked` would make one mock for all the cases.
        outer, inner = _declared(self._item), self._test.function
        is_patched_outside = hasattr(outer, "patchings") and not hasattr(inner, "patchings")
        return (
            (inspect.iscoroutinefunction(self._test.function) and not is_unittest)
            or is_patched_outside
            or "request" in self._item._fixtureinfo.argnames
            or any(
                definitions[-1].scope == "function"
                and definitions[-1].func.__name__ != "get_direct_param_fixture_func"
                for name, definitions in self._fixtures.items()
                if name not in self.names
            )
        )

    def prepare(self, until_teardown: ExitStack) -> str | None:
        """Just before the item's set-up, run its cases if each needs fixtures of its own.

        Returns the report if the item is now to run a failing case.
        """
        item, test = self._item, self._test
        self._stand_in_for_fixtures(item)
        options = test.options(item.cls)
        if options.fresh_fixtures is False or item.config.option.setuponly or not self._has_state():
            return None
        # Between the phases of a test nothing is captured, so a bar would break pytest's lines.
        options = options._replace(settings={"progress": False} | options.settings)
        ending = search(test, self.names, options, self._run_sibling)
        if ending.case:
            until_teardown.enter_context(overriding(test, case=ending.case))
            return ending.case.report
        set_up = ending.conclude if self._set_up_failed else _nothing
        until_teardown.enter_context(
            overriding(item, setup=set_up, runtest=ending.conclude, teardown=_nothing)
        )
        return None

    def calling(self) -> AbstractContextManager[None]:
        return without_subtests(self._item.funcargs.get("subtests"), "test")

    def _stand_in_for_fixtures(self, item: pytest.Function) -> None:
        """pytest looks for no fixture where it has a value already."""
        item.funcargs.update(dict.fromkeys(self.names, GENERATED))

    def _sibling(self) -> pytest.Function:
        item = self._item
        sibling = type(item).from_parent(
            item.parent,
            name=item.name,
            originalname=item.originalname,
            callspec=getattr(item, "callspec", None),
            fixtureinfo=item._fixtureinfo,
            keywords=item.keywords,
        )
        # What hooks have added since collection, less pytest-rerunfailures' count of real runs.
        sibling.own_markers = list(item.own_markers)
        sibling.stash._storage.update(item.stash._storage)
        for name in vars(item).keys() - vars(sibling).keys() - {"execution_count"}:
            if not name.startswith("_"):
                setattr(sibling, name, getattr(item, name))
        self._stand_in_for_fixtures(sibling)
        return sibling

    def _run_sibling(self) -> BaseException | None:
        sibling = self._sibling()
        try:
            trouble = _run_phase(sibling, "setup")
            self._set_up_failed = trouble is not None
            trouble = _run_phase(sibling, "call") if trouble is None else trouble
            # The next item is the real one, which shares every scope but the function's.
            late_trouble = _run_phase(sibling, "teardown", nextitem=self._item)
        except BaseException:
            self._abandon(sibling)
            raise
        self._replace_folder(sibling.funcargs.get("tmp_path"))
        sibling.funcargs.clear()  # wider fixtures keep the sibling alive
        self._item.user_properties[:] = dict(
            [*self._item.user_properties, *sibling.user_properties]
        ).items()
        return late_trouble if trouble is None else trouble

    def _abandon(self, sibling: pytest.Function) -> None:
        """Tear down after an interruption, which may have left a fixture half made."""
        failures = suppress(Exception, pytest.fail.Exception, BaseExceptionGroup)
        with failures:
            _run_phase(sibling, "teardown", nextitem=self._item)
        with failures:
            sibling.session._setupstate.teardown_exact(self._item)
        requested = getattr(sibling._request, "_fixture_defs", {}).values()
        for fixture in chain(requested, *self._fixtures.values()):
            if fixture.scope == "function":
                while fixture._finalizers:
                    with failures:
                        fixture._finalizers.pop()()
                fixture.cached_result = None

    def _replace_folder(self, folder: object) -> None:
        """To number a `tmp_path`, pytest lists all the others, so keep only the highest."""
        if self._last_folder and self._last_folder != folder:
            shutil.rmtree(self._last_folder, ignore_errors=True)
        definitions = self._fixtures.get("tmp_path")
        is_pytests = definitions and definitions[-1].func.__module__ == "_pytest.tmpdir"
        self._last_folder = folder if is_pytests and isinstance(folder, Path) else None


def _declared(item: pytest.Function) -> object:
    """The test as its class or module has it. Asking `item.obj` could make an instance."""
    return getattr(getattr(item.parent, "obj", None), item.originalname, None)


def _run_phase(
    item: pytest.Item, when: Literal["setup", "call", "teardown"], **arguments: Any
) -> BaseException | None:
    """Run one phase without logging it."""
    hooks = item.ihook
    run = partial(getattr(hooks, f"pytest_runtest_{when}"), item=item, **arguments)
    call = pytest.CallInfo.from_call(run, when, reraise=(KeyboardInterrupt, pytest.exit.Exception))
    # Fixtures such as `tmp_path` rely on this hook, and unittest's errors come to light in it.
    hooks.pytest_runtest_makereport(item=item, call=call)
    error = call.excinfo.value if call.excinfo else None
    if error is not None and is_interruption(error):
        raise error
    # pytest reports this for `expectedFailure`, since a case keeps its outcome to itself.
    is_unittest = when == "call" and hasattr(item, "addUnexpectedSuccess")
    return None if is_unittest and getattr(error, "msg", "") == "Unexpected success" else error


def _nothing() -> None:
    pass
