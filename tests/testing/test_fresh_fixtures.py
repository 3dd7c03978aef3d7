import re
import sys

import pytest

DATABASE = """
    events = []

    @pytest.fixture(scope="module")
    def server():
        events.append("server")

    @pytest.fixture
    def db(server):
        events.append("up")
        connection = sqlite3.connect(":memory:")
        connection.execute("create table t (x)")
        yield connection
        connection.close()
        events.append("down")
"""


def test_a_test_that_inserts_one_row_sees_one_row(run):
    source = """
    @checked(tries=4)
    def test_insert(x: bool, db):
        events.append("body")
        db.execute("insert into t values (?)", (x,))
        assert db.execute("select count(*) from t").fetchone() == (1,)

    @checked(tries=2, fresh_fixtures=False)
    def test_shared(x: bool, db):
        events.append("body")

    def test_events():
        fresh, shared = ["up", "body", "down"] * 4, ["up", "body", "body", "down"]
        assert events == ["server", *fresh, *shared]
    """
    run(DATABASE + source).assert_outcomes(passed=3)


def test_the_reported_run_is_the_smallest_case(run):
    source = """
    @checked
    def test_it(n: int, db):
        print("saw", n)
        note("a note")
        assert n < 50
    """
    result = run(DATABASE + source)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["> *assert n < 50", "E *assert 50 < 50", "E *n = 50", "E *Note: a note", "saw 50"]
    )
    assert result.stdout.str().count("saw 5") == 1
    result.stdout.no_fnmatch_line("*propcheck/testing*")


def test_built_in_fixtures_are_fresh_and_folders_do_not_pile_up(run):
    source = """
    folders = set()

    @checked(tries=20)
    def test_it(n: int, *, tmp_path: Path, monkeypatch, capsys, record_property):
        assert not list(tmp_path.iterdir()) and "SET" not in os.environ
        assert len(list(tmp_path.parent.glob("test_it[0-9]*"))) <= 2
        (tmp_path / "file").touch()
        monkeypatch.setenv("SET", "1")
        print(n)
        assert capsys.readouterr().out == f"{n}\\n"
        record_property("key", 1)
        folders.add(tmp_path)

    def test_after(request):
        assert len(folders) == 20
        assert request.session.items[0].user_properties == [("key", 1)]
    """
    run(source).assert_outcomes(passed=2)


def test_classes_get_new_instances_and_set_up(run):
    source = """
    @checked(tries=10)
    class TestPlain:
        def setup_method(self):
            assert not hasattr(self, "rows")
            self.rows = []

        def test_it(self, n: int):
            self.rows.append(n)
            assert len(self.rows) == 1

    @checked(tries=10)
    class Bare(unittest.TestCase):
        def setUp(self):
            self.rows = []

        def test_it(self, n: int):
            self.rows.append(n)
            assert len(self.rows) == 1

        def test_fails(self, n: int):
            self.assertEqual(self.rows, [n] * (n != 0))

        @unittest.expectedFailure
        def test_expected(self, n: int):
            assert n == 0

    class WithFixture(Bare):
        @pytest.fixture(autouse=True)
        def folder(self, tmp_path):
            assert not list(tmp_path.iterdir())
            (tmp_path / "file").touch()
    """
    result = run(source)
    result.assert_outcomes(passed=3, failed=2, xfailed=2)
    result.stdout.fnmatch_lines(["E * n = 1", "E * n = 1"])


def test_cases_see_what_hooks_added_to_the_item(run, pytester):
    pytester.makeconftest(
        """
        def pytest_collection_modifyitems(items):
            for item in items:
                item.add_marker("filterwarnings")
                item.colour = item.stash["key"] = "red"
        """
    )
    source = """
    @checked(tries=3)
    def test_it(n: int, request):
        node = request.node
        assert node.get_closest_marker("filterwarnings") and "filterwarnings" in node.keywords
        assert node.colour == node.stash["key"] == "red"
    """
    run(source).assert_outcomes(passed=1)


