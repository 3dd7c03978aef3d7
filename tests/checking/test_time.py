import time
import tracemalloc

import pytest

from propcheck import Arbitrary, Gen, Property, label


def claim(predicate=lambda xs: True):
    return Property.def_("p").for_all(Arbitrary.list(Gen.choose(0, 99))).such_that(predicate)


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when a test adds to its one item."""
    now = [0.0]
    for module in ("checking._search", "checking._check", "engine._enumeration"):
        monkeypatch.setattr(f"propcheck.{module}.monotonic", lambda: now[0])
    return now


def costing(clock, seconds):
    def predicate(xs):
        clock[0] += seconds
        return True

    return claim(predicate)


def test_time_lifts_the_default_number_of_tries(clock):
    assert costing(clock, 1 / 64).check(time=60).count == 60 * 64


def test_quick_cases_overrun_by_less_than_a_stride(clock):
    assert 0 <= costing(clock, 2**-20).check(time=2**-8).count - 2**12 < 128


def test_the_first_limit_to_be_reached_ends_the_run(clock):
    assert costing(clock, 1).check(time=10, tries=4).count == 4
    assert costing(clock, 1).check(time=10, tries=40).count == 10


def test_a_timed_run_has_the_cases_of_a_counted_one():
    lengths = claim(lambda xs: label(str(len(xs))) or True)
    timed = lengths.check(time=0.05, seed=1)
    assert timed == lengths.check(tries=timed.count, seed=1)


@pytest.mark.parametrize("workers", [1, 2])
def test_no_time_tests_nothing(workers):
    assert claim().check(time=0, workers=workers).is_exhausted


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_ends_the_run(workers):
    assert claim(lambda xs: 7 not in xs).check(time=1e6, seed=1, workers=workers).sample == ([7],)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_impossible_filter_ends_the_run(workers):
    never = Property.def_("p").for_all(Gen.boolean().filter(lambda b: False)).such_that(bool)
    assert "rejected every value" in str(never.check(time=1e6, workers=workers).error)


def test_workers_count_every_case_that_they_ran_in_time(tmp_path):
    with (tmp_path / "calls").open("ab", buffering=0) as calls:
        result = claim(lambda xs: time.sleep(0.001) or calls.write(b".") == 1).check(
            time=0.3, workers=3
        )
    assert result.is_satisfied
    assert result.elapsed >= 0.3
    assert result.count == (tmp_path / "calls").stat().st_size


def test_memory_does_not_grow_with_the_time(clock):
    def peak(seconds):
        tracemalloc.start()
        costing(clock, 1).check(size=5, time=seconds, seed=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(500)
    assert peak(10_000) < peak(500) + 20_000
