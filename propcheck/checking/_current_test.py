"""The test that a check is running in, if a framework has said so.

Every pytest run loads this module, so it loads no other.
"""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

# A header or a key, as in [tool.propcheck] and tool.propcheck.tries = 5, and not a requirement.
_TABLE = re.compile(
    rb"""(?im)^\W*?(\[\s*(tools?\W+)?["']?prop\W?_?ch[cek]{2,4}["']?\s*[].]|(tool\W+)?propcheck\s*(\.|=\s*\{))"""
)
_STATES = {"Satisfied", "Exhausted", "Falsified", "Erroneous"}
_TEST_RUN = ("unittest.case", "TestCase.run")


class CurrentTest:
    """One test. Its checks get random streams of their own, and keep their failures."""

    def __init__(
        self, test: str, root: Path, options: Mapping[str, Any], seed: int | None = None
    ) -> None:
        self.test = test  # the same in every run, such as a pytest node id
        self.root = root  # where `.propcheck/` goes, and where the search for settings starts
        self.options = options  # settings from the command line, already checked
        self.marked: Mapping[str, Any] = {}  # settings from the test's markers, likewise
        self.seed = seed  # the whole run's, for use when no setting gives one
        self.former_name = ""  # under which an earlier release stored its failures, if another
        self.begin()

    def begin(self) -> None:
        """Start the test, or start it again as if it had never run."""
        self._checks = Counter[str]()
        self.unread: dict[int, Any] = {}  # by `id`: results that are no pass, until they are read

    def finished(self, result: Any) -> None:
        """Called with the `Result` of each check that the test runs."""

    def enrol(self, name: str) -> int:
        """Count a check, and say how many of the same name came before it in this test."""
        self._checks[name] += 1
        return self._checks[name] - 1

    def stream(self, seed: int, name: str) -> int:
        """The seed for one check: the run's, followed by six digits that stand for the check.

        A seed that ends in those digits already is from this check's report, and is left as it
        is. So either of the two seeds that a user sees will reproduce a failure.
        """
        digits = zlib.crc32(ascii((self.test, name)).encode()) % 900_000 + 100_000
        return seed if seed % 1_000_000 == digits else seed * 1_000_000 + digits


def nearest_pyproject(root: Path) -> tuple[Path, bytes]:
    """The path and content of the first pyproject.toml from `root` up with a table for us.

    The content is empty if there is none. A table whose name is nearly ours counts, to be refused.
    """
    for folder in (root, *root.parents):
        if os.path.isfile(path := folder / "pyproject.toml"):
            content = path.read_bytes()
            if _TABLE.search(content.replace(b"\0", b"")):  # zeros would hide it in UTF-16
                return path, content
    return root, b""


# Not a context variable, because a test's threads and event loops belong to it too.
_tests: list[CurrentTest] = []


@contextmanager
def hosting(test: CurrentTest) -> Iterator[None]:
    _tests.append(test)
    try:
        yield
    finally:
        _tests.remove(test)


def current_test() -> CurrentTest | None:
    """A check inside another's predicate is a part of that case, and not the test's own."""
    from propcheck.checking._case import current_case

    return _tests[-1] if _tests and current_case() is None else None


class Unread(AssertionError):
    """Its argument is a result that is no pass, and that nobody looked at."""

    def __str__(self) -> str:
        return (
            "A check did not pass, but the test never read its result.\n"
            f"Hint: call .assert_satisfied() on it.\n\n{self.args[0]}"
        )


_unread_in_unittest: dict[int, Any] = {}


def publish(result: object) -> None:
    """Hand a result to its case or test, which fails if it is no pass and nobody reads it."""
    from propcheck.checking._case import current_case

    if test := current_test():
        test.finished(result)
    if result or _is_told_by_class():
        return
    if test:
        test.unread[id(result)] = result
    elif case := current_case():
        case.fail(Unread(result))
    elif test_case := _running_test_case():
        _unread_in_unittest[id(result)] = result
        test_case.addCleanup(_fail_if_unread, id(result))


def _is_told_by_class() -> bool:
    """`isinstance` and `match` leave no trace, so code that names a result's class is trusted."""
    return any(
        not _STATES.isdisjoint(frame.f_code.co_names)
        and not frame.f_globals.get("__name__", "").startswith("propcheck.")
        for frame in _frames()
    )


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def mark_read(result: object) -> None:
    from propcheck.checking._case import current_case

    for unread in (_unread_in_unittest, *(test.unread for test in _tests)):
        unread.pop(id(result), None)
    if (case := current_case()) and case.errors:
        case.errors = [
            it for it in case.errors if type(it) is not Unread or it.args[0] is not result
        ]


def _running_test_case() -> Any:
    """unittest has no plugins, so only the stack tells which of its tests is running."""
    for frame in _frames():
        if (frame.f_globals.get("__name__"), frame.f_code.co_qualname) == _TEST_RUN:
            return frame.f_locals["self"]
    return None


def _fail_if_unread(key: int) -> None:
    if key in _unread_in_unittest:
        raise Unread(_unread_in_unittest.pop(key))
