"""What a `SpecReport` and a `FaultReport` share: how they pass or fail."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal, Self, TypeAlias, get_args

from propcheck.checking._result import Result

Finding: TypeAlias = Literal["deadlock", "incomplete", "vacuous", "unresolved"]
FINDINGS: tuple[Finding, ...] = get_args(Finding)


class Verdict(Result):
    def _passes(self, allow: Collection[str]) -> bool:
        raise NotImplementedError

    def _cause(self) -> BaseException | None:
        raise NotImplementedError

    @property
    def is_satisfied(self) -> bool:
        """Whether `assert_satisfied()` would pass."""
        return self._passes(())

    def __bool__(self) -> bool:
        return self.is_satisfied

    def assert_satisfied(self, *, allow: Finding | Collection[Finding] = ()) -> Self:
        """Return this report, or raise `AssertionError` with its text.

        `allow` names the findings to tolerate: `"deadlock"`, `"incomplete"`, `"vacuous"` or
        `"unresolved"`.
        """
        __tracebackhide__ = True
        allowed = (allow,) if isinstance(allow, str) else tuple(allow)
        if unknown := [name for name in allowed if name not in FINDINGS]:
            raise ValueError(
                f"assert_satisfied cannot allow {unknown[0]!r}.\n"
                f"Hint: the findings that can be allowed are {', '.join(map(repr, FINDINGS))}."
            )
        if not self._passes(allowed):
            raise AssertionError(str(self)) from self._cause()
        return self
