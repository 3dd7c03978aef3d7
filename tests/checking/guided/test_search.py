"""What a guided search reports, repeats, stores and shares."""

import json
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from propcheck import Arbitrary, Gen, StoreWarning, draw, target
from propcheck.checking.guided import _corpus, _search
from propcheck.engine._token import decode
from propcheck.reporting._progress import Progress
from tests.helpers import claim

TEXT, INT = Arbitrary.string(), Gen.integer()
KEY = "yek-terces"[::-1].upper()[::-1]


def depth(text):
    for at, char in enumerate(reversed(KEY)):
        if text[at : at + 1] != char:
            return at
    return len(KEY)


def sign(n):
    if n < 0:
        return True
    return n >= 0


def test_the_report_and_the_bar_give_the_branches(monkeypatch):
    details = []
    monkeypatch.setattr(Progress, "update", lambda self, done, detail="": details.append(detail))
    result = claim(sign, INT).check(guided=True, seed=1, tries=500)
    assert result.assert_satisfied().count == 500
    assert re.fullmatch(r"4 branches, last new \d+s ago", details[-1])
    report = r"reached 4 branches\.\n  The last new one came by try \d+, [\d.]+s before the end\."
    assert re.search(report, str(result))


def test_a_seed_repeats_a_run():
    def inputs(seed):
        seen = []
        claim(lambda text: seen.append(text) or depth(text) >= 0, TEXT).check(
            guided=True, seed=seed, tries=600
        )
        return seen

    assert inputs(1) == inputs(1) != inputs(2)


def test_time_limits_it():
    assert claim(sign, INT).check(guided=True, time=0.2).assert_satisfied().count > 0


def test_it_goes_on_to_further_failures():
    def holds(n):
        assert n * 3 != 370371
        assert n * 7 != 7000007
        return True

    for workers in (1, 2):
        result = claim(holds, INT).check(
            guided=True, seed=1, max_failures=2, workers=workers, shrink=False
        )
        assert {each.sample for each in (result, *result.others)} == {(123457,), (1000001,)}


def test_the_kept_cases_are_limited(monkeypatch, tmp_path):
    monkeypatch.setattr(_corpus, "MOST_KEPT", 3)
    assert len(stored_run(tmp_path, tries=500)[1]) == 3
    monkeypatch.setattr(_search, "_LARGEST", 70)
    path = stored_run(tmp_path / "small", tries=500)[0]
    assert 0 < path.stat().st_size <= 70


# The store.


def stored_run(folder, seen=None, **settings):
    def holds(text):
        (set() if seen is None else seen).add(depth(text))
        return True

    result = claim(holds, TEXT).check(guided=True, store=folder, seed=1, **settings)
    (path,) = folder.glob("*.corpus.json")
    return path, json.loads(path.read_text())["cases"], result


@pytest.fixture
def same_check(monkeypatch):
    """Checks of one name in one test are otherwise told apart by their order."""
    monkeypatch.setattr(
        _search,
        "Entry",
        lambda store, *rest, new=_search.Entry: new(store._replace(repeat=0), *rest),
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_the_next_run_goes_on_from_the_last(tmp_path, same_check, workers):
    _, cases, _ = stored_run(tmp_path, tries=5000, workers=workers)
    texts = ["".join(decode(case).choices[1:]) for case in cases]
    assert max(map(depth, texts)) >= 8
    *_, result = stored_run(tmp_path, seen := set(), tries=400)
    assert max(seen) >= 8
    assert f"going on from {len(cases)} stored cases" in str(result)


def test_a_short_run_loses_no_stored_case(tmp_path, same_check):
    _, cases, _ = stored_run(tmp_path, tries=3000)
    assert len(stored_run(tmp_path, tries=70)[1]) >= len(cases) - 2


def test_it_saves_as_it_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(_search, "_SAVE_EVERY", 0)
    rule = claim(lambda n: sign(n) and not any(tmp_path.glob("*.corpus.json")), INT)
    assert not rule.check(guided=True, store=tmp_path, seed=1, shrink=False)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("{", "damaged"),
        ('{"version": 1, "cases": ["1AAAA"]}', "damaged"),
        ('{"version": 1, "cases": [7]}', "damaged"),
        ('{"version": 2}', "version 2, is unknown"),
        (" " * 1_000_001, "larger than 1,000,000 bytes"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_left_out(tmp_path, same_check, content, why):
    rule = claim(sign, INT)
    rule.check(guided=True, store=tmp_path, tries=200)
    (path,) = tmp_path.glob("*.corpus.json")
    path.write_text(content)
    with pytest.warns(StoreWarning, match=why):
        result = rule.check(guided=True, store=tmp_path, tries=200)
    assert "corpus" in str(result.assert_satisfied())
    assert path.read_text() == content


def test_cases_of_other_generators_do_no_harm(tmp_path, same_check):
    stored_run(tmp_path, tries=500)
    rule = claim(lambda a, b: 5 <= a <= 9 and type(b) is float, Gen.choose(5, 9), Gen.float())
    assert "going on from" in str(rule.check(guided=True, store=tmp_path).assert_satisfied())


def test_a_store_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(StoreWarning, match="could not be stored"):
        assert claim(sign, INT).check(guided=True, store=tmp_path / "file", tries=200)


# Workers.


def test_workers_repeat_and_keep_to_their_tries():
    rule = claim(lambda text: depth(text) < len(KEY), TEXT)
    first, again = (rule.check(guided=True, seed=1, tries=50_000, workers=2) for _ in range(2))
    assert (first.sample, first.count) == (("SECRET-KEY",), again.count)
    result = claim(sign, INT).check(guided=True, tries=777, workers=2)
    assert result.count == 777
    assert "reached 4 branches" in str(result)


def test_workers_climb():
    rule = claim(lambda n: target(-abs(n * 3 - 370371)) is None, Gen.choose(0, 10**9))
    assert rule.check(seed=1, workers=2, tries=2000).scores == {"": 0}


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_executors(pool):
    original = depth.__code__
    with pool(2) as executor:
        rule = claim(lambda text: depth(text) < len(KEY), TEXT)
        assert rule.check(guided=True, time=60, executor=executor).sample == ("SECRET-KEY",)
    assert depth.__code__ is original


def crashes(n):
    if n * 3 == 370371:
        os._exit(3)
    return True


def test_the_input_of_a_crash_is_known():
    result = claim(crashes, INT).check(guided=True, seed=1, workers=2, shrink=False, explain=False)
    assert (result.sample, type(result.error).__name__) == ((123457,), "WorkerCrashed")


def test_the_draws_of_a_hang_are_known():
    def hangs():
        if draw(INT, "n") * 3 == 370371:
            time.sleep(60)
        return True

    result = claim(hangs).check(guided=True, seed=1, timeout=0.5, shrink=False)
    assert (result.draws, type(result.error).__name__) == ((("n", 123457),), "CaseTimeout")


def test_a_worker_that_is_killed_once_fails_nothing(tmp_path):
    def holds(n):
        if n * 3 == 370371 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        return True

    claim(holds, INT).check(guided=True, seed=1, workers=2).assert_satisfied()
    assert (tmp_path / "killed").exists()


def test_a_crash_in_an_executor_is_never_a_pass(tmp_path):
    def crashes_once(n):
        if n * 3 == 370371 and not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            os._exit(3)
        return True

    with ProcessPoolExecutor(1) as executor:
        result = claim(crashes_once, INT).check(guided=True, seed=1, executor=executor)
    assert not result, str(result)
    assert "no input was found that kills one" in str(result)