def test_a_final_run_that_passes_still_fails(run):
    source = """
    calls = []

    @checked
    def test_it(n: int, tmp_path):
        calls.append(n)
        assert len(calls) != 3
    """
    result = run(source)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*Flaky: this input failed 0 of 20 replays*"])


def test_a_failing_teardown_is_a_failure(run):
    source = """
    @pytest.fixture
    def rows():
        yield (rows := [])
        assert rows[0] < 9

    @checked
    def test_it(n: int, rows):
        rows.append(n)
    """
    result = run(source)
    result.assert_outcomes(failed=1, errors=1)
    result.stdout.fnmatch_lines(["E * n = 9"])


def test_trouble_in_set_up_is_pytests_own(run):
    source = """
    calls = []

    @pytest.fixture
    def broken():
        calls.append(1)
        raise OSError("no database")

    @checked
    def test_broken(n: int, broken): ...

    @checked
    def test_misspelt(n: int, tmp_path, tmp_pth): ...

    @pytest.mark.skip
    @checked
    def test_skipped(n: "Missing", tmp_path): ...

    @pytest.mark.skipif(True, reason="no")
    @checked
    def test_also_skipped(n: int, tmp_path): ...

    def test_calls():
        assert calls == [1]
    """
    result = run(source)
    result.assert_outcomes(errors=2, skipped=2, passed=1)
    result.stdout.fnmatch_lines(["E *OSError: no database", "*fixture 'tmp_pth' not found"])


def test_a_failure_that_breaks_later_set_ups_is_still_reported(run):
    source = """
    damage = []

    @pytest.fixture
    def fragile():
        assert not damage

    @checked
    def test_it(n: int, fragile):
        if n:
            damage.append(n)
            raise KeyError
    """
    result = run(source)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(['E *Erroneous: "test_it"*', "*Replay this case*"])


@pytest.mark.parametrize("fixture", ["", "tmp_path"])
def test_outcomes(run, fixture):
    source = f"""
    @checked(tries=50)
    def test_skipped(n: int, {fixture}):
        if n == 0:
            pytest.skip("zero")

    @checked
    def test_the_failure_wins(n: int, {fixture}):
        if n == 0:
            pytest.skip("zero")
        assert n < 5

    @checked(tries=10)
    def test_exhausted(n: int, {fixture}):
        assume(False)

    @checked
    def test_false(n: int, {fixture}) -> bool:
        return n < 6

    @checked
    def test_no_trace(n: int, {fixture}):
        if n > 6:
            pytest.fail("too big", pytrace=False)

    @checked
    def test_no_generator(thing: "Missing", {fixture}): ...

    @pytest.mark.xfail(strict=True, raises=AssertionError)
    @checked
    def test_expected(n: int, {fixture}):
        assert n < 5
    """
    result = run(source, "--propcheck-seed=1")
    result.assert_outcomes(failed=5, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(
        ["E * n = 5", "E *Exhausted*", "E * n = 6", "E * n = 7", "E *TypeError*thing*"]
    )
    result.stdout.no_fnmatch_line("*/propcheck/*")


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
@pytest.mark.parametrize("fresh", [True, False])
def test_a_failing_subtest_fails_its_case(run, fresh):
    source = f"""
    @checked(fresh_fixtures={fresh})
    def test_it(n: int, subtests):
        with subtests.test("small", n=n):
            assert n < 5
    """
    result = run(source)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E * n = 5"])


def test_other_processes_are_refused_unless_the_whole_suite_asked(run, monkeypatch):
    monkeypatch.setenv("PROPCHECK_TIMEOUT", "5")
    source = """
    pid = os.getpid()

    @checked(tries=5)
    def test_falls_back(n: int, tmp_path):
        assert os.getpid() == pid

    @checked(timeout=1)
    def test_refused(n: int, tmp_path): ...
    """
    result = run(source, "--propcheck-workers=2")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["E *timeout=1, but each case gets the fixture tmp_path *", "E *fresh_fixtures=False*"]
    )


