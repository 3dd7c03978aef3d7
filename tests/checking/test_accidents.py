"""Ways in which a broken rule could pass, beside what its predicate returns."""

import asyncio
import gc
import io
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from random import Random

import pandas as pd
import pytest

from propcheck import Arbitrary, Gen, Property, assume, label, note, when
from propcheck.checking import _background
from propcheck.checking._case import current_case
from tests.helpers import claim

numbers = Gen.choose(0, 9999)


def asserting(body, *generators):
    return Property.def_("test").for_all(*generators or [numbers]).asserting(body)


def test_a_false_when_that_is_dropped_fails():
    def dropped(n):
        when(n > 0, lambda: n < 0)

    def used(n):
        assert not when(n > 0, lambda: n < 0)
        when(n > 0, lambda: n > 0)

    assert asserting(dropped).check(seed=1).assert_falsified().sample == (1,)
    asserting(used).check(seed=1).assert_satisfied()


def test_a_swallowed_assume_still_skips():
    def body(n):
        try:
            assume(n < 0)
        except:  # noqa: E722
            return
        raise AssertionError

    assert asserting(body).check(seed=1).is_exhausted


def test_an_assume_in_a_sampled_generator_is_not_the_cases():
    evens = numbers.peek(lambda n: assume(n % 2 == 0))
    assert claim(lambda n: len(evens.sample(9, seed=n)) == 9, numbers).check(tries=9).skipped == 0


@dataclass
class Box:
    items: list


class Plain:
    def __init__(self, items):
        self.items = items


lists = Arbitrary.list(numbers)
SPOILERS = [
    (Arbitrary.string().map(io.StringIO), lambda file: file.read()),
    (lists, lambda xs: [xs.pop() for _ in xs[:]]),
    (lists.map(iter), list),
    (lists.map(lambda xs: (x for x in xs)), list),
    (lists.map(lambda xs: [iter(xs)]), lambda nested: list(nested[0])),
    (lists.map(Box), lambda box: [box.items.pop() for _ in box.items[:]]),
    (lists.map(Plain), lambda box: [box.items.pop() for _ in box.items[:]]),
]


@pytest.mark.parametrize(("values", "use_up"), SPOILERS)
def test_the_predicate_sees_its_input_as_generated(values, use_up):
    def is_empty(value):
        return not use_up(value)

    claim(is_empty, values).classify(is_empty).check(seed=1).assert_falsified()
    claim(lambda value: not is_empty(value), values).implies(is_empty).check(
        seed=1
    ).assert_falsified()


def test_an_async_precondition_spoils_nothing():
    async def drains(xs):
        xs.clear()
        return True

    prop = claim(drains, lists).implies(lambda xs: not xs)
    assert asyncio.run(prop.check_async(seed=1)).sample == ([0],)


def test_a_precondition_may_ask_which_object_it_has():
    root = Plain([])
    prop = claim(lambda node: node is not root, Gen.choose([root, Plain([1])]))
    prop.implies(lambda node: node is not root).check(seed=1).assert_satisfied()


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_a_thread_fails_and_labels_its_case():
    def body(n):
        def work():
            label("threaded")
            note(f"saw {n}")
            assert n < 50

        in_thread(lambda: in_thread(work))

    result = asserting(body).check(seed=1).assert_falsified()
    assert (result.sample, result.notes) == ((50,), ("saw 50",))
    assert result.labels == {"threaded": result.count}
    assert type(asserting(lambda n: in_thread(lambda: 1 / n)).check().error) is ZeroDivisionError


def test_a_thread_that_the_case_did_not_start_is_not_its_business(monkeypatch):
    heard, go = [], threading.Event()
    monkeypatch.setattr(threading, "excepthook", heard.append)
    other = threading.Thread(target=lambda: (go.wait() and label("other")) or 1 / 0)
    other.start()
    result = asserting(lambda n: go.set() or other.join()).check(seed=1, tries=5)
    assert (bool(result), result.labels, len(heard)) == (True, {}, 1)


def test_the_hooks_are_gone_afterwards():
    def hooks():
        loop, origins = asyncio.BaseEventLoop, sys.get_coroutine_origin_tracking_depth()
        unawaited = warnings._warn_unawaited_coroutine
        return threading.Thread.start, threading.excepthook, loop.create_task, unawaited, origins

    before = hooks()
    asserting(lambda n: in_thread(int)).check(tries=3).assert_satisfied()
    assert hooks() == before


async def small(n, delay=0):
    await asyncio.sleep(delay)
    assert n < 50


