"""Two-phase commit, after Gray and Lamport. Symmetry makes the managers interchangeable."""

from typing import NamedTuple

from propcheck import Spec


class Manager(NamedTuple):
    phase: str = "working"
    voted: bool = False  # it has sent "prepared"
    heard: bool = False  # and the coordinator has received that


class State(NamedTuple):
    managers: tuple[Manager, ...]
    decision: str = ""

    def change(self, i: int, **fields) -> "State":
        managers = list(self.managers)
        managers[i] = managers[i]._replace(**fields)
        return self._replace(managers=tuple(managers))

    def phases(self) -> set[str]:
        return {manager.phase for manager in self.managers}


def two_phase_commit(count: int) -> Spec[State]:
    def is_working(s: State, i: int) -> bool:
        return s.managers[i].phase == "working"

    everyone = range(count)
    return (
        Spec.from_(State((Manager(),) * count))
        .action(
            "prepare",
            lambda s, i: s.change(i, phase="prepared", voted=True),
            over=everyone,
            when=is_working,
        )
        .action(
            "give up", lambda s, i: s.change(i, phase="aborted"), over=everyone, when=is_working
        )
        .action(
            "hear",
            lambda s, i: s.change(i, heard=True),
            over=everyone,
            when=lambda s, i: not s.decision and s.managers[i].voted,
        )
        .action(
            "commit",
            lambda s: s._replace(decision="committed"),
            when=lambda s: not s.decision and all(manager.heard for manager in s.managers),
        )
        .action("abort", lambda s: s._replace(decision="aborted"), when=lambda s: not s.decision)
        .action(
            "learn",
            lambda s, i: s.change(i, phase=s.decision),
            over=everyone,
            when=lambda s, i: s.decision != "",
        )
        .invariant("CONSISTENT", lambda s: not {"committed", "aborted"} <= s.phases())
        .reachable("ALL-COMMIT", lambda s: s.phases() == {"committed"})
    )


def unordered(s: State) -> tuple:
    return s.decision, *sorted(s.managers)


if __name__ == "__main__":
    print(repr(two_phase_commit(5).exhaustive().assert_satisfied()))
    print(repr(two_phase_commit(5).symmetry(unordered).exhaustive().assert_satisfied()))
