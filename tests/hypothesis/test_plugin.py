"""Whole runs of pytest and unittest, each in a process of its own."""

import sys

import pytest

PLUGINS = ["propcheck.testing._plugin", "_hypothesis_pytestplugin"]


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("HYPOTHESIS_NO_PLUGINS", "1")
    monkeypatch.setenv("COLUMNS", "200")

    def run(*options, plugins=PLUGINS):
        return pytester.runpytest_subprocess(*(f"-p{name}" for name in plugins), *options)

    return run


COUNTS = """
    import pytest
    from hypothesis import event, given, settings, strategies as st

    @pytest.fixture
    def seen():
        yield (seen := [])
        print("ran", len(seen))

    @given(st.integers())
    def test_profile(seen, n):
        seen.append(event("sign", n >= 0))

    @settings(max_examples=3)
    @given(st.integers())
    def test_own(seen, n):
        seen.append(n)

    def test_plain():
        assert False
"""


def test_a_failure_is_shown_at_its_assertion_and_then_replayed(pytester, run):
    pytester.makepyfile(
        """
        from hypothesis import given, strategies as st

        @given(st.lists(st.integers()))
        def test_sum(xs):
            assert sum(xs) < 1000
        """
    )
    first = run("--propcheck-hypothesis", "--tb=short")
    first.stdout.fnmatch_lines(
        ["*without health checks*", "*.py:5: in test_sum", "*1000 < 1000", "*xs = [[]1000[]]"]
    )
    first.stdout.no_fnmatch_line("*propcheck/hypothesis*")
    run("--propcheck-hypothesis").stdout.fnmatch_lines(["*failed in an earlier run*"])


def test_options_work_without_hypothesis_installed(pytester, run):
    pytester.makepyfile(COUNTS)
    pytester.makeconftest(
        """
        from hypothesis import settings, strategies
        strategies.text().example()
        settings.register_profile("few", max_examples=5)

        def pytest_addoption(parser):
            parser.addoption("--hypothesis-max-examples")
        """
    )
    options = ["--propcheck-hypothesis", "-s", "-m", "hypothesis"]
    theirs = ["profile=few", "seed=4", "show-statistics", "explain", "verbosity=quiet"]
    result = run(*options, *(f"--hypothesis-{it}" for it in theirs), plugins=PLUGINS[:1])
    result.assert_outcomes(passed=2, deselected=1)
    result.stdout.fnmatch_lines(["propcheck: seed 4", "*ran 5", "*ran 3", "*sign: True"])
    run(*options, "--propcheck-tries=8").stdout.fnmatch_lines(["*ran 8", "*ran 3"])
    run(*options, "--hypothesis-profile=x").stderr.fnmatch_lines(["*no profile 'x'*"])


def test_a_plugin_that_came_first_is_taken_over(pytester, run):
    pytester.makepyfile(
        early="""
        from hypothesis import settings, strategies as st
        settings.register_profile("few", max_examples=4)
        settings.load_profile("few")
        numbers = st.integers()
        """,
        test_it=COUNTS.replace("st.integers()", "__import__('early').numbers"),
    )
    result = run("--propcheck-hypothesis", "-s", plugins=["early", *PLUGINS])
    result.stdout.fnmatch_lines(["*ran 4", "*ran 3*", "propcheck: 2 checks*"])


def test_async_tests_and_machines_under_xdist(pytester, run):
    pytester.makeini("[pytest]\nasyncio_default_fixture_loop_scope = function")
    pytester.makepyfile(
        """
        import asyncio, pytest
        from hypothesis import assume, given, note, stateful, strategies as st
        try:
            import hypothesis.extra.lark
        except ImportError:
            pass

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        async def body(data):
            await asyncio.sleep(0)
            assume((n := data.draw(st.integers(), "n")) % 2)
            note("odd")
            assert n < 10

        @pytest.mark.asyncio
        @given(st.data())
        async def test_asyncio(data):
            await body(data)

        @pytest.mark.anyio
        @given(st.data())
        async def test_anyio(data):
            await body(data)

        class Machine(stateful.RuleBasedStateMachine):
            step = stateful.rule()(lambda self: None)

        TestMachine = Machine.TestCase
        """
    )
    others = ["pytest_asyncio.plugin", "anyio.pytest_plugin", "xdist.plugin"]
    result = run("--propcheck-hypothesis", "-n1", "-m", "hypothesis", plugins=PLUGINS + others)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["E*n = 11", "E*Note: odd"] * 2 + ["*lacks hypothesis.extra.lark*"])


def test_what_would_test_less_is_said(pytester, run):
    pytester.makepyfile(
        """
        from hypothesis import assume, example, given, settings, strategies as st
        from propcheck import checked

        @example("boom")
        @checked(tries=1)
        def test_above(x: int): ...

        @checked(tries=1)
        @settings(max_examples=5)
        def test_below(x: int): ...

        @example(1)
        def test_plain(): ...

        @given(st.integers())
        def test_picky(n):
            assume(n % 50 == 7)
        """
    )
    result = run("--propcheck-hypothesis", "--propcheck-seed=1")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["*pass examples=*", "*too few cases*::test_picky (* of 100)"])


def test_install_in_a_conftest(pytester, run):
    pytester.makeconftest("import propcheck.hypothesis; propcheck.hypothesis.install()")
    pytester.makepyfile(COUNTS)
    run("-m", "hypothesis").stdout.fnmatch_lines(["propcheck: 2 checks, 103 tries*"])


def test_install_for_other_runners(pytester):
    pytester.mkdir("extension-1.dist-info").joinpath("entry_points.txt").write_text(
        "[hypothesis]\ngood = extension:good\nbad = extension:bad\n"
    )
    pytester.path.joinpath("extension-1.dist-info/METADATA").write_text("Name: extension\n")
    pytester.makepyfile(
        extension="""
        def good():
            from hypothesis.strategies import just, register_type_strategy
            register_type_strategy(complex, just(1j))

        def bad():
            import hypothesis.internal
        """,
        main="""
        import unittest
        from propcheck.hypothesis import install
        install(), install()
        import hypothesis.extra.numpy
        from hypothesis import *

        class Test(unittest.TestCase):
            @given(hypothesis.strategies.from_type(complex))
            def test_it(self, z):
                self.assertEqual(z, 0)

        unittest.main()
        """,
    )
    pytester.runpython("main.py").stderr.fnmatch_lines(["*z = 1j"])
    pytester.runpython("main.py").stderr.fnmatch_lines(["*failed in an earlier run*"])


def test_nothing_changes_unless_asked():
    import hypothesis

    import propcheck.hypothesis

    assert "site-packages" in hypothesis.__file__
    with pytest.raises(RuntimeError, match="before the first import"):
        propcheck.hypothesis.install()
    assert sys.modules["hypothesis"] is hypothesis


def test_a_missing_name_is_named():
    from tests.hypothesis.support import st

    with pytest.raises(AttributeError, match=r"layer has no hypothesis\.strategies\.streaming"):
        _ = st.streaming
