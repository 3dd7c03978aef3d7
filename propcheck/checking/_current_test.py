"""The test that a check is running in, if a framework has said so.

Every pytest run loads this module, so it loads no other.
"""

from __future__ import annotations

import os
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from propcheck.checking._answer import Result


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
        self.begin()

    def begin(self) -> None:
        """Start the test, or start it again as if it had never run."""
        self._checks = Counter[str]()

    def finished(self, result: Result) -> None:
        """Called with the result of each check that the test runs."""

    def finished_inside(self, result: Result) -> None:
        """Called with the result of each check that another check's predicate runs."""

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
    """The path and content of the pyproject.toml at or above `root`, which is empty if none is."""
    for folder in (root, *root.parents):
        if os.path.isfile(path := folder / "pyproject.toml"):
            return path, path.read_bytes()
    return root, b""


# Not a context variable, because a test's threads and event loops belong to it too.
_hosts: list[CurrentTest] = []


@contextmanager
def hosting(host: CurrentTest) -> Iterator[None]:
    _hosts.append(host)
    try:
        yield
    finally:
        _hosts.remove(host)


def current_test() -> CurrentTest | None:
    """A check inside another's predicate is a part of that case, and not the test's own."""
    from propcheck.checking._context import running

    return _hosts[-1] if _hosts and running.get() is None else None


def publish(result: Result) -> None:
    if _hosts:
        (_hosts[-1].finished if current_test() else _hosts[-1].finished_inside)(result)
