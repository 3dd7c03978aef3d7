"""The pytest plugin that `--propcheck-hypothesis` loads, in place of Hypothesis's own.

PYTEST_DONT_REWRITE: it has no assertions.
"""

from __future__ import annotations

import sys
from typing import Any

import pytest

from propcheck.hypothesis import _modules
from propcheck.hypothesis._errors import InvalidArgument
from propcheck.hypothesis._settings import Phase, settings

_OPTIONS: dict[str, dict[str, Any]] = {
    "profile": {"help": "load this profile of Hypothesis settings"},
    "seed": {"help": "as --propcheck-seed"},
    "verbosity": {
        "choices": ["quiet", "normal", "verbose", "debug"],
        "help": "verbose lists cases",
    },
    "show-statistics": {"action": "store_true", "help": "as --propcheck-stats"},
    "explain": {"action": "store_true", "help": "mark the arguments that do not matter"},
}


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    theirs = sys.modules.get("_hypothesis_pytestplugin")
    if theirs and pluginmanager.is_registered(theirs):
        pluginmanager.unregister(theirs)  # its options stay
    else:
        for name, options in _OPTIONS.items():
            parser.getgroup("hypothesis").addoption(f"--hypothesis-{name}", **options)
    pluginmanager.set_blocked("hypothesispytest")
    _modules.take_over()


# Before propcheck's own plugin reads its options.
@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    config.addinivalue_line("markers", "hypothesis: a test that uses @given or a state machine.")
    option.propcheck_stats |= option.hypothesis_show_statistics
    if (seed := option.hypothesis_seed) and option.propcheck_seed is None:
        option.propcheck_seed = seed if seed.isdecimal() else str(int.from_bytes(seed.encode()))


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """By now every conftest.py that pytest loads at the start has registered its profiles."""
    option = session.config.option
    try:
        settings.load_profile(option.hypothesis_profile or settings.get_current_profile_name())
    except InvalidArgument as error:
        raise pytest.UsageError(*error.args) from None
    changes = {"verbosity": option.hypothesis_verbosity} if option.hypothesis_verbosity else {}
    if option.hypothesis_explain:
        changes["phases"] = [*settings.default.phases, Phase.explain]
    if changes:
        settings.register_profile(settings.get_current_profile_name(), **changes)


def pytest_report_header() -> str:
    return "propcheck: running Hypothesis tests, without health checks or the default deadline"


def pytest_itemcollected(item: pytest.Item) -> None:
    if getattr(getattr(item, "obj", None), "is_hypothesis_test", False) is True:
        item.add_marker("hypothesis")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    test = getattr(item, "obj", None)
    if hasattr(test, "_propcheck_said") and not hasattr(test, "hypothesis"):
        pytest.fail(
            "This test has Hypothesis's @example, @settings, @seed or @reproduce_failure, which do "
            "nothing without @given.\nHint: for @checked, pass examples=, tries= or seed=.",
            pytrace=False,
        )


def pytest_sessionfinish(session: pytest.Session) -> None:
    output = getattr(session.config, "workeroutput", {})
    output["propcheck_layer"] = [*_modules.refused], [*_modules.short]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    refused, short = getattr(node, "workeroutput", {}).get("propcheck_layer", ((), ()))
    _modules.refused.update(refused)
    _modules.short.update(short)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    if missing := ", ".join(sorted(_modules.refused)):
        terminalreporter.write_line(
            f"propcheck: the Hypothesis layer lacks {missing}. Tests that need that have not run.",
            yellow=True,
        )
    for test in sorted(_modules.short):
        terminalreporter.write_line(f"propcheck: too few cases were valid in {test}", yellow=True)
