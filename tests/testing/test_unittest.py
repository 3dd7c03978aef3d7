import asyncio
import inspect
import sys
import threading
import unittest
from typing import ClassVar
from unittest import mock

import pytest

from propcheck import assume, checked, draw, label
from propcheck.checking import _current_test

pytestmark = pytest.mark.propcheck(seed=1)


def outcome(cls):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(cls).run(result)
    return result


def only_problem(cls):
    result = outcome(cls)
    ((_, text),) = result.failures + result.errors
    assert result.testsRun == 1
    return text


def test_each_case_is_set_up_and_torn_down_and_nothing_else_is():
    events = []

    class Mixin:
        @checked(tries=3)
        def test_it(self, n: int):
            self.addCleanup(events.append, "cleanup")
            events.append("body")

    class Suite(Mixin, unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            events.append("class")

        def setUp(self):
            assert not hasattr(self, "is_used")
            self.is_used = True
            events.append("up")

        def tearDown(self):
            events.append("down")

    result = outcome(Suite)
    assert (result.wasSuccessful(), result.testsRun) == (True, 1)
    assert events == ["class", *["up", "body", "down", "cleanup"] * 3]


def test_a_class_method_can_be_checked():
    seen = []

    @checked(tries=3)
    class Suite(unittest.TestCase):
        @classmethod
        def test_it(cls, n: int):
            seen.append(cls)

    assert outcome(Suite).wasSuccessful()
    assert seen == [Suite] * 3


def test_sharing_can_be_asked_for():
    instances = []

    @checked(tries=3, fresh_fixtures=False)
    class Suite(unittest.TestCase):
        def test_it(self, n: int):
            instances.append(id(self))

    assert outcome(Suite).wasSuccessful()
    assert (len(instances), len(set(instances))) == (3, 1)


def test_a_failure_is_one_failure_with_the_smallest_input():
    class Suite(unittest.TestCase):
        @checked
        def test_it(self, n: int):
            with self.subTest("swallows failures"):
                self.assertLess(n, 5)

    text = only_problem(Suite)
    assert "AssertionError: 5 not less than 5\n" in text
    assert "    n = 5\n" in text


def test_a_failing_teardown_is_a_failure_of_its_case():
    class Suite(unittest.TestCase):
        def tearDown(self):
            with self.subTest():
                pass
            with self.subTest():
                self.assertLess(self.n, 5)

        @checked
        def test_it(self, n: int):
            self.n = n

    assert "    n = 5\n" in outcome(Suite).failures[0][1]


def test_a_failing_set_up_is_reported_once():
    calls = []

    class Suite(unittest.TestCase):
        def setUp(self):
            calls.append(1)
            raise OSError("no database")

        @checked
        def test_it(self, n: int):
            pass

    assert "OSError: no database" in only_problem(Suite)
    assert calls == [1]


def test_skips_and_expected_failures():
    @checked(tries=50)
    class Suite(unittest.TestCase):
        @unittest.skip("marked")
        def test_marked(self, n: int):
            raise OSError

        def test_skips(self, n: int):
            self.skipTest("inside")

        @unittest.expectedFailure
        def test_expected(self, n: int):
            self.assertLess(n, 5)

        @unittest.expectedFailure
        def test_unexpected(self, n: int):
            pass

    result = outcome(Suite)
    assert [reason for _, reason in result.skipped] == ["marked", "inside"]
    assert (len(result.expectedFailures), len(result.unexpectedSuccesses)) == (1, 1)
    assert result.failures == result.errors == []


def test_a_checked_class_leaves_patched_methods_alone():
    seen = []

    @checked(tries=3)
    class Suite(unittest.TestCase):
        @mock.patch("os.getpid")
        def test_patched(self, getpid: mock.Mock):
            seen.append("plain")

        @mock.patch("os.getpid")
        @checked
        def test_with_values(self, getpid: mock.Mock, n: int):
            seen.append(getpid)

    assert outcome(Suite).wasSuccessful()
    assert (seen[0], len(set(seen))) == ("plain", 4)


def test_each_async_case_has_its_own_loop():
    loops = []

    class Suite(unittest.IsolatedAsyncioTestCase):
        async def asyncSetUp(self):
            self.loop = asyncio.get_running_loop()

        @checked(tries=5)
        async def test_it(self, n: int):
            await asyncio.sleep(0)
            self.assertIs(self.loop, asyncio.get_running_loop())
            loops.append(self.loop)

    assert outcome(Suite).wasSuccessful()
    assert len(set(loops)) == 5


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
def test_an_async_method_that_nothing_awaits_fails():
    class Suite(unittest.TestCase):
        @checked
        async def test_it(self, n: int):
            pass

    assert "The body of test_it never ran" in only_problem(Suite)


def test_workers_are_refused():
    class Suite(unittest.TestCase):
        @checked(workers=2)
        def test_it(self, n: int):
            pass

    assert "pass fresh_fixtures=False" in only_problem(Suite)


def test_without_pytest_skips_are_printed_and_failures_stored(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(_current_test, "_tests", [])
    monkeypatch.chdir(tmp_path)

    @checked(tries=100)
    class Suite(unittest.TestCase):
        def test_fails(self, n: int):
            self.assertLess(n, 5)

        def test_skips(self, flag: bool):
            label("any")
            assume(flag)

    assert "on try" in outcome(Suite).failures[0][1]
    assert capsys.readouterr().err.startswith('Satisfied: "test_skips" passed')
    assert "failed in an earlier run" in outcome(Suite).failures[0][1]


def test_from_the_command_line(pytester):
    pytester.makepyfile(
        test_it="""
        import unittest
        from propcheck import checked

        class Suite(unittest.TestCase):
            @checked
            def test_it(self, n: int):
                assert n + 1 < 5
        """
    )
    result = pytester.run(sys.executable, "-m", "unittest")
    result.stderr.fnmatch_lines(["    n = 4", "*left:  5", "Ran 1 test*", "FAILED (failures=1)"])


def test_an_async_test_that_nothing_awaits_fails_with_shared_fixtures_too(run):
    source = """
    class Suite(unittest.TestCase):
        @checked(fresh_fixtures=False)
        async def test_it(self, n: int):
            assert False

    def test_outside():
        result = Suite("test_it").run()
        assert "never ran" in result.errors[0][1]
    """
    run(source, "-k", "outside", "-W", "ignore").assert_outcomes(passed=1)


def test_a_subclass_run_is_entered_once_at_a_time():
    lock, seen = threading.Lock(), []

    class Locking(unittest.TestCase):
        def run(self, result=None):
            assert lock.acquire(blocking=False)
            try:
                return super().run(result)
            finally:
                lock.release()

    class Suite(Locking):
        @checked
        def test_it(self, n: int):
            seen.append(lock.locked())
            self.assertLess(n, 5)

    assert "    n = 5\n" in only_problem(Suite)
    assert len(Suite("test_it").run(unittest.TestResult()).failures) == 1
    assert {*seen} == {True}


class LikeDjango(unittest.TestCase):
    """It sets up before `run`, and puts a plain function in the place of an async method."""

    rows: ClassVar[list[object]] = []

    def __call__(self, result=None):
        method = getattr(self, self._testMethodName)
        if inspect.iscoroutinefunction(method):
            setattr(self, self._testMethodName, lambda: asyncio.run(method()))
        self.rows.append("fixture")
        super().__call__(result)
        self.rows.clear()


@pytest.mark.parametrize("decorate", [checked(tries=50), lambda cls: cls])
def test_set_up_outside_run_is_done_for_each_case_and_the_final_run(decorate):
    @decorate
    class Suite(LikeDjango):
        @checked(tries=50)
        async def test_async(self, n: int):
            self.rows.append(n)
            self.assertEqual(self.rows, ["fixture", n])

        @checked(tries=5, fresh_fixtures=False)
        async def test_shared(self, n: int): ...

        @checked
        def test_fails(self, n: int):
            self.assertEqual(self.rows, ["fixture"])
            self.assertLess(n, 5)

    result = outcome(Suite)
    ((_, text),) = result.failures + result.errors
    assert "5 not less than 5" in text


def test_a_checked_base_does_not_cut_short_the_bases_after_it():
    @checked(tries=3)
    class First(unittest.TestCase):
        def test_it(self, n: int):
            self.assertEqual(LikeDjango.rows, ["fixture"])

    class Suite(First, LikeDjango): ...

    assert outcome(Suite).wasSuccessful()


def test_a_method_that_only_draws_and_one_that_is_added_later():
    class Suite(unittest.TestCase):
        def setUp(self):
            self.rows = []

    @checked
    def test_it(self):
        self.rows.append(draw(int))
        self.assertLess(sum(self.rows), 5)

    Suite.test_it = test_it
    assert "5 not less than 5" in only_problem(Suite)
