"""The pytest plugin, which pytest finds through an entry point.

It loads in every run, so the rest of propcheck is imported only where a run turns out to use it.
PYTEST_DONT_REWRITE: it has no assertions, and may have been imported before pytest started.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

import pytest

from propcheck.checking._current_test import hosting, nearest_pyproject
from propcheck.testing._recording import Figures, RecordingHost

if TYPE_CHECKING:
    from propcheck.testing._pytest_items import CheckedItem

_OPTIONS = {
    "seed": "the seed of the whole run, or the one from a report",
    "tries": "the number of cases in each check",
    "size": "how large generated values may grow",
    "time": "the seconds to spend on each check",
    "workers": "the number of processes for each check, or 'auto'",
}
_UNREAD = (
    "A check did not pass, but the test never read its result.\n"
    "Hint: call .assert_satisfied() on it."
)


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
    if not _is_checked_in_use():
        return (yield)
    from propcheck.testing._pytest_items import collect

    return (yield from collect(collector, name, obj))


def pytest_itemcollected(item: pytest.Item) -> None:
    if _checked(item):
        item.add_marker("propcheck")


class Run:
    """The hooks that share the state of one pytest run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._options = {
            name: _option(name, text)
            for name in _OPTIONS
            if (text := config.getoption(f"propcheck_{name}")) is not None
        }
        from_controller = getattr(config, "workerinput", {})
        self._seed = from_controller.get("propcheck_seed", int.from_bytes(os.urandom(4)))
        self._hosts: dict[pytest.Item, RecordingHost] = {}  # an item made for a case has none
        self._figures: dict[str, Figures] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["propcheck_seed"] = self._seed

    def pytest_report_header(self) -> str:
        return f"propcheck: seed {self._effective_seed()}"

    def _effective_seed(self) -> object:
        settings, root = self._options, self._config.rootpath
        # A bad setting fails the checks that read it, and no other test.
        with suppress(OSError, ValueError):
            if os.getenv("PROPCHECK_SEED") or b"seed" in nearest_pyproject(root)[1]:
                from propcheck.checking._settings import suite_settings

                settings = suite_settings(root) | settings
        return settings.get("seed", self._seed)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        host = RecordingHost(item.nodeid, self._config.rootpath, self._options, self._seed)
        self._hosts[item] = host
        try:
            with hosting(host):
                return (yield)
        finally:
            self._hosts.pop(item).until_teardown.close()

    # The outermost wrapper, so that cases run before anything has been done for the item itself.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if not (host := self._hosts.get(item)):
            return (yield)
        # pytest-rerunfailures comes here again, and each run is to be like the first.
        host.until_teardown.close()
        host.begin()
        try:
            host.marked = _marked_settings(item)
        except (TypeError, ValueError):
            with suppress(Exception):  # a generated parameter now looks like a missing fixture
                yield  # other plugins' teardowns count on their set-ups
            raise
        checked = _checked(item)
        report = checked.prepare(host.until_teardown) if checked else None
        try:
            return (yield)
        except Exception as error:
            if report:
                error.add_note(report)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        unread = self._hosts[item].unread if item in self._hosts else {}
        unread.clear()  # a fixture's result may be there for another test to read
        with checked.calling() if (checked := _checked(item)) else nullcontext():
            yield
        for result in [*unread.values()][:1]:
            pytest.fail(f"{_UNREAD}\n\n{result}", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (host := self._hosts.get(item)) and host.counts:
            # xdist sends a report's attributes to the controller.
            vars(report)["propcheck"] = host.figures()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if figures := getattr(report, "propcheck", None):
            self._figures[report.nodeid] = figures

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._figures:
            return
        from propcheck.testing._totals import statistics, summary

        if self._config.getoption("propcheck_stats"):
            terminalreporter.section("propcheck statistics")
            for test, figures in sorted(self._figures.items()):
                terminalreporter.write_line("\n".join(statistics(test, figures)))
        totals = summary(self._figures.values())
        terminalreporter.write_line(f"propcheck: {totals}; seed {self._effective_seed()}")


def _is_checked_in_use() -> bool:
    return "propcheck.testing._checked" in sys.modules


def _checked(item: pytest.Item) -> CheckedItem | None:
    if not _is_checked_in_use():
        return None
    from propcheck.testing._pytest_items import CheckedItem

    return CheckedItem.of(item)


def _option(name: str, text: str) -> Any:
    from propcheck.checking._settings import from_text

    try:
        return from_text(f"--propcheck-{name}", name, text)
    except ValueError as error:
        raise pytest.UsageError(*error.args) from None


def _marked_settings(item: pytest.Item) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for marker in item.iter_markers("propcheck"):
        from propcheck.checking._settings import given

        if marker.args:
            raise TypeError(
                f"pytest.mark.propcheck takes settings by name, but got {marker.args[0]!r}.\n"
                "Hint: write pytest.mark.propcheck(tries=200), say."
            )
        settings = given("pytest.mark.propcheck", marker.kwargs) | settings
    return settings
