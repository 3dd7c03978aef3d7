"""Every pair of features finds and shrinks a planted bug, or is refused with the reason."""

import os
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest

FEATURES = [
    *("draws", "saved", "arrays", "failures", "guided", "races", "hypothesis", "async"),
    *("fixtures", "workers", "dask", "timeout", "prove", "store", "xdist", "coverage"),
]
REFUSED = {
    "async_prove": "its code has not run",
    "fixtures_workers": "needs the test's own process",
    "fixtures_dask": "needs the test's own process",
    "fixtures_timeout": "needs the test's own process",
    "workers_dask": "has workers of its own",
    "dask_timeout": "has no way to stop a running case",
}
# These are ways to run a suite, so each takes a run of its own.
RUNS = ["plain", "store", "xdist", "coverage", "xdist_coverage"]


def run_of(pair):
    return "_".join(it for it in pair if it in ("xdist", "coverage")) or (
        "store" if "store" in pair else "plain"
    )


def failures(folder, run, pairs):
    """The text of each test's failure."""
    command = ["-m", "pytest", "--propcheck-hypothesis", "--propcheck-seed=1", "--junitxml=out.xml"]
    command += ["-p", "no:cacheprovider", "--tb=short", *["-n", "1"] * ("xdist" in run)]
    coverage = ["-m", "coverage", "run", "--include=test_*"] * ("coverage" in run)
    # Under this project's own coverage run, a second measurement would take the place of this one.
    env = {name: text for name, text in os.environ.items() if not name.startswith("COVERAGE")}
    env = (env if coverage else os.environ.copy()) | {"PAIRS": " ".join(pairs)}
    done = subprocess.run(
        [sys.executable, *coverage, *command], cwd=folder, env=env, capture_output=True, check=False
    )
    assert done.returncode == 1, done.stdout.decode() + done.stderr.decode()
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {case.get("name").removeprefix("test_"): "".join(case.itertext()) for case in cases}


def is_right(pair, text):
    if pair in REFUSED:
        return REFUSED[pair] in text and "Hint: " in text
    is_whole = "failures" not in pair or "prove" in pair or "bad 20!" in text
    return "bad 7!" in text and is_whole and "Flaky" not in text


@pytest.mark.parametrize("run", RUNS)
def test_each_pair_works_or_is_refused(run, tmp_path):
    pairs = ["_".join(pair) for pair in combinations(FEATURES, 2) if run_of(pair) == run]
    shutil.copy(Path(__file__).with_name("suite.py"), tmp_path / "test_suite.py")
    texts = failures(tmp_path, run, pairs)
    assert {pair: texts[pair] for pair in pairs if not is_right(pair, texts[pair])} == {}
    if run == "store":
        pairs.remove("prove_store")  # a proof tries that case anyway
        texts = failures(tmp_path, run, pairs)
        assert [pair for pair in pairs if "failed in an earlier run" not in texts[pair]] == []