def test_ctrl_c_tears_down_and_names_the_input(run, pytester):
    source = """
    @pytest.fixture
    def resource():
        yield
        Path("closed").touch()

    @checked(seed=3)
    def test_it(n: int, resource):
        raise KeyboardInterrupt
    """
    result = run(source)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["*with seed 3.", "*Running input: n = 0*"])
    assert (pytester.path / "closed").exists()


def test_the_debugger_stops_once_with_live_fixtures(run, pytester):
    run(
        DATABASE
        + """
    @checked
    def test_it(n: int, db):
        assert n < 5
    """,
        "--collect-only",
    )
    commands = b"p ('seen', n, db.execute('select 1').fetchone())\nc\n"
    arguments = ["-m", "pytest", "-p", "propcheck.testing._plugin", "--pdb"]
    result = pytester.run(sys.executable, *arguments, stdin=commands)
    assert result.stdout.str().count("entering PDB") == 1
    result.stdout.fnmatch_lines(["*('seen', 5, (1,))*"])


def test_a_set_up_plan_runs_no_case(run):
    result = run("@checked\ndef test_it(n: int, tmp_path): os._exit(1)", "--setup-plan")
    assert (result.ret, result.stdout.str().count("SETUP    F tmp_path")) == (0, 1)


def test_a_marker_counts_as_the_tests_own_settings(run):
    source = """
    from contextlib import contextmanager

    @contextmanager
    def audit():
        yield
        assert False, "audited"

    @pytest.mark.propcheck(around=audit)
    @checked
    def test_around(n: int, *, monkeypatch): ...

    @pytest.mark.propcheck(timeout=5)
    @checked
    def test_timeout(n: int, *, monkeypatch): ...

    @pytest.mark.propcheck(5)
    @checked
    def test_positional(n: int): ...
    """
    result = run(source)
    result.assert_outcomes(failed=2, errors=1)
    result.stdout.fnmatch_lines(["E *by name, but got 5*", "E *audited", "E *given timeout=5*"])


def test_a_patch_above_the_decorator_is_fresh_too(run):
    source = """
    @mock.patch("os.getlogin")
    @checked(tries=20)
    def test_it(getlogin, n: int):
        os.getlogin()
        getlogin.assert_called_once()

    @mock.patch.dict(os.environ)
    @checked(tries=20)
    def test_any_decorator(n: int):
        assert "SEEN" not in os.environ
        os.environ["SEEN"] = "1"
    """
    run(source).assert_outcomes(passed=2)


def test_no_message_excuses_a_failing_teardown(run):
    source = """
    @pytest.fixture
    def strict():
        yield
        pytest.fail("Unexpected success")

    @checked
    def test_it(n: int, *, strict): ...
    """
    assert run(source).ret == pytest.ExitCode.TESTS_FAILED


def test_an_alarm_anywhere_in_a_case_leaves_the_next_test_alone(run):
    source = """
    WATCHED = {"execute", "finish", "teardown_exact", "pytest_fixture_setup"}
    ring = eval("lambda: fail('Timeout')", {"__name__": "pytest_timeout", "fail": pytest.fail})
    lines_left = 0

    def alarm(frame, event, arg):
        global lines_left
        if frame.f_code.co_name not in WATCHED:
            return None
        if event == "line" and not (lines_left := lines_left - 1):
            ring()
        return alarm

    @pytest.fixture
    def thing():
        yield []

    @pytest.fixture(scope="module", params=range(1, 90))
    def line(request):
        return [request.param]

    @checked(tries=9)
    def test_interrupted(n: int, *, thing, line):
        global lines_left
        thing.append(n)
        if line:
            lines_left = line.pop()
            sys.settrace(alarm)

    def test_innocent(thing, line):
        assert thing == []
    """
    tracer = sys.gettrace()
    try:
        result = run(source, "--tb=no", "-rp")
    finally:
        sys.settrace(tracer)
    assert [line.split("[")[0] for line in result.outlines if line.startswith("PASSED")] == [
        "PASSED test_it.py::test_innocent"
    ] * 89


