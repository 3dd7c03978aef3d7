import os
import textwrap
import unittest.mock  # noqa: F401 (pytest knows a patch by this very module)

import pytest

# pytester forgets the modules that a run imports, and so would import these again for each.
import propcheck.testing._checked
import propcheck.testing._pytest_items
import propcheck.testing._unittest  # noqa: F401

PRELUDE = """\
import asyncio, os, sqlite3, sys, time, unittest
from pathlib import Path
from typing import Annotated
from unittest import mock
import pytest
from propcheck import Gen, Property, Range, assume, checked, draw, label, note
"""
PLUGINS = {
    "anyio": "anyio.pytest_plugin",
    "asyncio": "pytest_asyncio.plugin",
    "reruns": "pytest_rerunfailures",
    "timeout": "pytest_timeout",
    "xdist": "xdist.plugin",
}


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PROPCHECK_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest on some source, with propcheck's plugin and only those others that are named."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "200")

    def run(source, *options, plugin=None, prelude=PRELUDE):
        pytester.makepyfile(test_it=prelude + textwrap.dedent(source))
        options = ["-p", "propcheck.testing._plugin", *options]
        if plugin is None:
            return pytester.runpytest_inprocess(*options, no_reraise_ctrlc=True)
        # These keep state in their modules or in signal handlers, which the outer run is using.
        return pytester.runpytest_subprocess("-p", PLUGINS[plugin], *options)

    return run
