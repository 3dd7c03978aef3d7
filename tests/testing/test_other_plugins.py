"""Beside the real xdist, pytest-asyncio, anyio, pytest-timeout and pytest-rerunfailures."""

import re
import signal

import pytest

from propcheck.checking._store import Entry, Store


def test_xdist_shares_the_seed_the_totals_and_the_store(run, pytester):
    source = """
    @pytest.mark.parametrize("k", range(6))
    @checked(shrink=False)
    def test_it(k, n: int, tmp_path):
        assert n < 1000
    """

    def cases(result):
        return sorted(re.findall(r"Seed \d+. Replay.*", result.stdout.str()))

    spread = run(source, "-n2", plugin="xdist")
    spread.assert_outcomes(failed=6)
    seed = re.search(r"propcheck: seed (\d+)", spread.stdout.str())[1]
    spread.stdout.fnmatch_lines([f"propcheck: 6 checks, * 6 not satisfied; seed {seed}"])
    assert len(list(pytester.path.glob(".propcheck/*.json"))) == 6
    assert set(cases(spread)) == set(cases(run(source, f"--propcheck-seed={seed}")))


ASYNC = """
    loops = []

    @{fixture}
    async def rows():
        yield []

    @{mark}
    @checked(tries=5)
    async def test_fresh(n: int, rows):
        rows.append(n)
        label("seen")
        assert len(rows) == 1

    @{mark}
    @checked(tries=5)
    async def test_loops(n: int):
        loops.append(await current())

    @{mark}
    @checked(tries=5, fresh_fixtures=False)
    async def test_one_loop(n: int):
        loops.append(await current())

    @{mark}
    @checked
    async def test_fails(n: int):
        await current()
        assume(n != 5)
        assert n < 5

    def test_count():
        assert len(set(loops)) == len(loops) * 6 / 10 > 0
"""


@pytest.mark.parametrize("mode", ["strict", "auto"])
def test_pytest_asyncio(run, mode):
    source = """
    import pytest_asyncio

    async def current():
        await asyncio.sleep(0)
        return asyncio.get_running_loop()

    class TestClass:
        @pytest.mark.asyncio
        @checked(tries=3)
        async def test_method(self, n: int):
            assert not vars(self)
            self.n = n
    """
    mark = "pytest.mark.asyncio" if mode == "strict" else "(lambda test: test)"
    source += ASYNC.format(fixture="pytest_asyncio.fixture", mark=mark)
    result = run(source, f"--asyncio-mode={mode}", "--propcheck-stats", plugin="asyncio")
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["E *assert 6 < 5", "E * n = 6", "* 5  seen"])


def test_anyio_with_both_backends(run):
    source = """
    import anyio

    async def current():
        await anyio.sleep(0)
        return anyio.lowlevel.current_token().native_token
    """
    source += ASYNC.format(fixture="pytest.fixture", mark="pytest.mark.anyio")
    result = run(source, "--propcheck-stats", plugin="anyio")
    result.assert_outcomes(passed=7, failed=2)
    result.stdout.fnmatch_lines(["E * n = 6", "E * n = 6", "* 5  seen", "* 5  seen"])


def test_an_async_test_without_a_plugin_does_not_pass(run):
    result = run("@checked\nasync def test_it(n: int): ...")
    assert "passed" not in result.parseoutcomes()
    assert "async def functions are not natively supported" in result.stdout.str()


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs signals")
def test_a_timeout_ends_the_whole_test_and_names_the_input(run):
    source = """
    Property.def_("load it all before the clock starts").for_all(int)

    @checked
    def test_plain(n: int):
        time.sleep(60)

    @checked
    def test_fresh(n: int, tmp_path):
        time.sleep(60)

    class Suite(unittest.TestCase):
        @checked
        def test_method(self, n: int):
            time.sleep(60)

    def test_next(tmp_path): ...
    """
    result = run(source, "--timeout=2", plugin="timeout")
    result.assert_outcomes(failed=3, passed=1)
    result.stdout.fnmatch_lines(["E *Timeout*", "E *with seed *", "E *Running input: n = 0"] * 3)


def test_a_rerun_checks_again_from_the_stored_failure(run):
    source = """
    @checked
    def test_broken(n: int, tmp_path):
        assert n < 5

    @checked(tries=50)
    def test_recovers(n: int, tmp_path, request):
        assert request.session.items[1].execution_count > 1
    """
    result = run(source, "--reruns=2", plugin="reruns")
    assert result.parseoutcomes() == {"failed": 1, "passed": 1, "rerun": 3}
    result.stdout.fnmatch_lines(["*on a case that failed in an earlier run", "E * n = 5"])


def test_a_group_that_xdist_adds_to_the_id_changes_no_seed_and_loses_no_failure(run, pytester):
    source = """
    @pytest.mark.parametrize("address", ["a@b"])
    @checked
    def test_it(address, n: int):
        assert n < 5
    """
    plain = re.search(r"Seed \d+", run(source, "--propcheck-seed=1").stdout.str())[0]
    pytester.makeconftest(
        """
        def pytest_itemcollected(item):
            class Grouped(type(item)):
                nodeid = item.nodeid + "@db"

            item.__class__ = Grouped
        """
    )
    run(source, "--propcheck-seed=1").stdout.fnmatch_lines([f"*{plain}. *"])
    entry = Entry(
        Store(pytester.path / ".propcheck", "test_it.py::test_it[a@b]@db", 0), "test_it", 0
    )
    entry.save("1S2Fg-M1i_Ep6MSsAjXVdDQ")
    run(source).stdout.fnmatch_lines(["*on a case that failed in an earlier run*"])


LIKE_PYTEST_DJANGO = """
import pytest

outbox, calls = [], []

@pytest.fixture(autouse=True)
def _dj_autoclear_mailbox():
    outbox.clear()

@pytest.fixture(autouse=True)
def _django_db_marker(request):
    calls.append(request.node.name)

@pytest.fixture(autouse=True)
def _template_string_if_invalid_marker(monkeypatch, request): ...

def pytest_configure(config):
    config.addinivalue_line("markers", "django_db")
"""


def test_the_fixtures_of_pytest_django_count_only_where_they_are_used(run, pytester):
    pytester.makepyfile(**{"pytest_django/__init__": "", "pytest_django/it": LIKE_PYTEST_DJANGO})
    pytester.syspathinsert()
    source = """
    from pytest_django.it import calls, outbox

    @checked(tries=3)
    def test_plain(n: int):
        outbox.append(n)
        assert outbox == [n]

    @pytest.mark.django_db
    @checked(tries=3)
    def test_marked(n: int): ...

    @checked(timeout=5)
    def test_refused(n: int, monkeypatch): ...

    def test_calls():
        assert calls == ["test_plain", *["test_marked"] * 3, "test_calls"]

    class Suite(unittest.TestCase):
        @checked(tries=3)
        def test_method(self, n: int):
            outbox.append(n)
            assert outbox == [n]
    """
    result = run(source, "-p", "pytest_django.it")
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(["E *each case gets the fixture monkeypatch anew*"])


def test_a_plugin_that_seeds_each_test_seeds_each_fresh_case_but_not_its_inputs(run, pytester):
    """As pytest-randomly does."""
    pytester.makeconftest("import random\ndef pytest_runtest_call(): random.seed(1)")
    source = """
    import random
    seen = set()

    @checked(tries=20, seed=1)
    def test_it(n: Annotated[int, Range(10**6, 10**9)], monkeypatch):
        seen.add((n, random.random()))

    def test_seen():
        assert len(seen) > 10 and len({value for _, value in seen}) == 1
    """
    run(source).assert_outcomes(passed=2)
