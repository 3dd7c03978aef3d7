import re
from importlib.metadata import entry_points

import pytest

RARE = """
    @checked(shrink=False, store=False)
    def test_it(n: int):
        assert n % 1000 < 900 or n < 1000
"""


def first(pattern, result):
    return re.search(pattern, result.stdout.str())[1]


def test_pytest_finds_the_plugin_by_itself():
    (entry,) = entry_points(group="pytest11", name="propcheck")
    assert entry.value == "propcheck.testing._plugin"


def test_other_tests_are_left_alone(run, pytester):
    pytester.makepyprojecttoml("[tool.propcheck]\ntrys = 1")
    pytester.maketxtfile(test_words=">>> 1\n1")
    result = run("def test_plain(tmp_path: Path): ...")
    result.assert_outcomes(passed=2)
    assert result.stdout.str().count("propcheck: ") == 1
    assert not (pytester.path / ".propcheck").exists()


def test_a_run_that_checks_nothing_loads_next_to_nothing(run):
    source = """
    def test_it():
        names = [name for name in sys.modules if name.startswith("propcheck.")]
        assert {name.split(".")[-1] for name in names} == {
            "checking", "_current_test", "testing", "_plugin"
        }
    """
    run(source, prelude="import sys\n", plugin="timeout").assert_outcomes(passed=1)


def test_parametrize_names_belong_to_pytest(run, pytester):
    pytester.makeconftest(
        """
        def pytest_generate_tests(metafunc):
            if "hooked" in metafunc.fixturenames:
                metafunc.parametrize("hooked", [7])
        """
    )
    source = """
    seen = []

    @pytest.fixture
    def doubled(request):
        return 2 * request.param

    @pytest.mark.parametrize("above", [1, 2])
    @checked(tries=2)
    @pytest.mark.parametrize("below, other", [(3, 4)])
    def test_function(above: int, flag: bool, below: int, hooked: int, other: int):
        seen.append((above, below, other, hooked))

    @pytest.mark.parametrize("doubled", [4], indirect=True)
    @checked(tries=2)
    class TestClass:
        def test_method(self, flag: bool, doubled: int):
            seen.append(doubled)

        def test_once(self, doubled: int):
            seen.append("once")

    def test_seen():
        assert seen == [(1, 3, 4, 7)] * 2 + [(2, 3, 4, 7)] * 2 + [8, 8, "once"]
    """
    run(source).assert_outcomes(passed=5)


def test_a_checked_class_leaves_alone_what_pytest_can_supply(run):
    source = """
    seen = []

    @checked(tries=3)
    class TestOld:
        def test_fixtures(self, tmp_path: Path, request: "Missing"):
            seen.append(tmp_path.is_dir())

        @mock.patch("os.getpid")
        def test_patched(self, getpid: mock.Mock, tmp_path: Path):
            seen.append(os.getpid is getpid)

        @staticmethod
        def test_new(n: int, tmp_path):
            seen.append(type(n))

    def test_seen():
        assert seen == [True, True, int, int, int]
    """
    run(source).assert_outcomes(passed=4)


@pytest.mark.parametrize("name", ["cache", "request", "varied"])
def test_a_generated_parameter_with_a_fixtures_name_is_refused(run, name):
    source = f"""
    @pytest.fixture(params=[1, 2])
    def varied(): ...

    @checked
    def test_it({name}: dict[str, int]): ...
    """
    result = run(source)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"*parameter '{name}' of test_it*", "*after a `[*]`*"])


def test_a_generator_settles_a_clash(run):
    source = """
    @checked(tries=5)
    def test_it(cache: Annotated[int, Gen.of(3)], tmp_path: Annotated[int, Range(4, 4)]):
        assert (cache, tmp_path) == (3, 4)
    """
    run(source).assert_outcomes(passed=1)


