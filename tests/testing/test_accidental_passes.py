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


def test_a_method_of_a_checked_class_is_not_run_once_because_of_a_default(run):
    source = """
    @checked(tries=5)
    class TestPlain:
        def test_default(self, n: int = 0): assert n == 0
        def test_draws(self, most: int = 3): assert draw(Gen.choose(0, most)) <= 3
        def test_keyword(self, *, n: int = 0): assert n == 0
        def test_untyped(self, n=0): assert n == 0

        @mock.patch("os.getcwd")
        def test_patched(self, getcwd: mock.Mock = None): assert os.getcwd is getcwd

    @checked(tries=5)
    class Suite(unittest.TestCase):
        def test_default(self, n: int = 0): assert n == 0
    """
    result = run(source, "-rf")
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines(
        ["*no default*", "F*Plain::test_default*", "F*Suite::test_default*"]
    )


@pytest.mark.parametrize("fixture", ["", ", monkeypatch"])
def test_a_case_gets_parametrized_containers_as_they_were_given(run, fixture):
    source = f"""
    TABLE = {{"a": [1]}}

    @pytest.mark.parametrize("cart", [{{"items": []}}])
    @checked(tries=30, seed=1)
    def test_broken(n: int, cart{fixture}):
        cart["items"].append(n)
        assert n == 0 or len(cart["items"]) > 1, cart

    @pytest.mark.parametrize("items", [[0]])
    @checked(tries=5)
    def test_right(items: list, n: int{fixture}):
        items.append(n)
        assert items == [0, n]

    @pytest.mark.parametrize("table", [TABLE])
    @checked(tries=5)
    def test_unchanged(n: int, table{fixture}):
        assert table is TABLE

    @pytest.mark.parametrize("seen", [[]])
    @checked(tries=5, fresh_fixtures=False)
    def test_shared(n: int, seen{fixture}):
        seen.append(n)
        TABLE["most"] = len(seen)

    def test_it_was_shared():
        assert TABLE["most"] == 5
    """
    result = run(source)
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(["*{'items': [[]1]}*"])