@pytest.mark.parametrize("delay", [0, 0.001])
def test_a_task_fails_its_case(delay):
    async def body(n):
        asyncio.create_task(small(n, delay))  # noqa: RUF006

    assert asyncio.run(asserting(body).check_async(seed=1)).assert_falsified().sample == (50,)


def test_so_does_one_on_a_loop_of_the_bodys_own():
    async def main(n):
        await asyncio.wait([asyncio.create_task(small(n))])

    assert asserting(lambda n: asyncio.run(main(n))).check(seed=1).sample == (50,)


def below_five(n):
    assert n < 5


@pytest.mark.parametrize(
    "start",
    [
        lambda loop, n: loop.call_soon(below_five, n),
        lambda loop, n: loop.run_in_executor(None, below_five, n),
        lambda loop, n: asyncio.gather(*[asyncio.to_thread(below_five, n) for _ in range(2)]),
    ],
)
def test_a_callback_or_an_unread_asyncio_future_fails_its_case(start):
    async def body(n):
        start(asyncio.get_running_loop(), n)
        await asyncio.sleep(0)

    assert asyncio.run(asserting(body).check_async(seed=1)).assert_falsified().sample == (5,)


def test_an_executors_future_fails_its_case_unless_it_is_read():
    def unread(n):
        with ThreadPoolExecutor(1) as pool:
            pool.map(below_five, [n])

    assert asserting(unread).check(seed=1).assert_falsified().sample == (5,)
    with ThreadPoolExecutor(1) as pool:
        ignored = asserting(lambda n: wait([pool.submit(divmod, n, 0)]) and None)
        read = asserting(lambda n: pool.submit(below_five, n).exception() and None)
        assert type(ignored.check().error) is ZeroDivisionError
        read.check(tries=30).assert_satisfied()


def test_a_task_that_is_read_or_never_ends_is_no_failure():
    async def body(n):
        await asyncio.gather(small(n), return_exceptions=True)
        tasks.append(asyncio.create_task(asyncio.Event().wait()))

    tasks = []
    asyncio.run(asserting(body).check_async(seed=1, tries=50)).assert_satisfied()


def test_a_coroutine_that_is_never_awaited_is_an_error():
    def body(n):
        small(n)

    error = asserting(body).check(seed=1).assert_erroneous().error
    assert "small() at tests/checking/test_accidents.py" in str(error).replace("\\", "/")


def test_an_older_coroutine_that_is_collected_meanwhile_is_not():
    litter = [small(0)]
    with pytest.warns(RuntimeWarning, match="never awaited"):
        asserting(lambda n: litter.clear() or gc.collect(0) * 0 == 0).check(
            tries=1
        ).assert_satisfied()


@pytest.mark.parametrize(
    ("body", "is_refused"),
    [
        ("def body(n):\n    assert n != n", True),
        ("def body(n):\n    assert n != n\n    return True", True),
        ("def helper(n):\n    assert n != n\ndef body(n):\n    helper(n)", True),
        ("def body(n):\n    return n == n", False),
    ],
)
def test_asserts_that_python_removed_are_refused(tmp_path, body, is_refused):
    source = f"from propcheck import Property\n{body}\n"
    source += 'Property.def_("p").for_all(int).asserting(body).check(tries=1).assert_satisfied()'
    (tmp_path / "script.py").write_text(source)
    for arguments in [[tmp_path / "script.py"], ["-c", source]][: 1 + ("True" not in body)]:
        run = subprocess.run([sys.executable, "-BO", *arguments], capture_output=True, text=True)
        assert ("removes assert statements" in run.stderr, bool(run.returncode)) == (
            is_refused,
        ) * 2


def test_vavrs_order_of_arguments_works():
    prop = claim(lambda xs: len(xs) <= 3, list[int])
    assert prop.check(Random(1), 3, 50) == prop.check(seed=Random(1), size=3, tries=50)
    with pytest.raises(TypeError, match="only size and tries go by position"):
        prop.check(3, 50, 1)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("assertIsSatisfied", "assert_satisfied"),
        ("assertIsSatisfiedWithExhaustion", "assert_satisfied"),
        ("isFalsified", "is_falsified"),
        ("propertyName", "property_name"),
    ],
)
def test_vavrs_names_point_to_ours(theirs, ours):
    with pytest.raises(AttributeError, match=f"propcheck calls it {ours}."):
        getattr(claim(lambda b: True, bool).check(tries=1), theirs)