def test_the_marker_selects_and_sets(run):
    source = """
    @checked(tries=2)
    def test_checked(n: int): ...

    @pytest.mark.propcheck(tries=5)
    def test_marked():
        assert Property.def_("p").for_all(int).such_that(lambda n: True).check().count == 5

    @pytest.mark.propcheck(trys=5)
    def test_misspelt(): ...

    def test_plain(): ...
    """
    result = run(source, "--strict-markers", "-m", "propcheck", "--propcheck-tries=9")
    result.assert_outcomes(passed=2, errors=1, deselected=1)
    result.stdout.fnmatch_lines(["*did you mean tries?"])


def test_the_order_of_settings(run, pytester, monkeypatch):
    source = """
    @checked
    def test_bare(n: int): ...

    @checked(tries=2)
    class TestClass:
        def test_class(self, n: int): ...

        @checked(tries=1)
        def test_own(self, n: int): ...
    """
    pytester.makepyprojecttoml("[tool.propcheck]\ntries = 100")
    run(source).stdout.fnmatch_lines(["propcheck: 3 checks, 103 tries; seed *"])
    monkeypatch.setenv("PROPCHECK_TRIES", "200")
    run(source).stdout.fnmatch_lines(["propcheck: 3 checks, 203 tries; seed *"])
    run(source, "--propcheck-tries=300").stdout.fnmatch_lines(["propcheck: 3 checks, 303 tries*"])


def test_size_and_time(run):
    source = """
    def test_it():
        claim = Property.def_("p").for_all(str).such_that(lambda s: len(s) <= 2)
        assert claim.check().elapsed >= 0.05 and claim.check()
    """
    run(source, "--propcheck-size=2", "--propcheck-time=0.05").assert_outcomes(passed=1)


def test_a_bad_option_is_a_usage_error(run):
    result = run("", "--propcheck-workers=many")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*--propcheck-workers got workers='many'*"])


def test_either_seed_reproduces_a_failure(run):
    result = run(RARE)
    case = r"(Falsified.*\n.*\n.*n = \d+)"
    for seed in first(r"propcheck: seed (\d+)", result), first(r"Seed (\d+)", result):
        assert first(case, run(RARE, f"--propcheck-seed={seed}")) == first(case, result)


def test_a_suites_seed_gives_each_test_a_stream_of_its_own(run, pytester):
    pytester.makepyprojecttoml("[tool.propcheck]\nseed = 0")
    source = """
    @pytest.mark.parametrize("name", "ab")
    @checked(tries=50)
    def test_it(name, n: int):
        with open(name, "a") as file:
            print(n, file=file)
    """
    run(source).stdout.fnmatch_lines(["propcheck: seed 0"])
    run(source, "-k", "it[b]")
    a, b = ((pytester.path / name).read_text().split() for name in "ab")
    assert a != b[:50] == b[50:]


@pytest.mark.parametrize("fixture", ["", "tmp_path"])
def test_a_failure_is_tried_first_until_it_passes(run, pytester, fixture):
    source = f"@checked(tries=99)\ndef test_it(n: int, {fixture}): assert n < 5"
    run(source, "--propcheck-seed=1").assert_outcomes(failed=1)
    assert not (pytester.path / ".propcheck").exists()
    run(source).assert_outcomes(failed=1)
    run(source).stdout.fnmatch_lines(["*on a case that failed in an earlier run*"])
    run(source + " or True").assert_outcomes(passed=1)
    assert [path.name for path in (pytester.path / ".propcheck").iterdir()] == [".gitignore"]


def test_a_broken_store_hides_no_result_even_if_warnings_are_errors(run, pytester):
    (pytester.path / ".propcheck").touch()
    result = run("@checked\ndef test_it(n: int): assert n < 5", "-W", "error")
    result.assert_outcomes(failed=1, warnings=1)
    result.stdout.fnmatch_lines(["E * n = 5", "*StoreWarning: The failure could not be stored*"])


