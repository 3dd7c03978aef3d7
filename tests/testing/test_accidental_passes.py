"""What cannot pass by accident in a property cannot in a `@checked` test, however it is run."""

import sys
import textwrap

import pytest

from tests.testing.conftest import PRELUDE

HELPERS = """
import threading
from concurrent.futures import ThreadPoolExecutor
from propcheck import when

def small(n):
    assert n < 5

async def small_later(n):
    small(n)

def in_a_thread(n):
    (thread := threading.Thread(target=small, args=[n])).start()
    thread.join()

def unread():
    Property.def_("never").for_all(bool).such_that(lambda b: False).check()
"""
# Each body, and what its report says.
BODIES = {
    "when(n > 4, lambda: n < 0)": "n = 5",
    "in_a_thread(n)": "n = 5",
    "n < 5 or small_later(n) is None": "was never awaited",
    "unread()": "never read its result",
}
PLACES = {
    "function": "@checked(tries=30)\ndef test_{number}(n: int): {body}",
    "fixture": "@checked(tries=30)\ndef test_{number}(n: int, monkeypatch): {body}",
    "method": "class Suite{number}(unittest.TestCase):\n"
    "    @checked(tries=30)\n    def test_it(self, n: int): {body}",
}
TASK = """
class Tasks(unittest.IsolatedAsyncioTestCase):
    @checked(tries=30, shrink=False)
    async def test_it(self, n: int):
        asyncio.create_task(small_later(n))
"""


def source(place):
    tests = [PLACES[place].format(number=at, body=body) for at, body in enumerate(BODIES)]
    return HELPERS + "\n".join(tests) + "\n"


@pytest.mark.parametrize("place", PLACES)
def test_under_pytest_each_is_one_failure(run, place):
    result = run(source(place) + TASK, "-W", "error", "--propcheck-seed=1")
    result.assert_outcomes(failed=len(BODIES) + 1)
    result.stdout.fnmatch_lines([f"*{text}*" for text in BODIES.values()])


def test_under_unittest_each_is_one_failure(pytester, monkeypatch):
    monkeypatch.setenv("PROPCHECK_SEED", "1")
    pytester.makepyfile(test_it=PRELUDE.replace("import pytest\n", "") + source("method") + TASK)
    result = pytester.run(sys.executable, "-m", "unittest")
    assert all(text in result.stderr.str() for text in BODIES.values())
    assert result.errlines[-1] == "FAILED (failures=4, errors=1)"


def test_asserts_that_python_removed_are_refused(pytester):
    source = """
    import unittest
    from propcheck import checked

    class Suite(unittest.TestCase):
        @checked
        def test_fresh(self, n: int):
            assert n != n

        @checked(fresh_fixtures=False)
        def test_shared(self, n: int):
            assert n != n
    """
    pytester.makepyfile(test_it=textwrap.dedent(source))
    result = pytester.run(sys.executable, "-O", "-m", "unittest")
    result.stderr.fnmatch_lines(["*removes assert statements*"] * 2 + ["FAILED (errors=2)"])


def test_a_result_that_a_fixture_leaves_unread(run):
    source = """
    never = Property.def_("never").for_all(bool).such_that(lambda b: False)

    @pytest.fixture
    def result():
        return never.check()

    @pytest.fixture
    def read_later():
        result = never.check()
        yield
        result.assert_falsified()

    @pytest.fixture
    def in_teardown():
        yield
        never.check()

    @pytest.fixture(scope="module")
    def dropped():
        never.check()

    def test_read(result, read_later):
        assert not result

    def test_skipped(result):
        pytest.skip()

    def test_unread(result): ...

    def test_teardown(in_teardown): ...

    def test_wider(dropped): ...

    @checked(tries=2)
    def test_checked(n: int, result): ...

    class Suite(unittest.TestCase):
        def test_method(self):
            never.check()
    """
    result = run(source, "-rfE")
    result.assert_outcomes(passed=4, skipped=1, failed=2, errors=3)
    names = ["F*test_checked", "F*test_method", "E*test_unread", "E*test_teardown", "E*test_wider"]
    result.stdout.fnmatch_lines([f"{name} - *A check did not pass*" for name in names])