def test_a_plain_class_has_a_new_instance_for_each_case(run):
    source = """
    class TestIt:
        @checked
        def test_hidden(self, n: int):
            if n == 0:
                self.is_ready = True
            assert self.is_ready

        @checked(tries=200, fresh_fixtures=False)
        def test_shared(self, n: int):
            self.count = getattr(self, "count", 0) + 1
            assert self.count < 200
    """
    result = run(source, "--propcheck-seed=1")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E *no attribute 'is_ready'", "E * n = 1", "E *on try 200*"])


def test_the_final_run_draws_what_the_smallest_case_drew(run):
    source = """
    @pytest.fixture
    def start():
        assume((value := draw(Gen.choose(0, 99), "start")) > 2)
        return value

    @checked
    def test_it(start, tmp_path):
        print("saw", start, step := draw(int, "step"))
        assert step < 5

    @pytest.mark.parametrize("k", [1])
    @checked
    def test_parametrized(k: int):
        assert draw(int) < 5 + k

    @checked(examples=[3], tries=0)
    def test_example(n: int, tmp_path):
        print("drew", draw(Gen.choose(1000, 9999), "late"))
        assert False
    """
    result = run(source, "--propcheck-seed=1")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(["E * start = 3*", "E * step = 5", "saw 3 5", "E * draw 1 = 6"])
    late = re.search(r"E +late = (\d+)", result.stdout.str())[1]
    result.stdout.fnmatch_lines([f"drew {late}"])


def test_a_wider_fixture_is_no_part_of_the_case_that_sets_it_up(run):
    source = """
    @pytest.fixture(scope="module")
    def shared():
        return draw(int)

    @checked
    def test_it(n: int, shared, tmp_path): ...
    """
    result = run(source)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["E *draw was called while no check was running*"])


@pytest.mark.parametrize("fixture", ["", "monkeypatch"])
def test_a_test_that_generates_nothing_fails(run, fixture):
    source = f"""
    @checked(tries=5)
    def test_default({fixture}{"," * bool(fixture)} n: int = 0): ...

    @pytest.mark.parametrize("n", [1])
    @checked(tries=5)
    def test_all_supplied(n: int, {fixture}): ...
    """
    result = run(source)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E *it never called draw*"] * 2)


@pytest.mark.parametrize("fixture", ["", "monkeypatch"])
def test_the_report_has_other_failures_and_says_what_does_not_matter(run, fixture):
    source = f"""
    @checked(max_failures=2)
    def test_it(n: int, text: str, {fixture}):
        assert n < 5
        assert n > -5
    """
    result = run(source, "--propcheck-seed=1", "--tb=short")
    result.assert_outcomes(failed=1)
    marked = "E * text = ''  # or any other value"
    result.stdout.fnmatch_lines([marked, "E *It also fails for another reason*", marked])
    assert {*re.findall(r"E\W+n = (-?\d+)", result.stdout.str())} == {"5", "-5"}


def test_a_report_that_a_plugin_fails_fails_its_case(run, pytester):
    pytester.makeconftest(
        """
        import pytest

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport(call):
            report = yield
            if call.when == "call" and report.passed and "ERROR" in report.caplog:
                report.outcome, report.longrepr = "failed", "An error was logged."
            return report
        """
    )
    source = """
    import logging

    @checked
    def test_it(n: int, caplog):
        if n > 500:
            logging.error("too big")
    """
    result = run(source, "--propcheck-seed=1")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *An error was logged.", "E * n = 501"])


def test_a_marker_that_a_fixture_adds_counts(run):
    source = """
    @pytest.fixture
    def known_bug(request):
        request.applymarker(pytest.mark.xfail(strict=True, reason="known"))

    @checked(tries=5)
    def test_fixed(n: int, known_bug): ...

    @checked
    def test_still_there(n: int, known_bug):
        assert n < 5

    @checked
    def test_beside_a_known_bug(n: int, request):
        if n == 0:
            request.getfixturevalue("known_bug")
        assert 0 != n < 5
    """
    result = run(source, "--propcheck-seed=1", "--propcheck-tries=50")
    result.assert_outcomes(failed=2, xfailed=1)
    result.stdout.fnmatch_lines(["*_ test_fixed _*", "[[]XPASS(strict)] known", "E * n = 5"])


