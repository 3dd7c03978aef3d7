"""Reading from a function's code whether it checks by assertions, and whether it still can."""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions
from functools import lru_cache
from itertools import pairwise
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

from propcheck.probes._functions import function_of
from propcheck.probes._rewrite import nested

# As test frameworks spell it.
_ASSERTING = re.compile(r"_*assert[_A-Z]|AssertionError|@pytest_ar|(fail|raises)$")
_COMPARISONS = {"COMPARE_OP", "CONTAINS_OP", "IS_OP", "UNARY_NOT"}
CHECKING = re.compile(r"_*(assert|check|compare|expect|verify)")  # the name of a test's helper
_EFFECTS = {"POP_TOP", "STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SLICE", "STORE_SUBSCR"}
_DEEPEST_HELPER = 3  # how many calls away from a body its asserts are looked for


def asserts(function: object, *classes: Any) -> bool:
    """Whether a function can fail by an assertion, so that its returning `None` is no slip.

    That may be in a helper, or in a method of one of `classes` that it names.
    """
    return (own := function_of(function)) is not None and _asserts(own, classes)


@lru_cache(maxsize=256)
def _asserts(function: FunctionType, classes: tuple[type, ...]) -> bool:
    if drops_a_comparison(function):
        return False  # whatever else it asserts, that comparison was meant to be returned
    for each in with_helpers(function, _DEEPEST_HELPER, classes):
        if each is not function and computes_a_value(each):
            continue  # its verdict is in that value, which was dropped
        for code in nested(each.__code__):
            if any(_ASSERTING.match(name) for name in code.co_names):
                return True
            for op in get_instructions(code):
                if op.opname == "LOAD_ASSERTION_ERROR" or op.argrepr == "AssertionError":
                    return True
    return False


def drops_a_comparison(function: FunctionType) -> bool:
    """Whether one is a statement, or goes to a variable that nothing reads."""
    ops = [*get_instructions(function)]
    read = {name for op in ops if "LOAD_FAST" in op.opname for name in op.argrepr.split(", ")}
    return any(
        other.opname == "POP_TOP" or (other.opname == "STORE_FAST" and other.argval not in read)
        for one, other in pairwise(ops)
        if one.opname in _COMPARISONS
    )


def need_asserts(call: str, function: object, *, is_verdict: bool = True) -> None:
    """Refuse a function whose `assert` statements, or its helpers', `python -O` has removed.

    `is_verdict` says that a value which it computes is what decides the check.
    """
    if not sys.flags.optimize or (own := function_of(function)) is None:
        return
    has_answer = is_verdict and computes_a_value(own)
    checks = [own]
    for helper in [*with_helpers(own, 1)][1:]:
        if not has_answer or _only_checks(helper, own):
            checks += with_helpers(helper, _DEEPEST_HELPER - 1)
    for each in filter(_has_lost_asserts, checks):
        raise RuntimeError(
            f"{call} cannot check anything with {each.__qualname__}: Python is running with "
            "-O, which removes assert statements.\n"
            f"Hint: run without -O and PYTHONOPTIMIZE, or have {each.__name__} raise an exception."
        )


def _only_checks(helper: FunctionType, caller: FunctionType) -> bool:
    """As opposed to code under test, which is called for its value or for its effects."""
    if CHECKING.match(helper.__name__):
        return True
    if computes_a_value(helper):
        return False
    if caller.__name__ == "<lambda>" or any(_returned(helper)):
        return True  # The caller takes its constant for an answer.
    return _EFFECTS.isdisjoint(op.opname for op in get_instructions(helper))


def with_helpers(
    function: object, depth: int, classes: tuple[type, ...] = ()
) -> Iterator[FunctionType]:
    """A function, and those of its own package that it names."""
    if (function := function_of(function)) is None:
        return
    yield function
    names = [name for code in nested(function.__code__) for name in code.co_names]
    named = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is still empty
            named.append(cell.cell_contents)
    owners = [each for each in named if isinstance(each, ModuleType | type)]
    named += [vars(owner).get(name) for owner in owners for name in names]
    for helper in named if depth else ():
        if isinstance(helper, FunctionType) and _is_beside(helper, function):
            yield from with_helpers(helper, depth - 1, classes)
    for method in [getattr(cls, name, None) for cls in classes for name in names] if depth else ():
        yield from with_helpers(method, depth - 1, classes)


def _is_beside(helper: FunctionType, function: FunctionType) -> bool:
    """The asserts inside the code under test are its own business, unlike those of test helpers."""
    return helper.__module__ == function.__module__ or "test" in (helper.__module__ or "")


def _has_lost_asserts(function: FunctionType) -> bool:
    codes = [*nested(function.__code__)]
    if function.__name__ == "<lambda>" or any("@pytest_ar" in code.co_names for code in codes):
        return False  # pytest compiles the asserts of test modules itself
    try:
        tree = ast.parse(dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        # With no source, as under -c, what is left of a body of asserts returns only None.
        return None in function.__code__.co_consts and {*_returned(function)} <= {None}
    return any(isinstance(node, ast.Assert) for node in ast.walk(tree))


def computes_a_value(function: FunctionType) -> bool:
    """A function that only asserts does not: it returns `None`, or ends with `return True`."""
    return any(value is not None and value is not True for value in _returned(function))


def _returned(function: FunctionType) -> Iterator[object]:
    """For each `return`, its constant, or `...` if it has none."""
    for before, last in pairwise(get_instructions(function)):
        if last.opname == "RETURN_CONST":
            yield last.argval
        elif last.opname == "RETURN_VALUE":
            yield before.argval if before.opname == "LOAD_CONST" else ...
