"""Small specs that several test files share."""

import runpy
from pathlib import Path

from propcheck import Spec

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def example(name, run_name=None):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name=run_name)


def counter(top=None):
    """Counts up from 0, for ever or to an intended end at `top`."""
    spec = Spec.from_(0).action("inc", lambda n: n + 1, when=lambda n: n != top)
    return spec.terminal(lambda n: n == top)


def ring(size):
    return Spec.from_(0).action("inc", lambda n: (n + 1) % size)


def jugs():
    def pour(source, target, room):
        amount = min(source, room - target)
        return source - amount, target + amount

    return (
        Spec.from_((0, 0))
        .action("fill small", lambda s: (3, s[1]))
        .action("fill big", lambda s: (s[0], 5))
        .action("empty small", lambda s: (0, s[1]))
        .action("empty big", lambda s: (s[0], 0))
        .action("small to big", lambda s: pour(*s, 5))
        .action("big to small", lambda s: pour(s[1], s[0], 3)[::-1])
    )


def actions(trace):
    return [step.action for step in trace]
