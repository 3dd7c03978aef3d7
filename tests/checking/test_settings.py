import os
import random
import re
from types import SimpleNamespace

import pytest

from propcheck import Gen, Property
from propcheck.checking import _current_test
from propcheck.checking._current_test import CurrentTest, current_test, hosting
from propcheck.checking._settings import resolve


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project, with no framework and no settings around it."""
    for name in [name for name in os.environ if name.startswith("PROPCHECK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(_current_test, "_tests", [])
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "pyproject.toml").touch()
    return path


def holds(predicate=lambda n: True):
    return Property.def_("p").for_all(Gen.integer()).such_that(predicate)


def inputs(**settings):
    seen = []
    result = holds(lambda n: seen.append(n) is None).check(tries=40, **settings)
    return seen, result.seed


def test_defaults():
    config = resolve("p", {})
    assert (config.size, config.tries, config.workers, config.store) == (100, 1000, 1, None)


def test_each_source_wins_over_the_one_before(project, monkeypatch):
    project.write_text("[tool.propcheck]\ntries = 1\nsize = 1")
    assert holds().check().count == 1
    monkeypatch.setenv("PROPCHECK_TRIES", "2")
    assert holds().check(tries=None).count == 2
    with hosting(CurrentTest("test", project.parent, {"tries": 3})):
        assert holds().check().count == 3
        assert holds().check(tries=4).count == 4
        assert resolve("p", {}).size == 1


def test_time_lifts_only_the_default_tries(project):
    assert resolve("p", {"time": 1}).tries is None
    project.write_text("[tool.propcheck]\ntries = 5")
    assert resolve("p", {"time": 1}).tries == 5


def test_the_nearest_file_is_read_and_its_store_is_beside_it(project, monkeypatch):
    project.write_text('[tool.propcheck]\nstore = "kept"')
    (inner := project.parent / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert resolve("p", {}).store.folder == project.parent / "kept"
    (inner / "pyproject.toml").write_text('[project]\ndependencies = ["propcheck"]\nbad = {')
    assert resolve("p", {}).store.folder == project.parent / "kept"
    (inner / "pyproject.toml").write_text("[tool.propcheck]")
    assert resolve("p", {}).store is None


def test_no_file_is_needed(project):
    project.unlink()
    assert holds().check().count == 1000


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf[tool.propcheck]\r\ntries = 7\r\n",
        b"tool.propcheck.tries = 7",
        b"[tool]\npropcheck = { tries = 7 } # caf\xc3\xa9",
        b'[tool."propcheck"]\n\t"tries" = 0x7',
    ],
)
def test_any_spelling_of_the_table(project, content):
    project.write_bytes(content)
    assert holds().check().count == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[tool.propcheck]\ntrys = 1", "has no setting 'trys'.\nHint: did you mean tries?"),
        (b"[tool.propcheck]\nmax-skipped = 1", "did you mean max_skipped?"),
        (b"[tool.propcheck]\nmax_examples = 1", "did you mean tries?"),
        (b"[tool.propcheck]\nzzz = 1", "the settings are size, tries, seed"),
        (b"[tool.propcheck]\ntries = '9'", "got tries='9'.\nHint: tries must be a whole number"),
        (b"[tool.propcheck]\ntries = true", "got tries=True"),
        (b"[tool.propcheck]\ntime = nan", "time must be a number of seconds"),
        (b"[tool.propcheck]\nreplay = 'x'", "cannot set replay for a whole suite"),
        (b"[tool.propcheck]\ntries =", "Cannot read"),
        (b"[tool.Propcheck]\ntries = 1", "has a table [tool.Propcheck]"),
        (b"[tool.prop-check]\ntries = 1", "name it [tool.propcheck]"),
        (b"[propcheck]\ntries = 1", "has a table [propcheck]"),
        (b"[[tool.propcheck]]", "it must be a table"),
        (b"[tool.propcheck]\na = " + b"[" * 5000, "Cannot read"),
        ("[tool.propcheck]".encode("utf-16"), "saved as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(project, content, message):
    project.write_bytes(content)
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        holds().check()
    assert f"{project}" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("tries", " 1_000_000 ", 1_000_000),
        ("tries", "", 1000),
        ("seed", "0", 0),
        ("seed", "-5", -5),
        ("time", "1.5", 1.5),
        ("shrink", "No", False),
        ("progress", "1", True),
        ("store", "0", None),
        ("workers", "1", 1),
    ],
)
def test_the_environment(monkeypatch, name, text, value):
    monkeypatch.setenv(f"PROPCHECK_{name.upper()}", text)
    monkeypatch.setenv("PROPCHECK_MY_OWN_FLAG", "anything")
    assert getattr(resolve("p", {}), name) == value


@pytest.mark.parametrize(
    ("variable", "text", "message"),
    [
        ("PROPCHECK_TRIES", "1.5", "got tries='1.5'"),
        ("PROPCHECK_SIZE", "-1", "got size=-1"),
        ("PROPCHECK_SHRINK", "maybe", "must be true or false"),
        ("PROPCHECK_SEEDS", "1", "did you mean PROPCHECK_SEED?"),
        ("PROPCHECK_REPLAY", "1abc", "cannot set replay for a whole suite"),
    ],
)
def test_a_bad_variable_is_named_with_its_fault(monkeypatch, variable, text, message):
    monkeypatch.setenv(variable, text)
    with pytest.raises(ValueError, match=f"(?s)variable {variable} .*{re.escape(message)}"):
        holds().check()


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({"sead": 1}, TypeError, "check has no setting 'sead'.\nHint: did you mean seed?"),
        ({"tries": -1}, ValueError, "check got tries=-1"),
        ({"size": 1.0}, TypeError, "size must be a whole number"),
        ({"max_skipped": 50}, ValueError, "a share from 0 to 1"),
        ({"timeout": 0}, ValueError, "above 0"),
        ({"workers": "all"}, ValueError, "or 'auto'"),
        ({"store": ""}, ValueError, "a folder, true or false"),
        ({"store": "a\0"}, ValueError, "a folder, true or false"),
        ({"around": 1}, TypeError, "returns a context manager"),
        ({"executor": 1}, ValueError, "concurrent.futures.Executor"),
        ({"executor": SimpleNamespace(submit=1, get_executor=1)}, ValueError, "get_executor()"),
        ({"replay": "1abc"}, ValueError, "damaged"),
    ],
)
def test_a_bad_argument(settings, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        holds().check(**settings)


def test_an_executor_overrides_the_suites_processes_but_not_the_calls(project):
    project.write_text("[tool.propcheck]\nworkers = 2\ntimeout = 1")
    config = resolve("p", {"executor": object()})
    assert (config.workers, config.timeout) == (1, None)
    for name in ("workers", "timeout"):
        with pytest.raises(ValueError, match=f"{name}= cannot be used with executor="):
            resolve("p", {"executor": object(), name: 2})


def test_auto_is_the_cores_that_may_be_used(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 2, 4}, raising=False)
    assert resolve("p", {"workers": "auto"}).workers == 3


def test_a_seed_can_come_from_a_random():
    assert inputs(seed=random.Random(1)) == inputs(seed=random.Random(1))


def test_each_test_has_a_stream_that_its_reported_seed_reproduces(project):
    def in_test(name, options, **settings):
        with hosting(CurrentTest(name, project.parent, options, seed=7)):
            return [inputs(**settings), inputs(**settings)]

    first, second = in_test("a", {})
    assert first[0] != second[0]
    assert first[0] != in_test("b", {})[0][0]
    assert in_test("a", {"seed": 7}) == [first, first]
    assert in_test("a", {"seed": second[1]}) == [second, second]
    assert in_test("b", {}, seed=second[1]) == [second, second]
    assert inputs(seed=first[1]) == first


def test_a_check_inside_a_predicate_is_not_the_tests_own(project):
    with hosting(host := CurrentTest("test", project.parent, {})):
        assert current_test() is host
        holds(lambda n: current_test() is None).check(tries=1).assert_satisfied()
    assert current_test() is None
