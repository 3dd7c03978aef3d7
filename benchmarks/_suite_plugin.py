"""A pytest plugin that writes what `benchmarks.suites` wants to know of a run to a JSON file."""

import json
import os
import signal
from collections import Counter
from pathlib import Path

import pytest

_LIBRARIES = ("hypothesis", "propcheck")
_INTERVAL = 0.005  # CPU seconds between looks at the stack
_ROOT = os.getcwd()
_tests = {}
_samples = Counter()


def _sample(number, frame):
    """The time belongs to whoever is nearest on the stack: the library, or the project."""
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
            _samples["library"] += 1
            return
        if frame.f_code.co_filename.startswith(_ROOT):
            _samples["own"] += 1
            return
        frame = frame.f_back


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop():
    signal.signal(signal.SIGPROF, _sample)
    signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
    before = sum(os.times()[:2])
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        own = _samples["own"] / max(1, _samples.total())
        run = {"tests": _tests, "own": own, "testing": sum(os.times()[:2]) - before}
        Path("run.json").write_text(json.dumps(run))


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        _tests[report.nodeid] = {"outcome": report.outcome, "text": report.longreprtext}
