"""What `@checked` costs beside `check()`, and what fresh fixtures and the plugin cost."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks._harness import print_table

ROUNDS = 5  # the quickest counts, since noise only ever adds time
# Each workload is timed over the whole of its test: set-up, call and teardown.
CONFTEST = """
import json, time
import pytest

seconds = {}

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    start = time.process_time()
    yield
    seconds.setdefault(item.originalname, []).append(time.process_time() - start)
    return True

def pytest_sessionfinish(session):
    (session.config.rootpath / "seconds.json").write_text(json.dumps(seconds))
"""
TESTS = """
import unittest
import pytest
from propcheck import Property, checked

def body(a: int, b: int):
    assert a + b == b + a

def test_check():
    Property.def_("sum").for_all(int, int).asserting(body).check(tries=100_000).assert_satisfied()

@checked(tries=100_000)
def test_function(a: int, b: int):
    assert a + b == b + a

class TestClass:
    @checked(tries=100_000)
    def test_method(self, a: int, b: int):
        assert a + b == b + a

@pytest.mark.parametrize("c", [0])
@checked(tries=100_000)
def test_parametrized(c, a: int, b: int):
    assert a + b == b + a

@checked(tries=1000)
def test_tmp_path(a: int, b: int, *, tmp_path):
    assert a + b == b + a

@checked(tries=1000)
def test_monkeypatch(a: int, b: int, *, monkeypatch):
    assert a + b == b + a

class Suite(unittest.TestCase):
    @checked(tries=1000)
    def test_set_up(self, a: int, b: int):
        assert a + b == b + a
"""
PLAIN = {
    "check()": "test_check",
    "@checked function": "test_function",
    "@checked method": "test_method",
    "@checked with parametrize": "test_parametrized",
}
FRESH = {
    "tmp_path": "test_tmp_path",
    "monkeypatch": "test_monkeypatch",
    "unittest's setUp": "test_set_up",
}
PLUGIN = ("-p", "propcheck.testing._plugin")


def run_pytest(folder: Path, *options: str) -> float:
    """Run pytest with no plugin that is not named, and return the CPU seconds that it took."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    before = os.times()
    command = [sys.executable, "-m", "pytest", *options]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def print_cases(folder: Path) -> None:
    (folder / "conftest.py").write_text(CONFTEST)
    (folder / "test_it.py").write_text(TESTS)
    # The file is named once for each round, so that the workloads take turns.
    run_pytest(folder, *PLUGIN, "--keep-duplicates", *["test_it.py"] * ROUNDS)
    runs = json.loads((folder / "seconds.json").read_text())
    seconds = {test: min(each) for test, each in runs.items()}
    rows = [
        [name, f"{100_000 / seconds[test]:,.0f}", f"{seconds['test_check'] / seconds[test]:.2f}"]
        for name, test in PLAIN.items()
    ]
    print_table("Without fixtures", ["Test", "Cases a second", "Relative to check()"], rows)
    rows = [[name, f"{seconds[test]:.2f}"] for name, test in FRESH.items()]
    print_table("Fresh for each case", ["Fixture", "Milliseconds a case"], rows)


def print_start_up(folder: Path) -> None:
    (folder / "test_it.py").write_text("def test_nothing(): pass")
    pairs = [(run_pytest(folder), run_pytest(folder, *PLUGIN)) for _ in range(2 * ROUNDS)]
    without, with_plugin = (1000 * min(times) for times in zip(*pairs, strict=True))
    row = ["one plain test", f"{without:.0f}", f"{with_plugin:.0f}"]
    print_table("A pytest run, in milliseconds", ["Suite", "No plugin", "Plugin"], [row])


if __name__ == "__main__":
    for measure in (print_cases, print_start_up):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name))