def test_statistics(run):
    source = """
    calls = []

    @checked(tries=10)
    def test_it(n: int, tmp_path):
        calls.append(n)
        assume(len(calls) > 2)
        label("odd\\x1b" if len(calls) == 3 else "usual")

    def test_parts():
        claim = Property.def_("p").for_all(int).such_that(lambda n: True)
        assert (claim & claim.classify(lambda n: len(calls.append(n) or calls))).check(tries=22)
    """
    run(source).stdout.no_fnmatch_line("*usual*")
    run(source, "--propcheck-stats").stdout.fnmatch_lines(
        [
            "test_it.py::test_it: 1 check, 10 tries, 2 skipped (20%)",
            "          7  usual",
            "          1  odd\\x1b",
            "test_it.py::test_parts: 1 check, 44 tries",
            "  ... and 2 rarer labels",
            "propcheck: 2 checks, 54 tries, 2 skipped (4%); seed *",
        ]
    )


def test_a_failed_result_that_nobody_read_fails_the_test(run):
    source = """
    claim = Property.def_("small").for_all(int).such_that(lambda n: n < 5)

    @pytest.fixture(scope="module")
    def result():
        return claim.check()

    def test_unread():
        claim.check()

    def test_read():
        assert not claim.check()

    def test_satisfied():
        claim.check(tries=1)

    def test_left_for_another(result): ...
    """
    result = run(source, "-W", "default")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*_ test_unread _*", "*never read its result*", "*n = 5"])
    run(source, "-W", "error").assert_outcomes(passed=3, failed=1)


SPEC = """
from propcheck import Spec

ring = Spec.from_(0).action("inc", lambda n: (n + 1) % 3)
sound = ring.invariant("SMALL", lambda n: n < 3).fault("leaps", lambda b, a: 9)
broken = sound.invariant("TINY", lambda n: n < 2)
"""


@pytest.mark.parametrize(
    ("call", "totals"),
    [
        ("sound.sample_faults(tries=10)", "1 check, 10 tries"),
        ("sound.faults()", "1 check"),
        ("not broken.exhaustive()", "1 check, 1 not satisfied"),
    ],
)
def test_the_totals_count_a_spec_report_once(run, call, totals):
    result = run(f"{SPEC}def test_it(): assert {call}", "-W", "error")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines([f"propcheck: {totals}; seed *"])


def test_so_does_a_failed_spec_report(run):
    source = """
@pytest.mark.parametrize("mode", ["exhaustive", "sample", "faults", "sample_faults"])
def test_modes(mode):
    getattr(broken, mode)()

@pytest.mark.parametrize("exhaustive", [False, True])
def test_conform(exhaustive):
    sound.conform(list, lambda real, step: False, exhaustive=exhaustive)
"""
    result = run(SPEC + source, "-W", "error")
    result.assert_outcomes(failed=6)
    result.stdout.fnmatch_lines(["*never read its result*", '*Violated: "TINY" after 2 steps'])


def test_checked_works_without_the_plugin(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(
        "from propcheck import checked\n@checked\ndef test_it(n: int): assert n < 5"
    )
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["E * n = 5", "*1 failed*"])


def test_so_does_every_kind_of_unread_result(run):
    source = """
    bools = Property.def_("p").for_all(bool)

    def test_no_call():
        bools.such_that(bool).check().assert_satisfied

    def test_exhausted():
        bools.asserting(lambda b: assume(False)).check(tries=4)

    @checked(tries=3)
    def test_inside_a_case(n: int):
        bools.such_that(bool).check()

    @checked(tries=3)
    def test_read_inside_a_case(n: int):
        bools.such_that(bool).check().assert_falsified()
    """
    result = run(source, "-W", "error")
    result.assert_outcomes(failed=3, passed=1)
    result.stdout.fnmatch_lines(["propcheck: 4 checks, *, 1 exhausted, 2 not satisfied; *"])


def test_guided_search_for_the_whole_run(run):
    source = """
    @checked(tries=3000)
    def test_it(a: int, b: int):
        if a == int("123456"):
            assert b != int("654321")
    """
    run(source, "--propcheck-seed=1").assert_outcomes(passed=1)
    result = run(source, "--propcheck-seed=1", "--propcheck-guided")
    result.stdout.fnmatch_lines(["E * b = 654321"])
