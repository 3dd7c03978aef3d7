"""One small vocabulary, which each module here implements in its library's own natural way.

Generators: `binary`, `booleans`, `dates`, `datetimes`, `dicts`, `floats`, `integers`, `just`,
`lists`, `one_of`, `optional`, `recursive`, `sampled_from`, `sets`, `text`, `timedeltas`,
`timezones`, `tuples`, `words` (lowercase ASCII) and `flat_map(generator, f)`. All three libraries
spell bounds, sizes, `.map` and `.filter` alike.

`falsify(generators, predicate, tries=, seed=)` returns the shrunk arguments, or None if the
predicate always held. `discard()` rejects the running case. `SIMPLEST_CHARACTER` is what the
library's text shrinks towards.
"""

import functools
import importlib
from types import ModuleType
from typing import TypeAlias

Library: TypeAlias = ModuleType

NAMES = ("propcheck", "hypothesis", "hegel")


class Stop(KeyboardInterrupt):
    """Ends a run from inside its predicate: no library takes Ctrl-C for a failure."""


@functools.cache
def load(name: str) -> Library:
    """Import a library, and pay its one-off costs (Unicode tables, say) before any timing."""
    library = importlib.import_module(f"{__name__}._{name}")
    generators = [library.text(), library.floats(), library.timezones()]
    library.falsify(generators, lambda text, number, zone: not text, tries=100, seed=0)
    return library
