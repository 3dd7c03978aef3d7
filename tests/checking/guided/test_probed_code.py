"""Code behaves under guided search as it does without, and is the same afterwards."""

import asyncio
import enum
import sys
import threading
import types
from fractions import Fraction

import pytest

from propcheck import Arbitrary, Gen
from propcheck.checking.guided._rewrite import rewrite
from propcheck.checking.guided._tracer import ALL_SITES, Tracer
from propcheck.probes._probes import Probes
from tests.helpers import claim


class Spy:
    """Notes everything that is asked of it."""

    def __init__(self, log, name, truth=True):
        self.log, self.name, self.truth = log, name, truth

    def _answer(self, *args):
        self.log.append((self.name, sys._getframe(1).f_code.co_name, len(args)))
        return self.truth

    def __bool__(self):
        return self._answer()

    def __eq__(self, other):
        return self._answer(other)

    def __lt__(self, other):
        return self._answer(other)

    def __contains__(self, item):
        return self._answer(item)

    def __getitem__(self, key):
        return self._answer(key)

    def __mod__(self, other):
        return self._answer(other)

    def match(self, *args):
        return self._answer(*args)

    def isdigit(self):
        return self._answer()


def every_form(log):
    """Its docstring."""

    def spy(name, truth=True):
        log.append(name)
        return Spy(log, name, truth)

    log.append(spy("a") == spy("b") < spy("c", False) < spy("d") < spy("never"))
    if spy("e", False) or (spy("f") and not spy("g") in spy("h")):  # noqa: E713
        log.append("then")
    elif (kept := spy("i")[spy("j")]) == 1:
        log.append(kept)
    log.append([spy("k").match(spy(n), spy("l")) for n in "mn" if spy(n).isdigit()])
    log.append((lambda: spy("o") % spy("p") if spy("q") else 0)())
    while spy("r", False):
        pass
    try:
        log.append(int(spy("s").name))
    except ValueError as error:
        log.append(error.__traceback__.tb_lineno)
    match spy("t").name, 2:
        case "t", 2:
            log.append(f"{spy('u') == 1!r:>5}")
    log.append(sorted(locals()))


def lines_of(function, *args):
    lines, before = [], sys.gettrace()

    def trace(frame, event, _):
        if frame.f_code.co_name == function.__name__:
            lines.append(frame.f_lineno)
            return trace
        return None

    sys.settrace(trace)
    try:
        function(*args)
    finally:
        sys.settrace(before)
    return set(lines)


@pytest.mark.parametrize("is_watching", [False, True])
def test_everything_is_evaluated_once_and_in_order(is_watching):
    expected, log, tracer = [], [], Tracer()
    lines = lines_of(every_form, expected)
    with Probes(rewrite, {"tracer": tracer, "hit": tracer.hits.append}) as probes:
        assert probes.add(every_form)
        if is_watching:
            tracer.switch_on(ALL_SITES)
        assert lines_of(every_form, log) == lines
    assert log == expected
    assert len(tracer.hits) > 10


class Colour(enum.IntEnum):
    RED = 7


class Hostile(str):
    __eq__ = __len__ = __str__ = __iter__ = __hash__ = None


@pytest.mark.parametrize(
    ("compare", "expected"),
    [
        (lambda: Hostile("a") != "b", [("==", "a", ("b",))]),
        (lambda: Colour.RED < 9, [("<", 7, (9,))]),
        (lambda: Fraction(1, 2) < 1, [("<", 0.5, (1,))]),
        (lambda: Fraction(10**400) < 1, []),
        (lambda: memoryview(b"a") == b"b", [("==", "a", ("b",))]),
        (lambda: float(10**300) == 10**400, [("==", 1e300, (10**400,))]),
        (lambda: chr(97) == 1, []),
        (lambda: len("a") in range(5, 9), [("<", 1, (5,))]),
        (lambda: len("a") in b"xy", [("==", 1, (120, 121))]),
        (lambda: chr(97) in {"c", "b", 1}, [("==", "a", (1, "b", "c"))]),
        (lambda: "xy".find(chr(97)), [("==", "a", ("x", "y"))]),
        (lambda: chr(97).strip("xy"), [("has", "a", ("x", "y"))]),
        (lambda: chr(97).join("xyz").startswith("q", 3), [("prefix", "az", ("q",))]),
        (lambda: [5, 6].count(len("a")), [("==", 1, (5, 6))]),
        (lambda: dict(a=1) == {"b": len("a")}, [("==", "a", ("b",)), ("==", "b", ("a",))]),  # noqa: C408
        (lambda: hasattr(Spy([], ""), chr(97)), [("==", "a", tuple(vars(Spy)))]),
        (lambda: chr(97) in types.MappingProxyType({"b": 1}), [("==", "a", ("b",))]),
    ],
)
def test_what_a_comparison_shows(compare, expected):
    tracer, answer = Tracer(), compare()
    with Probes(rewrite, {"tracer": tracer, "hit": tracer.hits.append}) as probes:
        probes.add(compare)
        tracer.switch_on(ALL_SITES)
        assert compare() == answer
    seen = [comparison[1:4] for comparison in tracer.trace().comparisons]
    assert [each for each in expected if each not in seen] == []
    assert expected or not seen


def helper(n):
    return n * 3 != 370371


def test_an_interruption_leaves_the_code_as_it_was():
    codes = set()

    def holds(n):
        codes.add(helper.__code__)
        if not helper(n):
            raise KeyboardInterrupt
        return True

    original, own = helper.__code__, holds.__code__
    with pytest.raises(KeyboardInterrupt):
        claim(holds, Gen.integer()).check(guided=True, seed=1)
    assert len(codes) == 2
    assert helper.__code__ is original and holds.__code__ is own
    assert sys.getprofile() is threading.getprofile() is None


def test_code_in_threads_and_coroutines_is_followed():
    def in_thread(n):
        answers = []
        (thread := threading.Thread(target=lambda: answers.append(helper(n)))).start()
        thread.join()
        return answers[0]

    async def in_coroutine(n):
        await asyncio.sleep(0)
        return helper(n)

    assert claim(in_thread, Gen.integer()).check(guided=True, seed=1).sample == (123457,)
    check = claim(in_coroutine, Gen.integer()).check_async(guided=True, seed=1)
    assert asyncio.run(check).sample == (123457,)


def test_a_function_of_the_standard_library_is_followed():
    import ipaddress

    def holds(text):
        try:
            ipaddress.IPv6Address(text)
        except ValueError:
            return True
        return len(text) < 4

    claim(holds, Arbitrary.string()).check(
        guided=True, seed=1, tries=100_000, shrink=False
    ).assert_falsified()


def test_a_pass_says_when_there_was_nothing_to_follow():
    result = claim(eval("lambda n: n == n"), Gen.integer()).check(guided=True, seed=1, tries=200)
    assert "Guided search had no code to follow" in str(result.assert_satisfied())