@pytest.mark.parametrize(
    "pasted", ['"{}"', "'{}'", "`{}`", "\u201c{}\u201d", 'replay="{}")', "\ufeff{}\r\n", "{}."]
)
def test_a_token_is_read_as_people_paste_it(pasted):
    prop = claim(lambda n: n < 500, numbers)
    assert prop.check(replay=pasted.format(prop.check().replay), tries=0).sample == (500,)


def test_no_store_is_named_false_or_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for store in ("false", "No", "~/kept"):
        claim(lambda n: False, numbers).check(store=store).assert_falsified()
    assert [path.relative_to(tmp_path).parts[:2] for path in tmp_path.rglob("*.json")] == [
        ("home", "kept")
    ]


@pytest.mark.parametrize("settings", [{}, {"timeout": 9}])
def test_an_unread_check_inside_a_case_fails_it(settings):
    def unread(n):
        claim(lambda m: n < 5, numbers).check(tries=1)

    def read(n):
        assert claim(lambda m: False, numbers).check(tries=1, shrink=False).is_falsified

    result = asserting(unread).check(seed=1, **settings).assert_falsified()
    assert (result.sample, result.is_flaky) == ((5,), False)
    assert "never read its result" in str(result)
    asserting(read).check(tries=5, **settings).assert_satisfied()


def test_an_unread_check_fails_a_test_that_unittest_runs(tmp_path):
    (tmp_path / "test_it.py").write_text(
        """
import unittest
from propcheck import Property, checked

never = Property.def_("never").for_all(int).such_that(lambda n: False)

class Plain(unittest.TestCase):
    def test_dropped(self): never.check()
    def test_read(self): never.check().assert_falsified()
    @checked(tries=3)
    def test_checked(self, n: int): pass

class Async(unittest.IsolatedAsyncioTestCase):
    async def test_dropped(self): await never.check_async()
"""
    )
    command = [sys.executable, "-m", "unittest"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.stderr.count("FAIL: test_dropped") == run.stderr.count("never read its result") == 2
    assert "FAILED (failures=2)" in run.stderr


def test_a_property_that_generates_nothing_is_refused_after_a_few_calls():
    calls = []
    Property.def_("p").for_all().asserting(lambda: calls.append(0)).check().assert_erroneous()
    assert len(calls) == 3


@pytest.mark.parametrize(
    "condition",
    [lambda n: str(n).isdigit, lambda n: lambda: n > 0, lambda n: (n > 0 for _ in "ab")],
)
def test_a_precondition_that_is_always_true_is_an_error(condition):
    result = asserting(lambda n: assume(condition(n))).check().assert_erroneous()
    assert "which is always true" in str(result.error)


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        (pd.DataFrame({"x": [True]}), ".all(axis=None)."),
        (pd.Series([True]), ".all()."),
        (pd.Series([True]).all, "are the () missing?"),
        (pd.NA, "missing values first."),
    ],
    ids=range(4),
)
def test_the_hint_for_a_frame_leads_to_no_wrong_pass(answer, hint):
    assert str(claim(lambda n: answer, numbers).check().error).endswith(hint)


def returns_a_when(n):
    return when(n > 0, lambda: n < 5)


def drops_what_a_helper_returns(n):
    returns_a_when(n)


def never_reads_its_variable(n):
    is_small = returns_a_when(n)  # noqa: F841


def reads_its_variable(n):
    is_small = returns_a_when(n)
    assert is_small == (n < 5)


def test_a_false_when_is_followed_through_returns_and_variables():
    for body in (drops_what_a_helper_returns, never_reads_its_variable):
        assert asserting(body).check(seed=1).assert_falsified().sample == (5,)
    asserting(reads_its_variable).check(tries=30).assert_satisfied()


def test_what_counts_as_reading_a_result(pytester):
    pytester.makepyfile(
        """
        from propcheck import Falsified, Property

        never = Property.def_("never").for_all(int).such_that(lambda n: False)

        def test_isinstance(): assert isinstance(never.check(), Falsified)
        def test_match():
            match never.check():
                case Falsified(): pass
        def test_not_awaited(): never.check_async().close()
        """
    )
    run = pytester.runpytest("-p", "no:asyncio")
    run.assert_outcomes(passed=2, failed=1)
    run.stdout.fnmatch_lines(["check_async was never awaited*"])


def test_an_interruption_while_the_hooks_go_in_leaves_none(monkeypatch):
    start, hooks, calls = threading.Thread.start, _background._hooks, []

    def interrupted():
        calls.append(0)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return hooks()

    monkeypatch.setattr(_background, "_hooks", interrupted)
    with pytest.raises(KeyboardInterrupt):
        claim(lambda n: True, numbers).prove()
    assert (threading.Thread.start, current_case()) == (start, None)
