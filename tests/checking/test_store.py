import json
import shutil
import signal
import subprocess
import sys
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from propcheck import Arbitrary, Gen, Property, StoreWarning
from propcheck.checking import _current_test
from propcheck.checking._current_test import CurrentTest, hosting
from propcheck.checking._store import Entry, Store

SAMPLES = Path(__file__).parent.parent / "stored" / "stores"


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(_current_test, "_tests", [])
    monkeypatch.delenv("PROPCHECK_SEED", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".propcheck"


def below(limit, high=10_000):
    return Property.def_("small").for_all(Gen.choose(0, high)).such_that(lambda n: n < limit)


def only_entry(store):
    (path,) = store.glob("*.json")
    return path


def test_a_failure_is_tried_first_until_it_passes(store):
    result = below(500).check(store=store)
    assert json.loads(only_entry(store).read_text()) == {
        "version": 2,
        "test": "",
        "property": "small",
        "part": 0,
        "replays": [result.replay],
    }
    assert below(500).check(store=store, tries=0).sample == (500,)
    below(10_001).check(store=store).assert_satisfied()
    assert not list(store.glob("*.json"))


def test_only_unseeded_checks_in_a_test_use_the_store_unasked(store):
    below(5).check()
    with hosting(CurrentTest("test", store.parent, {})):
        below(5).check(seed=1)
        below(5).check(store=False)
        below(10_001).check()
        assert not store.exists()
        below(5).check()
    assert only_entry(store)


def test_checks_of_one_name_keep_their_own_failures(store):
    for tries in (1000, 0):
        with hosting(CurrentTest("test", store.parent, {})):
            results = [below(limit).check(tries=tries) for limit in (500, 10_001, 7)]
        assert [result.sample for result in results] == [(500,), None, (7,)]


def test_each_part_of_a_composed_check_has_its_own_entry(store):
    joined = below(500) | below(7)
    joined.check(store=store)
    assert len(list(store.glob("*.json"))) == 2


def test_a_changed_generator_is_mentioned(store):
    below(500).check(store=store)
    assert "no longer fits the generators" in str(below(500, high=9).check(store=store))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_ignores_the_store_but_not_a_folder_of_the_users(store):
    store.mkdir()
    (store / ".DS_Store").touch()
    (store / ".gitignore").touch()
    Path("mine").mkdir()
    Path("mine/data.json").touch()
    for folder in (store, "new/folder", "mine"):
        below(5).check(store=folder)
    subprocess.run(["git", "init", "-q"], check=True, capture_output=True)
    assert subprocess.check_output(["git", "status", "--short"], text=True) == "?? mine/\n"
    assert not Path("mine/.gitignore").exists()


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "damaged"),
        (b'{"version": 1, "rep', "damaged"),
        (b"\xff\xfe\x00", "damaged"),
        (b"[]", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b'{"version": 1, "replay": 5}', "damaged"),
        (b'{"version": 1, "replay": "1abc"}', "damaged"),
        (b'{"version": 3, "cases": []}', "version 3, is unknown to this release"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_reported_and_left_alone(store, content, why):
    below(5).check(store=store)
    only_entry(store).write_bytes(content)
    for limit, sample in [(5, (5,)), (10_001, None)]:
        with pytest.warns(StoreWarning, match=why):
            result = below(limit).check(store=store)
        assert result.sample == sample
        assert only_entry(store).name in str(result)
        assert only_entry(store).read_bytes() == content


def refuse(*args, **kwargs):
    raise PermissionError(13, "Permission denied")


def test_a_read_only_store_costs_one_warning(store, monkeypatch):
    below(500).check(store=store)
    # Permissions would not stop root.
    monkeypatch.setattr(Path, "write_bytes", refuse)
    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.warns(StoreWarning, match="could not be stored .*: Permission denied") as caught:
        assert below(7).check(store=store).sample == (7,)
    assert len(caught) == 1
    with pytest.warns(StoreWarning, match="could not be deleted"):
        below(10_001).check(store=store).assert_satisfied()


def test_a_warning_never_takes_the_place_of_the_result(store):
    store.touch()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        assert below(5).check(store=store).sample == (5,)
    assert [warning.category for warning in caught] == [StoreWarning]


KILLED = """
import os, pathlib, signal
from propcheck import Gen, Property

failures = []

def die(*args):
    os.kill(os.getpid(), signal.SIGKILL)

def predicate(n):
    if failures:
        {when_shrinking}
    failures.extend([n] * (n >= 500))
    return n < 500

Property.def_("small").for_all(Gen.choose(0, 10_000)).such_that(predicate).check(store=True)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs signals")
@pytest.mark.parametrize("when_shrinking", ["die()", "pathlib.Path.replace = die"])
def test_a_failure_survives_kill_9_while_it_is_shrunk_or_stored_again(store, when_shrinking):
    script = KILLED.format(when_shrinking=when_shrinking)
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert below(500).check(store=store, tries=0).sample == (500,)


def test_readers_and_writers_can_race(store):
    tokens = [below(limit).check().replay for limit in (1, 2, 3, 4)]

    def churn(token):
        entry = Entry(Store(store, "test", 0), "name", 0)
        for _ in range(50):
            entry.save(token)
            assert {text for text, _ in entry.load()} <= {*tokens}
            entry.forget(token)
        return entry.problem

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(churn, tokens)) == [""] * 4
    assert not [*store.glob("*.tmp")]


@pytest.mark.parametrize(
    ("name", "generator", "value"),
    [
        ("integer", Gen.choose(0, 1000), 500),
        ("naïve text", Arbitrary.string(Gen.choose("a", "z")), "aaa"),
        ("list", Arbitrary.list(Gen.boolean()), [False, False, False]),
    ],
)
def test_files_of_version_1_are_still_read(store, name, generator, value):
    shutil.copytree(SAMPLES / "version-1", store)
    claim = Property.def_(name).for_all(generator).such_that(lambda drawn: drawn != value)
    assert claim.check(store=store, tries=0, shrink=False).sample == (value,)


@pytest.mark.parametrize("settings", [{}, {"timeout": 10}])
def test_a_skipped_test_keeps_its_stored_failure(store, settings):
    def unavailable(n):
        raise unittest.SkipTest("no database")

    below(500).check(store=store)
    skipping = Property.def_("small").for_all(Gen.choose(0, 10_000)).such_that(unavailable)
    with pytest.raises(unittest.SkipTest, match="no database"):
        skipping.check(store=store, tries=0, **settings)
    assert below(500).check(store=store, tries=0).sample == (500,)


def test_a_write_that_fails_leaves_no_draft(store, monkeypatch):
    def full(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    with pytest.warns(StoreWarning, match="No space left"):
        below(500).check(store=store, seed=1).assert_falsified()
    assert not [*store.glob("*.tmp")]


def test_failures_under_a_tests_former_name_are_taken_over(store):
    with hosting(CurrentTest("test_it@group", store.parent, {})):
        below(500).check().assert_falsified()
    renamed = CurrentTest("test_it", store.parent, {})
    renamed.former_name = "test_it@group"
    with hosting(renamed):
        assert below(500).check(tries=0).sample == (500,)
    assert json.loads(only_entry(store).read_text())["test"] == "test_it"
