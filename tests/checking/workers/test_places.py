"""What a case needs of its caller, and places where workers cannot do their job."""

import decimal
import multiprocessing
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from propcheck import Gen
from propcheck.checking import _settings
from tests.helpers import claim

numbers = Gen.choose(0, 9999)
SUITE = """
import multiprocessing, warnings, pytest, library
from propcheck import Property
multiprocessing.set_start_method({method!r})

def check(predicate, **settings):
    Property.def_("p").for_all(int).such_that(predicate).check(**settings).assert_satisfied()

@pytest.mark.parametrize("settings", [{{}}, {{"workers": 2}}])
def test_patched(monkeypatch, settings):
    monkeypatch.setattr(library, "LIMIT", 5)
    check(lambda n: library.LIMIT > 5, tries=3, **settings)

@pytest.mark.filterwarnings("error")
def test_warns():
    import os
    caller = os.getpid()
    check(lambda n: os.getpid() == caller or warnings.warn("old") is None, tries=3, timeout=30)
"""


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_are_not_forked_hide_no_patch_or_filter(pytester, monkeypatch, method):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(library="LIMIT = 10", test_it=SUITE.format(method=method))
    run = pytester.runpytest_subprocess("-p", "propcheck.testing._plugin", "--propcheck-workers=2")
    run.assert_outcomes(failed=3)
    run.stdout.fnmatch_lines(["*UserWarning: old*"])


def test_a_chosen_fork_server_is_used(tmp_path):
    script = """
        import multiprocessing, sys, threading
        from propcheck import Property
        multiprocessing.set_start_method("forkserver")
        if sys.version_info >= (3, 14):
            threading.Thread(target=threading.main_thread().join).start()
        kind = lambda n: type(multiprocessing.current_process()).__name__
        claim = Property.def_("p").for_all(int).such_that(lambda n: True).classify(kind)
        print(*claim.check(tries=2, timeout=30).labels)
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    assert (
        subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True).strip()
        == "ForkServerProcess"
    )


def test_threads_have_the_callers_decimal_context():
    prop = claim(lambda n: decimal.Decimal(1) / 3 == decimal.Decimal("0.333"), numbers)
    with decimal.localcontext(prec=3), ThreadPoolExecutor(2) as pool:
        prop.check(executor=pool, tries=20).assert_satisfied()


def test_time_ends_a_check_that_an_executor_never_starts():
    release = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(release.wait)
        result = claim(lambda n: True, numbers).check(executor=pool, time=0.05)
        release.set()
    assert (result.is_exhausted, "Nothing ran" in str(result)) == (True, True)


def test_a_cancelled_task_is_run_locally():
    class Restarting(Executor):
        def submit(self, *args):
            future = Future()
            future.cancel()
            return future

    result = claim(lambda n: True, numbers).check(executor=Restarting(), tries=50)
    assert (result.count, "lost a worker (CancelledError)" in str(result)) == (50, True)


def test_what_cannot_be_pickled_gets_our_hint():
    lock = threading.Lock()
    with ProcessPoolExecutor(1) as pool, pytest.raises(TypeError, match="inside the predicate"):
        claim(lambda n: not lock.locked(), numbers).check(executor=pool)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="it is new in 3.14")
def test_a_pool_of_interpreters_works():
    from concurrent.futures import InterpreterPoolExecutor

    with InterpreterPoolExecutor(1) as pool:
        assert claim(lambda n: n < 700, numbers).check(executor=pool, seed=1).sample == (700,)


def test_a_daemonic_process_refuses_workers_and_ignores_the_suites(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with pytest.raises(ValueError, match="a daemonic process may not start"):
        claim(lambda n: True, numbers).check(timeout=5)
    monkeypatch.setenv("PROPCHECK_TIMEOUT", "5")
    claim(lambda n: True, numbers).check(tries=3).assert_satisfied()


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 8)])
def test_auto_heeds_a_containers_quota(tmp_path, monkeypatch, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(_settings, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(8), raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    assert _settings.resolve("p", {"workers": "auto"}).workers == cores
