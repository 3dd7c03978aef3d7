"""The pytest plugin, which pytest finds through an entry point.

It loads in every run, so the rest of propcheck is imported only where a run turns out to use it.
PYTEST_DONT_REWRITE: it has no assertions, and may have been imported before pytest started.
"""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import pytest

from propcheck.checking._current_test import CurrentTest, Unread, hosting, nearest_pyproject

if TYPE_CHECKING:
    from propcheck.checking._result import Result
    from propcheck.testing._pytest_items import CheckedItem

_OPTIONS = {
    "seed": "the seed of the whole run, or the one from a report",
    "tries": "the number of cases in each check",
    "size": "how large generated values may grow",
    "time": "the seconds to spend on each check",
    "workers": "the number of processes for each check, or 'auto'",
}
_FLAGS = {
    "guided": "steer each check's search by the code that its cases reach",
    "stats": "show each test's tries, skips and labels",
    "hypothesis": "run Hypothesis tests on propcheck",
}
_MOST_LABELS = 20
Figures = dict[str, dict[str, int]]  # "counts" and "labels", as plain data that xdist can send


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("propcheck")
    for name, meaning in _OPTIONS.items():
        group.addoption(f"--propcheck-{name}", metavar=name.upper(), help=meaning)
    for name, meaning in _FLAGS.items():
        group.addoption(f"--propcheck-{name}", action="store_true", help=meaning)


# The outermost wrapper, so that it comes before any conftest.py is imported.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    if early_config.known_args_namespace.propcheck_hypothesis:
        early_config.pluginmanager.import_plugin("propcheck.hypothesis.plugin")
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "propcheck(**settings): a property test. Every @checked test has this marker."
    )
    # After `propcheck.hypothesis.install()`, Hypothesis's own plugin would crash on the stand-in.
    if type(sys.modules.get("hypothesis")).__module__.startswith("propcheck."):
        config.pluginmanager.import_plugin("propcheck.hypothesis.plugin")
    config.pluginmanager.register(Hooks(config), "propcheck-run")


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


class PytestTest(CurrentTest):
    """One item, and what its checks have come to."""

    def begin(self) -> None:
        super().begin()
        self.counts, self.labels = Counter[str](), Counter[str]()
        self.checked: CheckedItem | None = None
        self.from_fixtures: set[int] = set()  # unread results, which a teardown may yet read
        self.until_teardown = ExitStack()

    def finished(self, result: Result) -> None:
        self.counts.update(checks=1, failed=int(not result.is_satisfied))
        self.counts.update(exhausted=int(result.is_satisfied and not result))
        for tries, skipped, labels in result._runs():
            self.counts.update(tries=tries, skipped=skipped)
            self.labels.update(labels)

    def fail_if_unread(self, but: Iterable[int] = ()) -> None:
        if unread := [self.unread.pop(key) for key in [*self.unread] if key not in but]:
            pytest.fail(str(Unread(unread[0])), pytrace=False)


class Hooks:
    """The hooks that share the state of one pytest run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._options = {
            name: _option(name, text)
            for name in _OPTIONS
            if (text := config.getoption(f"propcheck_{name}")) is not None
        }
        if config.getoption("propcheck_guided"):
            self._options["guided"] = True
        from_controller = getattr(config, "workerinput", {})
        self._seed = from_controller.get("propcheck_seed", int.from_bytes(os.urandom(4)))
        self._tests: dict[pytest.Item, PytestTest] = {}  # an item made for a case has none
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
        name = _stable_id(item)
        test = PytestTest(name, self._config.rootpath, self._options, self._seed)
        if name != item.nodeid:
            test.former_name = item.nodeid
        self._tests[item] = test
        try:
            with hosting(test):
                return (yield)
        finally:
            self._tests.pop(item).until_teardown.close()

    # The outermost wrapper, so that cases run before anything has been done for the item itself.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if not (test := self._tests.get(item)):
            return (yield)
        # pytest-rerunfailures comes here again, and each run is to be like the first.
        test.until_teardown.close()
        test.begin()
        try:
            test.marked = _marked_settings(item)
        except (TypeError, ValueError):
            with suppress(Exception):  # a generated parameter now looks like a missing fixture
                yield  # other plugins' teardowns count on their set-ups
            raise
        test.checked = _checked(item)
        report = test.checked.prepare(test.until_teardown) if test.checked else ""
        try:
            yield
        except Exception as error:
            if report:
                error.add_note(report)
            raise
        test.from_fixtures = {*test.unread}

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        if not (test := next(reversed(self._tests.values()), None)):
            return (yield)
        before = {*test.unread}
        value = (yield from test.checked.setting_up(fixturedef)) if test.checked else (yield)
        if fixturedef.scope != "function" and value is not None:
            # It may be handing a result on, for a later test to read.
            test.unread = {key: it for key, it in test.unread.items() if key in before}
        return value

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield
        if test := self._tests.get(item):
            test.fail_if_unread(but=test.from_fixtures)

    # The outermost wrapper, so that the others are done with the item whatever this raises.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield
        if (test := self._tests.get(item)) and not item.config.option.setuponly:
            test.fail_if_unread()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if test := self._tests.get(item):
            if not report.passed:
                test.unread.clear()  # the test never got as far as reading them
            if test.counts:
                # xdist sends a report's attributes to the controller.
                vars(report)["propcheck"] = {"counts": {**test.counts}, "labels": {**test.labels}}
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
                terminalreporter.write_line("\n".join(_statistics(test, figures)))
        totals = _summary(self._figures.values())
        terminalreporter.write_line(f"propcheck: {totals}; seed {self._effective_seed()}")


def _stable_id(item: pytest.Item) -> str:
    """The node id, less the group that some releases of xdist add for `--dist loadgroup`."""
    plain = f"{item.parent.nodeid if item.parent else ''}::{item.name}"
    return plain if item.nodeid.startswith(f"{plain}@") else item.nodeid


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


def _summary(tests: Iterable[Figures]) -> str:
    from propcheck.reporting._document import counted, share

    counts = sum((Counter(figures["counts"]) for figures in tests), Counter[str]())
    words = [counted(counts["checks"], "check")]
    if counts["tries"]:
        words.append(counted(counts["tries"], "try", "tries"))
    if skipped := counts["skipped"]:
        words.append(f"{skipped:,} skipped ({share(skipped, counts['tries'])})")
    if counts["exhausted"]:
        words.append(f"{counts['exhausted']:,} exhausted")
    if counts["failed"]:
        words.append(f"{counts['failed']:,} not satisfied")
    return ", ".join(words)


def _statistics(test: str, figures: Figures) -> Iterator[str]:
    from propcheck.reporting._document import counted, printable

    yield f"{test}: {_summary([figures])}"
    labels = Counter(figures["labels"]).most_common()
    for label, count in labels[:_MOST_LABELS]:
        yield f"  {count:>9,}  {printable(label)}"
    if rest := labels[_MOST_LABELS:]:
        yield f"  ... and {counted(len(rest), 'rarer label')}"
