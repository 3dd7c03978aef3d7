"""A `@checked` test as a pytest item. All use of pytest's internals is in this module."""

from __future__ import annotations

import inspect
import shutil
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import pytest

from propcheck.checking._case import running
from propcheck.checking._outcome import is_interruption
from propcheck.testing._checked import (
    GENERATED,
    CheckedTest,
    checked_test,
    no_subtest,
    sharing_fixtures,
)
from propcheck.testing._fresh_fixtures import Ending, overriding

# pytest-django gives these to every test. The first two only empty something, and are cheap to
# call for each case. The others do nothing unless the test has one of the markers or a live server.
_DJANGO_RESETS = ("_dj_autoclear_mailbox", "_django_clear_site_cache")
_DJANGO_AUTOUSE = {
    *_DJANGO_RESETS,
    *("_django_db_marker", "_django_isolate_apps", "_django_set_urlconf"),
    *("_live_server_helper", "_template_string_if_invalid_marker"),
}
_DJANGO_MARKERS = ("django_db", "django_isolate_apps", "ignore_template_errors", "urls")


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
        # What the cases left on their items: markers, properties, and the output of two set-ups.
        self._markers: dict[str, pytest.Mark] = {}
        self._properties: dict[str, tuple[str, object]] = {}
        self._output: list[dict[str, str]] = []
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
        """`None` unless it is a `@checked` test, and not just a plain method of a checked class."""
        if isinstance(item, pytest.Function) and (test := checked_test(_declared(item))):
            checked = CheckedItem(item, test)
            return checked if checked.names or test.is_explicit else None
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

    def _idle_fixtures(self) -> set[str]:
        """Those that the test has only because pytest-django is installed."""
        item = self._item
        if "live_server" in self._fixtures or any(map(item.get_closest_marker, _DJANGO_MARKERS)):
            return set()
        idle = {
            name
            for name in _DJANGO_AUTOUSE & self._fixtures.keys()
            if self._fixtures[name][-1].func.__module__.startswith("pytest_django.")
        }
        needs = {need for name in idle for need in self._fixtures[name][-1].argnames}
        return idle | needs.difference(item._fixtureinfo.initialnames)

    def _state(self) -> str:
        """What pytest makes for this test alone, beyond `parametrize` values, in words."""
        item, function = self._item, self._test.function
        names = ["request"] * ("request" in item._fixtureinfo.argnames)
        ignored = {"request", *self.names, *self._idle_fixtures()}
        for name in item.fixturenames:
            # A name that a hook has added has no definition yet.
            last = self._fixtures[name][-1] if name in self._fixtures else None
            is_own = not last or last.scope == "function"
            is_parameter = last and last.func.__name__ == "get_direct_param_fixture_func"
            if is_own and not is_parameter and name not in ignored:
                names.append(name)
        if names:
            return f"the fixture{'s' * (len(names) > 1)} {', '.join(names)}"
        # unittest's event loops, like its `setUp`, are renewed by `_unittest` at far less cost.
        if inspect.iscoroutinefunction(function) and not getattr(item, "nofuncargs", False):
            return "its event loop"
        # A `mock.patch` above `@checked` would make one mock for all the cases.
        is_patched = hasattr(_declared(item), "patchings") and not hasattr(function, "patchings")
        return "its mocks" * is_patched

    def prepare(self, until_teardown: ExitStack) -> str:
        """Just before the item's set-up, run its cases if each needs fixtures of its own.

        Returns the report if the item is now to run a failing case.
        """
        item, test = self._item, self._test
        self._stand_in_for_fixtures(item)
        is_shared = test.options(item.cls).fresh_fixtures is False or item.config.option.setuponly
        if is_shared or not (state := self._state()):
            resets = [] if is_shared else self._idle_fixtures().intersection(_DJANGO_RESETS)
            sharing_fixtures[test] = [self._fixtures[name][-1].func for name in sorted(resets)]
            until_teardown.callback(sharing_fixtures.pop, test)
            return ""
        # Between the phases of a test nothing is captured, so a bar would break pytest's lines.
        ending = test.check_with_fresh_fixtures(
            self.names, item.cls, self._run_sibling, state, progress=False
        )
        self._take_over_from_cases(ending)
        if ending.final_run:
            until_teardown.enter_context(ending.final_run)
            return ending.report
        set_up = ending.conclude if self._set_up_failed else _nothing
        until_teardown.enter_context(
            overriding(item, setup=set_up, runtest=ending.conclude, teardown=_nothing)
        )
        return ""

    def _take_over_from_cases(self, ending: Ending) -> None:
        """Give the item what its cases left on theirs, less what a final run will make again."""
        item = self._item
        first, *later = self._output or [{}]
        for key, text in first.items():
            # Wider fixtures come first, and are set up in the first case only.
            repeated = later[0].get(key, "") if later and ending.final_run else ""
            item.add_report_section("setup", key, text.removesuffix(repeated))
        if not ending.final_run:
            item.own_markers += self._markers.values()
            item.keywords.update({marker.name: marker for marker in self._markers.values()})
            item.user_properties += self._properties.values()

    def setting_up(self, fixture: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        """Wraps the set-up of one fixture."""
        __tracebackhide__ = True
        # One that outlives the case must not draw from it, or leave its threads and tasks to it.
        token = running.set(running.get() if fixture.scope == "function" else None)
        try:
            value = yield
        finally:
            running.reset(token)
        if fixture.argname == "subtests" and type(value).__name__.lower() == "subtests":
            value.test = no_subtest
        return value

    def _stand_in_for_fixtures(self, item: pytest.Function) -> None:
        """pytest looks for no fixture where it has a value already."""
        item.funcargs.update(dict.fromkeys(self.names, GENERATED))

    def _sibling(self) -> pytest.Function:
        """An item like the real one, to run one case."""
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
        sibling.fixturenames = list(item.fixturenames)
        sibling.stash._storage.update(item.stash._storage)
        for name in vars(item).keys() - vars(sibling).keys() - {"execution_count"}:
            if not name.startswith("_"):
                setattr(sibling, name, getattr(item, name))
        self._stand_in_for_fixtures(sibling)
        return sibling

    def _run_sibling(self) -> BaseException | None:
        sibling = self._sibling()
        try:
            trouble = self._run_phase(sibling, "setup")
            self._set_up_failed = trouble is not None
            trouble = self._run_phase(sibling, "call") if trouble is None else trouble
            # The next item is the real one, which shares every scope but the function's.
            late_trouble = self._run_phase(sibling, "teardown", nextitem=self._item)
        except BaseException:
            self._abandon(sibling)
            raise
        self._replace_folder(sibling.funcargs.get("tmp_path"))
        sibling.funcargs.clear()  # wider fixtures keep the sibling alive
        # By their text, since they may hold values that cannot be hashed.
        self._markers |= {repr(it): it for it in sibling.own_markers[len(self._item.own_markers) :]}
        self._properties |= {repr(pair): pair for pair in sibling.user_properties}
        if len(self._output) < 2:
            sections = sibling._report_sections
            self._output.append({key: text for when, key, text in sections if when == "setup"})
        return late_trouble if trouble is None else trouble

    @cached_property
    def _hooks(self) -> dict[str, Callable[..., Any]]:
        names = ("setup", "call", "teardown", "makereport")
        return {name: getattr(self._item.ihook, f"pytest_runtest_{name}") for name in names}

    def _run_phase(
        self, item: pytest.Item, when: Literal["setup", "call", "teardown"], **arguments: Any
    ) -> BaseException | None:
        """Run one phase without logging it, and return what went wrong."""
        run = partial(self._hooks[when], item=item, **arguments)
        call = pytest.CallInfo.from_call(run, when, (KeyboardInterrupt, pytest.exit.Exception))
        # Fixtures such as `tmp_path` rely on this hook, and unittest's errors come to light in it.
        report = self._hooks["makereport"](item=item, call=call)
        error = call.excinfo.value if call.excinfo else None
        if error is not None and is_interruption(error):
            raise error
        if error is None and not report.failed:
            return None
        # The body's outcome is kept from pytest, so a failure that is expected never seems to come.
        if error is None and report.longreprtext.startswith("[XPASS(strict)]"):
            return None
        is_unittest = when == "call" and hasattr(item, "addUnexpectedSuccess")
        if is_unittest and getattr(error, "msg", "") == "Unexpected success":
            return None
        if error is None:
            return AssertionError(report.longreprtext or f"A plugin failed the test's {when}.")
        return error

    def _abandon(self, sibling: pytest.Function) -> None:
        """Tear down after an interruption, which may have left a fixture half made."""
        failures = suppress(Exception, pytest.fail.Exception, BaseExceptionGroup)
        with failures:
            self._run_phase(sibling, "teardown", nextitem=self._item)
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
        """Keep only the latest `tmp_path`, from which pytest may number the next."""
        if self._last_folder and self._last_folder != folder:
            try:
                self._last_folder.rmdir()  # far quicker, if the case left nothing there
            except OSError:
                shutil.rmtree(self._last_folder, ignore_errors=True)
        definitions = self._fixtures.get("tmp_path")
        is_pytests = definitions and definitions[-1].func.__module__ == "_pytest.tmpdir"
        self._last_folder = folder if is_pytests and isinstance(folder, Path) else None


def _declared(item: pytest.Function) -> object:
    """The test as its class or module has it. Asking `item.obj` could make an instance."""
    return getattr(getattr(item.parent, "obj", None), item.originalname, None)


def _nothing() -> None:
    pass
