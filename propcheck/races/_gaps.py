"""What the runs of a check left untested, which its verdict must not pass over in silence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from propcheck.races._sites import Site
from propcheck.reporting._traceback import place

_MOST_PLACES = 3


@dataclass
class Gaps:
    timeouts: dict[tuple[str, int], float] = field(default_factory=dict)  # the least, by line
    fired: set[tuple[str, int]] = field(default_factory=set)
    cut_off: dict[tuple[str, int], str] = field(default_factory=dict)  # tasks, by line
    modules: set[str] = field(default_factory=set)  # that actors called, and are not followed
    false: set[str] = field(default_factory=set)  # actors that returned False
    is_alone: bool | None = None  # whether no run had a second thread or task, nor used time
    has_unused_turns: bool = False
    shares_state: bool = False
    last_state: object = None

    def set_timeout(self, site: Site, seconds: float) -> None:
        if site.file:
            line = site.file, site.line
            self.timeouts[line] = min(seconds, self.timeouts.get(line, seconds))

    def set_state(self, state: object) -> None:
        is_constant = isinstance(state, int | float | str | bytes | tuple | frozenset | None)
        self.shares_state |= state is self.last_state and not is_constant
        self.last_state = state

    def of_a_pass(self, lag: float) -> Iterator[str]:
        unfired = [
            (seconds, line)
            for line, seconds in self.timeouts.items()
            if seconds > lag and line not in self.fired
        ]
        for seconds, line in sorted(unfired)[:_MOST_PLACES]:
            yield (
                f"The timeout of {seconds:.3g} s at {place(*line)} never fired, "
                f"since it is longer than lag={lag:g}."
            )
        if unfired:
            yield "Hint: to test what follows a timeout, give Race.def_ a lag that is as long."
        for line, who in [*self.cut_off.items()][:_MOST_PLACES]:
            yield (
                f"{who} was still going at {place(*line)}, and was cancelled there.\n"
                "Hint: if the rest of its work matters, have an actor await it."
            )
        if self.false:
            yield (
                f"{min(self.false)} returned False, but what an actor returns is ignored.\n"
                "Hint: use assert, or state the condition with finally_."
            )

    def of_a_proof(self) -> Iterator[str]:
        if names := sorted(self.modules):
            listed = ", ".join(f'"{name}"' for name in names)
            yield (
                f"The actors called {', '.join(names)}, where no switch was tried.\n"
                f"Hint: if they share what they pass there, add trace=[{listed}]."
            )