def test_properties_and_the_output_of_wider_fixtures_are_kept(run):
    source = """
    @pytest.fixture(scope="module")
    def server():
        print("server is up")

    @pytest.fixture
    def client(server, record_property):
        print("client is up")
        record_property("req", "A")
        record_property("req", ["B"])

    @checked
    def test_fails(n: int, client):
        assert n < 5

    @checked(tries=5)
    def test_passes(n: int, client): ...

    def test_after(request):
        for item in request.session.items[:2]:
            assert item.user_properties == [("req", "A"), ("req", ["B"])]
    """
    result = run(source)
    result.assert_outcomes(failed=1, passed=2)
    assert [line for line in result.outlines if line.endswith("is up")] == [
        "server is up",
        "client is up",
    ]


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
def test_a_subtest_that_is_asked_for_by_name_fails_its_case(run):
    source = """
    @checked
    def test_it(n: int, request):
        with request.getfixturevalue("subtests").test("small"):
            assert n < 5
    """
    result = run(source)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E * n = 5"])
    result.stdout.no_fnmatch_line("*SUBFAILED*")


def test_a_decorator_that_calls_twice_cannot_hide_the_first_failure(run):
    source = """
    import functools

    def in_both_modes(test):
        @functools.wraps(test)
        def both(self):
            for self.mode in "ab":
                test(self)
        return both

    class Suite(unittest.TestCase):
        @in_both_modes
        @checked
        def test_it(self, n: int):
            assert self.mode == "b" or n < 5
    """
    result = run(source)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E * n = 5"])


def test_a_fixture_that_a_hook_adds_is_fresh(run, pytester):
    pytester.makeconftest("def pytest_itemcollected(item): item.fixturenames.append('reset')")
    source = """
    rows = []

    @pytest.fixture
    def reset():
        rows.clear()

    @checked(tries=5)
    def test_it(n: int):
        rows.append(n)
        assert len(rows) == 1
    """
    run(source).assert_outcomes(passed=1)


def test_later_cases_capture_output_and_logs_like_the_first(run):
    source = """
    import logging

    @pytest.fixture
    def noisy():
        print("noise")
        logging.error("noise")

    @checked(tries=5)
    def test_logs(n: int, caplog, noisy):
        logging.error("body")
        assert caplog.messages == ["body"]

    @checked(tries=5)
    def test_output(n: int, capfd, noisy):
        os.write(1, b"body")
        assert capfd.readouterr().out == "noise\\nbody"

    @checked(tries=5)
    def test_quiet(n: int, noisy): ...

    @checked
    def test_bad_format(n: int, noisy):
        logging.error("%d", n if n < 500 else "text")
    """
    result = run(source, "--propcheck-seed=1", "--show-capture=no", "--tb=short")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["E * n = 500"])
    assert "noise" not in result.stdout.str() + result.stderr.str()


@pytest.mark.skipif(pytest.version_tuple < (8, 2), reason="it keeps each request of a wide fixture")
def test_a_fixture_and_the_test_get_one_folder_and_no_case_is_kept(run):
    source = """
    import gc, weakref
    nodes = []

    @pytest.fixture(scope="module")
    def server(): ...

    @pytest.fixture
    def file(tmp_path, server, request):
        assert tmp_path == request.getfixturevalue("tmp_path") and not [*tmp_path.iterdir()]
        nodes.append(weakref.ref(request.node))
        (tmp_path / "file").touch()
        return tmp_path / "file"

    @checked(tries=20)
    def test_it(n: int, file, tmp_path):
        assert [*tmp_path.iterdir()] == [file]

    def test_after():
        gc.collect()
        assert not any(node() for node in nodes[1:])
    """
    # In a process of its own, since pytester records the arguments of every hook.
    run(source, plugin="timeout").assert_outcomes(passed=2)
