"""A `@checked` test as a pytest item. All use of pytest's internals is in this module."""

from __future__ import annotations

import inspect
import shutil
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import pytest
from _pytest.skipping import xfailed_key
from _pytest.tmpdir import tmppath_result_key

from propcheck.checking._case import Case, running
from propcheck.checking._outcome import is_interruption
from propcheck.checking._subject import Body, Wrap
from propcheck.generators._copy import Uncopyable, copy_containers
from propcheck.generators._same import same
from propcheck.testing._checked import GENERATED, CheckedTest, checked_test, no_subtest
from propcheck.testing._fresh_fixtures import overriding, waiting_for

_Phase = Literal["setup", "call", "teardown"]
_PHASES = get_args(_Phase)
# The modules that are known to fail no case through its report.
_NEVER_FAIL = ("_pytest.", "propcheck.testing.", "pytest_rerunfailures", "_hypothesis_pytestplugin")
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

    def _changeable_values(self) -> _Unspoilt | None:
        """The `parametrize` values that hold containers, if they are for this test alone."""
        values = {
            name: value
            for name, value in getattr(getattr(self._item, "callspec", None), "params", {}).items()
            if self._is_direct(name) and _holds_containers(value)
        }
        return _Unspoilt(values) if values else None

    def _is_direct(self, name: str) -> bool:
        last = self._fixtures[name][-1] if name in self._fixtures else None
        return not last or (_is_parameter(last) and last.scope == "function")

    def _idle_fixtures(self) -> set[str]:
        """Those that the test would have with no marker, because pytest-django is installed.

        To set them up for each case would make every test that has no fixtures many times slower.
        """
        idle = {
            name
            for name in _DJANGO_AUTOUSE & self._fixtures.keys()
            if self._fixtures[name][-1].func.__module__.startswith("pytest_django.")
        }
        needs = {need for name in idle for need in self._fixtures[name][-1].argnames}
        return idle | needs.difference(self._item._fixtureinfo.initialnames)

    def _state(self) -> str:
        """What pytest makes for this test alone, beyond `parametrize` values, in words."""
        item, function = self._item, self._test.function
        is_django = bool(idle := self._idle_fixtures())
        for marker in filter(item.get_closest_marker, _DJANGO_MARKERS if is_django else ()):
            return f"the set-up for its {marker} marker"
        names = ["request"] * ("request" in item._fixtureinfo.argnames)
        ignored = {"request", *self.names, *idle}
        for name in item.fixturenames:
            # A name that a hook has added has no definition yet.
            last = self._fixtures[name][-1] if name in self._fixtures else None
            is_own = not last or last.scope == "function" or (name == "live_server" and is_django)
            if is_own and not (last and _is_parameter(last)) and name not in ignored:
                names.append(name)
        if names:
            return f"the fixture{'s' * (len(names) > 1)} {', '.join(names)}"
        # unittest's event loops, like its `setUp`, are renewed by `_unittest` at far less cost.
        if inspect.iscoroutinefunction(function) and not _is_unittest(item):
            return "its event loop"
        # A decorator above `@checked`, such as `mock.patch`, is set-up too.
        outermost = getattr(declared := _declared(item), "__func__", declared)
        is_decorated = getattr(outermost, "__wrapped__", None) is not function
        return "the decorators above @checked" if is_decorated and not _is_unittest(item) else ""

    def prepare(self, until_teardown: ExitStack) -> str:
        """Just before the item's set-up, run its cases if each needs fixtures of its own.

        Returns the report if the item is now to run a failing case.
        """
        item, test = self._item, self._test
        _stand_in_for_fixtures(item, self.names)
        is_shared = test.options(item.cls).fresh_fixtures is False or item.config.option.setuponly
        values = None if is_shared else self._changeable_values()
        if is_shared or not (state := self._state()):
            names = [] if is_shared else sorted(self._idle_fixtures().intersection(_DJANGO_RESETS))
            wraps = [_before_each_case(self._fixtures[name][-1].func) for name in names]
            until_teardown.enter_context(
                overriding(test, is_run_by_pytest=True, wraps=wraps, parametrized=values)
            )
            return ""
        cases = _Siblings(item, test, self.names, values)
        # Between the phases of a test nothing is captured, so a bar would break pytest's lines.
        ending = test.check_with_fresh_fixtures(
            self.names, item.cls, cases.run_case, state, progress=False
        )
        cases.hand_over(has_final_run=ending.final_run is not None)
        if ending.final_run:
            if values:
                until_teardown.enter_context(overriding(item, callspec=_callspec(item, values)))
            until_teardown.enter_context(ending.final_run)
            return ending.report
        set_up = ending.conclude if cases.set_up_failed else _nothing
        until_teardown.enter_context(
            overriding(item, setup=set_up, runtest=ending.conclude, teardown=_nothing)
        )
        return ""

    def setting_up(self, fixture: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        """Wraps the set-up of one fixture."""
        __tracebackhide__ = True
        # One that outlives the case must not draw from it, or leave its threads and tasks to it.
        token = running.set(running.get() if fixture.scope == "function" else None)
        try:
            value = yield
        except BaseException:
            # pytest would not tear down a fixture that `assume` or `sys.exit` has stopped.
            fixture.cached_result = fixture.cached_result or (None, object(), None)
            raise
        finally:
            running.reset(token)
        if fixture.argname == "subtests" and type(value).__name__.lower() == "subtests":
            value.test = no_subtest
        return value


class _Unspoilt:
    """Gives values as they were at first. They stay the same objects until a case changes them."""

    def __init__(self, values: dict[str, object]) -> None:
        self._values, self._first = values, copy_containers(values)

    def __call__(self) -> dict[str, object]:
        with suppress(Exception):  # from a user's `==`, or a container that holds itself
            if same(self._values, self._first):
                return self._values
        self._values = copy_containers(self._first)
        return self._values


def _holds_containers(value: object) -> bool:
    try:
        return copy_containers(value) is not value
    except Uncopyable:
        return False


def _callspec(item: pytest.Function, values: _Unspoilt) -> Any:
    return replace(item.callspec, params=item.callspec.params | values())


def _is_parameter(fixture: pytest.FixtureDef[Any]) -> bool:
    return fixture.func.__name__ == "get_direct_param_fixture_func"


class _Siblings:
    """Runs each case as an item of its own, which is like the real one but is never logged."""

    def __init__(
        self, item: pytest.Function, test: CheckedTest, names: list[str], values: _Unspoilt | None
    ) -> None:
        self._item, self._test, self._names, self._values = item, test, names, values
        self.set_up_failed = False
        self._count = 0
        definitions = item._fixtureinfo.name2fixturedefs.get("tmp_path")
        self._has_folder = bool(definitions and definitions[-1].func.__module__ == "_pytest.tmpdir")
        self._first_folder: Any = None  # which stays, so that no other test gets its name
        self._last_folder: Path | None = None
        # What the cases left on their items: markers, properties, and the output of two set-ups.
        self._markers: dict[str, pytest.Mark] = {}
        self._properties: dict[str, tuple[str, object]] = {}
        self._output: list[dict[str, str]] = []
        self._hooks = {name: getattr(item.ihook, f"pytest_runtest_{name}") for name in _PHASES}
        self._make_report = item.ihook.pytest_runtest_makereport
        self._needs_reports = True
        self._captures: list[Callable[[pytest.Item], AbstractContextManager[object]]] = []

    def run_case(self) -> BaseException | None:
        sibling = self._sibling()
        self._count += 1
        if self._first_folder:
            self._give_folder(sibling, self._first_folder)
        with ExitStack() as stack:
            for capture in self._captures:
                stack.enter_context(capture(sibling))
            try:
                trouble = self._run_phase(sibling, "setup")
                self.set_up_failed = trouble is not None
                trouble = self._run_phase(sibling, "call") if trouble is None else trouble
                # The next item is the real one, which shares every scope but the function's.
                late_trouble = self._run_phase(sibling, "teardown", nextitem=self._item)
            except BaseException:
                self._abandon(sibling)
                raise
        if self._has_folder and not self._first_folder:
            self._first_folder = sibling.funcargs.get("tmp_path")
        self._release(sibling)
        # By their text, since they may hold values that cannot be hashed.
        added = {repr(it): it for it in sibling.own_markers[len(self._item.own_markers) :]}
        if any(marker.name == "xfail" for marker in added.values()):
            self._excuse(sibling)
        self._markers |= added
        self._properties |= {repr(pair): pair for pair in sibling.user_properties}
        if self._count <= 2:
            sections = sibling._report_sections
            self._output.append({key: text for when, key, text in sections if when == "setup"})
        if self._count == 2:
            self._stop_reporting(sibling)
        return late_trouble if trouble is None else trouble

    def hand_over(self, *, has_final_run: bool) -> None:
        """Give the real item what the cases left on theirs, less what it will make again."""
        item = self._item
        first, *later = self._output or [{}]
        for key, text in first.items():
            # Wider fixtures come first, and are set up in the first case only.
            repeated = later[0].get(key, "") if later and has_final_run else ""
            item.add_report_section("setup", key, text.removesuffix(repeated))
        if not has_final_run:
            item.own_markers += self._markers.values()
            item.keywords.update({marker.name: marker for marker in self._markers.values()})
            item.user_properties += self._properties.values()

    def _excuse(self, sibling: pytest.Function) -> None:
        """A failure that only this case was marked to expect must not hide another case's."""
        fixtures, expected = waiting_for(self._test), sibling.stash.get(xfailed_key, None)
        if fixtures and expected and not sibling.config.option.runxfail:
            kinds = expected.raises or BaseException
            if isinstance(kinds, type | tuple):
                fixtures.excuse(kinds, pytest.xfail.Exception(expected.reason))

    def _stop_reporting(self, sibling: pytest.Function) -> None:
        """Save nearly half of a case's time, unless a plugin may look at each phase's report."""
        plugins = self._item.config.pluginmanager
        readers = [each.function.__module__ for each in self._make_report.get_hookimpls()]
        if _is_unittest(self._item) or not all(it.startswith(_NEVER_FAIL) for it in readers):
            return
        self._needs_reports = False
        # Output and logs are then captured once for a whole case. `caplog` tells phases apart.
        asked = {*sibling._request._fixture_defs, *sibling._fixtureinfo.argnames}
        may_read_logs = not asked.isdisjoint(("caplog", "request"))
        names = ["capturemanager", *["logging-plugin"] * (not may_read_logs)]
        capturers: list[Any] = [*filter(None, map(plugins.get_plugin, names))]
        self._captures = [contextmanager(each.pytest_runtest_setup) for each in capturers]
        # The conftest files of other folders have no say in this item either.
        others = getattr(self._item.ihook, "remove_mods", ())
        idle = [*capturers, plugins.get_plugin("propcheck-run"), *others]
        for name in _PHASES:
            self._hooks[name] = plugins.subset_hook_caller(f"pytest_runtest_{name}", idle)

    def _sibling(self) -> pytest.Function:
        item = self._item
        sibling = type(item).from_parent(
            item.parent,
            name=item.name,
            originalname=item.originalname,
            callspec=_callspec(item, self._values)
            if self._values
            else getattr(item, "callspec", None),
            fixtureinfo=item._fixtureinfo,
            keywords=getattr(item.keywords, "_markers", None),  # it inherits the rest
        )
        # What hooks have added since collection, less pytest-rerunfailures' count of real runs.
        sibling.own_markers = list(item.own_markers)
        sibling.fixturenames = list(item.fixturenames)
        sibling.stash._storage.update(item.stash._storage)
        sibling.stash[tmppath_result_key] = {}  # where `tmp_path` looks for the reports
        for name in vars(item).keys() - vars(sibling).keys() - {"execution_count"}:
            if not name.startswith("_"):
                setattr(sibling, name, getattr(item, name))
        _stand_in_for_fixtures(sibling, self._names)
        return sibling

    def _run_phase(self, item: pytest.Item, when: _Phase, **arguments: Any) -> BaseException | None:
        """Run one phase, and return what went wrong."""
        run = partial(self._hooks[when], item=item, **arguments)
        call = pytest.CallInfo.from_call(run, when, (KeyboardInterrupt, pytest.exit.Exception))
        # unittest's errors come to light in this hook, and a plugin may fail the test there.
        report = self._make_report(item=item, call=call) if self._needs_reports else None
        # The body's outcome is kept from pytest, so a failure that is expected never seems to come.
        if not call.excinfo:
            if not report or not report.failed or report.longreprtext.startswith("[XPASS(strict)]"):
                return None
            return AssertionError(report.longreprtext or f"A plugin failed the test's {when}.")
        if is_interruption(error := call.excinfo.value):
            raise error
        is_unexpected = when == "call" and getattr(error, "msg", "") == "Unexpected success"
        return None if is_unexpected and _is_unittest(item) else error

    def _abandon(self, sibling: pytest.Function) -> None:
        """Tear down after an interruption, which may have left a fixture half made."""
        failures = suppress(Exception, pytest.fail.Exception, BaseExceptionGroup)
        with failures:
            self._run_phase(sibling, "teardown", nextitem=self._item)
        with failures:
            sibling.session._setupstate.teardown_exact(self._item)
        requested = getattr(sibling._request, "_fixture_defs", {}).values()
        for fixture in chain(requested, *sibling._fixtureinfo.name2fixturedefs.values()):
            if fixture.scope == "function":
                while fixture._finalizers:
                    with failures:
                        fixture._finalizers.pop()()
                fixture.cached_result = None

    def _give_folder(self, sibling: pytest.Function, first: Path) -> None:
        """A `tmp_path` that replaces the last. pytest would keep all and list them for each."""
        if self._last_folder:
            try:
                self._last_folder.rmdir()  # far quicker, if the case left nothing there
            except OSError:
                shutil.rmtree(self._last_folder, ignore_errors=True)
        self._last_folder = first.with_name(f"{first.name}-{self._count}")
        self._last_folder.mkdir(mode=0o700)
        made = copy(sibling._fixtureinfo.name2fixturedefs["tmp_path"][-1])
        vars(made).update(cached_result=(self._last_folder, None, None), _finalizers=[])
        sibling._request._fixture_defs["tmp_path"] = made

    def _release(self, sibling: pytest.Function) -> None:
        """A wider fixture holds on to each that was made from it, and so to every case."""
        for fixture in sibling._request._fixture_defs.values():
            while fixture._finalizers:
                request = getattr(fixture._finalizers[-1], "keywords", {}).get("request")
                if request is None or request.node is not sibling:
                    break
                fixture._finalizers.pop()
        sibling.funcargs.clear()


def _before_each_case(reset: Callable[[], object]) -> Wrap:
    async def wrap(case: Case, body: Body) -> bool:
        reset()
        return await body()

    return wrap


def _stand_in_for_fixtures(item: pytest.Function, names: list[str]) -> None:
    """pytest looks for no fixture where it has a value already."""
    item.funcargs.update(dict.fromkeys(names, GENERATED))


def _is_unittest(item: pytest.Item) -> bool:
    return hasattr(item, "addUnexpectedSuccess")


def _declared(item: pytest.Function) -> object:
    """The test as its class or module has it. Asking `item.obj` could make an instance."""
    return getattr(getattr(item.parent, "obj", None), item.originalname, None)


def _nothing() -> None:
    pass
