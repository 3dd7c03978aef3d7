"""The pytest plugin, which pytest finds through an entry point."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack, suppress
from typing import Any

import pytest

from propcheck.checking._configuration import from_text, suite_settings
from propcheck.checking._host import hosting
from propcheck.checking._settings import given
from propcheck.generators._sampling import seed_from
from propcheck.testing._call import without_subtests
from propcheck.testing._case import overriding
from propcheck.testing._items import IS_CASE, CheckedItem
from propcheck.testing._test import checked_test
from propcheck.testing._totals import Figures, RecordingHost, statistics, summary

_OPTIONS = {
    "seed": "the seed of the whole run, or the one from a report",
    "tries": "the number of cases in each check",
    "size": "how large generated values may grow",
    "time": "the seconds to spend on each check",
    "workers": "the number of processes for each check, or 'auto'",
}
_HOST = pytest.StashKey[RecordingHost]()
_UNTIL_TEARDOWN = pytest.StashKey[ExitStack]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("propcheck")
    for name, meaning in _OPTIONS.items():
        group.addoption(f"--propcheck-{name}", metavar=name.upper(), help=meaning)
    group.addoption(
        "--propcheck-stats", action="store_true", help="show each test's tries, skips and labels"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "propcheck(**settings): a property test. Every @checked test has this marker."
    )
    config.pluginmanager.register(Run(config), "propcheck-run")


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> Generator[None, Any, Any]:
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


def pytest_itemcollected(item: pytest.Item) -> None:
    if CheckedItem.of(item):
        item.add_marker("propcheck")


class Run:
    """The hooks that share the state of one pytest run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        try:
            self._options = {
                name: from_text(f"--propcheck-{name}", name, text)
                for name in _OPTIONS
                if (text := config.getoption(f"propcheck_{name}")) is not None
            }
        except ValueError as error:
            raise pytest.UsageError(*error.args) from None
        from_controller = getattr(config, "workerinput", {}).get("propcheck_seed")
        self._seed = seed_from("pytest", from_controller)
        self._figures: dict[str, Figures] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["propcheck_seed"] = self._seed

    def pytest_report_header(self) -> str:
        return f"propcheck: seed {self._effective_seed()}"

    def _effective_seed(self) -> object:
        settings = self._options
        # A bad setting fails the checks that read it, and no other test.
        with suppress(ValueError):
            settings = suite_settings(self._config.rootpath) | settings
        return settings.get("seed", self._seed)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        host = RecordingHost(item.nodeid, self._config.rootpath, self._options, self._seed)
        with hosting(host), ExitStack() as until_teardown:
            item.stash[_HOST], item.stash[_UNTIL_TEARDOWN] = host, until_teardown
            try:
                return (yield)
            finally:
                del item.stash[_HOST], item.stash[_UNTIL_TEARDOWN]

    # The outermost wrapper, so that cases run before anything has been done for the item itself.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if (host := _host_of(item)) is None:
            return (yield)
        # pytest-rerunfailures comes here again, and each run is to be like the first.
        host.begin()
        item.stash[_UNTIL_TEARDOWN].close()
        try:
            host.options = self._options | _marked_settings(item)
        except (TypeError, ValueError):
            yield  # other plugins' teardowns count on their set-ups
            raise
        checked = CheckedItem.of(item)
        report = checked.prepare(item.stash[_UNTIL_TEARDOWN]) if checked else None
        try:
            return (yield)
        except Exception as error:
            if report:
                error.add_note(report)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        subtests = (getattr(item, "funcargs", None) or {}).get("subtests")
        if host := _host_of(item):
            host.failures.clear()  # a fixture's result may be there for another test to read
        with without_subtests(subtests if subtests and CheckedItem.of(item) else None, "test"):
            yield
        for result in host.failures if host else ():
            if not result._reading.is_done:
                advice = "Hint: call .assert_satisfied() on it."
                message = f"A check failed, but the test never read its result.\n{advice}"
                item.warn(pytest.PytestWarning(f"{message}\n\n{result}"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when != "setup" and (host := _host_of(item)) and host.counts:
            # xdist sends a report's attributes to the controller.
            vars(report)["propcheck"] = host.figures()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if figures := getattr(report, "propcheck", None):
            self._figures[report.nodeid] = figures

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._figures:
            return
        if self._config.getoption("propcheck_stats"):
            terminalreporter.section("propcheck statistics")
            for test, figures in sorted(self._figures.items()):
                terminalreporter.write_line("\n".join(statistics(test, figures)))
        totals = summary(self._figures.values())
        terminalreporter.write_line(f"propcheck: {totals}; seed {self._effective_seed()}")


def _host_of(item: pytest.Item) -> RecordingHost | None:
    return None if IS_CASE in item.stash else item.stash.get(_HOST, None)


def _marked_settings(item: pytest.Item) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for marker in item.iter_markers("propcheck"):
        settings = given("pytest.mark.propcheck", marker.kwargs) | settings
    return settings
