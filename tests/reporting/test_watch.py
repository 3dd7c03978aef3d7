"""The operands shown for a false condition are the very ones that were compared."""

import asyncio
import functools
import linecache

import pytest

from propcheck.reporting._comparison import Watch
from propcheck.reporting._document import as_lines


def failure(predicate, *args):
    try:
        outcome = predicate(*args)
        if asyncio.iscoroutine(outcome):
            outcome = asyncio.run(outcome)
    except AssertionError as error:
        return error
    assert outcome is False
    return None


def watched(predicate, *args):
    error = failure(predicate, *args)
    with Watch(predicate, error) as watch:
        assert type(failure(predicate, *args)) is type(error)
    return [line.text.strip() for line in as_lines(watch.lines)]


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("x + 1 == x * 2", ["left:  4", "right: 6"]),
        ("x in [1, 2]", ["left:  3", "right: [1, 2]"]),
        ("x is None", ["left:  3", "right: None"]),
        ("0 <= x < 3", ["false: x < 3", "left:  3", "right: 3"]),
        ("5 <= x < 1 / 0", ["false: 5 <= x", "left:  5", "right: 3"]),
        ("x > 0 and -x > 0", ["false: -x > 0", "left:  -3", "right: 0"]),
        ("x == 1 or x == 2", ["false: x == 2", "left:  3", "right: 2"]),
        ("(x == 1 or x == 3) and callable(x)", ["false: callable(x)"]),
        ("x == 1 if x > 5 else x == 2", ["false: x == 2", "left:  3", "right: 2"]),
        ("all(n < 2 for n in range(x))", ["false: n < 2", "left:  2", "right: 2"]),
        ("(y := x + 1) == y + 1", ["left:  4", "right: 5"]),
        ("sorted([x], key=lambda n: n == 0) == []", ["left:  [3]", "right: []"]),
        ("not x == 3", []),
    ],
)
def test_conditions(load, condition, lines):
    module = load(f"def body(x):\n    assert {condition}\npredicate = lambda x: {condition}\n")
    assert watched(module.body, 3) == lines
    place = ["user.py:3, in <lambda>", f"predicate = lambda x: {condition}"]
    assert watched(module.predicate, 3) == place + lines


def test_an_operand_with_a_side_effect_is_evaluated_once(load):
    module = load("""
        def body(x):
            stack = [1, 2, 3]
            assert stack.pop() == x
    """)
    assert watched(module.body, 2) == ["left:  3", "right: 2"]


def test_an_assert_in_a_loop_shows_the_pass_that_failed(load):
    module = load("""
        def body(x):
            seen = []
            try:
                for n in range(9):
                    seen.append(n)
                    assert seen != [0, 1, x]
            finally:
                seen.clear()
    """)
    assert watched(module.body, 2) == ["left:  [0, 1, 2]", "right: [0, 1, 2]"]


def test_an_assert_that_fails_twice_shows_no_values(load):
    module = load("""
        def body(x):
            errors = []
            for n in range(2):
                try:
                    assert n == x
                except AssertionError as error:
                    errors.append(error)
            raise errors[1]
    """)
    assert watched(module.body, 5) == []


def test_helpers_methods_and_closures(load):
    module = load("""
        import math

        class Base:
            def size(self):
                return 1

        class Box(Base):
            __secret = 7

            def holds(self, x):
                assert super().size() + self.__secret == math.floor(x)

        def make(y):
            def inner(x):
                assert x == y
            inner(1)

        def by_method(x):
            Box().holds(x)

        def by_closure(x):
            make(x)
    """)
    assert watched(module.by_method, 2.5) == ["left:  8", "right: 2"]
    assert watched(module.by_closure, 2) == ["left:  1", "right: 2"]
    assert watched(module.make, 2) == ["left:  1", "right: 2"]
    assert watched(functools.partial(module.Box().holds, 3)) == ["left:  8", "right: 3"]


def test_awaited_operands(load):
    module = load("""
        import asyncio

        async def body(x):
            assert await asyncio.sleep(0, x) == await asyncio.sleep(0, 9)
    """)
    assert watched(module.body, 2) == ["left:  2", "right: 9"]


def test_a_named_predicate_shows_the_return_that_was_false(load):
    module = load("""
        def same(f):
            return f

        @same
        def small(x):
            def helper():
                return False
            if x < 0 or helper():
                return False
            return x < 10
    """)
    assert watched(module.small, -1) == ["user.py:9, in small", "return False"]
    assert watched(module.small, 10) == [
        "user.py:10, in small",
        "return x < 10",
        "left:  10",
        "right: 10",
    ]


def test_decorated_functions_and_callable_objects(load):
    module = load("""
        import functools

        class Small:
            def __call__(self, x):
                return x < 1

        wrapped = functools.wraps(Small.__call__)(lambda x: Small()(x))
    """)
    expected = ["user.py:5, in __call__", "return x < 1", "left:  2", "right: 1"]
    assert watched(module.Small(), 2) == watched(module.wrapped, 2) == expected


def test_lambdas_that_share_a_line(load):
    module = load("fs = [lambda x: x == 1, lambda x: x == 2, (lambda y: lambda x: x == y)(3)]")
    assert [watched(f, 0)[-1] for f in module.fs] == ["right: 1", "right: 2", "right: 3"]


def test_the_function_gets_its_own_code_back(load):
    module = load("predicate = lambda x: x == 1")
    code = module.predicate.__code__
    with pytest.raises(KeyboardInterrupt), Watch(module.predicate, None):
        raise KeyboardInterrupt
    assert module.predicate.__code__ is code


@pytest.mark.parametrize("edited", ["predicate = lambda x: x == 2", "predicate = (", ""])
def test_source_edited_since_it_was_loaded_is_never_run(load, tmp_path, edited):
    module = load("predicate = lambda x: x == 1")
    (tmp_path / "user.py").write_text(edited)
    linecache.checkcache()
    assert watched(module.predicate, 0) == []


def test_asserts_that_pytest_rewrote_are_left_to_it():
    def body(x):
        assert x == 1

    assert watched(body, 0) == []
    # Inside an assert, pytest 8.0 would give the lambda the assert's position.
    lines = watched(lambda x: x == 1, 0)
    assert lines[-2:] == ["left:  0", "right: 1"]


def test_a_predicate_with_no_code():
    assert watched(callable, 0) == []
