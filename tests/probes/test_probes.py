"""Functions run with probes for a while, and are then exactly as they were."""

import ast
import cProfile
import importlib.util
import posixpath
import sys
import textwrap
import threading

import pytest

import propcheck
from propcheck.checking.guided._following import FollowingProbes, profiling
from propcheck.probes._functions import functions_running, owner
from propcheck.probes._probes import Probes
from propcheck.probes._rewrite import stand_in


def announce(function, path):
    """Have each function, and each inside it, say its name when it starts."""
    for node in ast.walk(function):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            call = ast.Call(
                stand_in("say", node), [ast.Constant(getattr(node, "name", "lambda"))], []
            )
            if isinstance(node, ast.Lambda):
                node.body = ast.copy_location(ast.BoolOp(ast.Or(), [call, node.body]), node.body)
            else:
                node.body.insert(0, ast.copy_location(ast.Expr(call), node.body[0]))
    ast.fix_missing_locations(function)


@pytest.fixture
def load(tmp_path):
    def load(source):
        path = tmp_path / "user.py"
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        spec = importlib.util.spec_from_file_location("user", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


def followed(run):
    """The functions that speak on a second run, once the first has shown which there are."""
    said = []
    with FollowingProbes(announce, {"say": said.append}) as probes:
        with profiling(probes.profiler()):
            before = run()
        assert probes.catch_up()
        assert not probes.catch_up()
        said.clear()
        assert run() == before
        spoken = said[1:]
    said.clear()
    assert run() == before
    assert said == []
    return spoken


NAMED = """
    import functools

    class Outer:
        class Inner:
            def method(self): return 1
        @staticmethod
        def static(): return 2
        @classmethod
        def of_class(cls): return super().__name__ if cls is None else 3
        @property
        def field(self): return 4

    @functools.lru_cache(maxsize=0)
    def cached(): return [n for n in range(2)]

    def run():
        return Outer.Inner().method(), Outer.static(), Outer.of_class(), Outer().field, cached()
"""


def test_functions_with_names_are_found(load):
    assert followed(load(NAMED).run) == ["method", "static", "of_class", "field", "cached"]


def test_closures_lambdas_and_hidden_functions(load):
    module = load("""
        def hide(f):
            def hidden(): return f()
            return hidden
        @hide
        def one(): return 1
        @hide
        def two(): return 2
        TABLE = {"a": lambda: abs(3), "b": lambda: abs(4)}
        class Box:
            def __private(self): return 5
            def get(self): return self.__private()
        def run(): return one(), two(), TABLE["b"](), Box().get()
    """)
    assert followed(module.run) == ["hidden", "one", "hidden", "two", "lambda", "get", "__private"]


@pytest.mark.parametrize(
    "way",
    ["box.slot", "box.items[0]", "Box.table['key']", "box.bound.func", "hidden()", "TABLE['b']"],
)
def test_the_function_of_a_frame_is_found_from_what_is_near(load, way):
    module = load(f"""
        import collections, functools, sys
        def make(n): return lambda: (n, find(sys._getframe()))
        TABLE = {{"a": make(0), "b": make(1)}}
        class Box:
            __slots__ = ("slot", "items", "bound", "unset")
            table = collections.OrderedDict(key=make(2))
        box = Box()
        box.slot, box.items, box.bound = make(3), (make(4),), functools.partial(make(5))
        def hidden(f=make(6)): return f
        def run(): return ({way})()[1], {way}
    """)
    module.find = functions_running
    found, expected = module.run()
    assert found == [expected]


def test_a_function_that_nothing_leads_to_is_soon_given_up(load):
    module = load("import sys\ndef make(): return lambda: sys._getframe()")
    frame, probes = module.make()(), FollowingProbes(announce, {"say": print})
    notice = probes.profiler()
    for _ in range(5):
        notice(frame, "call", None)
        notice(frame, "call", None)
        assert not probes.catch_up()


def test_a_method_of_a_class_inside_a_function(load):
    module = load("""
        def make(base, unused=0):
            step = 2
            for _ in range(1):
                class Local(base):
                    def __next(self): return super().__repr__() and step
                    def get(self): return self.__next()
            return Local()
        MADE = make(list)
        def run(): return MADE.get()
    """)
    assert followed(module.run) == ["get", "__next"]


def test_a_thread_that_outlives_the_profiling_stops_it():
    go, profilers = threading.Event(), []
    with profiling(lambda *_: None):
        thread = threading.Thread(target=lambda: (go.wait(), profilers.append(sys.getprofile())))
        thread.start()
    go.set()
    thread.join()
    assert profilers == [None]


def test_a_closure_made_meanwhile_loses_its_probes(load):
    module = load("def make(n):\n    return lambda: n")
    said, original = [], module.make(0).__code__
    with Probes(announce, {"say": said.append}) as probes:
        probes.add(module.make)
        made = module.make(7)
        assert (made(), said) == (7, ["make", "lambda"])
        assert probes.has(made.__code__)
    assert made.__code__ is original


def test_probes_come_back_on_entering_again(load):
    module, said = load("def f(): pass"), []
    with (probes := Probes(announce, {"say": said.append})):
        probes.add(module.f)
    module.f()
    with probes:
        module.f()
    assert said == ["f"]


def test_the_first_to_probe_a_function_keeps_it(load):
    module, first, second = load("def f(): pass"), [], []
    original = module.f.__code__
    with Probes(announce, {"say": first.append}) as outer:
        assert outer.add(module.f)
        assert not outer.add(module.f)
        with Probes(announce, {"say": second.append}) as inner:
            assert not inner.add(module.f)
        module.f()
    assert (first, second) == (["f"], [])
    assert module.f.__code__ is original


def test_code_with_no_source_is_left_alone():
    assert not Probes(announce, {}).add(eval("lambda: 1"))


def test_a_frozen_module_of_the_standard_library():
    assert followed(lambda: posixpath.basename("a/b")) == ["basename", "_get_sep"]


def test_asserts_that_pytest_rewrote_still_explain_themselves():
    def helper(x):
        assert x + 1 == 3

    said = []
    with Probes(announce, {"say": said.append}) as probes:
        assert probes.add(helper)
        with pytest.raises(AssertionError, match=r"assert \(1 \+ 1\) == 3"):
            helper(1)
    assert said == ["helper"]


def test_threads_that_start_meanwhile_are_followed(load):
    module = load("def work(): pass")

    def run():
        (thread := threading.Thread(target=module.work)).start()
        thread.join()

    assert followed(run) == ["work"]


def test_another_profiler_goes_on_afterwards(load):
    module = load("def later(): pass")
    with cProfile.Profile() as profile:
        with profiling(lambda *_: None):
            pass
        module.later()
    assert module.later.__code__ in [entry.code for entry in profile.getstats()]
    assert sys.getprofile() is None


def test_whose_code_it_is():
    modules = [propcheck, pytest, posixpath, sys, sys.modules[__name__]]
    assert [owner(vars(module)) for module in modules] == [
        *("propcheck", "tools", "standard", "standard", "user")
    ]
    assert owner({"__name__": "json", "__file__": "/project/json.py"}) == owner({}) == "user"
