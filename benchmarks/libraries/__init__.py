"""One small vocabulary, which each module here implements in its library's own natural way.

Generators: `binary`, `booleans`, `dates`, `datetimes`, `decimals`, `dicts`, `floats`, `from_type`,
`integers`, `just`, `lists`, `one_of`, `optional`, `recursive`, `sampled_from`, `sets`, `text`,
`timedeltas`, `timezones`, `tuples`, `words` (lowercase ASCII) and `flat_map(generator, f)`. All
three libraries spell bounds, sizes, `.map` and `.filter` alike.

`falsify(generators, predicate, tries=, seed=)` returns the shrunk arguments, or None if the
predicate always held. `discard()` rejects the running case. `SIMPLEST_CHARACTER` is what the
library's text shrinks towards.

`run_machine(actual, model, commands, invariant, close, tries, seed)` checks a state machine.
"""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple, TypeAlias

Library: TypeAlias = ModuleType

NAMES = ("propcheck", "hypothesis", "hegel")


class Command(NamedTuple):
    name: str
    generators: list
    actual: Callable
    model: Callable
    when: Callable | None = None


class Stop(KeyboardInterrupt):
    """Ends a run from inside its predicate: no library takes Ctrl-C for a failure."""


@functools.cache
def load(name: str) -> Library:
    """Import a library, and pay its one-off costs (Unicode tables, say) before any timing."""
    library = importlib.import_module(f"{__name__}._{name}")
    generators = [library.text(), library.floats(), library.timezones()]
    library.falsify(generators, lambda text, number, zone: not text, tries=100, seed=0)
    return library
